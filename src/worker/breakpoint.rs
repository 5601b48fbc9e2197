//! Stops a failing rank where it is: in the debugger that it runs under, or else until one is attached.

use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use nix::sys::signal::{SigSet, Signal, raise};
use nix::unistd::gettid;

use super::turn::Turn;
use super::{hotline, phase};
use crate::case::FailureKind;
use crate::protocol::{Breaks, Hold, Reply};

static WANTED: AtomicU32 = AtomicU32::new(0);
/// Threads stop one after the other, so that the user is told of each.
static STOPPING: Turn = Turn::new();
const LONGEST_WAIT_MS: u32 = 10_000;

thread_local! {
    /// The kinds for which this thread has stopped in the present case.
    static SPENT: Cell<Breaks> = const { Cell::new(Breaks::NONE) };
    static IS_TRAP_OURS: Cell<bool> = const { Cell::new(false) };
}

/// Lets any debugger of the user attach, where Yama admits only ancestors.
pub fn admit_debuggers() {
    // SAFETY: it takes no pointer. A kernel without Yama refuses it, and does not need it.
    unsafe { libc::prctl(libc::PR_SET_PTRACER, libc::PR_SET_PTRACER_ANY) };
}

pub fn arm(breaks: Breaks) {
    WANTED.store(breaks.0, Relaxed);
    SPENT.set(Breaks::NONE);
}

pub fn is_due(kind: FailureKind) -> bool {
    Breaks(WANTED.load(Relaxed)).covers(kind) && !SPENT.get().covers(kind)
}

/// For the handler of SIGTRAP, which gets it only if no debugger did.
pub fn claims_trap() -> bool {
    IS_TRAP_OURS.replace(false)
}

fn is_taken_by_a_debugger() -> bool {
    let _ = SigSet::from(Signal::SIGTRAP).thread_unblock();
    IS_TRAP_OURS.set(true);
    let _ = raise(Signal::SIGTRAP);
    IS_TRAP_OURS.replace(false)
}

/// It allocates nothing. `may_trap` is false after a fatal signal, which a debugger has seen and which leaves little stack.
#[inline(never)]
pub fn stop_for_debugger(may_trap: bool) {
    let _turn = STOPPING.take(LONGEST_WAIT_MS);
    hotline::send(&Reply::Held(Hold::Trapped));
    if !(may_trap && is_taken_by_a_debugger()) {
        hotline::send(&Reply::Held(Hold::Stopped { rank: phase::current_rank(), thread: gettid().as_raw() }));
        let _ = raise(Signal::SIGSTOP);
    }
    hotline::send(&Reply::Held(Hold::Released));
}

/// Stops if a failure of this kind is to, once the supervisor has been told of it.
pub fn at(kind: FailureKind) {
    if is_due(kind) {
        SPENT.set(SPENT.get().with(kind));
        stop_for_debugger(true);
    }
}
