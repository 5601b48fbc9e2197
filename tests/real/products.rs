//! Telling MPIs apart, the transports that they are tested on, and what a run says that it has exercised.

use std::path::Path;

use serde_json::Value;

use crate::harness::*;

const EXCHANGE: &str = "allgatherv.basic/ranks=2/count=4099";

fn library(results: &Results) -> &Value {
    &results.events[0]["stack"]["mpi"]
}

#[test]
fn each_product_is_known_by_its_name_and_abi() {
    let builds = [
        ("reference", "libmpi.so.40", "openmpi 5.0.11", "open_mpi"),
        ("mpich-5.0.2", "libmpi.so.12", "mpich 5.0.2", "mpich"),
        ("mpich-5.0.2", "libmpi_abi.so.1", "mpich 5.0.2", "standard"),
        ("mvapich-4.1", "libmpi.so.0", "mvapich 4.1.0", "mpich"),
        ("intelmpi-2021.17.0", "libmpi.so.12", "intelmpi 2021.17.0", "mpich"),
        ("intelmpi-2021.17.0", "libmpi_abi.so.1", "intelmpi 2021.17.0", "standard"),
    ];
    for (release, file, name, abi) in builds {
        finish(&mut collcheck(&["inspect", "--mpi", &format!("{}/lib/{file}", stack(release))]))
            .expect(0, &[&format!("{name}\n"), &format!("ABI: {abi}\n"), "no findings"]);
    }
}

#[test]
fn an_unknown_mpi_is_tested_under_its_own_name_and_without_excuses() {
    let on_open_mpi = "alltoallw.basic/ranks=1/count=1/layout=gaps";
    let on_mpich = "neighbor_alltoall.mixed/ranks=1/topology=torus";
    for (release, defect) in [("reference", on_open_mpi), ("mpich-4.3.2", on_mpich)] {
        let faulty = Faulty::in_front_of(release, "mpi");
        assert_eq!(run(&mut faulty.command("none", &[defect])).with("known").len(), 1, "{release}");
        let list = tempfile::NamedTempFile::new().unwrap();
        let results = run(faulty.command("another_name", &[EXCHANGE, defect]).arg("--write-known").arg(list.path()));
        results.finished.expect(1, &["acme_mpi 9.1.0", "1 passed, 1 failed"]);
        assert_eq!(library(&results)["name"], "acme_mpi");
        finish(faulty.command("another_name", &[defect]).arg("--known").arg(list.path())).expect(0, &["1 known"]);
    }
}

#[test]
fn a_library_that_cannot_be_recognised_is_refused_with_what_was_found() {
    let libraries = [
        ("libmpi.so", "-DNOTHING", "shows no handle"),
        ("libmpi.so", "-DINT_HANDLE=7", "its handle of a basic type is 0x7"),
        ("libmpi.so", "-DINT_HANDLE=0x209", "a draft of the standard ABI"),
        ("libmpi_abi.so", "-DINT_HANDLE=0x4c000405", "a draft of the standard ABI"),
        ("libmpi_abi.so", "-DABI=2", "version 2.0 of the standard ABI"),
    ];
    for (file, flag, found) in libraries {
        let folder = tempfile::tempdir().unwrap();
        let library = folder.path().join(file);
        compile(&in_project("fixtures/faulty/foreign_mpi.c"), &library, "/usr", &["-shared", "-fPIC", flag]);
        run(collcheck(&["--filter=test_mpi_bcast.*", "--mpi"]).arg(&library))
            .expect_one("load", &["`Acme MPI 9.1`", found, "Open MPI's ABI, MPICH's, or version 1"]);
    }
}

fn on_transport(transport: &str) -> String {
    format!("--case=test_mpi_{EXCHANGE}/transport={transport}")
}

#[test]
fn a_job_tells_what_carried_its_messages() {
    let jobs = [
        ("reference", "default", "messaging ob1; collectives basic, cuda, libnbc, tuned; transports sm\n"),
        ("reference", "tcp", "messaging ob1; collectives basic, cuda, libnbc, tuned; transports tcp\n"),
        ("reference", "ucx", "messaging ucx; collectives basic, cuda, libnbc, tuned; transports ucx/"),
        (
            "openmpi-4.1.6",
            "default",
            "messaging ob1; collectives basic, cuda, libnbc, tuned; transports sm; loaded plugins mca_",
        ),
        ("mpich-5.0.2", "default", "messaging shm\n"),
        ("mpich-5.0.2", "ucx", "messaging ucx; transports ucx/"),
        ("mpich-5.0.2", "ofi", "messaging ofi; transports ofi/"),
        ("intelmpi-2021.17.0", "default", "messaging shm\n"),
        ("intelmpi-2021.17.0", "ofi", "messaging ofi"),
    ];
    for (release, transport, used) in jobs {
        finish(&mut on(release, &[&on_transport(transport)])).expect(0, &["1 passed", &format!(" used: {used}")]);
    }
}

#[test]
fn every_report_names_what_was_used_and_what_was_not() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = on("reference", &[&on_transport("default"), "--junit=junit.xml", "--html=page.html"]);
    let results = run(command.current_dir(&folder).env("OMPI_MCA_coll_adapt_priority", "100"));
    let read = |name: &str| std::fs::read_to_string(folder.path().join(Path::new(name))).unwrap();
    for report in [results.finished.text.clone(), read("junit.xml"), read("page.html")] {
        assert!(report.contains("messaging ob1; collectives adapt, basic"), "{report}");
        assert!(report.contains("messaging cm, ucx; collectives han, "), "{report}");
    }
    let job = results.events.iter().find(|it| it["event"] == "job").unwrap();
    assert_eq!((&job["used"]["messaging"][0], &job["world"]), (&"ob1".into(), &2.into()));
    finish(&mut on("reference", &["--case=test_allreduce.basic"]))
        .expect(0, &["ucc used: messaging ucx; collectives tl_ucp; transports ucx/", "libucc_tl_ucp", "libuct_cma"]);
}

#[test]
fn a_case_fails_if_its_transport_was_not_used() {
    let jobs = [
        ("reference", "ucx", "ob1"),
        ("reference", "tcp", "ob1"),
        ("mpich-5.0.2", "ucx", "shm"),
        ("mpich-5.0.2", "ofi", "shm"),
    ];
    for (release, asked, used) in jobs {
        run(&mut Faulty::in_front_of(release, "mpi")
            .command("ignores_transport", &[&format!("{EXCHANGE}/transport={asked}")]))
        .expect_one("contract", &[&format!("the transport {asked} was asked for, and the job used messaging {used}")]);
    }
}

#[test]
fn a_transport_that_the_build_lacks_is_skipped() {
    for (release, transport) in [("reference", "ofi"), ("mpich-5.0.2", "ob1"), ("mpich-4.0.2", "ucx")] {
        let results = run(&mut on(release, &[&on_transport(transport)]));
        results.finished.expect(0, &[&format!("the library has no transport {transport}")]);
        assert_eq!(results.cases[0]["cause"], "not_offered");
    }
}

#[test]
fn a_job_that_its_library_alone_would_take_past_the_budget_is_no_leak() {
    let flags = ["--memory=500M", "--allow-empty", "--case=test_mpi_barrier.basic/ranks=16"];
    finish(&mut on("intelmpi-2021.17.0", &flags)).expect(0, &["1 skipped", "use --memory 2G"]);
}
