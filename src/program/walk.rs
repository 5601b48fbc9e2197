//! What one rank does at each step, and the rules that it can break on its own.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use super::Program;
use super::legal::normalise_keys;
use super::objection::Objection;
use super::step::{Quirk, Step, TeamName, Verb};
use super::team::{Team, require};
use crate::case::{Api, Collective, Form, Kind, Params, Topology, Via};
use crate::oracle::Neighbourhood;
use crate::product::excuse_for_refusal;

/// One rank's part in a call on a team.
#[derive(Debug)]
pub struct Operation {
    /// With the keys that depend on the team worked out.
    pub step: Step,
    pub team: Rc<Team>,
    pub place: u32,
    /// What a constructor gives this rank.
    pub made: Option<Rc<Team>>,
    /// Which buffers it has.
    pub load: u32,
    /// Where it stands among the team's collective calls.
    pub sequence: u32,
}

/// An operation from one start to its end.
#[derive(Clone, Debug)]
pub struct Run {
    pub operation: Rc<Operation>,
    /// The same on all ranks that have to take part.
    pub key: u64,
    /// Sets its data apart from that of other runs.
    pub stamp: u32,
    /// Whether a `test` may have ended it already.
    pub tested: bool,
}

#[derive(Debug)]
pub enum Deed {
    Prepare(Rc<Operation>),
    Start(Vec<Run>),
    /// Looks at it, and leaves it running as far as the program can tell.
    Test(Run),
    /// Waits until it is over, and leaves its request as it is.
    Peek(Run),
    Complete(Vec<Run>),
    /// Waits for or tests a request that is null or not active.
    Idle(u32),
    Release(Rc<Operation>),
    /// A step that is no call.
    Pause(Rc<Team>),
}

struct Request {
    operation: Rc<Operation>,
    starts: u32,
    running: Option<Run>,
}

pub struct Walk<'p> {
    program: &'p Program,
    rank: u32,
    position: u32,
    /// `None` where this rank was left out.
    teams: BTreeMap<TeamName, Option<Rc<Team>>>,
    requests: BTreeMap<u32, Request>,
    counters: HashMap<u64, u32>,
}

pub(super) fn digest(of: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish()
}

/// Each round, and each start of one request, enters the data this much further on.
const STRIDE: u32 = 97;

impl<'p> Walk<'p> {
    pub fn new(program: &'p Program, rank: u32) -> Self {
        let world = Team::of(TeamName::World, (0..program.world).collect());
        let alone = Team { identity: digest(rank), ..Team::of(TeamName::Alone, vec![rank]) };
        let teams = [world, alone].map(|team| (team.name, Some(Rc::new(team)))).into();
        Walk { program, rank, position: 0, teams, requests: BTreeMap::new(), counters: HashMap::new() }
    }

    pub(super) fn teams(&self) -> impl Iterator<Item = (TeamName, Option<&Rc<Team>>)> {
        self.teams.iter().map(|(name, team)| (*name, team.as_ref()))
    }

    /// Each with whether it is running.
    pub(super) fn requests(&self) -> impl Iterator<Item = (u32, bool)> {
        self.requests.iter().map(|(number, request)| (*number, request.running.is_some()))
    }

    /// Those of its requests, each with whether it is running.
    pub(super) fn operations(&self) -> impl Iterator<Item = (&Operation, bool)> {
        self.requests.values().map(|request| (&*request.operation, request.running.is_some()))
    }

    /// How often `what` has been counted before.
    fn count(&mut self, what: impl Hash) -> u32 {
        let counter = self.counters.entry(digest(what)).or_default();
        std::mem::replace(counter, *counter + 1)
    }

    pub fn take(&mut self, step: &Step) -> Result<Vec<Deed>, Objection> {
        self.position += 1;
        let world = self.program.world;
        require(step.from.max(step.to) < world && step.on.places(world).is_some(), "it names a rank outside the job")?;
        let takes_part = match step.verb {
            Verb::Recv => step.to == self.rank,
            verb if verb.is_message() => step.from == self.rank,
            _ => step.on.holds(self.rank, world),
        };
        match step.verb {
            _ if !takes_part => Ok(Vec::new()),
            verb if verb.is_operation() => self.operate(step),
            verb if verb.names_request() => self.on_each_request(step),
            Verb::Startall => self.start_all(),
            verb if verb.takes_all_requests() => self.complete_all(verb),
            _ => Ok(self.team(step)?.map(Deed::Pause).into_iter().collect()),
        }
    }

    fn team(&self, step: &Step) -> Result<Option<Rc<Team>>, Objection> {
        let team = self.teams.get(&step.team).ok_or_else(|| format!("there is no team {}", step.team))?;
        let is_pending = |it: &Request| it.operation.step.verb == Verb::Dup && it.operation.step.new == step.team;
        require(!self.requests.values().any(is_pending), "the `idup` that makes its team has not been waited for")?;
        match (team, step.has(Quirk::ActiveSet)) {
            (Some(team), true) => {
                let members = step.on.places(self.program.world).unwrap_or_default();
                Ok(Some(Rc::new(Team { identity: digest(&members), ..Team::of(team.name, members) })))
            }
            _ => Ok(team.clone()),
        }
    }

    fn operate(&mut self, step: &Step) -> Result<Vec<Deed>, Objection> {
        let team = self.team(step)?;
        let made = if step.verb.makes_team() { self.make(step, team.as_deref())? } else { None };
        if step.verb == Verb::Free {
            self.free(step.team)?;
        }
        let Some(team) = team else {
            return require(!step.verb.is_message(), "its rank is not in the team").map(|()| Vec::new());
        };
        // These are collective over the new team alone.
        let among_members =
            matches!(step.verb, Verb::Team | Verb::CreateGroup | Verb::FromGroup | Verb::InterFromGroups);
        if among_members && made.is_none() {
            return Ok(Vec::new());
        }
        let place = team.place_of(self.rank).unwrap_or(0);
        let step = Step { params: self.resolve(step, &team)?, ..step.clone() };
        let sequence = if step.verb.is_message() || among_members { 0 } else { self.count(team.identity) };
        let (number, load, blocks) = (step.request, step.slot.unwrap_or(self.position), step.blocks());
        let starts_now = !step.is_persistent() && !step.has(Quirk::Held);
        let operation = Rc::new(Operation { step, team, place, made, load, sequence });
        let request = Request { operation: Rc::clone(&operation), starts: 0, running: None };
        if self.requests.insert(number, request).is_some() {
            return Err(format!("q{number} is still in use").into());
        }
        let mut deeds = vec![Deed::Prepare(operation)];
        if starts_now {
            deeds.push(Deed::Start(vec![self.start(number)?]));
        }
        if blocks {
            deeds.push(Deed::Complete(self.complete(number).into_iter().collect()));
        }
        Ok(deeds)
    }

    fn make(&mut self, step: &Step, parent: Option<&Team>) -> Result<Option<Rc<Team>>, Objection> {
        if step.new != TeamName::World && self.teams.contains_key(&step.new) {
            return Err(format!("the team {} has not been freed", step.new).into());
        }
        // The leaders of `inter` talk on its parent, where a wildcard could take their messages.
        let listens = |it: &Request| it.operation.step.verb == Verb::Recv && it.operation.step.team == step.team;
        require(step.verb != Verb::Inter || !self.requests.values().any(listens), "its team has a receive pending")?;
        let child = parent
            .map(|it| it.child(step, it.place_of(self.rank).unwrap_or(0), self.program.spread))
            .transpose()?
            .flatten();
        let made = child.map(|team| {
            let identity = digest((step.new, &team.members, self.count((step.new, &team.members))));
            Rc::new(Team { identity, ..team })
        });
        self.teams.insert(step.new, made.clone());
        Ok(made)
    }

    fn free(&mut self, name: TeamName) -> Result<(), Objection> {
        require(matches!(name, TeamName::Made(_)), "only a team that the program made can be freed")?;
        let is_used = self.requests.values().any(|it| it.operation.step.team == name);
        require(!is_used || self.program.api == Api::Mpi, "a UCC team must outlive its requests")?;
        self.teams.remove(&name);
        Ok(())
    }

    /// The keys of the collective that `step` is on this team. To the oracle a message is a bcast between two ranks.
    fn resolve(&self, step: &Step, team: &Team) -> Result<Params, Objection> {
        let (api, geometry) = (self.program.api, &team.geometry);
        if step.slot.is_some() || !step.verb.moves_data() {
            return Ok(step.params);
        }
        let is_hollow = step.has(Quirk::HollowSend) || step.has(Quirk::HollowRecv);
        let reduces = step.verb == Verb::Collective && step.params.collective.reduces();
        require(!is_hollow || !reduces, "a reduction has one type for both sides")?;
        if step.verb.is_message() {
            let (from, to) =
                team.place_of(step.from).zip(team.place_of(step.to)).ok_or("its peer is not in the team")?;
            require(geometry.peers(from).contains(&to), "on an intercommunicator it must go to the other group")?;
            require(
                !step.has(Quirk::Truncated) || step.params.count > 1,
                "a truncated message has two elements or more",
            )?;
            require(!(step.has(Quirk::Truncated) && step.is_persistent()), "a persistent receive cannot be truncated")?;
            return normalise_keys(api, Kind::Collective, Params { collective: Collective::Bcast, ..step.params });
        }
        let topology = match geometry.neighbourhood.as_ref().filter(|_| step.params.collective.is_neighbor()) {
            None if step.params.collective.is_neighbor() => return Err("its team has no topology".into()),
            Some(neighbourhood) => neighbourhood.objection().map_or(Ok(nearest_topology(neighbourhood)), Err)?,
            None => Topology::Line,
        };
        let (ranks, via) = (geometry.ranks, if geometry.cut.is_some() { Via::Inter } else { Via::Default });
        let params = Params { ranks, via, topology, root: step.params.root % ranks, ..step.params };
        let params = normalise_keys(api, Kind::Collective, params)?;
        match excuse_for_refusal(&params).filter(|_| api == Api::Ucc) {
            Some(excuse) => Err(format!("the library may decline it: {excuse}").into()),
            None => Ok(params),
        }
    }

    fn start(&mut self, number: u32) -> Result<Run, Objection> {
        let request = self.requests.get(&number).ok_or_else(|| format!("there is no request q{number}"))?;
        let (operation, turn) = (Rc::clone(&request.operation), request.starts);
        let (step, team) = (&operation.step, &operation.team);
        require(request.running.is_none(), "the request is running")?;
        let is_alive = self.teams.values().flatten().any(|it| it.identity == team.identity) || step.slot.is_some();
        require(is_alive || !step.is_persistent(), "the request's team has been freed")?;
        let (key, stamp) = match (&operation.made, step.verb) {
            _ if step.verb.is_message() => {
                let envelope = (team.identity, step.from, step.to, step.tag);
                let earlier = self.count((envelope, step.verb == Verb::Recv));
                (
                    digest((envelope, earlier)),
                    2 * step.team.index() + 3 * step.from + 5 * step.to + 7 * step.tag + earlier,
                )
            }
            (Some(made), Verb::Team | Verb::CreateGroup | Verb::FromGroup | Verb::InterFromGroups) => {
                (made.identity, 0)
            }
            _ => (digest((team.identity, operation.sequence, turn)), operation.first_stamp() + STRIDE * turn),
        };
        let run = Run { operation: Rc::clone(&operation), key, stamp, tested: false };
        self.requests.insert(number, Request { operation, starts: turn + 1, running: Some(run.clone()) });
        Ok(run)
    }

    fn complete(&mut self, number: u32) -> Option<Run> {
        let run = self.requests.get_mut(&number)?.running.take()?;
        if !run.operation.step.is_persistent() {
            self.requests.remove(&number);
        }
        Some(run)
    }

    fn on_each_request(&mut self, step: &Step) -> Result<Vec<Deed>, Objection> {
        let is_mpi = self.program.api == Api::Mpi;
        let applies = |&(_, running): &(u32, bool)| match step.verb {
            Verb::Start | Verb::Release => !running,
            _ => running || is_mpi,
        };
        let numbers: Vec<_> = match step.request {
            0 => self.requests().filter(applies).map(|(number, _)| number).collect(),
            number => vec![number],
        };
        numbers.into_iter().map(|number| self.on_request(step.verb, number)).collect()
    }

    fn on_request(&mut self, verb: Verb, number: u32) -> Result<Deed, Objection> {
        let running = self.requests.get_mut(&number).and_then(|it| it.running.as_mut());
        let is_truncated = running.as_ref().is_some_and(|it| it.operation.step.has(Quirk::Truncated));
        require(!is_truncated || verb == Verb::Wait, "a truncated receive ends with `wait` or `waitall`")?;
        Ok(match (verb, running) {
            (Verb::Start, _) => Deed::Start(vec![self.start(number)?]),
            (Verb::Release, Some(_)) => return Err("the request is running".into()),
            (Verb::Release, None) => Deed::Release(
                self.requests.remove(&number).ok_or_else(|| format!("there is no request q{number}"))?.operation,
            ),
            (_, None) => {
                require(self.program.api == Api::Mpi, "the request is not running").map(|()| Deed::Idle(number))?
            }
            (Verb::Test, Some(run)) => Deed::Test(std::mem::replace(run, Run { tested: true, ..run.clone() })),
            (Verb::Peek, Some(run)) => Deed::Peek(run.clone()),
            (_, Some(_)) => Deed::Complete(self.complete(number).into_iter().collect()),
        })
    }

    fn start_all(&mut self) -> Result<Vec<Deed>, Objection> {
        let numbers = Vec::from_iter(self.requests.keys().copied());
        require(numbers.windows(2).all(|it| it[0] + 1 == it[1]), "a rank's requests must be numbered in a row")?;
        // The standard leaves their order open, and with it the message that each receive gets.
        let envelope = |it: &Request| {
            let step = &it.operation.step;
            step.verb.is_message().then_some((step.team, step.to, step.verb == Verb::Recv))
        };
        let mut envelopes = Vec::from_iter(self.requests.values().filter_map(envelope));
        envelopes.sort_unstable();
        require(envelopes.windows(2).all(|it| it[0] != it[1]), "two of its messages could overtake each other")?;
        let runs: Vec<_> = numbers.into_iter().map(|number| self.start(number)).collect::<Result<_, _>>()?;
        Ok(Vec::from_iter((!runs.is_empty()).then_some(Deed::Start(runs))))
    }

    fn complete_all(&mut self, verb: Verb) -> Result<Vec<Deed>, Objection> {
        let numbers = Vec::from_iter(self.requests.keys().copied());
        let runs = Vec::from_iter(numbers.into_iter().filter_map(|number| self.complete(number)));
        let is_truncated = runs.iter().any(|it| it.operation.step.has(Quirk::Truncated));
        require(
            !is_truncated || (verb == Verb::Waitall && runs.len() == 1),
            "a truncated receive ends with `wait`, or alone in a `waitall`",
        )?;
        Ok(vec![Deed::Complete(runs)])
    }
}

impl Operation {
    /// That of a collective's first run.
    pub fn first_stamp(&self) -> u32 {
        self.step.slot.unwrap_or(2 * self.step.team.index() + self.sequence)
    }

    /// Data that no start uses, so that a persistent request which reads its input when it is made is found out.
    pub fn unused_stamp(&self, rounds: u32) -> u32 {
        self.load + STRIDE * (rounds.max(3) % 509)
    }

    pub fn is_nonblocking(&self) -> bool {
        self.step.params.form != Form::Blocking
    }
}

fn nearest_topology(neighbourhood: &Neighbourhood) -> Topology {
    match neighbourhood {
        Neighbourhood::Cartesian { sizes, periodic } => {
            [[Topology::Line, Topology::Ring], [Topology::Grid, Topology::Torus]][usize::from(sizes.len() > 1)]
                [usize::from(*periodic)]
        }
        Neighbourhood::Graph(_) => Topology::Graph,
        Neighbourhood::Directed { .. } => Topology::DistGraph,
    }
}
