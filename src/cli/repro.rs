//! `collcheck repro`.

use std::path::Path;

use anyhow::{Context, Result, anyhow};

use super::output::print;
use super::shrink;
use crate::case::{Api, Case};
use crate::evidence::Halt;
use crate::repro::{self, Build, Origin, Report};
use crate::runner::{self, Findings, Site, host_name};
use crate::stack::{build_flags, elf, prefix_of, settings};

/// A C program fills and checks an element at a time, and its MPI may spin where collcheck's yields.
const SLOWER_IN_C: u64 = 3;

#[derive(clap::Args)]
#[group(id = "repro")]
pub struct Args {
    /// Shrink the case, and print a bug report in Markdown with the program in it
    #[arg(long)]
    report: bool,
    #[command(flatten)]
    case: shrink::Args,
}

fn origin(case: &Case, site: &Site, findings: &Findings) -> Result<Origin> {
    let (forced, spread, timeout) =
        site.conditions(case, findings).map_err(|reason| anyhow!("{case} is skipped: {reason}"))?;
    let facts = findings.facts.get(&case.api()).context("the library does not load")?;
    let mpiexec = site.mpiexec().unwrap_or("mpiexec".into());
    // Debian's `mpiexec.mpich` goes with `mpicc.mpich`.
    let mpicc = mpiexec.with_file_name("mpicc").with_extension(mpiexec.extension().unwrap_or_default());
    let hosts = Vec::from_iter((0..spread.nodes).map(host_name));
    let libraries = site.libraries(findings);
    Ok(Origin {
        product: facts.product,
        version: facts.version,
        versions: Vec::from_iter(libraries.values().map(|it| format!("{} {}", it.name, it.version))).join(", "),
        prefix: prefix_of(&facts.implementation).unwrap_or(Path::new("/usr")).display().to_string(),
        mpicc: mpicc.display().to_string(),
        mpiexec: mpiexec.display().to_string(),
        placing: site.launcher_family().map(|it| it.placing(spread, &hosts)).unwrap_or_default(),
        hosts,
        spread,
        forced,
        ambient: site.own_settings(case.api(), spread.nodes == 1).into_iter().chain(settings::of_user()).collect(),
        skip: None,
        seed: site.options.seed,
        timeout_seconds: (SLOWER_IN_C * timeout.as_secs().max(1)).min(u32::MAX.into()),
    })
}

async fn builds(findings: &Findings) -> Vec<Build> {
    let mut all = Vec::new();
    for facts in Api::ALL.iter().rev().filter_map(|api| findings.facts.get(api)) {
        all.push(Build {
            name: facts.name.to_string(),
            version: facts.version.to_string(),
            path: facts.implementation.display().to_string(),
            flags: build_flags(facts.product, &facts.implementation).await,
            has_assertions: facts.product.assertion.map(|text| elf::contains_text(&facts.implementation, text)),
        });
    }
    all
}

pub async fn repro(Args { report, case: args }: Args) -> Result<u8> {
    let asked = args.case()?;
    repro::check(&asked)?;
    let (site, findings) = args.examine(&asked).await?;
    let given = origin(&asked, &site, &findings)?;
    if !report {
        // A case that this machine cannot hold may be meant for another.
        let (failure, skip) = match runner::run_alone(&site, &findings, &asked).await? {
            Ok(()) => (None, None),
            Err(Halt::Fail(failure)) => (Some(failure), None),
            Err(Halt::Skip(skip)) => (None, Some(skip)),
        };
        return print(repro::program(&asked, &Origin { skip, ..given }, failure.as_deref())?, false);
    }
    let shrunk = runner::shrink(&site, &findings, asked.clone()).await.context("there is nothing to report")?;
    let system = nix::sys::utsname::uname()?;
    let report = Report {
        asked: &asked,
        case: &shrunk.smallest,
        failure: &shrunk.failure,
        nearest_pass: shrunk.nearest_pass.as_ref(),
        builds: builds(&findings).await,
        system: format!("Linux {} on {}", system.release().display(), system.machine().display()),
        origin: &origin(&shrunk.smallest, &site, &findings)?,
        rerun: format!("collcheck{} --strict --case '{}'", args.flags(), shrunk.smallest),
    };
    print(report.markdown()?, false)
}
