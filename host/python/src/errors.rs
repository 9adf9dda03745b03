//! The library's errors as Python's exceptions.

use clap::ValueEnum;
use millrace::Error;
use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyRuntimeError, PyValueError};

pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Io { ref path, ref source } => match source.raw_os_error() {
            // From the number, Python picks the subclass, such as FileNotFoundError.
            Some(number) => {
                let reason = source.to_string().replace(&format!(" (os error {number})"), "");
                PyOSError::new_err((number, reason, path.clone().into_os_string()))
            }
            None => std::io::Error::new(source.kind(), error.to_string()).into(),
        },
        Error::Row { row, cause } => PyValueError::new_err(format!("the row at index {row}: {cause}")),
        Error::Memory(cause) => PyMemoryError::new_err(cause),
        Error::Device { .. } => PyRuntimeError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// The variant that the command knows as `word`, for the parameter called `name`.
pub fn variant<T: ValueEnum>(name: &str, word: &str) -> Result<T, Error> {
    T::from_str(word, true).map_err(|_| {
        let words = T::value_variants().iter().filter_map(T::to_possible_value);
        let words: Vec<String> = words.map(|word| format!("'{}'", word.get_name())).collect();
        Error::Invalid(format!("{name} must be one of {}, not '{word}'", words.join(", ")))
    })
}
