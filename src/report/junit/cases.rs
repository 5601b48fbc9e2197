//! Which cases get an element of their own, and how much of their text, under each economy.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use crate::case::FailureKind;
use crate::report::digest::{Digest, Entry, StackDigest};
use crate::report::event::{Outcome, scenario_of, split_name};
use crate::report::{clipped, counted, printable};

/// The findings of a stack whose smallest case keeps its text longest, and the characters of that.
const EXAMPLES: usize = 200;
const EXAMPLE_TEXT: usize = 20_000;
const LINE: usize = 200;
/// The failures that keep an element beside those, once the others are folded.
const SPELT_FAILURES: u64 = 10_000;

/// How much is left out to fit.
#[derive(Clone, Copy, PartialEq, PartialOrd, strum::VariantArray)]
pub enum Economy {
    None,
    FoldPasses,
    FoldSkips,
    /// A message keeps its first line and its rerun line.
    ShortTexts,
    FirstLines,
    NamesOnly,
    FoldFailures,
    /// One element for each outcome of each suite.
    FoldSuites,
    /// One for each outcome.
    Totals,
}

/// The element within a `testcase`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Child {
    Failure,
    Error,
    Skipped,
    SystemOut,
}

/// It is made only as it is written, since a document that is too long is given up at the limit.
enum Text<'a> {
    Whole(&'a Digest, &'a StackDigest, &'a Entry),
    Clipped(&'a Entry),
    Short(&'a Entry),
    FirstLine(&'a Entry),
    /// Of the first of those that are folded.
    Sample(&'a Entry),
    Given(Cow<'a, str>),
}

pub struct TestCase<'a> {
    pub name: Cow<'a, str>,
    pub seconds: f64,
    /// How many cases it stands for.
    pub cases: usize,
    pub child: Child,
    pub kind: Option<FailureKind>,
    text: Text<'a>,
}

pub struct TestSuite<'a> {
    pub name: String,
    pub stack: Option<&'a StackDigest>,
    pub cases: Vec<TestCase<'a>>,
}

pub fn first_line(text: &str) -> String {
    clipped(text.lines().next().unwrap_or_default(), LINE).into()
}

impl Economy {
    pub fn may_fold(self, entry: &Entry) -> bool {
        self >= match entry.outcome() {
            Outcome::Pass => Economy::FoldPasses,
            Outcome::Skip | Outcome::Known => Economy::FoldSkips,
            Outcome::Fail | Outcome::Flaky => Economy::FoldFailures,
        }
    }
}

impl<'a> TestCase<'a> {
    fn new(entry: &'a Entry, text: Text<'a>) -> Self {
        let child = match entry.outcome() {
            _ if entry.fails => Child::Failure,
            Outcome::Skip | Outcome::Known => Child::Skipped,
            _ => Child::SystemOut,
        };
        let kind = entry.failure().filter(|_| entry.fails).and_then(|it| it.event.kind);
        TestCase { name: split_name(&entry.name).1.into(), seconds: entry.seconds.into(), cases: 1, child, kind, text }
    }

    fn error(name: &'a str, text: Cow<'a, str>, cases: usize) -> Self {
        TestCase { name: name.into(), seconds: 0.0, cases, child: Child::Error, kind: None, text: Text::Given(text) }
    }

    pub fn text(&self) -> String {
        let short = |entry: &Entry| {
            let rerun = entry.failure().and_then(|it| it.event.rerun.as_deref()).filter(|it| it.len() < EXAMPLE_TEXT);
            first_line(&entry.account()) + &rerun.map_or(String::new(), |it| printable(&format!("\nrerun: {it}")))
        };
        match &self.text {
            Text::Whole(digest, stack, entry) => digest.account(stack, entry),
            Text::Clipped(entry) => entry.failure().map_or(String::new(), |it| it.event.account_within(EXAMPLE_TEXT)),
            Text::Short(entry) => short(entry),
            Text::FirstLine(entry) => first_line(&entry.account()),
            Text::Sample(entry) if entry.fails => format!(
                "{}\nthis is {}; the results file has every case that this element stands for",
                short(entry),
                clipped(&entry.name, EXAMPLE_TEXT)
            ),
            Text::Sample(entry) => first_line(&entry.account()),
            Text::Given(text) => printable(text),
        }
    }
}

/// Cases that share a place and a verdict, as one element each.
#[derive(Default)]
struct Folds<'a>(BTreeMap<(&'a str, Child, Outcome), TestCase<'a>>);

impl<'a> Folds<'a> {
    fn add(&mut self, place: &'a str, entry: &'a Entry) {
        let case = TestCase::new(entry, Text::Sample(entry));
        let (seconds, kind) = (case.seconds, case.kind);
        let fold = self.0.entry((place, case.child, entry.outcome())).and_modify(|fold| {
            (fold.cases, fold.seconds) = (fold.cases + 1, fold.seconds + seconds);
            fold.kind = fold.kind.filter(|_| fold.kind == kind);
        });
        fold.or_insert(case);
    }

    fn into_cases(self) -> impl Iterator<Item = TestCase<'a>> {
        self.0.into_iter().map(|((place, _, outcome), fold)| TestCase {
            name: format!("{place} ({}: {outcome})", counted(fold.cases, "case")).into(),
            ..fold
        })
    }
}

/// `stride` says every how many failures one keeps its element, once they are folded.
fn of_stack<'a>(section: &Section<'a>, stack: &'a StackDigest, economy: Economy, stride: usize) -> Vec<TestSuite<'a>> {
    let digest = section.digest;
    let is_cut = (Economy::ShortTexts..=Economy::FoldFailures).contains(&economy);
    let findings = if is_cut { digest.findings(stack) } else { &[] };
    let examples: HashSet<_> = findings.iter().filter(|it| it.fails).take(EXAMPLES).map(|it| it.example).collect();
    let suites = stack.suites.iter().map(|(name, suite)| {
        let (mut cases, mut folds, mut failures) = (Vec::new(), Folds::default(), 0);
        for (index, entry) in suite.entries.iter().map(|&index| (index, &digest.entries[index])) {
            failures += usize::from(entry.fails);
            let text = match economy {
                _ if examples.contains(&index) => Text::Clipped(entry),
                Economy::FoldFailures if entry.fails && failures % stride == 0 => Text::Short(entry),
                _ if economy.may_fold(entry) => {
                    folds.add(if economy < Economy::FoldSuites { scenario_of(&entry.name) } else { "all" }, entry);
                    continue;
                }
                Economy::ShortTexts => Text::Short(entry),
                Economy::FirstLines => Text::FirstLine(entry),
                Economy::NamesOnly => Text::Given("".into()),
                _ => Text::Whole(digest, stack, entry),
            };
            cases.push(TestCase::new(entry, text));
        }
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        cases.extend(folds.into_cases());
        TestSuite { name: section.name_of(name), stack: Some(stack), cases }
    });
    suites.collect()
}

impl<'a> Section<'a> {
    fn name_of(&self, suite: &str) -> String {
        printable(&self.label.map_or(suite.into(), |label| format!("{label}.{suite}")))
    }

    fn suite_of_errors(&'a self) -> Option<TestSuite<'a>> {
        let cases: Vec<_> = self.errors.iter().map(|(name, text)| TestCase::error(name, text.into(), 1)).collect();
        let stack = self.digest.stacks().next().filter(|_| !self.digest.has_several_stacks());
        (!cases.is_empty()).then(|| TestSuite { name: self.name_of("collcheck"), stack, cases })
    }
}

fn totals<'a>(sections: &'a [Section]) -> TestSuite<'a> {
    let mut folds = Folds::default();
    sections.iter().flat_map(|it| &it.digest.entries).for_each(|entry| folds.add("all", entry));
    let errors = sections.iter().flat_map(|it| &it.errors);
    let error = errors.clone().next().map(|(name, text)| TestCase::error(name, clipped(text, LINE), errors.count()));
    TestSuite { name: "collcheck".into(), stack: None, cases: folds.into_cases().chain(error).collect() }
}

/// One for each suite on each stack.
pub fn test_suites<'a>(sections: &'a [Section], economy: Economy) -> Vec<TestSuite<'a>> {
    let failures: u64 = sections.iter().map(|it| it.digest.totals.failed + it.digest.totals.flaky).sum();
    let stride = failures.div_ceil(SPELT_FAILURES).max(2) as usize;
    let of_section = |section: &'a Section| {
        let stacks = section.digest.stacks().flat_map(move |stack| of_stack(section, stack, economy, stride));
        stacks.chain(section.suite_of_errors())
    };
    let mut suites = match economy {
        Economy::Totals => vec![totals(sections)],
        _ => sections.iter().flat_map(of_section).collect(),
    };
    // GitLab drops a case whose name it has seen, as in a repeated run or on another stack.
    let mut seen = HashMap::<_, HashMap<_, u64>>::new();
    for suite in &mut suites {
        let seen = seen.entry(suite.name.clone()).or_default();
        for case in &mut suite.cases {
            let times = *seen.entry(case.name.clone()).and_modify(|times| *times += 1).or_insert(1);
            if times > 1 {
                case.name = format!("{} #{times}", case.name).into();
            }
        }
    }
    suites
}

/// Runs whose cases belong together: all of a report, or one cell of a matrix.
pub struct Section<'a> {
    /// It leads the names of its suites, which Jenkins then shows as one package.
    pub label: Option<&'a str>,
    pub digest: &'a Digest,
    /// What fails it though no case stands for it, each with a word for its kind.
    pub errors: Vec<(&'static str, String)>,
}
