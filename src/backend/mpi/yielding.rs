//! Makes a library that spins give up the processor, so that MPICH works with more ranks than cores.

use std::cell::Cell;
use std::ffi::c_int;
use std::time::{Duration, Instant};

use nix::sys::signal::{SaFlags, SigAction, SigEvent, SigHandler, SigSet, SigevNotify, Signal, sigaction};
use nix::sys::timer::{Expiration, Timer, TimerSetTimeFlags};
use nix::time::ClockId;

/// Much less, and a virtual machine spends all its time on delivering the signal.
const INTERVAL: Duration = Duration::from_micros(100);
/// What the library gets between two yields, at least.
const TURN: Duration = Duration::from_micros(10);
/// It is ignored by default, and no MPI uses it.
const SIGNAL: Signal = Signal::SIGURG;

thread_local! {
    static TIMER: Cell<Option<Timer>> = const { Cell::new(None) };
    static LAST_YIELD: Cell<Option<Instant>> = const { Cell::new(None) };
}

extern "C" fn give_way(_: c_int) {
    // After a long yield the timer is due again at once, and the library would never run.
    if LAST_YIELD.get().is_none_or(|ended| ended.elapsed() > TURN) {
        std::thread::yield_now();
        LAST_YIELD.set(Some(Instant::now()));
    }
}

fn create() -> nix::Result<Timer> {
    // SAFETY: the handler only reads the clock and yields, which is async-signal-safe and leaves errno alone.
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
