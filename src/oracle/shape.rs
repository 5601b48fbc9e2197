//! Where the bytes of one element lie in memory.

use crate::case::Element;

/// Adjacent bytes of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    /// From the element's address.
    pub at: isize,
    pub len: usize,
    /// From the start of the element's signature.
    pub packed: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    pub element: Element,
    pub extent: usize,
    /// In address order.
    pub pieces: Vec<Piece>,
}

impl Shape {
    /// `wide_extent` matters only to the `wide` type.
    pub fn of(element: Element, wide_extent: u64) -> Self {
        let size = element.size();
        let (extent, pieces): (usize, &[(isize, usize, usize)]) = match element {
            Element::Vector => (20, &[(0, 8, 0), (12, 8, 8)]),
            Element::Indexed => (16, &[(0, 8, 4), (12, 4, 0)]),
            Element::Struct => (24, &[(0, 4, 0), (8, 12, 4)]),
            Element::Padded => (8, &[(0, 4, 0)]),
            Element::LowerBound => (8, &[(8, 8, 0)]),
            Element::NegativeBound => (12, &[(-8, 4, 0), (0, 4, 4)]),
            Element::Nested => (32, &[(0, 4, 4), (8, 4, 0), (16, 4, 12), (24, 4, 8)]),
            Element::Subarray => (36, &[(16, 8, 0), (28, 8, 8)]),
            Element::WithEmpty => (12, &[(0, 4, 0), (8, 4, 4)]),
            Element::Wide => (wide_extent as usize, &[(0, 4, 0)]),
            _ => (size, &[(0, size, 0)]),
        };
        Shape { element, extent, pieces: pieces.iter().map(|&(at, len, packed)| Piece { at, len, packed }).collect() }
    }

    /// Whether successive elements leave no hole.
    pub fn is_dense(&self) -> bool {
        self.pieces.len() == 1 && self.extent == self.element.size()
    }
}
