//! What changed between two runs.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use super::digest::{Digest, Entry};
use super::event::{Outcome, split_name};

const SHOWN_PER_SUITE: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum Change {
    #[strum(to_string = "broken")]
    Broken,
    #[strum(to_string = "no longer run")]
    Stopped,
    #[strum(to_string = "fixed")]
    Fixed,
    #[strum(to_string = "newly run")]
    Added,
}

/// Each case's name, and its entry in the new run.
type BySuite<'a> = BTreeMap<&'a str, Vec<(&'a str, Option<&'a Entry>)>>;

pub struct Difference<'a> {
    versions: [String; 2],
    changes: BTreeMap<Change, BySuite<'a>>,
}

/// Whether the case passed, if it ran. A known defect fails all the same.
fn passed(entry: Option<&Entry>) -> Option<bool> {
    entry.map(Entry::outcome).filter(|&outcome| outcome != Outcome::Skip).map(|outcome| outcome == Outcome::Pass)
}

impl<'a> Difference<'a> {
    pub fn between(old: &'a Digest, new: &'a Digest) -> Self {
        let mut pairs: HashMap<&str, [Option<&Entry>; 2]> = HashMap::new();
        for (side, entry) in
            [old, new].into_iter().enumerate().flat_map(|(side, run)| run.entries.iter().map(move |it| (side, it)))
        {
            // In a repeated run, one failure outweighs the passes.
            let slot = &mut pairs.entry(&entry.name).or_default()[side];
            *slot = slot.filter(|&kept| passed(Some(kept)) == Some(false)).or(Some(entry));
        }
        let mut changes: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
        for (name, [before, after]) in pairs {
            let change = match (passed(before), passed(after)) {
                (Some(true), Some(false)) => Change::Broken,
                (None, Some(false)) if after.is_some_and(|it| it.outcome() != Outcome::Known) => Change::Broken,
                (Some(false), Some(true)) => Change::Fixed,
                (Some(_), None) => Change::Stopped,
                (None, Some(_)) => Change::Added,
                _ => continue,
            };
            changes.entry(change).or_default().entry(split_name(name).0).or_default().push((name, after));
        }
        changes
            .values_mut()
            .flat_map(BTreeMap::values_mut)
            .for_each(|cases| cases.sort_by_key(|(name, _)| (name.len(), *name)));
        Difference { versions: [old.versions(), new.versions()], changes }
    }

    /// Whether a case broke, or is no longer run.
    pub fn is_regression(&self) -> bool {
        self.changes.keys().any(|&change| change <= Change::Stopped)
    }
}

impl fmt::Display for Difference<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "old: {}\nnew: {}", self.versions[0], self.versions[1])?;
        for (change, suites) in &self.changes {
            writeln!(out, "\n{} {change}", suites.values().map(Vec::len).sum::<usize>())?;
            for (suite, cases) in suites {
                for (name, entry) in cases.iter().take(SHOWN_PER_SUITE) {
                    let account = entry.map_or("not in the new run".into(), Entry::account);
                    writeln!(
                        out,
                        "  {name}{}",
                        account.lines().next().map_or(String::new(), |why| format!("\n    {why}"))
                    )?;
                }
                if cases.len() > SHOWN_PER_SUITE {
                    writeln!(out, "  and {} more in {suite}", cases.len() - SHOWN_PER_SUITE)?;
                }
            }
        }
        if self.changes.is_empty() { writeln!(out, "no case changed") } else { Ok(()) }
    }
}
