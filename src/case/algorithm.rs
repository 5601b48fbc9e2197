//! The components and algorithms that a library offers, with the settings that force each.

use std::collections::BTreeMap;

use super::{Api, Collective, Form, Label, Op, Params, Settings, Tuning, Via};

/// Whether an algorithm treats the ranks of one node apart from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Flat,
    Hierarchical,
    /// Hierarchical, and of no use on one node.
    AcrossNodes,
}

#[derive(Clone, Debug)]
pub struct Algorithm {
    pub api: Api,
    /// `None` for a whole component.
    pub collective: Option<Collective>,
    pub component: Label,
    pub name: Label,
    /// Whether it serves blocking calls or the others, where that is not all.
    pub blocking: Option<bool>,
    pub inter: bool,
    pub shape: Shape,
    /// The one size of communicator that it serves, which the job's world must then have too.
    pub only_size: Option<u32>,
    /// Whether the library still keeps rank order for a non-commutative operation once this is forced.
    pub keeps_order: bool,
    /// For each tuning that applies, the default among them.
    pub settings: BTreeMap<Tuning, Settings>,
}

impl Algorithm {
    pub fn serves(&self, params: &Params) -> bool {
        self.collective.is_none_or(|collective| collective == params.collective)
            && self.blocking.is_none_or(|blocking| blocking == (params.form == Form::Blocking))
            && self.only_size.is_none_or(|size| (params.ranks, params.world) == (size, size))
            && (self.shape != Shape::AcrossNodes || params.nodes > 1)
            && self.inter == (params.via == Via::Inter)
            && (self.keeps_order || params.op != Op::UserCompose)
            && self.settings.contains_key(&params.tuning)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Algorithms(pub Vec<Algorithm>);

impl Algorithms {
    pub fn is_needed_by(params: &Params) -> bool {
        params.component.is_set() || params.algorithm.is_set() || params.tuning != Tuning::Default
    }

    /// The settings that a case's name asks for, or why the library has none.
    pub fn settings(&self, api: Api, params: &Params) -> Result<Settings, String> {
        if !Self::is_needed_by(params) {
            return Ok(Settings::new());
        }
        let Params { component, algorithm, tuning, collective, .. } = *params;
        let named = |it: &&Algorithm| it.name == algorithm && (it.component == component || !component.is_set());
        let found = self.0.iter().filter(named).find(|it| it.api == api && it.serves(params));
        found.map(|it| it.settings[&tuning].clone()).ok_or_else(|| {
            format!("the library has no algorithm {algorithm} with tuning {tuning} in component {component} for this {collective}")
        })
    }
}
