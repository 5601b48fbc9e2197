//! Runs the built binary as a user would.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const COLLCHECK: &str = env!("CARGO_BIN_EXE_collcheck");

pub struct Finished {
    pub status: i32,
    /// Standard output, then standard error.
    pub text: String,
}

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A command that sees none of the caller's settings for collcheck, and that cannot hang a test for ever.
pub fn bounded(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    // In `full`, each of MVAPICH's thousands of known crashes costs a job.
    let seconds = if cfg!(feature = "slow") { "7200" } else { "2400" };
    command.args(["--kill-after=10", seconds]).arg(program).env("UCX_NET_DEVICES", "lo");
    let inherited = std::env::vars_os().map(|(name, _)| name);
    for name in inherited.filter(|name| {
        ["GTEST_", "COLLCHECK_", "CONDA_", "LD_LIBRARY_PATH"].iter().any(|it| name.to_string_lossy().starts_with(it))
    }) {
        command.env_remove(name);
    }
    command
}

pub fn collcheck(arguments: &[&str]) -> Command {
    let mut command = bounded(COLLCHECK);
    command.args(arguments);
    command
}

pub fn finish(command: &mut Command) -> Finished {
    let output = command.output().unwrap();
    Finished {
        status: output.status.code().unwrap_or(-1),
        text: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into(),
    }
}

impl Finished {
    #[track_caller]
    pub fn expect(&self, status: i32, phrases: &[&str]) -> &Self {
        assert_eq!(self.status, status, "{}", self.text);
        phrases.iter().for_each(|phrase| assert!(self.text.contains(phrase), "`{phrase}` is not in:\n{}", self.text));
        self
    }
}
