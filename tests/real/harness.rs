//! Stacks, fixtures and results for the tests on real libraries.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub use crate::support::*;

pub fn stack(name: &str) -> String {
    let prefix = in_project(".stacks").join(name);
    assert!(prefix.join("lib").is_dir(), "the stack {name} is missing; `ci/stacks {name}` installs it");
    prefix.to_str().unwrap().into()
}

pub fn on(name: &str, arguments: &[&str]) -> Command {
    let mut command = collcheck(arguments);
    command.args(["--prefix", &stack(name)]);
    command
}

pub struct Results {
    pub finished: Finished,
    /// Those that are not of a case.
    pub events: Vec<Value>,
    pub cases: Vec<Value>,
}

/// The file may be missing or end within a line, if its run is still going or was killed.
fn read_events(path: &Path) -> Vec<Value> {
    let bytes = std::fs::read(path).unwrap_or_default();
    let lines = bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n"));
    lines.map(|line| serde_json::from_slice(line).unwrap()).collect()
}

pub fn read_cases(path: &Path) -> Vec<Value> {
    read_events(path).into_iter().filter(|event| event["event"] == "case").collect()
}

pub fn run(command: &mut Command) -> Results {
    let file = tempfile::NamedTempFile::new().unwrap();
    let finished = finish(command.arg("--results").arg(file.path()));
    let (cases, events) = read_events(file.path()).into_iter().partition(|event| event["event"] == "case");
    Results { finished, events, cases }
}

/// collcheck with no powers, whoever runs the tests.
pub fn as_ordinary_user(arguments: &[&str]) -> Command {
    let mut command = bounded("unshare");
    command.args(["--map-user=1000", "--map-group=1000", COLLCHECK]).args(arguments);
    command
}

pub fn on_one_processor(name: &str, arguments: &[&str]) -> Command {
    let (mut command, processor) = (bounded("taskset"), nix::sched::sched_getcpu().unwrap().to_string());
    command.args(["--cpu-list", &processor, COLLCHECK]).args(arguments).args(["--prefix", &stack(name)]);
    command
}

/// Runs `command` after `setup`, in namespaces of its own.
pub fn within(namespaces: &str, setup: &str, command: &Command) -> Results {
    let mut outer = bounded("unshare");
    outer.args(["--map-root-user", namespaces, "sh", "-c", &format!("{setup} && exec \"$@\""), "sh"]);
    outer.arg(command.get_program()).args(command.get_args());
    run(outer.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?)))))
}

impl Results {
    pub fn with(&self, outcome: &str) -> Vec<&Value> {
        self.cases.iter().filter(|case| case["outcome"] == outcome).collect()
    }

    /// A stack that does not even start would otherwise pass for a defect that was found.
    #[cfg(feature = "slow")]
    #[track_caller]
    pub fn expect_a_failure_of_a_case(&self) {
        self.finished.expect(1, &[]);
        let is_a_check = |case: &&Value| case["name"].as_str().unwrap().starts_with("test_stack.");
        assert!(!self.with("fail").iter().all(is_a_check), "{}", self.finished.text);
    }

    /// Expects exactly one failure, of this kind, with these phrases in the output.
    #[track_caller]
    pub fn expect_one(&self, kind: &str, phrases: &[&str]) -> &Value {
        self.finished.expect(1, phrases);
        let failed = self.with("fail");
        assert!(failed.len() == 1 && failed[0]["kind"] == kind, "expected one {kind}:\n{}", self.finished.text);
        failed[0]
    }
}

/// Compiles a C file against a stack, with warnings as errors.
pub fn compile(source: &Path, output: &Path, prefix: &str, flags: &[&str]) {
    let mut compiler = bounded("cc");
    compiler.args(["-O1", "-Wall", "-Wextra", "-Werror", "-pthread", "-o"]).arg(output).arg(source);
    compiler.args([
        format!("-isystem{prefix}/include"),
        format!("-L{prefix}/lib"),
        format!("-Wl,--no-as-needed,-rpath,{prefix}/lib"),
    ]);
    finish(compiler.args(flags).arg("-lm")).expect(0, &[]);
}

/// The faulty wrapper of a stack's `ucc` or `mpi`.
pub struct Faulty {
    pub api: &'static str,
    pub library: PathBuf,
    release: &'static str,
    _folder: TempDir,
}

impl Faulty {
    pub fn build(api: &'static str) -> Self {
        Self::in_front_of("reference", api)
    }

    pub fn in_front_of(release: &'static str, api: &'static str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let library = folder.path().join(format!("lib{api}.so"));
        compile(
            &in_project(&format!("fixtures/faulty/{api}.c")),
            &library,
            &stack(release),
            &["-shared", "-fPIC", &format!("-l{api}")],
        );
        Faulty { api, library, release, _folder: folder }
    }

    /// Runs cases, each named without its `test_` or `test_mpi_`.
    pub fn command(&self, fault: &str, cases: &[&str]) -> Command {
        let mut command =
            on(self.release, &["--timeout", "2", &format!("--{}", self.api), self.library.to_str().unwrap()]);
        let prefix = if self.api == "mpi" { "test_mpi_" } else { "test_" };
        command.args(cases.iter().map(|case| format!("--case={prefix}{case}"))).env("FAULT", fault);
        command
    }
}

/// The processes whose environment holds `marker`.
pub fn marked_processes(marker: &str) -> Vec<i32> {
    let holds = |pid: &i32| {
        std::fs::read(format!("/proc/{pid}/environ")).is_ok_and(|it| String::from_utf8_lossy(&it).contains(marker))
    };
    std::fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .filter(holds)
        .collect()
}

/// Waits for `condition`, for a minute at most.
#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    assert!((0..6000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        condition()
    }));
}
