//! The batched SMO solver.
//!
//! A round picks a working set from the worst violators, solves its sub-problem by [`smo`], and
//! updates the scores. Where the device has binary32 blocks that are good enough, the rounds run in
//! those first. Every score that their error bound leaves in doubt is then recomputed in binary64,
//! and the rounds go on in binary64 until LIBSVM's stopping rule holds there, on all rows.

mod cache;
mod gradient;
mod ledger;
mod problem;
mod slopes;
mod smo;
mod source;
#[cfg(test)]
mod tests;

use pulp::Arch;

pub use problem::{Problem, Variable};

use super::Monitor;
use super::kernels::Kernels;
use crate::Result;
use crate::data::Points;
use crate::device::{Narrow, Real};
use gradient::{Gradient, HostGradient};
use ledger::Ledger;
use slopes::Extremes;
use smo::Smo;
use source::Source;

/// Rows in a working set, unless the device's batch calls for more.
const WORKING_SET: usize = 512;

/// From this many rows on, the passes over them outweigh a sub-problem of twice the size.
const MANY_ROWS: usize = 4000;

/// A sub-problem is solved to this share of the whole problem's gap: more is undone by later rounds.
const INNER_AIM: f64 = 0.2;

/// The most steps for each row of a working set in one round.
const STEPS_PER_ROW: u64 = 100;

/// A problem whose whole kernel matrix costs less than this is solved in binary64 from the start.
const TRIFLING_COST: f64 = 1e6;

/// The share of the tolerance that narrow rounds aim at, so that the check seldom finds more to do.
const NARROW_AIM: f64 = 0.9;

#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    pub tolerance: f64,
    pub shrinking: bool,
    pub cache_bytes: usize,
    /// The solver gives up after this many two-variable steps.
    pub most_steps: u64,
    pub monitor: Option<&'a Monitor>,
}

#[derive(Clone, Debug)]
pub struct Solution {
    /// Each row's coefficient.
    pub coefficients: Vec<f64>,
    /// For each group, the slope that its free variables share.
    pub slopes: Vec<f64>,
    /// The objective is half the first of these, less the second.
    pub quadratic: f64,
    pub linear: f64,
    /// The largest violation left, in binary64.
    pub gap: f64,
    pub steps: u64,
}

/// The binary64 values of `kernels` among `points`.
pub(super) fn exact<'a>(kernels: &'a Kernels, points: &'a Points) -> Source<'a, f64> {
    Source { blocks: &*kernels.exact, points, kernel: kernels.kernel }
}

/// Whether solving may fill a cache.
pub(super) fn caches(kernels: &Kernels, points: &Points) -> bool {
    exact(kernels, points).cost() > cache::WORTH_KEEPING
}

/// Solves `problem`, which must have rows, or gets as far as the settings allow.
pub(super) fn solve(kernels: &Kernels, points: &Points, problem: Problem, settings: Settings) -> Result<Solution> {
    let (exact, kernel) = (exact(kernels, points), kernels.kernel);
    let trifling = (problem.rows.len() as f64).powi(2) * exact.cost() < TRIFLING_COST;
    let (mut ledger, mut steps) = (Ledger::new(problem), 0);
    if let Some(Narrow { blocks, error }) = kernels.narrow.filter(|_| !trifling) {
        let settings =
            Settings { tolerance: NARROW_AIM * settings.tolerance, most_steps: settings.most_steps / 2, ..settings };
        ledger = descend(Source { blocks, points, kernel }, error, ledger, settings, &mut steps)?;
    }
    ledger = descend(exact, 0.0, ledger, settings, &mut steps)?;
    let extremes = ledger.settle(exact)?.0;

    let linear: f64 = ledger.problem.variables.iter().map(|variable| variable.target * variable.value).sum();
    let quadratic: f64 = ledger.coefficients.iter().zip(&ledger.scores).map(|(value, score)| value * score).sum();
    Ok(Solution {
        slopes: extremes.iter().enumerate().map(|(group, &extremes)| common_slope(&ledger, group, extremes)).collect(),
        quadratic,
        linear,
        gap: slopes::gap(&extremes),
        coefficients: ledger.coefficients,
        steps,
    })
}

/// Runs rounds in one number type, whose values are good to `error`.
fn descend<T: Real>(
    source: Source<T>,
    error: f64,
    ledger: Ledger,
    settings: Settings,
    steps: &mut u64,
) -> Result<Ledger> {
    let size = (WORKING_SET << u32::from(ledger.scores.len() >= MANY_ROWS)).max(2 * source.blocks.batch());
    let groups = ledger.groups;
    let mut gradient = HostGradient::new(source, error, ledger, settings)?;
    *steps += rounds(&mut gradient, size, groups, Settings { most_steps: settings.most_steps - *steps, ..settings })?;
    Ok(gradient.into_ledger())
}

/// The solver's loop. Returns the steps taken.
fn rounds<T: Real>(gradient: &mut impl Gradient<T>, size: usize, groups: usize, settings: Settings) -> Result<u64> {
    let Settings { most_steps, monitor, .. } = settings;
    let (mut steps, mut set) = (0, Vec::new());
    while steps < most_steps
        && let Some(violators) = gradient.violators(size)?
        && monitor.is_none_or(|monitor| monitor.0(violators.gap).is_continue())
    {
        // Free rows of the last round stay, newest first: a fresh set each time would zigzag.
        set.truncate(size / 2);
        let mut members: std::collections::HashSet<u32> = set.iter().copied().collect();
        let fresh: Vec<u32> =
            violators.rows.iter().copied().filter(|&row| members.insert(row)).take(size - set.len()).collect();
        set.splice(..0, fresh);

        let mut problem = gradient.sub_matrix(&set)?;
        let before = problem.variables.clone();
        let tolerance = (INNER_AIM * violators.gap).max(0.5 * violators.tolerance);
        let most_steps = (most_steps - steps).min(STEPS_PER_ROW * size as u64);
        steps += Arch::new().dispatch(Smo { problem: &mut problem, groups, tolerance, most_steps });
        if problem.variables == before {
            break;
        }
        gradient.apply(&set, &problem.variables)?;
        let mut rows = problem.variables.chunks_exact(problem.variables.len() / set.len());
        set.retain(|_| rows.next().is_some_and(|variables| variables.iter().any(Variable::is_free)));
    }
    Ok(steps)
}

/// The mean slope of a group's free variables or, with none, the middle of the range allowed.
fn common_slope(ledger: &Ledger, group: usize, Extremes { top, bottom }: Extremes) -> f64 {
    let rows = ledger.problem.variables.chunks_exact(ledger.problem.per_row()).zip(&ledger.scores);
    let mut slopes: Vec<f64> = rows
        .flat_map(|(row, score)| row.iter().filter(|v| v.group == group && v.is_free()).map(move |v| v.target - score))
        .collect();
    if slopes.is_empty() {
        slopes.extend([top, bottom].into_iter().filter(|slope| slope.is_finite()));
    }
    slopes.iter().sum::<f64>() / slopes.len().max(1) as f64
}
