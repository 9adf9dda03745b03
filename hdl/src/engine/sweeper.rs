//! Repeats an order for every slot of the lanes.

use crate::command::DEPTH;
use crate::pipeline::{Action, Beat};
use crate::rtl::*;

/// Makes one beat of a store, and [`DEPTH`] beats, for slot 0 onwards, of any other order.
/// The first beat follows its order by one cycle, and orders can follow each other without a gap.
#[derive(Default, LogicBlock)]
pub(super) struct Sweeper {
    pub clock: Signal<In, Clock>,
    pub order: Signal<In, Beat>,
    pub operand: Signal<In, Word>,
    pub ready: Signal<Out, bool>,
    pub beat: Signal<Out, Beat>,
    pub value: Signal<Out, Word>,
    last_but_one: Constant<Bits<4>>,
    sweeping: Reg<bool>,
    current: Reg<Beat>,
    held: Reg<Word>,
}

impl Sweeper {
    pub fn new() -> Part<Self> {
        let last_but_one = constant(DEPTH - 2);
        Part::new(Self { last_but_one, ..Self::default() })
    }
}

impl Logic for Sweeper {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sweeping, current, held);
        if self.sweeping.q.val() {
            self.current.d.next.slot = self.current.q.val().slot + 1;
            self.sweeping.d.next = self.current.q.val().slot != self.last_but_one.val();
        } else {
            self.current.d.next = self.order.val();
            self.held.d.next = self.operand.val();
            self.sweeping.d.next =
                (self.order.val().action == Action::Fill) | (self.order.val().action == Action::Multiply);
        }
        self.ready.next = !self.sweeping.q.val();
        self.beat.next = self.current.q.val();
        self.value.next = self.held.q.val();
    }
}
