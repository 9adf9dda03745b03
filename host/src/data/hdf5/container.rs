//! An HDF5 file that is open for reading: what it holds, and its attributes.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use hdf5::types::{FixedAscii, FixedUnicode, TypeDescriptor, VarLenAscii, VarLenUnicode};
use hdf5::{Dataset, File, Group};
use tempfile::NamedTempFile;

use super::{Matrix, VERSION, names, raw};
use crate::data::input::Stream;
use crate::data::table::quoted;
use crate::{Error, Result};

/// The most datasets that are listed, and the most groups that are looked into for them.
const LISTED: usize = 50;
const MOST_GROUPS: usize = 1000;

/// The longest string of a fixed length.
const LONGEST_STRING: usize = 256;

#[derive(Clone)]
pub struct Container {
    pub file: File,
    /// What errors call it.
    pub path: PathBuf,
    /// The library reads only files, so what came through a pipe or a decoder is copied to one.
    _copy: Option<Arc<NamedTempFile>>,
}

impl Container {
    pub fn open(Stream { mut bytes, path, size, .. }: Stream) -> Result<Self> {
        let copy = || {
            let mut copy = NamedTempFile::new()?;
            io::copy(&mut bytes, &mut copy).map(|_| Arc::new(copy))
        };
        let copy = size.is_none().then(copy).transpose().map_err(Error::io(&path))?;
        let file = File::open(copy.as_ref().map_or(&*path, |copy| copy.path()));
        let file =
            file.map_err(|error| Error::input(&path, None, format!("it cannot be read as HDF5: {}", cause(&error))))?;
        Ok(Self { file, path, _copy: copy })
    }

    /// For a file in one of millrace's layouts. In others, the attribute may mean anything.
    pub fn check_version(&self) -> Result<()> {
        match self.number(names::VERSION)? {
            Some(version) if version > VERSION as f64 => {
                Err(self.refuse(format!("the format has version {version}, and this millrace reads up to {VERSION}")))
            }
            _ => Ok(()),
        }
    }

    pub fn refuse(&self, cause: impl Into<String>) -> Error {
        Error::input(&self.path, None, cause)
    }

    /// For `map_err` on reading the thing called `name`.
    pub fn fault(&self, name: &str) -> impl Fn(hdf5::Error) -> Error {
        move |error| self.refuse(format!("{} cannot be read: {}", quoted(name), cause(&error)))
    }

    pub fn has(&self, name: &str) -> bool {
        self.file.link_exists(name)
    }

    pub fn is_model(&self) -> bool {
        self.has("sv_coef")
    }

    /// A dataset of at most two axes.
    pub fn matrix(&self, name: &str) -> Result<Matrix> {
        match self.grid(name)? {
            matrix if matrix.axes().len() > 2 => Err(matrix.refuse("has more than two axes")),
            matrix => Ok(matrix),
        }
    }

    /// A dataset of any number of axes.
    pub fn grid(&self, name: &str) -> Result<Matrix> {
        match self.file.dataset(name) {
            Ok(dataset) => Matrix::new(self.clone(), dataset, name),
            Err(error) if self.has(name) && self.file.group(name).is_err() => {
                let (major, minor, _) = hdf5::library_version();
                Err(self.refuse(format!(
                    "{} is damaged, or too new for HDF5 {major}.{minor}: {}",
                    quoted(name),
                    cause(&error)
                )))
            }
            Err(_) => Err(self.refuse(format!("there is no dataset {}; {}", quoted(name), self.contents()))),
        }
    }

    /// The file's only dataset.
    pub fn only_matrix(&self) -> Result<Matrix> {
        match &self.datasets()[..] {
            [only] => self.grid(&only.name()),
            _ => Err(self.refuse(format!("name a dataset as {}:/NAME; {}", self.path.display(), self.contents()))),
        }
    }

    /// One more than are listed, at most. Links may lead in circles, so the search is bounded.
    pub fn datasets(&self) -> Vec<Dataset> {
        let (mut found, mut groups, mut next): (_, Vec<Group>, _) = (Vec::new(), vec![(*self.file).clone()], 0);
        while let Some(group) = groups.get(next).filter(|_| found.len() <= LISTED && next < MOST_GROUPS) {
            let members = group.member_names().unwrap_or_default();
            found.extend(members.iter().filter_map(|name| group.dataset(name).ok()).take(LISTED + 1));
            let inner: Vec<Group> =
                members.iter().filter_map(|name| group.group(name).ok()).take(MOST_GROUPS).collect();
            groups.extend(inner);
            next += 1;
        }
        found.truncate(LISTED + 1);
        found
    }

    fn contents(&self) -> String {
        let datasets = self.datasets();
        let describe = |dataset: &Dataset| format!("{} ({})", quoted(&dataset.name()), describe(dataset));
        let listed: Vec<String> = datasets.iter().take(LISTED).map(describe).collect();
        match datasets.len() {
            0 => "the file holds no dataset that can be read".into(),
            count => format!("the file holds {}{}", listed.join(", "), if count > LISTED { ", …" } else { "" }),
        }
    }

    fn attribute(&self, owner: &hdf5::Location, name: &str) -> Result<Option<hdf5::Attribute>> {
        let exists = owner.attr_names().map_err(self.fault(name))?.iter().any(|own| own == name);
        exists.then(|| owner.attr(name)).transpose().map_err(self.fault(name))
    }

    /// The numeric attribute of the root with this name, if there is one.
    pub fn number(&self, name: &str) -> Result<Option<f64>> {
        self.number_of(&self.file, name)
    }

    pub fn number_of(&self, owner: &hdf5::Location, name: &str) -> Result<Option<f64>> {
        let Some(attribute) = self.attribute(owner, name)? else { return Ok(None) };
        match (attribute.size() == 1).then(|| attribute.read_raw::<f64>()) {
            Some(Ok(values)) => Ok(values.first().copied()),
            _ => Err(self.refuse(format!("the attribute {name} must be one number"))),
        }
    }

    /// The same for a string.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        let Some(attribute) = self.attribute(&self.file, name)? else { return Ok(None) };
        if let Some(text) = raw::read_text(&attribute).map_err(self.fault(name))? {
            return Ok(Some(text));
        }
        match (attribute.size() == 1).then(|| strings(&attribute)) {
            Some(Ok(Some(mut texts))) => Ok(texts.pop()),
            _ => Err(self.refuse(format!("the attribute {name} must be one string"))),
        }
    }

    /// The same for JSON.
    pub fn json<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let parsed = self.text(name)?.map(|text| serde_json::from_str(&text)).transpose();
        parsed.map_err(|cause| self.refuse(format!("the attribute {name} is damaged: {cause}")))
    }

    /// A line on how each dataset is stored.
    pub fn storage(&self) -> Vec<(String, String)> {
        let of_dataset = |dataset: &Dataset| {
            let chunks = dataset.chunk().map_or("contiguous".into(), |chunk| format!("chunks of {}", axes(&chunk)));
            let filters =
                dataset.filters().iter().map(|filter| format!(", {filter:?}").to_lowercase()).collect::<String>();
            (dataset.name(), format!("{}, {chunks}{filters}, {} bytes", describe(dataset), dataset.storage_size()))
        };
        self.datasets().iter().map(of_dataset).collect()
    }
}

/// All the values, if they are strings.
pub fn strings(holder: &hdf5::Container) -> hdf5::Result<Option<Vec<String>>> {
    fn read<T: hdf5::H5Type>(
        holder: &hdf5::Container,
        bytes: impl Fn(&T) -> &[u8],
    ) -> hdf5::Result<Option<Vec<String>>> {
        Ok(Some(
            holder.read_raw::<T>()?.iter().map(|text| String::from_utf8_lossy(bytes(text)).trim().into()).collect(),
        ))
    }
    match holder.dtype()?.to_descriptor()? {
        TypeDescriptor::VarLenUnicode => read(holder, VarLenUnicode::as_bytes),
        TypeDescriptor::VarLenAscii => read(holder, VarLenAscii::as_bytes),
        TypeDescriptor::FixedAscii(..=LONGEST_STRING) => read(holder, FixedAscii::<LONGEST_STRING>::as_bytes),
        TypeDescriptor::FixedUnicode(..=LONGEST_STRING) => read(holder, FixedUnicode::<LONGEST_STRING>::as_bytes),
        _ => Ok(None),
    }
}

/// Its shape and type.
pub fn describe(dataset: &Dataset) -> String {
    let kind = match dataset.dtype().and_then(|kind| kind.to_descriptor()) {
        Ok(
            kind @ (TypeDescriptor::Integer(_)
            | TypeDescriptor::Unsigned(_)
            | TypeDescriptor::Float(_)
            | TypeDescriptor::Boolean),
        ) => kind.to_string(),
        Ok(TypeDescriptor::Compound(_)) => "records".into(),
        _ => "strings or other objects".into(),
    };
    format!("{} of {kind}", if dataset.ndim() == 0 { "1".into() } else { axes(&dataset.shape()) })
}

fn axes(shape: &[usize]) -> String {
    shape.iter().map(usize::to_string).collect::<Vec<_>>().join(" × ")
}

/// The innermost of the library's reasons, and of that only the system's if it gives one.
pub fn cause(error: &hdf5::Error) -> String {
    let reason = error
        .stack()
        .and_then(|frames| frames.last().map(|frame| frame.desc().to_owned()))
        .unwrap_or(error.to_string());
    reason.split("error message = '").nth(1).and_then(|rest| rest.split('\'').next()).unwrap_or(&reason).into()
}
