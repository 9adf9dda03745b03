//! The Vitis kernel, and the performance model beside the simulated cards.

mod axi;
mod model;
