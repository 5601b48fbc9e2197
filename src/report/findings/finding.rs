//! The failures of one cause.

use crate::report::event::Outcome;

pub struct Finding {
    pub outcome: Outcome,
    /// Whether it fails the run.
    pub fails: bool,
    /// What went wrong, where, and what separates those cases from the passing ones.
    pub headline: String,
    /// The first line of the example's message, where the headline alone says too little.
    pub(super) quote: Option<String>,
    /// How many cases fail, and how many like them pass.
    pub extent: String,
    /// Among the digest's entries, as is `example`.
    pub cases: Vec<usize>,
    /// The smallest.
    pub example: usize,
}
