//! `collcheck list`, and GoogleTest's listing.

use anyhow::{Result, bail};
use indexmap::{IndexMap, IndexSet};

use super::output::print_with;
use super::select_args::SelectArgs;
use super::stack_args::{JobArgs, StackArgs};
use crate::case::Algorithms;
use crate::case::{Api, Case};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    stack: StackArgs,
    #[command(flatten)]
    select: SelectArgs,
    /// Exit 0 when nothing matches
    #[arg(long)]
    allow_empty: bool,
}

/// With no stack given and none to be found, the cases of every API are listed.
async fn cases(stack: &StackArgs, select: &SelectArgs, allow_empty: bool) -> Result<Vec<Case>> {
    let mut choice = select.read()?;
    let (stack, present) = match stack.resolve().and_then(|found| found.require(&select.api).map(|apis| (found, apis)))
    {
        Ok((stack, apis)) => (Some(stack), apis),
        Err(_) if stack.spelt().is_empty() => {
            (None, if select.api.is_empty() { Api::ALL.into() } else { select.api.clone() })
        }
        Err(error) => return Err(error),
    };
    let wishes = choice.restrict(present.clone())?;
    let mut algorithms = Algorithms::default();
    if let Some(stack) = stack.filter(|_| !wishes.algorithms.is_empty()) {
        let findings = JobArgs::local_site(stack)?
            .examine(&wishes.algorithms, &crate::runner::Wishes { gpu: false, ..wishes.clone() })
            .await;
        if let Some(obstacle) = findings.obstacles.values().next() {
            bail!("cannot ask the library for its algorithms: {}", obstacle.failure);
        }
        algorithms = findings.algorithms;
    }
    let cases = choice.cases(&algorithms)?;
    if cases.is_empty() && !allow_empty && !choice.may_be_empty() {
        bail!(choice.explain_nothing(&present)?);
    }
    Ok(cases)
}

pub async fn list(args: Args) -> Result<u8> {
    let cases = cases(&args.stack, &args.select, args.allow_empty).await?;
    print_with(|out| cases.iter().try_for_each(|case| writeln!(out, "{case}")))
}

/// CMake and gtest-parallel start a process for each name, so the names are those of scenarios.
pub async fn list_scenarios(stack: &StackArgs, select: &SelectArgs) -> Result<u8> {
    let cases = cases(stack, select, true).await?;
    let mut suites: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
    for case in &cases {
        suites.entry(&case.scenario.suite).or_default().insert(&case.scenario.name);
    }
    print_with(|out| {
        suites.iter().try_for_each(|(suite, names)| {
            writeln!(out, "{suite}.{}", names.iter().map(|it| format!("\n  {it}")).collect::<String>())
        })
    })
}
