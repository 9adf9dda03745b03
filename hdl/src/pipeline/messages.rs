//! What travels down the chains, beside the 64-bit data.

#![expect(missing_docs, reason = "the LogicStruct derive adds public methods of its own")]

use crate::rtl::*;

/// What a [`Beat`] does with the value that travels beside it.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum Action {
    /// Nothing.
    Idle,
    /// Stores it in every lane.
    Fill,
    /// Stores it in one lane.
    Store,
    /// Multiplies it, in every lane, by the stored feature, and adds the product to the slot's sum.
    Multiply,
}

/// One cycle's work for the chain of lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
pub struct Beat {
    /// What to do.
    pub action: Action,
    /// Lanes to pass before the one that stores.
    pub hops: Bits<8>,
    /// The query, below [`DEPTH`](crate::command::DEPTH) even in an idle beat.
    pub slot: Bits<4>,
    /// The feature.
    pub index: Bits<8>,
    /// The product starts a sum.
    pub first: bool,
    /// The result bank of that sum.
    pub bank: bool,
}

/// One cycle's work for the chain of MI cores, beside a word of packed counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
pub struct Deal {
    /// The cores that take a count from the low end of the word. Bit 0 is the next core.
    pub cores: Bits<8>,
    /// A count has `8 << packing` bits.
    pub packing: Bits<2>,
    /// The partial sum that each count goes to.
    pub slot: Bits<4>,
    /// The count starts that sum.
    pub first: bool,
    /// The result bank of that sum.
    pub bank: bool,
}

/// Which sum an addend belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
pub struct Term {
    /// There is an addend.
    pub valid: bool,
    /// The sum starts again from +0.
    pub first: bool,
    /// The sum's number.
    pub slot: Bits<4>,
    /// Which of the two result banks receives the sum.
    pub bank: bool,
}

/// What a [`Token`] is for.
#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
pub enum Errand {
    /// Nothing.
    Idle,
    /// Fetches a sum into the word that travels with the token.
    Fetch,
    /// The sums that follow leave the chain as they are.
    Plain,
    /// The sums that follow are doubled and subtracted from this token's word.
    Norm,
}

/// What travels down the result chain, beside a word.
#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
pub struct Token {
    /// What the token is for.
    pub errand: Errand,
    /// Links to pass before the one that holds the sum.
    pub hops: Bits<8>,
    /// The sum's number in that link.
    pub slot: Bits<4>,
    /// The bank that holds it.
    pub bank: bool,
}
