//! The dot-product lane: a memory of queries and a multiplier, in front of an accumulator.

use super::{Action, Beat, Term};
use crate::command::{DEPTH, TILE_WIDTH};
use crate::float::Multiplier;
use crate::rtl::*;

/// Holds [`DEPTH`] queries and makes the addends of their dot products, one a cycle.
#[derive(Default, LogicBlock)]
pub struct Lane {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// The work.
    pub beat: Signal<In, Beat>,
    /// The value to store or multiply.
    pub value: Signal<In, Word>,
    /// The beat, a cycle later and a hop shorter.
    pub next_beat: Signal<Out, Beat>,
    /// The value, a cycle later.
    pub next_value: Signal<Out, Word>,
    /// Which sum `addend` belongs to.
    pub term: Signal<Out, Term>,
    /// The product that the beat of [`Self::LATENCY`] cycles ago asked for.
    pub addend: Signal<Out, Word>,
    passed_beat: Reg<Beat>,
    passed_value: Reg<Word>,
    store: Reg<bool>,
    queries: Ram<64, 12, { DEPTH * TILE_WIDTH }>,
    feature: Reg<Word>,
    factor: Delay<Word, 2>,
    multiplier: Part<Multiplier>,
    terms: Delay<Term, { Lane::LATENCY }>,
}

impl Lane {
    /// Cycles from a beat to its addend.
    pub const LATENCY: usize = 3 + Multiplier::LATENCY;
}

impl Logic for Lane {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, passed_beat, passed_value, store, queries, feature, factor, multiplier, terms);

        self.passed_beat.d.next = self.beat.val();
        self.passed_beat.d.next.hops = self.beat.val().hops - 1;
        self.passed_value.d.next = self.value.val();
        self.store.d.next = (self.beat.val().action == Action::Fill)
            | ((self.beat.val().action == Action::Store) & (self.beat.val().hops == 0));
        self.next_beat.next = self.passed_beat.q.val();
        self.next_value.next = self.passed_value.q.val();

        self.queries.read_address.next =
            (bit_cast::<12, 4>(self.passed_beat.q.val().slot) << 8) | bit_cast::<12, 8>(self.passed_beat.q.val().index);
        self.queries.write.next = self.store.q.val();
        self.queries.write_address.next = self.queries.read_address.val();
        self.queries.write_data.next = self.passed_value.q.val();

        self.feature.d.next = self.queries.read_data.val();
        self.factor.d.next = self.passed_value.q.val();
        self.multiplier.a.next = self.feature.q.val();
        self.multiplier.b.next = self.factor.q.val();
        self.addend.next = self.multiplier.product.val();

        self.terms.d.next.valid = self.beat.val().action == Action::Multiply;
        self.terms.d.next.first = self.beat.val().first;
        self.terms.d.next.slot = self.beat.val().slot;
        self.terms.d.next.bank = self.beat.val().bank;
        self.term.next = self.terms.q.val();
    }
}
