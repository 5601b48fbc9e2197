//! Clears away what a killed job leaves: folders, files in /dev/shm and System V segments.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use nix::unistd::Pid;
use tempfile::TempDir;

const PREFIX: &str = "collcheck-job-";
pub const SHM: &str = "/dev/shm";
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

/// Removes the scratch folders of runs that were killed.
pub fn clear_stale() {
    let entries = [std::env::temp_dir(), SHM.into()].into_iter().flat_map(fs::read_dir).flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)) {
        let age = entry.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        if age > Some(LEAST_STALE_AGE) && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// The files in /dev/shm that these processes have mapped or open, and that their libraries would have removed.
pub fn shared_files(processes: &[Pid]) -> BTreeSet<PathBuf> {
    let mut files = BTreeSet::new();
    for pid in processes {
        let maps = fs::read_to_string(format!("/proc/{pid}/maps")).unwrap_or_default();
        files.extend(maps.lines().filter_map(|line| Some(PathBuf::from(&line[line.find('/')?..]))));
        files.extend(
            fs::read_dir(format!("/proc/{pid}/fd"))
                .into_iter()
                .flatten()
                .flatten()
                .flat_map(|it| fs::read_link(it.path())),
        );
    }
    let of_a_library =
        |name: &str| ["ucx_shm_", "mpich_", "sm_segment", "vader_segment", "psm"].iter().any(|it| name.starts_with(it));
    files.retain(|file| {
        file.parent() == Some(Path::new(SHM)) && file.file_name().is_some_and(|it| of_a_library(&it.to_string_lossy()))
    });
    files
}

/// Removes the segments that these ended processes created and nobody has attached.
pub fn remove_segments(creators: &[Pid]) {
    for line in fs::read_to_string("/proc/sysvipc/shm").unwrap_or_default().lines() {
        let fields: Vec<i64> = line.split_whitespace().map_while(|field| field.parse().ok()).collect();
        if let [_key, id, _mode, _size, creator, _last, 0, ..] = fields[..]
            && creators.contains(&Pid::from_raw(creator as i32))
        {
            // SAFETY: IPC_RMID takes no buffer.
            unsafe { libc::shmctl(id as i32, libc::IPC_RMID, std::ptr::null_mut()) };
        }
    }
}
