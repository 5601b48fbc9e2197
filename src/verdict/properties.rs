//! What holds for the verdict under any history.

use proptest::prelude::*;
use proptest::sample::select;
use strum::VariantArray;

use super::simulation::*;
use super::*;
use crate::case::{FailureKind, FailureKind::*, Kind};
use crate::evidence::*;
use crate::report::Outcome;
use crate::testing::seeded;

#[derive(Clone, Debug)]
struct History {
    cases: Vec<Case>,
    /// The answers to the actions, in turn. After them all goes well.
    reports: Vec<Report>,
    turns: Vec<usize>,
    rounds: usize,
    deadline: Option<usize>,
    rules: Rules,
    bare: bool,
    lists_checks: bool,
}

fn any_observation() -> impl Strategy<Value = Observation> {
    prop_oneof![
        6 => select(&[WrongResult, Crash, Hang][..]).prop_map(observation),
        2 => select(FailureKind::VARIANTS).prop_map(observation),
        1 => select(vec![
            Observation::Panic { text: String::new() },
            Observation::Unresponsive { seconds: 1.0 },
            Observation::Growth { budget: 1 },
        ]),
    ]
}

fn any_mishap() -> impl Strategy<Value = Report> {
    let failing =
        (prop::collection::vec(any_observation(), 1..3), prop::bool::weighted(0.02)).prop_map(|(seen, troubled)| {
            let mut failure = failure(seen);
            failure.scene.trouble = troubled.then_some(Trouble::LoopbackDown);
            fail_with(failure)
        });
    let skips = [Skip::NotOffered, Skip::Limit, Skip::NoGpu].map(|cause| cause(String::new()));
    let skipping = (select(skips.to_vec()), any::<bool>()).prop_map(|(cause, alive)| Report { alive, ..skip(cause) });
    prop_oneof![4 => failing, 1 => skipping]
}

fn any_history() -> impl Strategy<Value = History> {
    let counts = [1, 2, 3, 100, 101, 150, 200, 201, 202, 300, 301, 2000];
    let mut cases: Vec<_> = counts.map(bcast).into();
    let others =
        ["test_bcast.basic/ranks=3", "test_timeout.absent_rank", "test_stack.ucc_start", "test_stack.ucc_teardown"];
    cases.extend(others.map(case));
    let cases = prop::sample::subsequence(cases, 1..10).prop_shuffle();
    // A few mishaps among many passes are what a wrong verdict would lose.
    let burst =
        (0..7usize, prop::collection::vec(any_mishap(), 1..3), 1..4usize).prop_map(|(passes, mishaps, times)| {
            let repeated = mishaps.iter().cycle().take(times * mishaps.len()).cloned();
            std::iter::repeat_with(pass).take(passes).chain(repeated).collect::<Vec<_>>()
        });
    let reports = prop::collection::vec(burst, 0..4).prop_map(|bursts| bursts.concat());
    let turns = prop::collection::vec(0..4usize, 1..5);
    (cases, reports, turns, 1..3usize, prop::option::weighted(0.2, 0..20usize), any::<[bool; 5]>()).prop_map(
        |(cases, reports, turns, rounds, deadline, [require_gpu, hurry, confirm, bare, lists_checks])| {
            let rules = Rules { require_gpu, hurry, confirm: confirm || hurry, ..RULES };
            History { cases, reports, turns, rounds, deadline, rules, bare, lists_checks }
        },
    )
}

fn play(history: &History) -> Simulation {
    let mut simulation = Simulation::new(history.rules, history.lists_checks);
    (simulation.bare, simulation.deadline) = (history.bare, history.deadline.unwrap_or(usize::MAX));
    let (mut reports, mut turns) = (history.reports.iter().cloned(), history.turns.iter().copied().cycle());
    for _ in 0..history.rounds {
        simulation.round(&history.cases, || turns.next().unwrap(), |_| reports.next().unwrap_or_else(pass));
    }
    simulation
}

/// What the tests' list says of a case, written out again so that the verdict is not its own judge.
fn listed_kinds(case: &Case, history: &History) -> &'static [FailureKind] {
    match (case.kind(), case.params.count) {
        (Kind::StackStart, _) if history.lists_checks => &[Crash],
        (Kind::StackTeardown, _) if history.lists_checks => &[Hang],
        (Kind::Collective, 100..150) => &[WrongResult],
        (Kind::Collective, 150..200) => &[WrongResult, ErrorStatus],
        (Kind::Collective, 200..300) => &[WrongResult, Crash],
        (Kind::Collective, 300..400) => &[Hang],
        _ => &[],
    }
}

/// Whether anything that the list says could excuse `what` in answer to `request`.
fn may_be_excused(what: &Observation, request: &Request, history: &History) -> bool {
    let (start, teardown) = (case("test_stack.ucc_start"), case("test_stack.ucc_teardown"));
    let concerned: Vec<&Case> = match request.action {
        Action::Run { .. } => request.case.iter().chain(history.bare.then_some(&start)).collect(),
        Action::ShutDown { .. } => request.history.iter().chain([&teardown]).collect(),
        // The job of a listed case may fail to start as the entry says, and so may the one that tries a shutdown again.
        Action::Start => history.cases.iter().chain([&start, &teardown]).collect(),
        Action::StartPlain => vec![&start],
    };
    match what {
        Observation::Panic { .. } => false,
        Observation::Growth { .. } => concerned.iter().any(|case| case.params.count > 1000),
        _ => concerned.iter().any(|case| listed_kinds(case, history).contains(&what.kind())),
    }
}

fn failures(simulation: &Simulation) -> impl Iterator<Item = (&Request, &Failure)> {
    simulation.log.iter().filter_map(|(request, report)| match &report.attempt {
        Err(Halt::Fail(failure)) => Some((request, &**failure)),
        _ => None,
    })
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn an_unlisted_finding_on_any_rank_in_any_attempt_or_at_shutdown_is_never_green(history in any_history()) {
        let simulation = play(&history);
        let is_unlisted = |(request, failure): &(&Request, &Failure)| {
            failure.observations().any(|what| !may_be_excused(what, request, &history))
        };
        if let Some(unlisted) = failures(&simulation).find(is_unlisted) {
            prop_assert!(!simulation.is_green(), "{unlisted:?}");
        }
    }

    #[test]
    fn a_run_with_no_finding_is_green(history in any_history()) {
        let is_harmless = |report: &Report| !matches!(report.attempt, Err(Halt::Fail(_) | Halt::Skip(Skip::NoGpu(_))));
        let reports = history.reports.iter().filter(|it| is_harmless(it)).cloned().collect();
        let simulation = play(&History { reports, ..history });
        prop_assert!(simulation.is_green());
    }

    #[test]
    fn every_planned_case_is_recorded_once(history in any_history()) {
        let simulation = play(&history);
        let is_cut_short = history.deadline.is_some() || simulation.ledger.trouble().is_some();
        let names: Vec<_> = simulation.records.iter().map(|record| record.case.to_string()).collect();
        for case in &history.cases {
            let times = names.iter().filter(|name| **name == case.to_string()).count();
            let has_begun = simulation.log.iter().any(|(request, _)| request.case.as_ref().is_some_and(|it| it.salt() == case.salt()));
            let least = if is_cut_short { usize::from(has_begun && simulation.ledger.trouble().is_none()) } else { history.rounds };
            prop_assert!((least..=history.rounds).contains(&times), "{case} is recorded {times} times");
        }
        for event in simulation.events().filter(|event| history.cases.iter().all(|it| it.to_string() != event.name)) {
            prop_assert!(event.suite() == "test_stack" && !matches!(event.outcome, Outcome::Pass | Outcome::Skip));
        }
    }

    #[test]
    fn a_pass_has_passed_and_a_blocked_case_names_a_recorded_failure(history in any_history()) {
        let simulation = play(&history);
        let failed: Vec<_> = simulation.events().filter(|it| it.kind.is_some()).collect();
        for Record { case, ending } in simulation.records.iter().filter(|_| simulation.ledger.trouble().is_none()) {
            let is_its_pass = |(request, report): &(Request, Report)| {
                report.attempt.is_ok() && request.case.as_ref().is_some_and(|it| it.salt() == case.salt())
            };
            prop_assert!(match ending {
                Ending::Pass(_) => simulation.log.iter().any(is_its_pass),
                Ending::Skip(Skip::Blocked(Culprit::Defect(id))) => failed.iter().any(|it| it.defect.as_ref() == Some(id)),
                Ending::Skip(Skip::Blocked(Culprit::Check(name) | Culprit::Start(name) | Culprit::Relative(name, _))) => {
                    failed.iter().any(|it| it.name == *name)
                }
                _ => true,
            }, "{case}");
        }
    }

    #[test]
    fn every_living_job_is_shut_down_and_none_mixes_listed_cases_with_others(history in any_history()) {
        let simulation = play(&history);
        prop_assert!(simulation.abandoned == 0 || simulation.ledger.trouble().is_some());
        for (Request { case, history: before, .. }, _) in &simulation.log {
            let hazards = |case: &Case| {
                let kinds = listed_kinds(case, &history);
                (kinds.is_empty(), kinds.contains(&Crash), kinds.contains(&Hang))
            };
            let Some(case) = case else { continue };
            prop_assert!(before.iter().all(|it| hazards(it) == hazards(case) && !it.needs_own_job()));
            prop_assert!(before.is_empty() || !case.needs_own_job());
        }
    }
}
