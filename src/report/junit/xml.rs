//! The markup of the suites and cases.

use std::collections::BTreeSet;
use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::cases::{Child, TestCase, TestSuite, first_line};
use crate::report::digest::StackDigest;
use crate::report::printable;

pub fn document(suites: &[TestSuite], out: impl Write) -> io::Result<()> {
    let mut writer = Writer::new_with_indent(out, ' ', 1);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let counts = totals(suites.iter().flat_map(|suite| &suite.cases));
    let root = writer.create_element("testsuites").with_attribute(("name", "collcheck"));
    // The schema has no `skipped` on the root.
    root.with_attributes(
        counts.iter().filter(|(name, _)| *name != "skipped").map(|(name, value)| (*name, value.as_str())),
    )
    .write_inner_content(|writer| suites.iter().try_for_each(|suite| write_suite(writer, suite)))?;
    writer.get_mut().write_all(b"\n")
}

/// They count cases, however few elements those are folded into.
fn totals<'a>(cases: impl Iterator<Item = &'a TestCase<'a>> + Clone) -> [(&'static str, String); 5] {
    let count = |child: Option<Child>| {
        let counted = cases.clone().filter(|case| child.is_none_or(|it| it == case.child));
        counted.map(|case| case.cases).sum::<usize>().to_string()
    };
    [
        ("tests", count(None)),
        ("failures", count(Some(Child::Failure))),
        ("errors", count(Some(Child::Error))),
        ("skipped", count(Some(Child::Skipped))),
        ("time", format!("{:.3}", cases.clone().fold(0.0, |sum, case| sum + case.seconds))),
    ]
}

fn properties(stack: &StackDigest) -> impl Iterator<Item = (String, String)> {
    let libraries = stack.libraries.iter().flat_map(|(role, it)| {
        [(format!("{role}.version"), it.version.clone()), (format!("{role}.path"), it.path.clone())]
    });
    let seeds: BTreeSet<_> = stack.conditions.iter().map(|it| it.seed).collect();
    let parts = stack.exercises().flat_map(|it| {
        [
            (format!("{}.used", it.role), format!("{:#}", it.used)),
            (format!("{}.unused", it.role), it.unused.to_string()),
        ]
    });
    libraries
        .chain(parts.filter(|(_, text)| !text.is_empty()))
        .chain(seeds.into_iter().map(|seed| ("seed".into(), seed.to_string())))
}

fn write_suite(writer: &mut Writer<impl Write>, suite: &TestSuite) -> io::Result<()> {
    let counts = totals(suite.cases.iter());
    let element = writer.create_element("testsuite").with_attribute(("name", &*suite.name));
    let element = element.with_attributes(counts.iter().map(|(name, value)| (*name, value.as_str())));
    element.write_inner_content(|writer| {
        writer.create_element("properties").write_inner_content(|writer| {
            suite.stack.into_iter().flat_map(properties).try_for_each(|(name, value)| {
                let attributes = [("name", &*printable(&name)), ("value", &*printable(&value))];
                writer.create_element("property").with_attributes(attributes).write_empty().map(drop)
            })
        })?;
        suite.cases.iter().try_for_each(|case| write_case(writer, &suite.name, case))?;
        // GitLab ignores properties.
        let versions = suite.stack.map_or("", |it| &it.versions);
        writer.create_element("system-out").write_text_content(BytesText::new(versions)).map(drop)
    })?;
    Ok(())
}

fn write_case(writer: &mut Writer<impl Write>, suite: &str, case: &TestCase) -> io::Result<()> {
    let (time, text) = (format!("{:.3}", case.seconds), case.text());
    let element = writer.create_element("testcase").with_attributes([
        ("classname", suite),
        ("name", &case.name),
        ("time", &time),
    ]);
    if case.child == Child::SystemOut && text.is_empty() {
        return element.write_empty().map(drop);
    }
    let kind = case.kind.map(|it| it.to_string());
    let message = (case.child != Child::SystemOut).then(|| first_line(&text));
    let attributes = [("type", &kind), ("message", &message)]
        .into_iter()
        .filter_map(|(name, value)| Some((name, value.as_deref()?)));
    let content = |writer: &mut Writer<_>| {
        let child = writer.create_element(<&str>::from(case.child));
        child.with_attributes(attributes).write_text_content(BytesText::new(&text)).map(drop)
    };
    element.write_inner_content(content).map(drop)
}
