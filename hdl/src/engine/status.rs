//! The counters and the engine's description.

use crate::command::{Counters, Description};
use crate::pipeline::{Action, Beat};
use crate::rtl::*;

/// Counts, and gives the word asked for one cycle later: items 0 to 3 are the [`Counters`], and
/// item 4 is the [`Description`].
#[derive(Default, LogicBlock)]
pub(super) struct Status {
    pub clock: Signal<In, Clock>,
    pub reset: Signal<In, bool>,
    pub beat: Signal<In, Beat>,
    pub queries: Signal<In, Bits<12>>,
    /// A run of `length` counts starts.
    pub run: Signal<In, bool>,
    pub length: Signal<In, Bits<40>>,
    pub report: Signal<In, bool>,
    pub item: Signal<In, Bits<3>>,
    pub valid: Signal<Out, bool>,
    pub word: Signal<Out, Word>,
    description: Constant<Word>,
    steps: [Signal<Local, Word>; Counters::WORDS],
    counters: [Reg<Word>; Counters::WORDS],
    busy: Reg<bool>,
    multiply_adds: Reg<Bits<12>>,
    counts: Reg<Bits<40>>,
    answered: Reg<bool>,
    answer: Reg<Word>,
}

impl Status {
    pub fn new(size: &Description) -> Part<Self> {
        Part::new(Self { description: Constant::new(size.word().into()), ..Self::default() })
    }
}

impl Logic for Status {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, busy, multiply_adds, counts, answered, answer);

        // The steps are registered, so that the long carry chains have a cycle to themselves.
        self.busy.d.next = (self.beat.val().action == Action::Multiply) & !self.reset.val();
        self.multiply_adds.d.next = 0.into();
        if self.busy.d.val() & (self.beat.val().slot == 0) {
            self.multiply_adds.d.next = self.queries.val();
        }
        self.counts.d.next = 0.into();
        if self.run.val() {
            self.counts.d.next = self.length.val();
        }
        self.steps[0].next = 1.into();
        self.steps[1].next = bit_cast::<64, 1>(self.busy.q.val().into());
        self.steps[2].next = bit_cast::<64, 12>(self.multiply_adds.q.val());
        self.steps[3].next = bit_cast::<64, 40>(self.counts.q.val());

        self.answer.d.next = self.description.val();
        for i in 0..Counters::WORDS {
            self.counters[i].clock.next = self.clock.val();
            self.counters[i].d.next = self.counters[i].q.val() + self.steps[i].val();
            if self.reset.val() {
                self.counters[i].d.next = 0.into();
            }
            if self.item.val().index() == i {
                self.answer.d.next = self.counters[i].q.val();
            }
        }
        self.answered.d.next = self.report.val();
        self.valid.next = self.answered.q.val();
        self.word.next = self.answer.q.val();
    }
}
