//! A program as each rank's calls, with all that they must lead to. The worker carries it out, and `repro` prints it.

use std::ops::Range;

use indexmap::{IndexMap, IndexSet};

use super::step::{Step, Verb, Word};
use crate::case::{Footprint, ThreadMode};
use crate::program::Situation;

/// A window begins with the counter that atomic operations work on. Those of 32 bits have its low half.
pub const COUNTER_BYTES: u64 = 8;
/// Near the top of either half, so that a carry out of the low one shows.
pub const FIRST_COUNT: u64 = 0xfedc_ba98_f654_3210;
/// Bytes between the pieces of a buffer.
pub const GAP: u64 = 8;
/// The least turns of progress in a `linger`. A first message needs several on both sides, and on a busy machine one
/// turn can outlast any short time.
pub const LINGER_TURNS: u32 = 20;

/// Bytes of the endless stream `origin`, from its byte `first`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub len: u64,
    pub origin: u32,
    pub first: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Done,
    Truncated,
    Cancelled,
    /// By the handler of an active message.
    Refused,
    /// Its connection breaks, so it may end with any status.
    Lost,
}

/// One call that takes a `ucp_request_param_t`.
#[derive(Clone, Debug)]
pub struct Operation {
    pub step: Step,
    /// The place of that in the program. What the ending adds lies beyond it.
    pub index: usize,
    pub rank: u32,
    pub peer: u32,
    /// The other end of a message.
    pub partner: Option<usize>,
    /// For the answer to an active message: the operation whose handler was given the endpoint.
    pub answers: Option<usize>,
    /// Bytes in its buffer.
    pub room: u64,
    /// Bytes in the message.
    pub length: u64,
    /// What the buffer holds in the end, from its start. `None` is anything.
    pub data: Option<Vec<Stretch>>,
    pub ending: Ending,
    /// Of the message. An active message has its id here.
    pub tag: u64,
    /// The bits of `tag` that a receive asks for.
    pub mask: u64,
    /// The step that sent an active message.
    pub sent: Option<Step>,
    /// In the window.
    pub offset: u64,
    pub operand: u64,
    /// What `cswap` compares with.
    pub compare: u64,
    /// The value that an atomic operation finds.
    pub old: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Act {
    Connect {
        peer: u32,
        watched: bool,
    },
    /// The two ends of a connection through a listener, which the step describes.
    Listen {
        peer: u32,
        step: Step,
    },
    Dial {
        peer: u32,
        step: Step,
    },
    /// Makes the key to a peer's window, and destroys it.
    Unpack(u32),
    DropKey(u32),
    /// Those that probe, take an active message, or read a stream piecemeal wait for that here.
    Start(usize),
    Cancel(usize),
    /// The word says how to wait: `Asleep`, `Blocked` or, without one, by making progress.
    Finish(usize, Option<Word>),
    /// The other end has yet to be started, so it cannot be complete.
    Unfinished(usize),
    Fence,
    /// Waits until the rank's counter has its last value, and checks the window.
    Await,
    /// Waits for the error handler of the endpoint to this peer.
    Notice(u32),
    /// All that are alive take it, and the others go on once the victim is gone.
    Die {
        victim: u32,
        alive: Vec<u32>,
    },
    Linger,
    /// Makes progress until there is none.
    Settle,
    Delay,
    Signal,
    Meet(Vec<u32>),
    CheckWindow,
    /// No message is waiting.
    Drained,
}

/// The memory that a rank lets others reach. At first it holds the stream that has the rank's number.
#[derive(Clone, Debug)]
pub struct Window {
    /// Without the counter.
    pub len: u64,
    /// What it holds in the end.
    pub data: Vec<Stretch>,
    pub count: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub ranks: u32,
    pub steps: Vec<Step>,
    pub operations: Vec<Operation>,
    /// In the order of the program: the place of the step, the rank, and what it does.
    pub acts: Vec<(usize, u32, Act)>,
    pub windows: Vec<Option<Window>>,
}

/// The part of `data` that lies in `range`.
pub(super) fn cut(data: &[Stretch], range: Range<u64>) -> Vec<Stretch> {
    let mut end = 0;
    let parts = data.iter().filter_map(|it| {
        let start = end;
        end += it.len;
        let (from, to) = (start.max(range.start), end.min(range.end));
        (from < to).then(|| Stretch { len: to - from, first: it.first + from - start, ..*it })
    });
    parts.collect()
}

impl Operation {
    pub fn has(&self, word: Word) -> bool {
        self.step.has(word)
    }

    pub fn is_source(&self) -> bool {
        self.step.verb.sends() || self.step.verb == Verb::Put
    }

    pub fn piece_count(&self) -> u64 {
        match () {
            _ if self.has(Word::Scattered) => 40,
            _ if self.step.has_any(&[Word::Iov, Word::Generic]) => 3,
            _ => 1,
        }
    }

    /// The place in memory and the length of each piece of the buffer. They lie in reverse order, grow in a source and
    /// shrink in a destination, and in a small buffer some are empty.
    pub fn pieces(&self) -> Vec<(u64, u64)> {
        let (pieces, room) = (self.piece_count(), self.room);
        let grown = |piece: u64| room * piece * piece / (pieces * pieces);
        let start = |piece| if self.is_source() { grown(piece) } else { room - grown(pieces - piece) };
        (0..pieces).map(|it| (room - start(it + 1) + GAP * (pieces - 1 - it), start(it + 1) - start(it))).collect()
    }

    /// Where in memory each stretch of its data lies, in address order.
    pub fn placed(&self, data: &[Stretch]) -> Vec<(u64, Stretch)> {
        let (mut all, mut start) = (Vec::new(), 0);
        for (mut at, len) in self.pieces() {
            for stretch in cut(data, start..start + len) {
                all.push((at, stretch));
                at += stretch.len;
            }
            start += len;
        }
        all.sort_by_key(|it| it.0);
        all
    }

    /// The tag that a receive gives. What its mask leaves out is the opposite of the message's.
    pub fn asked_tag(&self) -> u64 {
        self.tag ^ !self.mask
    }
}

impl Script {
    /// The step that gives each rank a context and a worker of its own. Without it they have the job's, and its endpoints.
    pub fn worker(&self) -> Option<&Step> {
        self.steps.first().filter(|step| step.verb == Verb::Worker)
    }

    /// Whether a step with this verb has the word.
    pub fn says(&self, verb: Verb, word: Word) -> bool {
        self.steps.iter().any(|step| step.verb == verb && step.has(word))
    }

    pub fn loses_messages(&self) -> bool {
        self.says(Verb::Send, Word::Lost) || self.says(Verb::Write, Word::Lost)
    }

    pub fn thread_mode(&self) -> ThreadMode {
        match () {
            _ if self.says(Verb::Worker, Word::Multiple) => ThreadMode::Multiple,
            _ if self.says(Verb::Worker, Word::Serialized) => ThreadMode::Serialized,
            _ => ThreadMode::Single,
        }
    }

    /// The names of the context's features, after `UCP_FEATURE_`.
    pub fn features(&self) -> Vec<&'static str> {
        let is_lean = self.says(Verb::Worker, Word::Lean);
        let uses = |wanted: fn(&Step) -> bool| !is_lean || self.steps.iter().any(wanted);
        let features = [
            // A context needs some feature.
            (
                "TAG",
                uses(|it| matches!(it.verb, Verb::Send | Verb::Ssend | Verb::Recv))
                    || !uses(|it| it.verb <= Verb::Cswap),
            ),
            ("RMA", uses(|it| matches!(it.verb, Verb::Put | Verb::Get))),
            ("AMO32", uses(|it| it.verb.is_atomic() && !it.has(Word::Wide))),
            ("AMO64", uses(|it| it.has(Word::Wide))),
            ("WAKEUP", self.says(Verb::Worker, Word::Wakeup)),
            ("STREAM", uses(|it| matches!(it.verb, Verb::Write | Verb::Read))),
            ("AM", uses(|it| it.verb == Verb::Amsend)),
        ];
        features.iter().filter(|it| it.1).map(|it| it.0).collect()
    }

    /// Each step with what surrounds it. `footprint` is that of the job.
    pub fn situations(&self, footprint: Footprint) -> IndexSet<Situation> {
        let sets_up = |step: &&Step| matches!(step.verb, Verb::Worker | Verb::Window | Verb::Connect);
        let spelt = Vec::from_iter(self.steps.iter().map(Step::spelling));
        let situation = |index: usize, partner: Option<usize>, bytes| Situation {
            lineage: self.steps[..index].iter().filter(sets_up).map(Step::spelling).collect(),
            partner: Vec::from_iter(partner.map(|it| spelt[it].clone())),
            earlier: spelt[..index].to_vec(),
            bytes,
            ..Situation::new(spelt[index].clone(), footprint)
        };
        let mut sizes = IndexMap::new();
        for it in self.operations.iter().filter(|it| it.index < self.steps.len() && it.answers.is_none()) {
            let ends = (it.index, it.partner.map(|partner| self.operations[partner].index));
            let (least, most) = sizes.entry(ends).or_insert((it.length, it.length));
            (*least, *most) = (it.length.min(*least), it.length.max(*most));
        }
        let has_size = |index: usize| self.steps[index].verb.has_buffer();
        let calls =
            sizes.iter().map(|(&(index, partner), &sizes)| situation(index, partner, has_size(index).then_some(sizes)));
        let others = (0..self.steps.len()).filter(|&index| !self.steps[index].verb.is_operation());
        calls.chain(others.map(|index| situation(index, None, None))).collect()
    }
}
