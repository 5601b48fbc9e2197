//! The derived types and user operations of one call.

use std::ffi::{c_int, c_void};
use std::sync::{Mutex, PoisonError};

use super::sys::{Aint, Datatype, Operation};
use super::{Mpi, look_up};
use crate::backend::{copy_word, read_word};
use crate::case::{Element, Op};
use crate::evidence::Step;
use crate::oracle::{Recipe, Shape, user_operation};

/// What a user operation works on. It has no argument for that, and all calls of one case share it.
static OPERANDS: Mutex<Option<(Op, Shape)>> = Mutex::new(None);

/// Handles to free once the call is over.
pub struct Handles<'m> {
    mpi: &'m Mpi,
    datatypes: Vec<Datatype>,
    operation: Option<Operation>,
}

impl<'m> Handles<'m> {
    pub fn new(mpi: &'m Mpi) -> Self {
        Handles { mpi, datatypes: Vec::new(), operation: None }
    }

    /// `buffer` matters only to a type of absolute addresses.
    pub fn datatype(&mut self, shape: &Shape, buffer: *mut c_void) -> Step<Datatype> {
        let mpi = self.mpi;
        let predefined = |element| look_up(&mpi.datatypes, element);
        let Some(recipe) = Recipe::of(shape.element) else { return predefined(shape.element) };
        let int = predefined(Element::Int32)?;
        // SAFETY: the arrays are as long as is said.
        self.commit(|new| unsafe {
            match recipe {
                Recipe::Contiguous(count) => mpi.MPI_Type_contiguous(count, int, new),
                Recipe::Vector { count, length, stride } => mpi.MPI_Type_vector(count, length, stride, int, new),
                Recipe::Indexed(lengths, at) => {
                    mpi.MPI_Type_indexed(lengths.len() as c_int, lengths.as_ptr(), at.as_ptr(), int, new)
                }
                Recipe::Struct(lengths, at, members) => {
                    let members = mpi.pack(members.iter().map(|&it| predefined(it)).collect::<Step<Vec<_>>>()?);
                    let (count, at) = (lengths.len() as c_int, at.as_ptr().cast());
                    mpi.MPI_Type_create_struct(count, lengths.as_ptr(), at, members.pointer().cast(), new)
                }
                Recipe::Resized => mpi.MPI_Type_create_resized(int, 0, shape.extent as Aint, new),
                Recipe::Absolute => mpi.MPI_Type_create_hindexed(1, &1, &(buffer as Aint), int, new),
            }
        })
    }

    pub fn contiguous(&mut self, count: c_int, inner: Datatype) -> Step<Datatype> {
        let mpi = self.mpi;
        // SAFETY: `inner` is alive.
        self.commit(|new| unsafe { mpi.MPI_Type_contiguous(count, inner, new) })
    }

    fn commit(&mut self, construct: impl FnOnce(*mut Datatype) -> Step) -> Step<Datatype> {
        let mpi = self.mpi;
        // SAFETY: the type has just been made.
        let datatype = mpi.update(mpi.make(construct)?, |it| unsafe { mpi.MPI_Type_commit(it) })?;
        self.datatypes.push(datatype);
        Ok(datatype)
    }

    pub fn operation(&mut self, op: Op, shape: &Shape) -> Step<Operation> {
        let mpi = self.mpi;
        if !op.is_user() {
            return look_up(&mpi.operations, op);
        }
        *OPERANDS.lock().unwrap_or_else(PoisonError::into_inner) = Some((op, shape.clone()));
        // SAFETY: `combine` works on the type that the call has.
        let operation = mpi.make(|new| unsafe { mpi.MPI_Op_create(combine, (op == Op::UserSum).into(), new) })?;
        Ok(*self.operation.insert(operation))
    }

    pub fn free(mut self) -> Step {
        // SAFETY: each handle is freed once.
        unsafe {
            self.datatypes.iter_mut().try_for_each(|it| self.mpi.MPI_Type_free(it))?;
            self.operation.iter_mut().try_for_each(|it| self.mpi.MPI_Op_free(it))
        }
    }
}

unsafe extern "C" fn combine(left: *mut c_void, right: *mut c_void, length: *mut c_int, _: *mut Datatype) {
    let (left, right) = (left.cast::<u32>(), right.cast::<u32>());
    let Some((op, shape)) = &*OPERANDS.lock().unwrap_or_else(PoisonError::into_inner) else { return };
    // SAFETY: MPI passes two vectors of `length` elements of the call's type, whose words lie where its shape says.
    unsafe {
        for start in (0..*length as isize).map(|element| element * shape.extent as isize) {
            for at in shape.pieces.iter().flat_map(|piece| (piece.at..piece.at + piece.len as isize).step_by(4)) {
                let (left, right) = (left.wrapping_byte_offset(start + at), right.wrapping_byte_offset(start + at));
                copy_word(right, &user_operation(*op, read_word(left), read_word(right)));
            }
        }
    }
}
