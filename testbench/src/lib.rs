//! Tests that cross millrace's crates.

pub mod verilog;
pub mod vitis;
