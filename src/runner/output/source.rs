//! Where a line of output comes from.

/// A stream, with the number of its process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Worker(u32),
    Backtraces(u32),
    Wrapper(u32),
    Launcher,
}
