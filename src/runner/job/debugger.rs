//! Waits for ranks that have stopped for a debugger, or that one has taken, and tells the user of them.

use nix::unistd::Pid;

use super::Job;
use super::scene::Process;
use crate::evidence::{Failure, Period, Scene};
use crate::protocol::{Hold, Order, frame};
use crate::runner::output::announce;
use crate::runner::processes;

impl Process {
    pub fn note_hold(&mut self, hold: Hold) {
        self.has_been_held = true;
        self.hold = (hold != Hold::Released).then_some(hold);
    }

    /// A tool such as strace also stops its process all the time, but never for so long that it does not answer.
    fn is_in_a_debugger(&self) -> bool {
        self.asked && !self.closed && processes::is_stopped_by_tracer(Pid::from_raw(self.pid))
    }
}

impl Job<'_> {
    /// No time passes for the job meanwhile, and nothing ends it.
    pub(super) fn is_held(&self) -> bool {
        self.is_in_a_debugger || self.processes.iter().any(|it| it.hold.is_some() && !it.closed)
    }

    /// A process that has not answered since the last tick has really stopped.
    pub(super) fn look_for_debuggers(&mut self) {
        // Made nodes have this machine's process ids, though another boot id.
        let is_here = |process: &Process| self.site.options.cluster.is_none() || !process.pids.is_empty();
        self.is_in_a_debugger = self.processes.iter().any(|it| is_here(it) && it.is_in_a_debugger());
        let mut advice = String::new();
        for process in self.processes.iter_mut().filter(|it| it.asked && !it.closed) {
            let Some(Hold::Stopped { rank, thread }) = process.hold else { continue };
            process.hold = Some(Hold::Trapped);
            let (pid, who) = (process.pid, rank.map_or("a thread of the library".into(), |it| format!("rank {it}")));
            let thread = if thread == pid { String::new() } else { format!("thread {thread} of ") };
            let host = if is_here(process) { String::new() } else { format!(" on host {}", process.host) };
            advice += &format!("{who} is stopped in {thread}process {pid}{host}\n");
            advice += &format!("  attach: gdb -p {pid}\n  go on:  kill -CONT {pid}\n");
        }
        if !advice.is_empty() {
            let subject = match self.channels.outputs.period() {
                Period::Start => "the start of a job".into(),
                Period::Case(case) => case.to_string(),
                Period::Shutdown => "the shutdown of a job".into(),
            };
            let found = Failure::of(self.findings.clone(), Scene::default());
            let found = found.map(|it| format!("  {}\n", it.to_string().replace('\n', "\n  "))).unwrap_or_default();
            announce(&format!("BREAK in {subject}, until you go on or press Ctrl-C\n{found}{advice}"));
        }
    }

    /// Stops each process that still answers where it hangs, and waits until all have gone on or ended.
    pub(super) async fn break_at_hang(&mut self) {
        let order = frame(&Order::Break);
        for process in self.processes.iter_mut().filter(|it| !it.asked && !it.closed) {
            if let Some(lifeline) = &mut process.lifeline {
                process.hold = Some(Hold::Trapped);
                lifeline.send(&order).await;
            }
        }
        while self.is_held() {
            self.serve().await;
        }
    }
}
