//! What was seen when a case did not pass, as data. The main type is [`Failure`].
//!
//! `verdict` decides on these types, and `report` puts them into words. Text in them is a library's, or an account of
//! files, and is only ever shown.

mod backtrace;
mod observation;
mod parts;
mod phase;

use std::cmp::Reverse;
use std::path::PathBuf;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use backtrace::{Backtrace, Frame};
pub use observation::{Breach, Exit, GuardHit, Mismatch, Observation, Place};
pub use parts::{Names, Parts, names};
pub use phase::Phase;

use crate::case::{Case, FailureKind};

/// Why a case is not run to its end, with no fault of the library's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Skip {
    /// The library does not offer this, and need not.
    NotOffered(String),
    /// The machine's limits cannot hold this.
    Limit(String),
    /// The machine has no GPU for it, which is a failure only under `--require cuda`.
    NoGpu(String),
    /// A failure that the run has recorded stands in the way. Only the verdict gives this.
    Blocked(Culprit),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Culprit {
    /// A check of `test_stack`.
    Check(String),
    /// A case whose job does not start.
    Start(String),
    /// The last of several like failures.
    Relative(String, FailureKind),
    Defect(String),
}

/// Why work stops short. A rank has one observation to tell, and a job all that was found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Halt<F = Observation> {
    Skip(Skip),
    Fail(F),
}

/// How a piece of one rank's work ends.
pub type Step<T = ()> = Result<T, Halt>;
/// How a job's start, one of its cases or its shutdown ends.
pub type Attempt<T = ()> = Result<T, Halt<Box<Failure>>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// In the job, where it is known.
    pub rank: Option<u32>,
    pub what: Observation,
}

/// A fault of the machine under which any stack would fail.
#[derive(Clone, Debug, PartialEq)]
pub enum Trouble {
    /// `free` bytes were left in /dev/shm, where the run had counted on more.
    SharedMemoryFull {
        free: u64,
    },
    TemporaryFolder {
        path: PathBuf,
        error: String,
    },
    LoopbackDown,
    /// The system refused a process, a socket or a pipe.
    Refused {
        error: String,
    },
}

/// What a rank was doing when its job was given up.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Whereabouts {
    In(Phase),
    Gone,
    /// It has ended, and its wrapper has not.
    OutlivedByWrapper,
    Silent,
    NeverStarted,
}

/// A stretch of a job's life.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Period {
    #[default]
    Start,
    /// Its name, where anyone will ask for that.
    Case(Rc<str>),
    Shutdown,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Speaker {
    Worker,
    /// Its words may be older than the failure, since only its exit says that they matter.
    Wrapper(Period),
    Launcher,
}

/// The telling part of what was printed.
#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    pub speaker: Speaker,
    /// The lines are the first one's. The others printed the same, except for numbers.
    pub processes: Vec<u32>,
    pub lines: Vec<String>,
}

/// When in its job a failure came.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Moment {
    /// In the case, or in a check that is about the start itself.
    #[default]
    Case,
    /// Before the case had begun.
    Start,
    Shutdown,
}

/// What lay around the findings.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub moment: Moment,
    /// Ranks in the job.
    pub world: u32,
    /// Each process's host, in a job that spans several.
    pub hosts: Vec<String>,
    pub whereabouts: Vec<(u32, Whereabouts)>,
    pub backtraces: Vec<Backtrace>,
    pub excerpts: Vec<Excerpt>,
    /// The folder with the job's whole output.
    pub logs: Option<PathBuf>,
    pub trouble: Option<Trouble>,
    /// The cases that have to run first, in the same job.
    pub after: Vec<Case>,
    /// The known defect that the case meets without them.
    pub known_alone: Option<String>,
    /// What the files say of UCC and its UCX, where UCC does not start.
    pub versions: Option<String>,
}

/// One or more findings, of which the first speaks for all.
#[derive(Clone, Debug)]
pub struct Failure {
    findings: Vec<Finding>,
    pub scene: Scene,
}

impl Failure {
    /// The lowest rank with the gravest finding leads.
    pub fn of(mut findings: Vec<Finding>, scene: Scene) -> Option<Box<Self>> {
        // Wrong data says more than the stray write that goes with it, and anything more than a wrapper's status.
        let gravity = |what: &Observation| match what {
            Observation::WrapperFailed { .. } => None,
            _ => Some(Some(what.kind()).filter(|&kind| kind != FailureKind::OutOfBounds)),
        };
        findings.sort_by_key(|it| (Reverse(gravity(&it.what)), it.rank.is_none(), it.rank));
        (!findings.is_empty()).then(|| Box::new(Failure { findings, scene }))
    }

    /// Something that the supervisor saw by itself.
    pub fn only(what: Observation) -> Box<Self> {
        Box::new(Failure { findings: vec![Finding { rank: None, what }], scene: Scene::default() })
    }

    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub fn observations(&self) -> impl Iterator<Item = &Observation> {
        self.findings.iter().map(|it| &it.what)
    }

    pub fn kind(&self) -> FailureKind {
        self.findings[0].what.kind()
    }

    /// Puts the findings that are `wanted` first.
    pub fn lead_with(&mut self, wanted: impl Fn(&Observation) -> bool) {
        self.findings.sort_by_key(|it| !wanted(&it.what));
    }

    /// With what the shutdown of its job has added.
    pub fn followed_by(mut self: Box<Self>, later: Failure) -> Box<Self> {
        self.findings.extend(later.findings);
        self.scene.backtraces.extend(later.scene.backtraces);
        let is_told = |new: &Excerpt| {
            self.scene.excerpts.iter().any(|it| it.speaker == new.speaker && it.speaker != Speaker::Worker)
        };
        let news = Vec::from_iter(later.scene.excerpts.into_iter().filter(|it| !is_told(it)));
        self.scene.excerpts.extend(news);
        self
    }

    /// What is left without the findings that are `expected`.
    pub fn without(self, expected: impl Fn(&Observation) -> bool) -> Option<Box<Self>> {
        Failure::of(self.findings.into_iter().filter(|it| !expected(&it.what)).collect(), self.scene)
    }
}

impl Halt {
    pub fn not_offered(what: impl Into<String>) -> Self {
        Halt::Skip(Skip::NotOffered(what.into()))
    }
}

impl From<Observation> for Halt {
    fn from(what: Observation) -> Self {
        Halt::Fail(what)
    }
}

/// A program that reaches a worker has been proved legal.
impl From<std::borrow::Cow<'static, str>> for Halt {
    fn from(objection: std::borrow::Cow<'static, str>) -> Self {
        Halt::Fail(Observation::Panic { text: objection.into() })
    }
}

impl From<Breach> for Halt {
    fn from(breach: Breach) -> Self {
        Halt::Fail(Observation::Breach(breach))
    }
}

impl From<Observation> for Halt<Box<Failure>> {
    fn from(what: Observation) -> Self {
        Halt::Fail(Failure::only(what))
    }
}

/// Fails with what `otherwise` gives, unless `holds`.
pub fn require<T: Into<Halt>>(holds: bool, otherwise: impl FnOnce() -> T) -> Step {
    if holds { Ok(()) } else { Err(otherwise().into()) }
}
