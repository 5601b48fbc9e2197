//! The network settings that belong to no one product.

/// Keeps libfabric, which any MPI may stand on, on this machine.
pub(super) const LIBFABRIC_ON_ONE_HOST: &[(&str, &str)] =
    &[("FI_TCP_IFACE", "lo"), ("FI_SOCKETS_IFACE", "lo"), ("FI_UDP_IFACE", "lo"), ("PSM3_NIC", "lo")];

pub const DEVICE_OF_A_MADE_NODE: &str = "eth0";

pub(super) const LIBFABRIC_ON_MADE_NODES: &[(&str, Option<&str>)] =
    &[("FI_PROVIDER", Some("tcp")), ("FI_TCP_IFACE", None)];
