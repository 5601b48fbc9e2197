//! What every byte of every buffer must be, as a pure function of seed, case, rank and index.
//!
//! A [`Plan`] says who sends what to where. A [`Pattern`] says what the data is. [`Image`] joins the two, to fill and
//! check memory.

mod arguments;
mod check;
mod image;
mod inputs;
mod pattern;
mod plan;
mod scalar;
mod shape;
#[cfg(test)]
mod tests;
mod topology;

pub use arguments::Direction;
pub use image::{GUARD, Image};
pub use inputs::{Reduction, combine, user_operation};
pub use pattern::{Pattern, Tiles};
pub use plan::{Block, Content, Plan, Region, Role, Source};
pub use scalar::{Scalar, show};
pub use shape::Shape;
pub use topology::{Geometry, Neighbourhood};
