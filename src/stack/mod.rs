//! Finds the libraries under test and reads what their files tell. Nothing here loads one. The main type is [`Stack`].

pub mod audit;
mod build_flags;
pub mod companions;
pub mod compat;
mod discover;
pub mod elf;
pub mod host;
mod locate;
mod locations;
pub mod settings;
pub mod ucc_links;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

pub use build_flags::build_flags;
pub use locations::Locations;

use crate::case::Api;
use crate::product::Product;
use elf::Elf;

#[derive(Clone, Debug)]
pub struct Library {
    pub path: PathBuf,
    /// How it was found, such as `--prefix /usr`, and which others were passed over.
    pub origin: String,
    /// Whether it is only there because another library needs it, and so is not tested itself.
    pub dependency: bool,
    /// Whether it lies in a staging tree, away from the prefix that it was built for.
    pub staged: bool,
}

#[derive(Clone, Debug)]
pub struct Ucx {
    pub ucp: Library,
    pub uct: PathBuf,
    pub ucs: PathBuf,
    pub ucm: PathBuf,
}

#[derive(Clone, Debug, Default)]
pub struct Stack {
    pub ucx: Option<Ucx>,
    pub ucc: Option<Library>,
    pub mpi: Option<Library>,
    /// Libraries that were discovered, of a kind that this stack has none of.
    left_out: Vec<String>,
}

/// What a worker loads, in order, and what may then be mapped.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    pub libraries: Vec<PathBuf>,
    pub plugin_folders: Vec<PathBuf>,
    /// A folder that has to lead LD_LIBRARY_PATH, where no order of loading can pin libucm.
    pub search_first: Option<PathBuf>,
}

/// The folder that holds `library`.
pub fn folder(library: &Path) -> &Path {
    library.parent().unwrap_or(Path::new("/"))
}

/// The prefix in which `library` is installed.
pub fn prefix_of(library: &Path) -> Option<&Path> {
    library.ancestors().find(|it| it.ends_with("lib") || it.ends_with("lib64"))?.parent()
}

impl Stack {
    pub fn library(&self, api: Api) -> Option<&Library> {
        match api {
            Api::Ucp => self.ucx.as_ref().map(|ucx| &ucx.ucp),
            Api::Ucc => self.ucc.as_ref(),
            Api::Mpi => self.mpi.as_ref(),
        }
    }

    /// The APIs that the user's flags lead to.
    pub fn apis(&self) -> Vec<Api> {
        Api::ALL.into_iter().filter(|&api| self.library(api).is_some_and(|it| !it.dependency)).collect()
    }

    /// The `wanted` APIs, or all that are there.
    pub fn require(&self, wanted: &[Api]) -> Result<Vec<Api>> {
        let present = self.apis();
        if let Some(api) = wanted.iter().find(|api| !present.contains(api)) {
            let flag = api.role();
            let others: String = self.left_out.iter().map(|it| format!("\n  passed over {it}")).collect();
            bail!("the stack has no {} library; point --{flag} or --prefix at one{others}", flag.to_uppercase());
        }
        Ok(present.into_iter().filter(|api| wanted.is_empty() || wanted.contains(api)).collect())
    }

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
    pub fn files(&self) -> [&Path; 4] {
        [&self.ucm, &self.ucs, &self.uct, &self.ucp.path]
    }

    /// A library that is already loaded satisfies a later one's need for its soname, whatever the search paths say.
    /// libucm and libucs need each other, though, so libucm can go first only if it binds to libucs lazily.
    fn add_to(&self, manifest: &mut Manifest) {
        manifest.libraries.extend(self.files().map(Path::to_path_buf));
        manifest.plugin_folders.extend(self.files().map(|file| folder(file).join("ucx")));
        manifest.plugin_folders.dedup();
        if Elf::read(&self.ucm).is_ok_and(|ucm| ucm.bound_at_load.iter().any(|symbol| symbol.starts_with("ucs_"))) {
            manifest.libraries.swap(0, 1);
            let found = locate::dependency(&self.ucs, "libucm");
            if !found.is_some_and(|found| audit::same_file(&found, &self.ucm)) {
                manifest.search_first = Some(folder(&self.ucm).into());
            }
        }
    }
}

/// The plugins that are installed beside `host`, each file once.
pub fn plugins(product: &Product, host: &Path) -> Vec<PathBuf> {
    product.plugin_folders.iter().flat_map(|it| libraries_in(&folder(host).join(it))).collect()
}

fn libraries_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> =
        entries.filter(|path| elf::family(path).is_some()).filter_map(|it| it.canonicalize().ok()).collect();
    files.sort();
    files.dedup();
    files
}
