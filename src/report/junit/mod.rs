//! JUnit XML that Jenkins and GitLab both accept.

mod cases;
mod xml;

use std::io::{self, Write};

use anyhow::Result;
use strum::VariantArray;

use super::digest::Digest;
use cases::Economy;
pub use cases::Section;

/// GitLab refuses files of 30 MB and more.
const MOST_BYTES: usize = 29_000_000;
/// What a `testcase` element takes beside its name, at the very least.
const LEAST_MARKUP: usize = 44;

pub fn write(digest: &Digest, out: &mut dyn Write) -> Result<()> {
    write_within(digest, out, MOST_BYTES)
}

pub(super) fn write_within(digest: &Digest, out: &mut dyn Write, limit: usize) -> Result<()> {
    fit(&[Section { label: None, digest, errors: digest.errors() }], out, limit)
}

pub fn write_sections(sections: &[Section], out: &mut dyn Write) -> Result<()> {
    fit(sections, out, MOST_BYTES)
}

/// Tries each economy in turn. What the last one writes has a fixed size.
fn fit(sections: &[Section], out: &mut dyn Write, limit: usize) -> Result<()> {
    let (mut buffer, mut tried) = (vec![0; limit], None);
    for &economy in Economy::VARIANTS.iter().filter(|&&it| it < Economy::Totals) {
        let spelt = sections.iter().flat_map(|it| &it.digest.entries).filter(|entry| !economy.may_fold(entry));
        let least: usize = spelt.map(|entry| entry.name.len() + LEAST_MARKUP).sum();
        // Neither a document that cannot fit nor one in which nothing more is folded needs to be spelt out.
        if least > limit || (tried.replace(least) == Some(least) && economy <= Economy::FoldSkips) {
            continue;
        }
        let mut bounded = io::Cursor::new(&mut buffer[..]);
        if xml::document(&cases::test_suites(sections, economy), &mut bounded).is_ok() {
            let length = bounded.position() as usize;
            return Ok(out.write_all(&buffer[..length])?);
        }
    }
    Ok(xml::document(&cases::test_suites(sections, Economy::Totals), out)?)
}
