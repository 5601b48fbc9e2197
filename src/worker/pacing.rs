//! Stands in for `sched_yield`, and sleeps where yielding would waste time.
//!
//! - libucm waits 50 ms after patching each memory function, in a loop that yields. It waits just as long here, but
//!   other jobs get the processors meanwhile.
//! - A rank that is timed on a core of its own does not yield at all.
//! - A rank that yields to a program that computes loses a whole time slice, while one that wakes from a nap runs at
//!   once. Among ranks alone naps are slower than yields, so they are kept for a crowded machine.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use nix::time::{ClockId, ClockNanosleepFlags, clock_nanosleep};

const LOADING_NAP: Duration = Duration::from_micros(500);
const CROWDED_NAP: Duration = Duration::from_micros(20);
const SLOW_YIELD: Duration = Duration::from_millis(1);
/// How long a thread naps after a slow yield, before it looks whether the other program is still there.
const SPELL: Duration = Duration::from_millis(200);

static LOADING: AtomicBool = AtomicBool::new(false);
static SPINNING: AtomicBool = AtomicBool::new(false);
static CROWDED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static SPELL_END: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// A signal may cut it short, which does no harm.
fn nap(length: Duration) {
    let _ = clock_nanosleep(ClockId::CLOCK_MONOTONIC, ClockNanosleepFlags::empty(), &length.into());
}

fn yield_to_kernel() {
    // SAFETY: the system call takes no argument, and cannot fail.
    unsafe { libc::syscall(libc::SYS_sched_yield) };
}

fn yield_or_nap() {
    let began = Instant::now();
    if Some(began) < SPELL_END.get() {
        return nap(CROWDED_NAP);
    }
    yield_to_kernel();
    SPELL_END.set((began.elapsed() > SLOW_YIELD).then_some(began + SPELL));
}

/// The loader prefers this to the C library's function, for every library of the process. It is async-signal-safe.
#[unsafe(no_mangle)]
extern "C" fn sched_yield() -> c_int {
    match (LOADING.load(Ordering::Relaxed), CROWDED.load(Ordering::Relaxed)) {
        _ if SPINNING.load(Ordering::Relaxed) => {}
        (true, _) => nap(LOADING_NAP),
        (false, true) => yield_or_nap(),
        (false, false) => yield_to_kernel(),
    }
    0
}

pub fn set_crowded(crowded: bool) {
    CROWDED.store(crowded, Ordering::Relaxed);
}

fn while_set<T>(flag: &AtomicBool, work: impl FnOnce() -> T) -> T {
    flag.store(true, Ordering::Relaxed);
    let result = work();
    flag.store(false, Ordering::Relaxed);
    result
}

pub fn while_loading<T>(work: impl FnOnce() -> T) -> T {
    while_set(&LOADING, work)
}

pub fn while_spinning<T>(work: impl FnOnce() -> T) -> T {
    while_set(&SPINNING, work)
}
