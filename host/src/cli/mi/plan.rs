//! From the flags and a table's columns to the pairs, and from their estimates to rows.

use std::f64::consts::LN_2;

use millrace::data::table::{Table, quoted};
use millrace::information::{Estimate, Pair, Study};
use millrace::{Error, Result};

use super::columns::{check_pairs, named_columns, numeric_columns};
use super::flags::{Mi, Quantity, Unit};
use crate::cli::format::Cell;

/// The most estimates of one run, or of one window.
const MOST_PAIRS: usize = 50_000_000;

/// A row of results: as many cells as [`Plan::fields`], and then empty ones.
pub type Row<'a> = [Cell<'a>; 10];

pub struct Plan {
    /// What errors call the table.
    pub path: std::path::PathBuf,
    /// The table's columns that are the series, and their names.
    pub columns: Vec<usize>,
    pub names: Vec<String>,
    pub study: Study,
    /// The lags of each two series lie together, rising.
    pub pairs: Vec<Pair>,
    pub lags: Vec<i32>,
    /// The series that is every pair's `y`.
    pub target: Option<usize>,
    /// The name of the unit, and a value in it for each bit.
    pub unit: (&'static str, f64),
    measure: Quantity,
    shows_lag: bool,
}

impl Plan {
    pub fn new(flags: &Mi, table: &Table) -> Result<Self> {
        let named = |wanted: &[String]| named_columns(&table.path, table, wanted);
        let (given, mut target) = (named(&flags.given)?, named(flags.target.as_slice())?);
        let mut columns = if flags.columns.is_empty() { numeric_columns(table) } else { named(&flags.columns)? };
        let is_alone = matches!(columns[..], [only] if target.iter().all(|&target| target == only));
        if is_alone && flags.measure != Quantity::Entropy && flags.shows_lag() {
            // One series against its own past.
            (columns, target) = (columns.repeat(2), Vec::new());
        }
        columns.retain(|column| !given.contains(column) && !target.contains(column));
        let refuse = |cause: String| Err(Error::input(&table.path, None, cause));
        match target[..] {
            [only] if given.contains(&only) => {
                return refuse(format!("{} is both --target and --given", quoted(&table.columns[only].name)));
            }
            [_] | [] if columns.is_empty() && !(target.is_empty() && given.is_empty()) => {
                return refuse("no numeric column is left to score beside --target and --given".into());
            }
            [] if flags.measure != Quantity::Entropy || columns.is_empty() => {
                check_pairs(&table.path, table, &columns)?
            }
            [_] | [] => {}
            _ => return refuse("--target takes one column".into()),
        }

        let (scored, lags) = (columns.len(), flags.lags());
        let target_series = target.first().map(|_| scored);
        let partners = if target.is_empty() && flags.measure != Quantity::Entropy { scored / 2 } else { 1 };
        if (scored * partners).saturating_mul(lags.len()) > MOST_PAIRS {
            return refuse(format!(
                "the pairs and lags are over the limit of {MOST_PAIRS} together; use --columns or --target"
            ));
        }
        let (mut pairs, is_directed) = (Vec::new(), flags.measure == Quantity::Transfer);
        let mut add = |x, y, lags: &[i32]| pairs.extend(lags.iter().map(|&lag| Pair { x, y, lag }));
        // Mutual information from y to x is that from x to y at the opposite lag.
        let is_new = |lag: &i32| is_directed || lags.binary_search(&lag.wrapping_neg()).is_err();
        let backwards: Vec<i32> = lags.iter().copied().filter(is_new).collect();
        for x in 0..scored {
            match target_series {
                Some(y) => add(x, y, &lags),
                None if flags.measure == Quantity::Entropy => add(x, x, &lags),
                None => (x + 1..scored).for_each(|y| {
                    add(x, y, &lags);
                    add(y, x, if columns[x] == columns[y] { &[] } else { &backwards });
                }),
            }
        }

        columns.extend(target);
        let study = Study { given: (columns.len()..columns.len() + given.len()).collect(), ..flags.study()? };
        columns.extend(given);
        let unit = match (flags.measure, flags.unit) {
            (Quantity::Normalised, _) => ("ratio", 1.0),
            (_, Unit::Bits) => ("bits", 1.0),
            (_, Unit::Nats) => ("nats", LN_2),
        };
        let names = columns.iter().map(|&column| table.columns[column].name.clone()).collect();
        let (measure, shows_lag) = (flags.measure, flags.shows_lag());
        Ok(Self {
            path: table.path.clone(),
            columns,
            names,
            study,
            pairs,
            lags,
            target: target_series,
            unit,
            measure,
            shows_lag,
        })
    }

    /// The fields of every row, and then `more`.
    pub fn fields(&self, more: &[&'static str]) -> Vec<&'static str> {
        [&["x", "y", "value", "n", "bins", "chance", "unit"], &["lag"][..usize::from(self.shows_lag)], more].concat()
    }

    /// `more` are the cells of the further fields.
    pub fn row<'a>(&'a self, pair: Pair, found: &Estimate, more: [Cell<'a>; 2]) -> Row<'a> {
        let amount = |bits: Option<f64>| bits.map(|bits| Cell::Fixed(bits * self.unit.1, 6)).into();
        let [first, second] = more;
        let [a, b, c] = if self.shows_lag { [pair.lag.into(), first, second] } else { [first, second, Cell::Empty] };
        let y = (self.measure != Quantity::Entropy).then_some(&*self.names[pair.y]);
        let (x, bins) = (&*self.names[pair.x], Some(found.bins).filter(|&bins| bins > 0));
        [
            x.into(),
            y.into(),
            amount(found.value),
            found.n.into(),
            bins.into(),
            amount(found.chance),
            self.unit.0.into(),
            a,
            b,
            c,
        ]
    }

    /// Whether a pair says something else when its series change places.
    pub fn is_directed(&self) -> bool {
        self.measure == Quantity::Transfer || self.lags != [0]
    }

    pub fn pair_name(&self, Pair { x, y, .. }: Pair) -> String {
        match self.measure {
            Quantity::Entropy => self.names[x].clone(),
            _ => format!("{} {} {}", self.names[x], if self.is_directed() { "→" } else { "–" }, self.names[y]),
        }
    }

    pub fn title(&self) -> String {
        let name = match self.measure {
            Quantity::Mi | Quantity::Conditional => "Mutual information",
            Quantity::Transfer => "Transfer entropy",
            Quantity::Normalised => "Normalised mutual information",
            Quantity::Entropy => "Entropy",
        };
        let given: Vec<&str> = self.study.given.iter().map(|&series| &*self.names[series]).collect();
        if given.is_empty() { name.into() } else { format!("{name} given {}", given.join(", ")) }
    }
}
