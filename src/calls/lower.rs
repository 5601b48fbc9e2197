//! Turns one rank's walk through a program into its script. What is particular to an API is in `mpi` and `ucc`.

use std::collections::HashMap;

use super::{Act, Array, Item, Load, Passage, Script, Store, Turns, Value, Variable};
use crate::case::{Api, Collective, Data, Params};
use crate::evidence::Phase;
use crate::oracle::{Content, Geometry, Plan};
use crate::program::{Deed, Objection, Operation, Program, Quirk, Run, Step, Team, Verb, Walk};

/// The first numbers take the answers that are looked at at once.
const ANSWERS: u32 = 3;
pub(super) const ANSWER: Variable = Variable { store: Store::Numbers, index: 0 };

/// What an operation holds from when it is made ready until it is over.
#[derive(Clone, Default)]
pub(super) struct Holding {
    /// The call that starts it, where that is not one on its request.
    pub start: Vec<Act>,
    pub cleanup: Vec<Act>,
    pub arrays: Vec<u32>,
    /// Counts its callbacks.
    pub counter: Option<Variable>,
}

pub(super) struct Lowering<'p> {
    pub program: &'p Program,
    pub rank: u32,
    pub dialect: &'static dyn Dialect,
    pub script: Script,
    pub acts: Vec<Act>,
    arrays: u32,
    /// By request.
    pub holdings: HashMap<u32, Holding>,
}

/// The calls of one API. Each method adds acts to the passage that is being written.
pub(super) trait Dialect {
    /// `plan` is there if the operation moves data.
    fn prepare(&self, out: &mut Lowering, operation: &Operation, plan: Option<&Plan>) -> Holding;
    fn start(&self, out: &mut Lowering, verb: Verb, runs: &[Run]);
    fn test(&self, out: &mut Lowering, run: &Run);
    fn complete(&self, out: &mut Lowering, step: &Step, runs: &[Run]);
    fn release(&self, out: &mut Lowering, operation: &Operation);
    /// The deeds and the frame that only MPI has.
    fn peek(&self, _: &mut Lowering, _: &Run) {}
    fn idle(&self, _: &mut Lowering, _: Verb, _request: u32) {}
    fn begin(&self, _: &mut Lowering) {}
    fn end(&self, _: &mut Lowering) {}
}

impl<'p> Lowering<'p> {
    pub fn new(program: &'p Program, rank: u32, dialect: &'static dyn Dialect) -> Self {
        let mut script = Script::default();
        script.sizes[Store::Numbers as usize] = ANSWERS;
        for step in program.steps() {
            let [teams, requests] = [Store::Teams, Store::Requests].map(|it| it as usize);
            script.sizes[teams] = script.sizes[teams].max(step.new.index() + 1);
            script.sizes[requests] = script.sizes[requests].max(step.request + 1);
        }
        Lowering { program, rank, dialect, script, acts: Vec::new(), arrays: 0, holdings: HashMap::new() }
    }

    pub fn push(&mut self, act: impl Into<Act>) {
        self.acts.push(act.into());
    }

    pub fn expect(&mut self, what: &'static str, actual: impl Into<Value>, expected: impl Into<Value>) {
        self.push(Act::Expect { what, actual: actual.into(), expected: expected.into() });
    }

    /// The acts that `write` adds, which are kept out of the passage.
    pub fn aside(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Act> {
        let start = self.acts.len();
        write(self);
        self.acts.split_off(start)
    }

    /// The first of `count` new variables.
    pub fn fresh(&mut self, store: Store, count: u32) -> Variable {
        let index = self.size(store);
        self.script.sizes[store as usize] += count;
        Variable { store, index }
    }

    pub fn size(&self, store: Store) -> u32 {
        self.script.sizes[store as usize]
    }

    pub fn array(&mut self, item: Item, values: impl IntoIterator<Item = Value>) -> Value {
        self.arrays += 1;
        Value::Array(Box::new(Array { number: self.arrays - 1, item, values: values.into_iter().collect() }))
    }

    pub fn passages(&mut self, walk: &mut Walk, steps: &[Step]) -> Result<Vec<Passage>, Objection> {
        let passage = |step| {
            walk.take(step)?.iter().for_each(|deed| self.deed(step, deed));
            Ok(std::mem::take(&mut self.acts))
        };
        steps.iter().map(passage).collect()
    }

    fn deed(&mut self, step: &Step, deed: &Deed) {
        let dialect = self.dialect;
        match deed {
            Deed::Prepare(operation) => self.prepare(operation),
            Deed::Start(runs) => {
                runs.iter().for_each(|run| self.before(run));
                dialect.start(self, step.verb, runs);
            }
            Deed::Test(run) => {
                self.push(Act::Enter(Phase::Wait));
                let test = self.aside(|out| dialect.test(out, run));
                self.push(Act::Times(step.times, test));
            }
            Deed::Peek(run) => dialect.peek(self, run),
            Deed::Complete(runs) => {
                dialect.complete(self, step, runs);
                runs.iter().for_each(|run| self.after(run));
            }
            Deed::Idle(request) => dialect.idle(self, step.verb, *request),
            Deed::Release(operation) => self.release(operation),
            Deed::Pause(team) => self.pause(step, team),
        }
    }

    /// ucc.h forbids a change to the buffers after `ucc_collective_init`. What is held is filled early too, so that
    /// nothing comes between its start and that of the next.
    fn is_filled_when_prepared(&self, step: &Step) -> bool {
        !step.is_persistent() && (self.program.api == Api::Ucc || step.has(Quirk::Held))
    }

    fn prepare(&mut self, operation: &Operation) {
        let (step, load) = (&operation.step, operation.load);
        let plan = step.verb.moves_data().then(|| self.plan(operation));
        if let Some(plan) = &plan {
            if self.script.loads.iter().all(|it| it.number != load) {
                self.script.loads.push(Load { number: load, params: step.params, plan: plan.clone() });
            }
            if step.is_persistent() {
                self.push(Act::Fill { load, stamp: operation.unused_stamp(self.program.rounds) });
            } else if self.is_filled_when_prepared(step) {
                self.push(Act::Fill { load, stamp: operation.first_stamp() });
            }
            self.push(Act::Enter(Phase::Prepare));
        }
        let first_array = self.arrays;
        let holding = self.dialect.prepare(self, operation, plan.as_ref());
        self.holdings.insert(step.request, Holding { arrays: (first_array..self.arrays).collect(), ..holding });
    }

    fn plan(&self, Operation { step, team, place, .. }: &Operation) -> Plan {
        if !step.verb.is_message() {
            return Plan::on(&team.geometry, &step.params, self.program.api, *place);
        }
        let (pair, is_receiver) = (Geometry { ranks: 2, ..Geometry::default() }, step.verb == Verb::Recv);
        let mut plan = Plan::on(&pair, &step.params, self.program.api, is_receiver.into());
        if step.has(Quirk::Truncated) {
            plan = Plan::on(&pair, &Params { count: step.params.count / 2, ..step.params }, self.program.api, 1);
            plan.dst.iter_mut().flat_map(|it| &mut it.after).for_each(|(_, content)| *content = Content::Unspecified);
        }
        Plan { rank: *place, ..plan }
    }

    fn before(&mut self, Run { operation, stamp, .. }: &Run) {
        let Operation { step, load, team, .. } = &**operation;
        if step.verb.moves_data() && !self.is_filled_when_prepared(step) {
            self.push(Act::Fill { load: *load, stamp: *stamp });
        }
        if step.has(Quirk::Fenced) {
            self.push(Act::Meet(team.members.clone()));
        }
    }

    fn after(&mut self, Run { operation, stamp, .. }: &Run) {
        let Operation { step, load, team, place, .. } = &**operation;
        if step.has(Quirk::Fenced) {
            self.push(Act::Meet(team.members.clone()));
        }
        if step.params.data == Data::Cancel {
            self.push(Act::Compare {
                load: *load,
                members: team.members.clone(),
                peer: team.geometry.group(*place).start,
            });
        }
        if step.verb.moves_data() && !step.has(Quirk::TimesOut) {
            self.push(Act::Check { load: *load, stamp: *stamp });
        }
        let arrays = self.holdings.get(&step.request).map(|it| it.arrays.clone()).unwrap_or_default();
        self.acts.extend(arrays.into_iter().map(Act::Unchanged));
        if !step.is_persistent() {
            self.release(operation);
        }
    }

    fn release(&mut self, operation: &Operation) {
        if operation.step.verb.moves_data() {
            self.push(Act::Enter(Phase::Finish));
        }
        self.dialect.release(self, operation);
        self.acts.extend(self.holdings.remove(&operation.step.request).unwrap_or_default().cleanup);
    }

    fn pause(&mut self, step: &Step, team: &Team) {
        match step.verb {
            Verb::Delay => self.push(Act::Delay),
            Verb::Arrive => self.push(Act::Arrive(self.turns(step, team))),
            Verb::Depart => self.push(Act::Depart(self.turns(step, team))),
            Verb::Gauge => self.push(Act::Gauge(team.members.clone())),
            _ => self.push(Act::Meet(team.members.clone())),
        }
    }

    fn turns(&self, step: &Step, team: &Team) -> Turns {
        let (Params { collective, ranks, root, .. }, place) = (step.params, team.place_of(self.rank).unwrap_or(0));
        let turn = |turn| {
            let late = if collective == Collective::Fanout { root } else { (ranks - 1) - turn * ranks / step.times };
            // A rank of an intercommunicator waits only for the other group.
            (late, (collective != Collective::Fanin || place == root) && team.geometry.peers(place).contains(&late))
        };
        Turns { collective, members: team.members.clone(), place, late: (0..step.times).map(turn).collect() }
    }
}

pub(super) fn request_of(operation: &Operation) -> Variable {
    Variable { store: Store::Requests, index: operation.step.request }
}

pub(super) fn numbers(values: impl IntoIterator<Item = u64>) -> impl Iterator<Item = Value> {
    values.into_iter().map(|it| Value::Number(it as i64))
}
