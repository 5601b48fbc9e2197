//! The derived types and user operations of one call.

use std::ffi::{c_int, c_void};
use std::sync::{Mutex, PoisonError};

use super::sys::Word;
use super::{Mpi, by_address};
use crate::backend::{copy_word, read_word};
use crate::case::{Element, Op};
use crate::evidence::Step;
use crate::oracle::{Recipe, Shape, mpi_type_name, user_operation};

/// What a user operation works on. It has no argument for that, and all calls of one case share it.
static OPERANDS: Mutex<Option<(Op, Shape)>> = Mutex::new(None);

/// Handles to free once the call is over, each with the function that does it.
pub struct Handles<'m> {
    mpi: &'m Mpi,
    owned: Vec<(&'static str, Word)>,
}

impl<'m> Handles<'m> {
    pub fn new(mpi: &'m Mpi) -> Self {
        Handles { mpi, owned: Vec::new() }
    }

    /// `buffer` matters only to a type of absolute addresses.
    pub fn datatype(&mut self, shape: &Shape, buffer: Word) -> Step<Word> {
        let mpi = self.mpi;
        let predefined = |element| mpi.constant(&mpi_type_name(element));
        let Some(recipe) = Recipe::of(shape.element) else { return Ok(predefined(shape.element)) };
        let int = predefined(Element::Int32);
        match recipe {
            Recipe::Contiguous(count) => self.contiguous(count as Word, int),
            Recipe::Vector { count, length, stride } => {
                self.commit("MPI_Type_vector", &[count as Word, length as Word, stride as Word, int])
            }
            Recipe::Indexed(lengths, at) => {
                self.commit("MPI_Type_indexed", &[lengths.len() as Word, by_address(lengths), by_address(at), int])
            }
            Recipe::Struct(lengths, at, members) => {
                let types = mpi.handles(members.iter().map(|&member| predefined(member)));
                self.commit(
                    "MPI_Type_create_struct",
                    &[lengths.len() as Word, by_address(lengths), by_address(at), types.pointer() as Word],
                )
            }
            Recipe::Resized => self.commit("MPI_Type_create_resized", &[int, 0, shape.extent as Word]),
            Recipe::Absolute => {
                self.commit("MPI_Type_create_hindexed", &[1, by_address::<c_int>(&1), by_address(&buffer), int])
            }
        }
    }

    pub fn contiguous(&mut self, count: Word, inner: Word) -> Step<Word> {
        self.commit("MPI_Type_contiguous", &[count, inner])
    }

    fn commit(&mut self, constructor: &str, arguments: &[Word]) -> Step<Word> {
        // SAFETY: the callers above pass each constructor's arguments, with arrays as long as they say.
        let datatype = unsafe {
            self.mpi.call_with_handle("MPI_Type_commit", &[], self.mpi.call_with_handle(constructor, arguments, 0)?)?
        };
        self.owned.push(("MPI_Type_free", datatype));
        Ok(datatype)
    }

    pub fn operation(&mut self, op: Op, shape: &Shape) -> Step<Word> {
        if !op.is_user() {
            return Ok(self.mpi.constant(&op.to_string().to_uppercase()));
        }
        *OPERANDS.lock().unwrap_or_else(PoisonError::into_inner) = Some((op, shape.clone()));
        // SAFETY: `combine` is an MPI_User_function.
        let handle = unsafe {
            self.mpi.call_with_handle(
                "MPI_Op_create",
                &[combine as *const () as Word, (op == Op::UserSum).into()],
                0,
            )?
        };
        self.owned.push(("MPI_Op_free", handle));
        Ok(handle)
    }

    pub fn free(self) -> Step {
        // SAFETY: each handle is freed once, by its own function.
        self.owned
            .iter()
            .try_for_each(|&(function, handle)| unsafe { self.mpi.call_with_handle(function, &[], handle) }.map(drop))
    }
}

unsafe extern "C" fn combine(left: *const u32, right: *mut u32, length: *const c_int, _datatype: *const c_void) {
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
