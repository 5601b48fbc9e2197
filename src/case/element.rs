//! Element types and reduction operations.

use super::values::{Api, words};

words! {
    Element {
        Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64,
        Float32, Float64, Float128, Float32Complex, Float64Complex, Float128Complex,
        Int128, Uint128, Float16, Bfloat16,
        SignedChar, UnsignedChar, Short, UnsignedShort, Int, Unsigned, Long, UnsignedLong, LongLong,
        UnsignedLongLong, Byte, Bool, Aint, Offset, Count, TwoInt, FloatInt, DoubleInt, LongInt, ShortInt,
        Contiguous, Vector, Indexed, Struct, Padded, LowerBound, NegativeBound, Absolute, Wide,
        Nested, Subarray, WithEmpty,
        FInteger, FInteger1, FInteger2, FInteger4, FInteger8, FReal, FReal4, FReal8, FDoublePrecision, FComplex,
        FDoubleComplex, FTwoInteger,
    }

    Op {
        Sum, Prod, Max, Min, Land, Lor, Lxor, Band, Bor, Bxor, Maxloc, Minloc, Avg,
        /// A commutative user operation: the wrapping sum of 32-bit words.
        UserSum,
        /// An associative, non-commutative user operation: each word is a map `x -> ax + b` modulo 2^16.
        UserCompose,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Float {
    Half,
    Brain,
    Single,
    Double,
    /// C's `long double`.
    Long,
}

/// What an element holds. Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Integer {
        size: usize,
        signed: bool,
    },
    Bool,
    Real(Float),
    Complex(Float),
    /// A value followed by an `int`, for MINLOC and MAXLOC.
    Located(Element),
    /// This many 32-bit words, in a derived type.
    Words(usize),
}

use Element::*;

impl Float {
    pub fn size(self) -> usize {
        match self {
            Float::Half | Float::Brain => 2,
            Float::Single => 4,
            Float::Double => 8,
            Float::Long => 16,
        }
    }
}

impl Element {
    pub fn number(self) -> Number {
        let integer = |size, signed| Number::Integer { size, signed };
        match self {
            Int8 | SignedChar | FInteger1 => integer(1, true),
            Int16 | Short | FInteger2 => integer(2, true),
            Int32 | Int | FInteger | FInteger4 => integer(4, true),
            Int64 | Long | LongLong | Aint | Offset | Count | FInteger8 => integer(8, true),
            Int128 => integer(16, true),
            Uint8 | UnsignedChar | Byte => integer(1, false),
            Uint16 | UnsignedShort => integer(2, false),
            Uint32 | Unsigned => integer(4, false),
            Uint64 | UnsignedLong | UnsignedLongLong => integer(8, false),
            Uint128 => integer(16, false),
            Bool => Number::Bool,
            Float16 => Number::Real(Float::Half),
            Bfloat16 => Number::Real(Float::Brain),
            Float32 | FReal | FReal4 => Number::Real(Float::Single),
            Float64 | FReal8 | FDoublePrecision => Number::Real(Float::Double),
            Float128 => Number::Real(Float::Long),
            Float32Complex | FComplex => Number::Complex(Float::Single),
            Float64Complex | FDoubleComplex => Number::Complex(Float::Double),
            Float128Complex => Number::Complex(Float::Long),
            TwoInt | FTwoInteger => Number::Located(Int),
            FloatInt => Number::Located(Float32),
            DoubleInt => Number::Located(Float64),
            LongInt => Number::Located(Long),
            ShortInt => Number::Located(Short),
            Padded | Absolute | Wide => Number::Words(1),
            LowerBound | NegativeBound | WithEmpty => Number::Words(2),
            Contiguous | Indexed => Number::Words(3),
            Vector | Struct | Nested | Subarray => Number::Words(4),
        }
    }

    /// Bytes in one element, without the holes of a derived type.
    pub fn size(self) -> usize {
        match self.number() {
            Number::Integer { size, .. } => size,
            Number::Bool => 1,
            Number::Real(float) => float.size(),
            Number::Complex(float) => 2 * float.size(),
            Number::Located(value) => 2 * value.size().max(4),
            Number::Words(words) => 4 * words,
        }
    }

    pub fn is_derived(self) -> bool {
        matches!(self.number(), Number::Words(_))
    }

    /// A pair whose value is not as long as its `int`, which leaves a hole.
    pub fn is_padded_pair(self) -> bool {
        matches!(self.number(), Number::Located(value) if value.size() != Int.size())
    }

    /// An MPI that was built without Fortran does not have these.
    pub fn is_fortran(self) -> bool {
        self >= FInteger
    }

    pub fn exists_in(self, api: Api) -> bool {
        match api {
            Api::Ucp => self == Uint8,
            Api::Ucc => self <= Bfloat16 || self == Contiguous,
            Api::Mpi => !matches!(self, Int128 | Uint128 | Float16 | Bfloat16),
        }
    }
}

impl Op {
    pub fn is_user(self) -> bool {
        matches!(self, Op::UserSum | Op::UserCompose)
    }

    pub fn is_logical(self) -> bool {
        matches!(self, Op::Land | Op::Lor | Op::Lxor)
    }

    /// Whether the specification defines this operation on `element`, with one right result.
    pub fn is_defined_on(self, element: Element, api: Api) -> bool {
        let bitwise = matches!(self, Op::Band | Op::Bor | Op::Bxor);
        let arithmetic = matches!(self, Op::Sum | Op::Prod);
        let ordering = matches!(self, Op::Max | Op::Min);
        let average = self == Op::Avg && api == Api::Ucc;
        if self.is_user() {
            return match api {
                Api::Mpi => element == Int32 || (element.is_derived() && element != Absolute),
                _ => element.is_derived() && self == Op::UserSum,
            };
        }
        match element.number() {
            _ if element == Byte => bitwise,
            _ if matches!(element, Aint | Offset | Count) => arithmetic || ordering || bitwise,
            Number::Integer { .. } if element.is_fortran() => arithmetic || ordering || bitwise,
            Number::Integer { .. } => arithmetic || ordering || bitwise || self.is_logical(),
            Number::Bool => self.is_logical(),
            Number::Real(_) => arithmetic || ordering || average,
            Number::Complex(_) => arithmetic || average,
            Number::Located(_) => matches!(self, Op::Maxloc | Op::Minloc),
            Number::Words(_) => false,
        }
    }
}
