//! The three pipelines: dot-product lanes, MI cores and the RBF partial kernel.
//!
//! Lanes and cores are links of chains in which everything moves one link a cycle and nothing ever
//! stalls. Work goes down a chain of its own kind. Sums stay in each link's [`Accumulator`] until a
//! [`Token`] fetches them down the result chain, which runs through every link and ends in [`Rbf`].
//! Since work and tokens move at the same speed, whoever feeds the chains can avoid every hazard
//! with fixed waits, however long the chains are.

mod accumulator;
mod array;
mod lane;
mod messages;
mod mi_core;
mod rbf;

pub use accumulator::Accumulator;
pub use array::Array;
pub use lane::Lane;
pub use messages::{Action, Beat, Deal, Errand, Term, Token};
pub use mi_core::MiCore;
pub use rbf::Rbf;
