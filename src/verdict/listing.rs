//! What the known defects say of one case.

use super::Ending;
use crate::case::FailureKind;
use crate::evidence::{Failure, Observation};
use crate::suite::Defect;

/// The entries that cover a case.
#[derive(Clone, Default)]
pub struct Listing<'a>(pub Vec<&'a Defect>);

/// Cases share a job only if they agree on this, so that none meets a job that another's defect has damaged.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Quarantine {
    None,
    /// The ids of the case's defects that crash or hang. Even a case that passes may then have damaged its job.
    Covered(Vec<String>),
}

impl<'a> Listing<'a> {
    pub fn lists(&self, kind: FailureKind) -> bool {
        self.0.iter().any(|defect| defect.shows_as(kind))
    }

    fn excuses(&self, what: &Observation) -> bool {
        self.lists(what.kind()) && !matches!(what, Observation::Panic { .. } | Observation::WrapperFailed { .. })
    }

    /// The defect that `failure` is put down to, if every finding on every rank is listed.
    pub fn explains(&self, failure: &Failure) -> Option<&'a Defect> {
        let defect = self.0.iter().find(|defect| defect.shows_as(failure.kind()))?;
        failure.observations().all(|what| self.excuses(what)).then_some(defect)
    }

    /// A known failure, or else one that leads with what is not listed.
    pub fn judge(&self, mut failure: Box<Failure>) -> Ending<'a> {
        match self.explains(&failure) {
            Some(defect) => Ending::Known(failure, defect),
            None => {
                failure.lead_with(|what| !self.excuses(what));
                Ending::Fail(failure)
            }
        }
    }

    pub fn quarantine(&self) -> Quarantine {
        let damages = |defect: &&&Defect| defect.shows_as(FailureKind::Crash) || defect.shows_as(FailureKind::Hang);
        match &self.0[..] {
            [] => Quarantine::None,
            defects => Quarantine::Covered(defects.iter().filter(damages).map(|it| it.id.clone()).collect()),
        }
    }
}
