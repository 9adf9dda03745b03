//! What connects an engine to the world outside the chip.

pub mod ethernet;
