//! The supervisor: it plans jobs, launches and watches them, and gathers the evidence. It decides no outcome.
//!
//! It never loads the stack. A [`Site`] knows how to start jobs, and a [`Run`] takes cases through them.

mod audit;
mod budget;
mod channels;
mod gate;
mod job;
mod launch;
mod leftovers;
mod machine;
mod plan;
mod processes;
mod run;
mod shrink;
mod site;

pub use audit::audit_program;
pub use budget::BigCountSettings;
pub use gate::{Findings, Wishes};
pub use launch::{Cluster, Launcher};
pub use run::{Policy, Run};
pub use shrink::shrink;
pub use site::{Options, Site};
