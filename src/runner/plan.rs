//! Sorts cases into the jobs that can run them.

use std::cmp::Reverse;
use std::time::Duration;

use indexmap::IndexMap;

use super::budget::Need;
use super::findings::Findings;
use super::site::Site;
use super::spec::JobSpec;
use crate::case::*;
use crate::evidence::Skip;
use crate::product::{self, Transport};
use crate::program::ucp;
use crate::protocol::Purpose;
use crate::stack::settings;
use crate::suite::calls_of;
use crate::verdict::{Quarantine, Subject};

impl JobSpec {
    /// The job for `case`, or what this stack does not offer for it.
    pub fn of(case: &Case, findings: &Findings) -> Result<Self, String> {
        let (api, kind, params) = (case.api(), case.kind(), &case.params);
        let lacks = |case: &Case| {
            findings.facts.get(&api).and_then(|it| (it.product.lacks)(it.version, case.kind(), &case.params))
        };
        if let Some(reason) = lacks(case).or_else(|| calls_of(case).iter().find_map(|it| lacks(&it.0))) {
            return Err(reason);
        }
        if matches!(kind, Kind::LibConfig | Kind::ContextConfig)
            && findings.compatibility.as_ref().is_some_and(|it| !it.can_print_configuration)
        {
            return Err(
                "UCX 1.19 changed how a configuration is printed, and this UCC and its UCX lie on either side".into()
            );
        }
        if params.width == 64 && findings.facts.get(&api).is_some_and(|it| it.lacks_large_counts) {
            return Err("the library has no large-count (_c) calls".into());
        }
        let script = (api == Api::Ucp).then(|| ucp::script(kind, params).ok()).flatten().unwrap_or_default();
        let purpose = match kind {
            _ if script.worker().is_some() => Purpose::Bare,
            Kind::ConcurrentTeams => Purpose::Session(ThreadMode::Multiple),
            Kind::ThreadLevel if api == Api::Mpi => Purpose::Session(params.thread_mode),
            Kind::Collective
            | Kind::ActiveSet
            | Kind::TeamLifecycle
            | Kind::CrossedOrder
            | Kind::Transfer
            | Kind::Program => Self::usual_session(api),
            Kind::StackStart | Kind::StackTeardown => Self::usual_session(api),
            _ => Purpose::Bare,
        };
        let product = findings.facts.get(&api).map(|it| it.product).filter(|_| params.nodes > 1);
        let mut settings = product.map(settings::across_nodes).unwrap_or_default();
        settings.extend(case.scenario.env.clone());
        settings.extend(product::ucx::settings_of_case(kind, params, &script.steps));
        settings.extend(findings.algorithms.settings(api, params)?);
        if kind == Kind::OneSided {
            settings.insert("UCC_TL_UCP_TUNE".into(), "alltoall:@onesided:inf#alltoallv:@onesided:inf".into());
        }
        let (forced, required) = transport(case, findings)?.map(|it| (it.settings, it.parts)).unwrap_or_default();
        settings.extend(forced);
        Ok(JobSpec {
            api,
            purpose,
            job: params.job,
            spread: params.spread(),
            transport: params.transport,
            required,
            gpu: params.needs_gpu(),
            big: false,
            settings,
        })
    }
}

/// The transport that `case` asks for, if it does, or why the library does not have it.
fn transport(case: &Case, findings: &Findings) -> Result<Option<Transport>, String> {
    let (name, spread) = (case.params.transport, case.params.spread());
    if !name.is_set() {
        return Ok(None);
    }
    let found = match findings.facts.get(&case.api()) {
        Some(facts) => {
            (facts.product.transport)(name.as_str(), spread).filter(|it| it.parts.without(&facts.installed).is_empty())
        }
        // A library that did not load blocks the case, whatever it has.
        None => product::of_api(case.api()).find_map(|it| (it.transport)(name.as_str(), spread)),
    };
    found.map(Some).ok_or_else(|| format!("the library has no transport {name}"))
}

/// The cases that one job runs, in order, unless it has to be replaced.
pub struct Batch<'a> {
    pub spec: JobSpec,
    pub cases: Vec<(Subject<'a>, Need)>,
}

impl Site {
    fn need(&self, case: &Case, spec: &JobSpec) -> Need {
        self.budget.get().need(case, spec, self.product(spec.api).unwrap_or(&product::UCX))
    }

    /// The settings that `case` asks for, its nodes and how long it may take, or why it cannot run here.
    pub fn conditions(&self, case: &Case, findings: &Findings) -> Result<(Settings, Spread, Duration), String> {
        let spec = JobSpec::of(case, findings)?;
        let patience = self.need(case, &spec).patience(self.options.timeout);
        let spread = self.real_spread(&spec);
        Ok((spec.settings, spread, patience))
    }

    /// The job and the needs of `case`, or why it is skipped.
    pub(super) fn place(&self, case: &Case, findings: &Findings) -> Result<(JobSpec, Need), Skip> {
        let (spec, budget) = (JobSpec::of(case, findings).map_err(Skip::NotOffered)?, self.budget.get());
        self.lack_of_nodes(&spec).map_or(Ok(()), Err)?;
        let need = self.need(case, &spec);
        let on_one_host =
            transport(case, findings).map_err(Skip::NotOffered)?.is_some_and(|it| !it.reaches_other_hosts);
        match (findings.no_gpu.clone().filter(|_| spec.gpu), budget.objection(case, &need)) {
            (Some(reason), _) => Err(Skip::NoGpu(reason)),
            _ if on_one_host && self.venue(&spec).cluster().is_some() => {
                Err(Skip::NotOffered("this transport does not reach other hosts".into()))
            }
            (_, Some(objection)) => Err(Skip::Limit(objection)),
            _ if case.has_death() && self.has_launcher(&spec) => {
                Err(Skip::Limit("a launcher ends the whole job when a rank dies".into()))
            }
            _ if spec.transport.as_str() == "cma" && !self.host.cross_memory_attach => Err(Skip::Limit(
                "cross-process memory access is forbidden; start the container with --cap-add SYS_PTRACE".into(),
            )),
            _ => Ok((JobSpec { big: need.is_big(), ..spec }, need)),
        }
    }
}

/// About as many small cases take as long as the start of their job.
const CASES_IN_A_START: usize = 1000;

#[derive(Default)]
pub struct Schedule<'a> {
    batches: IndexMap<(JobSpec, Quarantine), Vec<(Subject<'a>, Need)>>,
}

impl<'a> Schedule<'a> {
    pub fn add(&mut self, subject: Subject<'a>, spec: JobSpec, need: Need) {
        self.batches.entry((spec, subject.listing.quarantine())).or_default().push((subject, need));
    }

    /// The longest come first, so that the run does not end with one job on one core. Big cases take all the memory, and come last.
    /// Those of a job that is `started` already go before all.
    pub fn into_batches(self, keeps_order: bool, started: Option<&JobSpec>) -> Vec<Batch<'a>> {
        let mut batches = Vec::from_iter(self.batches);
        if !keeps_order {
            batches.sort_by_key(|((spec, quarantine), cases)| {
                let restarts = matches!(quarantine, Quarantine::Covered(crashing) if !crashing.is_empty());
                let starts = if restarts { cases.len().min(3) } else { 1 };
                let length = spec.spread.world as usize * (cases.len() + CASES_IN_A_START * starts);
                (Some(spec) != started, spec.big, Reverse(length))
            });
        }
        batches.into_iter().map(|((spec, _), cases)| Batch { spec, cases }).collect()
    }
}
