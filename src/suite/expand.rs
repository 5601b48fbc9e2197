//! Turns a scenario's matrices into its cases.

use std::collections::{BTreeMap, HashSet};
use std::hash::BuildHasher;

use anyhow::{Result, bail, ensure};

use super::cover;
use super::file::{Definition, collectives};
use super::matrix::{Choice, Draft, Matrix};
use super::programs::MAX_PROGRAMS;
use crate::case::{Algorithm, Algorithms, Key, Params, Scenario, Shape, stable_hash};
use crate::program::{Objection, normalise};

pub const MAX_CASES: usize = 2_000_000;
/// Illegal points are dropped, so a matrix may have more points than a run has cases.
const MAX_POINTS: u64 = 10_000_000;
const MAX_PAIRED_VALUES: usize = 400;

type Dimension<'a> = (Key, Vec<&'a Choice>);

struct Expansion<'a> {
    definition: &'a Definition,
    algorithms: &'a Algorithms,
    cases: Vec<Params>,
    seen: HashSet<u64>,
    /// The legal points, with those that repeat another.
    legal: usize,
    objection: Objection,
}

impl Definition {
    pub fn expand(&self, algorithms: &Algorithms) -> Result<Vec<Params>> {
        let Scenario { api, name, collective: own, .. } = &*self.scenario;
        let place = format!("{}: scenario `{name}`", self.origin);
        let paired_values: usize = self.pairs.iter().flat_map(|stage| &stage.0).map(|(_, values)| values.len()).sum();
        ensure!(
            paired_values <= MAX_PAIRED_VALUES,
            "{place} is over the limit of {MAX_PAIRED_VALUES} values under `pairs`"
        );
        let points = self.matrices.iter().fold(0, |points: u64, matrix| points.saturating_add(matrix.points()));
        let programs: usize = self.programs.iter().map(|(_, variants)| variants.len()).sum();
        let points = points.saturating_mul(paired_values.max(1) as u64).saturating_mul(programs.max(1) as u64);
        ensure!(programs == 0 || points <= MAX_PROGRAMS as u64, "{place} is over the limit of {MAX_PROGRAMS} programs");
        ensure!(
            points <= MAX_POINTS,
            "{place} has {points} points, over the limit of {MAX_POINTS}; split it, or use `pairs`"
        );

        let objection = "its collectives do not exist in this api".into();
        let mut expansion =
            Expansion { definition: self, algorithms, cases: vec![], seen: HashSet::new(), legal: 0, objection };
        for (written, variants) in &self.programs {
            let before = expansion.legal;
            for (matrix, &steps) in self.matrices.iter().flat_map(|it| variants.iter().map(move |steps| (it, steps))) {
                expansion.product(&matrix.0, Draft::new(Params { steps, ..Params::DEFAULT }));
            }
            ensure!(expansion.legal > before, "{place}: the program `{written}` is refused: {}", expansion.objection);
        }
        for matrix in self.matrices.iter().filter(|_| self.programs.is_empty()) {
            let listed = collectives(matrix, *api, own.unwrap_or(Params::DEFAULT.collective));
            for collective in listed.into_iter().filter(|&it| !self.templated || Some(it) == *own) {
                expansion.product(&matrix.0, Draft::new(Params { collective, ..Params::DEFAULT }));
            }
        }
        ensure!(expansion.cases.len() <= MAX_CASES, "{place} is over the limit of {MAX_CASES} cases");
        if expansion.cases.is_empty() && !self.templated && !self.sweeps_algorithms() {
            bail!("{place} has no legal case: {}", expansion.objection);
        }
        Ok(expansion.cases)
    }

    /// The paired keys that apply at `params`, each with the values of all stages, and their sizes stage by stage.
    fn dimensions(&self, params: &Params) -> (Vec<Dimension<'_>>, Vec<Vec<usize>>) {
        let Scenario { api, kind, .. } = *self.scenario;
        let mut dimensions: BTreeMap<Key, Vec<&Choice>> = BTreeMap::new();
        let mut stages = Vec::new();
        for (index, Matrix(stage)) in self.pairs.iter().enumerate() {
            for (key, choices) in stage.iter().filter(|(key, _)| *key == Key::Offset || kind.takes(*key, api, params)) {
                if index == 0 || dimensions.contains_key(key) {
                    dimensions.entry(*key).or_default().extend(choices);
                }
            }
            stages.push(dimensions.values().map(Vec::len).collect());
        }
        (dimensions.into_iter().collect(), stages)
    }
}

impl Expansion<'_> {
    fn product(&mut self, axes: &[(Key, Vec<Choice>)], draft: Draft) {
        match axes {
            _ if self.cases.len() > MAX_CASES => {}
            [] => self.each_algorithm(draft),
            [(Key::Collective, _), rest @ ..] => self.product(rest, draft),
            [(key, choices), rest @ ..] => {
                for choice in choices {
                    let mut next = draft;
                    next.choose(*key, choice);
                    self.product(rest, next);
                }
            }
        }
    }

    fn each_algorithm(&mut self, mut draft: Draft) {
        let Some(key) = draft.every else { return self.each_row(draft, None) };
        let Params { collective, component, tuning, world, .. } = draft.params;
        let wanted = (key == Key::Algorithm).then_some(collective);
        for algorithm in &self.algorithms.0 {
            let in_component = !component.is_set() || component == algorithm.component;
            let applies = algorithm.api == self.definition.scenario.api && algorithm.collective == wanted;
            let has_shape = !draft.only_hierarchical || algorithm.shape != Shape::Flat;
            if applies && in_component && has_shape && algorithm.settings.contains_key(&tuning) {
                (draft.params.component, draft.params.algorithm) = (algorithm.component, algorithm.name);
                draft.params.world = algorithm.only_size.unwrap_or(world);
                self.each_row(draft, Some(algorithm));
            }
        }
    }

    fn each_row(&mut self, draft: Draft, algorithm: Option<&Algorithm>) {
        let definition = self.definition;
        let Scenario { api, kind, .. } = *definition.scenario;
        let (dimensions, stages) = definition.dimensions(&draft.params);
        let point = |row: &[usize]| {
            let mut draft = draft;
            dimensions.iter().zip(row).for_each(|((key, choices), &index)| draft.choose(*key, choices[index]));
            let params = normalise(api, kind, draft.resolve())?;
            if algorithm.is_none_or(|it| it.serves(&params)) {
                Ok(params)
            } else {
                Err(Objection::from("the algorithm is for other calls"))
            }
        };
        let rows = if dimensions.is_empty() {
            vec![vec![]]
        } else {
            // The seed comes from this point alone, so that no other point's rows depend on it.
            let Params { collective, ranks, component, algorithm, tuning, nodes, placement, .. } = draft.params;
            let spread = if nodes > 1 { format!(" {nodes} {placement}") } else { String::new() };
            let seed = stable_hash(&format!(
                "{} {collective} {ranks} {component} {algorithm} {tuning}{spread}",
                definition.scenario.name
            ));
            cover::rows(&stages, seed, |row| point(row).map_err(|objection| self.objection = objection).is_ok())
        };
        for row in rows {
            let found = point(&row);
            self.legal += usize::from(found.is_ok());
            match found {
                Ok(params) if self.seen.insert(self.seen.hasher().hash_one(params)) => self.cases.push(params),
                Ok(_) => {}
                Err(objection) => self.objection = objection,
            }
        }
    }
}
