//! Faults are planted in the built-in suites, and the headlines have to name them.

use std::sync::LazyLock;
use std::time::Duration;

use crate::case::{Algorithms, Api, Case, Collective, Element, Form, Layout, Op, Profile};
use crate::evidence::{Failure, Observation};
use crate::report::{CaseEvent, Digest, Event, RunEvent};
use crate::suite::{Filter, Selection, Suites};
use crate::verdict::{Ending, Record};

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let filter = Filter::new("test_mpi_allreduce.*:test_mpi_reduce.*:test_mpi_alltoallv.*:test_mpi_program.making");
    let selection =
        Selection { filter, conditions: vec![], apis: vec![Api::Mpi], profile: Profile::Quick, shard: None };
    Suites::load(&[]).unwrap().select(&selection, &Algorithms::default()).unwrap()
});

/// The events pass through JSON, as those of a results file do.
fn headlines(fault: impl Fn(&Case) -> Option<Observation>) -> Vec<String> {
    let mut digest = Digest::default();
    digest.add(Event::Run(RunEvent::new(1)));
    for case in CASES.iter() {
        let ending = fault(case).map_or(Ending::Pass(None), |what| Ending::Fail(Failure::only(what)));
        let event = CaseEvent::of(Record { case: case.clone(), ending }, Duration::ZERO, "collcheck");
        digest.add(serde_json::from_str(&serde_json::to_string(&Event::Case(event)).unwrap()).unwrap());
    }
    let findings = digest.stacks().flat_map(|stack| digest.findings(stack));
    assert_eq!(findings.clone().map(|it| it.cases.len() as u64).sum::<u64>(), digest.totals.failed);
    let mut headlines: Vec<_> = findings.map(|it| it.headline.clone()).collect();
    headlines.sort();
    headlines
}

fn crash(happens: bool) -> Option<Observation> {
    happens.then_some(Observation::Signal { number: libc::SIGSEGV, phase: None })
}

#[test]
fn a_headline_names_only_what_separates_the_failures() {
    let in_place = |Case { params, .. }: &Case| {
        crash(params.in_place && params.layout == Layout::Empty && params.form != Form::Blocking)
    };
    assert_eq!(
        headlines(in_place),
        [
            "crash with SIGSEGV in test_mpi_alltoallv when layout=empty, in_place=true and form is nonblocking or persistent"
        ]
    );
}

#[test]
fn one_cause_in_several_suites_is_one_finding() {
    assert_eq!(
        headlines(|Case { params, .. }| crash(
            params.element == Element::Offset && matches!(params.op, Op::Max | Op::Min)
        )),
        ["crash with SIGSEGV in test_mpi_allreduce and test_mpi_reduce when type=offset and op is max or min"]
    );
}

#[test]
fn two_causes_in_one_suite_are_two_findings() {
    let two = |Case { params, scenario }: &Case| {
        crash(scenario.collective == Some(Collective::Allreduce) && (params.op == Op::Prod || params.count >= 4099))
    };
    let found = headlines(two);
    assert!(
        found.len() == 2 && found[0].ends_with("when count is at least 4099") && found[1].ends_with("when op=prod"),
        "{found:?}"
    );
}

#[test]
fn a_fault_in_every_case_has_no_condition() {
    assert_eq!(
        headlines(|_| crash(true)),
        ["crash with SIGSEGV in test_mpi_allreduce, test_mpi_alltoallv, test_mpi_program and test_mpi_reduce"]
    );
}

#[test]
fn failures_that_strike_at_random_get_no_story() {
    let found = headlines(|case| {
        crash(case.salt() % 40 == 0 && case.params.collective.reduces() && case.scenario.collective.is_some())
    });
    assert_eq!(found, ["crash with SIGSEGV in test_mpi_allreduce and test_mpi_reduce"]);
}

#[test]
fn a_program_is_told_by_its_steps() {
    let has_idup = |case: &Case| case.params.steps.0.as_str().split('.').any(|step| step.starts_with("idup"));
    assert_eq!(
        headlines(|case| crash(has_idup(case))),
        ["crash with SIGSEGV in test_mpi_program when the steps have idup"]
    );
}

#[test]
fn errors_go_by_their_class_and_not_by_the_addresses_in_their_text() {
    let error = |case: &Case| {
        let class = if case.params.in_place { "Message truncated" } else { "Invalid count" };
        let text = format!("{class}, error stack: MPI_Test(request={:#x})", case.salt());
        let status = Observation::Status { call: "MPI_Test".into(), code: case.salt() as i64, text };
        (case.scenario.collective == Some(Collective::Alltoallv)).then_some(status)
    };
    assert_eq!(
        headlines(error),
        ["error \"Invalid count\" in test_mpi_alltoallv", "error \"Message truncated\" in test_mpi_alltoallv"]
    );
}
