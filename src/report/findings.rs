//! Groups failures by what they share, so that hundreds of failures of one defect read as one finding.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::digest::{Detail, Digest, StackDigest};
use super::event::Outcome;
use super::failure::FailedCase;
use super::printable;

/// A key whose failing values are more than this says little about the defect.
const TELLING_VALUES: usize = 3;

#[derive(Serialize)]
pub struct Finding<'a> {
    pub outcome: Outcome,
    /// Whether it fails the run.
    pub fails: bool,
    pub title: String,
    /// The smallest of its cases.
    pub example: &'a str,
    pub account: String,
    #[serde(skip)]
    pub cases: Vec<&'a FailedCase>,
}

/// The values of `key`, if all the cases have it and the values are few.
fn few_values<'a>(cases: &[&'a FailedCase], key: &str) -> Option<Vec<&'a Value>> {
    cases.iter().try_fold(Vec::new(), |mut values, case| {
        let value = case.param(key)?;
        values.extend((!values.contains(&value)).then_some(value));
        (values.len() <= TELLING_VALUES).then_some(values)
    })
}

/// The keys that narrow these failures down among their suites' cases, with the failing values.
fn shared<'a>(stack: &StackDigest, cases: &[&'a FailedCase]) -> IndexMap<&'a str, BTreeSet<String>> {
    let spell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let suites = distinct(cases, |case| case.event.suite());
    let keys = cases.iter().take(1).flat_map(|case| case.keys()).filter(|key| !["world", "collective"].contains(key));
    let narrowing = keys.filter_map(|key| {
        let tried = suites.iter().filter_map(|suite| stack.suites.get(*suite)?.values.get(key)).flatten();
        // Most keys never vary, and need no pass over the cases.
        tried.clone().find(|value| cases[0].param(key) != Some(value))?;
        let failing = few_values(cases, key)?;
        let narrows = tried.clone().any(|value| !failing.contains(&value));
        // Any few cases have few values, so several values count only where each comes up often.
        let telling = failing.len() == 1 || cases.len() >= 4 * failing.len();
        // A key that most cases leave alone is left alone by most failures too.
        let spelling = format!("/{key}=");
        let is_spelt =
            || key == "in_place" || key == "form" || cases.iter().any(|it| it.event.name.contains(&spelling));
        (narrows && telling && is_spelt()).then(|| (key, failing.into_iter().map(spell).collect()))
    });
    narrowing.collect()
}

/// Inserts one by one, since collecting would first sort every case's value.
pub fn distinct<'a, T: Ord>(cases: &[&'a FailedCase], of: impl Fn(&'a FailedCase) -> T) -> BTreeSet<T> {
    let mut values = BTreeSet::new();
    values.extend(cases.iter().map(|case| of(case)));
    values
}

impl Digest {
    /// Failures first, then flaky cases, then known defects.
    pub fn findings(&self, stack: &StackDigest) -> Vec<Finding<'_>> {
        let mut by_suite: BTreeMap<_, Vec<&FailedCase>> = BTreeMap::new();
        for entry in stack.suites.values().flat_map(|suite| &suite.entries).map(|&index| &self.entries[index]) {
            let Detail::Failed(case) = &entry.detail else { continue };
            let (event, forced) =
                (&case.event, ["component", "algorithm"].map(|key| case.param(key).and_then(Value::as_str)));
            let place = event.defect.is_none().then(|| (event.suite(), event.kind, forced));
            let key = (event.outcome == Outcome::Known, event.outcome, !entry.fails, &event.defect, place);
            by_suite.entry(key).or_default().push(case);
        }
        // Suites whose failures of one kind narrow down in the same way most likely share a defect.
        let mut merged: IndexMap<_, Vec<&FailedCase>> = IndexMap::new();
        for (index, ((_, outcome, is_allowed, defect, place), cases)) in by_suite.into_iter().enumerate() {
            let mut traits = shared(stack, &cases);
            traits.retain(|key, values| values.len() == 1 && *key != "root");
            let alone = (traits.is_empty() || defect.is_some()).then_some(index);
            let key = (outcome, &cases[0].event.api, place.map(|(_, kind, _)| kind), Vec::from_iter(traits), alone);
            merged.entry((!is_allowed, key)).or_default().extend(cases);
        }
        merged.into_iter().filter_map(|((fails, _), cases)| finding(stack, fails, cases)).collect()
    }
}

fn finding<'a>(stack: &StackDigest, fails: bool, cases: Vec<&'a FailedCase>) -> Option<Finding<'a>> {
    let number = |case: &FailedCase, key| case.param(key).and_then(Value::as_u64);
    let smallest = cases.iter().copied().min_by_key(|&case| {
        (number(case, "ranks"), case.event.name.matches('/').count(), number(case, "count"), &case.event.name)
    });
    let example = &smallest?.event;
    let kinds = distinct(&cases, |case| case.event.kind).into_iter();
    let kinds: BTreeSet<_> = kinds.map(|kind| kind.map_or("failure".into(), |it| it.to_string())).collect();
    let suites = Vec::from_iter(distinct(&cases, |case| case.event.suite()));
    let mut title = format!("{} x {} in {}", cases.len(), Vec::from_iter(kinds).join(" or "), suites.join(", "));
    let traits =
        shared(stack, &cases).into_iter().map(|(key, values)| format!("{key}={}", Vec::from_iter(values).join("|")));
    let traits: Vec<_> = traits.filter(|_| cases.len() > 1).collect();
    if !traits.is_empty() {
        title += &format!(", all with {}", traits.join(" "));
    }
    if example.outcome == Outcome::Flaky && !fails {
        title += ", allowed by --allow-flaky";
    }
    let (title, account) = (printable(&title), example.account());
    Some(Finding { outcome: example.outcome, fails, title, example: &example.name, account, cases })
}
