//! What all the products of one API have in common.

use crate::case::{Api, ThreadMode};

pub struct Interface {
    pub api: Api,
    /// The names of the library's file, up to `.so`.
    pub stems: &'static [&'static str],
    /// A function that the library must export.
    pub entry: &'static str,
    /// A symbol that only the real library has, and no profiling wrapper in front of it.
    pub core_symbol: &'static str,
    /// A symbol of the file beside which its plugins lie.
    pub plugin_host_symbol: &'static str,
    /// A program that is installed with it.
    pub program: &'static str,
    /// What ordinary jobs ask for.
    pub usual_mode: ThreadMode,
    /// Whether its ranks find each other only under its own launcher.
    pub needs_launcher: bool,
}

const UCP: Interface = Interface {
    api: Api::Ucp,
    stems: &["libucp"],
    entry: "ucp_init_version",
    core_symbol: "ucp_listener_create",
    plugin_host_symbol: "ucs_status_string",
    program: "ucx_info",
    usual_mode: ThreadMode::Single,
    needs_launcher: false,
};

const UCC: Interface = Interface {
    api: Api::Ucc,
    stems: &["libucc"],
    entry: "ucc_init_version",
    core_symbol: "ucc_global_config",
    plugin_host_symbol: "ucc_global_config",
    program: "ucc_info",
    ..UCP
};

const MPI: Interface = Interface {
    api: Api::Mpi,
    stems: &["libmpi", "libmpich", "libmpi_abi"],
    entry: "MPI_Init_thread",
    core_symbol: "PMPI_Type_dup",
    plugin_host_symbol: "PMPI_Init",
    program: "mpiexec",
    // A worker has a second thread, its lifeline.
    usual_mode: ThreadMode::Funneled,
    needs_launcher: true,
};

impl Api {
    pub const fn interface(self) -> &'static Interface {
        match self {
            Api::Ucp => &UCP,
            Api::Ucc => &UCC,
            Api::Mpi => &MPI,
        }
    }
}
