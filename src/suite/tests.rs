use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use proptest::prelude::*;

use super::*;
use crate::case::Algorithms;
use crate::case::{Profile, stable_hash};
use crate::testing::{damaged, fixture, seeded};

const R2_FILTER: &str = "-test_mc_rocm.*:test_*reduce*:test_bcast_*:test_barrier.*:test_team.*:test_mc.*:test_active_set_2.*:test_scatter*:test_*gather*:*test_alltoall*:test_context.global:test_asymmetric_memory.*:test_asymmetric_memory_v.*:test_active_set.*";

static SUITES: LazyLock<Suites> = LazyLock::new(|| Suites::load(&[]).unwrap());
static FULL: LazyLock<Vec<Case>> =
    LazyLock::new(|| select(&SUITES, Selection { profile: Profile::Full, ..everything() }));

fn everything() -> Selection {
    Selection {
        filter: Filter::new("*"),
        conditions: vec![],
        apis: Api::ALL.into(),
        profile: Profile::Quick,
        shard: None,
    }
}

fn select(suites: &Suites, selection: Selection) -> Vec<Case> {
    suites.select(&selection, &Algorithms::default()).unwrap()
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(fixture(name)).unwrap()
}

fn names_in(text: &[u8]) -> Result<Vec<String>> {
    let mut suites = Suites { definitions: Vec::new() };
    suites.add("suite.yaml", text)?;
    Ok(suites.select(&everything(), &Algorithms::default())?.iter().map(Case::to_string).collect())
}

fn scenarios(filter: &str) -> BTreeSet<String> {
    let cases = select(&SUITES, Selection { filter: Filter::new(filter), apis: vec![Api::Ucc], ..everything() });
    cases.iter().map(|case| format!("{}.{}", case.scenario.suite, case.scenario.name)).collect()
}

#[test]
fn keys_keep_their_order_and_defaults() {
    let usual = Params { world: 2, ..Params::DEFAULT };
    let row = |&key: &Key| {
        format!("{key} = {}{}\n", Params::DEFAULT.get(key), if usual.is_default(key) { "" } else { " (always spelt)" })
    };
    insta::assert_snapshot!(Key::ALL.iter().map(row).collect::<String>());
}

/// A changed line here means that released names are gone, unless the cases were only added to.
#[test]
fn built_in_names_stay_and_are_unique() {
    let mut by_scenario: BTreeMap<String, (usize, u64)> = BTreeMap::new();
    for case in FULL.iter() {
        let (count, hash) = by_scenario.entry(format!("{} {}", case.api(), case.scenario.name)).or_default();
        (*count, *hash) = (*count + 1, *hash ^ stable_hash(&case.to_string()));
    }
    assert_eq!(FULL.iter().map(Case::to_string).collect::<BTreeSet<_>>().len(), FULL.len());
    insta::assert_snapshot!(
        by_scenario.iter().map(|(name, (count, hash))| format!("{name}: {count} {hash:016x}\n")).collect::<String>()
    );
}

#[test]
fn every_name_reads_back_as_its_case() {
    for case in FULL.iter() {
        assert_eq!(SUITES.case(&case.to_string()).unwrap().params, case.params, "{case}");
    }
}

#[test]
fn a_name_has_one_spelling() {
    let case = SUITES.case("test_allreduce.basic/in_place=TRUE/count=1Ki-1/root=0/ranks=5/form=blocking").unwrap();
    assert_eq!(case.to_string(), "test_allreduce.basic/ranks=5/type=int32/op=sum/count=1023/in_place=true");
    assert!(SUITES.case("test_mpi_bcast.any/count=2Gi").unwrap().to_string().ends_with("count=2147483648/width=64"));
    let far_bytes = SUITES.case("test_mpi_alltoallw.basic/ranks=2/type=wide/count=1000/offset=4Mi");
    assert_eq!(far_bytes.unwrap().params.width, 64);
    assert_eq!(
        SUITES.case("test_active_set.basic/collective=bcast/world=4/start=3/stride=m1").unwrap().params.stride,
        -1
    );
}

#[test]
fn the_filter_of_a_distribution_keeps_its_meaning() {
    insta::assert_debug_snapshot!(scenarios(R2_FILTER));
}

#[test]
fn filters_follow_googletest() {
    assert_eq!(Vec::from_iter(scenarios("test_context.global")), ["test_context.global"]);
    assert_eq!(
        Vec::from_iter(scenarios("test_bcast_0.b?sic:test_lib.c*-*.config")),
        ["test_bcast.basic", "test_lib.concurrent"]
    );
    assert_eq!(Vec::from_iter(scenarios("*/collective=bcast/*stride=m2*")), ["test_active_set.basic"]);
    assert!(["", "test_context", "TEST_CONTEXT.*", "-*"].iter().all(|filter| scenarios(filter).is_empty()));
}

#[test]
fn conditions_match_defaults_too() {
    let conditions = ["in_place=false", "collective=allreduce", "ranks=2,3"].map(|it| it.parse().unwrap()).into();
    let cases = select(&SUITES, Selection { conditions, ..everything() });
    assert!(
        cases.len() > 100 && cases.iter().all(|case| !case.params.in_place && (2..=3).contains(&case.params.ranks))
    );
}

#[test]
fn shards_partition_the_list() {
    let names =
        |shard| select(&SUITES, Selection { shard, ..everything() }).iter().map(Case::to_string).collect::<Vec<_>>();
    let (mut whole, mut parts) =
        (names(None), (0..3).flat_map(|index| names(Some(Shard { index, total: 3 }))).collect::<Vec<_>>());
    whole.sort();
    parts.sort();
    assert!(whole == parts);
}

#[test]
fn the_sample_suite_reads_the_same_however_it_is_saved() {
    let clean = sample("samples/suite-format-1.yaml");
    let expected = names_in(clean.as_bytes()).unwrap();
    insta::assert_snapshot!(expected.join("\n"));
    let variants = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace("repeat: 2", "repeat: [\"2\"]  # twice"),
        clean.replace("int32", "INT32").replace("true", "True").replace("api: ucc", "api: UCC").replace("last", "Last"),
        clean.replacen("kind: collective", "kind: &k collective", 1).replace("kind: collective", "kind: *k"),
    ];
    variants.iter().for_each(|text| assert_eq!(names_in(text.as_bytes()).unwrap(), expected, "{text}"));
}

#[test]
fn a_bad_suite_is_refused_with_its_line_and_cause() {
    let clean = sample("samples/suite-format-1.yaml");
    let many: String = (1..=300).map(|it| format!("{it},")).collect();
    let bomb: String =
        (1..12).map(|it| format!("  a{it}: &a{it} [{}]\n", format!("*a{},", it - 1).repeat(9))).collect();
    let changes = [
        ("in_place: [false, true]\n", "inplace: true\n"),
        ("profile:", "profil:"),
        ("float64", "flaot64"),
        ("float64", "double"),
        ("[sum, bxor]", "MPI_SUM"),
        ("[int32, float64]", "int"),
        ("repeat: 2", "repeat: 2\n      repeat: 3"),
        ("api: ucc", "api: ucc\napi: mpi"),
        ("api: ucc", "api: [ucc]"),
        ("api: ucc", "api: !!int 3"),
        ("suite: my_allreduce", ""),
        ("suite: my_allreduce", "suite:"),
        ("[old_allreduce]", "*_allreduce"),
        ("[old_allreduce]", "*"),
        ("{UCX_RNDV_THRESH: 8k}", "UCX_RNDV_THRESH=8k"),
        ("repeat: 2", "repeat:"),
        ("repeat: 2", "repeat: .inf"),
        ("repeat: 2", "repeat 2"),
        ("repeat: 2", "repeat: [1, 2"),
        ("repeat: 2", "repeat: \"2"),
        ("repeat: 2", "<<: 2"),
        ("      repeat: 2", "\trepeat: 2"),
        ("      repeat: 2", "     repeat: 2"),
        ("aliases: [old_allreduce]", "anchors: &a [*a]"),
        ("api: ucc", "anchors: &a ucx\napi: *a"),
        ("format: 1", "format: 2"),
        ("ranks: [2, 4]", "ranks: 5000"),
        ("ranks: [2, 4]", "ranks: []"),
        ("[int32, float64]\n      op: [sum, bxor]", "float64\n      op: bxor"),
        ("repeat: 2", "bytes: 2"),
        (
            "count: 16Ki\n      in_place: [false, true]\n      repeat: 2",
            &format!("count: [{many}]\n      repeat: [{many}]\n      in_flight: [{many}]"),
        ),
        ("aliases: [old_allreduce]", &format!("anchors: {}{}", "[".repeat(99), "]".repeat(99))),
        ("aliases: [old_allreduce]", &format!("anchors:\n  a0: &a0 [1]\n{bomb}")),
    ];
    let refusals =
        changes.map(|(old, new)| format!("{:#}", names_in(clean.replacen(old, new, 1).as_bytes()).unwrap_err()));
    insta::assert_snapshot!(refusals.join("\n"));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_name_is_refused_or_reads_back(
        suite in "test_(mpi_)?(allreduce|gatherv|alltoallw|reduce_scatter|barrier|neighbor_alltoallv)",
        keys in "(/(ranks|world|root|count|offset|width|type|layout|via|op)=(0|1|7|64|256|4Gi|1Ti|m1|wide|sparse|uneven|inter|max|\\PC{0,3})){0,5}",
    ) {
        if let Ok(case) = SUITES.case(&format!("{suite}.basic{keys}")) {
            prop_assert_eq!(SUITES.case(&case.to_string()).unwrap().params, case.params);
        }
    }

    #[test]
    fn a_pattern_and_its_negation_split_the_cases(pattern in "(test_|\\*)[a-z*?]{0,6}(\\*|\\.basic|\\*ranks=2\\*)", index: prop::sample::Index) {
        let case = index.get(&FULL);
        let admits = |filter: &str| Selection { filter: Filter::new(filter), ..everything() }.admits(case);
        prop_assert_ne!(admits(&pattern), admits(&format!("-{pattern}")));
        prop_assert!(admits(&format!("{pattern}:{case}")), "a list holds each of its patterns");
    }

    #[test]
    fn a_damaged_suite_is_read_or_refused_by_name(text in damaged(sample("samples/suite-format-1.yaml").into())) {
        prop_assert!(names_in(&text).err().is_none_or(|error| format!("{error:#}").contains("suite.yaml")), "the message names no file");
    }

    #[test]
    fn every_legal_pair_meets_and_a_later_stage_only_adds_rows(sizes in prop::collection::vec(1..6usize, 2..6), seed: u64) {
        let is_legal = |row: &[usize]| (row[0], row[1]) != (1, 1);
        let grown: Vec<_> = sizes.iter().map(|size| size + 1).collect();
        let (rows, more) = (cover::rows(std::slice::from_ref(&sizes), seed, is_legal), cover::rows(&[sizes, grown.clone()], seed, is_legal));
        prop_assert!(more.starts_with(&rows) && more.iter().all(|row| is_legal(row)));
        for (a, b) in (0..grown.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let met: BTreeSet<_> = more.iter().map(|row| (row[a], row[b])).collect();
            prop_assert_eq!(met.len(), grown[a] * grown[b] - usize::from((a, b) == (1, 0)));
        }
    }
}
