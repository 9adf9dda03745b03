//! The settings of a training run.

use crate::device::Kernel;
use crate::{Error, Result};

/// How to train a C-SVC.
#[derive(Clone, Debug)]
pub struct Parameters {
    /// The kernel function.
    pub kernel: Kernel,
    /// C, the cost of a row on the wrong side of its margin.
    pub cost: f64,
    /// Labels and factors on their cost. Factors for one label multiply.
    pub weights: Vec<(i32, f64)>,
    /// The largest violation of the optimum that may remain.
    pub tolerance: f64,
    /// Whether rows that seem settled are left out until the end.
    pub shrinking: bool,
    /// The most memory for kernel values. It is taken only as needed.
    pub cache_bytes: usize,
}

impl Parameters {
    /// LIBSVM's defaults, with a larger cache.
    pub fn new(kernel: Kernel) -> Self {
        Self { kernel, cost: 1.0, weights: Vec::new(), tolerance: 1e-3, shrinking: true, cache_bytes: 2048 << 20 }
    }

    /// The cost for rows with this label.
    pub(super) fn cost_of(&self, label: i32) -> f64 {
        self.weights.iter().filter(|weight| weight.0 == label).fold(self.cost, |cost, weight| cost * weight.1)
    }

    pub(super) fn check(&self) -> Result<()> {
        positive("the cost", self.cost)?;
        positive("the tolerance", self.tolerance)?;
        for &(label, weight) in &self.weights {
            positive(&format!("the weight of class {label}"), weight)?;
            positive(&format!("the cost of class {label}"), self.cost_of(label))?;
        }
        self.kernel.check()
    }
}

fn positive(name: &str, value: f64) -> Result<()> {
    match value > 0.0 && value.is_finite() {
        true => Ok(()),
        false => Err(Error::Invalid(format!("{name} must be a positive number, not {value}"))),
    }
}
