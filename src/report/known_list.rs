//! Writes a run's failures as a known-defects file, one entry for each finding.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Result, ensure};
use serde_json::json;

use super::digest::{Digest, StackDigest};
use super::event::{LibraryInfo, Outcome, split_name};
use super::findings::Finding;
use super::printable;
use crate::case::{Api, Field, Label, Version};
use crate::suite::MAX_FILE_MIB;

/// A library that did not load has none.
fn release(library: &LibraryInfo) -> Option<(Label, Version)> {
    Label::read(&library.name).ok().zip(Version::read(&library.version).ok())
}

fn release_under_test(digest: &Digest, stack: &StackDigest, finding: &Finding) -> Option<(Label, Version)> {
    release(stack.libraries.get(finding.events(digest).next()?.api.parse::<Api>().ok()?.role())?)
}

/// Every value is written as JSON, which is YAML too and keeps text as text.
fn entry(
    out: &mut Vec<u8>,
    number: usize,
    finding: &Finding,
    (product, version): (Label, Version),
    digest: &Digest,
) -> Result<()> {
    let (suite, cases) = (split_name(&digest.entries[finding.example].name).0, finding.events(digest));
    writeln!(out, "  - id: {}", json!(format!("{suite}_{number}")))?;
    writeln!(out, "    library: {}\n    from: {}", json!(product.to_string()), json!(version.to_string()))?;
    // A later release among the runs has entries of its own, and must not be excused by this one.
    let releases = digest.stacks().flat_map(|stack| stack.libraries.values().filter_map(release));
    if let Some(next) = releases.filter(|it| it.0 == product && it.1 > version).map(|it| it.1).min() {
        writeln!(out, "    fixed_in: {}", json!(next.to_string()))?;
    }
    if cases.clone().all(|case| case.kind.is_some()) {
        let kinds = cases.clone().flat_map(|case| case.kind.iter().chain(&case.other_kinds));
        writeln!(out, "    kinds: {}", json!(kinds.collect::<BTreeSet<_>>()))?;
    }
    writeln!(out, "    reason: {}\n    cases:", json!(finding.title(digest)))?;
    for name in BTreeSet::from_iter(cases.map(|case| &case.name)) {
        writeln!(out, "      - {}", json!(printable(name)))?;
    }
    Ok(())
}

pub fn write(digest: &Digest, out: &mut dyn Write) -> Result<()> {
    let (mut entries, mut number, mut unloaded) = (Vec::new(), 0, false);
    for stack in digest.stacks() {
        for finding in digest.findings(stack).iter().filter(|finding| finding.outcome != Outcome::Known) {
            match release_under_test(digest, stack, finding) {
                Some(release) => {
                    number += 1;
                    entry(&mut entries, number, finding, release, digest)?;
                }
                None => unloaded = true,
            }
        }
    }
    let mut head =
        "# Expected failures, for `collcheck --known`. Replace each reason with what you know of the cause.\n"
            .to_owned();
    if unloaded {
        head += "# A library did not load. Its failures are left out, since an entry needs its version.\n";
    }
    head += if entries.is_empty() { "format: 1\ndefects: []\n" } else { "format: 1\ndefects:\n" };
    ensure!(
        (head.len() + entries.len()) as u64 <= MAX_FILE_MIB << 20,
        "the list is over the {MAX_FILE_MIB} MiB that --known reads; write one for each shard"
    );
    out.write_all(head.as_bytes())?;
    Ok(out.write_all(&entries)?)
}
