//! Sorts the failures of one symptom by cause: they go together where one description is shorter than two.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};

use super::profile::Profile;
use super::separation::{Search, Separation, bits_to_point_out};
use crate::report::table::Table;

/// What a split must save, since many are tried and one of them would save a little by chance.
const SPLIT_BITS: f64 = 8.0;
/// A key with more failing values than this is not tried as the line between two causes.
const SPLIT_VALUES: usize = 12;

/// The largest clusters, which alone another may join.
const PARTNERS: usize = 50;
/// Where this many cases fail for each that passes, finer lines would only part one wide fault into many findings.
const SWEEPING: usize = 3;

#[derive(Clone, Copy)]
pub struct Member<'a> {
    /// Among the digest's entries.
    pub entry: usize,
    pub table: &'a Table,
    pub row: u32,
}

pub struct Cluster<'a> {
    pub members: Vec<Member<'a>>,
    pub separation: Separation,
    tables: Vec<&'a Table>,
    profile: Profile,
}

fn distinct<'a>(tables: impl Iterator<Item = &'a Table>) -> Vec<&'a Table> {
    let mut by_address = IndexMap::new();
    tables.for_each(|table| _ = by_address.insert(std::ptr::from_ref(table), table));
    by_address.into_values().collect()
}

impl<'a> Cluster<'a> {
    pub fn new(members: Vec<Member<'a>>, search: &Search) -> Self {
        let profile = Profile::of(members.iter().map(|it| (it.table, it.row)), search.vocabulary);
        let tables = distinct(members.iter().map(|it| it.table));
        Cluster { separation: search.separate(&profile, &tables), members, tables, profile }
    }

    fn is_sweeping(&self) -> bool {
        self.profile.failures >= SWEEPING * self.separation.passing
    }

    /// The failures with one value of one key, and the others.
    fn best_split(&self, search: &Search) -> Option<[Cluster<'a>; 2]> {
        let is_sharp = bits_to_point_out(self.members.len(), self.separation.passing) < 2.0 * SPLIT_BITS;
        if is_sharp || self.is_sweeping() || !search.may_regroup() {
            return None;
        }
        let rows = || self.members.iter().map(|it| (it.table, it.row));
        let lines = search.vocabulary.keys().flat_map(|key| {
            let mut values = IndexSet::new();
            let is_few =
                rows().all(|(table, row)| !values.insert(table.column(key).get(row)) || values.len() <= SPLIT_VALUES);
            search.spend(if is_few { 4 * self.members.len() } else { 0 });
            // The two values of a key draw the same line.
            let count = if !is_few {
                0
            } else if values.len() <= 2 {
                values.len() - 1
            } else {
                values.len()
            };
            values.into_iter().take(count).map(move |id| (key, id))
        });
        let splits = lines.take_while(|_| search.may_regroup()).map(|(key, id)| {
            search.spend(100 * self.members.len());
            let (with, without) = self.members.iter().partition(|it| it.table.column(key).get(it.row) == id);
            [with, without].map(|members| Cluster::new(members, search))
        });
        let bits = |[a, b]: &[Cluster; 2]| a.separation.bits + b.separation.bits;
        splits.filter(|it| bits(it) + SPLIT_BITS < self.separation.bits).min_by(|a, b| bits(a).total_cmp(&bits(b)))
    }

    /// The two as one, as yet without members, and the bits that this saves.
    fn union(&self, other: &Self, search: &Search) -> Option<(Self, f64)> {
        search.spend(500 + 100 * (self.tables.len() + other.tables.len()));
        let shares_with = |own: &Self, other: &Self| {
            own.separation.conditions.iter().any(|it| other.profile.meets(it, search.vocabulary))
        };
        let are_plain = self.separation.conditions.is_empty() && other.separation.conditions.is_empty();
        let tables = distinct(self.tables.iter().chain(&other.tables).copied());
        let overlap = tables.len() < self.tables.len() + other.tables.len();
        if !(are_plain || overlap || shares_with(self, other) || shares_with(other, self)) {
            return None;
        }
        let profile = self.profile.with(&other.profile);
        let separation = search.separate(&profile, &tables);
        let saved = self.separation.bits + other.separation.bits - separation.bits;
        let newly_passing = separation.passing.saturating_sub(self.separation.passing + other.separation.passing);
        let union = Cluster { members: Vec::new(), separation, tables, profile };
        let is_one_sweep = union.is_sweeping() && newly_passing < self.members.len().min(other.members.len());
        (saved >= 0.0 || is_one_sweep).then_some((union, saved))
    }
}

fn split<'a>(mut pending: Vec<Cluster<'a>>, search: &Search) -> Vec<Cluster<'a>> {
    let mut settled = Vec::new();
    while let Some(cluster) = pending.pop() {
        match cluster.best_split(search) {
            Some(halves) => pending.extend(halves),
            None => settled.push(cluster),
        }
    }
    settled
}

/// The largest come first, since their descriptions owe least to chance.
fn join<'a>(mut pending: Vec<Cluster<'a>>, search: &Search) -> Vec<Cluster<'a>> {
    pending.sort_by_key(|it| Reverse(it.members.len()));
    let mut joined: Vec<Cluster> = Vec::new();
    for mut cluster in pending {
        loop {
            let others = joined.iter().enumerate().take(PARTNERS).take_while(|_| search.may_regroup());
            let unions = others.filter_map(|(index, it)| Some((index, it.union(&cluster, search)?)));
            let Some((index, (union, _))) = unions.max_by(|a, b| a.1.1.total_cmp(&b.1.1)) else { break };
            let mut members = joined.remove(index).members;
            members.append(&mut cluster.members);
            cluster = Cluster { members, ..union };
        }
        let place = joined.partition_point(|it| it.members.len() >= cluster.members.len());
        joined.insert(place, cluster);
    }
    joined
}

pub fn by_cause<'a>(first_guess: Vec<Cluster<'a>>, search: &Search) -> Vec<Cluster<'a>> {
    join(split(first_guess, search), search)
}
