//! Finds the launcher of an audited rank, and tells whether it belongs to the rank's library.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::case::Api;
use crate::product;
use crate::stack::{companions, folder};

/// Each process's parent, and the programs that it has run in turn.
#[derive(Default)]
pub struct Lineage(BTreeMap<String, (String, Vec<PathBuf>)>);

/// The programs of its family.
fn family(program: &Path) -> Option<&'static [&'static str]> {
    let name = program.file_name()?.to_str()?;
    product::ALL.iter().filter_map(|it| Some(it.launcher?.programs)).find(|it| it.contains(&name))
}

impl Lineage {
    /// `record` is the parent's id, a space and the program.
    pub fn add(&mut self, process: &str, record: &OsStr) {
        let mut parts = record.as_bytes().splitn(2, |&byte| byte == b' ');
        let (parent, programs) = self.0.entry(process.into()).or_default();
        *parent = String::from_utf8_lossy(parts.next().unwrap_or_default()).into();
        programs.extend(parts.next().map(|it| OsStr::from_bytes(it).into()));
    }

    fn launcher_of(&self, process: &str) -> Option<&PathBuf> {
        let line = std::iter::successors(self.0.get(process), |(parent, _)| self.0.get(parent)).take(self.0.len());
        line.skip(1).flat_map(|(_, programs)| programs).find(|it| family(it).is_some())
    }

    pub fn foreign_launcher(&self, process: &str, libraries: &BTreeSet<PathBuf>) -> Option<String> {
        let launcher = self.launcher_of(process)?;
        let is_mpi =
            |it: &&PathBuf| crate::stack::elf::family(it).is_some_and(|it| Api::Mpi.interface().stems.contains(&it));
        libraries.iter().filter(is_mpi).find_map(|library| {
            let wanted = companions::likely_product(Api::Mpi, library)?.launcher.map(|it| it.programs);
            let own = companions::mpiexec(library);
            let home = own.as_ref().and_then(|it| it.canonicalize().ok());
            let is_foreign = wanted != family(launcher) || home.is_some_and(|it| folder(&it) != folder(launcher));
            let remedy = own.map_or(String::new(), |it| format!("; its own is {}", it.display()));
            is_foreign.then(|| {
                format!(
                    "the launcher {} is from another installation than {}{remedy}",
                    launcher.display(),
                    library.display()
                )
            })
        })
    }
}
