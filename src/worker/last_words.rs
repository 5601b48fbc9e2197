//! What a process still tells when a rank crashes, panics or hangs: a finding, and a backtrace on its output.

use std::ffi::c_int;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::OnceLock;

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, raise, sigaction};

use super::{load, phase};
use crate::evidence::{Finding, Observation};
use crate::protocol::{Reply, frame_into};

const FATAL: [Signal; 6] =
    [Signal::SIGSEGV, Signal::SIGBUS, Signal::SIGILL, Signal::SIGFPE, Signal::SIGABRT, Signal::SIGTRAP];
/// Asks a thread for its backtrace. It is ignored by default, and none of the libraries uses it.
const WHERE_ARE_YOU: Signal = Signal::SIGWINCH;

/// Room for the monitor's account, which holds a path.
const LONGEST_FINDING: usize = 1024;

static LIFELINE: OnceLock<OwnedFd> = OnceLock::new();

/// Sends last words, and those of a panic on any thread, through `lifeline`.
pub fn speak_through(lifeline: impl AsFd) -> std::io::Result<()> {
    let _ = LIFELINE.set(lifeline.as_fd().try_clone_to_owned()?);
    std::panic::set_hook(Box::new(|panic| tell(Observation::Panic { text: format!("{:.200}", panic.to_string()) })));
    Ok(())
}

/// One write of a few bytes, which the lifeline's own frames cannot come between.
fn tell(what: Observation) {
    let (found, mut buffer) = (Reply::Found(Finding { rank: phase::current_rank(), what }), [0; LONGEST_FINDING]);
    if let Some((lifeline, frame)) = LIFELINE.get().zip(frame_into(&found, &mut buffer)) {
        let _ = nix::unistd::write(lifeline, frame);
    }
}

/// Libraries put handlers of their own in place as they load and start, so this is called again after each.
pub fn install() {
    // The first backtrace loads the unwinder, which a handler must not have to do.
    backtrace(false);
    let fatal =
        SigAction::new(SigHandler::Handler(on_fatal), SaFlags::SA_RESETHAND | SaFlags::SA_ONSTACK, SigSet::empty());
    let asked = SigAction::new(SigHandler::Handler(on_question), SaFlags::SA_RESTART, SigSet::empty());
    for (signal, action) in FATAL.iter().map(|&signal| (signal, &fatal)).chain([(WHERE_ARE_YOU, &asked)]) {
        // SAFETY: the handlers neither allocate nor lock.
        let _ = unsafe { sigaction(signal, action) };
    }
}

pub fn ask_for_backtrace(rank: u32) {
    // SAFETY: a bare system call, aimed at a thread of this process.
    unsafe { libc::syscall(libc::SYS_tgkill, std::process::id(), phase::thread(rank), WHERE_ARE_YOU as c_int) };
}

fn backtrace(print: bool) {
    let mut frames = [std::ptr::null_mut(); 24];
    // SAFETY: the size is that of the array, and no more frames are printed than were stored.
    unsafe {
        let depth = libc::backtrace(frames.as_mut_ptr(), frames.len() as c_int);
        if print {
            libc::backtrace_symbols_fd(frames.as_ptr(), depth, libc::STDERR_FILENO);
        }
    }
}

fn print_backtrace() {
    // The library may have left a line unfinished.
    let _ = nix::unistd::write(std::io::stderr(), b"\n");
    backtrace(true);
}

extern "C" fn on_fatal(number: c_int) {
    // A UCX with assertions aborts right after the monitor has seen a misuse.
    load::take_misuse().into_iter().for_each(tell);
    tell(Observation::Signal { number, phase: phase::current_rank().map(phase::of) });
    print_backtrace();
    let _ = Signal::try_from(number).and_then(raise);
}

extern "C" fn on_question(_: c_int) {
    print_backtrace();
}
