//! Training a model on a whole data set.

use super::folds::Random;
use super::forms::Summary;
use super::kernels::Kernels;
use super::trainer::{Fit, Shortfall, Trainer};
use super::{Examples, Gram, Kind, Model, Parameters, linear, precomputed};
use crate::data::{Frame, Origin, Points, SparseRows};
use crate::device::{Device, Kernel};
use crate::{Error, Result};

/// Kernel values of this size could no longer be summed.
const LARGEST_KERNEL_VALUE: f64 = 1e150;

/// A model, and how its training went.
#[derive(Clone, Debug)]
pub struct Training {
    /// The model.
    pub model: Model,
    /// One for each pair of classes, in the model's order, or just one.
    pub summaries: Vec<Summary>,
    /// The largest violation of the optimum left in any problem, in binary64. Above the tolerance,
    /// the solver stopped short.
    pub gap: f64,
}

/// Trains a model. Check [`Training::gap`] afterwards.
pub fn train(device: &dyn Device, examples: Examples, parameters: &Parameters) -> Result<Training> {
    with_points(examples, parameters, |points| {
        let (kernels, shortfall) = (Kernels::new(device, parameters.gram, points, points), Shortfall::default());
        let trainer = Trainer {
            examples: &examples,
            points,
            kernels: &kernels,
            parameters,
            shortfall: &shortfall,
            in_fold: false,
        };
        let Fit { mut machine, vectors, mut functions } =
            trainer.fit(&examples.all(), None, Random::new(parameters.seed))?;
        if parameters.gram == Gram::Kernel(Kernel::Linear) {
            for (rho, function) in machine.rho.iter_mut().zip(&mut functions) {
                *rho += linear::score_of_origin(points, &function.support);
                function.summary.rho = *rho;
            }
        }
        let vectors = match parameters.gram {
            Gram::Kernel(_) => SparseRows::gather(examples.rows, &vectors),
            Gram::Precomputed => precomputed::serials(examples.rows, &vectors),
        };
        let summaries = functions.into_iter().map(|function| function.summary).collect();
        Ok(Training {
            model: Model { gram: parameters.gram, machine, vectors, notes: Default::default() },
            summaries,
            gap: shortfall.gap(),
        })
    })
}

/// Checks a job, and gives `work` its rows in the frame that suits it.
pub(super) fn with_points<R>(
    examples: Examples,
    parameters: &Parameters,
    work: impl FnOnce(&Points) -> Result<R>,
) -> Result<R> {
    parameters.check()?;
    examples.check(parameters.kind)?;
    if parameters.kind == Kind::NuSvc {
        check_nu(&examples, parameters.nu)?;
    }
    // Except in one-class, coefficients sum to 0, so under the linear kernel a shift moves only rho.
    let shifts = parameters.gram == Gram::Kernel(Kernel::Linear) && parameters.kind != Kind::OneClass;
    let frame = Frame::new(&[examples.rows], if shifts { Origin::Centre } else { parameters.gram.origin() })?;
    let points = Points::new(examples.rows, &frame)?;
    match parameters.gram {
        Gram::Precomputed => precomputed::check_serials(examples.rows, examples.rows.last_feature())?,
        Gram::Kernel(kernel) if kernel.largest(&points, &points) > LARGEST_KERNEL_VALUE => {
            return Err(Error::Overflow);
        }
        Gram::Kernel(_) => {}
    }
    work(&points)
}

/// Each class of a pair must be able to carry half of `nu`. The most uneven pair sets the limit.
fn check_nu(examples: &Examples, nu: f64) -> Result<()> {
    let classes = examples.classes(&examples.counted(&examples.all()))?;
    let mut sizes: Vec<_> = classes.iter().map(|class| (class.label, examples.total_weight(&class.rows))).collect();
    sizes.sort_by(|a, b| a.1.total_cmp(&b.1));
    match sizes[..] {
        [small, .., large] if nu * (small.1 + large.1) / 2.0 > small.1 => Err(Error::Invalid(format!(
            "specified nu is infeasible: classes {} and {} have {} and {} rows, so nu can be at most {}",
            small.0,
            large.0,
            small.1,
            large.1,
            (2e6 * small.1 / (small.1 + large.1)).floor() / 1e6
        ))),
        _ => Ok(()),
    }
}
