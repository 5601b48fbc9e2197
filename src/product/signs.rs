//! What a worker sees of a library, from which its description tells which parts there are and which are at work.

use crate::evidence::Names;

/// A library that is loaded and not started.
pub struct Survey<'a> {
    pub banner: &'a str,
    /// The names of its plugins' files, up to `.so`.
    pub plugins: &'a Names,
    /// The symbols of its own shared libraries.
    pub exports: &'a Names,
}

/// The worker's own memory. A bad address gives `None`, so a guess at a library's layout cannot crash.
pub trait Inside {
    fn symbol(&self, name: &str) -> Option<usize>;
    fn read(&self, address: usize, bytes: &mut [u8]) -> Option<()>;
}

impl dyn Inside + '_ {
    pub fn word(&self, address: usize, index: usize) -> Option<usize> {
        let mut bytes = [0; size_of::<usize>()];
        self.read(address.checked_add(index * bytes.len())?, &mut bytes).map(|()| usize::from_ne_bytes(bytes))
    }

    /// A short C string.
    pub fn text(&self, address: usize) -> Option<String> {
        let mut bytes = [0; 48];
        self.read(address, &mut bytes)?;
        Some(std::ffi::CStr::from_bytes_until_nul(&bytes).ok()?.to_str().ok()?.into())
    }
}

/// What one rank has seen since its library started.
pub struct Signs<'a> {
    pub has_peers: bool,
    /// Whether anything was sent through libucp.
    pub sent_through_ucx: bool,
    /// The transports of the endpoints on which it was.
    pub ucx_transports: Names,
    /// The providers of the fabrics that were opened in libfabric.
    pub fabrics: Names,
    /// Whether more came over TCP than a launcher has to say.
    pub received_over_tcp: bool,
    /// The names of the files that are mapped as shared memory.
    pub segments: Names,
    pub inside: &'a dyn Inside,
}

impl Signs<'_> {
    pub fn shares_segment(&self, prefixes: &[&str]) -> bool {
        self.has_peers && self.segments.iter().any(|name| prefixes.iter().any(|it| name.starts_with(it)))
    }

    /// Such as `ucx/posix`.
    pub fn beneath_ucx(&self) -> Names {
        self.ucx_transports.iter().filter(|_| self.sent_through_ucx).map(|it| format!("ucx/{it}")).collect()
    }

    /// Such as `ofi/tcp`. What follows a `;` is a helper on top of the provider.
    pub fn beneath_libfabric(&self) -> Names {
        let providers = self.fabrics.iter().filter_map(|it| it.split(';').next());
        providers.filter(|it| !it.starts_with("ofi_")).map(|it| format!("ofi/{it}")).collect()
    }
}

pub fn is_set(variable: &str, value: &str) -> bool {
    std::env::var(variable).is_ok_and(|it| it == value)
}

pub fn has_rdma_card() -> bool {
    std::fs::read_dir("/sys/class/infiniband").is_ok_and(|mut cards| cards.next().is_some())
}
