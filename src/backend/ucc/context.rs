//! A UCC context.

use std::collections::HashMap;
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, AtomicUsize};

use super::oob::Oob;
use super::{ContextConfig, Lib, Ucc, sys};
use crate::backend::{Address, OutOfBand, Session};
use crate::evidence::{Halt, Step};

/// In 64-bit words. `create_global` checks that the library asks for no more.
const WORK_BUFFER_WORDS: usize = 512;

/// Its raw handle makes it neither `Send` nor `Sync`, so it is used and destroyed on the thread that created it.
pub struct Context<'l> {
    pub(super) lib: &'l Lib<'l>,
    pub(super) handle: sys::Handle,
    /// Only in a context that spans the job.
    pub(super) channel: Option<&'l dyn OutOfBand>,
    /// Only in a context with mapped memory. The library writes to it, from other ranks too.
    pub(super) work_buffer: Option<*mut [u64]>,
    /// The addresses of the arrays of handles for source and destination, while buffers are mapped that way.
    /// Otherwise they are 0.
    pub(super) memory_handles: [AtomicUsize; 2],
    /// An error from `ucc_context_progress` that nobody has answered for yet.
    pub(super) progress_error: AtomicI32,
    /// What each team's callbacks work on, by the address of its handle.
    pub(super) teams: Mutex<HashMap<usize, Box<Oob<'l>>>>,
    pub(super) oob: Option<Box<Oob<'l>>>,
}

pub struct Attributes {
    pub address_len: usize,
    pub has_address: bool,
    pub work_buffer_size: u64,
}

impl<'l> Context<'l> {
    pub(super) fn ucc(&self) -> &'l Ucc {
        self.lib.ucc
    }

    /// A context that knows no other rank.
    pub fn create_local(config: &ContextConfig<'l>) -> Step<Self> {
        Self::create(config, &sys::ContextParams::default())
    }

    /// A context over the whole job. Other ranks can reach the `mapped` buffers one-sidedly.
    pub fn create_global(
        config: &ContextConfig<'l>,
        channel: &'l dyn OutOfBand,
        rank: u32,
        world: u32,
        mapped: &[Address<'l>],
    ) -> Step<Self> {
        let oob = Oob::new(channel, (0..world).collect());
        let mut params =
            sys::ContextParams { mask: sys::CONTEXT_PARAM_FIELD_OOB, oob: oob.table(rank), ..<_>::default() };
        let work_buffer = (!mapped.is_empty()).then(|| Box::into_raw(vec![0; WORK_BUFFER_WORDS].into_boxed_slice()));
        let mut segments: Vec<_> = mapped.iter().map(|it| sys::MemMap { address: it.pointer, len: it.len }).collect();
        if let Some(work_buffer) = work_buffer {
            segments.push(sys::MemMap { address: work_buffer.cast(), len: 8 * WORK_BUFFER_WORDS });
            params.mask |= sys::CONTEXT_PARAM_FIELD_MEM_PARAMS;
            params.mem_params = sys::MemMapParams { segments: segments.as_ptr(), n_segments: segments.len() as u64 };
        }
        let context = Context { channel: Some(channel), work_buffer, oob: Some(oob), ..Self::create(config, &params)? };
        if work_buffer.is_some() && context.attributes()?.work_buffer_size > WORK_BUFFER_WORDS as u64 {
            return Err(Halt::not_offered(
                "this UCC has no one-sided collective within the work buffer that collcheck maps",
            ));
        }
        Ok(context)
    }

    fn create(config: &ContextConfig<'l>, params: &sys::ContextParams) -> Step<Self> {
        let (lib, mut handle) = (config.lib, null_mut());
        // SAFETY: the library and the configuration are alive, and what `params` points to outlives the context.
        let status = unsafe { (lib.ucc.call.ucc_context_create)(lib.handle, params, config.handle, &mut handle) };
        lib.ucc.check("ucc_context_create", status).map(|()| Context {
            lib,
            handle,
            channel: None,
            work_buffer: None,
            memory_handles: <_>::default(),
            progress_error: AtomicI32::new(sys::OK),
            teams: Mutex::default(),
            oob: None,
        })
    }

    pub fn attributes(&self) -> Step<Attributes> {
        let mask = sys::CONTEXT_ATTR_FIELD_CTX_ADDR
            | sys::CONTEXT_ATTR_FIELD_CTX_ADDR_LEN
            | sys::CONTEXT_ATTR_FIELD_WORK_BUFFER_SIZE;
        let mut attr = sys::ContextAttr { mask, ..<_>::default() };
        // SAFETY: the context is alive, and `attr` has the header's layout.
        let status = unsafe { (self.ucc().call.ucc_context_get_attr)(self.handle, &mut attr) };
        self.ucc().check("ucc_context_get_attr", status)?;
        Ok(Attributes {
            address_len: attr.ctx_addr_len,
            has_address: !attr.ctx_addr.is_null(),
            work_buffer_size: attr.global_work_buffer_size,
        })
    }

    pub fn destroy(self) -> Step {
        self.check_progress()?;
        // SAFETY: a frame borrows `self`, so no script is running.
        self.ucc().check("ucc_context_destroy", unsafe { (self.ucc().call.ucc_context_destroy)(self.handle) })?;
        // SAFETY: it came from `Box::into_raw`, and the library has unmapped it.
        drop(self.work_buffer.map(|buffer| unsafe { Box::from_raw(buffer) }));
        Ok(())
    }
}
