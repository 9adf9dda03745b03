//! Kernel rows against the active rows: computed by the device, and kept while that pays.

use ndarray::{ArrayView2, ArrayViewMut2, Axis, aview_mut1, aview1};
use rayon::prelude::*;

use super::Source;
use crate::Result;
use crate::device::{Loaded, Real};
use crate::parallel::{for_each_task, items_per_task};
use crate::vector::widest;

/// Storing a value and reading it again costs about as much as computing one of this cost.
pub const WORTH_KEEPING: f64 = 5.0;

struct Kept<T> {
    values: Vec<T>,
    last_used: u64,
}

/// The kernel matrix of the active rows. Rows are named by their position among them.
pub struct KernelCache<'a, T> {
    source: Source<'a, T>,
    /// The active rows, as the data set numbers them.
    rows: Vec<u32>,
    loaded: Box<dyn Loaded<T> + 'a>,
    kept: Vec<Option<Box<Kept<T>>>>,
    kept_count: usize,
    /// The most values to keep.
    budget: usize,
    clock: u64,
}

impl<'a, T: Real> KernelCache<'a, T> {
    pub fn new(source: Source<'a, T>, bytes: usize) -> Result<Self> {
        let budget = if source.cost() > WORTH_KEEPING { bytes / size_of::<T>() } else { 0 };
        Ok(Self {
            source,
            rows: Vec::new(),
            loaded: source.load(&[])?,
            kept: Vec::new(),
            kept_count: 0,
            budget,
            clock: 0,
        })
    }

    /// The most rows to keep.
    fn capacity(&self) -> usize {
        self.budget / self.rows.len().max(1)
    }

    fn data_rows(&self, positions: impl IntoIterator<Item = usize>) -> Vec<u32> {
        positions.into_iter().map(|position| self.rows[position]).collect()
    }

    /// The rough cost of [`Self::rearrange`] down to `staying` rows. The values dropped count for
    /// half, since the rows that leave must be brought up to date later.
    pub fn price_of_shrinking(&self, staying: usize) -> f64 {
        let for_each_kept = 2.0 * staying as f64 + 0.5 * (self.rows.len() - staying) as f64 * self.source.cost();
        staying as f64 * self.source.points.reading_cost() + self.kept_count as f64 * for_each_kept
    }

    /// Makes the active rows those at the positions `staying`, followed by the data rows `joining`.
    pub fn rearrange(&mut self, staying: &[usize], joining: &[u32]) -> Result<()> {
        // Freed first, so that two copies of the data never exist together.
        self.loaded = self.source.load(&[])?;
        self.rows = [&self.data_rows(staying.iter().copied()), joining].concat();
        self.kept = staying.iter().map(|&position| self.kept[position].take()).collect();
        self.kept.resize_with(self.rows.len(), || None);
        self.kept_count = self.kept.iter().flatten().count();
        self.evict_down_to(self.capacity());
        let queries = self.data_rows((0..staying.len()).filter(|&position| self.kept[position].is_some()));
        let mut kept: Vec<_> = self.kept.iter_mut().flatten().map(|kept| &mut kept.values).collect();
        let per_task = items_per_task(kept.len(), 2.0 * staying.len() as f64);
        kept.par_iter_mut().with_min_len(per_task).for_each(|values| {
            let mut gathered = Vec::with_capacity(self.rows.len());
            gathered.extend(staying.iter().map(|&position| values[position]));
            gathered.resize(self.rows.len(), T::default());
            **values = gathered;
        });
        if !joining.is_empty() && !kept.is_empty() {
            let mut tails: Vec<_> = kept.iter_mut().map(|values| &mut values[staying.len()..]).collect();
            self.source.load(joining)?.block(self.source.points.select(&queries), &mut tails)?;
        }
        self.loaded = self.source.load(&self.rows)?;
        Ok(())
    }

    fn evict_down_to(&mut self, count: usize) {
        if self.kept_count > count {
            let mut kept: Vec<_> = self.kept.iter_mut().filter(|kept| kept.is_some()).collect();
            kept.sort_by_key(|kept| kept.as_ref().map(|kept| kept.last_used));
            kept[..self.kept_count - count].iter_mut().for_each(|kept| **kept = None);
            self.kept_count = count;
        }
    }

    /// Keeps the rows at `positions`, or as many of them as fit, and returns how many were new.
    fn fetch(&mut self, positions: &[usize]) -> Result<usize> {
        self.clock += 1;
        let mut missing = Vec::new();
        for &position in positions {
            match &mut self.kept[position] {
                Some(kept) => kept.last_used = self.clock,
                None => missing.push(position),
            }
        }
        missing.truncate(self.capacity() - (positions.len() - missing.len()));
        if !missing.is_empty() {
            self.evict_down_to(self.capacity() - missing.len());
            let per_task = items_per_task(missing.len(), self.rows.len() as f64);
            let blank = |_| vec![T::default(); self.rows.len()];
            let mut fresh: Vec<_> = missing.par_iter().with_min_len(per_task).map(blank).collect();
            let mut out: Vec<_> = fresh.iter_mut().map(Vec::as_mut_slice).collect();
            self.loaded.block(self.source.points.select(&self.data_rows(missing.iter().copied())), &mut out)?;
            for (&position, values) in missing.iter().zip(fresh) {
                self.kept[position] = Some(Box::new(Kept { values, last_used: self.clock }));
            }
            self.kept_count += missing.len();
        }
        Ok(missing.len())
    }

    /// Fills `out` with the kernel matrix of the rows at `positions`. Only the rows whose variables
    /// then move will be needed whole, so the others are not computed beyond this matrix.
    pub fn sub_matrix(&mut self, positions: &[usize], out: &mut [&mut [T]]) -> Result<()> {
        if 2 * positions.len() >= self.rows.len() {
            self.fetch(positions)?;
        }
        let (known, missing): (Vec<usize>, Vec<usize>) =
            (0..positions.len()).partition(|&at| self.kept[positions[at]].is_some());
        let queries = self.data_rows(missing.iter().map(|&at| positions[at]));
        if !queries.is_empty() {
            let rows = out.iter_mut().zip(positions).filter(|(_, position)| self.kept[**position].is_none());
            let mut corner: Vec<_> = rows.map(|(row, _)| &mut row[..queries.len()]).collect();
            self.source.load(&queries)?.block(self.source.points.select(&queries), &mut corner)?;
        }
        if known.is_empty() {
            return Ok(());
        }
        // Read in rising order, a kept row is fetched ahead.
        let mut picks: Vec<(usize, usize)> = positions.iter().copied().zip(0..).collect();
        picks.sort_unstable();
        let per_task = items_per_task(out.len(), 8.0 * positions.len() as f64);
        out.par_iter_mut().zip(positions).with_min_len(per_task).for_each(|(row, &position)| {
            match &self.kept[position] {
                Some(kept) => {
                    let (row, values) = (&mut **row, &kept.values[..]);
                    picks.iter().for_each(|&(from, to)| row[to] = values[from])
                }
                None => missing.iter().enumerate().rev().for_each(|(from, &to)| row[to] = row[from]),
            }
        });
        for strip in known.chunks(16) {
            for &at in &missing {
                strip.iter().for_each(|&other| out[at][other] = out[other][at]);
            }
        }
        Ok(())
    }

    /// Adds the rows at `positions`, times `weights`, to `scores`, and returns the rough cost.
    pub fn add_weighted(&mut self, positions: &[usize], weights: &[f64], scores: &mut [f64]) -> Result<f64> {
        let fetched = self.fetch(positions)?;
        let (mut known, mut queries, mut query_weights) = (Vec::new(), Vec::new(), Vec::new());
        for (&position, &weight) in positions.iter().zip(weights) {
            match &self.kept[position] {
                Some(kept) => known.push((&kept.values[..], weight)),
                None => {
                    queries.push(self.rows[position]);
                    query_weights.push(weight);
                }
            }
        }
        add_rows(&known, scores);
        if !queries.is_empty() {
            let weights: ArrayView2<f64> = aview1(&query_weights).insert_axis(Axis(1));
            let sums: ArrayViewMut2<f64> = aview_mut1(scores).insert_axis(Axis(0));
            self.loaded.add_weighted(self.source.points.select(&queries), weights, sums)?;
        }
        Ok(self.rows.len() as f64 * (known.len() as f64 + (fetched + queries.len()) as f64 * self.source.cost()))
    }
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
