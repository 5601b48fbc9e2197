//! Takes one group of cases through a job, and makes sure that each failure is its own case's.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::breaker::Breaker;
use super::budget::Need;
use super::job::{Job, OUT_OF_MEMORY};
use super::plan::{Group, JobSpec};
use super::run::{Ending, Run};
use crate::case::{Case, Failure, FailureKind, Halt, Kind, Step};
use crate::protocol::{Purpose, Task};

/// Failures of one suite and kind that are tried again alone. Later ones are taken as they come.
const CONFIRMATIONS: u32 = 2;
/// A hang that is on the list needs no long proof.
const KNOWN_HANG_PATIENCE: Duration = Duration::from_secs(1);
/// Predecessors that a rerun line spells out.
const SHORT_SEQUENCE: usize = 16;
const MPICH_FALLBACK: &str = "User set collective algorithm is not usable";

enum Attempt {
    NoJob(Halt),
    Ran(Step),
}

pub struct GroupRun<'r, 'a> {
    run: &'r Run<'a>,
    spec: &'r JobSpec,
    cases: &'r [(Case, Need)],
    granted: u64,
    job: Option<Job<'a>>,
    /// Where the job began. It has run the cases from there on.
    first_case: Option<usize>,
    /// Whether one of those failed, or is known to do harm unseen.
    tainted: bool,
    breaker: Breaker,
    confirmed: HashMap<(&'r str, FailureKind), u32>,
    /// Why no further case of the group can run.
    blocked: Option<String>,
}

pub fn task(case: &Case) -> Task {
    Task { kind: case.kind(), params: case.params, salt: case.salt() }
}

impl<'r, 'a> GroupRun<'r, 'a> {
    pub fn new(run: &'r Run<'a>, group: &'r Group) -> Self {
        let (spec, cases, granted) = (&group.spec, &group.cases[..], group.peak().memory);
        let (breaker, confirmed) = <_>::default();
        GroupRun {
            run,
            spec,
            cases,
            granted,
            job: None,
            first_case: None,
            tainted: false,
            breaker,
            confirmed,
            blocked: None,
        }
    }

    pub async fn execute(mut self) -> Result<()> {
        for (index, (case, _)) in self.cases.iter().enumerate() {
            let began = Instant::now();
            let blocked = self.run.blocker(case.api()).or(self.blocked.clone());
            let ending =
                match blocked.or_else(|| self.breaker.blocks(case, self.run.defects(case).map(|it| it.id.as_str()))) {
                    Some(reason) => Ending::Skip(reason),
                    None => self.decide(index).await?,
                };
            match &ending {
                Ending::Pass(_) => self.breaker.passed(case),
                Ending::Fail(failure, _) => match self.run.defect(case, failure.kind) {
                    Some(defect) if self.job.is_none() => self.breaker.known_failure(&defect.id),
                    Some(_) => {}
                    None => self.breaker.failed(case, failure.kind),
                },
                _ => {}
            }
            self.run.record(case, ending, began.elapsed())?;
        }
        self.finish().await
    }

    fn discard_job(&mut self) {
        (self.job, self.first_case, self.tainted) = (None, None, false);
    }

    async fn attempt(&mut self, index: usize) -> Attempt {
        let (case, need) = &self.cases[index];
        if case.kind().needs_own_job() {
            self.discard_job();
        }
        let job = match &mut self.job {
            Some(job) => job,
            None => match self.run.start_job(self.spec).await {
                Ok(job) => self.job.insert(job),
                Err(halt) => return Attempt::NoJob(halt),
            },
        };
        job.granted = self.granted;
        let hurried = !self.run.policy.as_named && self.run.defect(case, FailureKind::Hang).is_some();
        let timeout = self.run.site.options.timeout.min(if hurried { KNOWN_HANG_PATIENCE } else { Duration::MAX });
        let verdict = job.run(task(case), need.patience(case, timeout)).await;
        self.first_case.get_or_insert(index);
        self.tainted |= matches!(verdict, Err(Halt::Fail(_))) || self.run.is_hazardous(case);
        if !job.fit || case.kind().needs_own_job() {
            self.discard_job();
        }
        Attempt::Ran(self.interpret(case, need, verdict))
    }

    fn interpret(&self, case: &Case, need: &Need, verdict: Step) -> Step {
        match verdict {
            Err(Halt::Skip(reason))
                if reason.starts_with(OUT_OF_MEMORY)
                    && !need.is_big()
                    && need.memory < self.run.site.memory_budget() / 4 =>
            {
                Err(FailureKind::Contract.halt(format!("the library's memory grows without bound: {reason}")))
            }
            // The control passes when its misuse is seen, and a UCX that checks for it aborts as well.
            Err(Halt::Fail(seen)) if case.kind() == Kind::OwnerControl && seen.kind == FailureKind::OwnerThread => {
                let silent = self.run.ucx_checks_owner && !seen.message.contains("SIGABRT");
                FailureKind::Contract
                    .unless(!silent, || format!("this UCX has assertions, but did not abort:\n{}", seen.message))
            }
            other => other,
        }
    }

    fn pass(&self) -> Ending {
        let fell_back =
            !self.spec.settings.is_empty() && self.job.as_ref().is_some_and(|job| job.output_contains(MPICH_FALLBACK));
        Ending::Pass(fell_back.then(|| "the library fell back to another algorithm".into()))
    }

    async fn decide(&mut self, index: usize) -> Result<Ending> {
        let case = &self.cases[index].0;
        let (predecessors, tainted) = (self.first_case.unwrap_or(index)..index, self.tainted);
        let first = self.attempt(index).await;
        let has_run = matches!(first, Attempt::Ran(_));
        let failure = match first {
            Attempt::Ran(Ok(())) => return Ok(self.pass()),
            Attempt::Ran(Err(Halt::Skip(reason))) => return Ok(Ending::Skip(reason)),
            Attempt::NoJob(Halt::Skip(reason)) => return Ok(Ending::Skip(self.blocked.insert(reason).clone())),
            Attempt::NoJob(Halt::Fail(failure)) => failure,
            Attempt::Ran(Err(Halt::Fail(failure))) => {
                let proven = self.confirmed.get(&(&case.scenario.suite, failure.kind)) >= Some(&CONFIRMATIONS);
                let may_be_inherited = tainted && failure.kind > FailureKind::OutOfBounds;
                if self.run.defect(case, failure.kind).is_some() || (proven && !may_be_inherited) {
                    return Ok(Ending::Fail(failure, Vec::new()));
                }
                failure
            }
        };
        self.discard_job();
        Ok(match self.attempt(index).await {
            Attempt::Ran(Err(Halt::Fail(again))) => {
                // Here the case starts the library itself, and so shares the fate of every other job.
                if self.spec.purpose == Purpose::Bare
                    && let Some(reason) = self.run.check_start(case.api()).await?
                {
                    return Ok(Ending::Skip(reason));
                }
                *self.confirmed.entry((&case.scenario.suite, again.kind)).or_default() += 1;
                Ending::Fail(again, Vec::new())
            }
            Attempt::NoJob(Halt::Fail(again)) => {
                let ending = self.cannot_start(case, again).await?;
                // What ended the case, such as a lost host, also keeps it from being tried again.
                if has_run { Ending::Fail(failure, Vec::new()) } else { ending }
            }
            Attempt::Ran(Err(Halt::Skip(reason))) | Attempt::NoJob(Halt::Skip(reason)) => Ending::Skip(reason),
            Attempt::Ran(Ok(())) if tainted && !was_ended_from_outside(&failure) => Ending::Pass(Some(format!(
                "passes in a fresh job, after a {} in one that an earlier case had damaged",
                failure.kind
            ))),
            Attempt::Ran(Ok(())) => self.replay(predecessors, failure).await,
        })
    }

    /// A library that cannot start even a plain job is one finding. Otherwise it is this group's first case that fails.
    async fn cannot_start(&mut self, case: &Case, failure: Failure) -> Result<Ending> {
        if let Some(reason) = self.run.check_start(case.api()).await? {
            return Ok(Ending::Skip(reason));
        }
        self.blocked = Some(format!("blocked by {case}, whose job does not start"));
        Ok(Ending::Fail(failure.kind.because(format!("the job did not start: {}", failure.message)), Vec::new()))
    }

    /// The case failed once and then passed alone. Looks for the shortest run of predecessors that makes it fail again.
    async fn replay(&mut self, predecessors: Range<usize>, first: Failure) -> Ending {
        let index = predecessors.end;
        let mut lengths = [1, SHORT_SEQUENCE, predecessors.len()].map(|length| length.min(predecessors.len())).to_vec();
        lengths.dedup();
        for length in lengths.into_iter().filter(|&length| length > 0 && !was_ended_from_outside(&first)) {
            self.discard_job();
            for earlier in index - length..index {
                self.attempt(earlier).await;
            }
            if let Attempt::Ran(Err(Halt::Fail(again))) = self.attempt(index).await {
                self.discard_job();
                let names: Vec<_> =
                    self.cases[index - length..index].iter().map(|(case, _)| case.to_string()).collect();
                let message = format!(
                    "{}\nit passes alone, and fails after the {length} cases from {} on",
                    again.message, names[0]
                );
                return Ending::Fail(
                    again.kind.because(message),
                    if length <= SHORT_SEQUENCE { names } else { Vec::new() },
                );
            }
        }
        Ending::Flaky(first)
    }

    /// Shuts down a job that is sound. One with forced settings is just ended, since there are hundreds of those.
    async fn finish(mut self) -> Result<()> {
        let Some(job) = self.job.take().filter(|_| !self.tainted && self.spec.settings.is_empty()) else {
            return Ok(());
        };
        let Err(Halt::Fail(failure)) = job.stop().await else { return Ok(()) };
        let history = self.first_case.unwrap_or(0)..self.cases.len();
        for index in history.clone() {
            self.attempt(index).await;
        }
        let again = match self.job.take() {
            Some(job) => job.stop().await.is_err(),
            None => true,
        };
        let JobSpec { world, job, .. } = self.spec;
        let failure = failure.kind.because(format!(
            "{}\nin a {job} job of {world} ranks, after {} cases",
            failure.message,
            history.len()
        ));
        self.run.record_check(
            self.spec.api,
            Kind::StackTeardown,
            if again { Ending::Fail(failure, Vec::new()) } else { Ending::Flaky(failure) },
        )
    }
}

/// No earlier case can have caused these.
fn was_ended_from_outside(failure: &Failure) -> bool {
    ["SIGKILL", "SIGTERM", "stopped or cut off"].iter().any(|sign| failure.message.contains(sign))
}
