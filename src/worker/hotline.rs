//! Sends a few bytes to the supervisor from any thread, and from a signal handler.

use std::os::fd::{AsFd, OwnedFd};
use std::sync::OnceLock;

use crate::protocol::{Reply, frame_into};

/// Room for the monitor's account, which holds a path.
const LONGEST_FINDING: usize = 1024;

static LIFELINE: OnceLock<OwnedFd> = OnceLock::new();

pub fn open(lifeline: impl AsFd) -> std::io::Result<()> {
    let _ = LIFELINE.set(lifeline.as_fd().try_clone_to_owned()?);
    Ok(())
}

/// One write of a few bytes, which the lifeline's own frames cannot come between.
pub fn send(reply: &Reply) {
    let mut buffer = [0; LONGEST_FINDING];
    if let Some((lifeline, frame)) = LIFELINE.get().zip(frame_into(reply, &mut buffer)) {
        let _ = nix::unistd::write(lifeline, frame);
    }
}
