//! Hosts that are made of namespaces on this machine. `collcheck nodes` runs a command on the first, by [`run_on_nodes`].
//!
//! That process, the keeper, holds the namespaces open, and they go with it. It puts an `ssh` of its own first in `PATH`,
//! so every launcher reaches the other nodes in its usual way.

mod agent;
mod entrance;
mod mounts;
mod network;

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use caps::{CapSet, Capability};
use futures_util::stream::{FuturesUnordered, StreamExt};
use nix::sched::{CloneFlags, unshare};
use nix::sys::prctl;
use nix::sys::signal::Signal;
use nix::unistd::{getegid, geteuid, getppid, sethostname};

pub use self::agent::act_as_ssh;
use self::entrance::Entrance;
use self::network::Switch;
pub use self::network::host_name;
use super::leftovers::{self, Scratch};
use super::processes::{self, Family};
use crate::product;
use crate::protocol::INDEX_VARIABLE;

/// A launcher that sees these would take its hosts from a batch system.
const BATCH_SYSTEMS: [&str; 9] =
    ["SLURM_", "PBS_", "LSB_", "LSF_", "SGE_", "PE_HOSTFILE", "LOADL_", "COBALT_", "FLUX_"];

/// The user stays who they are, since libraries treat root differently. Only the agent needs the powers that are kept.
fn enter_user_namespace() -> Result<()> {
    let (user, group) = (geteuid(), getegid());
    unshare(CloneFlags::CLONE_NEWUSER).context("cannot make a user namespace")?;
    let to_itself = |id: u32| format!("{id} {id} 1");
    let maps =
        [("setgroups", "deny".into()), ("uid_map", to_itself(user.into())), ("gid_map", to_itself(group.into()))];
    for (file, text) in maps {
        fs::write(Path::new("/proc/self").join(file), text).with_context(|| format!("cannot write {file}"))?;
    }
    for power in [Capability::CAP_SYS_ADMIN, Capability::CAP_SYS_CHROOT, Capability::CAP_SYS_PTRACE] {
        [CapSet::Inheritable, CapSet::Ambient].into_iter().try_for_each(|set| caps::raise(None, set, power))?;
    }
    Ok(())
}

/// Leaves this machine's network. Root needs no user namespace for that, and would lose other users' files in one.
fn withdraw() -> Result<()> {
    let (parent, ends_with_parent) = (getppid(), prctl::get_pdeathsig()?.is_some());
    let held = caps::read(None, CapSet::Effective)?;
    if !(held.contains(&Capability::CAP_SYS_ADMIN) && held.contains(&Capability::CAP_NET_ADMIN)) {
        enter_user_namespace()?;
    }
    unshare(CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWNS).context("cannot make a network namespace")?;
    if ends_with_parent {
        // The keeper has to outlive its parent for long enough to end the launcher's daemons.
        prctl::set_pdeathsig(Signal::SIGTERM)?;
        ensure!(getppid() == parent, "the process that asked for the nodes has ended");
    }
    mounts::keep_to_ourselves()
}

/// Leaves this process on the first node, which is why that is made last.
async fn make(count: u32, folder: &Path) -> Result<(Switch, Vec<Entrance>)> {
    withdraw()?;
    mounts::hide_the_outside(folder, &network::hosts_file(count))?;
    let (switch, mut entrances) = (Switch::new().await?, Vec::new());
    for node in (0..count).rev() {
        unshare(entrance::all_kinds()).context("cannot make a node's namespaces")?;
        sethostname(host_name(node)).context("cannot set a host name")?;
        switch.plug_in(node).await?;
        mounts::make_own(folder, node)?;
        entrances.push(Entrance::to_here(folder, &host_name(node))?);
    }
    Ok((switch, entrances))
}

/// Ends all that was started on the nodes, however the keeper itself ends.
struct Reaper;

impl Drop for Reaper {
    fn drop(&mut self) {
        let victims = Family::read().descendants();
        let files = leftovers::shared_files(&victims);
        processes::end(victims);
        files.iter().for_each(|file| drop(fs::remove_file(file)));
    }
}

/// This very build, where the nodes can run it. Its file may have been replaced, or lie hidden in /dev/shm.
fn own_file(outside: Option<PathBuf>, folder: &Path) -> Result<PathBuf> {
    if let Some(file) = outside.filter(|it| it.is_file()) {
        return Ok(file);
    }
    let copy = folder.join("exe");
    fs::copy("/proc/self/exe", &copy).context("cannot copy collcheck's own file").map(|_| copy)
}

fn prepare(command: &mut Command, folder: &Path) -> Result<()> {
    let outer = env::var_os("PATH").unwrap_or("/usr/bin:/bin".into());
    command.env("PATH", env::join_paths([folder.join("bin")].into_iter().chain(env::split_paths(&outer)))?);
    command.env(agent::FOLDER_VARIABLE, folder);
    for (name, _) in env::vars_os() {
        if BATCH_SYSTEMS.iter().any(|it| name.as_encoded_bytes().starts_with(it.as_bytes())) {
            command.env_remove(name);
        }
    }
    for (name, value) in product::on_made_nodes() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    // SAFETY: prctl is async-signal-safe.
    unsafe { command.pre_exec(|| Ok(prctl::set_pdeathsig(Signal::SIGKILL)?)) };
    Ok(())
}

/// Runs `command` on the first of `count` nodes, or else as a worker on each of `workers`. The status is that of the
/// first process to fail.
pub async fn run_on_nodes(count: u32, workers: &[u32], command: &[OsString]) -> Result<u8> {
    let (program, arguments) = command.split_first().context("give a program")?;
    let scratch = Scratch::within(&env::temp_dir())?;
    let folder = scratch.path();
    // The kernel names the file by the mounts that this process is about to leave.
    let outside = env::current_exe().ok();
    let _kept = make(count, folder).await?;
    fs::create_dir(folder.join("bin"))?;
    let own_file = own_file(outside, folder)?;
    symlink(&own_file, folder.join("bin").join(agent::NAME))?;
    processes::adopt_orphans()?;

    let own_name = env::args_os().next().filter(|it| Path::new(it).is_absolute());
    let reachable =
        |word: &OsString| if Some(word) == own_name.as_ref() { own_file.clone().into() } else { word.clone() };
    let (_reaper, mut running) = (Reaper, FuturesUnordered::new());
    for (index, &node) in (0..).zip(if workers.is_empty() { &[0] } else { workers }) {
        let mut command = Command::new(reachable(program));
        prepare(command.args(arguments.iter().map(reachable)), folder)?;
        if !workers.is_empty() {
            let entrance = Entrance::open(folder, &host_name(node))?;
            // SAFETY: entering makes only system calls.
            unsafe { command.env(INDEX_VARIABLE, format!("{index}")).pre_exec(move || entrance.enter()) };
        }
        let child = tokio::process::Command::from(command).spawn();
        let mut child = child.with_context(|| format!("cannot start {}", program.display()))?;
        running.push(async move { (index, child.wait().await) });
    }
    while let Some((index, status)) = running.next().await {
        let (index, status): (u32, ExitStatus) = (index, status?);
        if !status.success() {
            if !workers.is_empty() {
                eprintln!("rank {index} has ended with {status}");
            }
            return Ok(status.code().or(status.signal().map(|it| 128 + it)).unwrap_or(1) as u8);
        }
    }
    Ok(0)
}
