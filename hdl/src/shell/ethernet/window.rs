//! Holds requests until the engine has taken them, and so puts them back in order.

use super::datagram::{REQUEST_WORDS, SLOTS};
use crate::rtl::*;

/// Where a received word goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
pub(super) struct Placement {
    pub write: bool,
    /// The slot now holds a request, whose last word is at `place`.
    pub keep: bool,
    pub slot: Bits<5>,
    pub place: Bits<7>,
}

const _: () = assert!(SLOTS == 1 << 5 && REQUEST_WORDS == 1 << 7);

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Step {
    /// Finds out whether the next slot is held.
    Look,
    Wait,
    Read,
    Load,
    Offer,
    Free,
}

/// Request `n` lives in slot `n mod 32`. A word leaves every third cycle at best, which is more than
/// twice as often as gigabit Ethernet brings one, and keeps logic away from the memory's ports.
#[derive(Default, LogicBlock)]
pub(super) struct Window {
    pub clock: Signal<In, Clock>,
    pub clear: Signal<In, bool>,
    pub placement: Signal<In, Placement>,
    pub word: Signal<In, Word>,
    pub commands: Source,
    pub taken: Signal<Out, Bits<32>>,
    pub held: Signal<Out, Bits<32>>,
    /// `taken` rises at the next edge.
    pub frees: Signal<Out, bool>,
    /// No word is on its way to the engine, and `taken` stays as it is for three more cycles.
    pub waiting: Signal<Out, bool>,
    memory: Ram<64, 12, { SLOTS * REQUEST_WORDS }>,
    last_places: Ram<7, 5, SLOTS>,
    step: Reg<Step>,
    number: Reg<Bits<32>>,
    full_slots: Reg<Bits<32>>,
    present: Reg<bool>,
    place: Reg<Bits<7>>,
    at_end: Reg<bool>,
    offer: Reg<Word>,
    offering: Reg<bool>,
    slot: Signal<Local, Bits<5>>,
    one: Signal<Local, Bits<32>>,
}

impl Logic for Window {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, memory, last_places, present, at_end, offer, offering);
        dff_setup!(self, clock, step, number, full_slots, place);
        self.slot.next = self.number.q.val().get_bits::<5>(0);
        self.one.next = 1.into();

        self.memory.write.next = self.placement.val().write;
        self.memory.write_address.next =
            (bit_cast::<12, 5>(self.placement.val().slot) << 7) | bit_cast::<12, 7>(self.placement.val().place);
        self.memory.write_data.next = self.word.val();
        self.last_places.write.next = self.placement.val().keep;
        self.last_places.write_address.next = self.placement.val().slot;
        self.last_places.write_data.next = self.placement.val().place;
        if self.placement.val().keep {
            self.full_slots.d.next = self.full_slots.q.val() | (self.one.val() << self.placement.val().slot);
        }

        self.memory.read_address.next =
            (bit_cast::<12, 5>(self.slot.val()) << 7) | bit_cast::<12, 7>(self.place.q.val());
        self.last_places.read_address.next = self.slot.val();
        self.offer.d.next = self.memory.read_data.val();
        self.at_end.d.next = self.place.q.val() == self.last_places.read_data.val();
        self.present.d.next = self.full_slots.q.val().get_bit(self.slot.val().index());
        match self.step.q.val() {
            Step::Look => {
                self.place.d.next = 0.into();
                self.step.d.next = Step::Wait;
            }
            Step::Wait => {
                if self.present.q.val() {
                    self.step.d.next = Step::Read;
                }
            }
            Step::Read => self.step.d.next = Step::Load,
            Step::Load => self.step.d.next = Step::Offer,
            Step::Offer => {
                if self.commands.ready.val() {
                    self.place.d.next = self.place.q.val() + 1;
                    self.step.d.next = Step::Read;
                    if self.at_end.q.val() {
                        self.step.d.next = Step::Free;
                    }
                }
            }
            _ => {
                self.full_slots.d.next = self.full_slots.d.val() & !(self.one.val() << self.slot.val());
                self.number.d.next = self.number.q.val() + 1;
                self.step.d.next = Step::Look;
            }
        }
        if self.clear.val() {
            self.step.d.next = Step::Look;
            self.number.d.next = 0.into();
            self.full_slots.d.next = 0.into();
        }
        self.offering.d.next = self.step.d.val() == Step::Offer;

        self.commands.data.next = self.offer.q.val();
        self.commands.valid.next = self.offering.q.val();
        self.taken.next = self.number.q.val();
        self.held.next = self.full_slots.q.val();
        self.frees.next = self.step.q.val() == Step::Free;
        self.waiting.next = self.step.q.val() == Step::Wait;
    }
}
