//! What connects an engine to the world outside the chip.

pub mod axi;
pub mod ethernet;
