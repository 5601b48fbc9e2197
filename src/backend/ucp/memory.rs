//! Memory that UCX has registered or allocated, and the keys to that of a peer.

use std::ptr::null_mut;

use super::sys::{self, Leading, Span};
use super::{Context, Endpoint};
use crate::backend::Address;
use crate::evidence::{Breach, Step, require};
use crate::program::ucp::Word;

pub struct Mapped<'c> {
    context: &'c Context<'c>,
    pub(super) handle: sys::Handle,
}

/// It is destroyed before its endpoint is closed.
pub struct Key<'c> {
    context: &'c Context<'c>,
    pub(super) handle: sys::Handle,
    /// Where the peer has its window.
    pub(super) base: u64,
}

impl Context<'_> {
    fn map(&self, span: Span, words: &[Word]) -> Step<Mapped<'_>> {
        let flag = |word: &Word| match word {
            Word::Allocated if span.address.is_null() => sys::MEM_MAP_ALLOCATE,
            Word::Nonblock => sys::MEM_MAP_NONBLOCK,
            Word::Symmetric => sys::MEM_MAP_SYMMETRIC_RKEY,
            Word::Locked => sys::MEM_MAP_LOCK,
            _ => 0,
        };
        let (flags, mut handle) = (words.iter().map(flag).sum(), null_mut());
        let mask = sys::MEM_MAP_PARAM_FIELD_ADDRESS | sys::MEM_MAP_PARAM_FIELD_LENGTH | sys::MEM_MAP_PARAM_FIELD_FLAGS;
        let params = Leading::new(mask, sys::MemMap { span, flags });
        // SAFETY: the context is alive, and so is the memory, for as long as the callers' mappings are.
        self.ucp.check("ucp_mem_map", unsafe { (self.ucp.call.ucp_mem_map)(self.handle, &params, &mut handle) })?;
        Ok(Mapped { context: self, handle })
    }

    /// # Safety
    /// The memory stays until the mapping is released, or the library is never called again.
    pub unsafe fn register(&self, buffer: Address, words: &[Word]) -> Step<Mapped<'_>> {
        // The guard behind a buffer keeps an empty one from being a mapping of nothing.
        self.map(Span { address: buffer.pointer, length: buffer.len.max(1) }, words)
    }

    /// With the start of `len` bytes, which stay until the mapping is released.
    pub fn allocate(&self, len: usize, words: &[Word]) -> Step<(Mapped<'_>, *mut u8)> {
        let mapped = self.map(Span { address: null_mut(), length: len }, words)?;
        let mask = sys::MEM_ATTR_FIELD_ADDRESS | sys::MEM_ATTR_FIELD_LENGTH;
        let mut attr = Leading::new(mask, Span { address: null_mut(), length: 0 });
        // SAFETY: the handle is alive, and the two fields that are asked for are written.
        self.ucp.check("ucp_mem_query", unsafe { (self.ucp.call.ucp_mem_query)(mapped.handle, &mut attr) })?;
        let Span { address, length } = attr.first;
        require(!address.is_null() && length >= len, || Breach::Promise {
            call: "ucp_mem_query".into(),
            account: format!("gave {length} bytes at {address:?} for an allocation of {len}"),
        })?;
        Ok((mapped, address.cast()))
    }

    /// `description` is what [`Mapped::describe`] gave on the endpoint's peer.
    pub fn unpack(&self, endpoint: &Endpoint, description: &[u8]) -> Step<Key<'_>> {
        let (base, packed) = description.split_first_chunk().unwrap_or((&[0; 8], &[0; 16]));
        let mut handle = null_mut();
        // SAFETY: the endpoint is alive, and the bytes are a packed key.
        let status = unsafe { (self.ucp.call.ucp_ep_rkey_unpack)(endpoint.handle, packed.as_ptr(), &mut handle) };
        self.ucp.check("ucp_ep_rkey_unpack", status)?;
        Ok(Key { context: self, handle, base: u64::from_ne_bytes(*base) })
    }
}

impl Mapped<'_> {
    /// The address of `window`, which lies in this mapping, and then the packed key.
    pub fn describe(&self, window: Address) -> Step<Vec<u8>> {
        let (ucp, mut key, mut len) = (self.context.ucp, null_mut(), 0);
        // SAFETY: the key is `len` bytes long, and is copied before its release.
        unsafe {
            ucp.check("ucp_rkey_pack", (ucp.call.ucp_rkey_pack)(self.context.handle, self.handle, &mut key, &mut len))?;
            let description =
                [&(window.pointer as u64).to_ne_bytes(), std::slice::from_raw_parts(key.cast(), len)].concat();
            (ucp.call.ucp_rkey_buffer_release)(key);
            Ok(description)
        }
    }

    pub fn release(self) -> Step {
        let ucp = self.context.ucp;
        // SAFETY: the handle is unmapped once, in its own context.
        ucp.check("ucp_mem_unmap", unsafe { (ucp.call.ucp_mem_unmap)(self.context.handle, self.handle) })
    }
}

impl Key<'_> {
    /// Where this process has the peer's memory, if it does.
    pub(super) fn pointer(&self, offset: u64) -> Option<*mut u8> {
        let (ucp, mut pointer) = (self.context.ucp, null_mut());
        // SAFETY: the key is alive.
        let status = unsafe { (ucp.call.ucp_rkey_ptr)(self.handle, self.base + offset, &mut pointer) };
        (status == sys::OK).then_some(pointer.cast())
    }

    pub fn destroy(self) {
        // SAFETY: it is destroyed once.
        unsafe { (self.context.ucp.call.ucp_rkey_destroy)(self.handle) }
    }
}
