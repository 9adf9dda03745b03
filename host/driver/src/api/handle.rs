//! Handles, and the entry points that all kinds of object share.
//!
//! A handle points into an [`Arc`], whose count is OpenCL's reference count: the application's
//! references, and those of the objects and commands that need this one.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{cl_int, cl_uint};

use super::dispatch::TABLE;
use super::{answer, into_handle, status};
use crate::runtime::{Outcome, require, value};

/// A kind of OpenCL object.
pub trait Kind: Sized + Send + Sync + 'static {
    /// The error for a handle that is not of this kind. No two kinds share one, so it is their tag.
    const INVALID: cl_int;

    /// The answer to the kind's `clGet…Info`.
    fn info(object: &Shared<Self>, name: cl_uint) -> Outcome<Vec<u8>>;
}

/// What a handle points to. The loader finds the driver through its first field.
#[repr(C)]
pub struct Object<T> {
    header: Header,
    body: T,
}

#[repr(C)]
struct Header {
    dispatch: &'static cl_icd_dispatch,
    tag: cl_int,
}

/// One reference to an object.
pub type Shared<T> = Arc<Object<T>>;

impl<T> std::ops::Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.body
    }
}

impl<T: Kind> Object<T> {
    pub fn new(body: T) -> Shared<T> {
        Arc::new(Self { header: Header { dispatch: &TABLE, tag: T::INVALID }, body })
    }

    /// The object's handle, without a reference of its own.
    pub fn handle(self: &Arc<Self>) -> *mut c_void {
        Arc::as_ptr(self).cast_mut().cast()
    }

    /// The handle as a number, for the answer to a query.
    pub fn address(self: &Arc<Self>) -> usize {
        self.handle().expose_provenance()
    }

    /// The answer to a query for the reference count, less the reference that the query holds.
    pub fn references(object: &Shared<T>) -> Outcome<Vec<u8>> {
        value((Arc::strong_count(object) - 1) as cl_uint)
    }
}

/// A new reference to the object behind `handle`, if that is one of this driver's and a `T`.
pub unsafe fn get<T: Kind>(handle: *mut c_void) -> Outcome<Shared<T>> {
    // SAFETY: by the contract a handle is null or live, and every driver's objects start with the
    // address of its table. Only this driver's, which are all `Object`s in an `Arc`, are read further.
    unsafe {
        require(!handle.is_null() && std::ptr::eq(*handle.cast(), &raw const TABLE), T::INVALID)?;
        require((*handle.cast::<Header>()).tag == T::INVALID, T::INVALID)?;
        Arc::increment_strong_count(handle.cast::<Object<T>>());
        Ok(Arc::from_raw(handle.cast()))
    }
}

/// Does nothing to a valid handle: what a flush, and retaining or releasing a device, come to.
pub unsafe extern "C" fn check<T: Kind>(handle: *mut c_void) -> cl_int {
    // SAFETY: the contract covers the handle.
    status(|| unsafe { get::<T>(handle) }.map(drop))
}

pub unsafe extern "C" fn retain<T: Kind>(handle: *mut c_void) -> cl_int {
    // SAFETY: the contract covers the handle.
    status(|| unsafe { get::<T>(handle) }.map(into_handle).map(drop))
}

pub unsafe extern "C" fn release<T: Kind>(handle: *mut c_void) -> cl_int {
    // SAFETY: the handle is checked, and the application gives up a reference from `into_handle`.
    status(|| unsafe { get::<T>(handle).map(|object| Arc::decrement_strong_count(Arc::as_ptr(&object))) })
}

// Never inlined, so that it cannot be merged with the exported `clGetPlatformInfo`. The loader has a
// symbol of that name too, and a table that resolved to it would call itself for ever.
#[inline(never)]
pub unsafe extern "C" fn info<T: Kind>(
    handle: *mut c_void,
    name: cl_uint,
    size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the contract covers the handle and both outputs.
    unsafe { answer((size, value, size_ret), || T::info(&get(handle)?, name)) }
}
