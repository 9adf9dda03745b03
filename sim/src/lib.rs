//! The millrace card, simulated cycle by cycle.
