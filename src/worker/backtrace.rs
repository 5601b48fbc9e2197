//! Sends a thread's backtrace on a connection of its own, where no output can come between. A signal handler may do so.

use std::ffi::c_int;
use std::io::{Cursor, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::ptr::null_mut;
use std::sync::OnceLock;

use super::phase;
use super::turn::Turn;
use crate::protocol::{BACKTRACE_END, BACKTRACE_START, FROM_HANDLER};

const DEEPEST: usize = 64;
/// The thread before may be stuck behind the loader's lock.
const LONGEST_WAIT_MS: u32 = 1000;

static CONNECTION: OnceLock<OwnedFd> = OnceLock::new();
static SENDING: Turn = Turn::new();

pub fn send_through(connection: impl AsFd) -> std::io::Result<()> {
    let _ = CONNECTION.set(connection.as_fd().try_clone_to_owned()?);
    // The first backtrace loads the unwinder, which a handler must not have to do.
    // SAFETY: the size is that of the array.
    unsafe { libc::backtrace([null_mut()].as_mut_ptr(), 1) };
    Ok(())
}

pub fn send(is_from_handler: bool) {
    let Some(connection) = CONNECTION.get() else { return };
    let mut heading = Cursor::new([0; 80]);
    let origin = if is_from_handler { FROM_HANDLER } else { "" };
    let _ = match phase::current_rank() {
        Some(rank) => writeln!(heading, "{BACKTRACE_START}rank {rank}{origin}"),
        None => writeln!(heading, "{BACKTRACE_START}a thread of the library{origin}"),
    };
    let mut frames = [null_mut(); DEEPEST];
    // SAFETY: the size is that of the array.
    let depth = unsafe { libc::backtrace(frames.as_mut_ptr(), DEEPEST as c_int) };
    let _turn = SENDING.take(LONGEST_WAIT_MS);
    let _ = nix::unistd::write(connection, &heading.get_ref()[..heading.position() as usize]);
    // SAFETY: no more frames are printed than were stored.
    unsafe { libc::backtrace_symbols_fd(frames.as_ptr(), depth, connection.as_raw_fd()) };
    let _ = nix::unistd::write(connection, BACKTRACE_END.as_bytes());
}
