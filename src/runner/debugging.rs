//! How a developer wants jobs to be watched: with their output kept or shown, under a wrapper, or stopping at a failure.

use std::path::PathBuf;

/// valgrind's factor is higher, but a time-out is already many times what a case takes.
const WRAPPED_SLOWNESS: u32 = 10;

#[derive(Clone, Debug, Default)]
pub struct Debugging {
    /// The folder that keeps all output.
    pub logs: Option<PathBuf>,
    /// Whether output is shown as it comes.
    pub echo: bool,
    /// The words that go before each worker's command.
    pub wrapper: Vec<String>,
    /// Whether a failing rank stops for a debugger.
    pub breaks: bool,
    /// How many frames of a backtrace are shown, if not all.
    pub frames: Option<usize>,
}

impl Debugging {
    pub fn is_wrapped(&self) -> bool {
        !self.wrapper.is_empty()
    }

    /// The factor on every wait for a rank.
    pub fn slowness(&self) -> u32 {
        if self.is_wrapped() { WRAPPED_SLOWNESS } else { 1 }
    }
}
