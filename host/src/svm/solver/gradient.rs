//! The solver's view of the rows. The scores of the active ones are on the host, built on kernel
//! blocks and with shrinking, or else on a device that keeps them itself.
//!
//! Each rank has the active rows that it holds. All ranks take the same decisions, from sums over them.

use super::cache::KernelCache;
use super::ledger::Ledger;
use super::problem::{Variable, coefficient};
use super::slopes::{Extremes, Slopes, gap};
use super::smo::SubProblem;
use super::{Settings, Source};
use crate::Result;
use crate::device::{Real, Resident};

/// Rows worth working on.
pub struct Violators {
    /// The worst first. A row may come twice.
    pub rows: Vec<u32>,
    /// The violation between the worst pair.
    pub gap: f64,
    /// The gap at which the work is done.
    pub tolerance: f64,
    /// Whether these are all the rows in play, so that no later round would undo their solution.
    pub complete: bool,
}

/// A rounding bound is about this many times the error that is really met.
const BOUND_TO_TYPICAL: f64 = 64.0;

/// So few rows are solved in a single round.
const SOLVED_WHOLE: usize = 512;

/// The position of a row that is asleep.
const ASLEEP: u32 = u32::MAX;

/// Only the *active* rows are updated in every round; the others sleep in the [`Ledger`].
pub struct Gradient<'a, T> {
    source: Source<'a, T>,
    settings: Settings<'a>,
    /// A bound on the error of a kernel value, if they are narrow.
    error: f64,
    pub ledger: Ledger,
    active: Slopes,
    /// Each row's position among the active ones.
    positions: Vec<u32>,
    cache: KernelCache<'a, T>,
    /// With this, the cache has no rows, and the scores in `active` are stale.
    resident: Option<Box<dyn Resident<T> + 'a>>,
    /// The sum of the coefficients' squares.
    squares: f64,
    /// The sum of the sizes of all changes to coefficients, their first values included.
    travel: f64,
    /// The cost of the last round, and the costs that shrinking would have saved so far.
    round_cost: f64,
    wasted: f64,
}

impl<'a, T: Real> Gradient<'a, T> {
    pub fn new(source: Source<'a, T>, error: f64, ledger: Ledger, settings: Settings<'a>) -> Result<Self> {
        Ok(Self {
            source,
            settings,
            error,
            active: ledger.slopes(Vec::new()),
            positions: vec![ASLEEP; ledger.scores.len()],
            cache: KernelCache::new(source, settings.cache_bytes)?,
            resident: None,
            squares: ledger.coefficients.iter().map(|value| value * value).sum(),
            travel: ledger.coefficients.iter().map(|value| value.abs()).sum(),
            round_cost: 0.0,
            wasted: 0.0,
            ledger,
        })
    }

    /// Hands the scores back, with the doubt that narrow values have cast on them.
    pub fn into_ledger(mut self) -> Result<Ledger> {
        self.record_scores()?;
        self.ledger.put_to_sleep(self.active.rows);
        if self.error > 0.0 {
            self.ledger.cast_doubt(self.error * self.travel);
        }
        Ok(self.ledger)
    }

    /// There is no point in solving a problem more finely than its values give it.
    fn tolerance(&self) -> f64 {
        self.settings.tolerance.max(self.error / BOUND_TO_TYPICAL * self.squares.max(0.0).sqrt())
    }

    fn record_scores(&mut self) -> Result<()> {
        if let Some(resident) = &mut self.resident {
            self.active.scores().copy_from_slice(&resident.scores()?);
        }
        for position in 0..self.active.rows.len() {
            self.ledger.scores[self.active.rows[position] as usize] = self.active.scores()[position];
        }
        Ok(())
    }

    /// The slopes of the rows that a device finds to be about the `count` worst violators.
    fn leaders(&mut self, count: usize) -> Result<Option<Slopes>> {
        let Some(resident) = &mut self.resident else { return Ok(None) };
        let mut rows = Vec::new();
        for (position, score) in resident.leaders(count)? {
            self.source.require_finite(&[score])?;
            rows.push(self.active.rows[position]);
            self.ledger.scores[self.active.rows[position] as usize] = score;
        }
        rows.sort_unstable();
        rows.dedup();
        Ok(Some(self.ledger.slopes(rows)))
    }

    /// Keeps active the rows at the positions `staying`, and adds the rows `joining`.
    fn rearrange(&mut self, staying: &[usize], joining: &[u32]) -> Result<()> {
        let rows = staying.iter().map(|&position| self.active.rows[position]).chain(joining.iter().copied()).collect();
        self.active.rows.iter().for_each(|&row| self.positions[row as usize] = ASLEEP);
        // Freed first, so that there are never two.
        self.active = self.ledger.slopes(Vec::new());
        self.active = self.ledger.slopes(rows);
        (0..).zip(&self.active.rows).for_each(|(position, &row)| self.positions[row as usize] = position);
        self.wasted = 0.0;
        let (was_resident, rows) = (self.resident.take().is_some(), self.ledger.data_rows(&self.active.rows));
        self.resident = self.source.resident(&rows, self.settings.cache_bytes)?;
        match &mut self.resident {
            Some(resident) => {
                let targets = self.active.targets(0..rows.len());
                resident.start(self.active.scores(), &targets)?;
                self.cache.rearrange(&[], &[])
            }
            None if was_resident => self.cache.rearrange(&[], &rows),
            None => self.cache.rearrange(staying, &rows[staying.len()..]),
        }
    }

    /// Looks at all rows. Unless they meet the stopping rule, those in violation become active.
    fn wake(&mut self) -> Result<Option<Vec<Extremes>>> {
        self.record_scores()?;
        let (extremes, clearances) = self.ledger.settle(self.source)?;
        let done = gap(&extremes) <= self.tolerance();
        let sleeping =
            (0..self.positions.len() as u32).filter(|&row| self.positions[row as usize] == ASLEEP && self.holds(row));
        // A doubtful score must not enter a sub-problem, so its row sleeps on even without shrinking.
        let (joining, resting): (Vec<u32>, Vec<u32>) = sleeping.partition(|&row| {
            !done && (clearances[row as usize] <= 0.0 || !self.settings.shrinking && self.ledger.is_exact(row))
        });
        self.ledger.put_to_sleep(resting);
        if done {
            return Ok(None);
        }
        self.rearrange(&(0..self.active.rows.len()).collect::<Vec<_>>(), &joining)?;
        Ok(Some(extremes))
    }

    /// Puts the rows that are clear of all violation to sleep, once carrying them along has cost as
    /// much as doing so will.
    fn shrink(&mut self, extremes: &[Extremes]) -> Result<()> {
        let clearances = self.active.clearances(extremes);
        let mut counts = [clearances.iter().filter(|&&clearance| clearance > 0.0).count(), clearances.len()]
            .map(|count| count as f64);
        self.source.team().sum(&mut counts)?;
        let [clear, all] = counts;
        self.wasted += self.round_cost * clear / all;
        if 4.0 * clear < all || self.wasted < self.cache.price_of_shrinking((all - clear) as usize) {
            return Ok(());
        }
        let (leaving, staying): (Vec<usize>, Vec<usize>) = (0..clearances.len()).partition(|&at| clearances[at] > 0.0);
        self.record_scores()?;
        self.ledger.put_to_sleep(leaving.iter().map(|&position| self.active.rows[position]).collect());
        self.rearrange(&staying, &[])
    }

    fn holds(&self, row: u32) -> bool {
        self.source.held.own().contains(&self.ledger.problem.rows[row as usize])
    }

    /// Those of this rank's rows.
    fn positions_of(&self, set: &[u32]) -> Vec<usize> {
        set.iter().filter(|&&row| self.holds(row)).map(|&row| self.positions[row as usize] as usize).collect()
    }
}

/// All that the solver's loop knows of the rows. A round calls the three in order, and its working
/// set holds only rows that the round began with and rows with a free variable.
impl<T: Real> Gradient<'_, T> {
    /// Up to `count` violators, or none if the stopping rule holds on all rows.
    pub fn violators(&mut self, count: usize) -> Result<Option<Violators>> {
        let (mut leaders, team) = (self.leaders(count)?, self.source.team());
        let mut extremes = leaders.as_ref().unwrap_or(&self.active).joint_extremes(team)?;
        self.source.require_finite(&[gap(&extremes), self.travel])?;
        if gap(&extremes) <= self.tolerance() {
            let Some(all) = self.wake()? else { return Ok(None) };
            (extremes, leaders) = (all, None);
        } else if self.settings.shrinking && self.resident.is_none() {
            self.shrink(&extremes)?;
        }
        let complete = team.each(self.active.rows.len())?.iter().sum::<usize>() <= count.min(SOLVED_WHOLE);
        Ok(Some(Violators {
            rows: if complete {
                team.gather(self.active.rows.clone())?
            } else {
                leaders.as_ref().unwrap_or(&self.active).violators(&extremes, count, team)?
            },
            complete,
            gap: gap(&extremes),
            tolerance: self.tolerance(),
        }))
    }

    /// Gives the first rank's `problem` the kernel matrix, scores and variables of the rows in `set`,
    /// which it first puts in the order of their ranks.
    pub fn sub_matrix(&mut self, set: &mut Vec<u32>, problem: &mut SubProblem<T>) -> Result<()> {
        let team = self.source.team();
        set.retain(|&row| self.holds(row));
        let positions = self.positions_of(set);
        *set = team.gather(std::mem::take(set))?;
        let scores = team.gather(positions.iter().map(|&position| self.active.scores()[position]).collect())?;
        problem.reset(scores, set.iter().flat_map(|&row| self.ledger.problem.of_row(row)).copied().collect());
        match &mut self.resident {
            Some(resident) => {
                resident.sub_matrix(&positions, &mut problem.matrix_rows()).map(|scores| problem.scores = scores)
            }
            None => self.cache.sub_matrix(&self.ledger.data_rows(set), &positions, &mut problem.matrix_rows()),
        }
    }

    /// Gives the rows in `set` these variables, and updates the scores.
    pub fn apply(&mut self, set: &[u32], variables: &[Variable]) -> Result<()> {
        let per_row = self.ledger.problem.per_row();
        let (positions, mut changes) = (self.positions_of(set), Vec::new());
        for (&row, variables) in set.iter().zip(variables.chunks_exact(per_row)) {
            self.ledger.problem.variables[row as usize * per_row..][..per_row].copy_from_slice(variables);
            if self.holds(row) {
                self.active.set(self.positions[row as usize] as usize, variables);
            }
            let now = coefficient(variables);
            let before = std::mem::replace(&mut self.ledger.coefficients[row as usize], now);
            changes.push(now - before);
            self.squares += now * now - before * before;
            self.travel += (now - before).abs();
        }
        if let Some(resident) = &mut self.resident {
            return resident.apply(&positions, &self.active.targets(positions.iter().copied()), &changes);
        }
        let (moved, changes): (Vec<u32>, Vec<f64>) =
            self.ledger.data_rows(set).into_iter().zip(changes).filter(|row| row.1 != 0.0).unzip();
        self.round_cost = self.cache.add_weighted(&moved, &changes, self.active.scores())?;
        Ok(())
    }
}
