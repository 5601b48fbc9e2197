//! The few settings that collcheck makes for its jobs. Each yields to the user's own.

use std::env;
use std::path::{Path, PathBuf};

use super::{Library, audit, elf, prefix_of};
use crate::suite::Settings;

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

/// The launcher that is installed with `libmpi`. Debian keeps two MPIs in one prefix, and suffixes their programs.
pub fn mpiexec(libmpi: &Path) -> Option<PathBuf> {
    let is_open_mpi = elf::contains_text(libmpi, "ompi_mpi_comm_world");
    let suffixed = if is_open_mpi { "mpiexec.openmpi" } else { "mpiexec.mpich" };
    let bin = prefix_of(libmpi)?.join("bin");
    [suffixed, "mpiexec", "mpirun"].iter().map(|name| bin.join(name)).find(|path| path.is_file())
}

/// The configuration files that exist in the places where the libraries look.
pub fn configuration_files(libraries: &[&Path]) -> Vec<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let (home, mut places) = (variable("HOME").unwrap_or_default(), Vec::new());
    for library in libraries {
        let prefix = prefix_of(library).unwrap_or(Path::new("/"));
        match audit::family(library) {
            Some("libucp") => {
                let folders = ["/etc/ucx".into(), prefix.join("etc"), prefix.join("etc/ucx"), home.clone(), ".".into()];
                places.extend(folders.into_iter().chain(variable("UCX_CONFIG_DIR")).map(|it| it.join("ucx.conf")));
            }
            Some("libucc") => places.extend(
                variable("UCC_CONFIG_FILE").into_iter().chain([home.join("ucc.conf"), prefix.join("share/ucc.conf")]),
            ),
            Some("libmpi") if prefix.join("bin/ompi_info").exists() => places.extend([
                home.join(".openmpi/mca-params.conf"),
                if prefix == Path::new("/usr") { "/etc/openmpi".into() } else { prefix.join("etc") }
                    .join("openmpi-mca-params.conf"),
            ]),
            _ => {}
        }
    }
    places.into_iter().filter_map(|it| it.canonicalize().ok()).collect()
}
