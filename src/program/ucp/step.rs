//! One step of a program of UCX, and the words that each verb takes.

use strum::VariantArray;

use crate::case::{Version, words};

words! {
    Verb {
        Send, Ssend, Amsend, Write,
        Recv, Amrecv, Read,
        Put, Get, Add, And, Or, Xor, Swap, Cswap,
        Flush, Close,
        Fence, Await, Connect, Notice, Die,
        Wait, Linger, Delay, Signal, Meet,
        Worker, Window,
    }

    Word {
        Ring,
        Bytes, Words, Iov, Scattered, Generic,
        Registered, Allocated, Host,
        Callback, Own, Deferred, Forced, Fast, Multi, Info, Rubbish, Forgotten,
        Growing, Lost,
        Anytag, Anysource, Probed, Matched, Truncated, Cancelled,
        Reply, Eager, Rndv, Copied,
        Inside, Kept, Fetched, Dropped, Released, Refused, Persistent, Whole,
        Waitall, Lent, Polled,
        Direct, Wide, Fetching, Missed, Contended,
        All, Force,
        Listener, Accepting, Rejected, Watched, Oneway,
        Asleep, Blocked,
        Serialized, Multiple, Wakeup, Lean,
        Nonblock, Symmetric, Locked,
    }
}

/// A step has at most one word of each group.
pub(super) const EXCLUSIVE: &[&[Word]] = {
    use Word::*;
    &[
        &[Bytes, Words, Iov, Scattered, Generic],
        // A memory handle stands for one stretch of memory.
        &[Registered, Iov, Scattered, Generic],
        &[Deferred, Forced],
        &[Deferred, Force],
        &[Fast, Multi],
        &[Forgotten, Own],
        &[Forgotten, Callback],
        &[Forgotten, Fetching],
        &[Forgotten, Lost, Contended, Direct],
        &[Probed, Matched, Cancelled],
        &[Truncated, Cancelled],
        &[Eager, Rndv],
        &[Inside, Kept, Fetched, Dropped, Released, Refused],
        &[Waitall, Lent],
        &[Missed, Contended],
        &[Accepting, Rejected],
        &[Listener, Oneway],
        &[Listener, Ring],
        &[Asleep, Blocked],
        &[Nonblock, Locked],
        &[Serialized, Multiple],
        // The thread that makes progress would take the events away from the one that sleeps.
        &[Multiple, Wakeup],
    ]
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub verb: Verb,
    /// Ranks, modulo the size of the job. `from` sends, reaches into the window of `to`, or connects to it.
    pub from: u32,
    pub to: u32,
    /// The one rank that takes a step which otherwise all take.
    pub on: Option<u32>,
    /// Bytes. A receive without it has room for just its message.
    pub count: Option<u64>,
    /// The place in a window.
    pub at: u64,
    pub tag: u32,
    /// Bytes in the header of an active message.
    pub header: u32,
    pub times: u32,
    /// In order.
    pub words: Vec<Word>,
}

impl Verb {
    pub fn sends(self) -> bool {
        self <= Verb::Write
    }

    pub fn receives(self) -> bool {
        (Verb::Recv..=Verb::Read).contains(&self)
    }

    pub fn is_atomic(self) -> bool {
        (Verb::Add..=Verb::Cswap).contains(&self)
    }

    pub fn reaches_window(self) -> bool {
        (Verb::Put..=Verb::Cswap).contains(&self)
    }

    pub fn has_buffer(self) -> bool {
        self <= Verb::Get
    }

    /// Whether its call takes a `ucp_request_param_t`, and may leave a request.
    pub fn is_operation(self) -> bool {
        self <= Verb::Close
    }

    pub fn has_route(self) -> bool {
        self <= Verb::Die
    }

    /// Whether ucp.h gives the word a meaning here.
    pub fn takes(self, word: Word) -> bool {
        use {Verb::*, Word::*};
        let is_message = self.sends() || self.receives();
        match word {
            Ring => self.has_route() && !matches!(self, Notice | Die),
            Bytes | Registered | Growing if self.has_buffer() => true,
            Words | Iov | Scattered => is_message || self == Put,
            Generic => is_message,
            Allocated => self.has_buffer() || self == Window,
            Host => self <= Cswap,
            Callback | Own | Deferred | Fast | Rubbish => self.is_operation(),
            // A synchronous send never completes at once.
            Forced => self.is_operation() && self != Ssend,
            Multi => self.sends() || self == Put,
            Info => matches!(self, Recv | Amrecv),
            Forgotten => matches!(self, Put | Add | And | Or | Xor),
            Lost => matches!(self, Send | Write | Read | Put | Get | Flush),
            Anytag | Anysource | Probed | Matched | Truncated | Cancelled => self == Recv,
            Reply | Eager | Rndv | Copied => self == Amsend,
            Inside | Kept | Fetched | Dropped | Released | Refused | Persistent | Whole => self == Amrecv,
            Waitall | Lent | Polled => self == Read,
            Direct => matches!(self, Put | Get),
            Wide | Contended => self.is_atomic(),
            Fetching => matches!(self, Add | And | Or | Xor),
            Missed => self == Cswap,
            All => self == Flush,
            Force => self == Close,
            Listener | Accepting | Rejected | Watched | Oneway => self == Connect,
            Asleep | Blocked => self == Wait,
            Serialized | Multiple | Wakeup | Lean => self == Worker,
            Nonblock | Symmetric | Locked => self == Window,
            Bytes | Registered | Growing => false,
        }
    }

    pub fn words(self) -> Vec<Word> {
        Word::VARIANTS.iter().copied().filter(|&word| self.takes(word)).collect()
    }
}

impl Step {
    pub fn new(verb: Verb) -> Self {
        Step { verb, from: 0, to: 1, on: None, count: None, at: 0, tag: 0, header: 0, times: 1, words: Vec::new() }
    }

    pub fn has(&self, word: Word) -> bool {
        self.words.contains(&word)
    }

    pub fn has_any(&self, words: &[Word]) -> bool {
        words.iter().any(|&word| self.has(word))
    }

    pub fn with(mut self, word: Word) -> Self {
        if let Err(place) = self.words.binary_search(&word) {
            self.words.insert(place, word);
        }
        self
    }

    pub fn without(&self, word: Word) -> Self {
        Step { words: self.words.iter().copied().filter(|&it| it != word).collect(), ..self.clone() }
    }

    /// Each `from` with its `to`.
    pub fn routes(&self, ranks: u32) -> Vec<(u32, u32)> {
        match () {
            _ if self.has(Word::Contended) => (0..ranks).map(|rank| (rank, self.to % ranks)).collect(),
            _ if self.has(Word::Ring) => (0..ranks).map(|rank| (rank, (rank + 1) % ranks)).collect(),
            _ => vec![(self.from % ranks, self.to % ranks)],
        }
    }

    /// Bytes in one element of its datatype.
    pub fn unit(&self) -> u64 {
        match () {
            _ if self.has(Word::Wide) => 8,
            _ if self.has(Word::Words) || self.verb.is_atomic() => 4,
            _ => 1,
        }
    }

    /// Whether an atomic operation returns the old value.
    pub fn fetches(&self) -> bool {
        matches!(self.verb, Verb::Swap | Verb::Cswap) || self.has_any(&[Word::Fetching, Word::Contended])
    }

    /// The word that the ucp.h of `version` does not have yet, and the release that brought it.
    pub fn newer_than(&self, version: Version) -> Option<(Word, Version)> {
        let minor = |word| match word {
            Word::Registered => 13,
            Word::Copied => 14,
            Word::Symmetric => 16,
            Word::Locked => 18,
            Word::Words | Word::Iov | Word::Scattered if self.verb == Verb::Put => 22,
            _ => 0,
        };
        self.words.iter().map(|&word| (word, Version(1, minor(word), 0))).find(|(_, first)| version < *first)
    }
}

/// Each has a bit of its own in a counter that all contend for.
pub const MAX_RANKS: u32 = 16;
