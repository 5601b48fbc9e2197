//! `collcheck matrix`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::print;
use super::run::{VerdictArgs, run_event};
use super::select_args::SelectArgs;
use super::stack_args::{JobArgs, StackArgs};
use crate::case::Api;
use crate::report::{CaseEvent, Console, Digest, Event, MatrixCell, RunEvent, Style, WholeFile, matrix_page};
use crate::runner::Run;
use crate::verdict::Record;

#[derive(clap::Args)]
pub struct Args {
    /// Builds of UCC, one for each row
    #[arg(long, value_name = "PATH", required = true, num_args = 1..)]
    ucc: Vec<PathBuf>,
    /// Builds of UCX, one for each column
    #[arg(long, value_name = "PATH", required = true, num_args = 1..)]
    ucx: Vec<PathBuf>,
    /// Write the table as an HTML page too
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    select: SelectArgs,
    #[command(flatten)]
    verdict: VerdictArgs,
    #[command(flatten)]
    jobs: JobArgs,
}

fn pair(ucc: &Path, ucx: &Path) -> StackArgs {
    StackArgs { ucc: Some(ucc.into()), ucx: Some(ucx.into()), ..StackArgs::default() }
}

/// With the cell come its run, and what keeps that from being a success though nothing failed.
async fn run_pair(args: &Args, stack: &StackArgs) -> Result<(MatrixCell, RunEvent, Option<String>)> {
    let (site, mut choice, mut digest) = (args.jobs.site(stack.resolve()?)?, args.select.read()?, Digest::default());
    let (policy, rerun) = (args.verdict.policy(&site, &choice)?, args.verdict.rerun(stack, &choice, &args.jobs));
    let wishes = choice.restrict(vec![Api::Ucc])?;
    let findings = site.examine(&[Api::Ucc], &wishes).await;
    let cases = choice.cases(&findings.algorithms)?;
    let allow_empty = args.verdict.allow_empty;
    ensure!(!cases.is_empty() || !findings.obstacles.is_empty() || allow_empty, choice.explain_nothing(&[Api::Ucc])?);
    let selection = args.select.to_json(&choice, allow_empty);
    digest.add(Event::Run(RunEvent {
        selection,
        allow_flaky: args.verdict.allow_flaky,
        ..run_event(&site, &findings)
    }));
    let mut sink = |record: Record, took| {
        digest.add(Event::Case(CaseEvent::of(record, took, &rerun)));
        Ok(())
    };
    let run = Run::new(&site, &findings, &policy, &mut sink)?;
    run.execute(cases).await?;
    let verdict = findings
        .compatibility
        .as_ref()
        .filter(|_| run.can_run_anything())
        .map_or("incompatible".into(), |it| it.verdict.to_string());
    drop(run);
    digest.add(Event::End(digest.totals.clone()));
    let mut summary = Vec::new();
    Console::new(&mut summary, Style { colour: Some(false), brief: true }).summarise(&digest, None)?;
    let account = site.explain_versions(&findings).unwrap_or_default() + "\n" + &String::from_utf8_lossy(&summary);
    let totals = format!("{} passed, {} failed", digest.totals.passed, digest.totals.failed + digest.totals.flaky);
    // A cell says that a pair works, so not even one exact name may be skipped.
    let is_untested = digest.totals.skipped == digest.totals.total();
    let untested =
        is_untested.then(|| "every case was skipped, so nothing was tested; --allow-empty accepts that".into());
    let shortfall = untested.or(choice.shortfall(&digest)).filter(|_| !allow_empty);
    Ok((MatrixCell { verdict, totals, failed: digest.has_failed(), account }, digest.run, shortfall))
}

fn label(role: &str, path: &Path, runs: &[&RunEvent]) -> String {
    let version =
        runs.iter().filter_map(|it| it.stack.get(role)).map(|it| it.version.as_str()).find(|it| *it != "unknown");
    format!("{role} {} ({})", version.unwrap_or("unknown"), path.file_name().unwrap_or(path.as_os_str()).display())
}

fn table(rows: &[(String, Vec<MatrixCell>)], columns: &[String]) -> String {
    let mut lines = vec![[&[String::new()], columns].concat()];
    for (label, cells) in rows {
        lines.push([label.clone()].into_iter().chain(cells.iter().map(|cell| cell.verdict.clone())).collect());
        lines.push([String::new()].into_iter().chain(cells.iter().map(|cell| cell.totals.clone())).collect());
    }
    let width = |column: usize| lines.iter().map(|line| line[column].len()).max().unwrap_or(0) + 3;
    let padded = |line: &Vec<String>| {
        line.iter().enumerate().map(|(column, text)| format!("{text:0$}", width(column))).collect::<String>()
    };
    lines.iter().map(|line| padded(line).trim_end().to_owned() + "\n").collect()
}

pub async fn matrix(args: Args) -> Result<u8> {
    let pairs: Vec<_> = args.ucc.iter().flat_map(|ucc| args.ucx.iter().map(move |ucx| pair(ucc, ucx))).collect();
    pairs.iter().try_for_each(|stack| stack.resolve().map(drop))?;
    let page = args.html.as_deref().map(WholeFile::check).transpose()?;
    let (mut cells, mut runs, mut shortfall) = (Vec::new(), Vec::new(), None);
    for stack in &pairs {
        let (cell, run, lack) = run_pair(&args, stack).await?;
        cells.push(cell);
        runs.push(run);
        shortfall = shortfall.or(lack.map(|lack| format!("with{}: {lack}", stack.spelt())));
    }
    let width = args.ucx.len();
    let of_column = |column: usize| runs.iter().skip(column).step_by(width).collect::<Vec<_>>();
    let columns: Vec<_> =
        args.ucx.iter().enumerate().map(|(column, path)| label("ucx", path, &of_column(column))).collect();
    let failures: String = pairs
        .iter()
        .zip(&cells)
        .filter(|(_, cell)| cell.failed)
        .map(|(stack, cell)| format!("with{}:\n{}\n", stack.spelt(), cell.account))
        .collect();
    let mut cells = cells.into_iter();
    let rows = args
        .ucc
        .iter()
        .zip(runs.chunks(width))
        .map(|(path, row)| (label("ucc", path, &Vec::from_iter(row)), cells.by_ref().take(width).collect()));
    let rows: Vec<_> = rows.collect();
    page.map(|page| page.write(matrix_page(&rows, &columns)?.as_bytes())).transpose()?;
    let status = print(format!("{failures}{}", table(&rows, &columns)), !failures.is_empty())?;
    match shortfall.filter(|_| failures.is_empty()) {
        Some(shortfall) => bail!(shortfall),
        None => Ok(status),
    }
}
