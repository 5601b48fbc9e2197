//! What the probes of a stack are asked, and what they have found.

use std::collections::BTreeMap;

use crate::case::{Algorithms, Api, Case, Version};
use crate::evidence::Failure;
use crate::protocol::Facts;
use crate::stack::compat::Compatibility;
use crate::verdict::Check;

/// What a command wants to know beyond whether the libraries load.
#[derive(Clone, Debug, Default)]
pub struct Wishes {
    pub algorithms: Vec<Api>,
    pub gpu: bool,
    pub plugins: bool,
}

impl Wishes {
    pub fn of(cases: &[Case]) -> Self {
        let algorithms = cases.iter().filter(|case| Algorithms::is_needed_by(&case.params)).map(Case::api).collect();
        Wishes { algorithms, gpu: cases.iter().any(|case| case.params.needs_gpu()), plugins: false }
    }
}

/// A failed check of `test_stack`.
#[derive(Clone, Debug)]
pub struct Obstacle {
    pub check: Check,
    pub failure: Box<Failure>,
}

#[derive(Default)]
pub struct Findings {
    pub facts: BTreeMap<Api, Facts>,
    /// What keeps each API from running. Several may share one.
    pub obstacles: BTreeMap<Api, Obstacle>,
    /// Probes that failed, and did not when they were tried again.
    pub doubts: Vec<Obstacle>,
    pub compatibility: Option<Compatibility>,
    pub algorithms: Algorithms,
    pub no_gpu: Option<String>,
}

impl Findings {
    pub fn version(&self, api: Api) -> Option<Version> {
        self.facts.get(&api).map(|facts| facts.version)
    }
}
