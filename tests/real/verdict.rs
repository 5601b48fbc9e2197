//! Each way in which a run could see a fault and still exit 0.

use std::fs;
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::harness::*;

const SEVEN: &str = "allgatherv.basic/count=7";
const EIGHT: &str = "allgatherv.basic/count=8";

/// A faulty library, and a folder to run in.
struct Bench {
    faulty: Faulty,
    folder: TempDir,
}

impl Bench {
    fn new(api: &'static str) -> Self {
        Bench { faulty: Faulty::build(api), folder: tempfile::tempdir().unwrap() }
    }

    fn command(&self, faults: &str, cases: &[&str]) -> Command {
        let marker = self.folder.path().join("marker");
        let _ = fs::remove_file(&marker);
        let mut command = self.faulty.command(faults, cases);
        command.env("MARKER", marker).current_dir(&self.folder);
        command
    }

    /// With an entry for the exchange of 7 elements.
    fn listing(&self, kinds: &str, faults: &str, cases: &[&str]) -> Results {
        let entry =
            format!("{{id: seven, library: openmpi, where: {{count: 7}}, kinds: {kinds}, reason: r, workaround: X=1}}");
        fs::write(self.folder.path().join("known.yaml"), format!("format: 1\ndefects: [{entry}]")).unwrap();
        run(self.command(faults, cases).args(["--known=known.yaml", "--show-known"]))
    }
}

#[test]
fn a_known_defect_excuses_no_other_case() {
    let bench = Bench::new("mpi");
    bench
        .listing("wrong_result", "wrong_at_7", &[SEVEN, EIGHT])
        .finished
        .expect(0, &["1 passed", "1 known", "(workaround: X=1)"]);
    for fault in ["wrong_once_at_8", "abort_once_at_8"] {
        let results = bench.listing("wrong_result", &format!("wrong_at_7,{fault}"), &[SEVEN, EIGHT]);
        results.finished.expect(1, &["0 passed, 0 failed, 0 skipped, 1 known, 1 flaky"]);
    }
}

#[test]
fn a_known_defect_excuses_no_other_architecture() {
    let (bench, own) = (Bench::new("mpi"), std::env::consts::ARCH);
    let on = |name| bench.listing(&format!("wrong_result, architecture: {name}"), "wrong_at_7", &[SEVEN]);
    on(own).finished.expect(0, &["1 known"]);
    on(if own == "x86_64" { "aarch64" } else { "x86_64" }).expect_one("wrong_result", &[]);
}

#[test]
fn a_known_defect_excuses_no_other_finding_of_its_own_case() {
    let bench = Bench::new("mpi");
    let results = bench.listing("wrong_result", "wrong_at_7,overrun_on_rank_0", &[SEVEN]);
    let evidence = &results.expect_one("out_of_bounds", &["past the end", "also: wrong result on rank 1"])["evidence"];
    assert_eq!((&evidence[0]["rank"], &evidence[0]["what"]["guard_hit"]["offset"]), (&json!(0), &json!(56)));
    assert_eq!((&evidence[1]["rank"], &evidence[1]["what"]["mismatch"]["element"]), (&json!(1), &json!(10)));
    for faults in ["wrong_at_7,write_past_end", "wrong_at_7,changed_source"] {
        bench.listing("wrong_result", faults, &[SEVEN]).expect_one("out_of_bounds", &[]);
    }
    let repeated = format!("{SEVEN}/repeat=2");
    bench
        .listing("crash", "wrong_at_7,abort_in_round_2", &[&repeated])
        .expect_one("wrong_result", &["also: rank 1 crashed"]);
    // A list that is written from a run has every kind.
    let both = |flag| finish(bench.command("wrong_at_7,overrun_on_rank_0", &[SEVEN]).arg(flag));
    both("--write-known=written.yaml").expect(1, &[]);
    both("--known=written.yaml").expect(0, &["1 known"]);
}

#[test]
fn every_job_is_shut_down() {
    let (bench, teardown) = (Bench::new("mpi"), ["FAIL test_stack.mpi_teardown", "while shutting the library down"]);
    for kinds in ["wrong_result", "[wrong_result, crash]"] {
        bench.listing(kinds, "wrong_at_7,abort_in_finalize", &[SEVEN]).expect_one("crash", &teardown);
    }
    let forced = "bcast.sweep/component=tuned/algorithm=binomial";
    run(&mut bench.command("abort_in_finalize", &[forced])).expect_one("crash", &teardown);
}

#[test]
fn a_failure_that_does_not_come_again_still_fails_the_run() {
    let (mpi, ucc) = (Bench::new("mpi"), Bench::new("ucc"));
    run(&mut ucc.command("abort_in_first_init", &["scatter.basic"])).expect_one("crash", &["SIGABRT"]);
    finish(&mut mpi.command("crash_at_first_load", &[SEVEN])).expect(1, &["FLAKY test_stack.mpi_load", "1 passed"]);
    // With its launcher known, the first job starts while the library is still being probed.
    let mut early = mpi.command("abort_in_first_init", &[SEVEN]);
    finish(early.args(["--mpiexec", &(stack("reference") + "/bin/mpiexec")]))
        .expect(1, &["the job did not start", "1 flaky"]);
}

#[test]
fn a_repeat_whose_job_does_not_start_fails() {
    let bench = Bench::new("mpi");
    let mut command = bench.command("only_one_job", &[SEVEN]);
    let results = run(command.args(["--case=test_stack.mpi_start", "--gtest_repeat=2"]));
    assert_eq!(results.expect_one("crash", &["2 passed"])["name"], "test_stack.mpi_start");
}

#[test]
fn a_missing_function_or_an_error_in_progress_fails() {
    let (mpi, ucc) = (Bench::new("mpi"), Bench::new("ucc"));
    run(&mut mpi.command("no_exscan", &["exscan.basic", SEVEN])).expect_one("load", &["does not export MPI_Exscan"]);
    finish(&mut mpi.command("progress_error", &["barrier.basic"])).expect(1, &["MPI_Iprobe returned MPI_ERR_INTERN"]);
    finish(&mut ucc.command("progress_error", &["barrier.basic"])).expect(1, &["ucc_context_progress returned"]);
}

#[test]
fn exploring_decides_the_case_that_is_running_at_its_deadline() {
    let bench = Bench::new("mpi");
    let mut command = bench.command("hang_in_bcast", &[]);
    command.args(["--explore=4", "--timeout=5", "--strict", "--api=mpi"]);
    let plain = ["collective=bcast", "form=blocking", "component=default", "width=32", "world=2"];
    run(command.args(plain.map(|it| format!("--where={it}")))).expect_one("hang", &["test_mpi_bcast.explore"]);
}

#[test]
fn a_rerun_takes_the_stack_and_the_strictness_of_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let inside = |mut command: Command| finish(command.current_dir(&folder).env("CONDA_PREFIX", stack("ucc-1.4.4")));
    let displaced = "--case=test_allgatherv.basic/ranks=1/layout=gaps";
    inside(on("reference", &["--strict", displaced, "--results=new.jsonl"])).expect(1, &[]);
    let events = fs::read_to_string(folder.path().join("new.jsonl")).unwrap();
    fs::write(folder.path().join("old.jsonl"), events.replace("\"invocation\"", "\"ignored\"")).unwrap();
    for file in ["new.jsonl", "old.jsonl"] {
        inside(collcheck(&["--rerun-failed", file])).expect(1, &["ucc 1.8.0", "0 passed, 1 failed"]);
    }
    inside(on("ucc-1.3.0", &["--rerun-failed=new.jsonl"])).expect(1, &["ucc 1.3.0", "1 failed"]);
    fs::write(
        folder.path().join("own.yaml"),
        "format: 1\ndefects: [{id: a, library: ucc, suite: test_alreduce, reason: b}]",
    )
    .unwrap();
    inside(collcheck(&["--rerun-failed=new.jsonl", "--known=own.yaml"]))
        .expect(0, &["1 known", "did you mean `test_allreduce`?"]);
    inside(collcheck(&["--rerun-failed=new.jsonl", "--known=own.yaml", "--strict"]))
        .expect(1, &["--strict ignores the list own.yaml"]);
}

#[test]
fn a_rerun_has_the_cases_that_a_failure_needs_before_it() {
    let bench = Bench::new("ucc");
    finish(bench.command("delayed_crash", &[SEVEN, EIGHT]).arg("--results=first.jsonl"))
        .expect(1, &["it passes alone"]);
    finish(bench.command("delayed_crash", &[]).arg("--rerun-failed=first.jsonl")).expect(1, &["1 passed, 1 failed"]);
}

#[test]
fn a_matrix_that_tests_nothing_is_no_success() {
    let prefix = stack("reference");
    let mut matrix = collcheck(&["matrix", "--ucc", &prefix, "--ucx", &prefix, "--case=test_scatter.basic"]);
    finish(&mut matrix).expect(2, &["every case was skipped"]);
    finish(matrix.arg("--allow-empty")).expect(0, &[]);
}
