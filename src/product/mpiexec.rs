//! How a launcher is told where the ranks go.

use crate::case::{Placement, Spread};

/// A family of launchers.
pub struct Mpiexec {
    /// Its name on Debian, which keeps two MPIs in one prefix.
    pub suffixed: &'static str,
    /// The files that its names are links to.
    pub programs: &'static [&'static str],
    /// The flags that deal the ranks out to the hosts in turn.
    pub in_turn: &'static [&'static str],
    /// Those that fill one host after another, if a host's name can have its number of ranks behind it.
    pub in_order: Option<&'static [&'static str]>,
    pub hosts_flag: &'static str,
    /// The flag that carries a variable to the other hosts, if they do not all go along.
    pub export_flag: Option<&'static str>,
    /// What its library needs of `srun --mpi`.
    pub slurm_plugin: &'static str,
}

impl Mpiexec {
    /// The flags that put the ranks on the first of `hosts`.
    pub fn placing(&self, spread: Spread, hosts: &[String]) -> Vec<String> {
        let sized = || hosts.iter().zip(spread.sizes());
        let (flags, hosts): (_, Vec<String>) = match self.in_order {
            _ if spread.placement == Placement::Cyclic => (self.in_turn, sized().map(|(it, _)| it.clone()).collect()),
            Some(flags) => (flags, sized().map(|(host, size)| format!("{host}:{size}")).collect()),
            None => (self.in_turn, sized().flat_map(|(host, size)| vec![host.clone(); size as usize]).collect()),
        };
        let hosts = hosts.join(",");
        flags.iter().chain(&[self.hosts_flag, &hosts]).map(|&it| it.into()).collect()
    }
}
