//! What a call can be given.

use super::mpi::Symbol;
use crate::oracle::Direction;

/// An array of variables of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Store {
    Teams,
    Requests,
    Groups,
    Types,
    Ops,
    Messages,
    Statuses,
    Numbers,
    Addresses,
}

impl Store {
    pub const COUNT: usize = <Store as strum::VariantArray>::VARIANTS.len();
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    pub store: Store,
    pub index: u32,
}

/// Of `MPI_Status`, in the order in which all ABIs have them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Member {
    Source,
    Tag,
    Error,
}

/// The C type of an array's entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Item {
    #[strum(to_string = "int")]
    Int,
    #[strum(to_string = "MPI_Aint")]
    Aint,
    #[strum(to_string = "MPI_Count")]
    Count,
    #[strum(to_string = "MPI_Datatype")]
    Datatype,
    #[strum(to_string = "uint32_t")]
    Narrow,
    #[strum(to_string = "uint64_t")]
    Wide,
}

/// It stays until the same call is made again.
#[derive(Clone, Debug)]
pub struct Array {
    pub number: u32,
    pub item: Item,
    pub values: Vec<Value>,
}

#[derive(Clone, Debug)]
pub enum Value {
    Number(i64),
    Null,
    /// A pointer to no memory.
    Rubbish,
    Text(&'static std::ffi::CStr),
    Symbol(Symbol),
    Variable(Variable),
    PointerTo(Variable),
    Member(Variable, Member),
    /// One side of a load.
    Buffer(u32, Direction),
    /// The same as an integer.
    Address(u32, Direction),
    /// This many bytes that are the library's to use.
    Scratch(u64),
    Array(Box<Array>),
}

impl Variable {
    pub fn plus(self, offset: u32) -> Self {
        Variable { index: self.index + offset, ..self }
    }
}

impl From<Variable> for Value {
    fn from(variable: Variable) -> Self {
        Value::Variable(variable)
    }
}

impl From<u32> for Value {
    fn from(number: u32) -> Self {
        Value::Number(number.into())
    }
}
