//! The report files of one command. All are opened first, so that a bad path is found before any job starts.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::digest::Digest;
use super::event::Event;
use super::{gtest_json, html, junit, known_list};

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
    at_end: Vec<(PathBuf, File, Format)>,
}

fn create(path: &Path) -> Result<(PathBuf, File)> {
    let file = File::create(path)
        .with_context(|| format!("cannot write {}; give a file in a writable folder that exists", path.display()))?;
    Ok((path.into(), file))
}

impl Destinations {
    /// `inputs` are files that the command reads, and must not overwrite.
    pub fn open(&self, inputs: &[PathBuf]) -> Result<ReportFiles> {
        let formats = self.junit.iter().map(|path| (path, junit::write as Format));
        let formats: Vec<_> = formats
            .chain(self.html.iter().map(|path| (path, html::write as Format)))
            .chain(self.gtest_json.iter().map(|path| (path, gtest_json::write as Format)))
            .chain(self.known.iter().map(|path| (path, known_list::write as Format)))
            .collect();
        let mut taken: Vec<_> = inputs.iter().flat_map(|path| path.canonicalize()).collect();
        let mut claim = |path: &PathBuf| {
            let is_taken = path.is_file() && path.canonicalize().is_ok_and(|it| taken.contains(&it));
            ensure!(!is_taken, "{} is given twice; each report needs a file of its own", path.display());
            create(path).inspect(|_| taken.extend(path.canonicalize()))
        };
        Ok(ReportFiles {
            results: self.results.as_ref().map(&mut claim).transpose()?,
            at_end: formats
                .into_iter()
                .map(|(path, format)| claim(path).map(|(path, file)| (path, file, format)))
                .collect::<Result<_>>()?,
        })
    }
}

impl ReportFiles {
    /// One write for each event, so that the file is whole however the run ends.
    pub fn append(&mut self, event: &Event) -> Result<()> {
        let Some((path, file)) = &mut self.results else { return Ok(()) };
        let mut line = serde_json::to_vec(event)?;
        line.push(b'\n');
        file.write_all(&line).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Tries every report, even when one cannot be written.
    pub fn finish(self, digest: &Digest) -> Result<()> {
        let written = self.at_end.into_iter().map(|(path, file, format)| {
            let mut out = BufWriter::new(file);
            format(digest, &mut out)
                .and_then(|()| Ok(out.flush()?))
                .with_context(|| format!("cannot write {}", path.display()))
        });
        written.collect::<Vec<_>>().into_iter().collect()
    }
}
