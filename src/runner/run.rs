//! A run: it schedules groups within the budgets, and turns their endings into events.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use futures_util::stream::{self, TryStreamExt};
use tokio::sync::{OnceCell, Semaphore};

use super::gate::{Findings, HeadStart, Obstacle, check_name};
use super::group::GroupRun;
use super::job::Job;
use super::plan::{Group, JobSpec, Schedule};
use super::site::Site;
use crate::case::{Api, Case, Failure, FailureKind, Kind, Product, Step, human_size};
use crate::report::{CaseEvent, Outcome};
use crate::stack::elf;
use crate::suite::{Defect, KnownDefects, Suites};

pub struct Policy {
    pub known: KnownDefects,
    pub jobs: usize,
    pub require_gpu: bool,
    /// Whether the user named the cases one by one. They then keep their order, and none is hurried.
    pub as_named: bool,
    /// The command that runs a case again, up to its `--case`.
    pub rerun: String,
}

pub enum Ending {
    /// With a remark.
    Pass(Option<String>),
    Skip(String),
    /// With the cases that have to run first.
    Fail(Failure, Vec<String>),
    Flaky(Failure),
}

type Sink<'a> = &'a mut dyn FnMut(CaseEvent) -> Result<()>;

pub struct Run<'a> {
    pub(super) site: &'a Site,
    findings: &'a Findings,
    pub(super) policy: &'a Policy,
    sink: RefCell<Sink<'a>>,
    pub head_start: RefCell<Option<HeadStart<'a>>>,
    built_in: Suites,
    /// The known defects of the versions under test, with the APIs whose cases they can affect.
    defects: Vec<(&'a Defect, Vec<Api>)>,
    pub(super) ucx_checks_owner: bool,
    starts: BTreeMap<Api, OnceCell<Option<String>>>,
    /// Checks of `test_stack` that have been recorded.
    checked: RefCell<BTreeSet<String>>,
    /// Those that pass unless a later job proves them wrong.
    pending: RefCell<Vec<(Case, Duration)>>,
    /// For each known defect, how many of its cases passed, or `None` once one has not.
    passes: RefCell<BTreeMap<&'a str, Option<u64>>>,
}

impl<'a> Run<'a> {
    pub fn new(site: &'a Site, findings: &'a Findings, policy: &'a Policy, sink: Sink<'a>) -> Result<Self> {
        let affected = |defect: &'a Defect| {
            let (&api, _) =
                findings.facts.iter().find(|(_, it)| it.product == defect.library() && defect.affects(it.version))?;
            Some((defect, if defect.library() == Product::Ucx { Api::ALL.to_vec() } else { vec![api] }))
        };
        Ok(Run {
            site,
            findings,
            policy,
            sink: RefCell::new(sink),
            head_start: RefCell::default(),
            built_in: Suites::of_stack_checks()?,
            defects: policy.known.defects.iter().filter_map(affected).collect(),
            ucx_checks_owner: site
                .stack
                .ucx
                .as_ref()
                .is_some_and(|ucx| elf::contains_text(&ucx.ucp.path, "ucs_async_check_owner_thread")),
            starts: Api::ALL.map(|api| (api, OnceCell::new())).into(),
            checked: RefCell::default(),
            pending: RefCell::default(),
            passes: RefCell::default(),
        })
    }

    pub async fn execute(&self, cases: Vec<Case>) -> Result<()> {
        for Obstacle { api, kind, failure } in self.findings.obstacles.values() {
            self.record_check(*api, *kind, Ending::Fail(failure.clone(), Vec::new()))?;
        }
        let mut schedule = Schedule::default();
        for case in cases {
            let ending = match (self.blocker(case.api()), case.kind()) {
                (Some(reason), _) => Ending::Skip(reason),
                (None, Kind::StackLoad) => Ending::Pass(None),
                (None, Kind::StackVersion) => Ending::Pass(self.site.explain_versions(self.findings)),
                (None, Kind::StackEnvironment) => self.environment(),
                (None, _) => match self.site.place(&case, self.findings) {
                    Ok((spec, need)) => {
                        schedule.add(case, spec, need);
                        continue;
                    }
                    Err(reason) if self.policy.require_gpu && Some(&reason) == self.findings.no_gpu.as_ref() => {
                        Ending::Fail(FailureKind::Load.because(format!("--require cuda: {reason}")), Vec::new())
                    }
                    Err(reason) => Ending::Skip(reason),
                },
            };
            self.record(&case, ending, Duration::ZERO)?;
        }
        self.run_groups(schedule).await?;
        self.pending.take().iter().try_for_each(|(case, took)| self.emit(case, Ending::Pass(None), *took))
    }

    async fn run_groups(&self, schedule: Schedule) -> Result<()> {
        let budget = self.site.budget.get();
        let in_mib = |bytes: u64| u32::try_from(bytes >> 20).unwrap_or(u32::MAX);
        let (memory, shm) =
            (Semaphore::new(in_mib(budget.memory) as usize), Semaphore::new(in_mib(budget.shm_for_jobs()) as usize));
        let run = async |mut group: Group| {
            // Cases of a defect that crashes or hangs go last, since even those that pass may damage their job.
            // Big ones go in order of size, so that their buffers are reused.
            if !self.policy.as_named {
                let big = group.spec.big;
                group.cases.sort_by_cached_key(|(case, need)| (self.is_hazardous(case), big.then_some(need.memory)));
            }
            // A big case gets all the memory, since the library's scratch space is only a guess.
            let peak = group.peak();
            let _memory = memory.acquire_many(in_mib(if group.spec.big { budget.memory } else { peak.memory })).await?;
            let _shm = shm.acquire_many(in_mib(peak.shm)).await?;
            GroupRun::new(self, &group).execute().await
        };
        stream::iter(schedule.into_groups().map(Ok)).try_for_each_concurrent(self.policy.jobs, &run).await
    }

    pub(super) async fn start_job(&self, spec: &JobSpec) -> Step<Job<'a>> {
        let ready = self.head_start.borrow_mut().take_if(|(started, _)| started == spec);
        match ready {
            Some((_, job)) => Ok(job),
            None => Job::start(self.site, spec).await,
        }
    }

    fn environment(&self) -> Ending {
        let host = &self.site.host;
        Ending::Pass(Some(format!(
            "{} free in /dev/shm; a memory budget of {}; {} open files; cross-process memory access is {}",
            human_size(host.shm_free),
            human_size(self.site.memory_budget()),
            host.open_files,
            if host.cross_memory_attach { "allowed" } else { "forbidden" }
        )))
    }

    pub fn can_run_anything(&self) -> bool {
        [Api::Ucc, Api::Mpi].iter().any(|api| self.findings.facts.contains_key(api) && self.blocker(*api).is_none())
    }

    /// Why no case of `api` can run.
    pub(super) fn blocker(&self, api: Api) -> Option<String> {
        let obstacle =
            self.findings.obstacles.get(&api).map(|it| format!("blocked by {}", check_name(it.api, it.kind)));
        obstacle.or_else(|| self.starts[&api].get()?.clone())
    }

    /// Finds out, once, whether a plain job starts. If not, that is recorded, and blocks the API.
    pub(super) async fn check_start(&self, api: Api) -> Result<Option<String>> {
        let check = async || {
            let Err(mut failure) = self.site.trial_start(api).await else { return anyhow::Ok(None) };
            failure.message.extend(
                self.site
                    .explain_versions(self.findings)
                    .filter(|_| api == Api::Ucc)
                    .map(|it| format!("\njudged by their files, UCC and UCX are {it}")),
            );
            self.record_check(api, Kind::StackStart, Ending::Fail(failure, Vec::new()))?;
            Ok(Some(format!("blocked by {}", check_name(api, Kind::StackStart))))
        };
        self.starts[&api].get_or_try_init(check).await.cloned()
    }

    /// The known defects that cover `case`.
    pub(super) fn defects(&self, case: &Case) -> impl Iterator<Item = &'a Defect> {
        let of_api = self.defects.iter().filter(|(_, apis)| apis.contains(&case.api()));
        Defect::covering(of_api.map(|(defect, _)| *defect), case).into_iter()
    }

    pub(super) fn defect(&self, case: &Case, kind: FailureKind) -> Option<&'a Defect> {
        self.defects(case).find(|defect| defect.shows_as(kind))
    }

    pub(super) fn is_hazardous(&self, case: &Case) -> bool {
        self.defects(case).any(|defect| defect.shows_as(FailureKind::Crash) || defect.shows_as(FailureKind::Hang))
    }

    /// The known defects of which every case that ran has passed, with the number of those.
    pub fn outdated_defects(&self) -> BTreeMap<String, u64> {
        self.passes.borrow().iter().filter_map(|(id, passes)| Some((id.to_string(), (*passes)?))).collect()
    }

    /// Records a failed check of `test_stack`, whether it is selected or not.
    pub(super) fn record_check(&self, api: Api, kind: Kind, ending: Ending) -> Result<()> {
        self.emit(&self.built_in.case(&check_name(api, kind))?, ending, Duration::ZERO)
    }

    pub(super) fn record(&self, case: &Case, ending: Ending, took: Duration) -> Result<()> {
        match (case.kind(), ending) {
            (Kind::StackStart | Kind::StackTeardown, Ending::Pass(_)) => {
                self.pending.borrow_mut().push((case.clone(), took))
            }
            (_, ending) => self.emit(case, ending, took)?,
        }
        Ok(())
    }

    fn emit(&self, case: &Case, ending: Ending, took: Duration) -> Result<()> {
        let mut event = CaseEvent::new(case, took);
        if case.scenario.suite == "test_stack" && !self.checked.borrow_mut().insert(event.name.clone()) {
            return Ok(());
        }
        for defect in self.defects(case).filter(|_| !matches!(ending, Ending::Skip(_))) {
            let mut passes = self.passes.borrow_mut();
            let passes = passes.entry(&defect.id).or_insert(Some(0));
            *passes = passes.filter(|_| matches!(ending, Ending::Pass(_))).map(|count| count + 1);
        }
        let (outcome, failure, before) = match ending {
            Ending::Pass(remark) => return self.sink.borrow_mut()(CaseEvent { message: remark, ..event }),
            Ending::Skip(reason) => {
                return self.sink.borrow_mut()(CaseEvent { outcome: Outcome::Skip, message: Some(reason), ..event });
            }
            Ending::Fail(failure, before) => (Outcome::Fail, failure, before),
            Ending::Flaky(failure) => (Outcome::Flaky, failure, Vec::new()),
        };
        let cases: String = before.iter().chain([&event.name]).map(|name| format!(" --case '{name}'")).collect();
        (event.outcome, event.kind, event.rerun) =
            (outcome, Some(failure.kind), Some(self.policy.rerun.clone() + &cases));
        if let Some(defect) = self.defect(case, failure.kind) {
            (event.outcome, event.defect, event.reason) =
                (Outcome::Known, Some(defect.id.clone()), Some(defect.explanation()));
        }
        self.sink.borrow_mut()(CaseEvent { message: Some(failure.message), ..event })
    }
}
