//! The names in a call that stand for something of the library's.

use crate::case::{Element, Op, words};

words! {
    /// Each is the constant of that name, in capitals and behind `MPI_`.
    Constant {
        CommWorld, CommSelf, CommNull, DatatypeNull, GroupEmpty, InfoNull, RequestNull, ErrorsReturn,
        InPlace, StatusIgnore, Root, ProcNull, Undefined, AnySource, AnyTag, CommTypeShared, OrderC,
        ErrTruncate, ErrInStatus, ErrUnsupportedOperation,
    }
}

/// What only the loaded library can give a value to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    Constant(Constant),
    Type(Element),
    Op(Op),
    /// The function of a user operation on this type, with the extent of `wide`.
    Function(Op, Element, u64),
}
