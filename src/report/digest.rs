//! What the reports need of a run, kept small enough for millions of cases.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use indexmap::IndexMap;
use serde_json::Value;

use super::event::{CaseEvent, EndEvent, Event, Outcome, RunEvent};
use super::printable;
use crate::stack::compat::Verdict;

/// Beyond this many failures, messages keep only their first line. The results file has them whole.
const WHOLE_MESSAGES: u64 = 20_000;

pub struct Entry {
    pub name: Box<str>,
    pub seconds: f32,
    pub detail: Detail,
}

pub enum Detail {
    Passed(Option<Box<str>>),
    Skipped(Rc<str>),
    /// A failure, whether known, flaky or neither.
    Failed(Box<CaseEvent>),
}

/// The cases of one suite that share a team size, or an algorithm.
#[derive(Default)]
pub struct Cell {
    pub totals: EndEvent,
    /// Indices of the first few entries of each outcome.
    pub samples: BTreeMap<Outcome, Vec<usize>>,
}

#[derive(Default)]
pub struct SuiteDigest {
    pub totals: EndEvent,
    pub entries: Vec<usize>,
    /// The values that each key took in the cases that ran.
    pub values: IndexMap<String, Vec<Value>>,
    pub by_ranks: BTreeMap<u64, Cell>,
    pub by_algorithm: BTreeMap<String, Cell>,
}

#[derive(Default)]
pub struct Digest {
    pub run: RunEvent,
    pub totals: EndEvent,
    pub entries: Vec<Entry>,
    pub suites: BTreeMap<String, SuiteDigest>,
    pub skips: BTreeMap<Rc<str>, u64>,
    pub remarks: BTreeSet<String>,
    /// Runs that have begun and not ended.
    unfinished: u32,
}

impl Entry {
    pub fn outcome(&self) -> Outcome {
        match &self.detail {
            Detail::Passed(_) => Outcome::Pass,
            Detail::Skipped(_) => Outcome::Skip,
            Detail::Failed(case) => case.outcome,
        }
    }

    pub fn account(&self) -> String {
        match &self.detail {
            Detail::Passed(remark) => printable(remark.as_deref().unwrap_or_default()),
            Detail::Skipped(reason) => printable(reason),
            Detail::Failed(case) => case.account(),
        }
    }
}

impl Cell {
    fn add(&mut self, outcome: Outcome, index: usize) {
        const SAMPLES: usize = 4;
        self.totals.count(outcome);
        let samples = self.samples.entry(outcome).or_default();
        samples.extend((samples.len() < SAMPLES).then_some(index));
    }
}

impl SuiteDigest {
    fn add(&mut self, case: &CaseEvent, index: usize) {
        const DISTINCT_VALUES: usize = 64;
        self.totals.count(case.outcome);
        self.entries.push(index);
        for (key, value) in case.params.iter().filter(|_| case.outcome != Outcome::Skip) {
            match self.values.get_mut(&**key) {
                Some(seen) => {
                    seen.extend((seen.len() < DISTINCT_VALUES && !seen.contains(value)).then(|| value.clone()))
                }
                None => drop(self.values.insert(key.to_string(), vec![value.clone()])),
            }
        }
        if let Some(ranks) = case.params.get("ranks").and_then(Value::as_u64) {
            self.by_ranks.entry(ranks).or_default().add(case.outcome, index);
        }
        let forced = ["component", "algorithm"]
            .map(|key| case.params.get(key).and_then(Value::as_str).filter(|it| *it != "default"));
        if forced != [None, None] {
            self.by_algorithm
                .entry(forced.into_iter().flatten().collect::<Vec<_>>().join(" "))
                .or_default()
                .add(case.outcome, index);
        }
    }
}

impl Digest {
    pub fn add(&mut self, event: Event) {
        match event {
            Event::Run(run) => {
                self.unfinished += 1;
                let mut stack = std::mem::take(&mut self.run.stack);
                stack.extend(run.stack.clone());
                self.run = RunEvent { planned: self.run.planned.saturating_add(run.planned), stack, ..run };
            }
            Event::Case(case) => self.add_case(case),
            Event::End(end) => {
                self.unfinished = self.unfinished.saturating_sub(1);
                self.totals.outdated.extend(end.outdated);
            }
            Event::Other => {}
        }
    }

    fn add_case(&mut self, mut case: CaseEvent) {
        self.totals.count(case.outcome);
        self.suites.entry(case.suite().into()).or_default().add(&case, self.entries.len());
        let (name, seconds) = (printable(&case.name).into(), case.seconds as f32);
        let detail = match case.outcome {
            Outcome::Pass => {
                self.remarks
                    .extend(case.message.clone().filter(|it| it.starts_with(&Verdict::Unsupported.to_string())));
                Detail::Passed(case.message.map(String::into_boxed_str))
            }
            Outcome::Skip => {
                let counted = self.skips.entry(case.message.unwrap_or_default().into());
                let reason = Rc::clone(counted.key());
                *counted.or_default() += 1;
                Detail::Skipped(reason)
            }
            _ => {
                if self.totals.failed + self.totals.known > WHOLE_MESSAGES {
                    case.message = case.message.and_then(|message| message.lines().next().map(String::from));
                }
                Detail::Failed(Box::new(case))
            }
        };
        self.entries.push(Entry { name, seconds, detail });
    }

    pub fn failures(&self) -> impl Iterator<Item = &CaseEvent> {
        self.entries.iter().filter_map(|entry| match &entry.detail {
            Detail::Failed(case) => Some(&**case),
            _ => None,
        })
    }

    /// A known defect is not out of date if another shard has met it.
    pub fn reconcile_outdated(&mut self) {
        let met: BTreeSet<_> = self.failures().filter_map(|case| case.defect.clone()).collect();
        self.totals.outdated.retain(|id, _| !met.contains(id));
    }

    /// Says so if a run did not reach its end.
    pub fn interruption(&self) -> Option<String> {
        (self.unfinished > 0).then(|| format!("the run was interrupted after {}", self.progress()))
    }

    /// Such as `3 of 7 cases`. A run that has no set end has planned none.
    pub fn progress(&self) -> String {
        match self.run.planned {
            0 => format!("{} cases", self.totals.total()),
            planned => format!("{} of {planned} cases", self.totals.total()),
        }
    }

    pub fn counts_as_failure(&self, outcome: Outcome) -> bool {
        outcome == Outcome::Fail || (outcome == Outcome::Flaky && !self.run.allow_flaky)
    }

    pub fn has_failed(&self) -> bool {
        self.unfinished > 0 || self.failures().any(|case| self.counts_as_failure(case.outcome))
    }

    /// Such as `ucc 1.8.0, ucx 1.22.0`.
    pub fn versions(&self) -> String {
        let named = self
            .run
            .stack
            .iter()
            .map(|(role, it)| format!("{} {}", if it.name.is_empty() { role } else { &it.name }, it.version));
        printable(&named.collect::<Vec<_>>().join(", "))
    }
}
