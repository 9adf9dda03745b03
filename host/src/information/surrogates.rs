//! P-values from surrogates in which `x` is turned round a circle by a random number of rows.
//!
//! A turn keeps the values of `x` and, but for one seam, its autocorrelation. If `x` is stationary and
//! independent of the rest, the turn that was observed, 0, is no likelier to score high than any other.
//! Small turns are drawn too: leaving them out would make the test reject too often.

use std::num::NonZeroUsize;

use rayon::prelude::*;

use super::coding::Coding;
use super::series::Series;
use super::study::BATCH_COUNTS;
use super::tables::Tables;
use super::{Measure, neighbours};
use crate::device::Device;
use crate::{Interrupt, Result};

/// Values within what a device may round off count as equal.
const TIE: f64 = 1e-9;

#[derive(Clone, Copy)]
pub struct Draws {
    pub count: NonZeroUsize,
    pub seed: u64,
}

impl Draws {
    /// `score` gives the values under at most `batch` turns.
    fn p_value(
        self,
        samples: usize,
        batch: usize,
        score: impl Fn(&[usize]) -> Result<Vec<f64>>,
    ) -> Result<Option<f64>> {
        let Some(&observed) = score(&[0])?.first() else { return Ok(None) };
        let (mut random, mut left, mut as_high) = (fastrand::Rng::with_seed(self.seed), self.count.get(), 0);
        while left > 0 {
            Interrupt::check()?;
            let turns: Vec<usize> = (0..batch.min(left)).map(|_| random.usize(..samples)).collect();
            as_high += score(&turns)?.into_iter().filter(|&value| value >= observed - TIE).count();
            left -= turns.len();
        }
        Ok(Some((1 + as_high) as f64 / (1.0 + self.count.get() as f64)))
    }

    /// A pair has at most `most_counts` counts.
    pub fn of_codes(
        self,
        device: &dyn Device,
        coding: Coding,
        measure: Measure,
        most_counts: usize,
    ) -> Result<Option<f64>> {
        let [x, y] = [coding.x, coding.y].map(|codes| codes.turned(0));
        self.p_value(x.samples(), BATCH_COUNTS.div_ceil(most_counts), |turns| {
            let tables: Vec<Tables> =
                turns.par_iter().map(|&turn| Tables::new(Coding { x: &x.turned(turn), y: &y, ..coding })).collect();
            let sums = Tables::sums(device, &Vec::from_iter(&tables))?;
            Ok(sums.into_iter().filter_map(|sums| sums.estimate(measure, 0.0, 0).value).collect())
        })
    }

    pub fn of_values(self, [x, y]: [Series; 2], neighbours: NonZeroUsize) -> Result<Option<f64>> {
        let score = |&turn: &usize| {
            let turned = Series::new([&x.values[turn..], &x.values[..turn]].concat());
            neighbours::information(&turned, &y, neighbours)
        };
        self.p_value(x.values.len(), 256, |turns| {
            turns.par_iter().filter_map(|turn| Interrupt::check().map(|()| score(turn)).transpose()).collect()
        })
    }
}
