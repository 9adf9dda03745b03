//! The table through which the loader calls the driver. The compiler sees to it that no slot is empty.

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_COMMAND_BARRIER, CL_COMMAND_MARKER};

use super::handle::{check, info, release, retain};
use super::refuse::{self, Refuse};
use super::{context, enqueue, kernel, platform};
use crate::runtime::{Buffer, Context, Device, Event, Kernel, Platform, Program, Queue};

macro_rules! table {
    (served { $($slot:ident: $function:expr,)* } refused { $($refused:ident)* }) => {
        cl_icd_dispatch { $($slot: Some($function),)* $($refused: Some(Refuse::REFUSE),)* }
    };
}

pub static TABLE: cl_icd_dispatch = table! {
    served {
        clGetPlatformIDs: platform::platform_ids,
        clGetPlatformInfo: info::<Platform>,
        clGetExtensionFunctionAddress: platform::extension,
        clGetExtensionFunctionAddressForPlatform: platform::platform_extension,
        clGetDeviceIDs: platform::device_ids,
        clGetDeviceInfo: info::<Device>,
        clRetainDevice: check::<Device>,
        clReleaseDevice: check::<Device>,
        clCreateContext: context::create_context,
        clCreateContextFromType: context::create_context_from_type,
        clRetainContext: retain::<Context>,
        clReleaseContext: release::<Context>,
        clGetContextInfo: info::<Context>,
        clCreateCommandQueue: context::create_queue,
        clRetainCommandQueue: retain::<Queue>,
        clReleaseCommandQueue: release::<Queue>,
        clGetCommandQueueInfo: info::<Queue>,
        clCreateBuffer: context::create_buffer,
        clRetainMemObject: retain::<Buffer>,
        clReleaseMemObject: release::<Buffer>,
        clGetMemObjectInfo: info::<Buffer>,
        clCreateProgramWithBuiltInKernels: kernel::create_program,
        clCreateProgramWithBinary: kernel::load_program,
        clBuildProgram: kernel::build_program,
        clGetProgramBuildInfo: kernel::build_info,
        clRetainProgram: retain::<Program>,
        clReleaseProgram: release::<Program>,
        clGetProgramInfo: info::<Program>,
        clCreateKernel: kernel::create_kernel,
        clCreateKernelsInProgram: kernel::create_kernels,
        clSetKernelArg: kernel::set_argument,
        clGetKernelWorkGroupInfo: kernel::work_group_info,
        clRetainKernel: retain::<Kernel>,
        clReleaseKernel: release::<Kernel>,
        clGetKernelInfo: info::<Kernel>,
        clEnqueueReadBuffer: enqueue::read,
        clEnqueueWriteBuffer: enqueue::write,
        clEnqueueTask: enqueue::task,
        clEnqueueNDRangeKernel: enqueue::range,
        clEnqueueMarkerWithWaitList: enqueue::mark::<CL_COMMAND_MARKER>,
        clEnqueueBarrierWithWaitList: enqueue::mark::<CL_COMMAND_BARRIER>,
        clFlush: check::<Queue>,
        clFinish: enqueue::finish,
        clWaitForEvents: enqueue::wait,
        clGetEventProfilingInfo: enqueue::profiling_info,
        clRetainEvent: retain::<Event>,
        clReleaseEvent: release::<Event>,
        clGetEventInfo: info::<Event>,
        clSVMAlloc: refuse::allocate_nothing,
        clSVMFree: refuse::free_nothing,
    }
    refused {
        clSetCommandQueueProperty clCreateImage2D clCreateImage3D clGetSupportedImageFormats clGetImageInfo
        clCreateSampler clRetainSampler clReleaseSampler clGetSamplerInfo clCreateProgramWithSource
        clUnloadCompiler clEnqueueCopyBuffer clEnqueueReadImage
        clEnqueueWriteImage clEnqueueCopyImage clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage
        clEnqueueMapBuffer clEnqueueMapImage clEnqueueUnmapMemObject clEnqueueNativeKernel clEnqueueMarker
        clEnqueueWaitForEvents clEnqueueBarrier clCreateFromGLBuffer clCreateFromGLTexture2D clCreateFromGLTexture3D
        clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo clEnqueueAcquireGLObjects
        clEnqueueReleaseGLObjects clGetGLContextInfoKHR clGetDeviceIDsFromD3D10KHR clCreateFromD3D10BufferKHR
        clCreateFromD3D10Texture2DKHR clCreateFromD3D10Texture3DKHR clEnqueueAcquireD3D10ObjectsKHR
        clEnqueueReleaseD3D10ObjectsKHR clSetEventCallback clCreateSubBuffer clSetMemObjectDestructorCallback
        clCreateUserEvent clSetUserEventStatus clEnqueueReadBufferRect clEnqueueWriteBufferRect
        clEnqueueCopyBufferRect clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT
        clCreateEventFromGLsyncKHR clCreateSubDevices clCreateImage clCompileProgram clLinkProgram
        clUnloadPlatformCompiler clGetKernelArgInfo clEnqueueFillBuffer clEnqueueFillImage
        clEnqueueMigrateMemObjects clCreateFromGLTexture clGetDeviceIDsFromD3D11KHR clCreateFromD3D11BufferKHR
        clCreateFromD3D11Texture2DKHR clCreateFromD3D11Texture3DKHR clCreateFromDX9MediaSurfaceKHR
        clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR clGetDeviceIDsFromDX9MediaAdapterKHR
        clEnqueueAcquireDX9MediaSurfacesKHR clEnqueueReleaseDX9MediaSurfacesKHR clCreateFromEGLImageKHR
        clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR
        clCreateCommandQueueWithProperties clCreatePipe clGetPipeInfo clEnqueueSVMFree clEnqueueSVMMemcpy
        clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap clCreateSamplerWithProperties clSetKernelArgSVMPointer
        clSetKernelExecInfo clGetKernelSubGroupInfoKHR clCloneKernel clCreateProgramWithIL clEnqueueSVMMigrateMem
        clGetDeviceAndHostTimer clGetHostTimer clGetKernelSubGroupInfo clSetDefaultDeviceCommandQueue
        clSetProgramReleaseCallback clSetProgramSpecializationConstant clCreateBufferWithProperties
        clCreateImageWithProperties clSetContextDestructorCallback clGetKernelSuggestedLocalWorkSize
    }
};
