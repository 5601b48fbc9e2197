//! A program as one rank's list of library calls and checks. The main type is [`Script`].
//!
//! The worker carries a script out and `repro` prints it, so neither knows how a call's arguments come about.

mod compose;
mod lower;
pub mod mpi;
pub mod ucc;
mod value;

pub use value::{Array, Item, Member, Store, Value, Variable};

use crate::case::{Collective, Element, Params};
use crate::evidence::Phase;
use crate::oracle::Plan;

/// A gauge cuts the rounds into this many spans. The first few warm up caches and pools, which also grow by leaps.
pub const SPANS: u32 = 8;
pub const WARM_SPANS: u32 = 2;
/// The least loss of bytes in each round that counts as a leak.
pub const LEAST_LEAK: u64 = 1024;

#[derive(Clone, Debug)]
pub enum Call {
    Mpi(mpi::Call),
    Ucc(ucc::Call),
}

#[derive(Clone, Debug)]
pub enum Act {
    Enter(Phase),
    /// It must succeed.
    Call(Call),
    /// Its code goes to the variable.
    Attempt(Call, Variable),
    Offer(Box<Offer>),
    /// It must fail.
    Refused(Call),
    Set(Value, Value),
    Expect {
        what: &'static str,
        actual: Value,
        expected: Value,
    },
    /// Repeats the acts until the two values are equal.
    Until(Vec<Act>, Value, Value),
    Times(u32, Vec<Act>),
    /// Adds one to the number `counts[indices[i]]` for the first `length` indices that lie below `limit`.
    Tally {
        indices: Variable,
        length: Value,
        counts: Variable,
        limit: u32,
    },
    /// Data depends on the stamp, and on the round.
    Fill {
        load: u32,
        stamp: u32,
    },
    Check {
        load: u32,
        stamp: u32,
    },
    /// The result has the same bits as that of the member at `peer`.
    Compare {
        load: u32,
        members: Vec<u32>,
        peer: u32,
    },
    /// The array with this number is as it was given.
    Unchanged(u32),
    /// Ranks of the job, here and below.
    Meet(Vec<u32>),
    Delay,
    /// The ranks meet in those rounds in which it is read.
    Gauge(Vec<u32>),
    Arrive(Turns),
    Depart(Turns),
}

/// A call that the library may decline, which makes the case a skip.
#[derive(Clone, Debug)]
pub struct Offer {
    pub call: Call,
    pub excuse: &'static str,
    /// The ranks that have to agree, where one may be declined alone.
    pub among: Vec<u32>,
    /// For a rank whose call was taken when another's was not.
    pub undo: Vec<Act>,
}

/// The lateness that tests a barrier.
#[derive(Clone, Debug)]
pub struct Turns {
    pub collective: Collective,
    pub members: Vec<u32>,
    pub place: u32,
    /// Round by round: the place of the rank that is late, and whether this rank has to wait for it.
    pub late: Vec<(u32, bool)>,
}

/// A source and a destination.
#[derive(Clone, Debug)]
pub struct Load {
    pub number: u32,
    pub params: Params,
    pub plan: Plan,
}

/// What a library may do without. All ranks of a program have the same needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Need {
    Function(String),
    Type(Element),
    /// `MPI_COMM_TYPE_SHARED` keeps the whole job together.
    SharedMemory,
    /// It keeps the ranks of each node together.
    HostMates,
}

/// The acts of one step.
pub type Passage = Vec<Act>;

/// Its parts are those of the program, with a passage for each step.
#[derive(Clone, Debug, Default)]
pub struct Script {
    pub needs: Vec<Need>,
    pub loads: Vec<Load>,
    /// How many variables each store has.
    pub sizes: [u32; Store::COUNT],
    /// What the API needs before the first step. Its like after the last ends `closing`.
    pub beginning: Passage,
    pub opening: Vec<Passage>,
    pub body: Vec<Passage>,
    pub rounds: u32,
    pub closing: Vec<Passage>,
    pub parting: Vec<Passage>,
}

impl Script {
    /// Those of its steps, without what lies within a loop.
    pub fn acts(&self) -> impl Iterator<Item = &Act> {
        [&self.opening, &self.body, &self.closing, &self.parting].into_iter().flatten().flatten()
    }
}

impl Turns {
    pub fn at(&self, round: u32) -> (u32, bool) {
        self.late[round as usize % self.late.len()]
    }
}
