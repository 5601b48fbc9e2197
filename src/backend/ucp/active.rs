//! Active messages. Each has a handler of its own, which does with the data what the receiving step says.

use super::call::{Arrival, REQUESTS, Shared};
use super::callbacks::{complain, expect, lock};
use super::sys::{self, Handle, Status};
use super::{Endpoint, Request};
use crate::evidence::Step;
use crate::program::ucp::{Operation, Word};

const HANDLER: &str = "the handler of an active message";

fn header(operation: &Operation, len: u32) -> Vec<u8> {
    (0..u64::from(len)).map(|at| (1 + (operation.tag + at) % 251) as u8).collect()
}

impl Shared {
    /// # Safety
    /// `data` is what the handler was given, with `UCP_AM_RECV_ATTR_FLAG_DATA` or `UCP_AM_RECV_ATTR_FLAG_RNDV`.
    unsafe fn fetch(&self, data: Handle) {
        // SAFETY: the caller answers for the descriptor, and the buffer has room for the message.
        self.call("ucp_am_recv_data_nbx", 0, |buffer, count, param| unsafe {
            (self.ucp.call.ucp_am_recv_data_nbx)(self.worker, data, buffer, count, param)
        });
    }

    /// # Safety
    /// `data` holds the message.
    unsafe fn copy_in(&self, data: Handle) {
        // SAFETY: the caller answers for it.
        unsafe { self.view(0).copy(0, data.cast(), self.operation.length as usize, true) };
    }

    fn check_attributes(&self, attributes: u64) {
        let has = |flag| attributes & flag != 0;
        let sent = |word| self.operation.sent.as_ref().is_some_and(|it| it.has(word));
        let (is_rendezvous, is_lasting) = (has(sys::AM_RECV_ATTR_FLAG_RNDV), has(sys::AM_RECV_ATTR_FLAG_DATA));
        let faults = [
            (is_rendezvous && is_lasting, "both DATA and RNDV"),
            (is_rendezvous && sent(Word::Eager), "a rendezvous, for a message that was sent as EAGER"),
            (!is_rendezvous && sent(Word::Rndv), "eager data, for a message that was sent as RNDV"),
            (
                !is_rendezvous && !is_lasting && self.operation.has(Word::Persistent),
                "data that does not last, despite PERSISTENT_DATA",
            ),
            (
                sent(Word::Reply) && !has(sys::AM_RECV_ATTR_FIELD_REPLY_EP),
                "no endpoint, for a message that was sent with REPLY",
            ),
        ];
        faults.iter().filter(|it| it.0).for_each(|(_, what)| complain(HANDLER, format!("was given {what}")));
    }
}

unsafe extern "C" fn on_message(
    number: usize,
    given: *const u8,
    given_len: usize,
    data: Handle,
    len: usize,
    param: &sys::AmRecvParam,
) -> Status {
    let Some(shared) = REQUESTS.find(HANDLER, number) else { return sys::OK };
    let (it, attributes) = (&shared.operation, param.recv_attr);
    if lock(&shared.state).arrival.is_some() {
        complain(HANDLER, "was called twice for one message");
        return sys::OK;
    }
    let expected = header(it, it.sent.as_ref().map_or(0, |it| it.header));
    expect(HANDLER, "the length of the header", given_len, expected.len());
    expect(HANDLER, "the length of the data", len as u64, it.length);
    // SAFETY: UCX passes what the length says.
    if given_len == expected.len() && unsafe { libc::memcmp(given.cast(), expected.as_ptr().cast(), given_len) } != 0 {
        complain(HANDLER, "was given a wrong header");
    }
    shared.check_attributes(attributes);
    let is_rendezvous = attributes & sys::AM_RECV_ATTR_FLAG_RNDV != 0;
    let lasts = is_rendezvous || attributes & sys::AM_RECV_ATTR_FLAG_DATA != 0;
    let is_kept = lasts && it.step.has_any(&[Word::Kept, Word::Fetched, Word::Released]) && len as u64 == it.length;
    let status = match () {
        _ if is_kept => sys::INPROGRESS,
        _ if it.has(Word::Refused) && is_rendezvous => sys::ERR_REJECTED,
        _ if it.step.has_any(&[Word::Dropped, Word::Released, Word::Refused]) || len as u64 != it.length => sys::OK,
        _ if is_rendezvous || (lasts && it.has(Word::Inside)) => {
            // SAFETY: the attributes allow it.
            unsafe { shared.fetch(data) };
            sys::INPROGRESS
        }
        _ => {
            // SAFETY: the message is eager, and has the expected length.
            unsafe { shared.copy_in(data) };
            sys::OK
        }
    };
    let reply = if attributes & sys::AM_RECV_ATTR_FIELD_REPLY_EP != 0 { param.reply_ep } else { 0 };
    lock(&shared.state).arrival = Some(Arrival { kept: is_kept.then_some(data), is_rendezvous, reply });
    status
}

impl Request<'_> {
    /// For a receive, before its message can be sent. The handler stays, to tell of a message that comes too late.
    pub fn set_handler(&self) -> Step {
        self.set_callback(sys::Callback { cb: on_message as *const () as usize, arg: self.shared.number })
    }

    pub(super) fn set_callback(&self, callback: sys::Callback) -> Step {
        let (ucp, it) = (self.worker.ucp, &self.shared.operation);
        let flag = |word, flag| if it.has(word) { flag } else { 0 };
        let handler = sys::AmHandler {
            id: it.tag as _,
            flags: flag(Word::Whole, sys::AM_FLAG_WHOLE_MSG) | flag(Word::Persistent, sys::AM_FLAG_PERSISTENT_DATA),
            callback,
        };
        let mask = sys::AM_HANDLER_PARAM_FIELD_ID
            | sys::AM_HANDLER_PARAM_FIELD_FLAGS
            | sys::AM_HANDLER_PARAM_FIELD_CB
            | sys::AM_HANDLER_PARAM_FIELD_ARG;
        // SAFETY: the worker is alive, and the handler has the type that UCX calls.
        let status =
            unsafe { (ucp.call.ucp_worker_set_am_recv_handler)(self.worker.handle, &sys::Leading::new(mask, handler)) };
        ucp.check("ucp_worker_set_am_recv_handler", status)
    }

    /// # Safety
    /// As for `start`.
    pub(super) unsafe fn send_active(&self, ep: Handle) {
        let (shared, it) = (&self.shared, &self.shared.operation);
        // SAFETY: the header stays until the send is complete, or until the call has copied it.
        unsafe {
            let own = &mut (*shared.cells.get()).header;
            *own = header(it, it.step.header);
            let (start, len) = (if own.is_empty() { std::ptr::null() } else { own.as_ptr() }, own.len());
            shared.call("ucp_am_send_nbx", 0, |data, count, param| {
                (shared.ucp.call.ucp_am_send_nbx)(ep, it.tag as _, start, len, data, count, param)
            });
            if it.has(Word::Copied) {
                own.fill(0);
            }
        }
    }

    pub(super) fn await_arrival(&self, manner: Option<Word>) -> Step<Arrival> {
        self.worker.wait_for(manner, || lock(&self.shared.state).arrival)
    }

    /// Waits for the handler, and takes what it has kept.
    pub(super) fn collect(&self) -> Step {
        let (shared, it) = (&self.shared, &self.shared.operation);
        let Arrival { kept: Some(data), is_rendezvous, .. } = self.await_arrival(None)? else { return Ok(()) };
        // Further messages get the chance to overwrite what the library should have set aside.
        self.worker.has_progressed();
        // SAFETY: the handler has kept the data, which is fetched or released once.
        unsafe {
            if it.has(Word::Fetched) || (it.has(Word::Kept) && is_rendezvous) {
                shared.fetch(data);
                return Ok(());
            }
            if it.has(Word::Kept) {
                shared.copy_in(data);
            }
            (shared.ucp.call.ucp_am_data_release)(shared.worker, data);
        }
        Ok(())
    }

    /// Sends this message through the endpoint that the handler of `question` was given, or else through `usual`.
    ///
    /// # Safety
    /// As for `start`.
    pub unsafe fn answer(&self, question: &Request, usual: Option<&Endpoint>) -> Step {
        let given = Some(question.await_arrival(None)?.reply as Handle).filter(|it| !it.is_null());
        // SAFETY: the library keeps the endpoint for as long as its other side is open.
        given.or(usual.map(|it| it.handle)).inspect(|&ep| unsafe { self.send_active(ep) });
        Ok(())
    }
}
