//! The flags that say which stack to test, and how its jobs run.

use std::env;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use super::debug_args::DebugArgs;
use super::output::tell;
use super::rerun::Earlier;
use crate::report::Invocation;
use crate::runner::{BigCountSettings, Cluster, Debugging, Launcher, Options, Site, hosts_of_the_allocation};
use crate::stack::{Locations, Stack};

/// The share of the free memory that jobs may use.
const MEMORY_PERCENT: u64 = 80;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Stack")]
pub struct StackArgs {
    /// Look for UCX, UCC and MPI here. Repeatable: the first match wins [env: COLLCHECK_PREFIX, separated by `:`]
    #[arg(long, value_name = "DIR")]
    pub prefix: Vec<PathBuf>,
    /// UCX's prefix, library folder, build tree or file [env: COLLCHECK_UCX]
    #[arg(long, value_name = "PATH")]
    pub ucx: Option<PathBuf>,
    /// The same for UCC [env: COLLCHECK_UCC]
    #[arg(long, value_name = "PATH")]
    pub ucc: Option<PathBuf>,
    /// The same for an MPI [env: COLLCHECK_MPI]
    #[arg(long, value_name = "PATH")]
    pub mpi: Option<PathBuf>,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Jobs")]
pub struct JobArgs {
    /// The seed of all data [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How long a job may make no progress. Large payloads add to it
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = duration)]
    timeout: Duration,
    /// Memory that jobs may use on each host, such as 6G, up to 95% of what is free [default: 80% of what is free]
    #[arg(long, value_name = "SIZE", value_parser = memory_size)]
    memory: Option<u64>,
    /// The MPI's launcher, where it is not in bin/ beside the library
    #[arg(long, value_name = "PATH")]
    mpiexec: Option<PathBuf>,
    /// Spread ranks over these machines
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    hosts: Vec<String>,
    /// What starts ranks on other machines [default: the stack's mpiexec]
    #[arg(long, value_name = "NAME")]
    launcher: Option<Launcher>,
    /// This machine's address as the hosts reach it [default: the one that routes to them]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<IpAddr>,
    #[command(flatten)]
    debug: DebugArgs,
}

fn memory_size(text: &str) -> Result<u64, String> {
    let size = parse_size::Config::new().with_binary().parse_size(text).ok().filter(|&size| size >= 1 << 20);
    size.ok_or("give a size with its unit, such as 512M or 6G".into())
}

/// An empty variable counts as unset, as pipelines often define theirs that way.
pub fn variable<T: FromStr>(name: &str) -> Result<Option<T>> {
    let Some(text) = env::var_os(name).filter(|text| !text.is_empty()) else { return Ok(None) };
    text.to_str()
        .and_then(|text| text.trim().parse().ok())
        .map(Some)
        .ok_or_else(|| anyhow!("{name}={} is not a valid value", text.display()))
}

pub fn quoted(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into()
}

/// A path as a later run needs it, in whatever folder that is.
pub fn lasting(path: &Path) -> String {
    std::path::absolute(path).unwrap_or(path.into()).to_string_lossy().into()
}

impl StackArgs {
    /// Takes from an earlier run what no flag or variable says. A prefix says all of it.
    pub fn inherit(&mut self, earlier: &Invocation) {
        let given = self.locations();
        if given.prefixes.is_empty() {
            let or_earlier = |given: Option<PathBuf>, role| given.or(earlier.libraries.get(role).map(PathBuf::from));
            *self = StackArgs {
                prefix: earlier.prefixes.iter().map(PathBuf::from).collect(),
                ucx: or_earlier(given.ucx, "ucx"),
                ucc: or_earlier(given.ucc, "ucc"),
                mpi: or_earlier(given.mpi, "mpi"),
            };
        }
    }

    /// The stack and the launcher.
    pub fn invocation(&self, jobs: &JobArgs) -> Invocation {
        let Locations { prefixes, ucx, ucc, mpi } = self.locations();
        let libraries = [("ucx", ucx), ("ucc", ucc), ("mpi", mpi)].into_iter();
        Invocation {
            prefixes: prefixes.iter().map(|it| lasting(it)).collect(),
            libraries: libraries.filter_map(|(role, path)| Some((role.into(), lasting(&path?)))).collect(),
            mpiexec: jobs.mpiexec.as_deref().map(lasting),
            hosts: jobs.hosts.clone(),
            wrap: jobs.debug.wrap.clone(),
            ..Invocation::default()
        }
    }

    fn locations(&self) -> Locations {
        let from_variable = |name| env::var_os(name).filter(|text| !text.is_empty());
        let one = |flag: &Option<PathBuf>, name| flag.clone().or_else(|| from_variable(name).map(PathBuf::from));
        let listed = from_variable("COLLCHECK_PREFIX").iter().flat_map(env::split_paths).collect();
        Locations {
            prefixes: if self.prefix.is_empty() { listed } else { self.prefix.clone() },
            ucx: one(&self.ucx, "COLLCHECK_UCX"),
            ucc: one(&self.ucc, "COLLCHECK_UCC"),
            mpi: one(&self.mpi, "COLLCHECK_MPI"),
        }
    }

    pub fn resolve(&self) -> Result<Stack> {
        self.locations().resolve()
    }

    /// The flags that name this stack again, each with a space before it. It is empty for a discovered stack.
    pub fn spelt(&self) -> String {
        let Locations { prefixes, ucx, ucc, mpi } = self.locations();
        let flags =
            prefixes.into_iter().map(|it| ("prefix", Some(it))).chain([("ucx", ucx), ("ucc", ucc), ("mpi", mpi)]);
        flags.filter_map(|(flag, path)| Some(format!(" --{flag} {}", quoted(&path?)))).collect()
    }
}

impl JobArgs {
    /// The earlier run's launcher goes only with its own stack. No machine is reached, and no wrapper run, on a file's word.
    pub fn inherit(&mut self, earlier: &Earlier, is_its_stack: bool) {
        let Invocation { mpiexec, hosts, wrap, .. } = &earlier.invocation;
        self.seed = self.seed.or(Some(earlier.seed));
        self.mpiexec = self.mpiexec.take().or(mpiexec.as_ref().filter(|_| is_its_stack).map(PathBuf::from));
        if self.hosts.is_empty() && !hosts.is_empty() {
            tell(&format!("these cases failed with --hosts {}, which is not given now", hosts.join(",")));
        }
        if let Some(command) = wrap.as_ref().filter(|_| self.debug.wrap.is_none()) {
            tell(&format!("these cases failed with --wrap {}, which is not given now", quoted(Path::new(command))));
        }
    }

    /// A site for probing the stack on this machine, whatever allocation it is in.
    pub fn local_site(stack: Stack) -> Result<Site> {
        let big_count =
            BigCountSettings { memory_percent: MEMORY_PERCENT, memory_diff: None, inflation: None, nonblocking: true };
        Site::new(
            stack,
            Options {
                seed: 1,
                timeout: Duration::from_secs(10),
                memory: None,
                big_count,
                is_timing: false,
                mpiexec: None,
                cluster: None,
                debugging: Debugging::default(),
            },
        )
    }

    pub fn site(&self, stack: Stack) -> Result<Site> {
        let big_count = BigCountSettings {
            memory_percent: variable("BIGCOUNT_MEMORY_PERCENT")?.unwrap_or(MEMORY_PERCENT),
            memory_diff: variable("BIGCOUNT_MEMORY_DIFF")?,
            inflation: variable("BIGCOUNT_ALG_INFLATION")?,
            nonblocking: variable::<i64>("BIGCOUNT_ENABLE_NONBLOCKING")? != Some(0),
        };
        ensure!((1..=100).contains(&big_count.memory_percent), "BIGCOUNT_MEMORY_PERCENT is 1 to 100");
        ensure!(
            big_count.inflation.is_none_or(|it| it > 0.0 && it < 1e3),
            "BIGCOUNT_ALG_INFLATION is a factor above 0 and under 1000"
        );
        if let Some(path) = &self.mpiexec {
            ensure!(path.is_file(), "--mpiexec {}: no such file; give the launcher's path", path.display());
        }
        let mpiexec = self.mpiexec.as_ref().map(std::path::absolute).transpose()?;
        let cluster = self.cluster(stack.mpi.is_some())?;
        Site::new(
            stack,
            Options {
                seed: self.seed.unwrap_or(1),
                timeout: self.timeout,
                memory: self.memory,
                big_count,
                is_timing: false,
                mpiexec,
                debugging: self.debug.read(cluster.is_none())?,
                cluster,
            },
        )
    }

    fn cluster(&self, has_mpi: bool) -> Result<Option<Cluster>> {
        let allocated = variable::<u32>("SLURM_JOB_NUM_NODES")?;
        if self.hosts.is_empty() && self.launcher.is_none() && allocated.is_none_or(|nodes| nodes < 2) {
            return Ok(None);
        }
        let launcher =
            self.launcher.unwrap_or(if allocated.is_some() && !has_mpi { Launcher::Srun } else { Launcher::Mpiexec });
        ensure!(
            has_mpi || launcher == Launcher::Srun,
            "the stack has no MPI whose mpiexec could reach other hosts; add --mpi, or use --launcher srun"
        );
        for host in &self.hosts {
            let is_name = host.starts_with(char::is_alphanumeric)
                && host.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
            ensure!(is_name, "--hosts: `{host}` is no host name; give names or addresses, separated by commas");
        }
        let own_name = nix::unistd::gethostname()?.to_string_lossy().into_owned();
        let routes = self.hosts.iter().chain([&own_name]).filter_map(|host| Cluster::interface_towards(host));
        // A loopback address is the right one only if every host is this machine.
        let routes: Vec<_> = routes.take(self.hosts.len().max(1)).collect();
        let interface = self.listen.or(routes.into_iter().min_by_key(IpAddr::is_loopback));
        let interface =
            interface.context("cannot tell by which address the hosts reach this machine; give --listen")?;
        let size = if self.hosts.is_empty() { allocated.unwrap_or(1) } else { self.hosts.len() as u32 };
        Ok(Some(Cluster {
            hosts: self.hosts.clone(),
            named: if self.hosts.is_empty() { hosts_of_the_allocation() } else { self.hosts.clone() },
            size: size.clamp(1, crate::case::MAX_RANKS),
            launcher,
            interface,
        }))
    }

    /// The flags that a rerun needs, each with a space before it.
    pub fn spelt(&self) -> String {
        let flags = [
            self.seed.filter(|&seed| seed != 1).map(|seed| format!(" --seed {seed}")),
            self.mpiexec.as_ref().map(|path| format!(" --mpiexec {}", quoted(path))),
            (!self.hosts.is_empty()).then(|| format!(" --hosts {}", self.hosts.join(","))),
            (self.launcher == Some(Launcher::Srun)).then(|| " --launcher srun".into()),
            self.listen.map(|address| format!(" --listen {address}")),
            self.debug.wrap.as_ref().map(|command| format!(" --wrap {}", quoted(Path::new(command)))),
        ];
        flags.into_iter().flatten().collect()
    }
}

/// Seconds, or a time with units such as `10m`.
pub(super) fn duration(text: &str) -> Result<Duration, String> {
    const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let parsed = seconds.or_else(|| humantime::parse_duration(text).ok()).filter(|it| !it.is_zero() && *it <= LONGEST);
    parsed.ok_or("give a time between nothing and a year, such as 30, 2.5 or 10m".into())
}
