//! How MPI names or builds each element type, for the backend and the C reproducer alike.

use crate::case::{Element, Number};

/// The calls that build a derived type. They give the [`Shape`](super::Shape) of its element.
pub enum Recipe {
    Contiguous(i32),
    Vector {
        count: i32,
        length: i32,
        stride: i32,
    },
    /// Lengths and displacements, in integers.
    Indexed(&'static [i32], &'static [i32]),
    /// Lengths, displacements in bytes, and types.
    Struct(&'static [i32], &'static [i64], &'static [Element]),
    /// One integer, resized to the shape's extent.
    Resized,
    /// One integer at the buffer's own address, for use with `MPI_BOTTOM`.
    Absolute,
}

impl Recipe {
    pub fn of(element: Element) -> Option<Self> {
        use Element::*;
        Some(match element {
            Contiguous => Recipe::Contiguous(3),
            Vector => Recipe::Vector { count: 2, length: 2, stride: 3 },
            Indexed => Recipe::Indexed(&[1, 2], &[3, 0]),
            LowerBound => Recipe::Indexed(&[2], &[2]),
            NegativeBound => Recipe::Indexed(&[1, 1], &[-2, 0]),
            // Its extent is 24 through the alignment of the 64-bit member.
            Struct => Recipe::Struct(&[1, 1, 4], &[0, 8, 16], &[Int32, Int64, Uint8]),
            Padded | Wide => Recipe::Resized,
            Absolute => Recipe::Absolute,
            _ => return None,
        })
    }
}

/// The name of a predefined type after `MPI_`.
pub fn mpi_type_name(element: Element) -> String {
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
        _ if element <= Element::Uint64 && matches!(element.number(), Number::Integer { .. }) => own + "_T",
        _ => own,
    }
}
