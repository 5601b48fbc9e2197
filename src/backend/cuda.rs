//! GPU memory through the CUDA driver, which is loaded at run time so that the build needs no CUDA.

use std::ffi::{c_int, c_uint, c_void};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::OnceLock;

use super::Library;
use super::library::functions;
use crate::case::Memory;
use crate::evidence::{Halt, Observation, Skip, Step, require};

const ATTACH_GLOBAL: c_uint = 1;
const ERROR_OUT_OF_MEMORY: c_int = 2;

functions!(Functions {
    cuInit(c_uint) -> c_int;
    cuDeviceGet(*mut c_int, c_int) -> c_int;
    cuDevicePrimaryCtxRetain(*mut usize, c_int) -> c_int;
    cuCtxSetCurrent(usize) -> c_int;
    cuCtxSynchronize() -> c_int;
    cuMemAlloc_v2(*mut *mut c_void, usize) -> c_int;
    cuMemAllocManaged(*mut *mut c_void, usize, c_uint) -> c_int;
    cuMemAllocHost_v2(*mut *mut c_void, usize) -> c_int;
    cuMemFree_v2(*mut c_void) -> c_int;
    cuMemFreeHost(*mut c_void) -> c_int;
    cuMemcpy(*mut c_void, *const c_void, usize) -> c_int;
});

/// The first GPU, which all ranks share.
pub struct Gpu {
    call: Functions,
    context: usize,
}

/// A GPU that has opened fails a call only after a fault, and it is the library that starts kernels and copies.
fn check(function: &str, code: c_int) -> Step {
    require(code == 0, || Observation::GpuFault { call: function.into(), code })
}

fn no_gpu(reason: impl Into<String>) -> Halt {
    Halt::Skip(Skip::NoGpu(reason.into()))
}

fn check_opening(function: &str, code: c_int) -> Step {
    require(code == 0, || no_gpu(format!("no usable GPU: {function} returned {code}")))
}

impl Gpu {
    /// Makes the GPU current on this thread, which UCC needs before it creates a context.
    pub fn current() -> Step<&'static Gpu> {
        static GPU: OnceLock<Step<Gpu>> = OnceLock::new();
        let gpu = GPU.get_or_init(Self::open).as_ref().map_err(Halt::clone)?;
        // SAFETY: the context is retained for good.
        check("cuCtxSetCurrent", unsafe { (gpu.call.cuCtxSetCurrent)(gpu.context) }).map(|()| gpu)
    }

    fn open() -> Step<Gpu> {
        let library = Library::open(Path::new("libcuda.so.1"), libc::RTLD_NOW);
        let library = library.map_err(|_| no_gpu("no GPU: the CUDA driver, libcuda.so.1, is not installed"))?;
        let call = Functions::load(library).map_err(|_| no_gpu("no usable GPU: libcuda.so.1 lacks a function"))?;
        let (mut device, mut context) = (0, 0);
        // SAFETY: each writes one value of the given type.
        unsafe {
            check_opening("cuInit", (call.cuInit)(0))?;
            check_opening("cuDeviceGet", (call.cuDeviceGet)(&mut device, 0))?;
            check_opening("cuDevicePrimaryCtxRetain", (call.cuDevicePrimaryCtxRetain)(&mut context, device))?;
        }
        Ok(Gpu { call, context })
    }

    pub fn allocate(&'static self, memory: Memory, len: usize) -> Step<GpuBuffer> {
        let mut pointer = null_mut();
        // SAFETY: each writes one pointer.
        let code = unsafe {
            match memory {
                Memory::Managed => (self.call.cuMemAllocManaged)(&mut pointer, len, ATTACH_GLOBAL),
                Memory::Pinned => (self.call.cuMemAllocHost_v2)(&mut pointer, len),
                _ => (self.call.cuMemAlloc_v2)(&mut pointer, len),
            }
        };
        require(code != ERROR_OUT_OF_MEMORY, || no_gpu(format!("the GPU has too little {memory} memory free")))?;
        check("an allocation", code).map(|()| GpuBuffer { gpu: self, memory, pointer, len })
    }
}

pub struct GpuBuffer {
    gpu: &'static Gpu,
    memory: Memory,
    pub pointer: *mut c_void,
    len: usize,
}

impl GpuBuffer {
    pub fn upload(&self, bytes: &[u8]) -> Step {
        // SAFETY: no more is copied than either side holds.
        check("cuMemcpy", unsafe {
            (self.gpu.call.cuMemcpy)(self.pointer, bytes.as_ptr().cast(), bytes.len().min(self.len))
        })?;
        // SAFETY: it takes no argument. A copy from pageable memory may return before it has arrived.
        check("cuCtxSynchronize", unsafe { (self.gpu.call.cuCtxSynchronize)() })
    }

    pub fn download(&self, bytes: &mut [u8]) -> Step {
        // SAFETY: no more is copied than either side holds.
        check("cuMemcpy", unsafe {
            (self.gpu.call.cuMemcpy)(bytes.as_mut_ptr().cast(), self.pointer, bytes.len().min(self.len))
        })
    }
}

impl Drop for GpuBuffer {
    fn drop(&mut self) {
        let free = if self.memory == Memory::Pinned { self.gpu.call.cuMemFreeHost } else { self.gpu.call.cuMemFree_v2 };
        // SAFETY: it is freed once, by the counterpart of the call that allocated it.
        unsafe { free(self.pointer) };
    }
}
