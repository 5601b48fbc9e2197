//! The command line, as far as it needs no stack.

mod support;

use std::fs;

use support::*;

#[test]
fn bad_input_is_refused_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let mut foreign = fs::read(COLLCHECK).unwrap();
    foreign[18..20].copy_from_slice(&22u16.to_ne_bytes());
    fs::write(folder.path().join("foreign.so"), &foreign[..4096]).unwrap();
    fs::write(folder.path().join("text.so"), "INPUT(libucc.so.1)\n").unwrap();
    let refusals: [(&[&str], &str); 17] = [
        (&["--prefix", "absent"], "--prefix absent: no such folder"),
        (&["--prefix", "."], "no libucp, libucc or libmpi is there"),
        (&["--ucc", "text.so"], "text.so is not a shared library"),
        (&["--ucx", "foreign.so"], "is for another processor (S390)"),
        (&["--mpi", COLLCHECK], "does not export MPI_Init_thread"),
        (&["--suite", "absent.yaml"], "cannot read absent.yaml"),
        (&["--suite", "/dev/zero"], "over the limit of 16 MiB"),
        (&["--where", "rank=2"], "did you mean `ranks`?"),
        (&["--where", "type=float"], "did you mean `float32`?"),
        (&["--case", "test_reduce.basic/type=double"], "did you mean `float64`?"),
        (&["--case", "test_reduce.basic/type=int"], "as in int32"),
        (&["--case", "test_mpi_program.any/steps=MPI_Ibcast"], "did you mean `ibcast`?"),
        (&["matrix"], "--ucc <PATH>...|--ucx <PATH>...|--mpi <PATH>..."),
        (&["matrix", "--ucc", ".", "--api", "mpi"], "--api mpi needs builds of that library; give them with --mpi"),
        (&["--case", "test_reduce.basic/ranks=2/root=3"], "the root is not in the team"),
        (&["list", "--api", "ucc", "--filter", "test_alreduce.*"], "did you mean test_allreduce."),
        (&["list", "--api", "ucc", "--filter", "test_big_count.block"], "add --profile full"),
    ];
    for (arguments, cause) in refusals {
        finish(collcheck(arguments).current_dir(&folder)).expect(2, &[cause]);
    }
}

#[test]
fn a_flag_beats_its_variable() {
    let list = |arguments: &[&str]| {
        finish(collcheck(&["list", "--api", "ucc"]).args(arguments).env("GTEST_FILTER", "test_lib.config")).text
    };
    assert_eq!(list(&[]), "test_lib.config\n");
    assert_eq!(list(&["--gtest_filter=test_context.config"]), "test_context.config\n");
}

#[test]
fn every_flag_of_googletest_is_taken_from_a_file_too() {
    let folder = tempfile::tempdir().unwrap();
    let flags = "also_run_disabled_tests break_on_failure=0 brief catch_exceptions=0 color=no death_test_style=threadsafe \
                 death_test_use_fork fail_fast fail_if_no_test_linked fail_if_no_test_selected filter=test_lib.config \
                 list_tests output=xml print_time=0 print_utf8=0 random_seed=-5 recreate_environments_when_repeating \
                 repeat=2 shard_index=-1 shuffle=F stack_trace_depth=5 stream_result_to= throw_on_failure total_shards=-1";
    let lines: String = flags.split(' ').map(|flag| format!("--gtest_{flag}\r\n")).collect();
    fs::write(folder.path().join("flags"), format!("\u{feff}{lines}\r\n")).unwrap();
    fs::write(folder.path().join("other"), "--gtest_brief\n--strict\n").unwrap();
    let with = |arguments: &[&str]| finish(collcheck(arguments).env("GTEST_REPEAT", "").current_dir(&folder));
    assert_eq!(with(&["--gtest_filter=none", "--gtest_flagfile=flags", "--api=ucc"]).text, "test_lib.\n  config\n");
    assert_eq!(with(&["--gtest_flagfile=flags", "--gtest_filter=none", "--api=ucc"]).expect(0, &[]).text, "");
    with(&["--gtest_flagfile=other"]).expect(2, &["line 2 is `--strict`"]);
    with(&["--gtest_flagfile=absent"]).expect(2, &["--gtest_flagfile=absent: No such file"]);
    with(&["audit", "echo", "--gtest_flagfile=absent"]).expect(0, &["--gtest_flagfile=absent\n"]);
}

#[test]
fn bazels_filter_yields_to_googletests() {
    let mut list = collcheck(&["list", "--api", "ucc"]);
    assert_eq!(finish(list.env("TESTBRIDGE_TEST_ONLY", "test_lib.config")).text, "test_lib.config\n");
    assert_eq!(finish(list.env("GTEST_FILTER", "test_context.config")).text, "test_context.config\n");
}

#[test]
fn no_error_looks_like_a_bad_commit() {
    let bisect = |argument| finish(&mut collcheck(&["--bisect", argument]));
    bisect("--prefix=/absent").expect(125, &["no such folder"]);
    for mistake in ["--no-such-flag", "--case=no.such_case", "--gtest_flagfile=/absent"] {
        bisect(mistake).expect(128, &[]);
    }
}

#[test]
fn googletest_gets_a_listing_by_scenario() {
    let listed = finish(&mut collcheck(&[
        "--gtest_list_tests",
        "--gtest_color=yes",
        "--api=ucc",
        "--gtest_filter=test_lib.*:test_bcast.b*",
    ]));
    assert_eq!(listed.text, "test_lib.\n  config\n  repeated\n  concurrent\ntest_bcast.\n  basic\n");
}

#[test]
fn a_shard_needs_both_variables_and_touches_its_status_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut list = collcheck(&["list", "--api", "ucc", "--filter", "nothing"]);
    finish(list.env("GTEST_TOTAL_SHARDS", "2")).expect(2, &["needs both"]);
    finish(list.env("GTEST_SHARD_INDEX", "1").env("GTEST_SHARD_STATUS_FILE", folder.path().join("status")))
        .expect(0, &[]);
    assert!(folder.path().join("status").exists());
}

#[test]
fn a_report_that_cannot_be_written_is_an_error() {
    let report = |junit| {
        finish(collcheck(&["report", "--junit", junit]).arg(in_project("fixtures/samples/results-format-1.jsonl")))
    };
    report("/dev/null").expect(1, &["2 passed, 2 failed, 1 skipped, 1 known, 1 flaky"]);
    report("/dev/full").expect(2, &["cannot write /dev/full: No space left"]);
    report("/absent/junit.xml").expect(2, &["cannot write /absent/junit.xml"]);
}

#[test]
fn audit_passes_input_output_and_status_through() {
    let piped = format!("echo through | {COLLCHECK} audit -- sh -c 'cat; exit 7'");
    assert_eq!(
        finish(bounded("sh").args(["-c", &piped])).expect(7, &[]).text,
        "through\ncollcheck audit: watched no process that loads UCX, UCC or MPI\n"
    );
    finish(&mut collcheck(&["audit", "--timeout", "0.2", "--", "sleep", "60"])).expect(137, &["ending sleep"]);
}

#[test]
fn there_are_completions_and_a_manual_page() {
    finish(&mut collcheck(&["completions", "bash"])).expect(0, &["--gtest_filter"]);
    finish(&mut collcheck(&["man"])).expect(0, &[".TH collcheck"]);
}
