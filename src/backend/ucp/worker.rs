//! A worker, and the ways to wait on one.

use std::os::fd::BorrowedFd;
use std::ptr::null_mut;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::callbacks::complain;
use super::{Context, Ucp, sys, thread_mode};
use crate::case::ThreadMode;
use crate::evidence::Step;
use crate::program::ucp::Word;

pub struct Worker<'c> {
    pub(super) ucp: Ucp,
    pub context: &'c Context<'c>,
    pub(super) handle: sys::Handle,
    pub(super) mode: ThreadMode,
}

impl Context<'_> {
    pub fn create_worker(&self, mode: ThreadMode) -> Step<Worker<'_>> {
        let number = sys::THREAD_MODES.iter().position(|&it| it == mode).unwrap_or(0);
        let (params, mut handle) = (sys::Leading::new(sys::WORKER_PARAM_FIELD_THREAD_MODE, number as i32), null_mut());
        // SAFETY: the context is alive.
        self.ucp.check("ucp_worker_create", unsafe {
            (self.ucp.call.ucp_worker_create)(self.handle, &params, &mut handle)
        })?;
        Ok(Worker { ucp: *self.ucp, context: self, handle, mode })
    }
}

impl Worker<'_> {
    pub fn granted_mode(&self) -> Step<Option<ThreadMode>> {
        let mut attr = sys::Leading::new(sys::WORKER_ATTR_FIELD_THREAD_MODE, -1);
        // SAFETY: the worker is alive, and the one field that is asked for is written.
        self.ucp.check("ucp_worker_query", unsafe { (self.ucp.call.ucp_worker_query)(self.handle, &mut attr) })?;
        Ok(thread_mode(attr.first))
    }

    pub fn address(&self) -> Step<Vec<u8>> {
        let (call, mut address, mut len) = (self.ucp.call, null_mut(), 0);
        // SAFETY: the address is `len` bytes long, and is copied before its release.
        unsafe {
            self.ucp
                .check("ucp_worker_get_address", (call.ucp_worker_get_address)(self.handle, &mut address, &mut len))?;
            let copy = std::slice::from_raw_parts(address.cast(), len).to_vec();
            (call.ucp_worker_release_address)(self.handle, address);
            Ok(copy)
        }
    }

    /// Makes progress, and tells whether there was any.
    ///
    /// # Safety
    /// It is called while the worker lives, and on another thread only as the worker's mode allows.
    unsafe fn turn(&self) -> impl Fn() -> bool + Send + Copy + use<> {
        let (call, handle) = (self.ucp.call, self.handle as usize);
        // SAFETY: the caller answers for it.
        move || unsafe { (call.ucp_worker_progress)(handle as sys::Handle) } > 0
    }

    /// A serialized worker is handed to a new thread for each turn.
    pub fn has_progressed(&self) -> bool {
        // SAFETY: this thread waits for the other.
        let turn = unsafe { self.turn() };
        if self.mode == ThreadMode::Serialized { thread::spawn(turn).join().unwrap_or(true) } else { turn() }
    }

    /// Gives up the processor when there was nothing to do.
    pub fn progress(&self) {
        if !self.has_progressed() {
            thread::yield_now();
        }
    }

    /// Where the mode allows it, a second thread makes progress for as long as `body` runs.
    pub fn with_helper<T>(&self, body: impl FnOnce() -> T) -> T {
        struct Stop<'a>(&'a AtomicBool);
        impl Drop for Stop<'_> {
            fn drop(&mut self) {
                self.0.store(true, Relaxed);
            }
        }
        if self.mode != ThreadMode::Multiple {
            return body();
        }
        // SAFETY: the thread ends with the scope, and any thread may call this worker.
        let (turn, is_over) = (unsafe { self.turn() }, &AtomicBool::new(false));
        thread::scope(|scope| {
            scope.spawn(move || {
                while !is_over.load(Relaxed) {
                    turn();
                    thread::yield_now();
                }
            });
            let _stop = Stop(is_over);
            body()
        })
    }

    /// Until `ready` has a value. With `Asleep` or `Blocked` it sleeps whenever there is nothing to do.
    pub(super) fn wait_for<T>(&self, manner: Option<Word>, mut ready: impl FnMut() -> Option<T>) -> Step<T> {
        let mut is_idle = false;
        loop {
            if let Some(value) = ready() {
                return Ok(value);
            }
            match manner {
                _ if !is_idle => {}
                Some(Word::Blocked) => {
                    // SAFETY: the worker is alive, and has no progress left to make.
                    self.ucp.check("ucp_worker_wait", unsafe { (self.ucp.call.ucp_worker_wait)(self.handle) })?
                }
                Some(_) if self.is_armed()? => drop(self.has_event(PollTimeout::NONE)?),
                _ => thread::yield_now(),
            }
            is_idle = !self.has_progressed();
        }
    }

    fn is_armed(&self) -> Step<bool> {
        // SAFETY: the worker is alive.
        match unsafe { (self.ucp.call.ucp_worker_arm)(self.handle) } {
            sys::ERR_BUSY => Ok(false),
            status => self.ucp.check("ucp_worker_arm", status).map(|()| true),
        }
    }

    fn has_event(&self, timeout: PollTimeout) -> Step<bool> {
        let mut descriptor = -1;
        // SAFETY: the worker is alive, and keeps its descriptor open.
        let descriptor = unsafe {
            self.ucp.check("ucp_worker_get_efd", (self.ucp.call.ucp_worker_get_efd)(self.handle, &mut descriptor))?;
            BorrowedFd::borrow_raw(descriptor.max(0))
        };
        Ok(poll(&mut [PollFd::new(descriptor, PollFlags::POLLIN)], timeout) != Ok(0))
    }

    /// Sees that a signal makes the descriptor of an armed worker readable.
    pub fn signal(&self) -> Step {
        while self.has_progressed() || !self.is_armed()? {}
        // SAFETY: the worker is alive.
        self.ucp.check("ucp_worker_signal", unsafe { (self.ucp.call.ucp_worker_signal)(self.handle) })?;
        if !self.has_event(PollTimeout::ZERO)? {
            complain("ucp_worker_signal", "left the worker's descriptor without an event");
        }
        Ok(())
    }

    pub fn fence(&self) -> Step {
        // SAFETY: the worker is alive.
        self.ucp.check("ucp_worker_fence", unsafe { (self.ucp.call.ucp_worker_fence)(self.handle) })
    }

    /// Sees that no tagged message is left.
    pub fn check_drained(&self) {
        let mut info = sys::TagInfo { sender_tag: 0, length: 0 };
        // SAFETY: the worker is alive, and the message is left where it is.
        if !unsafe { (self.ucp.call.ucp_tag_probe_nb)(self.handle, 0, 0, 0, &mut info) }.is_null() {
            complain(
                "ucp_tag_probe_nb",
                format!("found a message of {} bytes when all had been received", info.length),
            );
        }
    }

    pub fn destroy(self) {
        // SAFETY: endpoints and requests borrow `self`, so none is in use.
        unsafe { (self.ucp.call.ucp_worker_destroy)(self.handle) }
    }
}
