//! What the descriptions share in turning a library's variables into algorithms that can be forced.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::case::{Collective, Settings, Tuning};

/// A control variable of an MPI, or one of UCC's tables of algorithms.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub description: String,
    /// Its values, where the library enumerates them.
    pub choices: Vec<String>,
}

const RADIXES: [(Tuning, u32); 3] = [(Tuning::Radix2, 2), (Tuning::Radix3, 3), (Tuning::Radix7, 7)];
/// Fragment sizes in bytes. The sweep's largest blocks make a few of the first and thousands of the second.
const FRAGMENTS: [(Tuning, u32); 2] = [(Tuning::FewFragments, 40_000), (Tuning::ManyFragments, 96)];

/// The settings of each tuning: `base`, plus every one of `radix` or `fragment` where there are any.
pub fn tunings(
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

/// Splits `ibcast` from `bcast`. No collective's own name starts with `i`.
pub fn collective_and_form(name: &str) -> Option<(Collective, bool)> {
    let plain = name.strip_prefix(['i', 'I']);
    Some((plain.unwrap_or(name).parse().ok()?, plain.is_none()))
}
