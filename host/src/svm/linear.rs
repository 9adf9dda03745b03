//! The linear kernel's special case: a function's support vectors sum to one weight vector.

use rayon::prelude::*;

use super::model::{Model, vectors_in};
use crate::Result;
use crate::data::{Frame, Holding, Origin, SparseRows};

/// Coefficients whose sum is below this share of their sizes were meant to sum to 0.
const BALANCED: f64 = 1e-11;

/// `w·origin`: what training in a shifted frame leaves out of every score.
pub(super) fn score_of_origin(held: Holding, terms: &[(u32, f64)]) -> Result<f64> {
    let own = terms.iter().filter(|term| held.own().contains(&term.0));
    let mut weights = held.points.combine(own.map(|term| (term.0 - held.own().start, term.1)));
    held.team.sum(&mut weights)?;
    Ok(held.points.frame().origin().map(|(column, shift)| weights[column] * shift).sum())
}

/// The weight vector of each function. It is summed about the vectors' centre, because the rounding
/// in the coefficients would otherwise be multiplied by the square of any offset.
pub(super) fn weight_vectors(model: &Model) -> Result<SparseRows> {
    let frame = Frame::new(&[model.vectors.view()], Origin::Centre)?;
    let points = vectors_in(model.vectors.view(), &frame)?;
    let of_function = |terms: Vec<(u32, f64)>| {
        let mut weights = points.combine(terms.iter().copied());
        let (sum, size) = terms.iter().fold((0.0, 0.0), |(sum, size), term| (sum + term.1, size + term.1.abs()));
        if f64::abs(sum) > BALANCED * size {
            frame.origin().for_each(|(column, shift)| weights[column] += sum * shift);
        }
        let stored = weights.into_iter().enumerate().filter(|entry| entry.1 != 0.0);
        let mut entries: Vec<_> = stored.map(|(column, weight)| (frame.feature(column), weight)).collect();
        entries.sort_by_key(|entry| entry.0);
        entries
    };
    let mut vectors = SparseRows::default();
    let all: Vec<_> = model.machine.terms().into_par_iter().map(of_function).collect();
    all.into_iter().for_each(|entries| vectors.push(entries));
    Ok(vectors)
}
