//! Tests that cross millrace's crates.
