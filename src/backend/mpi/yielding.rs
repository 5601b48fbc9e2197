//! Makes a library that spins give up the processor, so that MPICH works with more ranks than cores.

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::signal::{SaFlags, SigAction, SigEvent, SigHandler, SigSet, SigevNotify, Signal, sigaction};
use nix::sys::time::TimeSpec;

/// Much less, and a virtual machine spends its time on the signal.
const SHORTEST_TURN: Duration = Duration::from_micros(50);
/// Under a tracer a system call is so slow that the return from the handler would use up a short turn.
const CALLS_PER_TURN: u32 = 100;
/// It is ignored by default, and no MPI uses it.
const SIGNAL: Signal = Signal::SIGURG;

thread_local! {
    static TIMER: Option<Timer> = Timer::create().ok();
    /// The timer and its turn, while this thread is inside a call that spins.
    static RUNNING: Cell<Option<(libc::timer_t, Duration)>> = const { Cell::new(None) };
}

/// nix's timer needs `&mut` to be set, which a signal handler cannot have.
struct Timer {
    id: libc::timer_t,
    /// How long the library runs between two yields.
    turn: Duration,
}

fn time_a_system_call() -> Duration {
    let began = Instant::now();
    nix::unistd::getppid();
    began.elapsed()
}

impl Timer {
    fn create() -> nix::Result<Self> {
        let action = SigAction::new(SigHandler::Handler(give_way), SaFlags::SA_RESTART, SigSet::empty());
        let thread_id = nix::unistd::gettid().as_raw();
        let mut event = SigEvent::new(SigevNotify::SigevThreadId { signal: SIGNAL, thread_id, si_value: 0 });
        let mut id = null_mut();
        // SAFETY: the handler is async-signal-safe and leaves errno alone, and timer_create writes one id.
        unsafe {
            sigaction(SIGNAL, &action)?;
            Errno::result(libc::timer_create(libc::CLOCK_MONOTONIC, event.as_mut_ptr(), &mut id))?;
        }
        let call = std::iter::repeat_with(time_a_system_call).take(5).min().unwrap_or_default();
        Ok(Timer { id, turn: SHORTEST_TURN.max(CALLS_PER_TURN * call) })
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the timer is this one's own.
        unsafe { libc::timer_delete(self.id) };
    }
}

/// One signal at a time: a periodic timer is due again after a slow yield or delivery, and the library never runs.
fn signal_after(timer: libc::timer_t, delay: Duration) {
    let [it_interval, it_value] = [Duration::ZERO, delay].map(|it| *TimeSpec::from(it).as_ref());
    // SAFETY: the timer lives as long as its thread.
    unsafe { libc::timer_settime(timer, 0, &libc::itimerspec { it_interval, it_value }, null_mut()) };
}

extern "C" fn give_way(_: c_int) {
    if let Some((timer, turn)) = RUNNING.get() {
        std::thread::yield_now();
        signal_after(timer, turn);
    }
}

/// Runs `call` while a timer makes this thread yield. Without a timer the call is only slower.
pub fn while_yielding<T>(call: impl FnOnce() -> T) -> T {
    let Some((timer, turn)) = TIMER.with(|timer| timer.as_ref().map(|it| (it.id, it.turn))) else { return call() };
    RUNNING.set(Some((timer, turn)));
    signal_after(timer, turn);
    let result = call();
    RUNNING.set(None);
    signal_after(timer, Duration::ZERO);
    result
}
