//! Each thing that can be seen to go wrong, and the kind of failure that it is.

use std::borrow::Cow;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Parts, Phase};
use crate::case::{Collective, FailureKind, ThreadMode};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Observation {
    Mismatch(Box<Mismatch>),
    /// Two ranks of the team got different bits, where they must get the same.
    Disagreement {
        team_rank: u32,
        element: u64,
        actual: String,
        peer: u32,
        at_peer: String,
    },
    SourceChanged(Box<Mismatch>),
    GuardHit(GuardHit),
    /// An array of counts, displacements or types was written, from this byte on.
    ArrayChanged {
        offset: u64,
    },
    /// Growth in each round, long after the first.
    Leak {
        bytes: u64,
        descriptors: u64,
    },
    /// UCX's warning of something that it has not freed, after a program that released all that it had.
    Unreleased {
        warning: String,
    },
    /// A legal call returned an error. `text` is the library's name for it.
    Status {
        call: String,
        code: i64,
        text: String,
    },
    /// The library took a call in one round and refused it in a later one.
    LateRefusal {
        reason: String,
    },
    /// Without a phase it hit a thread of the library's own.
    Signal {
        number: i32,
        phase: Option<Phase>,
    },
    /// A process, or else the launcher, ended or closed its connection with no last word.
    Vanished {
        launcher: bool,
        exit: Option<Exit>,
    },
    /// The wrapper did not exit 0 after its rank had shut down. No list can excuse that.
    WrapperFailed {
        exit: Exit,
    },
    /// It ended without having started its rank.
    WrapperRanNothing {
        exit: Exit,
    },
    /// The CUDA driver failed a call on a GPU that had worked.
    GpuFault {
        call: String,
        code: i32,
    },
    /// A fault in collcheck itself, which no list can excuse.
    Panic {
        text: String,
    },
    Stall {
        seconds: f32,
        phase: Option<Phase>,
    },
    /// Not even the process's lifeline answers.
    Unresponsive {
        seconds: f32,
    },
    /// The job outgrew a memory budget of this many bytes.
    Growth {
        budget: u64,
    },
    Breach(Breach),
    /// The monitor's account of a UCX worker that was used against its thread mode.
    Misuse {
        account: Cow<'static, str>,
    },
    /// The library granted a mode that the UCX worker beneath it does not have.
    WorkerMode {
        granted: ThreadMode,
        worker: ThreadMode,
    },
    Unloadable {
        library: PathBuf,
        cause: String,
    },
    MissingSymbol {
        name: String,
    },
    /// What is loaded, or how it is launched, is not what was declared.
    Installation {
        account: String,
    },
    /// Parts of the stack do not fit each other.
    Incompatible {
        account: String,
    },
}

/// A wrong element.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mismatch {
    pub team_rank: u32,
    /// From 0.
    pub round: u32,
    pub element: u64,
    /// In bytes from the buffer's start, like `expected_at`.
    pub offset: i64,
    pub actual: String,
    pub expected: String,
    pub unwritten: bool,
    /// Where the expected bytes are instead.
    pub expected_at: Option<i64>,
}

/// A written byte that is no part of the data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GuardHit {
    pub team_rank: u32,
    pub round: u32,
    pub in_source: bool,
    pub place: Place,
    pub offset: i64,
    pub actual: u8,
    pub expected: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Before,
    Gap,
    After,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Status(i32),
    Signal(i32),
}

/// A broken promise of a specification, other than the data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Breach {
    LeftEarly {
        team_rank: u32,
        collective: Collective,
        late: u32,
    },
    /// What the library said of a team, a request or a message.
    Answer {
        what: String,
        actual: i64,
        expected: i64,
    },
    /// What a function of ucp.h, or a callback of one, did. The two are one sentence.
    Promise {
        call: String,
        account: String,
    },
    /// The rounding mode or the treatment of subnormal numbers.
    FloatingPointChanged,
    NoTimeout {
        status: String,
        seconds: f64,
    },
    MixedMemoryAccepted,
    NoMemoryHandle,
    LostCallbackContext,
    ThreadModeDenied {
        asked: ThreadMode,
        granted: Option<ThreadMode>,
    },
    ThreadModeChanged {
        granted: ThreadMode,
        queried: Option<ThreadMode>,
    },
    MainThreadDenied,
    NoWorker,
    NoAddress,
    NoBarrier {
        offered: Vec<Collective>,
    },
    SettingNotPrinted {
        setting: String,
        printed: String,
    },
    UnknownSettingAccepted {
        call: String,
    },
    /// The job was to use this transport, and its messages went another way.
    TransportUnused {
        asked: String,
        used: Box<Parts>,
    },
    /// The job ranks that the library takes to be on this rank's host, and those that are.
    HostMates {
        seen: Vec<u32>,
        placed: Vec<u32>,
    },
    /// Data came from a rank on another made node, and not over TCP.
    NodeBypassed,
    /// The monitor missed the misuse that the control commits.
    MisuseUnseen,
    /// A UCX with assertions did.
    MisuseTolerated,
}

impl Observation {
    pub fn kind(&self) -> FailureKind {
        use Observation::*;
        match self {
            Mismatch(_) | Disagreement { .. } => FailureKind::WrongResult,
            SourceChanged(_) | GuardHit(_) | ArrayChanged { .. } => FailureKind::OutOfBounds,
            Leak { .. } | Unreleased { .. } => FailureKind::Leak,
            Status { .. } | LateRefusal { .. } => FailureKind::ErrorStatus,
            Signal { .. } | Vanished { .. } | GpuFault { .. } | Panic { .. } => FailureKind::Crash,
            Stall { .. } | Unresponsive { .. } => FailureKind::Hang,
            Growth { .. } | Breach(_) | WrapperFailed { .. } => FailureKind::Contract,
            Misuse { .. } | WorkerMode { .. } => FailureKind::OwnerThread,
            Unloadable { .. } | MissingSymbol { .. } | Installation { .. } | WrapperRanNothing { .. } => {
                FailureKind::Load
            }
            Incompatible { .. } => FailureKind::Version,
        }
    }

    /// Whether someone killed or stopped the process, which no earlier case can have caused.
    pub fn came_from_outside(&self) -> bool {
        matches!(
            self,
            Observation::Unresponsive { .. }
                | Observation::Vanished { exit: Some(Exit::Signal(libc::SIGKILL | libc::SIGTERM)), .. }
        )
    }
}
