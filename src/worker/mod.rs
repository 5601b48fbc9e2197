//! The worker: this binary, started again by the supervisor. Only workers load the stack. The entry point is [`main`].

mod backtrace;
mod breakpoint;
mod exchange;
mod gauge;
mod hotline;
mod last_words;
mod lifeline;
mod link;
mod load;
mod machine;
mod mapping;
mod memory;
mod pacing;
mod phase;
mod probe;
mod rank;
mod regions;
mod scenarios;
mod shared_files;
mod stopwatch;
mod trial;
mod turn;
mod usage;
mod witness;
mod wrapper;

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::Signal;

use crate::case::JobKind;
use crate::protocol::{Breaks, Channel, Order, RANK_VARIABLES, pid_space};
use crate::stack::settings::heap_checks;
use link::Link;
use rank::Rank;

pub fn main(add_heap_checks: bool, start_wrapper: bool) -> Result<ExitCode> {
    let index = RANK_VARIABLES.iter().find_map(|name| env::var(name).ok()?.parse().ok()).unwrap_or(0);
    if start_wrapper {
        return wrapper::run(index, add_heap_checks);
    }
    if add_heap_checks {
        let program = env::args_os().next().unwrap_or_default();
        let error = Command::new(program).arg("worker").envs(heap_checks()).exec();
        return Err(error).context("cannot start the worker again with heap checks");
    }
    nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
    setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
    let (_, most_files) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, most_files.min(1 << 16), most_files)?;

    let host = nix::unistd::gethostname()?.to_string_lossy().into();
    let (pid, parent) = (nix::unistd::getpid().as_raw(), nix::unistd::getppid().as_raw());
    let lifeline = Link::connect(index, Channel::Lifeline { host, pid_space: pid_space(), pid, parent })?;
    last_words::speak_through(&lifeline)?;
    backtrace::send_through(Link::connect(index, Channel::Backtraces)?)?;
    Link::connect(index, Channel::Output)?.become_output()?;
    let Order::Setup(setup) = lifeline.receive() else { bail!("the supervisor sent no set-up") };
    for (name, value) in &setup.settings {
        // SAFETY: this is still the only thread.
        unsafe { env::set_var(name, value) };
    }
    if setup.breaks != Breaks::NONE {
        breakpoint::admit_debuggers();
        breakpoint::arm(setup.breaks);
    }
    let ranks = if setup.job == JobKind::Threads { 0..setup.spread.world } else { index..index + 1 };
    let links: Vec<_> = ranks.clone().map(|rank| Link::connect(index, Channel::Rank(rank))).collect::<Result<_>>()?;
    lifeline::serve(lifeline, ranks.clone(), setup.manifest.clone())?;

    phase::adopt(ranks.start);
    last_words::install();
    pacing::set_crowded(setup.crowded);
    let loaded = pacing::while_loading(|| load::load(&setup));
    last_words::install();
    let run = |rank, link| Rank::new(rank, link, &setup).run(&loaded);
    std::thread::scope(|scope| {
        let mut all = ranks.zip(links);
        let (first, link) = all.next().context("a job has at least one rank")?;
        for (rank, link) in all {
            std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, move || run(rank, link))?;
        }
        run(first, link);
        Ok(ExitCode::SUCCESS)
    })
}
