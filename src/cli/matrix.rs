//! `collcheck matrix`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::output::print;
use super::run::{VerdictArgs, run_event};
use super::select_args::SelectArgs;
use super::stack_args::{JobArgs, StackArgs};
use crate::case::Api;
use crate::product::UCX;
use crate::report::{CaseEvent, Digest, Event, Matrix, MatrixCell, MatrixFiles, RunEvent, printable};
use crate::runner::{Findings, Run};
use crate::stack::compat::Verdict;
use crate::verdict::Record;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("libraries").required(true).multiple(true))]
#[command(after_help = "Each combination of the builds is a cell, which runs the cases of its UCC and its MPI. \
                        UCX's own cases run where it is given alone. --api chooses otherwise.")]
pub struct Args {
    /// Builds of UCC
    #[arg(long, value_name = "PATH", num_args = 1.., group = "libraries")]
    ucc: Vec<PathBuf>,
    /// Builds of UCX
    #[arg(long, value_name = "PATH", num_args = 1.., group = "libraries")]
    ucx: Vec<PathBuf>,
    /// Builds of MPI libraries
    #[arg(long, value_name = "PATH", num_args = 1.., group = "libraries")]
    mpi: Vec<PathBuf>,
    /// Write JUnit XML, in which each suite's name begins with that of its cell
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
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

/// One build of each library that is given, from the top of the stack down.
type Combination<'a> = Vec<(Api, &'a Path)>;

fn stack_of(combination: &Combination) -> StackArgs {
    let path = |api| combination.iter().find(|it| it.0 == api).map(|it| it.1.into());
    StackArgs { ucx: path(Api::Ucp), ucc: path(Api::Ucc), mpi: path(Api::Mpi), ..StackArgs::default() }
}

impl Args {
    fn builds(&self, api: Api) -> &[PathBuf] {
        match api {
            Api::Ucp => &self.ucx,
            Api::Ucc => &self.ucc,
            Api::Mpi => &self.mpi,
        }
    }

    fn given(&self) -> Vec<Api> {
        Api::ALL.into_iter().filter(|&api| !self.builds(api).is_empty()).collect()
    }

    /// Row by row: the lowest library varies fastest.
    fn combinations(&self) -> Vec<Combination<'_>> {
        self.given().into_iter().rev().fold(vec![Vec::new()], |above, api| {
            let each =
                above.iter().flat_map(|it| self.builds(api).iter().map(move |path| [&it[..], &[(api, path)]].concat()));
            each.collect()
        })
    }

    /// The cases of UCX would be the same in a whole column, so beneath another library they have to be asked for.
    fn tested(&self) -> Result<Vec<Api>> {
        let (mut apis, wanted) = (self.given(), &self.select.api);
        let is_alone = apis.len() == 1;
        apis.retain(|&api| if wanted.is_empty() { is_alone || api != Api::Ucp } else { wanted.contains(&api) });
        if let ([], [api, ..]) = (&apis[..], &wanted[..]) {
            bail!("--api {api} needs builds of that library; give them with --{}", api.role());
        }
        Ok(apis)
    }

    /// Such as `ucc 1.8.0 (reference)`. The whole path stands where another build's ends in the same way.
    fn label(&self, (api, path): (Api, &Path), combinations: &[Combination], cells: &[MatrixCell]) -> String {
        let runs = combinations.iter().zip(cells).filter(|(combination, _)| combination.contains(&(api, path)));
        let mut libraries = runs.filter_map(|(_, cell)| cell.digest.run.stack.get(api.role()));
        let loaded = libraries.find(|it| it.version != "unknown");
        let (name, version) = loaded.map_or((api.role(), "unknown"), |it| (&it.name, &it.version));
        let is_clear = self.builds(api).iter().all(|other| other == path || other.file_name() != path.file_name());
        let place = path.file_name().filter(|_| is_clear).unwrap_or(path.as_os_str());
        printable(&format!("{name} {version} ({})", place.display()))
    }

    /// The lowest of several libraries has the columns.
    fn matrix<'a>(&self, combinations: &[Combination], cells: &'a [MatrixCell]) -> Matrix<'a> {
        let labels = |builds: &[(Api, &Path)]| {
            Vec::from_iter(builds.iter().map(|&it| self.label(it, combinations, cells))).join(" on ")
        };
        let (in_row, width) = match self.given()[..] {
            [lowest, _, ..] => (self.given().len() - 1, self.builds(lowest).len()),
            _ => (1, 1),
        };
        Matrix {
            rows: combinations.iter().step_by(width).map(|it| labels(&it[..in_row])).collect(),
            columns: combinations.iter().take(width).map(|it| labels(&it[in_row..])).collect(),
            cells,
        }
    }

    fn verdict(&self, apis: &[Api], findings: &Findings, has_run: bool, digest: &Digest) -> String {
        let fit = findings.compatibility.as_ref().map(|it| it.verdict);
        if self.given() == [Api::Ucp, Api::Ucc] && apis.contains(&Api::Ucc) {
            return fit.filter(|_| has_run).unwrap_or(Verdict::Incompatible).to_string();
        }
        let mut layers = digest.stacks().filter_map(|stack| stack.usage.messaging(Api::Mpi));
        let is_ucx_idle = !self.ucx.is_empty() && layers.any(|names| !names.contains(UCX.name));
        match fit {
            Some(verdict @ Verdict::Incompatible) => verdict.to_string(),
            _ if !findings.obstacles.is_empty() => "does not load".into(),
            _ if digest.has_failed() => "fails".into(),
            _ if digest.totals.skipped == digest.totals.total() => "not tested".into(),
            _ if is_ucx_idle => "works, MPI not on UCX".into(),
            Some(verdict @ Verdict::Unsupported) => verdict.to_string(),
            _ => "works".into(),
        }
    }
}

async fn run_cell(args: &Args, apis: &[Api], stack: &StackArgs) -> Result<MatrixCell> {
    let (site, mut choice, mut digest) = (args.jobs.site(stack.resolve()?)?, args.select.read()?, Digest::default());
    let (policy, rerun) = (args.verdict.policy(&site, &choice)?, args.verdict.rerun(stack, &choice, &args.jobs));
    let wishes = choice.restrict(apis.into())?;
    let findings = site.examine(apis, &wishes).await;
    let cases = choice.cases(&findings.algorithms)?;
    let allow_empty = args.verdict.allow_empty;
    ensure!(!cases.is_empty() || !findings.obstacles.is_empty() || allow_empty, choice.explain_nothing(apis)?);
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
    let has_run = run.can_run_anything();
    drop(run);
    site.ended_jobs.take().into_iter().for_each(|job| digest.add(Event::Job(job)));
    digest.add(Event::End(digest.totals.clone()));
    // A cell says that a stack works, so not even one exact name may be skipped.
    let is_untested = digest.totals.skipped == digest.totals.total();
    let untested =
        is_untested.then(|| "every case was skipped, so nothing was tested; --allow-empty accepts that".into());
    Ok(MatrixCell {
        verdict: args.verdict(apis, &findings, has_run, &digest),
        flags: stack.spelt(),
        versions: site.explain_versions(&findings),
        shortfall: untested.or(choice.shortfall(&digest)).filter(|_| !allow_empty),
        digest,
    })
}

pub async fn matrix(args: Args) -> Result<u8> {
    let (apis, combinations) = (args.tested()?, args.combinations());
    combinations.iter().try_for_each(|it| stack_of(it).resolve().map(drop))?;
    let inputs = [args.select.read()?.suite_files, args.verdict.known.clone()].concat();
    let files = MatrixFiles::check(args.junit.as_deref(), args.html.as_deref(), &inputs)?;
    let mut cells = Vec::new();
    for combination in &combinations {
        files.write(&args.matrix(&combinations, &cells))?;
        cells.push(run_cell(&args, &apis, &stack_of(combination)).await?);
    }
    let (matrix, has_failed) = (args.matrix(&combinations, &cells), cells.iter().any(|it| it.digest.has_failed()));
    let written = files.write(&matrix);
    let status = print(matrix.text()?, has_failed)?;
    written?;
    match cells.iter().find_map(|cell| Some((&cell.flags, cell.shortfall.as_ref()?))) {
        Some((flags, shortfall)) if !has_failed => bail!("with{flags}: {shortfall}"),
        _ => Ok(status),
    }
}
