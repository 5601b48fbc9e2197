//! Writes a run's failures as a known-defects file, one entry for each finding.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::digest::Digest;
use super::event::Outcome;
use crate::case::Api;

/// Every value is written as JSON, which is YAML too and keeps text as text.
pub fn write(digest: &Digest, out: &mut dyn Write) -> Result<()> {
    let (mut findings, mut unloaded) = (Vec::new(), false);
    for finding in digest.findings().into_iter().filter(|finding| finding.outcome != Outcome::Known) {
        let Some(&first) = finding.cases.first() else { continue };
        let role = first.api.parse::<Api>().map_or("", Api::role);
        match digest.run.stack.get(role).filter(|it| it.version != "unknown") {
            Some(library) => findings.push((first, library, finding)),
            None => unloaded = true,
        }
    }
    writeln!(
        out,
        "# Expected failures, for `collcheck --known`. Replace each reason with what you know of the cause."
    )?;
    if unloaded {
        writeln!(out, "# A library did not load. Its failures are left out, since an entry needs its version.")?;
    }
    writeln!(out, "format: 1\ndefects:{}", if findings.is_empty() { " []" } else { "" })?;
    for (number, (first, library, finding)) in (1..).zip(&findings) {
        writeln!(out, "  - id: {}", json!(format!("{}_{number}", first.suite())))?;
        writeln!(out, "    library: {}\n    from: {}", json!(library.name), json!(library.version))?;
        writeln!(
            out,
            "    kinds: {}",
            json!(finding.cases.iter().filter_map(|case| case.kind).collect::<BTreeSet<_>>())
        )?;
        writeln!(out, "    reason: {}\n    cases:", json!(finding.title))?;
        for name in finding.cases.iter().map(|case| &case.name).collect::<BTreeSet<_>>() {
            writeln!(out, "      - {}", json!(name))?;
        }
    }
    Ok(())
}
