//! Long runs. `SOAK_RUNS` and `SOAK_FAULTS` set their lengths.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use serde_json::Value;

use crate::containment::{Background, send};
use crate::harness::*;

fn length(variable: &str, usual: usize) -> usize {
    std::env::var(variable).map_or(usual, |text| text.parse().unwrap())
}

fn outcomes(cases: &[Value]) -> BTreeMap<String, String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    cases.iter().map(|case| (text(&case["name"]), text(&case["outcome"]))).collect()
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

/// The known defect that a case met, or that kept it from running.
fn defect_of(case: &Value) -> Option<&str> {
    case["defect"].as_str().or_else(|| case["message"].as_str()?.strip_prefix("blocked by the known defect "))
}

#[test]
fn quick_runs_give_the_same_outcomes_under_load() {
    let name = |case: &Value| case["name"].as_str().unwrap().to_owned();
    let (mut first, mut unsound) = (None, 0);
    let mut unsteady = BTreeMap::<String, BTreeSet<String>>::new();
    for round in 0..length("SOAK_RUNS", 50) {
        let (busy, began) = (round % 2 == 1, Instant::now());
        let results = beside_busy_loops(busy, || run(&mut on("reference", &[])));
        assert!(results.with("pass").len() > 50_000, "{}", results.finished.text);
        unsound += usize::from(results.finished.status != 0);
        let cases = results.cases;
        println!("run {round}, busy {busy}: {} cases in {:.1?}", cases.len(), began.elapsed());
        let first: &BTreeMap<_, _> =
            first.get_or_insert_with(|| cases.iter().map(|it| (name(it), it.clone())).collect());
        assert_eq!(cases.len(), first.len());
        for now in &cases {
            let both = [&first[&name(now)], now];
            if both[0]["outcome"] == now["outcome"] && now["outcome"] != "fail" && now["outcome"] != "flaky" {
                continue;
            }
            // A known defect that is a race, or that damages the heap, does not show every time. Nothing else may vary.
            if both.iter().all(|case| case["outcome"] == "pass" || defect_of(case).is_some()) {
                let defect = both.into_iter().find_map(defect_of).unwrap();
                unsteady.entry(defect.into()).or_default().insert(name(now));
            } else {
                println!("  {} became {now}", both[0]["outcome"]);
                unsound += 1;
            }
        }
    }
    println!("cases that varied with a known defect: {unsteady:#?}");
    assert_eq!(unsound, 0);
}

/// What libraries leave outside a run's own folders: files, and System V segments.
fn strays() -> (BTreeSet<PathBuf>, usize) {
    let entries = ["/dev/shm", "/tmp"].into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let is_stray = |path: &PathBuf| path.starts_with("/dev/shm") || path.to_string_lossy().contains("hydra_");
    let segments = std::fs::read_to_string("/proc/sysvipc/shm").unwrap().lines().count();
    (entries.map(|entry| entry.path()).filter(is_stray).collect(), segments)
}

/// Stacks, filters and kinds of job. They are free of known defects, which could take the blame for a signal.
const TARGETS: [(&str, &str, &str); 4] = [
    ("reference", "test_*e*.basic-test_mpi*", "process"),
    ("reference", "test_*e*.basic-test_mpi*", "threads"),
    ("reference", "test_mpi_*.basic-*offset*:*empty*", "process"),
    ("mpich-5.0.2", "test_mpi_bcast.basic:test_mpi_gather*.basic:test_mpi_allgather*.basic", "process"),
];

/// Sends a random signal to a random process of the run, and says which it was.
fn disturb(run: &Background, dice: &mut fastrand::Rng) -> (&'static str, &'static str) {
    let supervisor = run.supervisor.id() as i32;
    let victim = dice.choice(run.descendants()).filter(|_| dice.usize(..3) > 0).unwrap_or(supervisor);
    let program = std::fs::read_link(format!("/proc/{victim}/exe")).unwrap_or_default();
    let role = match program.ends_with("collcheck") {
        _ if victim == supervisor => "supervisor",
        true => "worker",
        false => "launcher",
    };
    let (action, signal) = match dice.usize(..4) {
        0 => ("killed", Signal::SIGKILL),
        1 => ("terminated", Signal::SIGTERM),
        2 if victim != supervisor => ("stopped", Signal::SIGSTOP),
        _ => ("starved", Signal::SIGSTOP),
    };
    send(victim, signal);
    if action == "starved" {
        std::thread::sleep(Duration::from_millis(dice.u64(50..2500)));
        send(victim, Signal::SIGCONT);
    }
    (role, action)
}

#[test]
fn signals_at_random_moments_leave_nothing_behind() {
    let (mut dice, before) = (fastrand::Rng::with_seed(1), strays());
    let undisturbed = TARGETS.map(|(stack, filter, job)| {
        let (began, mut run) = (Instant::now(), Background::start_on(stack, filter, job));
        assert_eq!(run.wait(), Some(0));
        (began.elapsed(), outcomes(&run.cases()))
    });
    let mut tally = BTreeMap::<_, usize>::new();
    while tally.values().sum::<usize>() < length("SOAK_FAULTS", 200) {
        let target = dice.usize(..TARGETS.len());
        let ((stack, filter, job), (duration, planned)) = (TARGETS[target], &undisturbed[target]);
        let mut run = Background::start_on(stack, filter, job);
        std::thread::sleep(duration.mul_f64(dice.f64()));
        if run.supervisor.try_wait().unwrap().is_some() {
            continue;
        }
        let early = run.cases().iter().all(|case| case["name"].to_string().contains("test_stack"));
        let fault = disturb(&run, &mut dice);
        let (status, what) = (run.wait(), format!("{fault:?} in {:?}", TARGETS[target]));
        if status.is_none() {
            eventually(|| run.descendants().is_empty());
            // A folder that is younger than half a second is not yet taken for stale.
            std::thread::sleep(Duration::from_millis(600));
            finish(on("reference", &["--case", "test_stack.ucp_load"]).env("TMPDIR", run.folder.path())).expect(0, &[]);
        }
        let cases = run.cases();
        // The one gap, which docs/performance.md states: MPICH's launcher dies before its ranks have started.
        for file in strays().0.difference(&before.0).filter(|file| early && file.starts_with("/tmp")) {
            println!("{what} left {}", file.display());
            std::fs::remove_file(file).unwrap();
        }
        assert_eq!((run.descendants(), run.scratch_folders(), &strays()), (vec![], 0, &before), "{what}");
        assert_eq!(cases.iter().find(|case| case["outcome"] == "fail"), None, "{what}");
        let recorded = outcomes(&cases);
        if status.is_some() {
            // JUnit is written from memory, so it tells which cases had finished.
            let junit = std::fs::read_to_string(run.file("junit.xml")).unwrap();
            let interruptions = junit.matches(r#"<error message="the run was interrupted"#).count();
            assert_eq!(junit.matches("<testcase ").count() - interruptions, cases.len(), "{what}");
        }
        if fault.0 != "supervisor" || fault.1 == "starved" {
            let lost = planned.keys().find(|name| !recorded.contains_key(*name));
            assert!(matches!(status, Some(0 | 1)) && lost.is_none(), "{what}: {status:?}, {lost:?}");
        }
        if fault == ("supervisor", "starved") {
            assert_eq!(status, Some(0), "{what}");
        }
        *tally.entry(fault).or_default() += 1;
    }
    println!("{tally:?}");
}
