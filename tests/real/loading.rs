//! Layouts, mixed installations, versions and the owner-thread monitor.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::harness::*;

const SMOKE: &str = "--case=test_allreduce.basic/ranks=2";

/// Copies the reference stack's libraries whose names start with `stem`, as a run-time package has them: no `.so`.
fn install(stem: &str, from: &str, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(format!("{}/lib/{from}", stack("reference"))).unwrap().flatten() {
        let name = entry.file_name().into_string().unwrap();
        let is_small = !["cuda", "nccl", "_ib", "rdma"].iter().any(|it| name.contains(it));
        if name.starts_with(stem)
            && is_small
            && (name.ends_with(".so.0") || name.ends_with(".so.1") || (from == "ucc" && name.ends_with(".so")))
        {
            fs::copy(entry.path(), to.join(name)).unwrap();
        }
    }
}

fn install_ucx(to: &Path) {
    ["libucp", "libuct", "libucs", "libucm"].iter().for_each(|stem| install(stem, "", to));
    install("libuct_cma", "ucx", &to.join("ucx"));
}

fn install_ucc(to: &Path) {
    install("libucc", "", to);
    install("libucc_", "ucc", &to.join("ucc"));
}

#[test]
fn every_layout_is_found() {
    let folder = tempfile::Builder::new().prefix("with spaces ").tempdir().unwrap();
    let multiarch = format!("usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    for (root, libraries) in [("a", "lib64"), ("b", &multiarch), ("c", "opt/hpc/lib")] {
        let root = folder.path().join(root);
        install_ucx(&root.join(libraries));
        install_ucc(&root.join(libraries));
        finish(collcheck(&[SMOKE, "--prefix"]).arg(&root).env("UCX_MODULES", "cma"))
            .expect(0, &[&format!("{libraries}/libucp.so.0")]);
    }
    // UCX falls back on its compiled-in folder for the modules that were not copied.
    finish(collcheck(&[SMOKE, "--prefix"]).arg(folder.path().join("a")))
        .expect(1, &["comes from outside the installation"]);
    let (ucx, ucc, link) = (folder.path().join("ucx-tree"), folder.path().join("ucc-tree"), folder.path().join("link"));
    ["ucp", "uct", "ucs", "ucm"]
        .iter()
        .for_each(|part| install(&format!("lib{part}"), "", &ucx.join(format!("src/{part}/.libs"))));
    install_ucc(&ucc.join("src/.libs"));
    symlink(&ucc, &link).unwrap();
    install("libuct_cma", "ucx", &ucx.join("src/ucs/.libs/ucx"));
    finish(collcheck(&[SMOKE, "--ucx"]).arg(&ucx).arg("--ucc").arg(&link).env("UCX_MODULES", "cma"))
        .expect(0, &["src/ucp/.libs/libucp.so.0", "1 passed"]);
    finish(collcheck(&[SMOKE]).env("CONDA_PREFIX", stack("reference"))).expect(0, &["(from CONDA_PREFIX)"]);
    finish(collcheck(&[SMOKE]).env("COLLCHECK_UCC", stack("reference")))
        .expect(0, &["where the system loader takes it"]);
}

#[test]
fn another_ucx_in_the_search_path_changes_nothing() {
    let other = stack("ucx-1.12.1") + "/lib";
    finish(on("reference", &[SMOKE, "--case=test_mpi_bcast.basic"]).env("LD_LIBRARY_PATH", other))
        .expect(0, &["ucx 1.22.0: 2 passed"]);
}

#[test]
fn a_second_copy_of_a_module_is_named() {
    let (folder, prefix) = (tempfile::tempdir().unwrap(), stack("reference"));
    install("libuct_cma", "ucx", folder.path());
    let copy = folder.path().join("libuct_cma.so.0");
    let environment = [format!("LD_PRELOAD={}", copy.display()), format!("LD_LIBRARY_PATH={prefix}/lib")];
    let phrases = [&format!("{}, through LD_PRELOAD", copy.display()), "lib/ucx/libuct_cma.so"];
    run(bounded("env").args(&environment).args([COLLCHECK, "--prefix", &prefix])).expect_one("load", &phrases);
    let ucx_info = format!("{prefix}/bin/ucx_info");
    finish(collcheck(&["audit", "--timeout", "4", "--", "env"]).args(&environment).args([&ucx_info, "-d"]))
        .expect(1, &phrases);

    // The program links the module, and its RUNPATH leads to the copy.
    let program = folder.path().join("program");
    let flags = [
        "-lucp",
        "-luct",
        "-lucs",
        &format!("-L{0}", folder.path().display()),
        "-l:libuct_cma.so.0",
        &format!("-Wl,--enable-new-dtags,-rpath,{}", folder.path().display()),
    ];
    compile(&in_project("fixtures/programs/worker_threads.c"), &program, &prefix, &flags);
    finish(collcheck(&["audit", "--timeout", "4", "--"]).arg(&program).args(["multiple", "in_turn"]))
        .expect(1, &["through the RUNPATH of", phrases[1]]);
}

#[test]
fn a_lost_transport_fails_once() {
    let folder = tempfile::tempdir().unwrap();
    install_ucc(folder.path());
    ["libucc_tl_ucp.so", "libucc_tl_ucp.so.1"]
        .iter()
        .for_each(|name| fs::remove_file(folder.path().join("ucc").join(name)).unwrap());
    run(collcheck(&["--api=ucc", "--ucx", &stack("reference"), "--ucc"]).arg(folder.path()))
        .expect_one("load", &["without tl/ucp"]);
}

#[test]
fn plugins_without_their_links_are_named_as_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    install_ucc(folder.path());
    let unlink = |name: &str| fs::remove_file(folder.path().join(format!("ucc/libucc_{name}.so"))).unwrap();
    let with = |argument| {
        let mut command = collcheck(&[argument, "--ucx", &stack("reference"), "--ucc"]);
        command.arg(folder.path());
        command
    };
    unlink("cl_hier");
    finish(&mut with("inspect"))
        .expect(0, &["will not load: UCC looks for libucc_cl_hier.so, and that link is missing"]);
    let remedy = ["lacks these links: libucc_cl_", "libucc_tl_ucp.so", "libucc-dev", "ln -s"];
    for names in [&["tl_ucp"][..], &["cl_basic", "ec_cpu", "mc_cpu", "tl_self"]] {
        names.iter().copied().for_each(unlink);
        run(&mut with(SMOKE)).expect_one("load", &remedy);
        assert!(!finish(&mut with("inspect")).expect(1, &remedy).text.contains("rebuild"));
    }
}

fn inspected(command: &mut Command) -> Value {
    let output = command.args(["inspect", "--json"]).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

#[test]
fn the_plugins_of_ucx_perftest_are_not_tried() {
    let report = inspected(collcheck(&[]).env("COLLCHECK_UCX", stack("reference")));
    let plugins = report["libraries"][0]["plugins"].as_array().unwrap().iter();
    let of_perftest: Vec<_> = plugins.filter(|it| it["path"].as_str().unwrap().contains("perftest")).collect();
    assert!(!of_perftest.is_empty() && of_perftest.iter().all(|it| it["problem"].is_null()), "{of_perftest:?}");
}

/// collcheck as a shell has it, with these folders in front, and with the reference stack as `CONDA_PREFIX`.
fn in_shell(programs: &[&str], libraries: &[&str]) -> Command {
    let mut command = collcheck(&[]);
    command.env("PATH", [programs, &["/usr/bin", "/bin"]].concat().join(":"));
    command.env("LD_LIBRARY_PATH", libraries.join(":")).env("CONDA_PREFIX", stack("reference"));
    command
}

#[test]
fn the_mpi_of_the_shell_is_tested_and_the_others_are_named() {
    const BCAST: &str = "--case=test_mpi_bcast.basic/ranks=2";
    let (mpich, other) = (stack("mpich-4.3.2"), stack("openmpi-4.1.6"));
    let (bin, lib) = (mpich.clone() + "/bin", mpich.clone() + "/lib");
    let folder = tempfile::tempdir().unwrap();
    let inside = |name: &str| format!("{}/{name}", folder.path().display());
    fs::create_dir(inside("bin")).unwrap();
    symlink(bin.clone() + "/mpiexec", inside("bin/mpiexec")).unwrap();
    symlink(&lib, inside("libraries")).unwrap();
    let shells = [
        (in_shell(&[&bin, &(other + "/bin")], &[&lib]), "openmpi-4.1.6/lib/libmpi.so.40 from"),
        (in_shell(&[&inside("bin")], &[]), "bin/mpiexec on PATH; passed over"),
        (in_shell(&["/usr/bin"], &["/usr/lib", &inside("libraries")]), "LD_LIBRARY_PATH; passed over"),
    ];
    for (mut shell, origin) in shells {
        let phrases = ["mpich 4.3.2", origin, "reference/lib/libmpi.so.40 from CONDA_PREFIX", "libucc.so.1 from"];
        finish(shell.args([BCAST, "--results", &inside("results")])).expect(0, &phrases);
        assert!(fs::read_to_string(inside("results")).unwrap().contains(origin));
    }
    finish(in_shell(&[&bin], &[]).arg("inspect")).expect(0, &["mpich 4.3.2", "; passed over"]);
    finish(in_shell(&[&bin], &[]).arg("--api=ucc")).expect(2, &["has no UCC", "libucc.so.1 from CONDA_PREFIX"]);
    finish(in_shell(&[&bin], &[&lib]).args([BCAST, "--prefix", &stack("reference")])).expect(0, &["openmpi 5"]);
}

#[test]
fn modules_in_separate_prefixes_make_one_stack() {
    let folder = tempfile::tempdir().unwrap();
    let inside = |name: &str| format!("{}/{name}", folder.path().display());
    install_ucc(Path::new(&inside("ucc/lib")));
    install_ucx(Path::new(&inside("ucx/lib64")));
    // A library for another processor, and an MPI whose launcher is installed apart from it.
    let mut foreign = fs::read(inside("ucc/lib/libucc.so.1")).unwrap();
    foreign[18..20].copy_from_slice(&22u16.to_ne_bytes());
    ["foreign", "mpi", "ucx/bin", "launcher/bin"].iter().for_each(|name| fs::create_dir_all(inside(name)).unwrap());
    fs::write(inside("foreign/libucc.so.1"), foreign).unwrap();
    fs::copy(stack("reference") + "/lib/libmpi.so", inside("mpi/libmpi.so.40")).unwrap();
    for program in ["ucx/bin/ucx_info", "launcher/bin/mpiexec"] {
        fs::copy("/bin/false", inside(program)).unwrap();
    }
    let (programs, libraries) = (["ucx/bin", "launcher/bin"].map(inside), ["foreign", "ucc/lib", "mpi"].map(inside));
    let report = inspected(&mut in_shell(&programs.each_ref().map(|it| &**it), &libraries.each_ref().map(|it| &**it)));
    let found = [0, 1, 2].map(|index| report["libraries"][index]["path"].clone());
    assert_eq!(found, ["ucx/lib64/libucp.so.0", "ucc/lib/libucc.so.1", "mpi/libmpi.so.40"].map(inside));
    assert_eq!(report["libraries"][2]["launcher"], inside("launcher/bin/mpiexec"));
}

fn verdict(ucc: &str, ucx: &str) -> String {
    let output = collcheck(&["inspect", "--json", "--ucc", ucc, "--ucx", ucx]).output().unwrap();
    serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["compatibility"]["verdict"]
        .as_str()
        .unwrap()
        .into()
}

#[test]
fn each_kind_of_version_pair_gets_its_verdict() {
    assert_eq!(verdict(&stack("ucc-1.3.0"), &stack("reference")), "compatible");
    assert_eq!(verdict(&stack("reference"), &stack("ucc-1.3.0")), "unsupported");
    let too_old = run(&mut collcheck(&["--api=ucc", "--ucc", &stack("reference"), "--ucx", &stack("ucx-1.12.1")]));
    too_old.expect_one("version", &["ucs_mpool_params_reset", "built with UCX 1.22", "is UCX 1.12.1", "rebuild UCC"]);

    let folder = tempfile::tempdir().unwrap();
    install("libucc", "", folder.path());
    fs::create_dir(folder.path().join("ucc")).unwrap();
    compile(
        &in_project("fixtures/faulty/old_tl_ucp.c"),
        &folder.path().join("ucc/libucc_tl_ucp.so"),
        &stack("reference"),
        &["-shared", "-fPIC"],
    );
    run(collcheck(&["--api=ucc", "--ucx", &stack("reference"), "--ucc"]).arg(folder.path()))
        .expect_one("version", &["UCX 1.17 changed"]);
}

#[test]
#[cfg(feature = "slow")]
fn every_cell_of_the_version_table_gets_its_verdict() {
    let ucx = ["1.12.1", "1.13.1", "1.14.1", "1.15.0", "1.16.0", "1.17.0", "1.18.1", "1.19.1", "1.20.1", "1.22.0"];
    let built_with =
        [("1.3.0", 18), ("1.4.4", 18), ("1.5.0", 19), ("1.5.1", 19), ("1.6.0", 20), ("1.7.0", 20), ("1.8.0", 22)];
    let named = |library, version| {
        stack(&if ["1.8.0", "1.22.0"].contains(&version) { "reference".into() } else { format!("{library}-{version}") })
    };
    for ((ucc, built), ucx) in built_with.into_iter().flat_map(|row| ucx.map(|column| (row, column))) {
        let expected = match ucx[2..4].parse::<u32>().unwrap() {
            ..17 => "incompatible",
            running if running < built => "unsupported",
            _ => "compatible",
        };
        assert_eq!(verdict(&named("ucc", ucc), &named("ucx", ucx)), expected, "UCC {ucc} on UCX {ucx}");
    }
}

#[test]
fn a_failing_worker_is_one_finding() {
    let results = run(on("ucc-1.3.0", &["--api=ucc"]).env("UCX_MM_FIFO_SIZE", "3"));
    assert_eq!(results.expect_one("crash", &[])["name"], "test_stack.ucc_start");
}

#[test]
fn a_launcher_of_another_mpi_is_a_finding() {
    let foreign = stack("mpich-4.3.2") + "/bin/mpiexec";
    run(&mut on("openmpi-4.1.6", &["--filter=test_mpi_bcast.*", "--where=ranks=2,3", "--mpiexec", &foreign]))
        .expect_one("load", &["belongs to another MPI"]);
}

#[test]
fn the_launcher_gets_no_heap_checks() {
    let launcher = in_project("fixtures/programs/mpiexec_without_heap_checks");
    let mut command = on("reference", &["--case=test_mpi_bcast.basic", "--mpiexec", launcher.to_str().unwrap()]);
    finish(command.env("MPIEXEC", stack("reference") + "/bin/mpiexec")).expect(0, &["1 passed"]);
}

#[test]
fn inspect_reports_even_on_a_stack_that_crashes() {
    finish(&mut on("reference", &["inspect"]))
        .expect(0, &["ucc 1.8.0", "built with UCX 1.22", "multithreading: yes", "libucc_tl_ucp.so", "no findings"]);
    let faulty = Faulty::build("ucc");
    let mut inspect = collcheck(&["inspect", "--ucx", &stack("reference"), "--ucc"]);
    finish(inspect.arg(&faulty.library).env("FAULT", "crash_at_load"))
        .expect(1, &["ucx 1.22.0", "(it does not load)", "SIGSEGV while loading"]);
}
