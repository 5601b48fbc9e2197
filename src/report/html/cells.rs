//! The maps of suites against team size and algorithm, and the panel that a click on a cell opens.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::room::Room;
use crate::report::digest::{Cell, Digest, StackDigest, SuiteDigest};
use crate::report::event::EndEvent;
use crate::report::event::Outcome;
use crate::report::findings::Finding;

/// Characters of a listed case's message.
const MESSAGE: usize = 300;
const CASES_OF_A_KNOWN_DEFECT: usize = 3;

pub struct Panels<'a> {
    digest: &'a Digest,
    room: Room,
    /// For each entry that failed, the place of its finding among those of its stack.
    finding_of: Vec<usize>,
    /// The failures that one cell may list.
    share: usize,
    /// How many the page has so far.
    count: usize,
    /// Those of the stack at hand.
    pub made: Vec<Value>,
}

/// The most that each may have of what it wants, so that all together have no more than `total`.
fn fair_share(wants: impl Iterator<Item = usize>, total: usize) -> usize {
    let mut wants = Vec::from_iter(wants);
    wants.sort_unstable();
    let mut left = total;
    for (served, want) in wants.iter().enumerate() {
        let share = left / (wants.len() - served);
        if *want > share {
            return share.max(1);
        }
        left -= want;
    }
    total
}

fn cells(suite: &SuiteDigest) -> impl Iterator<Item = &Cell> {
    suite.by_ranks.values().chain(suite.by_algorithm.values())
}

/// In their own order, but those that fail first where not all can be shown.
fn by_urgency<T>(all: impl Iterator<Item = T>, room: Room, fails: impl Fn(&T) -> bool) -> Vec<T> {
    let mut all = Vec::from_iter(all);
    if all.len() > room.items {
        all.sort_by_key(|it| !fails(it));
    }
    all
}

impl<'a> Panels<'a> {
    pub fn new(digest: &'a Digest, room: Room) -> Self {
        let mut finding_of = vec![0; digest.entries.len()];
        for (place, finding) in digest.stacks().flat_map(|stack| digest.findings(stack).iter().enumerate()) {
            finding.cases.iter().for_each(|&entry| finding_of[entry] = place);
        }
        let all = digest.stacks().flat_map(|stack| stack.suites.values()).flat_map(cells);
        let share = fair_share(all.map(|it| (it.totals.failed + it.totals.flaky) as usize), room.cases);
        Panels { digest, room, finding_of, share, count: 0, made: Vec::new() }
    }

    fn case(&self, index: usize) -> Value {
        let entry = &self.digest.entries[index];
        let event = entry.failure().map(|it| &it.event);
        let message = event.map_or_else(|| entry.account(), |it| it.message.clone().unwrap_or_default());
        json!({
            "name": entry.name,
            "outcome": entry.outcome(),
            "message": crate::report::clipped(&message, MESSAGE),
            "rerun": event.and_then(|it| it.rerun.as_deref()),
        })
    }

    /// The cell's failures under their findings.
    fn groups(&self, findings: &[Finding], cell: &Cell) -> Value {
        let mut by_finding: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        cell.failures.iter().for_each(|&entry| by_finding.entry(self.finding_of[entry]).or_default().push(entry));
        let groups = by_finding.iter().filter_map(|(&place, entries)| Some((findings.get(place)?, entries)));
        let unlisted = groups.clone().filter(|(finding, _)| finding.outcome != Outcome::Known);
        let share = fair_share(unlisted.map(|(_, entries)| entries.len()), self.share);
        self.room.some(groups, |(finding, entries)| {
            let most = if finding.outcome == Outcome::Known { CASES_OF_A_KNOWN_DEFECT } else { share };
            json!({
                "outcome": finding.outcome,
                "fails": finding.fails,
                "title": finding.title(self.digest),
                "cases": Vec::from_iter(entries.iter().take(most).map(|&it| self.case(it))),
                "here": entries.len(),
            })
        })
    }

    /// `choice` is the flags that choose its cases among those of `suite`.
    fn cell(
        &mut self,
        stack: &StackDigest,
        suite: &str,
        (label, choice): (&str, Option<String>),
        cell: &Cell,
    ) -> Value {
        let (totals, filter) = (&cell.totals, format!("{suite}.*"));
        self.count += 1;
        self.made.push(json!({
            "id": self.count,
            "title": format!("{suite}, {label}"),
            "stack": stack.label,
            "totals": totals.to_string(),
            "groups": self.groups(self.digest.findings(stack), cell),
            "samples": Vec::from_iter(cell.samples.iter().map(|&it| self.case(it))),
            "flags": choice.zip(shlex::try_quote(&filter).ok()).map(|(choice, filter)| format!("--filter {filter} {choice}")),
        }));
        let (ran, mood) = (totals.total() - totals.skipped, mood(totals, cell.fails));
        let count = match mood {
            "fail" => format!("{} of {ran}", cell.failures.iter().filter(|&&it| self.digest.entries[it].fails).count()),
            "known" => format!("{} of {ran}", totals.known + totals.flaky),
            "pass" => ran.to_string(),
            _ => totals.skipped.to_string(),
        };
        json!({"id": self.count, "label": label, "count": count, "mood": mood, "totals": totals.to_string()})
    }

    /// By team size, and by algorithm.
    pub fn maps(&mut self, stack: &StackDigest) -> (Value, Value) {
        let room = self.room;
        let suites = by_urgency(stack.suites.iter(), room, |(_, suite)| cells(suite).any(|it| it.fails));
        let sizes: BTreeSet<_> = stack.suites.values().flat_map(|suite| suite.by_ranks.keys().copied()).collect();
        let failing: BTreeSet<_> =
            suites.iter().flat_map(|(_, it)| &it.by_ranks).filter(|it| it.1.fails).map(|it| *it.0).collect();
        let sizes = by_urgency(sizes.into_iter(), room, |size| failing.contains(size));
        let rows = room.some(&suites, |(name, suite)| {
            let cells = sizes.iter().take(room.items).map(|size| {
                let label = size.map_or("no team".into(), |it| crate::report::counted(it as usize, "rank"));
                let choice = size.map(|it| format!("--where ranks={it}"));
                Some(self.cell(stack, name, (&label, choice), suite.by_ranks.get(size)?))
            });
            json!({"suite": name, "cells": Vec::from_iter(cells)})
        });
        let by_algorithm = room.some(suites.iter().filter(|(_, it)| !it.by_algorithm.is_empty()), |(name, suite)| {
            let cells = by_urgency(suite.by_algorithm.iter(), room, |(_, cell)| cell.fails);
            let cells = room.some(cells, |(forced, cell)| {
                let keys = || ["component", "algorithm"].into_iter().zip(forced);
                let label = Vec::from_iter(forced.iter().map(String::as_str).filter(|it| *it != "default")).join(" ");
                let flags = keys().map(|(key, value)| Some(format!("--where {key}={}", shlex::try_quote(value).ok()?)));
                self.cell(stack, name, (&label, flags.collect::<Option<Vec<_>>>().map(|it| it.join(" "))), cell)
            });
            json!({"suite": name, "cells": cells})
        });
        (json!({"sizes": room.some(sizes, |it| json!(it)), "rows": rows}), by_algorithm)
    }
}

/// The worst outcome in it.
pub(super) fn mood(totals: &EndEvent, fails: bool) -> &'static str {
    let moods = [(fails, "fail"), (totals.known + totals.flaky > 0, "known"), (totals.passed > 0, "pass")];
    moods.iter().find(|(applies, _)| *applies).map_or("skip", |(_, mood)| mood)
}
