//! The derived types and user operations of one call. Each type has the [`Shape`] of its element.

use super::Call;
use super::arguments::*;
use super::table::*;
use super::types::{Datatype, Operation};
use crate::calls::Act;
use crate::calls::lower::Lowering;
use crate::case::{Element, Op, Params};
use crate::oracle::{Direction, Shape};

/// The name of a predefined type after `MPI_`.
pub fn type_name(element: Element) -> String {
    let own = element.to_string().to_uppercase();
    match element {
        Element::Float32 => "FLOAT".into(),
        Element::Float64 => "DOUBLE".into(),
        Element::Float128 => "LONG_DOUBLE".into(),
        Element::Float32Complex => "C_FLOAT_COMPLEX".into(),
        Element::Float64Complex => "C_DOUBLE_COMPLEX".into(),
        Element::Float128Complex => "C_LONG_DOUBLE_COMPLEX".into(),
        Element::Bool => "C_BOOL".into(),
        Element::TwoInt => "2INT".into(),
        Element::FTwoInteger => "2INTEGER".into(),
        _ if element.is_fortran() => own["F_".len()..].into(),
        _ if element <= Element::Uint64 => own + "_T",
        _ => own,
    }
}

/// The calls that free what has been made.
#[derive(Default)]
pub(super) struct Handles(pub Vec<Act>);

fn make(out: &mut Lowering, construct: impl FnOnce(Arg<*mut Datatype>) -> Call) -> Place<Datatype> {
    let new = Place::fresh(out);
    out.push(construct(new.pointer()));
    new
}

/// A type that is made from `inner`, which is freed at once.
fn wrap(
    out: &mut Lowering,
    inner: Place<Datatype>,
    construct: impl FnOnce(Arg<Datatype>, Arg<*mut Datatype>) -> Call,
) -> Place<Datatype> {
    let outer = make(out, |new| construct(inner.get(), new));
    out.push(MPI_Type_free(inner.pointer()));
    outer
}

fn indexed(out: &mut Lowering, lengths: &[i32], at: &[i32]) -> Place<Datatype> {
    let (count, [lengths, at]) = (Arg::int(at.len()), [lengths, at].map(|it| Arg::ints(out, it.iter().copied())));
    make(out, |new| MPI_Type_indexed(count, lengths, at, predefined(Element::Int32), new))
}

fn structure(out: &mut Lowering, members: &[(i32, i64, Arg<Datatype>)]) -> Place<Datatype> {
    let (lengths, at) = (Arg::ints(out, members.iter().map(|it| it.0)), Arg::ints(out, members.iter().map(|it| it.1)));
    let types = Arg::array(out, members.iter().map(|it| it.2.clone()));
    make(out, |new| MPI_Type_create_struct(Arg::int(members.len()), lengths, at, types, new))
}

impl Handles {
    /// The load and the direction matter only to a type of absolute addresses.
    pub fn datatype(&mut self, out: &mut Lowering, shape: &Shape, load: u32, direction: Direction) -> Arg<Datatype> {
        use Element::*;
        let (word, int) = (|| predefined(Int32), |number: i32| Arg::int(number));
        let resize = |inner, extent: usize, new| MPI_Type_create_resized(inner, Arg::int(0), Arg::int(extent), new);
        let made = match shape.element {
            Contiguous => make(out, |new| MPI_Type_contiguous(int(3), word(), new)),
            Vector => make(out, |new| MPI_Type_vector(int(2), int(2), int(3), word(), new)),
            Indexed => indexed(out, &[1, 2], &[3, 0]),
            LowerBound => indexed(out, &[2], &[2]),
            NegativeBound => indexed(out, &[1, 1], &[-2, 0]),
            // Its extent is 24 through the alignment of the 64-bit member.
            Struct => structure(out, &[(1, 0, word()), (1, 8, predefined(Int64)), (4, 16, predefined(Uint8))]),
            Padded | Wide => make(out, |new| resize(word(), shape.extent, new)),
            Absolute => {
                let (one, at) = (Arg::ints(out, [1]), Arg::array(out, [address(load, direction)]));
                make(out, |new| MPI_Type_create_hindexed(int(1), one, at, word(), new))
            }
            Nested => {
                let pair = indexed(out, &[1, 1], &[2, 0]);
                let padded = wrap(out, pair, |inner, new| resize(inner, 16, new));
                let copy = wrap(out, padded, MPI_Type_dup);
                wrap(out, copy, |inner, new| MPI_Type_contiguous(int(2), inner, new))
            }
            Subarray => {
                let [sizes, lengths, starts] = [3, 2, 1].map(|it| Arg::ints(out, [it; 2]));
                make(out, |new| MPI_Type_create_subarray(int(2), sizes, lengths, starts, ORDER_C, word(), new))
            }
            WithEmpty => {
                let empty = make(out, |new| MPI_Type_contiguous(int(0), word(), new));
                let whole = structure(out, &[(1, 0, word()), (0, 4, word()), (1, 4, empty.get()), (1, 8, word())]);
                out.push(MPI_Type_free(empty.pointer()));
                whole
            }
            element => return predefined(element),
        };
        self.commit(out, made)
    }

    pub fn contiguous(&mut self, out: &mut Lowering, count: u64, inner: Arg<Datatype>) -> Arg<Datatype> {
        let made = make(out, |new| MPI_Type_contiguous(Arg::int(count), inner, new));
        self.commit(out, made)
    }

    fn commit(&mut self, out: &mut Lowering, made: Place<Datatype>) -> Arg<Datatype> {
        out.push(MPI_Type_commit(made.pointer()));
        self.0.push(MPI_Type_free(made.pointer()).into());
        made.get()
    }

    pub fn operation(&mut self, out: &mut Lowering, &Params { op, element, offset, .. }: &Params) -> Arg<Operation> {
        if !op.is_user() {
            return predefined_op(op);
        }
        let (new, commutes) = (Place::fresh(out), Arg::int(u8::from(op == Op::UserSum)));
        out.push(MPI_Op_create(user_function(op, element, offset), commutes, new.pointer()));
        self.0.push(MPI_Op_free(new.pointer()).into());
        new.get()
    }
}
