//! The JSON report of `--gtest_output=json`.

use std::io::Write;

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::digest::{Digest, SuiteDigest};
use super::event::{EndEvent, Outcome, split_name};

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

fn counts(digest: &Digest, name: &str, totals: &EndEvent, entries: impl Iterator<Item = usize>, errors: bool) -> Value {
    let failures = totals.failed + if digest.run.allow_flaky { 0 } else { totals.flaky };
    let seconds = entries.fold(0.0, |sum, index| sum + f64::from(digest.entries[index].seconds));
    json!({"name": name, "tests": totals.total(), "failures": failures, "disabled": 0, "errors": u8::from(errors), "time": format!("{seconds:.3}s")})
}

fn test(digest: &Digest, index: usize) -> Value {
    let entry = &digest.entries[index];
    let (classname, name) = split_name(&entry.name);
    let mut test = json!({"name": name, "classname": classname, "status": "RUN", "result": "COMPLETED", "time": format!("{:.3}s", entry.seconds)});
    if digest.counts_as_failure(entry.outcome()) {
        test["failures"] = json!([{"failure": entry.account(), "type": ""}]);
    } else if matches!(entry.outcome(), Outcome::Skip | Outcome::Known) {
        (test["result"], test["skipped"]) = ("SKIPPED".into(), json!([{"message": entry.account()}]));
    }
    test
}

fn suite<'a>(digest: &'a Digest, name: &str, suite: &'a SuiteDigest) -> impl Serialize + use<'a> {
    let tests = Lazily(move || suite.entries.iter().map(move |&index| test(digest, index)));
    Level {
        counts: counts(digest, name, &suite.totals, suite.entries.iter().copied(), false),
        testsuites: None,
        testsuite: Some(tests),
    }
}

pub fn write(digest: &Digest, out: &mut dyn Write) -> Result<()> {
    let counts = counts(digest, "AllTests", &digest.totals, 0..digest.entries.len(), digest.interruption().is_some());
    let suites = Lazily(|| digest.suites.iter().map(|(name, it)| suite(digest, name, it)));
    Ok(serde_json::to_writer(out, &Level { counts, testsuites: Some(suites), testsuite: None })?)
}
