//! The C boundary: entry points that check their arguments and call the [`runtime`](crate::runtime).
//!
//! Every entry point is `unsafe` for one reason, which the comments call *the contract*: as OpenCL
//! requires of the application, a handle is null or names a live object, and any other pointer is
//! null or valid for the size given with it. No panic leaves an entry point.

mod context;
mod dispatch;
mod enqueue;
mod handle;
mod kernel;
mod platform;
mod refuse;

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use opencl_sys::*;

pub use handle::{Kind, Object, Shared};

use crate::runtime::{Outcome, require};

fn contained<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(CL_OUT_OF_RESOURCES))
}

/// The body of an entry point that returns a status.
fn status(work: impl FnOnce() -> Outcome) -> cl_int {
    contained(work).err().unwrap_or(CL_SUCCESS)
}

/// The body of an entry point that hands the application a new object, and its status in `error`.
unsafe fn create<T: Kind>(error: *mut cl_int, work: impl FnOnce() -> Outcome<Shared<T>>) -> *mut c_void {
    let made = contained(work);
    // SAFETY: the contract covers `error`.
    unsafe { put(error, made.as_ref().err().copied().unwrap_or(CL_SUCCESS)) };
    made.map_or(std::ptr::null_mut(), into_handle)
}

/// Gives one reference to the application, which ends it with a release.
fn into_handle<T>(object: Shared<T>) -> *mut c_void {
    Arc::into_raw(object).cast_mut().cast()
}

/// The body of a query: gives the answer if `value` is not null, and its size if `size_ret` is not.
unsafe fn answer(
    (size, value, size_ret): (usize, *mut c_void, *mut usize),
    work: impl FnOnce() -> Outcome<Vec<u8>>,
) -> cl_int {
    status(|| {
        let bytes = work()?;
        if !value.is_null() {
            require(size >= bytes.len(), CL_INVALID_VALUE)?;
            // SAFETY: by the contract `value` has `size` bytes, which is enough.
            unsafe { value.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        // SAFETY: the contract covers `size_ret`.
        unsafe { put(size_ret, bytes.len()) };
        Ok(())
    })
}

/// Writes to an optional output.
unsafe fn put<T>(place: *mut T, value: T) {
    if !place.is_null() {
        // SAFETY: by the contract, an output that is not null can be written.
        unsafe { place.write(value) };
    }
}

/// An array that is null exactly if it is empty; none if it breaks that rule.
unsafe fn list<'a, T>(count: cl_uint, items: *const T) -> Option<&'a [T]> {
    match (count, items.is_null()) {
        (0, true) => Some(&[]),
        // SAFETY: by the contract, `items` has `count` elements.
        (1.., false) => Some(unsafe { std::slice::from_raw_parts(items, count as usize) }),
        _ => None,
    }
}

unsafe fn string<'a>(text: *const c_char) -> Outcome<&'a str> {
    require(!text.is_null(), CL_INVALID_VALUE)?;
    // SAFETY: by the contract, a string ends with a zero.
    unsafe { CStr::from_ptr(text) }.to_str().map_err(|_| CL_INVALID_VALUE)
}
