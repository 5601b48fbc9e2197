//! `collcheck report` and `collcheck diff`.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{FINDING, SUCCESS, print};
use crate::report::{Console, Destinations, Difference, Digest, Style, results};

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
    #[command(flatten)]
    reports: ReportArgs,
}

fn digest<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Result<Digest> {
    let mut digest = Digest::default();
    paths.into_iter().try_for_each(|path| results::read(path, &mut digest)).map(|()| digest)
}

pub fn report(args: Args) -> Result<u8> {
    let mut digest = digest(args.results.iter().map(PathBuf::as_path))?;
    digest.reconcile_outdated();
    args.reports.destinations().open(&args.results)?.finish(&digest)?;
    Console::new(io::stdout(), Style::default()).summarise(&digest, None).context("cannot write to standard output")?;
    Ok(if digest.has_failed() { FINDING } else { SUCCESS })
}

pub fn diff(old: &Path, new: &Path) -> Result<u8> {
    let (old, new) = (digest([old])?, digest([new])?);
    let difference = Difference::between(&old, &new);
    print(&difference, difference.is_regression())
}
