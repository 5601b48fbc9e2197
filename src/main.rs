//! collcheck: is this installed build of UCX, UCC or MPI correct, and if not, what exactly is wrong?
//!
//! docs/architecture.md says how the modules fit together.

mod backend;
mod calls;
mod case;
mod cli;
mod evidence;
#[cfg(misuse)]
#[path = "../fixtures/misuse.rs"]
mod misuse;
mod monitor;
mod oracle;
mod product;
mod program;
mod protocol;
mod report;
mod repro;
mod runner;
mod stack;
mod suite;
mod template;
#[cfg(test)]
mod testing;
mod verdict;
mod worker;

fn main() -> std::process::ExitCode {
    cli::main()
}
