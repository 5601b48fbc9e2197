//! Runs collectives on buffers that the oracle fills and checks.

use std::cell::RefMut;
use std::sync::Arc;
use std::time::Duration;

use super::memory::{Buffer, Contents, Pool};
use super::phase::Phase;
use super::rank::Peers;
use super::witness::Witness;
use crate::backend::{Call, Request, Team};
use crate::case::{Api, Data, Form, Params};
use crate::evidence::{Halt, Observation, Skip, Step};
use crate::oracle::{Image, Pattern, Plan, Region, Tiles, show};
use crate::protocol::Setup;

/// Long enough for the other ranks' messages to arrive before they are expected.
pub const LATENESS: Duration = Duration::from_millis(2);

/// What one thread keeps between cases.
pub struct Bench {
    pub api: Api,
    tiles: Tiles,
    pub pool: Pool,
    witness: Arc<Witness>,
}

/// One rank's buffers for one collective.
pub struct Trial<'b> {
    params: &'b Params,
    plan: Plan,
    pattern: Pattern<'b>,
    witness: &'b Witness,
    pub src: Option<Buffer<'b>>,
    pub dst: Option<Buffer<'b>>,
    slot: u16,
    pub active_set: bool,
}

impl Bench {
    pub fn new(setup: &Setup, witness: Arc<Witness>) -> Self {
        Bench { api: setup.api, tiles: Tiles::new(setup.seed), pool: Pool::default(), witness }
    }

    /// Trials that are alive together get different slots, and with that different data.
    pub fn trial<'b>(&'b self, params: &'b Params, salt: u64, rank: u32, slot: usize) -> Step<Trial<'b>> {
        Phase::Fill.enter();
        let (plan, pattern) =
            (Plan::new(params, self.api, rank), Pattern::new(&self.tiles, params, salt.wrapping_add(slot as u64)));
        let buffer = |region: &Option<Region>, is_source, memory| {
            region
                .clone()
                .map(|region| Buffer::new(&self.pool, Image::new(region, rank, is_source), memory, &pattern))
                .transpose()
        };
        let (src, dst) = (buffer(&plan.src, true, params.src)?, buffer(&plan.dst, false, params.dst)?);
        Ok(Trial { params, plan, pattern, witness: &self.witness, src, dst, slot: slot as u16, active_set: false })
    }
}

impl Trial<'_> {
    pub fn call(&self) -> Call<'_> {
        let (src, dst) = (self.src.as_ref().map(Buffer::address), self.dst.as_ref().map(Buffer::address));
        Call { params: self.params, plan: &self.plan, src, dst, slot: self.slot, active_set: self.active_set }
    }

    pub fn fill(&self, round: u32) -> Step {
        Phase::Fill.enter();
        self.dst.iter().chain(&self.src).try_for_each(|buffer| buffer.fill(&self.pattern.round(round)))
    }

    /// Hands the buffers to the library. They can be filled and checked again once the loans are dropped.
    pub fn lend(&self) -> Step<[Option<RefMut<'_, Contents>>; 2]> {
        Ok([self.src.as_ref().map(Buffer::lend).transpose()?, self.dst.as_ref().map(Buffer::lend).transpose()?])
    }

    /// Tells the witness of whatever is wrong.
    pub fn check(&self, round: u32) -> Step {
        Phase::Check.enter();
        for buffer in self.dst.iter().chain(&self.src) {
            buffer.check(&self.pattern.round(round), round)?.into_iter().for_each(|what| self.witness.tell(what));
        }
        Ok(())
    }

    /// Sums that cancel may come out in many ways, but in only one way across the ranks.
    fn compare_with_peers(&self, peers: &Peers, progress: &dyn Fn()) -> Step {
        let own =
            self.dst.as_ref().map_or(Ok(Vec::new()), |dst| dst.copy((4 << 20) / peers.members.len() / 16 * 16))?;
        let (all, element) = (peers.gather(&own, progress), self.params.element);
        let peer = Plan::group(self.params, self.plan.rank).start;
        let pairs = own.chunks(element.size()).zip(all[peer as usize].chunks(element.size()));
        if let Some((index, (own, other))) = (0..).zip(pairs).find(|(_, (own, other))| own != other) {
            let (actual, at_peer) = (show(element, own), show(element, other));
            self.witness.tell(Observation::Disagreement {
                team_rank: self.plan.rank,
                element: index,
                actual,
                peer,
                at_peer,
            });
        }
        Ok(())
    }
}

/// Trials that are in flight together, each on its team.
pub struct Exchange<'a> {
    pub params: &'a Params,
    pub trials: Vec<(&'a Trial<'a>, &'a dyn Team)>,
    /// Without them, as on a helper thread, a refusal has to be the same on every rank.
    pub peers: Option<&'a Peers<'a>>,
    /// Whether this rank starts the trials last to first.
    pub backwards: bool,
    /// Whether ranks meet before each start and each check, as one-sided collectives require.
    pub fenced: bool,
}

type Requests<'a> = Vec<Box<dyn Request + 'a>>;

impl<'a> Exchange<'a> {
    pub fn new(params: &'a Params, trials: Vec<(&'a Trial, &'a dyn Team)>, peers: Option<&'a Peers>) -> Self {
        Exchange { params, trials, peers, backwards: false, fenced: false }
    }

    pub fn run(&self) -> Step {
        self.run_with(&mut || Ok(()))
    }

    /// Calls `meanwhile` in each round, between the starts and the waits.
    pub fn run_with(&self, meanwhile: &mut dyn FnMut() -> Step) -> Step {
        let (rounds, persistent) = (self.params.rounds(), self.params.form == Form::Persistent);
        let mut requests = Requests::new();
        if persistent {
            // Data that no round uses, so that a request which reads its input at init is found out.
            self.fill(rounds)?;
            requests = self.prepare(true)?;
        }
        for round in 0..rounds {
            self.fill(round)?;
            if !persistent {
                requests = self.prepare(round == 0)?;
            }
            let loans = self.trials.iter().map(|(trial, _)| trial.lend()).collect::<Step<Vec<_>>>()?;
            self.fence();
            self.start(&mut requests)?;
            meanwhile()?;
            Phase::Wait.enter();
            requests.iter_mut().rev().try_for_each(|request| request.wait())?;
            self.fence();
            drop(loans);
            self.check(round)?;
            if !persistent {
                finish(&mut requests)?;
            }
        }
        finish(&mut requests)
    }

    fn progress(&self) {
        self.trials.iter().take(1).for_each(|(_, team)| team.progress());
    }

    fn fill(&self, round: u32) -> Step {
        self.trials.iter().try_for_each(|(trial, _)| trial.fill(round))
    }

    fn fence(&self) {
        if let Some(peers) = self.peers.filter(|_| self.fenced) {
            peers.gather(&[], &|| self.progress());
        }
    }

    fn prepare(&self, is_first: bool) -> Step<Requests<'a>> {
        Phase::Prepare.enter();
        let mut requests = Requests::new();
        let refusal = match self
            .trials
            .iter()
            .try_for_each(|(trial, team)| team.prepare(trial.call()).map(|it| requests.push(it)))
        {
            Ok(()) => None,
            Err(Halt::Skip(Skip::NotOffered(reason))) if is_first => Some(reason),
            Err(Halt::Skip(Skip::NotOffered(reason))) => return Err(Observation::LateRefusal { reason }.into()),
            Err(failure) => return Err(failure),
        };
        let must_agree = is_first && self.trials.iter().any(|(_, team)| team.may_refuse_alone());
        let refusal = match self.peers.filter(|_| must_agree) {
            Some(peers) => peers.agree(refusal, &|| self.progress()),
            None => refusal,
        };
        match refusal {
            Some(reason) => finish(&mut requests).and(Err(Halt::not_offered(reason))),
            None => Ok(requests),
        }
    }

    fn start(&self, requests: &mut Requests) -> Step {
        Phase::Post.enter();
        if self.params.late
            && self.trials.iter().any(|(trial, _)| trial.plan.rank == (self.params.root + 1) % self.params.ranks)
        {
            std::thread::sleep(LATENESS);
        }
        let last = requests.len().saturating_sub(1);
        (0..requests.len()).try_for_each(|step| requests[if self.backwards { last - step } else { step }].start())
    }

    fn check(&self, round: u32) -> Step {
        let comparing = self.peers.filter(|_| self.params.data == Data::Cancel);
        self.trials.iter().try_for_each(|(trial, _)| {
            trial.check(round)?;
            comparing.map_or(Ok(()), |peers| trial.compare_with_peers(peers, &|| self.progress()))
        })
    }
}

fn finish(requests: &mut Requests) -> Step {
    Phase::Finish.enter();
    requests.drain(..).try_for_each(|request| request.finish())
}
