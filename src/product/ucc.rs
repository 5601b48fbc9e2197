//! UCC.

use std::path::{Path, PathBuf};

use super::description::PLAIN;
use super::tuning::{Variable, tunings};
use super::{Product, Signs};
use crate::case::*;
use crate::evidence::{Parts, names};

pub const UCC: Product = Product {
    name: "ucc",
    api: Api::Ucc,
    assertion: Some("task->super.status == UCC_OPERATION_INITIALIZED"),
    build_teller: Some(("ucc_info", "-v", &["# UCC version", "# Configured"])),
    libraries: &["libucc"],
    plugin_folders: &["ucc"],
    plugin_prefixes: &["libucc_"],
    variable_prefixes: &["UCC_"],
    configuration_files,
    across_nodes: &[("UCC_CLS", "basic,hier")],
    lacks,
    algorithms: |tables| with_pairs(tables.iter().filter_map(algorithms).flatten().collect()),
    used,
    // `host_hash`, its first field.
    host_identity: |inside| inside.word(inside.symbol("ucc_local_proc")?, 0),
    goes_by_boot_id: true,
    ..PLAIN
};

fn configuration_files(prefix: &Path, home: &Path) -> Vec<PathBuf> {
    let named = std::env::var_os("UCC_CONFIG_FILE").map(PathBuf::from);
    named.into_iter().chain([home.join("ucc.conf"), prefix.join("share/ucc.conf")]).collect()
}

/// No call tells which of its layers served a team. Only `tl/ucp` shows, by what it sends.
fn used(signs: &Signs) -> Parts {
    let seen = |name| names(signs.sent_through_ucx.then_some(name));
    Parts { messaging: seen("ucx"), collectives: seen("tl_ucp"), transports: signs.beneath_ucx(), ..Parts::default() }
}

/// Why a case must not even be tried. UCC completes a reduction that it cannot compute with `UCC_OK`.
fn lacks(version: Version, kind: Kind, params: &Params) -> Option<String> {
    let Params { collective, element, op, src, dst, .. } = *params;
    if !kind.runs_collective() {
        return None;
    }
    let on_gpu = src.class() != Memory::Host || dst.class() != Memory::Host;
    let on_host = src.class() == Memory::Host || dst.class() == Memory::Host;
    let computable = match element {
        Element::Int128 | Element::Uint128 => false,
        Element::Float16 => !on_host,
        Element::Float128 | Element::Float128Complex => !on_gpu,
        _ => true,
    };
    let novelty = match kind {
        Kind::ActiveSet if params.ranks > 2 => Some(("active sets of more than two ranks", 4)),
        Kind::ActiveSet if params.tagged => Some(("tags on active sets", 4)),
        _ if params.handles => Some(("an alltoall on memory handles alone", 6)),
        _ if src.class() != dst.class() => Some(("asymmetric memory", 4)),
        _ => None,
    };
    match novelty {
        _ if collective.reduces() && !computable => {
            Some(format!("UCC does not compute {op} of {element} in this memory"))
        }
        Some((feature, minor)) if version < Version(1, minor, 0) => {
            Some(format!("UCC has {feature} from 1.{minor} on"))
        }
        _ => None,
    }
}

/// Why a refusal of this call is no defect. Refusing any other is one.
pub fn excuse_for_refusal(params: &Params) -> Option<&'static str> {
    match params.collective {
        Collective::Scatter => Some("UCC has no plain scatter on a CPU"),
        Collective::Alltoall | Collective::Alltoallv if params.in_place => {
            Some("UCC has no in-place alltoall on a CPU")
        }
        Collective::ReduceScatter | Collective::ReduceScatterv if params.op == Op::Avg => {
            Some("UCC averages in reduce_scatter only with UCC_TL_UCP_REDUCE_AVG_PRE_OP=n")
        }
        _ if params.element.is_derived() => Some("this UCC collective takes no user-defined type"),
        _ if params.algorithm.is_set() => Some("the forced algorithm declines this call"),
        _ => None,
    }
}

/// From a table such as `tl_ucp_allreduce`.
fn algorithms(table: &Variable) -> Option<Vec<Algorithm>> {
    let (component, name) = table.name.split_at(table.name.match_indices('_').nth(1)?.0);
    let (name, upper) = (&name[1..], component.to_uppercase());
    let collective: Collective = name.parse().ok()?;
    let algorithms = table.choices.iter().map(|choice| {
        let mut base = vec![(format!("UCC_{upper}_TUNE"), format!("{name}:@{choice}:inf"))];
        base.extend(component.strip_prefix("cl_").map(|layer| ("UCC_CLS".into(), format!("basic,{layer}"))));
        // `sra_knomial` has its variables under SRA_KN, and `srg` under SRG_KN.
        let infix = match choice.strip_suffix("knomial") {
            Some(front) => Some(format!("{front}kn")),
            None => (choice == "srg").then(|| "srg_kn".into()),
        };
        let variable = |infix: &str, suffix| format!("UCC_{upper}_{name}_{infix}_{suffix}").to_uppercase();
        let radix =
            infix.iter().map(|it| variable(it, "RADIX").replace("ALLGATHERV_KN", "ALLGATHER_KN")).collect::<Vec<_>>();
        let pipelined = matches!(choice.as_str(), "sra_knomial" | "srg" | "rab" | "split_rail" | "2step");
        let fragment = Vec::from_iter(pipelined.then(|| variable(infix.as_ref().unwrap_or(choice), "PIPELINE")));
        let pipeline = |bytes| format!("thresh=0:fragsize={bytes}:nfrags=2:pdepth=2:ordered");
        Algorithm {
            api: Api::Ucc,
            collective: Some(collective),
            component: Label::new(component),
            name: Label::new(choice),
            blocking: None,
            inter: false,
            shape: if component == "cl_hier" { Shape::Hierarchical } else { Shape::Flat },
            only_size: None,
            keeps_order: false,
            settings: tunings(&base, &radix, &fragment, pipeline),
        }
    });
    // These need mapped memory and a work buffer, which only the one-sided scenarios give them.
    Some(algorithms.filter(|it| !matches!(it.name.as_str(), "onesided" | "sliding_window")).collect())
}

/// Adds each hierarchical algorithm over each flat one of its collective, such as `rab.ring`. That serves the leaders.
fn with_pairs(single: Vec<Algorithm>) -> Vec<Algorithm> {
    let of_shape = |shape| single.iter().filter(move |it| it.shape == shape);
    let pairs = of_shape(Shape::Hierarchical).flat_map(|upper| {
        of_shape(Shape::Flat).filter(|lower| lower.collective == upper.collective).map(|lower| {
            let mut pair = Algorithm { shape: Shape::AcrossNodes, ..upper.clone() };
            pair.name = Label::new(&format!("{}.{}", upper.name, lower.name));
            pair.settings.values_mut().for_each(|it| it.extend(lower.settings[&Tuning::Default].clone()));
            pair
        })
    });
    single.iter().cloned().chain(pairs).collect()
}
