//! The optional fields of a call, and what ucp.h promises about the value that it returns.

use std::cell::UnsafeCell;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use super::Ucp;
use super::callbacks::{Registry, complain, expect, lock};
use super::datatypes::{GENERIC_COUNT, View};
use super::sys::{self, Handle, RequestParam, Status, StatusPtr, TagInfo};
use crate::program::ucp::{Operation, Verb, Word};

/// As a pointer it leads nowhere, as a status it is an error, and as a datatype or a memory type it is none.
pub(super) const RUBBISH: usize = 0xeded_eded_eded_eded;
pub(super) const UNWRITTEN: TagInfo = TagInfo { sender_tag: u64::MAX, length: usize::MAX };

pub(super) static REQUESTS: Registry<Shared> = Registry::new();

/// What the library reads or writes while the operation runs.
pub(super) struct Cells {
    pub info: TagInfo,
    pub operand: u64,
    pub reply: u64,
    pub header: Vec<u8>,
    /// Room for a request of the caller's own.
    pub own: Vec<u128>,
}

/// The part of an operation that callbacks reach.
pub(super) struct Shared {
    pub number: usize,
    pub ucp: Ucp,
    pub worker: Handle,
    pub operation: Operation,
    pub start: Handle,
    pub memory_handle: Handle,
    pub generic: u64,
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
    pub callbacks: Vec<(StatusPtr, Status, TagInfo)>,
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

    pub fn check_view(&self, name: &str) {
        let open = lock(&self.state).view.as_ref().map_or(0, |it| it.open.load(Relaxed)) as isize;
        expect(name, "the starts of its generic datatype less the finishes", open, 0);
    }
}

#[derive(Clone, Copy)]
pub struct Arrival {
    /// The data or the descriptor that the handler has kept.
    pub(super) kept: Option<Handle>,
    pub(super) is_rendezvous: bool,
    pub(super) reply: usize,
}
