//! From flags and variables to the files of a stack.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use lddtree::ld_so_conf::parse_ld_so_conf;

use super::elf::{self, Elf};
use super::{Library, Stack, Ucx, folder};
use crate::case::Api;
use crate::product::{self, Interface};

const BUILD_FOLDERS: [&str; 5] = [".libs", "src/.libs", "src/ucp/.libs", "ompi/.libs", "lib/.libs"];

pub fn library_in(folder: &Path, wanted: &Interface) -> Option<PathBuf> {
    wanted.stems.iter().find_map(|stem| file_in(folder, stem))
}

pub fn assemble(ucp: Option<Library>, ucc: Option<Library>, mpi: Option<Library>) -> Result<Stack> {
    let ucp = ucp.or_else(|| {
        let ucs = dependency(&ucc.as_ref()?.path, "libucs")?;
        let origin = "where the system loader takes it for libucc".into();
        Some(Library { path: sibling(&ucs, "ucp")?, origin, dependency: true, staged: false })
    });
    Ok(Stack { ucx: ucp.map(complete_ucx).transpose()?, ucc, mpi, ..Stack::default() })
}

pub fn find_explicit(path: &Path, wanted: &Interface) -> Result<Library> {
    let origin = format!("--{} {}", wanted.api.role(), path.display());
    ensure!(path.exists(), "{origin}: no such file or folder; give a prefix, a library folder, a build tree or a file");
    if path.is_dir() {
        let missing =
            || format!("{origin}: no {}.so is there; give a prefix, a library folder or the file", wanted.stems[0]);
        return find_under(path, wanted, &origin).with_context(missing)?;
    }
    let part_of_ucx =
        wanted.api == Api::Ucp && elf::family(path).is_some_and(|it| ["libucs", "libuct", "libucm"].contains(&it));
    let file = if part_of_ucx { sibling(path, "ucp").unwrap_or(path.into()) } else { path.into() };
    accept(&file, wanted, &origin, false)
}

pub fn find_under(root: &Path, wanted: &Interface, origin: &str) -> Option<Result<Library>> {
    file_under(root, wanted).map(|(file, staged)| accept(&file, wanted, origin, staged))
}

/// The library's file, and whether it lies in a staging tree.
pub fn file_under(root: &Path, wanted: &Interface) -> Option<(PathBuf, bool)> {
    let subfolders = |folder: PathBuf| {
        let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.sort();
        paths
    };
    let staged = ["usr", "usr/local"].map(|it| root.join(it)).into_iter().chain(subfolders(root.join("opt")));
    std::iter::once(root.to_path_buf()).chain(staged).find_map(|prefix| {
        let plain = library_folders(&prefix);
        let per_mpi = plain.iter().flat_map(|it| ["openmpi/lib", "mpich/lib", "release"].map(|mpi| it.join(mpi)));
        let folders =
            [vec![prefix.clone()], plain.clone(), per_mpi.collect(), BUILD_FOLDERS.map(|it| prefix.join(it)).into()];
        let file = folders.iter().flatten().find_map(|folder| library_in(folder, wanted))?;
        Some((file, prefix != root && root != Path::new("/")))
    })
}

pub fn library_folders(prefix: &Path) -> Vec<PathBuf> {
    [&format!("lib/{}-linux-gnu", elf::ARCHITECTURE), "lib64", "lib"].map(|it| prefix.join(it)).into()
}

/// `stem.so.N` if it is there, since run-time packages have no `stem.so`. Of several the highest N wins, which
/// on Debian 13 is Open MPI's `libmpi.so.40` beside MPICH's `libmpi.so.12`.
fn file_in(folder: &Path, stem: &str) -> Option<PathBuf> {
    let files = folder.read_dir().ok()?.flatten().filter_map(|entry| {
        let version = entry.file_name().to_str()?.strip_prefix(stem)?.strip_prefix(".so")?.to_owned();
        let numbers: Vec<u32> = version.split('.').skip(1).map(|it| it.parse().ok()).collect::<Option<_>>()?;
        let plain = (version.is_empty() || version.starts_with('.')) && entry.path().is_file();
        plain.then(|| (Reverse(numbers.first().copied()), numbers.len(), entry.path()))
    });
    files.min().map(|(_, _, path)| path)
}

pub fn accept(file: &Path, wanted: &Interface, origin: &str, staged: bool) -> Result<Library> {
    // A library looks for its plugins beside the name that it was opened by.
    let beside_plugins =
        product::of_api(wanted.api).flat_map(|it| it.plugin_folders).any(|it| folder(file).join(it).is_dir());
    let path = if beside_plugins { std::path::absolute(file)? } else { file.canonicalize()? };
    let elf = Elf::read(&path).with_context(|| origin.to_owned())?;
    let wraps = || wanted.stems.iter().any(|stem| elf.needs(stem).is_some());
    if !elf.exports.contains(wanted.entry) && !wraps() {
        bail!("{origin}: {} does not export {}; give {}.so", path.display(), wanted.entry, wanted.stems[0]);
    }
    Ok(Library { path, origin: origin.into(), dependency: false, staged })
}

/// Another library of the same UCX: in the same folder, or in its own folder of a build tree.
fn sibling(library: &Path, part: &str) -> Option<PathBuf> {
    let in_build_tree = library.ancestors().nth(3).map(|source| source.join(part).join(".libs"));
    std::iter::once(folder(library).into()).chain(in_build_tree).find_map(|it| file_in(&it, &format!("lib{part}")))
}

fn complete_ucx(ucp: Library) -> Result<Ucx> {
    let part = |part: &str, needed_by: &Path| {
        let found = sibling(&ucp.path, part).or_else(|| dependency(needed_by, &format!("lib{part}")));
        let path =
            found.with_context(|| format!("{}: lib{part}.so is missing beside {}", ucp.origin, ucp.path.display()))?;
        Elf::read(&path).map(|_| path)
    };
    let ucs = part("ucs", &ucp.path)?;
    Ok(Ucx { uct: part("uct", &ucp.path)?, ucm: part("ucm", &ucs)?, ucs, ucp })
}

/// The file that the system loader would take for the dependency `stem` of `library`.
pub fn dependency(library: &Path, stem: &str) -> Option<PathBuf> {
    let elf = Elf::read(library).ok()?;
    let name = elf.needs(stem)?;
    let from_variable: Vec<_> = env::var_os("LD_LIBRARY_PATH").iter().flat_map(env::split_paths).collect();
    let rpath = if elf.runpath.is_empty() { elf.rpath.clone() } else { vec![] };
    let system = ["/usr/local", "/usr"].iter().flat_map(|prefix| library_folders(Path::new(prefix)));
    let configured = parse_ld_so_conf("/etc/ld.so.conf", "/").into_iter().flatten().map(PathBuf::from);
    let folders = rpath.into_iter().chain(from_variable).chain(elf.runpath.clone()).chain(configured).chain(system);
    folders.map(|folder| folder.join(name)).find(|file| file.is_file())?.canonicalize().ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_highest_soname_wins() {
        let folder = tempfile::tempdir().unwrap();
        for suffix in ["", ".9", ".12", ".40", ".40.3.1", ".41.bak"] {
            std::fs::write(folder.path().join(format!("libmpi.so{suffix}")), "").unwrap();
        }
        assert_eq!(super::file_in(folder.path(), "libmpi"), Some(folder.path().join("libmpi.so.40")));
    }
}
