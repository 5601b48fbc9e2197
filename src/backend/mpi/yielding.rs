//! Makes a library that spins give up the processor, so that MPICH works with more ranks than cores.

use std::cell::Cell;
use std::ffi::c_int;
use std::time::Duration;

use nix::sys::signal::{SaFlags, SigAction, SigEvent, SigHandler, SigSet, SigevNotify, Signal, sigaction};
use nix::sys::timer::{Expiration, Timer, TimerSetTimeFlags};
use nix::time::ClockId;

/// Much less, and a virtual machine spends all its time on delivering the signal.
const INTERVAL: Duration = Duration::from_micros(100);
/// It is ignored by default, and no MPI uses it.
const SIGNAL: Signal = Signal::SIGURG;

thread_local! {
    static TIMER: Cell<Option<Timer>> = const { Cell::new(None) };
}

extern "C" fn give_way(_: c_int) {
    // SAFETY: a bare system call, which cannot fail and so leaves errno alone.
    unsafe { libc::sched_yield() };
}

fn create() -> nix::Result<Timer> {
    // SAFETY: the handler is async-signal-safe.
    unsafe { sigaction(SIGNAL, &SigAction::new(SigHandler::Handler(give_way), SaFlags::SA_RESTART, SigSet::empty()))? };
    let thread_id = nix::unistd::gettid().as_raw();
    Timer::new(
        ClockId::CLOCK_MONOTONIC,
        SigEvent::new(SigevNotify::SigevThreadId { signal: SIGNAL, thread_id, si_value: 0 }),
    )
}

/// Runs `call` while a timer makes this thread yield. Without a timer the call is only slower.
pub fn while_yielding<T>(call: impl FnOnce() -> T) -> T {
    let Some(mut timer) = TIMER.take().or_else(|| create().ok()) else { return call() };
    let _ = timer.set(Expiration::Interval(INTERVAL.into()), TimerSetTimeFlags::empty());
    let result = call();
    let _ = timer.set(Expiration::OneShot(Duration::ZERO.into()), TimerSetTimeFlags::empty());
    TIMER.set(Some(timer));
    result
}
