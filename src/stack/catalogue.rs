//! Turns what a library says of its variables into algorithms that can be forced.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::case::{Api, Collective, Flow, Label, Product, Settings, Tuning};
use crate::suite::Algorithm;

/// A control variable of an MPI, or one of UCC's tables of algorithms.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub choices: Vec<String>,
}

const RADIXES: [(Tuning, u32); 3] = [(Tuning::Radix2, 2), (Tuning::Radix3, 3), (Tuning::Radix7, 7)];
/// Fragment sizes in bytes. The sweep's largest blocks make a few of the first and thousands of the second.
const FRAGMENTS: [(Tuning, u32); 2] = [(Tuning::FewFragments, 40_000), (Tuning::ManyFragments, 96)];

pub fn algorithms(product: Product, variables: &[Variable]) -> Vec<Algorithm> {
    let read = |variable: &Variable| match product {
        Product::Ucc => ucc(variable),
        Product::Openmpi => open_mpi(variable, variables).or_else(|| open_mpi_component(variable, variables)),
        Product::Mpich => mpich(variable, variables),
        Product::Ucx => None,
    };
    variables.iter().filter_map(read).flatten().collect()
}

/// The settings of each tuning: `base`, plus every one of `radix` or `fragment` where there are any.
fn tunings(
    base: &[(String, String)],
    radix: &[String],
    fragment: &[String],
    spell: fn(u32) -> String,
) -> BTreeMap<Tuning, Settings> {
    let with = |names: &[String], value: String| {
        base.iter().cloned().chain(names.iter().map(|it| (it.clone(), value.clone()))).collect()
    };
    let radixes =
        RADIXES.iter().filter(|_| !radix.is_empty()).map(|&(tuning, it)| (tuning, with(radix, it.to_string())));
    let fragments =
        FRAGMENTS.iter().filter(|_| !fragment.is_empty()).map(|&(tuning, it)| (tuning, with(fragment, spell(it))));
    radixes.chain(fragments).chain([(Tuning::Default, with(&[], String::new()))]).collect()
}

fn decimal(number: u32) -> String {
    number.to_string()
}

/// MPICH's time grows with the square of a pipeline's length, so smaller chunks would look like a hang.
fn at_least_a_mpich_chunk(bytes: u32) -> String {
    bytes.max(384).to_string()
}

/// Splits `ibcast` from `bcast`. No collective's own name starts with `i`.
fn collective_and_form(name: &str) -> Option<(Collective, bool)> {
    let plain = name.strip_prefix(['i', 'I']);
    Some((plain.unwrap_or(name).parse().ok()?, plain.is_none()))
}

/// From a table such as `tl_ucp_allreduce`.
fn ucc(table: &Variable) -> Option<Vec<Algorithm>> {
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
            only_size: None,
            keeps_order: false,
            settings: tunings(&base, &radix, &fragment, pipeline),
        }
    });
    // These need mapped memory and a work buffer, which only the one-sided scenarios give them.
    Some(algorithms.filter(|it| !matches!(it.name.as_str(), "onesided" | "sliding_window")).collect())
}

fn mca(name: &str, value: &str) -> (String, String) {
    (format!("OMPI_MCA_{name}"), value.into())
}

/// The environment names of those of `names` that the library has.
fn existing(names: impl IntoIterator<Item = String>, variables: &[Variable], prefix: &str) -> Vec<String> {
    let names = names.into_iter().filter(|name| variables.iter().any(|it| it.name == *name));
    names.map(|name| format!("{prefix}{name}")).collect()
}

/// Puts `component` first, with only those behind it that every communicator needs.
fn open_mpi_preference(component: &str) -> Vec<(String, String)> {
    let mut components = vec![component];
    components.extend(["basic", "self", "inter", "libnbc"].iter().filter(|it| **it != component));
    components.extend((component == "han").then_some("tuned"));
    let mut settings = vec![mca("coll", &components.join(",")), mca(&format!("coll_{component}_priority"), "100")];
    settings.extend((component == "ucc").then(|| mca("coll_ucc_enable", "1")));
    settings
}

/// From `coll_tuned_bcast_algorithm` or `coll_libnbc_ibcast_algorithm`.
fn open_mpi(variable: &Variable, variables: &[Variable]) -> Option<Vec<Algorithm>> {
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
            only_size: (choice == "two_proc").then_some(2),
            keeps_order: collective.flow() == Flow::Scan || choice.contains("linear") || choice.contains("in-order"),
            settings: tunings(
                &base,
                &existing(radix, variables, "OMPI_MCA_"),
                &existing(fragment, variables, "OMPI_MCA_"),
                decimal,
            ),
        }
    });
    // `default` is an algorithm's own name here, but in a case name it means that none is forced.
    Some(algorithms.filter(|it| it.name.is_set()).collect())
}

/// From `coll_adapt_priority`.
fn open_mpi_component(variable: &Variable, variables: &[Variable]) -> Option<Vec<Algorithm>> {
    const NO_COLLECTIVES_OF_THEIR_OWN: [&str; 7] =
        ["self", "inter", "sync", "cuda", "accelerator", "ftagree", "monitoring"];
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
        only_size: None,
        keeps_order: true,
        settings: tunings(&open_mpi_preference(component), &[], &existing(fragment, variables, "OMPI_MCA_"), decimal),
    }])
}

/// From `MPIR_CVAR_IBCAST_INTRA_ALGORITHM`, `..._INTER_ALGORITHM` or `MPIR_CVAR_BCAST_POSIX_INTRA_ALGORITHM`.
fn mpich(variable: &Variable, variables: &[Variable]) -> Option<Vec<Algorithm>> {
    let (name, scope) = variable.name.strip_prefix("MPIR_CVAR_")?.strip_suffix("_ALGORITHM")?.rsplit_once('_')?;
    let (name, component) = name.strip_suffix("_POSIX").map_or((name, scope), |name| (name, "posix"));
    let (collective, blocking) = collective_and_form(name)?;
    let algorithms =
        variable.choices.iter().filter(|choice| !matches!(choice.as_str(), "auto" | "mpir")).map(|choice| {
            let mut base =
                vec![(variable.name.clone(), choice.clone()), ("MPIR_CVAR_COLLECTIVE_FALLBACK".into(), "print".into())];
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
                only_size: None,
                keeps_order: collective.flow() == Flow::Scan || choice.contains("noncommutative"),
                settings: tunings(&base, &tunable("_KVAL"), &tunable("_CHUNK_SIZE"), at_least_a_mpich_chunk),
            }
        });
    Some(algorithms.filter(|it| !(it.inter && (collective.is_neighbor()))).collect())
}
