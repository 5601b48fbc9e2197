//! Intel MPI. It has MPICH's ABI and a launcher of the same family, with variables and algorithms of its own.

use super::description::{PLAIN, pairs};
use super::mpich::HYDRA;
use super::network::LIBFABRIC_ON_ONE_HOST;
use super::signs::{has_rdma_card, is_set};
use super::tuning::{Variable, collective_and_form};
use super::{Installation, Mpiexec, Product, Signs, Transport, Variables};
use crate::case::{Algorithm, Api, Flow, Label, Shape, Spread, Tuning};
use crate::evidence::{Parts, names};

pub const INTEL_MPI: Product = Product {
    name: "intelmpi",
    calls_itself: &["intel_mpi_library"],
    mark: "Intel(R) MPI Library",
    build_teller: None,
    compiler_variable: Some("I_MPI_CC"),
    variable_prefixes: &["I_MPI_"],
    settings,
    on_made_nodes: &[
        ("I_MPI_HYDRA_BOOTSTRAP", Some("ssh")),
        ("I_MPI_HYDRA_BOOTSTRAP_EXEC", Some("ssh")),
        ("I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS", None),
        ("I_MPI_HYDRA_IFACE", None),
        ("I_MPI_OFI_PROVIDER", None),
        ("I_MPI_FABRICS", None),
    ],
    leftovers: &["/dev/shm/Intel_MPI_"],
    launcher: Some(&Mpiexec { in_order: None, ..HYDRA }),
    spins: true,
    memory_per_rank: 80 << 20,
    packs_slowly: true,
    algorithms: |variables| variables.iter().filter_map(presets).flatten().collect(),
    transport,
    installed: |_| Parts { messaging: names(["shm", "ofi"]), ..Parts::default() },
    used,
    ..PLAIN
};

fn settings(installation: &Installation) -> Variables {
    let mut settings: Variables = pairs(&[("I_MPI_PIN", "off")]);
    // Its scripts set this, and without it the library does not find the tuning that its users get.
    settings.extend(installation.prefix.map(|it| ("I_MPI_ROOT", it.display().to_string())));
    if installation.one_host {
        let launcher = [("I_MPI_HYDRA_IFACE", "lo"), ("I_MPI_HYDRA_BOOTSTRAP", "fork")];
        settings.extend(pairs::<_, Variables>(&[LIBFABRIC_ON_ONE_HOST, &launcher].concat()));
    }
    settings
}

fn transport(name: &str, _: Spread) -> Option<Transport> {
    (name == "ofi").then(|| Transport {
        settings: pairs(&[("I_MPI_FABRICS", "ofi")]),
        parts: Parts { messaging: names(["ofi"]), ..Parts::default() },
        reaches_other_hosts: true,
    })
}

/// It opens libfabric where the monitor does not see it, and always maps its segment. What a network card carries
/// leaves no trace, so with one of those the setting has to be believed.
fn used(signs: &Signs) -> Parts {
    let shares_memory = signs.shares_segment(&["Intel_MPI_"]) && !is_set("I_MPI_FABRICS", "ofi");
    let may_be_unseen = signs.has_peers && !shares_memory && has_rdma_card();
    let uses_fabric = signs.received_over_tcp || signs.sent_through_ucx || may_be_unseen;
    let layers = [shares_memory.then_some("shm"), uses_fabric.then_some("ofi")];
    let mut transports = signs.beneath_ucx();
    transports.extend(signs.received_over_tcp.then(|| "ofi/tcp".into()));
    Parts { messaging: names(layers.into_iter().flatten()), transports, ..Parts::default() }
}

/// From `MPIR_CVAR_USE_IBCAST`, which is described with `range: 0-9` and `@Alias:# I_MPI_ADJUST_IBCAST`.
fn presets(variable: &Variable) -> Option<Vec<Algorithm>> {
    let after = |label| variable.description.split_once(label)?.1.split_whitespace().next();
    let (setting, last) = (after("@Alias:#")?, after("range:")?.split_once('-')?.1.parse::<u8>().ok()?);
    let (collective, blocking) = collective_and_form(setting.strip_prefix("I_MPI_ADJUST_")?)?;
    // With 0 the library chooses.
    let preset = |number: u8| Algorithm {
        api: Api::Mpi,
        collective: Some(collective),
        component: Label::new("adjust"),
        name: Label::new(&number.to_string()),
        blocking: Some(blocking),
        inter: false,
        shape: Shape::Flat,
        only_size: None,
        keeps_order: collective.flow() == Flow::Scan,
        settings: [(Tuning::Default, [(setting.into(), number.to_string())].into())].into(),
    };
    Some((1..=last).map(preset).collect())
}
