//! The `ssh` of made nodes, which is a link to this binary.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::entrance::Entrance;

pub const NAME: &str = "ssh";
pub const FOLDER_VARIABLE: &str = "COLLCHECK_NODES_FOLDER";

/// If this process was started under that name it becomes the remote command, and so returns only an error.
pub fn act_as_ssh() -> Result<()> {
    let mut words = env::args_os();
    let is_agent = words.next().is_some_and(|it| Path::new(&it).file_name() == Some(NAME.as_ref()));
    let Some(folder) = env::var_os(FOLDER_VARIABLE).filter(|_| is_agent) else { return Ok(()) };
    // The flags that launchers give take no value.
    let mut words = words.skip_while(|word| word.as_encoded_bytes().starts_with(b"-"));
    let host = words.next().context("usage: ssh NODE COMMAND")?;
    Entrance::open(Path::new(&folder), &host.to_string_lossy())?.enter().context("cannot enter the node")?;
    let command: Vec<OsString> = words.collect();
    Err(Command::new("/bin/sh").arg("-c").arg(command.join(OsStr::new(" "))).exec()).context("cannot start /bin/sh")
}
