//! What the processes of a job print. [`Outputs`] keeps what a failure may need, and hands all to the [`Transcript`].

mod source;
mod tail;
mod transcript;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use indexmap::IndexMap;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::task::yield_now;

pub use self::source::Source;
use self::tail::Tail;
pub use self::transcript::{JobLog, Transcript, announce};
use crate::evidence::{Excerpt, Period, Speaker};

const CHUNK: usize = 16 << 10;
/// A longer line is passed on in pieces.
const LONGEST_LINE: usize = 64 << 10;
const KEPT_FRAMES: usize = 1 << 16;
/// Of a wrapper's earlier words, those at the start and in this many cases are kept.
const KEPT_CASES: usize = 8;
/// Further processes are shown with their telling lines alone.
const WHOLE_EXCERPTS: usize = 4;
/// A library that floods its output is not waited for.
const MOST_CATCHING_UP: usize = 32;

#[derive(Default)]
struct State {
    period: Period,
    unfinished: BTreeMap<Source, Vec<u8>>,
    /// These two are of the present period.
    tails: BTreeMap<Source, Tail>,
    backtraces: BTreeMap<u32, Vec<String>>,
    earlier_of_wrappers: Vec<(Period, BTreeMap<Source, Tail>)>,
    received: u64,
    log: Option<JobLog>,
}

#[derive(Clone, Default)]
pub struct Outputs(Rc<RefCell<State>>);

impl State {
    fn take_line(&mut self, source: Source, line: &[u8]) {
        self.log.iter_mut().for_each(|log| log.write(source, line));
        match source {
            Source::Backtraces(process) => {
                let lines = self.backtraces.entry(process).or_default();
                lines.extend((lines.len() < KEPT_FRAMES).then(|| String::from_utf8_lossy(line).trim_end().into()));
            }
            _ => self.tails.entry(source).or_default().push(line),
        }
    }

    fn take(&mut self, source: Source, chunk: &[u8]) {
        self.received += chunk.len() as u64;
        let mut line = self.unfinished.remove(&source).unwrap_or_default();
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            line.extend_from_slice(piece);
            if piece.ends_with(b"\n") || line.len() > LONGEST_LINE {
                self.take_line(source, &line);
                line.clear();
            }
        }
        self.unfinished.extend((!line.is_empty()).then_some((source, line)));
        self.log.iter_mut().for_each(JobLog::flush);
    }

    fn finish_lines(&mut self) {
        std::mem::take(&mut self.unfinished).into_iter().for_each(|(source, line)| self.take_line(source, &line));
        self.log.iter_mut().for_each(JobLog::flush);
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.finish_lines();
    }
}

/// One excerpt stands for all processes whose lines differ only in their numbers. Those of `lead` come first.
fn excerpts_of(tails: &BTreeMap<Source, Tail>, period: &Period, lead: Option<u32>) -> Vec<Excerpt> {
    let mut tails = Vec::from_iter(tails.iter().filter(|(_, tail)| !tail.is_empty()));
    tails.sort_by_key(|(source, _)| !matches!(source, Source::Worker(it) | Source::Wrapper(it) if Some(*it) == lead));
    let mut alike: IndexMap<_, (Vec<u32>, &Tail)> = IndexMap::new();
    for (source, tail) in tails {
        let (speaker, process) = match *source {
            Source::Worker(process) | Source::Backtraces(process) => (Speaker::Worker, Some(process)),
            Source::Wrapper(process) => (Speaker::Wrapper(period.clone()), Some(process)),
            Source::Launcher => (Speaker::Launcher, None),
        };
        alike.entry((speaker, tail.likeness())).or_insert((Vec::new(), tail)).0.extend(process);
    }
    let excerpts = alike.into_iter().enumerate().map(|(index, ((speaker, _), (processes, tail)))| {
        let lines = match speaker {
            Speaker::Launcher => tail.ending(),
            _ if index >= WHOLE_EXCERPTS => tail.telling_or_last(),
            Speaker::Wrapper(_) => tail.both_ends(),
            Speaker::Worker => tail.ending(),
        };
        Excerpt { speaker, processes, lines }
    });
    excerpts.collect()
}

impl Outputs {
    pub fn new(log: Option<JobLog>) -> Self {
        let outputs = Outputs::default();
        outputs.0.borrow_mut().log = log;
        outputs
    }

    pub async fn collect(self, source: Source, mut reader: impl AsyncRead + Unpin, mut chunk: Vec<u8>) {
        loop {
            self.0.borrow_mut().take(source, &chunk);
            chunk.clear();
            chunk.reserve(CHUNK);
            if !matches!(reader.read_buf(&mut chunk).await, Ok(1..)) {
                return;
            }
        }
    }

    /// Reads what has been printed by now, which an answer on another connection may have overtaken.
    pub async fn catch_up(&self) {
        for _ in 0..MOST_CATCHING_UP {
            let before = self.0.borrow().received;
            // The first lets the runtime look at the sockets, and the second lets their readers run.
            yield_now().await;
            yield_now().await;
            if self.0.borrow().received == before {
                break;
            }
        }
    }

    /// Forgets the period before, except for what wrappers said in it.
    pub fn begin(&self, period: Period) {
        let state = &mut *self.0.borrow_mut();
        state.finish_lines();
        state.backtraces.clear();
        state.log.iter_mut().for_each(|log| log.begin(&period));
        let (ended, mut tails) = (std::mem::replace(&mut state.period, period), std::mem::take(&mut state.tails));
        tails.retain(|source, tail| matches!(source, Source::Wrapper(_)) && !tail.is_empty());
        if !tails.is_empty() {
            // The latest is always among them, since the job may have been ended for its sake.
            state.earlier_of_wrappers.truncate(KEPT_CASES);
            state.earlier_of_wrappers.push((ended, tails));
        }
    }

    pub fn period(&self) -> Period {
        self.0.borrow().period.clone()
    }

    pub fn folder(&self) -> Option<PathBuf> {
        self.0.borrow().log.as_ref()?.folder()
    }

    /// Whether a source that is `wanted` has printed anything in this period.
    pub fn has_printed(&self, wanted: impl Fn(Source) -> bool) -> bool {
        let state = self.0.borrow();
        let finished = state.tails.iter().filter(|(_, tail)| !tail.is_empty()).map(|(source, _)| source);
        finished.chain(state.unfinished.keys()).any(|&source| wanted(source))
    }

    pub fn has_any_wrapper_printed(&self) -> bool {
        !self.0.borrow().earlier_of_wrappers.is_empty() || self.has_printed(|it| matches!(it, Source::Wrapper(_)))
    }

    pub fn contains(&self, text: &str) -> bool {
        self.0.borrow().tails.values().any(|tail| tail.contains(text))
    }

    /// Gives `read` the lines of the backtraces that `process` has sent in this period.
    pub fn with_backtraces<T>(&self, process: u32, read: impl FnOnce(&[String]) -> T) -> T {
        read(self.0.borrow().backtraces.get(&process).map_or(&[], Vec::as_slice))
    }

    /// Those of this period.
    pub fn excerpts(&self, lead: Option<u32>) -> Vec<Excerpt> {
        let state = &mut *self.0.borrow_mut();
        state.finish_lines();
        excerpts_of(&state.tails, &state.period, lead)
    }

    pub fn earlier_excerpts_of_wrappers(&self, lead: Option<u32>) -> Vec<Excerpt> {
        self.0
            .borrow()
            .earlier_of_wrappers
            .iter()
            .flat_map(|(period, tails)| excerpts_of(tails, period, lead))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_process_is_heard_and_those_that_say_the_same_share_an_excerpt() {
        let outputs = Outputs::default();
        let said = ["pid 10 waits\n", "pid 11 waits\n", "north\n", "south\n", "west\n", "x\nAssertion `y' failed\nz"];
        for (process, text) in (0..).zip(said) {
            text.as_bytes().chunks(3).for_each(|chunk| outputs.0.borrow_mut().take(Source::Worker(process), chunk));
        }
        let shown = Vec::from_iter(outputs.excerpts(Some(1)).into_iter().map(|it| (it.processes, it.lines.join("|"))));
        assert_eq!(shown[0], (vec![1, 0], "pid 11 waits".into()));
        assert_eq!(shown[4..], [(vec![5], "(1 line left out)|Assertion `y' failed|(1 line left out)".into())]);
    }
}
