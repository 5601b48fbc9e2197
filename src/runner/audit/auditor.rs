//! Gathers what the audited processes have mapped and what the monitor has written, and tells of it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::unistd::Pid;

use super::launchers::Lineage;
use super::stacks;
use crate::case::Api;
use crate::report::{listed_frames, printable};
use crate::runner::backtraces::Symbols;
use crate::runner::processes::Family;
use crate::stack::Manifest;
use crate::stack::audit::Mapped;

#[derive(Default)]
pub struct Auditor {
    findings: BTreeSet<String>,
    /// The libraries under test in each process that has any, and the monitor too.
    watched: BTreeMap<String, BTreeSet<PathBuf>>,
    /// The same for those without the monitor.
    unwatched: BTreeMap<String, BTreeSet<PathBuf>>,
    /// Programs that were started with an environment that drops the monitor.
    dropped: BTreeSet<PathBuf>,
    lineage: Lineage,
    workers: u64,
}

pub fn say(text: &str) {
    let _ = writeln!(std::io::stderr(), "collcheck audit: {}", printable(text));
}

fn listed<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> String {
    let names: BTreeSet<_> = paths.into_iter().map(|it| it.display().to_string()).collect();
    Vec::from_iter(names).join(", ")
}

impl Auditor {
    fn report(&mut self, kind: &str, process: &str, finding: &str) {
        if self.findings.insert(finding.into()) {
            say(&format!("{kind} in process {process}: {finding}"));
        }
    }

    /// `record` is a line that the monitor has written to `file`.
    fn report_misuse(&mut self, process: &str, file: &Path, record: &str) {
        let [number, program, finding] = Vec::from_iter(record.splitn(3, '\t'))[..] else { return };
        if self.findings.insert(finding.into()) {
            let frames = stacks::read(
                &file.with_file_name(format!("{process}-{number}.misuse")),
                Some(Path::new(program)),
                false,
            );
            let frames = frames.map(|it| listed_frames(&Symbols::default().name(it))).unwrap_or_default();
            say(&format!(
                "owner_thread in {}: {finding}{frames}",
                stacks::name_of(process, &file.with_extension("environ"))
            ));
        }
    }

    /// The living processes that use the stack, or all if none does.
    pub fn suspects(&self) -> Vec<Pid> {
        let uses_stack =
            |pid: &Pid| [&self.watched, &self.unwatched].iter().any(|it| it.contains_key(&pid.to_string()));
        let (users, others): (Vec<_>, _) = Family::read().descendants().into_iter().partition(uses_stack);
        if users.is_empty() { others } else { users }
    }

    fn examine(&mut self, process: &str, maps: &Path, environ: &Path) {
        let [maps, environ] = [maps, environ].map(|file| fs::read(file).unwrap_or_default());
        let mapped = Mapped::parse(&maps, &environ);
        mapped.findings(&Manifest::default()).iter().for_each(|it| self.report("load", process, it));
        let stems = Api::ALL.into_iter().flat_map(|api| api.interface().stems);
        let libraries: Vec<_> = stems.flat_map(|stem| mapped.copies(stem)).cloned().collect();
        if !libraries.is_empty() {
            let group = if mapped.has_monitor() { &mut self.watched } else { &mut self.unwatched };
            group.entry(process.into()).or_default().extend(libraries);
        }
    }

    /// Looks at the living processes, and at what the monitor has written.
    pub fn look(&mut self, folder: &Path, is_last: bool) {
        for pid in Family::read().descendants() {
            let process = Path::new("/proc").join(pid.to_string());
            self.examine(&pid.to_string(), &process.join("maps"), &process.join("environ"));
        }
        for file in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let process = file.file_stem().unwrap_or_default().to_string_lossy();
            let content = || fs::read(&file).unwrap_or_default();
            let records = |content: &[u8]| -> Vec<_> {
                content
                    .split(|&byte| byte == 0)
                    .filter(|it| !it.is_empty())
                    .map(|it| OsStr::from_bytes(it).to_owned())
                    .collect()
            };
            match file.extension().and_then(OsStr::to_str) {
                Some("threads") => {
                    String::from_utf8_lossy(&content()).lines().for_each(|it| self.report_misuse(&process, &file, it))
                }
                _ if !is_last => {}
                Some("maps") => self.examine(&process, &file, &file.with_extension("environ")),
                Some("workers") => self.workers += content().len() as u64,
                Some("unwatched") => self.dropped.extend(records(&content()).into_iter().map(PathBuf::from)),
                Some("programs") => records(&content()).iter().for_each(|it| self.lineage.add(&process, it)),
                _ => {}
            }
        }
    }

    /// Says what was watched and what was not. Returns whether there is a finding.
    pub fn conclude(mut self) -> bool {
        for (process, libraries) in self.watched.clone() {
            if let Some(finding) = self.lineage.foreign_launcher(&process, &libraries) {
                self.report("load", &process, &finding);
            }
        }
        for (process, libraries) in std::mem::take(&mut self.unwatched) {
            let finding =
                format!("it uses {} without the monitor, so its threads were not watched", listed(&libraries));
            self.report("blind", &process, &finding);
        }
        if !self.dropped.is_empty() {
            let programs = listed(&self.dropped);
            say(&format!("blind to {programs}, for which LD_PRELOAD was replaced or cleared; add to it instead"));
        }
        let (processes, libraries) = (self.watched.len(), listed(self.watched.values().flatten()));
        say(&match processes {
            0 => "watched no process that loads UCX, UCC or MPI".into(),
            _ => format!(
                "watched {processes} {} with {libraries}, and {} of UCX's workers",
                if processes == 1 { "process" } else { "processes" },
                self.workers
            ),
        });
        // What went unwatched may have been all that mattered.
        !self.findings.is_empty() || (processes == 0 && !self.dropped.is_empty())
    }
}
