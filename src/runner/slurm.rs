//! Slurm's words for hosts and for the placement of ranks.

use std::env;
use std::process::{Command, Stdio};

use super::cluster::Cluster;
use super::spec::JobSpec;
use crate::case::{Placement, Spread};
use crate::product::Mpiexec;

/// Its variable has them in a notation of its own, such as `n[2-3]`.
pub fn hosts_of_the_allocation() -> Vec<String> {
    let listed = Command::new("scontrol").args(["show", "hostnames"]).stdin(Stdio::null()).output();
    let listed = listed.ok().filter(|it| it.status.success()).map(|it| it.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listed).split_whitespace().map(Into::into).collect()
}

/// Its flags for a placement, or none where only a list of each rank's host can say it.
fn rule(Spread { world, nodes, placement }: Spread) -> Option<Vec<String>> {
    match placement {
        _ if nodes == 1 || placement == Placement::Cyclic => Some(vec!["--distribution=cyclic".into()]),
        Placement::Block if world % nodes == 0 => {
            Some(vec!["--distribution=block".into(), format!("--ntasks-per-node={}", world / nodes)])
        }
        _ => None,
    }
}

fn plugin(spec: &JobSpec, family: &Mpiexec) -> Option<String> {
    spec.api.interface().needs_launcher.then(|| env::var("SLURM_MPI_TYPE").unwrap_or(family.slurm_plugin.into()))
}

/// From such a list PMI-2 tells a library that each rank is alone on its host.
pub fn can_place(spec: &JobSpec, family: &Mpiexec) -> bool {
    rule(spec.spread).is_some() || plugin(spec, family).is_none_or(|it| it != "pmi2")
}

pub fn srun(spec: &JobSpec, cluster: &Cluster, family: &Mpiexec) -> Command {
    let (mut srun, count, spread) = (Command::new("srun"), spec.processes(), spec.spread);
    let (nodes, named) =
        if spread.nodes == 1 { (cluster.size.min(count), &cluster.hosts) } else { (spread.nodes, &cluster.named) };
    let (flags, listed) = match rule(spread) {
        Some(flags) => (flags, (0..nodes).collect()),
        None => (vec!["--distribution=arbitrary".into()], spread.node_of_each_rank()),
    };
    let hosts = Vec::from_iter(listed.iter().filter_map(|&node| named.get(node as usize).cloned())).join(",");
    srun.args(["-n", &count.to_string(), "--overcommit", "--overlap", "--cpu-bind=none", "--export=ALL"]);
    srun.arg(format!("--nodes={nodes}")).args(flags);
    srun.args((!hosts.is_empty()).then(|| format!("--nodelist={hosts}")));
    srun.args(plugin(spec, family).map(|it| format!("--mpi={it}")));
    srun
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_given_only_where_it_places_every_rank_rightly() {
        let of = |world, nodes, placement| rule(Spread { world, nodes, placement }).map(|it| it.join(" "));
        assert_eq!(of(6, 2, Placement::Block).as_deref(), Some("--distribution=block --ntasks-per-node=3"));
        assert_eq!(of(5, 3, Placement::Cyclic).as_deref(), Some("--distribution=cyclic"));
        assert_eq!([of(5, 2, Placement::Block), of(4, 2, Placement::Uneven)], [None, None]);
    }
}
