//! The workers that allow only one thread, or one at a time, and the check on each call.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};

use crate::output;
use crate::system::{caller, gettid};

const SINGLE: c_int = 0;
const SERIALIZED: c_int = 1;
/// Workers beyond this many alive at once go unchecked.
const CAPACITY: usize = 1024;

struct Watch {
    single: AtomicBool,
    /// The owner of a single worker, or the thread that is inside a serialized one.
    thread: AtomicI32,
    reported: AtomicBool,
}

static WORKERS: [AtomicUsize; CAPACITY] = [const { AtomicUsize::new(0) }; CAPACITY];
static WATCHES: [Watch; CAPACITY] =
    [const { Watch { single: AtomicBool::new(false), thread: AtomicI32::new(0), reported: AtomicBool::new(false) } };
        CAPACITY];
static USED: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static THREAD: Cell<c_int> = const { Cell::new(0) };
    static LAST_MODE: Cell<c_int> = const { Cell::new(-1) };
}

/// The mode of the worker that this thread created since it last asked, or -1.
#[unsafe(no_mangle)]
extern "C" fn collcheck_monitor_take_mode() -> c_int {
    LAST_MODE.replace(-1)
}

pub fn created(worker: usize, mode: c_int) {
    LAST_MODE.set(mode);
    output::append("workers", b".");
    let claim = |slot: &AtomicUsize| slot.compare_exchange(0, worker, AcqRel, Relaxed).is_ok();
    if let Some(index) = matches!(mode, SINGLE | SERIALIZED).then(|| WORKERS.iter().position(claim)).flatten() {
        WATCHES[index].single.store(mode == SINGLE, Relaxed);
        WATCHES[index].thread.store(0, Relaxed);
        WATCHES[index].reported.store(false, Relaxed);
        USED.fetch_max(index + 1, Release);
    }
}

fn find(worker: usize) -> Option<usize> {
    WORKERS[..USED.load(Acquire)].iter().position(|slot| slot.load(Relaxed) == worker)
}

pub fn destroyed(worker: usize) {
    if let Some(index) = find(worker) {
        WORKERS[index].store(0, Release);
    }
}

/// Leaves a serialized worker when dropped.
pub struct Inside(&'static Watch);

impl Drop for Inside {
    fn drop(&mut self) {
        self.0.thread.store(0, Release);
    }
}

/// As in UCX's own check, a single worker belongs to the first thread that uses it, not to its creator.
pub fn enter(worker: usize, call: &str) -> Option<Inside> {
    let watch = &WATCHES[find(worker)?];
    if THREAD.get() == 0 {
        THREAD.set(gettid());
    }
    let (me, single) = (THREAD.get(), watch.single.load(Relaxed));
    // UCX calls its own API, from its helper thread too, under locks of its own.
    let is_internal = || caller().contains("libucp.so");
    match watch.thread.load(Relaxed) {
        holder if holder == me => return None,
        0 if single && is_internal() => return None,
        _ => {}
    }
    let other = match watch.thread.compare_exchange(0, me, Acquire, Relaxed) {
        Ok(_) => return (!single).then(|| Inside(watch)),
        Err(other) => other,
    };
    if !watch.reported.load(Relaxed) && !is_internal() && !watch.reported.swap(true, Relaxed) {
        let misuse = if single {
            format!("a SINGLE worker is owned by thread {other}, and thread {me} called {call} on it")
        } else {
            format!("thread {other} was inside a SERIALIZED worker when thread {me} called {call} on it")
        };
        output::violation(format!("{misuse}, from {}", caller()));
    }
    None
}
