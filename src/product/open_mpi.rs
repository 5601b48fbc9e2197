//! Open MPI.

use std::path::{Path, PathBuf};

use super::description::{PLAIN, pairs};
use super::network::LIBFABRIC_ON_ONE_HOST;
use super::tuning::{Variable, collective_and_form, tunings};
use super::{DEVICE_OF_A_MADE_NODE, Inside, Installation, Mpiexec, Product, Signs, Survey, Transport, Variables};
use crate::case::{Algorithm, Api, Kind, Params, Spread, Version};
use crate::case::{Collective, Flow, Label, Shape};
use crate::evidence::names;
use crate::evidence::{Names, Parts};

pub const OPEN_MPI: Product = Product {
    name: "openmpi",
    calls_itself: &["open_mpi"],
    mark: "ompi_mpi_comm_world",
    build_teller: Some(("ompi_info", "--parsable", &["config:cli:", "compiler:c:command:", "option:debug:"])),
    compiler_variable: Some("OMPI_CC"),
    libraries: &["libmpi", "libmpi_abi", "libopen_mpi", "libopen-pal", "libopen-rte"],
    plugin_folders: &["openmpi", "openmpi3", "openmpi/lib/openmpi", "openmpi/lib/openmpi3"],
    plugin_prefixes: &["mca_"],
    variable_prefixes: &["OMPI_", "OPAL_", "PRTE_", "PMIX_MCA_"],
    configuration_files,
    settings,
    on_made_nodes: &[
        ("OMPI_MCA_plm_rsh_agent", Some("ssh")),
        ("OMPI_MCA_plm_rsh_args", None),
        ("PRTE_MCA_plm_ssh_agent", Some("ssh")),
        ("PRTE_MCA_plm_ssh_args", None),
        ("OMPI_MCA_btl_tcp_if_include", Some(DEVICE_OF_A_MADE_NODE)),
        ("OMPI_MCA_btl_tcp_if_exclude", None),
        ("OMPI_MCA_oob_tcp_if_include", None),
        ("PRTE_MCA_oob_tcp_if_include", None),
        ("PRTE_MCA_prte_if_include", None),
    ],
    transport_list: Some("OMPI_MCA_btl"),
    segment_folder_variables: &["OMPI_MCA_btl_sm_backing_directory", "OMPI_MCA_btl_vader_backing_directory"],
    leftovers: &["/dev/shm/sm_segment", "/dev/shm/vader_segment"],
    launcher: Some(&Mpiexec {
        suffixed: "mpiexec.openmpi",
        programs: &["mpirun", "mpirun.openmpi", "orterun"],
        in_turn: &["--map-by", "node:OVERSUBSCRIBE"],
        in_order: Some(&["--map-by", "slot:OVERSUBSCRIBE"]),
        hosts_flag: "--host",
        export_flag: Some("-x"),
        slurm_plugin: "pmix",
    }),
    lacks,
    algorithms: |all| {
        let of = |it| choices(it, all).or_else(|| component(it, all)).or_else(|| of_han(it, all));
        all.iter().filter_map(of).flatten().collect()
    },
    transport,
    installed,
    used,
    serving,
    ..PLAIN
};

const NO_COLLECTIVES_OF_THEIR_OWN: [&str; 7] =
    ["self", "inter", "sync", "cuda", "accelerator", "ftagree", "monitoring"];

fn configuration_files(prefix: &Path, home: &Path) -> Vec<PathBuf> {
    let system = if prefix == Path::new("/usr") { "/etc/openmpi".into() } else { prefix.join("etc") };
    vec![home.join(".openmpi/mca-params.conf"), system.join("openmpi-mca-params.conf")]
}

fn settings(installation: &Installation) -> Variables {
    // These let it run as root and with more ranks than cores.
    let mut listed = vec![
        ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
        ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
        ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
        ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
        ("OMPI_MCA_hwloc_base_binding_policy", "none"),
        ("PRTE_MCA_hwloc_default_binding_policy", "none"),
        ("OMPI_MCA_mpi_yield_when_idle", "1"),
    ];
    if installation.one_host {
        listed.extend(LIBFABRIC_ON_ONE_HOST);
        // Open MPI 4 looks for an ssh even on one host.
        listed.push(("OMPI_MCA_plm_rsh_agent", "false"));
        let excludes = std::env::var_os("OMPI_MCA_btl_tcp_if_exclude").is_some();
        listed.extend((!excludes).then_some(("OMPI_MCA_btl_tcp_if_include", "lo")));
    }
    let moved_to = installation.prefix.filter(|_| installation.staged);
    [pairs(&listed), Vec::from_iter(moved_to.map(|it| ("OPAL_PREFIX", it.display().to_string())))].concat()
}

fn lacks(version: Version, _: Kind, params: &Params) -> Option<String> {
    let refuses_root = (Version(5, 0, 0)..Version(5, 0, 3)).contains(&version) && nix::unistd::geteuid().is_root();
    (refuses_root && params.nodes > 1).then(|| "this release's launcher starts no daemons for root".into())
}

fn transport(name: &str, _: Spread) -> Option<Transport> {
    let (layer, others, transports): (_, &[_], &[&str]) = match name {
        // It otherwise takes UCX only where that has a network card.
        "ucx" => ("ucx", &[("pml_ucx_tls", "any"), ("pml_ucx_devices", "any")], &[]),
        "ob1" => ("ob1", &[], &[]),
        "tcp" => ("ob1", &[("btl", "self,tcp")], &["tcp"]),
        _ => return None,
    };
    Some(Transport {
        settings: others.iter().chain(&[("pml", layer)]).map(|(name, value)| mca(name, value)).collect(),
        parts: Parts { messaging: names([layer]), transports: names(transports.iter().copied()), ..Parts::default() },
        reaches_other_hosts: true,
    })
}

/// A component is a plugin, or else built in and exported.
fn installed(survey: &Survey) -> Parts {
    let built_in = survey.exports.iter().filter_map(|it| it.strip_suffix("_component"));
    let all: Vec<_> = built_in.chain(survey.plugins.iter().map(String::as_str)).collect();
    let of = |framework, left_out: &[&str]| {
        let own = all.iter().filter_map(|it| it.strip_prefix(framework));
        names(own.filter(|it| !it.contains('_') && !left_out.contains(it)).map(|it| it.replace("vader", "sm")))
    };
    Parts {
        messaging: of("mca_pml_", &["v", "monitoring"]),
        collectives: of("mca_coll_", &NO_COLLECTIVES_OF_THEIR_OWN),
        transports: of("mca_btl_", &["self"]),
        ..Parts::default()
    }
}

fn used(signs: &Signs) -> Parts {
    let layer = selected_layer(signs.inside).filter(|it| it != "ucx" || signs.sent_through_ucx);
    let transports = match layer.as_deref() {
        Some("ucx") => signs.beneath_ucx(),
        Some("cm") => signs.beneath_libfabric(),
        _ => {
            let shares_memory = signs.shares_segment(&["sm_segment", "vader_segment"]);
            names([shares_memory.then_some("sm"), signs.received_over_tcp.then_some("tcp")].into_iter().flatten())
        }
    };
    Parts { messaging: names(layer), transports, ..Parts::default() }
}

/// No call tells it. Every component begins with `mca_base_component_t`, which names its framework and then itself.
fn selected_layer(inside: &dyn Inside) -> Option<String> {
    const FRAMEWORK_AT: usize = 40;
    const NAME_AT: usize = 84;
    let component = inside.symbol("mca_pml_base_selected_component")?;
    inside.text(component + NAME_AT).filter(|_| inside.text(component + FRAMEWORK_AT).as_deref() == Some("pml"))
}

/// A communicator points to a table with a function and a module for each collective. Releases differ in where it does
/// that, so the table is known by its modules, whose classes have names such as `mca_coll_tuned_module_t`.
fn serving(inside: &dyn Inside, communicator: usize) -> Names {
    const COMMUNICATOR_WORDS: usize = 64;
    /// The 17 collectives of MPI 2, in their three forms.
    const ROWS: usize = 51;
    // A debugging build has a magic number before the class.
    let component = |module: usize| {
        (0..2).find_map(|word| {
            let class = inside.text(inside.word(inside.word(module, word)?, 0)?)?;
            Some(class.split_once("_coll_")?.1.strip_suffix("_module_t")?.to_owned())
        })
    };
    let module = |table, row: usize| inside.word(table, 2 * row + 1);
    let mut pointers = (0..COMMUNICATOR_WORDS).filter_map(|word| inside.word(communicator, word));
    let table = pointers.find(|&it| it != 0 && module(it, 0).and_then(component).is_some());
    let modules: std::collections::BTreeSet<_> = (0..ROWS).filter_map(|row| module(table?, row)).collect();
    modules.into_iter().filter_map(component).collect()
}

fn decimal(number: u32) -> String {
    number.to_string()
}

fn mca(name: &str, value: &str) -> (String, String) {
    (format!("OMPI_MCA_{name}"), value.into())
}

/// The environment names of those of `names` that the library has.
fn existing(names: impl IntoIterator<Item = String>, variables: &[Variable]) -> Vec<String> {
    let names = names.into_iter().filter(|name| variables.iter().any(|it| it.name == *name));
    names.map(|name| format!("OMPI_MCA_{name}")).collect()
}

/// Puts `component` first, with only those behind it that every communicator needs.
fn preference(component: &str) -> Vec<(String, String)> {
    let mut components = vec![component];
    components.extend(["basic", "self", "inter", "libnbc"].iter().filter(|it| **it != component));
    components.extend((component == "han").then_some("tuned"));
    let mut settings = vec![mca("coll", &components.join(",")), mca(&format!("coll_{component}_priority"), "100")];
    settings.extend((component == "ucc").then(|| mca("coll_ucc_enable", "1")));
    settings
}

/// From `coll_tuned_bcast_algorithm` or `coll_libnbc_ibcast_algorithm`.
fn choices(variable: &Variable, variables: &[Variable]) -> Option<Vec<Algorithm>> {
    let stem = variable.name.strip_suffix("_algorithm")?;
    let (component, name) = stem.strip_prefix("coll_")?.split_once('_')?;
    let (collective, blocking) = collective_and_form(name)?;
    let algorithms = variable.choices.iter().filter(|choice| *choice != "ignore").map(|choice| {
        let mut base = vec![mca(&variable.name, choice)];
        if component == "tuned" {
            base.extend([mca("coll_tuned_use_dynamic_rules", "1"), mca("coll_tuned_priority", "100")]);
        }
        let radix = match choice.as_str() {
            "knomial" => vec![format!("{stem}_algorithm_knomial_radix"), format!("{stem}_knomial_radix")],
            "chain" => vec![format!("{stem}_algorithm_chain_fanout")],
            _ => vec![],
        };
        // Every collective has the variable, but only these read it.
        let segments = choice.starts_with("segmented")
            || (collective == Collective::Gather && choice == "linear_sync")
            || (matches!(collective, Collective::Bcast | Collective::Reduce) && !choice.contains("linear"));
        let fragment = segments.then(|| format!("{stem}_algorithm_segmentsize"));
        Algorithm {
            api: Api::Mpi,
            collective: Some(collective),
            component: Label::new(component),
            name: Label::new(choice),
            blocking: Some(blocking),
            inter: false,
            shape: Shape::Flat,
            only_size: (choice == "two_proc").then_some(2),
            keeps_order: collective.flow() == Flow::Scan || choice.contains("linear") || choice.contains("in-order"),
            settings: tunings(&base, &existing(radix, variables), &existing(fragment, variables), decimal),
        }
    });
    // `default` is an algorithm's own name here, but in a case name it means that none is forced.
    Some(algorithms.filter(|it| it.name.is_set()).collect())
}

/// From `coll_adapt_priority`.
fn component(variable: &Variable, variables: &[Variable]) -> Option<Vec<Algorithm>> {
    let component = variable.name.strip_prefix("coll_")?.strip_suffix("_priority")?;
    if component.contains('_') || NO_COLLECTIVES_OF_THEIR_OWN.contains(&component) {
        return None;
    }
    let fragment = ["bcast", "reduce"].map(|collective| format!("coll_{component}_{collective}_segment_size"));
    Some(vec![Algorithm {
        api: Api::Mpi,
        collective: None,
        component: Label::new(component),
        name: Label::DEFAULT,
        blocking: match component {
            "libnbc" => Some(false),
            "basic" | "tuned" | "han" | "sm" => Some(true),
            _ => None,
        },
        inter: false,
        shape: if component == "han" { Shape::Hierarchical } else { Shape::Flat },
        only_size: None,
        keeps_order: true,
        settings: tunings(&preference(component), &[], &existing(fragment, variables), decimal),
    }])
}

/// From `coll_han_use_bcast_algorithm`. Only `intra` is a pipeline, and `intra.adapt` has that component between nodes.
fn of_han(variable: &Variable, variables: &[Variable]) -> Option<Vec<Algorithm>> {
    let name = variable.name.strip_prefix("coll_han_use_")?.strip_suffix("_algorithm")?;
    let (collective, _) = collective_and_form(name)?;
    let segment = existing([format!("coll_han_{name}_segsize")], variables);
    let algorithm = |label: &str, choice: &str, more: Option<(String, String)>| {
        let base =
            Vec::from_iter([mca(&variable.name, choice), mca("coll_han_priority", "100")].into_iter().chain(more));
        Algorithm {
            api: Api::Mpi,
            collective: Some(collective),
            component: Label::new("han"),
            name: Label::new(label),
            blocking: Some(true),
            inter: false,
            shape: Shape::AcrossNodes,
            only_size: None,
            keeps_order: true,
            settings: tunings(&base, &[], if choice == "intra" { &segment } else { &[] }, decimal),
        }
    };
    let plain = variable.choices.iter().filter(|it| *it != "default").map(|it| algorithm(it, it, None));
    let adapt = || algorithm("intra.adapt", "intra", Some(mca(&format!("coll_han_{name}_up_module"), "1")));
    Some(plain.chain((!segment.is_empty()).then(adapt)).collect())
}
