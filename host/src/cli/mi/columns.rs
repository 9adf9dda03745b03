//! Which columns of a table are series, and which say when a row was taken.

use std::borrow::Cow;
use std::path::Path;

use millrace::data::input::read_table;
use millrace::data::table::{Column, Table, TableOptions, Values, quoted};
use millrace::{Error, Result};

use crate::cli::input::print_notes;
use crate::cli::run::Run;

/// These make 50 million pairs, whose results take 5 GB.
const MOST_COLUMNS: usize = 10_000;

/// Reads a table, and says where its data starts if that is not obvious.
pub fn read(run: &mut Run, path: &Path, options: TableOptions) -> Result<Table> {
    run.read(|| read_table(path, options)).inspect(|table| print_notes(&table.notes))
}

/// Fails if the `chosen` columns of the file at `path` are too few or too many to pair.
pub fn check_pairs(path: &Path, table: &Table, chosen: &[usize]) -> Result<()> {
    let cause = match *chosen {
        [] => "no column holds numbers, and a pair takes two".into(),
        [only] => format!("a pair takes two numeric columns, not only {}", quoted(&table.columns[only].name)),
        _ if chosen.len() > MOST_COLUMNS => {
            format!("{} columns are over the limit of {MOST_COLUMNS}; use --columns or --target", chosen.len())
        }
        _ => return Ok(()),
    };
    Err(Error::input(path, None, cause))
}

/// The columns scored by default. It says which others it leaves out.
pub fn numeric_columns(table: &Table) -> Vec<usize> {
    let is_scored = |&position: &usize| {
        let column = &table.columns[position];
        let by_name = || is_clock(column).then(|| format!("column {} holds dates, by its name", quoted(&column.name)));
        let fault = numbers(column).err().or_else(by_name);
        fault.inspect(|cause| tell!("note: {cause}, and is left out")).is_none()
    };
    (0..table.columns.len()).filter(is_scored).collect()
}

/// The columns that `wanted` names, which must hold numbers.
pub fn named_columns(path: &Path, table: &Table, wanted: &[String]) -> Result<Vec<usize>> {
    let positions = table.positions(wanted)?;
    match positions.iter().find_map(|&position| numbers(&table.columns[position]).err()) {
        Some(cause) => Err(Error::input(path, None, format!("{cause}, and cannot be scored"))),
        None => Ok(positions),
    }
}

/// The column as a series, or why it is none.
pub fn numbers(Column { name, values }: &Column) -> Result<&[f64], String> {
    match values {
        Values::Numbers(values) => Ok(values),
        Values::Text(texts) => {
            Err(format!("column {} holds dates or text, such as {}", quoted(name), quoted(texts.first_word())))
        }
    }
}

/// `time` also names durations, which do not run one way.
fn is_clock(column: &Column) -> bool {
    let runs =
        |values: &[f64]| (values.is_sorted() || values.iter().rev().is_sorted()) && values.first() != values.last();
    column.holds_dates() || column.name.eq_ignore_ascii_case("time") && numbers(column).is_ok_and(runs)
}

/// The columns that say when a row was taken: a date, a time, or one of each.
pub struct Clock(pub Vec<usize>);

impl Clock {
    pub fn of(table: &Table) -> Self {
        let mut clocks = (0..table.columns.len()).filter(|&position| is_clock(&table.columns[position]));
        let mut chosen = Self(Vec::from_iter(clocks.next()));
        let is_time = |position: usize| text(&table.columns[position], 0).contains(':');
        if chosen.0.first().is_some_and(|&date| !is_time(date)) {
            chosen.0.extend(clocks.find(|&position| is_time(position)));
        }
        chosen
    }

    /// The column that shows the newest row to come first, if one does.
    pub fn runs_backwards<'a>(&self, table: &'a Table) -> Option<&'a str> {
        let date = &table.columns[*self.0.first()?];
        let is_one_day = || text(date, 0) == text(date, table.rows() - 1);
        let column = self.0.get(1).filter(|_| is_one_day()).map_or(date, |&time| &table.columns[time]);
        column.runs_backwards().then_some(&column.name)
    }

    /// None if there are no such columns.
    pub fn label<'a>(&self, table: &'a Table, row: usize) -> Option<Cow<'a, str>> {
        let parts = self.0.iter().map(|&position| text(&table.columns[position], row));
        parts.reduce(|date, time| format!("{date} {time}").into())
    }
}

fn text(column: &Column, row: usize) -> Cow<'_, str> {
    match &column.values {
        Values::Text(texts) => texts.get(row).into(),
        Values::Numbers(values) if values[row].is_nan() => "".into(),
        Values::Numbers(values) => values[row].to_string().into(),
    }
}
