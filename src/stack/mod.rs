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
mod manifest;
pub mod maps;
mod paths;
pub mod settings;
pub mod ucc_links;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

pub use build_flags::build_flags;
pub use locations::Locations;
pub use manifest::Manifest;
pub use paths::{folder, prefix_of, same_file};

use crate::case::Api;
use crate::product::Product;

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
}

impl Ucx {
    pub fn files(&self) -> [&Path; 4] {
        [&self.ucm, &self.ucs, &self.uct, &self.ucp.path]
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
