//! `collcheck bench`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use indexmap::IndexMap;

use super::output::{print, tell};
use super::run::run_event;
use super::select_args::SelectArgs;
use super::stack_args::{JobArgs, StackArgs};
use crate::case::{Case, Kind};
use crate::report::{
    CaseEvent, Console, Curves, CurvesPage, Destinations, Digest, Event, Outcome, RunEvent, Style, Time,
};
use crate::runner::{Policy, Run};
use crate::suite::KnownDefects;
use crate::verdict::{Ending, Record, Remark};

#[derive(clap::Args)]
#[command(after_help = "Here a --where gives its key those values, as in --where collective=all --where ranks=4 \
                        --where bytes=8,1Mi --where algorithm=all --where transport=tcp.")]
pub struct Args {
    /// Write the times as lines of JSON, for `diff`
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// Draw the curves on one self-contained HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Time each case in this many jobs, whose differences are the spread
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u8).range(3..))]
    passes: u8,
    #[command(flatten)]
    stack: StackArgs,
    #[command(flatten)]
    select: SelectArgs,
    #[command(flatten)]
    jobs: JobArgs,
}

/// What the passes have shown of one case.
struct Passes {
    /// The one that went worst stands for all.
    event: CaseEvent,
    samples: Vec<Vec<f64>>,
}

impl Passes {
    fn into_event(self) -> CaseEvent {
        let time = Time::of(self.samples).filter(|_| self.event.outcome == Outcome::Pass);
        CaseEvent { microseconds: time.map(|it| it.median), spread: time.map(|it| it.spread), ..self.event }
    }
}

fn can_be_timed(case: &Case) -> Result<()> {
    let is_one_call = matches!(case.kind(), Kind::Collective | Kind::Transfer);
    ensure!(is_one_call, "bench times collectives and transfers, and {case} is of the kind {}", case.kind());
    Ok(())
}

pub async fn bench(args: Args) -> Result<u8> {
    let (began, mut choice, mut site) =
        (Instant::now(), args.select.read_for_timing()?, args.jobs.site(args.stack.resolve()?)?);
    site.options.is_timing = true;
    let present = site.stack.require(&args.select.api)?;
    let mut files = Destinations { results: args.results.clone(), ..<_>::default() }.open(&choice.suite_files)?;
    let taken = [choice.suite_files.clone(), Vec::from_iter(args.results.clone())].concat();
    let page = args.html.as_ref().map(|path| CurvesPage::check(path, &taken)).transpose()?;
    let wishes = choice.restrict(present)?;
    let findings = site.examine(&choice.selection.apis, &wishes).await;
    let cases = choice.cases(&findings.algorithms)?;
    cases.iter().try_for_each(can_be_timed)?;
    ensure!(
        !cases.is_empty() || !findings.obstacles.is_empty(),
        "no case matches the selection; `bench --help` has examples"
    );
    let crowded = cases.iter().map(|it| it.params.world).max().filter(|&it| !site.has_a_core_for_each(it));
    let notes = Vec::from_iter(crowded.map(|ranks| {
        format!(
            "{ranks} ranks outnumber the cores, {} on each host, so their times are mostly the scheduler's",
            site.host.cores
        )
    }));
    notes.iter().for_each(|it| tell(it));

    let (mut digest, mut curves) = (Digest::default(), Curves::default());
    let mut emit = |event: Event| {
        let written = files.append(&event);
        digest.add(event);
        written
    };
    emit(Event::Run(RunEvent {
        selection: args.select.to_json(&choice, false),
        planned: cases.len() as u64,
        ..run_event(&site, &findings)
    }))?;
    let rerun = ["collcheck bench", &args.stack.spelt(), &choice.spelt_suites(), &args.jobs.spelt()].concat();
    let mut all: IndexMap<String, Passes> = IndexMap::new();
    let mut sink = |mut record: Record, took| {
        let samples = match &mut record.ending {
            Ending::Pass(Some(Remark::Timed { samples, .. })) => std::mem::take(samples),
            _ => Vec::new(),
        };
        let event = CaseEvent::of(record, took, &rerun);
        let kept =
            all.entry(event.name.clone()).or_insert_with(|| Passes { event: event.clone(), samples: Vec::new() });
        kept.samples.push(samples);
        if event.outcome != Outcome::Pass && !matches!(kept.event.outcome, Outcome::Fail | Outcome::Flaky) {
            kept.event = event;
        }
        Ok(())
    };
    let known = KnownDefects::load(&[], &choice.suites)?;
    let policy =
        Policy { known, jobs: 1, require_gpu: false, as_named: choice.is_named(), spare_jobs: true, confirm: true };
    let run = Run::new(&site, &findings, &policy, &mut sink)?;
    for _ in 0..args.passes {
        run.execute(cases.clone()).await?;
    }
    drop(run);
    site.ended_jobs.take().into_iter().try_for_each(|job| emit(Event::Job(job)))?;
    for event in all.into_values().map(Passes::into_event) {
        curves.add(&event);
        emit(Event::Case(event))?;
    }
    let end = Event::End(digest.totals.clone());
    files.append(&end)?;
    digest.add(end);

    let written = page.map_or(Ok(()), |page| curves.write_page(&page, &digest.run, &notes));
    let mut text = curves.table()?.into_bytes();
    Console::new(&mut text, Style::default()).summarise(&digest, Some(began.elapsed()))?;
    let status = print(String::from_utf8_lossy(&text), digest.has_failed())?;
    written?;
    if digest.totals.passed == 0 && !digest.has_failed() {
        bail!("no case passed, so nothing was timed");
    }
    Ok(status)
}
