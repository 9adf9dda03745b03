//! The SVM, from kernel blocks to the whole binary, against literal definitions and LIBSVM's tools.

mod bad_input;
mod blocks;
mod command;
mod literal;
mod offsets;
mod text;
mod training;
mod workbench;
