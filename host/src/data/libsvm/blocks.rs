//! Reading a stream a block at a time, with the block's lines parsed on all cores.

use std::io::Read;
use std::path::Path;

use rayon::prelude::*;

use super::parse::{Parsed, parse};
use crate::{Error, Result};

/// Bytes that one thread parses at a time.
const PIECE: usize = 1 << 18;

/// The longest line accepted: over ten million features.
const LONGEST_LINE: usize = 1 << 28;

/// Parses the rest of `stream`, which holds about `size` bytes and follows `lines_before` lines of
/// the file at `path`. Each line starts with `leading` plain numbers.
pub(crate) fn read_lines(
    path: &Path,
    mut stream: impl Read + Send,
    size: u64,
    leading: usize,
    lines_before: usize,
) -> Result<Parsed> {
    let mut all = Parsed { line_count: lines_before, ..Parsed::default() };
    let (mut block, mut next, mut parts) = (Vec::new(), Vec::new(), Vec::new());
    let mut fill = |buffer: &mut Vec<u8>, bytes: usize| {
        buffer.reserve(bytes.min(if size > 0 { size as usize } else { PIECE }));
        stream.by_ref().take(bytes as u64).read_to_end(buffer).map(|read| read < bytes).map_err(Error::io(path))
    };
    // A short first block keeps small files on one thread, and shows how much room the rest needs.
    let mut last = fill(&mut block, PIECE)?;
    if lines_before == 0 && block.starts_with("\u{feff}".as_bytes()) {
        block.drain(..3);
    }
    while !last {
        let (whole, rest) = block.split_at(whole_lines(&block));
        if rest.len() > LONGEST_LINE {
            append(path, &mut all, parts)?;
            return Err(Error::input(
                path,
                all.line_count + 1,
                format!("the line is longer than the limit of {} MiB", LONGEST_LINE >> 20),
            ));
        }
        next.clear();
        next.extend_from_slice(rest);
        let earlier = std::mem::take(&mut parts);
        let (filled, parsed) = rayon::join(
            || {
                append(path, &mut all, earlier)?;
                fill(&mut next, rest.len().max(4 * PIECE * rayon::current_num_threads().min(64)))
            },
            || parse_pieces(whole, leading),
        );
        (last, parts) = (filled?, parsed);
        if let ([Ok(sample), ..], true) = (&parts[..], all.lines.is_empty()) {
            all.rows.reserve_like(&sample.rows, 1.1 * size as f64 / whole.len().min(PIECE) as f64);
        }
        std::mem::swap(&mut block, &mut next);
    }
    parts.extend(parse_pieces(&block, leading));
    append(path, &mut all, parts)?;
    Ok(all)
}

type Part = std::result::Result<Parsed, (usize, String)>;

/// The length of the lines that surely end within `text`: a last `\r` may be half of a `\r\n`.
fn whole_lines(text: &[u8]) -> usize {
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    memchr::memrchr2(b'\n', b'\r', text).map_or(0, |end| end + 1)
}

fn parse_pieces(mut text: &[u8], leading: usize) -> Vec<Part> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let end = text.get(PIECE..).and_then(|rest| memchr::memchr2(b'\n', b'\r', rest)).map(|end| PIECE + end);
        let length = end.map_or(text.len(), |end| end + 1 + usize::from(text[end..].starts_with(b"\r\n")));
        pieces.push(&text[..length]);
        text = &text[length..];
    }
    match pieces[..] {
        [only] => vec![parse(only, leading)],
        _ => pieces.into_par_iter().with_max_len(1).map(|piece| parse(piece, leading)).collect(),
    }
}

fn append(path: &Path, all: &mut Parsed, parts: Vec<Part>) -> Result<()> {
    for part in parts {
        let part = part.map_err(|(line, cause)| Error::input(path, all.line_count + line, cause))?;
        all.rows.append(&part.rows);
        all.leading.extend(part.leading);
        all.lines.extend(part.lines.iter().map(|line| all.line_count + line));
        all.line_count += part.line_count;
        all.unterminated = part.unterminated;
    }
    Ok(())
}
