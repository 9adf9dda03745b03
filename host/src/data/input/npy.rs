//! NumPy's `.npy` files: a header, then the values of an array by rows or by columns.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use half::f16;
use ndarray::{Array2, ShapeBuilder};
use npyz::{DType, Endianness, NpyFile, NpyHeader, Order, TypeChar, TypeStr};

use super::arrays::Array;
use super::dataset::Dense;
use super::stream::{Bytes, Stream, peek};
use crate::data::table::{MOST_COLUMNS, Texts};
use crate::{Error, Result};

/// NumPy's own header for a plain array has 128 bytes.
const LONGEST_HEADER: u64 = 4096;

/// Bytes converted at a time. Memory follows the bytes that arrive, and not the header's word.
const STEP: usize = 1 << 18;

/// The longest string accepted, in bytes.
const LONGEST_STRING: usize = 4096;

pub struct Npy<'a> {
    path: PathBuf,
    rows: usize,
    columns: usize,
    /// The rows already read.
    done: usize,
    header: NpyHeader,
    kind: TypeStr,
    /// The bytes of one value, and of the header.
    item: usize,
    start: u64,
    bytes: Bytes<'a>,
    /// Whether the file at `path` is plain and was seen to be of the right size.
    is_whole: bool,
    /// The values and where they start, once an array that is stored by columns is read in parts.
    seekable: Option<(File, u64)>,
}

impl<'a> Npy<'a> {
    pub fn new(Stream { bytes, path, size, .. }: Stream<'a>) -> Result<Self> {
        let refuse = |cause: String| Error::input(&path, None, cause);
        let (head, mut bytes) = peek(bytes, LONGEST_HEADER).map_err(Error::io(&path))?;
        let start = check_header(&head).map_err(|cause| refuse(cause.into()))?;
        let header = NpyHeader::from_reader(&mut bytes).map_err(|_| refuse("the array's header is damaged".into()))?;
        let (DType::Plain(kind), Some(item @ 1..=LONGEST_STRING)) = (header.dtype(), header.dtype().num_bytes()) else {
            return Err(refuse(format!("the type {} is not supported", header.dtype().descr())));
        };
        let (rows, columns) = match *header.shape() {
            [rows] => (rows, 1),
            [rows, columns] => (rows, columns),
            ref shape => {
                return Err(refuse(format!("the array has {} axes; reshape it to rows and columns", shape.len())));
            }
        };
        let shape = format!("{rows} rows of {columns} values");
        if rows == 0 || columns == 0 {
            return Err(refuse(format!("the array is empty, with {shape}")));
        }
        if rows > u64::from(u32::MAX) || columns > MOST_COLUMNS as u64 {
            return Err(refuse(format!("{shape} are over the limit of {} rows of {MOST_COLUMNS}", u32::MAX)));
        }
        let expected = u128::from(start) + u128::from(rows * columns) * item as u128;
        if let Some(size) = size.filter(|&size| u128::from(size) != expected) {
            let fault = if u128::from(size) < expected { "is cut off" } else { "goes on after the array" };
            return Err(refuse(format!("the file {fault}: it has {size} bytes, and {shape} take {expected}")));
        }
        let (rows, columns, is_whole) = (rows as usize, columns as usize, size.is_some());
        Ok(Self { path, rows, columns, done: 0, header, kind, item, start, bytes, is_whole, seekable: None })
    }
}

impl Array for Npy<'_> {
    fn path(&self) -> &Path {
        &self.path
    }

    fn shape(&self) -> (usize, usize) {
        (self.rows, self.columns)
    }

    /// They are `f32` if that holds the type exactly.
    fn read(&mut self, _: usize, rows: usize) -> Result<Dense> {
        use TypeChar::{Bool, Float, Int, Uint};
        Ok(match (self.kind.type_char(), self.item) {
            (Bool, 1) => Dense::Narrow(self.array(rows, |[byte]| f32::from(u8::from(byte != 0)))?),
            (Int, 1) => Dense::Narrow(self.array(rows, |bytes| i8::from_le_bytes(bytes).into())?),
            (Int, 2) => Dense::Narrow(self.array(rows, |bytes| i16::from_le_bytes(bytes).into())?),
            (Int, 4) => Dense::Wide(self.array(rows, |bytes| i32::from_le_bytes(bytes).into())?),
            (Int, 8) => Dense::Wide(self.array(rows, |bytes| i64::from_le_bytes(bytes) as f64)?),
            (Uint, 1) => Dense::Narrow(self.array(rows, |bytes| u8::from_le_bytes(bytes).into())?),
            (Uint, 2) => Dense::Narrow(self.array(rows, |bytes| u16::from_le_bytes(bytes).into())?),
            (Uint, 4) => Dense::Wide(self.array(rows, |bytes| u32::from_le_bytes(bytes).into())?),
            (Uint, 8) => Dense::Wide(self.array(rows, |bytes| u64::from_le_bytes(bytes) as f64)?),
            (Float, 2) => Dense::Narrow(self.array(rows, |bytes| f16::from_le_bytes(bytes).into())?),
            (Float, 4) => Dense::Narrow(self.array(rows, f32::from_le_bytes)?),
            (Float, 8) => Dense::Wide(self.array(rows, f64::from_le_bytes)?),
            _ => {
                let cause = format!("the type '{}' is not supported; save the array as float64", self.kind);
                return Err(Error::input(&self.path, None, cause));
            }
        })
    }

    fn has_signed_bytes(&self) -> Option<bool> {
        let is_whole = matches!(self.kind.type_char(), TypeChar::Bool | TypeChar::Int | TypeChar::Uint);
        (is_whole && self.item == 1).then_some(self.kind.type_char() == TypeChar::Int)
    }

    fn bytes(&mut self, _: usize, rows: usize) -> Result<Array2<u8>> {
        let bytes = self.array(rows, |[byte]| byte)?;
        Ok(if bytes.is_standard_layout() { bytes } else { bytes.as_standard_layout().into_owned() })
    }

    fn strings(&mut self) -> Result<Option<Texts>> {
        if !matches!(self.kind.type_char(), TypeChar::UnicodeStr | TypeChar::ByteStr) {
            return Ok(None);
        }
        let mut texts = Texts::default();
        let strings = NpyFile::with_header(self.header.clone(), io::BufReader::new(&mut self.bytes)).data::<String>();
        let read = strings
            .map_err(io::Error::other)
            .and_then(|mut strings| strings.try_for_each(|text| text.map(|text| texts.push(&text))));
        read.and_then(|()| self.check_end()).map(|()| Some(texts)).map_err(|error| self.fault(error))
    }
}

impl Npy<'_> {
    fn array<T, const N: usize>(&mut self, rows: usize, convert: impl Fn([u8; N]) -> T) -> Result<Array2<T>> {
        let by_columns = self.header.order() == Order::Fortran && self.columns > 1;
        let is_big_endian = self.kind.endianness() == Endianness::Big;
        let (mut values, mut buffer) = (Vec::new(), Vec::new());
        if self.is_whole {
            values.try_reserve_exact(rows * self.columns).map_err(|error| self.fault(error.into()))?;
        }
        let mut take = |from: &mut dyn Read, count: usize| {
            for start in (0..count).step_by(STEP / N) {
                buffer.resize((count - start).min(STEP / N) * N, 0);
                from.read_exact(&mut buffer)?;
                let items = buffer.as_chunks_mut::<N>().0;
                if is_big_endian {
                    items.iter_mut().for_each(|item| item.reverse());
                }
                values.try_reserve(items.len())?;
                values.extend(items.iter().map(|&item| convert(item)));
            }
            Ok(())
        };
        let read = if by_columns && rows < self.rows {
            let (columns, all, done) = (self.columns as u64, self.rows as u64, self.done as u64);
            self.seekable().and_then(|(file, start)| {
                (0..columns).try_for_each(|column| {
                    file.seek(SeekFrom::Start(*start + (column * all + done) * N as u64))?;
                    take(file, rows)
                })
            })
        } else {
            let is_last = self.done + rows == self.rows;
            take(&mut self.bytes, rows * self.columns).and_then(|()| if is_last { self.check_end() } else { Ok(()) })
        };
        read.map_err(|error| self.fault(error))?;
        self.done += rows;
        Ok(Array2::from_shape_vec((rows, self.columns).set_f(by_columns), values).expect("all values were read"))
    }

    /// The file itself or, for a pipe or a compressed file, a temporary copy of its values.
    fn seekable(&mut self) -> io::Result<&mut (File, u64)> {
        let seekable = match self.seekable.take() {
            Some(seekable) => seekable,
            None if self.is_whole => (File::open(&self.path)?, self.start),
            None => {
                let (mut copy, size) = (tempfile::tempfile()?, (self.rows * self.columns * self.item) as u64);
                if io::copy(&mut self.bytes.by_ref().take(size), &mut copy)? < size {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
                self.check_end()?;
                (copy, 0)
            }
        };
        Ok(self.seekable.insert(seekable))
    }

    /// Reading to the end also has a compressed stream's checksum checked.
    fn check_end(&mut self) -> io::Result<()> {
        match self.bytes.read(&mut [0])? {
            0 => Ok(()),
            _ => Err(io::Error::other("the file goes on after the array")),
        }
    }

    fn fault(&self, error: io::Error) -> Error {
        let cause = format!("the file is cut off within its {} rows of {} values", self.rows, self.columns);
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Error::input(&self.path, None, cause),
            _ => Error::io(&self.path)(error),
        }
    }
}

/// The header's length, if it is safe for npyz, which allocates any length that is declared, takes
/// exponential time over nested brackets, and multiplies the axes unchecked.
fn check_header(head: &[u8]) -> Result<u64, &'static str> {
    let (before, length) = match *head.get(6..).unwrap_or_default() {
        [1, _, a, b, ..] => (10, u16::from_le_bytes([a, b]).into()),
        [_, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => (12, 0),
    };
    let text = head.get(before..before + length).ok_or("the array's header is cut off or too long")?;
    let text = String::from_utf8_lossy(text);
    if text.contains('[') {
        return Err("the array has named fields; save a plain array of numbers");
    }
    if text.contains("'|O'") {
        return Err("the array holds Python objects; save it with a numeric or string type");
    }
    let shape = text.split(['(', ')']).nth(1).unwrap_or_default();
    let mut axes = shape.split(',').map(str::trim).filter(|axis| !axis.is_empty());
    let size = axes.try_fold(1_u64, |size, axis| size.checked_mul(axis.parse::<u64>().ok()?.max(1)));
    match (text.matches('{').count(), text.matches('(').count(), size) {
        (1, 1, Some(_)) => Ok((before + length) as u64),
        _ => Err("the array's header is damaged"),
    }
}
