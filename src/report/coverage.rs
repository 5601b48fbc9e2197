//! Whether merged runs add up: no shard is missing, no case is lost, and something was tested.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::event::{CaseEvent, Cause, EndEvent, RunEvent};
use super::printable;
use crate::suite::Filter;

const NAMED_SHARDS: usize = 8;

/// One of the runs that a digest has taken in.
pub struct Part {
    pub run: RunEvent,
    /// The file that it came from.
    pub source: String,
    pub counted: EndEvent,
    /// By API.
    pub limits: BTreeMap<String, Limits>,
    pub end: Option<EndEvent>,
}

/// How many of a library's cases the machine's limits have skipped, and why the first.
#[derive(Default)]
pub struct Limits {
    selected: u64,
    skipped: u64,
    reason: Option<String>,
}

/// The shards of one selection on one stack, by their index.
struct ShardSet<'a> {
    total: u64,
    first: &'a Part,
    shards: BTreeMap<u64, Vec<&'a Part>>,
}

impl Part {
    /// The index and the total.
    fn shard(&self) -> Option<(u64, u64)> {
        let shard = &self.run.selection["shard"];
        shard["index"].as_u64().zip(shard["total"].as_u64())
    }

    /// What decides the cases that the shards divide. Paths do not, since each shard may run in another folder.
    fn subject(&self) -> Value {
        let selection = &self.run.selection;
        let suites = selection["suites"].as_array().into_iter().flatten();
        let suites: Vec<_> = suites.filter_map(|path| Path::new(path.as_str()?).file_name()?.to_str()).collect();
        let choice = ["profile", "filter", "where", "api", "cases"].map(|key| &selection[key]);
        json!([self.run.collcheck, versions(&self.run), choice, suites])
    }

    /// What tells two runs of one shard apart, other than being given twice.
    fn conditions(&self) -> Value {
        json!([self.run.seed, self.run.settings, Vec::from_iter(self.run.stack.values().map(|it| &it.path))])
    }

    fn miscount(&self) -> Option<String> {
        let stated = EndEvent { outdated: BTreeMap::new(), ..self.end.clone()? };
        (stated != self.counted)
            .then(|| format!("{} ends with {stated}, but its cases are {}", self.source, self.counted))
    }

    pub fn count_limits(&mut self, case: &CaseEvent) {
        let limits = self.limits.entry(case.api.clone()).or_default();
        limits.selected += 1;
        if case.cause == Some(Cause::Limit) {
            limits.skipped += 1;
            limits.reason = limits.reason.take().or_else(|| case.message.clone());
        }
    }

    /// One case or scenario that is skipped whole says so itself, in the way that CMake reads.
    pub fn starvation(&self) -> Option<String> {
        let (api, Limits { selected, skipped, reason }) =
            self.limits.iter().find(|(_, it)| 2 * it.skipped > it.selected)?;
        let is_accepted =
            self.run.selection["allow_empty"] == true || (self.names_one_case_or_scenario() && !self.has_tested());
        (!is_accepted).then(|| {
            let reason = reason.as_deref().unwrap_or_default();
            format!("the machine's limits skipped {skipped} of the {selected} {api} cases ({reason}); --allow-empty accepts that")
        })
    }

    fn has_tested(&self) -> bool {
        self.counted.total() > self.counted.skipped
    }

    fn names_one_case_or_scenario(&self) -> bool {
        let selection = &self.run.selection;
        selection["cases"].as_array().is_some_and(|cases| cases.len() == 1)
            || selection["filter"].as_str().is_some_and(|text| Filter::new(text).exact().is_some())
    }

    fn has_libraries_of(&self, other: &Part) -> bool {
        other.run.stack.iter().all(|(role, theirs)| {
            self.run.stack.get(role).is_some_and(|own| (&own.version, &own.path) == (&theirs.version, &theirs.path))
        })
    }
}

/// Such as `ucc 1.8.0, ucx 1.22.0`.
pub fn versions(run: &RunEvent) -> String {
    let named = run
        .stack
        .iter()
        .map(|(role, it)| format!("{} {}", if it.name.is_empty() { role } else { &it.name }, it.version));
    printable(&named.collect::<Vec<_>>().join(", "))
}

fn shard_sets(parts: &[Part]) -> impl Iterator<Item = ShardSet<'_>> {
    let mut sets = IndexMap::new();
    for (part, (index, total)) in parts.iter().filter_map(|part| Some((part, part.shard()?))) {
        let set =
            sets.entry((part.subject(), total)).or_insert(ShardSet { total, first: part, shards: <_>::default() });
        set.shards.entry(index).or_default().push(part);
    }
    sets.into_values()
}

impl ShardSet<'_> {
    fn repeats(&self) -> impl Iterator<Item = String> {
        self.shards.iter().filter_map(|(index, parts)| {
            let mut seen = HashSet::new();
            let again = parts.iter().find(|part| !seen.insert(part.conditions()))?;
            Some(format!("shard {index} of {} is given twice, again in {}", self.total, again.source))
        })
    }

    /// A set that was run under several conditions needs each of its shards that many times.
    fn absence(&self) -> Option<String> {
        let times = |parts: &Vec<&Part>| parts.iter().map(|it| it.conditions()).collect::<HashSet<_>>().len();
        let rounds = self.shards.values().map(times).max()?;
        let mut absent = (0..self.total).filter(|index| self.shards.get(index).map_or(0, times) < rounds);
        let named: Vec<_> = absent.by_ref().take(NAMED_SHARDS).map(|index| index.to_string()).collect();
        let subject = match &named[..] {
            [] => return None,
            [one] => format!("shard {one} of {} is", self.total),
            _ => format!(
                "shards {}{} of {} are",
                named.join(", "),
                absent.next().map_or("", |_| " and more"),
                self.total
            ),
        };
        Some(format!(
            "{subject} missing for the selection and the stack of {} ({})",
            self.first.source,
            versions(&self.first.run)
        ))
    }
}

/// What keeps the runs from being whole, beside an interruption.
pub fn omissions(parts: &[Part]) -> Vec<String> {
    let mut found: Vec<_> = parts.iter().filter_map(Part::miscount).collect();
    shard_sets(parts).for_each(|set| found.extend(set.repeats().chain(set.absence())));
    found.iter().map(|text| printable(text)).collect()
}

/// A run of a set of shards, or of a stack, that tested nothing where `collcheck run` would not accept that.
pub fn untested(parts: &[Part]) -> Option<&Part> {
    let is_accepted = |runs: &[&Part]| {
        runs.iter().all(|it| it.run.selection["allow_empty"] == true || it.run.selection["rerun_failed"] == true)
            || runs.iter().any(|it| it.has_tested() || (it.counted.skipped > 0 && it.names_one_case_or_scenario()))
    };
    let idle_set = shard_sets(parts).find(|set| !is_accepted(&Vec::from_iter(set.shards.values().flatten().copied())));
    let is_idle = |part: &&Part| {
        part.shard().is_none()
            && !is_accepted(&[part])
            && !parts.iter().any(|other| other.has_tested() && other.has_libraries_of(part))
    };
    idle_set.map(|set| set.first).or_else(|| parts.iter().find(is_idle))
}
