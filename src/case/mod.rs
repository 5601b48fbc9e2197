//! The vocabulary that every other module shares. [`Case`] is one point of a scenario's matrix.

mod advice;
mod algorithm;
mod collective;
mod element;
mod hash;
mod params;
mod scenario;
mod spread;
mod values;
mod version;

use std::fmt;
use std::sync::Arc;

pub use advice::suggest;
pub use algorithm::{Algorithm, Algorithms, Shape};
pub use collective::{Collective, Flow};
pub use element::{Element, Float, Number, Op};
pub use hash::{mix, stable_hash};
pub use params::{Key, Params};
pub use scenario::{Kind, Profile, Scenario, Settings};
pub use spread::{Footprint, Span, Spread, Succession};
pub(crate) use values::words;
pub use values::*;
pub use version::Version;

/// The most ranks that a job may have.
pub const MAX_RANKS: u32 = 256;

#[derive(Clone, Debug)]
pub struct Case {
    pub scenario: Arc<Scenario>,
    pub params: Params,
}

impl Case {
    pub fn api(&self) -> Api {
        self.scenario.api
    }

    pub fn kind(&self) -> Kind {
        self.scenario.kind
    }

    /// Whether one of its steps kills a rank.
    pub fn has_death(&self) -> bool {
        self.params.steps.0.as_str().split('.').any(|step| step.split('_').next() == Some("die"))
    }

    /// Whether it leaves its job unfit for another.
    pub fn needs_own_job(&self) -> bool {
        matches!(self.kind(), Kind::WorkerFailure | Kind::OwnerControl | Kind::Timeout) || self.has_death()
    }

    /// The keys that mean something for this case, in name order.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        Key::ALL.iter().copied().filter(|&key| self.kind().takes(key, self.api(), &self.params))
    }

    /// The value of `key`, if it means anything here. Every case runs in some job, even where its name has no say.
    pub fn value(&self, key: Key) -> Option<Value> {
        (key == Key::Job || self.kind().takes(key, self.api(), &self.params)).then(|| self.params.get(key))
    }

    /// The seed of this case's data.
    pub fn salt(&self) -> u64 {
        stable_hash(&self.to_string())
    }
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}", self.scenario.suite, self.scenario.name)?;
        for key in self.keys() {
            let said_by_suite = key == Key::Collective && self.scenario.collective == Some(self.params.collective);
            if !said_by_suite && !self.params.is_default(key) {
                write!(out, "/{key}={}", self.params.get(key))?;
            }
        }
        Ok(())
    }
}
