//! LIBSVM's text format: on each line a label, then `index:value` pairs.
//!
//! Comments after `#`, empty lines, `qid:` tokens, a byte-order mark, any line ending and unsorted
//! indices are accepted. Index 0 is a feature like any other.

mod blocks;
mod parse;
mod write;

use std::fs::File;
use std::path::{Path, PathBuf};

pub(crate) use blocks::read_lines;
pub(crate) use parse::quote;
pub(crate) use write::{push_number, write_lines};

use super::SparseRows;
use crate::{Error, Result};

/// The rows of a file, each with its label.
#[derive(Clone, Debug)]
pub struct Labelled {
    /// The features.
    pub rows: SparseRows,
    /// The number that starts each row.
    pub labels: Vec<f64>,
    path: PathBuf,
    lines: Vec<usize>,
}

/// Reads a whole file, on all cores. It must hold at least one row.
pub fn read(path: &Path) -> Result<Labelled> {
    let file = File::open(path).map_err(Error::io(path))?;
    let size = file.metadata().map_err(Error::io(path))?.len();
    let parsed = read_lines(path, file, size, 1, 0)?;
    if parsed.lines.is_empty() {
        return Err(Error::input(path, None, "the file holds no rows"));
    }
    Ok(Labelled { rows: parsed.rows, labels: parsed.leading, path: path.into(), lines: parsed.lines })
}

impl Labelled {
    /// The labels as classes, which model files hold as 32-bit integers.
    pub fn classes(&self) -> Result<Vec<i32>> {
        let class = |(row, &label): (usize, &f64)| {
            let cause = if label.fract() != 0.0 {
                format!("the class label {label} is not a whole number; real-valued targets call for regression (-s 3)")
            } else if label != f64::from(label as i32) {
                format!("the class label {label} is outside the range {} to {}", i32::MIN, i32::MAX)
            } else {
                return Ok(label as i32);
            };
            Err(self.locate(Error::Row { row, cause }))
        };
        self.labels.iter().enumerate().map(class).collect()
    }

    /// Turns an error about one of these rows into one that names its file and line.
    pub fn locate(&self, error: Error) -> Error {
        match error {
            Error::Row { row, cause } => Error::input(&self.path, self.lines.get(row).copied(), cause),
            other => other,
        }
    }
}
