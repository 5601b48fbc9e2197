//! Self-contained pages. They hold counts and a few samples, never every case, and so stay quick for any run.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::digest::{Cell, Digest, StackDigest};
use crate::template::render;

const PAGE: (&str, &str) = ("page.html", include_str!("templates/page.html"));
const MOST_FINDINGS: usize = 500;

/// The worst outcome in it.
fn mood(totals: &super::EndEvent, fails: bool) -> &'static str {
    let moods = [(fails, "fail"), (totals.known + totals.flaky > 0, "known"), (totals.passed > 0, "pass")];
    moods.iter().find(|(applies, _)| *applies).map_or("skip", |(_, mood)| mood)
}

/// `details` gains what a click on each cell shows.
fn section(digest: &Digest, stack: &StackDigest, details: &mut Vec<Value>) -> Value {
    let mut describe = |title: String, label: String, cell: &Cell| {
        let samples = cell.samples.values().rev().flatten().map(|&index| &digest.entries[index]);
        let samples: Vec<_> = samples
            .map(|it| json!({"name": it.name, "outcome": it.outcome(), "account": format!("{:.1200}", it.account())}))
            .collect();
        details
            .push(json!({"title": title, "stack": stack.label, "totals": cell.totals.to_string(), "samples": samples}));
        json!({"id": details.len(), "label": label, "mood": mood(&cell.totals, cell.fails), "totals": cell.totals.to_string()})
    };
    let sizes: BTreeSet<u64> = stack.suites.values().flat_map(|suite| suite.by_ranks.keys().copied()).collect();
    let (mut by_ranks, mut by_algorithm) = (Vec::new(), Vec::new());
    for (name, suite) in &stack.suites {
        let cell = |size| {
            suite
                .by_ranks
                .get(size)
                .map(|it| describe(format!("{name}, {size} ranks"), it.totals.total().to_string(), it))
        };
        let cells: Vec<Option<Value>> = sizes.iter().map(cell).collect();
        by_ranks.extend((!suite.by_ranks.is_empty()).then(|| json!({"suite": name, "cells": cells})));
        let cells: Vec<_> = suite
            .by_algorithm
            .iter()
            .map(|(forced, it)| describe(format!("{name}, {forced}"), forced.clone(), it))
            .collect();
        by_algorithm.extend((!cells.is_empty()).then(|| json!({"suite": name, "cells": cells})));
    }
    let findings = digest.findings(stack);
    json!({
        "versions": stack.versions,
        "libraries": stack.libraries,
        "conditions": stack.conditions,
        "exercises": Vec::from_iter(stack.exercises().map(|it| {
            json!({"library": it.library, "used": format!("{:#}", it.used), "unused": it.unused.to_string()})
        })),
        "totals": stack.totals.to_string(),
        "mood": mood(&stack.totals, findings.iter().any(|finding| finding.fails)),
        "findings": &findings[..findings.len().min(MOST_FINDINGS)],
        "more_findings": findings.len().saturating_sub(MOST_FINDINGS),
        "sizes": sizes,
        "by_ranks": by_ranks,
        "by_algorithm": by_algorithm,
    })
}

pub fn write(digest: &Digest, out: &mut dyn Write) -> Result<()> {
    let mut details = Vec::new();
    let stacks: Vec<_> = digest.stacks().map(|stack| section(digest, stack, &mut details)).collect();
    let has_tested = digest.totals.total() > digest.totals.skipped;
    let mut skips: Vec<_> = digest.skips.iter().map(|(reason, count)| (*count, super::printable(reason))).collect();
    skips.sort_by(|a, b| b.cmp(a));
    let context = json!({
        "title": digest.versions(),
        "stacks": stacks,
        "totals": digest.totals.to_string(),
        "outdated": digest.totals.outdated,
        "mood": if digest.has_failed() { "fail" } else if has_tested { "pass" } else { "skip" },
        "errors": digest.errors(),
        "skips": &skips[..skips.len().min(MOST_FINDINGS)],
        "details": details,
    });
    Ok(out.write_all(render(&[("run.html", include_str!("templates/run.html")), PAGE], context)?.as_bytes())?)
}

/// One UCC against one UCX.
#[derive(Serialize)]
pub struct MatrixCell {
    pub verdict: String,
    pub totals: String,
    pub failed: bool,
    pub account: String,
}

pub fn matrix_page(rows: &[(String, Vec<MatrixCell>)], columns: &[String]) -> Result<String> {
    render(
        &[("matrix.html", include_str!("templates/matrix.html")), PAGE],
        json!({"title": "UCC against UCX", "rows": rows, "columns": columns}),
    )
}
