//! Decides what each case's outcome is, and what to run to be sure of it. It has no clock, process or socket.
//!
//! A [`Group`] is told what has happened to its job, and gives the next [`Action`]. The [`Ledger`] holds what the groups
//! of a run share, and hands out a [`Record`] for each case. The supervisor only carries the actions out.

mod breaker;
mod group;
mod ledger;
mod listing;
#[cfg(test)]
mod properties;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

pub use group::{Group, Subject};
pub use ledger::{Check, Ledger};
pub use listing::{Listing, Quarantine};

use crate::case::Case;
use crate::evidence::{Attempt, Failure, Skip};
use crate::suite::Defect;

#[derive(Clone, Copy, Debug, Default)]
pub struct Rules {
    pub require_gpu: bool,
    /// Whether the UCX under test aborts when a worker is misused.
    pub ucx_checks_owner: bool,
    /// Whether a hang that is on the list gets only a short wait.
    pub hurry: bool,
    /// Whether a known defect that has cost two jobs blocks its other cases. Otherwise only one that hangs does.
    pub spare_jobs: bool,
    /// Whether a failure is tried again, to tell whose it is.
    pub confirm: bool,
}

/// With `hurried`, a hang needs no long proof.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// Start the group's job.
    Start,
    /// Run the group's case with this index in that job.
    Run {
        index: usize,
        hurried: bool,
    },
    ShutDown {
        hurried: bool,
    },
    /// Start the smallest ordinary job of the API, to see whether the library starts at all.
    StartPlain,
}

/// What came of an [`Action`].
#[derive(Clone, Debug)]
pub struct Report {
    pub attempt: Attempt<Option<Remark>>,
    /// Whether the group's job is there, and every rank waits for an order.
    pub alive: bool,
}

/// What is worth knowing about a pass.
#[derive(Clone, Debug, PartialEq)]
pub enum Remark {
    /// The library says that it did not use the forced algorithm.
    FellBack,
    /// Jobs that these known defects had damaged did not shut down, and all others did.
    ExceptAfter(Vec<String>),
    /// The microseconds of one call, in each sample of one job.
    Timed {
        samples: Vec<f64>,
    },
    Facts(String),
    /// The same, where the summary should show them.
    Caution(String),
}

#[derive(Clone)]
pub enum Ending<'a> {
    Pass(Option<Remark>),
    Skip(Skip),
    Known(Box<Failure>, &'a Defect),
    /// It failed, and did not when it was tried again.
    Flaky(Box<Failure>),
    Fail(Box<Failure>),
}

pub struct Record<'a> {
    pub case: Case,
    pub ending: Ending<'a>,
}

impl Ending<'_> {
    fn gravity(&self) -> u8 {
        match self {
            Ending::Pass(_) => 0,
            Ending::Skip(_) => 1,
            Ending::Known(..) => 2,
            Ending::Flaky(_) => 3,
            Ending::Fail(_) => 4,
        }
    }
}
