//! Tells a fault of the machine from one of the stack, at the moment when a job fails.

use std::cell::Cell;
use std::time::{Duration, Instant};

use nix::errno::Errno;

use super::budget::SHM_RESERVE;
use super::cluster::Cluster;
use crate::evidence::Trouble;
use crate::protocol::SHM;

/// Room for a launcher's session files.
const TEMPORARY_BYTES: i64 = 8 << 20;

/// Jobs do not fill a /dev/shm with more room than this between two ticks.
const ROOMY: u64 = 1 << 30;
const CLOSE_WATCH: Duration = Duration::from_millis(2);

pub struct Machine {
    is_roomy: bool,
    /// When /dev/shm was last seen to be short, and what was free.
    shortage: Cell<Option<(Instant, u64)>>,
}

impl Machine {
    pub fn new(shm_free: u64) -> Self {
        Machine { is_roomy: shm_free > ROOMY, shortage: Cell::new(None) }
    }

    /// Never ends. Ranks that start can fill a small /dev/shm, fail and free it again within a few milliseconds.
    pub async fn watch_closely(&self) {
        if self.is_roomy {
            return std::future::pending().await;
        }
        loop {
            self.watch();
            tokio::time::sleep(CLOSE_WATCH).await;
        }
    }

    pub fn watch(&self) {
        let free = nix::sys::statvfs::statvfs(SHM).map(|it| it.blocks_available() * it.fragment_size());
        if let Some(free) = free.ok().filter(|&free| free < SHM_RESERVE) {
            self.shortage.set(Some((Instant::now(), free)));
        }
    }

    /// Any work can need more of /dev/shm.
    pub fn trouble_since(&self, began: Instant) -> Option<Trouble> {
        self.watch();
        self.shortage.get().filter(|(when, _)| *when >= began).map(|(_, free)| Trouble::SharedMemoryFull { free })
    }
}

/// What a library needs only in order to start.
pub fn trouble_at_start(has_launcher: bool) -> Option<Trouble> {
    let path = std::env::temp_dir();
    let write =
        || tempfile::tempfile_in(&path).and_then(|file| Ok(nix::fcntl::posix_fallocate(file, 0, TEMPORARY_BYTES)?));
    let unwritable = has_launcher.then(write).and_then(Result::err).map(|error| error.kind().to_string());
    let loopback = || Cluster::interface_towards("127.0.0.1").is_none().then_some(Trouble::LoopbackDown);
    unwritable.map(|error| Trouble::TemporaryFolder { path, error }).or_else(loopback)
}

/// Whether it was a limit of the system that kept the supervisor from launching a job.
pub fn refusal(error: &anyhow::Error) -> Option<Trouble> {
    let number = Errno::from_raw(error.downcast_ref::<std::io::Error>()?.raw_os_error()?);
    let is_limit = matches!(number, Errno::EMFILE | Errno::ENFILE | Errno::EAGAIN | Errno::ENOMEM);
    is_limit.then(|| Trouble::Refused { error: format!("{error:#}") })
}
