//! How a case failed, without the ranks, offsets and values in which the failures of one cause differ.

use std::fmt;
use std::mem::{Discriminant, discriminant};

use nix::sys::signal::Signal;

use super::event::CaseEvent;
use crate::case::FailureKind;
use crate::evidence::{Breach, Observation};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Symptom {
    kind: Option<FailureKind>,
    sign: Sign,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Sign {
    /// The kind says it all, or the results file has no evidence that this release can read.
    None,
    Signal(i32),
    /// The library's name for it.
    Status(Box<str>),
    Disagreement,
    SourceChanged,
    Panic,
    /// By the function that did not keep it.
    Promise(Box<str>),
    Breach(Discriminant<Breach>),
    Other(Discriminant<Observation>),
}

/// MPICH follows an error's class with a stack of calls and addresses, and its code varies as much.
fn class_of(status: &str) -> String {
    format!("{:.100}", status.split([',', '\n']).next().unwrap_or_default())
}

impl Symptom {
    pub fn of(case: &CaseEvent) -> Self {
        use Observation::*;
        let leading = case.evidence.iter().map(|it| &it.what).find(|what| Some(what.kind()) == case.kind);
        let sign = match leading {
            Some(Signal { number, .. }) => Sign::Signal(*number),
            Some(Status { text, .. }) => Sign::Status(class_of(text).into()),
            Some(Disagreement { .. }) => Sign::Disagreement,
            Some(SourceChanged(..)) => Sign::SourceChanged,
            Some(Panic { .. }) => Sign::Panic,
            Some(Breach(self::Breach::Promise { call, .. })) => Sign::Promise(call.as_str().into()),
            Some(Breach(breach)) => Sign::Breach(discriminant(breach)),
            None | Some(Mismatch(..) | GuardHit(..) | Stall { .. }) => Sign::None,
            Some(other) => Sign::Other(discriminant(other)),
        };
        Symptom { kind: case.kind, sign }
    }

    /// Whether its own words say so little that a case's message has to speak for it.
    pub fn is_vague(&self) -> bool {
        matches!(self.kind, None | Some(FailureKind::Contract | FailureKind::Load | FailureKind::Version))
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        use FailureKind::*;
        out.write_str(match (&self.sign, self.kind) {
            (&Sign::Signal(number), _) => {
                let name = Signal::try_from(number).map_or(format!("signal {number}"), |it| it.to_string());
                return write!(out, "crash with {name}");
            }
            (Sign::Status(name), _) => return write!(out, "error \"{name}\""),
            (Sign::Disagreement, _) => "results that differ between ranks",
            (Sign::SourceChanged, _) => "write to the source",
            (Sign::Panic, _) => "fault of collcheck itself",
            (_, Some(WrongResult)) => "wrong result",
            (_, Some(OutOfBounds)) => "write outside the data",
            (_, Some(Crash)) => "crash",
            (_, Some(Hang)) => "hang",
            (_, Some(Leak)) => "leak",
            (_, Some(ErrorStatus)) => "error from a legal call",
            (_, Some(Contract)) => "broken promise",
            (_, Some(Load)) => "failure to load",
            (_, Some(Version)) => "versions that do not fit",
            (_, Some(OwnerThread)) => "UCX worker used against its thread mode",
            (_, None) => "failure",
        })
    }
}
