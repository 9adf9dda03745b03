//! From values to codes: small whole numbers that are equal where values share a bin.

mod frequency;
mod width;

use std::borrow::Cow;
use std::ops::Range;

use rayon::prelude::*;

use super::series::Series;
use super::{Binning, TASK_SAMPLES};
use frequency::Quantiles;
use width::Edges;

/// Samples coded at a time, few enough to stay in the first-level cache.
pub const BLOCK: usize = 512;

/// Adding this to a number from 0 to 2³² leaves the nearest whole number in the low bits, by
/// instructions that every vector unit has.
const ROUNDER: f64 = (1_u64 << 52) as f64;

/// The codes of a series without gaps.
pub struct Binned<'a> {
    /// Codes lie below this, which is at most the number of samples.
    pub levels: usize,
    codes: Codes<'a>,
}

enum Codes<'a> {
    Stored(Vec<u32>),
    /// Made block by block as they are counted, so that they never go to memory.
    Pending(Cow<'a, [f64]>, Rule),
}

enum Rule {
    Frequency(Quantiles),
    Width(Edges),
}

impl Rule {
    fn apply(&self, values: &[f64], codes: &mut [u32]) {
        match self {
            Self::Frequency(quantiles) => quantiles.apply(values, codes),
            Self::Width(edges) => edges.apply(values, codes),
        }
    }

    fn apply_to_all(&self, values: &[f64]) -> Vec<u32> {
        let mut codes = vec![0; values.len()];
        let tasks = values.par_chunks(TASK_SAMPLES).zip(codes.par_chunks_mut(TASK_SAMPLES));
        tasks.for_each(|(values, codes)| self.apply(values, codes));
        codes
    }
}

impl<'a> Binned<'a> {
    /// `series` must have at least one value and no gap.
    pub fn new(series: Series<'a>, bins: u32, binning: Binning) -> Self {
        let (levels, rule) = match binning {
            Binning::Frequency => {
                let quantiles = Quantiles::new(&series.values, bins);
                (quantiles.levels(), Rule::Frequency(quantiles))
            }
            Binning::Width => (bins as usize, Rule::Width(Edges::new(series.low, series.high, bins))),
        };
        if levels > series.values.len() {
            // Most bins are empty. Ranking the codes, with a bin for every rank, numbers the others.
            let codes: Vec<f64> = rule.apply_to_all(&series.values).into_iter().map(f64::from).collect();
            return Self::new(Series::new(codes), bins, Binning::Frequency);
        }
        Self { levels, codes: Codes::Pending(series.values, rule) }
    }

    /// Works the codes out once, for a series that is counted many times.
    pub fn stored(self) -> Binned<'static> {
        Binned { levels: self.levels, codes: Codes::Stored(self.all().into_owned()) }
    }

    pub fn samples(&self) -> usize {
        match &self.codes {
            Codes::Stored(codes) => codes.len(),
            Codes::Pending(values, _) => values.len(),
        }
    }

    pub fn all(&self) -> Cow<'_, [u32]> {
        match &self.codes {
            Codes::Stored(codes) => codes.into(),
            Codes::Pending(values, rule) => rule.apply_to_all(values).into(),
        }
    }

    /// The codes of at most [`BLOCK`] rows.
    pub fn block<'s>(&'s self, rows: Range<usize>, space: &'s mut [u32; BLOCK]) -> &'s [u32] {
        match &self.codes {
            Codes::Stored(codes) => &codes[rows],
            Codes::Pending(values, rule) => {
                let codes = &mut space[..rows.len()];
                rule.apply(&values[rows], codes);
                codes
            }
        }
    }
}

/// `value` held within `0..=top`, with 0 for NaN, in the form of a vector unit's own min and max.
#[inline(always)]
fn confine(value: f64, top: f64) -> f64 {
    let value = if value > 0.0 { value } else { 0.0 };
    if value < top { value } else { top }
}
