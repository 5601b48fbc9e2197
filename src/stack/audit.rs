//! The load audit: is every library of the stack mapped once, and from the declared installation?

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::elf::{Elf, family};
use super::maps::mappings;
use super::paths::same_file;
use super::{Manifest, folder};
use crate::case::Api;
use crate::product::{self, UCC, UCX};

fn files_of(folder: &Path, name: &str) -> impl Iterator<Item = PathBuf> {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(move |path| family(path) == Some(name))
}

/// The library that loads this family as a plugin.
fn host_of(family: &str) -> Option<&'static str> {
    [(UCC, "libucc"), (UCX, "libucs")].iter().find(|(product, _)| product.has_plugin(family)).map(|(_, host)| *host)
}

fn is_core(family: &str) -> bool {
    product::ALL.iter().any(|it| it.libraries.contains(&family))
}

/// What one process has mapped, and the environment that led there.
#[derive(Default)]
pub struct Mapped {
    files: BTreeMap<String, Vec<PathBuf>>,
    /// Every mapped file, since any may carry a search path.
    all: BTreeSet<PathBuf>,
    /// The names of the files that are mapped as shared memory.
    pub segments: BTreeSet<String>,
    environment: BTreeMap<String, String>,
}

impl Mapped {
    pub fn of_this_process() -> Self {
        let mut mapped = Self::parse(&std::fs::read("/proc/self/maps").unwrap_or_default(), &[]);
        mapped.environment =
            std::env::vars_os().map(|(k, v)| (k.to_string_lossy().into(), v.to_string_lossy().into())).collect();
        mapped
    }

    /// From the contents of `/proc/PID/maps` and `/proc/PID/environ`.
    pub fn parse(maps: &[u8], environ: &[u8]) -> Self {
        let shared = mappings(maps).filter(|it| it.is_shared);
        let segments = shared.filter_map(|it| Some(it.file.file_name()?.to_string_lossy().into())).collect();
        let all = mappings(maps).filter(|it| it.is_executable).map(|it| it.file.into()).collect();
        let variables = String::from_utf8_lossy(environ);
        let environment =
            variables.split('\0').filter_map(|it| it.split_once('=')).map(|(k, v)| (k.into(), v.into())).collect();
        let mut mapped = Mapped { all, segments, environment, ..Mapped::default() };
        for path in &mapped.all {
            if let Some(family) = family(path).filter(|it| is_core(it) || host_of(it).is_some()) {
                let copies = mapped.files.entry(family.into()).or_default();
                if !copies.iter().any(|copy| same_file(copy, path)) {
                    copies.push(path.clone());
                }
            }
        }
        mapped
    }

    pub fn copies(&self, family: &str) -> &[PathBuf] {
        self.files.get(family).map_or(&[], |copies| copies)
    }

    pub fn has_monitor(&self) -> bool {
        self.all.iter().any(|it| it.to_string_lossy().contains(crate::monitor::NAME))
    }

    pub fn plugins(&self) -> impl Iterator<Item = &str> {
        self.all.iter().filter_map(|it| family(it)).filter(|name| product::ALL.iter().any(|it| it.has_plugin(name)))
    }

    /// The file `name`, if it lies beside the mapped library `neighbour`.
    pub fn beside(&self, neighbour: &str, name: &str) -> Option<PathBuf> {
        self.all
            .iter()
            .find(|it| family(it) == Some(neighbour))
            .map(|it| it.with_file_name(name))
            .filter(|it| it.is_file())
    }

    /// The problems, each naming its files and how they came. An empty `manifest` declares whatever is mapped.
    pub fn findings(&self, manifest: &Manifest) -> Vec<String> {
        let mut findings = Vec::new();
        for (name, copies) in &self.files {
            let declared = manifest.libraries.iter().find(|it| family(it) == Some(name));
            let real: Vec<_> = copies.iter().filter(|copy| copies.len() == 1 || !is_wrapper(name, copy)).collect();
            let describe = |path: &Path| format!("\n  {}, {}", path.display(), self.route(path, manifest));
            if real.len() > 1 {
                findings
                    .push(format!("{name} is loaded twice:{}", real.iter().map(|it| describe(it)).collect::<String>()));
            } else if let Some(declared) = declared.filter(|it| !copies.iter().any(|copy| same_file(copy, it))) {
                findings.push(format!("{name} is not the declared one:{}{}", describe(&copies[0]), describe(declared)));
            } else if let Some(host) = host_of(name) {
                let folders = self.plugin_folders(host, manifest);
                let own: Vec<_> = folders.iter().flat_map(|it| files_of(it, name)).collect();
                // An undeclared program may add plugins of its own; only a namesake of an installed one is trouble.
                let is_declared = manifest.libraries.iter().any(|it| family(it) == Some(host));
                if !own.iter().any(|it| same_file(it, &copies[0])) && (is_declared || !own.is_empty()) {
                    let twin = own.first().map_or(format!("\n  none is installed beside {host}"), |it| describe(it));
                    findings.push(format!("{name} comes from outside the installation:{}{twin}", describe(&copies[0])));
                }
            }
        }
        findings
    }

    fn plugin_folders(&self, host: &str, manifest: &Manifest) -> Vec<PathBuf> {
        let name = if host == "libucc" { "ucc" } else { "ucx" };
        self.copies(host)
            .iter()
            .map(|it| folder(it).join(name))
            .chain(manifest.plugin_folders.iter().cloned())
            .collect()
    }

    /// The likeliest way by which the loader came to `path`.
    fn route(&self, path: &Path, manifest: &Manifest) -> String {
        let listed = |variable: &str, target: &Path| {
            let entries = self.environment.get(variable).map_or("", |value| value);
            let separators: &[char] = if variable == "LD_PRELOAD" { &[':', ' '] } else { &[':'] };
            entries.split(separators).any(|entry| same_file(Path::new(entry), target))
        };
        let home = folder(path);
        let installed = |host| self.plugin_folders(host, manifest).iter().any(|it| same_file(it, home));
        if listed("LD_PRELOAD", path) {
            return "through LD_PRELOAD".into();
        }
        if manifest.libraries.iter().any(|it| same_file(it, path)) {
            return "by its explicit path".into();
        }
        if let Some(host) = family(path).and_then(host_of).filter(|host| installed(host)) {
            return format!("from the plugin folder beside {host}");
        }
        if let Some(variable) =
            ["UCX_MODULE_DIR", "UCX_PLUGIN_PATH", "LD_LIBRARY_PATH"].iter().find(|it| listed(it, home))
        {
            return format!("through {variable}");
        }
        let by_search_path = self.all.iter().filter(|it| *it != path).find_map(|carrier| {
            let elf = Elf::read(carrier).ok()?;
            let (tag, _) = [("RUNPATH", &elf.runpath), ("RPATH", &elf.rpath)]
                .into_iter()
                .find(|(_, folders)| folders.iter().any(|it| same_file(it, home)))?;
            elf.needs(family(path)?).map(|_| format!("through the {tag} of {}", carrier.display()))
        });
        by_search_path.unwrap_or("through the system's search path or a compiled-in folder".into())
    }
}

/// A profiling or tracing library that stands in front of the real one is no second copy.
fn is_wrapper(family: &str, path: &Path) -> bool {
    let interface = Api::ALL.map(Api::interface).into_iter().find(|it| it.stems.contains(&family));
    interface.is_some_and(|it| Elf::read(path).is_ok_and(|elf| !elf.exports.contains(it.core_symbol)))
}
