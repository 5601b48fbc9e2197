//! The owner-thread monitor's shared object, which travels inside this binary. Its source is in `monitor/`.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::path::PathBuf;

use nix::sys::memfd::{MFdFlags, memfd_create};

/// What memory maps call it.
pub const NAME: &str = "collcheck-monitor";
const SHARED_OBJECT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libcollcheck_monitor.so"));

/// The shared object in a memfd, which no `noexec` mount can refuse. Other processes of the user can load it too.
pub struct MonitorFile(File);

impl MonitorFile {
    pub fn create() -> io::Result<Self> {
        let mut file = File::from(memfd_create(NAME, MFdFlags::MFD_CLOEXEC)?);
        file.write_all(SHARED_OBJECT).map(|()| MonitorFile(file))
    }

    pub fn path(&self) -> PathBuf {
        format!("/proc/{}/fd/{}", std::process::id(), self.0.as_raw_fd()).into()
    }
}
