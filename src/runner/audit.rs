//! The load audit and the owner-thread monitor, applied to someone else's program and its children.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result};

use super::leftovers::{SHM, Scratch};
use super::processes::{self, Family};
use crate::monitor::MonitorFile;
use crate::stack::Manifest;
use crate::stack::audit::Mapped;

const INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Auditor {
    reported: BTreeSet<String>,
}

impl Auditor {
    fn report(&mut self, kind: &str, process: &str, finding: &str) {
        if self.reported.insert(finding.into()) {
            let _ = writeln!(std::io::stderr(), "collcheck audit: {kind} in process {process}: {finding}");
        }
    }

    fn examine(&mut self, process: &str, maps: &Path, environ: &Path) {
        let [maps, environ] = [maps, environ].map(|file| fs::read(file).unwrap_or_default());
        Mapped::parse(&maps, &environ)
            .findings(&Manifest::default())
            .iter()
            .for_each(|it| self.report("load", process, it));
    }

    /// Looks at the living processes, and at what the monitor has written.
    fn look(&mut self, folder: &Path, is_last: bool) {
        for pid in Family::read().descendants() {
            let process = Path::new("/proc").join(pid.to_string());
            self.examine(&pid.to_string(), &process.join("maps"), &process.join("environ"));
        }
        for file in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let process = file.file_stem().unwrap_or_default().to_string_lossy();
            match file.extension().and_then(OsStr::to_str) {
                Some("maps") if is_last => self.examine(&process, &file, &file.with_extension("environ")),
                Some("threads") => fs::read_to_string(&file)
                    .unwrap_or_default()
                    .lines()
                    .for_each(|it| self.report("owner_thread", &process, it)),
                _ => {}
            }
        }
    }
}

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
    let mut child = command.spawn().with_context(|| format!("cannot start {}", program.display()))?;
    let (reaper, began, mut auditor) = (Reaper, Instant::now(), Auditor::default());
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        auditor.look(scratch.path(), false);
        if let Some(timeout) = timeout.filter(|&timeout| began.elapsed() > timeout) {
            writeln!(std::io::stderr(), "collcheck audit: ending {} after {timeout:?}", program.display())?;
            break ExitStatus::from_raw(libc::SIGKILL);
        }
        tokio::time::sleep(INTERVAL.min(began.elapsed())).await;
    };
    drop(reaper);
    auditor.look(scratch.path(), true);
    Ok(if auditor.reported.is_empty() {
        status.code().or(status.signal().map(|it| 128 + it)).unwrap_or(1) as u8
    } else {
        1
    })
}
