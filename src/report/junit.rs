//! JUnit XML that Jenkins and GitLab both accept.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, Write};

use anyhow::Result;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::digest::{Detail, Digest, Entry, StackDigest, SuiteDigest};
use super::event::{Outcome, split_name};
use super::printable;

/// GitLab refuses files of 30 MB and more.
const MOST_BYTES: usize = 29_000_000;
/// What a `testcase` element takes beside its name, at the very least.
const LEAST_MARKUP: usize = 44;

/// How much is left out to fit. Failures always keep an element each.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Economy {
    None,
    FoldPasses,
    FoldSkips,
    FirstLines,
    NamesOnly,
}

/// Its text is made only as it is written, since a document that is too long is given up at the limit.
struct TestCase<'a> {
    name: Cow<'a, str>,
    seconds: f32,
    subject: Subject<'a>,
}

enum Subject<'a> {
    Case(&'a Entry),
    Error(String),
}

struct TestSuite<'a> {
    name: String,
    stack: &'a StackDigest,
    cases: Vec<TestCase<'a>>,
}

impl Economy {
    fn folds(self, entry: &Entry) -> bool {
        match entry.outcome() {
            Outcome::Pass => self >= Economy::FoldPasses,
            Outcome::Skip | Outcome::Known => self >= Economy::FoldSkips,
            _ => false,
        }
    }
}

pub fn write(digest: &Digest, out: &mut dyn Write) -> Result<()> {
    write_within(digest, out, MOST_BYTES)
}

pub(super) fn write_within(digest: &Digest, out: &mut dyn Write, limit: usize) -> Result<()> {
    let (mut buffer, mut tried) = (vec![0; limit], None);
    for economy in [Economy::None, Economy::FoldPasses, Economy::FoldSkips, Economy::FirstLines] {
        let spelt = digest.entries.iter().filter(|entry| !economy.folds(entry));
        let least: usize = spelt.map(|entry| entry.name.len() + LEAST_MARKUP).sum();
        // Neither a document that cannot fit nor one in which nothing more is folded needs to be spelt out.
        if least > limit || (tried.replace(least) == Some(least) && economy != Economy::FirstLines) {
            continue;
        }
        let mut bounded = io::Cursor::new(&mut buffer[..]);
        if document(digest, economy, &mut bounded).is_ok() {
            let length = bounded.position() as usize;
            return Ok(out.write_all(&buffer[..length])?);
        }
    }
    Ok(document(digest, Economy::NamesOnly, out)?)
}

fn test_cases<'a>(digest: &'a Digest, suite: &SuiteDigest, economy: Economy) -> Vec<TestCase<'a>> {
    let mut folded: BTreeMap<(&str, Outcome), (u64, TestCase)> = BTreeMap::new();
    let mut cases = Vec::new();
    for entry in suite.entries.iter().map(|&index| &digest.entries[index]) {
        let name = split_name(&entry.name).1;
        let case = TestCase { name: name.into(), seconds: entry.seconds, subject: Subject::Case(entry) };
        if economy.folds(entry) {
            let scenario = name.split('/').next().unwrap_or_default();
            let (count, first) =
                folded.entry((scenario, entry.outcome())).or_insert((0, TestCase { seconds: 0.0, ..case }));
            (*count, first.seconds) = (*count + 1, first.seconds + entry.seconds);
        } else {
            cases.push(case);
        }
    }
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    let summary = |((scenario, outcome), (count, first))| TestCase {
        name: format!("{scenario} ({count} cases: {outcome})").into(),
        ..first
    };
    cases.extend(folded.into_iter().map(summary));
    cases
}

/// One for each suite on each stack.
fn test_suites(digest: &Digest, economy: Economy) -> Vec<TestSuite<'_>> {
    let (mut suites, mut seen) = (Vec::new(), BTreeMap::<_, HashMap<_, u64>>::new());
    for stack in digest.stacks() {
        for (name, suite) in &stack.suites {
            let (mut cases, seen) = (test_cases(digest, suite, economy), seen.entry(name).or_default());
            // GitLab drops a case whose name it has seen, as in a repeated run or on another stack.
            for case in &mut cases {
                let times = *seen.entry(case.name.clone()).and_modify(|times| *times += 1).or_insert(1);
                if times > 1 {
                    case.name = format!("{} #{times}", case.name).into();
                }
            }
            suites.push(TestSuite { name: printable(name), stack, cases });
        }
    }
    suites
}

fn document(digest: &Digest, economy: Economy, out: impl Write) -> io::Result<()> {
    let no_stack = StackDigest::default();
    let mut suites = test_suites(digest, economy);
    let error =
        |(name, text): (&'static str, _)| TestCase { name: name.into(), seconds: 0.0, subject: Subject::Error(text) };
    let cases: Vec<_> = digest.errors().into_iter().map(error).collect();
    let stack = digest.stacks().next().filter(|_| !digest.has_several_stacks()).unwrap_or(&no_stack);
    suites.extend((!cases.is_empty()).then(|| TestSuite { name: "collcheck".into(), stack, cases }));

    let mut writer = Writer::new_with_indent(out, ' ', 1);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let counts = totals(suites.iter().flat_map(|suite| &suite.cases));
    let root = writer.create_element("testsuites").with_attribute(("name", "collcheck"));
    // The schema has no `skipped` on the root.
    root.with_attributes(
        counts.iter().filter(|(name, _)| *name != "skipped").map(|(name, value)| (*name, value.as_str())),
    )
    .write_inner_content(|writer| suites.iter().try_for_each(|suite| suite.write(writer, digest, economy)))?;
    writer.get_mut().write_all(b"\n")
}

fn totals<'a>(cases: impl Iterator<Item = &'a TestCase<'a>> + Clone) -> [(&'static str, String); 5] {
    let with = |element| cases.clone().filter(|case| case.child() == element).count().to_string();
    let time = format!("{:.3}", cases.clone().fold(0.0, |sum, case| sum + f64::from(case.seconds)));
    [
        ("tests", cases.clone().count().to_string()),
        ("failures", with("failure")),
        ("errors", with("error")),
        ("skipped", with("skipped")),
        ("time", time),
    ]
}

impl TestSuite<'_> {
    fn properties(&self) -> Vec<(String, String)> {
        let libraries = self.stack.libraries.iter().flat_map(|(role, it)| {
            [(format!("{role}.version"), it.version.clone()), (format!("{role}.path"), it.path.clone())]
        });
        let seeds: BTreeSet<_> = self.stack.conditions.iter().map(|it| it.seed).collect();
        let parts = self.stack.exercises().flat_map(|it| {
            [
                (format!("{}.used", it.role), format!("{:#}", it.used)),
                (format!("{}.unused", it.role), it.unused.to_string()),
            ]
        });
        libraries
            .chain(parts.filter(|(_, text)| !text.is_empty()))
            .chain(seeds.iter().map(|seed| ("seed".into(), seed.to_string())))
            .collect()
    }

    fn write(&self, writer: &mut Writer<impl Write>, digest: &Digest, economy: Economy) -> io::Result<()> {
        let counts = totals(self.cases.iter());
        let element = writer.create_element("testsuite").with_attribute(("name", &*self.name));
        element.with_attributes(counts.iter().map(|(name, value)| (*name, value.as_str()))).write_inner_content(
            |writer| {
                writer.create_element("properties").write_inner_content(|writer| {
                    self.properties().iter().try_for_each(|(name, value)| {
                        let attributes = [("name", &*printable(name)), ("value", &*printable(value))];
                        writer.create_element("property").with_attributes(attributes).write_empty().map(drop)
                    })
                })?;
                for case in &self.cases {
                    case.write(writer, &self.name, &case.text(digest, self.stack, economy))?;
                }
                // GitLab ignores properties.
                writer.create_element("system-out").write_text_content(BytesText::new(&self.stack.versions)).map(drop)
            },
        )?;
        Ok(())
    }
}

fn first_line(text: &str) -> String {
    format!("{:.200}", text.lines().next().unwrap_or_default())
}

impl TestCase<'_> {
    fn child(&self) -> &'static str {
        match self.subject {
            Subject::Error(_) => "error",
            Subject::Case(entry) if entry.fails => "failure",
            Subject::Case(entry) if matches!(entry.outcome(), Outcome::Skip | Outcome::Known) => "skipped",
            Subject::Case(_) => "system-out",
        }
    }

    fn text(&self, digest: &Digest, stack: &StackDigest, economy: Economy) -> String {
        match (&self.subject, economy) {
            (Subject::Error(text), _) => text.clone(),
            (_, Economy::NamesOnly) => String::new(),
            (Subject::Case(entry), Economy::FirstLines) => first_line(&entry.account()),
            (Subject::Case(entry), _) => digest.account(stack, entry),
        }
    }

    fn write(&self, writer: &mut Writer<impl Write>, suite: &str, text: &str) -> io::Result<()> {
        let (time, child) = (format!("{:.3}", self.seconds), self.child());
        let element = writer.create_element("testcase").with_attributes([
            ("classname", suite),
            ("name", &self.name),
            ("time", &time),
        ]);
        if child == "system-out" && text.is_empty() {
            return element.write_empty().map(drop);
        }
        let kind = match self.subject {
            Subject::Case(Entry { fails: true, detail: Detail::Failed(case), .. }) => case.event.kind,
            _ => None,
        };
        let (kind, message) = (kind.map(|it| it.to_string()), (child != "system-out").then(|| first_line(text)));
        let attributes = [("type", &kind), ("message", &message)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_deref()?)));
        let content = |writer: &mut Writer<_>| {
            writer.create_element(child).with_attributes(attributes).write_text_content(BytesText::new(text)).map(drop)
        };
        element.write_inner_content(content).map(drop)
    }
}
