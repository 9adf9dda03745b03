//! Mutual information and its kin among the columns of a table.

use std::num::{NonZeroU32, NonZeroUsize};

use millrace::data::table::{Column, Texts, Values};
use millrace::device::{Choice, Device};
use millrace::information::{self, Estimate, FixedBins, Measure, Pair, Pairing, Sliding, Study, Windows};
use millrace::{Error, Result};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Counts, Numbers, require_room};
use crate::errors::{exception, variant};
use crate::workers::Place;

/// The binary64 values that a row of results takes on its way to Python.
const ROW_VALUES: usize = 20;

/// Columns are named by their places among those given.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    columns: Vec<usize>,
    target: Option<usize>,
    given: Vec<usize>,
    lags: Vec<i32>,
    measure: String,
    history: NonZeroUsize,
    bins: Option<NonZeroU32>,
    binning: String,
    neighbours: Option<NonZeroUsize>,
    permutations: Option<NonZeroUsize>,
    seed: u64,
    window: Option<NonZeroUsize>,
    step: NonZeroUsize,
}

/// The rows of results, part by part.
#[derive(Default)]
struct Results {
    pairs: Vec<Pair>,
    estimates: Vec<Estimate>,
    p_values: Vec<Option<f64>>,
    /// The last row of each result's window.
    ends: Vec<usize>,
}

/// The same as a dictionary of arrays, with NaN for what is unknown. Those that were not asked for are empty.
#[derive(IntoPyObject)]
pub struct Table<'py> {
    x: Counts<'py>,
    y: Counts<'py>,
    value: Numbers<'py>,
    n: Counts<'py>,
    bins: Counts<'py>,
    chance: Numbers<'py>,
    lag: Counts<'py>,
    p: Numbers<'py>,
    end: Counts<'py>,
}

impl Settings {
    fn plan(&self) -> Result<(Pairing, Study)> {
        let measure = match &*self.measure {
            "transfer" => Measure::Transfer { history: self.history },
            "normalised" => Measure::Normalised,
            "entropy" => Measure::Entropy,
            _ => Measure::Mutual,
        };
        let pairing = Pairing::new(measure, self.columns.clone(), self.target, self.given.clone(), self.lags.clone());
        let settings = information::Settings { bins: self.bins, binning: variant("binning", &self.binning)? };
        let study = Study { measure, given: pairing.given_series(), settings, neighbours: self.neighbours };
        Ok((pairing, study))
    }

    fn results(&self, device: &dyn Device, study: &Study, series: &[&[f64]], pairs: Vec<Pair>) -> Result<Results> {
        if pairs.is_empty() {
            return Err(Error::Invalid(
                "there is no pair to score: it takes two numeric columns that are not given".into(),
            ));
        } else if let Some(length) = self.window {
            return slide(study, series, &pairs, Sliding { length, step: self.step });
        }
        require_room("the results", (pairs.len(), ROW_VALUES))?;
        let estimates = study.estimate(device, series, &pairs)?;
        let p_values = self.permutations.map(|count| study.p_values(device, series, &pairs, count, self.seed));
        Ok(Results { p_values: p_values.transpose()?.unwrap_or_default(), pairs, estimates, ends: Vec::new() })
    }
}

fn slide(study: &Study, series: &[&[f64]], pairs: &[Pair], sliding: Sliding) -> Result<Results> {
    let (rows, length) = (series[0].len(), sliding.length.get());
    let needed = Windows::reach(study, pairs, series.len())?.saturating_add(length);
    let Some(spare) = rows.checked_sub(needed) else {
        return Err(Error::Invalid(format!("the first window takes {needed} rows, and there are only {rows}")));
    };
    require_room("the results", ((1 + spare / sliding.step).saturating_mul(pairs.len()), ROW_VALUES))?;
    let bins = series.iter().map(|values| FixedBins::of(values, study.bins_for(length), study.settings.binning));
    let (mut windows, mut results) = (Windows::new(study, pairs, bins.collect(), sliding)?, Results::default());
    let step = windows.rows_at_a_time();
    for start in (0..rows).step_by(step) {
        let part: Vec<&[f64]> = series.iter().map(|values| &values[start..rows.min(start + step)]).collect();
        let found = windows.push(&part)?;
        for (window, &end) in found.ends.iter().enumerate() {
            results.pairs.extend(pairs);
            results.estimates.extend(found.estimates.iter().map(|estimates| estimates[window]));
            results.ends.resize(results.pairs.len(), end);
        }
    }
    Ok(results)
}

fn numbers<'py, T>(py: Python<'py>, items: &[T], of: impl Fn(&T) -> Option<f64>) -> Numbers<'py> {
    items.iter().map(|item| of(item).unwrap_or(f64::NAN)).collect::<Vec<_>>().into_pyarray(py)
}

fn counts<'py, T>(py: Python<'py>, items: &[T], of: impl Fn(&T) -> i64) -> Counts<'py> {
    items.iter().map(of).collect::<Vec<_>>().into_pyarray(py)
}

/// The columns must be equally long, and finite or NaN.
#[pyfunction]
pub fn measure<'py>(
    py: Python<'py>,
    table: Vec<PyReadonlyArray1<f64>>,
    settings: Settings,
    place: Place,
) -> PyResult<Table<'py>> {
    if settings.neighbours.is_some() && place.choice()?.is_some_and(|choice| choice != Choice::Cpu) {
        return Err(exception(Error::Invalid("estimator='ksg' runs on the CPU only: leave out device".into())));
    }
    let (pairing, study) = settings.plan().map_err(exception)?;
    let columns = pairing.series();
    let series = columns.iter().map(|&column| table[column].as_slice()).collect::<Result<Vec<_>, _>>()?;
    let Results { pairs, estimates, p_values, ends } =
        place.run(py, |device| settings.results(device, &study, &series, pairing.pairs()?))?;
    Ok(Table {
        x: counts(py, &pairs, |pair| columns[pair.x] as i64),
        y: counts(py, &pairs, |pair| columns[pair.y] as i64),
        value: numbers(py, &estimates, |estimate| estimate.value),
        n: counts(py, &estimates, |estimate| estimate.n as i64),
        bins: counts(py, &estimates, |estimate| estimate.bins.into()),
        chance: numbers(py, &estimates, |estimate| estimate.chance),
        lag: counts(py, &pairs, |pair| pair.lag.into()),
        p: numbers(py, &p_values, |&p| p),
        end: counts(py, &ends, |&end| end as i64),
    })
}

/// Whether a column's dates fall from row to row. None if it holds no dates.
#[pyfunction]
pub fn dates_fall(name: String, cells: Vec<String>) -> Option<bool> {
    let mut texts = Texts::default();
    cells.iter().for_each(|cell| texts.push(cell));
    let column = Column { name, values: Values::Text(texts) };
    column.holds_dates().then(|| column.runs_backwards())
}
