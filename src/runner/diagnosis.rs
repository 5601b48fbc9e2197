//! Puts into words how a job's case ended.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use nix::sys::signal::Signal;

use super::job::Process;
use super::launch::worker_program;
use crate::case::{Failure, FailureKind, Halt, Step};
use crate::monitor;
use crate::protocol::LAST_WORDS;

const SHOWN_PROCESSES: usize = 3;
const SHOWN_LINES: usize = 24;
const SHOWN_COLUMNS: usize = 240;

type Outputs = BTreeMap<Option<u32>, String>;

/// `rank 3`, or `ranks 0-2, 5`.
fn ranks(sorted: &[u32]) -> String {
    let runs = sorted.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    format!("rank{} {}", if sorted.len() > 1 { "s" } else { "" }, runs.collect::<Vec<_>>().join(", "))
}

/// The end of what `source` printed, without the frames of collcheck and of the signal handling.
fn excerpt(outputs: &Outputs, source: Option<u32>) -> String {
    let program = worker_program(None).unwrap_or_default();
    let is_own_frame = |line: &str| {
        let file = line.split_once('(').and_then(|(before, _)| before.split_whitespace().last());
        line.ends_with(']') && file.is_some_and(|it| Path::new(it).file_name() == program.file_name())
    };
    let lines = outputs.get(&source).map_or("", |text| text).lines();
    let lines: Vec<_> =
        lines.filter(|line| !line.trim().is_empty() && !is_own_frame(line) && !line.starts_with(LAST_WORDS)).collect();
    // A backtrace says most at its start, and other output at its end.
    let first_frame = lines.iter().position(|line| line.ends_with(']') && line.contains(")[0x")).unwrap_or(lines.len());
    let start = lines.len().saturating_sub(SHOWN_LINES).min(first_frame.saturating_sub(SHOWN_LINES / 3));
    let shown = lines.iter().skip(start).take(SHOWN_LINES).map(|line| format!("\n  {line:.SHOWN_COLUMNS$}"));
    match source {
        _ if lines.is_empty() => String::new(),
        Some(process) => format!("\nlast output of process {process}:{}", shown.collect::<String>()),
        None => format!("\nlast output of the launcher:{}", shown.collect::<String>()),
    }
}

/// One verdict from those of the ranks. The lowest rank with the gravest failure speaks for all.
pub fn summarise(verdicts: &[Option<Step>], outputs: &Outputs) -> Step {
    let failures: Vec<(u32, &Failure)> = (0..)
        .zip(verdicts)
        .filter_map(|(rank, verdict)| match verdict {
            Some(Err(Halt::Fail(failure))) => Some((rank, failure)),
            _ => None,
        })
        .collect();
    // Wrong data says more than the stray write that goes with it.
    let gravity = |kind| if kind == FailureKind::OutOfBounds { None } else { Some(kind) };
    let Some(&(rank, failure)) = failures.iter().rev().max_by_key(|(_, failure)| gravity(failure.kind)) else {
        return verdicts.iter().flatten().cloned().collect();
    };
    let mut message = failure.message.clone();
    let failed: Vec<u32> = failures.iter().map(|(rank, _)| *rank).collect();
    if verdicts.len() > 1 && (failed.len() > 1 || !message.contains("rank ")) {
        message += &format!("\nfailed on {} of the job", ranks(&failed));
    }
    let source = if outputs.contains_key(&Some(rank)) { rank } else { 0 };
    Err(failure.kind.halt(message + &excerpt(outputs, Some(source))))
}

/// A job that crashed or hangs.
pub struct Scene<'a> {
    pub processes: &'a [Process],
    pub first_lost: Option<usize>,
    /// Of each worker, or of the one launcher.
    pub exits: Vec<Option<ExitStatus>>,
    pub indirect: bool,
    pub names_hosts: bool,
    pub outputs: Outputs,
}

fn ending(exit: ExitStatus) -> String {
    match exit.signal().and_then(|number| Signal::try_from(number).ok()) {
        Some(signal) => format!("was killed by {signal}"),
        None => format!("exited with status {}", exit.code().unwrap_or(-1)),
    }
}

impl Scene<'_> {
    /// The first line of any process that starts with `prefix` and holds `word`.
    fn said(&self, prefix: &str, word: &str) -> Option<(Option<u32>, &str)> {
        self.outputs.iter().find_map(|(source, text)| {
            Some((*source, text.lines().filter_map(|line| line.strip_prefix(prefix)).find(|line| line.contains(word))?))
        })
    }

    fn host_of(&self, process: Option<u32>) -> String {
        let host = process.and_then(|it| self.processes.get(it as usize)).filter(|_| self.names_hosts);
        host.map_or(String::new(), |process| format!(" on host {}", process.host))
    }

    fn loss(&self) -> (Option<u32>, String) {
        if let Some((source, words)) = self.said(LAST_WORDS, " crashed ") {
            return (source, words.to_owned() + &self.host_of(source));
        }
        let exited = self
            .exits
            .iter()
            .position(|exit| exit.is_some_and(|it| !it.success()))
            .or(self.exits.iter().position(Option::is_some));
        // A launcher ends the other processes so fast that the first to go says little. The one that spoke says more.
        let spoke = |&index: &usize| {
            self.processes[index].closed && self.outputs.get(&Some(index as u32)).is_some_and(|it| !it.is_empty())
        };
        match (0..self.processes.len())
            .find(spoke)
            .filter(|_| self.indirect)
            .or(self.first_lost)
            .or(exited.filter(|_| !self.indirect))
        {
            Some(index) => {
                let exit = self.exits.get(index).copied().flatten().filter(|_| !self.indirect);
                let how = exit.map_or("ended, or closed its connection,".into(), ending);
                (
                    Some(index as u32),
                    format!("process {index}{} {how} without a verdict", self.host_of(Some(index as u32))),
                )
            }
            None => (
                None,
                format!(
                    "the launcher {}",
                    self.exits.iter().flatten().next().map_or("was lost".into(), |&it| ending(it))
                ),
            ),
        }
    }

    /// A few processes that have printed something, no two of them with frames in the same set of files.
    fn stuck_processes(&self) -> Vec<u32> {
        let mut seen = BTreeSet::new();
        let files = |text: &str| {
            text.lines().filter_map(|line| Some(line.split_once('(')?.0.to_owned())).collect::<BTreeSet<_>>()
        };
        let unlike = self.outputs.iter().filter(|(_, text)| !text.is_empty() && seen.insert(files(text)));
        unlike.filter_map(|(source, _)| *source).take(SHOWN_PROCESSES).collect()
    }

    fn phases(&self) -> String {
        let mut by_phase: BTreeMap<String, Vec<u32>> = BTreeMap::new();
        for (index, process) in (0..).zip(self.processes) {
            let state = match &process.status {
                _ if process.closed => "gone".into(),
                _ if process.asked => format!("no answer{}, so stopped or cut off", self.host_of(Some(index))),
                None => "never started".into(),
                Some(status) => {
                    status
                        .phases
                        .iter()
                        .for_each(|(rank, phase)| by_phase.entry(phase.clone()).or_default().push(*rank));
                    continue;
                }
            };
            by_phase.entry(state).or_default().push(index);
        }
        by_phase.iter().map(|(phase, members)| format!("\n{}: {phase}", ranks(members))).collect()
    }

    pub fn explain(&self, kind: FailureKind, headline: Option<String>) -> Failure {
        let (sources, headline) = match headline {
            Some(headline) => (self.stuck_processes(), headline),
            None => {
                let (source, headline) = self.loss();
                (Vec::from_iter(source), headline)
            }
        };
        let silent = self.said(LAST_WORDS, "").is_none();
        let outputs = sources.into_iter().map(Some).chain(silent.then_some(None)).map(|it| excerpt(&self.outputs, it));
        let account = headline + &self.phases() + &outputs.collect::<String>();
        let audited = self.processes.iter().find_map(|process| process.status.as_ref()?.finding.clone());
        match audited.or(self.said(monitor::PREFIX, "").map(|(_, words)| FailureKind::OwnerThread.because(words))) {
            Some(cause) => cause.kind.because(format!("{}\nthen {account}", cause.message)),
            None => kind.because(account),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_are_listed_as_ranges() {
        assert_eq!(ranks(&[3]), "rank 3");
        assert_eq!(ranks(&[0, 1, 2, 5]), "ranks 0-2, 5");
    }

    #[test]
    fn a_failure_on_any_rank_beats_a_skip_and_a_pass() {
        let verdicts =
            [Some(Ok(())), Some(Err(Halt::Skip("no".into()))), Some(Err(FailureKind::ErrorStatus.halt("bad")))];
        assert_eq!(
            summarise(&verdicts, &Outputs::new()),
            Err(FailureKind::ErrorStatus.halt("bad\nfailed on rank 2 of the job"))
        );
        assert_eq!(summarise(&verdicts[..2], &Outputs::new()), Err(Halt::Skip("no".into())));
    }
}
