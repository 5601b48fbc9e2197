//! Clears away what a killed job leaves: folders, files in /dev/shm and System V segments.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use nix::unistd::{Pid, geteuid};
use procfs::{Current, SharedMemorySegments};
use tempfile::TempDir;

use crate::product;
use crate::protocol::SHM;
use crate::stack::maps::mappings;

const PREFIX: &str = "collcheck-job-";
/// A younger folder may belong to a run that is about to lock it.
const LEAST_STALE_AGE: Duration = Duration::from_millis(500);

/// A temporary folder that is locked while its owner lives, which tells it from one that a killed run has left.
pub struct Scratch {
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    pub fn within(parent: &Path) -> Result<Self> {
        let create = || {
            let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
            let lock = File::open(folder.path())?;
            lock.lock().map(|()| Scratch { folder, _lock: lock })
        };
        create()
            .with_context(|| format!("cannot make a folder in {}; point TMPDIR at a writable one", parent.display()))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove_adopted(self.path());
    }
}

fn remove_adopted(folder: &Path) {
    let targets = fs::read_dir(folder).into_iter().flatten().flatten().flat_map(|it| fs::read_link(it.path()));
    targets.filter(|file| is_of_a_library(file)).for_each(|file| drop(fs::remove_file(file)));
}

/// Whether a library made `file` outside the job's folders, and removes it only on a clean exit.
fn is_of_a_library(file: &Path) -> bool {
    let starts_so = |front: &&str| {
        file.parent() == Path::new(front).parent() && file.as_os_str().as_encoded_bytes().starts_with(front.as_bytes())
    };
    product::ALL.iter().flat_map(|it| it.leftovers).any(starts_so)
}

/// Removes the scratch folders of runs that were killed.
pub fn clear_stale() {
    let entries = [std::env::temp_dir(), SHM.into()].into_iter().flat_map(fs::read_dir).flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)) {
        let own = entry.metadata().ok().filter(|it| it.is_dir() && it.uid() == geteuid().as_raw());
        let age = own.and_then(|it| it.modified().ok()?.elapsed().ok());
        if age > Some(LEAST_STALE_AGE) && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok()) {
            remove_adopted(&entry.path());
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// The files that these processes use, and that their libraries would remove on a clean exit.
pub fn shared_files(processes: &[Pid]) -> BTreeSet<PathBuf> {
    let mut files = BTreeSet::new();
    for pid in processes {
        let maps = fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
        files.extend(mappings(&maps).map(|it| it.file.to_path_buf()));
        files.extend(
            fs::read_dir(format!("/proc/{pid}/fd"))
                .into_iter()
                .flatten()
                .flatten()
                .flat_map(|it| fs::read_link(it.path())),
        );
    }
    files.retain(|file| is_of_a_library(file));
    files
}

/// Removes the segments that these ended processes created and nobody has attached.
pub fn remove_segments(creators: &[Pid]) {
    for segment in SharedMemorySegments::current().iter().flat_map(|all| &all.0) {
        if segment.nattch == 0 && creators.contains(&Pid::from_raw(segment.cpid)) {
            // SAFETY: IPC_RMID takes no buffer.
            unsafe { libc::shmctl(segment.shmid as i32, libc::IPC_RMID, std::ptr::null_mut()) };
        }
    }
}
