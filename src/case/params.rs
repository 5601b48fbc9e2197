//! The table of keys. Its order and defaults fix every case's name, so they never change; new keys go at the end.

use serde::{Deserialize, Serialize};

use super::values::*;
use super::{Collective, Element, Op, mix};

macro_rules! keys {
    ($($(#[$doc:meta])* $key:ident $field:ident: $type:ty = $default:expr,)+) => {
        words! { Key { $($key),+ } }

        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub struct Params { $($(#[$doc])* pub $field: $type),+ }

        impl Key {
            pub const ALL: &[Key] = &[$(Key::$key),+];
        }

        impl Params {
            pub const DEFAULT: Params = Params { $($field: $default),+ };

            pub fn get(&self, key: Key) -> Value {
                match key { $(Key::$key => self.$field.value()),+ }
            }

            pub fn set(&mut self, key: Key, text: &str) -> Result<(), String> {
                match key { $(Key::$key => self.$field = Field::read(text)?),+ }
                Ok(())
            }

            pub fn copy(&mut self, key: Key, from: &Params) {
                match key { $(Key::$key => self.$field = from.$field),+ }
            }

            /// Resets the keys that `keep` refuses. It is unrolled, since a covering design calls it millions of times.
            #[inline(always)]
            pub fn retain(mut self, keep: impl Fn(Key) -> bool) -> Params {
                $(if !keep(Key::$key) { self.$field = $default })+
                self
            }
        }
    };
}

keys! {
    Collective collective: Collective = Collective::Allreduce,
    Job job: JobKind = JobKind::Process,
    /// Ranks in the job. Zero stands for `ranks` until the case is normalised.
    World world: u32 = 0,
    Ranks ranks: u32 = 2,
    Members members: Members = Members::First,
    Via via: Via = Via::Default,
    Topology topology: Topology = Topology::Line,
    /// The first rank of an active set.
    Start start: u32 = 0,
    Stride stride: i32 = 1,
    Root root: u32 = 0,
    Form form: Form = Form::Blocking,
    Transfer transfer: Transfer = Transfer::Tag,
    Type element: Element = Element::Int32,
    Op op: Op = Op::Sum,
    /// Elements in one rank's block.
    Count count: u64 = 1,
    InPlace in_place: bool = false,
    Layout layout: Layout = Layout::Packed,
    /// The displacement of a sparse layout in elements, or the extent of the `wide` type in bytes.
    Offset offset: u64 = 0,
    /// Bits in a count argument: UCC's 64-bit arrays, MPI's `_c` calls.
    Width width: u32 = 32,
    Flat flat: Flat = Flat::None,
    Data data: Data = Data::Seeded,
    Src src: Memory = Memory::Host,
    Dst dst: Memory = Memory::Host,
    InFlight in_flight: u32 = 1,
    Repeat repeat: u32 = 1,
    /// Whether one rank arrives after the others.
    Late late: bool = false,
    Tagged tagged: bool = false,
    Callback callback: bool = false,
    Teams teams: u32 = 1,
    ThreadMode thread_mode: ThreadMode = ThreadMode::Single,
    Transport transport: Label = Label::DEFAULT,
    Component component: Label = Label::DEFAULT,
    Algorithm algorithm: Label = Label::DEFAULT,
    Tuning tuning: Tuning = Tuning::Default,
    /// Whether one-sided buffers are mapped with `ucc_mem_map`, and not when the context is made.
    Handles handles: bool = false,
    Steps steps: Steps = Steps(Label::DEFAULT),
    /// How many hosts the library sees.
    Nodes nodes: u32 = 1,
    Placement placement: Placement = Placement::Block,
    Protocols protocols: Protocols = Protocols::Default,
    Thresholds thresholds: Thresholds = Thresholds::Default,
}

impl Params {
    /// Whether names leave `key` out. Those that say what a case is about are always spelt.
    pub fn is_default(&self, key: Key) -> bool {
        match key {
            Key::Collective | Key::Ranks | Key::Transfer | Key::Type | Key::Op | Key::Count => false,
            Key::World => self.world == self.ranks,
            _ => self.get(key) == Params::DEFAULT.get(key),
        }
    }

    /// How often the data is exchanged. A persistent request is started at least three times.
    pub fn rounds(&self) -> u32 {
        if self.form == Form::Persistent { self.repeat.max(3) } else { self.repeat }
    }

    pub fn needs_gpu(&self) -> bool {
        self.src.needs_gpu() || self.dst.needs_gpu()
    }

    /// The job ranks of the team's members, in team order.
    pub fn member_ranks(&self) -> Vec<u32> {
        let mut all: Vec<u32> = (0..self.world).collect();
        match self.members {
            Members::First => {}
            Members::Last => all.rotate_right(self.ranks as usize),
            Members::Reversed => all.reverse(),
            Members::Shuffled => all.sort_by_key(|&rank| mix(u64::from(rank) + 1)),
            Members::Strided => all.sort_by_key(|rank| rank % 2),
        }
        all.truncate(self.ranks as usize);
        all
    }

    /// The job ranks of an active set, which may lie outside the job.
    pub fn active_set(&self) -> impl Iterator<Item = i64> {
        (0..i64::from(self.ranks)).map(|index| i64::from(self.start) + index * i64::from(self.stride))
    }

    /// UCC's root is a rank of the team, where `root` is a position in the active set.
    pub fn root_in_team(&self) -> i64 {
        self.active_set().nth(self.root as usize).unwrap_or(0)
    }
}
