//! Labels from a column of numbers or words.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::{Labels, Schema};
use crate::data::table::{Cell, Role, Texts, Values, quoted};
use crate::{Error, Result};

/// The most words that can be classes.
const MOST_WORDS: usize = 1 << 16;

/// Turns one file's labels into numbers.
pub struct Labeller {
    /// How the next labels are to be read. Once there has been a word, numbers are words too.
    pub role: Role,
    /// The labels so far that were taken as numbers.
    numbers: usize,
    /// Each word's position among the schema's classes.
    positions: HashMap<String, usize>,
    /// The same by [`fold`].
    folded: HashMap<String, usize>,
    /// The first two spellings that were taken for one class, if the user has yet to hear of them.
    pub note: Option<String>,
}

impl Labeller {
    /// `known` is the schema of the data set that this one is read like.
    pub fn new(labels: Labels, known: Option<&Schema>) -> Self {
        let classes = known.and_then(|schema| schema.classes.as_deref());
        let role = match (classes, known, labels) {
            (Some(_), ..) => Role::KnownClasses,
            (None, None, Labels::Classes) => Role::Classes,
            _ => Role::Numbers,
        };
        let positions: HashMap<String, usize> = classes.unwrap_or_default().iter().cloned().zip(0..).collect();
        let folded = classes.unwrap_or_default().iter().map(|class| fold(class)).zip(0..).collect();
        Self { role, numbers: 0, positions, folded, note: None }
    }

    /// The labels. New words are added to `schema`. An error is about a row.
    pub fn labels(&mut self, values: Values, schema: &mut Schema) -> Result<Vec<f64>> {
        let texts = match values {
            Values::Text(texts) => texts,
            Values::Numbers(numbers) if self.role == Role::KnownClasses => {
                let mut texts = Texts::default();
                numbers.iter().for_each(|number| texts.push(&number.to_string()));
                texts
            }
            Values::Numbers(numbers) => {
                self.numbers += numbers.len();
                return numbers.iter().position(|label| label.is_nan()).map_or(Ok(numbers), |row| Err(missing(row)));
            }
        };
        if self.role == Role::Numbers || self.numbers > 0 {
            let row = texts.iter().position(|text| Cell::read(text) == Cell::Word).unwrap_or(0);
            let mut cause = format!("the label {} is not a number", quoted(texts.first_word()));
            if self.role == Role::Classes {
                cause += &format!(", as the first {} are; if it is a class, move one of its rows up", self.numbers);
            }
            return Err(Error::Row { row, cause });
        }
        let classes = schema.classes.get_or_insert_default();
        let label = |(row, text)| self.position(row, text, classes).map(|position| (position + 1) as f64);
        let labels = texts.iter().enumerate().map(label).collect::<Result<Vec<_>>>()?;
        let is_first = std::mem::replace(&mut self.role, Role::KnownClasses) == Role::Classes;
        match stray_word(classes, &labels).filter(|_| is_first) {
            Some(row) => {
                let word = quoted(&classes[labels[row] as usize - 1]);
                Err(Error::Row { row, cause: format!("the label {word} is not a number, as most others are") })
            }
            None => Ok(labels),
        }
    }

    fn position(&mut self, row: usize, text: &str, classes: &mut Vec<String>) -> Result<usize> {
        if let Some(&position) = self.positions.get(text) {
            return Ok(position);
        }
        if is_missing(text) {
            return Err(missing(row));
        }
        if self.positions.len() >= MOST_WORDS {
            return Err(Error::Row {
                row,
                cause: format!("the labels hold more words than the limit of {MOST_WORDS}"),
            });
        }
        let position = *self.folded.entry(fold(text)).or_insert(classes.len());
        match classes.get(position) {
            None => classes.push(text.into()),
            Some(class) => {
                _ = self.note.get_or_insert(format!("{} counts as the class {}", quoted(text), quoted(class)))
            }
        }
        self.positions.insert(text.into(), position);
        Ok(position)
    }
}

/// Whether no row has a label, as in a file whose labels are still to be filled in.
pub fn are_all_missing(values: &Values) -> bool {
    match values {
        Values::Numbers(numbers) => numbers.iter().all(|label| label.is_nan()),
        Values::Text(texts) => texts.iter().all(is_missing),
    }
}

/// "None" stands for a gap among numbers, but is a class beside "mild" and "severe".
fn is_missing(text: &str) -> bool {
    Cell::read(text) == Cell::Gap && !text.eq_ignore_ascii_case("none")
}

fn missing(row: usize) -> Error {
    Error::Row { row, cause: "the label is missing".into() }
}

/// The row of a word that occurs once among labels that are mostly numbers: a slip, and not a class.
fn stray_word(classes: &[String], labels: &[f64]) -> Option<usize> {
    let mut counts = vec![0; classes.len()];
    labels.iter().for_each(|&label| counts[label as usize - 1] += 1);
    let is_number = |class: &usize| Cell::read(&classes[*class]).is_number();
    let numbers: usize = (0..classes.len()).filter(is_number).map(|class| counts[class]).sum();
    let stray = (0..classes.len()).find(|class| counts[*class] == 1 && !is_number(class));
    let stray = stray.filter(|_| 2 * numbers >= labels.len())?;
    labels.iter().position(|&label| label as usize == stray + 1)
}

/// What is left of a word without the ways in which one person types it differently from another.
/// Case tells apart letters and genotypes, so one or two characters keep it.
pub fn fold(word: &str) -> String {
    let normal: String = word.nfkc().collect();
    let bare = normal.trim_end_matches('.');
    if bare.chars().count() <= 2 { bare.into() } else { bare.to_lowercase() }
}
