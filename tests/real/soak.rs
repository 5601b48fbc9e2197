//! Long runs. `SOAK_RUNS` and `SOAK_FAULTS` set their lengths.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nix::sys::signal::Signal;

use crate::containment::{Background, send};
use crate::harness::*;

fn length(variable: &str, usual: usize) -> usize {
    std::env::var(variable).map_or(usual, |text| text.parse().unwrap())
}

fn outcomes(results: &Results) -> std::collections::BTreeMap<String, String> {
    results.cases.iter().map(|case| (case["name"].to_string(), case["outcome"].to_string())).collect()
}

fn beside_busy_loops<T>(busy: bool, work: impl FnOnce() -> T) -> T {
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for _ in (0..std::thread::available_parallelism().unwrap().get()).filter(|_| busy) {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        done.store(true, Ordering::Relaxed);
        result.unwrap()
    })
}

#[test]
fn quick_runs_give_the_same_outcomes_under_load() {
    let first = outcomes(&run(&mut on("reference", &[])));
    for round in 1..length("SOAK_RUNS", 50) {
        let results = beside_busy_loops(round % 2 == 1, || run(&mut on("reference", &[])));
        results.finished.expect(0, &[]);
        assert!(outcomes(&results) == first, "run {round} differs");
    }
}

fn shared_memory() -> (usize, usize) {
    (
        std::fs::read_dir("/dev/shm").unwrap().count(),
        std::fs::read_to_string("/proc/sysvipc/shm").unwrap().lines().count(),
    )
}

#[test]
fn signals_at_random_moments_leave_nothing_behind() {
    let (mut dice, before) = (fastrand::Rng::with_seed(1), shared_memory());
    for round in 0..length("SOAK_FAULTS", 200) {
        let mut run = Background::start(["test_allreduce.basic", "test_mpi_allreduce.basic"][round % 2]);
        std::thread::sleep(Duration::from_millis(dice.u64(20..1000)));
        let supervisor = run.supervisor.id() as i32;
        let victim = dice.choice(run.descendants()).filter(|_| dice.usize(..3) > 0).unwrap_or(supervisor);
        match dice.usize(..4) {
            0 => send(victim, Signal::SIGKILL),
            1 => send(victim, Signal::SIGTERM),
            2 if victim != supervisor => send(victim, Signal::SIGSTOP),
            _ => {
                send(victim, Signal::SIGSTOP);
                std::thread::sleep(Duration::from_millis(dice.u64(50..700)));
                send(victim, Signal::SIGCONT);
            }
        }
        let status = run.wait();
        if status.is_none() {
            eventually(|| run.descendants().is_empty());
            std::thread::sleep(Duration::from_millis(600));
            finish(on("reference", &["--case", "test_stack.ucp_load"]).env("TMPDIR", run.folder.path())).expect(0, &[]);
        }
        assert_eq!((run.descendants(), run.scratch_folders(), shared_memory()), (vec![], 0, before), "round {round}");
        let (text, cases) = (std::fs::read_to_string(run.file("results.jsonl")).unwrap_or_default(), run.cases());
        assert!(cases.iter().all(|case| case["outcome"] != "fail"), "round {round}: {text}");
        if let Some(0 | 1) = status {
            let planned =
                serde_json::from_str::<serde_json::Value>(text.lines().next().unwrap()).unwrap()["planned"].as_u64();
            assert!(Some(cases.len() as u64) >= planned, "round {round}");
        }
    }
}
