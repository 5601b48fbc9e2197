//! Signal handlers that print where a rank crashed, or where it hangs.

use std::ffi::c_int;
use std::io::Write;

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, raise, sigaction};

use super::phase;
use crate::protocol::LAST_WORDS;

const FATAL: [Signal; 6] =
    [Signal::SIGSEGV, Signal::SIGBUS, Signal::SIGILL, Signal::SIGFPE, Signal::SIGABRT, Signal::SIGTRAP];
/// Asks a thread for its backtrace. It is ignored by default, and none of the libraries uses it.
const WHERE_ARE_YOU: Signal = Signal::SIGWINCH;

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

fn say(event: std::fmt::Arguments) {
    let mut line = std::io::Cursor::new([0; 200]);
    let _ = match phase::current_rank() {
        Some(rank) => writeln!(line, "\n{LAST_WORDS}rank {rank} {event} while {}", phase::describe(rank)),
        None => writeln!(line, "\n{LAST_WORDS}a thread of the library {event}"),
    };
    let _ = nix::unistd::write(std::io::stderr(), &line.get_ref()[..line.position() as usize]);
    backtrace(true);
}

extern "C" fn on_fatal(number: c_int) {
    if let Ok(signal) = Signal::try_from(number) {
        say(format_args!("crashed with {signal}"));
        let _ = raise(signal);
    }
}

extern "C" fn on_question(_: c_int) {
    say(format_args!("is stuck"));
}
