//! Loaded rows, side by side: a panel gives each of its rows one lane of a line of vectors, and
//! has a line for each column.

use crate::data::{NonZeros, Points, Selection};
use crate::vector::{Aligned, Real};

/// Vectors in a line.
pub(super) const LINE: usize = 4;

/// Rows sparser than this stay compressed, and are spread into lines only while they are in use.
const LEAST_DENSITY: f64 = 0.1;

/// The same for data sets of at most this many cells, whose zeros cost little memory.
const SMALL_CELLS: usize = 1 << 24;
const LEAST_SMALL_DENSITY: f64 = 0.03;

pub(super) struct Panel<T> {
    /// `x·x` of each row, times the kernel's factor.
    pub bias: Aligned<T>,
    pub values: Values<T>,
}

pub(super) enum Values<T> {
    Lines(Aligned<T>),
    Compressed(Compressed<T>),
}

pub(super) struct Compressed<T> {
    /// The columns that any of the rows stores. The one at position `p` gets line `p + 1`.
    columns: Vec<u32>,
    /// Each value and its place among the lines.
    entries: Vec<(usize, T)>,
}

impl<T: Real> Compressed<T> {
    /// Adds each row's dot product with `vector` to its total. There is one for each lane.
    pub fn add_dots(&self, vector: &[f64], totals: &mut [f64]) {
        let factors: Vec<f64> =
            [0.0].into_iter().chain(self.columns.iter().map(|&column| vector[column as usize])).collect();
        // The lanes are a power of two, and a row's entries lie together.
        let (shift, mask) = (totals.len().ilog2(), totals.len() - 1);
        for row in self.entries.chunk_by(|a, b| a.0 & mask == b.0 & mask) {
            totals[row[0].0 & mask] +=
                row.iter().map(|&(place, value)| factors[place >> shift] * value.into()).sum::<f64>();
        }
    }
}

/// Whether panels of these points are kept compressed.
pub(super) fn compresses(points: &Points) -> bool {
    let width = points.frame().width();
    let least = if width.saturating_mul(points.len()) <= SMALL_CELLS { LEAST_SMALL_DENSITY } else { LEAST_DENSITY };
    width > 64 && points.mean_row() < least * width as f64
}

impl<T: Real> Panel<T> {
    /// Packs at most `lanes` rows; the lanes left over hold zeros.
    pub fn new(
        chosen: Selection,
        lanes: usize,
        norm_factor: f64,
        space: &mut NonZeros,
        spread: &mut Spread<T>,
    ) -> Self {
        let points = chosen.points;
        let mut bias = Aligned::zeroed(lanes);
        for (bias, &row) in bias.iter_mut().zip(chosen.rows) {
            *bias = T::round_from(norm_factor * points.norm(row));
        }
        if compresses(points) {
            return Self { bias, values: Values::Compressed(spread.compress(chosen, lanes, space)) };
        }
        let mut storage = Aligned::zeroed(points.frame().width() * lanes);
        let lines = &mut storage[..];
        for (lane, &row) in chosen.rows.iter().enumerate() {
            let (columns, values) = points.non_zeros(row, space);
            for (&column, &value) in columns.iter().zip(values) {
                lines[column as usize * lanes + lane] = T::round_from(value);
            }
        }
        Self { bias, values: Values::Lines(storage) }
    }
}

/// A thread's space for one compressed panel at a time.
pub(super) struct Spread<T> {
    /// The line of each column. Line 0 holds zeros, and serves all columns that the panel lacks.
    line_of: Vec<u32>,
    /// The columns whose line is not 0.
    columns: Vec<u32>,
    lines: Aligned<T>,
}

impl<T: Real> Spread<T> {
    pub fn new() -> Self {
        Self { line_of: Vec::new(), columns: Vec::new(), lines: Aligned::zeroed(0) }
    }

    fn clear(&mut self, width: usize) {
        if self.line_of.len() != width {
            self.line_of = vec![0; width];
        }
        for column in self.columns.drain(..) {
            self.line_of[column as usize] = 0;
        }
    }

    fn compress(&mut self, chosen: Selection, lanes: usize, space: &mut NonZeros) -> Compressed<T> {
        self.clear(chosen.points.frame().width());
        let mut entries = Vec::new();
        for (lane, &row) in chosen.rows.iter().enumerate() {
            let (columns, values) = chosen.points.non_zeros(row, space);
            entries.extend(columns.iter().zip(values).map(|(&column, &value)| {
                let line = &mut self.line_of[column as usize];
                if *line == 0 {
                    self.columns.push(column);
                    *line = self.columns.len() as u32;
                }
                (*line as usize * lanes + lane, T::round_from(value))
            }));
        }
        entries.shrink_to_fit();
        Compressed { columns: self.columns.clone(), entries }
    }

    /// The panel's lines, and the line of each of `width` columns.
    pub fn open(&mut self, panel: &Compressed<T>, width: usize, lanes: usize) -> (&[T], &[u32]) {
        self.clear(width);
        self.columns.extend_from_slice(&panel.columns);
        for (line, &column) in (1..).zip(&panel.columns) {
            self.line_of[column as usize] = line;
        }
        let len = (panel.columns.len() + 1) * lanes;
        if self.lines.len() < len {
            self.lines = Aligned::zeroed(len + len / 4);
        }
        let lines = &mut self.lines[..len];
        lines.fill(T::default());
        for &(place, value) in &panel.entries {
            lines[place] = value;
        }
        (lines, &self.line_of)
    }
}
