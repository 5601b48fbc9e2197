//! The one entry point: a stack and cases go in, and records come out. It carries out what `verdict` asks for.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use futures_util::stream::{self, TryStreamExt};
use tokio::sync::{OnceCell, Semaphore};

use super::budget::Need;
use super::findings::Findings;
use super::gate::HeadStart;
use super::job::Job;
use super::plan::{Batch, Schedule};
use super::site::Site;
use super::spec::JobSpec;
use crate::case::{Api, Case, Kind, human_size};
use crate::evidence::{Attempt, Halt};
use crate::product::UCX;
use crate::protocol::{Breaks, Facts, Purpose, Task};
use crate::stack::compat::Verdict;
use crate::stack::elf;
use crate::suite::{Defect, KnownDefects};
use crate::verdict::{Action, Check, Group, Ledger, Record, Remark, Report, Rules, Subject};

/// The time-out of a hang that needs no long proof.
const HURRIED: Duration = Duration::from_secs(1);

pub struct Policy {
    pub known: KnownDefects,
    pub jobs: usize,
    pub require_gpu: bool,
    /// Whether the user named the cases one by one. They then keep their order, and none is hurried.
    pub as_named: bool,
    /// Whether the run would rather skip the rest of a known crash's cases than start a job for each.
    pub spare_jobs: bool,
    /// Whether a failure is tried again, to tell whose it is.
    pub confirm: bool,
}

/// It also gets the time since its group's last record.
type Sink<'a> = &'a mut dyn FnMut(Record, Duration) -> Result<()>;

pub struct Run<'a> {
    site: &'a Site,
    findings: &'a Findings,
    policy: &'a Policy,
    ledger: RefCell<Ledger<'a>>,
    sink: RefCell<Sink<'a>>,
    pub head_start: RefCell<Option<HeadStart<'a>>>,
    /// No case begins after it.
    pub deadline: Cell<Option<Instant>>,
    plain_starts: BTreeMap<Api, OnceCell<Attempt>>,
}

impl<'a> Run<'a> {
    pub fn new(site: &'a Site, findings: &'a Findings, policy: &'a Policy, sink: Sink<'a>) -> Result<Self> {
        let has_assertions = |(&api, facts): (&Api, &Facts)| {
            let ucx = site.stack.ucx.as_ref().filter(|_| api == UCX.api);
            let file = ucx.map_or(&facts.implementation, |ucx| &ucx.ucp.path);
            facts.product.assertion.is_some_and(|text| elf::contains_text(file, text)).then_some(api)
        };
        let asserting = Vec::from_iter(findings.facts.iter().filter_map(has_assertions));
        let affects = |defect: &Defect, api: Api| {
            let library = if defect.library.as_str() == UCX.name { UCX.api } else { api };
            let is_meant = |it: &Facts| it.name == defect.library && defect.affects(it.version);
            findings.facts.get(&library).is_some_and(is_meant)
                && defect.holds_on(elf::ARCHITECTURE)
                && (!defect.with_assertions || asserting.contains(&library))
        };
        let listed = policy.known.defects()?;
        let defects = Api::ALL.map(|api| (api, listed.iter().copied().filter(|it| affects(it, api)).collect()));
        let ucx = site.stack.ucx.as_ref();
        let rules = Rules {
            require_gpu: policy.require_gpu,
            ucx_checks_owner: ucx.is_some_and(|it| elf::contains_text(&it.ucp.path, "ucs_async_check_owner_thread")),
            hurry: !policy.as_named,
            spare_jobs: policy.spare_jobs,
            // A second try would stop the user at the same failure again.
            confirm: policy.confirm && !site.options.debugging.breaks,
        };
        let mut ledger = Ledger::new(rules, defects.into())?;
        for (&api, obstacle) in &findings.obstacles {
            ledger.obstruct(api, obstacle.check, obstacle.failure.clone());
        }
        for doubt in &findings.doubts {
            ledger.doubt(doubt.check, doubt.failure.clone());
        }
        Ok(Run {
            site,
            findings,
            policy,
            ledger: RefCell::new(ledger),
            sink: RefCell::new(sink),
            head_start: RefCell::default(),
            deadline: Cell::default(),
            plain_starts: Api::ALL.map(|api| (api, OnceCell::new())).into(),
        })
    }

    /// One round: each of `cases` is recorded once, unless the deadline comes before it.
    pub async fn execute(&self, cases: Vec<Case>) -> Result<()> {
        let mut schedule = Schedule::default();
        for case in cases {
            let attempt = match case.kind() {
                Kind::StackLoad => Ok(None),
                Kind::StackVersion => Ok(self.versions()),
                Kind::StackEnvironment => Ok(Some(self.environment())),
                _ => match self.site.place(&case, self.findings) {
                    Ok((spec, need)) => {
                        let listing = self.ledger.borrow().listing_on(&case, self.site.real_spread(&spec));
                        let heavy = need.is_heavy(self.site.memory_budget());
                        schedule.add(Subject { case, listing, heavy }, spec, need);
                        continue;
                    }
                    Err(skip) => Err(Halt::Skip(skip)),
                },
            };
            self.ledger.borrow_mut().settle(&case, attempt);
            self.publish(&mut Instant::now())?;
        }
        self.publish(&mut Instant::now())?;
        self.run_batches(schedule).await?;
        if let Some((spec, Err(Halt::Fail(failure)))) = self.head_start.take() {
            self.ledger.borrow_mut().doubt(Check(spec.api, Kind::StackStart), failure);
        }
        self.ledger.borrow_mut().end_round();
        self.publish(&mut Instant::now())
    }

    /// Hands on the new records, of which the first has taken the time `since`.
    fn publish(&self, since: &mut Instant) -> Result<()> {
        let mut ledger = self.ledger.borrow_mut();
        for record in ledger.take_records() {
            self.sink.borrow_mut()(record, std::mem::replace(since, Instant::now()).elapsed())?;
        }
        self.site.transcript.iter().try_for_each(|it| it.check())?;
        match ledger.trouble().and_then(|failure| Some((failure.scene.trouble.as_ref()?, failure))) {
            Some((trouble, failure)) => bail!("this machine cannot run the stack: {trouble}\nwhat failed: {failure:#}"),
            None => Ok(()),
        }
    }

    async fn run_batches(&self, schedule: Schedule<'a>) -> Result<()> {
        let budget = self.site.budget.get();
        let in_mib = |bytes: u64| u32::try_from(bytes >> 20).unwrap_or(u32::MAX);
        let (memory, shm) =
            (Semaphore::new(in_mib(budget.memory) as usize), Semaphore::new(in_mib(budget.shm_for_jobs()) as usize));
        let (jobs, turns) = (self.policy.jobs, Semaphore::new(self.policy.jobs));
        let run = async |mut batch: Batch<'a>| {
            // Big cases go in order of size, so that their buffers are reused.
            if batch.spec.big && !self.policy.as_named {
                batch.cases.sort_by_key(|(_, need)| need.memory);
            }
            // A big case gets all the memory, since the library's scratch space is only a guess.
            let most = |of: fn(&Need) -> u64| batch.cases.iter().map(|(_, need)| of(need)).max().unwrap_or(0);
            let granted = most(|it| it.memory);
            let _memory = memory.acquire_many(in_mib(if batch.spec.big { budget.memory } else { granted })).await?;
            let _shm = shm.acquire_many(in_mib(most(|it| it.shm))).await?;
            let spec = batch.spec.clone();
            let ended = self.carry_out(batch, granted, &turns).await;
            self.end_head_start(|started| *started == spec);
            ended
        };
        // Memory and /dev/shm are granted to batches, so the job that has started must not wait outside one.
        let started = self.head_start.borrow().as_ref().map(|(spec, _)| spec.clone());
        let batches = schedule.into_batches(self.policy.as_named || jobs == 1, started.as_ref());
        self.end_head_start(|started| batches.first().is_none_or(|first| first.spec != *started));
        stream::iter(batches.into_iter().map(Ok))
            .try_for_each_concurrent(if jobs > 1 { 2 * jobs } else { 1 }, &run)
            .await
    }

    /// One that failed stays, to be reported.
    fn end_head_start(&self, is_needless: impl FnOnce(&JobSpec) -> bool) {
        self.head_start.borrow_mut().take_if(|(spec, attempt)| attempt.is_ok() && is_needless(spec));
    }

    /// A job needs one of `turns` to work. A small one starts without, since that is mostly a sleep in libucm.
    /// The ranks of a larger one spin as they start, which takes more from the running jobs than it saves.
    async fn carry_out(&self, Batch { spec, cases }: Batch<'a>, granted: u64, turns: &Semaphore) -> Result<()> {
        let (is_small, mut turn) = (spec.api == Api::Ucp && spec.spread.world <= 3, None);
        let (subjects, needs): (_, Vec<Need>) = cases.into_iter().unzip();
        let mut group = Group::new(spec.api, subjects, spec.purpose == Purpose::Bare);
        let (mut job, mut since): (Option<Job>, _) = (None, Instant::now());
        let timeout = |hurried| self.site.options.timeout.min(if hurried { HURRIED } else { Duration::MAX });
        loop {
            let asked = Instant::now();
            turn = match turn {
                _ if is_small && job.is_none() => None,
                None => Some(turns.acquire().await?),
                held => held,
            };
            since += asked.elapsed();
            if self.deadline.get().is_some_and(|deadline| Instant::now() > deadline) {
                self.ledger.borrow_mut().close();
            }
            let action = group.next(&mut self.ledger.borrow_mut());
            self.publish(&mut since)?;
            let Some(action) = action else { return Ok(()) };
            let mut remark = None;
            let attempt = match (action, job.take()) {
                (Action::Start, _) => self.start(&spec).await.map(|started| job = Some(started)),
                (Action::Run { index, hurried }, Some(mut running)) => {
                    let case = group.case(index);
                    let breaks = Breaks::at(|kind| self.site.options.debugging.breaks && !group.expects(index, kind));
                    let task = Task { kind: case.kind(), params: case.params, salt: case.salt(), breaks };
                    let attempt = running.run(case, task, granted, needs[index].patience(timeout(hurried))).await;
                    let notice = self.site.product(spec.api).and_then(|it| it.fallback_notice);
                    let fell_back = !spec.settings.is_empty() && notice.is_some_and(|it| running.output_contains(it));
                    // A time under the name of an algorithm that was not used would mislead.
                    let timed = running.samples.take().map(|samples| Remark::Timed { samples });
                    (remark, job) =
                        (fell_back.then_some(Remark::FellBack).or(timed), running.is_alive().then_some(running));
                    // Cases that the user has named may need each other in order to fail.
                    let may_end = !self.policy.as_named || index + 1 == needs.len();
                    match job.take_if(|it| may_end && it.has_alarmed_a_wrapper()) {
                        Some(alarmed) => alarmed.stop_for_case(attempt, timeout(hurried)).await,
                        None => attempt,
                    }
                }
                (Action::ShutDown { hurried }, Some(running)) => running.stop(timeout(hurried)).await,
                (Action::StartPlain, kept) => {
                    job = kept;
                    self.plain_start(spec.api).await
                }
                (_, None) => bail!("the verdict asked to {action:?} with no job, which is a fault in collcheck"),
            };
            let report = Report { attempt: attempt.map(|()| remark), alive: job.is_some() };
            group.observe(&mut self.ledger.borrow_mut(), action, report);
        }
    }

    async fn start(&self, spec: &JobSpec) -> Attempt<Job<'a>> {
        let ready = self.head_start.borrow_mut().take_if(|(started, _)| started == spec);
        match ready {
            Some((_, attempt)) => attempt,
            None => Job::start(self.site, spec).await,
        }
    }

    /// It is tried once, however many groups ask.
    async fn plain_start(&self, api: Api) -> Attempt {
        let start = async || {
            let mut failure = self.site.trial_start(api).await.err()?;
            failure.scene.versions = self.site.explain_versions(self.findings).filter(|_| api == Api::Ucc);
            Some(Halt::Fail(failure))
        };
        self.plain_starts[&api].get_or_init(async || start().await.map_or(Ok(()), Err)).await.clone()
    }

    fn versions(&self) -> Option<Remark> {
        let is_unsupported = self.findings.compatibility.as_ref()?.verdict == Verdict::Unsupported;
        self.site.explain_versions(self.findings).map(if is_unsupported { Remark::Caution } else { Remark::Facts })
    }

    fn environment(&self) -> Remark {
        let host = &self.site.host;
        Remark::Facts(format!(
            "{} free in /dev/shm; a memory budget of {}; {} open files; cross-process memory access is {}",
            human_size(host.shm_free),
            human_size(self.site.memory_budget()),
            host.open_files,
            if host.cross_memory_attach { "allowed" } else { "forbidden" }
        ))
    }

    pub fn can_run_anything(&self) -> bool {
        let can_run = |api: &Api| self.findings.facts.contains_key(api) && self.ledger.borrow().blocker(*api).is_none();
        Api::ALL.iter().any(can_run)
    }

    /// The known defects of which every case that ran has passed, with the number of those.
    pub fn outdated_defects(&self) -> BTreeMap<String, u64> {
        self.ledger.borrow().outdated_defects()
    }
}
