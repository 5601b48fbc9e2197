use std::sync::LazyLock;

use proptest::prelude::*;

use super::*;
use crate::testing::{damaged, fixture, seeded};

static SUITES: LazyLock<Suites> = LazyLock::new(|| Suites::load(&[]).unwrap());

fn sample() -> Vec<u8> {
    std::fs::read(fixture("samples/known-format-1.yaml")).unwrap()
}

fn read(text: &[u8]) -> Result<KnownDefects> {
    let mut known = KnownDefects::default();
    known.add("known.yaml", text, &[&SUITES]).map(|()| known)
}

/// One entry with these fields, a line each.
fn entry(fields: &str) -> Result<KnownDefects> {
    let fields = fields.replace("; ", "\n    ");
    read(format!("format: 1\ndefects:\n  - id: a\n    library: ucc\n    reason: b\n    {fields}\n").as_bytes())
}

fn covers(defect: &Defect, name: &str) -> bool {
    let case = SUITES.case(name).unwrap();
    !Defect::covering([defect], &case, case.params.spread()).is_empty()
}

#[test]
fn the_sample_covers_what_it_says() {
    let known = read(&sample()).unwrap();
    let [ranges, names] = &known.added[..] else { panic!("the sample has two entries") };
    assert!(
        covers(ranges, "test_gatherv.basic/ranks=1/count=16384/layout=gaps") && covers(names, "test_mpi_bcast.basic")
    );
    let outside = [
        "test_gatherv.basic/ranks=1/count=16385/layout=gaps",
        "test_gatherv.basic/ranks=2/layout=gaps",
        "test_scatterv.basic/ranks=1/layout=gaps",
    ];
    assert!(outside.iter().all(|name| !covers(ranges, name) && !covers(names, name)));
    assert_eq!([2, 3, 9, 10].map(|minor| ranges.affects(Version(1, minor, 0))), [false, true, true, false]);
    assert!(ranges.shows_as(FailureKind::OutOfBounds) && !ranges.shows_as(FailureKind::Crash));
    assert!(names.shows_as(FailureKind::Crash) && known.doubts.is_empty());
}

#[test]
fn each_field_narrows_an_entry() {
    let rows = [
        ("scenario: sweep", "test_bcast.sweep", "test_bcast.basic"),
        ("suite: test_*gather", "test_allgather.basic", "test_gatherv.basic"),
        ("suite: test_bcast, test_gather", "test_gather.basic", "test_reduce.basic"),
        ("cases: test_bcast.basic/count=1Ki", "test_bcast.basic/count=1024", "test_bcast.basic"),
        ("cases: [test_reduce.basic, test_gather.basic, test_bcast.basic]", "test_reduce.basic", "test_gatherv.basic"),
        ("where: {bytes: 12}", "test_bcast.basic/count=3", "test_bcast.basic/count=8"),
        ("where: {count: ..=2}", "test_bcast.basic/count=2", "test_bcast.basic/count=3"),
        ("where: [{ranks: 3}, {count: 5}]", "test_bcast.basic/count=5", "test_bcast.basic"),
        ("where: {job: process}", "test_mpi_bcast.basic", "test_bcast.basic/job=threads"),
        // A key that does not apply has no value, not its default.
        ("where: {op: sum}", "test_reduce.basic", "test_bcast.basic"),
        ("where: {collective: allreduce}", "test_allreduce.basic", "test_context.global"),
        ("where: {bytes: 1..4Ki}", "test_bcast.basic", "test_barrier.basic"),
    ];
    for (fields, inside, outside) in rows {
        let known = entry(fields).unwrap();
        assert!(covers(&known.added[0], inside) && !covers(&known.added[0], outside), "{fields}");
        assert_eq!(known.doubts, [""; 0]);
    }
}

#[test]
fn an_entry_holds_on_every_architecture_unless_it_names_some() {
    let holds = |fields| {
        let known = entry(fields).unwrap();
        [Architecture::X86_64, Architecture::Aarch64, Architecture::Riscv64].map(|it| known.added[0].holds_on(it))
    };
    assert_eq!(holds("suite: test_bcast"), [true, true, true]);
    assert_eq!(holds("suite: test_bcast; architecture: aarch64"), [false, true, false]);
    assert_eq!(holds("suite: test_bcast; architecture: [x86_64, riscv64]"), [true, false, true]);
}

#[test]
fn an_entry_that_would_cover_all_or_nothing_is_refused_with_its_cause() {
    let refusals = [
        ("kinds: crash", "would cover every case"),
        ("where: {}", "an empty `where` would match every case"),
        ("where: [{ranks: 1}, {}]", "an empty `where` would match every case"),
        ("suite: test_bcast; where: []", "an empty list would narrow nothing"),
        ("suite: test_bcast; cases: []", "an empty list would narrow nothing"),
        ("suite: test_bcast; kinds: []", "an empty list would narrow nothing"),
        ("suite: test_bcast; architecture: []", "an empty list would narrow nothing"),
        ("suite: test_bcast; architecture: arm64", "did you mean `aarch64`?"),
        ("suite: test_bcast; cases:", "line 7"),
        ("suite: test_bcast; where:", "line 7"),
        ("where: {call: alreduce}", "did you mean `allreduce`?"),
        ("where: {team: dup .. split}", "an empty step"),
        ("where: {ranks: []}", "has no value"),
        ("where: {count: 16Ki..1}", "put the smaller number first"),
        ("where: {count: [1,024]}", "without a comma"),
        ("where: {bytes: [1..1,000]}", "without a comma"),
        ("suite: test_bcast; from: 1.9; fixed_in: 1.9", "affects no release"),
        ("suite: test_bcast; from: 1.4.0; seen_in: [1.4.4, 1.3.0]", "it was seen in 1.3.0"),
        ("suite: test_bcast; url: \u{a0}x\nb:\u{a0}1", "has a no-break space"),
    ];
    for (fields, cause) in refusals {
        let message = format!("{:#}", entry(fields).err().unwrap_or_else(|| panic!("{fields} is taken")));
        assert!(message.contains(cause) && message.contains("known.yaml"), "{fields}: {message}");
    }
    let unreasoned = read(b"format: 1\ndefects:\n  - {id: a, library: ucc, suite: b, reason: }\n").err().unwrap();
    assert!(
        unreasoned.to_string().starts_with("known.yaml, line 3, ")
            && unreasoned.to_string().ends_with("a value is missing")
    );
}

#[test]
fn a_name_that_stands_for_nothing_is_told() {
    let doubts = [
        (
            "suite: [test_bcast, test_alreduce]",
            "line 3: `a`: there is no suite `test_alreduce`; did you mean `test_allreduce`?",
        ),
        ("suite: test_context; scenario: basic", "there is no scenario `basic`"),
        ("suite: test_context; scenario: explore", "there is no scenario `explore`"),
        ("cases: [test_context.globl]", "the nearest is test_context.global"),
    ];
    for (fields, doubt) in doubts {
        let told = entry(fields).unwrap().doubts;
        assert!(told.len() == 1 && told[0].contains(doubt), "{fields}: {told:?}");
    }
    assert!(entry("suite: [test_bcast, test_all*]; scenario: explore").unwrap().doubts.is_empty());
}

#[test]
fn a_program_is_covered_by_one_of_its_calls() {
    let steps =
        "dup_t2.split_t1_t2_last.iallgatherv_t1_q1_gaps.bcast_init_q2_count10.test_q1_n9.barrier.free_t1.waitall";
    let case = SUITES.case(&format!("test_mpi_program.any/ranks=3/steps={steps}")).unwrap();
    let rows = [
        (
            "suite: test_mpi_allgatherv; where: {ranks: 1, layout: gaps}",
            "suite: test_mpi_allgatherv; where: {ranks: 3}",
        ),
        ("where: {call: BCAST_INIT count10 q2}", "where: {call: bcast_init count1}"),
        ("where: {call: '*bcast*', count: 10}", "where: {call: bcast}"),
        ("where: {call: split -rest}", "where: {call: split -last}"),
        ("where: {call: i*, team: dup . split last}", "where: {call: i*, team: split . dup}"),
        ("where: {call: split, team: dup}", "where: {call: barrier, team: dup}"),
        ("where: {call: free, running: iallgather*}", "where: {call: barrier, running: iallgather*}"),
        ("where: {call: waitall, inactive: '*_init'}", "where: {call: test, inactive: '*_init'}"),
        ("where: {call: test, running: iallgatherv}", "where: {running: '*_init'}"),
        ("where: {call: barrier, elsewhere: iallgatherv}", "where: {call: free, elsewhere: iallgatherv}"),
    ];
    let covers =
        |fields: &str| !Defect::covering(&entry(fields).unwrap().added, &case, case.params.spread()).is_empty();
    rows.iter().for_each(|(inside, outside)| assert!(covers(inside) && !covers(outside), "{inside}"));
}

#[test]
fn the_explanation_has_the_workaround_and_the_thread() {
    let known = entry("suite: test_bcast; workaround: X=1; url: https://example.org/1").unwrap();
    assert_eq!(known.added[0].explanation(), "b (workaround: X=1) (see https://example.org/1)");
}

#[test]
fn every_built_in_defect_has_sound_names_a_reproducer_and_a_row_in_the_docs() {
    let table = std::fs::read_to_string(fixture("../docs/defects.md")).unwrap();
    let known = read(BUILT_IN_TEXT.as_bytes()).unwrap();
    assert_eq!(known.doubts, [""; 0]);
    for defect in known.added {
        assert!(fixture("reproducers").join(defect.reproducer.as_ref().unwrap()).is_file(), "{}", defect.id);
        assert!(table.contains(&format!("[{}]", defect.id)), "{}", defect.id);
    }
}

#[test]
fn the_users_lists_are_read_beside_the_built_in_one() {
    let ids = |files: &[PathBuf]| -> Vec<_> {
        let known = KnownDefects::load(files, &Suites::of_stack_checks().unwrap()).unwrap();
        known.defects().unwrap().into_iter().map(|it| it.id.clone()).collect()
    };
    let of = |text: &[u8]| Vec::from_iter(read(text).unwrap().added.into_iter().map(|it| it.id));
    assert_eq!(ids(&[]), of(BUILT_IN_TEXT.as_bytes()));
    assert_eq!(ids(&[fixture("samples/known-format-1.yaml")]), [of(BUILT_IN_TEXT.as_bytes()), of(&sample())].concat());
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_damaged_known_list_is_read_or_refused_by_name(text in damaged(sample())) {
        prop_assert!(read(&text).err().is_none_or(|error| error.to_string().contains("known.yaml")));
    }
}

#[test]
fn an_entry_can_describe_how_a_team_lies_on_the_nodes() {
    let known = entry("where: {collective: bcast, span: even, order: turns}").unwrap();
    let covers = |name: &str, nodes| {
        let case = SUITES.case(name).unwrap();
        let spread = Spread { nodes, placement: crate::case::Placement::Cyclic, ..case.params.spread() };
        !Defect::covering(&known.added, &case, spread).is_empty()
    };
    assert!(covers("test_bcast.basic/ranks=4", 2) && covers("test_bcast.basic/world=5/ranks=4", 2));
    assert!(!covers("test_bcast.basic/ranks=4", 1) && !covers("test_bcast.basic/ranks=4/members=strided", 2));
    assert!(covers("test_program.mine/ranks=5/steps=team_t1_rest.bcast_t1", 2));
    assert!(!covers("test_program.mine/ranks=4/steps=team_t1_evens.bcast_t1", 2));
}
