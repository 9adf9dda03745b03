//! Mutual information between series, on any device.
//!
//! Series are cut into bins, the occupied cells of each pair are counted, and the device turns the
//! counts into entropies. Time and memory follow the number of samples, whatever the bins.
//!
//! ```
//! use millrace::device::Reference;
//! use millrace::information::{Settings, mutual_information};
//!
//! let (x, y) = ([1.0, 2.0, 3.0, 4.0, f64::NAN], [9.0, 7.0, 5.0, 3.0, 1.0]);
//! let estimates = mutual_information(&Reference, &[&x, &y], &[[0, 1]], Settings::default())?;
//! assert_eq!((estimates[0].value, estimates[0].n, estimates[0].bins), (Some(1.0), 4, 2));
//! # Ok::<(), millrace::Error>(())
//! ```

mod bins;
mod chance;
mod count;
mod pairs;
mod series;
#[cfg(test)]
mod tests;

use std::num::NonZeroU32;

pub use pairs::{all_pairs, mutual_information};

/// The longest series: counts fit in 32 bits, and twice a rank times the bins in 64.
pub const MOST_SAMPLES: usize = 1 << 31;

/// Samples that make a task worth handing to another thread.
const TASK_SAMPLES: usize = 1 << 16;

/// How a series is cut into bins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Binning {
    /// Bins hold equal counts, and equal values share a bin
    #[default]
    Frequency,
    /// Bins are equally wide, with numpy's edges
    Width,
}

/// How information is estimated.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Bins for each series. `None` lets their number follow the sample count.
    pub bins: Option<NonZeroU32>,
    /// Where their edges lie.
    pub binning: Binning,
}

impl Settings {
    /// The bins for `samples` samples. The default is their cube root, rounded down and at least 2:
    /// the resolution grows with the data while what chance gives, about `bins² / samples`, falls.
    pub fn bins_for(self, samples: usize) -> u32 {
        // The half keeps an exact cube clear of the root's rounding.
        self.bins.map_or_else(|| ((samples as f64 + 0.5).cbrt() as u32).max(2), NonZeroU32::get)
    }
}

/// What two series share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The plug-in estimate in bits, never negative. `None` if no row has both values.
    pub value: Option<f64>,
    /// The mean of `value` over all shuffles of one series, to within a few percent.
    pub chance: Option<f64>,
    /// The rows that have both values.
    pub n: usize,
    /// The bins that each series was cut into.
    pub bins: u32,
}

/// Into how many parts to split `samples` when each part needs a table of `table` entries.
fn parts(samples: usize, table: usize) -> usize {
    (samples / table.max(TASK_SAMPLES)).clamp(1, rayon::current_num_threads())
}
