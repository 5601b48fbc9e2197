//! Finds and ends the processes that this one started, however far down.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpid};
use procfs::process::{Process, all_processes};

/// A process in uninterruptible sleep outlasts even SIGKILL, and must not hold up the run.
const LONGEST_REAPING: Duration = Duration::from_secs(10);

pub fn is_stopped_by_tracer(pid: Pid) -> bool {
    Process::new(pid.as_raw()).and_then(|it| it.stat()).is_ok_and(|it| it.state == 't')
}

/// The parent of every process, at one moment.
pub struct Family(BTreeMap<Pid, Pid>);

impl Family {
    pub fn read() -> Self {
        let all = all_processes().into_iter().flatten().flatten().flat_map(|it| it.stat());
        Family(all.map(|it| (Pid::from_raw(it.pid), Pid::from_raw(it.ppid))).collect())
    }

    /// The process, its parent, and so on.
    fn line(&self, pid: Pid) -> impl Iterator<Item = Pid> {
        std::iter::successors(Some(pid), |pid| self.0.get(pid).copied()).take(self.0.len() + 1)
    }

    /// The descendants of this process that are one of `roots`, or below one. A number from another host matches none.
    pub fn under(&self, roots: &[Pid]) -> Vec<Pid> {
        let me = getpid();
        let is_ours = |pid: Pid| self.line(pid).skip(1).any(|it| it == me);
        let is_rooted = |pid: Pid| self.line(pid).take_while(|&it| it != me).any(|it| roots.contains(&it));
        self.0.keys().copied().filter(|&pid| is_ours(pid) && is_rooted(pid)).collect()
    }

    pub fn descendants(&self) -> Vec<Pid> {
        self.under(&self.0.keys().copied().collect::<Vec<_>>())
    }
}

/// Makes orphans children of this process, so that they can still be found and reaped.
pub fn adopt_orphans() -> nix::Result<()> {
    nix::sys::prctl::set_child_subreaper(true)
}

/// Kills the processes, and waits until they are gone.
pub fn end(mut victims: Vec<Pid>) {
    for &victim in &victims {
        let _ = kill(victim, Signal::SIGKILL);
    }
    let began = Instant::now();
    while !victims.is_empty() && began.elapsed() < LONGEST_REAPING {
        // One that is not a child yet becomes one when its parent is gone.
        victims.retain(|&victim| match waitpid(victim, Some(WaitPidFlag::WNOHANG)) {
            Ok(status) => status == WaitStatus::StillAlive,
            Err(_) => kill(victim, None).is_ok(),
        });
        if !victims.is_empty() {
            std::thread::sleep(Duration::from_micros(300));
        }
    }
}
