//! Groups failures by what they share, so that hundreds of failures of one defect read as one finding.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::digest::Digest;
use super::event::{CaseEvent, Outcome};
use super::printable;

/// A key whose failing values are more than this says little about the defect.
const TELLING_VALUES: usize = 3;

#[derive(Serialize)]
pub struct Finding<'a> {
    pub outcome: Outcome,
    pub title: String,
    /// The smallest of its cases.
    pub example: &'a str,
    pub account: String,
    #[serde(skip)]
    pub cases: Vec<&'a CaseEvent>,
}

/// The keys that narrow these failures down among their suites' cases, with the failing values.
fn shared(digest: &Digest, cases: &[&CaseEvent]) -> IndexMap<String, BTreeSet<String>> {
    let spell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let suites: BTreeSet<_> = cases.iter().map(|case| case.suite()).collect();
    let keys =
        cases.iter().take(1).flat_map(|case| case.params.keys()).filter(|key| *key != "world" && *key != "collective");
    let narrowing = keys.filter_map(|key| {
        let failing: BTreeSet<_> = cases.iter().map(|case| case.params.get(key).map(spell)).collect::<Option<_>>()?;
        let tried = suites.iter().filter_map(|suite| digest.suites.get(*suite)?.values.get(&**key)).flatten();
        let narrows = tried.map(spell).any(|value| !failing.contains(&value));
        // Any few cases have few values, so several values count only where each comes up often.
        let telling = failing.len() == 1 || (failing.len() <= TELLING_VALUES && cases.len() >= 4 * failing.len());
        // A key that most cases leave alone is left alone by most failures too.
        let is_spelt =
            cases.iter().any(|case| case.name.contains(&format!("/{key}="))) || key == "in_place" || key == "form";
        (narrows && telling && is_spelt).then(|| (key.to_string(), failing))
    });
    narrowing.collect()
}

impl Digest {
    /// Failures first, then flaky cases, then known defects.
    pub fn findings(&self) -> Vec<Finding<'_>> {
        let mut by_suite: BTreeMap<_, Vec<&CaseEvent>> = BTreeMap::new();
        for case in self.failures() {
            let forced = ["component", "algorithm"].map(|key| case.params.get(key).and_then(Value::as_str));
            let place = case.defect.is_none().then(|| (case.suite(), case.kind, forced));
            by_suite.entry((case.outcome == Outcome::Known, case.outcome, &case.defect, place)).or_default().push(case);
        }
        // Suites whose failures of one kind narrow down in the same way most likely share a defect.
        let mut merged: IndexMap<_, Vec<&CaseEvent>> = IndexMap::new();
        for (index, ((_, outcome, defect, place), cases)) in by_suite.into_iter().enumerate() {
            let mut traits = shared(self, &cases);
            traits.retain(|key, values| values.len() == 1 && key != "root");
            let alone = (traits.is_empty() || defect.is_some()).then_some(index);
            let key = (outcome, &cases[0].api, place.map(|(_, kind, _)| kind), Vec::from_iter(traits), alone);
            merged.entry(key).or_default().extend(cases);
        }
        merged.into_values().filter_map(|cases| self.finding(cases)).collect()
    }

    fn finding<'a>(&self, cases: Vec<&'a CaseEvent>) -> Option<Finding<'a>> {
        let number = |case: &CaseEvent, key| case.params.get(key).and_then(Value::as_u64);
        let example = *cases.iter().min_by_key(|case| {
            (number(case, "ranks"), case.name.matches('/').count(), number(case, "count"), &case.name)
        })?;
        let distinct = |of: &dyn Fn(&CaseEvent) -> String| {
            Vec::from_iter(cases.iter().map(|case| of(case)).collect::<BTreeSet<_>>())
        };
        let (kinds, suites) = (
            distinct(&|case| case.kind.map_or("failure".into(), |it| it.to_string())),
            distinct(&|case| case.suite().into()),
        );
        let mut title = format!("{} x {} in {}", cases.len(), kinds.join(" or "), suites.join(", "));
        let traits =
            shared(self, &cases).into_iter().map(|(key, values)| format!("{key}={}", Vec::from_iter(values).join("|")));
        let traits: Vec<_> = traits.filter(|_| cases.len() > 1).collect();
        if !traits.is_empty() {
            title += &format!(", all with {}", traits.join(" "));
        }
        Some(Finding {
            outcome: example.outcome,
            title: printable(&title),
            example: &example.name,
            account: example.account(),
            cases,
        })
    }
}
