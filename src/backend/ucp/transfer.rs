//! Endpoints, and the four ways to move bytes through one.

use std::ptr::null_mut;
use std::rc::Rc;

use super::Worker;
use super::inbox::{Arrival, HEADER, deliver};
use super::sys::{self, NO_OPTIONS};
use crate::backend::Address;
use crate::evidence::Step;

const TAG: u64 = 0xc011;
const AM_ID: u32 = 3;

pub struct Endpoint<'w> {
    pub worker: &'w Worker<'w>,
    handle: sys::Handle,
}

/// Memory that a peer can reach.
pub struct Window<'w> {
    worker: &'w Worker<'w>,
    handle: sys::Handle,
    /// The address, and then the packed key.
    pub description: Vec<u8>,
}

impl Worker<'_> {
    /// `address` is what [`Worker::address`] gave on some rank.
    pub fn connect(&self, address: &[u8]) -> Step<Endpoint<'_>> {
        let (params, mut handle) =
            (sys::Leading::new(sys::EP_PARAM_FIELD_REMOTE_ADDRESS, address.as_ptr()), null_mut());
        // SAFETY: the worker is alive, and the address is read during the call only.
        self.ucp.check("ucp_ep_create", unsafe { (self.ucp.call.ucp_ep_create)(self.handle, &params, &mut handle) })?;
        Ok(Endpoint { worker: self, handle })
    }

    pub fn expose<'w>(&'w self, buffer: Address<'w>) -> Step<Window<'w>> {
        let (ucp, context) = (self.ucp, self.context.handle);
        let mask = sys::MEM_MAP_PARAM_FIELD_ADDRESS | sys::MEM_MAP_PARAM_FIELD_LENGTH;
        let params = sys::Leading::new(mask, sys::Span { address: buffer.pointer, length: buffer.len });
        let (mut handle, mut key, mut len) = (null_mut(), null_mut(), 0);
        // SAFETY: the buffer outlives the window, and the key is copied before its release.
        unsafe {
            ucp.check("ucp_mem_map", (ucp.call.ucp_mem_map)(context, &params, &mut handle))?;
            ucp.check("ucp_rkey_pack", (ucp.call.ucp_rkey_pack)(context, handle, &mut key, &mut len))?;
            let description =
                [&(buffer.pointer as u64).to_ne_bytes(), std::slice::from_raw_parts(key.cast(), len)].concat();
            (ucp.call.ucp_rkey_buffer_release)(key);
            Ok(Window { worker: self, handle, description })
        }
    }
}

impl Window<'_> {
    pub fn close(self) -> Step {
        let ucp = self.worker.ucp;
        // SAFETY: the handle is unmapped once, in its own context.
        ucp.check("ucp_mem_unmap", unsafe { (ucp.call.ucp_mem_unmap)(self.worker.context.handle, self.handle) })
    }
}

impl Endpoint<'_> {
    /// Sends `src` to the peer and receives `dst` from whoever sends here. `between` runs before the receive is posted.
    pub fn exchange_tagged(&self, src: Address, dst: Address, between: impl FnOnce()) -> Step {
        let (worker, call) = (self.worker, &self.worker.ucp.call);
        // SAFETY: both operations end before the buffers do.
        unsafe {
            let send = (call.ucp_tag_send_nbx)(self.handle, src.pointer, src.len, TAG, &NO_OPTIONS);
            between();
            worker.wait(
                "ucp_tag_recv_nbx",
                (call.ucp_tag_recv_nbx)(worker.handle, dst.pointer, dst.len, TAG, u64::MAX, &NO_OPTIONS),
            )?;
            worker.wait("ucp_tag_send_nbx", send)
        }
    }

    /// The same with an active message. `between` runs once the handler is set, and must wait for all ranks.
    pub fn exchange_active(&self, src: Address, dst: Address, between: impl FnOnce()) -> Step {
        let (worker, call) = (self.worker, &self.worker.ucp.call);
        let mask = sys::AM_HANDLER_PARAM_FIELD_ID | sys::AM_HANDLER_PARAM_FIELD_CB | sys::AM_HANDLER_PARAM_FIELD_ARG;
        let arg = Rc::as_ptr(&worker.inbox).cast_mut().cast();
        let handler = sys::Leading::new(mask, sys::AmHandler { id: AM_ID, flags: 0, cb: deliver, arg });
        // SAFETY: the inbox lives as long as the library's worker.
        let status = unsafe { (call.ucp_worker_set_am_recv_handler)(worker.handle, &handler) };
        worker.ucp.check("ucp_worker_set_am_recv_handler", status)?;
        let mut send = null_mut();
        let start = || {
            between();
            let header = HEADER.as_ptr().cast();
            // SAFETY: the send ends below, or else the job does, with no further call into the library.
            send = unsafe {
                (call.ucp_am_send_nbx)(self.handle, AM_ID, header, HEADER.len(), src.pointer, src.len, &NO_OPTIONS)
            };
        };
        if let Arrival::Rendezvous(descriptor) = worker.inbox.receive(dst, start, || worker.progress())? {
            // SAFETY: the handler has kept the descriptor, for data of the buffer's length.
            let fetch =
                unsafe { (call.ucp_am_recv_data_nbx)(worker.handle, descriptor, dst.pointer, dst.len, &NO_OPTIONS) };
            worker.wait("ucp_am_recv_data_nbx", fetch)?;
        }
        worker.wait("ucp_am_send_nbx", send)
    }

    /// Puts `local` into the peer's window, or gets it from there. The window is as long as `local`.
    pub fn access(&self, window: &[u8], local: Address, put: bool) -> Step {
        let (worker, call, mut key) = (self.worker, &self.worker.ucp.call, null_mut());
        let Some((remote, packed)) = window.split_first_chunk() else { return Ok(()) };
        let remote = u64::from_ne_bytes(*remote);
        // SAFETY: the peer keeps its window open, and the flush ends the operation before the key and the buffer go.
        unsafe {
            worker
                .ucp
                .check("ucp_ep_rkey_unpack", (call.ucp_ep_rkey_unpack)(self.handle, packed.as_ptr(), &mut key))?;
            if put {
                worker.wait(
                    "ucp_put_nbx",
                    (call.ucp_put_nbx)(self.handle, local.pointer, local.len, remote, key, &NO_OPTIONS),
                )?;
            } else {
                worker.wait(
                    "ucp_get_nbx",
                    (call.ucp_get_nbx)(self.handle, local.pointer, local.len, remote, key, &NO_OPTIONS),
                )?;
            }
            worker.wait("ucp_ep_flush_nbx", (call.ucp_ep_flush_nbx)(self.handle, &NO_OPTIONS))?;
            (call.ucp_rkey_destroy)(key);
        }
        Ok(())
    }

    pub fn close(self) -> Step {
        // SAFETY: the endpoint is closed once, with nothing outstanding.
        self.worker
            .wait("ucp_ep_close_nbx", unsafe { (self.worker.ucp.call.ucp_ep_close_nbx)(self.handle, &NO_OPTIONS) })
    }
}
