//! ENVI images: a text header beside a file of bare values.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::raw::{Order, Raw, Shape};
use crate::data::table::quoted;
use crate::{Error, Result};

/// A header lists a few numbers for each band.
const LONGEST_HEADER: u64 = 1 << 24;

/// What may take the place of `.hdr` in the name of the values' file.
const EXTENSIONS: [&str; 8] = ["", "img", "dat", "raw", "bin", "bsq", "bil", "bip"];

/// ENVI's codes, and NumPy's for the same types.
const TYPES: [(u64, &str); 9] =
    [(1, "u1"), (2, "i2"), (3, "i4"), (4, "f4"), (5, "f8"), (12, "u2"), (13, "u4"), (14, "i8"), (15, "u8")];

/// The header and the values, if `path` names either of an ENVI image.
pub fn envi_files(path: &Path) -> Result<Option<[PathBuf; 2]>> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let in_either_case = |stem: &Path, own: &str| [own.into(), own.to_uppercase()].map(|own| stem.with_extension(own));
    if extension == "hdr" {
        path.metadata().map_err(Error::io(path))?;
        let values = EXTENSIONS.iter().flat_map(|own| in_either_case(path, own)).find(|values| values.is_file());
        let cause =
            format!("the values must lie beside it, with no extension or one of {}", EXTENSIONS[1..].join(", "));
        return Ok(Some([path.into(), values.ok_or_else(|| Error::input(path, None, cause))?]));
    }
    let mut whole = path.as_os_str().to_owned();
    whole.push(".hdr");
    // A table or an array may share its stem with an image.
    let by_stem = EXTENSIONS.contains(&&*extension).then(|| in_either_case(path, "hdr"));
    let header = in_either_case(whole.as_ref(), "hdr").into_iter().chain(by_stem.into_iter().flatten());
    Ok(header.into_iter().find(|header| header.is_file()).map(|header| [header, path.into()]))
}

pub fn open([header, values]: [PathBuf; 2]) -> Result<Raw<'static>> {
    let mut text = Vec::new();
    File::open(&header)
        .and_then(|file| file.take(LONGEST_HEADER).read_to_end(&mut text))
        .map_err(Error::io(&header))?;
    let header = Header::new(&header, &encoding_rs::UTF_8.decode(&text).0)?;
    let axes = ["lines", "samples", "bands"].iter().map(|key| header.count(key, None)).collect::<Result<Vec<_>>>()?;
    let code = header.count("data type", None)?;
    let known = TYPES.iter().find(|own| own.0 == code);
    let kind = known.ok_or_else(|| header.refuse("data type", "is no type of real numbers"))?.1;
    let endianness = match header.count("byte order", (code == 1).then_some(0))? {
        0 => '<',
        1 => '>',
        _ => return Err(header.refuse("byte order", "must be 0 or 1")),
    };
    let order = match header.text("interleave") {
        _ if axes[2] == 1 => Order::Rows,
        Some("bip") => Order::Rows,
        Some("bsq") => Order::Columns,
        Some("bil") => Order::Lines,
        _ => return Err(header.refuse("interleave", "must be bsq, bil or bip")),
    };
    let gap = header.text("data ignore value").map(str::parse).transpose();
    let gap = gap.map_err(|_| header.refuse("data ignore value", "is not a number"))?;
    // Writers round the least binary32 to six digits.
    let gap = gap.map(|gap: f64| if (gap / f64::from(f32::MIN) - 1.0).abs() < 1e-5 { f32::MIN.into() } else { gap });

    let start = header.count("header offset", Some(0))?;
    let mut file = File::open(&values).map_err(Error::io(&values))?;
    let size = file.seek(SeekFrom::Start(start)).and_then(|_| file.metadata()).map_err(Error::io(&values))?.len();
    let kind = format!("{endianness}{kind}").parse().expect("the table holds NumPy's types");
    Raw::new(values, Shape { axes, kind, order, start, gap }, Box::new(file), Some(size))
}

struct Header<'a> {
    path: &'a Path,
    /// Each key's line and value, in lower case.
    fields: HashMap<String, (usize, String)>,
}

impl<'a> Header<'a> {
    fn new(path: &'a Path, text: &str) -> Result<Self> {
        let text = text.to_lowercase().replace("\r\n", "\n");
        if !text.trim_start().starts_with("envi") {
            return Err(Error::input(path, 1, "an ENVI header starts with the word ENVI"));
        }
        let (mut fields, mut in_braces) = (HashMap::new(), false);
        for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
            if in_braces {
                in_braces = !line.contains('}');
            } else if let Some((key, value)) = line.split_once('=').filter(|_| !line.trim_start().starts_with(';')) {
                in_braces = value.contains('{') && !value.contains('}');
                fields.insert(key.split_whitespace().collect::<Vec<_>>().join(" "), (number, value.trim().into()));
            }
        }
        Ok(Self { path, fields })
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key).map(|field| &*field.1).filter(|text| !text.is_empty())
    }

    fn count(&self, key: &str, default: Option<u64>) -> Result<u64> {
        self.text(key)
            .map_or(default, |text| text.parse().ok())
            .ok_or_else(|| self.refuse(key, "is not a whole number"))
    }

    fn refuse(&self, key: &str, fault: &str) -> Error {
        match self.fields.get(key) {
            Some((line, value)) => Error::input(self.path, *line, format!("{key} = {} {fault}", quoted(value))),
            None => Error::input(self.path, None, format!("the field {} is missing", quoted(key))),
        }
    }
}
