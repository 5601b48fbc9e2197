//! Buffers that other ranks reach through the handles of `ucc_mem_map`.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;

use super::{Context, sys};
use crate::backend::Address;
use crate::evidence::{Breach, Halt, Skip, Step, require};

/// While this lives, the context's collectives name their source and destination by these handles.
pub struct MappedBuffers<'c, 'l> {
    context: &'c Context<'l>,
    call: &'c sys::MappingFunctions,
    exported: Vec<sys::Handle>,
    /// Every rank's handle, for the source and for the destination.
    imported: [Vec<sys::Handle>; 2],
}

impl<'c, 'l> MappedBuffers<'c, 'l> {
    /// Every rank calls this. `gather` is an allgather that does not go through UCC.
    pub fn map(
        context: &'c Context<'l>,
        buffers: [Address<'c>; 2],
        gather: impl Fn(&[u8]) -> Vec<Vec<u8>>,
    ) -> Step<Self> {
        let call = context.ucc().mapping.as_ref().map_err(Halt::clone)?;
        let mut mapped = MappedBuffers { context, call, exported: Vec::new(), imported: <_>::default() };
        for (side, buffer) in buffers.into_iter().enumerate() {
            let (own, size) = mapped.call_map(sys::MEM_MAP_MODE_EXPORT, buffer, null_mut(), 0)?;
            require(!own.is_null(), || Breach::NoMemoryHandle)?;
            mapped.exported.push(own);
            // SAFETY: an exported handle is `size` bytes, which are meant to be sent to other ranks.
            for part in gather(unsafe { std::slice::from_raw_parts(own.cast(), size) }) {
                let (handle, _) = mapped.call_map(sys::MEM_MAP_MODE_IMPORT, buffer, on_c_heap(&part)?, part.len())?;
                mapped.imported[side].push(handle);
            }
        }
        for (place, all) in context.memory_handles.iter().zip(&mapped.imported) {
            place.store(all.as_ptr().expose_provenance(), Relaxed);
        }
        Ok(mapped)
    }

    fn call_map(
        &self,
        mode: i32,
        buffer: Address,
        mut handle: sys::Handle,
        mut size: usize,
    ) -> Step<(sys::Handle, usize)> {
        let segment = sys::MemMap { address: buffer.pointer, len: buffer.len };
        let params = sys::MemMapParams { segments: &segment, n_segments: 1 };
        // SAFETY: the buffer outlives `self`, and an import is given a copy of an exported handle.
        let status = unsafe { (self.call.ucc_mem_map)(self.context.handle, mode, &params, &mut size, &mut handle) };
        self.context.ucc().check("ucc_mem_map", status).map(|()| (handle, size))
    }

    pub fn unmap(self) -> Step {
        self.imported.iter().flatten().chain(&self.exported).copied().try_for_each(|mut handle| {
            // SAFETY: no collective is running, and each handle is unmapped once.
            self.context.ucc().check("ucc_mem_unmap", unsafe { (self.call.ucc_mem_unmap)(&mut handle) })
        })
    }
}

impl Drop for MappedBuffers<'_, '_> {
    fn drop(&mut self) {
        self.context.memory_handles.iter().for_each(|place| place.store(0, Relaxed));
    }
}

/// `ucc_mem_unmap` frees a handle, imported ones too.
fn on_c_heap(bytes: &[u8]) -> Step<sys::Handle> {
    // SAFETY: the copy goes into a fresh block of its size.
    unsafe {
        let block =
            std::ptr::NonNull::new(libc::malloc(bytes.len())).ok_or(Halt::Skip(Skip::Limit("out of memory".into())))?;
        block.as_ptr().copy_from(bytes.as_ptr().cast(), bytes.len());
        Ok(block.as_ptr())
    }
}
