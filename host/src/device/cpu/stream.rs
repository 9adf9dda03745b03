//! Queries, packed in chunks for streaming past panels.

use crate::data::{NonZeros, Points, Selection};
use crate::device::WEIGHTED_TERMS;
use crate::vector::Real;

/// Queries in a chunk: their tile of results takes half of the first-level cache.
pub(super) const CHUNK: usize = WEIGHTED_TERMS;

/// How queries are streamed. Columns go in stripes, so that the part of a panel that a stripe
/// meets stays in cache for the whole chunk.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    sparse: bool,
    /// The base-2 logarithm of a stripe's width.
    stripe_bits: u32,
}

impl Plan {
    /// Non-zeros only, in one stripe: the only way past a compressed panel.
    pub const UNSTRIPED: Self = Self { sparse: true, stripe_bits: u32::BITS };
    const DENSE: Self = Self { sparse: false, stripe_bits: 8 };

    /// The cheapest plan for rows like these.
    pub fn of(points: &Points) -> Self {
        let sparse = Self { sparse: true, stripe_bits: 7 };
        if super::panel::compresses(points) {
            Self::UNSTRIPED
        } else if sparse.cost::<f32>(points) < Self::DENSE.cost::<f32>(points) {
            sparse
        } else {
            Self::DENSE
        }
    }

    pub fn stripe(self) -> usize {
        1 << self.stripe_bits
    }

    fn stripes(self, points: &Points) -> usize {
        points.frame().width().div_ceil(self.stripe()).max(1)
    }

    /// Cycles for one kernel value, roughly, with 512-bit vectors.
    pub fn cost<T>(self, points: &Points) -> f64 {
        let product = if self.sparse {
            let per_value = if self.stripe_bits == u32::BITS { 8.0 } else { 3.5 };
            per_value * points.mean_row() + 20.0 * self.stripes(points) as f64
        } else {
            2.0 * points.frame().width() as f64
        };
        (product + 32.0) * size_of::<T>() as f64 / 256.0
    }

    /// Each stripe is summed apart, and then added to the tile.
    pub fn additions(self, points: &Points) -> usize {
        points.longest_row().min(self.stripe().saturating_add(self.stripes(points))) + 1
    }
}

pub(super) struct Chunk<T> {
    /// `q·q` of each query, times the kernel's factor.
    pub bias: Vec<T>,
    pub stripes: Vec<Stripe<T>>,
}

/// What the queries of a chunk hold in one stripe of columns.
pub(super) enum Stripe<T> {
    /// All values, query after query.
    Dense(Vec<T>),
    /// The non-zeros, with columns counted from the stripe's first, and where each query's end.
    Sparse { entries: Vec<(u32, T)>, ends: Vec<usize> },
}

impl<T: Real> Chunk<T> {
    pub fn new(queries: Selection, plan: Plan, norm_factor: f64, space: &mut NonZeros) -> Self {
        let (points, count) = (queries.points, queries.rows.len());
        let width_of = |stripe: usize| plan.stripe().min(points.frame().width() - stripe * plan.stripe());
        let expected = (1.25 * points.mean_row()) as usize * count / plan.stripes(points);
        let mut stripes: Vec<_> = (0..plan.stripes(points))
            .map(|stripe| match plan.sparse {
                true => Stripe::Sparse { entries: Vec::with_capacity(expected), ends: Vec::with_capacity(count) },
                false => Stripe::Dense(vec![T::default(); count * width_of(stripe)]),
            })
            .collect();
        for (query, &row) in queries.rows.iter().enumerate() {
            let (mut columns, mut values) = points.non_zeros(row, space);
            for (index, stripe) in stripes.iter_mut().enumerate() {
                let first = index * plan.stripe();
                let near = &columns[..columns.len().min(plan.stripe())];
                let inside = near.partition_point(|&column| (column as usize) < first + plan.stripe());
                let found = columns[..inside].iter().zip(values);
                let found = found.map(|(&column, &value)| (column - first as u32, T::round_from(value)));
                match stripe {
                    Stripe::Dense(all) => {
                        let own = &mut all[query * width_of(index)..];
                        found.for_each(|(column, value)| own[column as usize] = value);
                    }
                    Stripe::Sparse { entries, ends } => {
                        entries.extend(found);
                        ends.push(entries.len());
                    }
                }
                (columns, values) = (&columns[inside..], &values[inside..]);
            }
        }
        let bias = queries.rows.iter().map(|&row| T::round_from(norm_factor * points.norm(row))).collect();
        Self { bias, stripes }
    }
}
