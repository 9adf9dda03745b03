//! How far the problems of a job have fallen short.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

#[derive(Debug, Default)]
pub(super) struct Shortfall {
    /// The bits of the largest gap: numbers that are not negative have the order of their bits.
    gap: AtomicU64,
    lacked_margin: AtomicBool,
}

impl Shortfall {
    pub fn note(&self, gap: f64) {
        self.gap.fetch_max(gap.abs().to_bits(), Ordering::Relaxed);
    }

    pub fn join(&self, gap: f64, lacked_margin: bool) {
        self.note(gap);
        self.lacked_margin.fetch_or(lacked_margin, Ordering::Relaxed);
    }

    pub fn gap(&self) -> f64 {
        f64::from_bits(self.gap.load(Ordering::Relaxed))
    }

    pub fn lacked_margin(&self) -> bool {
        self.lacked_margin.load(Ordering::Relaxed)
    }
}
