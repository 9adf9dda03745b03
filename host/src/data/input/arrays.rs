//! An array as dense rows, with labels from one of its columns or from another file.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use ndarray::Array2;

use super::batches::RowSource;
use super::classes::Labeller;
use super::dataset::{Dense, Features, Places};
use super::format::Format;
use super::plan::Plan;
use super::stream::Stream;
use super::{Dataset, InputOptions, Schema};
use crate::data::table::{Cell, Names, Role, Texts, Values, quoted};
use crate::{Error, Result, Team};

/// A text file of labels may have this many bytes for each row, and this many more.
const LABEL_BYTES: u64 = 256;
const SPARE_BYTES: u64 = 1 << 16;

const LARGEST_WEIGHT: f64 = 1e100;

/// Rows and columns of numbers in a file.
pub trait Array {
    fn path(&self) -> &Path;

    /// Neither is 0.
    fn shape(&self) -> (usize, usize);

    /// All the axes in the file, of which those before the last make up the rows.
    fn axes(&self) -> Vec<usize> {
        <[usize; 2]>::from(self.shape()).into()
    }

    /// Whether the rows may be read in any order.
    fn can_seek(&self) -> bool {
        true
    }

    /// The columns' names and the label's column, if the file has them.
    fn names(&self) -> Option<(&[String], Option<usize>)> {
        None
    }

    /// The values of a column, as words if they stand for any.
    fn spell(&self, _column: usize, values: Vec<f64>) -> Values {
        Values::Numbers(values)
    }

    /// Readings start at a multiple of this many rows, and end at one or at the last row.
    fn rows_together(&self) -> usize {
        1
    }

    /// `count` rows from `first` on, which is where the last reading ended unless it [can seek](Self::can_seek).
    fn read(&mut self, first: usize, count: usize) -> Result<Dense>;

    /// Whether the values are `i8` and not `u8`, if they are bytes.
    fn has_signed_bytes(&self) -> Option<bool> {
        None
    }

    /// [`Self::read`] for some columns of values that are bytes, with each row in one piece.
    fn bytes(&mut self, _first: usize, _count: usize, _columns: Range<usize>) -> Result<Array2<u8>> {
        Err(Error::input(self.path(), None, "the values are not bytes"))
    }

    /// Each row's label, if the file has them beside the array.
    fn labels(&self) -> Result<Option<Vec<f64>>> {
        Ok(None)
    }

    /// All the values, if they are strings.
    fn strings(&mut self) -> Result<Option<Texts>> {
        Ok(None)
    }
}

/// The rows and columns of an array with these axes. Too many rows saturate.
pub fn plane(axes: &[usize]) -> [usize; 2] {
    match *axes {
        [] => [1, 1],
        [rows] => [rows, 1],
        [ref leading @ .., columns] => {
            [leading.iter().fold(1, |rows: usize, &axis| rows.saturating_mul(axis)), columns]
        }
    }
}

/// An array of any number of axes.
pub fn open_grid<'a>(stream: Stream<'a>) -> Result<Box<dyn Array + Send + 'a>> {
    #[cfg(feature = "hdf5")]
    if stream.format == Format::Hdf5 {
        return super::hdf5::array(stream);
    }
    Ok(Box::new(super::npy::open(stream)?))
}

/// An array of one axis or two.
pub fn open_array<'a>(stream: Stream<'a>) -> Result<Box<dyn Array + Send + 'a>> {
    open_grid(stream).and_then(flat)
}

pub fn flat<'a>(array: Box<dyn Array + Send + 'a>) -> Result<Box<dyn Array + Send + 'a>> {
    match array.axes().len() {
        axes @ 3.. => {
            Err(Error::input(array.path(), None, format!("the array has {axes} axes; reshape it to rows and columns")))
        }
        _ => Ok(array),
    }
}

pub struct ArrayRows<'a> {
    array: Box<dyn Array + Send + 'a>,
    /// The rows still to come.
    left: Range<usize>,
    /// The label's column, and the features' if they are not all.
    label: Option<usize>,
    features: Option<Vec<usize>>,
    /// Every row's label, if they come from another file.
    labels: Option<Vec<f64>>,
    labeller: Labeller,
    schema: Schema,
}

impl<'a> ArrayRows<'a> {
    pub fn new(array: Box<dyn Array + Send + 'a>, options: &InputOptions, known: Option<&Schema>) -> Result<Self> {
        let (columns, mut schema) = (array.shape().1, known.cloned().unwrap_or_default());
        let (mut label, mut features) = (None, None);
        if known.is_none()
            || options.label.is_some()
            || !options.ignore.is_empty()
            || schema.columns.is_some()
            || array.names().is_some()
        {
            let positions: Vec<String> = (1..=columns).map(|position| position.to_string()).collect();
            let (names, own_label) = array.names().unwrap_or((&positions, None));
            let names = Names { names, path: array.path() };
            let has_header = names.names.first().is_some_and(|name| name.parse::<usize>().is_err());
            let mut plan = Plan::new(names, has_header, options, &schema)?;
            // The file's own labels are no feature, even where others take their place.
            let is_wanted = options.label.is_none() && options.labels_file.is_none() && !options.no_label;
            plan.label = own_label.filter(|own| is_wanted && !plan.ignored.contains(own)).or(plan.label);
            plan.ignored.extend(own_label);
            let chosen = plan.features.clone().unwrap_or_else(|| plan.others(columns).collect());
            plan.settle(names, &chosen, &mut schema)?;
            (label, features) = (plan.label, Some(chosen).filter(|chosen| !chosen.iter().copied().eq(0..columns)));
        }
        let mut labeller = Labeller::new(options.labels, known);
        let labels = labels_of(&*array, options, &mut labeller, &mut schema)?;
        if options.require_labels && !options.no_label && label.is_none() && labels.is_none() {
            let cause = "an array has no labels; give their file with --labels, or their column with --label";
            return Err(Error::input(array.path(), None, cause));
        }
        Ok(Self { left: 0..array.shape().0, array, label, features, labels, labeller, schema })
    }
}

impl RowSource for ArrayRows<'_> {
    fn keep_share(&mut self, team: &Team) -> bool {
        // Words in a column are numbered as they appear.
        let can = self.array.can_seek() && (self.label.is_none() || self.array.names().is_none());
        if can {
            self.left = team.share(self.left.end);
        }
        can
    }

    fn read(&mut self, bytes: usize) -> Result<Option<Dataset>> {
        let (columns, done, together) = (self.array.shape().1, self.left.start, self.array.rows_together());
        let count = ((bytes / size_of::<f32>() / columns).max(together) / together * together).min(self.left.len());
        if count == 0 {
            return Ok(None);
        }
        let (features, places) = (self.array.read(done, count)?, Places::After(done));
        self.left.start += count;
        let (path, chosen) = (self.array.path(), self.features.as_deref());
        let column = self.label.map(|label| features.column(label).map(|values| self.array.spell(label, values)));
        let labels = column.map(|values| self.labeller.labels(values?, &mut self.schema)).transpose();
        let labels = labels.map_err(|error| places.locate(path, error))?;
        let features = match features {
            Dense::Narrow(array) => select(array, chosen).map(Dense::Narrow),
            Dense::Wide(array) => select(array, chosen).map(Dense::Wide),
        };
        Ok(Some(Dataset {
            features: Features::Dense(features.map_err(|error| places.locate(path, error))?),
            labels: labels.or_else(|| Some(self.labels.as_ref()?[done..done + count].to_vec())),
            schema: self.schema.clone(),
            notes: Vec::from_iter(self.labeller.note.take()),
            path: path.into(),
            places,
        }))
    }
}

/// The labels of an array that are not among its columns.
pub fn labels_of(
    array: &dyn Array,
    options: &InputOptions,
    labeller: &mut Labeller,
    schema: &mut Schema,
) -> Result<Option<Vec<f64>>> {
    match &options.labels_file {
        Some(path) => read_labels(path, array.shape().0, labeller, schema).map(Some),
        None if options.no_label || options.label.is_some() => Ok(None),
        None => {
            let labels = array.labels()?.map(|labels| labeller.labels(Values::Numbers(labels), schema)).transpose();
            labels.map_err(|error| Places::After(0).locate(array.path(), error))
        }
    }
}

pub fn read_labels(path: &Path, rows: usize, labeller: &mut Labeller, schema: &mut Schema) -> Result<Vec<f64>> {
    let (values, places) = column_of(Stream::open(path)?, rows, labeller.role, "label")?;
    labeller.labels(values, schema).map_err(|error| places.locate(path, error))
}

/// The `chosen` columns, or all. A value that is not finite is an error about its row.
fn select<T: Copy + Into<f64>>(array: Array2<T>, chosen: Option<&[usize]>) -> Result<Array2<T>> {
    let array = match chosen {
        Some(chosen) => Array2::from_shape_fn((array.nrows(), chosen.len()), |(row, at)| array[[row, chosen[at]]]),
        None => array,
    };
    // A fold runs in memory order and vectorises, which a search does not.
    let all_finite = array.fold(true, |all, &value| all & value.into().is_finite());
    let fault = (!all_finite).then(|| array.indexed_iter().find(|(_, value)| !(**value).into().is_finite()));
    let Some(((row, at), &value)) = fault.flatten() else { return Ok(array) };
    let column = chosen.map_or(at, |chosen| chosen[at]) + 1;
    Err(Error::Row { row, cause: format!("column {column} is {}, which is not a finite number", value.into()) })
}

/// Reads a weight for each of `rows` rows, from an array or from text with one on each line.
pub fn read_weights(path: &Path, rows: usize) -> Result<Vec<f64>> {
    read_factors(path, rows, "weight", 0.0)
}

/// The same for the cost of each of `features` features, which is above 0.
pub fn read_costs(path: &Path, features: usize) -> Result<Vec<f64>> {
    read_factors(path, features, "cost", 1.0 / LARGEST_WEIGHT)
}

fn read_factors(path: &Path, rows: usize, noun: &str, least: f64) -> Result<Vec<f64>> {
    let (values, places) = column_of(Stream::open(path)?, rows, Role::Numbers, noun)?;
    let weights = match values {
        Values::Numbers(weights) => weights,
        Values::Text(texts) => texts.iter().map(|text| text.parse().unwrap_or(f64::NAN)).collect(),
    };
    match weights.iter().position(|weight| !(least..=LARGEST_WEIGHT).contains(weight)) {
        Some(row) => Err(places.locate(
            path,
            Error::Row {
                row,
                cause: format!("a {noun} must be a number from {} to {LARGEST_WEIGHT:e}", gpoint::GPoint(least)),
            },
        )),
        None => Ok(weights),
    }
}

/// The `noun` of each of `rows` rows, from an array or from text with one on each line.
pub fn column_of(mut stream: Stream, rows: usize, role: Role, noun: &str) -> Result<(Values, Places)> {
    let path = &stream.path.clone();
    let miscount =
        |found: String| Error::input(path, None, format!("{rows} {noun}s are expected, but it holds {found}"));
    if matches!(stream.format, Format::Npy | Format::Hdf5) {
        let (mut array, places) = (open_array(stream)?, Places::After(0));
        if array.shape() != (rows, 1) {
            return Err(miscount(format!("{} rows of {} values", array.shape().0, array.shape().1)));
        }
        let values = match array.strings()? {
            Some(texts) => Ok(numbers_or_words(texts, role)),
            None => array.read(0, rows)?.column(0).map(Values::Numbers),
        };
        return Ok((values.map_err(|error| places.locate(path, error))?, places));
    }

    let (mut bytes, limit) = (Vec::new(), rows as u64 * LABEL_BYTES + SPARE_BYTES);
    if stream.bytes.by_ref().take(limit).read_to_end(&mut bytes).map_err(Error::io(path))? as u64 == limit {
        return Err(miscount(format!("over {LABEL_BYTES} bytes for each")));
    }
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
    let lines = text.split_terminator(['\n', '\r']).map(|line| line.trim().trim_matches('"'));
    let lines: Vec<(usize, &str)> = (1..).zip(lines).collect();
    let mut cells: Vec<_> = lines.iter().copied().filter(|cell| !cell.1.is_empty()).collect();
    if role == Role::Any && has_gaps(&lines, &cells, rows) {
        cells = lines;
    }
    if let Some(&(line, cell)) = cells.iter().find(|cell| cell.1.contains([',', ';', '\t'])) {
        return Err(Error::input(path, line, format!("{} is not a single {noun}", quoted(cell))));
    }
    // One line too many is a header, if it is a word that no row has.
    if cells.len() == rows + 1
        && Cell::read(cells[0].1) == Cell::Word
        && cells[1..].iter().all(|cell| cell.1 != cells[0].1)
    {
        cells.remove(0);
    }
    if cells.len() != rows {
        return Err(miscount(cells.len().to_string()));
    }
    let mut texts = Texts::default();
    cells.iter().for_each(|cell| texts.push(cell.1));
    Ok((numbers_or_words(texts, role), Places::Lines(cells.iter().map(|cell| cell.0).collect())))
}

/// Whether the empty ones among `lines` are rows without a value. The others are `filled`.
fn has_gaps(lines: &[(usize, &str)], filled: &[(usize, &str)], rows: usize) -> bool {
    let is_word = |cell: &(usize, &str)| Cell::read(cell.1) == Cell::Word;
    match lines {
        _ if lines.len() == rows => true,
        // Words may just as well be followed by an empty line as have a header and a last gap.
        [first, .., last] if lines.len() == rows + 1 && is_word(first) => {
            !last.1.is_empty() || filled.len() < rows || !filled[1..].iter().any(is_word)
        }
        _ => false,
    }
}

fn numbers_or_words(texts: Texts, role: Role) -> Values {
    let number = |text| match Cell::read(text) {
        Cell::Number(value, _) if value.is_finite() => Some(value),
        Cell::Gap => Some(f64::NAN),
        _ => None,
    };
    let numbers: Option<Vec<f64>> = texts.iter().map(number).collect();
    numbers.filter(|_| role != Role::KnownClasses).map_or(Values::Text(texts), Values::Numbers)
}
