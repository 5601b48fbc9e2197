//! The supervisor: it plans jobs, launches and watches them, and gathers the evidence. It decides no outcome.
//!
//! It never loads the stack. A [`Site`] knows how to start jobs, and a [`Run`] takes cases through them.

mod audit;
mod backtraces;
mod budget;
mod channels;
mod cluster;
mod debugging;
mod findings;
mod gate;
mod job;
mod launch;
mod leftovers;
mod machine;
mod nodes;
mod options;
mod output;
mod plan;
mod processes;
mod run;
mod shrink;
mod site;
mod slurm;
mod spec;
mod venue;

pub use audit::audit_program;
pub use cluster::{Cluster, Launcher};
pub use debugging::Debugging;
pub use findings::{Findings, Wishes};
pub use nodes::{act_as_ssh, host_name, run_on_nodes};
pub use options::{BigCountSettings, Options};
pub use run::{Policy, Run};
pub use shrink::{run_alone, shrink};
pub use site::Site;
pub use slurm::hosts_of_the_allocation;
