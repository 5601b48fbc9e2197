//! The windows as a program changes them, and the accesses that could still race.

use std::ops::Range;

use super::script::{COUNTER_BYTES, Ending, FIRST_COUNT, Operation, Stretch, Window, cut};
use super::step::{Verb, Word};
use crate::case::mix;

/// How far an access is known to have come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Started,
    /// It comes before whatever its rank does next at that target.
    Fenced,
    /// It is complete, and a meeting will tell the others.
    Flushed,
}

struct Access {
    operation: usize,
    route: (u32, u32),
    range: Range<u64>,
    /// Accesses of one sort give the same result in any order.
    sort: Option<(Verb, u64)>,
    is_contended: bool,
    stage: Stage,
}

pub struct Memory {
    pub windows: Vec<Option<Window>>,
    open: Vec<Access>,
    /// The windows that have been checked.
    closed: Vec<u32>,
}

impl Memory {
    pub fn new(operations: &[Operation], ranks: u32) -> Self {
        let window = |rank: u32| {
            let reaching = operations.iter().filter(|it| it.step.verb.reaches_window() && it.peer == rank);
            let len = reaching.map(|it| it.offset + it.room).max()?;
            Some(Window { len, data: vec![Stretch { len, origin: rank, first: 0 }], count: FIRST_COUNT })
        };
        Memory { windows: (0..ranks).map(window).collect(), open: Vec::new(), closed: Vec::new() }
    }

    /// Gives `it` its place, its operands and what it must find.
    pub fn access(&mut self, number: usize, it: &mut Operation) -> Result<(), &'static str> {
        let (verb, bytes) = (it.step.verb, it.offset..it.offset + it.room);
        it.offset = if verb.is_atomic() { 0 } else { COUNTER_BYTES + it.offset };
        let range = it.offset..it.offset + if verb.is_atomic() { COUNTER_BYTES } else { it.room };
        let commutes = verb == Verb::Get || (verb.is_atomic() && !it.step.fetches());
        let sort = commutes.then_some((verb, it.step.unit()));
        // A plain load or store is ordered by no fence.
        let enough = if it.has(Word::Direct) { Stage::Flushed } else { Stage::Fenced };
        let races = |other: &Access| {
            let overlaps = other.route.1 == it.peer && other.range.start < range.end && range.start < other.range.end;
            let is_ordered = other.route.0 == it.rank && other.stage >= enough;
            overlaps && !other.is_contended && !is_ordered && (sort.is_none() || other.sort != sort)
        };
        if self.open.iter().any(races) {
            return Err("it races with an earlier access; that needs a fence, or a flush, a wait and a meeting");
        }
        let window = self.windows[it.peer as usize].as_mut().filter(|_| !self.closed.contains(&it.peer));
        let window = window.ok_or("its window has been awaited")?;
        match (verb, &it.data) {
            _ if it.ending == Ending::Lost => return Ok(()),
            (Verb::Put, Some(data)) => {
                window.data =
                    [cut(&window.data, 0..bytes.start), data.clone(), cut(&window.data, bytes.end..window.len)].concat()
            }
            (Verb::Get, _) => it.data = Some(cut(&window.data, bytes)),
            // The ranks leave the counter as they found it.
            _ if it.has(Word::Contended) => it.old = window.count & u64::MAX >> (64 - 8 * it.step.unit()),
            _ => window.count = apply(number, it, window.count),
        }
        let (route, is_contended) = ((it.rank, it.peer), it.has(Word::Contended));
        self.open.push(Access { operation: number, route, range, sort, is_contended, stage: Stage::Started });
        Ok(())
    }

    /// For the accesses of `rank`, to one peer or all, that were started before the operation `before`.
    pub fn advance(&mut self, rank: u32, peer: Option<u32>, before: usize, stage: Stage) {
        let is_meant = |it: &&mut Access| {
            it.route.0 == rank && peer.is_none_or(|peer| peer == it.route.1) && it.operation < before
        };
        self.open.iter_mut().filter(is_meant).for_each(|it| it.stage = it.stage.max(stage));
    }

    /// Every rank has contended for a counter. They complete each operation, and meet at the end.
    pub fn contended(&mut self) {
        self.open.retain(|it| !it.is_contended);
    }

    pub fn meet(&mut self) {
        self.open.retain(|it| it.stage < Stage::Flushed);
    }

    pub fn is_flushed(&self, meant: impl Fn((u32, u32)) -> bool) -> bool {
        self.open.iter().all(|it| !meant(it.route) || it.stage == Stage::Flushed)
    }

    /// Once the counter has its last value, all the window must have too.
    pub fn await_counter(&mut self, rank: u32, operations: &[Operation]) -> Result<(), &'static str> {
        let open = Vec::from_iter(self.open.iter().filter(|it| it.route.1 == rank));
        let counting = operations.iter().filter(|it| it.step.verb.is_atomic() && it.peer == rank).count();
        let signals = open.split_last().is_some_and(|(last, others)| {
            let is_ordered = |it: &&Access| it.route == last.route && it.stage >= Stage::Fenced;
            operations[last.operation].step.verb.is_atomic() && counting == 1 && others.iter().all(is_ordered)
        });
        self.closed.push(rank);
        let has_changed = self.windows[rank as usize].as_ref().is_some_and(|it| it.count != FIRST_COUNT);
        (signals && has_changed).then_some(()).ok_or("it needs one atomic operation, ordered after all other accesses")
    }
}

/// Picks the operands, and returns the counter after the operation.
fn apply(number: usize, it: &mut Operation, count: u64) -> u64 {
    let bits = u64::MAX >> (64 - 8 * it.step.unit());
    let (random, other) = (mix(number as u64), mix(!(number as u64)));
    it.old = count & bits;
    it.operand = bits
        & match it.step.verb {
            // Several in a row must leave some bits of either kind.
            Verb::And => random | other,
            Verb::Or => random & other,
            _ => random,
        };
    // A comparison that misses differs in the top bit alone.
    it.compare = if it.has(Word::Missed) { it.old ^ (bits ^ bits >> 1) } else { it.old };
    let new = match it.step.verb {
        Verb::Add => it.old.wrapping_add(it.operand),
        Verb::And => it.old & it.operand,
        Verb::Or => it.old | it.operand,
        Verb::Xor => it.old ^ it.operand,
        _ if it.has(Word::Missed) => it.old,
        _ => it.operand,
    };
    count & !bits | new & bits
}
