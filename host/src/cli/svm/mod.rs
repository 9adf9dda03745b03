//! `millrace svm`: the commands that take LIBSVM's flags and print its lines.

mod flags;
mod predict;
mod scale;
mod train;

use clap::Subcommand;
use millrace::Result;

pub use flags::join_weights;
pub use train::classes;

use super::Run;

#[derive(Subcommand)]
pub enum Svm {
    /// Train a classifier
    Train(train::Train),
    /// Predict labels with a model
    Predict(predict::Predict),
    /// Scale each feature to common limits
    Scale(scale::Scale),
}

impl Svm {
    pub fn run(self, run: &mut Run) -> Result<()> {
        match self {
            Self::Train(train) => train.run(run),
            Self::Predict(predict) => predict.run(run),
            Self::Scale(scale) => scale.run(run),
        }
    }
}
