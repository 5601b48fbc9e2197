//! Signals to ranks and to the supervisor.

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::harness::*;

/// A run in the background. All its processes carry the path of its folder in their environment.
pub struct Background {
    pub folder: TempDir,
    pub supervisor: Child,
}

impl Background {
    fn start(filter: &str) -> Self {
        Self::start_on("reference", filter, "process")
    }

    pub fn start_on(name: &str, filter: &str, job: &str) -> Self {
        let conditions = ["--where=ranks=3", &format!("--where=job={job}")];
        Self::with(name, &[&["--timeout=1.5", "--filter", filter][..], &conditions].concat())
    }

    pub fn with(name: &str, arguments: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(COLLCHECK);
        command.args(["--prefix", &stack(name)]).args(arguments);
        command.args(["--results", "results.jsonl", "--junit", "junit.xml"]).current_dir(&folder).stdout(Stdio::null());
        let supervisor = command.env("TMPDIR", folder.path()).env("MARK", folder.path()).spawn().unwrap();
        Background { folder, supervisor }
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn cases(&self) -> Vec<serde_json::Value> {
        read_cases(&self.file("results.jsonl"))
    }

    /// Workers and launchers.
    pub fn descendants(&self) -> Vec<i32> {
        let mut marked = marked_processes(&format!("MARK={}", self.folder.path().display()));
        marked.retain(|&pid| pid != self.supervisor.id() as i32);
        marked
    }

    pub fn wait(&mut self) -> Option<i32> {
        self.supervisor.wait().unwrap().code()
    }

    pub fn scratch_folders(&self) -> usize {
        self.folder.path().read_dir().unwrap().flatten().filter(|entry| entry.path().is_dir()).count()
    }
}

pub fn send(pid: i32, signal: Signal) {
    let _ = kill(Pid::from_raw(pid), signal);
}

/// Long enough for a signal to arrive mid-run, and free of known defects, which could take the blame for it.
const FILTERS: [&str; 2] = ["test_*e*.basic-test_mpi*", "test_mpi_*.basic-*offset*:*empty*"];

#[test]
fn a_killed_or_stopped_rank_loses_no_other_case() {
    for filter in FILTERS {
        let mut undisturbed = Background::start(filter);
        assert_eq!(undisturbed.wait(), Some(0));
        for signal in [Signal::SIGKILL, Signal::SIGSTOP] {
            let mut run = Background::start(filter);
            eventually(|| !run.cases().is_empty());
            send(*run.descendants().iter().max().unwrap(), signal);
            assert_eq!(run.wait(), Some(1));
            let count =
                |run: &Background, outcome| run.cases().iter().filter(|case| case["outcome"] == outcome).count();
            assert_eq!(
                (run.cases().len(), count(&run, "fail"), count(&run, "flaky")),
                (undisturbed.cases().len(), 0, 1),
                "{filter} {signal}"
            );
            assert_eq!((run.descendants(), run.scratch_folders()), (vec![], 0));
        }
    }
}

#[test]
fn a_signal_ends_the_workers_and_still_writes_the_reports() {
    for (filter, signal) in FILTERS.into_iter().zip([Signal::SIGINT, Signal::SIGTERM]) {
        let mut run = Background::start(filter);
        eventually(|| !run.cases().is_empty());
        send(run.supervisor.id() as i32, signal);
        assert_eq!(run.wait(), Some(128 + signal as i32));
        assert!(std::fs::read_to_string(run.file("junit.xml")).unwrap().contains("the run was interrupted"));
        assert_eq!((run.descendants(), run.scratch_folders()), (vec![], 0));
    }
}

#[test]
fn a_killed_supervisor_leaves_no_process_and_the_next_run_clears_the_rest() {
    let mut run = Background::start(FILTERS[1]);
    eventually(|| !run.cases().is_empty());
    send(run.supervisor.id() as i32, Signal::SIGKILL);
    run.wait();
    eventually(|| run.descendants().is_empty());
    finish(collcheck(&["report"]).arg(run.file("results.jsonl"))).expect(1, &["the run was interrupted"]);
    eventually(|| {
        finish(on("reference", &["--case", "test_stack.ucp_load"]).env("TMPDIR", run.folder.path())).expect(0, &[]);
        run.scratch_folders() == 0
    });
}

#[test]
fn runs_side_by_side_do_not_disturb_each_other() {
    let mut long = Background::start(FILTERS[1]);
    eventually(|| !long.cases().is_empty());
    // Held mid-run, so that the other run starts, looks for leftovers and ends while this one has files in use.
    send(long.supervisor.id() as i32, Signal::SIGSTOP);
    let mut other = on("reference", &["--case", "test_mpi_bcast.basic/ranks=3"]);
    let other = finish(other.env("TMPDIR", long.folder.path()));
    let folders = long.scratch_folders();
    send(long.supervisor.id() as i32, Signal::SIGCONT);
    other.expect(0, &[]);
    assert_eq!((long.wait(), folders, long.scratch_folders()), (Some(0), 1, 0));
}

#[test]
fn a_run_outlives_the_replacement_of_its_own_file() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let program = folder.path().join("collcheck");
    std::fs::hard_link(COLLCHECK, &program).unwrap();
    let mut command = bounded("sh");
    // The shell opens the file and replaces it, so every job of the run starts after that.
    command.args(["-c", r#"exec 9<"$0" && rm "$0" && echo other >"$0" && exec /proc/self/fd/9 "$@""#]).arg(&program);
    command.args(["--prefix", &stack("reference"), "--case=test_bcast.basic", "--case=test_mpi_bcast.basic"]);
    let faulty = Faulty::build("mpi");
    command.args(["--case=test_mpi_allgatherv.basic/count=7", "--mpi"]).arg(&faulty.library).env("FAULT", "crash");
    let finished = finish(&mut command);
    finished.expect(1, &["2 passed, 1 failed", "libmpi.so("]);
    assert!(!finished.text.contains("/exe("), "collcheck's own frames are shown:\n{}", finished.text);
}

#[test]
fn a_crashed_mpich_job_leaves_no_files() {
    let leftovers = || {
        let entries = ["/dev/shm", "/tmp"].into_iter().flat_map(std::fs::read_dir).flatten().flatten();
        let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
        names.filter(|name| name.starts_with("mpich_") || name.starts_with("hydra_")).collect::<HashSet<_>>()
    };
    let before = leftovers();
    let crashing = "test_mpi_allreduce.sweep/type=lower_bound/op=user_sum/count=33/component=intra/algorithm=tree";
    run(&mut on("mpich-5.0.2", &["--strict", "--case", crashing])).expect_one("crash", &[]);
    // Another test may be running MPICH just now.
    let new = &leftovers() - &before;
    eventually(|| leftovers().is_disjoint(&new));
}

#[test]
fn a_full_disk_or_a_closed_pipe_is_a_clear_error() {
    finish(&mut on("reference", &["--case", "test_bcast.basic", "--results", "/dev/full"]))
        .expect(2, &["cannot write /dev/full"]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    finish(on("reference", &["--case", "test_bcast.basic"]).stdout(writer))
        .expect(2, &["cannot write to standard output"]);
}

#[test]
fn a_job_that_ends_while_the_supervisor_is_held_up_has_not_crashed() {
    let faulty = Faulty::build("mpi");
    for _ in 0..3 {
        let folder = tempfile::tempdir().unwrap();
        let marker = folder.path().join("finalizing");
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_collcheck"));
        command.args(["--case=test_mpi_bcast.basic", "--prefix", &stack("reference"), "--mpi"]).arg(&faulty.library);
        let mut supervisor = command
            .env("FAULT", "slow_finalize")
            .env("MARKER", &marker)
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        let send = |signal| nix::sys::signal::kill(nix::unistd::Pid::from_raw(supervisor.id() as i32), signal).unwrap();
        eventually(|| marker.exists());
        send(nix::sys::signal::SIGSTOP);
        eventually(|| marked_processes(marker.to_str().unwrap()).len() == 1);
        send(nix::sys::signal::SIGCONT);
        assert!(supervisor.wait().unwrap().success());
    }
}
