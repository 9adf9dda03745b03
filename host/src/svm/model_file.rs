//! LIBSVM's model files: a header of named fields, `SV`, and a line for each support vector.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::str::FromStr;

use ndarray::Array2;

use super::Model;
use super::train::MOST_CLASSES;
use crate::data::libsvm::{Grammar, push_number, quote, read_lines, write_lines};
use crate::data::output;
use crate::device::Kernel;
use crate::{Error, Result};

const FIELDS: [&str; 12] = [
    "svm_type",
    "kernel_type",
    "degree",
    "gamma",
    "coef0",
    "nr_class",
    "total_sv",
    "rho",
    "label",
    "probA",
    "probB",
    "nr_sv",
];

/// Room for every field at the largest number of classes.
const LONGEST_HEADER: u64 = 1 << 26;

impl Model {
    /// Writes the model, with every digit, so that the file appears whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        output::write(path, |out| self.write(out))
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (name, settings) = match self.kernel {
            Kernel::Linear => ("linear", vec![]),
            Kernel::Polynomial { degree, gamma, coef0 } => {
                ("polynomial", vec![("degree", degree.into()), ("gamma", gamma), ("coef0", coef0)])
            }
            Kernel::Rbf { gamma } => ("rbf", vec![("gamma", gamma)]),
            Kernel::Sigmoid { gamma, coef0 } => ("sigmoid", vec![("gamma", gamma), ("coef0", coef0)]),
        };
        let mut header = format!("svm_type c_svc\nkernel_type {name}\n").into_bytes();
        let mut field = |name: &str, values: &mut dyn Iterator<Item = f64>| {
            header.extend_from_slice(name.as_bytes());
            for value in values {
                header.push(b' ');
                push_number(&mut header, value);
            }
            header.push(b'\n');
        };
        let sizes = [("nr_class", self.labels.len() as f64), ("total_sv", self.coefficients.nrows() as f64)];
        settings.into_iter().chain(sizes).for_each(|(name, value)| field(name, &mut [value].into_iter()));
        field("rho", &mut self.rho.iter().copied());
        field("label", &mut self.labels.iter().map(|&label| label.into()));
        field("nr_sv", &mut self.counts.iter().map(|&count| count as f64));
        field("SV", &mut std::iter::empty());
        out.write_all(&header)?;
        write_lines(out, self.coefficients.view(), &self.vectors)
    }

    /// Reads a C-SVC or ν-SVC model, and checks that it is whole.
    pub fn load(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::io(path))?;
        let size = file.metadata().map_err(Error::io(path))?.len();
        Self::read_sized(file, size, path)
    }

    /// [`Self::load`] from a stream, which errors call `name`.
    pub fn read(reader: impl Read + Send, name: &Path) -> Result<Self> {
        Self::read_sized(reader, 0, name)
    }

    fn read_sized(reader: impl Read + Send, size: u64, path: &Path) -> Result<Self> {
        let mut stream = BufReader::new(reader);
        let header = Header::read(path, &mut stream)?;
        let kind: String = header.one("svm_type")?;
        if kind != "c_svc" && kind != "nu_svc" {
            return Err(header.fault("svm_type", "only c_svc and nu_svc models are supported"));
        }
        let kernel = header.kernel()?;
        let (classes, total): (usize, usize) = (header.one("nr_class")?, header.one("total_sv")?);
        if !(1..=MOST_CLASSES).contains(&classes) {
            return Err(header.fault("nr_class", format!("it must be from 1 to {MOST_CLASSES}")));
        }
        let rho: Vec<f64> = header.many("rho", classes * (classes - 1) / 2)?;
        if !rho.iter().all(|rho| rho.is_finite()) {
            return Err(header.fault("rho", "a value is not finite"));
        }
        let (labels, counts) = (header.many("label", classes)?, header.many::<usize>("nr_sv", classes)?);
        if counts.iter().try_fold(0_usize, |sum, &count| sum.checked_add(count)) != Some(total) {
            return Err(header.fault("nr_sv", format!("the counts do not add up to total_sv, {total}")));
        }

        let parsed = read_lines(path, stream, size, Grammar { leading: classes - 1, comments: false }, header.lines)?;
        let found = parsed.lines.len();
        let cause = match Array2::from_shape_vec((found, classes - 1), parsed.leading) {
            Ok(coefficients) if found == total && !parsed.unterminated => {
                let had_probabilities = header.fields.contains_key("probA") && header.fields.contains_key("probB");
                return Ok(Self { kernel, labels, counts, vectors: parsed.rows, coefficients, rho, had_probabilities });
            }
            _ if found == total => "the file is cut off within its last support vector".into(),
            _ => format!("{total} support vectors announced, {found} found"),
        };
        Err(Error::input(path, parsed.line_count, cause))
    }
}

struct Header<'a> {
    path: &'a Path,
    /// Each field's line, and the text after its name.
    fields: HashMap<&'static str, (usize, String)>,
    lines: usize,
}

impl<'a> Header<'a> {
    fn read(path: &'a Path, stream: &mut impl BufRead) -> Result<Self> {
        let mut fields = HashMap::new();
        for (bytes, line) in stream.take(LONGEST_HEADER).split(b'\n').zip(1..) {
            let bytes = bytes.map_err(Error::io(path))?;
            let text = String::from_utf8_lossy(&bytes);
            let text = text.trim_start_matches('\u{feff}').trim();
            let (name, values) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            let cause = match FIELDS.iter().find(|&&known| known == name) {
                Some(known) if fields.insert(*known, (line, values.to_owned())).is_none() => continue,
                Some(_) => format!("the field {name} appears twice"),
                None if name.is_empty() => continue,
                None if name == "SV" => return Ok(Self { path, fields, lines: line }),
                None => format!("{} is not a field of a classifier's model file", quote(name.as_bytes())),
            };
            return Err(Error::input(path, line, cause));
        }
        Err(Error::input(path, None, "the model is empty, or cut off before its SV line"))
    }

    fn fault(&self, name: &str, cause: impl std::fmt::Display) -> Error {
        Error::input(self.path, self.fields.get(name).map(|field| field.0), format!("{name}: {cause}"))
    }

    fn many<T: FromStr>(&self, name: &str, count: usize) -> Result<Vec<T>> {
        let text = &self.fields.get(name).ok_or_else(|| self.fault(name, "the field is missing"))?.1;
        let parse = |word: &str| {
            word.parse().map_err(|_| self.fault(name, format!("{} is not valid here", quote(word.as_bytes()))))
        };
        let values = text.split_whitespace().map(parse).collect::<Result<Vec<T>>>()?;
        match values.len() {
            found if found == count => Ok(values),
            found => Err(self.fault(name, format!("{count} values expected, {found} found"))),
        }
    }

    fn one<T: FromStr>(&self, name: &str) -> Result<T> {
        Ok(self.many(name, 1)?.remove(0))
    }

    fn kernel(&self) -> Result<Kernel> {
        let kernel = match self.one::<String>("kernel_type")?.as_str() {
            "linear" => Kernel::Linear,
            "polynomial" => {
                Kernel::Polynomial { degree: self.one("degree")?, gamma: self.one("gamma")?, coef0: self.one("coef0")? }
            }
            "rbf" => Kernel::Rbf { gamma: self.one("gamma")? },
            "sigmoid" => Kernel::Sigmoid { gamma: self.one("gamma")?, coef0: self.one("coef0")? },
            _ => return Err(self.fault("kernel_type", "only linear, polynomial, rbf and sigmoid are supported")),
        };
        kernel.check().map_err(|error| self.fault("kernel_type", error))?;
        Ok(kernel)
    }
}
