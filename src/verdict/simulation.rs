//! Plays the supervisor for the tests: it carries out the verdict's actions on a script, and keeps a log.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use indexmap::IndexMap;

use super::*;
use crate::case::{Api, FailureKind};
use crate::evidence::*;
use crate::report::{CaseEvent, Digest, Event, RunEvent};
use crate::suite::{KnownDefects, Suites};

static SUITES: LazyLock<Suites> = LazyLock::new(|| Suites::load(&[]).unwrap());

/// The entries that all tests use. `count` chooses among them.
static KNOWN: LazyLock<KnownDefects> = LazyLock::new(|| {
    let text = "format: 1\ndefects:
  - {id: mild, library: ucc, reason: r, where: {count: 100..199}, kinds: wrong_result}
  - {id: erring, library: ucc, reason: r, where: {count: 150..199}, kinds: error_status}
  - {id: crashing, library: ucc, reason: r, where: {count: 200..299}, kinds: [crash, wrong_result]}
  - {id: hanging, library: ucc, reason: r, where: {count: 300..399}, kinds: hang}
  - {id: start, library: ucc, reason: r, scenario: ucc_start, kinds: crash}
  - {id: teardown, library: ucc, reason: r, scenario: ucc_teardown, kinds: hang}";
    let mut known = KnownDefects::default();
    known.add("known.yaml", text.as_bytes(), &[]).map(|()| known).unwrap()
});

pub const RULES: Rules =
    Rules { require_gpu: false, ucx_checks_owner: false, hurry: true, spare_jobs: true, confirm: true };

pub fn case(name: &str) -> Case {
    SUITES.case(name).unwrap()
}

pub fn bcast(count: u64) -> Case {
    case(&format!("test_bcast.basic/count={count}"))
}

pub fn observation(kind: FailureKind) -> Observation {
    let (team_rank, round, offset) = (0, 0, 0);
    match kind {
        FailureKind::WrongResult => {
            Observation::Disagreement { team_rank, element: 0, actual: "1".into(), peer: 1, at_peer: "2".into() }
        }
        FailureKind::OutOfBounds => {
            let (in_source, place, actual, expected) = (false, Place::After, 1, 2);
            Observation::GuardHit(GuardHit { team_rank, round, in_source, place, offset, actual, expected })
        }
        FailureKind::Crash => Observation::Signal { number: libc::SIGSEGV, phase: None },
        FailureKind::Hang => Observation::Stall { seconds: 1.0, phase: None },
        FailureKind::ErrorStatus => Observation::LateRefusal { reason: String::new() },
        FailureKind::Contract => Observation::Breach(Breach::NoAddress),
        FailureKind::Load => Observation::MissingSymbol { name: String::new() },
        FailureKind::Version => Observation::Incompatible { account: String::new() },
        FailureKind::Leak => Observation::Leak { bytes: 1, descriptors: 0 },
        FailureKind::OwnerThread => Observation::Misuse { account: "".into() },
    }
}

/// Each observation is on the next rank.
pub fn failure(observations: impl IntoIterator<Item = Observation>) -> Box<Failure> {
    let findings = (0..).zip(observations).map(|(rank, what)| Finding { rank: Some(rank), what });
    Failure::of(findings.collect(), Scene::default()).unwrap()
}

pub fn pass() -> Report {
    Report { attempt: Ok(None), alive: true }
}

pub fn skip(skip: Skip) -> Report {
    Report { attempt: Err(Halt::Skip(skip)), alive: true }
}

/// Only bad data leaves the job alive.
pub fn fail_with(failure: Box<Failure>) -> Report {
    let alive = failure.observations().all(|what| what.kind() <= FailureKind::OutOfBounds);
    Report { attempt: Err(Halt::Fail(failure)), alive }
}

pub fn fail(kinds: &[FailureKind]) -> Report {
    fail_with(failure(kinds.iter().map(|&kind| observation(kind))))
}

/// An action as the world sees it.
#[derive(Clone, Debug)]
pub struct Request {
    pub action: Action,
    /// The case to run, if it is one.
    pub case: Option<Case>,
    /// What the job has run before.
    pub history: Vec<Case>,
}

pub struct Simulation {
    pub ledger: Ledger<'static>,
    pub bare: bool,
    /// The number of actions after which the ledger is closed.
    pub deadline: usize,
    pub log: Vec<(Request, Report)>,
    pub records: Vec<Record<'static>>,
    /// Jobs that were still alive when their group was done.
    pub abandoned: usize,
}

impl Simulation {
    /// With `lists_checks`, the entries for `test_stack` apply too.
    pub fn new(rules: Rules, lists_checks: bool) -> Self {
        let defects =
            KNOWN.defects().unwrap().into_iter().filter(|it| lists_checks || !["start", "teardown"].contains(&&*it.id));
        let ledger = Ledger::new(rules, BTreeMap::from([(Api::Ucc, defects.collect())])).unwrap();
        Simulation { ledger, bare: false, deadline: usize::MAX, log: vec![], records: vec![], abandoned: 0 }
    }

    /// One round. Cases share a group as they would share a job, and `turn` picks the group that acts next.
    pub fn round(
        &mut self,
        cases: &[Case],
        mut turn: impl FnMut() -> usize,
        mut world: impl FnMut(&Request) -> Report,
    ) {
        let mut batches: IndexMap<_, Vec<_>> = IndexMap::new();
        for case in cases {
            let (listing, heavy) = (self.ledger.listing(case), case.params.count > 1000);
            batches.entry((case.params.world, listing.quarantine())).or_default().push(Subject {
                case: case.clone(),
                listing,
                heavy,
            });
        }
        let groups = batches.into_values().map(|subjects| (Group::new(Api::Ucc, subjects, self.bare), None));
        let mut groups: Vec<(_, Option<Vec<Case>>)> = groups.collect();
        while !groups.is_empty() {
            assert!(self.log.len() < 20_000, "the verdict does not come to an end");
            if self.log.len() >= self.deadline {
                self.ledger.close();
            }
            let index = turn() % groups.len();
            let (group, job) = &mut groups[index];
            let Some(action) = group.next(&mut self.ledger) else {
                self.abandoned += usize::from(groups.remove(index).1.is_some());
                continue;
            };
            let case = if let Action::Run { index, .. } = action { Some(group.case(index).clone()) } else { None };
            let request = Request { action, case, history: job.clone().unwrap_or_default() };
            let mut report = world(&request);
            match action {
                Action::Start => {
                    assert!(job.is_none(), "a job is replaced without a shutdown");
                    *job = report.attempt.is_ok().then(Vec::new);
                }
                Action::Run { .. } => {
                    job.as_mut().expect("a case needs a job").extend(request.case.clone());
                    job.take_if(|_| !report.alive);
                }
                Action::ShutDown { .. } => drop(job.take().expect("a shutdown needs a job")),
                Action::StartPlain => {}
            }
            report.alive = job.is_some();
            self.log.push((request, report.clone()));
            group.observe(&mut self.ledger, action, report);
        }
        self.ledger.end_round();
        self.records.extend(self.ledger.take_records());
    }

    pub fn events(&self) -> impl Iterator<Item = CaseEvent> {
        let copy = |it: &Record<'static>| Record { case: it.case.clone(), ending: it.ending.clone() };
        self.records.iter().map(move |record| CaseEvent::of(copy(record), <_>::default(), "collcheck"))
    }

    /// Whether the command would exit 0, by the way that it takes.
    pub fn is_green(&self) -> bool {
        let mut digest = Digest::default();
        digest.add(Event::Run(RunEvent::new(1)));
        self.events().for_each(|event| digest.add(Event::Case(event)));
        digest.add(Event::End(digest.totals.clone()));
        !digest.has_failed() && self.ledger.trouble().is_none()
    }
}
