//! Rows of results as an aligned table, CSV or JSON.
//!
//! ```text
//! let format = run.options.format;
//! run.print(|out| format.write(out, ["name", "seconds"], [["cpu".into(), 0.25.into()]]))
//! ```

use std::borrow::Cow;
use std::io::{self, Write};

use clap::ValueEnum;
use serde::{Serialize, Serializer};
use unicode_width::UnicodeWidthStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Aligned columns with rounded numbers, for reading
    Table,
    /// Comma-separated, with a header and every digit
    Csv,
    /// A list of rows, with every digit
    Json,
}

/// One value of a row. `into()` makes it from text, a number, or an `Option` of either.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Cell<'a> {
    Empty,
    Text(Cow<'a, str>),
    Count(u64),
    Integer(i64),
    /// A table shows four significant digits.
    Number(f64),
    /// A table shows this many decimals, so that a column of like values lines up.
    #[serde(serialize_with = "without_decimals")]
    Fixed(f64, usize),
}

fn without_decimals<S: Serializer>(value: &f64, _: &usize, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(*value)
}

macro_rules! cell_from {
    ($($source:ty => $variant:ident($convert:expr)),*) => {$(
        impl<'a> From<$source> for Cell<'a> {
            fn from(value: $source) -> Self {
                Self::$variant($convert(value))
            }
        }
    )*};
}

cell_from!(
    &'a str => Text(Cow::Borrowed),
    String => Text(Cow::Owned),
    u64 => Count(u64::from),
    u32 => Count(u64::from),
    usize => Count(|count| count as u64),
    f64 => Number(f64::from)
);

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

impl Cell<'_> {
    fn for_reading(&self) -> String {
        match *self {
            Self::Empty => String::new(),
            Self::Text(ref text) => readable(text),
            Self::Count(count) => count.to_string(),
            Self::Integer(value) => value.to_string(),
            Self::Fixed(value, decimals) => format!("{value:.decimals$}"),
            Self::Number(value) if !value.is_normal() => format!("{value:.0}"),
            Self::Number(value) => match value.abs().log10().floor() as i32 {
                exponent @ -3..9 => format!("{value:.*}", (3 - exponent).max(0) as usize),
                _ => format!("{value:.3e}"),
            },
        }
    }

    fn for_csv(&self) -> String {
        match self {
            Self::Empty => String::new(),
            Self::Text(text) => csv_text(text),
            Self::Count(count) => count.to_string(),
            Self::Integer(value) => value.to_string(),
            Self::Number(value) | Self::Fixed(value, _) => format!("{value:?}"),
        }
    }
}

/// A spreadsheet runs some cells as formulas, unless an apostrophe comes first.
pub fn csv_text(text: &str) -> String {
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.into() }
}

/// Escapes what would move a terminal's cursor, change its state or reorder its line.
pub fn readable(text: &str) -> String {
    let printable = |character: char| {
        let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders { character.escape_default().to_string() } else { character.to_string() }
    };
    text.chars().map(printable).collect()
}

/// A row as a JSON object.
struct Named<'a>(&'a [&'a str], &'a [Cell<'a>]);

impl Serialize for Named<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(self.1))
    }
}

impl Format {
    /// Writes `rows`, each with a cell for every one of `names`. A table goes through them twice,
    /// first for its widths; no format keeps them.
    pub fn write<'a, 'n, R: AsRef<[Cell<'a>]>>(
        self,
        out: &mut dyn Write,
        names: impl AsRef<[&'n str]>,
        rows: impl IntoIterator<Item = R> + Clone,
    ) -> io::Result<()> {
        let names = names.as_ref();
        match self {
            Self::Table => write_table(out, names, rows),
            Self::Csv => {
                // The conversion that `?` would make hides a closed pipe behind another kind.
                let cause = |error: csv::Error| match error.kind() {
                    csv::ErrorKind::Io(source) => io::Error::new(source.kind(), error),
                    _ => error.into(),
                };
                let mut writer = csv::Writer::from_writer(out);
                writer.write_record(names).map_err(cause)?;
                for row in rows {
                    writer.write_record(row.as_ref().iter().map(Cell::for_csv)).map_err(cause)?;
                }
                writer.flush()
            }
            Self::Json => {
                write!(out, "[")?;
                for (index, row) in rows.into_iter().enumerate() {
                    write!(out, "{}\n  ", if index == 0 { "" } else { "," })?;
                    serde_json::to_writer(&mut *out, &Named(names, row.as_ref()))?;
                }
                writeln!(out, "\n]")
            }
        }
    }
}

fn write_table<'a, R: AsRef<[Cell<'a>]>>(
    out: &mut dyn Write,
    names: &[&str],
    rows: impl IntoIterator<Item = R> + Clone,
) -> io::Result<()> {
    let mut columns: Vec<(usize, bool)> = names.iter().map(|name| (name.width(), false)).collect();
    for row in rows.clone() {
        for ((width, is_text), cell) in columns.iter_mut().zip(row.as_ref()) {
            *width = cell.for_reading().width().max(*width);
            *is_text |= matches!(cell, Cell::Text(_));
        }
    }
    let mut write_line = |cells: &[Cell]| {
        let mut line = String::new();
        for (cell, &(width, is_text)) in cells.iter().zip(&columns) {
            let text = cell.for_reading();
            let padding = " ".repeat(width - text.width());
            line.extend(if is_text { [&*text, &*padding, "  "] } else { [&*padding, &*text, "  "] });
        }
        writeln!(out, "{}", line.trim_end())
    };
    write_line(&names.iter().map(|&name| name.into()).collect::<Vec<_>>())?;
    rows.into_iter().try_for_each(|row| write_line(row.as_ref()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(format: Format) -> String {
        let rows = [
            ["=1+1".into(), Cell::Fixed(1.0 / 3.0, 2), 1.25e-12.into(), 7_u32.into()],
            ["東京,\u{1b}[2J".into(), None::<f64>.into(), 12.3456.into(), 1000_usize.into()],
        ];
        let mut out = Vec::new();
        format.write(&mut out, ["name", "value", "error", "n"], &rows).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_table_lines_up_and_holds_no_control_character() {
        let lines = [
            "name            value      error     n",
            "=1+1             0.33  1.250e-12     7",
            "東京,\\u{1b}[2J             12.35  1000",
        ];
        assert_eq!(written(Format::Table).lines().collect::<Vec<_>>(), lines);
    }

    #[test]
    fn csv_keeps_every_digit_and_no_formula() {
        let expected = "name,value,error,n\n'=1+1,0.3333333333333333,1.25e-12,7\n\"東京,\u{1b}[2J\",,12.3456,1000\n";
        assert_eq!(written(Format::Csv), expected);
    }

    #[test]
    fn json_is_a_list_of_rows_with_null_for_an_empty_value() {
        let expected = serde_json::json!([
            {"name": "=1+1", "value": 1.0 / 3.0, "error": 1.25e-12, "n": 7},
            {"name": "東京,\u{1b}[2J", "value": null, "error": 12.3456, "n": 1000},
        ]);
        assert_eq!(serde_json::from_str::<serde_json::Value>(&written(Format::Json)).unwrap(), expected);
    }
}
