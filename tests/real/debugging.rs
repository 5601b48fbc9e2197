//! Logs, wrappers, backtraces, stopping for a debugger, and the statuses of `--bisect`.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::Signal;
use tempfile::TempDir;

use crate::containment::send;
use crate::harness::*;

const STRUCK: &str = "allgatherv.basic/ranks=2/type=int32/count=7";
const SOUND: &str = "allgatherv.basic/ranks=2/type=int32/count=6";
/// Lends its standard error to the fault `seen_by_wrapper`, as descriptor 9.
const WATCHER: &str = "--wrap=sh -c '\"$@\" 9>&2' sh";

fn logs_named(folder: &Path, name: &str) -> Vec<String> {
    fs::read_dir(folder).unwrap().flatten().filter_map(|job| fs::read_to_string(job.path().join(name)).ok()).collect()
}

#[test]
fn output_is_kept_and_shown_under_its_rank_and_case() {
    let (faulty, folder) = (Faulty::build("mpi"), tempfile::tempdir().unwrap());
    let mut command = faulty.command("chatter", &[SOUND, STRUCK]);
    let shown = format!("case test_mpi_{STRUCK}\n[job ");
    finish(command.args(["--timeout=30", "--nocapture", "--logs"]).arg(folder.path()))
        .expect(0, &[&shown, " rank 1] blocks of 7\n"]);
    let whole = format!(
        "collcheck: start of mpi, world=2\ncollcheck: case test_mpi_{SOUND}\nblocks of 6\n\
         collcheck: case test_mpi_{STRUCK}\nblocks of 7\ncollcheck: shutdown\n"
    );
    assert_eq!(logs_named(folder.path(), "rank1.log"), [whole]);
    finish(&mut on("reference", &["--logs=/dev/null/logs"])).expect(2, &["--logs /dev/null/logs: cannot write"]);
}

#[test]
fn a_log_that_the_user_asks_for_is_seen() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = on("reference", &["--case=test_bcast.basic/ranks=2/job=threads"]);
    finish(command.env("UCC_LOG_LEVEL", "info")).expect(0, &[" ranks 0-1] ", "UCC  INFO"]);
    assert!(!finish(command.arg("--logs").arg(folder.path())).expect(0, &[]).text.contains("UCC  INFO"));
    assert!(logs_named(folder.path(), "ranks0-1.log")[0].contains("UCC  INFO"));
}

#[test]
fn what_a_wrapper_reports_fails_its_case_alone() {
    let faulty = Faulty::build("ucc");
    let report = format!("the wrapper of process 1 printed in test_{STRUCK}:\n");
    let results = run(faulty.command("seen_by_wrapper", &[SOUND, STRUCK]).arg(WATCHER));
    let failed = results.expect_one("contract", &["process 1 exited with status 9", &report, "Invalid write"]);
    assert_eq!((&failed["params"]["count"], results.with("pass").len()), (&7.into(), 1));
    let rerun = shlex::split(failed["rerun"].as_str().unwrap()).unwrap();
    assert!(rerun.windows(2).any(|it| format!("{}={}", it[0], it[1]) == WATCHER), "{rerun:?}");
}

#[test]
fn a_wrapper_that_fails_at_the_end_fails_a_run_whose_cases_passed() {
    let wrapper = "--wrap=sh -c '\"$@\"; echo \"done on $(uname -n)\"; exit $COLLCHECK_RANK' sh";
    let results = run(&mut on("reference", &["--case=test_mpi_bcast.basic/ranks=2/nodes=2", wrapper]));
    let failed = results.expect_one("contract", &["process 1 on host node2 exited with status 1", "done on node2"]);
    assert_eq!((&failed["name"], results.with("pass").len()), (&"test_stack.mpi_teardown".into(), 1));
}

#[test]
fn a_wrapper_that_cannot_work_is_named() {
    let wrapped = |wrapper| finish(&mut on("reference", &["--case=test_stack.ucp_load", "--wrap", wrapper]));
    wrapped("sh -c 'echo no such option; exit 4'").expect(1, &["status 4, and has not run", "no such option"]);
    wrapped("absent -q").expect(2, &["there is no program `absent`"]);
    wrapped("A=1 env").expect(2, &["put `env` in front"]);
    wrapped("sh -c 'x").expect(2, &["a quote is not closed"]);
}

#[test]
fn a_hang_has_the_backtrace_of_every_rank() {
    let faulty = Faulty::build("ucc");
    for job in ["process", "threads"] {
        let mut command = faulty.command("hang_in_post", &[&format!("bcast.basic/world=5/ranks=2/job={job}")]);
        let results = run(command.arg("--timeout=1"));
        let message = results.expect_one("hang", &["libucc.so("])["message"].as_str().unwrap();
        let lists = message.lines().filter_map(|line| line.strip_prefix("backtrace of rank"));
        let runs = lists.flat_map(|list| list.trim_matches(['s', ' ', ':']).split(", "));
        let number = |text: Option<&str>| text.unwrap().parse::<u32>().unwrap();
        let mut ranks =
            Vec::from_iter(runs.flat_map(|it| number(it.split('-').next())..=number(it.rsplit('-').next())));
        ranks.sort();
        assert_eq!(ranks, [0, 1, 2, 3, 4], "{message}");
    }
}

#[test]
fn an_assertion_and_a_misuse_are_shown_with_their_place() {
    let faulty = Faulty::build("ucc");
    let failing = |fault, case| run(faulty.command(fault, &[case]).arg("--timeout=30"));
    failing("assertion", STRUCK)
        .expect_one("crash", &["Assertion `count != 7' failed", "backtrace of rank 1:", "(abort+"]);
    failing("second_thread", STRUCK)
        .expect_one("owner_thread", &["on rank 1, a SINGLE worker", "backtrace of rank 1:", "(progress_elsewhere+"]);
}

/// A run with `--gtest_break_on_failure`, all of whose processes carry the path of its folder in their environment.
struct Breaking {
    folder: TempDir,
    supervisor: Child,
}

impl Breaking {
    fn start(bounded: &Command) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let output = File::create(folder.path().join("output")).unwrap();
        let mut command = Command::new(COLLCHECK);
        command.args(bounded.get_args().skip_while(|&word| word != COLLCHECK).skip(1)).arg("--gtest_break_on_failure");
        command.envs(bounded.get_envs().filter_map(|(name, value)| Some((name, value?)))).env("MARK", folder.path());
        let supervisor = command.stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap();
        Breaking { folder, supervisor }
    }

    fn text(&self) -> String {
        fs::read_to_string(self.folder.path().join("output")).unwrap()
    }

    /// Waits until `rank` has stopped.
    fn process_of(&self, rank: u32) -> i32 {
        let pid =
            || self.text().split(&format!("rank {rank} is stopped in process ")).nth(1)?.lines().next()?.parse().ok();
        let status = |pid: i32| fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        eventually(|| pid().is_some_and(|pid| status(pid).contains("T (stopped)")));
        pid().unwrap()
    }

    fn finish(&mut self) -> Finished {
        let status = self.supervisor.wait().unwrap().code().unwrap_or(-1);
        eventually(|| marked_processes(&format!("MARK={}", self.folder.path().display())).is_empty());
        Finished { status, text: self.text() }
    }
}

impl Drop for Breaking {
    fn drop(&mut self) {
        let _ = self.supervisor.kill().and_then(|()| self.supervisor.wait());
    }
}

#[test]
fn a_failing_rank_waits_for_a_debugger_beyond_any_time_out() {
    let faulty = Faulty::build("ucc");
    let mut run = Breaking::start(&faulty.command("wrong_at_7", &[STRUCK, SOUND]));
    let pid = run.process_of(1);
    // Longer than the run's time-out. A slower machine only makes the wait longer.
    std::thread::sleep(std::time::Duration::from_secs(3));
    send(pid, Signal::SIGCONT);
    let advice = format!("gdb -p {pid}\n");
    let finished = run.finish();
    finished.expect(1, &[&format!("BREAK in test_{STRUCK}"), &advice, "wrong result on rank 1", "1 passed, 1 failed"]);
    assert!(!finished.text.contains("no rank made progress"), "{}", finished.text);
}

#[test]
fn a_stopped_rank_goes_with_its_run() {
    let faulty = Faulty::build("mpi");
    for (fault, signal, status) in [("hang", Signal::SIGINT, 130), ("crash", Signal::SIGKILL, -1)] {
        let mut run = Breaking::start(faulty.command(fault, &[STRUCK]).args((fault == "crash").then_some(WATCHER)));
        run.process_of(1);
        send(run.supervisor.id() as i32, signal);
        run.finish().expect(status, &[if fault == "hang" { "no rank made progress" } else { "SIGSEGV" }]);
    }
}

#[test]
fn a_known_defect_stops_no_rank_and_is_a_bad_commit() {
    let known = "--case=test_allgatherv.basic/ranks=1/type=int32/count=1/layout=gaps";
    finish(&mut on("reference", &[known, "--gtest_break_on_failure"])).expect(0, &["1 known"]);
    finish(&mut on("reference", &[known, "--bisect"])).expect(1, &["1 failed", "--strict"]);
}

#[test]
fn a_commit_that_cannot_be_tested_is_neither_good_nor_bad() {
    let faulty = Faulty::build("ucc");
    let bisect = |fault, case| finish(faulty.command(fault, &[case]).args(["--bisect", "--timeout=30"]));
    bisect("none", STRUCK).expect(0, &["1 passed"]);
    bisect("crash_at_load", STRUCK).expect(125, &["the stack does not start"]);
    bisect("none", "scatter.basic").expect(125, &["the selection was skipped"]);
    finish(&mut on("ucx-1.12.1", &["--bisect", "--case=test_bcast.basic"])).expect(125, &["needs the api ucc"]);
    finish(&mut on("reference", &["--bisect", "--filter=test_bcats.*"])).expect(128, &["did you mean"]);
}

#[test]
fn a_closed_pipe_does_not_end_a_run_that_writes_reports() {
    let (folder, (reader, writer)) = (tempfile::tempdir().unwrap(), std::io::pipe().unwrap());
    drop(reader);
    let mut command = on("reference", &["--case=test_bcast.basic", "--gtest_shuffle"]);
    command.env("XML_OUTPUT_FILE", folder.path().join("test.xml")).stdout(Stdio::from(writer));
    finish(&mut command).expect(0, &[]);
    let report = fs::read_to_string(folder.path().join("test.xml")).unwrap();
    assert!(report.contains("test_bcast") && !report.contains("interrupted"), "{report}");
}

#[test]
fn googletests_flags_reach_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let command = || on("reference", &["--filter=test_stack.ucp_load"]);
    let exit_file = folder.path().join("running");
    let sees_the_file = "--wrap=sh -c 'test -f \"$TEST_PREMATURE_EXIT_FILE\" && exec \"$@\"' sh";
    finish(command().args(["--gtest_print_time=false", sees_the_file]).env("TEST_PREMATURE_EXIT_FILE", &exit_file))
        .expect(0, &["1 passed", "0 flaky\n"]);
    assert!(!exit_file.exists());
    let shard = |index| finish(command().args(["--gtest_fail_if_no_test_selected", "--gtest_total_shards=2", index]));
    assert_eq!(shard("--gtest_shard_index=0").status + shard("--gtest_shard_index=1").status, 1);
}

#[cfg(feature = "slow")]
mod tools {
    use super::*;

    const GDB: &str = "--wrap=gdb -q -batch -ex run -ex bt -ex quit --args";
    const VALGRIND: &str = "--wrap=valgrind -q --error-exitcode=9 --undef-value-errors=no";

    #[test]
    fn valgrind_passes_a_sound_case_and_reports_an_overrun_of_open_mpi() {
        let cases = ["--case=test_allreduce.basic/ranks=2", "--case=test_mpi_allreduce.basic/ranks=2"];
        finish(on("reference", &cases).arg(VALGRIND)).expect(0, &["2 passed"]);
        let overrun = "--case=test_mpi_allreduce.basic/ranks=2/type=lower_bound/op=user_sum/count=8/component=tuned/algorithm=ring";
        finish(&mut on("reference", &[overrun, VALGRIND]))
            .expect(1, &["Invalid write of size", "printed in test_mpi_allreduce.", "libmpi.so"]);
    }

    #[test]
    fn gdb_as_a_wrapper_stops_at_a_wrong_result_and_at_a_hang() {
        let faulty = Faulty::build("mpi");
        let under_gdb = |fault| run(faulty.command(fault, &[STRUCK]).args([GDB, "--gtest_break_on_failure"]));
        under_gdb("none").finished.expect(0, &["1 passed", "--nocapture shows"]);
        under_gdb("wrong_at_7").expect_one("wrong_result", &["received signal SIGTRAP", "stop_for_debugger"]);
        under_gdb("hang").expect_one("hang", &["received signal SIGTRAP", "<signal handler called>"]);
    }

    #[test]
    fn gdb_attaches_to_a_rank_that_has_crashed() {
        let faulty = Faulty::build("ucc");
        let mut run = Breaking::start(&faulty.command("crash", &[STRUCK]));
        let pid = run.process_of(1);
        finish(bounded("gdb").args(["-q", "-batch", "-ex", "bt", "-p", &pid.to_string()]))
            .expect(0, &["<signal handler called>", "ucc_collective_post"]);
        send(pid, Signal::SIGCONT);
        run.finish().expect(1, &["rank 1 crashed with SIGSEGV", "1 failed"]);
    }
}
