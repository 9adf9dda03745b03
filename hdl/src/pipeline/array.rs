//! Lanes and MI cores, chained, each with its accumulator.

use super::{Accumulator, Beat, Deal, Lane, MiCore, Rbf, Token};
use crate::command::Description;
use crate::rtl::*;

/// All of an engine's arithmetic. The result chain passes the cores, then the lanes, then [`Rbf`].
///
/// It takes a beat, a deal and a token in every cycle. The user keeps two rules: addends of one sum
/// are [`Accumulator::LATENCY`] cycles apart, and a token follows the last work on its sum by
/// [`Self::SETTLE`] cycles and comes before any new work on that bank.
#[derive(Default, LogicBlock)]
pub struct Array {
    /// The clock.
    pub clock: Signal<In, Clock>,
    /// Work for the lanes.
    pub beat: Signal<In, Beat>,
    /// The beat's value.
    pub value: Signal<In, Word>,
    /// Work for the cores.
    pub deal: Signal<In, Deal>,
    /// The deal's counts.
    pub counts: Signal<In, Word>,
    /// A token for the result chain.
    pub token: Signal<In, Token>,
    /// The norm, when the token carries one.
    pub norm: Signal<In, Word>,
    /// The token of [`Self::latency`] cycles ago fetched a sum.
    pub valid: Signal<Out, bool>,
    /// That sum, through the RBF partial kernel if the last token before it asked for that.
    pub result: Signal<Out, Word>,
    lanes: Vec<Part<Lane>>,
    lane_sums: Vec<Part<Accumulator>>,
    cores: Vec<Part<MiCore>>,
    core_sums: Vec<Part<Accumulator>>,
    rbf: Part<Rbf>,
    /// Each chain, at the link being wired.
    link_beat: Signal<Local, Beat>,
    link_deal: Signal<Local, Deal>,
    link_data: Signal<Local, Word>,
    link_token: Signal<Local, Token>,
    link_word: Signal<Local, Word>,
}

const _: () = assert!(Lane::LATENCY <= MiCore::LATENCY);

fn links<B: Default>(count: usize) -> Vec<B> {
    (0..count).map(|_| B::default()).collect()
}

impl Array {
    /// Cycles from a beat or deal until a token finds its sum.
    pub const SETTLE: usize = MiCore::LATENCY + Accumulator::LATENCY;

    /// An array of the given size.
    pub fn new(size: &Description) -> Part<Self> {
        Part::new(Self {
            lanes: links(size.lanes),
            lane_sums: links(size.lanes),
            cores: links(size.cores),
            core_sums: links(size.cores),
            ..Self::default()
        })
    }

    /// Cycles from a token to its result.
    pub fn latency(size: &Description) -> usize {
        size.cores + size.lanes + Rbf::LATENCY
    }
}

impl Logic for Array {
    #[hdl_gen]
    fn update(&mut self) {
        self.link_token.next = self.token.val();
        self.link_word.next = self.norm.val();

        self.link_deal.next = self.deal.val();
        self.link_data.next = self.counts.val();
        for i in 0..self.cores.len() {
            self.cores[i].clock.next = self.clock.val();
            self.cores[i].deal.next = self.link_deal.val();
            self.cores[i].counts.next = self.link_data.val();
            self.link_deal.next = self.cores[i].next_deal.val();
            self.link_data.next = self.cores[i].next_counts.val();

            self.core_sums[i].clock.next = self.clock.val();
            self.core_sums[i].term.next = self.cores[i].term.val();
            self.core_sums[i].addend.next = self.cores[i].addend.val();
            self.core_sums[i].token.next = self.link_token.val();
            self.core_sums[i].word.next = self.link_word.val();
            self.link_token.next = self.core_sums[i].next_token.val();
            self.link_word.next = self.core_sums[i].next_word.val();
        }

        self.link_beat.next = self.beat.val();
        self.link_data.next = self.value.val();
        for i in 0..self.lanes.len() {
            self.lanes[i].clock.next = self.clock.val();
            self.lanes[i].beat.next = self.link_beat.val();
            self.lanes[i].value.next = self.link_data.val();
            self.link_beat.next = self.lanes[i].next_beat.val();
            self.link_data.next = self.lanes[i].next_value.val();

            self.lane_sums[i].clock.next = self.clock.val();
            self.lane_sums[i].term.next = self.lanes[i].term.val();
            self.lane_sums[i].addend.next = self.lanes[i].addend.val();
            self.lane_sums[i].token.next = self.link_token.val();
            self.lane_sums[i].word.next = self.link_word.val();
            self.link_token.next = self.lane_sums[i].next_token.val();
            self.link_word.next = self.lane_sums[i].next_word.val();
        }

        self.rbf.clock.next = self.clock.val();
        self.rbf.token.next = self.link_token.val();
        self.rbf.word.next = self.link_word.val();
        self.valid.next = self.rbf.valid.val();
        self.result.next = self.rbf.result.val();
    }
}
