//! Everything that the jobs of one stack have in common.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;
use nix::sys::resource::{Resource, getrlimit, setrlimit};

use super::budget::Budget;
use super::cluster::Venue;
use super::machine::Machine;
use super::options::Options;
use super::output::Transcript;
use super::spec::JobSpec;
use super::{leftovers, processes};
use crate::case::{Api, Settings};
use crate::product::{self, MPICH, Mpiexec, Product, UCX};
use crate::protocol::{Breaks, Setup, Timing};
use crate::report::JobEvent;
use crate::stack::host::{self, Host};
use crate::stack::{Manifest, Stack, companions, settings};

pub struct Site {
    pub stack: Stack,
    pub options: Options,
    pub host: Host,
    pub(super) budget: Cell<Budget>,
    /// Bytes that the running jobs use on their fullest hosts.
    pub(super) resident: Cell<u64>,
    pub(super) machine: Machine,
    /// Which MPI it is and the file that holds its code, once a probe has told.
    pub(super) mpi: OnceCell<(&'static Product, PathBuf)>,
    /// What the files look like until then.
    likely: BTreeMap<Api, &'static Product>,
    /// The jobs that have ended since they were last taken.
    pub ended_jobs: RefCell<Vec<JobEvent>>,
    /// Whether nodes can be made here, once a case has asked for some.
    pub(super) made_nodes: OnceCell<Result<(), String>>,
    /// For each library that takes two of a cluster's hosts for one, what they have in common.
    pub(super) alike_hosts: RefCell<BTreeMap<Api, &'static str>>,
    pub(super) transcript: Option<Rc<Transcript>>,
    /// How often a job was ended because a wrapper had printed, and that then exited 0.
    pub(super) false_alarms: Cell<u32>,
    /// Whether a wrapper has printed anything in a job that ended well.
    pub has_wrapper_printed: Cell<bool>,
    crowded: bool,
    found_mpiexec: OnceCell<PathBuf>,
    manifests: BTreeMap<Api, Manifest>,
}

impl Site {
    pub fn new(stack: Stack, options: Options) -> Result<Self> {
        processes::adopt_orphans()?;
        leftovers::clear_stale();
        let (_, most_files) = getrlimit(Resource::RLIMIT_NOFILE)?;
        setrlimit(Resource::RLIMIT_NOFILE, most_files.min(1 << 16), most_files)?;
        let host = Host::measure();
        let manifests = Api::ALL.into_iter().filter(|&api| stack.library(api).is_some());
        let likely = |api| Some((api, companions::likely_product(api, &stack.library(api)?.path)?));
        Ok(Site {
            budget: Budget::new(std::slice::from_ref(&host), &options).into(),
            likely: Api::ALL.into_iter().filter_map(likely).collect(),
            ended_jobs: RefCell::default(),
            manifests: manifests.map(|api| (api, stack.manifest(api))).collect(),
            resident: Cell::new(0),
            machine: Machine::new(host.shm_free),
            mpi: OnceCell::new(),
            made_nodes: OnceCell::new(),
            alike_hosts: RefCell::default(),
            transcript: Transcript::open(&options.debugging)?,
            false_alarms: Cell::new(0),
            has_wrapper_printed: Cell::new(false),
            crowded: host::is_crowded(),
            found_mpiexec: options.mpiexec.clone().map_or_else(OnceCell::new, OnceCell::from),
            stack,
            options,
            host,
        })
    }

    pub fn product(&self, api: Api) -> Option<&'static Product> {
        let probed = self.mpi.get().map(|(product, _)| *product).filter(|it| it.api == api);
        probed.or(self.likely.get(&api).copied())
    }

    /// The settings that collcheck itself makes for jobs of `api`. Any library may stand on UCX.
    pub fn own_settings(&self, api: Api, one_host: bool) -> Settings {
        let library = self.stack.library(api);
        [&UCX]
            .into_iter()
            .chain(self.product(api))
            .flat_map(|it| settings::of_collcheck(it, library, one_host))
            .collect()
    }

    /// Those of every MPI, so that a launcher from another one gets far enough to be named.
    pub(super) fn launcher_settings(&self, one_host: bool) -> Settings {
        let of_any = product::ALL.iter().flat_map(|it| settings::of_collcheck(it, None, one_host));
        of_any.chain(self.own_settings(Api::Mpi, one_host)).collect()
    }

    pub fn launcher_family(&self) -> Option<&'static Mpiexec> {
        self.product(Api::Mpi).unwrap_or(&MPICH).launcher
    }

    /// A wrapper library has no launcher beside it, but the library that it wraps has.
    pub fn mpiexec(&self) -> Option<PathBuf> {
        let mut libraries = self.stack.mpi.iter().map(|it| &it.path).chain(self.mpi.get().map(|(_, path)| path));
        let found = self.found_mpiexec.get().cloned().or_else(|| libraries.find_map(|it| companions::mpiexec(it)))?;
        Some(self.found_mpiexec.get_or_init(|| found).clone())
    }

    pub fn has_a_core_for_each(&self, ranks: u32) -> bool {
        ranks.div_ceil(self.options.cluster.as_ref().map_or(1, |it| it.size)) as usize <= self.host.cores
    }

    fn timing(&self, ranks: u32) -> Timing {
        match self.options.cluster {
            _ if !self.has_a_core_for_each(ranks) => Timing::SharedCores,
            Some(_) => Timing::Unpinned,
            None => Timing::Pinned,
        }
    }

    pub fn memory_budget(&self) -> u64 {
        self.budget.get().memory
    }

    pub(super) fn is_on_one_host(&self, spec: &JobSpec) -> bool {
        self.options.cluster.is_none() && matches!(self.venue(spec), Venue::Here)
    }

    pub(super) fn setup(&self, spec: &JobSpec) -> Setup {
        let JobSpec { api, purpose, job, spread, transport, gpu, .. } = *spec;
        // The user's variables go along too, since not every launcher carries them to another host.
        let mut settings = self.own_settings(api, self.is_on_one_host(spec));
        settings.extend(settings::of_user());
        if matches!(self.venue(spec), Venue::MadeNodes) {
            // A worker has these from the keeper of the nodes.
            product::on_made_nodes().for_each(|(name, _)| drop(settings.remove(name)));
        }
        settings.extend(spec.settings.clone().into_iter().chain(self.pretence(spec).unwrap_or_default()));
        let manifest = self.manifests.get(&api).cloned().unwrap_or_default();
        Setup {
            api,
            purpose,
            job,
            spread,
            over_tcp: self.options.cluster.is_none(),
            seed: self.options.seed,
            transport,
            required: spec.required.clone(),
            gpu,
            crowded: self.crowded,
            timing: self.options.is_timing.then(|| self.timing(spread.world)),
            breaks: Breaks::at(|_| self.options.debugging.breaks),
            manifest,
            settings,
        }
    }
}
