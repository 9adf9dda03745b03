//! The linear kernel's special case: a pair's support vectors sum to one weight vector.

use rayon::prelude::*;

use super::model::{Model, column, pairs, vectors_in};
use crate::Result;
use crate::data::{Frame, NonZeros, Origin, Points, SparseRows};

/// Coefficients whose sum is below this share of their sizes were meant to sum to 0.
const BALANCED: f64 = 1e-11;

/// `Σ coefficient · row`, in the points' frame.
fn combine(points: &Points, terms: &[(u32, f64)]) -> Vec<f64> {
    let (mut sum, mut space) = (vec![0.0; points.frame().width()], NonZeros::default());
    for &(row, coefficient) in terms {
        let (columns, values) = points.non_zeros(row, &mut space);
        columns.iter().zip(values).for_each(|(&column, value)| sum[column as usize] += coefficient * value);
    }
    sum
}

/// `w·origin`: what training in a shifted frame leaves out of every score.
pub(super) fn score_of_origin(points: &Points, terms: &[(u32, f64)]) -> f64 {
    let (weights, (columns, shifts)) = (combine(points, terms), points.frame().origin());
    columns.iter().zip(shifts).map(|(&column, shift)| weights[column as usize] * shift).sum()
}

/// The weight vector of each pair. It is summed about the vectors' centre, because the rounding
/// in the coefficients would otherwise be multiplied by the square of any offset.
pub(super) fn weight_vectors(model: &Model) -> Result<SparseRows> {
    let frame = Frame::new(&[model.vectors.view()], Origin::Centre)?;
    let (points, ranges) = (vectors_in(model.vectors.view(), &frame)?, model.class_ranges());
    let of_pair = |(first, second): (usize, usize)| {
        let of_class = |class: usize, other| {
            ranges[class].clone().map(move |row| (row as u32, model.coefficients[[row, column(class, other)]]))
        };
        let terms: Vec<_> =
            of_class(first, second).chain(of_class(second, first)).filter(|term| term.1 != 0.0).collect();
        let mut weights = combine(&points, &terms);
        let (sum, size) = terms.iter().fold((0.0, 0.0), |(sum, size), term| (sum + term.1, size + term.1.abs()));
        if f64::abs(sum) > BALANCED * size {
            let (columns, shifts) = frame.origin();
            columns.iter().zip(shifts).for_each(|(&column, shift)| weights[column as usize] += sum * shift);
        }
        let stored = weights.into_iter().enumerate().filter(|entry| entry.1 != 0.0);
        stored.map(|(column, weight)| (frame.feature(column), weight)).collect::<Vec<_>>()
    };
    let mut vectors = SparseRows::default();
    let all: Vec<_> = pairs(model.labels.len()).collect::<Vec<_>>().into_par_iter().map(of_pair).collect();
    all.into_iter().for_each(|entries| vectors.push(entries));
    Ok(vectors)
}
