//! A failed case as a digest keeps it.

use std::collections::HashMap;

use super::clipped;
use super::event::CaseEvent;
use super::symptom::Symptom;

/// Messages are kept whole up to this many bytes in all. The results file has every one whole.
const WHOLE_BYTES: usize = 64 << 20;
/// Beyond that each symptom of each suite has this many, so that a late hang still has its backtraces.
const RESERVED_BYTES: usize = 256 << 10;

/// A failure, whether known, flaky or neither.
pub struct FailedCase {
    /// Without its `params`, and what only the results file needs.
    pub event: CaseEvent,
    pub symptom: Symptom,
    /// In its suite's table.
    pub row: u32,
    /// Whether only the first line of its message is left.
    pub is_cut: bool,
}

/// The bytes of the messages that are kept whole.
#[derive(Default)]
pub struct MessageRoom {
    shared: usize,
    reserved: HashMap<(String, Symptom), usize>,
}

impl MessageRoom {
    fn admits(&mut self, suite: &str, symptom: &Symptom, bytes: usize) -> bool {
        let (used, limit) = match self.shared {
            ..WHOLE_BYTES => (&mut self.shared, WHOLE_BYTES),
            _ => (self.reserved.entry((suite.into(), symptom.clone())).or_default(), RESERVED_BYTES),
        };
        let has_room = *used < limit;
        *used = used.saturating_add(bytes);
        has_room
    }
}

impl FailedCase {
    pub fn new(mut event: CaseEvent, row: u32, room: &mut MessageRoom) -> Self {
        let symptom = Symptom::of(&event);
        (event.params, event.evidence, event.after) = <_>::default();
        let is_cut = !room.admits(event.suite(), &symptom, event.message.as_ref().map_or(0, String::len));
        if is_cut {
            event.message = event.message.map(|text| clipped(text.lines().next().unwrap_or_default(), 200).into());
        }
        FailedCase { event, symptom, row, is_cut }
    }
}
