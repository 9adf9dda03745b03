//! Making the built-in kernel and setting its arguments.

use std::ffi::{c_char, c_void};

use opencl_sys::*;

use super::context::one_device;
use super::handle::get;
use super::{answer, create, into_handle, put, status, string};
use crate::KERNEL;
use crate::runtime::{Argument, Context, Kernel, Program, require};

pub unsafe extern "C" fn create_program(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    names: *const c_char,
    error: *mut cl_int,
) -> cl_program {
    // SAFETY: the contract covers the handle, the list, the string and the output.
    unsafe {
        create(error, || {
            let context = get::<Context>(context)?;
            require(one_device(count, devices)? == context.device.handle(), CL_INVALID_DEVICE)?;
            Program::new(context, string(names)?)
        })
    }
}

/// The only binary is the kernel's name, so a file that is meant for an FPGA is refused.
pub unsafe extern "C" fn load_program(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    lengths: *const usize,
    binaries: *mut *const u8,
    verdict: *mut cl_int,
    error: *mut cl_int,
) -> cl_program {
    // SAFETY: the contract covers the handle, the outputs, and the lists, which have the one device's entry.
    unsafe {
        create(error, || {
            let context = get::<Context>(context)?;
            require(one_device(count, devices)? == context.device.handle(), CL_INVALID_DEVICE)?;
            let given = !lengths.is_null() && !binaries.is_null() && *lengths > 0 && !(*binaries).is_null();
            require(given, CL_INVALID_VALUE)?;
            let known =
                require(std::slice::from_raw_parts(*binaries, *lengths) == KERNEL.as_bytes(), CL_INVALID_BINARY);
            put(verdict, known.err().unwrap_or(CL_SUCCESS));
            known.and_then(|()| Program::new(context, KERNEL))
        })
    }
}

/// There is nothing to build.
pub unsafe extern "C" fn build_program(
    program: cl_program,
    _: cl_uint,
    _: *const cl_device_id,
    _: *const c_char,
    notify: Option<unsafe extern "C" fn(cl_program, *mut c_void)>,
    user_data: *mut c_void,
) -> cl_int {
    // SAFETY: the contract covers the handle and the callback.
    status(|| unsafe {
        get::<Program>(program)?;
        notify.into_iter().for_each(|notify| notify(program, user_data));
        Ok(())
    })
}

pub unsafe extern "C" fn build_info(
    program: cl_program,
    device: cl_device_id,
    name: cl_program_build_info,
    size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the contract covers the handle and both outputs.
    unsafe {
        answer((size, value, size_ret), || {
            require(device == get::<Program>(program)?.context.device.handle(), CL_INVALID_DEVICE)?;
            Program::build_info(name)
        })
    }
}

pub unsafe extern "C" fn create_kernel(program: cl_program, name: *const c_char, error: *mut cl_int) -> cl_kernel {
    // SAFETY: the contract covers the handle, the string and the output.
    unsafe { create(error, || Kernel::new(get(program)?, string(name)?)) }
}

pub unsafe extern "C" fn create_kernels(
    program: cl_program,
    room: cl_uint,
    kernels: *mut cl_kernel,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the contract covers the handle and both outputs, and `kernels` has room for one.
    status(|| unsafe {
        let kernel = Kernel::new(get(program)?, KERNEL)?;
        if !kernels.is_null() {
            require(room > 0, CL_INVALID_VALUE)?;
            put(kernels, into_handle(kernel));
        }
        put(count, 1);
        Ok(())
    })
}

pub unsafe extern "C" fn set_argument(kernel: cl_kernel, index: cl_uint, size: usize, value: *const c_void) -> cl_int {
    // SAFETY: the contract covers the handles, and gives `value` the `size` that is checked here.
    status(|| unsafe {
        let kernel = get::<Kernel>(kernel)?;
        match Argument::at(index)? {
            Argument::Buffer(stream) => {
                require(size == size_of::<cl_mem>(), CL_INVALID_ARG_SIZE)?;
                let handle = (!value.is_null()).then(|| value.cast::<cl_mem>().read_unaligned());
                let buffer = handle.filter(|handle| !handle.is_null()).map(|handle| get(handle));
                kernel.set_buffer(stream, buffer.transpose()?)
            }
            Argument::Length(stream) => {
                require(size == size_of::<cl_uint>(), CL_INVALID_ARG_SIZE)?;
                require(!value.is_null(), CL_INVALID_ARG_VALUE)?;
                kernel.set_length(stream, value.cast::<cl_uint>().read_unaligned());
                Ok(())
            }
        }
    })
}

pub unsafe extern "C" fn work_group_info(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_work_group_info,
    size: usize,
    value: *mut c_void,
    size_ret: *mut usize,
) -> cl_int {
    // SAFETY: the contract covers the handle and both outputs.
    unsafe {
        answer((size, value, size_ret), || {
            let own = get::<Kernel>(kernel)?.program.context.device.handle();
            require(device.is_null() || device == own, CL_INVALID_DEVICE)?;
            Kernel::work_group_info(name)
        })
    }
}
