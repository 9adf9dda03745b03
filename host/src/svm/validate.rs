//! Cross-validation, at one setting or over a grid of them.

use super::folds::{Folds, Random};
use super::kernels::Kernels;
use super::stored::Stored;
use super::train::with_points;
use super::trainer::{Trainer, WorstGap};
use super::{Examples, Gram, Kind, Parameters, Score};
use crate::device::Device;
use crate::parallel::map_limited;
use crate::{Error, Result};

/// The outcome of a cross-validation.
#[derive(Clone, Debug)]
pub struct Validation {
    /// How well the held-out rows were predicted.
    pub score: Score,
    /// The largest violation of the optimum left in any problem. Above the tolerance, the solver
    /// stopped short.
    pub gap: f64,
}

/// Predicts each row from a model trained without its fold. More folds than rows leave one out.
pub fn cross_validate(
    device: &dyn Device,
    examples: Examples,
    parameters: &Parameters,
    folds: usize,
) -> Result<Validation> {
    Ok(validate_costs(device, examples, parameters, folds, &[parameters.cost])?.remove(0))
}

/// [`cross_validate`] for each of `costs`, which must rise. Each fit starts from the one before,
/// and the kernel values are computed once for all folds and costs if they fit in the cache. Each
/// result's gap is the largest of them all.
pub fn validate_costs(
    device: &dyn Device,
    examples: Examples,
    parameters: &Parameters,
    folds: usize,
    costs: &[f64],
) -> Result<Vec<Validation>> {
    costs.iter().try_for_each(|&cost| Parameters { cost, ..parameters.clone() }.check())?;
    if folds < 2 || examples.rows.len() < 2 || !costs.is_sorted() {
        return Err(Error::Invalid(
            "cross-validation needs at least 2 folds and 2 rows, and costs in rising order".into(),
        ));
    }
    with_points(examples, parameters, |points| {
        let mut kernels = Kernels::new(device, parameters.gram, points, points);
        if costs.len() * folds > 10 && parameters.gram != Gram::Precomputed {
            kernels = Stored::if_worthwhile(kernels, points, parameters.cache_bytes)?;
        }
        let (all, mut random) = (examples.all(), Random::new(parameters.seed));
        let folds = match parameters.kind.classifies() && folds < all.len() {
            true => Folds::stratified(&examples.classes(&all)?, folds, &mut random),
            false => Folds::plain(&all, folds.min(all.len()), &mut random),
        };
        let worst_gap = WorstGap::default();
        let trainer = Trainer { examples: &examples, points, kernels: &kernels, parameters, worst_gap: &worst_gap };
        let validation = |predictions: Vec<f64>| {
            let mut score = Score::default();
            score.add(&predictions, examples.targets);
            Validation { score, gap: worst_gap.get() }
        };
        Ok(trainer.validate(&folds, costs, random)?.into_iter().map(validation).collect())
    })
}

impl Trainer<'_> {
    /// For each cost, the held-out prediction of every row of the data set that is in a fold.
    pub(super) fn validate(&self, folds: &Folds, costs: &[f64], mut random: Random) -> Result<Vec<Vec<f64>>> {
        let (kind, probability) = (self.parameters.kind, self.parameters.probability);
        let mut tasks = Vec::new();
        for fold in 0..folds.len() {
            tasks.push((fold, random.reserve(if probability { self.draws(&folds.others(fold))? } else { 0 })));
        }
        tasks.retain(|task| !folds.held_out(task.0).is_empty());
        // Only a classifier's predictions depend on its probability terms.
        let settings =
            |cost| Parameters { cost, probability: probability && kind.classifies(), ..self.parameters.clone() };
        let by_fold = map_limited(&tasks, self.at_once(self.points.len()), |(fold, random)| {
            let (others, held_out) = (folds.others(*fold), self.points.select(folds.held_out(*fold)));
            let (mut earlier, mut by_cost) = (None, Vec::<Vec<f64>>::new());
            for parameters in costs.iter().copied().map(settings) {
                if let (Kind::NuSvc | Kind::OneClass, Some(same)) = (kind, by_cost.last()) {
                    by_cost.push(same.clone());
                    continue;
                }
                let fit =
                    Trainer { parameters: &parameters, ..*self }.fit(&others, earlier.as_ref(), random.clone())?;
                by_cost.push(match parameters.probability {
                    true => self.decider(&fit).estimate(held_out, true)?.predictions,
                    false => self.decider(&fit).predict(held_out)?,
                });
                earlier = Some(fit);
            }
            Ok(by_cost)
        })?;
        let mut predictions = vec![vec![0.0; self.points.len()]; costs.len()];
        for ((fold, _), by_cost) in tasks.iter().zip(by_fold) {
            for (all, own) in predictions.iter_mut().zip(by_cost) {
                folds.held_out(*fold).iter().zip(own).for_each(|(&row, prediction)| all[row as usize] = prediction);
            }
        }
        Ok(predictions)
    }
}
