//! The supervisor: it plans jobs, launches and watches them, and gathers the evidence. It decides no outcome.
//!
//! It never loads the stack. A [`Site`] knows how to start jobs, and a [`Run`] takes cases through them.

mod audit;
mod backtraces;
mod budget;
mod channels;
mod debugging;
mod gate;
mod job;
mod launch;
mod leftovers;
mod machine;
mod nodes;
mod output;
mod plan;
mod processes;
mod run;
mod shrink;
mod site;
mod slurm;
mod venue;

pub use audit::audit_program;
pub use budget::BigCountSettings;
pub use debugging::Debugging;
pub use gate::{Findings, Wishes};
pub use nodes::{act_as_ssh, host_name, run_on_nodes};
pub use run::{Policy, Run};
pub use shrink::{run_alone, shrink};
pub use site::{Options, Site};
pub use slurm::hosts_of_the_allocation;
pub use venue::{Cluster, Launcher};
