//! The flags that show what ranks print, and put them under a tool.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use nix::unistd::{AccessFlags, access};

use crate::runner::Debugging;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Debugging")]
pub struct DebugArgs {
    /// Keep each rank's whole output in a file of its own, below this folder
    #[arg(long, value_name = "DIR")]
    logs: Option<PathBuf>,
    /// Show that output as it comes. Without --logs, UCX_LOG_LEVEL or UCC_LOG_LEVEL turns this on
    #[arg(long)]
    nocapture: bool,
    /// Start each rank under this, as in 'valgrind -q --error-exitcode=9'. It has to exit 0, and time-outs are tenfold
    #[arg(long, value_name = "COMMAND")]
    pub wrap: Option<String>,
}

/// Each part of UCC has a level of its own too, such as `UCC_TL_UCP_LOG_LEVEL`.
fn is_a_log_asked_for() -> bool {
    env::vars_os().filter(|(_, value)| !value.is_empty()).any(|(name, _)| {
        let name = name.to_string_lossy();
        (name.starts_with("UCX_") || name.starts_with("UCC_")) && name.ends_with("_LOG_LEVEL")
    })
}

fn can_be_started(program: &str) -> bool {
    let is_program = |path: &Path| path.is_file() && access(path, AccessFlags::X_OK).is_ok();
    if program.contains('/') {
        return is_program(Path::new(program));
    }
    env::split_paths(&env::var_os("PATH").unwrap_or("/usr/bin:/bin".into())).any(|it| is_program(&it.join(program)))
}

impl DebugArgs {
    /// Other machines may have a wrapper that this one lacks.
    fn wrapper(&self, runs_here: bool) -> Result<Vec<String>> {
        let Some(command) = &self.wrap else { return Ok(Vec::new()) };
        let words = shlex::split(command).with_context(|| format!("--wrap: a quote is not closed in `{command}`"))?;
        let program = words.first().context("--wrap needs a command, such as 'valgrind -q --error-exitcode=9'")?;
        let advice = if program.contains('=') {
            "no shell reads it, so put `env` in front"
        } else {
            "install it, or give its path"
        };
        ensure!(!runs_here || can_be_started(program), "--wrap: there is no program `{program}`; {advice}");
        Ok(words)
    }

    pub fn read(&self, runs_here: bool) -> Result<Debugging> {
        Ok(Debugging {
            logs: self.logs.clone(),
            echo: self.nocapture || (self.logs.is_none() && is_a_log_asked_for()),
            wrapper: self.wrapper(runs_here)?,
            ..Debugging::default()
        })
    }
}
