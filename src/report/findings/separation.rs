//! Finds the few conditions that all of some failures meet, and that the passing cases of their suites do not.
//!
//! Any few cases share a great deal by chance. So a description is measured in bits: those of its conditions, and
//! those that it then takes to point the failures out among the cases that meet them. The shortest one wins.

use std::cell::Cell;
use std::f64::consts::TAU;

use super::condition::{Condition, Test};
use super::profile::{Profile, Seen};
use crate::report::table::{ABSENT, BYTES, KeyId, Table, ValueId, Vocabulary};

const TRIED_CONDITIONS: usize = 6;
const SHOWN_CONDITIONS: u32 = 4;
const LISTED_WORDS: usize = 8;
/// More of them are the edge of a range in disguise.
const LISTED_NUMBERS: usize = 2;
const EXCLUDED_VALUES: usize = 2;
/// A condition has to rule out one in this many of the passing cases that are left.
const LEAST_SHARE: usize = 20;
/// The bits for which a description that leaves no passing case is preferred. A small run has no others to offer.
const CLEAN_CUT: f64 = 7.0;
/// The cells of the tables that may be read for one stack: a few seconds' worth, counted so that reports repeat.
const EFFORT: usize = 1_000_000_000;

#[derive(Clone, Default)]
pub struct Separation {
    pub conditions: Vec<Condition>,
    /// The passing cases that meet them too.
    pub passing: usize,
    pub bits: f64,
}

pub struct Search<'a> {
    pub vocabulary: &'a Vocabulary,
    spent: Cell<usize>,
}

type Rows<'a> = Vec<(&'a Table, Vec<u32>)>;

/// The bits that say which of all these cases fail: log2 of the binomial coefficient, by Stirling's formula.
pub fn bits_to_point_out(failing: usize, passing: usize) -> f64 {
    let (f, p, all) = (failing as f64, passing as f64, (failing + passing) as f64);
    match failing.min(passing) {
        0 => 0.0,
        _ => f * (all / f).log2() + p * (all / p).log2() - 0.5 * (TAU * f * p / all).log2(),
    }
}

fn count(rows: &Rows) -> usize {
    rows.iter().map(|(_, rows)| rows.len()).sum()
}

impl<'a> Search<'a> {
    pub fn new(vocabulary: &'a Vocabulary) -> Self {
        Search { vocabulary, spent: Cell::new(0) }
    }

    pub fn spend(&self, cells: usize) {
        self.spent.set(self.spent.get().saturating_add(cells));
    }

    /// Half of the effort may go into finding better groups. The rest is kept for describing them.
    pub fn may_regroup(&self) -> bool {
        self.spent.get() < EFFORT / 2
    }

    pub fn separate(&self, profile: &Profile, tables: &[&Table]) -> Separation {
        let found = self.describe(profile, tables);
        // A description also has to say how many fail, so that one is shorter than two of the same.
        Separation { bits: found.bits + (profile.failures as f64).log2(), ..found }
    }

    fn describe(&self, profile: &Profile, tables: &[&Table]) -> Separation {
        let passing = tables.iter().map(|table| table.passes.len()).sum();
        self.spend((50 + 5 * tables.len()) * profile.keys.len());
        if profile.failures < 2 || passing == 0 || self.spent.get() > EFFORT {
            return Separation { conditions: Vec::new(), passing, bits: bits_to_point_out(profile.failures, passing) };
        }
        let mut left: Rows = tables.iter().map(|&table| (table, table.passes.clone())).collect();
        let mut tried = Vec::new();
        while tried.len() < TRIED_CONDITIONS
            && let Some(next) = self.most_telling(profile, &left)
        {
            for (table, rows) in &mut left {
                rows.retain(|&row| next.holds(table.column(next.key).get(row), self.vocabulary));
            }
            tried.push(next);
        }
        self.shortest(profile.failures, &tried, tables)
    }

    fn most_telling(&self, profile: &Profile, left: &Rows) -> Option<Condition> {
        let all = count(left);
        let keys = profile.keys.iter().enumerate().filter(|_| all > 0);
        let candidates = keys.filter_map(|(key, seen)| Some(self.candidates(key, seen.as_ref()?, left))).flatten();
        let scored = candidates
            .filter(|(_, passing)| (all - passing) * LEAST_SHARE >= all)
            .map(|(it, passing)| (it.cost(self.vocabulary) + bits_to_point_out(profile.failures, passing), it));
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, condition)| condition)
    }

    /// How many of the rows have each value of `key`, by the value.
    fn tally(&self, key: KeyId, left: &Rows) -> Vec<(ValueId, usize)> {
        let mut counts = Vec::new();
        let mut add = |id: ValueId, rows: usize| {
            counts.resize(counts.len().max(id as usize + 1), 0);
            counts[id as usize] += rows;
        };
        for (column, rows) in left.iter().map(|(table, rows)| (table.column(key), rows)) {
            match column.constant() {
                Some(id) => add(id, rows.len()),
                None => {
                    self.spend(rows.len());
                    rows.iter().for_each(|&row| add(column.get(row), 1));
                }
            }
        }
        self.spend(100 + 10 * left.len() + 4 * counts.len());
        (0..).zip(counts).filter(|&(id, rows)| id != ABSENT && rows > 0).collect()
    }

    /// The conditions on `key` that all the failures meet, each with the passing cases that it leaves.
    fn candidates(&self, key: KeyId, seen: &Seen, left: &Rows) -> Vec<(Condition, usize)> {
        let (tally, mut tests) = (self.tally(key, left), Vec::new());
        if let Some(values) = seen.values.as_ref().filter(|_| self.vocabulary.name(key) != BYTES) {
            let others: Vec<_> = tally.iter().map(|it| it.0).filter(|&id| !seen.has(id)).collect();
            let most = if seen.range.is_some() { LISTED_NUMBERS } else { LISTED_WORDS };
            tests.extend((values.len() <= most).then(|| Test::OneOf(values.clone())));
            tests.extend((1..=EXCLUDED_VALUES).contains(&others.len()).then_some(Test::NoneOf(others)));
        }
        tests.extend(seen.range.into_iter().flat_map(|(least, most)| [Test::AtLeast(least), Test::AtMost(most)]));
        let with_passing = |condition: Condition| {
            let passing = tally.iter().filter(|it| condition.holds(it.0, self.vocabulary)).map(|it| it.1).sum();
            (condition, passing)
        };
        tests.into_iter().map(|test| with_passing(Condition { key, test })).collect()
    }

    /// The best subset, since a later condition may have made an earlier one needless.
    fn shortest(&self, failures: usize, tried: &[Condition], tables: &[&Table]) -> Separation {
        // Sets of conditions are the bits of a number. This counts the passing cases by the set that they meet.
        let mut meeting = vec![0; 1 << tried.len()];
        for table in tables {
            self.spend(3 * table.passes.len() * tried.len());
            for &row in &table.passes {
                let holds = |it: &Condition| usize::from(it.holds(table.column(it.key).get(row), self.vocabulary));
                meeting[tried.iter().rev().fold(0, |set, it| set << 1 | holds(it))] += 1;
            }
        }
        let costs: Vec<_> = tried.iter().map(|it| it.cost(self.vocabulary)).collect();
        let members = |set: usize| (0..tried.len()).filter(move |index| set >> index & 1 == 1);
        let measured = (0..meeting.len()).filter(|set| set.count_ones() <= SHOWN_CONDITIONS).map(|set| {
            let passing = meeting.iter().enumerate().filter(|(met, _)| met & set == set).map(|it| it.1).sum();
            (set, passing, members(set).map(|index| costs[index]).sum::<f64>() + bits_to_point_out(failures, passing))
        });
        let rank = |&(_, passing, bits): &(usize, usize, f64)| if passing == 0 { bits - CLEAN_CUT } else { bits };
        let (set, passing, bits) = measured.min_by(|a, b| rank(a).total_cmp(&rank(b))).unwrap_or_default();
        Separation { conditions: members(set).map(|index| tried[index].clone()).collect(), passing, bits }
    }
}
