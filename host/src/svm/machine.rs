//! A trained SVM without its vectors, in LIBSVM's arrangement, and what it makes of decision values.

use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayView2, Zip};

use super::Kind;
use super::probability::Calibration;

/// A classifier has a decision function for each pair of classes, over shared support vectors.
/// Pairs run (0, 1), (0, 2), … (1, 2), …, and a positive value votes for the pair's first class.
/// The other types have one function, and no labels.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Machine {
    pub kind: Kind,
    pub labels: Vec<i32>,
    /// Support vectors in each class. They are stored class after class.
    pub counts: Vec<usize>,
    /// For each support vector, its coefficient against each other class, in their order.
    pub coefficients: Array2<f64>,
    /// What each function subtracts from its weighted sum of kernel values.
    pub rho: Vec<f64>,
    pub calibration: Option<Calibration>,
}

/// Support vectors that enter the same functions.
pub(super) struct Span {
    pub vectors: Range<usize>,
    /// The function that each column of their coefficients belongs to.
    pub functions: Vec<usize>,
}

/// The pairs among `classes` classes, in order.
pub(super) fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |second| (first, second)))
}

impl Machine {
    pub fn spans(&self) -> Vec<Span> {
        if !self.kind.classifies() {
            return vec![Span { vectors: 0..self.coefficients.nrows(), functions: vec![0] }];
        }
        let (mut start, mut spans) = (0, Vec::new());
        for count in &self.counts {
            spans.push(Span { vectors: start..start + count, functions: Vec::new() });
            start += count;
        }
        for (function, (first, second)) in pairs(spans.len()).enumerate() {
            spans[first].functions.push(function);
            spans[second].functions.push(function);
        }
        spans
    }

    /// For each function, its support vectors and their coefficients.
    pub fn terms(&self) -> Vec<Vec<(u32, f64)>> {
        let mut terms = vec![Vec::new(); self.rho.len()];
        for span in self.spans() {
            for vector in span.vectors {
                let own = span.functions.iter().zip(self.coefficients.row(vector)).filter(|term| *term.1 != 0.0);
                own.for_each(|(&function, &coefficient)| terms[function].push((vector as u32, coefficient)));
            }
        }
        terms
    }

    /// The prediction from each column of `decisions`, unless an error within each function's
    /// margin could change it. For a classifier it is the class with most votes, and the earliest
    /// of those that tie. Margins of 0 leave no finite decision open.
    pub fn outcomes(&self, decisions: ArrayView2<f64>, margins: &[f64]) -> Vec<Option<f64>> {
        if self.kind.regresses() {
            return decisions.iter().map(|&value| (margins[0] == 0.0).then_some(value)).collect();
        }
        let labels = if self.kind.classifies() { &self.labels[..] } else { &[1, -1] };
        let classes = labels.len();
        // A class can at best win every pair that it has not surely lost.
        let [mut wins, mut losses] = [(); 2].map(|()| Array2::<u32>::zeros((classes, decisions.ncols())));
        for (((first, second), decisions), &margin) in pairs(classes).zip(decisions.rows()).zip(margins) {
            for (winner, loser, above, up_to) in [(first, second, margin, f64::MAX), (second, first, f64::MIN, -margin)]
            {
                Zip::from(wins.row_mut(winner)).and(losses.row_mut(loser)).and(&decisions).for_each(
                    |wins, losses, &decision| {
                        let sure = u32::from(decision > above) & u32::from(decision <= up_to);
                        (*wins, *losses) = (*wins + sure, *losses + sure);
                    },
                );
            }
        }
        let winner = |(wins, losses): (ArrayView1<u32>, ArrayView1<u32>)| {
            let leader = (1..classes).fold(0, |leader, class| if wins[class] > wins[leader] { class } else { leader });
            let beaten = |class: usize| classes as u32 - 1 - losses[class] + u32::from(class < leader) <= wins[leader];
            (0..classes).all(|class| class == leader || beaten(class)).then(|| labels[leader].into())
        };
        wins.columns().into_iter().zip(losses.columns()).map(winner).collect()
    }
}
