//! How a case ends when it does not pass.

use serde::{Deserialize, Serialize};

use super::values::words;

words! {
    FailureKind { WrongResult, OutOfBounds, Crash, Hang, ErrorStatus, Contract, Load, Version, OwnerThread }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Halt {
    Skip(String),
    Fail(Failure),
}

pub type Step<T = ()> = Result<T, Halt>;

impl FailureKind {
    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure { kind: self, message: message.into() }
    }

    pub fn halt(self, message: impl Into<String>) -> Halt {
        Halt::Fail(self.because(message))
    }

    /// Fails with this kind unless `holds`.
    pub fn unless(self, holds: bool, message: impl FnOnce() -> String) -> Step {
        if holds { Ok(()) } else { Err(self.halt(message())) }
    }
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Halt::Fail(failure)
    }
}
