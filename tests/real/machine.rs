//! Faults and limits of the machine are named, and never pass for a sound stack or for a broken one.

use crate::harness::*;

#[track_caller]
fn expect_no_verdict(results: Results, cause: &str) {
    results.finished.expect(2, &["this machine cannot run the stack", cause]);
    assert!(results.with("fail").is_empty() && results.with("flaky").is_empty());
}

#[test]
fn a_loopback_interface_that_is_down_is_named() {
    for case in ["--case=test_mpi_bcast.basic", "--case=test_ucp_tag.sizes/transport=tcp"] {
        expect_no_verdict(within("--net", "true", &on("reference", &["--timeout=3", case])), "ip link set lo up");
    }
}

#[test]
fn a_full_temporary_folder_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = on("reference", &["--timeout=3", "--case=test_mpi_bcast.basic"]);
    command.env("TMPDIR", folder.path());
    let setups =
        ["-o size=4k full \"$TMPDIR\" && fallocate -l 4096 \"$TMPDIR/filler\"", "-o nr_inodes=1 full \"$TMPDIR\""];
    for setup in setups {
        expect_no_verdict(within("--mount", &format!("mount -t tmpfs {setup}"), &command), "point TMPDIR at");
    }
}

#[test]
fn shared_memory_that_another_program_takes_is_named() {
    let faulty = Faulty::build("ucc");
    let mut command = faulty.command("fill_shm", &["bcast.basic/ranks=4"]);
    // UCX takes other memory if it sees the shortage in time, which two runs side by side leave to chance.
    command.env("UCX_POSIX_SHM_MIN_SIZE", "0");
    expect_no_verdict(within("--mount", "mount -t tmpfs -o size=64m small /dev/shm", &command), "/dev/shm is down to");
}

#[test]
fn the_jobs_of_one_run_keep_within_a_containers_shared_memory() {
    // The first case's job starts early, and the largest needs all that there is.
    let suite = tempfile::NamedTempFile::new().unwrap();
    let scenario = "{kind: collective, matrix: {collective: bcast, ranks: [8, 11]}}";
    std::fs::write(&suite, format!("{{format: 1, suite: two_jobs, api: ucc, scenarios: {{both: {scenario}}}}}"))
        .unwrap();
    let command = on("reference", &["--suite", suite.path().to_str().unwrap()]);
    within("--mount", "mount -t tmpfs -o size=63m small /dev/shm", &command).finished.expect(0, &["2 passed"]);
}

#[test]
fn limits_that_skip_most_cases_are_no_success() {
    let folder = tempfile::tempdir().unwrap();
    let limited = |arguments: &[&str]| {
        let mut command = bounded("sh");
        command.args(["-c", "ulimit -n 64 && exec \"$@\"", "sh", COLLCHECK, "--prefix", &stack("reference")]);
        finish(command.args(arguments).current_dir(&folder))
    };
    let most = ["--filter=test_stack.*:test_bcast.basic", "--results=most.jsonl"];
    limited(&most).expect(2, &["the machine's limits skipped", "ulimit -n"]);
    finish(collcheck(&["report", "most.jsonl"]).current_dir(&folder)).expect(2, &["the machine's limits skipped"]);
    limited(&[most[0], "--allow-empty"]).expect(0, &[]);
    limited(&["--case=test_stack.ucc_load", "--case=test_bcast.basic"]).expect(0, &["1 passed"]);
    limited(&["--filter=test_bcast.basic"]).expect(0, &["[  SKIPPED ]"]);
}
