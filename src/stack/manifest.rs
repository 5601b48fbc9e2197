//! The order in which a worker loads a stack's files.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::elf::Elf;
use super::{Stack, Ucx, folder, locate, same_file};
use crate::case::Api;

/// What a worker loads, in order, and what may then be mapped.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    pub libraries: Vec<PathBuf>,
    pub plugin_folders: Vec<PathBuf>,
    /// A folder that has to lead LD_LIBRARY_PATH, where no order of loading can pin libucm.
    pub search_first: Option<PathBuf>,
}

impl Stack {
    pub fn manifest(&self, api: Api) -> Manifest {
        let mut manifest = Manifest::default();
        if let Some(ucx) = self.ucx.as_ref().filter(|ucx| api != Api::Mpi || !ucx.ucp.dependency) {
            ucx.add_to(&mut manifest);
        }
        let mpi = self.mpi.as_ref().filter(|_| api == Api::Mpi);
        let mpi_needs_ucc =
            || mpi.and_then(|mpi| Elf::read(&mpi.path).ok()).is_some_and(|elf| elf.needs("libucc").is_some());
        if let Some(ucc) = self.ucc.as_ref().filter(|_| api == Api::Ucc || mpi_needs_ucc()) {
            manifest.libraries.push(ucc.path.clone());
            manifest.plugin_folders.push(folder(&ucc.path).join("ucc"));
        }
        manifest.libraries.extend(mpi.map(|mpi| mpi.path.clone()));
        manifest
    }
}

impl Ucx {
    /// A library that is already loaded satisfies a later one's need for its soname, whatever the search paths say.
    /// libucm and libucs need each other, though, so libucm can go first only if it binds to libucs lazily.
    fn add_to(&self, manifest: &mut Manifest) {
        manifest.libraries.extend(self.files().map(Path::to_path_buf));
        manifest.plugin_folders.extend(self.files().map(|file| folder(file).join("ucx")));
        manifest.plugin_folders.dedup();
        if Elf::read(&self.ucm).is_ok_and(|ucm| ucm.bound_at_load.iter().any(|symbol| symbol.starts_with("ucs_"))) {
            manifest.libraries.swap(0, 1);
            let found = locate::dependency(&self.ucs, "libucm");
            if !found.is_some_and(|found| same_file(&found, &self.ucm)) {
                manifest.search_first = Some(folder(&self.ucm).into());
            }
        }
    }
}
