//! C programs as a second opinion: those of the known defects fail, and those of sound cases pass.

use std::path::Path;

use crate::harness::*;

/// Builds and runs a program as its header says, and returns its exit status.
fn execute(source: &Path, release: &str) -> i32 {
    let (text, prefix, folder) =
        (std::fs::read_to_string(source).unwrap(), stack(release), tempfile::tempdir().unwrap());
    let (program, is_mpi) = (folder.path().join("repro"), text.contains("<mpi.h>"));
    compile(source, &program, &prefix, &[if is_mpi { "-lmpi" } else { "-lucc" }]);
    let start = text.lines().find_map(|line| line.strip_prefix(" *   ")?.strip_suffix("./repro")).unwrap();
    let mut command = bounded(if is_mpi { format!("{prefix}/bin/mpiexec") } else { "env".into() });
    command.args(start.split_whitespace().skip_while(|word| *word != "-n"));
    let exported = text.lines().filter_map(|line| line.strip_prefix(" *   export ")).flat_map(|line| line.split(' '));
    finish(command.arg(program).envs(exported.filter_map(|it| it.split_once('='))).env("TMPDIR", folder.path())).status
}

#[test]
fn the_reproducer_of_each_known_defect_fails() {
    let usual = ["reference", "ucc-1.3.0", "ucc-1.4.4", "openmpi-4.1.6", "mpich-4.3.2", "mpich-5.0.2"];
    // 124 and 127 would mean that the program never got to the defect.
    let mut passing = Vec::new();
    for source in std::fs::read_dir(in_project("fixtures/reproducers")).unwrap().flatten().map(|entry| entry.path()) {
        let text = std::fs::read_to_string(&source).unwrap();
        let release = text.lines().find_map(|line| line.strip_prefix(" * Fails on: ")).unwrap();
        let is_due = usual.contains(&release) && !text.contains("Needs several GiB") || cfg!(feature = "slow");
        if is_due && !text.contains("libcuda") && [0, 124, 127].contains(&execute(&source, release)) {
            passing.push(source);
        }
    }
    assert_eq!(passing, [] as [&Path; 0]);
}

fn agrees_with_collcheck(release: &str, filter: &str) {
    let listed = finish(&mut on(release, &["list", "--filter", filter, "--where=ranks=3,4"])).text;
    let mut by_suite = std::collections::BTreeMap::<_, Vec<_>>::new();
    listed.lines().for_each(|name| by_suite.entry(name.split('.').next()).or_default().push(name));
    let (mut dice, per_suite) = (fastrand::Rng::with_seed(1), if cfg!(feature = "slow") { 5 } else { 1 });
    let sample: Vec<_> =
        by_suite.values().flat_map(|names| dice.choose_multiple(names.iter().copied(), per_suite)).collect();
    let results =
        run(on(release, &["--strict", "--timeout=3"]).args(sample.iter().map(|name| format!("--case={name}"))));
    assert!(results.with("pass").len() >= 12, "{}", results.finished.text);
    for case in results.cases.iter().filter(|case| case["outcome"] != "skip") {
        let (source, name) =
            (tempfile::Builder::new().suffix(".c").tempfile().unwrap(), case["name"].as_str().unwrap());
        std::fs::write(&source, &finish(&mut on(release, &["repro", "--timeout=3", name])).expect(0, &[]).text)
            .unwrap();
        assert_eq!(execute(source.path(), release) == 0, case["outcome"] == "pass", "{name}");
    }
}

#[test]
fn programs_for_ucc_agree_with_collcheck() {
    agrees_with_collcheck("reference", "*.mixed:test_active_set.*:test_callback.*-test_mpi*");
}

#[test]
fn programs_for_mpi_agree_with_collcheck() {
    agrees_with_collcheck("reference", "test_mpi_*.mixed:test_mpi_*.basic:test_mpi_comm.inter");
}

#[test]
fn shrink_finds_the_smallest_case_and_its_passing_neighbour() {
    let large = "test_allgatherv.basic/job=threads/world=3/ranks=1/form=persistent/type=float64/count=1000/layout=gaps/repeat=5";
    let smallest = "smallest failing case: test_allgatherv.basic/ranks=1/type=int32/count=1/layout=gaps\n";
    finish(&mut on("reference", &["shrink", large]))
        .expect(0, &[smallest, "nearest passing case: test_allgatherv.basic/ranks=1/"]);
}
