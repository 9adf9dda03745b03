//! LIBSVM's model files: a header of named fields, `SV`, a line for each support vector, and then
//! millrace's [`notes`].

mod header;
mod notes;
mod read;
mod write;

use super::Kind;

/// The names of the types, in the order of [`Kind::ALL`].
const KIND_NAMES: [&str; Kind::ALL.len()] = ["c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"];

/// The header field of a model whose rows must be scaled first. LIBSVM refuses a field that it does
/// not know, where it would otherwise skip the ranges and predict on unscaled rows.
const SCALED: &str = "millrace_scaled";
