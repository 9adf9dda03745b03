//! The `svm` job: training with LIBSVM's defaults, and predicting the training rows.

use std::collections::HashSet;

use millrace::data::Rows;
use millrace::device::Device;
use millrace::svm::{self, Parameters, Predictor};
use millrace::{Error, Result};

use super::block::{self, default_kernel};
use super::measure::{Answer, Job};

/// However few its rows, a pair of classes has a card clear its queries and wait for the link.
const WORK_PER_PAIR: f64 = 2e4;

pub struct Svm<'a> {
    pub rows: Rows<'a>,
    pub labels: Vec<i32>,
}

impl Job for Svm<'_> {
    fn name(&self) -> &'static str {
        "svm"
    }

    fn describe(&self, _: usize) -> String {
        format!("C-SVC trained on {} rows; value is its objective, accuracy is on those rows, in %", self.rows.len())
    }

    /// At worst every row is a support vector, and is a query once in training and once after it.
    fn work(&self, batch: usize) -> f64 {
        let classes = self.labels.iter().collect::<HashSet<_>>().len();
        2.0 * block::work(self.rows, self.rows.len().max(batch)) + WORK_PER_PAIR * (classes * (classes - 1) / 2) as f64
    }

    fn run(&self, device: &dyn Device, _: usize) -> Result<Answer> {
        let training = svm::train(device, self.rows, &self.labels, &Parameters::new(default_kernel(self.rows)))?;
        if !training.converged() {
            let cause = format!("the solver stopped with a gap of {:.3e}", training.gap());
            return Err(Error::Device { device: device.name(), cause });
        }
        let predicted = Predictor::new(&training.model)?.labels(device, self.rows)?;
        let right = predicted.iter().zip(&self.labels).filter(|(predicted, label)| predicted == label).count();
        Ok(Answer {
            numbers: training.pairs.iter().map(|pair| pair.objective).collect(),
            accuracy: Some(100.0 * right as f64 / self.labels.len() as f64),
        })
    }

    /// Devices take different paths to the optimum, and each stops within LIBSVM's tolerance of it.
    fn tolerance(&self) -> f64 {
        1e-2
    }

    fn value(&self, objectives: &[f64]) -> f64 {
        // One class has no pairs, and `sum` would make that −0.
        objectives.iter().fold(0.0, |sum, objective| sum + objective)
    }
}
