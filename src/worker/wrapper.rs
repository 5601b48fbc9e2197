//! Stands between the launcher and a wrapper, so that what the wrapper prints and how it ends are known by rank.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use nix::errno::Errno;
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::{Signal, killpg};
use nix::sys::socket::{MsgFlags, recv};
use nix::unistd::Pid;

use super::link::Link;
use crate::evidence::Exit;
use crate::protocol::{Channel, INDEX_VARIABLE, Order, Reply};
use crate::stack::settings::heap_checks;

/// For the wrapper's own use, as in a file's name.
const RANK_VARIABLE: &str = "COLLCHECK_RANK";

/// Keeps valgrind from blaming a library for collcheck's ways. The file has to stay open, and no other wrapper minds it.
fn brief_valgrind(command: &mut Command) -> Result<File> {
    let mut file = File::from(memfd_create("collcheck-suppressions", MFdFlags::MFD_CLOEXEC)?);
    file.write_all(include_bytes!("valgrind.supp"))?;
    let mut options = OsString::from(format!("--suppressions=/proc/{}/fd/{} ", std::process::id(), file.as_raw_fd()));
    options.extend(env::var_os("VALGRIND_OPTS"));
    command.env("VALGRIND_OPTS", options);
    Ok(file)
}

/// The heap checks go in front of the wrapper. valgrind, for one, would lose a worker that started itself again.
pub fn run(index: u32, add_heap_checks: bool) -> Result<ExitCode> {
    let link = Link::connect(index, Channel::Wrapper)?;
    Link::connect(index, Channel::WrapperOutput)?.become_output()?;
    let Order::Wrap(words) = link.receive() else { bail!("the supervisor named no wrapper") };
    let (program, arguments) = words.split_first().context("the wrapper is empty")?;
    let mut command = Command::new(program);
    command.args(arguments).args(env::args_os().next()).arg("worker").process_group(0);
    command.envs([INDEX_VARIABLE, RANK_VARIABLE].map(|name| (name, index.to_string())));
    command.envs(if add_heap_checks { heap_checks() } else { Vec::new() });
    let _suppressions = brief_valgrind(&mut command)?;
    // SAFETY: prctl is async-signal-safe.
    unsafe { command.pre_exec(|| Ok(set_pdeathsig(Signal::SIGKILL)?)) };
    // This process has to outlive a supervisor that is killed, to end what the wrapper has started.
    set_pdeathsig(None)?;
    let mut wrapper = command.spawn().with_context(|| format!("cannot start {program}"))?;
    let group = Pid::from_raw(wrapper.id() as i32);
    std::thread::scope(|scope| {
        std::thread::Builder::new().spawn_scoped(scope, || {
            let mut peeks = std::iter::repeat_with(|| recv(link.as_fd().as_raw_fd(), &mut [0], MsgFlags::MSG_PEEK));
            let is_dismissed = peeks.find(|it| *it != Err(Errno::EINTR)) == Some(Ok(1));
            if !is_dismissed {
                let _ = killpg(group, Signal::SIGKILL);
            }
        })?;
        let status = wrapper.wait()?;
        let exit = status.signal().map_or(Exit::Status(status.code().unwrap_or(-1)), Exit::Signal);
        let _ = link.try_send(&Reply::WrapperEnded(exit));
        Ok(ExitCode::SUCCESS)
    })
}
