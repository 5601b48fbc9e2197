//! `collcheck report` and `collcheck diff`.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::output::{FINDING, SUCCESS, print};
use crate::report::{Console, Destinations, Difference, Digest, Side, Style, results};

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct ReportArgs {
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write one self-contained HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the failures as a list for --known
    #[arg(long, value_name = "FILE")]
    write_known: Option<PathBuf>,
    /// Print each known defect with its workaround and its smallest case, in place of one line
    #[arg(long)]
    pub show_known: bool,
}

impl ReportArgs {
    pub fn destinations(&self) -> Destinations {
        Destinations {
            junit: self.junit.iter().cloned().collect(),
            html: self.html.clone(),
            known: self.write_known.clone(),
            ..<_>::default()
        }
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// Files written by --results
    #[arg(required = true)]
    results: Vec<PathBuf>,
    /// Exit 0 when the files hold no case, every case was skipped, or the machine's limits skipped most
    #[arg(long)]
    allow_empty: bool,
    #[command(flatten)]
    reports: ReportArgs,
}

pub fn report(args: Args) -> Result<u8> {
    let (files, mut digest) = (args.reports.destinations().check(&args.results)?, Digest::default());
    args.results.iter().try_for_each(|path| results::read(path, &mut digest))?;
    digest.finish_merging();
    files.finish(&digest)?;
    let mut console = Console::new(io::stdout(), Style::default()).explaining_known(args.reports.show_known);
    console.summarise(&digest, None).context("cannot write to standard output")?;
    if digest.has_failed() {
        return Ok(FINDING);
    }
    let untested = digest.untested().map(|file| {
        format!(
            "nothing was tested in {file} or in any run that goes with it: no case matched, or every case was skipped; \
         --allow-empty accepts that"
        )
    });
    match digest.starvation().or(untested) {
        Some(shortfall) if !args.allow_empty => bail!(shortfall),
        _ => Ok(SUCCESS),
    }
}

pub fn diff(old: &Path, new: &Path) -> Result<u8> {
    let mut difference = Difference::default();
    for (side, path) in [(Side::Old, old), (Side::New, new)] {
        results::for_each_event(path, |event| difference.add(side, event))?;
    }
    print(&difference, difference.is_regression())
}
