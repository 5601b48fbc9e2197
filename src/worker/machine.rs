//! Carries out one rank's script.

use std::collections::HashMap;

use super::gauge::{self, Gauge};
use super::link::Link;
use super::phase::Phase;
use super::rank::Rank;
use super::stopwatch;
use super::trial::{Bench, LATENESS, Trial, linger};
use crate::backend::{Address, Bound, Frame, Session};
use crate::calls::{Act, Call, Offer, Passage, Script, Store, Turns, Variable};
use crate::case::Params;
use crate::evidence::{Breach, Halt, Observation, Step, require};
use crate::program::{Program, TeamName};
use crate::protocol::Timing;

/// A script with its buffers.
pub struct Part<'a> {
    bench: &'a Bench,
    script: &'a Script,
    trials: HashMap<u32, Trial<'a>>,
}

/// A team that outlives the script that made it.
#[derive(Clone, Copy)]
pub struct Home {
    name: TeamName,
    /// `None` on a rank that is no member, and for the world of an MPI.
    handle: Option<isize>,
}

pub struct Machine<'a> {
    part: &'a Part<'a>,
    session: &'a dyn Session,
    /// Without it, as on a helper thread, a refusal has to be the same on every rank.
    link: Option<&'a Link>,
    frame: Frame<'a>,
    round: u32,
    ticket: u64,
    gauge: Gauge,
    has_offered: bool,
    /// With it the body is timed, after its rounds.
    pub timed: Option<(&'a Rank<'a>, &'a Params)>,
    /// Whether only some ranks were refused a call, which leaves the team's sequence numbers out of step.
    pub is_out_of_step: bool,
}

impl<'a> Part<'a> {
    pub fn new(bench: &'a Bench, script: &'a Script, salt: u64) -> Step<Self> {
        let trials = script.loads.iter().map(|it| Ok((it.number, bench.trial(&it.params, &it.plan, salt)?)));
        let trials = trials.collect::<Step<_>>();
        bench.pool.trim();
        Ok(Part { bench, script, trials: trials? })
    }

    pub fn buffers(&self) -> Vec<Address<'_>> {
        self.trials.values().flat_map(Trial::addresses).flatten().collect()
    }

    pub fn perform(&self, rank: &Rank, session: &dyn Session, home: Home) -> Step {
        Machine::new(self, session, Some(&rank.link), home).run(|_| Ok(()))
    }
}

fn variable_of(team: TeamName) -> Variable {
    Variable { store: Store::Teams, index: team.index() }
}

impl Home {
    /// Every rank of the program's world calls this, or every member if only those take a step.
    pub fn make(rank: &Rank, session: &dyn Session, program: &Program) -> Step<Self> {
        let (script, none) = (Script::making_home(program, rank.index)?, Home { name: program.home, handle: None });
        let part = Part { bench: &rank.bench, script: &script, trials: HashMap::new() };
        let mut machine = Machine::new(&part, session, Some(&rank.link), none);
        machine.run(|_| Ok(()))?;
        let home = if program.is_at_home(rank.index) { machine.team(program.home) } else { none };
        if home.handle.is_some() || program.lasting.is_empty() {
            session.look_at(home.handle);
        }
        Ok(home)
    }

    pub fn named(self, name: TeamName) -> Self {
        Home { name, ..self }
    }

    pub fn free(self, rank: &Rank, session: &dyn Session) -> Step {
        let script = Script::freeing(rank.setup.api, self.name);
        let part = Part { bench: &rank.bench, script: &script, trials: HashMap::new() };
        self.handle.map_or(Ok(()), |_| part.perform(rank, session, self))
    }
}

impl<'a> Machine<'a> {
    pub fn new(part: &'a Part<'a>, session: &'a dyn Session, link: Option<&'a Link>, home: Home) -> Self {
        let buffers = part.trials.iter().map(|(load, trial)| (*load, trial.addresses())).collect();
        let frame = Frame::new(session, part.script.sizes, buffers);
        home.handle.into_iter().for_each(|handle| frame.set(&variable_of(home.name).into(), handle));
        let gauge = Gauge::default();
        Machine {
            part,
            session,
            link,
            frame,
            round: 0,
            ticket: 0,
            gauge,
            has_offered: false,
            timed: None,
            is_out_of_step: false,
        }
    }

    pub fn team(&self, name: TeamName) -> Home {
        Home { name, handle: Some(self.frame.get(variable_of(name))) }
    }

    /// `meanwhile` comes between the script's closing and its parting.
    pub fn run(&mut self, meanwhile: impl FnOnce(&Self) -> Step) -> Step {
        let script = self.part.script;
        script.needs.iter().try_for_each(|need| self.session.provide(need))?;
        let verdict = self.up_to_parting().and_then(|()| meanwhile(self));
        if let Err(Halt::Fail(_)) = verdict { verdict } else { self.passages(&script.parting).and(verdict) }
    }

    fn up_to_parting(&mut self) -> Step {
        let script = self.part.script;
        self.acts(&script.beginning)?;
        self.passages(&script.opening)?;
        for round in 0..script.rounds {
            self.round = round;
            self.passages(&script.body)?;
        }
        self.timed.take().map_or(Ok(()), |(rank, params)| self.time(rank, params))?;
        self.round = 0;
        self.passages(&script.closing)
    }

    /// One more round, whose calls are repeated. Its buffers are filled before them, and checked after.
    fn time(&mut self, rank: &Rank, params: &Params) -> Step {
        let (acts, members) = (Vec::from_iter(self.part.script.body.iter().flatten()), params.member_ranks());
        if !members.contains(&rank.index) {
            return Ok(());
        }
        self.round += 1;
        acts.iter().filter(|it| matches!(it, Act::Fill { .. })).try_for_each(|act| self.act(act))?;
        let may_spin = rank.setup.timing != Some(Timing::SharedCores);
        let calls = acts.iter().filter_map(|act| self.bind(act, may_spin).transpose()).collect::<Step<Vec<_>>>()?;
        stopwatch::time(rank, &members, 1, &|| self.session.progress(), || calls.iter().try_for_each(|call| call()))?;
        drop(calls);
        // In place, each call takes the result of the last for its input.
        acts.iter().filter(|it| matches!(it, Act::Check { .. }) && !params.in_place).try_for_each(|act| self.act(act))
    }

    /// The act, if it calls the library.
    fn bind<'b>(&'b self, act: &'b Act, may_spin: bool) -> Step<Option<Bound<'b>>> {
        // SAFETY: these are the calls of a body, in order, and that leaves the teams and requests as it found them.
        let bind = |call| unsafe { self.session.bind(call, &self.frame, may_spin) }.map(Some);
        match act {
            Act::Call(call) => bind(call),
            Act::Offer(offer) => bind(&offer.call),
            Act::Until(acts, left, right) => {
                let calls =
                    acts.iter().filter_map(|act| self.bind(act, may_spin).transpose()).collect::<Step<Vec<_>>>()?;
                Ok(Some(Box::new(move || {
                    while calls
                        .iter()
                        .try_for_each(|call| call())
                        .and(Ok(self.frame.word(left)? != self.frame.word(right)?))?
                    {
                        std::thread::yield_now();
                    }
                    Ok(())
                })))
            }
            _ => Ok(None),
        }
    }

    fn passages(&mut self, passages: &[Passage]) -> Step {
        let arithmetic = gauge::arithmetic();
        passages.iter().try_for_each(|passage| self.acts(passage))?;
        require(gauge::arithmetic() == arithmetic, || Breach::FloatingPointChanged)
    }

    fn acts(&mut self, acts: &[Act]) -> Step {
        acts.iter().try_for_each(|act| self.act(act))
    }

    fn call(&self, call: &Call) -> Step {
        // SAFETY: only a legal program becomes a script, and its acts are taken in order, up to the first failure.
        unsafe { self.session.call(call, &self.frame) }
    }

    /// The error that the library returns, if it does.
    fn attempt(&self, call: &Call) -> Step<Option<(i64, Halt)>> {
        match self.call(call) {
            Err(error @ Halt::Fail(Observation::Status { code, .. })) => Ok(Some((code, error))),
            other => other.map(|()| None),
        }
    }

    fn gather(&self, members: &[u32], data: &[u8]) -> Vec<Vec<u8>> {
        Phase::Meet.enter();
        match self.link.filter(|_| !members.is_empty()) {
            Some(link) => link.gather(members, data, &|| self.session.progress()),
            None => vec![data.to_vec()],
        }
    }

    fn tell(&self, what: Observation) {
        self.part.bench.witness.tell(what);
    }

    fn act(&mut self, act: &Act) -> Step {
        let trial = |load| &self.part.trials[load];
        match act {
            Act::Enter(phase) => phase.enter(),
            Act::Call(call) => self.call(call)?,
            Act::Attempt(call, code) => {
                self.frame.set(&(*code).into(), self.attempt(call)?.map_or(0, |it| it.0 as isize))
            }
            Act::Offer(offer) => self.offer(offer)?,
            Act::Refused(call) => require(self.attempt(call)?.is_some(), || Breach::MixedMemoryAccepted)?,
            Act::Set(place, value) => self.frame.set(place, self.frame.word(value)?),
            Act::Expect { what, actual, expected } => {
                let (actual, expected) = (self.frame.word(actual)? as i64, self.frame.word(expected)? as i64);
                require(actual == expected, || Breach::Answer { what: (*what).into(), actual, expected })?
            }
            Act::Until(acts, left, right) => loop {
                self.acts(acts)?;
                if self.frame.word(left)? == self.frame.word(right)? {
                    break;
                }
                std::thread::yield_now();
            },
            Act::Times(times, acts) => (0..*times).try_for_each(|_| self.acts(acts))?,
            Act::Tally { indices, length, counts, limit } => {
                let named = (0..self.frame.word(length)?.clamp(0, *limit as isize))
                    .map(|it| self.frame.get(indices.plus(it as u32)));
                for count in named.filter(|it| (0..*limit as isize).contains(it)).map(|it| counts.plus(it as u32)) {
                    self.frame.set(&count.into(), self.frame.get(count) + 1);
                }
            }
            Act::Fill { load, stamp } => trial(load).fill(*stamp, self.round)?,
            Act::Check { load, stamp } => trial(load).check(*stamp, self.round)?,
            Act::Compare { load, members, peer } => trial(load).compare(*peer, |own| self.gather(members, own))?,
            Act::Unchanged(array) => self
                .frame
                .change_in(*array)
                .into_iter()
                .for_each(|at| self.tell(Observation::ArrayChanged { offset: at as u64 })),
            Act::Meet(members) => drop(self.gather(members, &[])),
            Act::Delay => std::thread::sleep(LATENESS),
            Act::Gauge(members) if gauge::is_due(self.round, self.part.script.rounds) => {
                self.gather(members, &[]);
                self.gauge.note(self.part.script.rounds).into_iter().for_each(|leak| self.tell(leak));
            }
            Act::Gauge(_) => {}
            Act::Arrive(turns) => self.arrive(turns),
            Act::Depart(turns) => self.depart(turns),
        }
        Ok(())
    }

    /// Only the first call may be declined, since the others are like it.
    fn offer(&mut self, Offer { call, excuse, among, undo }: &Offer) -> Step {
        let is_refused = match self.attempt(call)? {
            Some((code, error)) => require(self.session.is_refusal(code), || error).map(|()| true)?,
            None => false,
        };
        if std::mem::replace(&mut self.has_offered, true) {
            return require(!is_refused, || Observation::LateRefusal { reason: (*excuse).into() });
        }
        let answers =
            if among.is_empty() { vec![vec![is_refused.into()]] } else { self.gather(among, &[is_refused.into()]) };
        if !answers.contains(&vec![1]) {
            return Ok(());
        }
        self.is_out_of_step = answers.contains(&vec![0]);
        self.acts(if is_refused { &[] } else { undo }).and(Err(Halt::not_offered(*excuse)))
    }

    fn take_ticket(&mut self) {
        self.ticket = self.link.map_or(0, |link| link.ticket(&|| self.session.progress()));
    }

    /// The late rank takes a ticket just before it enters, and the others take one as they leave. Tickets come from
    /// one counter, so the verdict rests on no clock, and a slow machine can hide a fault but never invent one.
    fn arrive(&mut self, turns: &Turns) {
        self.gather(&turns.members, &[]);
        if turns.at(self.round).0 == turns.place && turns.members.len() > 1 {
            linger(|| {
                self.session.progress();
                std::thread::yield_now();
            });
            self.take_ticket();
        }
    }

    fn depart(&mut self, turns: &Turns) {
        let (late, must_wait) = turns.at(self.round);
        if turns.place != late {
            self.take_ticket();
        }
        let entered = self.gather(&turns.members, &self.ticket.to_be_bytes()).swap_remove(late as usize);
        if must_wait && self.ticket.to_be_bytes()[..] < entered[..] {
            self.tell(Observation::Breach(Breach::LeftEarly {
                team_rank: turns.place,
                collective: turns.collective,
                late,
            }));
        }
    }
}
