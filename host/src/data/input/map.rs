//! A class for each point of a scene.

use std::io::{Cursor, Read};
use std::path::Path;

use super::arrays::open_grid;
use super::classes::fold;
use super::columns::table;
use super::dataset::{Dense, Places};
use super::format::Format;
use super::lists::column_of;
use super::plan::LABEL_NAMES;
use super::stream::Stream;
use super::{Schema, envi};
use crate::data::table::{Cell, Role, Table, TableOptions, Values, quoted};
use crate::{Error, Result};

/// More words than this are no classes.
const MOST_WORDS: usize = 4096;

/// Whether text has several columns is told by this much of it.
const HEAD: u64 = 1 << 16;

/// Reads a whole number for each point of a scene with these axes, from an array, an ENVI image or
/// text, in that shape or as one column. Of a table's columns it takes `column`, or the one called
/// `label` or `class`. A gap gives 0. Words are numbered as `schema` has them, and it learns new ones.
pub fn read_map(path: &Path, shape: &[usize], column: Option<&str>, schema: &mut Schema) -> Result<Vec<i32>> {
    let (values, places) = values(path, shape, column)?;
    let numbers = match values {
        Values::Numbers(_) if schema.classes.is_some() => {
            return Err(Error::input(path, None, "these classes are numbers, and the labels' are words"));
        }
        Values::Numbers(numbers) => Ok(numbers),
        Values::Text(texts) => texts
            .iter()
            .enumerate()
            .map(|(row, text)| number_of(text, schema).map_err(|cause| Error::Row { row, cause }))
            .collect(),
    };
    let whole = |(row, number): (usize, f64)| match number as i32 {
        class if f64::from(class) == number || number.is_nan() => Ok(class),
        _ => Err(Error::Row { row, cause: format!("a class must be a 32-bit whole number, not {number}") }),
    };
    numbers
        .and_then(|numbers| numbers.into_iter().enumerate().map(whole).collect())
        .map_err(|error| places.locate(path, error))
}

/// The number of a class that is given as a word.
fn number_of(word: &str, schema: &mut Schema) -> Result<f64, String> {
    match Cell::read(word) {
        Cell::Number(0.0, _) | Cell::Gap => return Ok(0.0),
        Cell::Number(..) => {
            return Err(format!("the class {} is a number, and others are words; write 0 for no class", quoted(word)));
        }
        _ => {}
    }
    let known = schema.classes.get_or_insert_default();
    let place = known
        .iter()
        .position(|known| known == word)
        .or_else(|| known.iter().position(|known| fold(known) == fold(word)));
    if place.is_none() && known.len() == MOST_WORDS {
        return Err(format!("the classes are over the limit of {MOST_WORDS} words"));
    }
    known.extend(place.is_none().then(|| word.to_owned()));
    Ok(place.map_or(known.len(), |place| place + 1) as f64)
}

fn check_shape(path: &Path, axes: &[usize], shape: &[usize]) -> Result<()> {
    let long = |axes: &[usize]| axes.iter().copied().filter(|&axis| axis != 1).collect::<Vec<_>>();
    if long(axes) == long(shape) || long(axes) == long(&[shape.iter().product()]) {
        return Ok(());
    }
    let hint = if long(axes).len() > 1 {
        "; the data's last axis is its bands, so a grey image needs one of length 1"
    } else {
        ""
    };
    let [found, wanted] = [axes, shape].map(|axes| axes.iter().map(usize::to_string).collect::<Vec<_>>().join(" × "));
    Err(Error::input(path, None, format!("{wanted} labels are expected, but it holds {found}{hint}")))
}

fn values(path: &Path, shape: &[usize], column: Option<&str>) -> Result<(Values, Places)> {
    let mut array = match envi::envi_files(path)? {
        Some(files) => Box::new(envi::open(files)?),
        None => match Stream::open(path)? {
            stream if matches!(stream.format, Format::Npy | Format::Hdf5) => open_grid(stream)?,
            stream => return of_text(stream, shape, column),
        },
    };
    check_shape(path, &array.axes(), shape)?;
    let values = match array.strings()? {
        Some(texts) => Values::Text(texts),
        None => Values::Numbers(match array.read(0, array.shape().0)? {
            Dense::Narrow(values) => values.iter().map(|&value| value.into()).collect(),
            Dense::Wide(values) => values.iter().copied().collect(),
        }),
    };
    Ok((values, Places::After(0)))
}

fn of_text(mut stream: Stream, shape: &[usize], column: Option<&str>) -> Result<(Values, Places)> {
    let mut head = Vec::new();
    stream.bytes.by_ref().take(HEAD).read_to_end(&mut head).map_err(Error::io(&stream.path))?;
    let is_grid =
        |line: &str| shape.len() > 1 && line.split_whitespace().filter(|word| Cell::read(word).is_number()).count() > 1;
    let has_columns =
        String::from_utf8_lossy(&head).lines().any(|line| line.trim().contains([',', ';', '\t']) || is_grid(line));
    stream.bytes = Box::new(Cursor::new(head).chain(stream.bytes));
    if !has_columns {
        return column_of(stream, shape.iter().product(), Role::Any, "label");
    }
    let mut table = table(Stream { format: Format::Table, ..stream }, TableOptions::default())?;
    let names: Vec<&str> = column.into_iter().chain(LABEL_NAMES).collect();
    let named = names.iter().find_map(|name| table.columns.iter().position(|own| own.name.eq_ignore_ascii_case(name)));
    let values = match named.or((table.columns.len() == 1).then_some(0)) {
        Some(column) => {
            check_shape(&table.path, &[table.rows()], shape).map(|()| table.columns.swap_remove(column).values)?
        }
        None if shape.len() == 1 => {
            return Err(Error::input(
                &table.path,
                None,
                "no column is called label or class, so name one with --label",
            ));
        }
        None => Values::Numbers(cells(&table, shape)?),
    };
    Ok((values, Places::After(0)))
}

/// Those of a table that is laid out like the image. A video's frames come one below the other.
fn cells(grid: &Table, shape: &[usize]) -> Result<Vec<f64>> {
    let numbers = grid.columns.iter().map(|column| match &column.values {
        Values::Numbers(numbers) => Ok(numbers),
        Values::Text(_) => Err(Error::input(&grid.path, None, "the classes of an image must be numbers")),
    });
    let numbers = numbers.collect::<Result<Vec<_>>>()?;
    if [grid.rows() * numbers.len(), numbers.len()] != [shape.iter().product(), shape[shape.len() - 1]] {
        let cause = format!(
            "it has {} rows of {} cells with a value, unlike the image; write 0 for no class",
            grid.rows(),
            numbers.len()
        );
        return Err(Error::input(&grid.path, None, cause));
    }
    Ok((0..grid.rows()).flat_map(|row| numbers.iter().map(move |column| column[row])).collect())
}
