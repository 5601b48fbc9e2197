//! An operation from before its call to the program's end, and what ucp.h promises about its request and its callback.

use std::cell::UnsafeCell;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use super::call::{Cells, REQUESTS, RUBBISH, Shared, UNWRITTEN, status_of};
use super::callbacks::{complain, expect, lock};
use super::datatypes::GENERIC;
use super::sys::{self, Handle, Status, StatusPtr, TagInfo};
use super::{Mapped, Worker};
use crate::backend::Address;
use crate::case::ThreadMode;
use crate::evidence::{Breach, Step, require};
use crate::program::ucp::{Ending, Operation, Verb, Word};

pub struct Request<'w> {
    pub(super) worker: &'w Worker<'w>,
    pub(super) shared: Arc<Shared>,
}

impl<'w> Request<'w> {
    /// # Safety
    /// `buffer` has the operation's pieces, and stays with `mapped` until the request is released or the library is
    /// never called again.
    pub unsafe fn new(
        worker: &'w Worker,
        operation: &Operation,
        buffer: Option<Address>,
        mapped: Option<&Mapped>,
    ) -> Step<Self> {
        let (ucp, mut generic) = (worker.ucp, 0);
        if operation.has(Word::Generic) {
            // SAFETY: the callbacks are static.
            ucp.check("ucp_dt_create_generic", unsafe {
                (ucp.call.ucp_dt_create_generic)(&GENERIC, null_mut(), &mut generic)
            })?;
        }
        Ok(Request::with(worker, operation.clone(), [buffer.map(|it| it.pointer), mapped.map(|it| it.handle)], generic))
    }

    /// One with no words and no buffer.
    pub(super) fn plain(worker: &'w Worker, verb: Verb) -> Self {
        Request::with(worker, Operation::plain(verb), [None; 2], 0)
    }

    fn with(worker: &'w Worker, operation: Operation, memory: [Option<Handle>; 2], generic: u64) -> Self {
        // UCX may assume nothing about what a caller's request holds.
        let words = if operation.has(Word::Own) { worker.context.request_size.div_ceil(16) } else { 0 };
        let own = vec![u128::from_ne_bytes([RUBBISH as u8; 16]); words];
        let cells = UnsafeCell::new(Cells { info: UNWRITTEN, operand: 0, reply: 0, header: Vec::new(), own });
        let ([start, memory_handle], state) = (memory.map(Option::unwrap_or_default), Mutex::default());
        let (ucp, handle) = (worker.ucp, worker.handle);
        let shared = REQUESTS.enter(|number| Shared {
            number,
            ucp,
            worker: handle,
            operation,
            start,
            memory_handle,
            generic,
            cells,
            state,
        });
        Request { worker, shared }
    }

    fn running(&self) -> Option<StatusPtr> {
        lock(&self.shared.state).called.map(|it| it.1).filter(|&it| status_of(it).is_none())
    }

    /// Whether its call has returned with no request.
    pub fn is_over(&self) -> bool {
        lock(&self.shared.state).called.is_some_and(|it| status_of(it.1).is_some())
    }

    pub fn cancel(&self) {
        // SAFETY: the request is this worker's, and has not been freed.
        self.running().inspect(|&it| unsafe { (self.worker.ucp.call.ucp_request_cancel)(self.worker.handle, it) });
    }

    /// Frees the request of an operation that runs on.
    pub(super) fn forget(&self) {
        if let Some(request) = self.running() {
            lock(&self.shared.state).called = None;
            // SAFETY: it is freed once, and not used again.
            unsafe { (self.worker.ucp.call.ucp_request_free)(request) };
        }
    }

    pub fn check_unfinished(&self) {
        // SAFETY: the request has not been freed.
        let status = self.running().map(|it| unsafe { (self.worker.ucp.call.ucp_request_check_status)(it) });
        if status != Some(sys::INPROGRESS) {
            complain(
                &format!("the step `{}`", self.shared.operation.step),
                "was over before its other end had been started",
            );
        }
    }

    /// Waits for the last call and frees its request. Returns the tag and the length, where the library has told them.
    pub(super) fn complete(&self, manner: Option<Word>) -> Step<Option<(&'static str, TagInfo)>> {
        let (shared, ucp, it) = (&self.shared, self.worker.ucp, &self.shared.operation);
        let Some((name, returned)) = lock(&shared.state).called.take() else { return Ok(None) };
        let (verb, mut info) = (it.step.verb, UNWRITTEN);
        let (status, is_told) = match status_of(returned) {
            Some(status) => {
                // SAFETY: the call is over.
                info = unsafe { (*shared.cells.get()).info };
                (status, it.has(Word::Info) || verb == Verb::Read)
            }
            None => {
                // SAFETY: the request is freed only below.
                let mut test = || unsafe {
                    match verb {
                        Verb::Recv if !it.has(Word::Callback) => {
                            (ucp.call.ucp_tag_recv_request_test)(returned, &mut info)
                        }
                        Verb::Read if !it.has(Word::Callback) => {
                            (ucp.call.ucp_stream_recv_request_test)(returned, &mut info.length)
                        }
                        _ => (ucp.call.ucp_request_check_status)(returned),
                    }
                };
                let status = self.worker.wait_for(manner, || {
                    let has_called_back = !lock(&shared.state).callbacks.is_empty();
                    Some(test()).filter(|&it| it != sys::INPROGRESS || has_called_back)
                })?;
                require(status != sys::INPROGRESS, || Breach::Promise {
                    call: name.into(),
                    account: "has called its callback, and left its request in progress".into(),
                })?;
                if self.worker.mode == ThreadMode::Multiple {
                    // The thread that completed it holds the worker's lock until the callback has returned.
                    self.worker.has_progressed();
                }
                if it.has(Word::Callback) {
                    info = self.take_callback(name, returned, status).unwrap_or(info);
                }
                if !it.has(Word::Own) {
                    // SAFETY: it is the library's, and is freed once.
                    unsafe { (ucp.call.ucp_request_free)(returned) };
                }
                (status, it.has(Word::Callback) || verb != Verb::Amrecv)
            }
        };
        let expected = match it.ending {
            _ if lock(&shared.state).may_fail => return Ok(None),
            Ending::Lost => return Ok(None),
            Ending::Done => {
                return ucp.check(name, status).map(|()| (is_told && verb.receives()).then_some((name, info)));
            }
            Ending::Truncated => sys::ERR_MESSAGE_TRUNCATED,
            Ending::Cancelled => sys::ERR_CANCELED,
            Ending::Refused => sys::ERR_REJECTED,
        };
        expect(name, "the status", ucp.name_of(status), ucp.name_of(expected));
        Ok(None)
    }

    fn take_callback(&self, name: &str, request: StatusPtr, status: Status) -> Option<TagInfo> {
        let Some((given, told, info)) = lock(&self.shared.state).callbacks.pop() else {
            complain(name, "completed its request and did not call the callback");
            return None;
        };
        if given != request {
            complain(name, "gave its callback another request than it returned");
        }
        expect(name, "the callback's status", self.worker.ucp.name_of(told), self.worker.ucp.name_of(status));
        Some(info)
    }

    /// Waits for it, and checks all but its buffer.
    pub fn finish(&self, manner: Option<Word>) -> Step {
        let it = &self.shared.operation;
        if it.step.verb == Verb::Amrecv {
            self.await_arrival(manner)?;
        }
        let was_running = lock(&self.shared.state).called.is_some();
        if let Some((name, info)) = self.complete(manner)? {
            // The rest would stay in the stream, and spoil later programs.
            require(it.step.verb != Verb::Read || info.length as u64 == it.length, || Breach::Promise {
                call: name.into(),
                account: format!("gave {} as the length despite WAITALL, expected {}", info.length, it.length),
            })?;
            self.check_info(name, info);
        }
        if was_running && it.step.verb.is_atomic() && it.step.fetches() {
            expect("ucp_atomic_op_nbx", "the old value", format!("{:#x}", self.reply()), format!("{:#x}", it.old));
        }
        // SAFETY: the operation is complete, so what it was given is the caller's again.
        let cells = unsafe { &mut *self.shared.cells.get() };
        cells.header.fill(0);
        cells.operand = !cells.operand;
        Ok(())
    }

    pub(super) fn check_info(&self, name: &str, info: TagInfo) {
        let it = &self.shared.operation;
        if info.length == UNWRITTEN.length {
            return complain(name, "did not write the length of its message");
        }
        expect(name, "the length", info.length as u64, it.length);
        if it.step.verb == Verb::Recv {
            expect(name, "the tag", format!("{:#x}", info.sender_tag), format!("{:#x}", it.tag));
        }
    }

    /// At the program's end.
    pub fn release(self) {
        let (shared, it) = (&self.shared, &self.shared.operation);
        let name = format!("the step `{}`", it.step);
        if !lock(&shared.state).callbacks.is_empty() {
            complain(&name, "had its callback called twice, or though it had returned no request");
        }
        shared.check_view(&name);
        if it.has(Word::Generic) {
            // SAFETY: it is destroyed once, after its operation.
            unsafe { (shared.ucp.call.ucp_dt_destroy)(shared.generic) };
        }
    }
}
