//! The programs of the cases that keys describe: one collective, on one team or on several that are alike.

use super::step::{Quirk, Set, Step, TeamName, Verb};
use super::{Access, Program};
use crate::case::{Api, Collective, Form, Kind, Members, Params, Via};
use crate::oracle::Neighbourhood;

/// Of a larger team, only this many ranks take a turn at being late for a barrier.
const TURNS: u32 = 8;

pub fn program(api: Api, kind: Kind, params: &Params) -> Program {
    let mut program = Program { rounds: params.rounds(), ..Program::on_world(api, params.spread()) };
    let call = Step { params: *params, slot: Some(0), request: 1, ..Step::new(Verb::Collective) }.with(Quirk::Held);
    let in_flight = |call: Step| (0..params.in_flight).map(move |slot| in_slot(&call, slot)).collect();
    match kind {
        Kind::Collective => {
            (program.lasting, program.home) = making(api, params, 1, false);
            program.exchange(in_flight(Step { team: program.home, ..call }), false);
        }
        Kind::ActiveSet => {
            let on = Set::Listed(params.active_set().map(|rank| rank as u32).collect());
            program.exchange(in_flight(Step { on, ..call }.with(Quirk::ActiveSet)), false);
        }
        Kind::OneSided => {
            program.access = if params.handles { Access::Handles } else { Access::Mapped };
            program.exchange(vec![call.with(Quirk::Fenced)], false);
        }
        Kind::Timeout => program.exchange(vec![Step { on: Set::Listed(vec![0]), ..call }.with(Quirk::TimesOut)], false),
        Kind::Mismatch => program.body = vec![call.with(Quirk::Refused)],
        Kind::TeamLifecycle | Kind::CrossedOrder | Kind::ConcurrentTeams => program.on_fresh_teams(kind, &call),
        _ => program.exchange(vec![call], false),
    }
    program
}

fn in_slot(call: &Step, slot: u32) -> Step {
    Step { slot: Some(slot), request: slot + 1, ..call.clone() }
}

/// The steps that make the team of `params` as number `number`, and its name. Unless it has to be `distinct`, an MPI's
/// team may be its world.
fn making(api: Api, params: &Params, number: u32, distinct: bool) -> (Vec<Step>, TeamName) {
    let is_whole = params.ranks == params.world && params.members == Members::First;
    let members = vec![if is_whole { Set::ALL } else { Set::Listed(params.member_ranks()) }];
    if api == Api::Ucc {
        let is_world = is_whole && params.via == Via::Default && !distinct;
        let new = if is_world { TeamName::World } else { TeamName::Made(number) };
        let step = Step { new, groups: members, ..Step::new(Verb::Team) };
        return (vec![if params.via == Via::EpMap { step.with(Quirk::ByMap) } else { step }], new);
    }
    let mut chain = Vec::new();
    if !is_whole || !(params.via == Via::Dup || (params.via == Via::Default && !distinct)) {
        chain.push(Step {
            groups: members,
            ..Step::new(if params.via == Via::Create { Verb::Create } else { Verb::Split })
        });
    }
    let halves = [0..params.ranks / 2, params.ranks / 2..params.ranks].map(|half| Set::Listed(half.collect()));
    match params.via {
        Via::Dup => chain.push(Step::new(Verb::Dup)),
        Via::Inter => chain.push(Step { groups: halves.into(), ..Step::new(Verb::Inter) }),
        _ => {}
    }
    chain.extend(params.collective.is_neighbor().then(|| match Neighbourhood::of(params.topology, params.ranks) {
        Neighbourhood::Cartesian { sizes, periodic } => {
            Step { sizes, quirks: Vec::from_iter(periodic.then_some(Quirk::Periodic)), ..Step::new(Verb::Cart) }
        }
        Neighbourhood::Graph(edges) => Step { edges, ..Step::new(Verb::Graph) },
        Neighbourhood::Directed { edges, .. } => Step { edges, ..Step::new(Verb::Adjacent) },
    }));
    let (mut steps, mut team, last) = (Vec::new(), TeamName::World, chain.len() as u32);
    for (link, step) in (1..).zip(chain) {
        let new = TeamName::Made(if link == last { number } else { params.teams + link });
        steps.push(Step { team, new, ..step });
        steps.extend((team != TeamName::World).then(|| Step { team, ..Step::new(Verb::Free) }));
        team = new;
    }
    (steps, team)
}

/// The step `verb` on the request of `call`, for the ranks that have it.
fn on_request(verb: Verb, call: &Step, api: Api) -> Step {
    let verb = if verb == Verb::Wait && api == Api::Mpi { Verb::Poll } else { verb };
    let has_own_ranks = call.on != Set::ALL || call.params.ranks == call.params.world;
    let on = if has_own_ranks { call.on.clone() } else { Set::Listed(call.params.member_ranks()) };
    Step { request: call.request, on, ..Step::new(verb) }
}

impl Program {
    /// One round of calls that are in flight together. If they are `crossed`, every other rank starts them backwards.
    fn round(&self, calls: &[Step], crossed: bool, meanwhile: Vec<Step>) -> Vec<Step> {
        let (first, params) = (&calls[0], calls[0].params);
        let mut steps = Vec::from_iter(calls.iter().filter(|it| !it.is_persistent()).cloned());
        let is_barrier = !params.collective.carries_data() && !first.has(Quirk::TimesOut);
        let turns = if params.collective == Collective::Fanout { 1 } else { params.ranks.min(TURNS) };
        let ticket = |verb| is_barrier.then(|| Step { team: first.team, params, times: turns, ..Step::new(verb) });
        steps.extend(ticket(Verb::Arrive));
        let late = || Set::Listed(vec![params.member_ranks()[((params.root + 1) % params.ranks) as usize]]);
        steps.extend(params.late.then(|| Step { on: late(), ..Step::new(Verb::Delay) }));
        let start = |call| on_request(Verb::Start, call, self.api);
        if crossed {
            let [evens, odds] =
                [0, 1].map(|first| Set::Listed(params.member_ranks().into_iter().skip(first).step_by(2).collect()));
            steps.extend(calls.iter().map(|call| Step { on: evens.clone(), ..start(call) }));
            steps.extend(calls.iter().rev().map(|call| Step { on: odds.clone(), ..start(call) }));
        } else {
            steps.extend(calls.iter().map(start));
        }
        steps.extend(meanwhile);
        steps.extend(calls.iter().rev().map(|call| on_request(Verb::Wait, call, self.api)));
        steps.extend(ticket(Verb::Depart));
        steps
    }

    fn exchange(&mut self, calls: Vec<Step>, crossed: bool) {
        self.body = self.round(&calls, crossed, Vec::new());
        self.rounds = self.body.iter().fold(self.rounds, |rounds, step| rounds.max(step.times));
        let persistent = || calls.iter().filter(|it| it.is_persistent());
        self.opening.extend(persistent().cloned());
        self.closing = persistent().map(|call| on_request(Verb::Release, call, self.api)).collect();
    }

    /// The whole life of one request.
    fn once(&self, call: &Step, meanwhile: Vec<Step>) -> Vec<Step> {
        let round = |meanwhile| self.round(std::slice::from_ref(call), false, meanwhile);
        if call.params.form != Form::Persistent {
            return round(meanwhile);
        }
        let release = on_request(Verb::Release, call, self.api);
        [vec![call.clone()], round(meanwhile), round(Vec::new()), round(Vec::new()), vec![release]].concat()
    }

    fn on_fresh_teams(&mut self, kind: Kind, call: &Step) {
        let (api, params) = (self.api, &call.params);
        let make = |number| making(api, params, number, true).0;
        let free = |number| Step { team: TeamName::Made(number), ..Step::new(Verb::Free) };
        let on_team = |slot| Step { team: TeamName::Made(slot + 1), ..in_slot(call, slot) };
        let calls = Vec::from_iter((0..params.teams).map(on_team));
        self.opening = (1..=params.teams).flat_map(make).collect();
        self.parting = [Step::new(Verb::Meet)].into_iter().chain((1..=params.teams).map(free)).collect();
        match kind {
            Kind::CrossedOrder => self.exchange(calls, true),
            // Every team is used. Then each round replaces half of them while the first is busy, and uses all again.
            Kind::TeamLifecycle => {
                let use_all = Vec::from_iter(calls.iter().flat_map(|call| self.once(call, Vec::new())));
                let replaced = params.teams.div_ceil(2) + 1..=params.teams;
                let replacement = replaced.clone().map(free).chain(replaced.flat_map(make)).collect();
                self.body = [self.once(&calls[0], replacement), use_all.clone()].concat();
                self.opening.extend(use_all);
                self.rounds = params.repeat;
            }
            _ => {}
        }
    }

    /// What one of a rank's threads does, on a team that `params` describe and that exists already.
    pub fn of_thread(api: Api, params: &Params, slot: u32) -> Self {
        let mut program = Program { rounds: params.rounds(), ..Program::on_world(api, params.spread()) };
        (program.lasting, program.home) = making(api, params, 1, true);
        let call = Step { team: program.home, params: *params, ..Step::new(Verb::Collective) }.with(Quirk::Held);
        program.exchange(vec![in_slot(&call, slot)], false);
        program
    }
}
