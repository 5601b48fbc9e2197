//! Takes the cases that can share a job through as many jobs as they need, so that each failure is its own case's.

use std::collections::{HashMap, VecDeque};

use super::breaker::Breaker;
use super::{Action, Check, Ending, Ledger, Listing, Remark, Report, Rules};
use crate::case::{Api, Case, FailureKind, Kind, human_size};
use crate::evidence::{Attempt, Breach, Culprit, Failure, Halt, Moment, Observation, Skip};

/// Failures of one suite and kind that are tried again alone. Later ones are taken as they come.
const CONFIRMATIONS: u32 = 2;
/// How many predecessors are replayed, in turn, for a case that passes alone.
const REPLAY_LENGTHS: [usize; 3] = [1, 16, usize::MAX];

pub struct Subject<'a> {
    pub case: Case,
    pub listing: Listing<'a>,
    /// Whether it is large enough to outgrow the memory budget on a sound library.
    pub heavy: bool,
}

#[derive(Default)]
struct Job {
    /// The indices of the cases that it has run.
    history: Vec<usize>,
    has_seen_failure: bool,
    /// Whether it can still be shut down, but must run no further case.
    spent: bool,
}

/// A case's first failure, which stands until a later attempt says more.
struct Suspicion {
    failure: Box<Failure>,
    /// What its job had run before.
    predecessors: Vec<usize>,
    /// The known defect that it met when it ran again alone.
    known_alone: Option<String>,
}

#[derive(Default)]
enum Stage {
    /// The next case runs in the job as it is.
    #[default]
    First,
    /// It has failed, and runs again in a fresh job.
    Alone(Suspicion),
    /// Its job has failed to start twice, or it starts the library itself and has failed twice.
    PlainStart { failures: [Box<Failure>; 2] },
    /// It has shown nothing new alone, and runs behind its last `length` predecessors. `lead_in` are still to come.
    Replay { suspicion: Suspicion, length: usize, lead_in: VecDeque<usize> },
    /// The cases are done. A fresh job runs `lead_in` and is shut down, to see whether `failure` comes again.
    Shutdown { failure: Option<Box<Failure>>, lead_in: VecDeque<usize> },
}

pub struct Group<'a> {
    api: Api,
    subjects: Vec<Subject<'a>>,
    /// Whether each case starts the library itself, and so shares the fate of every other job.
    bare: bool,
    /// The case that is being decided.
    current: usize,
    stage: Stage,
    job: Option<Job>,
    breaker: Breaker,
    confirmed: HashMap<(String, FailureKind), u32>,
    /// Why no further case of the group can run.
    blocked: Option<Skip>,
    /// What is left to find out about shutdowns that failed, once the cases are done.
    inquest: Option<Stage>,
    /// The leak that the fewest cases have shown at a shutdown, and the half of those that has yet to be tried.
    least_leak: Option<(Box<Failure>, Vec<usize>)>,
}

impl<'a> Group<'a> {
    pub fn new(api: Api, subjects: Vec<Subject<'a>>, bare: bool) -> Self {
        let (current, stage, job, breaker, confirmed, blocked, inquest, least_leak) = <_>::default();
        Group { api, subjects, bare, current, stage, job, breaker, confirmed, blocked, inquest, least_leak }
    }

    pub fn case(&self, index: usize) -> &Case {
        &self.subjects[index].case
    }

    /// Whether a failure of this kind would be no news in that case.
    pub fn expects(&self, index: usize, kind: FailureKind) -> bool {
        let is_control = self.case(index).kind() == Kind::OwnerControl;
        self.subjects[index].listing.lists(kind)
            || (is_control && matches!(kind, FailureKind::OwnerThread | FailureKind::Crash))
    }

    /// What to do now, or `None` once the group is done. Each action is to be answered by [`Group::observe`].
    pub fn next(&mut self, ledger: &mut Ledger<'a>) -> Option<Action> {
        let index = loop {
            match &self.stage {
                _ if ledger.trouble().is_some() => return None,
                Stage::First if self.current == self.subjects.len() || ledger.is_closed() => match self.job {
                    Some(_) => return Some(self.shut_down(ledger)),
                    None => self.stage = self.inquest.take().filter(|_| !ledger.has_failed(self.teardown()))?,
                },
                Stage::First => match self.obstacle(ledger) {
                    Some(skip) => self.record(ledger, Ending::Skip(skip)),
                    None => break Some(self.current),
                },
                Stage::Alone(_) => break Some(self.current),
                Stage::PlainStart { .. } => return Some(Action::StartPlain),
                Stage::Replay { lead_in, .. } => break lead_in.front().copied().or(Some(self.current)),
                Stage::Shutdown { lead_in, .. } => break lead_in.front().copied(),
            }
        };
        let Some(job) = &self.job else { return Some(Action::Start) };
        let fits = |&index: &usize| !job.spent && (job.history.is_empty() || !self.case(index).needs_own_job());
        Some(match index.filter(fits) {
            Some(index) => {
                let hurried = ledger.rules.hurry && self.subjects[index].listing.lists(FailureKind::Hang);
                Action::Run { index, hurried }
            }
            None => self.shut_down(ledger),
        })
    }

    /// Takes what came of `action`.
    pub fn observe(&mut self, ledger: &mut Ledger<'a>, action: Action, Report { attempt, alive }: Report) {
        match action {
            Action::Start => match self.interpret(self.current, attempt) {
                Ok(_) => self.job = Some(Job::default()),
                Err(halt) => self.not_started(ledger, halt),
            },
            Action::Run { index, .. } => {
                let attempt = self.interpret(index, attempt);
                let attempt = self.interpret_control(index, attempt, ledger.rules);
                self.ran(ledger, index, attempt, alive);
            }
            Action::ShutDown { .. } => self.was_shut_down(ledger, failure_in(attempt)),
            Action::StartPlain => self.tried_plain_start(ledger, failure_in(attempt)),
        }
    }

    fn teardown(&self) -> Check {
        Check(self.api, Kind::StackTeardown)
    }

    fn obstacle(&self, ledger: &Ledger) -> Option<Skip> {
        let Subject { case, listing, .. } = &self.subjects[self.current];
        let tripped = || self.breaker.blocks(case, listing.0.iter().map(|it| it.id.as_str())).map(Skip::Blocked);
        ledger.blocker(self.api).or_else(|| self.blocked.clone()).or_else(tripped)
    }

    /// A heavy case that outgrows the budget is too large for the machine. A light one has met a leak.
    fn interpret<T>(&self, index: usize, attempt: Attempt<T>) -> Attempt<T> {
        let is_heavy = self.subjects.get(index).is_some_and(|it| it.heavy);
        let Err(Halt::Fail(failure)) = attempt else { return attempt };
        let outgrown = failure.observations().find_map(|what| match what {
            Observation::Growth { budget } if is_heavy => Some(human_size(*budget)),
            _ => None,
        });
        let Some(budget) = outgrown else { return Err(Halt::Fail(failure)) };
        let skip = Skip::Limit(format!("the job outgrew the memory budget of {budget}; raise it with --memory"));
        Err(failure.without(|what| matches!(what, Observation::Growth { .. })).map_or(Halt::Skip(skip), Halt::Fail))
    }

    /// The control passes when its misuse is seen, and a UCX that checks for it aborts as well.
    fn interpret_control(
        &self,
        index: usize,
        attempt: Attempt<Option<Remark>>,
        rules: Rules,
    ) -> Attempt<Option<Remark>> {
        let is_misuse = |what: &Observation| matches!(what, Observation::Misuse { .. });
        let is_abort = |what: &Observation| matches!(what, Observation::Signal { number: libc::SIGABRT, .. });
        match attempt {
            Err(Halt::Fail(seen))
                if self.case(index).kind() == Kind::OwnerControl && seen.observations().any(is_misuse) =>
            {
                let tolerated = rules.ucx_checks_owner && !seen.observations().any(is_abort);
                let tolerated = tolerated.then(|| Failure::only(Observation::Breach(Breach::MisuseTolerated)));
                let other = seen.without(|what| is_misuse(what) || is_abort(what));
                other.or(tolerated).map_or(Ok(None), |failure| Err(Halt::Fail(failure)))
            }
            other => other,
        }
    }

    fn record(&mut self, ledger: &mut Ledger<'a>, ending: Ending<'a>) {
        let Subject { case, listing, .. } = &self.subjects[self.current];
        match &ending {
            Ending::Pass(_) => self.breaker.passed(case),
            Ending::Known(failure, defect) => {
                let has_cost_a_job = self.job.as_ref().is_none_or(|job| job.spent);
                if has_cost_a_job && (ledger.rules.spare_jobs || failure.kind() == FailureKind::Hang) {
                    self.breaker.known_failure(&defect.id)
                }
            }
            Ending::Fail(failure) => self.breaker.failed(case, failure.kind()),
            _ => {}
        }
        ledger.record(case, listing, ending);
        (self.current, self.stage) = (self.current + 1, Stage::First);
    }

    /// Goes on to a `stage` that needs a fresh job.
    fn afresh(&mut self, stage: Stage) {
        self.job.iter_mut().for_each(|job| job.spent = true);
        self.stage = stage;
    }

    fn judge(&self, failure: Box<Failure>) -> Ending<'a> {
        self.subjects[self.current].listing.judge(failure)
    }

    /// Tries the case again alone, unless that could not help: the machine is at fault, or nothing is to be confirmed.
    fn suspect(&mut self, ledger: &mut Ledger<'a>, failure: Box<Failure>, predecessors: Vec<usize>) {
        if ledger.rules.confirm && failure.scene.trouble.is_none() {
            self.afresh(Stage::Alone(Suspicion { failure, predecessors, known_alone: None }));
        } else {
            self.record(ledger, Ending::Fail(failure));
        }
    }

    fn not_started(&mut self, ledger: &mut Ledger<'a>, mut halt: Halt<Box<Failure>>) {
        if let Halt::Fail(failure) = &mut halt {
            failure.scene.moment = Moment::Start;
        }
        match (std::mem::take(&mut self.stage), halt) {
            (Stage::First, Halt::Skip(skip)) => self.blocked = Some(skip),
            (Stage::First, Halt::Fail(failure)) => self.suspect(ledger, failure, Vec::new()),
            (Stage::Alone(first), Halt::Fail(again)) => {
                self.stage = Stage::PlainStart { failures: [first.failure, again] }
            }
            (Stage::Alone(first), Halt::Skip(_)) => self.record(ledger, Ending::Fail(first.failure)),
            (Stage::Replay { suspicion, .. }, _) => self.record(ledger, Ending::Flaky(suspicion.failure)),
            (Stage::Shutdown { failure, .. }, halt) => self.close_inquest(ledger, failure, failure_in::<()>(Err(halt))),
            (Stage::PlainStart { .. }, _) => {}
        }
    }

    fn ran(&mut self, ledger: &mut Ledger<'a>, index: usize, attempt: Attempt<Option<Remark>>, alive: bool) {
        let Subject { case, listing, .. } = &self.subjects[index];
        let job = self.job.get_or_insert_default();
        let may_be_damaged = job.has_seen_failure;
        if let Err(Halt::Fail(failure)) = &attempt {
            job.has_seen_failure = true;
            // Known failures are in quarantine already, and a new job for each would take minutes.
            let is_mild = failure.observations().all(|what| what.kind() == FailureKind::WrongResult);
            job.spent = !is_mild && listing.explains(failure).is_none();
        }
        job.spent |= case.needs_own_job() || !alive;
        job.history.push(index);
        let can_go_on = !job.spent;

        match std::mem::take(&mut self.stage) {
            Stage::First => match self.ending(attempt) {
                Ending::Fail(failure) if !self.is_proven(&failure, may_be_damaged) => {
                    let history = self.job.iter().flat_map(|job| &job.history).copied();
                    self.suspect(ledger, failure, history.filter(|&earlier| earlier != index).collect())
                }
                ending => self.record(ledger, ending),
            },
            Stage::Alone(first) => match self.ending(attempt) {
                Ending::Fail(again) if self.bare => self.stage = Stage::PlainStart { failures: [first.failure, again] },
                Ending::Fail(again) => self.confirm(ledger, again),
                Ending::Skip(_) => self.record(ledger, Ending::Fail(first.failure)),
                Ending::Known(_, defect) => {
                    self.replay(ledger, Suspicion { known_alone: Some(defect.id.clone()), ..first }, 0)
                }
                _ => self.replay(ledger, first, 0),
            },
            Stage::Replay { suspicion, length, mut lead_in } => match (lead_in.pop_front(), self.ending(attempt)) {
                (Some(_), _) if can_go_on => self.stage = Stage::Replay { suspicion, length, lead_in },
                (None, Ending::Fail(mut again)) => {
                    again.scene.after = self.cases(&suspicion.predecessors[suspicion.predecessors.len() - length..]);
                    again.scene.known_alone = suspicion.known_alone;
                    self.afresh(Stage::First);
                    self.record(ledger, Ending::Fail(again));
                }
                _ => self.replay(ledger, suspicion, length),
            },
            Stage::Shutdown { failure, mut lead_in } if alive => {
                lead_in.pop_front();
                self.stage = Stage::Shutdown { failure, lead_in };
            }
            // What cannot be tried again stands as it was seen.
            Stage::Shutdown { failure, .. } => self.close_inquest(ledger, None, failure),
            Stage::PlainStart { .. } => {}
        }
        self.job.take_if(|_| !alive);
    }

    fn ending(&self, attempt: Attempt<Option<Remark>>) -> Ending<'a> {
        match attempt {
            Ok(remark) => Ending::Pass(remark),
            Err(Halt::Skip(skip)) => Ending::Skip(skip),
            Err(Halt::Fail(failure)) => self.judge(failure),
        }
    }

    fn cases(&self, indices: &[usize]) -> Vec<Case> {
        indices.iter().map(|&index| self.case(index).clone()).collect()
    }

    fn like(&self, failure: &Failure) -> (String, FailureKind) {
        (self.case(self.current).scenario.suite.clone(), failure.kind())
    }

    /// Whether enough failures like it have come again alone. Anything worse than bad data may be inherited.
    fn is_proven(&self, failure: &Failure, may_be_damaged: bool) -> bool {
        let may_be_inherited = may_be_damaged && failure.kind() > FailureKind::OutOfBounds;
        self.confirmed.get(&self.like(failure)) >= Some(&CONFIRMATIONS) && !may_be_inherited
    }

    fn confirm(&mut self, ledger: &mut Ledger<'a>, failure: Box<Failure>) {
        *self.confirmed.entry(self.like(&failure)).or_default() += 1;
        self.record(ledger, Ending::Fail(failure));
    }

    /// Looks for the shortest run of predecessors, longer than the one `tried`, behind which the case fails again.
    fn replay(&mut self, ledger: &mut Ledger<'a>, suspicion: Suspicion, tried: usize) {
        let all = suspicion.predecessors.len();
        let may_be_inherited = !suspicion.failure.observations().any(Observation::came_from_outside);
        match REPLAY_LENGTHS.map(|it| it.min(all)).into_iter().find(|&length| length > tried && may_be_inherited) {
            Some(length) => {
                let lead_in = suspicion.predecessors[all - length..].iter().copied().collect();
                self.afresh(Stage::Replay { suspicion, length, lead_in });
            }
            None => self.record(ledger, Ending::Flaky(suspicion.failure)),
        }
    }

    /// A library that cannot start even a plain job is one finding. Otherwise it is this case that fails.
    fn tried_plain_start(&mut self, ledger: &mut Ledger<'a>, plain: Option<Box<Failure>>) {
        let Stage::PlainStart { failures } = std::mem::take(&mut self.stage) else { return };
        if let Some(failure) = plain {
            ledger.obstruct(self.api, Check(self.api, Kind::StackStart), failure);
        }
        let is_start = |failure: &Failure| self.bare || failure.scene.moment == Moment::Start;
        let stood_for = failures.iter().all(|it| is_start(it) && ledger.blocker_stands_for(self.api, it));
        let [first, again] = failures;
        if again.scene.moment == Moment::Start {
            self.blocked = Some(Skip::Blocked(Culprit::Start(self.case(self.current).to_string())));
        }
        // What ended the case, such as a lost host, may also keep it from being tried again.
        let endings = if is_start(&first) { [again, first] } else { [first, again] }.map(|it| self.judge(it));
        match (ledger.blocker(self.api).filter(|_| stood_for), endings) {
            (Some(skip), _) => self.record(ledger, Ending::Skip(skip)),
            (None, [Ending::Fail(failure), _] | [_, Ending::Fail(failure)]) => self.confirm(ledger, failure),
            (None, [known, _]) => self.record(ledger, known),
        }
    }

    /// The defects of the cases that the job has run.
    fn exposure(&self) -> Listing<'a> {
        let history = self.job.iter().flat_map(|job| &job.history);
        Listing(history.flat_map(|&index| self.subjects[index].listing.0.iter().copied()).collect())
    }

    fn shut_down(&self, ledger: &Ledger<'a>) -> Action {
        let is_listed =
            [self.exposure(), ledger.listing_of(self.teardown())].iter().any(|it| it.lists(FailureKind::Hang));
        Action::ShutDown { hurried: (ledger.rules.hurry && is_listed) || ledger.has_failed(self.teardown()) }
    }

    fn was_shut_down(&mut self, ledger: &mut Ledger<'a>, failure: Option<Box<Failure>>) {
        let (exposure, history) = (self.exposure(), self.job.take().unwrap_or_default().history);
        let failure = failure.map(|mut failure| {
            (failure.scene.moment, failure.scene.after) = (Moment::Shutdown, self.cases(&history));
            failure
        });
        let spoiler = failure.as_ref().and_then(|it| exposure.explains(it));
        spoiler.inspect(|defect| ledger.spoilt_shutdown(self.api, defect));
        let failure = failure.filter(|_| spoiler.is_none());
        if let Stage::Shutdown { failure: first, .. } = &mut self.stage {
            let first = first.take();
            return match self.narrow_leak(failure, &history) {
                Ok(lead_in) => self.stage = Stage::Shutdown { failure: first, lead_in: lead_in.into() },
                Err(again) => self.close_inquest(ledger, first, again),
            };
        }
        let is_second = matches!(self.inquest, Some(Stage::Shutdown { failure: Some(_), .. }));
        match failure.map(|it| ledger.listing_of(self.teardown()).judge(it)) {
            Some(Ending::Fail(failure)) if ledger.rules.confirm && !is_second && failure.scene.trouble.is_none() => {
                self.inquest = Some(Stage::Shutdown { failure: Some(failure), lead_in: history.into() })
            }
            Some(ending) => ledger.raise(self.teardown(), ending),
            // The defect takes the blame only if a job that has run nothing does shut down.
            None if spoiler.is_some() && !is_second => {
                self.inquest = Some(Stage::Shutdown { failure: None, lead_in: VecDeque::new() })
            }
            None => {}
        }
    }

    /// A leak shows only at the end of a job, so its cases are halved for as long as one half has it. Returns those to
    /// try next, or else the failure to report.
    fn narrow_leak(
        &mut self,
        failure: Option<Box<Failure>>,
        history: &[usize],
    ) -> Result<Vec<usize>, Option<Box<Failure>>> {
        match (failure, self.least_leak.take()) {
            (Some(leak), _) if leak.kind() == FailureKind::Leak && history.len() > 1 => {
                let (first, second) = history.split_at(history.len() / 2);
                self.least_leak = Some((leak, second.into()));
                Ok(first.into())
            }
            (None, Some((leak, untried))) if !untried.is_empty() => {
                self.least_leak = Some((leak, Vec::new()));
                Ok(untried)
            }
            (failure, least) => Err(failure.or(least.map(|it| it.0))),
        }
    }

    fn close_inquest(&mut self, ledger: &mut Ledger<'a>, first: Option<Box<Failure>>, again: Option<Box<Failure>>) {
        self.stage = Stage::First;
        first.into_iter().for_each(|failure| ledger.doubt(self.teardown(), failure));
        again.into_iter().for_each(|it| ledger.raise(self.teardown(), ledger.listing_of(self.teardown()).judge(it)));
    }
}

/// A start or shutdown that is skipped has shown no fault.
fn failure_in<T>(attempt: Attempt<T>) -> Option<Box<Failure>> {
    match attempt {
        Err(Halt::Fail(failure)) => Some(failure),
        _ => None,
    }
}
