//! The scores of all rows, and what each still lacks: the updates that it slept through, or the
//! digits that a narrow number type could not give.
//!
//! Every rank has all variables. Between two settlements, it follows only the scores of its own rows.

use super::Source;
use super::problem::{Problem, coefficient};
use super::slopes::{Extremes, Slopes};
use crate::Result;
use crate::device::Real;

/// Rows whose scores stopped following the solver at one moment.
struct Sleepers {
    rows: Vec<u32>,
    /// The rows that had a coefficient at that moment, and their coefficients.
    support: (Vec<u32>, Vec<f64>),
}

pub struct Ledger {
    pub problem: Problem,
    pub groups: usize,
    pub coefficients: Vec<f64>,
    pub scores: Vec<f64>,
    /// A bound on the error of each score, beyond binary64's own.
    doubts: Vec<f64>,
    sleepers: Vec<Sleepers>,
}

impl Ledger {
    /// Every row starts asleep since the time when all coefficients were 0.
    pub fn new(problem: Problem) -> Self {
        let zeros = vec![0.0; problem.rows.len()];
        Self {
            groups: problem.groups(),
            coefficients: problem.variables.chunks_exact(problem.per_row()).map(coefficient).collect(),
            sleepers: vec![Sleepers { rows: (0..zeros.len() as u32).collect(), support: Default::default() }],
            scores: zeros.clone(),
            doubts: zeros,
            problem,
        }
    }

    pub fn slopes(&self, rows: Vec<u32>) -> Slopes {
        Slopes::new(&self.problem, self.groups, rows, &self.scores)
    }

    pub fn data_rows(&self, rows: &[u32]) -> Vec<u32> {
        rows.iter().map(|&row| self.problem.rows[row as usize]).collect()
    }

    /// The scores of `rows` are up to date now, and will get no more updates. All ranks call it together.
    pub fn put_to_sleep(&mut self, rows: Vec<u32>) {
        let support = (0..).zip(self.coefficients.iter().copied()).filter(|term| term.1 != 0.0).unzip();
        self.sleepers.push(Sleepers { rows, support });
    }

    /// From now on, any score may be off by `doubt`.
    pub fn cast_doubt(&mut self, doubt: f64) {
        self.doubts.fill(doubt);
    }

    pub fn is_exact(&self, row: u32) -> bool {
        self.doubts[row as usize] == 0.0
    }

    /// Brings every score up to date, and recomputes the doubtful ones that could matter: those of
    /// support vectors, and of rows that their error could bring into a violation. Returns the
    /// extremes over all rows, and each row's clearance.
    pub fn settle<T: Real>(&mut self, source: Source<T>) -> Result<(Vec<Extremes>, Vec<f64>)> {
        for Sleepers { rows, support } in std::mem::take(&mut self.sleepers) {
            let mut changes = self.coefficients.clone();
            support.0.iter().zip(support.1).for_each(|(&row, then)| changes[row as usize] -= then);
            self.add_to_scores(source, &rows, &changes)?;
        }
        loop {
            self.share_scores(source)?;
            source.require_finite(&self.scores)?;
            let (mut suspects, extremes, clearances) = {
                let all = self.slopes((0..self.scores.len() as u32).collect());
                let extremes = all.extremes();
                let clearances = all.clearances(&extremes);
                (all.rows, extremes, clearances)
            };
            suspects.retain(|&row| {
                let (doubt, row) = (self.doubts[row as usize], row as usize);
                doubt > 0.0 && (clearances[row] <= doubt || self.coefficients[row] != 0.0)
            });
            if suspects.is_empty() {
                return Ok((extremes, clearances));
            }
            for &row in &suspects {
                (self.scores[row as usize], self.doubts[row as usize]) = (0.0, 0.0);
            }
            // A narrow run leaves every support vector in doubt, so they come all at once or not at all.
            let (support, others): (Vec<u32>, Vec<u32>) =
                suspects.iter().partition(|&&row| self.coefficients[row as usize] != 0.0);
            let weights: Vec<f64> = support.iter().map(|&row| self.coefficients[row as usize]).collect();
            let sums = source.own_sums(&self.data_rows(&support), &weights)?;
            support.iter().zip(sums).for_each(|(&row, sum)| self.scores[row as usize] = sum);
            self.add_to_scores(source, &others, &self.coefficients.clone())?;
        }
    }

    fn share_scores<T: Real>(&mut self, source: Source<T>) -> Result<()> {
        let foreign = self.scores.iter_mut().zip(&self.problem.rows).filter(|own| !source.held.own().contains(own.1));
        foreign.for_each(|own| *own.0 = 0.0);
        source.team().sum(&mut self.scores)
    }

    /// Adds to the scores of this rank's `rows` the kernel times `weights`, which has an entry for every row.
    fn add_to_scores<T: Real>(&mut self, source: Source<T>, rows: &[u32], weights: &[f64]) -> Result<()> {
        let terms = self.problem.rows.iter().zip(weights).filter(|term| *term.1 != 0.0);
        let (queries, weights): (Vec<u32>, Vec<f64>) = terms.unzip();
        if !queries.is_empty() && source.team().each(rows.len())?.iter().any(|&count| count > 0) {
            let sums = source.held_sums(&self.data_rows(rows), &queries, &weights)?;
            rows.iter().zip(sums).for_each(|(&row, sum)| self.scores[row as usize] += sum);
        }
        Ok(())
    }
}
