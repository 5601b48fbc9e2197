//! The stack that the user's shell would run, for when no flag names one.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nix::unistd::{AccessFlags, access};

use super::locate::{accept, assemble, file_under, library_folders, library_in};
use super::same_file;
use super::{Library, Stack, elf, folder};
use crate::case::Api;
use crate::product::Interface;

const SYSTEM: [&str; 2] = ["/usr/local", "/usr"];
/// As in the kernel.
const MOST_LINKS: usize = 40;

/// The first of these that has any library is tested alone, since libraries of two installations need not fit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Shell,
    Conda,
    System,
}

struct Candidate {
    file: PathBuf,
    origin: String,
    staged: bool,
    /// `None` for one that the shell would not get to.
    source: Option<Source>,
}

fn search_path(variable: &str) -> Vec<PathBuf> {
    let listed = env::var_os(variable).filter(|it| !it.is_empty());
    // An empty entry stands for the current folder.
    listed.iter().flat_map(env::split_paths).map(|entry| Path::new(".").join(entry)).collect()
}

fn on_path(program: &str) -> impl Iterator<Item = PathBuf> {
    let files = search_path("PATH").into_iter().map(move |folder| folder.join(program));
    files.filter(|file| file.is_file() && access(file, AccessFlags::X_OK).is_ok())
}

/// A folder further down, such as Fedora's `/usr/lib64/mpich/lib`, is a module's.
fn is_of_system(library: &Path) -> bool {
    let file = library.canonicalize().unwrap_or_default();
    let prefixes = SYSTEM.iter().chain(&["/"]).map(Path::new);
    prefixes.flat_map(library_folders).any(|it| same_file(&it, folder(&file)))
}

/// A staging tree below the prefix is another installation.
fn installed_in(prefix: &Path, wanted: &Interface) -> Option<PathBuf> {
    file_under(prefix, wanted).filter(|(_, staged)| !staged).map(|(file, _)| file)
}

/// The library that is installed with `program`: beside the file itself, or else beside a link on the way to it.
fn installed_with(program: &Path, wanted: &Interface) -> Option<PathBuf> {
    let hops =
        std::iter::successors(Some(program.to_path_buf()), |link| Some(folder(link).join(link.read_link().ok()?)));
    let hops: Vec<_> = hops.take(MOST_LINKS).collect();
    hops.iter().rev().find_map(|hop| installed_in(folder(hop).canonicalize().ok()?.parent()?, wanted))
}

/// The shell's `mpiexec`, for a library on `LD_LIBRARY_PATH`, unless it is installed with an MPI of its own.
pub fn lone_launcher(libmpi: &Path) -> Option<PathBuf> {
    let (mpi, listed) = (Api::Mpi.interface(), search_path("LD_LIBRARY_PATH"));
    listed.iter().filter_map(|folder| library_in(folder, mpi)).find(|file| same_file(file, libmpi))?;
    std::path::absolute(on_path(mpi.program).next().filter(|it| installed_with(it, mpi).is_none())?).ok()
}

fn of_shell(wanted: &Interface) -> Vec<Candidate> {
    let mut found = Vec::new();
    for (index, program) in on_path(wanted.program).enumerate() {
        let file = installed_with(&program, wanted).filter(|file| !is_of_system(file));
        let (origin, source) = (format!("{} on PATH", program.display()), (index == 0).then_some(Source::Shell));
        found.extend(file.map(|file| Candidate { file, origin, staged: false, source }));
    }
    let listed =
        search_path("LD_LIBRARY_PATH").into_iter().filter_map(|it| library_in(&it.canonicalize().ok()?, wanted));
    found.extend(listed.filter(|file| !is_of_system(file)).map(|file| {
        // The loader too goes on past a library for another processor.
        let source = (!elf::is_foreign(&file)).then_some(Source::Shell);
        Candidate { file, origin: "LD_LIBRARY_PATH".into(), staged: false, source }
    }));
    found
}

/// The prefixes in which the shell's libraries lie, which supply those that it does not lead to itself.
fn homes(of_shell: &[Vec<Candidate>]) -> Vec<PathBuf> {
    let chosen = of_shell.iter().filter_map(|all| all.iter().find(|it| it.source.is_some()));
    let folders = chosen.flat_map(|it| it.file.ancestors()).filter(|it| it.ends_with("lib") || it.ends_with("lib64"));
    folders.map(|it| folder(it).into()).collect()
}

pub fn discover() -> Result<Stack> {
    let wanted = Api::ALL.map(Api::interface);
    let mut candidates = wanted.map(of_shell);
    let homes =
        homes(&candidates).into_iter().map(|it| (Source::Shell, format!("the same prefix, {}", it.display()), it));
    let conda = env::var_os("CONDA_PREFIX").filter(|it| !it.is_empty());
    let roots = homes
        .chain(conda.map(|it| (Source::Conda, "CONDA_PREFIX".into(), it.into())))
        .chain(SYSTEM.map(|it| (Source::System, "the system".into(), it.into())));
    for (source, origin, root) in roots {
        for (found, wanted) in candidates.iter_mut().zip(wanted) {
            let candidate = |(file, staged)| Candidate { file, origin: origin.clone(), staged, source: Some(source) };
            found.extend(
                file_under(&root, wanted).filter(|(_, staged)| !staged || source != Source::Shell).map(candidate),
            );
        }
    }
    let source = candidates.iter().flatten().filter_map(|it| it.source).min().context(
        "found no UCX, UCC or MPI through PATH, LD_LIBRARY_PATH, CONDA_PREFIX or the system; point --prefix at one",
    )?;
    let [ucp, ucc, mpi] = [0, 1, 2].map(|index| {
        let chosen = candidates[index].iter().find(|it| it.source == Some(source));
        chosen.map(|it| accept(&it.file, wanted[index], &it.origin, it.staged)).transpose()
    });
    let mut stack = assemble(ucp?, ucc?, mpi?)?;
    name_the_rest(&mut stack, &candidates);
    Ok(stack)
}

/// Each of `candidates` that is not `chosen`, once.
fn passed_over(candidates: &[Candidate], chosen: Option<&Library>) -> Vec<String> {
    let is_new = |(index, it): &(usize, &Candidate)| {
        let earlier = candidates[..*index].iter().map(|it| &it.file);
        !earlier.chain(chosen.map(|it| &it.path)).any(|file| same_file(file, &it.file))
    };
    let rest = candidates.iter().enumerate().filter(is_new);
    rest.map(|(_, it)| format!("{} from {}", it.file.display(), it.origin)).collect()
}

/// A run may show only one library, so each also names those of a kind that the stack has none of.
fn name_the_rest(stack: &mut Stack, candidates: &[Vec<Candidate>; 3]) {
    let libraries = [stack.ucx.as_mut().map(|it| &mut it.ucp), stack.ucc.as_mut(), stack.mpi.as_mut()];
    let absent = libraries.iter().zip(candidates).filter(|(library, _)| library.is_none());
    stack.left_out = absent.flat_map(|(_, candidates)| passed_over(candidates, None)).collect();
    for (library, candidates) in libraries.into_iter().zip(candidates) {
        let Some(library) = library else { continue };
        let rest = [passed_over(candidates, Some(library)), stack.left_out.clone()].concat();
        if !rest.is_empty() {
            library.origin += &format!("; passed over {}", rest.join(", "));
        }
    }
}
