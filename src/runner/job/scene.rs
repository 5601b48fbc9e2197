//! Gathers what lies around a job's findings: who was lost, where the ranks were, and what they printed.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use nix::unistd::Pid;

use crate::evidence::{Excerpt, Exit, Finding, Observation, Whereabouts};
use crate::protocol::{Status, pid_space};
use crate::runner::channels::Writer;

const SHOWN_PROCESSES: usize = 3;
const SHOWN_LINES: usize = 24;
const SHOWN_COLUMNS: usize = 240;

/// One worker, as the supervisor knows it.
#[derive(Default)]
pub struct Process {
    pub lifeline: Option<Writer>,
    pub host: String,
    /// Its own id and its parent's, if they are this machine's.
    pub pids: Vec<Pid>,
    pub status: Option<Status>,
    /// Whether the last request for a status is still unanswered.
    pub asked: bool,
    pub closed: bool,
    /// Whether its case has had it killed.
    pub has_left: bool,
}

/// The ids of another host or container would name strangers here.
pub fn local_pids(space: Option<String>, pids: [i32; 2]) -> Vec<Pid> {
    pids.into_iter().filter(|_| space.is_some() && space == pid_space()).map(Pid::from_raw).collect()
}

/// A job at the moment when it is given up, or when a case in it has failed.
pub struct Snapshot<'a> {
    pub processes: &'a [Process],
    /// `None` is the launcher.
    pub outputs: BTreeMap<Option<u32>, String>,
    /// The workers' file, whose frames say nothing.
    pub program: &'a Path,
}

impl Snapshot<'_> {
    /// Who ended without a last word. `exits` are those of each worker, or with `indirect` of the one launcher.
    pub fn loss(&self, first_lost: Option<usize>, exits: &[Option<ExitStatus>], indirect: bool) -> Finding {
        let how = |exit: ExitStatus| exit.signal().map_or(Exit::Status(exit.code().unwrap_or(-1)), Exit::Signal);
        let failed = exits.iter().position(|exit| exit.is_some_and(|it| !it.success()));
        let exited = failed.or(exits.iter().position(Option::is_some));
        // A launcher ends the other processes so fast that the first to go says little. The one that spoke says more.
        let spoke = |&index: &usize| {
            self.processes[index].closed && self.outputs.get(&Some(index as u32)).is_some_and(|it| !it.is_empty())
        };
        let lost = if indirect { (0..self.processes.len()).find(spoke).or(first_lost) } else { first_lost.or(exited) };
        let exit = match lost {
            Some(index) => exits.get(index).copied().flatten().filter(|_| !indirect),
            None => exits.iter().flatten().next().copied(),
        };
        let what = Observation::Vanished { launcher: lost.is_none(), exit: exit.map(how) };
        Finding { rank: lost.map(|index| index as u32), what }
    }

    pub fn whereabouts(&self) -> Vec<(u32, Whereabouts)> {
        let of_process = |(index, process): (u32, &Process)| match &process.status {
            _ if process.closed || process.has_left => vec![(index, Whereabouts::Gone)],
            _ if process.asked => vec![(index, Whereabouts::Silent)],
            None => vec![(index, Whereabouts::NeverStarted)],
            Some(status) => status.phases.iter().map(|&(rank, phase)| (rank, Whereabouts::In(phase))).collect(),
        };
        (0..).zip(self.processes).flat_map(of_process).collect()
    }

    /// A few processes that have printed something, no two of them with frames in the same set of files.
    pub fn stuck_processes(&self) -> Vec<Option<u32>> {
        let mut seen = BTreeSet::new();
        let files = |text: &str| {
            text.lines().filter_map(|line| Some(line.split_once('(')?.0.to_owned())).collect::<BTreeSet<_>>()
        };
        let workers = self.outputs.iter().filter(|(source, text)| source.is_some() && !text.is_empty());
        workers.filter(|(_, text)| seen.insert(files(text))).map(|(source, _)| *source).take(SHOWN_PROCESSES).collect()
    }

    /// The end of what `process` printed, without the frames of collcheck and of the signal handling.
    pub fn excerpt(&self, process: Option<u32>) -> Option<Excerpt> {
        let is_own_frame = |line: &str| {
            let file = line.split_once('(').and_then(|(before, _)| before.split_whitespace().last());
            line.ends_with(']') && file.is_some_and(|it| Path::new(it).file_name() == self.program.file_name())
        };
        let lines = self.outputs.get(&process)?.lines();
        let lines: Vec<_> = lines.filter(|line| !line.trim().is_empty() && !is_own_frame(line)).collect();
        // A backtrace says most at its start, and other output at its end.
        let first_frame =
            lines.iter().position(|line| line.ends_with(']') && line.contains(")[0x")).unwrap_or(lines.len());
        let start = lines.len().saturating_sub(SHOWN_LINES).min(first_frame.saturating_sub(SHOWN_LINES / 3));
        let shown = lines.iter().skip(start).take(SHOWN_LINES).map(|line| format!("{line:.SHOWN_COLUMNS$}"));
        (!lines.is_empty()).then(|| Excerpt { process, lines: shown.collect() })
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
