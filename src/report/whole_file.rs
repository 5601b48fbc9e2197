//! Writes a file so that a reader finds all of the new contents or all of the old.

use std::ffi::OsString;
use std::fs::{File, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nix::sys::signal::{SigSet, SigmaskHow, Signal};
use tempfile::NamedTempFile;

/// As in the kernel.
const MOST_LINKS: usize = 40;

/// A device and inode, and a name if those are of the folder in which the file is yet to be made.
pub type Identity = (u64, u64, Option<OsString>);

/// A path that has been found writable, and has not been changed.
pub struct WholeFile {
    path: PathBuf,
    way: Way,
    identity: Option<Identity>,
}

enum Way {
    /// A new file takes this name, to which the path's links lead.
    Rename(PathBuf),
    /// The file has to stay: it has other names, or no new one like it can be made beside it.
    Overwrite,
    /// A pipe, a device or this process's own output.
    Stream(File),
}

pub fn identity(file: &Metadata) -> Identity {
    (file.dev(), file.ino(), None)
}

impl WholeFile {
    pub fn check(path: &Path) -> Result<Self> {
        let (way, identity) = examine(path).with_context(|| {
            format!("cannot write {}; give a file in a writable folder that exists", path.display())
        })?;
        Ok(WholeFile { path: path.into(), way, identity })
    }

    /// A stream has none, since it can take several reports, and holds no earlier one.
    pub(super) fn identity(&self) -> Option<&Identity> {
        self.identity.as_ref()
    }

    pub fn fill(&self, make: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let mut made = Vec::new();
        make(&mut made).with_context(|| self.complaint())?;
        let contents = &made[..];
        let written = match &self.way {
            Way::Stream(file) => { file }.write_all(contents),
            Way::Overwrite => without_signals(|| overwrite(&self.path, contents)),
            Way::Rename(target) => without_signals(|| replace(target, contents)),
        };
        written.with_context(|| self.complaint())
    }

    fn complaint(&self) -> String {
        let is_stale = self.identity.is_some() && self.path.exists();
        format!(
            "cannot write {}{}",
            self.path.display(),
            if is_stale { ", so what it holds is out of date" } else { "" }
        )
    }

    /// Empties the file, for one that is written bit by bit.
    pub(super) fn into_stream(self) -> Result<(PathBuf, File)> {
        let file = match self.way {
            Way::Stream(file) => file,
            _ => File::create(&self.path).with_context(|| self.complaint())?,
        };
        Ok((self.path, file))
    }
}

fn examine(path: &Path) -> io::Result<(Way, Option<Identity>)> {
    let hops = std::iter::successors(Some(path.to_path_buf()), |link| Some(folder(link).join(link.read_link().ok()?)));
    let hops: Vec<_> = hops.take(MOST_LINKS).collect();
    let target = hops.last().map_or(path, PathBuf::as_path);
    let file = match File::options().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            // `file_name` overlooks a final `/` or `/.`.
            let is_last =
                |name: &&std::ffi::OsStr| target.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes());
            let name = target.file_name().filter(is_last).ok_or(error)?;
            without_signals(|| stand_in(target).map(drop))?;
            let home = folder(target).metadata()?;
            return Ok((Way::Rename(target.into()), Some((home.dev(), home.ino(), Some(name.into())))));
        }
        opened => opened?,
    };
    let found = file.metadata()?;
    if !found.is_file() {
        return Ok((Way::Stream(file), None));
    }
    // Output that is redirected to a file shares its position, or the report and the summary would overlap.
    for output in [io::stdout().as_fd(), io::stderr().as_fd()] {
        let output = File::from(output.try_clone_to_owned()?);
        if identity(&output.metadata()?) == identity(&found) {
            return Ok((Way::Stream(output), None));
        }
    }
    let is_descriptor = hops.iter().any(|hop| folder(hop).canonicalize().is_ok_and(|it| it.starts_with("/proc")));
    let is_replaceable = found.nlink() == 1 && !is_descriptor && without_signals(|| stand_in(target).map(drop)).is_ok();
    Ok((if is_replaceable { Way::Rename(target.into()) } else { Way::Overwrite }, Some(identity(&found))))
}

fn folder(file: &Path) -> &Path {
    file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// An empty file beside `target`, with its owner and permissions, or with those of any new file.
fn stand_in(target: &Path) -> io::Result<NamedTempFile> {
    let create = |path: &Path| File::create_new(path);
    let new = tempfile::Builder::new().prefix(".collcheck-").make_in(folder(target), create)?;
    if let Ok(old) = target.metadata() {
        fchown(&new, Some(old.uid()), Some(old.gid()))?;
        new.as_file().set_permissions(Permissions::from_mode(old.mode()))?;
    }
    Ok(new)
}

fn replace(target: &Path, contents: &[u8]) -> io::Result<()> {
    let new = stand_in(target)?;
    new.as_file().write_all(contents)?;
    // A network file system tells of a full disk only now.
    new.as_file().sync_data()?;
    match new.persist(target).map_err(io::Error::from) {
        // Only this tells that the file is itself a mount, as one that is handed to a container is.
        Err(error) if error.kind() == ErrorKind::ResourceBusy => overwrite(target, contents),
        persisted => persisted.map(drop),
    }
}

/// Writes the part that needs new space first, so that a full disk leaves the old contents.
fn overwrite(path: &Path, contents: &[u8]) -> io::Result<()> {
    let file = File::options().write(true).open(path)?;
    let old_length = file.metadata()?.len();
    let (head, tail) = contents.split_at(old_length.min(contents.len() as u64) as usize);
    if let Err(error) = file.write_all_at(tail, old_length) {
        return file.set_len(old_length).and(Err(error));
    }
    file.write_all_at(head, 0)?;
    file.set_len(contents.len() as u64)
}

/// Holds signals back, so that none leaves a temporary file or half of a report.
fn without_signals(work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let mut mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let done = work();
    // The signal of `ulimit -f` would end the process before it can name the file.
    if done.as_ref().is_err_and(|error| error.kind() == ErrorKind::FileTooLarge) {
        mask.add(Signal::SIGXFSZ);
    }
    mask.thread_set_mask()?;
    done
}
