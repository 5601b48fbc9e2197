//! The JSON report of `--gtest_output=json`.

use std::io::Write;

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::digest::{Digest, Entry, StackDigest, SuiteDigest};
use super::event::{Outcome, split_name};

/// A list that is made while it is written, since all of it at once would be large.
struct Lazily<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Lazily<F> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0())
    }
}

#[derive(Serialize)]
struct Level<T> {
    #[serde(flatten)]
    counts: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    testsuites: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    testsuite: Option<T>,
}

fn counts<'a>(name: &str, entries: impl Iterator<Item = &'a Entry> + Clone, errors: usize) -> Value {
    let failures = entries.clone().filter(|entry| entry.fails).count();
    let seconds = entries.clone().fold(0.0, |sum, entry| sum + f64::from(entry.seconds));
    json!({"name": name, "tests": entries.count(), "failures": failures, "disabled": 0, "errors": errors, "time": format!("{seconds:.3}s")})
}

fn test(digest: &Digest, stack: &StackDigest, entry: &Entry) -> Value {
    let (classname, name) = split_name(&entry.name);
    let mut test = json!({"name": name, "classname": classname, "status": "RUN", "result": "COMPLETED", "time": format!("{:.3}s", entry.seconds)});
    if entry.fails {
        test["failures"] = json!([{"failure": digest.account(stack, entry), "type": ""}]);
    } else if matches!(entry.outcome(), Outcome::Skip | Outcome::Known) {
        (test["result"], test["skipped"]) = ("SKIPPED".into(), json!([{"message": digest.account(stack, entry)}]));
    }
    test
}

fn suite<'a>(
    digest: &'a Digest,
    stack: &'a StackDigest,
    name: &str,
    suite: &'a SuiteDigest,
) -> impl Serialize + use<'a> {
    let entries = move || suite.entries.iter().map(move |&index| &digest.entries[index]);
    let mut counts = counts(name, entries(), 0);
    counts["stack"] = json!(stack.label);
    let tests = Lazily(move || entries().map(move |entry| test(digest, stack, entry)));
    Level { counts, testsuites: None, testsuite: Some(tests) }
}

pub fn write(digest: &Digest, out: &mut dyn Write) -> Result<()> {
    let counts = counts("AllTests", digest.entries.iter(), digest.errors().len());
    let suites = Lazily(|| {
        digest.stacks().flat_map(|stack| stack.suites.iter().map(move |(name, it)| suite(digest, stack, name, it)))
    });
    Ok(serde_json::to_writer(out, &Level { counts, testsuites: Some(suites), testsuite: None })?)
}
