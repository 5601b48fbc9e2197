//! Writes a run's failures as a known-defects file, one entry for each finding.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::digest::Digest;
use super::event::Outcome;

/// Every value is written as JSON, which is YAML too and keeps text as text.
pub fn write(digest: &Digest, out: &mut dyn Write) -> Result<()> {
    let findings: Vec<_> = digest.findings().into_iter().filter(|finding| finding.outcome != Outcome::Known).collect();
    writeln!(
        out,
        "# Expected failures, for `collcheck --known`. Replace each reason with what you know of the cause."
    )?;
    writeln!(out, "format: 1\ndefects:{}", if findings.is_empty() { " []" } else { "" })?;
    for (number, finding) in (1..).zip(&findings) {
        let Some(first) = finding.cases.first() else { continue };
        let role = if first.api == "ucp" { "ucx" } else { &first.api };
        let library = digest.run.stack.get(role);
        writeln!(out, "  - id: {}", json!(format!("{}_{number}", first.suite())))?;
        writeln!(out, "    library: {}", json!(library.map_or(role, |it| &it.name)))?;
        if let Some(library) = library.filter(|it| it.version != "unknown") {
            writeln!(out, "    from: {}", json!(library.version))?;
        }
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
