//! Reading a model, and checking that it is whole.

use std::io::{BufReader, Read};
use std::path::Path;

use ndarray::Array2;

use super::header::Header;
use super::{KIND_NAMES, SCALED, notes};
use crate::data::input::Stream;
use crate::data::libsvm::{Grammar, read_lines};
use crate::device::Kernel;
use crate::svm::examples::MOST_CLASSES;
use crate::svm::machine::Machine;
use crate::svm::probability::{Calibration, MARKS, Sigmoid};
use crate::svm::{Gram, Kind, Model, precomputed};
use crate::{Error, Result};

impl Model {
    /// Reads the model file at `path`, which millrace or LIBSVM wrote. It may be compressed.
    pub fn load(path: &Path) -> Result<Self> {
        let Stream { bytes, path, size, .. } = Stream::open(path)?;
        Self::read_sized(bytes, size.unwrap_or(0), &path)
    }

    /// Reads a model file's content, which errors call `path`.
    pub fn read(stream: impl Read + Send, path: &Path) -> Result<Self> {
        Self::read_sized(stream, 0, path)
    }

    /// `size` is the content's length in bytes, or 0 if that is unknown.
    fn read_sized(stream: impl Read + Send, size: u64, path: &Path) -> Result<Self> {
        let mut stream = BufReader::new(stream);
        let header = Header::read(path, &mut stream)?;
        let (kind, gram) = (kind(&header)?, gram(&header)?);
        let (classes, total): (usize, usize) = (header.one("nr_class")?, header.one("total_sv")?);
        let allowed = if kind.classifies() { 1..=MOST_CLASSES } else { 2..=2 };
        if !allowed.contains(&classes) {
            return Err(header.fault("nr_class", format!("it must be from {} to {}", allowed.start(), allowed.end())));
        }
        let rho = header.finite("rho", classes * (classes - 1) / 2)?;
        let calibration = calibration(&header, kind, rho.len())?;
        let (labels, counts) =
            if kind.classifies() { class_fields(&header, classes, total)? } else { Default::default() };

        let parsed = read_lines(path, stream, size, Grammar { leading: classes - 1, comments: true }, header.lines)?;
        let (found, last_line) = (parsed.lines.len(), parsed.line_count);
        let coefficients = match Array2::from_shape_vec((found, classes - 1), parsed.leading) {
            Ok(coefficients) if found == total && !parsed.unterminated => coefficients,
            _ if found == total => {
                return Err(Error::input(
                    path,
                    last_line,
                    "the last support vector has no line ending, so the file may be cut off",
                ));
            }
            _ => {
                return Err(Error::input(path, last_line, format!("{total} support vectors announced, {found} found")));
            }
        };
        if gram == Gram::Precomputed
            && let Some(row) =
                (0..found).find(|&row| !precomputed::is_serial(parsed.rows.view().value(row, 0), u32::MAX as usize))
        {
            return Err(Error::input(path, parsed.lines[row], "a precomputed model's support vector must be 0:serial"));
        }
        let notes = notes::read(path, &parsed.comments)?;
        if header.has(SCALED) != notes.ranges.is_some() {
            return Err(header.fault(
                SCALED,
                "this field and the ranges after the support vectors must come together; the file may be cut off",
            ));
        }
        let machine = Machine { kind, labels, counts, coefficients, rho, calibration };
        Ok(Self { gram, machine, vectors: parsed.rows, notes })
    }
}

fn kind(header: &Header) -> Result<Kind> {
    let name: String = header.one("svm_type")?;
    let found = KIND_NAMES.iter().position(|&known| known == name).map(|position| Kind::ALL[position]);
    found.ok_or_else(|| header.fault("svm_type", format!("it must be one of {}", KIND_NAMES.join(", "))))
}

fn gram(header: &Header) -> Result<Gram> {
    let kernel = match header.one::<String>("kernel_type")?.as_str() {
        "linear" => Kernel::Linear,
        "polynomial" => Kernel::Polynomial {
            degree: header.one("degree")?,
            gamma: header.one("gamma")?,
            coef0: header.one("coef0")?,
        },
        "rbf" => Kernel::Rbf { gamma: header.one("gamma")? },
        "sigmoid" => Kernel::Sigmoid { gamma: header.one("gamma")?, coef0: header.one("coef0")? },
        "precomputed" => return Ok(Gram::Precomputed),
        _ => return Err(header.fault("kernel_type", "it must be one of linear, polynomial, rbf, sigmoid, precomputed")),
    };
    kernel.check().map_err(|error| header.fault("kernel_type", error))?;
    Ok(kernel.into())
}

fn class_fields(header: &Header, classes: usize, total: usize) -> Result<(Vec<i32>, Vec<usize>)> {
    let (labels, counts) = (header.many("label", classes)?, header.many::<usize>("nr_sv", classes)?);
    match counts.iter().try_fold(0_usize, |sum, &count| sum.checked_add(count)) == Some(total) {
        true => Ok((labels, counts)),
        false => Err(header.fault("nr_sv", format!("the counts do not add up to total_sv, {total}"))),
    }
}

fn calibration(header: &Header, kind: Kind, functions: usize) -> Result<Option<Calibration>> {
    Ok(if kind == Kind::OneClass && header.has("prob_density_marks") {
        Some(Calibration::Marks(header.finite("prob_density_marks", MARKS)?))
    } else if kind.regresses() && header.has("probA") {
        Some(Calibration::Laplace(header.finite("probA", 1)?[0]))
    } else if kind.classifies() && (header.has("probA") || header.has("probB")) {
        let terms = header.finite("probA", functions)?.into_iter().zip(header.finite("probB", functions)?);
        Some(Calibration::Sigmoids(terms.map(|(slope, offset)| Sigmoid { slope, offset }).collect()))
    } else {
        None
    })
}
