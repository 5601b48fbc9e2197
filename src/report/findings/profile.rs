//! The values that the keys take in some failures.

use super::condition::{Condition, Test};
use crate::report::table::{ABSENT, KeyId, Table, ValueId, Vocabulary};

/// Of a key with more values than this only the range is kept.
const MOST_VALUES: usize = 64;

#[derive(Clone, Default)]
pub struct Seen {
    /// `None` once they are too many.
    pub values: Option<Vec<ValueId>>,
    /// The least and the most, if all are numbers.
    pub range: Option<(i64, i64)>,
}

#[derive(Clone)]
pub struct Profile {
    pub failures: usize,
    /// `None` for a key that one of the failures lacks.
    pub keys: Vec<Option<Seen>>,
}

impl Seen {
    fn of(key: KeyId, id: ValueId, vocabulary: &Vocabulary) -> Option<Self> {
        (id != ABSENT).then(|| Seen { values: Some(vec![id]), range: vocabulary.number(key, id).map(|it| (it, it)) })
    }

    fn with(mut self, other: &Seen) -> Seen {
        self.range = self.range.zip(other.range).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
        self.values = self.values.zip(other.values.as_ref()).and_then(|(mut own, theirs)| {
            own.extend(theirs);
            own.sort_unstable();
            own.dedup();
            (own.len() <= MOST_VALUES).then_some(own)
        });
        self
    }

    pub fn has(&self, id: ValueId) -> bool {
        self.values.as_ref().is_some_and(|values| values.contains(&id))
    }
}

impl Profile {
    pub fn of<'a>(rows: impl Iterator<Item = (&'a Table, u32)> + Clone, vocabulary: &Vocabulary) -> Self {
        let seen = |key| {
            let mut ids = rows.clone().map(|(table, row)| table.column(key).get(row));
            let first = Seen::of(key, ids.next()?, vocabulary)?;
            ids.try_fold(first, |all, id| {
                Some(if all.has(id) { all } else { all.with(&Seen::of(key, id, vocabulary)?) })
            })
        };
        Profile { keys: vocabulary.keys().map(seen).collect(), failures: rows.count() }
    }

    pub fn with(&self, other: &Profile) -> Profile {
        let keys = self.keys.iter().zip(&other.keys).map(|(own, theirs)| Some(own.clone()?.with(theirs.as_ref()?)));
        Profile { failures: self.failures + other.failures, keys: keys.collect() }
    }

    /// Whether every one of the failures does.
    pub fn meets(&self, condition: &Condition, vocabulary: &Vocabulary) -> bool {
        self.keys[condition.key].as_ref().is_some_and(|seen| match (&condition.test, seen.range) {
            (Test::AtLeast(bound), Some((least, _))) => least >= *bound,
            (Test::AtMost(bound), Some((_, most))) => most <= *bound,
            _ => seen.values.as_ref().is_some_and(|ids| ids.iter().all(|&id| condition.holds(id, vocabulary))),
        })
    }
}
