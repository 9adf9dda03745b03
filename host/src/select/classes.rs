//! From labels to class numbers.

use super::Levels;
use crate::{Error, Result};

/// The most classes.
const MOST_CLASSES: usize = 1 << 16;

/// Each row's class, numbered from 0 by rising label.
pub fn classes(levels: &Levels, labels: &[f64]) -> Result<Vec<u32>> {
    if labels.len() != levels.rows {
        return Err(Error::Invalid(format!("there are {} rows but {} labels", levels.rows, labels.len())));
    } else if let Some(row) = labels.iter().position(|label| label.fract() != 0.0) {
        return Err(Error::Row { row, cause: format!("the class label {} is not a whole number", labels[row]) });
    }
    let mut known = labels.to_vec();
    known.sort_unstable_by(f64::total_cmp);
    known.dedup();
    match known.len() {
        1 => Err(Error::Invalid("all rows are of one class, so there is nothing to tell apart".into())),
        ..=MOST_CLASSES => Ok(labels.iter().map(|label| known.partition_point(|known| known < label) as u32).collect()),
        count => Err(Error::Invalid(format!("{count} classes are over the limit of {MOST_CLASSES}"))),
    }
}
