//! Histories told one by one, each with the actions and the outcomes that it must lead to.

use super::simulation::*;
use super::*;
use crate::case::FailureKind::*;
use crate::case::{Api, Kind};
use crate::evidence::*;

impl Simulation {
    /// Runs broadcasts of these counts. `mishaps` are by the number of the action, and all other actions go well.
    fn scripted(mut self, counts: &[u64], mishaps: &[(usize, Report)]) -> Self {
        self.script(&counts.iter().map(|&count| bcast(count)).collect::<Vec<_>>(), mishaps);
        self
    }

    fn script(&mut self, cases: &[Case], mishaps: &[(usize, Report)]) {
        let mut number = self.log.len()..;
        self.round(
            cases,
            || 0,
            |_| {
                let now = number.next();
                mishaps.iter().find(|(at, _)| Some(*at) == now).map_or_else(pass, |(_, report)| report.clone())
            },
        );
    }

    /// `(` starts a job, `)` shuts it down, `?` is a plain start, a number is a case, and `!` marks a hurried wait.
    fn actions(&self) -> String {
        let spell = |Request { action, case, .. }: &Request| match *action {
            Action::Start => "(".into(),
            Action::StartPlain => "?".into(),
            Action::ShutDown { hurried } => if hurried { ")!" } else { ")" }.into(),
            Action::Run { hurried, .. } => {
                format!("{}{}", case.as_ref().unwrap().params.count, if hurried { "!" } else { "" })
            }
        };
        self.log.iter().map(|(request, _)| spell(request)).collect::<Vec<_>>().join(" ")
    }

    /// Such as `pass, fail crash, ucc_teardown flaky hang`.
    fn outcomes(&self) -> String {
        let spell = |event: crate::report::CaseEvent| {
            let check = event.name.strip_prefix("test_stack.").map(String::from);
            let words = [check, Some(event.outcome.to_string()), event.kind.map(|it| it.to_string()), event.defect];
            words.into_iter().flatten().collect::<Vec<_>>().join(" ")
        };
        self.events().map(spell).collect::<Vec<_>>().join(", ")
    }

    #[track_caller]
    fn expect(self, actions: &str, outcomes: &str) -> Self {
        assert_eq!((&*self.actions(), &*self.outcomes()), (actions, outcomes));
        self
    }

    fn message(&self, record: usize) -> String {
        self.events().nth(record).and_then(|event| event.message).unwrap_or_default()
    }
}

fn usual(counts: &[u64], mishaps: &[(usize, Report)]) -> Simulation {
    Simulation::new(RULES, false).scripted(counts, mishaps)
}

fn at(numbers: &[usize], report: Report) -> Vec<(usize, Report)> {
    numbers.iter().map(|&number| (number, report.clone())).collect()
}

fn limit() -> Report {
    skip(Skip::Limit("no room".into()))
}

#[test]
fn listed_cases_run_apart_by_their_hazards_and_every_job_is_shut_down() {
    let run = usual(&[1, 100, 200, 2, 150, 300, 201], &[]);
    assert_eq!(run.actions(), "( 1 2 ) ( 100 150 ) ( 200 201 ) ( 300! )!");
    assert_eq!(Vec::from_iter(run.ledger.outdated_defects().into_values()), [2, 1, 1, 2]);
    assert_eq!(Simulation::new(Rules { hurry: false, ..RULES }, true).scripted(&[300], &[]).actions(), "( 300 )");
}

#[test]
fn a_case_is_known_only_if_each_of_its_findings_is_listed() {
    let run = usual(&[100, 101], &[(1, fail(&[WrongResult, WrongResult])), (2, limit())])
        .expect("( 100 101 )", "known wrong_result mild, skip");
    assert!(run.is_green() && run.ledger.outdated_defects().is_empty());
    usual(&[150], &[(1, fail(&[WrongResult, ErrorStatus]))]).expect("( 150", "known error_status erring");
    let run =
        usual(&[100], &at(&[1, 4], fail(&[WrongResult, OutOfBounds]))).expect("( 100 ) ( 100 )", "fail out_of_bounds");
    assert_eq!(run.events().next().unwrap().other_kinds, [WrongResult]);
    let panic = fail_with(failure([Observation::Panic { text: "oops".into() }]));
    usual(&[200], &at(&[1, 3], panic)).expect("( 200 ( 200", "fail crash");
}

#[test]
fn no_retry_forgives_a_failure() {
    usual(&[1], &[(1, fail(&[Crash]))]).expect("( 1 ( 1 )", "flaky crash");
    usual(&[1], &[(1, fail(&[Crash])), (3, limit())]).expect("( 1 ( 1 )", "fail crash");
    usual(&[1], &[(1, fail(&[Crash])), (2, limit())]).expect("( 1 (", "fail crash");
    usual(&[100], &[(1, fail(&[Crash])), (3, fail(&[WrongResult]))]).expect("( 100 ( 100 )", "flaky crash");
    usual(&[200], &[(0, fail(&[Crash]))]).expect("( ( 200 )", "flaky crash");
    let after_known = [(1, fail(&[WrongResult])), (2, fail(&[Crash]))];
    usual(&[100, 101], &after_known).expect("( 100 101 ( 101 ) ( 100 101 )", "known wrong_result mild, flaky crash");
}

#[test]
fn a_case_that_meets_a_known_defect_alone_is_not_said_to_pass() {
    let replayed = |alone: Report| {
        let run = usual(&[100, 101], &[(2, fail(&[Crash])), (4, alone), (8, fail(&[Crash]))]);
        run.expect("( 100 101 ( 101 ) ( 100 101", "pass, fail crash").message(1)
    };
    assert!(replayed(pass()).contains("it passes alone, and fails after"));
    assert!(
        replayed(fail(&[WrongResult])).contains("alone it meets the known defect mild, and it fails like this after")
    );
}

#[test]
fn a_case_that_passes_alone_is_replayed_behind_ever_more_predecessors() {
    let counts: Vec<u64> = (1..=20).collect();
    let behind = |culprit: u64| {
        let mut run = Simulation::new(RULES, false);
        run.round(
            &Vec::from_iter(counts.iter().map(|&it| bcast(it))),
            || 0,
            |request| {
                let is_damaged = request.history.iter().any(|it| it.params.count == culprit);
                if is_damaged && request.case.as_ref().is_some_and(|it| it.params.count == 20) {
                    fail(&[WrongResult])
                } else {
                    pass()
                }
            },
        );
        assert!(run.outcomes().ends_with("pass, fail wrong_result") && run.actions().ends_with("19 20 )"));
        run.events().last().map(|event| (event.after.len(), event.after[0].clone())).unwrap()
    };
    assert_eq!(
        [19, 4, 3].map(behind),
        [(1, 19), (16, 4), (19, 1)].map(|(length, first)| (length, bcast(first).to_string()))
    );
    // The job that has just failed runs no other case.
    usual(&[1, 2, 3], &at(&[2, 9], fail(&[WrongResult])))
        .expect("( 1 2 ) ( 2 ) ( 1 2 ) ( 3 )", "pass, fail wrong_result, pass");
    // A replay that loses its job on the way has shown nothing.
    usual(&[1, 2], &at(&[2, 7], fail(&[Crash]))).expect("( 1 2 ( 2 ) ( 1", "pass, flaky crash");
    usual(&[1, 2], &at(&[2, 6], fail(&[Crash]))).expect("( 1 2 ( 2 ) (", "pass, flaky crash");
    let stopped = fail_with(failure([Observation::Unresponsive { seconds: 1.0 }]));
    usual(&[1, 2], &[(2, stopped)]).expect("( 1 2 ( 2 )", "pass, flaky hang");
}

#[test]
fn like_failures_are_confirmed_twice_unless_they_may_be_inherited() {
    let failing = |counts: &[u64], kind: fn(u64) -> crate::case::FailureKind| {
        let mut run = Simulation::new(RULES, false);
        let cases: Vec<_> = counts.iter().map(|&it| bcast(it)).collect();
        run.round(&cases, || 0, |request| request.case.as_ref().map_or_else(pass, |it| fail(&[kind(it.params.count)])));
        run
    };
    assert_eq!(failing(&[1, 2, 3, 4], |_| WrongResult).actions(), "( 1 ) ( 1 2 ) ( 2 3 4 )");
    assert_eq!(failing(&[1, 2, 3], |_| OutOfBounds).actions(), "( 1 ) ( 1 ) ( 2 ) ( 2 ) ( 3 )");
    let mixed = |count| if count == 3 { WrongResult } else { OutOfBounds };
    assert!(failing(&[1, 2, 3, 4], mixed).actions().ends_with("( 3 ) ( 3 4 )"));
    let mixed = |count| if count == 3 { WrongResult } else { Contract };
    assert!(failing(&[1, 2, 3, 4, 5], mixed).actions().ends_with("( 3 ) ( 3 4 ( 4 ( 5"));
    failing(&[1, 2, 3, 4], |_| Crash).expect("( 1 ( 1 ( 2 ( 2 ( 3", "fail crash, fail crash, fail crash, skip");
    Simulation::new(Rules { confirm: false, ..RULES }, false)
        .scripted(&[1], &[(1, fail(&[Hang]))])
        .expect("( 1", "fail hang");
}

#[test]
fn like_crashes_block_nothing_where_a_like_case_has_passed() {
    let crashes = at(&[2, 4, 6, 8, 10], fail(&[Crash]));
    usual(&[9, 1, 2, 3, 4], &crashes)
        .expect("( 9 1 ( 1 ( 2 ( 2 ( 3 ( 4 )", "pass, fail crash, fail crash, fail crash, pass");
}

#[test]
fn where_jobs_are_not_spared_only_a_known_hang_blocks() {
    let lavish = || Simulation::new(Rules { spare_jobs: false, ..RULES }, false);
    let known = "known crash crashing, known crash crashing, pass";
    lavish().scripted(&[200, 201, 202], &at(&[1, 3], fail(&[Crash]))).expect("( 200 ( 201 ( 202 )", known);
    let hung = lavish().scripted(&[300, 301, 302], &at(&[1, 3], fail(&[Hang])));
    assert_eq!(hung.message(2), "blocked by the known defect hanging");
}

#[test]
fn a_known_defect_that_has_cost_two_jobs_blocks_its_other_cases() {
    let known = "known crash crashing, known crash crashing, skip";
    let run = usual(&[200, 201, 202], &at(&[1, 3], fail(&[Crash]))).expect("( 200 ( 201", known);
    assert_eq!(run.message(2), "blocked by the known defect crashing");
    assert_eq!(usual(&[200, 201, 202], &at(&[1, 2], fail(&[WrongResult]))).actions(), "( 200 201 202 )");
    let alive = Report { alive: true, ..fail(&[ErrorStatus]) };
    assert_eq!(usual(&[150, 151, 152], &at(&[1, 2], alive)).actions(), "( 150 151 152 )");
}

#[test]
fn a_job_that_does_not_start_is_the_librarys_failure_or_its_first_cases() {
    usual(&[1, 100], &at(&[0, 1, 2], fail(&[Crash]))).expect("( ( ?", "ucc_start fail crash, skip, skip");
    let run = usual(&[1, 2, 100], &at(&[0, 1], fail(&[Crash]))).expect("( ( ? ( 100 )", "fail crash, skip, pass");
    assert!(
        run.message(0).starts_with("the job did not start") && run.message(1).ends_with("whose job does not start")
    );
    usual(&[200], &at(&[0, 1], fail(&[Crash]))).expect("( ( ?", "known crash crashing");
    usual(&[200], &[(0, fail(&[Hang])), (1, fail(&[Crash]))]).expect("( ( ?", "fail hang");
    usual(&[1], &[(0, fail(&[Hang])), (1, fail(&[Crash]))]).expect("( ( ?", "fail crash");
    usual(&[1], &[(1, fail(&[Hang])), (2, fail(&[Crash])), (3, fail(&[Crash]))])
        .expect("( 1 ( ?", "ucc_start fail crash, fail hang");
    usual(&[1, 2], &[(0, limit())]).expect("(", "skip, skip");
    let listed = |mishaps: &[_]| Simulation::new(RULES, true).scripted(&[1], mishaps);
    listed(&at(&[0, 1, 2], fail(&[Crash]))).expect("( ( ?", "skip, ucc_start known crash start");
    listed(&[(0, fail(&[Load])), (1, fail(&[Crash])), (2, fail(&[Crash]))])
        .expect("( ( ?", "fail crash, ucc_start known crash start");
}

#[test]
fn a_case_that_starts_the_library_itself_shares_the_fate_of_a_plain_start() {
    let bare = |mishaps: &[_]| Simulation { bare: true, ..Simulation::new(RULES, false) }.scripted(&[1, 2], mishaps);
    bare(&at(&[1, 3, 4], fail(&[Crash]))).expect("( 1 ( 1 ?", "ucc_start fail crash, skip, skip");
    bare(&at(&[1, 3], fail(&[Crash]))).expect("( 1 ( 1 ? ( 2 )", "fail crash, pass");
}

#[test]
fn a_later_round_can_fail_a_check_that_has_passed() {
    let (mut run, cases) = (Simulation::new(RULES, false), [case("test_stack.ucc_start"), bcast(1)]);
    run.script(&cases, &[]);
    run.script(&cases, &at(&[4, 5, 6], fail(&[Crash])));
    assert_eq!(run.outcomes(), "pass, ucc_start pass, ucc_start fail crash, skip");
}

#[test]
fn a_failed_shutdown_is_tried_again_and_never_excused_by_another_kind() {
    let crash = |numbers: &[usize]| at(numbers, fail(&[Crash]));
    let run = usual(&[1, 2], &crash(&[3, 7])).expect("( 1 2 ) ( 1 2 )", "pass, pass, ucc_teardown fail crash");
    assert!(run.message(2).contains("at the shutdown") && run.events().last().unwrap().after.len() == 2);
    usual(&[1], &crash(&[2])).expect("( 1 ) ( 1 )", "pass, ucc_teardown flaky crash");
    usual(&[1], &crash(&[2, 3])).expect("( 1 ) (", "pass, ucc_teardown fail crash");
    usual(&[1], &crash(&[2, 4])).expect("( 1 ) ( 1", "pass, ucc_teardown fail crash");
    let after_known = [(1, fail(&[WrongResult])), (2, fail(&[Crash])), (5, fail(&[Crash]))];
    usual(&[100], &after_known).expect("( 100 ) ( 100 )", "known wrong_result mild, ucc_teardown fail crash");
    // Once the check has failed, no job needs long to prove it again.
    usual(&[1, 100], &crash(&[2, 5, 8])).expect("( 1 ) ( 1 ) ( 100 )!", "pass, ucc_teardown fail crash, pass");
    let twice = [(1, fail(&[WrongResult])), (2, fail(&[Crash])), (4, fail(&[WrongResult])), (5, fail(&[Crash]))];
    usual(&[1], &twice).expect("( 1 ) ( 1 )", "fail wrong_result, ucc_teardown fail crash");
    let listed = |mishaps: &[_]| Simulation::new(RULES, true).scripted(&[1, 100], mishaps);
    listed(&[(2, fail(&[Hang]))]).expect("( 1 )! ( 100 )!", "pass, pass, ucc_teardown known hang teardown");
    for (first, second) in [(2, 5), (8, 2)] {
        assert!(
            listed(&[(first, fail(&[Hang])), (second, fail(&[Crash]))])
                .outcomes()
                .ends_with("ucc_teardown flaky crash")
        );
    }
    let unconfirmed = Simulation::new(Rules { confirm: false, ..RULES }, false);
    unconfirmed.scripted(&[1], &crash(&[2])).expect("( 1 )", "pass, ucc_teardown fail crash");
}

#[test]
fn a_defect_takes_the_blame_for_a_shutdown_only_if_an_empty_job_shuts_down() {
    let mut run = Simulation::new(RULES, false);
    run.script(&[bcast(200), case("test_stack.ucc_start"), case("test_stack.ucc_teardown")], &[(2, fail(&[Crash]))]);
    let run = run.expect("( 200 ) ( ) ( 1 1 )", "pass, ucc_start pass, ucc_teardown pass");
    assert!(run.message(2).ends_with("the known defect crashing") && run.ledger.outdated_defects().is_empty());
    usual(&[200], &at(&[2, 4], fail(&[Crash]))).expect("( 200 ) ( )", "pass, ucc_teardown fail crash");
    // The blame for a later shutdown does not clear an earlier one.
    let mishaps = [(1, fail(&[OutOfBounds])), (2, fail(&[Hang])), (5, fail(&[Crash]))];
    usual(&[200], &mishaps).expect("( 200 ) ( 200 ) ( 200 )", "flaky out_of_bounds, ucc_teardown flaky hang");
}

#[test]
fn only_a_heavy_case_may_outgrow_the_budget_and_only_if_that_is_all() {
    let growth = |also: &[_]| {
        fail_with(failure(also.iter().map(|&it| observation(it)).chain([Observation::Growth { budget: 1 << 30 }])))
    };
    assert!(usual(&[2000], &[(1, growth(&[]))]).expect("( 2000", "skip").message(0).contains("1.0 GiB; raise it"));
    usual(&[2000], &at(&[1, 3], growth(&[WrongResult]))).expect("( 2000 ( 2000", "fail wrong_result");
    usual(&[1], &at(&[1, 3], growth(&[]))).expect("( 1 ( 1", "fail contract");
}

#[test]
fn a_missing_gpu_fails_only_where_one_is_required() {
    for (require_gpu, outcomes) in [(false, "skip, skip, skip"), (true, "fail load, skip, fail load")] {
        let no_gpu = Skip::NoGpu("none".into());
        let mut run = Simulation::new(Rules { require_gpu, ..RULES }, false)
            .scripted(&[1, 2], &[(1, skip(no_gpu.clone())), (2, limit())]);
        run.ledger.settle(&bcast(3), Err(Halt::Skip(no_gpu)));
        assert_eq!(run.scripted(&[], &[]).outcomes(), outcomes);
    }
}

#[test]
fn the_control_passes_on_its_misuse_and_on_nothing_else() {
    let abort = Observation::Signal { number: libc::SIGABRT, phase: None };
    let (misuse, wrong) = (observation(OwnerThread), observation(WrongResult));
    let rows = [
        ("test_thread.owner_control", false, vec![misuse.clone()], "pass"),
        ("test_thread.owner_control", true, vec![misuse.clone(), abort.clone()], "pass"),
        ("test_thread.owner_control", true, vec![misuse.clone()], "fail contract"),
        ("test_thread.owner_control", false, vec![misuse.clone(), wrong], "fail wrong_result"),
        ("test_thread.owner_control", false, vec![abort], "fail crash"),
        ("test_bcast.basic", false, vec![misuse], "fail owner_thread"),
    ];
    for (name, ucx_checks_owner, seen, outcome) in rows {
        let mut run = Simulation::new(Rules { ucx_checks_owner, ..RULES }, false);
        run.script(&[case(name)], &at(&[1, 3], fail_with(failure(seen))));
        assert_eq!(run.outcomes(), outcome);
    }
}

#[test]
fn a_fault_of_the_machine_stops_the_run_unless_the_failure_is_listed() {
    let troubled = || {
        let mut failure = failure([observation(Crash)]);
        failure.scene.trouble = Some(Trouble::LoopbackDown);
        fail_with(failure)
    };
    for (number, actions, outcomes) in [(0, "(", ""), (1, "( 1", ""), (2, "( 1 )", "pass")] {
        assert!(usual(&[1, 100], &[(number, troubled())]).expect(actions, outcomes).ledger.trouble().is_some());
    }
    assert!(usual(&[200], &[(1, troubled())]).expect("( 200", "known crash crashing").is_green());
}

#[test]
fn a_deadline_lets_the_running_case_be_decided() {
    let run = Simulation { deadline: 2, ..Simulation::new(RULES, false) };
    run.scripted(&[1, 2, 100], &at(&[1, 3], fail(&[Hang]))).expect("( 1 ( 1", "fail hang");
}

#[test]
fn an_obstacle_is_recorded_once_and_a_probe_that_failed_once_is_flaky() {
    let (load, mut run) = (Check(Api::Ucc, Kind::StackLoad), Simulation::new(RULES, true));
    run.ledger.doubt(load, failure([observation(Crash)]));
    run.ledger.doubt(Check(Api::Ucc, Kind::StackStart), failure([observation(Crash)]));
    run.ledger.settle(&case("test_stack.ucc_load"), Ok(None));
    let mut run = run.scripted(&[], &[]).expect("", "ucc_load flaky crash, ucc_start known crash start");
    run.records.clear();
    [Api::Ucc, Api::Mpi].into_iter().for_each(|api| run.ledger.obstruct(api, load, failure([observation(Load)])));
    ["test_stack.ucc_load", "test_mpi_bcast.basic"].iter().for_each(|name| run.ledger.settle(&case(name), Ok(None)));
    assert_eq!(
        run.scripted(&[1], &[]).expect("", "ucc_load fail load, skip, skip").message(1),
        "blocked by test_stack.ucc_load"
    );
}
