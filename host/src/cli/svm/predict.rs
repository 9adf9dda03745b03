//! `millrace svm predict`.

use std::path::PathBuf;

use clap::Args;
use gpoint::GPoint;
use millrace::Result;
use millrace::data::{input, output};
use millrace::svm::{Model, Predictor};

use crate::cli::Run;

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Predict {
    /// Probability estimates: 0 off
    #[arg(short = 'b', value_name = "0", default_value = "0", value_parser = ["0"], hide_possible_values = true)]
    _probabilities: String,
    /// Print nothing but errors and warnings
    #[arg(short = 'q')]
    quiet: bool,
    /// Rows to predict, in LIBSVM's format
    data: PathBuf,
    /// The model
    model: PathBuf,
    /// Where the labels go, one a line
    out: PathBuf,
}

impl Predict {
    pub fn run(self, run: &mut Run) -> Result<()> {
        super::keep_inputs(&self.out, &[&self.data, &self.model])?;
        let (model, data) =
            run.read(|| Ok((Model::load(&self.model)?, input::read(&self.data, &Default::default())?)))?;
        let labels = run
            .compute(|device| Predictor::new(&model)?.labels(device, data.rows()))
            .map_err(|error| data.locate(error))?;
        run.write(|| output::write(&self.out, |out| labels.iter().try_for_each(|label| writeln!(out, "{label}"))))?;
        if self.quiet {
            return Ok(());
        }
        let right = labels
            .iter()
            .zip(data.labels().unwrap_or_default())
            .filter(|(predicted, given)| f64::from(**predicted) == **given)
            .count();
        run.print(|out| {
            if model.had_probabilities() {
                writeln!(out, "Model supports probability estimates, but disabled in prediction.")?;
            }
            let percent = GPoint(right as f64 / labels.len() as f64 * 100.0);
            writeln!(out, "Accuracy = {percent}% ({right}/{}) (classification)", labels.len())
        })
    }
}
