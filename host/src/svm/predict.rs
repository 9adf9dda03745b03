//! Prediction: decision values, and the vote among them.

use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, Zip, s};

use super::linear;
use super::model::{Model, column, pairs, vectors_in};
use crate::data::{Frame, Points, Rows, SparseRows};
use crate::device::{Device, Exact, Kernel, KernelBlocks, Narrow, Real};
use crate::{Error, Result};

/// Cycles' worth of rows, and sums, in one pass. They bound the memory that prediction takes.
const PASS_COST: f64 = 5e7;
const PASS_SUMS: usize = 1 << 21;

/// A model made ready for any number of predictions.
pub struct Predictor<'a> {
    model: &'a Model,
    ranges: Vec<Range<usize>>,
    /// Each pair's weight vector, if the kernel is linear.
    weights: Option<SparseRows>,
}

/// The model's vectors and the rows to predict, in one frame.
struct Meeting<'a> {
    vectors: Points<'a>,
    rows: Points<'a>,
}

impl<'a> Predictor<'a> {
    /// Prepares `model`.
    pub fn new(model: &'a Model) -> Result<Self> {
        let weights = (model.kernel == Kernel::Linear).then(|| linear::weight_vectors(model)).transpose()?;
        Ok(Self { model, ranges: model.class_ranges(), weights })
    }

    /// For each row, the decision value of each pair of classes, in binary64.
    pub fn decision_values(&self, device: &dyn Device, rows: Rows) -> Result<Array2<f64>> {
        self.meet(rows, |meeting| {
            let mut values = Array2::zeros((rows.len(), self.model.rho.len()));
            self.for_each_pass(&Exact(device), meeting, &all(rows.len()), |rows, decisions| {
                values.slice_mut(s![rows[0] as usize..rows[0] as usize + rows.len(), ..]).assign(&decisions.t());
            })?;
            Ok(values)
        })
    }

    /// The label of each row: the class with most votes, and the earliest of those that tie.
    ///
    /// Binary32 settles the rows where its error bound cannot change the winner, and the others
    /// are decided in binary64.
    pub fn labels(&self, device: &dyn Device, rows: Rows) -> Result<Vec<i32>> {
        self.meet(rows, |meeting| {
            let (mut labels, mut open) = (vec![0; rows.len()], all(rows.len()));
            let mut record = |margins: &[f64], rows: &[u32], decisions: ArrayView2<f64>, open: &mut Vec<u32>| {
                for (&row, winner) in rows.iter().zip(self.vote(decisions, margins)) {
                    match winner {
                        Some(class) => labels[row as usize] = self.model.labels[class],
                        None => open.push(row),
                    }
                }
            };
            let narrow = Narrow::of(device, self.model.kernel, &meeting.vectors, &meeting.rows);
            if let (Some(Narrow { blocks, error }), None) = (narrow, &self.weights) {
                let margins: Vec<f64> = self.coefficient_sizes().map(|size| error * size).collect();
                let rows = std::mem::take(&mut open);
                self.for_each_pass(blocks, meeting, &rows, |rows, decisions| {
                    record(&margins, rows, decisions, &mut open)
                })?;
            }
            let exact = vec![0.0; self.model.rho.len()];
            self.for_each_pass(&Exact(device), meeting, &open, |rows, decisions| {
                record(&exact, rows, decisions, &mut Vec::new())
            })?;
            Ok(labels)
        })
    }

    fn meet<R>(&self, rows: Rows, work: impl FnOnce(&Meeting) -> Result<R>) -> Result<R> {
        let vectors = self.weights.as_ref().unwrap_or(&self.model.vectors).view();
        let frame = Frame::new(&[vectors, rows], self.model.kernel.origin())?;
        work(&Meeting { vectors: vectors_in(vectors, &frame)?, rows: Points::new(rows, &frame)? })
    }

    /// For each pair, the sum of its coefficients' sizes.
    fn coefficient_sizes(&self) -> impl Iterator<Item = f64> {
        let of_class =
            |range: &Range<usize>| self.model.coefficients.slice(s![range.clone(), ..]).abs().sum_axis(Axis(0));
        let sizes: Vec<_> = self.ranges.iter().map(of_class).collect();
        pairs(sizes.len())
            .map(move |(first, second)| sizes[first][column(first, second)] + sizes[second][column(second, first)])
    }

    /// Calls `visit` with some of `rows` at a time and their decision values, pairs by rows.
    fn for_each_pass<T: Real>(
        &self,
        blocks: &dyn KernelBlocks<T>,
        meeting: &Meeting,
        rows: &[u32],
        mut visit: impl FnMut(&[u32], ArrayView2<f64>),
    ) -> Result<()> {
        let (model, vectors) = (self.model, all(meeting.vectors.len()));
        let at_a_time = ((PASS_COST / meeting.rows.reading_cost()) as usize).min(PASS_SUMS / (model.rho.len() + 1));
        for rows in rows.chunks(at_a_time.max(1).next_multiple_of(64)) {
            let loaded = blocks.load(&meeting.rows, rows, model.kernel)?;
            let mut decisions = Array2::from_shape_fn((model.rho.len(), rows.len()), |(pair, _)| -model.rho[pair]);
            if self.weights.is_some() {
                let mut scores = vec![T::default(); decisions.len()];
                loaded
                    .block(meeting.vectors.select(&vectors), &mut scores.chunks_mut(rows.len()).collect::<Vec<_>>())?;
                decisions.iter_mut().zip(scores).for_each(|(decision, score)| *decision += score.into());
            } else {
                let mut sums = Array2::zeros((model.labels.len() - 1, rows.len()));
                for (class, range) in self.ranges.iter().enumerate().filter(|(_, range)| !range.is_empty()) {
                    let (own, weights) = (&vectors[range.clone()], model.coefficients.slice(s![range.clone(), ..]));
                    loaded.add_weighted(meeting.vectors.select(own), weights, sums.view_mut())?;
                    let own_pairs =
                        pairs(model.labels.len()).enumerate().filter(|(_, pair)| pair.0 == class || pair.1 == class);
                    for ((pair, _), sums) in own_pairs.zip(sums.rows()) {
                        decisions.row_mut(pair).scaled_add(1.0, &sums);
                    }
                    sums.fill(0.0);
                }
            }
            if T::ROUNDOFF == f64::ROUNDOFF
                && let Some(at) = decisions.iter().position(|decision| !decision.is_finite())
            {
                return Err(Error::Row {
                    row: rows[at % rows.len()] as usize,
                    cause: "its decision value overflows".into(),
                });
            }
            visit(rows, decisions.view());
        }
        Ok(())
    }

    /// Each row's winning class, unless decisions within their pair's margin of 0 could change it.
    fn vote(&self, decisions: ArrayView2<f64>, margins: &[f64]) -> Vec<Option<usize>> {
        let classes = self.model.labels.len();
        // A class can at best win every pair that it has not surely lost.
        let (mut wins, mut losses) =
            (Array2::<u32>::zeros((classes, decisions.ncols())), Array2::<u32>::zeros((classes, decisions.ncols())));
        for (((first, second), decisions), &margin) in pairs(classes).zip(decisions.rows()).zip(margins) {
            Zip::from(wins.row_mut(first)).and(losses.row_mut(second)).and(&decisions).for_each(
                |wins, losses, &decision| {
                    let sure = u32::from(decision > margin && decision < f64::INFINITY);
                    (*wins, *losses) = (*wins + sure, *losses + sure);
                },
            );
            Zip::from(wins.row_mut(second)).and(losses.row_mut(first)).and(&decisions).for_each(
                |wins, losses, &decision| {
                    let sure = u32::from(decision <= -margin && decision > f64::NEG_INFINITY);
                    (*wins, *losses) = (*wins + sure, *losses + sure);
                },
            );
        }
        let winner = |(wins, losses): (ArrayView1<u32>, ArrayView1<u32>)| {
            let leader = (1..classes).fold(0, |leader, class| if wins[class] > wins[leader] { class } else { leader });
            let beaten = |class: usize| classes as u32 - 1 - losses[class] + u32::from(class < leader) <= wins[leader];
            (0..classes).all(|class| class == leader || beaten(class)).then_some(leader)
        };
        wins.columns().into_iter().zip(losses.columns()).map(winner).collect()
    }
}

fn all(rows: usize) -> Vec<u32> {
    (0..rows as u32).collect()
}
