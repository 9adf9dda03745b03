//! Where the solver's kernel values come from.

use ndarray::{Axis, aview_mut1, aview1};

use crate::data::Points;
use crate::device::{Kernel, KernelBlocks, Loaded, Real, Resident};
use crate::{Error, Result};

/// Above this cost, using a value twice on the host beats computing it twice.
const WORTH_MIRRORING: f64 = 20.0;

/// The rows and the queries of a block that is mirrored.
const STRIP: usize = 256;
const SLAB: usize = 3072;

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

    pub fn resident(&self, rows: &[u32], cache_bytes: usize) -> Result<Option<Box<dyn Resident<T> + 'a>>> {
        self.blocks.resident(self.points, rows, self.kernel, cache_bytes)
    }

    /// Whether a weighted sum costs about as much as one query.
    pub fn collapses(&self) -> bool {
        self.kernel == Kernel::Linear && self.blocks.collapses_linear_sums()
    }

    /// The rough cost of one value in a weighted sum.
    pub fn cost(&self) -> f64 {
        self.blocks.cost(self.points) / if self.collapses() { self.blocks.batch() as f64 } else { 1.0 }
    }

    /// For each of `rows`, its kernel values with `queries` times `weights`, summed.
    pub fn weighted_sums(&self, rows: &[u32], queries: &[u32], weights: &[f64]) -> Result<Vec<f64>> {
        let mut sums = vec![0.0; rows.len()];
        let at_a_time = self.points.rows_per_pass().max(1024);
        for (rows, sums) in rows.chunks(at_a_time).zip(sums.chunks_mut(at_a_time)) {
            let (weights, sums) = (aview1(weights).insert_axis(Axis(1)), aview_mut1(sums).insert_axis(Axis(0)));
            self.load(rows)?.add_weighted(self.points.select(queries), weights, sums)?;
        }
        Ok(sums)
    }

    /// [`Self::weighted_sums`] of `rows` with themselves. Costly values are computed on one side of
    /// the diagonal only.
    pub fn own_sums(&self, rows: &[u32], weights: &[f64]) -> Result<Vec<f64>> {
        if self.cost() < WORTH_MIRRORING || rows.len() <= STRIP {
            return self.weighted_sums(rows, rows, weights);
        }
        let (mut sums, mut block) = (vec![0.0; rows.len()], vec![T::default(); STRIP * SLAB.min(rows.len())]);
        for start in (0..rows.len()).step_by(STRIP) {
            let strip = start..rows.len().min(start + STRIP);
            let loaded = self.load(&rows[strip.clone()])?;
            for first in (start..rows.len()).step_by(SLAB) {
                let queries = first..rows.len().min(first + SLAB);
                let mut out: Vec<_> = block.chunks_mut(strip.len()).take(queries.len()).collect();
                loaded.block(self.points.select(&rows[queries.clone()]), &mut out)?;
                for (query, values) in queries.zip(out) {
                    let mut mirrored = 0.0;
                    for ((sum, weight), &value) in
                        sums[strip.clone()].iter_mut().zip(&weights[strip.clone()]).zip(&*values)
                    {
                        *sum += weights[query] * value.into();
                        mirrored += weight * value.into();
                    }
                    sums[query] += if query >= strip.end { mirrored } else { 0.0 };
                }
            }
        }
        Ok(sums)
    }

    pub fn require_finite(&self, scores: &[f64]) -> Result<()> {
        match scores.iter().all(|score| score.is_finite()) {
            true => Ok(()),
            false => Err(Error::Overflow),
        }
    }
}
