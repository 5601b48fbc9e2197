//! The parameters of every case that ran, in columns of small numbers, so that millions of them take little room.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::event::{CaseEvent, Outcome};
use crate::case::Element;
use crate::program;

pub type KeyId = usize;
pub type ValueId = u32;

/// The value of a key that means nothing to a case.
pub const ABSENT: ValueId = 0;
/// Two keys that no event has, and that follow from those that it has.
pub const SCENARIO: &str = "scenario";
pub const BYTES: &str = "bytes";
/// What leads the key for one verb or word in the steps of a program, which only the programs with it have.
pub const STEP: &str = "step:";
/// Far more than any release has.
const MOST_KEYS: usize = 1024;

/// The keys and values that the tables of one stack share.
#[derive(Default)]
pub struct Vocabulary(IndexMap<String, IndexSet<Value>>);

/// The rows beyond `cells` have the value `usual`, so a key that never varies takes no room.
#[derive(Default)]
pub struct Column {
    usual: ValueId,
    cells: Vec<ValueId>,
}

/// A row for each case of one suite that was not skipped.
#[derive(Default)]
pub struct Table {
    columns: Vec<Column>,
    rows: u32,
    pub passes: Vec<u32>,
}

impl Vocabulary {
    pub fn keys(&self) -> std::ops::Range<KeyId> {
        0..self.0.len()
    }

    pub fn find(&self, name: &str) -> Option<KeyId> {
        self.0.get_index_of(name)
    }

    pub fn name(&self, key: KeyId) -> &str {
        self.0.get_index(key).map_or("", |(name, _)| name)
    }

    pub fn value(&self, key: KeyId, id: ValueId) -> Option<&Value> {
        self.0.get_index(key)?.1.get_index(id.checked_sub(1)? as usize)
    }

    pub fn number(&self, key: KeyId, id: ValueId) -> Option<i64> {
        self.value(key, id)?.as_i64()
    }

    fn learn(&mut self, name: &str, value: &Value) -> Option<(KeyId, ValueId)> {
        let key = match self.find(name) {
            None if self.0.len() < MOST_KEYS => self.0.insert_full(name.into(), IndexSet::new()).0,
            known => known?,
        };
        let values = &mut self.0[key];
        let index = values.get_index_of(value).unwrap_or_else(|| values.insert_full(value.clone()).0);
        Some((key, index as ValueId + 1))
    }
}

impl Column {
    pub fn get(&self, row: u32) -> ValueId {
        self.cells.get(row as usize).copied().unwrap_or(self.usual)
    }

    /// The value that every row has.
    pub fn constant(&self) -> Option<ValueId> {
        self.cells.is_empty().then_some(self.usual)
    }
}

/// The size of one block.
pub fn bytes(case: &CaseEvent) -> Option<Value> {
    let element: Element = case.params.get("type")?.as_str()?.parse().ok()?;
    case.params.get("count")?.as_u64()?.checked_mul(element.size() as u64).map(Value::from)
}

impl Table {
    pub fn column(&self, key: KeyId) -> &Column {
        static NONE: Column = Column { usual: ABSENT, cells: Vec::new() };
        self.columns.get(key).unwrap_or(&NONE)
    }

    /// Gives the case's row.
    pub fn add(&mut self, case: &CaseEvent, vocabulary: &mut Vocabulary) -> u32 {
        let derived = [(SCENARIO, Some(case.scenario().into())), (BYTES, bytes(case))];
        let derived = derived.iter().filter_map(|(name, value)| Some((*name, value.as_ref()?)));
        let steps = case.params.get("steps").and_then(Value::as_str).into_iter().flat_map(|it| it.split('.'));
        let terms: Vec<_> = steps.flat_map(program::terms).map(|term| format!("{STEP}{term}")).collect();
        let params = case.params.iter().map(|(name, value)| (&**name, value)).filter(|(name, _)| *name != "steps");
        let all = params.chain(derived).chain(terms.iter().map(|name| (&**name, &Value::Bool(true))));
        let mut ids = vec![ABSENT; self.columns.len()];
        for (key, id) in all.filter_map(|(name, value)| vocabulary.learn(name, value)) {
            ids.resize(ids.len().max(key + 1), ABSENT);
            ids[key] = id;
        }
        self.columns.resize_with(ids.len(), Column::default);
        let row = self.rows;
        for (column, id) in self.columns.iter_mut().zip(ids) {
            if row == 0 {
                column.usual = id;
            } else if id != column.usual {
                column.cells.resize(row as usize, column.usual);
                column.cells.push(id);
            }
        }
        self.rows += 1;
        self.passes.extend((case.outcome == Outcome::Pass).then_some(row));
        row
    }
}
