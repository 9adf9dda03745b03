//! `millrace mi`: mutual information between the columns of a table.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::Args;
use millrace::data::input::read_table;
use millrace::data::table::{Column, Table, TableOptions, Values, quoted};
use millrace::information::{Binning, Settings, all_pairs, mutual_information};
use millrace::{Error, Result};

use super::format::Cell;
use super::input::{TableFlags, print_notes};
use super::run::Run;

/// These make 50 million pairs, whose results take 3 GB.
const MOST_COLUMNS: usize = 10_000;

#[derive(Args)]
pub struct Mi {
    /// A table or other data file with a series in each column, or - for standard input
    data: PathBuf,
    /// The columns to pair, by name or by position from 1 [default: all numeric ones]
    #[arg(long, value_name = "A,B,…")]
    columns: Vec<String>,
    /// Bins for each series [default: the cube root of the sample count]
    #[arg(long, value_name = "R")]
    bins: Option<NonZeroU32>,
    /// Where the edges of the bins lie
    #[arg(long, value_enum, default_value = "frequency")]
    binning: Binning,
    #[command(flatten)]
    table: TableFlags,
}

type Named<'a> = (&'a str, &'a [f64]);

impl Mi {
    pub fn run(self, run: &mut Run) -> Result<()> {
        run.claim(&[&self.data], &[])?;
        let table = read(run, &self.data, self.table.options())?;
        let chosen = if self.columns.is_empty() { numeric_columns(&table) } else { self.named_columns(&table)? };
        let (names, series) = to_pair(&self.data, chosen)?;

        let pairs = all_pairs(series.len());
        let settings = Settings { bins: self.bins, binning: self.binning };
        let estimates = run.compute(|device| mutual_information(device, &series, &pairs, settings))?;

        let bits = |value: Option<f64>| value.map(|value| Cell::Fixed(value, 6)).into();
        let rows = pairs.iter().zip(&estimates).map(|(&[x, y], found)| {
            [names[x].into(), names[y].into(), bits(found.value), found.n.into(), found.bins.into(), bits(found.chance)]
        });
        let format = run.options.format;
        run.print(|out| format.write(out, ["x", "y", "value", "n", "bins", "chance"], rows))
    }

    fn named_columns<'a>(&self, table: &'a Table) -> Result<Vec<Named<'a>>> {
        let positions = table.positions(&self.columns)?;
        let series = |column| numbers(column).map_err(|cause| self.refuse(format!("{cause}, and cannot be scored")));
        positions.into_iter().map(|position| series(&table.columns[position])).collect()
    }

    fn refuse(&self, cause: String) -> Error {
        Error::input(&self.data, None, cause)
    }
}

/// Reads a table, and says where its data starts if that is not obvious.
pub fn read(run: &mut Run, path: &Path, options: TableOptions) -> Result<Table> {
    run.read(|| read_table(path, options)).inspect(|table| print_notes(&table.notes))
}

/// The names and series of the `chosen` columns of the file at `path`, unless too few or too many to pair.
pub fn to_pair<'a>(path: &Path, chosen: Vec<Named<'a>>) -> Result<(Vec<&'a str>, Vec<&'a [f64]>)> {
    let cause = match chosen[..] {
        [] => "no column holds numbers, and a pair takes two".into(),
        [(only, _)] => format!("a pair takes two numeric columns, not only {}", quoted(only)),
        _ if chosen.len() > MOST_COLUMNS => {
            format!("{} columns are over the limit of {MOST_COLUMNS}; use --columns", chosen.len())
        }
        _ => return Ok(chosen.into_iter().unzip()),
    };
    Err(Error::input(path, None, cause))
}

/// The columns scored by default. It says which others it leaves out.
pub fn numeric_columns(table: &Table) -> Vec<Named<'_>> {
    let columns = table.columns.iter().map(|column| match numbers(column)? {
        (name, _) if column.holds_dates() => Err(format!("column {} holds dates, by its name", quoted(name))),
        series => Ok(series),
    });
    columns.filter_map(|column| column.map_err(|cause| eprintln!("note: {cause}, and is left out")).ok()).collect()
}

/// The column as a series, or why it is none.
fn numbers(Column { name, values }: &Column) -> Result<Named<'_>, String> {
    match values {
        Values::Numbers(values) => Ok((name, values)),
        Values::Text(texts) => {
            Err(format!("column {} holds dates or text, such as {}", quoted(name), quoted(texts.first_word())))
        }
    }
}
