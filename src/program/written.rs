//! Programs that are written in the notation. Each is given an ending, which checks and frees what it has left.

use std::collections::{BTreeMap, BTreeSet};

use super::objection::Objection;
use super::step::{Quirk, Set, Step, TeamName, Verb};
use super::team::Team;
use super::walk::Walk;
use super::{Program, model, notation};
use crate::case::{Api, Collective, Form, Params, Steps};

const MAX_RANKS: u32 = 64;
const MAX_BUFFERED_BYTES: u64 = 1 << 30;
/// Fewer rounds leave no room for a warm-up and for several spans after it.
const LEAST_GAUGED_ROUNDS: u32 = 64;

/// The one spelling of the program, once it is proved legal.
pub fn prove(api: Api, params: &Params) -> Result<Steps, Objection> {
    let steps = read(params)?;
    prove_steps(api, params, &steps).map(|()| notation::spell(&steps))
}

pub fn program(api: Api, params: &Params) -> Result<Program, Objection> {
    Ok(assemble(api, params, &read(params)?).0)
}

fn read(params: &Params) -> Result<Vec<Step>, Objection> {
    if !params.steps.0.is_set() || params.steps.0.as_str().is_empty() {
        return Err("a program needs `steps`".into());
    }
    Ok(notation::parse(params.steps.0.as_str())?)
}

pub(super) fn prove_steps(api: Api, params: &Params, steps: &[Step]) -> Result<(), Objection> {
    let blame = |index: usize, reason: &str| format!("step {} (`{}`): {reason}", index + 1, steps[index]).into();
    if params.ranks > MAX_RANKS {
        return Err(format!("a program has at most {MAX_RANKS} ranks").into());
    }
    for (index, step) in steps.iter().enumerate() {
        objection(api, params, step, &steps[..index]).map_or(Ok(()), |reason| Err(blame(index, reason)))?;
    }
    let (program, origins) = assemble(api, params, steps);
    if program.buffered_bytes() > MAX_BUFFERED_BYTES {
        return Err("its buffered sends are over the limit of 1 GiB in all rounds".into());
    }
    model::prove(&program).map_err(|(index, reason)| match origins[index] {
        Some(index) => blame(index, &reason),
        None => format!("at its end: {reason}").into(),
    })
}

fn objection(api: Api, params: &Params, step: &Step, earlier: &[Step]) -> Option<&'static str> {
    use Verb::*;
    let in_ucc = matches!(step.verb, Collective | Team | Free | Start | Test | Wait | Release) || step.verb >= Meet;
    let has_own_id = |it: &Step| it.verb == Team && it.id > 0;
    // UCC does not reserve the ids that it is given, and the job's own teams have those that it picked first.
    let id_is_taken = || {
        let holder = earlier.iter().rposition(|it| it.id == step.id);
        holder.is_some_and(|at| earlier[at..].iter().all(|it| it.verb != Free || it.team != earlier[at].new))
    };
    Some(match step.verb {
        _ if api == Api::Ucc && !in_ucc => "UCC has no such call",
        _ if api == Api::Ucc && (step.team == TeamName::Alone || step.quirks.iter().any(|it| *it < Quirk::ByMap)) => {
            "one of its words is for MPI alone"
        }
        Team if api == Api::Mpi => "MPI makes a team with `dup`, `split`, `create` and the like",
        _ if has_own_id(step) && id_is_taken() => "a team that has not been freed has this id",
        Shared if params.transport.is_set() => "a forced transport may hide that ranks share a host",
        _ if earlier.iter().any(|it| it.verb == End) => "nothing comes after `end`",
        Rounds if earlier.iter().any(|it| it.verb == Rounds) => "a program has one `rounds`",
        Gauge if params.repeat < LEAST_GAUGED_ROUNDS || earlier.iter().all(|it| it.verb != Rounds) => {
            "it belongs after `rounds`, with a repeat of 64 or more"
        }
        Gauge if earlier.iter().any(|it| it.verb == Gauge) => "a program has one `gauge`",
        _ => return None,
    })
}

/// The program, and for each of its steps the written one that it is.
fn assemble(api: Api, params: &Params, steps: &[Step]) -> (Program, Vec<Option<usize>>) {
    let frame = Program { rounds: params.repeat, ..Program::on_world(api, params.spread()) };
    let (steps, exchanges) = match steps {
        [before @ .., last] if last.verb == Verb::End => (before, false),
        _ => (steps, true),
    };
    let mut assembly = Assembly {
        exchanges,
        walks: (0..frame.world).map(|rank| Walk::new(&frame, rank)).collect(),
        steps: Vec::new(),
        origins: Vec::new(),
        last_request: steps.iter().map(|step| step.request).max().unwrap_or(0),
    };
    frame.lasting.iter().for_each(|step| assembly.add(step.clone(), None));
    assembly.steps.clear();
    let first = steps.iter().position(|step| step.verb == Verb::Rounds).map_or(0, |marker| marker + 1);
    let written = |assembly: &mut Assembly, range: std::ops::Range<usize>| {
        range.for_each(|index| assembly.add(steps[index].clone(), Some(index)));
        assembly.finish_requests();
    };
    written(&mut assembly, 0..first.saturating_sub(1));
    let (opening, outer) = (std::mem::take(&mut assembly.steps), assembly.holdings());
    written(&mut assembly, first..steps.len());
    let has_messages = steps.iter().any(|step| step.verb.is_message());
    // No receive may take a message of the next round, or of the closing exchange.
    assembly.close(api, &outer, has_messages && (exchanges || frame.rounds > 1));
    let body = std::mem::take(&mut assembly.steps);
    assembly.close(api, &Holdings::default(), exchanges);
    let Assembly { steps: closing, origins, .. } = assembly;
    (Program { opening, body, closing, ..frame }, origins)
}

#[derive(Default)]
struct Holdings {
    teams: BTreeSet<TeamName>,
    /// With the rank of each.
    requests: BTreeSet<(u32, u32)>,
}

struct Assembly<'p> {
    exchanges: bool,
    walks: Vec<Walk<'p>>,
    steps: Vec<Step>,
    origins: Vec<Option<usize>>,
    last_request: u32,
}

impl Assembly<'_> {
    /// A step that breaks a rule is left for the model to report.
    fn add(&mut self, mut step: Step, origin: Option<usize>) {
        if !step.blocks() && step.request == 0 {
            self.last_request += 1;
            step.request = self.last_request;
        }
        self.walks.iter_mut().for_each(|walk| drop(walk.take(&step)));
        self.steps.push(step);
        self.origins.push(origin);
    }

    fn holdings(&self) -> Holdings {
        let requests = (0..).zip(&self.walks).flat_map(|(rank, it)| it.requests().map(move |it| (it.0, rank)));
        Holdings {
            teams: self.walks.iter().flat_map(Walk::teams).map(|it| it.0).collect(),
            requests: requests.collect(),
        }
    }

    fn ranks_where(&self, wanted: impl Fn(u32, &Walk) -> bool) -> Set {
        let ranks = Vec::from_iter((0..).zip(&self.walks).filter(|(rank, it)| wanted(*rank, it)).map(|it| it.0));
        if ranks.len() == self.walks.len() { Set::ALL } else { Set::Listed(ranks) }
    }

    fn finish_requests(&mut self) {
        let running = self.walks.iter().flat_map(Walk::requests).filter(|it| it.1);
        for request in BTreeSet::from_iter(running.map(|it| it.0)) {
            let on = self.ranks_where(|_, walk| walk.requests().any(|it| it == (request, true)));
            self.add(Step { request, on, ..Step::new(Verb::Wait) }, None);
        }
    }

    /// Checks and frees all that `outer` does not hold.
    fn close(&mut self, api: Api, outer: &Holdings, meets: bool) {
        let held = self.holdings();
        let own = Vec::from_iter(held.requests.difference(&outer.requests).copied());
        for same in own.chunk_by(|a, b| a.0 == b.0) {
            let on = self.ranks_where(|rank, _| same.iter().any(|it| it.1 == rank));
            self.add(Step { request: same[0].0, on, ..Step::new(Verb::Release) }, None);
        }
        let teams = Vec::from_iter(held.teams.difference(&outer.teams).copied().filter(|&it| it != TeamName::Alone));
        let checked = if self.exchanges { &teams[..] } else { &[] };
        if meets || !checked.is_empty() {
            self.add(Step::new(Verb::Meet), None);
        }
        checked.iter().for_each(|&team| self.exchange(api, team));
        if api == Api::Ucc && teams.iter().any(|&it| it != TeamName::World) {
            // A rank must not destroy a team on which another still waits for it.
            self.add(Step::new(Verb::Meet), None);
        }
        for team in teams.into_iter().rev().filter(|&it| it != TeamName::World) {
            let on = self.ranks_where(|_, walk| walk.teams().any(|it| it.0 == team));
            self.add(Step { team, on, ..Step::new(Verb::Free) }, None);
        }
    }

    /// Each rank takes whatever message comes first, which shows one that was left behind. Then all talk to all.
    fn exchange(&mut self, api: Api, name: TeamName) {
        let sender = |rank: u32, team: &Team| {
            let place = team.place_of(rank)?;
            let peers = team.geometry.peers(place);
            Some(team.members[(peers.start + (place + 1) % peers.len() as u32) as usize])
        };
        let message = |(to, walk): (u32, &Walk)| {
            let from = sender(to, walk.teams().find(|it| it.0 == name)?.1?)?;
            Some(Step { team: name, from, to, tag: notation::MAX_TAG as u32 + 1, ..Step::new(Verb::Send) })
        };
        let messages = Vec::from_iter((0..).zip(&self.walks).filter(|_| api == Api::Mpi).filter_map(message));
        let request = self.last_request + 1;
        self.last_request = request;
        for message in &messages {
            let receive = Step { verb: Verb::Recv, request, ..message.clone() }.in_form(Form::Nonblocking);
            self.add(receive.with(Quirk::AnySource).with(Quirk::AnyTag), None);
        }
        // The receives come first, so that a defect in early messages fails the programs that have them, and not all.
        if !messages.is_empty() {
            self.add(Step::new(Verb::Meet), None);
        }
        messages.into_iter().for_each(|message| self.add(message, None));
        self.finish_requests();
        let params = Params { collective: Collective::Alltoall, count: 3, ..Params::DEFAULT };
        let on = self.ranks_where(|_, walk| walk.teams().any(|it| it.0 == name));
        self.add(Step { team: name, on, params, ..Step::new(Verb::Collective) }, None);
    }
}

/// For each team its collective, and then for each its messages, as steps that one can write.
pub(super) fn parts_of_closing_exchange(api: Api, params: &Params, steps: &[Step]) -> Vec<Vec<Step>> {
    let (program, origins) = assemble(api, params, steps);
    let added = program.steps().zip(origins).filter(|(step, origin)| origin.is_none() && step.verb.moves_data());
    let (mut collectives, mut messages) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for (step, _) in added {
        let written = Step { request: 0, tag: 0, on: Set::ALL, ..step.clone() };
        if step.verb.is_message() {
            messages.entry(step.team).or_default().push(written)
        } else {
            collectives.push(vec![written])
        }
    }
    collectives.into_iter().chain(messages.into_values()).collect()
}

impl Program {
    /// Room for every buffered send at once, since a rank cannot know when its library has let go of one.
    pub fn buffered_bytes(&self) -> u64 {
        // More than `MPI_BSEND_OVERHEAD` in any ABI.
        const OVERHEAD: u64 = 1024;
        let starts = self.steps().filter(|step| matches!(step.verb, Verb::Start | Verb::Startall)).count() as u64;
        let need = |step: &Step| {
            (step.params.count * step.params.element.size() as u64 + OVERHEAD)
                * if step.is_persistent() { starts } else { 1 }
        };
        self.steps().filter(|step| step.verb == Verb::Bsend).map(need).sum::<u64>().saturating_mul(self.rounds.into())
    }
}
