//! Which dimensions never meet in a built-in case, although they could.

use std::collections::{BTreeMap, BTreeSet};

use strum::VariantArray;

use super::*;
use crate::case::*;

/// A key away from its default, or with `None` a count of 1 GiB or more.
type Dimension = Option<Key>;

/// A dimension, those that it never meets, and why.
const REASONS: [(&str, &[&str], &str); 4] = [
    ("big", &["in_flight", "teams"], "each further call needs its own gigabytes"),
    (
        "big",
        &["src", "dst", "handles"],
        "a big source is one small file mapped over and over, and these cost it in full",
    ),
    ("big", &["offset"], "a big count already carries the later blocks over the boundaries that an offset aims at"),
    ("big", &["data", "start", "stride"], "these choose values and ranks, and enter no size or offset"),
];

/// One algorithm for each collective, which stands for those that a library lists.
fn any_algorithms() -> Algorithms {
    let of = |api, collective: Option<Collective>, inter| Algorithm {
        api,
        collective,
        component: Label::new("some"),
        name: if collective.is_some() { Label::new("some") } else { Label::DEFAULT },
        blocking: None,
        inter,
        shape: Shape::Hierarchical,
        only_size: None,
        keeps_order: true,
        settings: Tuning::VARIANTS.iter().map(|&it| (it, Settings::new())).collect(),
    };
    let collectives = || Collective::VARIANTS.iter().copied().map(Some).chain([None]);
    let kinds = [(Api::Ucc, false), (Api::Mpi, false), (Api::Mpi, true)];
    Algorithms(kinds.iter().flat_map(|&(api, inter)| collectives().map(move |it| of(api, it, inter))).collect())
}

fn dimensions(params: &Params) -> Vec<Dimension> {
    let is_varied = |&key: &Key| match key {
        Key::World => params.world != params.ranks,
        _ => params.get(key) != Params::DEFAULT.get(key),
    };
    let is_big = params.count * params.element.size() as u64 >= 1 << 30;
    is_big.then_some(None).into_iter().chain(Key::ALL.iter().copied().filter(is_varied).map(Some)).collect()
}

/// Whether `case` stays legal, and has both dimensions, once it takes the second from `donor`.
fn could_meet(case: &Case, donor: &Case, pair: [Dimension; 2]) -> bool {
    let mut params = case.params;
    params.copy(pair[1].unwrap_or(Key::Count), &donor.params);
    normalise(case.api(), case.kind(), params).is_ok_and(|it| pair.iter().all(|one| dimensions(&it).contains(one)))
}

fn gaps(api: Api) -> BTreeSet<[String; 2]> {
    let selection = Selection {
        filter: Filter::new("*"),
        conditions: vec![],
        apis: vec![api],
        profile: Profile::Full,
        shard: None,
    };
    let cases = Suites::load(&[]).unwrap().select(&selection, &any_algorithms()).unwrap();
    // Cases with the same kind, collective and dimensions would tell the same.
    let shapes =
        BTreeMap::from_iter(cases.iter().map(|it| ((it.kind(), it.params.collective, dimensions(&it.params)), it)));
    let donors = BTreeMap::from_iter(shapes.iter().flat_map(|(shape, case)| shape.2.iter().map(|&it| (it, *case))));
    let pairs = |own: &'_ Vec<Dimension>| Vec::from_iter(own.iter().flat_map(|&a| own.iter().map(move |&b| [a, b])));
    let met = BTreeSet::from_iter(shapes.keys().flat_map(|shape| pairs(&shape.2)));
    let is_gap = |pair: &[Dimension; 2]| {
        let mut holders = shapes.iter().filter(|(shape, _)| shape.2.contains(&pair[0]));
        !met.contains(pair) && holders.any(|(_, case)| could_meet(case, donors[&pair[1]], *pair))
    };
    let name = |it: Dimension| it.map_or("big".into(), |key| key.to_string());
    let all = pairs(&donors.keys().copied().collect());
    all.into_iter().filter(is_gap).map(|[a, b]| [a.min(b), a.max(b)].map(name)).collect()
}

#[test]
fn every_two_dimensions_meet_or_have_a_reason() {
    let gaps = Vec::from_iter(Api::ALL.into_iter().flat_map(|api| gaps(api).into_iter().map(move |it| (api, it))));
    let explains = |one: &str, other: &str, [a, b]: &[String; 2]| (a == one && b == other) || (b == one && a == other);
    let excused = || REASONS.iter().flat_map(|(one, others, _)| others.iter().map(move |other| (*one, *other)));
    let open = gaps.iter().filter(|gap| !excused().any(|(one, other)| explains(one, other, &gap.1)));
    assert_eq!(Vec::from_iter(open.map(|(api, [a, b])| format!("{api}: {a} and {b}"))), [""; 0], "these never meet");
    let stale = excused().filter(|(one, other)| !gaps.iter().any(|gap| explains(one, other, &gap.1)));
    assert_eq!(Vec::from_iter(stale), [], "these need no reason");
}
