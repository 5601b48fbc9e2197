//! The libraries under test: raw tables in each `sys`, and safe owners beside them.
//!
//! UCC and MPI both implement [`Session`], which makes the calls of a script. Nothing is destroyed on drop: after an
//! error a library may never return from a destructor, and the job is replaced anyway.

mod address;
pub mod cuda;
mod frame;
#[cfg(all(test, feature = "real-stacks"))]
mod header_tests;
mod library;
pub mod mpi;
pub mod ucc;
pub mod ucp;

pub(crate) use library::functions;
pub use library::{Library, OwnMemory, printed};

pub use address::Address;
pub use frame::{Definitions, Frame, Widths};

use crate::calls::{Call, Need};
use crate::evidence::Step;

/// An allgather that does not go through the library under test. A rank has one outstanding at most.
pub trait OutOfBand: Sync {
    fn post(&self, members: &[u32], data: &[u8]);
    /// Gives up the processor when the result is not there yet.
    fn poll(&self) -> Option<Vec<Vec<u8>>>;
}

pub type Bound<'c> = Box<dyn Fn() -> Step + 'c>;

/// A started library, with the job's ranks as its world.
pub trait Session: Definitions {
    /// An error of the library's is an [`Observation::Status`].
    ///
    /// # Safety
    /// The call is the next of a script whose program is legal, and `frame` is that script's.
    unsafe fn call(&self, call: &Call, frame: &Frame) -> Step;
    /// The same call with less to do each time, for timing. With `may_spin` it need not let other ranks run.
    ///
    /// # Safety
    /// As for `call`, each time that it is made.
    unsafe fn bind<'c>(&'c self, call: &'c Call, frame: &'c Frame, _may_spin: bool) -> Step<Bound<'c>> {
        // SAFETY: the caller answers for it.
        Ok(Box::new(move || unsafe { self.call(call, frame) }))
    }

    /// Whether this code says that the library does not offer a call.
    fn is_refusal(&self, code: i64) -> bool;
    fn progress(&self);
    /// Fails if `progress` has met an error since this was last called.
    fn check_progress(&self) -> Step;
    /// Whether the library lets any thread call it. All that `&self` reaches beside its handles must be `Sync`.
    fn is_thread_safe(&self) -> bool;

    /// Takes note of what serves a team that a job keeps. Without a handle it is the library's own world.
    fn look_at(&self, _team: Option<isize>) {}

    /// Skips if the library does without it. Every rank of the world calls this.
    fn provide(&self, _: &Need) -> Step {
        Ok(())
    }
}

/// Copies a word to or from a place that a library has named. A bad one is the library's crash, where Rust's own
/// checks would make it a panic of collcheck's.
///
/// # Safety
/// Each place is a valid one, or else one whose use ends the process.
unsafe fn copy_word(to: *mut u32, from: *const u32) {
    // SAFETY: the caller answers for the places.
    unsafe { libc::memcpy(to.cast(), from.cast(), 4) };
}

/// # Safety
/// As for `copy_word`.
unsafe fn read_word(from: *const u32) -> u32 {
    let mut word = 0;
    // SAFETY: the caller answers for the place.
    unsafe { copy_word(&mut word, from) };
    word
}

fn is_sync(_: impl Sync) {}

/// A session on its way to another thread.
#[derive(Clone, Copy)]
pub struct SharedSession<'a>(&'a dyn Session);

// SAFETY: the constructors establish that the library allows it, or that the misuse is meant. On the Rust side each
// `is_thread_safe` shows with `is_sync` that the session holds nothing else that is bound to a thread.
unsafe impl Send for SharedSession<'_> {}

impl<'a> SharedSession<'a> {
    pub fn new(session: &'a dyn Session) -> Option<Self> {
        session.is_thread_safe().then_some(SharedSession(session))
    }

    /// # Safety
    /// This breaks the library's threading rules. The process must be ready to be aborted, and the session's own thread
    /// must stay out of the library meanwhile.
    pub unsafe fn regardless(session: &'a dyn Session) -> Self {
        SharedSession(session)
    }

    pub fn get(self) -> &'a dyn Session {
        self.0
    }
}
