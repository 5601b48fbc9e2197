//! Takes the steps in order, refuses what ucp.h does not allow or what could hang, and writes each rank's acts.

use std::collections::{BTreeMap, BTreeSet};

use super::matching::{self, Fault, require};
use super::memory::{Memory, Stage};
use super::script::{Act, Ending, Operation, Script};
use super::step::{Step, Verb, Word};
use crate::program::Objection;

type Route = (u32, u32);

#[derive(Clone, Copy)]
struct Endpoint {
    watched: bool,
    /// Whether the other side has one that belongs to it.
    is_paired: bool,
}

struct Lowering {
    script: Script,
    memory: Memory,
    /// The step at hand.
    index: usize,
    alive: Vec<u32>,
    /// The operations that have been started and not waited for.
    running: Vec<usize>,
    /// Those of a program that has its own workers.
    endpoints: BTreeMap<Route, Endpoint>,
    closed: BTreeSet<Route>,
    /// Closed by force at either end, or leading to a dead rank.
    broken: BTreeSet<Route>,
    keys: BTreeSet<Route>,
    polled: BTreeSet<u32>,
    /// The last meeting.
    met: usize,
}

impl Script {
    pub fn of(steps: &[Step], ranks: u32) -> Result<Self, Objection> {
        let blame = |(index, reason): (usize, &str)| match steps.get(index) {
            Some(step) => format!("step {} (`{step}`): {reason}", index + 1),
            None => format!("at its end: {reason}"),
        };
        if let Some((index, (one, other))) = steps.iter().enumerate().find_map(|(at, it)| Some((at, it.clash()?))) {
            return Err(blame((index, &format!("`{one}` does not go with `{other}`"))).into());
        }
        lower(steps, ranks).map_err(|fault| blame(fault).into())
    }
}

fn lower(steps: &[Step], ranks: u32) -> Result<Script, Fault> {
    let operations = matching::operations(steps, ranks)?;
    let mut it = Lowering {
        memory: Memory::new(&operations, ranks),
        script: Script { ranks, steps: steps.to_vec(), operations, acts: Vec::new(), windows: Vec::new() },
        index: 0,
        alive: (0..ranks).collect(),
        running: Vec::new(),
        endpoints: BTreeMap::new(),
        closed: BTreeSet::new(),
        broken: BTreeSet::new(),
        keys: BTreeSet::new(),
        polled: BTreeSet::new(),
        met: 0,
    };
    for step in steps {
        it.take(step)?;
        it.index += 1;
    }
    it.end()?;
    Ok(Script { windows: it.memory.windows, ..it.script })
}

impl Lowering {
    fn require(&self, condition: bool, reason: &'static str) -> Result<(), Fault> {
        require(condition, self.index, reason)
    }

    fn act(&mut self, rank: u32, act: Act) {
        self.script.acts.push((self.index, rank, act));
    }

    fn has_own_workers(&self) -> bool {
        self.script.worker().is_some()
    }

    fn take(&mut self, step: &Step) -> Result<(), Fault> {
        let (ranks, wakes) = (self.script.ranks, self.script.says(Verb::Worker, Word::Wakeup));
        let takers = Vec::from_iter(self.alive.iter().copied().filter(|&it| step.on.is_none_or(|on| on % ranks == it)));
        let sleeps = step.verb == Verb::Signal || step.has_any(&[Word::Asleep, Word::Blocked]);
        self.require(wakes || !sleeps, "it needs `worker wakeup`")?;
        let is_of_endpoints = matches!(step.verb, Verb::Connect | Verb::Close | Verb::Die | Verb::Notice);
        self.require(!is_of_endpoints || self.has_own_workers(), "it needs a program that begins with `worker`")?;
        match step.verb {
            Verb::Worker => self.require(self.index == 0, "it is the first step")?,
            Verb::Window => {
                self.require(self.index == usize::from(self.has_own_workers()), "only `worker` comes before it")?
            }
            Verb::Wait => takers.into_iter().try_for_each(|rank| self.wait(rank, step.words.first().copied()))?,
            Verb::Linger => takers.into_iter().for_each(|rank| self.act(rank, Act::Linger)),
            Verb::Delay => takers.into_iter().for_each(|rank| self.act(rank, Act::Delay)),
            Verb::Signal => takers.into_iter().for_each(|rank| self.act(rank, Act::Signal)),
            Verb::Meet => self.meet(),
            Verb::Die => self.die(step.to % ranks)?,
            _ if step.verb.is_operation() => {
                let own = |it: &Operation| it.index == self.index && it.answers.is_none();
                let numbers =
                    Vec::from_iter((0..self.script.operations.len()).filter(|&it| own(&self.script.operations[it])));
                numbers.into_iter().try_for_each(|number| self.start(number))?;
                if step.has(Word::Contended) {
                    self.require(self.alive.len() as u32 == ranks, "a rank has died")?;
                    self.memory.contended();
                }
            }
            _ => step.routes(ranks).into_iter().try_for_each(|route| self.on_route(step, route))?,
        }
        Ok(())
    }

    fn on_route(&mut self, step: &Step, (from, to): Route) -> Result<(), Fault> {
        self.require(self.alive.contains(if step.verb == Verb::Await { &to } else { &from }), "its rank has died")?;
        match step.verb {
            Verb::Fence => {
                self.memory.advance(from, None, usize::MAX, Stage::Fenced);
                self.act(from, Act::Fence);
            }
            Verb::Await => {
                self.memory.await_counter(to, &self.script.operations).map_err(|reason| (self.index, reason))?;
                self.act(to, Act::Await);
            }
            Verb::Notice => {
                let is_watched = self.endpoints.get(&(from, to)).is_some_and(|it| it.watched);
                self.require(is_watched && !self.alive.contains(&to), "it needs a watched endpoint to a dead rank")?;
                self.act(from, Act::Notice(to));
            }
            _ => self.connect(step, (from, to))?,
        }
        Ok(())
    }

    fn connect(&mut self, step: &Step, (from, to): Route) -> Result<(), Fault> {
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
    fn check_endpoint(&self, it: &Operation) -> Result<(), Fault> {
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

    fn start(&mut self, number: usize) -> Result<(), Fault> {
        let it = self.script.operations[number].clone();
        let (route, verb) = ((it.rank, it.peer), it.step.verb);
        self.require(self.alive.contains(&it.rank), "its rank has died")?;
        self.check_endpoint(&it)?;
        let is_piecemeal = verb == Verb::Read && !it.has(Word::Waitall);
        let blocks =
            verb == Verb::Amrecv || is_piecemeal || it.step.has_any(&[Word::Probed, Word::Matched, Word::Polled]);
        self.require(!blocks || self.has_partner_started(&it), "it would wait for a message that is sent later")?;
        if verb == Verb::Read {
            let is_reading = |&other: &usize| {
                let other = &self.script.operations[other];
                other.step.verb == Verb::Read && (other.rank, other.peer) == route
            };
            self.require(!it.has(Word::Lent) || !self.running.iter().any(is_reading), "an earlier read is running")?;
            let is_first = !it.has(Word::Polled) || self.polled.insert(it.rank);
            self.require(is_first, "a rank polls for streams once")?;
        }
        if verb.reaches_window() {
            let result = self.memory.access(number, &mut self.script.operations[number]);
            result.map_err(|reason| (self.index, reason))?;
            if self.keys.insert(route) {
                self.act(it.rank, Act::Unpack(it.peer));
            }
        }
        if verb == Verb::Close {
            self.close(&it)?;
        }
        self.act(it.rank, Act::Start(number));
        self.running.extend((!it.step.has_any(&[Word::Forgotten, Word::Contended])).then_some(number));
        let is_asked = it.sent.as_ref().is_some_and(|it| it.has(Word::Reply));
        if let Some(send) =
            is_asked.then(|| self.script.operations.iter().position(|it| it.answers == Some(number))).flatten()
        {
            let is_cut = [route, (it.peer, it.rank)].iter().any(|it| self.closed.contains(it));
            self.require(!is_cut, "the endpoint for its reply is closed")?;
            self.act(it.rank, Act::Start(send));
            self.running.extend([send, send + 1]);
        }
        Ok(())
    }

    fn has_partner_started(&self, it: &Operation) -> bool {
        it.partner.is_none_or(|partner| self.script.operations[partner].index <= self.index)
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

    fn close(&mut self, it: &Operation) -> Result<(), Fault> {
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

    fn wait(&mut self, rank: u32, manner: Option<Word>) -> Result<(), Fault> {
        let own;
        (own, self.running) =
            self.running.iter().partition::<Vec<usize>, _>(|&&it| self.script.operations[it].rank == rank);
        // The last come first, so that a receive leaves the middle of the queue.
        for &number in own.iter().rev() {
            if self.script.operations[number].ending == Ending::Cancelled {
                self.act(rank, Act::Cancel(number));
            }
        }
        for number in own {
            let it = &self.script.operations[number];
            self.require(self.has_partner_started(it), "it would wait for an operation whose other end comes later")?;
            let route = (it.rank, it.peer);
            // Only its own close ends a read that waits for data.
            let ends = if it.step.verb == Verb::Read {
                self.closed.contains(&route)
            } else {
                self.closed.contains(&route) || !self.alive.contains(&it.peer)
            };
            self.require(
                it.ending != Ending::Lost || (ends && self.broken.contains(&route)),
                "a lost operation's connection is not yet broken",
            )?;
            if it.step.verb == Verb::Flush {
                self.memory.advance(rank, (!it.has(Word::All)).then_some(it.peer), number, Stage::Flushed);
            }
            self.act(rank, Act::Finish(number, manner));
        }
        Ok(())
    }

    fn meet(&mut self) {
        for number in self.running.clone() {
            let it = &self.script.operations[number];
            if matches!(it.step.verb, Verb::Ssend | Verb::Recv | Verb::Read) && !self.has_partner_started(it) {
                self.act(it.rank, Act::Unfinished(number));
            }
        }
        self.alive.clone().into_iter().for_each(|rank| self.act(rank, Act::Meet(self.alive.clone())));
        self.memory.meet();
        self.met = self.index;
    }

    fn die(&mut self, victim: u32) -> Result<(), Fault> {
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

    /// Starts an operation that the ending adds.
    fn add(&mut self, step: &Step, route: Route) -> Result<(), Fault> {
        self.script.operations.push(Operation::new(step, self.index, route, 0));
        self.start(self.script.operations.len() - 1)
    }

    fn wait_everywhere(&mut self) -> Result<(), Fault> {
        self.alive.clone().into_iter().try_for_each(|rank| self.wait(rank, None))
    }

    /// Completes and checks all that is left, and releases it.
    fn end(&mut self) -> Result<(), Fault> {
        for route in self.keys.clone().into_iter().filter(|it| !self.broken.contains(it)).collect::<Vec<_>>() {
            self.add(&Step::new(Verb::Flush), route)?;
        }
        self.wait_everywhere()?;
        std::mem::take(&mut self.keys).into_iter().for_each(|(rank, peer)| self.act(rank, Act::DropKey(peer)));
        self.meet();
        let is_intact = self.broken.is_empty() && self.script.features().contains(&"TAG");
        for rank in self.alive.clone() {
            let checks = [(self.memory.windows[rank as usize].is_some(), Act::CheckWindow), (is_intact, Act::Drained)];
            checks.into_iter().filter(|it| it.0).for_each(|(_, act)| self.act(rank, act));
        }
        for route in Vec::from_iter(self.endpoints.keys().copied()) {
            let close = Step::new(Verb::Close);
            self.add(&if self.broken.contains(&route) { close.with(Word::Force) } else { close }, route)?;
        }
        self.wait_everywhere()?;
        if self.has_own_workers() {
            // What the library still has to say to a peer is said while that has its worker.
            self.meet();
            self.alive.clone().into_iter().for_each(|rank| self.act(rank, Act::Settle));
            self.meet();
        }
        Ok(())
    }
}
