//! The rules for making, using and ending the endpoints of a program that has its own workers.

use std::collections::BTreeSet;

use super::{Endpoint, Lowering, Route};
use crate::program::ucp::matching::Fault;
use crate::program::ucp::{Act, Ending, Operation, Step, Verb, Word};

impl Lowering {
    pub(super) fn connect(&mut self, step: &Step, (from, to): Route) -> Result<(), Fault> {
        // A ring of two has each pair twice.
        if step.has(Word::Ring) && self.script.ranks == 2 && from == 1 && !step.has(Word::Oneway) {
            return Ok(());
        }
        let (watched, is_paired) = (step.has(Word::Watched), !step.has(Word::Oneway));
        let routes = BTreeSet::from_iter([(from, to)].into_iter().chain(is_paired.then_some((to, from))));
        let is_new = |route: &Route| !self.endpoints.contains_key(route) && !self.closed.contains(route);
        // UCX would join it to the endpoint that leads back.
        self.require(is_new(&(from, to)) && is_new(&(to, from)), "the two ranks have been connected before")?;
        self.require(self.alive.contains(&to), "its peer has died")?;
        if step.has(Word::Listener) {
            self.require(from != to, "a listener needs two ranks")?;
            self.act(to, Act::Listen { peer: from, step: step.clone() });
            self.act(from, Act::Dial { peer: to, step: step.clone() });
        } else {
            self.require(!step.has_any(&[Word::Accepting, Word::Rejected]), "it needs `listener`")?;
            routes.iter().for_each(|&(rank, peer)| self.act(rank, Act::Connect { peer, watched }));
        }
        self.require(!(watched && step.has(Word::Accepting)), "an accept handler has no say in error handling")?;
        if !step.has(Word::Rejected) {
            self.endpoints.extend(routes.into_iter().map(|route| (route, Endpoint { watched, is_paired })));
        }
        Ok(())
    }

    /// Whether the operation may use its endpoint.
    pub(super) fn check_endpoint(&self, it: &Operation) -> Result<(), Fault> {
        let (route, verb) = ((it.rank, it.peer), it.step.verb);
        let is_lost = it.ending == Ending::Lost;
        if !self.has_own_workers() {
            return self.require(!is_lost, "no connection of the job's own workers breaks");
        }
        let is_cut = self.broken.contains(&route) || self.closed.contains(&(it.peer, it.rank));
        if matches!(verb, Verb::Recv | Verb::Amrecv) || it.has(Word::All) {
            return self.require(!it.has(Word::All) || self.broken.is_empty(), "a connection is broken");
        }
        let endpoint = self.endpoints.get(&route).ok_or((self.index, "its rank has no endpoint to that peer"))?;
        let is_stream = matches!(verb, Verb::Write | Verb::Read);
        self.require(endpoint.is_paired || !is_stream, "a stream needs an endpoint on either side")?;
        self.require(!endpoint.watched || verb != Verb::Ssend, "ucp.h has no synchronous send with error handling")?;
        self.require(!endpoint.watched || !verb.is_atomic(), "error handling may turn atomic operations off")?;
        self.require(endpoint.watched || !(is_lost || it.has(Word::Force)), "it needs a watched endpoint")?;
        self.require(!is_cut || is_lost || verb == Verb::Close, "the other side is gone")
    }

    /// Whether an operation between the two ranks of `route` may be under way, as far as its first rank can know.
    fn is_busy(&self, (from, to): Route, counts: impl Fn(&Operation) -> bool) -> bool {
        let is_between = |it: &Operation| (it.rank, it.peer) == (from, to) || (it.rank, it.peer) == (to, from);
        let finished_unseen = self.script.acts.iter().filter_map(|(index, rank, act)| match act {
            Act::Finish(number, _) if *rank != from && *index > self.met => Some(number),
            _ => None,
        });
        let later = self.script.operations.iter().filter(|it| it.index > self.index && it.step.verb.receives());
        let under_way = self.running.iter().chain(finished_unseen).map(|&it| &self.script.operations[it]).chain(later);
        under_way.filter(|it| is_between(it) && it.ending != Ending::Lost && it.step.verb != Verb::Close).any(counts)
    }

    pub(super) fn close(&mut self, it: &Operation) -> Result<(), Fault> {
        let (route, back) = ((it.rank, it.peer), (it.peer, it.rank));
        let uses_key = |&other: &usize| {
            let other = &self.script.operations[other];
            other.step.verb.reaches_window() && (other.rank, other.peer) == route
        };
        let is_flushed = self.memory.is_flushed(|it| it == route || it == back) && !self.running.iter().any(uses_key);
        self.require(is_flushed, "a key is destroyed before its endpoint, and only once its accesses are flushed")?;
        // A close that flushes sees the rank's own eager sends through. ucp.h promises nothing to the other side.
        let is_own_eager = |other: &Operation| {
            let send = if other.step.verb.receives() {
                other.partner.map(|it| &self.script.operations[it])
            } else {
                Some(other)
            };
            send.is_some_and(|send| send.rank == it.rank && send.has(Word::Eager) && !send.has(Word::Reply))
        };
        let is_busy = self.is_busy(route, |other| it.has(Word::Force) || !is_own_eager(other));
        self.require(!is_busy, "the two ranks have not yet waited for their operations, and met")?;
        if self.keys.remove(&route) {
            self.act(it.rank, Act::DropKey(it.peer));
        }
        self.endpoints.remove(&route);
        self.closed.insert(route);
        self.broken.extend([route, back].into_iter().filter(|_| it.has(Word::Force)));
        Ok(())
    }

    pub(super) fn die(&mut self, victim: u32) -> Result<(), Fault> {
        self.require(
            self.alive.len() > 1 && self.alive.contains(&victim),
            "it needs a living rank, and one that lives on",
        )?;
        self.meet();
        let routes = Vec::from_iter(self.endpoints.keys().copied().filter(|it| it.0 == victim || it.1 == victim));
        self.require(routes.iter().all(|it| self.endpoints[it].watched), "its endpoints need `watched`")?;
        let is_quiet = self.alive.iter().all(|&rank| !self.is_busy((rank, victim), |_| true));
        self.require(
            is_quiet && self.memory.is_flushed(|it| routes.contains(&it)),
            "an operation with it is under way, and not `lost`",
        )?;
        self.alive.clone().into_iter().for_each(|rank| self.act(rank, Act::Die { victim, alive: self.alive.clone() }));
        self.alive.retain(|&it| it != victim);
        self.running.retain(|&it| self.script.operations[it].rank != victim);
        self.endpoints.retain(|route, _| route.0 != victim);
        self.keys.retain(|route| route.0 != victim);
        self.broken.extend(routes);
        Ok(())
    }
}
