//! What changed between two runs.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use indexmap::IndexSet;

use super::event::{CaseEvent, Event, Outcome, split_name};
use super::timing::Time;
use super::{coverage, digest, printable};

const SHOWN_PER_SUITE: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Change {
    #[strum(to_string = "broken")]
    Broken,
    #[strum(to_string = "slower")]
    Slower,
    #[strum(to_string = "no longer run")]
    Stopped,
    #[strum(to_string = "fixed")]
    Fixed,
    #[strum(to_string = "faster")]
    Faster,
    #[strum(to_string = "newly run")]
    Added,
}

#[derive(Clone, Copy)]
pub enum Side {
    Old,
    New,
}

/// All that is kept of a case, since a run may have millions.
#[derive(Default)]
struct Pair {
    outcomes: [Option<Outcome>; 2],
    times: Option<Box<[Option<Time>; 2]>>,
    /// The first line of its account in the new run, and the index of its stack there.
    why: Box<str>,
    stack: usize,
}

#[derive(Default)]
pub struct Difference {
    versions: [IndexSet<String>; 2],
    /// The labels of the new run's stacks.
    stacks: IndexSet<String>,
    latest_stack: usize,
    cases: HashMap<Box<str>, Pair>,
}

/// Of several runs of one case, the weightiest stands for all.
fn weight(outcome: Outcome) -> u8 {
    match outcome {
        Outcome::Skip => 0,
        Outcome::Pass => 1,
        Outcome::Known => 2,
        Outcome::Flaky | Outcome::Fail => 3,
    }
}

impl Pair {
    fn change(&self) -> Option<Change> {
        // A known defect fails all the same.
        let passed =
            self.outcomes.map(|outcome| outcome.filter(|&it| it != Outcome::Skip).map(|it| it == Outcome::Pass));
        match passed {
            [Some(true), Some(false)] => Some(Change::Broken),
            [None, Some(false)] if self.outcomes[1] != Some(Outcome::Known) => Some(Change::Broken),
            [Some(false), Some(true)] => Some(Change::Fixed),
            [Some(_), None] => Some(Change::Stopped),
            [None, Some(_)] => Some(Change::Added),
            _ => match self.times.as_deref() {
                Some(&[Some(old), Some(new)]) if new.is_slower_than(old) => Some(Change::Slower),
                Some(&[Some(old), Some(new)]) if old.is_slower_than(new) => Some(Change::Faster),
                _ => None,
            },
        }
    }
}

impl Difference {
    pub fn add(&mut self, side: Side, event: Event) {
        match event {
            Event::Run(run) => {
                self.versions[side as usize].extend((!run.stack.is_empty()).then(|| coverage::versions(&run)));
                if let Side::New = side {
                    self.latest_stack = self.stacks.insert_full(digest::label(&run)).0;
                }
            }
            Event::Case(case) => self.add_case(side, &case),
            _ => {}
        }
    }

    fn add_case(&mut self, side: Side, case: &CaseEvent) {
        let pair = self.cases.entry(printable(&case.name).into()).or_default();
        if let Some(time) = Time::in_event(case) {
            pair.times.get_or_insert_default()[side as usize] = Some(time);
        }
        let kept = &mut pair.outcomes[side as usize];
        if kept.map(weight) >= Some(weight(case.outcome)) {
            return;
        }
        *kept = Some(case.outcome);
        if let Side::New = side {
            (pair.why, pair.stack) = (case.account().lines().next().unwrap_or_default().into(), self.latest_stack);
        }
    }

    /// Whether a case broke, is slower, or is no longer run.
    pub fn is_regression(&self) -> bool {
        self.cases.values().filter_map(Pair::change).any(|change| change <= Change::Stopped)
    }

    fn describe(&self, out: &mut fmt::Formatter, name: &str, pair: &Pair) -> fmt::Result {
        writeln!(out, "  {name}")?;
        if pair.outcomes[1].is_none() {
            return writeln!(out, "    not in the new run");
        }
        if let Some(&[Some(old), Some(new)]) = pair.times.as_deref() {
            writeln!(out, "    {new}, {:.2} times the {old} before", new.median / old.median)?;
        }
        if !pair.why.is_empty() {
            writeln!(out, "    {}", pair.why)?;
        }
        let stack = self.stacks.get_index(pair.stack).filter(|_| self.stacks.len() > 1);
        stack.map_or(Ok(()), |label| writeln!(out, "    stack: {label}"))
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut changes: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
        for (name, pair, change) in self.cases.iter().filter_map(|(name, it)| Some((&**name, it, it.change()?))) {
            changes.entry(change).or_default().entry(split_name(name).0).or_default().push((name, pair));
        }
        let [old, new] = self.versions.each_ref().map(|all| Vec::from_iter(all.iter().map(String::as_str)).join("; "));
        writeln!(out, "old: {old}\nnew: {new}")?;
        for (change, suites) in &mut changes {
            writeln!(out, "\n{} {change}", suites.values().map(Vec::len).sum::<usize>())?;
            for (suite, cases) in suites {
                cases.sort_unstable_by_key(|(name, _)| (name.len(), *name));
                cases.iter().take(SHOWN_PER_SUITE).try_for_each(|(name, pair)| self.describe(out, name, pair))?;
                if cases.len() > SHOWN_PER_SUITE {
                    writeln!(out, "  and {} more in {suite}", cases.len() - SHOWN_PER_SUITE)?;
                }
            }
        }
        if changes.is_empty() { writeln!(out, "no case changed") } else { Ok(()) }
    }
}
