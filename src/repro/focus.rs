//! Which of collcheck's checks a C program keeps.

use crate::evidence::{Breach, Failure, Observation, Phase};

#[derive(Clone, Copy)]
pub struct Focus<'f> {
    /// What collcheck saw when it ran the case.
    pub failure: Option<&'f Failure>,
    /// Whether data and answers are checked only if they were seen to be wrong.
    pub is_narrow: bool,
}

impl<'f> Focus<'f> {
    pub fn seen(&self) -> impl Iterator<Item = &'f Observation> + use<'f> {
        self.failure.into_iter().flat_map(Failure::observations)
    }

    pub fn saw(&self, wanted: impl Fn(&Observation) -> bool) -> bool {
        self.seen().any(wanted)
    }

    pub fn saw_wrong_data(&self) -> bool {
        use Observation::*;
        self.saw(|it| matches!(it, Mismatch(_) | Disagreement { .. } | SourceChanged(_) | GuardHit(_)))
    }

    pub fn checks_data(&self) -> bool {
        !self.is_narrow || self.saw_wrong_data()
    }

    /// Whether what UCX tells of its operations is checked.
    pub fn checks_promises(&self) -> bool {
        !self.is_narrow || self.saw(|it| matches!(it, Observation::Breach(_)))
    }

    pub fn saw_stray_write(&self) -> bool {
        self.saw(|it| matches!(it, Observation::GuardHit(hit) if !hit.in_source))
    }

    pub fn checks_source(&self) -> bool {
        self.saw(|it| match it {
            Observation::GuardHit(hit) => hit.in_source,
            other => matches!(other, Observation::SourceChanged(_)),
        })
    }

    pub fn saw_answer(&self, question: &str) -> bool {
        self.saw(|it| matches!(it, Observation::Breach(Breach::Answer { what, .. }) if what == question))
    }

    pub fn saw_error_of(&self, function: &str) -> bool {
        self.saw(|it| matches!(it, Observation::Status { call, .. } if call == function))
    }

    /// Whether the failure may have come before the job had the team of the case.
    pub fn saw_trouble_with_team(&self) -> bool {
        self.saw(|it| match it {
            Observation::Stall { phase, .. } | Observation::Signal { phase, .. } => {
                phase.is_some_and(|it| it <= Phase::CreateTeam)
            }
            Observation::Status { call, .. } => {
                ["Comm_", "comm_", "_create", "team_"].iter().any(|it| call.contains(it))
            }
            other => matches!(other, Observation::Breach(Breach::Answer { .. })),
        })
    }
}
