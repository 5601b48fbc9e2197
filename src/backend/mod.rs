//! The libraries under test: raw tables in each `sys`, and safe owners beside them.
//!
//! UCC and MPI both implement [`Session`], [`Team`] and [`Request`], so one scenario body serves both. None of them is
//! destroyed on drop: after an error a library may never return from a destructor, and the job is replaced anyway.

pub mod cuda;
#[cfg(all(test, feature = "real-stacks"))]
mod header_tests;
mod library;
pub mod mpi;
pub mod ucc;
pub mod ucp;

use std::ffi::c_void;
use std::marker::PhantomData;

pub(crate) use library::functions;
pub use library::{Library, OwnMemory, printed};

use crate::case::{Memory, Params};
use crate::evidence::Step;
use crate::oracle::Plan;

/// The start of a buffer that stays allocated for `'a`.
#[derive(Clone, Copy)]
pub struct Address<'a> {
    pointer: *mut c_void,
    len: usize,
    memory: Memory,
    buffer: PhantomData<&'a ()>,
}

impl Address<'_> {
    /// # Safety
    /// `len` bytes at `pointer` stay allocated for the lifetime, and Rust holds no reference to them while a library works.
    pub unsafe fn new(pointer: *mut c_void, len: usize, memory: Memory) -> Self {
        Address { pointer, len, memory, buffer: PhantomData }
    }
}

/// One rank's part in one collective. The buffers are those that the plan describes.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub params: &'a Params,
    pub plan: &'a Plan,
    pub src: Option<Address<'a>>,
    pub dst: Option<Address<'a>>,
    /// Tells apart the calls that are in flight together.
    pub slot: u16,
    /// Whether the ranks are an active set within the team, which may be all of it.
    pub active_set: bool,
}

/// An allgather that does not go through the library under test. A rank has one outstanding at most.
pub trait OutOfBand: Sync {
    fn post(&self, members: &[u32], data: &[u8]);
    /// Gives up the processor when the result is not there yet.
    fn poll(&self) -> Option<Vec<Vec<u8>>>;
}

/// A started library, with the job's ranks as its world.
pub trait Session {
    /// Makes the team that `params` describe. Every rank of the world calls this, and members get a team.
    /// Unless it has to be `distinct`, the team may be the library's own world.
    fn team(&self, params: &Params, distinct: bool) -> Step<Option<Box<dyn Team + '_>>>;
    fn progress(&self);
    /// Fails if `progress` has met an error since this was last called.
    fn check_progress(&self) -> Step;
}

pub trait Team {
    /// Does all that comes before the start. A refusal that is no defect is a skip, on this rank perhaps alone.
    fn prepare<'a>(&'a self, call: Call<'a>) -> Step<Box<dyn Request + 'a>>;
    fn progress(&self);
    /// Whether the library lets any thread use the team. All that `&self` reaches beside its handles must be `Sync`.
    fn is_thread_safe(&self) -> bool;
    /// Whether ranks may differ on a refusal, and so must agree before any starts.
    fn may_refuse_alone(&self) -> bool;
    fn destroy(self: Box<Self>) -> Step;
}

pub trait Request {
    fn start(&mut self) -> Step;
    fn wait(&mut self) -> Step;
    fn finish(self: Box<Self>) -> Step;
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

/// A team on its way to another thread.
pub struct SharedTeam<'a>(&'a dyn Team);

// SAFETY: the constructors establish that the library allows it, or that the misuse is meant. On the Rust side each
// `is_thread_safe` shows with `is_sync` that the team holds nothing else that is bound to a thread.
unsafe impl Send for SharedTeam<'_> {}

impl<'a> SharedTeam<'a> {
    pub fn new(team: &'a dyn Team) -> Option<Self> {
        team.is_thread_safe().then_some(SharedTeam(team))
    }

    /// # Safety
    /// This breaks the library's threading rules. The process must be ready to be aborted, and the team's own thread
    /// must stay out of the library meanwhile.
    pub unsafe fn regardless(team: &'a dyn Team) -> Self {
        SharedTeam(team)
    }

    pub fn get(self) -> &'a dyn Team {
        self.0
    }
}

/// A C array of counts, displacements or handles, whose width is known only at run time.
enum Integers {
    Narrow(Vec<u32>),
    Wide(Vec<u64>),
}

impl Integers {
    fn new(values: impl IntoIterator<Item = u64>, width: u32) -> Self {
        // The extra entry gives even an empty array an address.
        let values = values.into_iter().chain([0]);
        if width == 32 {
            Integers::Narrow(values.map(|it| it as u32).collect())
        } else {
            Integers::Wide(values.collect())
        }
    }

    fn pointer(&self) -> *mut c_void {
        match self {
            Integers::Narrow(values) => values.as_ptr().cast_mut().cast(),
            Integers::Wide(values) => values.as_ptr().cast_mut().cast(),
        }
    }
}
