//! The stack and the conditions that a reproducer is written for.

use crate::case::{Settings, Spread, Version};
use crate::evidence::Skip;
use crate::product::Product;

/// What the program's header tells of the stack.
pub struct Origin {
    pub product: &'static Product,
    pub version: Version,
    /// Those of all libraries, in words.
    pub versions: String,
    /// Where the library is installed, with `include` and `lib` below.
    pub prefix: String,
    pub mpicc: String,
    pub mpiexec: String,
    pub spread: Spread,
    /// The names of made nodes, and the flags by which `mpiexec` puts the ranks on them.
    pub hosts: Vec<String>,
    pub placing: Vec<String>,
    /// Those that the case asks for, which the program sets itself.
    pub forced: Settings,
    /// Those of the user and of collcheck, which go on the command line.
    pub ambient: Settings,
    /// Why collcheck did not run the case to its end.
    pub skip: Option<Skip>,
    pub seed: u64,
    pub timeout_seconds: u64,
}
