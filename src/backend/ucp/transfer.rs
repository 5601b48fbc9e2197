//! Endpoints, and the four ways to move bytes through one.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::null_mut;

use super::Worker;
use super::sys::{self, NO_OPTIONS};
use crate::backend::Address;
use crate::case::{FailureKind, Step};

const TAG: u64 = 0xc011;
const AM_ID: u32 = 3;
const AM_HEADER: [u8; 8] = *b"header!\n";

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

#[derive(Clone, Copy)]
enum Arrival {
    Eager,
    /// The descriptor with which to fetch the data.
    Rendezvous(*mut c_void),
    Malformed {
        header: usize,
        data: usize,
    },
}

struct Inbox<'a> {
    buffer: Address<'a>,
    arrival: Cell<Option<Arrival>>,
}

unsafe extern "C" fn deliver(
    inbox: *mut c_void,
    header: *const c_void,
    header_len: usize,
    data: *mut c_void,
    len: usize,
    attributes: *const u64,
) -> sys::Status {
    // SAFETY: `exchange_active` keeps the inbox alive until a message has come. UCX passes what the lengths say.
    unsafe {
        let inbox = &*inbox.cast::<Inbox>();
        if len != inbox.buffer.len || header_len != AM_HEADER.len() || header.cast::<[u8; 8]>().read() != AM_HEADER {
            inbox.arrival.set(Some(Arrival::Malformed { header: header_len, data: len }));
        } else if *attributes & sys::AM_RECV_ATTR_FLAG_RNDV != 0 {
            inbox.arrival.set(Some(Arrival::Rendezvous(data)));
            return sys::INPROGRESS;
        } else {
            inbox.buffer.pointer.copy_from(data, len);
            inbox.arrival.set(Some(Arrival::Eager));
        }
    }
    sys::OK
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
        let inbox = Inbox { buffer: dst, arrival: Cell::new(None) };
        let mask = sys::AM_HANDLER_PARAM_FIELD_ID | sys::AM_HANDLER_PARAM_FIELD_CB | sys::AM_HANDLER_PARAM_FIELD_ARG;
        let handler = sys::Leading::new(
            mask,
            sys::AmHandler { id: AM_ID, flags: 0, cb: deliver, arg: (&raw const inbox).cast_mut().cast() },
        );
        // SAFETY: one message comes per handler, and it and the send end before the inbox and the buffers do.
        unsafe {
            worker.ucp.check(
                "ucp_worker_set_am_recv_handler",
                (call.ucp_worker_set_am_recv_handler)(worker.handle, &handler),
            )?;
            between();
            static HEADER: [u8; 8] = AM_HEADER;
            let send = (call.ucp_am_send_nbx)(
                self.handle,
                AM_ID,
                HEADER.as_ptr().cast(),
                HEADER.len(),
                src.pointer,
                src.len,
                &NO_OPTIONS,
            );
            while inbox.arrival.get().is_none() {
                worker.progress();
            }
            match inbox.arrival.get() {
                Some(Arrival::Rendezvous(descriptor)) => {
                    worker.wait(
                        "ucp_am_recv_data_nbx",
                        (call.ucp_am_recv_data_nbx)(worker.handle, descriptor, dst.pointer, dst.len, &NO_OPTIONS),
                    )?;
                }
                Some(Arrival::Malformed { header, data }) => {
                    let message = format!(
                        "an active message came with a wrong header of {header} bytes or with {data} bytes for {}",
                        dst.len
                    );
                    // The send is still under way, and a broken contract ends the job.
                    return Err(FailureKind::Contract.halt(message));
                }
                _ => {}
            }
            worker.wait("ucp_am_send_nbx", send)
        }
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
