//! Carries out one rank's part of a program of UCX.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, ToSocketAddrs};

use super::phase::Phase;
use super::rank::Rank;
use super::regions::Area;
use super::stopwatch;
use super::trial::{LATENESS, linger};
use crate::backend::ucp::{Endpoint, Key, Repeater, Request, Worker, complaints};
use crate::evidence::{Halt, Observation, Skip, Step};
use crate::oracle::Pattern;
use crate::program::ucp::{Act, LINGER_TURNS, Operation, Script, Verb, Word};

/// By the rank of the peer.
pub type Endpoints<'w> = BTreeMap<u32, Endpoint<'w>>;

struct Task<'w> {
    request: Request<'w>,
    area: Option<Area<'w>>,
    is_checked: bool,
}

struct Exchange<'a, 'w> {
    rank: &'w Rank<'w>,
    worker: &'w Worker<'w>,
    script: &'a Script,
    endpoints: &'a Endpoints<'w>,
    /// Those that the program has made, and the peers to which it has closed them.
    own_endpoints: Endpoints<'w>,
    closed: BTreeSet<u32>,
    tasks: BTreeMap<usize, Task<'w>>,
    window: Option<Area<'w>>,
    /// Each rank's, where the program needs them.
    addresses: Vec<Vec<u8>>,
    descriptions: Vec<Vec<u8>>,
    keys: BTreeMap<u32, Key<'w>>,
    pattern: Pattern<'w>,
    round: u32,
    /// Whether the transfer has yet to be timed, which comes before its first call.
    is_timed: bool,
}

/// One round. `endpoints` are those of the job's worker, if this is that one.
pub fn perform<'w>(
    rank: &'w Rank,
    worker: &'w Worker,
    endpoints: &Endpoints<'w>,
    script: &Script,
    salt: u64,
    round: u32,
    is_timed: bool,
) -> Step {
    let mut exchange = Exchange {
        rank,
        worker,
        script,
        endpoints,
        own_endpoints: Endpoints::new(),
        closed: BTreeSet::new(),
        tasks: BTreeMap::new(),
        window: None,
        addresses: Vec::new(),
        descriptions: Vec::new(),
        keys: BTreeMap::new(),
        pattern: rank.bench.bytes(salt).round(round),
        round,
        is_timed,
    };
    let mut acts = script.acts.iter().filter(|it| it.1 == rank.index);
    let verdict =
        exchange.prepare().and_then(|()| worker.with_helper(|| acts.try_for_each(|(_, _, act)| exchange.act(act))));
    let verdict = verdict.and_then(|()| exchange.release());
    tell_complaints(rank, script);
    verdict
}

/// The part of a lost message that has arrived is left in the library, so that is no leak of the library's.
pub fn tell_complaints(rank: &Rank, script: &Script) {
    let is_left_over = |what: &Observation| matches!(what, Observation::Unreleased { warning } if warning.contains("mpool") && !warning.contains("requests"));
    complaints()
        .into_iter()
        .filter(|it| !(script.loses_messages() && is_left_over(it)))
        .for_each(|it| rank.witness.tell(it));
}

impl<'w> Exchange<'_, 'w> {
    fn gather(&self, members: &[u32], data: &[u8]) -> Vec<Vec<u8>> {
        Phase::Meet.enter();
        self.rank.link.gather(members, data, &|| self.worker.progress())
    }

    fn gather_all(&self, data: &[u8]) -> Vec<Vec<u8>> {
        self.gather(&Vec::from_iter(0..self.script.ranks), data)
    }

    /// All memory and every handler is ready before any rank takes its first step.
    fn prepare(&mut self) -> Step {
        let (rank, context) = (self.rank, self.worker.context);
        Phase::Fill.enter();
        for (number, operation) in self.script.operations.iter().enumerate().filter(|it| it.1.rank == rank.index) {
            let area = operation
                .step
                .verb
                .has_buffer()
                .then(|| Area::of_operation(&rank.bench, context, operation, &self.pattern));
            let area = area.transpose()?;
            let (buffer, mapped) = (area.as_ref().map(Area::address), area.as_ref().and_then(Area::mapped));
            // SAFETY: the area is made for the operation, and released after the request.
            let request = unsafe { Request::new(self.worker, operation, buffer, mapped) }?;
            if operation.step.verb == Verb::Amrecv {
                request.set_handler()?;
            }
            self.tasks.insert(number, Task { request, area, is_checked: false });
        }
        let words = self.script.steps.iter().find(|it| it.verb == Verb::Window).map_or(&[][..], |it| &it.words);
        let window = self.script.windows[rank.index as usize].as_ref();
        self.window =
            window.map(|it| Area::of_window(&rank.bench, context, rank.index, it, words, &self.pattern)).transpose()?;
        rank.bench.pool.trim();
        if self.script.worker().is_some() {
            self.addresses = self.gather_all(&self.worker.address()?);
        }
        self.descriptions = self.gather_all(&self.window.as_ref().map_or(Ok(Vec::new()), Area::describe)?);
        Ok(())
    }

    fn endpoint(&self, peer: u32) -> Option<&Endpoint<'w>> {
        self.own_endpoints.get(&peer).filter(|_| !self.closed.contains(&peer)).or(self.endpoints.get(&peer))
    }

    fn act(&mut self, act: &Act) -> Step {
        let own = self.rank.index;
        Phase::Wait.enter();
        match *act {
            Act::Connect { peer, watched } => {
                self.own_endpoints.insert(peer, self.worker.connect(&self.addresses[peer as usize], watched)?);
            }
            Act::Listen { peer, ref step } => {
                let host = self.own_host()?;
                let meet =
                    |port: u16| drop(self.gather(&[own, peer], SocketAddrV4::new(host, port).to_string().as_bytes()));
                let accepted = self.worker.listen(SocketAddrV4::new(host, 0), step, meet)?;
                self.own_endpoints.extend(accepted.map(|it| (peer, it)));
            }
            Act::Dial { peer, ref step } => {
                let address =
                    String::from_utf8_lossy(&self.gather(&[peer, own], &[])[0]).parse().map_err(no_address)?;
                self.own_endpoints.extend(self.worker.dial(address, step)?.map(|it| (peer, it)));
                if step.has(Word::Rejected) {
                    self.gather(&[peer, own], &[]);
                }
            }
            Act::Unpack(peer) => {
                let key =
                    self.endpoint(peer).map(|it| self.worker.context.unpack(it, &self.descriptions[peer as usize]));
                self.keys.extend(key.transpose()?.map(|it| (peer, it)));
            }
            Act::DropKey(peer) => self.keys.remove(&peer).into_iter().for_each(Key::destroy),
            Act::Start(number) => self.start(number)?,
            Act::Cancel(number) => self.tasks[&number].request.cancel(),
            Act::Finish(number, manner) => self.finish(number, manner)?,
            Act::Unfinished(number) => self.tasks[&number].request.check_unfinished(),
            Act::Fence => self.worker.fence()?,
            Act::Await => {
                while !self.window.as_ref().is_none_or(Area::has_last_count) {
                    self.worker.progress();
                }
                self.act(&Act::CheckWindow)?
            }
            Act::Notice(peer) => drop(self.endpoint(peer).map(Endpoint::notice).transpose()?),
            Act::Die { victim, ref alive } if victim == own => {
                tell_complaints(self.rank, self.script);
                self.rank.leave(alive)
            }
            Act::Linger => {
                (0..LINGER_TURNS).for_each(|_| self.worker.progress());
                linger(|| self.worker.progress())
            }
            Act::Settle => while self.worker.has_progressed() {},
            Act::Delay => std::thread::sleep(LATENESS),
            Act::Signal => self.worker.signal()?,
            // Without progress, so that the next step is the first to meet the dead peer.
            Act::Die { ref alive, .. } => drop(self.rank.link.gather(alive, &[], &|| ())),
            Act::Meet(ref members) => drop(self.gather(members, &[])),
            Act::CheckWindow => self.window.iter().try_for_each(|it| it.check(&self.pattern, self.round))?,
            Act::Drained => self.worker.check_drained(),
        }
        Ok(())
    }

    /// Loopback on one host, and otherwise the address by which the job's other ranks know this one.
    fn own_host(&self) -> Step<Ipv4Addr> {
        let of_link = self.rank.link.own_address();
        if of_link.is_some() || self.rank.setup.spread.nodes == 1 {
            return Ok(of_link.unwrap_or(Ipv4Addr::LOCALHOST));
        }
        let name = nix::unistd::gethostname().map_err(no_address)?;
        let mut addresses = (&*name.to_string_lossy(), 0).to_socket_addrs().map_err(no_address)?;
        addresses
            .find_map(|it| if let SocketAddr::V4(it) = it { Some(*it.ip()) } else { None })
            .ok_or_else(|| no_address("it has none"))
    }

    /// A message goes round the ring, and a put or a get is repeated by the first rank alone.
    fn time(&self) -> Step {
        let (own, ranks) = (self.rank.index, self.script.ranks);
        let of_case = self
            .tasks
            .iter()
            .map(|(number, task)| (&self.script.operations[*number], task))
            .filter(|it| it.0.step.verb.has_buffer());
        let repeater = |it: &Operation, task| Repeater::new(task, self.endpoint(it.peer), self.keys.get(&it.peer));
        let mut calls = Vec::from_iter(of_case.map(|(it, task)| repeater(it, &task.request)));
        let is_message = calls.len() > 1;
        let Some(last) = calls.pop() else { return Ok(()) };
        let order = match calls.first() {
            Some(send) if own == 0 => vec![send, &last],
            Some(send) => vec![&last, send],
            None => Vec::from_iter((own == 0).then_some(&last)),
        };
        // SAFETY: each rank makes as many calls as the others expect.
        let round = || order.iter().try_for_each(|it| unsafe { it.once() });
        let (everyone, progress) = (Vec::from_iter(0..ranks), || self.worker.progress());
        last.listening(|| {
            self.gather_all(&[]);
            match (is_message, own) {
                (true, _) => stopwatch::time(self.rank, &everyone, ranks, &progress, round),
                (false, 0) => {
                    stopwatch::time(self.rank, &[0], 1, &progress, round).map(|()| drop(self.gather_all(&[])))
                }
                _ => {
                    stopwatch::undisturbed(self.rank, || self.rank.link.meet_without_sleep(&everyone, &progress));
                    Ok(())
                }
            }
        })?;
        self.gather_all(&[]);
        Ok(())
    }

    fn start(&mut self, number: usize) -> Step {
        if std::mem::take(&mut self.is_timed) {
            self.time()?;
        }
        let (operation, request) = (&self.script.operations[number], &self.tasks[&number].request);
        let (peer, endpoint) = (operation.peer, self.endpoint(operation.peer));
        let gather = |own: u64| {
            let parts = self.gather_all(&own.to_ne_bytes());
            parts.iter().filter_map(|it| it.first_chunk().copied().map(u64::from_ne_bytes)).collect()
        };
        // SAFETY: only a legal program becomes a script, and its acts are taken in order, up to the first failure.
        unsafe {
            match operation.answers {
                Some(question) => request.answer(&self.tasks[&question].request, endpoint)?,
                None if operation.has(Word::Contended) => {
                    request.contend(endpoint, self.keys.get(&peer), gather, || Phase::Wait.enter())?
                }
                None => request.start(endpoint, self.keys.get(&peer))?,
            }
        }
        // What has completed at once has its result, and no more need of its source.
        let is_over = request.is_over();
        self.closed.extend((operation.step.verb == Verb::Close).then_some(peer));
        if is_over { self.finish(number, None) } else { Ok(()) }
    }

    fn finish(&mut self, number: usize, manner: Option<Word>) -> Step {
        let Some(task) = self.tasks.get_mut(&number).filter(|it| !it.is_checked) else { return Ok(()) };
        task.request.finish(manner)?;
        task.is_checked = true;
        task.area.iter().try_for_each(|it| it.check(&self.pattern, self.round).and_then(|()| it.spoil(&self.pattern)))
    }

    fn release(mut self) -> Step {
        Phase::Destroy.enter();
        // An operation whose request was freed early is complete by now, since its endpoint has been flushed.
        Vec::from_iter(self.tasks.keys().copied()).into_iter().try_for_each(|number| self.finish(number, None))?;
        let has_left =
            |peer: u32| self.script.acts.iter().any(|it| matches!(it.2, Act::Die { victim, .. } if victim == peer));
        let closes_first = |peer: u32| {
            let mut closes = self.script.operations.iter().filter(|it| it.step.verb == Verb::Close);
            closes.any(|it| (it.rank, it.peer) == (peer, self.rank.index))
        };
        self.own_endpoints.iter().for_each(|(&peer, it)| it.check_errors(has_left(peer) || closes_first(peer)));
        for task in self.tasks.into_values() {
            task.request.release();
            task.area.map_or(Ok(()), Area::release)?;
        }
        self.window.map_or(Ok(()), Area::release)
    }
}

fn no_address(cause: impl std::fmt::Display) -> Halt {
    Halt::Skip(Skip::Limit(format!("a listener needs this host's IPv4 address: {cause}")))
}
