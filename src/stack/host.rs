//! What the machine, or the container, allows a job to use.

use std::fs::read_to_string;
use std::path::Path;
use std::time::Duration;

use nix::sys::resource::{Resource, getrlimit};
use nix::unistd::{SysconfVar, sysconf};
use procfs::process::Process;
use procfs::{Current, LoadAverage, Meminfo, ProcessCGroup, SharedMemorySegments};
use serde::{Deserialize, Serialize};

pub const BOOT_ID: &str = "/proc/sys/kernel/random/boot_id";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Host {
    pub boot_id: String,
    pub cores: usize,
    pub shm_free: u64,
    /// Bytes of System V shared memory that can still be had, and the size of the largest segment.
    pub sysv_free: u64,
    pub sysv_segment: u64,
    pub open_files: u64,
    pub cgroup_limit: Option<u64>,
    /// Bytes that can be used without swapping, and within the cgroup's limit.
    pub memory_free: u64,
    pub cross_memory_attach: bool,
}

pub fn page_size() -> usize {
    sysconf(SysconfVar::PAGE_SIZE).ok().flatten().map_or(4096, |size| size as usize)
}

fn number(path: impl AsRef<Path>) -> Option<u64> {
    read_to_string(path).ok()?.trim().parse().ok()
}

/// The number after `label` in a cgroup's `memory.stat`.
fn labelled(path: impl AsRef<Path>, label: &str) -> Option<u64> {
    let text = read_to_string(path).ok()?;
    text.lines()
        .map(str::split_whitespace)
        .find_map(|mut words| (words.next()? == label).then(|| words.next()?.parse().ok())?)
}

/// Whether other programs keep every processor of the machine busy. The second look rules out those that only start.
pub fn is_crowded() -> bool {
    let processors = sysconf(SysconfVar::_NPROCESSORS_ONLN).ok().flatten();
    let looks_so = || {
        // This thread is one of them.
        let runnable = LoadAverage::current().ok().map(|it| libc::c_long::from(it.cur));
        runnable.zip(processors).is_some_and(|(runnable, processors)| runnable > processors)
    };
    looks_so() && {
        std::thread::sleep(Duration::from_millis(30));
        looks_so()
    }
}

impl Host {
    pub fn measure() -> Self {
        let shm = nix::sys::statvfs::statvfs("/dev/shm");
        let sysv_used: u64 = SharedMemorySegments::current().iter().flat_map(|all| &all.0).map(|it| it.size).sum();
        let sysv_pages = number("/proc/sys/kernel/shmall").unwrap_or(u64::MAX);
        let membership = Process::myself().and_then(|it| it.cgroups()).map(|it| it.0).unwrap_or_default();
        let cgroup = cgroup_memory(Path::new("/sys/fs/cgroup"), &membership);
        let available = Meminfo::current().ok().and_then(|it| it.mem_available).unwrap_or(u64::MAX);
        Host {
            boot_id: read_to_string(BOOT_ID).unwrap_or_default(),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            shm_free: shm.map_or(0, |it| it.blocks_available() * it.fragment_size()),
            sysv_free: sysv_pages.saturating_mul(page_size() as u64).saturating_sub(sysv_used),
            sysv_segment: number("/proc/sys/kernel/shmmax").unwrap_or(u64::MAX),
            open_files: getrlimit(Resource::RLIMIT_NOFILE).map_or(1024, |(_, hard)| hard),
            cgroup_limit: cgroup.map(|(limit, _)| limit),
            memory_free: cgroup.map_or(available, |(_, free)| free.min(available)),
            cross_memory_attach: cross_memory_attach(),
        }
    }
}

/// The tightest limit on this process's cgroup or one above it, and what is free under it. Page cache counts as free.
fn cgroup_memory(mount: &Path, membership: &[ProcessCGroup]) -> Option<(u64, u64)> {
    const UNLIMITED: u64 = 1 << 60;
    let levels = membership.iter().filter_map(|ProcessCGroup { hierarchy, controllers, pathname: path }| {
        let (root, limits, files) = match hierarchy {
            // Above `memory.high` the kernel does not kill a job but throttles it, which would look like a hang.
            0 => (
                mount.to_path_buf(),
                &["memory.max", "memory.high"][..],
                ["memory.current", "inactive_file", "active_file"],
            ),
            _ if controllers.iter().any(|it| it == "memory") => (
                mount.join("memory"),
                &["memory.limit_in_bytes"][..],
                ["memory.usage_in_bytes", "total_inactive_file", "total_active_file"],
            ),
            _ => return None,
        };
        Some(Path::new(path.trim_start_matches('/')).ancestors().map(move |level| (root.join(level), limits, files)))
    });
    let limits = levels.flatten().filter_map(|(folder, limits, [usage, cache @ ..])| {
        let limit =
            limits.iter().filter_map(|name| number(folder.join(name))).min().filter(|&limit| limit < UNLIMITED)?;
        let cache: u64 = cache.iter().filter_map(|label| labelled(folder.join("memory.stat"), label)).sum();
        Some((limit, limit.saturating_sub(number(folder.join(usage)).unwrap_or(0).saturating_sub(cache))))
    });
    limits.min_by_key(|&(_, free)| free)
}

/// Whether one rank may read another's memory: neither seccomp nor Yama forbids `process_vm_readv`.
fn cross_memory_attach() -> bool {
    use nix::sys::uio::{RemoteIoVec, process_vm_readv};
    let (source, mut copy) = ([1u8], [0u8]);
    let remote = [RemoteIoVec { base: source.as_ptr() as usize, len: 1 }];
    process_vm_readv(nix::unistd::getpid(), &mut [std::io::IoSliceMut::new(&mut copy)], &remote).is_ok()
        && number("/proc/sys/kernel/yama/ptrace_scope").is_none_or(|scope| scope <= 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn measure(membership: &str, files: &[(&str, &str)]) -> Option<(u64, u64)> {
        let mount = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = mount.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        cgroup_memory(
            mount.path(),
            &<procfs::ProcessCGroups as procfs::FromRead>::from_read(membership.as_bytes()).unwrap().0,
        )
    }

    #[test]
    fn a_version_2_limit_on_a_parent_applies_and_page_cache_is_free() {
        let files = [
            ("a/b/memory.max", "max\n"),
            ("a/memory.max", "1000\n"),
            ("a/memory.current", "400\n"),
            ("a/memory.stat", "inactive_file 100\n"),
        ];
        assert_eq!(measure("0::/a/b\n", &files), Some((1000, 700)));
    }

    #[test]
    fn the_lower_of_the_throttling_and_the_killing_limit_applies() {
        let with = |max, high| {
            measure("0::/a\n", &[("a/memory.max", max), ("a/memory.high", high), ("a/memory.current", "100\n")])
        };
        assert_eq!([with("max\n", "600\n"), with("900\n", "600\n"), with("600\n", "900\n")], [Some((600, 500)); 3]);
        assert_eq!(with("max\n", "max\n"), None);
    }

    #[test]
    fn a_version_1_container_sees_its_limit_at_the_mount() {
        let files = [("memory/memory.limit_in_bytes", "2048\n"), ("memory/memory.usage_in_bytes", "48\n")];
        assert_eq!(measure("4:memory:/libpod/abc\n0::/\n", &files), Some((2048, 2000)));
        assert_eq!(measure("4:memory:/\n", &[("memory/memory.limit_in_bytes", "9223372036854771712\n")]), None);
    }
}
