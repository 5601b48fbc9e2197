//! What the reports need of one run or several, kept small enough for millions of cases.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::coverage::{self, Part};
use super::event::{CaseEvent, EndEvent, Event, LibraryInfo, Outcome, RunEvent};
use super::exercised::{Exercise, Usage};
use super::failure::{FailedCase, MessageRoom};
use super::findings::Finding;
use super::printable;
use super::table::{Table, Vocabulary};

pub struct Entry {
    pub name: Box<str>,
    pub seconds: f32,
    /// Whether it fails the run that it belongs to.
    pub fails: bool,
    pub detail: Detail,
}

pub enum Detail {
    Passed(Option<Box<str>>),
    Skipped(Rc<str>),
    Failed(Box<FailedCase>),
}

/// The cases of one suite that share a team size, or an algorithm.
#[derive(Default)]
pub struct Cell {
    pub totals: EndEvent,
    pub fails: bool,
    /// Among the entries: every failure, whether known, flaky or neither.
    pub failures: Vec<usize>,
    /// The first few passes and skips.
    pub samples: Vec<usize>,
}

#[derive(Default)]
pub struct SuiteDigest {
    pub totals: EndEvent,
    pub entries: Vec<usize>,
    pub table: Table,
    /// `None` is for the cases that have no team.
    pub by_ranks: BTreeMap<Option<u64>, Cell>,
    /// By the component and the algorithm.
    pub by_algorithm: BTreeMap<[String; 2], Cell>,
}

/// What may differ between the runs on one stack.
#[derive(PartialEq, Eq, Hash)]
pub struct Conditions {
    pub seed: u64,
    pub collcheck: String,
    pub settings: BTreeMap<String, String>,
}

/// The cases that ran on one set of libraries.
#[derive(Default)]
pub struct StackDigest {
    /// By `ucx`, `ucc` and `mpi`.
    pub libraries: BTreeMap<String, LibraryInfo>,
    /// Such as `ucc 1.8.0, ucx 1.22.0`.
    pub versions: String,
    /// The same with the paths, since two builds may have one version.
    pub label: String,
    pub conditions: IndexSet<Conditions>,
    pub totals: EndEvent,
    pub suites: BTreeMap<String, SuiteDigest>,
    pub usage: Usage,
    pub vocabulary: Vocabulary,
    pub(super) findings: OnceCell<Vec<Finding>>,
}

#[derive(Default)]
pub struct Digest {
    /// The latest run.
    pub run: RunEvent,
    pub totals: EndEvent,
    pub entries: Vec<Entry>,
    pub skips: BTreeMap<Rc<str>, u64>,
    pub remarks: BTreeSet<String>,
    /// The file that the events are coming from.
    pub(super) source: String,
    /// By their labels.
    stacks: IndexMap<String, StackDigest>,
    latest_label: String,
    parts: Vec<Part>,
    omissions: Vec<String>,
    message_room: MessageRoom,
}

/// Such as `ucc 1.8.0 (/opt/lib/libucc.so.1), ucx 1.22.0 (/opt/lib/libucp.so.0)`.
pub fn label(run: &RunEvent) -> String {
    let named = run.stack.values().map(|it| format!("{} {} ({})", it.name, it.version, it.path));
    printable(&named.collect::<Vec<_>>().join(", "))
}

impl Entry {
    pub fn outcome(&self) -> Outcome {
        match &self.detail {
            Detail::Passed(_) => Outcome::Pass,
            Detail::Skipped(_) => Outcome::Skip,
            Detail::Failed(case) => case.event.outcome,
        }
    }

    pub fn failure(&self) -> Option<&FailedCase> {
        match &self.detail {
            Detail::Failed(case) => Some(case),
            _ => None,
        }
    }

    pub fn account(&self) -> String {
        match &self.detail {
            Detail::Passed(remark) => printable(remark.as_deref().unwrap_or_default()),
            Detail::Skipped(reason) => printable(reason),
            Detail::Failed(case) => case.event.account(),
        }
    }
}

impl Cell {
    fn add(&mut self, outcome: Outcome, fails: bool, index: usize) {
        const SAMPLES: u64 = 3;
        self.totals.count(outcome);
        self.fails |= fails;
        match outcome {
            Outcome::Pass => self.samples.extend((self.totals.passed <= SAMPLES).then_some(index)),
            Outcome::Skip => self.samples.extend((self.totals.skipped == 1).then_some(index)),
            _ => self.failures.push(index),
        }
    }
}

impl SuiteDigest {
    fn add(&mut self, case: &CaseEvent, fails: bool, index: usize) {
        self.totals.count(case.outcome);
        self.entries.push(index);
        let ranks = case.params.get("ranks").and_then(Value::as_u64);
        self.by_ranks.entry(ranks).or_default().add(case.outcome, fails, index);
        let forced =
            ["component", "algorithm"].map(|key| case.params.get(key).and_then(Value::as_str).unwrap_or("default"));
        if forced != ["default"; 2] {
            self.by_algorithm.entry(forced.map(String::from)).or_default().add(case.outcome, fails, index);
        }
    }
}

impl StackDigest {
    pub fn exercises(&self) -> impl Iterator<Item = Exercise<'_>> {
        self.usage.exercises(&self.libraries)
    }
}

impl Digest {
    pub fn add(&mut self, event: Event) {
        match event {
            Event::Run(run) => self.add_run(run),
            Event::Case(case) => self.add_case(case),
            Event::Job(job) => self.stacks.entry(self.latest_label.clone()).or_default().usage.add(job),
            Event::End(end) => {
                for (id, cases) in &end.outdated {
                    let sum = self.totals.outdated.entry(id.clone()).or_default();
                    *sum = sum.saturating_add(*cases);
                }
                if let Some(part) = self.parts.last_mut() {
                    part.end = Some(end);
                }
            }
            Event::Other => {}
        }
    }

    fn add_run(&mut self, run: RunEvent) {
        self.latest_label = label(&run);
        let stack = self.stacks.entry(self.latest_label.clone()).or_insert_with_key(|label| StackDigest {
            libraries: run.stack.clone(),
            versions: coverage::versions(&run),
            label: label.clone(),
            ..StackDigest::default()
        });
        let conditions =
            Conditions { seed: run.seed, collcheck: run.collcheck.clone(), settings: run.settings.clone() };
        stack.conditions.extend((run.format > 0).then_some(conditions));
        self.parts.push(Part {
            run: run.clone(),
            source: self.source.clone(),
            counted: <_>::default(),
            limits: <_>::default(),
            end: None,
        });
        self.run = run;
    }

    fn add_case(&mut self, case: CaseEvent) {
        let fails = self.counts_as_failure(case.outcome);
        let stack = self.stacks.entry(self.latest_label.clone()).or_default();
        let suite = stack.suites.entry(case.suite().into()).or_default();
        suite.add(&case, fails, self.entries.len());
        let row = if case.outcome == Outcome::Skip { 0 } else { suite.table.add(&case, &mut stack.vocabulary) };
        stack.findings.take();
        self.parts.last_mut().into_iter().for_each(|part| part.count_limits(&case));
        let of_part = self.parts.last_mut().map(|part| &mut part.counted);
        [&mut self.totals, &mut stack.totals].into_iter().chain(of_part).for_each(|it| it.count(case.outcome));
        let (name, seconds) = (printable(&case.name).into(), case.seconds as f32);
        let detail = match case.outcome {
            Outcome::Pass => {
                self.remarks.extend(case.message.clone().filter(|_| case.caution));
                Detail::Passed(case.message.map(String::into_boxed_str))
            }
            Outcome::Skip => {
                let counted = self.skips.entry(case.message.unwrap_or_default().into());
                let reason = Rc::clone(counted.key());
                *counted.or_default() += 1;
                Detail::Skipped(reason)
            }
            _ => Detail::Failed(Box::new(FailedCase::new(case, row, &mut self.message_room))),
        };
        self.entries.push(Entry { name, seconds, fails, detail });
    }

    /// They lack their `params`.
    pub fn failures(&self) -> impl Iterator<Item = &CaseEvent> {
        self.entries.iter().filter_map(|entry| Some(&entry.failure()?.event))
    }

    /// Judges the runs as a set that is meant to be whole, which a single shard is not.
    pub fn finish_merging(&mut self) {
        self.omissions = coverage::omissions(&self.parts);
        // A known defect is not out of date if another shard has met it.
        let met: BTreeSet<_> = self.failures().filter_map(|case| case.defect.clone()).collect();
        self.totals.outdated.retain(|id, _| !met.contains(id));
    }

    /// The file of a run that tested nothing, and had no leave to.
    pub fn untested(&self) -> Option<&str> {
        coverage::untested(&self.parts).map(|part| &*part.source)
    }

    /// Says so if the machine's limits have skipped most of a library's cases in a run that had no leave for that.
    pub fn starvation(&self) -> Option<String> {
        self.parts.iter().find_map(Part::starvation)
    }

    /// Says so if a run did not reach its end.
    pub fn interruption(&self) -> Option<String> {
        let is_unfinished = self.parts.iter().any(|part| part.end.is_none());
        is_unfinished.then(|| format!("the run was interrupted after {}", self.progress()))
    }

    /// What fails the run though no case stands for it, each with a word for its kind.
    pub fn errors(&self) -> Vec<(&'static str, String)> {
        let omissions = (!self.omissions.is_empty()).then(|| ("incomplete", self.omissions.join("\n")));
        self.interruption().map(|text| ("interrupted", text)).into_iter().chain(omissions).collect()
    }

    /// Such as `3 of 7 cases`. A run that has no set end has planned none.
    pub fn progress(&self) -> String {
        match self.parts.iter().fold(0, |sum, part| part.run.planned.saturating_add(sum)) {
            0 => format!("{} cases", self.totals.total()),
            planned => format!("{} of {planned} cases", self.totals.total()),
        }
    }

    /// In the latest run.
    pub fn counts_as_failure(&self, outcome: Outcome) -> bool {
        outcome == Outcome::Fail || (outcome == Outcome::Flaky && !self.run.allow_flaky)
    }

    pub fn has_failed(&self) -> bool {
        !self.errors().is_empty() || self.entries.iter().any(|entry| entry.fails)
    }

    pub fn stacks(&self) -> impl Iterator<Item = &StackDigest> + Clone {
        // A run that ended before it had looked at its libraries stands for no stack.
        self.stacks.values().filter(|it| self.stacks.len() == 1 || !it.libraries.is_empty() || it.totals.total() > 0)
    }

    pub fn has_several_stacks(&self) -> bool {
        self.stacks().nth(1).is_some()
    }

    /// The entry's own account, and the stack of a failure where that is in doubt.
    pub fn account(&self, stack: &StackDigest, entry: &Entry) -> String {
        match entry.detail {
            Detail::Failed(_) if self.has_several_stacks() => format!("{}\nstack: {}", entry.account(), stack.label),
            _ => entry.account(),
        }
    }

    /// Such as `ucc 1.8.0, ucx 1.22.0`, with `;` between stacks.
    pub fn versions(&self) -> String {
        Vec::from_iter(self.stacks().map(|it| &*it.versions).collect::<IndexSet<_>>()).join("; ")
    }
}
