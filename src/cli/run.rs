//! `collcheck run`.

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};

use super::bisect::{Tally, lack};
use super::gtest::{ExitFile, GtestArgs};
use super::list;
use super::output::{FINDING, SUCCESS, tell};
use super::report::ReportArgs;
use super::select_args::{Choice, SelectArgs};
use super::signals::interruptible;
use super::stack_args::{JobArgs, StackArgs, duration, lasting};
use crate::case::{Algorithms, Api, Case, Profile};
use crate::report::{CaseEvent, Console, Digest, EndEvent, Event, Invocation, ReportFiles, RunEvent};
use crate::runner::{Findings, Policy, Run, Site};
use crate::stack::settings;
use crate::suite::{Explorer, KnownDefects};
use crate::verdict::Record;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Verdict")]
pub struct VerdictArgs {
    /// Ignore the known-defects lists, so that those cases fail too
    #[arg(long)]
    strict: bool,
    /// A list of expected failures, beside the built-in one. Repeatable
    #[arg(long, value_name = "FILE")]
    pub known: Vec<PathBuf>,
    /// Fail the cases that would be skipped for lack of this
    #[arg(long, value_name = "WHAT", value_parser = ["cuda"])]
    require: Option<String>,
    /// Do not fail the run for a case that fails once and then passes
    #[arg(long)]
    pub allow_flaky: bool,
    /// Exit 0 when nothing matches, every case is skipped, or the machine's limits skip most of a library's cases
    #[arg(long)]
    pub allow_empty: bool,
    /// Jobs that run side by side [default: one for every 4 cores, and at least 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256), help_heading = "Jobs")]
    jobs: Option<u16>,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    stack: StackArgs,
    #[command(flatten)]
    select: SelectArgs,
    /// Run seeded random cases for this long, such as 30m, in place of the suites
    #[arg(long, value_name = "DURATION", value_parser = duration, conflicts_with_all = ["cases", "rerun_failed", "suites"])]
    explore: Option<Duration>,
    #[command(flatten)]
    reports: ReportArgs,
    /// Write every event as a line of JSON, as the run goes
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    #[command(flatten)]
    verdict: VerdictArgs,
    /// For `git bisect run`: --strict, with status 125 if the stack is missing, does not start or skips the selection, and 128 after any other error
    #[arg(long)]
    pub bisect: bool,
    #[command(flatten)]
    jobs: JobArgs,
    #[command(flatten)]
    gtest: GtestArgs,
}

impl VerdictArgs {
    /// A list of the user's own says that the run is not to be strict.
    fn inherit(&mut self, earlier: &Invocation) {
        self.strict |= earlier.strict && self.known.is_empty();
        self.require = self.require.take().or(earlier.require_gpu.then(|| "cuda".into()));
    }

    pub fn policy(&self, site: &Site, choice: &Choice) -> Result<Policy> {
        let known = KnownDefects::load(&self.known, &choice.suites)?;
        let ignored = self.known.iter().map(|path| format!("--strict ignores the list {}", path.display()));
        for note in if self.strict { ignored.collect() } else { known.doubts.clone() } {
            tell(&note);
        }
        // Other jobs would go on printing and stopping while the user looks at one.
        let usual_jobs = if site.options.debugging.breaks { 1 } else { (site.host.cores / 4).max(4) };
        Ok(Policy {
            known: if self.strict { KnownDefects::default() } else { known },
            jobs: self.jobs.map_or(usual_jobs, usize::from),
            require_gpu: self.require.is_some(),
            as_named: choice.is_named(),
            spare_jobs: choice.selection.profile == Profile::Quick,
            confirm: true,
        })
    }

    /// The command that runs a case again, up to its `--case`.
    pub fn rerun(&self, stack: &StackArgs, choice: &Choice, jobs: &JobArgs) -> String {
        let strict = if self.strict { " --strict" } else { "" };
        let require = if self.require.is_some() { " --require cuda" } else { "" };
        ["collcheck", &stack.spelt(), &choice.spelt_suites(), &jobs.spelt(), strict, require].concat()
    }
}

/// Ends a run at its first failure.
#[derive(Debug)]
struct FailFast;

impl std::fmt::Display for FailFast {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("stopped at the first failure")
    }
}

/// Standard output. A run that has files to write goes on when the reader has left.
#[derive(Clone, Copy)]
struct Screen {
    is_dispensable: bool,
}

impl Screen {
    fn excuse<T>(self, written: io::Result<T>, instead: T) -> io::Result<T> {
        match written {
            Err(error) if self.is_dispensable && error.kind() == io::ErrorKind::BrokenPipe => Ok(instead),
            other => other,
        }
    }
}

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.excuse(io::stdout().write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.excuse(io::stdout().flush(), ())
    }
}

/// Hands each event to all who consume it.
struct Reporter {
    files: ReportFiles,
    screen: Screen,
    console: Console<Screen>,
    digest: Digest,
    tally: Tally,
}

impl Reporter {
    fn emit(&mut self, event: Event) -> Result<()> {
        let written = self.files.append(&event);
        let shown = self.console.show(&event, &self.digest).context("cannot write to standard output");
        self.digest.add(event);
        written.and(shown)
    }
}

pub async fn run(mut args: Args) -> Result<u8> {
    if args.gtest.list_tests {
        return list::list_scenarios(&args.stack, &args.select).await;
    }
    let (began, _exit_file) = (Instant::now(), ExitFile::create());
    args.verdict.strict |= args.bisect;
    let mut choice = args.select.read()?;
    if let Some(earlier) = &choice.earlier {
        args.jobs.inherit(earlier, args.stack.spelt().is_empty());
        args.stack.inherit(&earlier.invocation);
        args.verdict.inherit(&earlier.invocation);
    }
    let stack = match choice.earlier {
        Some(_) => args.stack.resolve().context("--rerun-failed takes the file's stack, unless --prefix gives another"),
        None => args.stack.resolve(),
    };
    let mut site = args.jobs.site(stack.map_err(lack)?)?;
    args.gtest.add_debugging(&mut site.options.debugging);
    let present = site.stack.require(&args.select.api).map_err(lack)?;
    let policy = args.verdict.policy(&site, &choice)?;
    let mut destinations = args.reports.destinations();
    destinations.results = args.results.clone();
    args.gtest.add_output(&mut destinations)?;
    let files = destinations.open(&[&choice.suite_files[..], &args.verdict.known].concat())?;
    let screen = Screen { is_dispensable: !files.is_empty() || site.options.debugging.logs.is_some() };
    let reporter = RefCell::new(Reporter {
        files,
        screen,
        console: Console::new(screen, args.gtest.style()).explaining_known(args.reports.show_known),
        digest: Digest::default(),
        tally: Tally::default(),
    });

    let ended = interruptible(execute(&args, &mut choice, &site, present, &policy, &reporter)).await?;
    let mut reporter = reporter.into_inner();
    let has_begun = reporter.digest.run.format > 0;
    if !has_begun {
        // The reports then say that the run did not reach its end, where empty ones would look like success.
        let begin = Event::Run(RunEvent::new(site.options.seed));
        reporter.files.append(&begin)?;
        reporter.digest.add(begin);
    }
    let Reporter { files, mut console, digest, tally, .. } = reporter;
    let written = files.finish(&digest);
    let shown =
        if has_begun { console.summarise(&digest, args.gtest.print_time.then(|| began.elapsed())) } else { Ok(()) };
    match ended {
        Err(status) => return written.map(|()| status),
        Ok(result) => result.and(written).and(shown.context("cannot write to standard output"))?,
    }
    if site.has_wrapper_printed.get() && !site.options.debugging.echo && site.options.debugging.logs.is_none() {
        tell("the wrapper has printed something and exited 0; --nocapture shows that, and --logs keeps it");
    }
    let shortfall = choice.shortfall(&digest).filter(|_| !args.verdict.allow_empty && args.gtest.repeat != 0);
    match shortfall {
        None if args.bisect => Ok(tally.status()),
        _ if args.gtest.needs_a_case && digest.totals.total() == 0 && !args.bisect => {
            tell("no case was selected, which --gtest_fail_if_no_test_selected makes a failure");
            Ok(FINDING)
        }
        Some(shortfall) => Err(lack(anyhow!(shortfall))),
        None => Ok(if digest.has_failed() { FINDING } else { SUCCESS }),
    }
}

async fn execute(
    args: &Args,
    choice: &mut Choice,
    site: &Site,
    present: Vec<Api>,
    policy: &Policy,
    reporter: &RefCell<Reporter>,
) -> Result<()> {
    let mut wishes = choice.restrict(present.clone()).map_err(lack)?;
    if args.explore.is_some() {
        choice.selection.apis = present.clone();
        wishes.algorithms = present.iter().copied().filter(|&api| api != Api::Ucp).collect();
    }
    let mut cases = if wishes.algorithms.is_empty() && args.explore.is_none() {
        choice.cases(&Algorithms::default())?
    } else {
        Vec::new()
    };
    let first = cases.iter().find(|case| !case.kind().needs_no_job()).filter(|_| !args.gtest.shuffle);
    let (findings, head_start) = site.examine_while_starting(&choice.selection.apis, &wishes, first).await;
    if !wishes.algorithms.is_empty() && args.explore.is_none() {
        cases = choice.cases(&findings.algorithms)?;
    }
    if cases.is_empty()
        && findings.obstacles.is_empty()
        && args.explore.is_none()
        && !args.verdict.allow_empty
        && !choice.may_be_empty()
    {
        let error = anyhow!(choice.explain_nothing(&present)?);
        return Err(if args.bisect && choice.depends_on_the_stack(&wishes) { lack(error) } else { error });
    }
    let planned = (cases.len() as u64).saturating_mul(args.gtest.repeat.max(0) as u64);
    let begin = RunEvent {
        selection: args.select.to_json(choice, args.verdict.allow_empty || args.gtest.repeat == 0),
        invocation: Some(Invocation {
            suites: choice.suite_files.iter().map(|it| lasting(it)).collect(),
            strict: args.verdict.strict,
            require_gpu: policy.require_gpu,
            ..args.stack.invocation(&args.jobs)
        }),
        allow_flaky: args.verdict.allow_flaky,
        planned,
        ..run_event(site, &findings)
    };
    reporter.borrow_mut().emit(Event::Run(begin))?;

    let rerun = args.verdict.rerun(&args.stack, choice, &args.jobs);
    let emit_jobs =
        || site.ended_jobs.take().into_iter().try_for_each(|job| reporter.borrow_mut().emit(Event::Job(job)));
    let mut sink = |record: Record, took| {
        emit_jobs()?;
        let kind = record.case.kind();
        let (case, mut reporter) = (CaseEvent::of(record, took, &rerun), reporter.borrow_mut());
        let fails = reporter.digest.counts_as_failure(case.outcome);
        reporter.tally.count(kind, case.outcome, fails);
        let stop = fails && args.gtest.stops_at_first_failure();
        reporter.emit(Event::Case(case)).and_then(|()| if stop { bail!(FailFast) } else { Ok(()) })
    };
    let run = Run::new(site, &findings, policy, &mut sink)?;
    run.head_start.replace(head_start);
    let screen = reporter.borrow().screen;
    let ran = match args.explore {
        Some(duration) => {
            explore(&run, Explorer::new(site.options.seed, &choice.selection, &findings.algorithms), duration).await
        }
        None => repeat(&run, cases, &args.gtest, screen).await,
    };
    ran.or_else(|error| error.downcast::<FailFast>().map(drop))?;
    emit_jobs()?;
    let mut reporter = reporter.borrow_mut();
    let end = EndEvent { outdated: run.outdated_defects(), ..reporter.digest.totals.clone() };
    reporter.emit(Event::End(end))
}

pub fn run_event(site: &Site, findings: &Findings) -> RunEvent {
    let own = findings.facts.keys().flat_map(|&api| site.own_settings(api, site.options.cluster.is_none()));
    RunEvent {
        stack: site.libraries(findings),
        settings: own.chain(settings::of_user()).collect(),
        ..RunEvent::new(site.options.seed)
    }
}

async fn repeat(run: &Run<'_>, mut cases: Vec<Case>, gtest: &GtestArgs, mut screen: Screen) -> Result<()> {
    let seed = if gtest.random_seed == 0 { fastrand::i64(1..100_000) } else { gtest.random_seed };
    let mut order = fastrand::Rng::with_seed(seed.cast_unsigned());
    if gtest.shuffle {
        writeln!(screen, "shuffling with --gtest_random_seed={seed}")?;
    }
    for iteration in (1..).take_while(|&iteration| iteration <= gtest.repeat || gtest.repeat < 0) {
        if gtest.shuffle {
            order.shuffle(&mut cases);
        }
        run.execute(if iteration == gtest.repeat { std::mem::take(&mut cases) } else { cases.clone() }).await?;
        tokio::task::yield_now().await;
    }
    Ok(())
}

async fn explore(run: &Run<'_>, mut explorer: Explorer<'_>, duration: Duration) -> Result<()> {
    let deadline = Instant::now() + duration;
    run.deadline.set(Some(deadline));
    while run.can_run_anything() && Instant::now() < deadline {
        run.execute(explorer.batch()).await?;
        tokio::task::yield_now().await;
    }
    run.execute(Vec::new()).await
}
