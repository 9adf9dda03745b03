//! What `train` and `grid` have in common: the data, read and prepared, and a watched solver.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use millrace::data::input::{Dataset, Labels};
use millrace::data::table::quoted;
use millrace::data::{Ranges, Rows, SparseRows};
use millrace::device::Device;
use millrace::svm::{Examples, Gram, Kind, Monitor, Notes, Parameters};
use millrace::{Error, Result};

use super::flags::{TrainingFlags, not_negative};
use super::progress::Progress;
use crate::cli::Run;

/// Values beyond this make a slow solver likelier to be the data's fault than the settings'.
const UNSCALED: f64 = 10.0;

pub struct Job {
    data: Dataset,
    /// Stands in for the labels of one-class data that has none.
    ones: Vec<f64>,
    weights: Option<Vec<f64>>,
    scaled: Option<(Ranges, SparseRows)>,
    pub parameters: Parameters,
    progress: Arc<Progress>,
}

impl Job {
    /// Reads the data at `path`, after making sure that `outputs` can be written.
    pub fn read(run: &mut Run, flags: &TrainingFlags, path: &Path, outputs: &[&Path]) -> Result<Self> {
        let inputs: Vec<_> =
            [Some(path), flags.row_weights.as_deref(), flags.input.labels.as_deref()].into_iter().flatten().collect();
        run.claim(&inputs, outputs)?;
        if flags.scale && flags.gram(0.0) == Gram::Precomputed {
            return Err(Error::Invalid("--scale: a precomputed kernel has no features to scale".into()));
        }
        let seed = u32::try_from(run.options.seed)
            .map_err(|_| Error::Invalid(format!("--seed: folds take at most {}", u32::MAX)))?;
        let kind = flags.kind();
        let data = run.read(|| flags.input.read(path, label_kind(kind), kind != Kind::OneClass))?;
        let rows = data.rows();
        if data.labels().is_none() && kind != Kind::OneClass {
            return Err(Error::input(path, None, "only one-class (-s 2) trains without labels"));
        }
        let weights =
            run.read(|| flags.row_weights.as_deref().map(|path| read_weights(path, rows.len())).transpose())?;
        let scale = |_: &dyn Device| {
            let ranges = Ranges::for_training(rows)?;
            ranges.apply(rows).map(|scaled| (ranges, scaled)).map_err(|error| data.locate(error))
        };
        let scaled = flags.scale.then(|| run.compute(scale)).transpose()?;

        let progress = Arc::new(Progress::start(flags.time_limit, flags.quiet));
        let watcher = progress.clone();
        let monitor = Some(Monitor(Arc::new(move |gap| watcher.round(gap))));
        let parameters = Parameters { seed, monitor, ..flags.parameters(rows.last_feature(), data.schema())? };
        for (label, _) in &parameters.class_weights {
            if kind != Kind::CSvc {
                eprintln!(
                    "warning: -w{label} has no effect: only C-SVC (-s 0) weighs classes; -W weighs rows in every type"
                );
            } else if data.labels().is_some_and(|labels| !labels.contains(&f64::from(*label))) {
                eprintln!("warning: -w{label} has no effect: no row has that label");
            }
        }
        let ones = vec![1.0; if data.labels().is_none() { rows.len() } else { 0 }];
        Ok(Self { data, ones, weights, scaled, parameters, progress })
    }

    fn rows(&self) -> Rows<'_> {
        self.scaled.as_ref().map_or(self.data.rows(), |scaled| scaled.1.view())
    }

    /// What a model must keep to read other data the same way.
    pub fn notes(&self) -> Notes {
        Notes { schema: self.data.schema().clone(), ranges: self.scaled.as_ref().map(|scaled| scaled.0.clone()) }
    }

    /// The folds that the data allows, of those `wanted`.
    pub fn folds(&self, wanted: u32) -> usize {
        if wanted as usize > self.rows().len() {
            eprintln!("warning: -v {wanted}: there are only {} rows, so each is left out in turn", self.rows().len());
        }
        wanted as usize
    }

    /// Runs the solver on the examples.
    pub fn solve<T>(&self, run: &mut Run, work: impl FnOnce(&dyn Device, Examples) -> Result<T>) -> Result<T> {
        let examples = Examples {
            rows: self.rows(),
            targets: self.data.labels().unwrap_or(&self.ones),
            weights: self.weights.as_deref(),
        };
        let result = run.compute(|device| work(device, examples));
        self.progress.clear();
        result.map_err(|error| self.data.locate(error))
    }

    pub fn is_out_of_time(&self) -> bool {
        self.progress.is_out_of_time()
    }

    /// Fails if the solver stopped short with this `gap`, saying what that means for the `result`.
    pub fn require_optimum(&self, gap: f64, result: &str) -> Result<()> {
        let tolerance = self.parameters.tolerance;
        if gap <= tolerance {
            return Ok(());
        }
        let (rows, mut features, mut values) = (self.rows(), Vec::new(), Vec::new());
        let unscaled = (0..rows.len()).filter(|_| self.parameters.gram != Gram::Precomputed).find_map(|row| {
            rows.read(row, &mut features, &mut values);
            features.iter().copied().zip(values.iter().copied()).find(|entry| entry.1.abs() > UNSCALED)
        });
        let advice = match unscaled {
            Some((feature, value)) => {
                format!("The features are not scaled (feature {feature} reaches {value}), which slows it: try --scale")
            }
            None if self.is_out_of_time() => "Allow more time, lower -c or raise -e".into(),
            None => "Lower -c or raise -e".into(),
        };
        let cause = if self.is_out_of_time() { "at the time limit" } else { "short of the optimum" };
        Err(Error::Invalid(format!(
            "the solver stopped {cause}, with a gap of {gap:.3e} against a tolerance of {tolerance:e}; {result}. {advice}"
        )))
    }
}

pub fn label_kind(kind: Kind) -> Labels {
    if kind.regresses() { Labels::Targets } else { Labels::Classes }
}

fn read_weights(path: &Path, rows: usize) -> Result<Vec<f64>> {
    let file = File::open(path).map_err(Error::io(path))?;
    let mut weights = Vec::new();
    // Far more than a weight on each line can need.
    for (text, line) in BufReader::new(std::io::Read::take(file, 1024 * (rows as u64 + 64))).lines().zip(1..) {
        let text = text.map_err(Error::io(path))?;
        let text = text.trim_start_matches('\u{feff}').trim();
        if !text.is_empty() {
            weights.push(
                not_negative(text).map_err(|cause| Error::input(path, line, format!("{}: {cause}", quoted(text))))?,
            );
        }
    }
    match weights.len() {
        found if found == rows => Ok(weights),
        found => Err(Error::input(path, None, format!("{found} weights for {rows} rows"))),
    }
}
