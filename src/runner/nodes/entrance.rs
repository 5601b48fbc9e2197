//! The way onto one node.

use std::ffi::CString;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::{env, io};

use anyhow::{Context, Result};
use nix::sched::{CloneFlags, setns};
use nix::unistd::{chdir, chroot, fchdir};

/// What each node has of its own. Libraries take the host name, the boot id or the IPC namespace for a host's identity.
const KINDS: [(&str, CloneFlags); 4] = [
    ("net", CloneFlags::CLONE_NEWNET),
    ("uts", CloneFlags::CLONE_NEWUTS),
    ("ipc", CloneFlags::CLONE_NEWIPC),
    ("mnt", CloneFlags::CLONE_NEWNS),
];

pub fn all_kinds() -> CloneFlags {
    KINDS.iter().map(|(_, flag)| *flag).collect()
}

pub struct Entrance {
    namespaces: Vec<File>,
    /// Entering a mount namespace forgets a chroot and the working directory.
    root: File,
    directory: CString,
}

impl Entrance {
    fn through(namespaces: &Path, root: &Path) -> io::Result<Self> {
        Ok(Entrance {
            namespaces: KINDS.iter().map(|(name, _)| File::open(namespaces.join(name))).collect::<Result<_, _>>()?,
            root: File::open(root)?,
            directory: CString::new(env::current_dir().unwrap_or("/".into()).into_os_string().into_vec())?,
        })
    }

    /// To where this process is now. For as long as it is kept, other processes find it in `folder`.
    pub fn to_here(folder: &Path, host: &str) -> Result<Self> {
        let (entrance, links) = (Self::through(Path::new("/proc/self/ns"), Path::new("/"))?, folder.join(host));
        fs::create_dir(&links)?;
        let names = KINDS.iter().map(|(name, _)| *name);
        for (name, file) in names.zip(&entrance.namespaces).chain([("root", &entrance.root)]) {
            symlink(format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()), links.join(name))?;
        }
        Ok(entrance)
    }

    pub fn open(folder: &Path, host: &str) -> Result<Self> {
        let links = folder.join(host);
        Self::through(&links, &links.join("root")).with_context(|| format!("cannot reach a node named `{host}`"))
    }

    /// It allocates nothing, so it may run between fork and exec.
    pub fn enter(&self) -> io::Result<()> {
        self.namespaces.iter().zip(KINDS).try_for_each(|(file, (_, kind))| setns(file, kind))?;
        fchdir(&self.root).and_then(|()| chroot(c"."))?;
        // Like ssh, it starts elsewhere if it must.
        let _ = chdir(&*self.directory);
        Ok(())
    }
}
