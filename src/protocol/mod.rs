//! The messages between the supervisor and its workers.
//!
//! Each worker process opens a lifeline, which a thread of its own serves, and channels for its output and its
//! backtraces. Each rank opens one more, and the parent of a wrapper two.
//!
//! All start with a [`Hello`].

mod framing;

use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use framing::{Inbox, MAX_FRAME, frame, frame_into};

use crate::case::{Api, FailureKind, JobKind, Kind, Label, Params, Settings, Spread, ThreadMode, Version};
use crate::evidence::{Exit, Finding, Parts, Phase, Step};
use crate::product::{self, Product, Variable};
use crate::stack::Manifest;
use crate::stack::host::{BOOT_ID, Host};

/// Where the supervisor listens: `HOST:PORT`, `@` and the name of an abstract socket, or the folder of a socket.
pub const ADDRESS_VARIABLE: &str = "COLLCHECK_WORKER_ADDRESS";
pub const SECRET_VARIABLE: &str = "COLLCHECK_WORKER_SECRET";
pub const INDEX_VARIABLE: &str = "COLLCHECK_WORKER_INDEX";
/// Where launchers say which process this is. Slurm's comes last, as the shell of a batch job has it too.
pub const RANK_VARIABLES: [&str; 5] = [INDEX_VARIABLE, "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"];
/// The folder in which a worker notes its files in /dev/shm.
pub const SCRATCH_VARIABLE: &str = "COLLCHECK_WORKER_SCRATCH";
pub const SHM: &str = "/dev/shm";

/// A backtrace is text: a line with this and its owner, glibc's lines for the frames, and a last line.
pub const BACKTRACE_START: &str = "collcheck: backtrace of ";
/// It ends the first line of one that a signal handler made.
pub const FROM_HANDLER: &str = ", on a signal";
pub const BACKTRACE_END: &str = "collcheck: end of backtrace\n";

/// Links to `file` from a job's scratch folder. It is then removed with that, by this run or by the next.
pub fn adopt(folder: &Path, file: &Path) {
    let _ = std::os::unix::fs::symlink(file, folder.join(file.file_name().unwrap_or_default()));
}

/// The path of the supervisor's socket in `folder`. It is short enough for a socket, however long the folder's is.
pub fn socket_in(folder: &File) -> String {
    format!("/proc/self/fd/{}/socket", folder.as_raw_fd())
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Hello {
    pub secret: String,
    pub process: u32,
    pub channel: Channel,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Channel {
    /// The process ids mean something only within `pid_space`.
    Lifeline {
        host: String,
        pid_space: Option<String>,
        pid: i32,
        parent: i32,
    },
    Output,
    Backtraces,
    Rank(u32),
    /// These two are opened by the parent of a wrapper.
    Wrapper,
    WrapperOutput,
}

/// The kinds of failure at which a rank stops for a debugger.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Breaks(pub u32);

impl Breaks {
    pub const NONE: Breaks = Breaks(0);

    pub fn at(wanted: impl Fn(FailureKind) -> bool) -> Self {
        let kinds = <FailureKind as strum::VariantArray>::VARIANTS.iter().copied();
        kinds.filter(|&kind| wanted(kind)).fold(Breaks::NONE, Breaks::with)
    }

    pub fn with(self, kind: FailureKind) -> Self {
        Breaks(self.0 | 1 << kind as u32)
    }

    pub fn covers(self, kind: FailureKind) -> bool {
        self.with(kind) == self
    }
}

/// How far a process is in stopping for a debugger.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Hold {
    /// The user knows of it, or is about to.
    Trapped,
    /// No debugger was there, so the user has to be told.
    Stopped {
        rank: Option<u32>,
        thread: i32,
    },
    Released,
}

/// How the ranks of a timed job get their processors.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Timing {
    /// Each takes one for itself, and never yields it.
    Pinned,
    /// There are enough, and the launcher has placed the ranks.
    Unpinned,
    SharedCores,
}

/// How far a job goes before its first case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Purpose {
    /// Load, report and end.
    Probe(Inquiry),
    /// Load. Each case starts the library itself.
    Bare,
    /// Start the library in this mode, and keep it for all cases.
    Session(ThreadMode),
}

/// What a probe finds out beyond the version, since each takes time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Inquiry {
    pub algorithms: bool,
    pub gpu: bool,
    pub plugins: bool,
    pub digest: bool,
    pub on_every_host: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub api: Api,
    pub purpose: Purpose,
    pub job: JobKind,
    /// The ranks, and the nodes on which the library must see them if those are several.
    pub spread: Spread,
    /// Whether TCP is all that there is between those.
    pub over_tcp: bool,
    pub seed: u64,
    pub transport: Label,
    /// The parts that the job must be seen to use.
    pub required: Parts,
    pub gpu: bool,
    /// Whether other programs kept the processors busy when the run began.
    pub crowded: bool,
    /// With it each case is timed too.
    pub timing: Option<Timing>,
    /// Until the first case.
    pub breaks: Breaks,
    pub manifest: Manifest,
    pub settings: Settings,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Task {
    pub kind: Kind,
    pub params: Params,
    pub salt: u64,
    pub breaks: Breaks,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    Setup(Box<Setup>),
    /// Asks the lifeline for a [`Status`]. With `diagnose`, the ranks also send their backtraces.
    Report {
        diagnose: bool,
    },
    /// Has the lifeline stop its process for a debugger.
    Break,
    /// The words of the wrapper, for its parent. That stays until it is told to stop.
    Wrap(Vec<String>),
    Run(Task),
    Gathered(Vec<Vec<u8>>),
    Ticket(u64),
    Stop,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Facts(Box<Facts>),
    Status(Status),
    /// One rank's part of an out-of-band allgather among `members`.
    Gather {
        members: Vec<u32>,
        data: Vec<u8>,
    },
    /// Asks for the next number of a counter, which orders events across ranks without any clock.
    Ticket,
    /// It is sent at once, so that a crash or a hang that follows cannot hide it.
    Found(Finding),
    /// More of the parts that the job has been seen to use.
    Used(Parts),
    /// The rank waits to be killed, as a step of its case. Its death is its part of an allgather among `members`.
    Leaving {
        members: Vec<u32>,
    },
    /// The microseconds of one call, in each sample.
    Timed(Vec<f64>),
    Held(Hold),
    WrapperEnded(Exit),
    /// The rank has started, run a case or stopped.
    Done(Step),
}

/// What a probe learns from a loaded library.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Facts {
    #[serde(with = "product::by_name")]
    pub product: &'static Product,
    /// The product's, or an unknown MPI's own.
    pub name: Label,
    pub version: Version,
    /// The file that holds the library's code. It differs from the declared one behind a wrapper.
    pub implementation: PathBuf,
    pub installed: Parts,
    pub abi: Option<String>,
    pub multithreaded: Option<bool>,
    /// Whether it is an MPI without the `_c` calls.
    pub lacks_large_counts: bool,
    pub variables: Vec<Variable>,
    /// Why there is no GPU, if that was asked and there is none.
    pub no_gpu: Option<String>,
    pub broken_plugins: Vec<(PathBuf, String)>,
    /// A hash of each library and plugin.
    pub digests: Vec<(PathBuf, u64)>,
    pub host: Host,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status {
    /// What each of the process's ranks is doing.
    pub phases: Vec<(u32, Phase)>,
    /// Grows whenever a rank moves on.
    pub steps: u64,
    /// Bytes of private memory in use.
    pub resident: u64,
}

impl Status {
    /// The first touch of a large buffer is one step, which a busy virtual machine can draw out for minutes.
    pub fn has_moved_on_from(&self, earlier: &Status) -> bool {
        let is_filling = self.phases.iter().any(|(_, phase)| *phase == Phase::Fill);
        self.steps != earlier.steps || (is_filling && self.resident > earlier.resident)
    }
}

/// Names the running kernel and the namespace of process ids that this process is in.
pub fn pid_space() -> Option<String> {
    let boot = std::fs::read_to_string(BOOT_ID).ok()?;
    Some(format!("{} {}", boot.trim(), std::fs::read_link("/proc/self/ns/pid").ok()?.display()))
}
