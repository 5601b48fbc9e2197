//! Where the ranks of a job run: on this machine, on nodes that are made on it, or on other machines.

use std::process::Command;

use super::cluster::{Launcher, Venue};
use super::launch::worker_program;
use super::site::Site;
use super::slurm;
use super::spec::JobSpec;
use crate::case::{JobKind, Placement, Settings, Spread};
use crate::evidence::Skip;
use crate::product;
use crate::protocol::Purpose;

/// The one sure way to know is to try.
fn try_making_nodes() -> Result<(), String> {
    let attempt = || {
        let program = worker_program(false)?;
        let mut command = Command::new(&program);
        anyhow::Ok(command.args(["nodes", "--workers=1", "2"]).arg(&program).arg("--version").output()?)
    };
    let output = attempt().map_err(|error| format!("{error:#}"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    let cause = said.trim().trim_start_matches("collcheck: ");
    if output.status.success() {
        Ok(())
    } else {
        Err(if cause.is_empty() { output.status.to_string() } else { cause.into() })
    }
}

/// `list` names transports, or after a `^` those to leave out.
fn admits_tcp(list: &str) -> bool {
    let has = |wanted| list.trim_start_matches('^').split(',').any(|it| it.trim() == wanted);
    if list.starts_with('^') { !has("tcp") } else { list.is_empty() || has("tcp") || has("all") }
}

impl Site {
    fn can_make_nodes(&self) -> &Result<(), String> {
        self.made_nodes.get_or_init(try_making_nodes)
    }

    pub(super) fn venue(&self, spec: &JobSpec) -> Venue<'_> {
        let alone =
            spec.job == JobKind::Threads || (matches!(spec.purpose, Purpose::Probe(inquiry) if !inquiry.on_every_host));
        match &self.options.cluster {
            Some(cluster) if !alone => Venue::Cluster(cluster),
            None if spec.spread.nodes > 1 && self.can_make_nodes().is_ok() => Venue::MadeNodes,
            _ => Venue::Here,
        }
    }

    /// On a cluster, the ranks of a job that asks for no nodes go to all hosts in turn.
    pub(super) fn real_spread(&self, spec: &JobSpec) -> Spread {
        match self.venue(spec) {
            Venue::Cluster(cluster) if spec.spread.nodes == 1 => {
                let nodes = cluster.size.min(spec.spread.world);
                Spread { nodes, placement: Placement::Cyclic, ..spec.spread }.plainest()
            }
            _ => spec.spread,
        }
    }

    /// What makes the library itself take the ranks of one host for those of several, where no nodes can be made.
    pub(super) fn pretence(&self, spec: &JobSpec) -> Option<Settings> {
        let is_needed = spec.spread.nodes > 1 && matches!(self.venue(spec), Venue::Here);
        is_needed.then(|| (self.product(spec.api)?.pretend_nodes)(spec.spread))?
    }

    /// Why the job cannot have the nodes that it asks for.
    pub(super) fn lack_of_nodes(&self, spec: &JobSpec) -> Option<Skip> {
        let nodes = Some(spec.spread.nodes).filter(|&nodes| nodes > 1)?;
        if let Some(cluster) = &self.options.cluster {
            let (named, alike) = (cluster.named.len() as u32, self.alike_hosts.borrow().get(&spec.api).copied());
            let is_placeable = self.launcher_family().is_none_or(|family| slurm::can_place(spec, family));
            return Some(Skip::Limit(match alike {
                _ if named < nodes => format!("needs {nodes} hosts, and --hosts or the allocation names {named}"),
                Some(what) => format!("needs separate hosts, and two of those given have the same {what}"),
                None if cluster.launcher == Launcher::Srun && !is_placeable => {
                    "Slurm's PMI-2 cannot tell the library of this placement; use --launcher mpiexec".into()
                }
                None => return None,
            }));
        }
        if let (Err(cause), None) = (self.can_make_nodes(), self.pretence(spec)) {
            return Some(Skip::Limit(format!(
                "no nodes can be made here ({cause}); allow user namespaces, or start the container with \
                 --cap-add SYS_ADMIN,NET_ADMIN"
            )));
        }
        let lists = [&product::UCX].into_iter().chain(self.product(spec.api)).filter_map(|it| it.transport_list);
        let mut given = lists.filter_map(|name| Some((name, std::env::var(name).ok()?)));
        let (name, list) = given.find(|(_, list)| !admits_tcp(list))?;
        Some(Skip::NotOffered(format!("made nodes talk over TCP, which {name}={list} leaves out")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_transports_is_read_as_the_libraries_read_it() {
        assert_eq!(["tcp", "self,tcp", "all", "^cma", "^openib,uct", ""].map(admits_tcp), [true; 6]);
        assert_eq!(["sm,self", "rc", "^tcp", "^cma,tcp"].map(admits_tcp), [false; 4]);
    }
}
