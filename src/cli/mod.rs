//! From flags and variables to settings, with a file for each subcommand.

mod bench;
mod bisect;
mod debug_args;
mod gtest;
mod gtest_values;
mod inspect;
mod list;
mod matrix;
mod oracle_speed;
mod output;
mod report;
mod repro;
mod rerun;
mod run;
mod select_args;
mod shrink;
mod signals;
mod stack_args;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use output::{CANNOT_RUN, SUCCESS, complain, print_with};
use signals::{block_on, until_signal};
use stack_args::duration;

/// Tests an installed UCX, UCC or MPI, and says what exactly is wrong with it.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, args_override_self = true, max_term_width = 120)]
#[command(
    after_help = "Exit status: 0 nothing failed, 1 a case failed, 2 the run could not start, 128 + N after signal N."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Run cases (the default)
    Run(Box<run::Args>),
    /// Print one case name a line
    List(list::Args),
    /// Show what would load, with versions, build options and findings
    Inspect(inspect::Args),
    /// Watch a program and its children for mixed installations and misused UCX workers
    Audit {
        /// End the program after this long
        #[arg(long, value_name = "SECONDS", value_parser = duration)]
        timeout: Option<Duration>,
        program: OsString,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Find the smallest case that fails in the same way
    Shrink(shrink::Args),
    /// Print a case as a standalone C program, or as a bug report
    Repro(repro::Args),
    /// Run a program on the first of several hosts, node1 and so on, that are made on this machine
    Nodes {
        #[arg(long, hide = true)]
        workers: Vec<u32>,
        #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(crate::case::MAX_RANKS)))]
        count: u32,
        #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
        command: Vec<OsString>,
    },
    /// Try several builds of UCX, UCC and MPI, alone or on each other
    Matrix(Box<matrix::Args>),
    /// Measure latency and bandwidth by message size
    Bench(Box<bench::Args>),
    /// Merge results files, and make reports from them
    Report(report::Args),
    /// Show what broke, slowed down, was fixed or stopped running between two results files
    Diff { old: PathBuf, new: PathBuf },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
    #[command(hide = true)]
    Worker {
        #[arg(long)]
        add_heap_checks: bool,
        #[arg(long)]
        start_wrapper: bool,
    },
    #[command(hide = true)]
    OracleSpeed,
}

pub fn main() -> ExitCode {
    if let Err(error) = crate::runner::act_as_ssh() {
        return complain(&error).into();
    }
    let cli = match parse() {
        Ok(cli) => cli,
        Err(status) => return status.into(),
    };
    let status = match cli.command.unwrap_or(Command::Run(Box::new(cli.run))) {
        Command::Worker { add_heap_checks, start_wrapper } => {
            return crate::worker::main(add_heap_checks, start_wrapper).unwrap_or_else(|error| complain(&error).into());
        }
        Command::Run(args) if args.bisect => Ok(bisect::status(block_on(run::run(*args)))),
        Command::Run(args) => block_on(run::run(*args)),
        Command::List(args) => until_signal(list::list(args)),
        Command::Inspect(args) => until_signal(inspect::inspect(args)),
        Command::Audit { timeout, program, arguments } => {
            until_signal(crate::runner::audit_program(&program, &arguments, timeout))
        }
        Command::Nodes { workers, count, command } => {
            until_signal(crate::runner::run_on_nodes(count, &workers, &command))
        }
        Command::Shrink(args) => until_signal(shrink::shrink(args)),
        Command::Repro(args) => until_signal(repro::repro(args)),
        Command::Matrix(args) => until_signal(matrix::matrix(*args)),
        Command::Bench(args) => until_signal(bench::bench(*args)),
        Command::Report(args) => report::report(args),
        Command::Diff { old, new } => report::diff(&old, &new),
        Command::Completions { shell } => {
            print_with(|out| clap_complete::Generator::try_generate(&shell, &built_command(), out))
        }
        Command::OracleSpeed => oracle_speed::measure(),
        Command::Man => print_with(|out| clap_mangen::Man::new(Cli::command()).render(out)),
    };
    status.unwrap_or_else(|error| complain(&error)).into()
}

/// `Err` is the exit status, after help or a complaint.
fn parse() -> Result<Cli, u8> {
    let words = Vec::from_iter(std::env::args_os());
    // The words of these belong to another program.
    let is_ours = words.get(1).is_none_or(|first| !["audit", "nodes", "worker"].iter().any(|it| first == it));
    let is_bisecting = is_ours && words.iter().any(|word| word.as_encoded_bytes().starts_with(b"--bisect"));
    let refusal = if is_bisecting { bisect::ABORT } else { CANNOT_RUN };
    let words = if is_ours { gtest_values::with_flagfiles(words) } else { Ok(words) };
    let words = words.map_err(|error| complain(&error).max(refusal))?;
    Cli::try_parse_from(words).map_err(|error| {
        let _ = error.print();
        if error.use_stderr() { refusal } else { SUCCESS }
    })
}

fn built_command() -> clap::Command {
    let mut command = Cli::command().bin_name("collcheck");
    command.build();
    command
}
