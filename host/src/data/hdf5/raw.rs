//! The calls of the library that the safe bindings lack.

use hdf5::types::TypeDescriptor;
use hdf5::{Attribute, Dataset, File};
use hdf5_sys::h5a::{H5Aread, H5Awrite};
use hdf5_sys::h5d::{H5Dread_chunk1, H5Dwrite_chunk};
use hdf5_sys::h5p::H5P_DEFAULT;

unsafe extern "C" {
    /// The bindings lack it. Their `H5Dget_chunk_info_by_coord` goes through all chunks in HDF5 1.10.
    fn H5Dget_chunk_storage_size(
        dataset: hdf5_sys::h5i::hid_t,
        offset: *const u64,
        bytes: *mut u64,
    ) -> hdf5_sys::h5::herr_t;
}

fn checked(call: impl FnOnce() -> hdf5_sys::h5::herr_t) -> hdf5::Result<()> {
    hdf5::sync::sync(|| if call() >= 0 { Ok(()) } else { Err(hdf5::Error::query().unwrap_or_else(|error| error)) })
}

/// The chunk whose first cell is at `offset`, if it is stored with all its filters applied and has at
/// most `most` bytes. `offset` has at least as many axes as the dataset.
pub fn read_chunk(dataset: &Dataset, offset: [u64; 2], most: u64) -> Option<Vec<u8>> {
    hdf5::sync::sync(|| {
        let (mut size, mut skipped_filters) = (0, 0);
        // SAFETY: the dataset is open, the offset covers its axes, and `size` takes the one result.
        if unsafe { H5Dget_chunk_storage_size(dataset.id(), offset.as_ptr(), &mut size) } < 0
            || size == 0
            || size > most
        {
            return None;
        }
        let mut bytes = vec![0_u8; size as usize];
        // SAFETY: as above, and `bytes` has the size that the library has just given under the same lock.
        let status = unsafe {
            H5Dread_chunk1(dataset.id(), H5P_DEFAULT, offset.as_ptr(), &mut skipped_filters, bytes.as_mut_ptr().cast())
        };
        (status >= 0 && skipped_filters == 0).then_some(bytes)
    })
}

/// Stores a chunk to which the dataset's filters have been applied.
pub fn write_chunk(dataset: &Dataset, offset: [u64; 2], bytes: &[u8]) -> hdf5::Result<()> {
    // SAFETY: the dataset is open, the offset covers its axes, and the length is that of `bytes`.
    checked(|| unsafe {
        H5Dwrite_chunk(dataset.id(), H5P_DEFAULT, 0, offset.as_ptr(), bytes.len(), bytes.as_ptr().cast())
    })
}

/// Gives the root an attribute that is one string of a fixed length.
pub fn write_text(file: &File, name: &str, text: &str) -> hdf5::Result<()> {
    let attribute = file.new_attr_builder().empty_as(TypeDescriptor::FixedUnicode(text.len())).create(name)?;
    let kind = attribute.dtype()?;
    // SAFETY: the attribute is one value of its own type, which is as long as `text`.
    checked(|| unsafe { H5Awrite(attribute.id(), kind.id(), text.as_ptr().cast()) })
}

/// The text of an attribute that is one string of a fixed length.
pub fn read_text(attribute: &Attribute) -> hdf5::Result<Option<String>> {
    let kind = attribute.dtype()?;
    let is_fixed = matches!(kind.to_descriptor()?, TypeDescriptor::FixedAscii(_) | TypeDescriptor::FixedUnicode(_));
    if !is_fixed || attribute.size() != 1 {
        return Ok(None);
    }
    let mut bytes = vec![0_u8; kind.size()];
    // SAFETY: the attribute is one value of its own type, which is as long as `bytes`.
    checked(|| unsafe { H5Aread(attribute.id(), kind.id(), bytes.as_mut_ptr().cast()) })?;
    Ok(Some(String::from_utf8_lossy(&bytes).trim_end_matches(['\0', ' ']).into()))
}
