//! MPICH. It also stands for any unknown MPI that is not made from Open MPI.

use super::description::{PLAIN, pairs};
use super::network::LIBFABRIC_ON_ONE_HOST;
use super::signs::{has_rdma_card, is_set};
use super::tuning::{Variable, collective_and_form, tunings};
use super::{Installation, Mpiexec, Product, Signs, Survey, Transport, Variables};
use crate::case::{Algorithm, Api, Placement, Settings, Spread, Version};
use crate::case::{Flow, Label, Shape};
use crate::evidence::Parts;
use crate::evidence::names;

pub const MPICH: Product = Product {
    name: "mpich",
    calls_itself: &["mpich"],
    mark: "MPICH Version",
    build_teller: Some(("mpichversion", "--configure", &["MPICH configure:", "MVAPICH configure:"])),
    compiler_variable: Some("MPICH_CC"),
    libraries: &["libmpi", "libmpich", "libmpi_abi"],
    variable_prefixes: &["MPIR_CVAR_", "MPICH_", "FI_"],
    settings,
    on_made_nodes: &[
        ("HYDRA_LAUNCHER", Some("ssh")),
        ("HYDRA_LAUNCHER_EXEC", None),
        ("HYDRA_LAUNCHER_EXTRA_ARGS", None),
        ("HYDRA_BOOTSTRAP", None),
        ("HYDRA_IFACE", None),
    ],
    pretend_nodes: cliques,
    isolates_ranks,
    // The launcher ignores TMPDIR for the last of these.
    leftovers: &["/dev/shm/mpich_", "/dev/shm/psm", "/tmp/hydra_hwloc_xmlfile_"],
    launcher: Some(&HYDRA),
    spins: true,
    packs_slowly: true,
    algorithms: |variables| {
        variables.iter().filter_map(|it| choices(it, variables).or_else(|| compositions(it))).flatten().collect()
    },
    fallback_notice: Some("User set collective algorithm is not usable"),
    transport,
    installed,
    used,
    ..PLAIN
};

pub const HYDRA: Mpiexec = Mpiexec {
    suffixed: "mpiexec.mpich",
    programs: &["mpiexec.hydra", "mpiexec.gforker"],
    in_turn: &["-ppn", "1"],
    in_order: Some(&[]),
    hosts_flag: "-hosts",
    export_flag: None,
    slurm_plugin: "pmi2",
};

const NETWORK_MODULES: [&str; 2] = ["ucx", "ofi"];

fn settings(installation: &Installation) -> Variables {
    let launcher = [("HYDRA_IFACE", "lo"), ("HYDRA_LAUNCHER", "fork")];
    if installation.one_host { pairs(&[LIBFABRIC_ON_ONE_HOST, &launcher].concat()) } else { Vec::new() }
}

/// Its blocks are those of `block` only where they are all alike.
fn cliques(Spread { world, nodes, placement }: Spread) -> Option<Settings> {
    let by_block = match placement {
        Placement::Block if world % nodes == 0 => "1",
        Placement::Cyclic => "0",
        _ => return None,
    };
    let nodes = nodes.to_string();
    let cliques = [("MPIR_CVAR_NUM_CLIQUES", &*nodes), ("MPIR_CVAR_CLIQUES_BY_BLOCK", by_block)];
    Some(pairs(&[cliques, [("UCX_TLS", "tcp,self"), ("FI_PROVIDER", "tcp")]].concat()))
}

fn transport(name: &str, spread: Spread) -> Option<Transport> {
    // Ranks on one host would otherwise share memory, and leave the module idle.
    let apart = if spread.nodes == 1 { "1" } else { "0" };
    NETWORK_MODULES.contains(&name).then(|| Transport {
        settings: pairs(&[("MPIR_CVAR_CH4_NETMOD", name), ("MPIR_CVAR_NOLOCAL", apart)]),
        parts: Parts { messaging: names([name]), ..Parts::default() },
        reaches_other_hosts: true,
    })
}

/// From the banner's `MPICH Device: ch4:ucx ofi`.
fn network_modules(banner: &str) -> Vec<&str> {
    let device = banner.lines().find(|line| line.contains(" Device")).and_then(|it| it.split_once("ch4:"));
    let words = device.into_iter().flat_map(|(_, modules)| modules.split(|c: char| !c.is_ascii_alphanumeric()));
    words.filter(|it| NETWORK_MODULES.contains(it)).collect()
}

fn installed(survey: &Survey) -> Parts {
    Parts { messaging: names(network_modules(survey.banner)), ..Parts::default() }
}

/// From 5.0 on, a ch4 without shared memory is configured as with `--enable-nolocal`. With UCX alone it has none by default.
fn isolates_ranks(version: Version, banner: &str) -> bool {
    let options = || banner.split_whitespace().map(|it| it.trim_matches('\''));
    let mut chosen = options().filter_map(|it| match it {
        "--without-ch4-shmmods" => Some("no"),
        _ => it.strip_prefix("--with-ch4-shmmods="),
    });
    let lacks_shared_memory = match chosen.next_back().unwrap_or("auto") {
        "auto" => network_modules(banner) == ["ucx"],
        modules => matches!(modules, "none" | "no"),
    };
    (version >= Version(5, 0, 0) && lacks_shared_memory) || options().any(|it| it == "--enable-nolocal")
}

/// libfabric sends through tables that the monitor cannot enter. A provider on TCP shows by its sockets, and any other
/// only by nothing else being there to carry the data. MPICH 5 maps its segment even when it is not to use it.
fn used(signs: &Signs) -> Parts {
    let shares_memory = signs.shares_segment(&["mpich_"]) && !is_set("MPIR_CVAR_NOLOCAL", "1");
    let providers = signs.beneath_libfabric();
    // The monitor does not see a libfabric that is built in.
    let (has_fabric, may_bypass_tcp) = if providers.is_empty() {
        (is_set("MPIR_CVAR_CH4_NETMOD", "ofi"), has_rdma_card())
    } else {
        (true, providers.iter().any(|it| !matches!(it.as_str(), "ofi/tcp" | "ofi/sockets" | "ofi/net")))
    };
    let has_carried = signs.received_over_tcp || (may_bypass_tcp && signs.has_peers && !shares_memory);
    let uses_fabric = has_fabric && has_carried && !signs.sent_through_ucx;
    let layers =
        [shares_memory.then_some("shm"), signs.sent_through_ucx.then_some("ucx"), uses_fabric.then_some("ofi")];
    Parts {
        messaging: names(layers.into_iter().flatten()),
        transports: if uses_fabric { providers } else { signs.beneath_ucx() },
        ..Parts::default()
    }
}

/// MPICH's time grows with the square of a pipeline's length, so smaller chunks would look like a hang.
fn at_least_a_chunk(bytes: u32) -> String {
    bytes.max(384).to_string()
}

/// From `MPIR_CVAR_IBCAST_INTRA_ALGORITHM`, `..._INTER_ALGORITHM` or `MPIR_CVAR_BCAST_POSIX_INTRA_ALGORITHM`.
fn choices(variable: &Variable, variables: &[Variable]) -> Option<Vec<Algorithm>> {
    let (name, scope) = variable.name.strip_prefix("MPIR_CVAR_")?.strip_suffix("_ALGORITHM")?.rsplit_once('_')?;
    let (name, component) = name.strip_suffix("_POSIX").map_or((name, scope), |name| (name, "posix"));
    let (collective, blocking) = collective_and_form(name)?;
    // The description has a line for each: `name - what it does`.
    let listed = variable.description.lines().filter_map(|line| Some(line.split_once("- ")?.0.trim()));
    let algorithms = listed.filter(|it| !matches!(*it, "" | "auto" | "mpir") && !it.contains(' ')).map(|choice| {
        let mut base =
            vec![(variable.name.clone(), choice.into()), ("MPIR_CVAR_COLLECTIVE_FALLBACK".into(), "print".into())];
        base.extend((component != "posix").then(|| ("MPIR_CVAR_DEVICE_COLLECTIVES".into(), "none".into())));
        // MPIR_CVAR_IBCAST_TREE_KVAL belongs to the algorithms of ibcast that have `tree` in their name.
        let belonging = |suffix: &str| -> Vec<String> {
            let belongs = |it: &str| {
                let topic =
                    it.strip_prefix("MPIR_CVAR_")?.strip_prefix(name)?.strip_prefix('_')?.strip_suffix(suffix)?;
                Some(choice.contains(&topic.trim_end_matches("_PIPELINE").to_lowercase()))
            };
            variables.iter().filter(|it| belongs(&it.name) == Some(true)).map(|it| it.name.clone()).collect()
        };
        // Of the schedule-based algorithms none reads these variables.
        let tunable = |suffix| if choice.starts_with("sched_") { vec![] } else { belonging(suffix) };
        Algorithm {
            api: Api::Mpi,
            collective: Some(collective),
            component: Label::new(component),
            name: Label::new(choice),
            blocking: Some(blocking),
            inter: scope == "INTER",
            shape: if component == "posix" || choice.ends_with("smp") { Shape::Hierarchical } else { Shape::Flat },
            only_size: None,
            keeps_order: collective.flow() == Flow::Scan || choice.contains("noncommutative"),
            settings: tunings(&base, &tunable("_KVAL"), &tunable("_CHUNK_SIZE"), at_least_a_chunk),
        }
    });
    Some(algorithms.filter(|it| !(it.inter && (collective.is_neighbor()))).collect())
}

/// From `MPIR_CVAR_BCAST_COMPOSITION`, which says how the work within nodes and between them is put together.
fn compositions(variable: &Variable) -> Option<Vec<Algorithm>> {
    let (collective, _) = collective_and_form(variable.name.strip_prefix("MPIR_CVAR_")?.strip_suffix("_COMPOSITION")?)?;
    // The description counts them off, each with a few words. With 0 the library chooses.
    let composition = |number: u32| {
        let words = variable.description.split_once(&format!(" {number} "))?.1;
        let only_if = |holds: bool, name: &str| Vec::from_iter(holds.then(|| name.to_owned()));
        let leaders = only_if(words.starts_with("Multi leaders"), "MPIR_CVAR_NUM_MULTI_LEADS");
        let chunk = only_if(!leaders.is_empty() && collective.reduces(), "MPIR_CVAR_ALLREDUCE_SHM_PER_LEADER");
        let mut base =
            vec![(variable.name.clone(), number.to_string()), ("MPIR_CVAR_COLLECTIVE_FALLBACK".into(), "print".into())];
        // It is otherwise as large as the first call, and a later one would crawl.
        base.extend(chunk.iter().map(|name| (name.clone(), (1 << 20).to_string())));
        Some(Algorithm {
            api: Api::Mpi,
            collective: Some(collective),
            component: Label::new("composition"),
            name: Label::new(&number.to_string()),
            blocking: Some(true),
            inter: false,
            shape: Shape::AcrossNodes,
            only_size: None,
            keeps_order: true,
            settings: tunings(&base, &leaders, &chunk, at_least_a_chunk),
        })
    };
    Some((1..).map_while(composition).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_build_without_shared_memory_isolates_its_ranks() {
        let builds = [
            (5, "ch4:ucx", "--with-ucx=/usr", true),
            (4, "ch4:ucx", "--with-ucx=/usr", false),
            (5, "ch4:ucx ofi", "--with-device=ch4:ucx,ofi", false),
            (5, "ch4:ofi", "--prefix=/usr", false),
            (5, "ch4:ucx", "--with-ch4-shmmods=posix", false),
            (5, "ch4:ofi", "--with-ch4-shmmods=none", true),
            (5, "ch4:ofi", "--without-ch4-shmmods", true),
            (4, "ch3:nemesis", "--enable-nolocal", true),
        ];
        for (major, device, options, isolates) in builds {
            let banner = format!("MPICH Device:\t{device}\nMPICH configure:\t{options}\nMPICH CC:\tgcc\n");
            assert_eq!(isolates_ranks(Version(major, 0, 2), &banner), isolates, "{major}: {banner}");
        }
    }
}
