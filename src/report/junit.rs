//! JUnit XML that Jenkins and GitLab both accept.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use anyhow::Result;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::digest::{Digest, Entry, SuiteDigest};
use super::event::{Outcome, split_name};
use super::printable;

/// GitLab refuses files of 30 MB and more.
const MOST_BYTES: usize = 29_000_000;

/// How much is left out to fit. Failures always keep an element each.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Economy {
    None,
    FoldPasses,
    FoldSkips,
    FirstLines,
    NamesOnly,
}

struct TestCase {
    name: String,
    seconds: f32,
    /// `failure`, `error`, `skipped` or `system-out`, with the kind of failure and the text.
    child: Option<(&'static str, Option<String>, String)>,
}

pub fn write(digest: &Digest, out: &mut dyn Write) -> Result<()> {
    write_within(digest, out, MOST_BYTES)
}

pub(super) fn write_within(digest: &Digest, out: &mut dyn Write, limit: usize) -> Result<()> {
    let mut buffer = vec![0; limit];
    for economy in [Economy::None, Economy::FoldPasses, Economy::FoldSkips, Economy::FirstLines] {
        let mut bounded = io::Cursor::new(&mut buffer[..]);
        if document(digest, economy, &mut bounded).is_ok() {
            let length = bounded.position() as usize;
            return Ok(out.write_all(&buffer[..length])?);
        }
    }
    Ok(document(digest, Economy::NamesOnly, out)?)
}

fn test_case(digest: &Digest, entry: &Entry, economy: Economy) -> TestCase {
    let element = match entry.outcome() {
        outcome if digest.counts_as_failure(outcome) => "failure",
        Outcome::Skip | Outcome::Known => "skipped",
        _ => "system-out",
    };
    let kind = match &entry.detail {
        super::digest::Detail::Failed(case) if element == "failure" => case.kind.map(|kind| kind.to_string()),
        _ => None,
    };
    let account = entry.account();
    let text = match economy {
        Economy::FirstLines => format!("{:.200}", account.lines().next().unwrap_or_default()),
        Economy::NamesOnly => String::new(),
        _ => account,
    };
    let child = (element != "system-out" || !text.is_empty()).then_some((element, kind, text));
    TestCase { name: split_name(&entry.name).1.into(), seconds: entry.seconds, child }
}

fn test_cases(digest: &Digest, suite: &SuiteDigest, economy: Economy) -> Vec<TestCase> {
    let mut folded: BTreeMap<(&str, Outcome), (u64, TestCase)> = BTreeMap::new();
    let (mut cases, mut seen) = (Vec::new(), HashMap::new());
    for entry in suite.entries.iter().map(|&index| &digest.entries[index]) {
        let mut case = test_case(digest, entry, economy);
        let folds = match entry.outcome() {
            Outcome::Pass => economy >= Economy::FoldPasses,
            Outcome::Skip | Outcome::Known => economy >= Economy::FoldSkips,
            _ => false,
        };
        if folds {
            let scenario = split_name(&entry.name).1.split('/').next().unwrap_or_default();
            let (count, first) =
                folded.entry((scenario, entry.outcome())).or_insert((0, TestCase { seconds: 0.0, ..case }));
            (*count, first.seconds) = (*count + 1, first.seconds + entry.seconds);
        } else {
            // GitLab drops a case whose name it has seen, as in a repeated run.
            let times = seen.entry(&entry.name).and_modify(|times| *times += 1).or_insert(1);
            case.name.extend((*times > 1).then(|| format!(" #{times}")));
            cases.push(case);
        }
    }
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    let summary = |((scenario, outcome), (count, first))| TestCase {
        name: format!("{scenario} ({count} cases: {outcome})"),
        ..first
    };
    cases.extend(folded.into_iter().map(summary));
    cases
}

fn document(digest: &Digest, economy: Economy, out: impl Write) -> io::Result<()> {
    // A case takes 60 bytes at the very least, so a huge run need not be spelt out to see that it is too long.
    if economy == Economy::None && digest.entries.len() > MOST_BYTES / 60 {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut suites: Vec<_> =
        digest.suites.iter().map(|(name, suite)| (printable(name), test_cases(digest, suite, economy))).collect();
    let interruption = digest.interruption().map(|text| TestCase {
        name: "interrupted".into(),
        seconds: 0.0,
        child: Some(("error", None, text)),
    });
    suites.extend(interruption.map(|case| ("collcheck".into(), vec![case])));

    let mut writer = Writer::new_with_indent(out, ' ', 1);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let counts = totals(suites.iter().flat_map(|(_, cases)| cases));
    let root = writer.create_element("testsuites").with_attribute(("name", "collcheck"));
    // The schema has no `skipped` on the root.
    root.with_attributes(
        counts.iter().filter(|(name, _)| *name != "skipped").map(|(name, value)| (*name, value.as_str())),
    )
    .write_inner_content(|writer| {
        suites.iter().try_for_each(|(name, cases)| test_suite(writer, digest, name, cases))
    })?;
    writer.get_mut().write_all(b"\n")
}

fn totals<'a>(cases: impl Iterator<Item = &'a TestCase> + Clone) -> [(&'static str, String); 5] {
    let with = |element| {
        cases.clone().filter(|case| case.child.as_ref().is_some_and(|child| child.0 == element)).count().to_string()
    };
    let time = format!("{:.3}", cases.clone().fold(0.0, |sum, case| sum + f64::from(case.seconds)));
    [
        ("tests", cases.clone().count().to_string()),
        ("failures", with("failure")),
        ("errors", with("error")),
        ("skipped", with("skipped")),
        ("time", time),
    ]
}

fn test_suite(writer: &mut Writer<impl Write>, digest: &Digest, suite: &str, cases: &[TestCase]) -> io::Result<()> {
    let stack = digest.run.stack.iter().flat_map(|(role, it)| {
        [(format!("{role}.version"), it.version.clone()), (format!("{role}.path"), it.path.clone())]
    });
    let properties: Vec<_> = stack.chain([("seed".into(), digest.run.seed.to_string())]).collect();
    let counts = totals(cases.iter());
    let element = writer.create_element("testsuite").with_attribute(("name", suite));
    element.with_attributes(counts.iter().map(|(name, value)| (*name, value.as_str()))).write_inner_content(
        |writer| {
            writer.create_element("properties").write_inner_content(|writer| {
                properties.iter().try_for_each(|(name, value)| {
                    let attributes = [("name", &*printable(name)), ("value", &*printable(value))];
                    writer.create_element("property").with_attributes(attributes).write_empty().map(drop)
                })
            })?;
            cases.iter().try_for_each(|case| case.write(writer, suite))?;
            // GitLab ignores properties.
            writer.create_element("system-out").write_text_content(BytesText::new(&digest.versions())).map(drop)
        },
    )?;
    Ok(())
}

impl TestCase {
    fn write(&self, writer: &mut Writer<impl Write>, suite: &str) -> io::Result<()> {
        let time = format!("{:.3}", self.seconds);
        let element = writer.create_element("testcase").with_attributes([
            ("classname", suite),
            ("name", &self.name),
            ("time", &time),
        ]);
        let Some((child, kind, text)) = &self.child else { return element.write_empty().map(drop) };
        let message = (*child != "system-out").then(|| format!("{:.200}", text.lines().next().unwrap_or_default()));
        let attributes = [("type", kind), ("message", &message)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_deref()?)));
        let content = |writer: &mut Writer<_>| {
            writer.create_element(*child).with_attributes(attributes).write_text_content(BytesText::new(text)).map(drop)
        };
        element.write_inner_content(content).map(drop)
    }
}
