//! How the loader finds the platform, and the application its device. The three exported symbols
//! are those that `cl_khr_icd` asks of a driver.

use std::ffi::{c_char, c_void};

use opencl_sys::*;

use super::handle::{get, info};
use super::{put, status, string};
use crate::runtime::{Outcome, Platform, require};

#[unsafe(export_name = "clIcdGetPlatformIDsKHR")]
pub unsafe extern "C" fn platform_ids(room: cl_uint, platforms: *mut cl_platform_id, count: *mut cl_uint) -> cl_int {
    // SAFETY: the contract covers both outputs.
    status(|| unsafe { list_one(room, platforms, count, || Ok(Platform::get().handle())) })
}

#[unsafe(export_name = "clGetPlatformInfo")]
unsafe extern "C" fn exported_platform_info(
    platform: cl_platform_id,
    name: cl_platform_info,
    size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the same contract.
    unsafe { info::<Platform>(platform, name, size, value, size_ret) }
}

#[unsafe(export_name = "clGetExtensionFunctionAddress")]
unsafe extern "C" fn exported_extension(name: *const c_char) -> *mut c_void {
    // SAFETY: the same contract.
    unsafe { extension(name) }
}

// Never inlined, for the reason given at `info`.
#[inline(never)]
pub unsafe extern "C" fn extension(name: *const c_char) -> *mut c_void {
    // SAFETY: the contract covers the name.
    match unsafe { string(name) } {
        Ok("clIcdGetPlatformIDsKHR") => platform_ids as *mut c_void,
        _ => std::ptr::null_mut(),
    }
}

pub unsafe extern "C" fn platform_extension(_: cl_platform_id, name: *const c_char) -> *mut c_void {
    // SAFETY: the same contract.
    unsafe { extension(name) }
}

pub unsafe extern "C" fn device_ids(
    platform: cl_platform_id,
    types: cl_device_type,
    room: cl_uint,
    devices: *mut cl_device_id,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the contract covers the handle and both outputs.
    status(|| unsafe { list_one(room, devices, count, || Ok(get::<Platform>(platform)?.device(types)?.handle())) })
}

/// Answers a request for a list, or for its length, that has at most one entry.
unsafe fn list_one(
    room: cl_uint,
    items: *mut *mut c_void,
    count: *mut cl_uint,
    find: impl FnOnce() -> Outcome<*mut c_void>,
) -> Outcome {
    require(if items.is_null() { !count.is_null() } else { room > 0 }, CL_INVALID_VALUE)?;
    let found = find();
    // SAFETY: the contract covers both outputs, and `items` has room for one.
    unsafe {
        put(count, found.is_ok().into());
        put(items, found?);
    }
    Ok(())
}
