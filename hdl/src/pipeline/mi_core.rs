//! The MI core: a log2 unit and a multiplier, in front of an accumulator.

use super::{Deal, Term};
use crate::float::{Log2, Multiplier};
use crate::rtl::*;

/// Makes the addends `c·log2 c`, one a cycle.
#[derive(Default, LogicBlock)]
pub struct MiCore {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// The work.
    pub deal: Signal<In, Deal>,
    /// The packed counts.
    pub counts: Signal<In, Word>,
    /// The deal for the next core, a cycle later.
    pub next_deal: Signal<Out, Deal>,
    /// The counts that this core left, a cycle later.
    pub next_counts: Signal<Out, Word>,
    /// Which sum `addend` belongs to.
    pub term: Signal<Out, Term>,
    /// `c·log2 c` for the count of [`Self::LATENCY`] cycles ago.
    pub addend: Signal<Out, Word>,
    passed_deal: Reg<Deal>,
    passed_counts: Reg<Word>,
    count: Reg<Bits<32>>,
    log2: Part<Log2>,
    multiplier: Part<Multiplier>,
    terms: Delay<Term, { MiCore::LATENCY }>,
}

impl MiCore {
    /// Cycles from a deal to its addend.
    pub const LATENCY: usize = 1 + Log2::LATENCY + Multiplier::LATENCY;
}

impl Logic for MiCore {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, passed_deal, passed_counts, count, log2, multiplier, terms);

        self.terms.d.next.valid = (self.deal.val().cores & 1).any();
        self.terms.d.next.first = self.deal.val().first;
        self.terms.d.next.slot = self.deal.val().slot;
        self.terms.d.next.bank = self.deal.val().bank;
        self.term.next = self.terms.q.val();

        if self.deal.val().packing == 0 {
            self.count.d.next = self.counts.val().get_bits::<32>(0) & 0xff;
            self.passed_counts.d.next = self.counts.val() >> 8;
        } else if self.deal.val().packing == 1 {
            self.count.d.next = self.counts.val().get_bits::<32>(0) & 0xffff;
            self.passed_counts.d.next = self.counts.val() >> 16;
        } else {
            self.count.d.next = self.counts.val().get_bits::<32>(0);
            self.passed_counts.d.next = self.counts.val() >> 32;
        }
        if !self.terms.d.val().valid {
            self.passed_counts.d.next = self.counts.val();
        }
        self.passed_deal.d.next = self.deal.val();
        self.passed_deal.d.next.cores = self.deal.val().cores >> 1;
        self.next_deal.next = self.passed_deal.q.val();
        self.next_counts.next = self.passed_counts.q.val();

        self.log2.count.next = self.count.q.val();
        self.multiplier.a.next = self.log2.number.val();
        self.multiplier.b.next = self.log2.logarithm.val();
        self.addend.next = self.multiplier.product.val();
    }
}
