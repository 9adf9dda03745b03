//! The SVM and the commands round it, from kernel blocks to the whole binary, against literal definitions and LIBSVM's tools.

mod advice;
mod arrays;
mod bad_input;
mod blocks;
mod command;
mod content;
#[cfg(feature = "hdf5")]
mod convert;
mod gpu;
mod grid;
mod large;
mod literal;
mod names;
mod offsets;
mod scale;
#[cfg(feature = "hdf5")]
mod select;
mod streams;
mod tables;
mod text;
mod training;
mod types;
mod workbench;
