//! Entry points that refuse, one for each signature. The loader calls a slot without looking at it,
//! so an empty one would crash the application.

use std::ffi::c_void;

use opencl_sys::{CL_INVALID_OPERATION, cl_context, cl_int, cl_svm_mem_flags, cl_uint};

use super::put;

/// The type of an entry point that can report `CL_INVALID_OPERATION`.
pub trait Refuse {
    /// The entry point that always does.
    const REFUSE: Self;
}

/// Implements [`Refuse`] for the given number of parameters and for every smaller one.
macro_rules! signatures {
    ($($parameter:ident)*) => {
        impl<$($parameter),*> Refuse for unsafe extern "C" fn($($parameter),*) -> cl_int {
            const REFUSE: Self = {
                extern "C" fn refuse<$($parameter),*>($(_: $parameter),*) -> cl_int {
                    CL_INVALID_OPERATION
                }
                refuse::<$($parameter),*>
            };
        }

        impl<$($parameter),*> Refuse for unsafe extern "C" fn($($parameter,)* *mut cl_int) -> *mut c_void {
            const REFUSE: Self = {
                unsafe extern "C" fn refuse<$($parameter),*>($(_: $parameter,)* error: *mut cl_int) -> *mut c_void {
                    // SAFETY: the contract covers the output.
                    unsafe { put(error, CL_INVALID_OPERATION) };
                    std::ptr::null_mut()
                }
                refuse::<$($parameter),*>
            };
        }

        signatures!(@fewer $($parameter)*);
    };
    (@fewer) => {};
    (@fewer $first:ident $($rest:ident)*) => { signatures!($($rest)*); };
}

signatures!(A B C D E F G H I J K L M N);

/// `clSVMAlloc` has no status: it fails by returning null.
pub extern "C" fn allocate_nothing(_: cl_context, _: cl_svm_mem_flags, _: usize, _: cl_uint) -> *mut c_void {
    std::ptr::null_mut()
}

/// `clSVMFree`, which can only be given that null.
pub extern "C" fn free_nothing(_: cl_context, _: *mut c_void) {}
