//! The network between made nodes: a cable from each to one switch, and no route to anywhere else.

use std::fs::File;
use std::net::Ipv4Addr;
use std::os::fd::AsRawFd;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures_util::TryStreamExt;
use rtnetlink::packet_route::link::LinkFlags;
use rtnetlink::{Handle, LinkBridge, LinkUnspec, LinkVeth};

use crate::product::DEVICE_OF_A_MADE_NODE;

const NAMESPACE: &str = "/proc/self/ns/net";
const PREFIX_BITS: u8 = 16;
/// The kernel's numbers for devices. It takes a second to notice a cable whose two ends have the same.
const SWITCH: u32 = 2;
const CARD: u32 = 1000;

fn address(node: u32) -> Ipv4Addr {
    Ipv4Addr::from_bits(Ipv4Addr::new(10, 77, 0, 1).to_bits() + node)
}

pub fn hosts_file(count: u32) -> String {
    let nodes = (0..count).map(|node| format!("{} {}\n", address(node), host_name(node)));
    ["127.0.0.1 localhost\n".into()].into_iter().chain(nodes).collect()
}

/// It stays with the namespace that this process is in now.
fn connect() -> Result<Handle> {
    let (connection, handle, _) = rtnetlink::new_connection().context("cannot open a netlink socket")?;
    tokio::spawn(connection);
    Ok(handle)
}

/// Libraries pass over a device that has no carrier yet, and a switch drops what comes from one.
async fn await_carrier(handle: &Handle, name: &str) -> Result<()> {
    for _ in 0..5000 {
        let found = handle.link().get().match_name(name).execute().try_next().await?;
        if found.is_some_and(|it| it.header.flags.contains(LinkFlags::Running)) {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    bail!("the device {name} does not come up")
}

pub struct Switch {
    handle: Handle,
    /// No process is in it, so it would otherwise go, and take the cables along.
    _namespace: File,
}

impl Switch {
    pub async fn new() -> Result<Self> {
        let handle = connect()?;
        let bridge = LinkBridge::new("switch").index(SWITCH).up().build();
        handle.link().add(bridge).execute().await.context("cannot make a bridge")?;
        Ok(Switch { handle, _namespace: File::open(NAMESPACE)? })
    }

    /// Connects the namespace that this process is in now.
    pub async fn plug_in(&self, node: u32) -> Result<()> {
        let (own, namespace, port) = (connect()?, File::open(NAMESPACE)?, format!("port{node}"));
        let cable = LinkVeth::new(DEVICE_OF_A_MADE_NODE, &port).index(CARD).setns_by_fd(namespace.as_raw_fd());
        self.handle.link().add(cable.build()).execute().await.context("cannot make a veth device")?;
        self.handle.link().set(LinkUnspec::new_with_name(&port).controller(SWITCH).up().build()).execute().await?;
        own.address().add(CARD, address(node).into(), PREFIX_BITS).execute().await?;
        for device in ["lo", DEVICE_OF_A_MADE_NODE] {
            own.link().set(LinkUnspec::new_with_name(device).up().build()).execute().await?;
        }
        await_carrier(&own, DEVICE_OF_A_MADE_NODE).await?;
        await_carrier(&self.handle, &port).await
    }
}

/// That of the node with this index, from 0.
pub fn host_name(node: u32) -> String {
    format!("node{}", node + 1)
}
