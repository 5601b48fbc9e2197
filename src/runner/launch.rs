//! Starts the processes of a job: directly, or through the launcher that the stack or the site already has.

use std::env;
use std::ffi::OsString;
use std::net::{IpAddr, ToSocketAddrs, UdpSocket};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::Signal;

use super::channels::Channels;
use super::leftovers::Scratch;
use super::plan::JobSpec;
use super::site::Site;
use crate::case::JobKind;
use crate::protocol::{ADDRESS_VARIABLE, INDEX_VARIABLE, Purpose, SCRATCH_VARIABLE, SECRET_VARIABLE, SHM, Setup};
use crate::stack::settings::heap_checks;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Launcher {
    Mpiexec,
    Srun,
}

/// The machines that ranks are spread over, in turn.
#[derive(Clone, Debug)]
pub struct Cluster {
    /// Empty where the launcher takes them from the allocation.
    pub hosts: Vec<String>,
    pub size: u32,
    pub launcher: Launcher,
    /// The address of this machine that the hosts can reach.
    pub interface: IpAddr,
}

impl Cluster {
    /// The address from which this machine would reach `host`. Connecting a UDP socket sends nothing.
    pub fn interface_towards(host: &str) -> Option<IpAddr> {
        let target = (host, 9).to_socket_addrs().ok()?.min_by_key(|it| it.is_ipv6())?;
        let socket = UdpSocket::bind(if target.is_ipv4() { "0.0.0.0:0" } else { "[::]:0" }).ok()?;
        socket.connect(target).and_then(|()| socket.local_addr()).ok().map(|it| it.ip())
    }
}

pub struct Launched {
    pub children: Vec<Child>,
    /// Whether the one child is a launcher, and not a worker.
    pub indirect: bool,
    pub program: PathBuf,
    pub scratch: Vec<Scratch>,
}

fn search_path(first: &Path) -> Option<OsString> {
    let rest: Vec<PathBuf> = env::var_os("LD_LIBRARY_PATH").iter().flat_map(env::split_paths).collect();
    env::join_paths(std::iter::once(first.into()).chain(rest)).ok()
}

/// Workers have to be this very build. Once a rebuild or an upgrade has replaced its file, only `/proc` still has it.
fn worker_program(cluster: Option<&Cluster>) -> Result<PathBuf> {
    let program = env::current_exe().context("cannot find collcheck's own file")?;
    if program.exists() {
        return Ok(program);
    }
    ensure!(cluster.is_none(), "collcheck's own file was replaced or removed during the run");
    Ok(format!("/proc/{}/exe", std::process::id()).into())
}

impl Site {
    pub(super) fn cluster_for(&self, spec: &JobSpec) -> Option<&Cluster> {
        let alone =
            spec.job == JobKind::Threads || (matches!(spec.purpose, Purpose::Probe(inquiry) if !inquiry.on_every_host));
        self.options.cluster.as_ref().filter(|_| !alone)
    }

    pub(super) fn has_launcher(&self, spec: &JobSpec) -> bool {
        self.cluster_for(spec).is_some()
            || (spec.api.interface().needs_launcher && !matches!(spec.purpose, Purpose::Probe(_)))
    }

    pub(super) fn launch(&self, spec: &JobSpec, setup: &Setup, channels: &mut Channels) -> Result<Launched> {
        let cluster = self.cluster_for(spec);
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
        if !indirect {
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
        if cluster.is_none()
            && let Ok(segments) = Scratch::within(Path::new(SHM))
        {
            let names = self.product(spec.api).into_iter().flat_map(|it| it.segment_folder_variables).copied();
            let names = names.filter(|name| indirect && env::var_os(name).is_none());
            variables.extend(names.chain([SCRATCH_VARIABLE]).map(|name| (name, segments.path().into())));
            scratch.push(segments);
        }

        let program = worker_program(cluster)?;
        let (reader, writer) = std::io::pipe()?;
        let mut launched = Launched { children: Vec::new(), indirect, program: program.clone(), scratch };
        for index in 0..if indirect { 1 } else { spec.processes() } {
            let mut command = Command::new(&program);
            if indirect {
                command = self.launcher(spec, cluster, variables.iter().map(|(name, _)| *name))?;
                command.arg(&program).env_remove(INDEX_VARIABLE);
            } else {
                command.env(INDEX_VARIABLE, index.to_string());
            }
            command.arg("worker").args((indirect && cluster.is_none()).then_some("--add-heap-checks"));
            command.envs(variables.iter().cloned()).envs(&setup.settings).process_group(0);
            command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer.try_clone()?);
            // SAFETY: prctl is async-signal-safe.
            unsafe { command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?)) };
            launched
                .children
                .push(command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?);
        }
        let reader = tokio::net::unix::pipe::Receiver::from_owned_fd(reader.into())?;
        channels.tasks.spawn_local(channels.outputs.clone().collect(None, reader, Vec::new()));
        Ok(launched)
    }

    /// On one host it gets only `-n`, which every `mpiexec` takes, so that a foreign one gets far enough to be named.
    fn launcher<'a>(
        &self,
        spec: &JobSpec,
        cluster: Option<&Cluster>,
        exported: impl Iterator<Item = &'a str>,
    ) -> Result<Command> {
        let (count, hosts) = (spec.processes().to_string(), cluster.map_or(String::new(), |it| it.hosts.join(",")));
        let family = self.launcher_family().context("the MPI has no launcher")?;
        if let Some(cluster) = cluster.filter(|it| it.launcher == Launcher::Srun) {
            let mut srun = Command::new("srun");
            let nodes = format!("--nodes={}", cluster.size.min(spec.processes()));
            srun.args([
                "-n",
                &count,
                &nodes,
                "--distribution=cyclic",
                "--overcommit",
                "--overlap",
                "--cpu-bind=none",
                "--export=ALL",
            ]);
            srun.args((!hosts.is_empty()).then(|| {
                format!("--nodelist={}", cluster.hosts[..cluster.hosts.len().min(spec.processes() as usize)].join(","))
            }));
            if spec.api.interface().needs_launcher && env::var_os("SLURM_MPI_TYPE").is_none() {
                srun.arg(format!("--mpi={}", family.slurm_plugin));
            }
            return Ok(srun);
        }
        let mut mpiexec = Command::new(
            self.mpiexec()
                .context("there is no mpiexec in bin/ beside the MPI library; install it, or give --mpiexec")?,
        );
        mpiexec.envs(self.launcher_settings()).args(["-n", &count]);
        if cluster.is_some() {
            mpiexec.args(family.in_turn);
            mpiexec.args((!hosts.is_empty()).then_some([family.hosts_flag, &hosts]).into_iter().flatten());
            // Only the names appear here. The values travel inside the launcher's own messages.
            mpiexec.args(exported.filter_map(|name| Some([family.export_flag?, name])).flatten());
        }
        Ok(mpiexec)
    }
}
