//! How features become the columns that devices see: their numbering and their origin.

use std::sync::Arc;

use super::{Bands, Rows, SparseRows};
use crate::{Error, Result};

/// Rows sampled to place the origin. Any typical value serves, so a few are enough.
const SAMPLE: usize = 63;

/// Rows sampled for the bands, where most values are not stored and so a rare column must be told
/// from a common one.
const SPARSE_SAMPLE: usize = 511;

/// Feature numbers up to this serve as columns as they are, however few of them are in use.
const ALWAYS_DIRECT: usize = 1 << 14;

/// A value too large to square must be refused in its own row, not passed on to the others.
const LARGEST_SHIFT: f64 = 1e140;

/// Where a frame puts the origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Values stay as they are.
    Zero,
    /// Each column that nearly every row stores is shifted by its median. Distances are unchanged,
    /// but `x·x − 2 q·x + q·q` no longer cancels on a large offset, and a column that mostly holds
    /// one value (as scaling to [−1, 1] makes of a sparse one) becomes sparse.
    Centre,
}

/// The numbering and origin shared by all [`Points`](super::Points) that meet in a kernel block.
///
/// A feature's *rank* counts the frame's features below it, and its *column* is its place in the [`Bands`].
#[derive(Clone, Debug)]
pub struct Frame {
    /// The features in use, rising, if they are too scattered to serve as columns themselves.
    features: Option<Vec<u32>>,
    first_feature: u32,
    width: usize,
    /// The ranks of the shifted features, rising, and what is subtracted from each.
    shifted: Vec<u32>,
    shifts: Vec<f64>,
    bands: Bands,
    /// None if every feature's column is its rank.
    order: Option<Arc<Order>>,
}

/// How the bands rearrange the features.
#[derive(Debug)]
pub(super) struct Order {
    /// The column of each rank.
    pub columns: Vec<u32>,
    /// The rank of each column.
    pub ranks: Vec<u32>,
}

impl Frame {
    /// A frame that holds every feature of `sets`, with the origin taken from the first of them.
    pub fn new(sets: &[Rows], origin: Origin) -> Result<Self> {
        let last_feature = sets.iter().map(Rows::last_feature).max().unwrap_or(0);
        if sets.iter().any(|rows| rows.len() > u32::MAX as usize) || last_feature > u32::MAX as usize {
            return Err(Error::Invalid(format!("a data set may have at most {} rows and features", u32::MAX)));
        }
        let stored: usize = sets.iter().map(Rows::stored).sum();
        let features = (last_feature > ALWAYS_DIRECT.max(stored)).then(|| features_in_use(sets));
        let first_feature = u32::from(!sets.iter().any(Rows::has_feature_zero));
        let width = features.as_ref().map_or(last_feature + 1 - first_feature as usize, Vec::len);
        let (shifted, shifts, bands) = Default::default();
        let mut frame = Self { features, first_feature, width, shifted, shifts, bands, order: None };
        let none = SparseRows::default();
        let rows = sets.first().copied().unwrap_or(none.view());
        let sparse = rows.stored() < rows.len().saturating_mul(width) / 8;
        let sampled = rows.len().min(if sparse { SPARSE_SAMPLE } else { SAMPLE });
        let mut counts = vec![0; width];
        frame.for_each_sample(rows, sampled, |column, _| counts[column] += 1);
        if origin == Origin::Centre {
            frame.centre_on(rows, sampled, &mut counts);
        }
        let (bands, columns) = Bands::new(&counts, sampled, rows.len());
        frame.bands = bands;
        if !columns.is_sorted() {
            let mut ranks = counts;
            (0..).zip(&columns).for_each(|(rank, &column)| ranks[column as usize] = rank);
            frame.order = Some(Arc::new(Order { columns, ranks }));
        }
        Ok(frame)
    }

    /// Whether it is plain that every feature of `rows` has a column.
    pub fn holds(&self, rows: Rows) -> bool {
        self.features.is_none()
            && rows.last_feature() < self.width + self.first_feature as usize
            && (self.first_feature == 0 || !rows.has_feature_zero())
    }

    /// Whether `rows` lie in memory just as the frame shows them, but for their zeros.
    #[inline]
    pub(super) fn shows_as_stored(&self, rows: Rows) -> bool {
        let is_plain = self.shifted.is_empty() && self.order.is_none() && self.features.is_none();
        matches!(rows, Rows::Dense64(array) if is_plain && array.ncols() == self.width && array.strides()[1] == 1)
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The origin's non-zero coordinates: columns, and their values.
    pub fn origin(&self) -> impl Iterator<Item = (usize, f64)> {
        let column = |&rank: &u32| self.order().map_or(rank, |order| order.columns[rank as usize]) as usize;
        self.shifted.iter().map(column).zip(self.shifts.iter().copied())
    }

    /// The same by rising rank.
    pub(super) fn shifts(&self) -> (&[u32], &[f64]) {
        (&self.shifted, &self.shifts)
    }

    /// The rank of each column, unless that is the column itself.
    pub(crate) fn ranks(&self) -> Option<&[u32]> {
        self.order().map(|order| &order.ranks[..])
    }

    pub(super) fn order(&self) -> Option<&Order> {
        self.order.as_deref()
    }

    /// The columns by how full they are, as a sample of the first set shows them.
    pub fn bands(&self) -> &Bands {
        &self.bands
    }

    /// The feature number of a column.
    pub fn feature(&self, column: usize) -> u32 {
        let rank = self.order().map_or(column as u32, |order| order.ranks[column]);
        self.features.as_ref().map_or(rank + self.first_feature, |used| used[rank as usize])
    }

    /// Turns feature numbers into ranks, in place.
    #[inline(always)]
    pub(super) fn renumber(&self, features: &mut [u32]) {
        match &self.features {
            None => features.iter_mut().for_each(|feature| *feature -= self.first_feature),
            Some(used) => {
                for feature in features {
                    *feature = used.partition_point(|other| other < feature) as u32;
                }
            }
        }
    }

    /// Visits the rank and value of each non-zero in `count` evenly spaced rows.
    fn for_each_sample(&self, rows: Rows, count: usize, mut visit: impl FnMut(usize, f64)) {
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        for sample in 0..count {
            rows.read(sample * rows.len() / count, &mut columns, &mut values);
            self.renumber(&mut columns);
            let non_zeros = columns.iter().zip(&values).filter(|entry| *entry.1 != 0.0);
            non_zeros.for_each(|(&column, &value)| visit(column as usize, value));
        }
    }

    /// `counts` are each column's non-zeros in the sample, before and then after the shift.
    fn centre_on(&mut self, rows: Rows, sampled: usize, counts: &mut [u32]) {
        // A counting sort by column. Each column's end moves up from its start as it is filled.
        let (mut ends, mut total) = (Vec::with_capacity(counts.len()), 0);
        for &count in &*counts {
            ends.push(total);
            total += count as usize;
        }
        let mut sorted = vec![0.0; total];
        self.for_each_sample(rows, sampled, |column, value| {
            sorted[ends[column]] = value;
            ends[column] += 1;
        });
        for ((index, end), count) in (0..).zip(ends).zip(counts) {
            let column = &mut sorted[end - *count as usize..end];
            if 2 * column.len() < sampled.max(1) {
                continue;
            }
            let zeros = sampled - column.len();
            let median = *column.select_nth_unstable_by(column.len() / 2, f64::total_cmp).1;
            let ties = column.iter().filter(|&&value| value == median).count();
            if median.abs() < LARGEST_SHIFT && (zeros * 10 <= sampled || ties > 2 * zeros) {
                self.shifted.push(index);
                self.shifts.push(median);
                *count = (sampled - ties) as u32;
            }
        }
    }
}

fn features_in_use(sets: &[Rows]) -> Vec<u32> {
    let (mut used, mut features, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for rows in sets {
        for row in 0..rows.len() {
            rows.read(row, &mut features, &mut values);
            used.extend_from_slice(&features);
        }
    }
    used.sort_unstable();
    used.dedup();
    used
}
