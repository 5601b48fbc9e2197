//! Self-contained pages, which list only as many cases as keep them quick to open.

mod cells;
mod room;

use std::cmp::Reverse;
use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};

use super::digest::{Digest, StackDigest};
use super::event::Outcome;
use super::findings::Finding;
use super::{clipped, printable};
use crate::template::render;
use cells::{Panels, mood};
use room::{ROOMS, Room};

pub const PAGE: (&str, &str) = ("page.html", include_str!("../templates/page.html"));
const MOST_BYTES: usize = 4_000_000;

pub fn clip_texts(value: &mut Value, most: usize) {
    match value {
        Value::String(text) => *text = clipped(&printable(text), most).into(),
        Value::Array(items) => items.iter_mut().for_each(|it| clip_texts(it, most)),
        Value::Object(fields) => fields.values_mut().for_each(|it| clip_texts(it, most)),
        _ => {}
    }
}

fn finding(digest: &Digest, finding: &Finding, room: Room) -> Value {
    let example = &digest.entries[finding.example];
    json!({
        "outcome": finding.outcome,
        "fails": finding.fails,
        "title": finding.title(digest),
        "headline": finding.headline,
        "extent": finding.extent,
        "cases": finding.cases.len(),
        "suites": finding.many_suites(digest),
        "example": example.name,
        "account": example.failure().map(|it| it.event.account_within(room.message)),
    })
}

fn section(digest: &Digest, stack: &StackDigest, room: Room, panels: &mut Panels) -> Value {
    let (known, findings): (Vec<_>, Vec<_>) =
        digest.findings(stack).iter().partition(|it| it.outcome == Outcome::Known);
    let (by_ranks, by_algorithm) = panels.maps(stack);
    json!({
        "versions": stack.versions,
        "libraries": room.some(&stack.libraries, |(role, it)| {
            json!({"name": if it.name.is_empty() { role } else { &it.name }, "version": it.version, "path": it.path, "found": it.found})
        }),
        "conditions": room.some(&stack.conditions, |it| {
            let settings: String = it.settings.iter().map(|(name, value)| format!("{name}={value}\n")).collect();
            json!({"seed": it.seed, "collcheck": it.collcheck, "settings": settings})
        }),
        "exercises": room.some(stack.exercises(), |it| {
            json!({"library": it.library, "used": format!("{:#}", it.used), "unused": it.unused.to_string()})
        }),
        "totals": stack.totals.to_string(),
        "mood": mood(&stack.totals, findings.iter().any(|finding| finding.fails)),
        "findings": room.some(findings, |it| finding(digest, it, room)),
        "known": room.some(known, |it| finding(digest, it, room)),
        "by_ranks": by_ranks,
        "by_algorithm": by_algorithm,
        "panels": std::mem::take(&mut panels.made),
    })
}

fn page(digest: &Digest, room: Room) -> Result<String> {
    let mut panels = Panels::new(digest, room);
    let has_tested = digest.totals.total() > digest.totals.skipped;
    let mut skips = Vec::from_iter(&digest.skips);
    skips.sort_by_key(|(_, count)| Reverse(**count));
    let mut context = json!({
        "title": digest.versions(),
        "stacks": room.some(digest.stacks(), |stack| section(digest, stack, room, &mut panels)),
        "several": digest.has_several_stacks(),
        "totals": digest.totals.to_string(),
        "outdated": room.some(&digest.totals.outdated, |it| json!(it)),
        "mood": if digest.has_failed() { "fail" } else if has_tested { "pass" } else { "skip" },
        "errors": digest.errors(),
        "skips": room.some(skips, |(reason, count)| json!([count, **reason])),
    });
    clip_texts(&mut context, room.text);
    render(&[("run.html", include_str!("../templates/run.html")), PAGE], context)
}

pub fn write(digest: &Digest, out: &mut dyn Write) -> Result<()> {
    let mut text = String::new();
    for room in ROOMS {
        text = page(digest, room)?;
        if text.len() <= MOST_BYTES {
            break;
        }
    }
    Ok(out.write_all(text.as_bytes())?)
}
