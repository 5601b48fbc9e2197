//! Takes the steps in order, refuses what ucp.h does not allow or what could hang, and writes each rank's acts.

mod connections;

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
            let checks = [
                (self.memory.windows[rank as usize].is_some(), Act::CheckWindow),
                (is_intact, Act::Settle),
                (is_intact, Act::Drained),
            ];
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
