//! UCX.

use std::env;
use std::path::{Path, PathBuf};

use super::description::{PLAIN, pairs};
use super::{DEVICE_OF_A_MADE_NODE, Installation, Product, Transport, Variables};
use crate::case::{Api, Kind, Params, Protocols, Settings, Spread, Thresholds, Version};
use crate::evidence::Parts;
use crate::program::ucp::{self, Verb};

pub const UCX: Product = Product {
    name: "ucx",
    api: Api::Ucp,
    assertion: Some("worker->inprogress++ == 0"),
    build_teller: Some(("ucx_info", "-v", &["# Git", "# UCT version", "# Configured", "# configured"])),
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
    lacks,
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
        reaches_other_hosts: !ucp::WITHIN_A_HOST.contains(&name),
    })
}

fn lacks(version: Version, kind: Kind, params: &Params) -> Option<String> {
    if params.protocols == Protocols::V2 && version < Version(1, 16, 0) {
        return Some("the second version of the protocols is experimental before UCX 1.16".into());
    }
    let steps = &ucp::script(kind, params).ok()?.steps;
    let is_rma = steps.iter().any(|it| matches!(it.verb, Verb::Put | Verb::Get));
    if params.protocols == Protocols::V1 && is_rma && version >= Version(1, 22, 0) {
        return Some("the first version of the protocols has no put and get from UCX 1.22 on".into());
    }
    let (step, (word, first)) = steps.iter().find_map(|it| Some((it.verb, it.newer_than(version)?)))?;
    Some(format!("ucp.h has `{step} {word}` from {}.{} on", first.0, first.1))
}

/// What the keys and the steps of a case of UCX alone ask for.
pub fn settings_of_case(kind: Kind, params: &Params, steps: &[ucp::Step]) -> Settings {
    let protocols: &[_] = match params.protocols {
        Protocols::Default => &[],
        Protocols::V1 => &[("UCX_PROTO_ENABLE", "n")],
        Protocols::V2 => &[("UCX_PROTO_ENABLE", "y")],
    };
    let thresholds: &[_] = match params.thresholds {
        Thresholds::Default => &[],
        Thresholds::Low => &[("UCX_ZCOPY_THRESH", "200"), ("UCX_RNDV_THRESH", "1000")],
        Thresholds::Copy => &[("UCX_ZCOPY_THRESH", "inf"), ("UCX_RNDV_THRESH", "inf")],
        Thresholds::ZeroCopy => &[("UCX_ZCOPY_THRESH", "1"), ("UCX_RNDV_THRESH", "inf")],
        Thresholds::Rendezvous => &[("UCX_RNDV_THRESH", "0")],
        Thresholds::Get => &[("UCX_RNDV_THRESH", "1000"), ("UCX_RNDV_SCHEME", "get_zcopy")],
        Thresholds::Put => &[("UCX_RNDV_THRESH", "1000"), ("UCX_RNDV_SCHEME", "put_zcopy")],
    };
    let has = |verb| kind == Kind::Program && steps.iter().any(|step| step.verb == verb);
    // Shared memory serves a watched endpoint only when told to, and looks for a dead peer every 20 s.
    let watching = has(Verb::Worker).then_some(("UCX_MM_ERROR_HANDLING", "y"));
    let looking = has(Verb::Die).then_some(("UCX_KEEPALIVE_INTERVAL", "20ms"));
    let all = [protocols, thresholds, watching.as_slice(), looking.as_slice()].concat();
    all.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}
