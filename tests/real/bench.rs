//! `bench` on real libraries. What a time is, no test says: the benchmark holds it against peers.

use crate::harness::*;

#[test]
fn each_api_is_timed_by_size_and_drawn() {
    let page = tempfile::NamedTempFile::new().unwrap();
    let filter = "--filter=test_ucp_*:test_allreduce.*:test_mpi_bcast.*";
    let mut command = on("reference", &["bench", filter, "--passes=3", "--where=bytes=8,64Ki"]);
    let results = run(command.arg("--html").arg(page.path()));
    results.finished.expect(0, &["test_mpi_bcast.bench/ranks=2/type=float32\n", "64 KiB", "MB/s", "12 passed"]);
    for case in &results.cases {
        let [least, median, most] =
            [&case["spread"][0], &case["microseconds"], &case["spread"][1]].map(|it| it.as_f64().unwrap());
        assert!(0.0 < least && least <= median && median <= most, "{case}");
    }
    assert_eq!(std::fs::read_to_string(page).unwrap().matches("<circle").count(), 2 * 12);
}

#[test]
fn wrong_data_has_no_time_and_crowding_is_named() {
    let faulty = Faulty::build("ucc");
    let mut command = on_one_processor("reference", &["bench", "--passes=3"]);
    command
        .arg("--ucc")
        .arg(&faulty.library)
        .args(["--case", "test_bcast.bench/ranks=2/root=1/count=9"])
        .env("FAULT", "wrong_root");
    let results = run(&mut command);
    let phrases = ["2 ranks outnumber the cores", "rerun: collcheck bench"];
    assert!(results.expect_one("wrong_result", &phrases)["microseconds"].is_null());
}
