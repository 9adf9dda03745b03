//! A class for each point of a scene.

use std::path::Path;

use super::arrays::{column_of, open_grid};
use super::classes::fold;
use super::columns::table;
use super::dataset::{Dense, Places};
use super::format::Format;
use super::stream::Stream;
use super::{Schema, envi};
use crate::data::table::{Cell, Role, TableOptions, Values};
use crate::{Error, Result};

/// More words than this are no classes.
const MOST_WORDS: usize = 4096;

/// Reads a whole number for each point of a scene with these axes, from an array, an ENVI image or
/// text, in that shape or as one column. A gap gives 0. Words are numbered as `schema` has them,
/// and it learns those that are new.
pub fn read_map(path: &Path, shape: &[usize], schema: &mut Schema) -> Result<Vec<i32>> {
    let (values, places) = values(path, shape)?;
    let mut class = |word: &str| {
        let known = schema.classes.get_or_insert_default();
        let place = known.iter().position(|known| known == word);
        let place = place.or_else(|| known.iter().position(|known| fold(known) == fold(word))).unwrap_or(known.len());
        known.extend((place == known.len() && place < MOST_WORDS).then(|| word.to_owned()));
        if place < MOST_WORDS { place as f64 + 1.0 } else { f64::INFINITY }
    };
    let numbers = match values {
        Values::Numbers(numbers) => numbers,
        Values::Text(texts) => texts
            .iter()
            .map(|text| if text == "0" || Cell::read(text) == Cell::Gap { 0.0 } else { class(text) })
            .collect(),
    };
    let whole = |(row, number): (usize, f64)| match number as i32 {
        class if f64::from(class) == number || number.is_nan() => Ok(class),
        _ => Err(Error::Row {
            row,
            cause: format!("a class must be a 32-bit whole number or one of {MOST_WORDS} words, not {number}"),
        }),
    };
    numbers.into_iter().enumerate().map(whole).collect::<Result<_>>().map_err(|error| places.locate(path, error))
}

fn values(path: &Path, shape: &[usize]) -> Result<(Values, Places)> {
    let points: usize = shape.iter().product();
    let check = |axes: &[usize]| {
        let long = |axes: &[usize]| axes.iter().copied().filter(|&axis| axis != 1).collect::<Vec<_>>();
        let [found, wanted] =
            [axes, shape].map(|axes| axes.iter().map(usize::to_string).collect::<Vec<_>>().join(" × "));
        let hint = if shape.len() > 1 { "; the data's last axis is taken for its bands" } else { "" };
        match long(axes) == long(shape) || long(axes) == long(&[points]) {
            true => Ok(()),
            false => Err(Error::input(path, None, format!("{wanted} labels are expected, but it holds {found}{hint}"))),
        }
    };
    let mut array = match envi::envi_files(path)? {
        Some(files) => Box::new(envi::open(files)?),
        None => match Stream::open(path)? {
            stream if matches!(stream.format, Format::Npy | Format::Hdf5) => open_grid(stream)?,
            stream if stream.format == Format::Table && shape.len() > 1 => {
                let grid = table(stream, TableOptions::default())?;
                let numbers = grid.columns.iter().map(|column| match &column.values {
                    Values::Numbers(numbers) => Ok(numbers),
                    Values::Text(_) => Err(Error::input(path, None, "the classes of an image must be numbers")),
                });
                let numbers = numbers.collect::<Result<Vec<_>>>()?;
                // A video's frames come one below the other.
                if [grid.rows() * numbers.len(), numbers.len()] != [points, shape[shape.len() - 1]] {
                    check(&[grid.rows(), numbers.len()])?;
                }
                let cells = (0..grid.rows()).flat_map(|row| numbers.iter().map(move |column| column[row]));
                return Ok((Values::Numbers(cells.collect()), Places::After(0)));
            }
            stream => return column_of(stream, points, Role::Any, "label"),
        },
    };
    check(&array.axes())?;
    let values = match array.strings()? {
        Some(texts) => Values::Text(texts),
        None => Values::Numbers(match array.read(0, array.shape().0)? {
            Dense::Narrow(values) => values.iter().map(|&value| value.into()).collect(),
            Dense::Wide(values) => values.iter().copied().collect(),
        }),
    };
    Ok((values, Places::After(0)))
}
