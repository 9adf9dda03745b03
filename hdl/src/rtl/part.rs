//! A block inside another, or at the top of a simulation.

use std::ops::{Deref, DerefMut};

use rust_hdl_core::prelude::generate_verilog;

use super::*;

/// An instance of a block, whose outputs are up to date after every clock edge.
///
/// rust-hdl walks a design from the top down, so each block computes its registers' inputs before
/// any register below it loads. A part updates its block once more on the way back up, which
/// carries the registers' new values to the block's outputs.
#[derive(Debug)]
pub struct Part<B>(B);

impl<B: Block> Part<B> {
    /// Instantiates a block in its power-on state.
    pub fn new(mut block: B) -> Self {
        block.update();
        Self(block)
    }

    /// Simulates one clock cycle with the inputs as they are.
    pub fn tick(&mut self) {
        self.update_all();
    }

    /// The block as Verilog, in a module named `top`.
    ///
    /// # Panics
    /// If the design leaves a signal undriven, drives an input or has a loop.
    pub fn verilog(&mut self) -> String {
        self.connect_all();
        generate_verilog(self)
    }
}

impl<B: Block + Default> Default for Part<B> {
    fn default() -> Self {
        Self::new(B::default())
    }
}

impl<B> Deref for Part<B> {
    type Target = B;

    fn deref(&self) -> &B {
        &self.0
    }
}

impl<B> DerefMut for Part<B> {
    fn deref_mut(&mut self) -> &mut B {
        &mut self.0
    }
}

impl<B: Block> Logic for Part<B> {
    fn update(&mut self) {}
}

impl<B: Block> Block for Part<B> {
    fn connect_all(&mut self) {
        self.0.connect_all();
    }

    fn update_all(&mut self) {
        self.0.update_all();
        self.0.update();
    }

    fn has_changed(&self) -> bool {
        false
    }

    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        self.0.accept(name, probe);
    }
}
