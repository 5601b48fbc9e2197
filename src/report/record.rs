//! From the verdict's record of a case to its event.

use std::time::Duration;

use indexmap::IndexSet;

use super::event::{CaseEvent, Cause, Outcome};
use crate::case::Case;
use crate::evidence::Skip;
use crate::verdict::{Ending, Record, Remark};

/// Predecessors that a rerun line spells out, and that the results file keeps for `--rerun-failed`.
const SPELT_PREDECESSORS: usize = 16;
const KEPT_PREDECESSORS: usize = 50_000;

impl CaseEvent {
    /// `rerun` is the command that runs a case again, up to its `--case`.
    pub fn of(Record { case, ending }: Record, took: Duration, rerun: &str) -> Self {
        let event = CaseEvent::new(&case, took);
        let (outcome, failure, defect) = match ending {
            Ending::Pass(remark) => {
                let caution = matches!(remark, Some(Remark::Caution(_) | Remark::ExceptAfter(_)));
                return CaseEvent {
                    message: remark.filter(|it| !matches!(it, Remark::Timed { .. })).map(|it| it.to_string()),
                    caution,
                    ..event
                };
            }
            Ending::Skip(skip) => {
                let cause = match skip {
                    Skip::NotOffered(_) => Cause::NotOffered,
                    Skip::Limit(_) => Cause::Limit,
                    Skip::NoGpu(_) => Cause::NoGpu,
                    Skip::Blocked(_) => Cause::Blocked,
                };
                return CaseEvent {
                    outcome: Outcome::Skip,
                    cause: Some(cause),
                    message: Some(skip.to_string()),
                    ..event
                };
            }
            Ending::Known(failure, defect) => (Outcome::Known, failure, Some(defect)),
            Ending::Flaky(failure) => (Outcome::Flaky, failure, None),
            Ending::Fail(failure) => (Outcome::Fail, failure, None),
        };
        let before = &failure.scene.after;
        let after: Vec<_> =
            before[before.len().saturating_sub(KEPT_PREDECESSORS)..].iter().map(Case::to_string).collect();
        let spelt = after.iter().filter(|_| after.len() <= SPELT_PREDECESSORS).chain([&event.name]);
        let kinds: IndexSet<_> = failure.observations().map(|what| what.kind()).collect();
        CaseEvent {
            outcome,
            kind: Some(failure.kind()),
            other_kinds: kinds.into_iter().skip(1).collect(),
            message: Some(failure.to_string()),
            defect: defect.map(|it| it.id.clone()),
            reason: defect.map(|it| it.explanation()),
            summary: defect.map(|it| it.reason.trim().into()),
            rerun: Some(spelt.fold(rerun.into(), |line, name| format!("{line} --case '{name}'"))),
            after,
            evidence: failure.findings().to_vec(),
            ..event
        }
    }
}
