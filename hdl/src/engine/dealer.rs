//! Deals packed counts to the MI cores.

use crate::command::{DEPTH, Description};
use crate::pipeline::Deal;
use crate::rtl::*;

/// Sends count `i` of a run to core `i mod C`, slot `⌊i / C⌋ mod D`.
///
/// Each cycle deals a hand: as many counts as there are cores, or as the word holds. A core gets at
/// most one count a cycle, so it returns to a slot no sooner than `D` cycles later.
#[derive(Default, LogicBlock)]
pub(super) struct Dealer {
    pub clock: Signal<In, Clock>,
    /// A run starts, with this `packing` and `bank`. Only while `words` is ready and not valid.
    pub start: Signal<In, bool>,
    pub packing: Signal<In, Bits<2>>,
    pub bank: Signal<In, bool>,
    pub words: Sink,
    pub deal: Signal<Out, Deal>,
    pub counts: Signal<Out, Word>,
    /// For each packing: the counts in a hand, its bits, the cores of the first, and the further
    /// hands in a word.
    hand_counts: [Constant<Bits<4>>; 3],
    hand_bits: [Constant<Bits<7>>; 3],
    first_cores: [Constant<Bits<8>>; 3],
    further_hands: [Constant<Bits<3>>; 3],
    last_core: Constant<Bits<8>>,
    last_slot: Constant<Bits<4>>,
    /// The next hand's destination.
    cursor: Reg<Deal>,
    cores: Signal<Local, Bits<8>>,
    run_packing: Signal<Local, Bits<2>>,
    hands_left: Reg<Bits<3>>,
    dealt: Reg<Deal>,
    held: Reg<Word>,
    dealing: Signal<Local, bool>,
    wraps: Signal<Local, bool>,
}

impl Dealer {
    pub fn new(size: &Description) -> Part<Self> {
        let packings = [0, 1, 2];
        let hand = |packing: usize| size.cores.min(8 >> packing);
        Part::new(Self {
            hand_counts: packings.map(|packing| constant(hand(packing))),
            hand_bits: packings.map(|packing| constant(hand(packing) * (8 << packing))),
            first_cores: packings.map(|packing| constant((1 << hand(packing)) - 1)),
            further_hands: packings.map(|packing| constant((8 >> packing) / hand(packing) - 1)),
            last_core: constant(1 << (size.cores - 1)),
            last_slot: constant(DEPTH - 1),
            ..Self::default()
        })
    }
}

impl Logic for Dealer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, cursor, hands_left, dealt, held);
        self.words.ready.next = self.hands_left.q.val() == 0;
        self.deal.next = self.dealt.q.val();
        self.counts.next = self.held.q.val();

        self.dealing.next = self.words.valid.val() | !self.words.ready.val();
        self.wraps.next = (self.cursor.q.val().cores & self.last_core.val()).any();
        self.cores.next = self.cursor.q.val().cores;
        self.run_packing.next = self.cursor.q.val().packing;
        for p in 0..3 {
            if self.dealing.val() & (self.run_packing.val().index() == p) {
                self.cores.next = self.cores.val() << self.hand_counts[p].val();
                if self.wraps.val() {
                    self.cores.next = self.first_cores[p].val();
                }
                if self.words.ready.val() {
                    self.held.d.next = self.words.data.val();
                    self.hands_left.d.next = self.further_hands[p].val();
                } else {
                    self.held.d.next = self.held.q.val() >> self.hand_bits[p].val();
                    self.hands_left.d.next = self.hands_left.q.val() - 1;
                }
            }
            if self.start.val() & (self.packing.val().index() == p) {
                self.cores.next = self.first_cores[p].val();
            }
        }
        self.cursor.d.next.cores = self.cores.val();

        self.dealt.d.next = self.cursor.q.val();
        if !self.dealing.val() {
            self.dealt.d.next.cores = 0.into();
        } else if self.wraps.val() {
            self.cursor.d.next.slot = self.cursor.q.val().slot + 1;
            if self.cursor.q.val().slot == self.last_slot.val() {
                self.cursor.d.next.slot = 0.into();
                self.cursor.d.next.first = false;
            }
        }
        if self.start.val() {
            self.cursor.d.next.packing = self.packing.val();
            self.cursor.d.next.slot = 0.into();
            self.cursor.d.next.first = true;
            self.cursor.d.next.bank = self.bank.val();
        }
    }
}
