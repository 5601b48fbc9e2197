//! The values that keys take, and how they are read and spelt.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

/// A value of any key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Number(i64),
    Flag(bool),
    Word(&'static str),
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Value::Number(number) if number < 0 => write!(out, "m{}", number.unsigned_abs()),
            Value::Number(number) => number.fmt(out),
            Value::Flag(flag) => flag.fmt(out),
            Value::Word(word) => out.write_str(word),
        }
    }
}

impl From<Value> for serde_json::Value {
    fn from(value: Value) -> Self {
        match value {
            Value::Number(number) => number.into(),
            Value::Flag(flag) => flag.into(),
            Value::Word(word) => word.into(),
        }
    }
}

/// The type of one key.
pub trait Field: Copy {
    fn read(text: &str) -> Result<Self, String>;
    fn value(self) -> Value;
}

/// Declares an enum whose variants are spelt in snake case everywhere, and read in any letter case.
macro_rules! words {
    ($($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),+ $(,)? })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::IntoStaticStr, strum::EnumString, strum::VariantNames, strum::VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case", ascii_case_insensitive)]
        pub enum $name { $($(#[$variant_doc])* $variant),+ }

        impl $crate::case::Field for $name {
            fn read(text: &str) -> Result<Self, String> {
                let choices = <Self as strum::VariantNames>::VARIANTS.iter().copied();
                text.parse().map_err(|_| format!("`{text}` is unknown; {}", $crate::case::suggest(text, choices)))
            }

            fn value(self) -> $crate::case::Value {
                $crate::case::Value::Word(self.into())
            }
        }
    )+};
}
pub(crate) use words;

words! {
    Api { Ucp, Ucc, Mpi }

    /// The processors that collcheck builds for, as Debian's library folders spell them.
    Architecture { X86_64, Aarch64, Powerpc64le, Riscv64 }

    JobKind { Process, Threads }

    Form { Blocking, Nonblocking, Persistent }

    /// Which of the job's ranks form the team, and in what order.
    Members { First, Last, Reversed, Shuffled, Strided }

    /// Which rank is on which node.
    Placement {
        /// In runs of one length, as far as that goes.
        Block,
        /// In turn.
        Cyclic,
        /// In runs that grow from one rank, with the rest on the last node.
        Uneven,
    }

    /// The call that makes the team.
    Via { Default, Dup, Split, Create, Inter, EpMap }

    Topology { Line, Ring, Grid, Torus, Graph, DistGraph, Cycle }

    /// The sizes and places of the blocks of a `v` or `w` collective.
    Layout {
        Packed,
        Gaps,
        Reversed,
        Uneven,
        /// Uneven, and every third block has no element.
        Empty,
        /// One block has `count` elements and the others one.
        Single,
        /// The last block lies `offset` elements into the buffer.
        Sparse,
    }

    /// Where a derived type is replaced by plain integers of the same signature.
    Flat { None, Send, Recv, OddRanks }

    Data { Seeded, Cancel, Subnormal }

    Memory { Host, Heap, Shared, File, Huge, Misaligned, ReadOnly, PageEnd, Cuda, Managed, Pinned }

    Tuning { Default, Radix2, Radix3, Radix7, FewFragments, ManyFragments }

    ThreadMode { Single, Funneled, Serialized, Multiple }

    Transfer { Tag, Am, Put, Get }

    /// Which of UCX's two generations of protocols sends the data.
    Protocols { Default, V1, V2 }

    /// Where UCX changes from one protocol to the next.
    Thresholds {
        Default,
        /// Zero copy from 200 bytes, and rendezvous from 1000.
        Low,
        /// Every size goes this way, as far as the transport allows.
        Copy, ZeroCopy, Rendezvous,
        /// Rendezvous from 1000 bytes, with this scheme.
        Get, Put,
    }

    /// From the slightest to the one that explains most.
    FailureKind { Leak, WrongResult, OutOfBounds, Crash, Hang, ErrorStatus, Contract, Load, Version, OwnerThread }
}

impl Api {
    pub const ALL: [Api; 3] = [Api::Ucp, Api::Ucc, Api::Mpi];

    /// What flags and reports call its library.
    pub fn role(self) -> &'static str {
        if self == Api::Ucp { "ucx" } else { self.into() }
    }
}

impl Memory {
    pub fn needs_gpu(self) -> bool {
        matches!(self, Memory::Cuda | Memory::Managed | Memory::Pinned)
    }

    /// The memory type that a library is told of.
    pub fn class(self) -> Memory {
        if matches!(self, Memory::Cuda | Memory::Managed) { self } else { Memory::Host }
    }
}

/// Reads a size such as `1023`, `16Ki`, `6G` or `2Gi+1`.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let invalid = || format!("`{text}` is not a whole number such as 1023, 16Ki or 2Gi+1");
    let (base, change) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
    let fraction_without_unit = base.contains('.') && !base.ends_with(char::is_alphabetic);
    let base = parse_size::parse_size(base.trim()).ok().filter(|_| !fraction_without_unit).ok_or_else(invalid)?;
    let change = if change.is_empty() { Ok(0) } else { change.replace(' ', "").parse() }.map_err(|_| invalid())?;
    base.checked_add_signed(change).filter(|&size| i64::try_from(size).is_ok()).ok_or_else(invalid)
}

/// A number of bytes for people to read.
pub fn human_size(bytes: u64) -> String {
    if bytes >= 1 << 30 {
        format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30))
    } else {
        format!("{} MiB", bytes.div_ceil(1 << 20))
    }
}

impl Field for u64 {
    fn read(text: &str) -> Result<Self, String> {
        parse_size(text)
    }

    fn value(self) -> Value {
        Value::Number(self as i64)
    }
}

impl Field for u32 {
    fn read(text: &str) -> Result<Self, String> {
        parse_size(text)?.try_into().map_err(|_| format!("`{text}` is too large"))
    }

    fn value(self) -> Value {
        Value::Number(self.into())
    }
}

impl Field for i32 {
    fn read(text: &str) -> Result<Self, String> {
        text.replacen(['m', 'M'], "-", 1).parse().map_err(|_| format!("`{text}` is not an integer such as 2 or m1"))
    }

    fn value(self) -> Value {
        Value::Number(self.into())
    }
}

impl Field for bool {
    fn read(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Ok(true),
            "false" | "no" | "off" => Ok(false),
            _ => Err(format!("`{text}` is neither true nor false")),
        }
    }

    fn value(self) -> Value {
        Value::Flag(self)
    }
}

const MAX_STEPS_TEXT: usize = 4000;

/// A library's own name for something or a program's steps, interned so that parameters stay small and `Copy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Label(&'static str);

impl Label {
    pub const DEFAULT: Label = Label("default");

    /// Spells `name` as case names allow: `tl/ucp` becomes `tl_ucp`.
    pub fn new(name: &str) -> Self {
        static INTERNED: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
        let name = name.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_");
        let mut interned = INTERNED.lock().unwrap_or_else(PoisonError::into_inner);
        let name = interned.get(name.as_str()).copied().unwrap_or_else(|| name.leak());
        interned.insert(name);
        Label(name)
    }

    /// A program's notation, which takes spaces for `_` and may have them round each `.`.
    pub fn of_steps(text: &str) -> Result<Self, String> {
        if text.len() > MAX_STEPS_TEXT {
            return Err(format!("a program is over the limit of {MAX_STEPS_TEXT} characters"));
        }
        if let Some(odd) = text.chars().find(|&c| !c.is_ascii_alphanumeric() && !c.is_whitespace() && !"_.".contains(c))
        {
            return Err(format!(
                "a program has only letters, digits, spaces, `_` and `.`, and no `{}`",
                odd.escape_debug()
            ));
        }
        let steps = text.split('.').map(|step| Vec::from_iter(step.split_whitespace()).join("_"));
        Ok(Label::new(&Vec::from_iter(steps.filter(|step| !step.is_empty())).join(".")))
    }

    pub fn as_str(self) -> &'static str {
        self.0
    }

    pub fn is_set(self) -> bool {
        self != Self::DEFAULT
    }
}

impl fmt::Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.0)
    }
}

impl<'de> Deserialize<'de> for Label {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input).map(|name| Label::new(&name))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Steps(pub Label);

impl Field for Steps {
    fn read(text: &str) -> Result<Self, String> {
        Label::of_steps(text).map(Steps)
    }

    fn value(self) -> Value {
        self.0.value()
    }
}

impl Field for Label {
    fn read(text: &str) -> Result<Self, String> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || "_./-".contains(c);
        if (1..=80).contains(&text.len()) && text.chars().all(allowed) {
            Ok(Label::new(text))
        } else {
            Err(format!("`{text}` is not a name of up to 80 letters, digits, `_` and `.`"))
        }
    }

    fn value(self) -> Value {
        Value::Word(self.0)
    }
}
