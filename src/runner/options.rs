//! What the user has said of a stack's jobs.

use std::path::PathBuf;
use std::time::Duration;

use super::cluster::Cluster;
use super::debugging::Debugging;

#[derive(Clone, Debug)]
pub struct Options {
    pub seed: u64,
    /// How long a job may make no progress, before the allowance for its payload.
    pub timeout: Duration,
    pub memory: Option<u64>,
    pub big_count: BigCountSettings,
    /// Whether each case is timed too.
    pub is_timing: bool,
    pub mpiexec: Option<PathBuf>,
    pub cluster: Option<Cluster>,
    pub debugging: Debugging,
}

/// The variables of Open MPI's big-count tests.
#[derive(Clone, Copy, Debug)]
pub struct BigCountSettings {
    pub memory_percent: u64,
    /// By how many GiB the hosts' memory may differ.
    pub memory_diff: Option<u64>,
    /// A case's need as a multiple of its buffers, in place of collcheck's estimate of scratch space.
    pub inflation: Option<f64>,
    pub nonblocking: bool,
}
