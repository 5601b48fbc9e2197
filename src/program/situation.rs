//! Each call of a program with what surrounds it, which is what a known defect is described by.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::step::{Step, TeamName, Verb};
use super::walk::{Deed, Walk};
use super::{Program, Spelling};
use crate::case::{Footprint, Params};

/// A call as one rank makes it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Situation {
    /// With the keys that depend on the team worked out.
    pub call: Spelling,
    /// Those keys, if it is a collective.
    pub collective: Option<Params>,
    /// The constructors that led to its team, oldest first. In UCX, the steps that have set something up.
    pub lineage: Vec<Spelling>,
    /// The requests on its team, or those that it acts on.
    pub running: Vec<Spelling>,
    pub inactive: Vec<Spelling>,
    /// The rank's other requests that are running.
    pub elsewhere: Vec<Spelling>,
    /// In UCX: the other end of a message, all steps before it, and the least and most bytes that it moves.
    pub partner: Vec<Spelling>,
    pub earlier: Vec<Spelling>,
    pub bytes: Option<(u64, u64)>,
    /// That of its team, or of the job for a call that has none.
    pub footprint: Footprint,
}

impl Situation {
    pub(super) fn new(call: Spelling, footprint: Footprint) -> Self {
        let [lineage, running, inactive, elsewhere, partner, earlier] = <_>::default();
        Situation {
            call,
            collective: None,
            lineage,
            running,
            inactive,
            elsewhere,
            partner,
            earlier,
            bytes: None,
            footprint,
        }
    }
}

impl Program {
    pub fn situations(&self) -> IndexSet<Situation> {
        (0..self.world).flat_map(|rank| self.situations_of(rank)).collect()
    }

    fn situations_of(&self, rank: u32) -> Vec<Situation> {
        let (mut walk, mut all) = (Walk::new(self, rank), Vec::new());
        let mut lineages = HashMap::<TeamName, Vec<Spelling>>::new();
        let of_the_job = self.spread.footprint(&Vec::from_iter(0..self.world));
        for step in self.steps().filter(|step| step.verb < Verb::Meet) {
            let concerns = |request: &Step| match step.request {
                _ if step.verb.is_operation() => request.team == step.team,
                0 => true,
                number => request.request == number,
            };
            let requests = |running: bool, concerned: bool| {
                let found = walk.operations().filter(|it| it.1 == running && concerns(&it.0.step) == concerned);
                Vec::from_iter(found.map(|it| it.0.step.spelling()))
            };
            let (running, inactive, elsewhere) = (requests(true, true), requests(false, true), requests(true, false));
            let lineage = lineages.get(&step.team).cloned().unwrap_or_default();
            if step.verb.makes_team() {
                lineages.insert(step.new, [&lineage[..], &[step.spelling()]].concat());
            }
            let call = walk.take(step).unwrap_or_default().first().map(|deed| match deed {
                Deed::Prepare(operation) => (operation.step.clone(), self.spread.footprint(&operation.team.members)),
                _ => (step.clone(), of_the_job),
            });
            all.extend(call.map(|(call, footprint)| Situation {
                collective: (call.verb == Verb::Collective).then_some(call.params),
                lineage,
                running,
                inactive,
                elsewhere,
                ..Situation::new(call.spelling(), footprint)
            }));
        }
        all
    }
}
