//! Fixed point to binary64.

use super::normalize::Normalize;
use crate::rtl::*;

/// Converts an unsigned fixed-point word of at most 53 significant bits, which is exact.
#[derive(Default, LogicBlock)]
pub(super) struct Convert {
    pub clock: Signal<In, Clock>,
    pub fixed: Signal<In, Word>,
    pub number: Signal<Out, Word>,
    top_exponent: Constant<Bits<11>>,
    normalize: Part<Normalize>,
    exponent: Signal<Local, Bits<11>>,
    result: Reg<Word>,
}

impl Convert {
    pub const LATENCY: usize = Normalize::LATENCY + 1;

    /// A converter of words whose top `integer_bits` bits lie before the point.
    pub fn new(integer_bits: usize) -> Part<Self> {
        let top_exponent = constant(1022 + integer_bits);
        Part::new(Self { top_exponent, ..Self::default() })
    }
}

impl Logic for Convert {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, normalize, result);
        self.normalize.word.next = self.fixed.val();
        self.exponent.next = 0.into();
        if self.normalize.normal.val().get_bit(63) {
            self.exponent.next = self.top_exponent.val() - bit_cast::<11, 6>(self.normalize.shift.val());
        }
        self.result.d.next = (bit_cast::<64, 11>(self.exponent.val()) << 52)
            | bit_cast::<64, 52>(self.normalize.normal.val().get_bits::<52>(11));
        self.number.next = self.result.q.val();
    }
}
