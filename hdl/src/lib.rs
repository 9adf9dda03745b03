//! The circuits of the millrace accelerator, in rust-hdl.
