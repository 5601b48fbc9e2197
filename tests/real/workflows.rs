//! What developers, packagers and pipelines do with the binary.

use std::fs;

use crate::harness::*;

const GAPS: &str = "--filter=test_allgatherv.basic/ranks=2/type=int32/count=1023/*layout=gaps:test_allgatherv.basic/ranks=2/type=int32/count=1/*layout=gaps";

#[test]
fn failures_can_be_rerun_listed_as_known_and_compared() {
    let (folder, faulty) = (tempfile::tempdir().unwrap(), Faulty::build("ucc"));
    let with = |fault, arguments: &[&str]| finish(faulty.command(fault, &[]).args(arguments).current_dir(&folder));
    let broken =
        with("flipped_bit", &[GAPS, "--where=in_place=false", "--results=bad.jsonl", "--write-known=known.yaml"]);
    broken.expect(1, &["0 passed, 2 failed"]);
    with("flipped_bit", &[GAPS, "--where=in_place=false", "--known=known.yaml"]).expect(0, &["2 known"]);
    with("none", &["--rerun-failed=bad.jsonl", "--known=known.yaml", "--results=good.jsonl"])
        .expect(0, &["2 passed", "may be out of date"]);
    with("flipped_bit", &[GAPS, "--gtest_fail_fast"]).expect(1, &["0 passed, 1 failed"]);
    finish(collcheck(&["diff", "good.jsonl", "bad.jsonl"]).current_dir(&folder)).expect(1, &["2 broken"]);
    finish(collcheck(&["diff", "bad.jsonl", "good.jsonl"]).current_dir(&folder)).expect(0, &["2 fixed"]);
    let rerun = broken.text.lines().find_map(|line| line.strip_prefix("  rerun: collcheck")).unwrap();
    finish(bounded("sh").args(["-c", &format!("FAULT=flipped_bit {COLLCHECK}{rerun}")]))
        .expect(1, &["0 passed, 1 failed"]);
}

#[test]
fn googletest_flags_work() {
    let folder = tempfile::tempdir().unwrap();
    let order = |seed| {
        run(on("reference", &[GAPS, "--gtest_shuffle", seed]).env("GTEST_REPEAT", "2"))
            .cases
            .iter()
            .map(|it| it["name"].clone())
            .collect::<Vec<_>>()
    };
    let first = order("--gtest_random_seed=7");
    assert!(first.len() == 8 && first == order("--gtest_random_seed=7") && first != order("--gtest_random_seed=8"));
    let brief = finish(on("reference", &[GAPS, "--gtest_brief=1", "--gtest_output=json:out/"]).current_dir(&folder));
    assert_eq!(brief.expect(0, &[]).text.trim().lines().count(), 1);
    assert!(fs::read_to_string(folder.path().join("out/collcheck.json")).unwrap().contains("\"tests\":4"));
}

#[test]
fn a_selection_that_tests_nothing_is_no_success() {
    finish(&mut on("reference", &["--filter=test_scatter.basic/ranks=2/*count=1"]))
        .expect(2, &["every case was skipped"]);
    finish(&mut on("reference", &["--filter=test_scatter.basic/ranks=2/type=int32/count=1"]))
        .expect(0, &["[  SKIPPED ]"]);
    finish(&mut on("reference", &["--filter=nothing", "--allow-empty"])).expect(0, &[]);
    finish(&mut on("reference", &["--filter=nothing", "--junit=/dev/stdout"])).expect(2, &["<error "]);
    finish(&mut on("ucx-1.12.1", &["--api=ucc"])).expect(2, &["the stack has no UCC"]);
}

#[test]
fn a_users_suite_runs() {
    finish(on("reference", &[]).arg("--suite").arg(in_project("fixtures/samples/suite-format-1.yaml")))
        .expect(0, &[" 0 failed"]);
}

#[test]
fn explored_cases_can_be_replayed_by_name() {
    let explored = run(&mut on("reference", &["--explore=4", "--api=ucc", "--where=collective=bcast", "--seed=5"]));
    assert!(explored.events.iter().any(|it| it["event"] == "end"), "{}", explored.finished.text);
    let name = explored.with("pass")[0]["name"].as_str().unwrap();
    finish(&mut on("reference", &["--seed=5", "--case", name])).expect(0, &["1 passed"]);
}

#[test]
fn algorithms_come_from_the_library() {
    let offered = [
        ("reference", "test_allreduce.sweep", "component=tl_ucp/algorithm=sra_knomial/tuning=many_fragments"),
        ("reference", "test_mpi_allgather.sweep", "component=tuned/algorithm=sparbit"),
        ("mpich-5.0.2", "test_mpi_bcast.sweep", "component=intra/algorithm=tsp_tree/tuning=radix3"),
    ];
    for (release, scenario, algorithm) in offered {
        finish(&mut on(release, &["list", "--profile=full", "--filter", scenario])).expect(0, &[algorithm]);
    }
}

#[test]
fn a_matrix_has_a_cell_for_each_pair() {
    let (new, old, too_old) = (stack("reference"), stack("ucc-1.4.4"), stack("ucx-1.12.1"));
    let table =
        finish(&mut collcheck(&["matrix", "--ucc", &old, &new, "--ucx", &too_old, &old, "--case=test_bcast.basic"]));
    let rows: Vec<String> = table
        .expect(1, &[])
        .text
        .lines()
        .filter(|it| it.starts_with("ucc "))
        .map(|it| it.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    assert!(
        rows.ends_with(&[
            "ucc 1.4.4 (ucc-1.4.4) incompatible compatible".into(),
            "ucc 1.8.0 (reference) incompatible works but unsupported".into()
        ]),
        "{rows:?}"
    );
}

#[test]
fn a_matrix_of_mpis_writes_each_cell_into_junit() {
    let (folder, faulty) = (tempfile::tempdir().unwrap(), Faulty::build("mpi"));
    let mut command = collcheck(&["matrix", "--case=test_mpi_allgatherv.basic", "--junit=junit", "--html=page"]);
    command.args(["--mpi", &stack("mpich-4.3.2")]).arg(&faulty.library).env("FAULT", "flipped_bit");
    finish(command.current_dir(&folder)).expect(1, &["FAIL wrong result in test_mpi_allgatherv", "works\n", "fails\n"]);
    let junit = fs::read_to_string(folder.path().join("junit")).unwrap();
    let cases = junit.split("<testcase classname=\"").skip(1);
    assert_eq!(
        Vec::from_iter(cases.map(|it| (it.split('"').next().unwrap(), it.contains("<failure")))),
        [
            ("mpich 4.3.2 (mpich-4.3.2).test_mpi_allgatherv", false),
            ("openmpi 5.0.11 (libmpi.so).test_mpi_allgatherv", true)
        ]
    );
    let page = fs::read_to_string(folder.path().join("page")).unwrap();
    assert!(page.contains("cell pass") && page.contains("cell fail") && page.contains("rerun: collcheck --mpi"));
}

#[test]
fn a_cell_that_tests_nothing_is_an_error_in_junit() {
    let flags = ["matrix", "--ucc", &stack("reference"), "--case=test_scatter.basic", "--junit=/dev/stdout"];
    let table = finish(&mut collcheck(&flags));
    assert_eq!(
        table.expect(2, &["not tested", "<error message=\"every case was skipped"]).text.matches("<?xml").count(),
        1
    );
}

#[test]
fn ctest_discovers_and_runs_scenarios() {
    let folder = tempfile::tempdir().unwrap();
    let tool = |name: &str| bounded(format!("{}/bin/{name}", stack("tools")));
    let mut configure = tool("cmake");
    configure.arg("-S").arg(in_project("ci/ctest")).arg("-B").arg(folder.path());
    finish(configure.args([format!("-DCOLLCHECK={COLLCHECK}"), format!("-DSTACK={}", stack("reference"))]))
        .expect(0, &[]);
    let selected =
        finish(tool("ctest").args(["-R", "^test_(lib.config|mpi_thread.level|bcast.gpu)$"]).current_dir(&folder));
    selected.expect(0, &["100% tests passed", "test_bcast.gpu (Skipped)"]);
}

#[cfg(feature = "slow")]
mod slow {
    use super::*;

    #[test]
    fn a_matrix_tests_the_libraries_that_stand_on_the_lowest() {
        let (new, old) = (stack("reference"), stack("ucx-1.19.1"));
        let cases = "--filter=test_stack.*_start";
        let tables: [(&[&str], &[&str], &str); 5] = [
            (&["--ucx", &old, &new], &["ucp"], "ucx 1.19.1 (ucx-1.19.1).test_stack"),
            (
                &["--mpi", &new, "--ucx", &old],
                &["mpi"],
                "openmpi 5.0.11 (reference) on ucx 1.19.1 (ucx-1.19.1).test_stack",
            ),
            (&["--mpi", &new, "--ucc", &new], &["ucc", "mpi"], "(reference) on ucc 1.8.0 (reference).test_stack"),
            (&["--mpi", &new, "--ucc", &new, "--ucx", &new], &["ucc", "mpi"], "on ucc 1.8.0 (reference) on ucx 1.22.0"),
            (&["--mpi", &new, "--ucx", &new, "--api=ucp,mpi"], &["ucp", "mpi"], "on ucx 1.22.0 (reference).test_stack"),
        ];
        for (flags, apis, cell) in tables {
            let table = finish(collcheck(&["matrix", cases, "--junit=/dev/stdout"]).args(flags));
            table.expect(0, &[cell]);
            let tested = ["ucp", "ucc", "mpi"].into_iter().filter(|api| table.text.contains(&format!("\"{api}_start")));
            assert_eq!(Vec::from_iter(tested), apis, "{}", table.text);
        }
        finish(&mut collcheck(&["matrix", "--mpi", &new, "--ucx", &old, "--case=test_mpi_bcast.basic/transport=ob1"]))
            .expect(0, &["works, MPI not on UCX"]);
    }
}
