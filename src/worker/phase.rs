//! What each rank of this process is doing, kept where a signal handler and the lifeline can read it.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use strum::VariantArray;

use crate::case::MAX_RANKS;
pub use crate::evidence::Phase;

/// On a cache line of its own, as ranks that are threads write to theirs all the time.
#[repr(align(128))]
struct Slot {
    phase: AtomicUsize,
    steps: AtomicU64,
}

static SLOTS: [Slot; MAX_RANKS as usize] =
    [const { Slot { phase: AtomicUsize::new(0), steps: AtomicU64::new(0) } }; MAX_RANKS as usize];

thread_local! {
    static RANK: Cell<Option<u32>> = const { Cell::new(None) };
}

fn slot(rank: u32) -> &'static Slot {
    &SLOTS[rank as usize % SLOTS.len()]
}

/// Makes this thread work for `rank`.
pub fn adopt(rank: u32) {
    RANK.set(Some(rank));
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

pub fn of(rank: u32) -> Phase {
    Phase::VARIANTS.get(slot(rank).phase.load(Relaxed)).copied().unwrap_or(Phase::Load)
}

pub fn steps(rank: u32) -> u64 {
    slot(rank).steps.load(Relaxed)
}
