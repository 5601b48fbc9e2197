//! An operation's call with no option and no check, for timing.

use std::cell::Cell;
use std::ptr::{from_ref, null};

use super::call::status_of;
use super::sys::{self, Handle, RequestParam, Status, StatusPtr};
use super::{Endpoint, Key, Request};
use crate::evidence::Step;
use crate::program::ucp::Verb;

/// What the handler of an active message leaves for its receiver.
enum Delivery {
    Awaited,
    Copied,
    Announced(Handle),
}

/// Repeats the call of a request that has not been started.
pub struct Repeater<'r> {
    request: &'r Request<'r>,
    ep: Handle,
    remote: (u64, Handle),
    param: RequestParam,
    delivery: Cell<Delivery>,
}

unsafe extern "C" fn on_message(
    own: &Repeater,
    _: *const u8,
    _: usize,
    data: Handle,
    len: usize,
    param: &sys::AmRecvParam,
) -> Status {
    if param.recv_attr & sys::AM_RECV_ATTR_FLAG_RNDV != 0 {
        own.delivery.set(Delivery::Announced(data));
        return sys::INPROGRESS;
    }
    let shared = &own.request.shared;
    // SAFETY: UCX passes what the length says, and the buffer has the operation's room.
    unsafe { libc::memcpy(shared.start, data, len.min(shared.operation.room as usize)) };
    own.delivery.set(Delivery::Copied);
    sys::OK
}

impl<'r> Repeater<'r> {
    pub fn new(request: &'r Request<'r>, endpoint: Option<&Endpoint>, key: Option<&Key>) -> Self {
        let remote = key.map(|key| (key.base + request.shared.operation.offset, key.handle)).unwrap_or_default();
        let ep = endpoint.map(|it| it.handle).unwrap_or_default();
        Repeater { request, ep, remote, param: RequestParam::default(), delivery: Cell::new(Delivery::Awaited) }
    }

    /// Runs `work` with this as the handler of its active message, if it receives one.
    pub fn listening(&self, work: impl FnOnce() -> Step) -> Step {
        if self.request.shared.operation.step.verb != Verb::Amrecv {
            return work();
        }
        self.request.set_callback(sys::Callback {
            cb: on_message as *const () as usize,
            arg: from_ref(self).expose_provenance(),
        })?;
        work().and(self.request.set_handler())
    }

    fn wait(&self, name: &str, returned: StatusPtr) -> Step {
        let (ucp, worker) = (self.request.worker.ucp, self.request.worker);
        let status = status_of(returned).unwrap_or_else(|| {
            loop {
                // SAFETY: the request is the library's, and is freed once, when it is over.
                unsafe {
                    match (ucp.call.ucp_request_check_status)(returned) {
                        sys::INPROGRESS => worker.progress(),
                        status => break ((ucp.call.ucp_request_free)(returned), status).1,
                    }
                }
            }
        });
        ucp.check(name, status)
    }

    /// Makes the call and waits for it. A put is flushed.
    ///
    /// # Safety
    /// The operation is one of a `transfer` case, and its other end is repeated as often.
    pub unsafe fn once(&self) -> Step {
        let Repeater { request, ep, remote: (address, key), ref param, .. } = *self;
        let (it, call, worker) = (&request.shared.operation, request.worker.ucp.call, request.worker.handle);
        let (data, len) = (request.shared.start, it.room as usize);
        // SAFETY: the buffer is in one piece, and it and the handles stay until the request is released.
        unsafe {
            match it.step.verb {
                Verb::Send => self.wait("ucp_tag_send_nbx", (call.ucp_tag_send_nbx)(ep, data, len, it.tag, param)),
                Verb::Recv => {
                    self.wait("ucp_tag_recv_nbx", (call.ucp_tag_recv_nbx)(worker, data, len, it.tag, it.mask, param))
                }
                Verb::Amsend => {
                    self.wait("ucp_am_send_nbx", (call.ucp_am_send_nbx)(ep, it.tag as _, null(), 0, data, len, param))
                }
                Verb::Amrecv => loop {
                    match self.delivery.replace(Delivery::Awaited) {
                        Delivery::Awaited => request.worker.progress(),
                        Delivery::Copied => break Ok(()),
                        Delivery::Announced(message) => {
                            break self.wait(
                                "ucp_am_recv_data_nbx",
                                (call.ucp_am_recv_data_nbx)(worker, message, data, len, param),
                            );
                        }
                    }
                },
                Verb::Put => {
                    self.wait("ucp_put_nbx", (call.ucp_put_nbx)(ep, data, len, address, key, param))?;
                    self.wait("ucp_ep_flush_nbx", (call.ucp_ep_flush_nbx)(ep, param))
                }
                _ => self.wait("ucp_get_nbx", (call.ucp_get_nbx)(ep, data, len, address, key, param)),
            }
        }
    }
}
