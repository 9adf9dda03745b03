//! The slopes of a list of rows, laid out for vector scans: the gap, the worst violators, and the
//! rows that are clear of all violation.

use rayon::prelude::*;

use super::problem::{Problem, Variable, faller, riser};
use crate::parallel::items_per_task;
use crate::vector::widest;
use crate::{Result, Team};

/// Rows scanned at a time. The arrays are padded to a multiple of it with rows that cannot move.
const STEP: usize = 16;

/// The extreme slopes of one group.
#[derive(Clone, Copy, Debug)]
pub struct Extremes {
    /// The highest among the variables that can rise.
    pub top: f64,
    /// The lowest among the variables that can fall.
    pub bottom: f64,
}

impl Extremes {
    /// Those of no rows.
    pub const NONE: Self = Self { top: f64::NEG_INFINITY, bottom: f64::INFINITY };

    pub fn join(self, other: Self) -> Self {
        Self { top: self.top.max(other.top), bottom: self.bottom.min(other.bottom) }
    }

    /// The middle of the range that they leave for the threshold, or its only finite end.
    pub fn middle(self) -> f64 {
        let ends: Vec<f64> = [self.top, self.bottom].into_iter().filter(|slope| slope.is_finite()).collect();
        ends.iter().sum::<f64>() / ends.len().max(1) as f64
    }
}

/// What LIBSVM's stopping rule bounds.
pub fn gap(extremes: &[Extremes]) -> f64 {
    extremes.iter().map(|group| group.top - group.bottom).fold(0.0, f64::max)
}

/// For each row, the targets of one group's [`riser`] and [`faller`].
struct Targets {
    rising: Vec<f64>,
    falling: Vec<f64>,
}

pub struct Slopes {
    pub rows: Vec<u32>,
    scores: Vec<f64>,
    groups: Vec<Targets>,
}

impl Slopes {
    /// `scores` are those of all the problem's rows.
    pub fn new(problem: &Problem, groups: usize, rows: Vec<u32>, scores: &[f64]) -> Self {
        let padded = rows.len().next_multiple_of(STEP);
        let targets = || Targets { rising: vec![f64::NEG_INFINITY; padded], falling: vec![f64::INFINITY; padded] };
        let mut slopes = Self { rows, scores: vec![0.0; padded], groups: (0..groups).map(|_| targets()).collect() };
        for position in 0..slopes.rows.len() {
            let row = slopes.rows[position];
            slopes.scores[position] = scores[row as usize];
            slopes.set(position, problem.of_row(row));
        }
        slopes
    }

    /// Takes note of a row's new variables.
    pub fn set(&mut self, position: usize, variables: &[Variable]) {
        for (group, targets) in self.groups.iter_mut().enumerate() {
            targets.rising[position] = riser(variables, group).1;
            targets.falling[position] = faller(variables, group).1;
        }
    }

    /// The targets of the rows at `positions`, side after side: each group's rising, then its falling.
    pub fn targets(&self, positions: impl Iterator<Item = usize> + Clone) -> Vec<f64> {
        let sides = self.groups.iter().flat_map(|targets| [&targets.rising, &targets.falling]);
        sides.flat_map(|side| positions.clone().map(|position| side[position])).collect()
    }

    pub fn scores(&mut self) -> &mut [f64] {
        &mut self.scores[..self.rows.len()]
    }

    pub fn extremes(&self) -> Vec<Extremes> {
        let of_group = |targets: &Targets| Extremes {
            top: highest(&targets.rising, &self.scores, 1.0),
            bottom: -highest(&targets.falling, &self.scores, -1.0),
        };
        self.groups.iter().map(of_group).collect()
    }

    /// [`Self::extremes`] over the rows of all ranks.
    pub fn joint_extremes(&self, team: &Team) -> Result<Vec<Extremes>> {
        let each = team.gather(self.extremes().iter().map(|own| [own.top, own.bottom]).collect())?;
        let of_group =
            |group| each.iter().skip(group).step_by(self.groups.len()).map(|&[top, bottom]| Extremes { top, bottom });
        Ok((0..self.groups.len()).map(|group| of_group(group).fold(Extremes::NONE, Extremes::join)).collect())
    }

    /// Up to `count` rows of all ranks that violate the optimum, worst first, taken in turn from the
    /// rising and the falling side of each group. A row may come twice.
    pub fn violators(&self, extremes: &[Extremes], count: usize, team: &Team) -> Result<Vec<u32>> {
        let each = count.div_ceil(2 * self.groups.len());
        // Even slices need no more from a rank. An uneven one has its other violators in later rounds.
        let offered = each.min((4 * each).div_ceil(team.size()));
        let sides = self.groups.iter().zip(extremes).flat_map(|(targets, extremes)| {
            [(&targets.rising, 1.0, extremes.bottom), (&targets.falling, -1.0, -extremes.top)]
        });
        let sides: Vec<_> = sides.collect();
        let own: Vec<_> = sides
            .par_iter()
            .with_min_len(items_per_task(sides.len(), 3.0 * self.scores.len() as f64 + 100.0 * each as f64))
            .map(|&(targets, sign, floor)| leaders(targets, &self.scores, sign, floor, offered))
            .collect();
        let own = (0..).zip(&own).flat_map(|(side, own)| {
            own.iter().map(move |own| (own.0.to_bits(), side << 32 | u64::from(self.rows[own.1])).into())
        });
        let mut sides = vec![Vec::new(); sides.len()];
        for [slope, place] in team.gather::<[u64; 2]>(own.collect())? {
            sides[(place >> 32) as usize].push((f64::from_bits(slope), place as u32));
        }
        sides.iter_mut().for_each(|side| side.sort_by(|a, b| b.0.total_cmp(&a.0)));
        Ok((0..each)
            .flat_map(|rank| sides.iter().filter_map(move |side| side.get(rank)))
            .map(|leader| leader.1)
            .collect())
    }

    /// For each row, how far its score would have to move before it took part in a violation or
    /// in placing the threshold. Rows with a positive clearance can be left out for now.
    pub fn clearances(&self, extremes: &[Extremes]) -> Vec<f64> {
        let mut clearances = vec![f64::MAX; self.rows.len()];
        for (targets, &Extremes { top, bottom }) in self.groups.iter().zip(extremes) {
            let (low, high) = (top.min(bottom).max(f64::MIN), top.max(bottom).min(f64::MAX));
            let rows = targets.rising.iter().zip(&targets.falling).zip(&self.scores);
            widest(
                #[inline(always)]
                || {
                    for (clearance, ((rising, falling), score)) in clearances.iter_mut().zip(rows) {
                        *clearance = lesser(*clearance, lesser(low - (rising - score), (falling - score) - high));
                    }
                },
            );
        }
        clearances
    }
}

/// Unlike `f64::min`, this is one instruction.
#[inline(always)]
fn lesser(a: f64, b: f64) -> f64 {
    if b < a { b } else { a }
}

/// The highest `sign · (target − score)`.
fn highest(targets: &[f64], scores: &[f64], sign: f64) -> f64 {
    widest(
        #[inline(always)]
        || {
            let mut lowest = [f64::INFINITY; STEP];
            for (targets, scores) in targets.as_chunks::<STEP>().0.iter().zip(scores.as_chunks::<STEP>().0) {
                for lane in 0..STEP {
                    lowest[lane] = lesser(lowest[lane], sign * (scores[lane] - targets[lane]));
                }
            }
            -lowest.into_iter().fold(f64::INFINITY, lesser)
        },
    )
}

/// The `count` highest `sign · (target − score)` above `floor`, with their positions, in order.
fn leaders(targets: &[f64], scores: &[f64], sign: f64, mut floor: f64, count: usize) -> Vec<(f64, usize)> {
    let order = |a: &(f64, usize), b: &(f64, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
    let mut found = Vec::with_capacity(2 * count + STEP);
    widest(
        #[inline(always)]
        || {
            for (step, (targets, scores)) in
                targets.as_chunks::<STEP>().0.iter().zip(scores.as_chunks::<STEP>().0).enumerate()
            {
                let mut above = 0_u32;
                for lane in 0..STEP {
                    above |= u32::from(sign * (targets[lane] - scores[lane]) > floor) << lane;
                }
                while above != 0 {
                    let lane = above.trailing_zeros() as usize % STEP;
                    found.push((sign * (targets[lane] - scores[lane]), step * STEP + lane));
                    above &= above - 1;
                }
                if found.len() >= 2 * count {
                    floor = found.select_nth_unstable_by(count - 1, order).1.0;
                    found.truncate(count);
                }
            }
        },
    );
    found.sort_unstable_by(order);
    found.truncate(count);
    found
}
