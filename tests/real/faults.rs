//! Tests the tester: each injected fault must be caught, as the right kind.

use crate::harness::*;

const EXCHANGE: &str = "allgatherv.basic/ranks=2/count=7/layout=gaps";

fn catches_wrong_data(api: &'static str) {
    let faulty = Faulty::build(api);
    let faults = [
        ("flipped_bit", EXCHANGE, "wrong_result", "wrong result on rank 1: element 15 is"),
        ("lost_last_element", EXCHANGE, "wrong_result", "never written"),
        ("swapped_blocks", EXCHANGE, "wrong_result", "element 2 is"),
        ("write_past_end", EXCHANGE, "out_of_bounds", "past the end of its destination"),
        ("clobbered_gap", EXCHANGE, "out_of_bounds", "in a gap of its destination"),
        ("changed_source", EXCHANGE, "out_of_bounds", "the source was changed on rank 1"),
        ("no_op", EXCHANGE, "wrong_result", "never written"),
        ("stale_persistent", "allreduce.basic/form=persistent", "wrong_result", "in round 2"),
        ("wrong_root", "bcast.basic/root=1/count=9", "wrong_result", "wrong result on rank 0"),
        ("early_barrier", "barrier.basic/ranks=3", "contract", "left the barrier before rank"),
        ("31_bits", "allgatherv.basic/count=5/layout=sparse/offset=512Mi+9", "wrong_result", "element 536870921"),
        ("32_bits", "allgatherv.basic/count=5/layout=sparse/offset=1Gi+9", "wrong_result", "element 1073741833"),
        ("31_bits", "bcast.basic/count=512Mi+1", if api == "mpi" { "wrong_result" } else { "" }, "element 1 "),
        ("31_bits", "bcast.basic/type=uint8/count=2Gi+9", if api == "ucc" { "wrong_result" } else { "" }, "element 9 "),
    ];
    let faults = faults.iter().filter(|(_, _, kind, _)| !kind.is_empty());
    let cases: Vec<_> = faults.clone().map(|(_, case, ..)| *case).collect();
    run(&mut faulty.command("none", &cases)).finished.expect(0, &["13 passed"]);
    for (fault, case, kind, phrase) in faults {
        run(&mut faulty.command(fault, &[case])).expect_one(kind, &[phrase, "rerun: collcheck"]);
    }
}

#[test]
fn wrong_data_from_ucc_is_caught() {
    catches_wrong_data("ucc");
}

#[test]
fn wrong_data_from_mpi_is_caught() {
    catches_wrong_data("mpi");
}

/// Each fault meets a slice of quick, which a sound library and one with a pool both pass.
fn catches_meddling(api: &'static str) {
    let faulty = Faulty::build(api);
    let faults = [
        ("read_past_source", "allreduce.sources/*count=3/*", "crash"),
        ("restored_source", "allreduce.sources/*count=3/*", "crash"),
        ("lost_descriptor", "program.leaks/*.allreduce*", "leak"),
        ("lost_memory", "program.leaks/*.allreduce*", "leak"),
        ("rounding", "allreduce.basic/ranks=2/type=int32/op=sum/count=1", "contract"),
        ("flush_to_zero", "allreduce.*/op=sum/*data=subnormal", "wrong_result"),
        ("changed_array", "allgatherv.basic/ranks=2/type=int32/count=1", "out_of_bounds"),
        ("blocking_start", "program.immediate/ranks=2/*iallreduce*on_m0.meet*", "hang"),
        ("barrier_on_users_tags", "program.separation/*.barrier_t1.wait*", "hang"),
        ("stray_message", "program.arguments/ranks=3/steps=dup_t1.barrier_t1", "contract"),
    ];
    let faults = &faults[..if api == "mpi" { 10 } else { 8 }];
    let slice = |cases: &str| format!("{}{cases}", if api == "mpi" { "test_mpi_" } else { "test_" });
    let all = Vec::from_iter(faults.iter().map(|it| slice(it.1))).join(":");
    for sound in ["none", "pool"] {
        run(faulty.command(sound, &[]).args(["--filter", &all])).finished.expect(0, &[]);
    }
    for (fault, cases, kind) in faults {
        let results = run(faulty.command(fault, &[]).args(["--gtest_fail_fast", "--filter", &slice(cases)]));
        results.finished.expect(1, &[]);
        assert_eq!(results.with("fail")[0]["kind"], *kind, "{fault}: {}", results.finished.text);
    }
}

#[test]
fn ucc_must_leave_alone_what_is_not_its_own() {
    catches_meddling("ucc");
}

#[test]
fn an_active_set_of_the_whole_team_is_still_passed_as_one() {
    let (faulty, cases) = (Faulty::build("ucc"), ["bcast.basic", "active_set.basic/collective=bcast/world=2/ranks=2"]);
    run(&mut faulty.command("no_active_sets", &cases)).finished.expect(1, &["1 passed, 1 failed", "test_active_set"]);
}

fn contains_misbehaviour(api: &'static str) {
    let faulty = Faulty::build(api);
    let cases = ["allgatherv.basic/count=6", EXCHANGE, "allgatherv.basic/count=8"];
    let faults: [(_, _, &[&str]); 9] = [
        ("crash", "crash", &["rank 1 crashed with SIGSEGV", "the library's last words", &format!("lib{api}.so(")]),
        ("hang", "hang", &["no rank made progress", "1: in the call that starts the collective", "pause"]),
        ("stop", "hang", &["rank 1: no answer"]),
        ("flood", "hang", &["a line of output without end"]),
        ("binary", "crash", &["SIGABRT", "<script>"]),
        ("heap_overrun", "crash", &["SIGABRT", "free(): invalid pointer"]),
        ("exit", "crash", &["without a verdict"]),
        ("close", "crash", &["without a verdict"]),
        ("leak", "contract", &["grows without bound"]),
    ];
    for (fault, kind, phrases) in faults {
        // A leak has to reach the budget before it is taken for a hang.
        let timeout = if fault == "leak" { "--timeout=60" } else { "--timeout=2" };
        let results = run(faulty.command(fault, &cases).args(["--memory=400M", timeout]));
        assert_eq!(results.expect_one(kind, phrases)["params"]["count"], 7, "{fault}");
        assert_eq!(results.with("pass").len(), 2, "{fault}: {}", results.finished.text);
    }
    run(&mut faulty.command("delayed_crash", &cases))
        .expect_one("crash", &["it passes alone, and fails after", "count=7/layout=gaps' --case"]);
    for (fault, kind, check) in
        [("crash_at_load", "crash", "load"), ("hang_at_load", "hang", "load"), ("hang_at_exit", "hang", "teardown")]
    {
        run(&mut faulty.command(fault, &cases)).expect_one(kind, &[&format!("FAIL test_stack.{api}_{check}")]);
    }
}

#[test]
fn a_rank_that_dies_while_starting_leaves_no_shared_file() {
    let (faulty, name) = (Faulty::build("ucc"), format!("ucx_shm_fixture_{}", std::process::id()));
    run(faulty.command("crash_after_shm_open", &[EXCHANGE]).env("SHM_NAME", &name)).expect_one("crash", &["SIGKILL"]);
    assert!(std::fs::remove_file(format!("/dev/shm/{name}")).is_err());
}

#[test]
fn a_misbehaving_ucc_costs_one_case() {
    contains_misbehaviour("ucc");
}

#[cfg(feature = "slow")]
mod slow {
    #[test]
    fn mpi_must_leave_alone_what_is_not_its_own() {
        super::catches_meddling("mpi");
    }

    #[test]
    fn a_misbehaving_mpi_costs_one_case() {
        super::contains_misbehaviour("mpi");
    }
}

#[test]
fn gpu_buffers_go_through_the_driver() {
    let folder = tempfile::tempdir().unwrap();
    compile(
        &in_project("fixtures/faulty/cuda.c"),
        &folder.path().join("libcuda.so.1"),
        &stack("reference"),
        &["-shared", "-fPIC"],
    );
    let mut command = on(
        "reference",
        &["--require", "cuda", "--case", "test_gatherv.basic/count=9/layout=gaps/src=pinned/dst=pinned"],
    );
    finish(command.env("LD_LIBRARY_PATH", folder.path())).expect(0, &["1 passed"]);
    finish(command.env("FAULT", "no_upload")).expect(1, &["1 failed"]);
    for code in ["700", "702", "710"] {
        finish(command.env("FAULT", code)).expect(1, &[&format!("cuMemcpy returned {code}")]);
    }
    finish(command.env("FAULT", "no_memory")).expect(1, &["--require cuda: the GPU has too little"]);
    std::fs::write(folder.path().join("libcuda.so.1"), "").unwrap();
    finish(&mut command).expect(1, &["--require cuda: no GPU"]);
}
