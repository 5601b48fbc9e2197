//! `collcheck audit` on programs of the user's own.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::harness::*;

fn built(name: &str, release: &str, library: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join(name);
    compile(&in_project(&format!("fixtures/programs/{name}.c")), &program, &stack(release), &[library]);
    (folder, program)
}

fn audit(front: &[&str]) -> Command {
    let mut command = collcheck(&["audit", "--timeout", "60", "--"]);
    command.args(front).env("UCX_NET_DEVICES", "lo");
    command
}

#[test]
fn it_sees_a_misused_worker_and_only_that() {
    let (_folder, program) = built("worker_threads", "reference", "-lucp");
    let audit = |mode, timing| finish(audit(&[]).arg(&program).args([mode, timing]));
    audit("single", "in_turn")
        .expect(1, &["a SINGLE worker is owned by thread", "ucp_worker_progress", "worker_threads(progress+"]);
    audit("serialized", "at_once").expect(1, &["inside a SERIALIZED worker"]);
    for (mode, timing) in [("serialized", "in_turn"), ("multiple", "at_once")] {
        let clean = audit(mode, timing);
        assert_eq!(
            clean.expect(0, &["watched 1 process with", "libucp.so", "1 of UCX's workers"]).text.lines().count(),
            1
        );
    }
}

#[test]
fn it_names_the_rank_of_a_misuse() {
    let (_folder, program) = built("worker_threads", "reference", "-lucp");
    finish(audit(&["env", "PMI_RANK=3"]).arg(&program).args(["single", "in_turn"])).expect(1, &["(rank 3): a SINGLE"]);
}

#[test]
fn it_shows_where_every_rank_is_when_the_time_is_up() {
    let (_folder, program) = built("mpi_deadlock", "mpich-5.0.2", "-lmpi");
    let after = |seconds: &str| {
        let mut command =
            collcheck(&["audit", "--timeout", seconds, &(stack("mpich-5.0.2") + "/bin/mpiexec"), "-n", "3"]);
        finish(command.arg(&program).envs([("HYDRA_IFACE", "lo"), ("HYDRA_LAUNCHER", "fork"), ("FI_TCP_IFACE", "lo")]))
    };
    // On a busy machine the ranks may still be starting.
    let is_deadlocked = |it: &Finished| it.text.contains("MPI_Recv+") && it.text.contains("MPI_Barrier+");
    let ended = ["1.5", "6", "40"].into_iter().map(after).find(is_deadlocked).unwrap();
    ended.expect(137, &["backtrace of process", "(rank 0)", "(rank 1)", "(rank 2)", "mpi_deadlock(main+"]);
}

#[test]
fn it_says_when_it_has_gone_blind() {
    let (_folder, program) = built("worker_threads", "reference", "-lucp");
    for front in [
        &["env", "LD_PRELOAD="][..],
        &["env", "-i", "UCX_NET_DEVICES=lo"],
        &["sh", "-c", "LD_PRELOAD=libm.so.6 \"$@\"", "sh"],
    ] {
        finish(audit(front).arg(&program).args(["single", "in_turn"]))
            .expect(1, &["blind to", "worker_threads", "LD_PRELOAD"]);
    }
    finish(&mut audit(&["true"])).expect(0, &["watched no process"]);
    let beside = ["sh", "-c", "env -i true; LD_PRELOAD=\"$LD_PRELOAD libm.so.6\" \"$@\"", "sh"];
    finish(audit(&beside).arg(&program).args(["multiple", "in_turn"]))
        .expect(0, &["blind to true,", "watched 1 process"]);
}

#[test]
fn it_reports_a_launcher_from_another_installation() {
    let (_folder, program) = built("mpi_start", "mpich-5.0.2", "-lmpi");
    let under = |release| {
        let mut command = audit(&[&(stack(release) + "/bin/mpiexec"), "-n", "2"]);
        finish(command.arg(&program).envs([("HYDRA_IFACE", "lo"), ("HYDRA_LAUNCHER", "fork")]))
    };
    under("mpich-5.0.2").expect(0, &["watched 2 processes with", "libmpi.so"]);
    under("mpich-4.3.2").expect(1, &["mpich-4.3.2/bin/mpiexec.hydra is from another installation than", "its own is"]);
}
