//! The load audit and the owner-thread monitor, applied to someone else's program and its children.

mod auditor;
mod launchers;
mod stacks;

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::leftovers::Scratch;
use super::processes::{self, Family};
use crate::monitor::MonitorFile;
use crate::protocol::SHM;
use auditor::{Auditor, say};

const INTERVAL: Duration = Duration::from_millis(100);

/// Ends the program's processes however the audit ends.
struct Reaper;

impl Drop for Reaper {
    fn drop(&mut self) {
        processes::end(Family::read().descendants());
    }
}

fn appended(variable: &str, addition: &OsStr) -> OsString {
    let parts: Vec<OsString> = env::var_os(variable).into_iter().chain([addition.into()]).collect();
    parts.join(OsStr::new(":"))
}

/// The exit status: 1 after a finding, and otherwise the program's own.
pub async fn audit_program(program: &OsStr, arguments: &[OsString], timeout: Option<Duration>) -> Result<u8> {
    processes::adopt_orphans()?;
    let (monitor, scratch) =
        (MonitorFile::create()?, Scratch::within(&env::temp_dir()).or_else(|_| Scratch::within(Path::new(SHM)))?);
    let mut command = Command::new(program);
    command
        .args(arguments)
        .env("COLLCHECK_AUDIT_FOLDER", scratch.path())
        .env("LD_PRELOAD", appended("LD_PRELOAD", monitor.path().as_os_str()));
    // A program that is linked with AddressSanitizer refuses to start behind any preload otherwise.
    command.env("ASAN_OPTIONS", appended("ASAN_OPTIONS", OsStr::new("verify_asan_link_order=0")));
    command.envs(timeout.map(|_| (stacks::SIGNAL_VARIABLE, stacks::question().to_string())));
    let mut child = command.spawn().with_context(|| format!("cannot start {}", program.display()))?;
    let (reaper, began, mut auditor) = (Reaper, Instant::now(), Auditor::default());
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        auditor.look(scratch.path(), false);
        if let Some(timeout) = timeout.filter(|&timeout| began.elapsed() > timeout) {
            say(&format!("ending {} after {timeout:?}", program.display()));
            stacks::of_all(&auditor.suspects(), scratch.path()).await.iter().for_each(|it| say(it));
            break ExitStatus::from_raw(libc::SIGKILL);
        }
        tokio::time::sleep(INTERVAL.min(began.elapsed())).await;
    };
    drop(reaper);
    auditor.look(scratch.path(), true);
    Ok(if auditor.conclude() { 1 } else { status.code().or(status.signal().map(|it| 128 + it)).unwrap_or(1) as u8 })
}
