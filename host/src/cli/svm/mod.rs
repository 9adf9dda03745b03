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
