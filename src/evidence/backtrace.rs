//! Where threads were.

/// One call in a backtrace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub file: String,
    pub function: Option<String>,
    /// From the start of the function, or else of the file.
    pub offset: u64,
}

impl Frame {
    pub fn is_in_glibc(&self) -> bool {
        ["/libc.so", "/libpthread.so"].iter().any(|it| self.file.contains(it))
    }
}

/// One that several threads may share.
#[derive(Clone, Debug, PartialEq)]
pub struct Backtrace {
    /// It has none if it is that of a library's own thread, among ranks that are threads.
    pub ranks: Vec<u32>,
    /// The innermost first, and without collcheck's own.
    pub frames: Vec<Frame>,
}
