//! Entropy sums.

use pulp::Arch;
use rayon::prelude::*;

pub(super) fn sums(_arch: Arch, runs: &[&[u32]]) -> Vec<f64> {
    runs.par_iter()
        .map(|run| run.iter().map(|&count| f64::from(count) * f64::from(count.max(1)).log2()).sum())
        .collect()
}
