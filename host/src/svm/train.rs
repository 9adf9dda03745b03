//! Training a C-SVC: one problem for each pair of classes, and the model made of their solutions.

use std::collections::HashMap;

use ndarray::Array2;

use super::model::{Model, column, pairs};
use super::solver::{self, Problem, Settings, Variable};
use super::{Parameters, linear};
use crate::data::{Frame, Origin, Points, Rows, SparseRows};
use crate::device::{Device, Kernel};
use crate::parallel::map_limited;
use crate::{Error, Result};

/// The most classes: half a million pairs.
pub(super) const MOST_CLASSES: usize = 1024;

/// Kernel values of this size could no longer be summed.
const LARGEST_KERNEL_VALUE: f64 = 1e150;

/// A model, and how its training went.
#[derive(Clone, Debug)]
pub struct Training {
    /// The model.
    pub model: Model,
    /// One for each pair of classes, in the model's order.
    pub pairs: Vec<PairSummary>,
    tolerance: f64,
}

/// What LIBSVM prints about one pair of classes, and the gap that was left.
#[derive(Clone, Debug, PartialEq)]
pub struct PairSummary {
    /// Two-variable steps taken.
    pub iterations: u64,
    /// The ν of the equivalent ν-SVC, if both classes have the same cost.
    pub nu: Option<f64>,
    /// The dual objective.
    pub objective: f64,
    /// The threshold.
    pub rho: f64,
    /// Rows with a coefficient.
    pub support_vectors: usize,
    /// Rows whose coefficient is at its cost.
    pub bounded_vectors: usize,
    /// The largest violation of the optimum, in binary64.
    pub gap: f64,
}

impl Training {
    /// The largest violation of the optimum in any pair.
    pub fn gap(&self) -> f64 {
        self.pairs.iter().map(|pair| pair.gap).fold(0.0, f64::max)
    }

    /// Whether every pair reached the tolerance before the solver gave up.
    pub fn converged(&self) -> bool {
        self.gap() <= self.tolerance
    }
}

struct Class {
    label: i32,
    rows: Vec<u32>,
}

/// Trains a C-SVC on `rows`, with a label for each. Check [`Training::converged`] afterwards.
pub fn train(device: &dyn Device, rows: Rows, labels: &[i32], parameters: &Parameters) -> Result<Training> {
    parameters.check()?;
    if rows.is_empty() || rows.len() != labels.len() {
        return Err(Error::Invalid(format!("cannot train on {} rows with {} labels", rows.len(), labels.len())));
    }
    let kernel = parameters.kernel;
    // A classifier's coefficients sum to 0, so under the linear kernel a shift moves only rho.
    let frame = Frame::new(&[rows], if kernel == Kernel::Linear { Origin::Centre } else { kernel.origin() })?;
    let points = Points::new(rows, &frame)?;
    if kernel.largest(&points, &points) > LARGEST_KERNEL_VALUE {
        return Err(Error::Invalid(
            "the kernel's values overflow on this data: scale it, or lower the degree or gamma".into(),
        ));
    }
    let classes = group_by_class(labels)?;
    let class_pairs: Vec<_> = pairs(classes.len()).map(|(first, second)| [&classes[first], &classes[second]]).collect();

    // Every pair gets the cache that it could fill, so no result depends on how many run at once.
    let largest = class_pairs.iter().map(|[first, second]| first.rows.len() + second.rows.len()).max().unwrap_or(1);
    let at_once = parameters.cache_bytes / largest.saturating_mul(largest).saturating_mul(size_of::<f32>());
    let solved = map_limited(&class_pairs, at_once, |pair| solve_pair(device, &points, *pair, parameters));
    let (summaries, coefficients): (Vec<_>, Vec<_>) = solved?.into_iter().unzip();
    let model = assemble(rows, &classes, kernel, &coefficients, summaries.iter().map(|pair| pair.rho).collect());
    Ok(Training { model, pairs: summaries, tolerance: parameters.tolerance })
}

/// In LIBSVM's order: by first appearance, except that exactly −1 and +1 put +1 first.
fn group_by_class(labels: &[i32]) -> Result<Vec<Class>> {
    let (mut classes, mut known) = (Vec::new(), HashMap::new());
    for (row, &label) in (0..).zip(labels) {
        let class = *known.entry(label).or_insert(classes.len());
        if class == MOST_CLASSES {
            return Err(Error::Invalid(format!(
                "the labels name more than {MOST_CLASSES} classes, which is the limit"
            )));
        } else if class == classes.len() {
            classes.push(Class { label, rows: Vec::new() });
        }
        classes[class].rows.push(row);
    }
    if let [Class { label: -1, .. }, Class { label: 1, .. }] = classes[..] {
        classes.reverse();
    }
    Ok(classes)
}

/// A pair's support vectors: rows of the data set, and their coefficients.
type Support = Vec<(u32, f64)>;

fn solve_pair(
    device: &dyn Device,
    points: &Points,
    [first, second]: [&Class; 2],
    parameters: &Parameters,
) -> Result<(PairSummary, Support)> {
    let costs = [first, second].map(|class| parameters.cost_of(class.label));
    let positive = Variable { value: 0.0, lower: 0.0, upper: costs[0], target: 1.0, group: 0 };
    let negative = Variable { lower: -costs[1], upper: 0.0, target: -1.0, ..positive };
    let rows = [&first.rows[..], &second.rows[..]].concat();
    let variables = [vec![positive; first.rows.len()], vec![negative; second.rows.len()]].concat();
    let settings = Settings {
        tolerance: parameters.tolerance,
        shrinking: parameters.shrinking,
        cache_bytes: parameters.cache_bytes,
        most_steps: (2000 * rows.len() as u64).max(100_000_000),
    };
    let solution =
        solver::solve(device, points, parameters.kernel, Problem { rows: rows.clone(), variables }, settings)?;

    let support: Support = rows.iter().copied().zip(solution.coefficients).filter(|term| term.1 != 0.0).collect();
    let total: f64 = support.iter().map(|term| term.1.abs()).sum();
    let shift = if parameters.kernel == Kernel::Linear { linear::score_of_origin(points, &support) } else { 0.0 };
    let summary = PairSummary {
        iterations: solution.steps,
        nu: (costs[0] == costs[1]).then(|| total / (costs[0] * rows.len() as f64)),
        objective: solution.objective,
        rho: shift - solution.slopes[0],
        support_vectors: support.len(),
        bounded_vectors: support.iter().filter(|term| term.1 == costs[0] || term.1 == -costs[1]).count(),
        gap: solution.gap,
    };
    Ok((summary, support))
}

fn assemble(rows: Rows, classes: &[Class], kernel: Kernel, supports: &[Support], rho: Vec<f64>) -> Model {
    let mut supports_any = vec![false; rows.len()];
    supports.iter().flatten().for_each(|term| supports_any[term.0 as usize] = true);
    let (mut chosen, mut counts) = (Vec::new(), Vec::new());
    for class in classes {
        let before = chosen.len();
        chosen.extend(class.rows.iter().filter(|&&row| supports_any[row as usize]));
        counts.push(chosen.len() - before);
    }
    let mut places = vec![0; rows.len()];
    chosen.iter().enumerate().for_each(|(place, &row)| places[row as usize] = place);
    let mut coefficients = Array2::zeros((chosen.len(), classes.len() - 1));
    for ((first, second), support) in pairs(classes.len()).zip(supports) {
        for &(row, value) in support {
            let against = if value > 0.0 { column(first, second) } else { column(second, first) };
            coefficients[[places[row as usize], against]] = value;
        }
    }
    let (labels, vectors) = (classes.iter().map(|class| class.label).collect(), SparseRows::gather(rows, &chosen));
    Model { kernel, labels, counts, vectors, coefficients, rho, had_probabilities: false }
}
