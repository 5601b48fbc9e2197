//! A UCC context.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicUsize};

use super::oob::Oob;
use super::team::UccTeam;
use super::{ContextConfig, Lib, Ucc, sys};
use crate::backend::{Address, OutOfBand, Session, Team, is_sync};
use crate::case::{Params, ThreadMode};
use crate::evidence::{Halt, Step};

/// In 64-bit words. `create_global` checks that the library asks for no more.
const WORK_BUFFER_WORDS: usize = 512;

/// Its raw handle makes it neither `Send` nor `Sync`, so it is used and destroyed on the thread that created it.
pub struct Context<'l> {
    pub(super) lib: &'l Lib<'l>,
    pub(super) handle: sys::Handle,
    /// The job rank and the channel, in a context that spans the job.
    pub(super) global: Option<(u32, &'l dyn OutOfBand)>,
    /// Only in a context with mapped memory. The library writes to it, from other ranks too.
    pub(super) work_buffer: Option<*mut [u64]>,
    /// The addresses of the arrays of handles for source and destination, while buffers are mapped that way.
    /// Otherwise they are 0.
    pub(super) memory_handles: [AtomicUsize; 2],
    /// An error from `ucc_context_progress` that nobody has answered for yet.
    pub(super) progress_error: AtomicI32,
    _oob: Option<Box<Oob<'l>>>,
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
        let context =
            Context { global: Some((rank, channel)), work_buffer, _oob: Some(oob), ..Self::create(config, &params)? };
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
            global: None,
            work_buffer: None,
            memory_handles: <_>::default(),
            progress_error: AtomicI32::new(sys::OK),
            _oob: None,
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

    pub(super) fn is_thread_safe(&self) -> bool {
        let Context { lib, handle: _, global, work_buffer: _, memory_handles, progress_error, _oob } = self;
        let Lib { ucc, handle: _, mode } = lib;
        is_sync((ucc, global, memory_handles, progress_error, _oob));
        *mode == ThreadMode::Multiple
    }

    pub fn destroy(self) -> Step {
        self.check_progress()?;
        // SAFETY: teams borrow `self`, so none is in use.
        self.ucc().check("ucc_context_destroy", unsafe { (self.ucc().call.ucc_context_destroy)(self.handle) })?;
        // SAFETY: it came from `Box::into_raw`, and the library has unmapped it.
        drop(self.work_buffer.map(|buffer| unsafe { Box::from_raw(buffer) }));
        Ok(())
    }

    pub fn create_team(&self, params: &Params) -> Step<Option<UccTeam<'_>>> {
        UccTeam::create(self, params)
    }
}

impl Session for Context<'_> {
    fn team(&self, params: &Params, _distinct: bool) -> Step<Option<Box<dyn Team + '_>>> {
        Ok(self.create_team(params)?.map(|team| Box::new(team) as Box<dyn Team>))
    }

    fn progress(&self) {
        // SAFETY: the context is alive.
        let status = unsafe { (self.ucc().call.ucc_context_progress)(self.handle) };
        if status < sys::OK {
            self.progress_error.store(status, Relaxed);
        }
    }

    fn check_progress(&self) -> Step {
        self.ucc().check("ucc_context_progress", self.progress_error.swap(sys::OK, Relaxed))
    }
}
