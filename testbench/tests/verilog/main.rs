//! Holds each circuit to its contract in Rust, against plain `f64` arithmetic, and then replays the
//! same cycles on its generated Verilog.

mod arithmetic;
mod engine;
mod ethernet;
mod harness;
mod operands;
mod pipelines;
