//! `millrace svm train`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use millrace::data::input::Labels;
use millrace::svm::{self, Training};
use millrace::{Error, Result};

use super::flags::TrainingFlags;
use crate::cli::Run;
use crate::cli::input::InputFlags;

#[derive(Args)]
#[command(disable_help_flag = true, allow_negative_numbers = true, args_override_self = true)]
pub struct Train {
    #[command(flatten)]
    flags: TrainingFlags,
    #[command(flatten)]
    input: InputFlags,
    /// Print nothing but errors and warnings
    #[arg(short = 'q')]
    quiet: bool,
    /// Training rows, in LIBSVM's format
    data: PathBuf,
    /// Where the model goes [default: DATA's file name plus .model, in the current folder]
    model: Option<PathBuf>,
}

impl Train {
    pub fn run(self, run: &mut Run) -> Result<()> {
        let model_path = self.model.unwrap_or_else(|| {
            let mut name = self.data.file_name().unwrap_or_default().to_owned();
            name.push(".model");
            name.into()
        });
        super::keep_inputs(&model_path, &[&self.data])?;
        let data = run.read(|| self.input.read(&self.data, Labels::Classes, true))?;
        let (rows, labels) =
            (data.rows(), classes(data.labels().unwrap_or_default()).map_err(|error| data.locate(error))?);
        let parameters = self.flags.parameters(rows.last_feature());
        let training =
            run.compute(|device| svm::train(device, rows, &labels, &parameters)).map_err(|error| data.locate(error))?;

        for (label, _) in parameters.weights.iter().filter(|weight| !training.model.labels().contains(&weight.0)) {
            eprintln!("warning: -w{label}: no row has that label");
        }
        if let [only] = training.model.labels() {
            eprintln!("warning: the training data has only one class, so the model always predicts {only}");
        }
        if !training.converged() {
            return Err(Error::Invalid(format!(
                "{}: the solver stopped with a gap of {:.3e}, above the tolerance of {:e}, so no model is written; \
                 scale the features to a range like [-1, 1], lower -c, or raise -e",
                self.data.display(),
                training.gap(),
                parameters.tolerance
            )));
        }
        run.write(|| training.model.save(&model_path))?;
        if self.quiet { Ok(()) } else { run.print(|out| summarise(out, &training)) }
    }
}

pub fn classes(labels: &[f64]) -> Result<Vec<i32>> {
    let class = |(row, &label): (usize, &f64)| {
        let cause = if label.fract() != 0.0 {
            format!("the class label {label} is not a whole number; real-valued targets call for regression (-s 3)")
        } else if label != f64::from(label as i32) {
            format!("the class label {label} is outside the range {} to {}", i32::MIN, i32::MAX)
        } else {
            return Ok(label as i32);
        };
        Err(Error::Row { row, cause })
    };
    labels.iter().enumerate().map(class).collect()
}

fn summarise(out: &mut dyn Write, training: &Training) -> io::Result<()> {
    for pair in &training.pairs {
        writeln!(out, "*\noptimization finished, #iter = {}", pair.iterations)?;
        if let Some(nu) = pair.nu {
            writeln!(out, "nu = {nu:.6}")?;
        }
        writeln!(out, "obj = {:.6}, rho = {:.6}", pair.objective, pair.rho)?;
        writeln!(out, "nSV = {}, nBSV = {}", pair.support_vectors, pair.bounded_vectors)?;
    }
    writeln!(out, "Total nSV = {}", training.model.support_vectors().view().len())
}
