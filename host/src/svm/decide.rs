//! A machine's decision values on rows, and the predictions that follow from them.

use ndarray::{Array2, ArrayView2, s};

use super::kernels::Kernels;
use super::machine::Machine;
use crate::data::Selection;
use crate::device::{KernelBlocks, Narrow, Real};
use crate::{Error, Result};

/// The most sums in one pass, which bounds the memory that many classes take.
const PASS_SUMS: usize = 1 << 21;

/// Predictions with the values behind them.
#[derive(Clone, Debug)]
pub struct Estimates {
    /// Each row's label or value. With a classifier's probabilities, it is the likeliest class.
    pub predictions: Vec<f64>,
    /// For each row, the decision value of each pair of classes, or the model's only one.
    pub decisions: Array2<f64>,
    /// For each row, the probability of each class, or of being normal and an outlier. It has no
    /// columns for regression, or unless probabilities were asked for.
    pub probabilities: Array2<f64>,
}

pub(super) struct Decider<'a> {
    pub machine: &'a Machine,
    pub kernels: &'a Kernels<'a>,
    /// The support vectors or, if `collapsed`, each function's weight vector.
    pub vectors: Selection<'a>,
    pub collapsed: bool,
}

impl Decider<'_> {
    /// Binary32 settles the rows where its error bound cannot change the outcome, and the others
    /// are decided in binary64.
    pub fn predict(&self, rows: Selection) -> Result<Vec<f64>> {
        let mut outcomes = Vec::with_capacity(rows.rows.len());
        match self.kernels.narrow {
            Some(Narrow { blocks, error }) if !self.collapsed && !self.machine.kind.regresses() => {
                let margin = |terms: &Vec<(u32, f64)>| error * terms.iter().map(|term| term.1.abs()).sum::<f64>();
                let margins: Vec<f64> = self.machine.terms().iter().map(margin).collect();
                self.for_each_pass(blocks, rows, |decisions| {
                    outcomes.extend(self.machine.outcomes(decisions, &margins))
                })?;
            }
            _ => outcomes.resize(rows.rows.len(), None),
        }
        let open: Vec<u32> = rows.rows.iter().zip(&outcomes).filter(|row| row.1.is_none()).map(|row| *row.0).collect();
        let (mut gaps, exact) =
            (outcomes.iter_mut().filter(|outcome| outcome.is_none()), vec![0.0; self.machine.rho.len()]);
        self.for_each_pass(&*self.kernels.exact, rows.points.select(&open), |decisions| {
            self.machine
                .outcomes(decisions, &exact)
                .into_iter()
                .zip(&mut gaps)
                .for_each(|(outcome, gap)| *gap = outcome);
        })?;
        Ok(outcomes.into_iter().flatten().collect())
    }

    /// Everything in binary64. Probabilities come if they are wanted and the machine has their terms.
    pub fn estimate(&self, rows: Selection, probabilities: bool) -> Result<Estimates> {
        let (machine, exact) = (self.machine, vec![0.0; self.machine.rho.len()]);
        let (mut decisions, mut predictions) = (Array2::zeros((rows.rows.len(), machine.rho.len())), Vec::new());
        self.for_each_pass(&*self.kernels.exact, rows, |pass| {
            decisions.slice_mut(s![predictions.len()..predictions.len() + pass.ncols(), ..]).assign(&pass.t());
            predictions.extend(machine.outcomes(pass, &exact).into_iter().flatten());
        })?;
        let probabilities = match machine.calibration.as_ref().filter(|_| probabilities) {
            Some(calibration) => calibration.probabilities(decisions.view(), machine.labels.len()),
            None => Array2::zeros((rows.rows.len(), 0)),
        };
        if machine.kind.classifies() && probabilities.ncols() > 0 {
            for (prediction, row) in predictions.iter_mut().zip(probabilities.rows()) {
                *prediction = machine.labels
                    [(1..row.len()).fold(0, |best, at| if row[at] > row[best] { at } else { best })]
                .into();
            }
        }
        Ok(Estimates { predictions, decisions, probabilities })
    }

    /// Calls `visit` with the decision values, functions by rows, of some rows at a time, in order.
    fn for_each_pass<T: Real>(
        &self,
        blocks: &dyn KernelBlocks<T>,
        all: Selection,
        mut visit: impl FnMut(ArrayView2<f64>),
    ) -> Result<()> {
        let (machine, spans) = (self.machine, self.machine.spans());
        let at_a_time = all.points.rows_per_pass().min(PASS_SUMS / (machine.rho.len() + 1));
        for rows in all.rows.chunks(at_a_time.max(1).next_multiple_of(64)) {
            let loaded = blocks.load(all.points, rows, self.kernels.kernel)?;
            let mut decisions =
                Array2::from_shape_fn((machine.rho.len(), rows.len()), |(function, _)| -machine.rho[function]);
            if self.collapsed {
                let mut scores = vec![T::default(); decisions.len()];
                loaded.block(self.vectors, &mut scores.chunks_mut(rows.len()).collect::<Vec<_>>())?;
                decisions.iter_mut().zip(scores).for_each(|(decision, score)| *decision += score.into());
            } else {
                let mut sums = Array2::zeros((machine.coefficients.ncols(), rows.len()));
                for span in spans.iter().filter(|span| !span.vectors.is_empty() && !span.functions.is_empty()) {
                    let vectors = self.vectors.points.select(&self.vectors.rows[span.vectors.clone()]);
                    loaded.add_weighted(
                        vectors,
                        machine.coefficients.slice(s![span.vectors.clone(), ..]),
                        sums.view_mut(),
                    )?;
                    for (&function, sums) in span.functions.iter().zip(sums.rows()) {
                        decisions.row_mut(function).scaled_add(1.0, &sums);
                    }
                    sums.fill(0.0);
                }
            }
            if T::ROUNDOFF == f64::ROUNDOFF
                && let Some(at) = decisions.iter().position(|decision| decision.is_nan() || decision.abs() >= f64::MAX)
            {
                return Err(Error::Row {
                    row: rows[at % rows.len()] as usize,
                    cause: "its decision value overflows".into(),
                });
            }
            visit(decisions.view());
        }
        Ok(())
    }
}
