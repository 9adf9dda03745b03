//! A table of small codes, in blocks of columns.

use ndarray::{ArrayView2, s};
use rayon::prelude::*;

use super::block::{Block, WIDTH};
use super::cutting::MOST_DISCRETE;
use crate::vector::widest;
use crate::{Error, Result, memory};

/// The most columns.
const MOST_COLUMNS: usize = 1 << 27;

/// Discrete features. Two rows have the same code in a column if they have the same value, or the same bin.
pub struct Levels {
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) blocks: Vec<Block>,
    /// Columns that are never chosen, rising.
    pub(super) excluded: Vec<usize>,
    /// The rows that [`Self::push_bytes`] has had.
    filled: usize,
}

impl Levels {
    /// A table of zeros, unless it has no cells or too many.
    pub fn new(rows: usize, columns: usize) -> Result<Self> {
        let shape = format!("{rows} rows of {columns} features");
        if rows == 0 || columns == 0 {
            return Err(Error::Invalid(format!("there is nothing to choose from in {shape}")));
        } else if columns > MOST_COLUMNS || rows > u32::MAX as usize {
            return Err(Error::Invalid(format!("{shape} are over the limit of {} rows of {MOST_COLUMNS}", u32::MAX)));
        } else if rows as u64 * columns as u64 / 8 > memory::free() {
            return Err(Error::Invalid(format!("{shape} take a bit each, which is more than the free memory")));
        }
        Ok(Self {
            rows,
            columns,
            blocks: vec![Block::new(rows); columns.div_ceil(WIDTH)],
            excluded: Vec::new(),
            filled: 0,
        })
    }

    /// The number of features.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Takes the next rows, whose bytes are their codes. Returns whether they still have so few
    /// different values that they count as discrete.
    ///
    /// # Panics
    /// If the rows are more than are left, of another width, or not each in one piece of memory.
    pub fn push_bytes(&mut self, bytes: ArrayView2<u8>) -> bool {
        assert!(bytes.ncols() == self.columns && self.filled + bytes.nrows() <= self.rows);
        let (first, columns) = (self.filled, self.columns);
        self.filled += bytes.nrows();
        self.blocks.par_iter_mut().enumerate().all(|(index, block)| {
            let part = bytes.slice(s![.., index * WIDTH..columns.min((index + 1) * WIDTH)]);
            widest(
                #[inline(always)]
                || {
                    let mut padded = [0; WIDTH];
                    for (row, codes) in (first..).zip(part.rows()) {
                        let codes = codes.to_slice().expect("a row is in one piece");
                        block.set_row(
                            row,
                            codes.first_chunk().unwrap_or_else(|| {
                                padded[..codes.len()].copy_from_slice(codes);
                                &padded
                            }),
                        );
                    }
                },
            );
            block.levels() <= MOST_DISCRETE
        })
    }

    /// The code of a row in a column.
    pub fn code(&self, row: usize, column: usize) -> u8 {
        self.blocks[column / WIDTH].code(row, column % WIDTH)
    }
}
