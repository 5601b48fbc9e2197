//! The built-in suites on real releases: they pass, and they find what is there to be found.

use crate::harness::*;

fn passes(command: &mut std::process::Command, least: &[(&str, usize)]) -> Results {
    let results = run(command);
    results.finished.expect(0, &[]);
    for (api, least) in least {
        assert!(
            results.with("pass").iter().filter(|case| case["api"] == *api).count() >= *least,
            "{api}:\n{}",
            results.finished.text
        );
    }
    results
}

fn covers_transports(results: &Results, transports: &[&str]) {
    for &transport in transports {
        let is_on_it = |case: &&&serde_json::Value| case["api"] == "mpi" && case["params"]["transport"] == transport;
        assert!(results.with("pass").iter().filter(is_on_it).count() >= 1000, "{transport}");
    }
}

fn covers_nodes(results: &Results, api: &str) {
    let is_on_several = |case: &&&serde_json::Value| case["api"] == api && case["params"]["nodes"].as_u64() > Some(1);
    assert!(results.with("pass").iter().filter(is_on_several).count() >= 2000, "{api}");
}

fn has_defect(results: &Results, id: &str) -> bool {
    results.cases.iter().any(|case| case["defect"] == id)
}

#[test]
fn quick_passes_on_the_reference_stack() {
    let results = passes(&mut on("reference", &[]), &[("ucp", 9000), ("ucc", 20_000), ("mpi", 15_000)]);
    covers_transports(&results, &["ucx", "ob1", "tcp"]);
    ["ucc", "mpi"].iter().for_each(|api| covers_nodes(&results, api));
    assert!(results.with("pass").iter().filter(|case| case["params"]["job"] == "threads").count() > 5000);
    assert!(
        [
            "ucc_self_displacement",
            "ucc_timeout_reports_success",
            "openmpi_self_alltoallw_displacement",
            "openmpi_han_allgather_send_type"
        ]
        .iter()
        .all(|id| has_defect(&results, id))
    );
}

#[test]
fn quick_passes_on_mpichs_abi_and_the_standard_one() {
    let results = passes(&mut on("mpich-4.3.2", &["--api=mpi"]), &[("mpi", 10_000)]);
    covers_transports(&results, &["ucx", "ofi"]);
    covers_nodes(&results, "mpi");
    let standard = stack("mpich-5.0.2") + "/lib/libmpi_abi.so.1";
    passes(&mut collcheck(&["--mpi", &standard, "--where=ranks=2", "--filter=*.basic:*.mixed"]), &[("mpi", 3000)]);
}

#[test]
fn strict_turns_a_known_defect_into_one_finding() {
    let strict = finish(&mut on("reference", &["--strict", "--api=ucc", "--where=ranks=1", "--filter=*.basic"]));
    assert_eq!(
        strict.expect(1, &["test_scatterv when layout is gaps or reversed"]).text.matches("The smallest").count(),
        1
    );
}

#[test]
fn a_job_of_64_ranks_works() {
    finish(&mut on(
        "reference",
        &["--case=test_alltoall.basic/ranks=64", "--case=test_allreduce.basic/job=threads/ranks=32"],
    ))
    .expect(0, &["2 passed"]);
}

#[test]
fn a_big_count_is_skipped_with_its_need_and_never_shrunk() {
    let mut big =
        on("reference", &["--case=test_big_count.block/collective=bcast/type=uint8/count=2Gi+1", "--memory=1G"]);
    finish(&mut big).expect(0, &["needs 3 GiB of memory", "--memory 3G"]);
    finish(big.arg("--memory=3G")).expect(0, &["1 passed"]);
    finish(big.env("BIGCOUNT_ALG_INFLATION", "2.0")).expect(0, &["needs 5 GiB"]);
}

#[cfg(feature = "slow")]
mod slow {
    use super::*;
    use crate::releases::*;

    #[test]
    fn quick_passes_on_every_release() {
        let mut failing = Vec::new();
        for library in LIBRARIES {
            for version in library.versions {
                let results = run(&mut on(&library.stack(version), &["--gtest_brief", "--api", library.api]));
                println!("{}", results.finished.text.trim_end());
                if results.finished.status != 0
                    || results.with("pass").len() < if library.api == "ucp" { 5000 } else { 15_000 }
                {
                    failing.push((library.name, version));
                }
            }
        }
        assert_eq!(failing, []);
    }

    fn passes_on_older_ucc(release: &str, crashes_without_worker: bool) {
        let results = passes(&mut on(release, &["--api=ucc"]), &[("ucc", 20_000)]);
        assert!(has_defect(&results, "ucc_allreduce_differs_by_rank"));
        assert_eq!(has_defect(&results, "ucc_worker_failure_double_free"), crashes_without_worker);
    }

    #[test]
    fn quick_passes_on_the_oldest_ucc() {
        passes_on_older_ucc("ucc-1.3.0", true);
    }

    #[test]
    fn a_defect_that_a_release_fixed_is_not_met_there() {
        passes_on_older_ucc("ucc-1.4.4", false);
    }

    #[test]
    fn quick_passes_on_the_standard_abi() {
        for release in ["mpich-5.0.2", "intelmpi-2021.19.0"] {
            passes(&mut collcheck(&["--mpi", &(stack(release) + "/lib/libmpi_abi.so.1")]), &[("mpi", 10_000)]);
        }
    }

    #[test]
    fn quick_passes_on_debians_mpis() {
        let system = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
        for library in ["libmpi.so.40", "libmpich.so.12"] {
            passes(&mut collcheck(&["--mpi", &format!("{system}/{library}")]), &[("mpi", 10_000)]);
        }
    }

    #[test]
    fn the_suites_find_defects_whose_cases_pass_once_fixed() {
        let fixes = [
            ("openmpi-4.1.4", "openmpi-4.1.6", "test_mpi_allreduce.basic/ranks=2/type=unsigned_long/*"),
            (
                "openmpi-4.1.2",
                "openmpi-4.1.4",
                "test_mpi_alltoallv.basic/ranks=3/type=int32/*/in_place=true/layout=uneven",
            ),
            ("mpich-4.1.1", "mpich-4.1.2", "test_mpi_reduce.basic/ranks=2/root=1/type=int32/*/in_place=true"),
            ("mpich-4.1.2", "mpich-4.3.2", "test_mpi_gather.basic/ranks=2/form=persistent/*"),
            ("ucc-1.4.4", "reference", "test_allreduce.basic/ranks=4/*/data=cancel"),
            ("reference", "mpich-5.0.2", "*.making/ranks=2/steps=dup_t1.idup_t2_t1.test_n1000_on_m0.ibcast_t1.*"),
            ("openmpi-4.1.6", "openmpi-5.0.0", "*.teams/ranks=2/steps=inter_t1_evens_and_odds.shared_*"),
            ("reference", "mpich-5.0.2", "*.topologies/*=adjacent_t1_e0x1.neighbor_alltoall_t1_count3_nulls"),
            ("openmpi-4.1.1", "openmpi-4.1.2", "*.arguments/*.reduce_t1_count0_nulls"),
            ("mpich-4.1.2", "mpich-4.2.1", "*.requests/*.allreduce_init_t1.test.wait.*"),
            ("mpich-5.0.1", "mpich-5.0.2", "test_mpi_allreduce.more_types/*/type=f_real/op=sum/*"),
            ("openmpi-4.1.6", "openmpi-5.0.0", "*.empty_types/*.gatherv_t1_count0_hollow_send.*"),
            ("openmpi-5.0.10", "reference", "*.messages/*=bsend_init_from0_to1_count100000.*"),
            ("mpich-4.1.2", "mpich-4.2.1", "test_mpi_reduce.more_types/*/type=wide/*"),
        ];
        for (broken, fixed, filter) in fixes {
            run(&mut on(broken, &["--strict", "--timeout=2", "--filter", filter])).expect_a_failure_of_a_case();
            finish(&mut on(fixed, &["--strict", "--filter", filter])).expect(0, &[]);
        }
    }

    #[test]
    fn the_overflow_in_adapt_is_found_within_6_gib() {
        for release in ["openmpi-4.1.6", "reference"] {
            let filter = "test_mpi_big_count.components/collective=bcast/ranks=2/type=uint8/count=107*/component=adapt";
            let results = run(&mut on(release, &["--profile=full", "--strict", "--memory=6G", "--filter", filter]));
            assert_eq!(results.expect_one("hang", &[])["params"]["count"], (1 << 30) + 1);
            assert_eq!(results.with("pass")[0]["params"]["count"], 1 << 30);
        }
    }
}
