//! Each call of a program with what surrounds it, which is what a known defect is described by.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::Program;
use super::step::{Step, TeamName, Verb};
use super::walk::{Deed, Walk};
use crate::case::Footprint;

/// A call as one rank makes it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Situation {
    /// With the keys that depend on the team worked out.
    pub call: Step,
    /// The constructors that led to its team, oldest first.
    pub lineage: Vec<Step>,
    /// The requests on its team, or those that it acts on.
    pub running: Vec<Step>,
    pub inactive: Vec<Step>,
    /// The rank's other requests that are running.
    pub elsewhere: Vec<Step>,
    /// That of its team, or of the job for a call that has none.
    pub footprint: Footprint,
}

impl Program {
    pub fn situations(&self) -> IndexSet<Situation> {
        (0..self.world).flat_map(|rank| self.situations_of(rank)).collect()
    }

    fn situations_of(&self, rank: u32) -> Vec<Situation> {
        let (mut walk, mut all) = (Walk::new(self, rank), Vec::new());
        let mut lineages = HashMap::<TeamName, Vec<Step>>::new();
        let of_the_job = self.spread.footprint(&Vec::from_iter(0..self.world));
        for step in self.steps().filter(|step| step.verb < Verb::Meet) {
            let concerns = |request: &Step| match step.request {
                _ if step.verb.is_operation() => request.team == step.team,
                0 => true,
                number => request.request == number,
            };
            let requests = |running: bool, concerned: bool| {
                let found = walk.operations().filter(|it| it.1 == running && concerns(&it.0.step) == concerned);
                Vec::from_iter(found.map(|it| it.0.step.clone()))
            };
            let (running, inactive, elsewhere) = (requests(true, true), requests(false, true), requests(true, false));
            let lineage = lineages.get(&step.team).cloned().unwrap_or_default();
            if step.verb.makes_team() {
                lineages.insert(step.new, [&lineage[..], std::slice::from_ref(step)].concat());
            }
            let call = walk.take(step).unwrap_or_default().first().map(|deed| match deed {
                Deed::Prepare(operation) => (operation.step.clone(), self.spread.footprint(&operation.team.members)),
                _ => (step.clone(), of_the_job),
            });
            all.extend(call.map(|(call, footprint)| Situation {
                call,
                lineage,
                running,
                inactive,
                elsewhere,
                footprint,
            }));
        }
        all
    }
}
