//! What a command prints, and the status that it ends with.

use std::io::{self, Write};

use anyhow::{Context, Result};

/// Exit statuses. After signal N it is 128 + N.
pub(super) const SUCCESS: u8 = 0;
pub(super) const FINDING: u8 = 1;
pub(super) const CANNOT_RUN: u8 = 2;

pub(super) fn tell(message: &str) {
    let _ = writeln!(io::stderr(), "collcheck: {}", crate::report::printable(message));
}

pub(super) fn complain(error: &anyhow::Error) -> u8 {
    tell(&format!("{error:#}"));
    CANNOT_RUN
}

/// A reader that has seen enough, such as `head`, is no error for a command that only prints.
pub(super) fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<u8> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(SUCCESS),
    }
}

pub(super) fn print(text: impl std::fmt::Display, has_finding: bool) -> Result<u8> {
    print_with(|out| write!(out, "{text}")).map(|_| if has_finding { FINDING } else { SUCCESS })
}
