//! The functions of user operations.

use std::ffi::{c_int, c_void};
use std::sync::{Mutex, PoisonError};

use crate::backend::{copy_word, read_word};
use crate::case::{Element, Op};
use crate::oracle::{Shape, user_operation};

type Function = unsafe extern "C" fn(*mut c_void, *mut c_void, *mut c_int, *mut c_void);

/// A function has no argument that tells what it works on, so there is one for each operation and type.
static OPERANDS: Mutex<Vec<(Op, Shape)>> = Mutex::new(Vec::new());

macro_rules! functions {
    ($($slot:literal)+) => { &[$(combine::<$slot>),+] };
}

const FUNCTIONS: &[Function] =
    functions!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);

/// Its address. `None` once there are more types than functions.
pub fn function(op: Op, element: Element, wide_extent: u64) -> Option<usize> {
    let mut operands = OPERANDS.lock().unwrap_or_else(PoisonError::into_inner);
    let own = (op, Shape::of(element, wide_extent));
    let slot = operands.iter().position(|it| (it.0, it.1.element) == (op, element)).unwrap_or(operands.len());
    if slot < operands.len() {
        operands[slot] = own
    } else {
        operands.push(own)
    }
    FUNCTIONS.get(slot).map(|&function| function as usize)
}

unsafe extern "C" fn combine<const SLOT: usize>(
    left: *mut c_void,
    right: *mut c_void,
    length: *mut c_int,
    _: *mut c_void,
) {
    // SAFETY: MPI passes two vectors of `length` elements of the call's type.
    unsafe { combine_vectors(SLOT, left.cast(), right.cast(), *length) }
}

/// # Safety
/// Both vectors have `length` elements, whose words lie where the slot's shape says.
unsafe fn combine_vectors(slot: usize, left: *mut u32, right: *mut u32, length: c_int) {
    let operands = OPERANDS.lock().unwrap_or_else(PoisonError::into_inner);
    let Some((op, shape)) = operands.get(slot) else { return };
    for start in (0..length as isize).map(|element| element * shape.extent as isize) {
        for at in shape.pieces.iter().flat_map(|piece| (piece.at..piece.at + piece.len as isize).step_by(4)) {
            let (left, right) = (left.wrapping_byte_offset(start + at), right.wrapping_byte_offset(start + at));
            // SAFETY: the caller answers for the vectors.
            unsafe { copy_word(right, &user_operation(*op, read_word(left), read_word(right))) };
        }
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;
    use crate::case::Api;

    #[test]
    fn each_user_operation_has_a_function_of_its_own_for_each_type() {
        let pairs =
            Element::VARIANTS.iter().flat_map(|&element| [Op::UserSum, Op::UserCompose].map(|op| (op, element)));
        let defined = Vec::from_iter(pairs.filter(|(op, element)| op.is_defined_on(*element, Api::Mpi)));
        let functions = std::collections::BTreeSet::from_iter(defined.iter().filter_map(|it| function(it.0, it.1, 8)));
        assert_eq!(functions.len(), defined.len());
    }
}
