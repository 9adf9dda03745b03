//! Data in memory and in files.
//!
//! [`input`] reads every format. [`Rows`] borrows a data set as the user has it, and [`Ranges`] scale
//! it. A [`Frame`] fixes how its features become the columns that devices see, and [`Points`] are
//! rows seen through a frame.

mod frame;
pub mod input;
pub mod libsvm;
pub mod output;
mod points;
mod ranges;
mod rows;
pub mod table;

pub use frame::{Frame, Origin};
pub(crate) use points::for_each_difference;
pub use points::{NonZeros, Points, Selection};
pub use ranges::{Limits, RangeFile, Ranges, TargetRange};
pub use rows::{Csr, Rows, SparseRows};
