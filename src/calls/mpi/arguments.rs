//! Values that know their C type.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::marker::PhantomData;

use super::types::*;
use super::{Call, Constant, Symbol};
use crate::calls::lower::{ANSWER, Lowering};
use crate::calls::{Item, Member, Store, Value, Variable};
use crate::case::{Element, Op};
use crate::oracle::Direction;
use crate::program::TeamName;

pub(super) struct Arg<T>(Value, PhantomData<T>);

impl<T> From<Arg<T>> for Value {
    fn from(argument: Arg<T>) -> Self {
        argument.0
    }
}

impl<T> Clone for Arg<T> {
    fn clone(&self) -> Self {
        Arg(self.0.clone(), PhantomData)
    }
}

macro_rules! constants {
    ($($name:ident: $type:ty = $constant:ident,)+) => {
        $(pub(super) const $name: Arg<$type> = Arg(Value::Symbol(Symbol::Constant(Constant::$constant)), PhantomData);)+
    };
}

constants! {
    COMM_WORLD: Comm = CommWorld,
    COMM_SELF: Comm = CommSelf,
    COMM_NULL: Comm = CommNull,
    DATATYPE_NULL: Datatype = DatatypeNull,
    GROUP_EMPTY: Group = GroupEmpty,
    INFO_NULL: Info = InfoNull,
    REQUEST_NULL: Request = RequestNull,
    ERRORS_RETURN: Errhandler = ErrorsReturn,
    IN_PLACE: *mut c_void = InPlace,
    STATUS_IGNORE: *mut Status = StatusIgnore,
    ROOT: c_int = Root,
    PROC_NULL: c_int = ProcNull,
    UNDEFINED: c_int = Undefined,
    ANY_SOURCE: c_int = AnySource,
    ANY_TAG: c_int = AnyTag,
    COMM_TYPE_SHARED: c_int = CommTypeShared,
    ORDER_C: c_int = OrderC,
    ERR_TRUNCATE: c_int = ErrTruncate,
    ERR_IN_STATUS: c_int = ErrInStatus,
}

/// A type of which there are arrays.
pub(super) trait Entry: Spelt {
    const ITEM: Item;
}

pub(super) trait Integer: Entry {}

/// A type of which there are variables.
pub(super) trait Stored {
    const STORE: Store;
}

macro_rules! implement {
    ($trait:ident $name:ident: $kind:ident { $($type:ty = $value:ident),+ }) => {$(
        impl $trait for $type {
            const $name: $kind = $kind::$value;
        }
    )+};
}

implement!(Entry ITEM: Item { c_int = Int, Aint = Aint, Count = Count, Datatype = Datatype });
implement!(Stored STORE: Store {
    Comm = Teams, Request = Requests, Group = Groups, Datatype = Types, Operation = Ops, Message = Messages,
    Status = Statuses, c_int = Numbers
});
impl Integer for c_int {}
impl Integer for Aint {}
impl Integer for Count {}

fn typed<T>(value: Value) -> Arg<T> {
    Arg(value, PhantomData)
}

impl<T: Integer> Arg<T> {
    pub fn int(number: impl TryInto<i64>) -> Self {
        typed(Value::Number(number.try_into().unwrap_or(i64::MAX)))
    }
}

impl<T: Entry> Arg<*const T> {
    pub fn array(out: &mut Lowering, values: impl IntoIterator<Item = Arg<T>>) -> Self {
        typed(out.array(T::ITEM, values.into_iter().map(Value::from)))
    }
}

impl<T: Integer> Arg<*const T> {
    pub fn ints(out: &mut Lowering, values: impl IntoIterator<Item: TryInto<i64>>) -> Self {
        Arg::array(out, values.into_iter().map(Arg::int))
    }
}

impl<T> Arg<*mut T> {
    /// For a pointer that must not be followed.
    pub fn nowhere(is_rubbish: bool) -> Self {
        typed(if is_rubbish { Value::Rubbish } else { Value::Null })
    }

    pub fn constant(self) -> Arg<*const T> {
        typed(self.0)
    }
}

impl Arg<*mut c_void> {
    pub fn buffer(load: u32, direction: Direction) -> Self {
        typed(Value::Buffer(load, direction))
    }

    pub fn scratch(bytes: u64) -> Self {
        typed(Value::Scratch(bytes))
    }

    pub fn untyped(variable: Variable) -> Self {
        typed(Value::PointerTo(variable))
    }
}

pub(super) fn address(load: u32, direction: Direction) -> Arg<Aint> {
    typed(Value::Address(load, direction))
}

pub(super) fn text(text: &'static CStr) -> Arg<*const c_char> {
    typed(Value::Text(text))
}

pub(super) fn predefined(element: Element) -> Arg<Datatype> {
    typed(Value::Symbol(Symbol::Type(element)))
}

pub(super) fn predefined_op(op: Op) -> Arg<Operation> {
    typed(Value::Symbol(Symbol::Op(op)))
}

pub(super) fn user_function(op: Op, element: Element, wide_extent: u64) -> Arg<*mut UserFunction> {
    typed(Value::Symbol(Symbol::Function(op, element, wide_extent)))
}

pub(super) fn comm(name: TeamName) -> Arg<Comm> {
    match name {
        TeamName::World => COMM_WORLD,
        TeamName::Alone => COMM_SELF,
        TeamName::Made(_) => Place::of_team(name).get(),
    }
}

/// A variable, or the first of several.
pub(super) struct Place<T>(pub Variable, PhantomData<T>);

impl<T: Stored> Place<T> {
    fn at(index: u32) -> Self {
        Place(Variable { store: T::STORE, index }, PhantomData)
    }

    pub fn fresh(out: &mut Lowering) -> Self {
        Place::several(out, 1)
    }

    pub fn several(out: &mut Lowering, count: u32) -> Self {
        Place::at(out.fresh(T::STORE, count).index)
    }

    pub fn plus(&self, offset: u32) -> Self {
        Place::at(self.0.index + offset)
    }

    pub fn get(&self) -> Arg<T> {
        typed(Value::Variable(self.0))
    }

    pub fn pointer(&self) -> Arg<*mut T> {
        typed(Value::PointerTo(self.0))
    }
}

impl Place<c_int> {
    pub const ANSWER: Self = Place(ANSWER, PhantomData);
}

impl Place<Comm> {
    pub fn of_team(name: TeamName) -> Self {
        Place::at(name.index())
    }
}

impl Place<Request> {
    pub fn of_request(number: u32) -> Self {
        Place::at(number)
    }
}

impl Place<Status> {
    pub fn member(&self, member: Member) -> Arg<c_int> {
        typed(Value::Member(self.0, member))
    }
}

impl Call {
    pub(super) fn with<T: Spelt>(mut self, argument: Arg<T>) -> Self {
        #[cfg(all(test, feature = "real-stacks"))]
        self.signature.push(T::spelt());
        self.arguments.push(argument.into());
        self
    }
}
