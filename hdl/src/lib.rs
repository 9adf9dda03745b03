//! The circuits of the millrace accelerator, and the format of the words they exchange with a host.

pub mod command;
