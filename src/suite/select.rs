//! Chooses the cases of a run.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::expand::MAX_CASES;
use super::file::Definition;
use super::matrix::Choice;
use super::{Filter, Suites};
use crate::case::{Algorithms, Api, Case, Field, Key, Kind, Params, Profile, Value, stable_hash};

/// One `--where`: a key, and the values that it may have.
#[derive(Clone, Debug)]
pub struct Condition {
    key: Key,
    values: Vec<Value>,
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, values) = text.split_once('=').ok_or("write it as KEY=VALUE, such as ranks=4")?;
        let key = Key::read(key.trim()).map_err(|problem| format!("the key {problem}"))?;
        let mut holder = Params::DEFAULT;
        let values = values.split(',').map(|value| holder.set(key, value.trim()).map(|()| holder.get(key)));
        Ok(Condition { key, values: values.collect::<Result<_, _>>()? })
    }
}

impl Condition {
    pub(super) fn key(&self) -> Key {
        self.key
    }

    pub fn is_about_algorithms(&self) -> bool {
        matches!(self.key, Key::Component | Key::Algorithm | Key::Tuning)
    }

    pub(super) fn applies_to_programs(&self, api: Api) -> bool {
        self.key == Key::Job || Kind::Program.takes(self.key, api, &Params::DEFAULT)
    }

    fn holds(&self, case: &Case) -> bool {
        case.value(self.key).is_some_and(|value| self.values.contains(&value))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    pub index: u64,
    pub total: u64,
}

#[derive(Clone, Debug)]
pub struct Selection {
    pub filter: Filter,
    pub conditions: Vec<Condition>,
    pub apis: Vec<Api>,
    pub profile: Profile,
    pub shard: Option<Shard>,
}

impl Selection {
    pub fn admits(&self, case: &Case) -> bool {
        self.filter.within(&case.scenario).is_some_and(|matches| self.admits_with(case, matches))
    }

    fn admits_with(&self, case: &Case, matches: impl Fn(&str) -> bool) -> bool {
        if !self.apis.contains(&case.api()) || !self.conditions.iter().all(|condition| condition.holds(case)) {
            return false;
        }
        let name = case.to_string();
        matches(&name) && self.shard.is_none_or(|shard| stable_hash(&name) % shard.total == shard.index)
    }
}

impl Suites {
    /// The APIs of which `selection` may choose a case.
    pub fn apis(&self, selection: &Selection) -> Vec<Api> {
        selection.apis.iter().copied().filter(|&api| self.reached(selection).any(|it| it.scenario.api == api)).collect()
    }

    fn reached(&self, selection: &Selection) -> impl Iterator<Item = &Definition> {
        let is_reached = |it: &&Definition| {
            selection.apis.contains(&it.scenario.api) && selection.filter.within(&it.scenario).is_some()
        };
        self.definitions.iter().filter(|it| it.profile <= selection.profile).filter(is_reached)
    }

    /// Whether the selection's cases need the library's own list of algorithms.
    pub fn asks_for_algorithms(&self, api: Api, selection: &Selection) -> bool {
        let forces =
            |it: &Definition| [Key::Component, Key::Algorithm].iter().any(|&key| it.choices(key).next().is_some());
        self.reached(selection).any(|it| it.scenario.api == api && forces(it))
    }

    pub fn asks_for_gpu(&self, selection: &Selection) -> bool {
        let mut memories = self.reached(selection).flat_map(|it| it.choices(Key::Src).chain(it.choices(Key::Dst)));
        memories.any(|choice| matches!(choice, Choice::Fixed(holder) if holder.needs_gpu()))
    }

    pub fn select(&self, selection: &Selection, algorithms: &Algorithms) -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        for definition in self.reached(selection) {
            let scenario = &definition.scenario;
            let Some(matches) = selection.filter.within(scenario) else { continue };
            let all = definition
                .expand(algorithms)?
                .into_iter()
                .map(|params| Case { scenario: Arc::clone(scenario), params });
            cases.extend(all.filter(|case| selection.admits_with(case, &matches)));
            ensure!(cases.len() <= MAX_CASES, "the selection is over the limit of {MAX_CASES} cases; use shards");
        }
        Ok(cases)
    }

    /// Refuses a scenario that has no legal case, whatever is selected.
    pub fn validate(&self) -> Result<()> {
        self.definitions.iter().try_for_each(|definition| definition.expand(&Algorithms::default()).map(drop))
    }

    /// Up to three scenarios whose names are like the filter.
    pub fn names_near(&self, filter: &Filter) -> Vec<String> {
        let wanted = filter.text().split([':', '/']).next().unwrap_or_default().replace(['*', '?'], "").to_lowercase();
        let names: BTreeSet<String> = self.scenarios().map(|it| format!("{}.{}", it.suite, it.name)).collect();
        let mut scored: Vec<_> = names.into_iter().map(|name| (strsim::sorensen_dice(&wanted, &name), name)).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().take(3).filter(|(score, _)| *score > 0.3).map(|(_, name)| name).collect()
    }
}
