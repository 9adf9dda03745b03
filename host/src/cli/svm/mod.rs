//! `millrace svm`: the commands that take LIBSVM's flags and print its lines.

mod flags;
mod predict;
mod train;

use clap::Subcommand;
use millrace::Result;

pub use flags::join_weights;

use super::Run;

#[derive(Subcommand)]
pub enum Svm {
    /// Train a classifier
    Train(train::Train),
    /// Predict labels with a model
    Predict(predict::Predict),
}

impl Svm {
    pub fn run(self, run: &mut Run) -> Result<()> {
        match self {
            Self::Train(train) => train.run(run),
            Self::Predict(predict) => predict.run(run),
        }
    }
}

/// Refuses an output that would replace one of the command's inputs.
fn keep_inputs(output: &std::path::Path, inputs: &[&std::path::Path]) -> Result<()> {
    let target = output.canonicalize().ok().filter(|target| target.is_file());
    if target.is_some() && inputs.iter().any(|input| input.canonicalize().ok() == target) {
        return Err(millrace::Error::input(output, None, "this file is an input, and the output would replace it"));
    }
    millrace::data::output::check(output)
}
