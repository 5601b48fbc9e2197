use proptest::prelude::*;

use super::*;
use crate::testing::{damaged, fixture, seeded};

fn sample() -> String {
    std::fs::read_to_string(fixture("samples/results-format-1.jsonl")).unwrap()
}

fn digest(text: &[u8]) -> anyhow::Result<Digest> {
    let mut digest = Digest::default();
    results::parse(text, |event| digest.add(event)).map(|()| digest)
}

fn written(digest: &Digest, format: impl Fn(&Digest, &mut dyn std::io::Write) -> anyhow::Result<()>) -> String {
    let mut out = Vec::new();
    format(digest, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn is_sound_xml(xml: &str) -> bool {
    let mut reader = quick_xml::Reader::from_str(xml);
    let mut events = std::iter::from_fn(|| Some(reader.read_event().map(|it| it.into_owned())));
    let last = events.find(|event| !matches!(event, Ok(event) if *event != quick_xml::events::Event::Eof));
    last.is_some_and(|it| it.is_ok()) && !xml.contains(|c: char| (c < ' ' && c != '\n' && c != '\t') || c == '\u{ffff}')
}

#[test]
fn the_sample_results_give_these_reports() {
    let digest = digest(sample().as_bytes()).unwrap();
    let plain = Style { colour: Some(false), brief: false };
    insta::assert_snapshot!(
        "summary",
        written(&digest, |digest, out| Ok(Console::new(out, plain).summarise(digest, None)?))
    );
    insta::assert_snapshot!("junit", written(&digest, junit::write));
    insta::assert_snapshot!("known", written(&digest, known_list::write));
    let json: serde_json::Value = serde_json::from_str(&written(&digest, gtest_json::write)).unwrap();
    assert_eq!(
        (&json["tests"], &json["failures"], &json["testsuites"][0]["testsuite"][1]["result"]),
        (&7.into(), &3.into(), &"COMPLETED".into())
    );
    let page = written(&digest, html::write);
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
}

#[test]
fn a_killed_run_keeps_its_cases_and_gains_an_error() {
    let text = sample();
    let digest = digest(&text.as_bytes()[..text.find("test_gatherv.basic/ranks=1").unwrap()]).unwrap();
    assert!(digest.has_failed() && digest.totals.passed == 1);
    assert!(written(&digest, junit::write).contains("<error message=\"the run was interrupted after 1 of 7 cases\""));
}

#[test]
fn a_run_without_a_plan_names_no_total() {
    let first_line = sample().lines().next().unwrap().replace("\"planned\":7", "\"planned\":0");
    assert_eq!(digest(first_line.as_bytes()).unwrap().interruption().unwrap(), "the run was interrupted after 0 cases");
}

#[test]
fn a_library_that_did_not_load_gets_no_known_defects() {
    let digest = digest(sample().replace("1.8.0", "unknown").as_bytes()).unwrap();
    assert!(written(&digest, known_list::write).ends_with("needs its version.\nformat: 1\ndefects: []\n"));
}

#[test]
fn unknown_fields_and_events_are_ignored_but_a_later_format_is_not() {
    let later = sample().replace("\"seconds\"", "\"new\":1,\"seconds\"") + "{\"event\":\"novel\"}\n";
    assert_eq!(digest(later.replace('\n', "\r\n").as_bytes()).unwrap().totals.total(), 7);
    assert!(digest(sample().replace("\"format\":1", "\"format\":2").as_bytes()).is_err());
}

#[test]
fn a_large_run_folds_its_passes_and_never_its_failures() {
    let mut digest = digest(sample().as_bytes()).unwrap();
    (0..1000).for_each(|count| digest.add(Event::Case(CaseEvent::named(format!("test_bcast.basic/count={count}")))));
    let xml = written(&digest, |digest, out| junit::write_within(digest, out, 10_000));
    assert!(xml.len() < 10_000 && xml.contains("basic (1001 cases: pass)") && xml.matches("<failure").count() == 3);
}

#[test]
fn repeated_cases_get_unique_names() {
    assert!(written(&digest(sample().repeat(2).as_bytes()).unwrap(), junit::write).contains("count=1 #2\""));
}

#[test]
fn a_difference_names_what_broke_was_fixed_and_stopped() {
    let changed = sample()
        .replacen("\"pass\"", "\"skip\"", 1)
        .replacen("\"fail\"", "\"pass\"", 1)
        .replace("count=1\",\"outcome\":\"pass\"", "count=1\",\"outcome\":\"fail\"");
    let between = |old: &str, new: &str| {
        let mut difference = Difference::default();
        for (side, text) in [(Side::Old, old), (Side::New, new)] {
            results::parse(text.as_bytes(), |event| difference.add(side, event)).unwrap();
        }
        difference
    };
    insta::assert_snapshot!(between(&sample(), &changed));
    assert!(between(&sample(), &changed).is_regression() && !between(&sample(), &sample()).is_regression());
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn damaged_results_are_refused_or_give_sound_reports(text in damaged(sample().into()), noise: String) {
        if let Ok(mut digest) = digest(&text) {
            digest.finish_merging();
            digest.add(Event::Case(CaseEvent { outcome: Outcome::Fail, message: Some(noise.clone()), ..CaseEvent::named(noise) }));
            prop_assert!(is_sound_xml(&written(&digest, |digest, out| junit::write_within(digest, out, 100_000))));
            prop_assert!(!written(&digest, html::write).contains("<script"));
        }
    }
}
