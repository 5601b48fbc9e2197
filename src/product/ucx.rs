//! UCX.

use std::env;
use std::path::{Path, PathBuf};

use super::{DEVICE_OF_A_MADE_NODE, Installation, PLAIN, Product, Transport, Variables, pairs};
use crate::case::{Api, Spread};
use crate::evidence::Parts;

pub const UCX: Product = Product {
    name: "ucx",
    api: Api::Ucp,
    assertion: Some("worker->inprogress++ == 0"),
    libraries: &["libucm", "libucs", "libuct", "libucp"],
    plugin_folders: &["ucx"],
    plugin_prefixes: &["libuct_", "libucm_", "libucs_", "libucp_"],
    variable_prefixes: &["UCX_"],
    configuration_files,
    settings,
    on_made_nodes: &[("UCX_NET_DEVICES", Some(DEVICE_OF_A_MADE_NODE)), ("UCC_NET_DEVICES", None)],
    transport_list: Some("UCX_TLS"),
    leftovers: &["/dev/shm/ucx_shm_"],
    transport,
    used: |signs| Parts { transports: signs.ucx_transports.clone(), ..Parts::default() },
    ..PLAIN
};

fn configuration_files(prefix: &Path, home: &Path) -> Vec<PathBuf> {
    let folders = ["/etc/ucx".into(), prefix.join("etc"), prefix.join("etc/ucx"), home.into(), ".".into()];
    folders.into_iter().chain(env::var_os("UCX_CONFIG_DIR").map(PathBuf::from)).map(|it| it.join("ucx.conf")).collect()
}

fn settings(installation: &Installation) -> Variables {
    let wanted = installation.one_host && env::var_os("UCC_NET_DEVICES").is_none();
    pairs(if wanted { &[("UCX_NET_DEVICES", "lo")] } else { &[] })
}

/// Only a context can tell whether it has the transport, so the job itself checks that.
fn transport(name: &str, _: Spread) -> Option<Transport> {
    // These only copy memory, and need a transport beside them that carries messages.
    let listed = if matches!(name, "cma" | "knem") { format!("posix,{name}") } else { name.into() };
    Some(Transport {
        settings: pairs(&[("UCX_TLS", &listed)]),
        parts: Parts::default(),
        reaches_other_hosts: !["self", "posix", "sysv", "cma", "knem", "xpmem"].contains(&name),
    })
}
