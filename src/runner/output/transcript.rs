//! Keeps all that jobs print in files, or shows it as it comes.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail};

use super::Source;
use crate::evidence::Period;
use crate::protocol::Purpose;
use crate::report::printable;
use crate::runner::Debugging;
use crate::runner::spec::JobSpec;

/// What the jobs of a run share.
pub struct Transcript {
    logs: Option<PathBuf>,
    echo: bool,
    last_job: Cell<u64>,
    /// The first thing that could not be kept.
    complaint: RefCell<Option<String>>,
}

pub struct JobLog {
    transcript: Rc<Transcript>,
    number: u64,
    world: u32,
    processes: u32,
    /// `None` is the launcher's, which exists only if that prints.
    files: BTreeMap<Option<u32>, (PathBuf, BufWriter<File>)>,
    /// The line for the present period, until it is shown above the first output in that.
    unshown_heading: Option<String>,
    unshown: String,
}

/// Writes whole lines to standard error, over the progress bar if there is one.
pub fn announce(lines: &str) {
    let wipe = if io::stderr().is_terminal() { "\r\x1b[K" } else { "" };
    let _ = io::stderr().write_all(format!("{wipe}{}", printable(lines)).as_bytes());
}

fn job_folder(logs: &Path, number: u64) -> PathBuf {
    logs.join(format!("job{number}"))
}

impl Transcript {
    /// There is none unless it is asked for.
    pub fn open(Debugging { logs, echo, .. }: &Debugging) -> Result<Option<Rc<Self>>> {
        if let Some(folder) = logs {
            let made = fs::create_dir_all(folder).and_then(|()| tempfile::tempdir_in(folder));
            made.map_err(|error| io::Error::from(error.kind()))
                .with_context(|| format!("--logs {}: cannot write in that folder", folder.display()))?;
        }
        let (last_job, complaint) = <_>::default();
        Ok((logs.is_some() || *echo)
            .then(|| Rc::new(Transcript { logs: logs.clone(), echo: *echo, last_job, complaint })))
    }

    /// Fails once a log is not whole.
    pub fn check(&self) -> Result<()> {
        match &*self.complaint.borrow() {
            Some(complaint) => bail!(complaint.clone()),
            None => Ok(()),
        }
    }

    fn note<T>(&self, path: &Path, done: io::Result<T>) -> Option<T> {
        if let Err(error) = &done {
            self.complaint.borrow_mut().get_or_insert(format!("cannot write {}: {error}", path.display()));
        }
        done.ok()
    }

    /// It passes over the numbers of other runs, be they earlier or beside this one.
    fn claim_number(&self) -> u64 {
        loop {
            self.last_job.update(|number| number + 1);
            if let Some(folder) = self.logs.as_deref().map(|logs| job_folder(logs, self.last_job.get())) {
                match fs::create_dir(&folder) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                    made => self.note(&folder, made),
                };
            }
            return self.last_job.get();
        }
    }

    pub fn of_job(self: &Rc<Self>, spec: &JobSpec) -> JobLog {
        let mut log = JobLog {
            transcript: Rc::clone(self),
            number: self.claim_number(),
            world: spec.spread.world,
            processes: spec.processes(),
            files: BTreeMap::new(),
            unshown_heading: None,
            unshown: String::new(),
        };
        let library = spec.api.role();
        log.head(match spec.purpose {
            Purpose::Probe(_) => format!("probe of {library}"),
            _ => format!("start of {library}, world={}", log.world),
        });
        log
    }
}

impl JobLog {
    pub fn folder(&self) -> Option<PathBuf> {
        Some(job_folder(self.transcript.logs.as_ref()?, self.number))
    }

    /// Ranks that are threads share their process's output.
    fn name(&self, process: Option<u32>) -> String {
        match process {
            None => "launcher".into(),
            Some(_) if self.processes < self.world => format!("ranks 0-{}", self.world - 1),
            Some(rank) => format!("rank {rank}"),
        }
    }

    fn keep(&mut self, process: Option<u32>, line: &[u8]) -> Option<()> {
        let new = (!self.files.contains_key(&process))
            .then(|| Some(self.folder()?.join(self.name(process).replace(' ', "") + ".log")));
        let (path, file) = match self.files.entry(process) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(place) => {
                let path = new??;
                let file = self.transcript.note(&path, File::create(&path))?;
                place.insert((path, BufWriter::new(file)))
            }
        };
        let end: &[u8] = if line.ends_with(b"\n") { b"" } else { b"\n" };
        self.transcript.note(path, file.write_all(line).and_then(|()| file.write_all(end)))
    }

    fn head(&mut self, heading: String) {
        let line = format!("collcheck: {heading}");
        for process in 0..self.processes {
            self.keep(Some(process), line.as_bytes());
        }
        self.unshown_heading = Some(heading);
        self.flush();
    }

    pub fn begin(&mut self, period: &Period) {
        match period {
            Period::Start => {}
            Period::Case(case) => self.head(format!("case {case}")),
            Period::Shutdown => self.head("shutdown".into()),
        }
    }

    pub fn write(&mut self, source: Source, line: &[u8]) {
        let process = match source {
            Source::Worker(process) | Source::Wrapper(process) | Source::Backtraces(process) => Some(process),
            Source::Launcher => None,
        };
        self.keep(process, line);
        // The failure has the backtraces in a better form.
        if self.transcript.echo && !matches!(source, Source::Backtraces(_)) {
            let (job, text) = (self.number, String::from_utf8_lossy(line.trim_ascii_end()));
            self.unshown.extend(self.unshown_heading.take().map(|heading| format!("[job {job}] {heading}\n")));
            self.unshown += &format!("[job {job} {}] {text}\n", self.name(process));
        }
    }

    pub fn flush(&mut self) {
        for (path, file) in self.files.values_mut() {
            self.transcript.note(path, file.flush());
        }
        if !self.unshown.is_empty() {
            announce(&std::mem::take(&mut self.unshown));
        }
    }
}
