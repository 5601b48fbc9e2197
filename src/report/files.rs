//! The report files of one command. All are checked first, so that a bad path costs no job and no earlier report.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::digest::Digest;
use super::event::{Event, RunEvent};
use super::whole_file::{Identity, identity};
use super::{WholeFile, gtest_json, html, junit, known_list};

type Format = fn(&Digest, &mut dyn Write) -> Result<()>;

#[derive(Clone, Debug, Default)]
pub struct Destinations {
    pub results: Option<PathBuf>,
    pub junit: Vec<PathBuf>,
    pub html: Option<PathBuf>,
    pub gtest_json: Option<PathBuf>,
    pub known: Option<PathBuf>,
}

pub struct ReportFiles {
    results: Option<(PathBuf, File)>,
    verdicts: Vec<(WholeFile, Format)>,
    known: Option<WholeFile>,
}

/// The files that a command reads or has been given to write, so that none serves twice.
pub(super) struct Claims(Vec<Identity>);

impl Claims {
    pub fn beside(inputs: &[PathBuf]) -> Self {
        Claims(inputs.iter().flat_map(|path| path.metadata()).map(|it| identity(&it)).collect())
    }

    pub fn claim(&mut self, path: &Path) -> Result<WholeFile> {
        let file = WholeFile::check(path)?;
        let is_taken = file.identity().is_some_and(|it| self.0.contains(it));
        ensure!(!is_taken, "{} is given twice; each report needs a file of its own", path.display());
        self.0.extend(file.identity().cloned());
        Ok(file)
    }
}

/// Tries every report, even when one cannot be written.
pub(super) fn try_all(writes: impl Iterator<Item = Result<()>>) -> Result<()> {
    let complaints: Vec<_> = writes.filter_map(Result::err).map(|error| format!("{error:#}")).collect();
    ensure!(complaints.is_empty(), complaints.join("\n"));
    Ok(())
}

impl Destinations {
    /// Changes no file. `inputs` are files that the command reads, and must not overwrite.
    pub fn check(&self, inputs: &[PathBuf]) -> Result<ReportFiles> {
        self.claim(inputs).map(|(files, _)| files)
    }

    /// For a run. Until it ends its reports say that it was interrupted, so that a killed one leaves no earlier verdict.
    pub fn open(&self, inputs: &[PathBuf]) -> Result<ReportFiles> {
        let (files, results) = self.claim(inputs)?;
        let mut begun = Digest::default();
        begun.add(Event::Run(RunEvent::default()));
        let mut lasting = files.verdicts.iter().filter(|(file, _)| file.identity().is_some());
        lasting.try_for_each(|(file, format)| file.fill(|out| format(&begun, out)))?;
        Ok(ReportFiles { results: results.map(WholeFile::into_stream).transpose()?, ..files })
    }

    /// The reports, and the results file.
    fn claim(&self, inputs: &[PathBuf]) -> Result<(ReportFiles, Option<WholeFile>)> {
        let mut claims = Claims::beside(inputs);
        let mut claim = |path: &PathBuf| claims.claim(path);
        let results = self.results.as_ref().map(&mut claim).transpose()?;
        let verdicts = (self.junit.iter().map(|path| (path, junit::write as Format)))
            .chain(self.html.iter().map(|path| (path, html::write as Format)))
            .chain(self.gtest_json.iter().map(|path| (path, gtest_json::write as Format)))
            .map(|(path, format)| Ok((claim(path)?, format)))
            .collect::<Result<_>>()?;
        Ok((ReportFiles { results: None, verdicts, known: self.known.as_ref().map(claim).transpose()? }, results))
    }
}

impl ReportFiles {
    pub fn is_empty(&self) -> bool {
        self.results.is_none() && self.verdicts.is_empty() && self.known.is_none()
    }

    /// One write for each event, so that the file is whole however the run ends.
    pub fn append(&mut self, event: &Event) -> Result<()> {
        let Some((path, file)) = &mut self.results else { return Ok(()) };
        let mut line = serde_json::to_vec(event)?;
        line.push(b'\n');
        file.write_all(&line).with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn finish(self, digest: &Digest) -> Result<()> {
        let known = self.known.map(|file| (file, known_list::write as Format));
        try_all(self.verdicts.into_iter().chain(known).map(|(file, format)| file.fill(|out| format(digest, out))))
    }
}
