//! Starts the processes of a job: directly, or through the launcher that the stack or the site already has.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::Signal;

use super::channels::Channels;
use super::cluster::{Launcher, Venue};
use super::leftovers::Scratch;
use super::nodes::host_name;
use super::output::Source;
use super::site::Site;
use super::slurm;
use super::spec::JobSpec;
use crate::protocol::{ADDRESS_VARIABLE, INDEX_VARIABLE, Purpose, SCRATCH_VARIABLE, SECRET_VARIABLE, SHM, Setup};
use crate::stack::settings::heap_checks;

pub struct Launched {
    pub children: Vec<Child>,
    /// Whether the one child is a launcher, and not a worker.
    pub indirect: bool,
    /// Whether reports should name the host of a rank.
    pub has_hosts: bool,
    pub scratch: Vec<Scratch>,
}

fn search_path(first: &Path) -> Option<OsString> {
    let rest: Vec<PathBuf> = env::var_os("LD_LIBRARY_PATH").iter().flat_map(env::split_paths).collect();
    env::join_paths(std::iter::once(first.into()).chain(rest)).ok()
}

/// Workers have to be this very build. Once a rebuild or an upgrade has replaced its file, only `/proc` still has it.
pub(super) fn worker_program(for_other_machines: bool) -> Result<PathBuf> {
    let program = env::current_exe().context("cannot find collcheck's own file")?;
    if program.exists() {
        return Ok(program);
    }
    ensure!(!for_other_machines, "collcheck's own file was replaced or removed during the run");
    Ok(format!("/proc/{}/exe", std::process::id()).into())
}

impl Site {
    pub(super) fn has_launcher(&self, spec: &JobSpec) -> bool {
        !matches!(self.venue(spec), Venue::Here)
            || (spec.api.interface().needs_launcher && !matches!(spec.purpose, Purpose::Probe(_)))
    }

    pub(super) fn launch(&self, spec: &JobSpec, setup: &Setup, channels: &mut Channels) -> Result<Launched> {
        let venue = self.venue(spec);
        let cluster = venue.cluster();
        let indirect = self.has_launcher(spec);
        let is_launched = spec.api.interface().needs_launcher;
        let staged = self.stack.library(spec.api).filter(|it| it.staged && is_launched);
        let staged_mpi = staged.map(|it| crate::stack::folder(&it.path));

        // These have to be in place when a worker starts. Its other settings reach it over its lifeline.
        let mut variables =
            vec![(ADDRESS_VARIABLE, OsString::from(&channels.address)), (SECRET_VARIABLE, (&channels.secret).into())];
        variables.extend(
            setup
                .manifest
                .search_first
                .as_deref()
                .or(staged_mpi)
                .and_then(search_path)
                .map(|it| ("LD_LIBRARY_PATH", it)),
        );
        // They would slow the library's allocations.
        let checks_heap = !self.options.is_timing;
        if !indirect && checks_heap {
            variables.extend(heap_checks());
        }
        if spec.big && env::var_os("GLIBC_TUNABLES").is_none() {
            // Huge pages for the library's scratch space, whose first touch would take most of the time.
            variables.push(("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1".into()));
        }
        let mut scratch = Vec::new();
        if indirect && cluster.is_none() {
            let session = Scratch::within(&env::temp_dir())?;
            variables.push(("TMPDIR", session.path().into()));
            scratch.push(session);
        }
        // A made node has a /dev/shm of its own, which goes with it.
        if matches!(venue, Venue::Here)
            && let Ok(segments) = Scratch::within(Path::new(SHM))
        {
            let names = self.product(spec.api).into_iter().flat_map(|it| it.segment_folder_variables).copied();
            let names = names.filter(|name| indirect && env::var_os(name).is_none());
            variables.extend(names.chain([SCRATCH_VARIABLE]).map(|name| (name, segments.path().into())));
            scratch.push(segments);
        }

        let program = worker_program(cluster.is_some())?;
        let (reader, writer) = std::io::pipe()?;
        let has_hosts = !self.is_on_one_host(spec);
        let mut launched = Launched { children: Vec::new(), indirect, has_hosts, scratch };
        for index in 0..if indirect { 1 } else { spec.processes() } {
            let mut command = Command::new(&program);
            if indirect {
                command = self.launcher(spec, &program, variables.iter().map(|(name, _)| *name))?;
                command.arg(&program).env_remove(INDEX_VARIABLE);
            } else {
                command.env(INDEX_VARIABLE, index.to_string());
            }
            command.arg("worker").args((indirect && cluster.is_none() && checks_heap).then_some("--add-heap-checks"));
            command.args(self.options.debugging.is_wrapped().then_some("--start-wrapper"));
            command.envs(variables.iter().cloned()).envs(&setup.settings).process_group(0);
            command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer.try_clone()?);
            // SAFETY: prctl is async-signal-safe.
            unsafe { command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?)) };
            launched
                .children
                .push(command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?);
        }
        let reader = tokio::net::unix::pipe::Receiver::from_owned_fd(reader.into())?;
        channels.tasks.spawn_local(channels.outputs.clone().collect(Source::Launcher, reader, Vec::new()));
        Ok(launched)
    }

    /// What goes before a worker's command line.
    fn launcher<'a>(&self, spec: &JobSpec, program: &Path, exported: impl Iterator<Item = &'a str>) -> Result<Command> {
        let (venue, spread) = (self.venue(spec), spec.spread);
        let family = self.launcher_family().context("the MPI has no launcher")?;
        let mpiexec = || {
            self.mpiexec().context("there is no mpiexec in bin/ beside the MPI library; install it, or give --mpiexec")
        };
        let mut command = match venue {
            Venue::Cluster(cluster) if cluster.launcher == Launcher::Srun => {
                return Ok(slurm::srun(spec, cluster, family));
            }
            Venue::MadeNodes => {
                let mut keeper = Command::new(program);
                keeper.arg("nodes");
                if !spec.api.interface().needs_launcher {
                    keeper.args(spread.node_of_each_rank().iter().map(|node| format!("--workers={node}")));
                    keeper.arg(spread.nodes.to_string());
                    return Ok(keeper);
                }
                keeper.arg(spread.nodes.to_string()).arg(mpiexec()?);
                keeper
            }
            _ => Command::new(mpiexec()?),
        };
        command.envs(self.launcher_settings(self.is_on_one_host(spec))).args(["-n", &spec.processes().to_string()]);
        match venue {
            // Every `mpiexec` takes `-n`, so a foreign one gets far enough to be named.
            Venue::Here => return Ok(command),
            Venue::MadeNodes => command.args(family.placing(spread, &Vec::from_iter((0..spread.nodes).map(host_name)))),
            Venue::Cluster(cluster) if spread.nodes > 1 => command.args(family.placing(spread, &cluster.named)),
            Venue::Cluster(cluster) if cluster.hosts.is_empty() => command.args(family.in_turn),
            Venue::Cluster(cluster) => command.args(family.in_turn).args([family.hosts_flag, &cluster.hosts.join(",")]),
        };
        // Only the names appear here. The values travel inside the launcher's own messages.
        command.args(exported.filter_map(|name| Some([family.export_flag?, name])).flatten());
        Ok(command)
    }
}
