//! Kernel SVMs and mutual information on CPUs and FPGA pipelines.
//!
//! Algorithms are written against a [`device::Device`], which works on borrowed [`data`].
//! The library neither prints nor exits.

pub mod data;
pub mod device;
mod error;
pub mod graph;
pub mod information;
mod memory;
mod parallel;
pub mod select;
pub mod svm;
mod team;
mod vector;

pub use error::{Error, Result};
pub use memory::free as free_memory;
pub use team::{Team, Traffic};
