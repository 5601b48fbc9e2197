//! One step of a program.

use crate::case::{Form, Params, words};

words! {
    Verb {
        Collective, Send, Ssend, Bsend, Rsend, Recv,
        Dup, Split, Shared, Create, CreateGroup, FromGroup, Inter, InterFromGroups, Merge,
        Cart, Sub, Graph, DistGraph, Adjacent, Team, Free,
        Start, Test, Peek, Poll, Wait, Release,
        Startall, Waitall, Waitany, Waitsome, Testall, Testany, Testsome,
        /// The ranks wait for each other, without the library.
        Meet,
        Delay,
        /// The ranks see that their memory and descriptors stop growing from round to round.
        Gauge,
        /// What follows is repeated.
        Rounds,
        /// As the last step: what is left is freed without the closing exchange.
        End,
        /// Before and after a barrier: one rank comes late, and those that must wait for it leave after it has entered.
        Arrive, Depart,
    }

    Quirk {
        /// Derived types and user operations are freed as soon as the call has returned.
        Freed,
        /// Empty buffers and arrays are null.
        Nulls,
        /// Arguments that must be ignored are rubbish, which differs between ranks.
        Rubbish,
        /// Nothing is sent, or received, as one element of a type of size zero.
        HollowSend, HollowRecv,
        AnySource, AnyTag, Truncated, Probed, Matched,
        WithInfo, Periodic, Flipped, ByMap,
        /// All is made ready here, and a later `start` makes the call.
        Held,
        /// The ranks meet before the start and after the end, as one-sided collectives require.
        Fenced,
        /// The ranks of the step are an active set of its team.
        ActiveSet,
        TimesOut, Refused,
    }

    /// Some of a list of ranks, whatever its length.
    Choice { All, Reversed, Evens, Odds, Rest, Last, Nobody }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Set {
    Chosen(Choice),
    Listed(Vec<u32>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TeamName {
    World,
    /// `MPI_COMM_SELF`.
    Alone,
    /// From 1.
    Made(u32),
}

/// Each verb has a use for only some of the fields.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub verb: Verb,
    /// The team that it acts on, or makes `new` from.
    pub team: TeamName,
    pub new: TeamName,
    /// From 1. With 0 a blocking call has none, and a verb of requests means each of them.
    pub request: u32,
    /// The ranks of the job that take it, if they are in the team.
    pub on: Set,
    /// Places in `team`, as are the ends of `edges`.
    pub groups: Vec<Set>,
    pub edges: Vec<(u32, u32)>,
    pub sizes: Vec<u32>,
    /// Ranks of the job.
    pub from: u32,
    pub to: u32,
    pub tag: u32,
    pub times: u32,
    /// The id that a UCC team is given. With 0 the library picks one.
    pub id: u32,
    /// In order.
    pub quirks: Vec<Quirk>,
    /// The form of any call, and the keys of a collective or a message.
    pub params: Params,
    /// Steps of one slot share their buffers. Without one, a step has its own.
    pub slot: Option<u32>,
}

impl Verb {
    pub fn is_message(self) -> bool {
        (Verb::Send..=Verb::Recv).contains(&self)
    }

    pub fn moves_data(self) -> bool {
        self <= Verb::Recv
    }

    pub fn makes_team(self) -> bool {
        (Verb::Dup..=Verb::Team).contains(&self)
    }

    /// Whether it is a call on a team, which may leave a request behind.
    pub fn is_operation(self) -> bool {
        self <= Verb::Free
    }

    pub fn names_request(self) -> bool {
        (Verb::Start..=Verb::Release).contains(&self)
    }

    /// Whether it is one call on the array of all requests.
    pub fn takes_all_requests(self) -> bool {
        (Verb::Startall..=Verb::Testsome).contains(&self)
    }
}

impl Set {
    pub const ALL: Set = Set::Chosen(Choice::All);

    /// `None` if a listed place lies outside `ranks`.
    pub fn places(&self, ranks: u32) -> Option<Vec<u32>> {
        Some(match self {
            Set::Listed(places) => places.iter().all(|&it| it < ranks).then(|| places.clone())?,
            Set::Chosen(Choice::Reversed) => (0..ranks).rev().collect(),
            _ => (0..ranks).filter(|&place| self.holds(place, ranks)).collect(),
        })
    }

    pub fn holds(&self, place: u32, ranks: u32) -> bool {
        match self {
            Set::Listed(places) => places.contains(&place),
            Set::Chosen(Choice::All | Choice::Reversed) => true,
            Set::Chosen(Choice::Evens) => place.is_multiple_of(2),
            Set::Chosen(Choice::Odds) => !place.is_multiple_of(2),
            Set::Chosen(Choice::Rest) => place > 0,
            Set::Chosen(Choice::Last) => place + 1 == ranks,
            Set::Chosen(Choice::Nobody) => false,
        }
    }
}

impl TeamName {
    /// Its place among a rank's teams. `Alone` needs none.
    pub fn index(self) -> u32 {
        if let TeamName::Made(number) = self { number } else { 0 }
    }
}

impl Step {
    pub fn new(verb: Verb) -> Self {
        Step {
            verb,
            team: TeamName::World,
            new: TeamName::World,
            request: 0,
            on: Set::ALL,
            groups: Vec::new(),
            edges: Vec::new(),
            sizes: Vec::new(),
            from: 0,
            to: 0,
            tag: 0,
            times: 1,
            id: 0,
            quirks: Vec::new(),
            params: Params::DEFAULT,
            slot: None,
        }
    }

    pub fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }

    pub fn with(mut self, quirk: Quirk) -> Self {
        if let Err(place) = self.quirks.binary_search(&quirk) {
            self.quirks.insert(place, quirk);
        }
        self
    }

    pub fn in_form(self, form: Form) -> Self {
        Step { params: Params { form, ..self.params }, ..self }
    }

    /// Whether it is over when its call returns.
    pub fn blocks(&self) -> bool {
        self.params.form == Form::Blocking && !self.has(Quirk::Held)
    }

    pub fn is_persistent(&self) -> bool {
        self.params.form == Form::Persistent
    }
}
