//! Makes the operations of a program, and works out which receive gets which data.

use std::collections::HashMap;

use super::script::{Ending, Operation, Stretch, cut};
use super::step::{Step, Verb, Word};

const MAX_OPERATIONS: usize = 4096;
/// A tag has the sender in its top bits and the step's number in its low ones.
const SOURCE_BITS: u64 = 0xffff << 48;
const NUMBER_BITS: u64 = 0xffff;
const TAG_BASE: u64 = 0x8000_c011_c4ec_0000;
const ANSWER_BYTES: u64 = 8;
/// The streams below this are those of the windows.
const FIRST_ORIGIN: u32 = crate::case::MAX_RANKS;
/// Each stream has to be computed, so a long series enters a few at different places.
const ORIGINS: u32 = 31;

/// The place of the step that is at fault, and why.
pub type Fault = (usize, &'static str);

impl Operation {
    pub(super) fn new(step: &Step, index: usize, (from, to): (u32, u32), room: u64) -> Self {
        let (rank, peer) = if step.verb.receives() { (to, from) } else { (from, to) };
        let wild = |word, bits| if step.has(word) { bits } else { 0 };
        let mask = !(wild(Word::Anytag, !SOURCE_BITS) | wild(Word::Anysource, !NUMBER_BITS));
        Operation {
            step: step.clone(),
            index,
            rank,
            peer,
            partner: None,
            answers: None,
            room,
            length: room,
            data: None,
            ending: if step.has(Word::Lost) { Ending::Lost } else { Ending::Done },
            tag: TAG_BASE | u64::from(from) << 48 | u64::from(step.tag),
            mask,
            sent: None,
            offset: 0,
            operand: 0,
            compare: 0,
            old: 0,
        }
    }

    /// One with no words and no buffer.
    pub fn plain(verb: Verb) -> Self {
        Operation::new(&Step::new(verb), 0, (0, 0), 0)
    }
}

/// In the order of their steps, but for the answers to active messages.
pub fn operations(steps: &[Step], ranks: u32) -> Result<Vec<Operation>, Fault> {
    let mut all = Vec::new();
    for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.verb.is_operation()) {
        let copies = if step.has(Word::Contended) { 1 } else { step.times.into() };
        for route in step.routes(ranks) {
            let mut offset = step.at;
            for copy in 0..copies {
                let growth = if step.has(Word::Growing) { copy * step.unit() } else { 0 };
                let room = if step.verb.has_buffer() { step.count.unwrap_or(step.unit()) + growth } else { 0 };
                let mut made = Operation { offset, ..Operation::new(step, index, route, room) };
                made.data = made.is_source().then(|| own_data(all.len(), room));
                offset += room;
                all.push(made);
                require(all.len() <= MAX_OPERATIONS, index, "a program has at most 4096 operations")?;
            }
        }
    }
    match_tags(steps, &mut all)?;
    match_active_messages(&mut all)?;
    match_streams(&mut all)?;
    let is_odd = |it: &&Operation| {
        !it.room.is_multiple_of(it.step.unit()) || (it.has(Word::Words) && !it.length.is_multiple_of(4))
    };
    all.iter().find(is_odd).map_or(Ok(()), |it| Err((it.index, "`words` needs a multiple of 4 bytes")))?;
    let is_unmatched = |it: &&Operation| {
        it.step.verb.sends() && it.step.verb != Verb::Write && it.partner.is_none() && it.ending != Ending::Lost
    };
    all.iter().find(is_unmatched).map_or(Ok(()), |it| Err((it.index, "nothing receives it")))?;
    Ok(all)
}

pub fn require(condition: bool, index: usize, reason: &'static str) -> Result<(), Fault> {
    if condition { Ok(()) } else { Err((index, reason)) }
}

fn own_data(operation: usize, len: u64) -> Vec<Stretch> {
    vec![Stretch {
        len,
        origin: FIRST_ORIGIN + operation as u32 % ORIGINS,
        first: operation as u64 / u64::from(ORIGINS),
    }]
}

fn with_verb(all: &[Operation], verbs: &[Verb]) -> Vec<usize> {
    (0..all.len()).filter(|&it| verbs.contains(&all[it].step.verb)).collect()
}

fn pair(all: &mut [Operation], send: usize, receive: usize) {
    all[send].partner = Some(receive);
    let Operation { length, tag, ref data, .. } = all[send];
    let data = data.clone();
    let it = &mut all[receive];
    (it.partner, it.length, it.tag, it.data) = (Some(send), length, tag, data);
    if it.step.count.is_none() {
        it.room = if it.has(Word::Truncated) { length.saturating_sub(it.step.unit()) } else { length };
    }
}

/// Receives take messages in the order of their posting, and those of one sender in the order of their sending.
fn match_tags(steps: &[Step], all: &mut [Operation]) -> Result<(), Fault> {
    let mut waiting = with_verb(all, &[Verb::Send, Verb::Ssend]);
    for receive in with_verb(all, &[Verb::Recv]) {
        let Operation { index, rank, peer, tag, mask, .. } = all[receive];
        let fits = |&it: &usize| all[it].peer == rank && (all[it].tag ^ tag) & mask == 0;
        let fitting = || waiting.iter().copied().filter(fits);
        if all[receive].has(Word::Cancelled) {
            let after = |from: usize, wanted: &dyn Fn(&Step) -> bool| {
                (from..steps.len()).find(|&it| wanted(&steps[it])).unwrap_or(steps.len())
            };
            let cancel = after(index, &|it| it.verb == Verb::Wait && it.on.is_none());
            let known = after(cancel, &|it| it.verb == Verb::Meet);
            require(fitting().all(|it| all[it].index > known), index, "a message could come before it is cancelled")?;
            (all[receive].ending, all[receive].data) = (Ending::Cancelled, Some(Vec::new()));
            continue;
        }
        require(
            mask & SOURCE_BITS != 0 || fitting().all(|it| all[it].rank == peer),
            index,
            "it could take a message of another rank",
        )?;
        let send = fitting().next().ok_or((index, "no message is left for it"))?;
        require(all[send].tag == tag && !all[send].has(Word::Lost), index, "it would take an earlier message")?;
        waiting.retain(|&it| it != send);
        pair(all, send, receive);
        let it = &mut all[receive];
        require(it.has(Word::Truncated) == (it.room < it.length), index, "`truncated` goes with too little room")?;
        if it.has(Word::Truncated) {
            (it.ending, it.data) = (Ending::Truncated, None);
        }
    }
    Ok(())
}

/// Each has a handler of its own, since ucp.h promises no order among them.
fn match_active_messages(all: &mut Vec<Operation>) -> Result<(), Fault> {
    let mut waiting = with_verb(all, &[Verb::Amsend]);
    for receive in with_verb(all, &[Verb::Amrecv]) {
        let Operation { index, rank, peer, .. } = all[receive];
        let place = waiting.iter().position(|&it| (all[it].rank, all[it].peer) == (peer, rank));
        let send = waiting.remove(place.ok_or((index, "no message is left for it"))?);
        pair_active(all, send, receive);
        let step = all[receive].step.clone();
        if step.has_any(&[Word::Dropped, Word::Released, Word::Refused]) {
            all[receive].data = Some(Vec::new());
        }
        if step.has(Word::Refused) {
            require(all[send].has(Word::Rndv) && all[send].room > 0, index, "only a rendezvous can be refused")?;
            all[send].ending = Ending::Refused;
        }
        if all[send].has(Word::Reply) {
            let (answer, made) =
                (all.len(), |verb| Operation::new(&Step::new(verb), index, (rank, peer), ANSWER_BYTES));
            let data = Some(own_data(answer, ANSWER_BYTES));
            all.extend([Verb::Amsend, Verb::Amrecv].map(|it| Operation {
                answers: Some(receive),
                data: data.clone(),
                ..made(it)
            }));
            pair_active(all, answer, answer + 1);
        }
    }
    Ok(())
}

fn pair_active(all: &mut [Operation], send: usize, receive: usize) {
    all[send].tag = send as u64;
    pair(all, send, receive);
    all[receive].sent = Some(all[send].step.clone());
}

/// The partner of a read is the last write that it needs, and that of a write the last read that takes from it.
fn match_streams(all: &mut [Operation]) -> Result<(), Fault> {
    let (writes, mut taken) = (with_verb(all, &[Verb::Write]), HashMap::new());
    let stream = |all: &[Operation], route| {
        Vec::from_iter(
            writes.iter().copied().filter(|&it| (all[it].rank, all[it].peer) == route && !all[it].has(Word::Lost)),
        )
    };
    for read in with_verb(all, &[Verb::Read]) {
        let Operation { index, rank, peer, ending, .. } = all[read];
        let sources = stream(all, (peer, rank));
        let data = Vec::from_iter(sources.iter().flat_map(|&it| all[it].data.iter().flatten().copied()));
        let (total, start) = (data.iter().map(|it| it.len).sum::<u64>(), *taken.entry((peer, rank)).or_insert(0));
        let it = &mut all[read];
        if ending == Ending::Lost {
            require(
                it.has(Word::Waitall) && it.room > 0 && start == total,
                index,
                "it needs `waitall`, and an empty stream",
            )?;
            continue;
        }
        it.room = if it.step.count.is_some() { it.room } else { total - start };
        let end = start + it.room;
        (it.length, it.data) = (it.room, Some(cut(&data, start..end)));
        require(start < end && end <= total, index, "the stream does not have that many bytes, or it asks for none")?;
        require(!it.has(Word::Lent) || end == total, index, "the library may lend all that is left of the stream")?;
        require(!it.has(Word::Polled) || start == 0, index, "only the first read of a stream is polled for")?;
        taken.insert((peer, rank), end);
        let mut reached = 0;
        for write in sources {
            if reached < end && start < reached + all[write].room {
                (all[read].partner, all[write].partner) = (Some(write), Some(read));
            }
            reached += all[write].room;
        }
    }
    for &write in writes.iter().filter(|&&it| !all[it].has(Word::Lost)) {
        let route = (all[write].rank, all[write].peer);
        let total: u64 = stream(all, route).iter().map(|&it| all[it].room).sum();
        require(taken.get(&route).copied().unwrap_or(0) == total, all[write].index, "not all of its stream is read")?;
    }
    Ok(())
}
