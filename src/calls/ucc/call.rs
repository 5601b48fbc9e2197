//! One call of UCC. One that has to be repeated until it is done stands for its whole loop.

use crate::calls::{Value, Variable};
use crate::case::{Collective, Element, Memory, Op, words};
use crate::program::Access;

pub const TIMEOUT_SECONDS: f64 = 0.2;

#[derive(Clone, Debug)]
pub enum Call {
    CreateTeam(Box<NewTeam>),
    /// Puts the team's `ep` and size into two numbers.
    Place(Variable, Variable),
    DestroyTeam(Variable),
    /// The one user type: three words, which add up.
    CreateType(Variable),
    DestroyType(Variable),
    Init {
        arguments: Box<Arguments>,
        request: Variable,
        team: Variable,
    },
    Post(Variable),
    Progress,
    Wait {
        request: Variable,
        /// Whether a user reduction must have been given its `cb_ctx`.
        needs_context: bool,
    },
    AwaitTimeout(Variable),
    Finalize(Variable),
}

#[derive(Clone, Debug)]
pub struct NewTeam {
    pub team: Variable,
    /// Ranks of the job.
    pub members: Vec<u32>,
    pub place: u32,
    /// Whether it is given its members, in place of an out-of-band allgather.
    pub by_map: bool,
    pub id: Option<u32>,
    pub has_work_buffer: bool,
}

words! {
    /// `UCC_COLL_ARGS_FLAG_*`
    Flag { InPlace, Persistent, Count64bit, Displacements64bit, Timeout, MemMappedBuffers, SrcMemhGlobal, DstMemhGlobal }
}

/// `ucc_coll_args_t`. What is `None` is left out of its mask.
#[derive(Clone, Debug)]
pub struct Arguments {
    pub collective: Collective,
    pub flags: Vec<Flag>,
    pub root: u64,
    pub op: Option<Op>,
    /// Source and destination.
    pub sides: Vec<Side>,
    pub tag: Option<u16>,
    /// A number to which each callback with `UCC_OK` adds one.
    pub callback: Option<Variable>,
    pub access: Access,
    /// Start, stride and size.
    pub active_set: Option<(u32, i32, u32)>,
}

#[derive(Clone, Debug)]
pub struct Side {
    pub buffer: Value,
    pub extent: Extent,
    pub datatype: Datatype,
    pub memory: Memory,
}

#[derive(Clone, Debug)]
pub enum Extent {
    Count(u64),
    /// Counts and displacements.
    Arrays(Value, Value),
}

#[derive(Clone, Copy, Debug)]
pub enum Datatype {
    Predefined(Element),
    User(Variable),
}
