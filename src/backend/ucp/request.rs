//! The optional fields of a call, and what ucp.h promises about its return value, its request and its callback.

use std::cell::UnsafeCell;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use super::active::Arrival;
use super::callbacks::{Registry, complain, expect, lock, note};
use super::datatypes::{GENERIC, GENERIC_COUNT, View};
use super::sys::{self, Handle, RequestParam, Status, StatusPtr, TagInfo};
use super::{Mapped, Ucp, Worker};
use crate::backend::Address;
use crate::case::ThreadMode;
use crate::evidence::{Breach, Halt, Step, require};
use crate::program::ucp::{Ending, Operation, Verb, Word};

/// As a pointer it leads nowhere, as a status it is an error, and as a datatype or a memory type it is none.
const RUBBISH: usize = 0xeded_eded_eded_eded;
const UNWRITTEN: TagInfo = TagInfo { sender_tag: u64::MAX, length: usize::MAX };

pub(super) static REQUESTS: Registry<Shared> = Registry::new();

/// One operation of a program, from before its call to the program's end.
pub struct Request<'w> {
    pub(super) worker: &'w Worker<'w>,
    pub(super) shared: Arc<Shared>,
}

/// What the library reads or writes while the operation runs.
pub(super) struct Cells {
    pub info: TagInfo,
    pub operand: u64,
    pub reply: u64,
    pub header: Vec<u8>,
    /// Room for a request of the caller's own.
    own: Vec<u128>,
}

/// The part that callbacks reach.
pub(super) struct Shared {
    pub number: usize,
    pub ucp: Ucp,
    pub worker: Handle,
    pub operation: Operation,
    start: Handle,
    memory_handle: Handle,
    generic: u64,
    pub cells: UnsafeCell<Cells>,
    pub state: Mutex<State>,
}

// SAFETY: another thread comes here only in a callback of a worker whose mode allows it. The cells are touched before
// the call and after its completion, and all else that changes is under the lock.
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

#[derive(Default)]
pub(super) struct State {
    /// The function that was called and has not been waited for, and what it returned.
    pub called: Option<(&'static str, StatusPtr)>,
    /// The request, the status and what else each was given.
    callbacks: Vec<(StatusPtr, Status, TagInfo)>,
    view: Option<Box<View>>,
    pub may_fail: bool,
    pub arrival: Option<Arrival>,
}

fn called_back(number: usize, request: StatusPtr, status: Status, info: TagInfo) {
    REQUESTS.find("a request's callback", number).inspect(|it| lock(&it.state).callbacks.push((request, status, info)));
}

extern "C" fn on_sent(request: StatusPtr, status: Status, number: usize) {
    called_back(number, request, status, UNWRITTEN);
}

extern "C" fn on_received(request: StatusPtr, status: Status, length: usize, number: usize) {
    called_back(number, request, status, TagInfo { length, ..UNWRITTEN });
}

unsafe extern "C" fn on_tagged(request: StatusPtr, status: Status, info: *const TagInfo, number: usize) {
    // SAFETY: ucp.h says that it is valid with this status.
    let info = if status == sys::OK { unsafe { info.as_ref() } } else { None };
    called_back(number, request, status, info.copied().unwrap_or(UNWRITTEN));
}

pub(super) fn status_of(returned: StatusPtr) -> Option<Status> {
    (sys::ERR_LAST as isize..=0).contains(&(returned as isize)).then_some(returned as isize as Status)
}

impl Shared {
    pub fn view(&self, skipped: u64) -> Box<View> {
        View::new(self.start, &self.operation.pieces(), skipped)
    }

    /// With the fields that its words ask for. The others are zero, or rubbish.
    fn param(&self) -> RequestParam {
        let (it, cells) = (&self.operation, self.cells.get());
        let unset = if it.has(Word::Rubbish) { RUBBISH } else { 0 };
        let mut mask = 0;
        let mut field = |bit: u32, wanted: bool, value: usize| {
            mask |= if wanted { bit } else { 0 };
            if wanted { value } else { unset }
        };
        let bits = |table: &[(Word, u32)]| table.iter().filter(|(word, _)| it.has(*word)).map(|it| it.1).sum::<u32>();
        let flags = bits(&[
            (Word::Reply, sys::AM_SEND_FLAG_REPLY),
            (Word::Eager, sys::AM_SEND_FLAG_EAGER),
            (Word::Rndv, sys::AM_SEND_FLAG_RNDV),
            (Word::Copied, sys::AM_SEND_FLAG_COPY_HEADER),
            (Word::Waitall, sys::STREAM_RECV_FLAG_WAITALL),
            (Word::Force, sys::EP_CLOSE_FLAG_FORCE),
        ]);
        let callback = match it.step.verb {
            Verb::Recv => on_tagged as *const (),
            Verb::Amrecv | Verb::Read => on_received as *const (),
            _ => on_sent as *const (),
        };
        let datatype = match it.piece_count() {
            1 => it.step.unit() << sys::DATATYPE_SHIFT,
            _ if it.has(Word::Generic) => self.generic,
            _ => sys::DATATYPE_IOV,
        };
        let has_datatype = datatype != 1 << sys::DATATYPE_SHIFT || it.has(Word::Bytes);
        // SAFETY: the cells are alive, and the library has none of them yet.
        let (own, reply, info, length) = unsafe {
            (
                (*cells).own.as_mut_ptr_range().end,
                &raw mut (*cells).reply,
                &raw mut (*cells).info,
                &raw mut (*cells).info.length,
            )
        };
        let info = if it.step.verb == Verb::Recv { info as usize } else { length as usize };
        RequestParam {
            flags: field(sys::OP_ATTR_FIELD_FLAGS, flags != 0, flags as usize) as u32,
            request: field(sys::OP_ATTR_FIELD_REQUEST, it.has(Word::Own), own as usize),
            cb: field(sys::OP_ATTR_FIELD_CALLBACK, it.has(Word::Callback), callback as usize),
            user_data: field(sys::OP_ATTR_FIELD_USER_DATA, it.has(Word::Callback), self.number),
            datatype: field(sys::OP_ATTR_FIELD_DATATYPE, has_datatype, datatype as usize) as u64,
            reply_buffer: field(sys::OP_ATTR_FIELD_REPLY_BUFFER, it.step.fetches(), reply as usize),
            memory_type: field(sys::OP_ATTR_FIELD_MEMORY_TYPE, it.has(Word::Host), sys::MEMORY_TYPE_HOST as usize) as _,
            recv_info: field(sys::OP_ATTR_FIELD_RECV_INFO, it.has(Word::Info), info),
            memh: field(sys::OP_ATTR_FIELD_MEMH, it.has(Word::Registered), self.memory_handle as usize),
            later_fields: [unset; 8],
            op_attr_mask: mask
                | bits(&[
                    (Word::Deferred, sys::OP_ATTR_FLAG_NO_IMM_CMPL),
                    (Word::Fast, sys::OP_ATTR_FLAG_FAST_CMPL),
                    (Word::Forced, sys::OP_ATTR_FLAG_FORCE_IMM_CMPL),
                    (Word::Multi, sys::OP_ATTR_FLAG_MULTI_SEND),
                ]),
        }
    }

    /// `call` is given the buffer from its byte `skipped` on, the count and the parameters.
    pub fn call(&self, name: &'static str, skipped: u64, call: impl Fn(Handle, usize, &RequestParam) -> StatusPtr) {
        let (it, view, mut param) = (&self.operation, self.view(skipped), self.param());
        let (buffer, count) = match &view.pieces[..] {
            [whole] => (whole.address, whole.length / it.step.unit() as usize),
            _ if it.has(Word::Generic) => (std::ptr::from_ref(&*view).cast_mut().cast(), GENERIC_COUNT),
            pieces => (pieces.as_ptr().cast_mut().cast(), pieces.len()),
        };
        self.check_view(name);
        // SAFETY: the library does not have the cells yet.
        unsafe { (*self.cells.get()).info = UNWRITTEN };
        lock(&self.state).view = Some(view);
        let mut returned = call(buffer, count, &param);
        match status_of(returned) {
            Some(sys::ERR_NO_RESOURCE) if it.has(Word::Forced) => {
                param.op_attr_mask &= !sys::OP_ATTR_FLAG_FORCE_IMM_CMPL;
                returned = call(buffer, count, &param);
            }
            None if it.has(Word::Forced) => complain(name, "returned a request, which FORCE_IMM_CMPL rules out"),
            Some(sys::OK) if it.has(Word::Deferred) => complain(name, "returned NULL, which NO_IMM_CMPL rules out"),
            _ => {}
        }
        if status_of(returned).is_none() && it.has(Word::Own) && returned as usize != param.request {
            complain(name, "returned another request than the caller's");
        }
        lock(&self.state).called = Some((name, returned));
    }

    fn check_view(&self, name: &str) {
        let open = lock(&self.state).view.as_ref().map_or(0, |it| it.open.load(Relaxed)) as isize;
        expect(name, "the starts of its generic datatype less the finishes", open, 0);
    }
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
        let Some((name, returned)) = lock(&self.shared.state).called else { return };
        // SAFETY: the request has not been freed.
        let status =
            status_of(returned).unwrap_or_else(|| unsafe { (self.worker.ucp.call.ucp_request_check_status)(returned) });
        if status == sys::OK {
            complain(name, "was complete before its other end had been started");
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
            // Nothing waits for a receive that has failed, so its job need not be given up.
            Ending::Done if status != sys::OK && (verb == Verb::Recv || it.has(Word::Waitall)) => {
                if let Err(Halt::Fail(what)) = ucp.check(name, status) {
                    note(what);
                }
                return Ok(None);
            }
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
