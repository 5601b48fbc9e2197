//! The checks that come before any case: does each library load, does UCC fit its UCX, do the hosts agree?

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::{Either, select};

use super::budget::Budget;
use super::cluster::Launcher;
use super::findings::{Findings, Obstacle, Wishes};
use super::job::Job;
use super::site::Site;
use super::spec::JobSpec;
use crate::case::{Api, Case, FailureKind, Kind};
use crate::evidence::{Attempt, Failure, Halt, Observation};
use crate::protocol::{Facts, Inquiry, Purpose};
use crate::report::LibraryInfo;
use crate::stack::compat::{self, Verdict};
use crate::verdict::Check;

/// A job that was started before it was certain to be needed.
pub type HeadStart<'a> = (JobSpec, Attempt<Job<'a>>);

/// Nothing is optional in loading or starting a library.
fn as_failure(halt: Halt<Box<Failure>>) -> Box<Failure> {
    match halt {
        Halt::Fail(failure) => failure,
        Halt::Skip(skip) => Failure::only(Observation::Installation { account: skip.to_string() }),
    }
}

fn unloaded(api: Api, halt: Halt<Box<Failure>>) -> Obstacle {
    Obstacle { check: Check(api, Kind::StackLoad), failure: as_failure(halt) }
}

type Doubts = RefCell<Vec<Obstacle>>;

impl Site {
    /// The facts from each process. A lost probe is tried once more, so that one outside signal does not block all cases.
    async fn probe(
        &self,
        api: Api,
        inquiry: Inquiry,
        processes: u32,
        doubts: &Doubts,
    ) -> Attempt<Vec<(String, Facts)>> {
        let spec = JobSpec::plain(api, Purpose::Probe(inquiry), processes);
        let mut job = match Job::start(self, &spec).await {
            Err(Halt::Fail(failure)) if matches!(failure.kind(), FailureKind::Crash | FailureKind::Hang) => {
                let job = Job::start(self, &spec).await?;
                doubts.borrow_mut().push(unloaded(api, Halt::Fail(failure)));
                job
            }
            first => first?,
        };
        Ok(std::mem::take(&mut job.facts))
    }

    pub async fn examine(&self, apis: &[Api], wishes: &Wishes) -> Findings {
        let ucx_matters = self.stack.ucx.as_ref().is_some_and(|ucx| !ucx.ucp.dependency || apis.contains(&Api::Ucc));
        let needs_mpiexec = self.options.cluster.as_ref().is_some_and(|it| it.launcher == Launcher::Mpiexec);
        let doubts = Doubts::default();
        let probe = async |api: Api, wanted: bool| {
            let inquiry = Inquiry {
                algorithms: wishes.algorithms.contains(&api),
                gpu: wishes.gpu && api == Api::Ucc,
                plugins: wishes.plugins,
                ..Inquiry::default()
            };
            if wanted && self.stack.library(api).is_some() {
                Some((api, self.probe(api, inquiry, 1, &doubts).await))
            } else {
                None
            }
        };
        let (ucp, ucc, mpi) = tokio::join!(
            probe(Api::Ucp, ucx_matters),
            probe(Api::Ucc, apis.contains(&Api::Ucc)),
            probe(Api::Mpi, apis.contains(&Api::Mpi) || needs_mpiexec)
        );

        let mut findings = Findings::default();
        for (api, outcome) in [ucp, ucc, mpi].into_iter().flatten() {
            match outcome {
                Ok(facts) => findings.facts.extend(facts.into_iter().map(|(_, facts)| (api, facts))),
                Err(halt) => {
                    // A UCX that will not load is one finding, however many libraries stand on it.
                    let own = unloaded(api, halt);
                    findings.obstacles.insert(api, findings.obstacles.get(&Api::Ucp).cloned().unwrap_or(own));
                }
            }
        }
        findings.algorithms.0 = findings.facts.values().flat_map(|it| (it.product.algorithms)(&it.variables)).collect();
        findings.no_gpu = findings.facts.get(&Api::Ucc).and_then(|facts| facts.no_gpu.clone());
        if let Some(facts) = findings.facts.get(&Api::Mpi) {
            let _ = self.mpi.set((facts.product, facts.implementation.clone()));
        }
        if apis.contains(&Api::Ucc) {
            self.judge_versions(&mut findings);
        }
        if let Some(cluster) = &self.options.cluster {
            for &api in apis {
                if !findings.obstacles.contains_key(&api)
                    && let Err(halt) = self.compare_hosts(api, cluster.size, &doubts).await
                {
                    findings.obstacles.insert(api, unloaded(api, halt));
                }
            }
        }
        Findings { doubts: doubts.take(), ..findings }
    }

    /// The same, while the job of the `first` case starts, since loading UCX alone can take half a second.
    pub async fn examine_while_starting(
        &self,
        apis: &[Api],
        wishes: &Wishes,
        first: Option<&Case>,
    ) -> (Findings, Option<HeadStart<'_>>) {
        // Only the probe finds the product and the launcher behind a wrapper, and the transports of an MPI.
        let can_launch = |case: &Case| {
            let is_known = || self.product(case.api()).is_some() && self.mpiexec().is_some();
            !case.api().interface().needs_launcher || (is_known() && !case.params.transport.is_set())
        };
        let is_here = |case: &Case| self.options.cluster.is_none() && case.params.nodes == 1;
        let spec = first.filter(|case| is_here(case) && !case.params.needs_gpu() && can_launch(case));
        let spec = spec.and_then(|case| self.place(case, &Findings::default()).ok()).map(|(spec, _)| spec);
        let start = async { Some((spec.clone()?, Job::start(self, spec.as_ref()?).await)) };
        let (start, examine) = (std::pin::pin!(start), std::pin::pin!(self.examine(apis, wishes)));
        let (findings, started) = match select(start, examine).await {
            Either::Left((started, examine)) => (examine.await, started),
            Either::Right((findings, start)) if findings.obstacles.is_empty() => (findings, start.await),
            Either::Right((findings, _)) => (findings, None),
        };
        // A library that does not load has failed to start for that reason.
        let started = started.filter(|(spec, _)| !findings.obstacles.contains_key(&spec.api));
        (findings, started)
    }

    fn judge_versions(&self, findings: &mut Findings) {
        let (Some(ucc), Some(ucx)) = (&self.stack.ucc, &self.stack.ucx) else { return };
        let libucc = findings.facts.get(&Api::Ucc).map_or(&ucc.path, |facts| &facts.implementation);
        let compatibility = compat::assess(libucc, ucx, findings.version(Api::Ucp));
        if compatibility.verdict == Verdict::Incompatible && !findings.obstacles.contains_key(&Api::Ucp) {
            let account = compatibility.explain(&ucc.path, ucx, findings.version(Api::Ucp));
            let failure = Failure::only(Observation::Incompatible { account });
            let obstacle = Obstacle { check: Check(Api::Ucc, Kind::StackVersion), failure };
            // An MPI that links this UCC fails to load for the same reason.
            let is_ucc =
                |what: &Observation| matches!(what, Observation::Unloadable { library, .. } if *library == ucc.path);
            let lacks_the_same = |it: &&mut Obstacle| it.failure.observations().any(is_ucc);
            findings.obstacles.values_mut().filter(lacks_the_same).for_each(|it| *it = obstacle.clone());
            findings.obstacles.insert(Api::Ucc, obstacle);
        }
        findings.compatibility = Some(compatibility);
    }

    /// The libraries by their role, as the reports name them.
    pub fn libraries(&self, findings: &Findings) -> BTreeMap<String, LibraryInfo> {
        let probed = |api| findings.facts.contains_key(&api) || findings.obstacles.contains_key(&api);
        let described = Api::ALL.into_iter().filter(|&api| probed(api)).filter_map(|api| {
            let role = api.role();
            let (library, facts) = (self.stack.library(api)?, findings.facts.get(&api));
            let (name, version) =
                facts.map_or((role.into(), "unknown".into()), |it| (it.name.to_string(), it.version.to_string()));
            Some((
                role.into(),
                LibraryInfo {
                    name,
                    version,
                    path: library.path.display().to_string(),
                    found: library.origin.clone(),
                    installed: facts.map(|it| it.installed.clone()).unwrap_or_default(),
                },
            ))
        });
        described.collect()
    }

    /// The verdict on UCC and its UCX in words.
    pub fn explain_versions(&self, findings: &Findings) -> Option<String> {
        Some(findings.compatibility.as_ref()?.explain(
            &self.stack.ucc.as_ref()?.path,
            self.stack.ucx.as_ref()?,
            findings.version(Api::Ucp),
        ))
    }

    /// Checks that all hosts have the same files, and budgets for the poorest of them.
    async fn compare_hosts(&self, api: Api, hosts: u32, doubts: &Doubts) -> Attempt {
        let mut all =
            self.probe(api, Inquiry { digest: true, on_every_host: true, ..Inquiry::default() }, hosts, doubts).await?;
        all.sort_by(|a, b| a.0.cmp(&b.0));
        let repeats = |of: fn(&(String, Facts)) -> &String| BTreeSet::from_iter(all.iter().map(of)).len() < all.len();
        let by_boot = all.iter().any(|(_, facts)| facts.product.goes_by_boot_id) && repeats(|it| &it.1.host.boot_id);
        let alike = repeats(|it| &it.0).then_some("host name").or(by_boot.then_some("boot id"));
        self.alike_hosts.borrow_mut().extend(alike.map(|what| (api, what)));
        self.budget
            .set(Budget::new(&all.iter().map(|(_, facts)| facts.host.clone()).collect::<Vec<_>>(), &self.options));
        // Where as many hosts have one stack as another, this machine's counts as the right one.
        let own = self.probe(api, Inquiry { digest: true, ..Inquiry::default() }, 1, doubts).await?;
        let agreeing =
            |facts: &Facts| all.iter().chain(&own).filter(|(_, other)| other.digests == facts.digests).count();
        let Some((usual_host, usual)) = all.iter().max_by_key(|(_, facts)| agreeing(facts)) else { return Ok(()) };
        let Some((host, odd)) = all.iter().find(|(_, facts)| facts.digests != usual.digests) else { return Ok(()) };
        let differs = |it: &&(_, u64)| !(odd.digests.contains(it) && usual.digests.contains(it));
        let file = odd.digests.iter().chain(&usual.digests).find(differs).map(|(file, _)| file.display().to_string());
        let account = format!(
            "host {host} has another stack than {usual_host}: {} differs ({} {} against {})",
            file.unwrap_or_default(),
            odd.name,
            odd.version,
            usual.version
        );
        Err(Observation::Incompatible { account }.into())
    }

    /// Starts the library in the smallest job that uses its transports.
    pub async fn trial_start(&self, api: Api) -> Result<(), Box<Failure>> {
        Job::start(self, &JobSpec::plain(api, JobSpec::usual_session(api), 2)).await.map(drop).map_err(as_failure)
    }
}
