//! A series with its range and its gaps.

use std::borrow::Cow;

use rayon::prelude::*;

use super::TASK_SAMPLES;

/// Independent running extremes, enough to fill the vector units.
const LANES: usize = 32;

/// Values, in which NaN is a gap, and what one pass over them tells.
pub struct Series<'a> {
    pub values: Cow<'a, [f64]>,
    pub low: f64,
    pub high: f64,
    /// Values that are not gaps.
    pub present: usize,
}

type Extent = (f64, f64, usize);

const NOTHING: Extent = (f64::INFINITY, f64::NEG_INFINITY, 0);

impl<'a> Series<'a> {
    pub fn new(values: impl Into<Cow<'a, [f64]>>) -> Self {
        let values = values.into();
        let (low, high, present) = values.par_chunks(TASK_SAMPLES).map(extent).reduce(|| NOTHING, widen);
        Self { values, low, high, present }
    }

    pub fn has_gaps(&self) -> bool {
        self.present < self.values.len()
    }

    /// The number of rows where both series have a value.
    pub fn shared(&self, other: &Series) -> usize {
        if !self.has_gaps() || !other.has_gaps() {
            return self.present.min(other.present);
        }
        self.values.iter().zip(&*other.values).filter(|(a, b)| !a.is_nan() & !b.is_nan()).count()
    }

    /// This series on the rows where both have a value.
    pub fn beside(&self, other: &Series) -> Series<'_> {
        if !self.has_gaps() && !other.has_gaps() {
            return Series { values: Cow::Borrowed(&self.values), ..*self };
        }
        let (mut kept, mut length) = (vec![0.0; self.values.len()], 0);
        for (&value, other) in self.values.iter().zip(&*other.values) {
            kept[length] = value;
            length += usize::from(!value.is_nan() & !other.is_nan());
        }
        kept.truncate(length);
        Series::new(kept)
    }
}

fn widen(a: Extent, b: Extent) -> Extent {
    (a.0.min(b.0), a.1.max(b.1), a.2 + b.2)
}

fn extent(values: &[f64]) -> Extent {
    crate::vector::widest(
        #[inline(always)]
        || {
            let (mut lows, mut highs, mut present) = ([NOTHING.0; LANES], [NOTHING.1; LANES], [0; LANES]);
            let (groups, rest) = values.as_chunks::<LANES>();
            for group in groups {
                for (lane, &value) in group.iter().enumerate() {
                    lows[lane] = if value < lows[lane] { value } else { lows[lane] };
                    highs[lane] = if value > highs[lane] { value } else { highs[lane] };
                    present[lane] += usize::from(!value.is_nan());
                }
            }
            let lanes = (0..LANES).map(|lane| (lows[lane], highs[lane], present[lane]));
            lanes.chain(rest.iter().map(|&value| (value, value, usize::from(!value.is_nan())))).fold(NOTHING, widen)
        },
    )
}
