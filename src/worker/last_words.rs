//! What a process still tells when a rank crashes, panics or hangs: a finding, and a backtrace.

use std::ffi::c_int;
use std::os::fd::AsFd;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, raise, sigaction};

use super::{backtrace, breakpoint, hotline, phase};
use crate::case::FailureKind;
use crate::evidence::{Finding, Observation};
use crate::protocol::Reply;

const FATAL: [Signal; 6] =
    [Signal::SIGSEGV, Signal::SIGBUS, Signal::SIGILL, Signal::SIGFPE, Signal::SIGABRT, Signal::SIGTRAP];
/// Asks a thread for its backtrace. It is ignored by default, and none of the libraries uses it.
const WHERE_ARE_YOU: Signal = Signal::SIGWINCH;

/// How long the ranks get to take an order to stop, before the lifeline does so in their place.
const BREAK_WAIT_MS: u32 = 1000;

static IS_BREAK_ORDERED: AtomicBool = AtomicBool::new(false);

/// Sends last words, and those of a panic on any thread, through `lifeline`.
pub fn speak_through(lifeline: impl AsFd) -> std::io::Result<()> {
    hotline::open(lifeline)?;
    std::panic::set_hook(Box::new(|panic| tell(Observation::Panic { text: format!("{:.200}", panic.to_string()) })));
    Ok(())
}

pub fn tell(what: Observation) {
    hotline::send(&Reply::Found(Finding { rank: phase::current_rank(), what }));
}

fn handle(signal: Signal, handler: SigHandler, flags: SaFlags, blocked: SigSet) {
    // SAFETY: the handlers neither allocate nor wait for a lock without end.
    let _ = unsafe { sigaction(signal, &SigAction::new(handler, flags, blocked)) };
}

/// Libraries put handlers of their own in place as they load and start, so this is called again after each.
pub fn install() {
    for signal in FATAL {
        handle(signal, SigHandler::Handler(on_fatal), SaFlags::SA_ONSTACK, SigSet::all());
    }
    handle(WHERE_ARE_YOU, SigHandler::Handler(on_question), SaFlags::SA_RESTART, SigSet::empty());
}

/// A rank may have several threads.
pub fn ask_for_backtraces() {
    let tasks = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    let threads = tasks.filter_map(|task| task.file_name().to_str()?.parse::<c_int>().ok());
    for thread in threads.filter(|&it| it != nix::unistd::gettid().as_raw()) {
        // SAFETY: a bare system call, aimed at a thread of this process.
        unsafe { libc::syscall(libc::SYS_tgkill, std::process::id(), thread, WHERE_ARE_YOU as c_int) };
    }
}

/// Stops the process in the thread of a rank, which is then the one that a debugger shows.
pub fn break_where_stuck() {
    IS_BREAK_ORDERED.store(true, Relaxed);
    ask_for_backtraces();
    for _ in (0..BREAK_WAIT_MS).take_while(|_| IS_BREAK_ORDERED.load(Relaxed)) {
        std::thread::sleep(Duration::from_millis(1));
    }
    if IS_BREAK_ORDERED.swap(false, Relaxed) {
        breakpoint::stop_for_debugger(true);
    }
}

extern "C" fn on_fatal(number: c_int) {
    if number == libc::SIGTRAP && breakpoint::claims_trap() {
        return;
    }
    tell(Observation::Signal { number, phase: phase::current_rank().map(phase::of) });
    backtrace::send(true);
    if breakpoint::is_due(FailureKind::Crash) {
        breakpoint::stop_for_debugger(false);
    }
    if let Ok(signal) = Signal::try_from(number) {
        handle(signal, SigHandler::SigDfl, SaFlags::empty(), SigSet::empty());
        let _ = raise(signal);
    }
}

extern "C" fn on_question(_: c_int) {
    let errno = Errno::last_raw();
    match phase::current_rank() {
        None => {}
        Some(_) if IS_BREAK_ORDERED.swap(false, Relaxed) => breakpoint::stop_for_debugger(true),
        Some(_) => backtrace::send(true),
    }
    Errno::set_raw(errno);
}
