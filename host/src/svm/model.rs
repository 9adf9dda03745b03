//! A trained classifier, in LIBSVM's arrangement.

use std::ops::Range;

use ndarray::Array2;

use crate::data::{Frame, Points, Rows, SparseRows};
use crate::device::Kernel;
use crate::{Error, Result};

/// One classifier for each pair of classes, over shared support vectors.
///
/// Pairs run (0, 1), (0, 2), … (1, 2), …. A pair's decision value is its weighted sum of kernel
/// values less its `rho`, and a positive one votes for the pair's first class.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(super) kernel: Kernel,
    pub(super) labels: Vec<i32>,
    /// Support vectors in each class. They are stored class after class.
    pub(super) counts: Vec<usize>,
    pub(super) vectors: SparseRows,
    /// For each support vector, its coefficient against each other class, in their order.
    pub(super) coefficients: Array2<f64>,
    pub(super) rho: Vec<f64>,
    /// Whether the file that this came from had probability terms.
    pub(super) had_probabilities: bool,
}

impl Model {
    /// The kernel function.
    pub fn kernel(&self) -> Kernel {
        self.kernel
    }

    /// The classes' labels, in the model's order.
    pub fn labels(&self) -> &[i32] {
        &self.labels
    }

    /// The support vectors, class after class.
    pub fn support_vectors(&self) -> &SparseRows {
        &self.vectors
    }

    /// Whether the model's file had terms for probability estimates, which are not used.
    pub fn had_probabilities(&self) -> bool {
        self.had_probabilities
    }

    /// Where each class's support vectors lie.
    pub(super) fn class_ranges(&self) -> Vec<Range<usize>> {
        let (mut start, mut ranges) = (0, Vec::new());
        for count in &self.counts {
            ranges.push(start..start + count);
            start += count;
        }
        ranges
    }
}

/// The pairs among `classes` classes, in the model's order.
pub(super) fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |second| (first, second)))
}

/// The column that holds the coefficients of `class`'s vectors against `other`.
pub(super) fn column(class: usize, other: usize) -> usize {
    other - usize::from(other > class)
}

/// A model's vectors in a frame. An error about one must not pass for one about the user's rows.
pub(super) fn vectors_in<'a>(vectors: Rows<'a>, frame: &'a Frame) -> Result<Points<'a>> {
    Points::new(vectors, frame).map_err(|error| Error::Invalid(format!("the model's vectors: {error}")))
}
