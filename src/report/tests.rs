use proptest::prelude::*;

use super::*;
use crate::case::FailureKind;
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
    // The reader does not mind an end within an element.
    last.is_some_and(|it| it.is_ok())
        && xml.ends_with("</testsuites>\n")
        && !xml.contains(|c: char| (c < ' ' && c != '\n' && c != '\t') || c == '\u{ffff}')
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
    let later = later.replace("\"kind\"", "\"evidence\":[{\"rank\":0,\"what\":\"novel\"},3],\"kind\"");
    assert_eq!(digest(later.replace('\n', "\r\n").as_bytes()).unwrap().totals.total(), 7);
    assert!(digest(sample().replace("\"format\":1", "\"format\":2").as_bytes()).is_err());
}

#[test]
fn a_large_run_folds_its_passes_before_its_failures() {
    let mut digest = digest(sample().as_bytes()).unwrap();
    (0..1000).for_each(|count| digest.add(Event::Case(CaseEvent::named(format!("test_bcast.basic/count={count}")))));
    let xml = written(&digest, |digest, out| junit::write_within(digest, out, 10_000));
    assert!(xml.len() < 10_000 && xml.contains("basic (1001 cases: pass)") && xml.matches("<failure").count() == 3);
}

/// Three kinds of outcome in each of `suites`, with text that grows when it is escaped.
fn many_failures(suites: usize, cases: usize) -> Digest {
    let mut digest = Digest::default();
    digest.add(Event::Run(RunEvent::new(1)));
    for index in 0..cases {
        let name = format!("test_{}.basic/count={index}", index % suites);
        let outcome = [Outcome::Fail, Outcome::Fail, Outcome::Pass, Outcome::Skip, Outcome::Flaky][index / suites % 5];
        let message = (outcome != Outcome::Pass).then(|| format!("{0}\n{0}\nthe last frame", "<&\">".repeat(40)));
        let params = [("ranks".into(), (index % 7).into())].into();
        let rerun = Some(format!("collcheck --case '{name}'"));
        digest.add(Event::Case(CaseEvent { outcome, message, rerun, params, ..CaseEvent::named(name) }));
    }
    digest
}

#[test]
fn junit_fits_with_true_counts_and_every_failure_red() {
    let (digest, mut shapes) = (many_failures(10, 1000), Vec::new());
    for limit in
        [3000, 2000, 1700, 1400, 150, 90, 10].map(|it| it * 1000).into_iter().chain([1_000_000, 400_000, 60_000])
    {
        let xml = written(&digest, |digest, out| junit::write_within(digest, out, limit));
        assert!(xml.len() <= limit && is_sound_xml(&xml), "{limit}");
        assert!(xml.contains(r#"<testsuites name="collcheck" tests="1001" failures="600" errors="1""#), "{limit}");
        let stood_for = |element: &str| {
            let folded = element.split_once(" cases: ").and_then(|(head, _)| head.rsplit_once('('));
            folded.map_or(1, |(_, count)| count.parse().unwrap())
        };
        let red: Vec<usize> = xml.split("<testcase ").filter(|it| it.contains("<failure")).map(stood_for).collect();
        assert_eq!(red.iter().sum::<usize>(), 600, "{limit}");
        assert!(limit < 400_000 || xml.contains("the last frame"), "a finding's example lost its text at {limit}");
        shapes.push(red.len());
    }
    assert!(shapes.contains(&600) && shapes.contains(&20) && shapes.contains(&2), "{shapes:?}");
}

#[test]
fn a_cell_counts_its_failures_and_leads_to_their_rerun_lines() {
    let page = written(&digest(sample().as_bytes()).unwrap(), html::write);
    let cell = page.split("<a class=\"cell fail\" href=\"#").find(|it| it.contains(">2 of 2</a>")).unwrap();
    let id = format!("id=\"{}\"", cell.split('"').next().unwrap());
    let panel = page.split("<section").find(|it| it.contains(&id)).unwrap();
    assert!(panel.contains("test_gatherv, 1 rank") && panel.matches("rerun: <kbd>collcheck --prefix").count() == 2);
    assert!(page.contains("class=\"legend\""));
}

#[test]
fn a_page_of_very_many_suites_stays_small_and_says_what_it_leaves_out() {
    let page = written(&many_failures(600, 3000), html::write);
    assert!(page.len() <= 4_000_000 && page.contains("more suites are in the results file"), "{}", page.len());
}

/// What the console prints for a whole run.
fn console_of(text: &str, explains_known: bool) -> String {
    let (mut out, mut digest) = (Vec::new(), Digest::default());
    let mut console =
        Console::new(&mut out, Style { colour: Some(false), brief: true }).explaining_known(explains_known);
    let show = |event| {
        console.show(&event, &digest).unwrap();
        digest.add(event);
    };
    results::parse(text.as_bytes(), show).unwrap();
    console.summarise(&digest, None).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn no_failure_is_printed_twice() {
    insta::assert_snapshot!(console_of(&sample(), true));
    let lone: String = sample().split_inclusive('\n').filter(|it| !it.contains("\"fail\"")).collect();
    let printed = console_of(&lone, false);
    assert_eq!([printed.matches("FLAKY").count(), printed.matches("SIGSEGV").count()], [1, 1], "{printed}");
}

#[test]
fn a_late_hang_keeps_its_backtraces_however_many_failures_came_before() {
    let (mut digest, frames) = (Digest::default(), "#0 in ucp_worker_progress\n".repeat(5000));
    let failure = |name: String, kind, message| {
        Event::Case(CaseEvent {
            outcome: Outcome::Fail,
            kind: Some(kind),
            message: Some(message),
            ..CaseEvent::named(name)
        })
    };
    let bulky =
        |count| failure(format!("a.b/count={count}"), FailureKind::Crash, format!("a\n{}", "b".repeat(1 << 20)));
    (0..70).for_each(|count| digest.add(bulky(count)));
    digest.add(failure("a.b/count=99".into(), FailureKind::Hang, frames));
    assert!(digest.entries.iter().any(|it| it.failure().unwrap().is_cut));
    let summary = written(&digest, |digest, out| Ok(Console::new(out, Style::default()).summarise(digest, None)?));
    assert_eq!(summary.matches("ucp_worker_progress").count(), 5000);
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

#[test]
fn a_difference_of_times_is_a_regression_only_beyond_their_spread() {
    let between = |spreads: [[f64; 2]; 2]| {
        let mut difference = Difference::default();
        for (side, spread) in [Side::Old, Side::New].into_iter().zip(spreads) {
            let case =
                CaseEvent { microseconds: Some(spread[0]), spread: Some(spread), ..CaseEvent::named("a.bench".into()) };
            difference.add(side, Event::Case(case));
        }
        (difference.is_regression(), difference.to_string())
    };
    let (is_regression, text) = between([[1.0, 2.0], [10.0, 12.0]]);
    assert!(
        is_regression && text.contains("1 slower\n  a.bench\n    10.0 µs (10.0 to 12.0), 10.00 times the 1.00 µs"),
        "{text}"
    );
    assert!(matches!(between([[1.0, 9.0], [10.0, 12.0]]), (false, text) if text.contains("no case changed")));
    assert!(matches!(between([[10.0, 12.0], [1.0, 2.0]]), (false, text) if text.contains("1 faster")));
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
