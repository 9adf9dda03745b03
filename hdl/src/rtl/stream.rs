//! The ready/valid bundle.

use rust_hdl_core::prelude::Direction;

use super::*;

/// A stream of words. One moves at each clock edge where `valid` and `ready` are both high.
#[derive(Debug)]
pub struct Stream<Forward, Backward> {
    /// The word on offer.
    pub data: Signal<Forward, Word>,
    /// There is a word on offer. A source keeps it there until it is taken.
    pub valid: Signal<Forward, bool>,
    /// The sink takes the word on offer. It does not wait for `valid` to say so.
    pub ready: Signal<Backward, bool>,
}

/// The receiving end of a stream.
pub type Sink = Stream<In, Out>;
/// The sending end of a stream.
pub type Source = Stream<Out, In>;

impl<F, B> Default for Stream<F, B> {
    fn default() -> Self {
        Self { data: Signal::default(), valid: Signal::default(), ready: Signal::default() }
    }
}

impl<F, B> Logic for Stream<F, B> {
    fn update(&mut self) {}
}

impl<F: Direction, B: Direction> Block for Stream<F, B> {
    fn connect_all(&mut self) {}

    fn update_all(&mut self) {}

    fn has_changed(&self) -> bool {
        false
    }

    fn accept(&self, name: &str, probe: &mut dyn Probe) {
        probe.visit_start_namespace(name, self);
        self.data.accept("data", probe);
        self.valid.accept("valid", probe);
        self.ready.accept("ready", probe);
        probe.visit_end_namespace(name, self);
    }
}
