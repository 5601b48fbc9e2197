//! Nodes that are made on this machine.

use std::process::Command;

use nix::sys::signal::Signal;

use crate::containment::{Background, send};
use crate::harness::*;
use crate::reproducers::{Ending, execute};

const STACKS: [(&str, &str); 3] = [("reference", "test_"), ("reference", "test_mpi_"), ("mpich-5.0.2", "test_mpi_")];

fn allreduce(prefix: &str, placement: &str) -> String {
    format!("--case={prefix}allreduce.basic/ranks=4/count=20000/nodes=2/placement={placement}")
}

fn without_namespaces(command: &Command) -> Results {
    within("--user", "echo 0 >/proc/sys/user/max_net_namespaces", command)
}

#[test]
fn nodes_share_no_identity_and_no_memory_and_have_no_way_out() {
    let look = "touch /dev/shm/of_$(hostname); ipcmk --shmem 1 >/dev/null; echo $(hostname) $(ls /dev/shm | grep ^of_) \
                $(tail -n +2 /proc/sysvipc/shm | wc -l) $(ls /sys/class/net) $(tail -n +2 /proc/net/route | cut -f 2); \
                cat /proc/sys/kernel/random/boot_id";
    let finished =
        finish(&mut collcheck(&["nodes", "2", "sh", "-c", r#"ssh node1 "$0" && ssh -x node2 "$0"; exit 7"#, look]));
    let lines = Vec::from_iter(finished.expect(7, &[]).text.lines());
    assert_eq!([lines[0], lines[2]], ["node1 of_node1 1 eth0 lo 00004D0A", "node2 of_node2 1 eth0 lo 00004D0A"]);
    assert_ne!(lines[1], lines[3]);
    assert!(!std::path::Path::new("/dev/shm/of_node1").exists());
    finish(&mut collcheck(&["nodes", "2", "ssh", "node3", "true"])).expect(2, &["cannot reach a node named `node3`"]);
}

#[test]
fn an_ordinary_user_gets_nodes_whatever_the_environment_says_of_the_real_ones() {
    let folder = tempfile::Builder::new().prefix(&"long".repeat(30)).tempdir_in("/dev/shm").unwrap();
    for (release, prefix) in STACKS {
        let mut command = as_ordinary_user(&["--prefix", &stack(release)]);
        command.envs([("UCX_NET_DEVICES", "mlx5_0:1"), ("HYDRA_LAUNCHER", "slurm"), ("SLURM_JOBID", "1")]);
        command
            .env("OMPI_MCA_btl_tcp_if_exclude", "eth0")
            .envs((prefix == "test_").then_some(("TMPDIR", folder.path())));
        let results = run(command.arg(allreduce(prefix, "uneven")));
        results.finished.expect(0, &["1 passed", "tcp"]);
    }
}

#[test]
fn each_launcher_places_the_ranks_as_it_is_told() {
    for release in ["openmpi-4.1.6", "mpich-4.0.2", "intelmpi-2021.17.0"] {
        let cases = ["block", "cyclic", "uneven"].map(|placement| allreduce("test_mpi_", placement));
        finish(on(release, &[]).args(cases)).expect(0, &["3 passed"]);
    }
}

#[test]
fn a_case_fails_if_the_library_sees_other_hosts() {
    let mut command = on("mpich-5.0.2", &[&allreduce("test_mpi_", "cyclic")]);
    run(command.env("MPIR_CVAR_NOLOCAL", "1"))
        .expect_one("contract", &["the library sees ranks [0] on this host, and ranks [0, 2] were placed on it"]);
    let faulty = Faulty::in_front_of("mpich-5.0.2", "mpi");
    without_namespaces(&faulty.command("ignores_transport", &["bcast.basic/ranks=4/nodes=2"]))
        .expect_one("contract", &["data came from another node, and not over TCP"]);
}

#[test]
fn without_namespaces_mpich_pretends_and_the_others_skip() {
    let skipped = |results: Results| {
        results.finished.expect(0, &["1 skipped", "no nodes can be made here", "--cap-add"]);
        assert_eq!(results.cases[0]["cause"], "limit");
    };
    let attempt = |release, case: &[String]| without_namespaces(on(release, &["--allow-empty"]).args(case));
    STACKS[..2].iter().for_each(|(release, prefix)| skipped(attempt(release, &[allreduce(prefix, "block")])));
    skipped(attempt("mpich-5.0.2", &[allreduce("test_mpi_", "uneven")]));
    attempt("mpich-5.0.2", &["block", "cyclic"].map(|it| allreduce("test_mpi_", it))).finished.expect(0, &["2 passed"]);
}

#[test]
fn transports_without_tcp_skip_the_nodes() {
    finish(on("reference", &[&allreduce("test_", "block")]).env("UCX_TLS", "sm,self"))
        .expect(0, &["1 skipped", "UCX_TLS=sm,self leaves out"]);
}

#[test]
fn no_signal_leaves_a_process_on_a_node() {
    for ((release, prefix), signal) in STACKS.into_iter().zip([Signal::SIGTERM, Signal::SIGKILL, Signal::SIGKILL]) {
        let endless = format!("{}/repeat=9M", allreduce(prefix, "block"));
        let mut run = Background::with(release, &[&allreduce(prefix, "block"), &endless]);
        eventually(|| !run.cases().is_empty());
        assert!(run.descendants().len() >= 5);
        send(run.supervisor.id() as i32, signal);
        run.wait();
        eventually(|| run.descendants().is_empty());
        eventually(|| {
            finish(on("reference", &["--case=test_stack.ucp_load"]).env("TMPDIR", run.folder.path())).expect(0, &[]);
            run.scratch_folders() == 0
        });
    }
}

#[test]
fn shrink_keeps_only_the_nodes_that_a_failure_needs() {
    let smallest = |case| {
        let finished = finish(&mut on("reference", &["shrink", case]));
        finished.expect(0, &[]).text.lines().next().unwrap().to_owned()
    };
    let anywhere = smallest("test_allgatherv.basic/world=3/ranks=1/layout=gaps/nodes=3");
    assert!(anywhere.ends_with("/ranks=1/type=int32/count=1/layout=gaps"), "{anywhere}");
    let across = smallest("test_allreduce.basic/ranks=6/count=6/component=cl_hier/algorithm=split_rail.ring/nodes=3");
    assert!(across.contains("/ranks=4/") && across.ends_with("/nodes=2"), "{across}");
}

#[test]
fn the_program_of_a_sound_case_passes_on_made_nodes() {
    for (release, prefix) in STACKS {
        let case = format!("{prefix}barrier.basic/ranks=3/nodes=2/placement=uneven");
        let source = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
        let written = finish(&mut on(release, &["repro", &case]));
        std::fs::write(&source, &written.expect(0, &[" *   collcheck nodes 2 ", "For real ones"]).text).unwrap();
        assert_eq!(execute(source.path(), release, ""), Ending::Passed, "{case} on {release}");
    }
}
