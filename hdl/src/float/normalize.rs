//! A leading-zero count and the shift that goes with it.

use crate::rtl::*;

/// Shifts a word left until bit 63 is set, in steps of 16, then 4, then 1 bits. Zero stays zero.
///
/// The last step follows the last register, so the user should register the outputs.
#[derive(Default, LogicBlock)]
pub(super) struct Normalize {
    pub clock: Signal<In, Clock>,
    pub word: Signal<In, Word>,
    pub normal: Signal<Out, Word>,
    pub shift: Signal<Out, Bits<6>>,
    coarse: Reg<Word>,
    coarse_shift: Reg<Bits<6>>,
    fine: Reg<Word>,
    fine_shift: Reg<Bits<6>>,
}

impl Normalize {
    pub const LATENCY: usize = 2;
}

impl Logic for Normalize {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, coarse, coarse_shift, fine, fine_shift);

        if self.word.val().get_bits::<16>(48).any() {
            self.coarse_shift.d.next = 0.into();
        } else if self.word.val().get_bits::<16>(32).any() {
            self.coarse_shift.d.next = 16.into();
        } else if self.word.val().get_bits::<16>(16).any() {
            self.coarse_shift.d.next = 32.into();
        } else {
            self.coarse_shift.d.next = 48.into();
        }
        self.coarse.d.next = self.word.val() << self.coarse_shift.d.val();

        if self.coarse.q.val().get_bits::<4>(60).any() {
            self.fine_shift.d.next = self.coarse_shift.q.val();
        } else if self.coarse.q.val().get_bits::<4>(56).any() {
            self.fine_shift.d.next = self.coarse_shift.q.val() | 4;
        } else if self.coarse.q.val().get_bits::<4>(52).any() {
            self.fine_shift.d.next = self.coarse_shift.q.val() | 8;
        } else {
            self.fine_shift.d.next = self.coarse_shift.q.val() | 12;
        }
        self.fine.d.next = self.coarse.q.val() << (self.fine_shift.d.val() & 12);

        if self.fine.q.val().get_bit(63) {
            self.shift.next = self.fine_shift.q.val();
        } else if self.fine.q.val().get_bit(62) {
            self.shift.next = self.fine_shift.q.val() | 1;
        } else if self.fine.q.val().get_bit(61) {
            self.shift.next = self.fine_shift.q.val() | 2;
        } else {
            self.shift.next = self.fine_shift.q.val() | 3;
        }
        self.normal.next = self.fine.q.val() << (self.shift.val() & 3);
    }
}
