//! The files in which a made node differs from this machine.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::Path;

use anyhow::{Context, Result};
use nix::mount::{MsFlags, mount};

use crate::protocol::SHM;
use crate::stack::host::BOOT_ID;

/// RDMA cards and the name cache are no part of a network namespace, and would carry traffic off the machine.
const WAYS_OUT: [&str; 2] = ["/dev/infiniband", "/var/run/nscd"];
const NOTHING: Option<&Path> = None;

fn fresh(kind: &str, target: &str, flags: MsFlags) -> Result<()> {
    mount(Some(kind), target, Some(kind), flags | MsFlags::MS_NOSUID | MsFlags::MS_NODEV, NOTHING)
        .with_context(|| format!("cannot mount {target}"))
}

fn bind(source: &Path, target: &Path) -> Result<()> {
    mount(Some(source), target, NOTHING, MsFlags::MS_BIND | MsFlags::MS_REC, NOTHING)
        .with_context(|| format!("cannot mount over {}", target.display()))
}

fn replace(target: &str, file: &Path, text: &str) -> Result<()> {
    fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))?;
    bind(file, Path::new(target))
}

/// The machine's later mounts still arrive, and none of ours goes back.
pub fn keep_to_ourselves() -> Result<()> {
    mount(NOTHING, "/", NOTHING, MsFlags::MS_SLAVE | MsFlags::MS_REC, NOTHING).context("cannot make the mounts private")
}

/// What all nodes have in common.
pub fn hide_the_outside(folder: &Path, hosts: &str) -> Result<()> {
    WAYS_OUT.iter().filter(|it| Path::new(it).is_dir()).try_for_each(|it| fresh("tmpfs", it, MsFlags::empty()))?;
    replace("/etc/hosts", &folder.join("hosts"), hosts)
}

pub fn make_own(folder: &Path, node: u32) -> Result<()> {
    // It lists the network devices of the namespace in which it was mounted.
    fresh("sysfs", "/sys", MsFlags::MS_RDONLY | MsFlags::MS_NOEXEC)?;
    let boot_id = fs::read_to_string("/proc/sys/kernel/random/uuid")?;
    replace(BOOT_ID, &folder.join(format!("boot_id{node}")), &boot_id)?;

    // Libraries keep their segments at the top. A folder may hold the stack, or be TMPDIR.
    let outer = File::open(SHM)?;
    fresh("tmpfs", SHM, MsFlags::empty())?;
    let entries = fs::read_dir(format!("/proc/self/fd/{}", outer.as_raw_fd()))?.flatten();
    for entry in entries.filter(|it| it.file_type().is_ok_and(|it| it.is_dir())) {
        let target = Path::new(SHM).join(entry.file_name());
        fs::create_dir(&target)?;
        // That of another job may be gone by now.
        let _ = bind(&entry.path(), &target);
    }
    Ok(())
}
