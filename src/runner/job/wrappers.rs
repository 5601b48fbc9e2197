//! What the wrappers of a job's ranks say, and how they end.

use std::time::Duration;

use super::Job;
use crate::evidence::{Attempt, Exit, Finding, Halt, Observation};
use crate::protocol::{Order, frame};
use crate::runner::output::Source;

/// A wrapper that has printed in this many cases and then exited 0 is merely talkative.
const FALSE_ALARMS: u32 = 3;

impl Job<'_> {
    /// Returns whether a rank is lost.
    pub(super) fn note_wrapper_exit(&mut self, index: u32, exit: Exit) -> bool {
        let has_crashed = self.has_crashed();
        let process = self.processes.get_mut(index as usize).filter(|it| !it.has_left && it.wrapper_exit.is_none());
        let Some(process) = process else { return false };
        (process.wrapper_exit, process.closed) = (Some(exit), true);
        let is_lost = !self.may_leave || process.lifeline.is_none();
        if self.is_stopping && exit != Exit::Status(0) && !has_crashed {
            self.note(Finding { rank: Some(index), what: Observation::WrapperFailed { exit } });
        }
        is_lost
    }

    /// Whether a wrapper has yet to end, of a process that has ended or else of `any`.
    pub(super) fn awaits_a_wrapper(&self, any: bool) -> bool {
        self.processes.iter().any(|it| it.is_wrapper_running() && (any || it.closed))
    }

    /// Their parents have stayed until now, since a launcher would have ended the other ranks' wrappers.
    pub(super) async fn dismiss_wrappers(&mut self) {
        for wrapper in self.processes.iter_mut().flat_map(|it| &mut it.wrapper) {
            wrapper.send(&frame(&Order::Stop)).await;
        }
        self.site.has_wrapper_printed.update(|it| it || self.channels.outputs.has_any_wrapper_printed());
    }

    /// Whether a wrapper has printed during the case, and only its exit can tell what that means.
    pub fn has_alarmed_a_wrapper(&self) -> bool {
        self.site.false_alarms.get() < FALSE_ALARMS
            && self.channels.outputs.has_printed(|source| matches!(source, Source::Wrapper(_)))
    }

    /// Shuts the job down, and counts a failure of that as one of the case that has just had this `attempt`.
    pub async fn stop_for_case(self, attempt: Attempt, timeout: Duration) -> Attempt {
        let site = self.site;
        match (attempt, self.stop(timeout).await) {
            (Err(Halt::Fail(first)), Err(Halt::Fail(later))) => Err(Halt::Fail(first.followed_by(*later))),
            (_, later @ Err(Halt::Fail(_))) => later,
            (attempt, _) => {
                site.false_alarms.update(|count| count + 1);
                attempt
            }
        }
    }
}
