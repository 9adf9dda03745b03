//! How features become the columns that devices see: their numbering and their origin.

use super::Rows;
use crate::{Error, Result};

/// Rows sampled to place the origin. Any typical value serves, so a few are enough.
const SAMPLE: usize = 63;

/// Feature numbers up to this serve as columns as they are, however few of them are in use.
const ALWAYS_DIRECT: usize = 1 << 20;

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
#[derive(Clone, Debug)]
pub struct Frame {
    /// The features in use, rising, if they are too scattered to serve as columns themselves.
    features: Option<Vec<u32>>,
    first_feature: u32,
    width: usize,
    /// The shifted columns, rising, and what is subtracted from each.
    shifted: Vec<u32>,
    shifts: Vec<f64>,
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
        let mut frame = Self { features, first_feature, width, shifted: Vec::new(), shifts: Vec::new() };
        if let (Origin::Centre, Some(rows)) = (origin, sets.first()) {
            frame.centre_on(rows);
        }
        Ok(frame)
    }

    /// Whether it is plain that every feature of `rows` has a column.
    pub fn holds(&self, rows: Rows) -> bool {
        self.features.is_none()
            && rows.last_feature() < self.width + self.first_feature as usize
            && (self.first_feature == 0 || !rows.has_feature_zero())
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The origin's non-zero coordinates: rising columns, and their values.
    pub fn origin(&self) -> (&[u32], &[f64]) {
        (&self.shifted, &self.shifts)
    }

    /// The feature number of a column.
    pub fn feature(&self, column: usize) -> u32 {
        self.features.as_ref().map_or(column as u32 + self.first_feature, |used| used[column])
    }

    /// Turns feature numbers into columns, in place.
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

    fn centre_on(&mut self, rows: &Rows) {
        let count = rows.len().min(SAMPLE);
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        let mut for_each_sample = |visit: &mut dyn FnMut(&[u32], &[f64])| {
            for sample in 0..count {
                rows.read(sample * rows.len() / count, &mut columns, &mut values);
                self.renumber(&mut columns);
                visit(&columns, &values);
            }
        };
        // A counting sort by column. Each column's end moves up from its start as it is filled.
        let mut ends = vec![0; self.width];
        for_each_sample(&mut |columns, _| columns.iter().for_each(|&column| ends[column as usize] += 1));
        let mut sorted = vec![0.0; ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start))];
        for_each_sample(&mut |columns, values| {
            for (&column, &value) in columns.iter().zip(values) {
                sorted[ends[column as usize]] = value;
                ends[column as usize] += 1;
            }
        });
        let mut start = 0;
        for (index, end) in (0..).zip(ends) {
            let column = &mut sorted[std::mem::replace(&mut start, end)..end];
            if 2 * column.len() < count.max(1) {
                continue;
            }
            let zeros = count - column.iter().filter(|&&value| value != 0.0).count();
            let median = *column.select_nth_unstable_by(column.len() / 2, f64::total_cmp).1;
            let ties = column.iter().filter(|&&value| value == median).count();
            if median != 0.0 && median.abs() < LARGEST_SHIFT && (zeros * 10 <= count || ties > 2 * zeros) {
                self.shifted.push(index);
                self.shifts.push(median);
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
