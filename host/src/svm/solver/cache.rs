//! Kernel rows against the active rows: computed by the device, and kept while that pays.
//!
//! Every rank keeps the same rows, each with its values against the active rows that the rank holds.

use ndarray::{Axis, aview_mut1, aview1};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Source;
use crate::Result;
use crate::data::Guests;
use crate::device::{Loaded, Real};
use crate::parallel::{for_each_task, items_per_task};
use crate::vector::widest;

/// Storing a value and reading it again costs about as much as computing one of this cost.
pub const WORTH_KEEPING: f64 = 5.0;

struct Kept<T> {
    values: Vec<T>,
    last_used: u64,
}

/// The kernel matrix of the active rows. Rows have the data set's numbers, and a *position* is a
/// place among this rank's active rows.
pub struct KernelCache<'a, T> {
    source: Source<'a, T>,
    /// This rank's active rows.
    rows: Vec<u32>,
    /// The active rows of all ranks, and the most that one has.
    all: usize,
    longest: usize,
    loaded: Box<dyn Loaded<T> + 'a>,
    kept: FxHashMap<u32, Kept<T>>,
    /// The rows of the working set that were not kept when its round began.
    guests: Guests<'a>,
    /// The most values to keep.
    budget: usize,
    clock: u64,
}

impl<'a, T: Real> KernelCache<'a, T> {
    pub fn new(source: Source<'a, T>, bytes: usize) -> Result<Self> {
        let bytes = source.team().each(bytes)?.into_iter().min().unwrap_or(0);
        let budget = if source.cost() > WORTH_KEEPING { bytes / size_of::<T>() } else { 0 };
        let (loaded, guests) = (source.load(&[])?, source.held.invite(&[])?);
        Ok(Self {
            source,
            rows: Vec::new(),
            all: 0,
            longest: 0,
            loaded,
            kept: FxHashMap::default(),
            guests,
            budget,
            clock: 0,
        })
    }

    /// The most rows to keep.
    fn capacity(&self) -> usize {
        self.budget / self.longest.max(1)
    }

    /// The rough cost of [`Self::rearrange`] down to `staying` rows on all ranks. The values dropped
    /// count for half, since the rows that leave must be brought up to date later.
    pub fn price_of_shrinking(&self, staying: usize) -> f64 {
        let for_each_kept = 2.0 * staying as f64 + 0.5 * (self.all - staying) as f64 * self.source.cost();
        staying as f64 * self.source.points().reading_cost() + self.kept.len() as f64 * for_each_kept
    }

    /// Makes the active rows those at the rising positions `staying`, followed by the rows `joining`.
    pub fn rearrange(&mut self, staying: &[usize], joining: &[u32]) -> Result<()> {
        // Freed first, so that two copies of the data never exist together.
        self.loaded = self.source.load(&[])?;
        let (team, mut stays) = (self.source.team(), staying.iter().copied().peekable());
        let leaving = (0..self.rows.len()).filter(|position| stays.next_if_eq(position).is_none());
        let leaving = leaving.map(|position| self.rows[position]).filter(|row| self.kept.contains_key(row));
        team.gather(leaving.collect())?.iter().for_each(|row| _ = self.kept.remove(row));
        self.rows = staying.iter().map(|&position| self.rows[position]).chain(joining.iter().copied()).collect();
        let lengths = team.gather(vec![[self.rows.len(), joining.len()]])?;
        self.all = lengths.iter().map(|own| own[0]).sum();
        self.longest = lengths.iter().map(|own| own[0]).max().unwrap_or(0);
        self.evict_down_to(self.capacity());

        let mut kept: Vec<_> = self.kept.iter_mut().map(|(&row, kept)| (row, &mut kept.values)).collect();
        kept.sort_unstable_by_key(|kept| kept.0);
        let per_task = items_per_task(kept.len(), 2.0 * staying.len() as f64);
        kept.par_iter_mut().with_min_len(per_task).for_each(|(_, values)| {
            let mut gathered = Vec::with_capacity(self.rows.len());
            gathered.extend(staying.iter().map(|&position| values[position]));
            gathered.resize(self.rows.len(), T::default());
            **values = gathered;
        });
        if lengths.iter().any(|own| own[1] > 0) && !kept.is_empty() {
            let loaded = self.source.load(joining)?;
            for kept in kept.chunks_mut(self.source.held.room()) {
                let (queries, mut tails): (Vec<_>, Vec<_>) =
                    kept.iter_mut().map(|(row, values)| (*row, &mut values[staying.len()..])).unzip();
                self.source.held.invite(&queries)?.with(&queries, |queries| block(&*loaded, queries, &mut tails))?;
            }
        }
        self.loaded = self.source.load(&self.rows)?;
        Ok(())
    }

    fn evict_down_to(&mut self, count: usize) {
        if self.kept.len() > count {
            let mut ages: Vec<_> = self.kept.iter().map(|(&row, kept)| (kept.last_used, row)).collect();
            ages.sort_unstable();
            ages[..ages.len() - count].iter().for_each(|age| _ = self.kept.remove(&age.1));
        }
    }

    /// Keeps `rows` of the working set, or as many of them as fit, and returns how many were new.
    fn fetch(&mut self, rows: &[u32]) -> Result<usize> {
        self.clock += 1;
        let mut missing = Vec::new();
        for &row in rows {
            match self.kept.get_mut(&row) {
                Some(kept) => kept.last_used = self.clock,
                None => missing.push(row),
            }
        }
        missing.truncate(self.capacity() - (rows.len() - missing.len()));
        if !missing.is_empty() {
            self.evict_down_to(self.capacity() - missing.len());
            let per_task = items_per_task(missing.len(), self.rows.len() as f64);
            let blank = |_| vec![T::default(); self.rows.len()];
            let mut fresh: Vec<_> = missing.par_iter().with_min_len(per_task).map(blank).collect();
            let mut out: Vec<_> = fresh.iter_mut().map(Vec::as_mut_slice).collect();
            self.guests.with(&missing, |queries| block(&*self.loaded, queries, &mut out))?;
            self.kept
                .extend(missing.iter().zip(fresh).map(|(&row, values)| (row, Kept { values, last_used: self.clock })));
        }
        Ok(missing.len())
    }

    /// Fills the first rank's `out` with the kernel matrix of `set`, whose rows come rank after rank.
    /// This rank's are at `positions`. Only the rows whose variables then move will be needed whole,
    /// so the others are not computed beyond this matrix.
    pub fn sub_matrix(&mut self, set: &[u32], positions: &[usize], out: &mut [&mut [T]]) -> Result<()> {
        let (team, held) = (self.source.team(), self.source.held);
        let not_kept =
            |cache: &Self| set.iter().copied().filter(|row| !cache.kept.contains_key(row)).collect::<Vec<_>>();
        self.guests = held.invite(&not_kept(self))?;
        if 2 * set.len() >= self.all {
            self.fetch(set)?;
        }
        // Each rank computes the columns of its own rows. The first rank's are in place.
        let widths = team.each(positions.len())?;
        let mut columns = vec![T::default(); if team.is_first() { 0 } else { set.len() * positions.len() }];
        let mut own: Vec<_> = match team.is_first() {
            true => out.iter_mut().map(|row| &mut row[..positions.len()]).collect(),
            false => columns.chunks_mut(positions.len().max(1)).collect(),
        };
        if !positions.is_empty() {
            self.fill_columns(set, positions, &not_kept(self), &mut own)?;
        }
        let columns = team.collect(columns)?;
        if !team.is_first() {
            return Ok(());
        }
        let (mut rest, mut start) = (&columns[..], widths[0]);
        for &width in &widths[1..] {
            out.iter_mut()
                .for_each(|row| row[start..][..width].copy_from_slice(rest.split_off(..width).unwrap_or_default()));
            start += width;
        }
        let (known, missing): (Vec<usize>, Vec<usize>) =
            (0..set.len()).partition(|&at| self.kept.contains_key(&set[at]));
        for strip in known.chunks(16) {
            for &at in &missing {
                strip.iter().for_each(|&other| out[at][other] = out[other][at]);
            }
        }
        Ok(())
    }

    /// The values of `set` against the rows at `positions`, but for those of a `missing` row against a kept one.
    fn fill_columns(&self, set: &[u32], positions: &[usize], missing: &[u32], out: &mut [&mut [T]]) -> Result<()> {
        let own_missing: Vec<usize> =
            (0..positions.len()).filter(|&at| !self.kept.contains_key(&self.rows[positions[at]])).collect();
        if !own_missing.is_empty() {
            let rows = out.iter_mut().zip(set).filter(|(_, row)| !self.kept.contains_key(row));
            let mut corner: Vec<_> = rows.map(|(row, _)| &mut row[..own_missing.len()]).collect();
            let own: Vec<u32> = own_missing.iter().map(|&at| self.rows[positions[at]]).collect();
            let loaded = self.guests.with(&own, |own| own.rows.to_vec());
            self.guests.with(missing, |queries| {
                self.source.blocks.load(queries.points, &loaded, self.source.kernel)?.block(queries, &mut corner)
            })?;
        }
        if missing.len() == set.len() {
            return Ok(());
        }
        // Read in rising order, a kept row is fetched ahead.
        let mut picks: Vec<(usize, usize)> = positions.iter().copied().zip(0..).collect();
        picks.sort_unstable();
        let per_task = items_per_task(out.len(), 8.0 * positions.len() as f64);
        out.par_iter_mut().zip(set).with_min_len(per_task).for_each(|(out, row)| match self.kept.get(row) {
            Some(kept) => {
                let (out, values) = (&mut **out, &kept.values[..]);
                picks.iter().for_each(|&(from, to)| out[to] = values[from])
            }
            None => own_missing.iter().enumerate().rev().for_each(|(from, &to)| out[to] = out[from]),
        });
        Ok(())
    }

    /// Adds `rows` of the working set, times `weights`, to `scores`, and returns the rough cost of the round.
    pub fn add_weighted(&mut self, rows: &[u32], weights: &[f64], scores: &mut [f64]) -> Result<f64> {
        let fetched = self.fetch(rows)?;
        let (mut known, mut queries, mut query_weights) = (Vec::new(), Vec::new(), Vec::new());
        for (&row, &weight) in rows.iter().zip(weights) {
            match self.kept.get(&row) {
                Some(kept) => known.push((&kept.values[..], weight)),
                None => {
                    queries.push(row);
                    query_weights.push(weight);
                }
            }
        }
        add_rows(&known, scores);
        if !queries.is_empty() && !scores.is_empty() {
            let (weights, sums) =
                (aview1(&query_weights).insert_axis(Axis(1)), aview_mut1(scores).insert_axis(Axis(0)));
            self.guests.with(&queries, |queries| self.loaded.add_weighted(queries, weights, sums))?;
        }
        let scans = 4.0;
        Ok(self.all as f64 * (scans + known.len() as f64 + (fetched + queries.len()) as f64 * self.source.cost()))
    }
}

/// A rank may have no row to compute.
fn block<T: Real>(loaded: &dyn Loaded<T>, queries: crate::data::Selection, out: &mut [&mut [T]]) -> Result<()> {
    if out.iter().all(|values| values.is_empty()) { Ok(()) } else { loaded.block(queries, out) }
}

fn add_rows<T: Real>(rows: &[(&[T], f64)], scores: &mut [f64]) {
    if rows.is_empty() {
        return;
    }
    // Long runs suit the prefetcher, and the scores of one still fit in the first-level cache.
    let per_task = items_per_task(scores.len(), rows.len() as f64).clamp(1024, 4096);
    for_each_task(scores.chunks_mut(per_task).enumerate().collect(), |(task, scores)| {
        let (start, (fours, rest)) = (task * per_task, rows.as_chunks::<4>());
        widest(
            #[inline(always)]
            || {
                for four in fours {
                    let [a, b, c, d] = four.map(|(row, _)| &row[start..][..scores.len()]);
                    for (at, score) in scores.iter_mut().enumerate() {
                        *score += (four[0].1 * a[at].into() + four[1].1 * b[at].into())
                            + (four[2].1 * c[at].into() + four[3].1 * d[at].into());
                    }
                }
                for (row, weight) in rest {
                    scores.iter_mut().zip(&row[start..]).for_each(|(score, &value)| *score += weight * value.into());
                }
            },
        );
    });
}
