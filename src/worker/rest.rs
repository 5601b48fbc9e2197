//! Turns the busy waiting of a library that is being loaded into sleep.
//!
//! libucm waits 50 ms after patching each memory function, in a loop around `sched_yield`. It waits just as long
//! here, but other jobs get the processors meanwhile.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

static RESTING: AtomicBool = AtomicBool::new(false);

/// The loader prefers this to the C library's function, for every library of the process.
#[unsafe(no_mangle)]
extern "C" fn sched_yield() -> c_int {
    if RESTING.load(Ordering::Relaxed) {
        std::thread::sleep(Duration::from_micros(500));
        return 0;
    }
    // SAFETY: the system call takes no argument.
    unsafe { libc::syscall(libc::SYS_sched_yield) as c_int }
}

pub fn during<T>(work: impl FnOnce() -> T) -> T {
    RESTING.store(true, Ordering::Relaxed);
    let result = work();
    RESTING.store(false, Ordering::Relaxed);
    result
}
