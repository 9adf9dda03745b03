//! Finds the commands in a stream of words, for a link that must be able to send one again.

use std::ops::Range;

use super::{Counters, Description, Error, Opcode};

/// Where one command lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// Its words, among those that were split.
    pub words: Range<usize>,
    /// Its reply, among their replies. Only the commands that change the queries have none.
    pub reply: Range<usize>,
}

/// Splits `words` into commands. `batch` is the number of queries that the engine holds, and is kept up to date.
///
/// This checks only what it needs to find the lengths; the engine refuses more.
///
/// # Errors
/// [`Error::Malformed`] or [`Error::CutOff`].
pub fn split(words: &[u64], engine: &Description, batch: &mut usize) -> Result<Vec<Span>, Error> {
    use Opcode::*;
    let (mut spans, mut position, mut replies) = (Vec::new(), 0, 0);
    while let Some(&header) = words.get(position) {
        let [code, _, place, ..] = header.to_be_bytes();
        let length = (header & ((1 << 40) - 1)) as usize;
        let non_zeros = length + length.div_ceil(8);
        let opcodes = [Identify, ReadCounters, Batch, Query, DotRow, RbfRow, Counts];
        let (body, reply) = match opcodes.into_iter().find(|&opcode| opcode as u8 == code) {
            Some(Identify) => (0, 1),
            Some(ReadCounters) => (0, Counters::WORDS),
            Some(Batch) if length <= engine.batch() => {
                *batch = length;
                (0, 0)
            }
            Some(Query) => (non_zeros, 0),
            Some(DotRow) => (non_zeros, *batch),
            Some(RbfRow) => (1 + non_zeros, *batch),
            Some(Counts) if place <= 2 => (length.div_ceil(8 >> place), engine.partial_sums(length)),
            _ => return Err(Error::Malformed { position, header }),
        };
        let end = position + 1 + body;
        if end > words.len() {
            return Err(Error::CutOff { position });
        }
        spans.push(Span { words: position..end, reply: replies..replies + reply });
        (position, replies) = (end, replies + reply);
    }
    Ok(spans)
}
