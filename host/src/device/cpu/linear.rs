//! Weighted sums under the linear kernel: the queries are summed to one vector, which meets each row once.

use ndarray::{ArrayView1, ArrayViewMut1, Axis};
use pulp::Arch;

use super::panel::{LINE, Panel, Values};
use crate::data::Selection;
use crate::parallel::{for_each_task, items_per_task};
use crate::vector::{MOST_LANES, Real};

/// Adds `Σ weight · query·row` to `sums` for each row of `panels`, summing in binary64.
pub(super) fn add_sums<T: Real>(
    arch: Arch,
    panels: &[Panel<T>],
    lanes: usize,
    queries: Selection,
    weights: ArrayView1<f64>,
    mut sums: ArrayViewMut1<f64>,
) {
    let vector = queries.points.combine(queries.rows.iter().copied().zip(weights.iter().copied()));
    let per_task = items_per_task(panels.len(), lanes as f64 * (2.0 + queries.points.mean_row()));
    let tasks = panels.chunks(per_task).zip(sums.axis_chunks_iter_mut(Axis(0), per_task * lanes)).collect();
    for_each_task(tasks, |(panels, mut sums): (&[Panel<T>], ArrayViewMut1<f64>)| {
        for (panel, mut sums) in panels.iter().zip(sums.axis_chunks_iter_mut(Axis(0), lanes)) {
            let mut totals = [0.0; LINE * MOST_LANES];
            match &panel.values {
                Values::Compressed(panel) => panel.add_dots(&vector, &mut totals[..lanes]),
                Values::Lines(lines) => arch.dispatch(
                    #[inline(always)]
                    || {
                        for (line, factor) in lines.chunks_exact(lanes).zip(&vector) {
                            totals.iter_mut().zip(line).for_each(|(total, &value)| *total += factor * value.into());
                        }
                    },
                ),
            }
            sums += &ndarray::aview1(&totals[..sums.len()]);
        }
    });
}
