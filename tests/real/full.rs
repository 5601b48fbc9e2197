//! The `full` profile on the newest releases.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::harness::*;

const NEWEST: [(&str, &str); 3] =
    [("reference", "--api=ucc"), ("reference", "--api=mpi"), ("mpich-5.0.2", "--api=mpi")];

#[test]
fn it_passes_and_finds_the_defects_that_need_a_forced_algorithm() {
    let needs_the_sweep =
        ["ucc_hybrid_alltoallv_in_place", "openmpi_sparbit_uses_send_count", "mpich_brucks_lower_bound"];
    for ((release, api), defect) in NEWEST.into_iter().zip(needs_the_sweep) {
        let results = run(&mut on(release, &[api, "--profile=full", "--memory=2G"]));
        results.finished.expect(0, &[]);
        assert!(results.cases.iter().any(|case| case["defect"] == defect), "{defect}");
    }
}

#[test]
fn it_passes_on_ucx_with_transfers_beyond_32_bits() {
    let results = run(&mut on("reference", &["--api=ucp", "--profile=full", "--memory=20G"]));
    results.finished.expect(0, &[]);
    let passed = results.with("pass");
    let is_big = |step: &str| {
        passed.iter().any(|case| case["name"].as_str().unwrap().contains(&format!("{step}_count4294967297")))
    };
    assert!([".send", "amsend", "write", "put", "get"].into_iter().all(is_big));
}

#[test]
fn it_passes_on_the_relatives_of_mpich() {
    for release in ["intelmpi-2021.17.0", "mvapich-4.1"] {
        let results = run(&mut on(release, &["--api=mpi", "--profile=full", "--memory=2G"]));
        results.finished.expect(0, &[]);
        assert!(results.with("pass").len() >= 35_000, "{release}");
    }
}

/// Runs the dense cases in which one rank gets or sends just over `boundary` bytes.
fn crosses(boundary: u64, memory: &str) {
    let counts = format!("/type=int32/*count={}", boundary / 4 + 1);
    let filter = format!("*big_count.block*{counts}*:*big_count.total*/type=int32/*count={}", boundary / 8 + 1);
    for (release, api) in NEWEST {
        let results = run(&mut on(release, &[api, "--profile=full", memory, "--filter", &filter]));
        results.finished.expect(0, &[]);
        let collectives = |cases: Vec<&Value>| -> BTreeSet<String> {
            cases.iter().map(|case| case["params"]["collective"].as_str().unwrap().into()).collect()
        };
        let mut ran = collectives([results.with("pass"), results.with("known")].concat());
        // docs/suites.md gives the reasons.
        ran.extend((api == "--api=ucc").then(|| "scatter".into()));
        ran.extend(["scan", "exscan"].into_iter().filter(|_| release.starts_with("mpich")).map(String::from));
        assert_eq!(ran, collectives(results.cases.iter().collect()), "{release}");
        assert_eq!(ran.len(), if api == "--api=ucc" { 13 } else { 21 });
    }
}

#[test]
fn every_collective_crosses_31_bits_within_8_gib() {
    crosses(1 << 31, "--memory=8G");
}

#[test]
fn every_collective_crosses_32_bits_within_20_gib() {
    crosses(1 << 32, "--memory=20G");
}
