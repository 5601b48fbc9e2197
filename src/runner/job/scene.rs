//! Gathers what lies around a job's findings: who was lost, where the ranks were, and their backtraces.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::unistd::Pid;

use crate::evidence::{Backtrace, Exit, Finding, Frame, Observation, Whereabouts};
use crate::protocol::{BACKTRACE_END, BACKTRACE_START, FROM_HANDLER, Hold, Status, pid_space};
use crate::runner::backtraces::{self, Symbols};
use crate::runner::channels::Writer;
use crate::runner::output::{Outputs, Source};

/// One worker, as the supervisor knows it.
#[derive(Default)]
pub struct Process {
    pub lifeline: Option<Writer>,
    /// The connection to its wrapper's parent.
    pub wrapper: Option<Writer>,
    pub wrapper_exit: Option<Exit>,
    pub host: String,
    /// On that host.
    pub pid: i32,
    /// Its own id and its parent's, if they are this machine's.
    pub pids: Vec<Pid>,
    pub status: Option<Status>,
    /// Whether the last request for a status is still unanswered.
    pub asked: bool,
    pub closed: bool,
    /// Whether its case has had it killed.
    pub has_left: bool,
    pub hold: Option<Hold>,
    pub has_been_held: bool,
}

impl Process {
    pub fn is_wrapper_running(&self) -> bool {
        self.wrapper.is_some() && self.wrapper_exit.is_none()
    }
}

/// The ids of another host or container would name strangers here.
pub fn local_pids(space: Option<String>, pids: [i32; 2]) -> Vec<Pid> {
    pids.into_iter().filter(|_| space.is_some() && space == pid_space()).map(Pid::from_raw).collect()
}

/// A job at the moment when it is given up, or when a case in it has failed.
pub struct Snapshot<'a> {
    pub processes: &'a [Process],
    pub outputs: &'a Outputs,
    pub world: usize,
}

/// The whole backtraces among `lines`, each with its rank.
fn backtraces_in(lines: &[String]) -> Vec<(Option<u32>, Vec<Frame>)> {
    let whole = lines.split_inclusive(|line| line == BACKTRACE_END.trim_end()).filter_map(|lines| {
        let [heading, frames @ .., end] = lines else { return None };
        let owner = heading.strip_prefix(BACKTRACE_START).filter(|_| end == BACKTRACE_END.trim_end())?;
        let rank = owner.trim_end_matches(FROM_HANDLER).strip_prefix("rank ").and_then(|it| it.parse().ok());
        Some((rank, backtraces::frames(frames.iter().map(String::as_str), owner.ends_with(FROM_HANDLER))))
    });
    whole.collect()
}

impl Snapshot<'_> {
    /// Who ended without a last word. `exits` are those of each worker, or with `indirect` of the one launcher.
    pub fn loss(&self, first_lost: Option<usize>, exits: &[Option<ExitStatus>], indirect: bool) -> Finding {
        let how = |exit: ExitStatus| exit.signal().map_or(Exit::Status(exit.code().unwrap_or(-1)), Exit::Signal);
        let failed = exits.iter().position(|exit| exit.is_some_and(|it| !it.success()));
        let exited = failed.or(exits.iter().position(Option::is_some));
        // A launcher ends the other processes so fast that the first to go says little. The one that spoke says more.
        let spoke = |&index: &usize| {
            self.processes[index].closed && self.outputs.has_printed(|it| it == Source::Worker(index as u32))
        };
        let lost = if indirect { (0..self.processes.len()).find(spoke).or(first_lost) } else { first_lost.or(exited) };
        let exit = match lost {
            Some(index) => exits.get(index).copied().flatten().filter(|_| !indirect),
            None => exits.iter().flatten().next().copied(),
        };
        let what = match lost.and_then(|index| self.processes.get(index)) {
            Some(Process { wrapper_exit: Some(exit), lifeline: None, .. }) => {
                Observation::WrapperRanNothing { exit: *exit }
            }
            Some(process) => Observation::Vanished { launcher: false, exit: process.wrapper_exit.or(exit.map(how)) },
            None => Observation::Vanished { launcher: true, exit: exit.map(how) },
        };
        Finding { rank: lost.map(|index| index as u32), what }
    }

    pub fn whereabouts(&self) -> Vec<(u32, Whereabouts)> {
        let of_process = |(index, process): (u32, &Process)| match &process.status {
            _ if process.closed && process.is_wrapper_running() => vec![(index, Whereabouts::OutlivedByWrapper)],
            _ if process.closed || process.has_left => vec![(index, Whereabouts::Gone)],
            _ if process.asked => vec![(index, Whereabouts::Silent)],
            None => vec![(index, Whereabouts::NeverStarted)],
            Some(status) => status.phases.iter().map(|&(rank, phase)| (rank, Whereabouts::In(phase))).collect(),
        };
        (0..).zip(self.processes).flat_map(of_process).collect()
    }

    /// Whether each rank has sent one, as far as its process still answers.
    pub fn has_every_backtrace(&self) -> bool {
        (0..).zip(self.processes).filter(|(_, it)| !it.closed && !it.asked).all(|(index, process)| {
            let sent = self.outputs.with_backtraces(index, backtraces_in);
            let mut ranks = process.status.iter().flat_map(|it| &it.phases);
            ranks.all(|(rank, _)| sent.iter().any(|(sender, _)| *sender == Some(*rank)))
        })
    }

    pub fn backtraces(&self, most_frames: usize) -> Vec<Backtrace> {
        // A library's own thread works for its process's rank, where that has only one.
        let of_process = |index| {
            let only_rank = (self.processes.len() == self.world).then_some(index);
            self.outputs
                .with_backtraces(index, backtraces_in)
                .into_iter()
                .map(move |(rank, it)| (rank.or(only_rank), it))
        };
        let mut all = Vec::from_iter((0..self.processes.len() as u32).flat_map(of_process).filter(|_| most_frames > 0));
        all.sort_by_key(|(rank, _)| *rank);
        let mut symbols = Symbols::default();
        let named = all.into_iter().map(|(rank, mut frames)| {
            frames.truncate(most_frames);
            (rank, symbols.name(frames))
        });
        let shared = backtraces::shared(named).into_iter();
        shared.map(|(ranks, frames)| Backtrace { ranks: ranks.into_iter().flatten().collect(), frames }).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_process_ids_of_this_machine_are_kept() {
        assert_eq!(local_pids(pid_space(), [7, 8]), [7, 8].map(Pid::from_raw));
        assert_eq!(local_pids(Some("another boot pid:[1]".into()), [7, 8]), []);
        assert_eq!(local_pids(None, [7, 8]), []);
    }
}
