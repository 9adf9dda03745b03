//! The engine's word stream: the one definition that the circuit and the host share.
//!
//! The encoders append 64-bit words to a vector. Commands may follow each other in any order, and
//! their replies come back in the same order, with nothing between them.
//!
//! ```
//! use millrace_hdl::command::{self, Description};
//!
//! let engine = Description::new(12, 1)?;
//! let mut words = Vec::new();
//! command::load_queries(&mut words, &engine, [[(0, 1.0)], [(7, 2.0)]])?;
//! command::row(&mut words, None, [(0, 3.0), (7, 4.0)]); // Replies 3.0 and 8.0.
//! command::counts(&mut words, &[2, 4, 1]); // Replies `engine.partial_sums(3)` words.
//! # Ok::<(), command::Error>(())
//! ```

mod encode;
mod reply;
mod split;

pub use encode::{counts, identify, load_queries, read_counters, row};
pub use reply::{Counters, Description, total};
pub use split::{Span, split};

/// The version of this format, which an engine reports in its [`Description`].
pub const VERSION: u8 = 1;
/// Queries in a lane, and partial sums in an MI core. It covers the accumulator's loop.
pub const DEPTH: usize = 14;
/// Features in a tile: every `u8` is an index.
pub const TILE_WIDTH: usize = 256;
/// The most lanes an engine can have, so that one byte addresses any lane or MI core.
pub const MAX_LANES: usize = 240;
/// The most MI cores an engine can have: a word holds at most this many counts.
pub const MAX_CORES: usize = 8;

/// The top byte of a command's first word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Opcode {
    /// Asks for the [`Description`].
    Identify = 1,
    /// Asks for the [`Counters`].
    ReadCounters,
    /// Starts a batch of `length` queries, all zero.
    Batch,
    /// Stores `length` non-zeros of the query in `slot` of lane `place`.
    Query,
    /// A row of `length` non-zeros; asks for `q·x`.
    DotRow,
    /// A norm, then a row of `length` non-zeros; asks for `norm − 2 q·x`.
    RbfRow,
    /// A run of `length` counts of `8 << place` bits each; asks for partial sums of `c·log2 c`.
    Counts,
}

/// The first word of a command. A field that the opcode does not use is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// Bits 63 to 56.
    pub opcode: Opcode,
    /// Bits 55 to 48.
    pub slot: u8,
    /// Bits 47 to 40.
    pub place: u8,
    /// Bits 39 to 0.
    pub length: usize,
}

impl Header {
    /// A header whose `slot` and `place` are zero.
    pub fn new(opcode: Opcode, length: usize) -> Self {
        Self { opcode, slot: 0, place: 0, length }
    }

    /// The header as it travels.
    pub fn word(self) -> u64 {
        let top = [self.opcode as u8, self.slot, self.place, 0, 0, 0, 0, 0];
        u64::from_be_bytes(top) | self.length as u64
    }

    /// Reads a header, unless its opcode is unknown.
    pub fn decode(word: u64) -> Option<Self> {
        use Opcode::*;
        let [code, slot, place, ..] = word.to_be_bytes();
        let all = [Identify, ReadCounters, Batch, Query, DotRow, RbfRow, Counts];
        let opcode = all.into_iter().find(|&opcode| opcode as u8 == code)?;
        Some(Self { opcode, slot, place, length: (word & ((1 << 40) - 1)) as usize })
    }

    /// The words of the whole command.
    pub fn words(self) -> usize {
        1 + match self.opcode {
            Opcode::Identify | Opcode::ReadCounters | Opcode::Batch => 0,
            Opcode::Query | Opcode::DotRow => self.length + self.length.div_ceil(8),
            Opcode::RbfRow => 1 + self.length + self.length.div_ceil(8),
            Opcode::Counts => self.length.div_ceil(8 >> self.place.min(2)),
        }
    }
}

/// Why a command could not be encoded or a reply decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The reply to `identify` lacks the engine's signature.
    #[error("the device is not a millrace engine: it identified itself as {0:#018x}")]
    Signature(u64),
    /// The engine speaks another version of the format.
    #[error("the engine uses command format {0}, but this program uses format {VERSION}")]
    Version(u8),
    /// No engine has this many lanes.
    #[error("an engine has 1 to {MAX_LANES} lanes, not {0}")]
    Lanes(usize),
    /// No engine has this many MI cores.
    #[error("an engine has 1, 2, 4 or {MAX_CORES} MI cores, not {0}")]
    Cores(usize),
    /// The batch is empty or does not fit.
    #[error("a batch holds 1 to {capacity} queries, not {queries}")]
    Batch {
        /// The queries given.
        queries: usize,
        /// The most the engine holds.
        capacity: usize,
    },
    /// A header that the engine does not take.
    #[error("the engine refused the command {header:#018x} at word {position}")]
    Malformed {
        /// The header's place in the input, from 0.
        position: usize,
        /// The header.
        header: u64,
    },
    /// The input ended inside a command.
    #[error("the words end in the middle of the command that starts at word {position}")]
    CutOff {
        /// The header's place in the input, from 0.
        position: usize,
    },
    /// The reply does not fit its buffer exactly.
    #[error("the commands gave a reply of {actual} words, but {expected} were expected")]
    ReplyLength {
        /// The length of the buffer.
        expected: usize,
        /// The length of the reply.
        actual: usize,
    },
}
