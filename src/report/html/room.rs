//! How much of a run the page spells out.

use serde_json::{Value, json};

/// How much a page shows.
#[derive(Clone, Copy)]
pub(super) struct Room {
    /// Failures that the cells list, in all.
    pub(super) cases: usize,
    /// Items of any other list.
    pub(super) items: usize,
    /// Characters of a finding's message.
    pub(super) message: usize,
    /// Characters of any text.
    pub(super) text: usize,
}

/// They are tried in turn. The last one fits whatever the run holds.
pub(super) const ROOMS: [Room; 5] = [
    Room { cases: 6000, items: 500, message: 20_000, text: 100_000 },
    Room { cases: 3000, items: 500, message: 5000, text: 100_000 },
    Room { cases: 1000, items: 200, message: 2000, text: 10_000 },
    Room { cases: 200, items: 40, message: 1000, text: 2000 },
    Room { cases: 20, items: 4, message: 100, text: 200 },
];

impl Room {
    /// The first few, and how many are left out.
    pub(super) fn some<T>(self, all: impl IntoIterator<Item = T>, show: impl FnMut(T) -> Value) -> Value {
        let mut all = all.into_iter();
        let shown = Vec::from_iter(all.by_ref().take(self.items).map(show));
        json!({"shown": shown, "more": all.count()})
    }
}
