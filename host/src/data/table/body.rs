//! Reading the rows of data into columns, on all cores.

use std::ops::Range;

use rayon::prelude::*;

use super::cell::Mark;
use super::column::{Column, Gathered, MarkHints, Values};
use super::layout::{Layout, ragged, unnamed};
use super::quoted;
use super::source::{Row, Source};
use crate::Result;

/// The bytes that one task reads, and its least for each column, which it keeps books on.
const PIECE_BYTES: usize = 1 << 19;
const PIECE_BYTES_A_COLUMN: usize = 1 << 10;

/// How spreadsheets label a last row that sums up the others.
const SUMMARIES: [&str; 7] = ["total", "totals", "grand total", "subtotal", "sum", "mean", "average"];

pub fn read(source: Source, layout: &Layout, decimal: Option<Mark>) -> Result<Vec<Column>> {
    let (mut gathered, last_row) = gather(source, layout, &layout.wordy)?;
    if gathered.iter().any(|column| column.is_text() != column.keeps_text) {
        let wordy: Vec<bool> = gathered.drain(..).map(|column| column.is_text()).collect();
        gathered = gather(source, layout, &wordy)?.0;
    }
    let rest = source.text[last_row..].trim();
    if rest.contains(['\r', '\n']) && rest.matches('"').count() % 2 == 1 {
        return Err(source.error(last_row, "a quote opens and never closes"));
    }

    // A separator at the end of every row makes no column.
    let has_no_name = |position: usize| layout.header.is_none() || layout.names[position - 1] == unnamed(position);
    while gathered.last().is_some_and(Gathered::is_all_gaps) && has_no_name(gathered.len()) {
        gathered.pop();
    }

    let mut needed = Mark::BOTH.into_iter().filter(|&mark| gathered.iter().any(|column| column.needs(mark)));
    let elsewhere = needed.next().filter(|_| needed.next().is_none());
    let hints = MarkHints { given: decimal, elsewhere, semicolons: layout.separator == b';' };
    let finish = |(column, name): (Gathered, &String)| column.finish(source, name.clone(), hints);
    let columns: Vec<Column> = gathered.into_iter().zip(&layout.names).map(finish).collect::<Result<_>>()?;
    match columns.iter().find_map(summary_label) {
        Some(label) => Err(source.error(last_row, format!("the row {} sums up the others; delete it", quoted(label)))),
        None => Ok(columns),
    }
}

/// The column's last cell, if it marks a summary and is not just one of the column's categories.
fn summary_label(column: &Column) -> Option<&str> {
    let Values::Text(texts) = &column.values else { return None };
    let mut texts = texts.iter();
    let last = texts.next_back()?;
    let is_summary = SUMMARIES.iter().any(|label| last.trim_end_matches(':').eq_ignore_ascii_case(label));
    (is_summary && texts.all(|text| text != last)).then_some(last)
}

/// Every column's cells, and the offset of the last row.
fn gather(source: Source, layout: &Layout, wordy: &[bool]) -> Result<(Vec<Gathered>, usize)> {
    let read_piece = |range: Range<usize>| {
        let mut columns: Vec<_> = wordy.iter().map(|&wordy| Gathered::new(wordy)).collect();
        let (mut reader, mut row, mut last_row) = (source.rows(range, layout.separator), Row::default(), 0);
        while reader.read(&mut row) {
            if !row.fits(columns.len()) {
                return Err(ragged(source, &row, columns.len()));
            }
            columns.iter_mut().zip(row.cells()).for_each(|(column, cell)| column.push(cell, row.offset));
            last_row = row.offset;
        }
        Ok((columns, last_row))
    };
    let pieces: Vec<Result<_>> = pieces(source.text, layout).into_par_iter().map(read_piece).collect();

    let mut by_column: Vec<Vec<Gathered>> = wordy.iter().map(|_| Vec::with_capacity(pieces.len())).collect();
    let mut last_row = layout.body;
    for piece in pieces {
        let (columns, last) = piece?;
        by_column.iter_mut().zip(columns).for_each(|(pieces, piece)| pieces.push(piece));
        last_row = last_row.max(last);
    }
    Ok((by_column.into_par_iter().map(Gathered::join).collect(), last_row))
}

/// Ranges of whole rows. A line end may lie inside quotes, so no cut is made after the first quote.
fn pieces(text: &str, layout: &Layout) -> Vec<Range<usize>> {
    let (bytes, size) = (text.as_bytes(), PIECE_BYTES.max(PIECE_BYTES_A_COLUMN * layout.names.len()));
    let unquoted = memchr::memchr(b'"', &bytes[layout.body..]).map_or(bytes, |at| &bytes[..layout.body + at]);
    let (mut pieces, mut start) = (Vec::new(), layout.body);
    while let Some(at) = unquoted.get(start + size..).and_then(|rest| memchr::memchr2(b'\n', b'\r', rest)) {
        pieces.push(start..start + size + at);
        start += size + at;
    }
    pieces.push(start..bytes.len());
    pieces
}
