//! Finds what goes with a library: its description, its launcher and its configuration.

use std::env;
use std::path::{Path, PathBuf};

use super::{discover, elf, prefix_of};
use crate::case::Api;
use crate::product::{self, MPICH, Product};

/// The product that `library` looks like. Only a probe can be sure, and can see through a wrapper.
pub fn likely_product(api: Api, library: &Path) -> Option<&'static Product> {
    product::of_api(api).find(|it| elf::contains_text(library, it.mark))
}

/// The launcher that is installed with `libmpi`.
pub fn mpiexec(libmpi: &Path) -> Option<PathBuf> {
    let suffixed = likely_product(Api::Mpi, libmpi).unwrap_or(&MPICH).launcher?.suffixed;
    let beside = |library: &Path| {
        let bin = prefix_of(library)?.join("bin");
        [suffixed, "mpiexec", "mpirun"].iter().map(|name| bin.join(name)).find(|path| path.is_file())
    };
    beside(libmpi).or_else(|| beside(&libmpi.canonicalize().ok()?)).or_else(|| discover::lone_launcher(libmpi))
}

/// Those that exist in the places where the library looks.
pub fn configuration_files(product: &Product, library: &Path) -> Vec<PathBuf> {
    let home = env::var_os("HOME").map(PathBuf::from).unwrap_or_default();
    let places = (product.configuration_files)(prefix_of(library).unwrap_or(Path::new("/")), &home);
    places.into_iter().filter_map(|it| it.canonicalize().ok()).collect()
}
