//! What each rank of this process is doing, kept where a signal handler and the lifeline can read it.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU64, AtomicUsize};

use strum::{IntoStaticStr, VariantArray};

use crate::case::MAX_RANKS;

#[derive(Clone, Copy, IntoStaticStr, VariantArray)]
pub enum Phase {
    #[strum(to_string = "loading the libraries")]
    Load,
    #[strum(to_string = "starting the library")]
    Start,
    #[strum(to_string = "creating a context")]
    CreateContext,
    #[strum(to_string = "creating a team")]
    CreateTeam,
    #[strum(to_string = "filling its buffers")]
    Fill,
    #[strum(to_string = "initialising the collective")]
    Prepare,
    #[strum(to_string = "in the call that starts the collective")]
    Post,
    #[strum(to_string = "waiting for completion")]
    Wait,
    #[strum(to_string = "releasing the request")]
    Finish,
    #[strum(to_string = "checking the result")]
    Check,
    #[strum(to_string = "waiting for the other ranks")]
    Meet,
    #[strum(to_string = "destroying a team or context")]
    Destroy,
    #[strum(to_string = "done")]
    Idle,
    #[strum(to_string = "shutting the library down")]
    Stop,
}

/// On a cache line of its own, as ranks that are threads write to theirs all the time.
#[repr(align(128))]
struct Slot {
    phase: AtomicUsize,
    steps: AtomicU64,
    thread: AtomicI32,
}

static SLOTS: [Slot; MAX_RANKS as usize] =
    [const { Slot { phase: AtomicUsize::new(0), steps: AtomicU64::new(0), thread: AtomicI32::new(0) } };
        MAX_RANKS as usize];

thread_local! {
    static RANK: Cell<Option<u32>> = const { Cell::new(None) };
}

fn slot(rank: u32) -> &'static Slot {
    &SLOTS[rank as usize % SLOTS.len()]
}

/// Makes this thread work for `rank`.
pub fn adopt(rank: u32) {
    RANK.set(Some(rank));
    slot(rank).thread.store(nix::unistd::gettid().as_raw(), Relaxed);
}

pub fn current_rank() -> Option<u32> {
    RANK.get()
}

impl Phase {
    pub fn enter(self) {
        if let Some(slot) = RANK.get().map(slot) {
            slot.phase.store(self as usize, Relaxed);
            slot.steps.fetch_add(1, Relaxed);
        }
    }
}

pub fn describe(rank: u32) -> &'static str {
    Phase::VARIANTS.get(slot(rank).phase.load(Relaxed)).map_or("", |phase| phase.into())
}

pub fn steps(rank: u32) -> u64 {
    slot(rank).steps.load(Relaxed)
}

pub fn thread(rank: u32) -> i32 {
    slot(rank).thread.load(Relaxed)
}
