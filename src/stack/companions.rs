//! Finds the files that go with a library: its launcher and its configuration.

use std::env;
use std::path::{Path, PathBuf};

use super::{audit, discover, elf, prefix_of};

/// The launcher that is installed with `libmpi`. Debian keeps two MPIs in one prefix, and suffixes their programs.
pub fn mpiexec(libmpi: &Path) -> Option<PathBuf> {
    let is_open_mpi = elf::contains_text(libmpi, "ompi_mpi_comm_world");
    let suffixed = if is_open_mpi { "mpiexec.openmpi" } else { "mpiexec.mpich" };
    let beside = |library: &Path| {
        let bin = prefix_of(library)?.join("bin");
        [suffixed, "mpiexec", "mpirun"].iter().map(|name| bin.join(name)).find(|path| path.is_file())
    };
    beside(libmpi).or_else(|| beside(&libmpi.canonicalize().ok()?)).or_else(|| discover::lone_launcher(libmpi))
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
