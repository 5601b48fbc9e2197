//! The few settings that collcheck makes for its jobs. Each yields to the user's own.

use std::env;
use std::ffi::OsString;

use super::audit::Mapped;
use super::{Library, prefix_of};
use crate::case::Settings;

const LIBRARY_PREFIXES: [&str; 9] =
    ["UCX_", "UCC_", "OMPI_", "OPAL_", "PRTE_", "PMIX_MCA_", "MPIR_CVAR_", "MPICH_", "FI_"];

/// Variables that keep traffic on the loopback interface, each with another whose presence makes it yield.
const LOOPBACK: [(&str, &str); 5] = [
    ("UCX_NET_DEVICES", "UCC_NET_DEVICES"),
    ("FI_TCP_IFACE", ""),
    ("FI_SOCKETS_IFACE", ""),
    ("HYDRA_IFACE", ""),
    ("OMPI_MCA_btl_tcp_if_include", "OMPI_MCA_btl_tcp_if_exclude"),
];

/// Lets Open MPI run as root and with more ranks than cores.
const OPEN_MPI: [(&str, &str); 7] = [
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
    ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
    ("OMPI_MCA_hwloc_base_binding_policy", "none"),
    ("PRTE_MCA_hwloc_default_binding_policy", "none"),
    ("OMPI_MCA_mpi_yield_when_idle", "1"),
];

/// The user's variables that configure the libraries.
pub fn of_user() -> Settings {
    let variables =
        env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    variables.filter(|(name, _)| LIBRARY_PREFIXES.iter().any(|prefix| name.starts_with(prefix))).collect()
}

pub fn of_collcheck(mpi: Option<&Library>, one_host: bool) -> Settings {
    let mut settings: Vec<(&str, String)> = Vec::new();
    if one_host {
        let wanted = LOOPBACK
            .iter()
            .filter(|(name, rival)| (mpi.is_some() || name.starts_with("UCX")) && env::var_os(rival).is_none());
        settings.extend(wanted.map(|(name, _)| (*name, "lo".into())));
    }
    if let Some(mpi) = mpi {
        settings.extend(OPEN_MPI.map(|(name, value)| (name, value.into())));
        // Open MPI 4 looks for an ssh even on one host.
        settings.extend(one_host.then(|| ("OMPI_MCA_plm_rsh_agent", "false".into())));
        settings.extend(one_host.then(|| ("HYDRA_LAUNCHER", "fork".into())));
        settings
            .extend(prefix_of(&mpi.path).filter(|_| mpi.staged).map(|it| ("OPAL_PREFIX", it.display().to_string())));
    }
    settings
        .into_iter()
        .filter(|(name, _)| env::var_os(name).is_none())
        .map(|(name, value)| (name.into(), value))
        .collect()
}

/// glibc's heap checks, which live in a library of their own since 2.34. A user's own preload may be an allocator.
///
/// A launcher must never get them. `fork` does not release that library's lock, so the child of a launcher with threads
/// can wait for it for ever.
pub fn heap_checks() -> Vec<(&'static str, OsString)> {
    let library = Mapped::of_this_process().beside("libc", "libc_malloc_debug.so.0");
    let mut variables = vec![("MALLOC_CHECK_", "3".into())];
    variables.extend(library.map(|it| ("LD_PRELOAD", it.into())));
    variables.retain(|(name, _)| env::var_os(name).is_none());
    variables
}
