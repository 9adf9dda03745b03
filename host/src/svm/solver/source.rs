//! Where the solver's kernel values come from. Each rank computes them for the rows that it holds.

use ndarray::{Axis, aview_mut1, aview1};

use crate::data::{Holding, Points};
use crate::device::{Kernel, KernelBlocks, Loaded, Real, Resident};
use crate::{Error, Interrupt, Result, Team};

/// Above this cost, using a value twice on the host beats computing it twice.
const WORTH_MIRRORING: f64 = 20.0;

/// The rows and the queries of a block that is mirrored.
const STRIP: usize = 256;
const SLAB: usize = 3072;

/// One kernel on one data set, in one number type.
#[derive(Clone, Copy)]
pub struct Source<'a, T> {
    pub blocks: &'a dyn KernelBlocks<T>,
    pub held: Holding<'a>,
    pub kernel: Kernel,
}

impl<'a, T: Real> Source<'a, T> {
    pub fn team(&self) -> &'a Team {
        self.held.team
    }

    pub fn points(&self) -> &'a Points<'a> {
        self.held.points
    }

    /// Those of `rows` that this rank holds.
    pub fn load(&self, rows: &[u32]) -> Result<Box<dyn Loaded<T> + 'a>> {
        self.blocks.load(self.points(), &self.held.places(rows), self.kernel)
    }

    /// A device that keeps the scores takes no queries from other ranks.
    pub fn resident(&self, rows: &[u32], cache_bytes: usize) -> Result<Option<Box<dyn Resident<T> + 'a>>> {
        match self.team().is_alone() {
            true => self.blocks.resident(self.points(), rows, self.kernel, cache_bytes),
            false => Ok(None),
        }
    }

    /// Whether a weighted sum costs about as much as one query.
    pub fn collapses(&self) -> bool {
        self.kernel == Kernel::Linear && self.blocks.collapses_linear_sums()
    }

    /// The rough cost of one value in a weighted sum.
    pub fn cost(&self) -> f64 {
        self.blocks.cost(self.points()) / if self.collapses() { self.blocks.batch() as f64 } else { 1.0 }
    }

    /// For each of `rows`, its kernel values with `queries` times `weights`, summed.
    pub fn weighted_sums(&self, rows: &[u32], queries: &[u32], weights: &[f64]) -> Result<Vec<f64>> {
        let mut sums = self.held_sums(rows, queries, weights)?;
        self.team().sum(&mut sums)?;
        Ok(sums)
    }

    /// The same for the rows that this rank holds, and 0 for the others. Ranks may name different `rows`.
    pub fn held_sums(&self, rows: &[u32], queries: &[u32], weights: &[f64]) -> Result<Vec<f64>> {
        let (places, room, own) = (self.held.places(rows), self.held.room(), self.held.own());
        let (mut sums, at_a_time) = (vec![0.0; places.len()], self.points().rows_per_pass().max(1024));
        for (queries, weights) in queries.chunks(room).zip(weights.chunks(room)) {
            self.held.invite(queries)?.with(queries, |queries| {
                places.chunks(at_a_time).zip(sums.chunks_mut(at_a_time)).try_for_each(|(places, sums)| {
                    Interrupt::check()?;
                    let (weights, sums) = (aview1(weights).insert_axis(Axis(1)), aview_mut1(sums).insert_axis(Axis(0)));
                    self.blocks.load(self.points(), places, self.kernel)?.add_weighted(queries, weights, sums)
                })
            })?;
        }
        if places.len() == rows.len() {
            return Ok(sums);
        }
        let mut sums = sums.into_iter();
        Ok(rows.iter().map(|row| own.contains(row).then(|| sums.next()).flatten().unwrap_or(0.0)).collect())
    }

    /// [`Self::weighted_sums`] of `rows` with themselves. Costly values are computed on one side of
    /// the diagonal only.
    pub fn own_sums(&self, rows: &[u32], weights: &[f64]) -> Result<Vec<f64>> {
        if self.cost() < WORTH_MIRRORING || rows.len() <= STRIP {
            return self.weighted_sums(rows, rows, weights);
        }
        // Each rank cuts its rows into strips. Of two strips, one's rank computes their block.
        let own: Vec<u32> = (0..rows.len() as u32).filter(|&at| self.held.own().contains(&rows[at as usize])).collect();
        let lengths = self.team().each(own.len())?;
        let (mut rest, mut strips, mut first_own) = (&self.team().gather(own.clone())?[..], Vec::new(), 0);
        for (rank, length) in lengths.into_iter().enumerate() {
            first_own = if rank == self.team().rank() { strips.len() } else { first_own };
            strips.extend(rest.split_off(..length).unwrap_or_default().chunks(STRIP));
        }
        let pick = |places: &[u32]| places.iter().map(|&at| rows[at as usize]).collect::<Vec<_>>();
        let (mut sums, mut block) = (vec![0.0; rows.len()], vec![T::default(); STRIP * SLAB.min(rows.len())]);
        let numbered: Vec<(usize, &[u32])> = strips.into_iter().enumerate().collect();
        for visiting in numbered.chunks(self.held.room() / STRIP) {
            let guests = self.held.invite(&visiting.iter().flat_map(|strip| pick(strip.1)).collect::<Vec<_>>())?;
            for (number, strip) in (first_own..).zip(own.chunks(STRIP)) {
                let is_ours = |other: usize| other == number || (other > number) == ((other + number) % 2 == 1);
                let met = visiting.iter().filter(|other| is_ours(other.0));
                let met: Vec<(u32, bool)> =
                    met.flat_map(|&(other, places)| places.iter().map(move |&at| (at, other != number))).collect();
                let strip_weights: Vec<f64> = strip.iter().map(|&at| weights[at as usize]).collect();
                let (loaded, mut strip_sums) = (self.load(&pick(strip))?, vec![0.0; strip.len()]);
                for queries in met.chunks(SLAB) {
                    Interrupt::check()?;
                    let mut out: Vec<_> = block.chunks_mut(strip.len()).take(queries.len()).collect();
                    guests
                        .with(&queries.iter().map(|query| rows[query.0 as usize]).collect::<Vec<_>>(), |queries| {
                            loaded.block(queries, &mut out)
                        })?;
                    for (&(query, is_mirrored), values) in queries.iter().zip(out) {
                        let mut mirrored = 0.0;
                        for ((sum, weight), &value) in strip_sums.iter_mut().zip(&strip_weights).zip(&*values) {
                            *sum += weights[query as usize] * value.into();
                            mirrored += weight * value.into();
                        }
                        sums[query as usize] += if is_mirrored { mirrored } else { 0.0 };
                    }
                }
                strip.iter().zip(strip_sums).for_each(|(&at, sum)| sums[at as usize] += sum);
            }
        }
        self.team().sum(&mut sums)?;
        Ok(sums)
    }

    pub fn require_finite(&self, scores: &[f64]) -> Result<()> {
        match scores.iter().all(|score| score.is_finite()) {
            true => Ok(()),
            false => Err(Error::Overflow),
        }
    }
}
