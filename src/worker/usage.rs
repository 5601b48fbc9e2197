//! Watches which parts of the library are at work in this process.

use std::cell::Cell;
use std::net::SocketAddr;
use std::os::fd::RawFd;

use nix::sys::socket::{SockaddrStorage, getpeername};

use super::load::{self, Loaded};
use crate::backend::{Library, OwnMemory};
use crate::evidence::{Parts, names};
use crate::product::{Product, Signs};
use crate::protocol::ADDRESS_VARIABLE;
use crate::stack::audit::Mapped;

/// A launcher's own talk over TCP stays far below this.
pub const TELLING_BYTES: usize = 32 << 10;

pub struct Usage {
    product: &'static Product,
    library: Library,
    has_peers: bool,
    received_at_start: Cell<u64>,
    sent_through_ucx: Cell<bool>,
}

impl Usage {
    pub fn new(loaded: &Loaded, world: u32) -> Self {
        let (received_at_start, sent_through_ucx) = <_>::default();
        Usage {
            product: loaded.product(),
            library: loaded.library,
            has_peers: world > 1,
            received_at_start,
            sent_through_ucx,
        }
    }

    /// Forgets the traffic with which the library has set itself up.
    pub fn begin(&self) {
        self.received_at_start.set(received_over_tcp());
        load::take_sent_through_ucx();
    }

    pub fn has_received_over_tcp(&self) -> bool {
        received_over_tcp() >= self.received_at_start.get() + TELLING_BYTES as u64
    }

    pub fn host_identity(&self) -> Option<usize> {
        (self.product.host_identity)(&OwnMemory(self.library))
    }

    pub fn so_far(&self) -> Parts {
        self.sent_through_ucx.set(load::take_sent_through_ucx() | self.sent_through_ucx.get());
        let (mapped, (ucx_transports, fabrics)) = (Mapped::of_this_process(), load::transports_and_fabrics());
        let signs = Signs {
            has_peers: self.has_peers,
            sent_through_ucx: self.sent_through_ucx.get(),
            ucx_transports,
            fabrics,
            received_over_tcp: self.has_received_over_tcp(),
            segments: mapped.segments.clone(),
            inside: &OwnMemory(self.library),
        };
        Parts { plugins: names(mapped.plugins()), ..(self.product.used)(&signs) }
    }
}

/// The bytes that this process's open connections have received, but for those to the supervisor.
pub fn received_over_tcp() -> u64 {
    let supervisor = std::env::var(ADDRESS_VARIABLE).ok().and_then(|it| it.parse::<SocketAddr>().ok());
    let is_own =
        |socket: RawFd| supervisor.is_some_and(|it| getpeername(socket) == Ok::<SockaddrStorage, _>(it.into()));
    let open = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let descriptors = open.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    descriptors.filter_map(|it| bytes_received(it).filter(|_| !is_own(it))).sum()
}

/// `None` for anything but a TCP socket.
fn bytes_received(socket: RawFd) -> Option<u64> {
    /// The front of the kernel's `tcp_info`, up to `tcpi_bytes_received`. glibc's ends before that.
    type Info = [u64; 17];
    let (mut info, mut length): (Info, _) = (Info::default(), size_of::<Info>() as libc::socklen_t);
    // SAFETY: the length is that of the buffer, and a descriptor that is no socket gets an error.
    let status =
        unsafe { libc::getsockopt(socket, libc::IPPROTO_TCP, libc::TCP_INFO, info.as_mut_ptr().cast(), &mut length) };
    info.last().copied().filter(|_| status == 0)
}
