//! The places where a job can run.

use std::net::{IpAddr, ToSocketAddrs, UdpSocket};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Launcher {
    Mpiexec,
    Srun,
}

/// The machines that ranks are spread over.
#[derive(Clone, Debug)]
pub struct Cluster {
    /// Empty where the launcher takes them from the allocation.
    pub hosts: Vec<String>,
    /// The same, or those of the allocation as far as they are known.
    pub named: Vec<String>,
    pub size: u32,
    pub launcher: Launcher,
    /// The address of this machine that the hosts can reach.
    pub interface: IpAddr,
}

impl Cluster {
    /// The address from which this machine would reach `host`. Connecting a UDP socket sends nothing.
    pub fn interface_towards(host: &str) -> Option<IpAddr> {
        let target = (host, 9).to_socket_addrs().ok()?.min_by_key(|it| it.is_ipv6())?;
        let socket = UdpSocket::bind(if target.is_ipv4() { "0.0.0.0:0" } else { "[::]:0" }).ok()?;
        socket.connect(target).and_then(|()| socket.local_addr()).ok().map(|it| it.ip())
    }
}

#[derive(Clone, Copy)]
pub enum Venue<'a> {
    Here,
    MadeNodes,
    Cluster(&'a Cluster),
}

impl<'a> Venue<'a> {
    pub fn cluster(self) -> Option<&'a Cluster> {
        if let Venue::Cluster(cluster) = self { Some(cluster) } else { None }
    }
}
