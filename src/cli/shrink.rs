//! `collcheck shrink`, and the arguments that it shares with `repro`.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::output::print;
use super::stack_args::{JobArgs, StackArgs, quoted};
use crate::case::Case;
use crate::report::printable;
use crate::runner::{self, Findings, Site, Wishes};
use crate::suite::Suites;

#[derive(clap::Args)]
pub struct Args {
    /// The case's name
    case: String,
    /// The suite file that defines its scenario. Repeatable
    #[arg(long = "suite", value_name = "FILE")]
    suites: Vec<PathBuf>,
    #[command(flatten)]
    stack: StackArgs,
    #[command(flatten)]
    jobs: JobArgs,
}

impl Args {
    pub fn case(&self) -> Result<Case> {
        Suites::load(&self.suites)?.case(&self.case)
    }

    /// Those that name the same stack, suites and jobs again, each with a space before it.
    pub fn flags(&self) -> String {
        let suites: String = self.suites.iter().map(|path| format!(" --suite {}", quoted(path))).collect();
        [self.stack.spelt(), suites, self.jobs.spelt()].concat()
    }

    /// The stack, once it is known to load.
    pub async fn examine(&self, case: &Case) -> Result<(Site, Findings)> {
        let site = self.jobs.site(self.stack.resolve()?)?;
        let findings = site.examine(&site.stack.require(&[case.api()])?, &Wishes::of(std::slice::from_ref(case))).await;
        if let Some(obstacle) = findings.obstacles.get(&case.api()) {
            bail!("the stack does not load: {}", obstacle.failure);
        }
        Ok((site, findings))
    }
}

pub async fn shrink(args: Args) -> Result<u8> {
    let case = args.case()?;
    let (site, findings) = args.examine(&case).await?;
    let shrunk = runner::shrink(&site, &findings, case).await?;
    let (smallest, flags) = (&shrunk.smallest, args.flags());
    let message = printable(&shrunk.failure.to_string()).replace('\n', "\n  ");
    let nearest = shrunk
        .nearest_pass
        .map_or("none; every simpler case is illegal, is skipped or fails otherwise".into(), |it| it.to_string());
    let repro = crate::repro::check(smallest)
        .map_or(String::new(), |()| format!("  in C: collcheck repro{flags} '{smallest}'\n"));
    let rerun = format!("  rerun: collcheck{flags} --strict --case '{smallest}'\n");
    print(
        format!(
            "smallest failing case: {smallest}\n  {}: {message}\n{rerun}{repro}nearest passing case: {nearest}\n",
            shrunk.failure.kind()
        ),
        false,
    )
}
