//! The bodies of the scenarios: those that any library with teams can run, and those of each API.

pub mod mpi;
mod nodes;
mod teams;
pub mod ucc;
mod ucc_lifecycle;
mod ucc_rank;
pub mod ucp;

use crate::case::Kind;
use crate::evidence::{Halt, Observation};

/// For a kind that reached a job which cannot run it.
fn misplaced(kind: Kind) -> Halt {
    Observation::Panic { text: format!("this job cannot run a scenario of the kind {kind}") }.into()
}
