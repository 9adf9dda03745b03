//! Where the solver's kernel values come from.

use ndarray::{Axis, aview_mut1, aview1};

use crate::data::Points;
use crate::device::{Kernel, KernelBlocks, Loaded, Real};
use crate::{Error, Result};

/// Cycles' worth of rows loaded at a time for a single pass, which bounds the memory it takes.
const PASS_COST: f64 = 5e7;

/// One kernel on one data set, in one number type.
#[derive(Clone, Copy)]
pub struct Source<'a, T> {
    pub blocks: &'a dyn KernelBlocks<T>,
    pub points: &'a Points<'a>,
    pub kernel: Kernel,
}

impl<'a, T: Real> Source<'a, T> {
    pub fn load(&self, rows: &[u32]) -> Result<Box<dyn Loaded<T> + 'a>> {
        self.blocks.load(self.points, rows, self.kernel)
    }

    pub fn cost(&self) -> f64 {
        self.blocks.cost(self.points)
    }

    /// For each of `rows`, its kernel values with `queries` times `weights`, summed.
    pub fn weighted_sums(&self, rows: &[u32], queries: &[u32], weights: &[f64]) -> Result<Vec<f64>> {
        let mut sums = vec![0.0; rows.len()];
        let at_a_time = ((PASS_COST / self.points.reading_cost()) as usize).max(4096);
        for (rows, sums) in rows.chunks(at_a_time).zip(sums.chunks_mut(at_a_time)) {
            let (weights, sums) = (aview1(weights).insert_axis(Axis(1)), aview_mut1(sums).insert_axis(Axis(0)));
            self.load(rows)?.add_weighted(self.points.select(queries), weights, sums)?;
        }
        Ok(sums)
    }

    pub fn require_finite(&self, scores: &[f64]) -> Result<()> {
        match scores.iter().all(|score| score.is_finite()) {
            true => Ok(()),
            false => Err(Error::Invalid("sums of kernel values overflow: scale the data, or lower the cost".into())),
        }
    }
}
