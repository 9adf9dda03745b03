//! CSV and TSV files as people save them, read into named columns.
//!
//! ```
//! use millrace::data::table::{Table, TableOptions, Values};
//!
//! let text = "Readings\n\nday;rain\n2024-03-01;0,5\n2024-03-02;12\n";
//! let table = Table::parse(text.as_bytes(), "rain.csv".as_ref(), TableOptions::default())?;
//! let rain = &table.columns[table.position("rain")?];
//! assert!(matches!(&rain.values, Values::Numbers(values) if values == &[0.5, 12.0]));
//! # Ok::<(), millrace::Error>(())
//! ```

mod body;
mod cell;
mod column;
mod layout;
mod source;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use cell::Mark;
pub use column::{Column, Texts, Values};

use crate::{Error, Result};
use layout::Layout;
use source::Source;

/// Answers for files that can be read in two ways. What is `None` is found from the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct TableOptions {
    /// Whether a row of names comes before the data.
    pub header: Option<bool>,
    /// The decimal mark.
    pub decimal: Option<Mark>,
}

/// Columns of equal length with distinct names.
#[derive(Debug)]
pub struct Table {
    /// The columns, in the file's order.
    pub columns: Vec<Column>,
    /// The line of the header or, without one, of the first row. What is above it was skipped.
    pub first_line: usize,
    /// Whether the names are the file's own. Otherwise they are positions, from 1.
    pub has_header: bool,
    path: PathBuf,
}

impl Table {
    /// Reads the file at `path`.
    pub fn read(path: &Path, options: TableOptions) -> Result<Self> {
        Self::parse(&std::fs::read(path).map_err(Error::io(path))?, path, options)
    }

    /// Reads a file's content, which errors call `path`.
    pub fn parse(bytes: &[u8], path: &Path, options: TableOptions) -> Result<Self> {
        let source = Source { text: &encoding_rs::UTF_8.decode(bytes).0, path };
        let layout = Layout::find(source, options.header)?;
        Ok(Self {
            columns: body::read(source, &layout, options.decimal)?,
            first_line: source.line(layout.header.unwrap_or(layout.body)),
            has_header: layout.header.is_some(),
            path: path.into(),
        })
    }

    /// The index of the column that a user means: by its name, else by the only name that differs
    /// from it in letter case alone, else by its position from 1.
    pub fn position(&self, wanted: &str) -> Result<usize> {
        const LISTED: usize = 50;
        let wanted = wanted.trim();
        let names = || self.columns.iter().map(|column| &column.name);
        let in_any_case = || {
            let wanted = wanted.to_lowercase();
            let mut alike = names().enumerate().filter(|(_, name)| name.to_lowercase() == wanted);
            alike.next().filter(|_| alike.next().is_none()).map(|(index, _)| index)
        };
        let by_number = || wanted.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < self.columns.len());
        names().position(|name| name == wanted).or_else(in_any_case).or_else(by_number).ok_or_else(|| {
            let listed: Vec<_> = names().take(LISTED).map(|name| quoted(name)).collect();
            let more = if self.columns.len() > LISTED { ", …" } else { "" };
            let cause = format!("no column is called {}; the columns are {}{more}", quoted(wanted), listed.join(", "));
            Error::input(&self.path, None, cause)
        })
    }
}

/// Users' text for a message: in quotes, short, and with control characters escaped.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
