//! The calls of UCC.

mod call;

pub use call::{Arguments, Call, Datatype, Extent, Flag, NewTeam, Side, TIMEOUT_SECONDS};

use super::lower::{ANSWER, Dialect, Holding, Lowering, numbers, request_of};
use super::{Act, Item, Offer, Store, Value, Variable};
use crate::case::{Api, Collective};
use crate::evidence::Phase;
use crate::oracle::{Direction, Plan};
use crate::product::excuse_for_refusal;
use crate::program::{Access, Operation, Quirk, Run, Step, TeamName, Verb};

impl From<Call> for Act {
    fn from(call: Call) -> Self {
        Act::Call(super::Call::Ucc(call))
    }
}

fn team(name: TeamName) -> Variable {
    Variable { store: Store::Teams, index: name.index() }
}

pub(super) struct Ucc;

impl Dialect for Ucc {
    fn prepare(&self, out: &mut Lowering, operation: &Operation, plan: Option<&Plan>) -> Holding {
        match plan {
            Some(plan) => initialise(out, operation, plan),
            None => Holding { start: out.aside(|out| on_team(out, operation)), ..Holding::default() },
        }
    }

    fn start(&self, out: &mut Lowering, _: Verb, runs: &[Run]) {
        for Run { operation, .. } in runs {
            out.holdings[&operation.step.request].start.clone().into_iter().for_each(|act| out.push(act));
        }
    }

    fn test(&self, out: &mut Lowering, _: &Run) {
        out.push(Call::Progress);
    }

    fn complete(&self, out: &mut Lowering, _: &Step, runs: &[Run]) {
        for Run { operation, .. } in runs.iter().filter(|it| it.operation.step.verb.moves_data()) {
            let (request, counter) = (request_of(operation), out.holdings[&operation.step.request].counter);
            out.push(Act::Enter(Phase::Wait));
            if operation.step.has(Quirk::TimesOut) {
                out.push(Call::AwaitTimeout(request));
            } else {
                out.push(Call::Wait { request, needs_context: counter.is_some() });
            }
            if let Some(counter) = counter {
                out.expect("the number of completion callbacks with UCC_OK", counter, 1);
                out.push(Act::Set(counter.into(), 0.into()));
            }
        }
    }

    fn release(&self, out: &mut Lowering, operation: &Operation) {
        if operation.step.verb.moves_data() {
            out.push(Call::Finalize(request_of(operation)));
        }
    }
}

fn on_team(out: &mut Lowering, Operation { step, made, .. }: &Operation) {
    let Some(made) = made else {
        out.push(Act::Enter(Phase::Destroy));
        return out.push(Call::DestroyTeam(team(step.team)));
    };
    let (team, place, answers) = (team(step.new), made.rank_of(out.rank), ANSWER);
    out.push(Act::Enter(Phase::CreateTeam));
    out.push(Call::CreateTeam(Box::new(NewTeam {
        team,
        members: made.members.clone(),
        place,
        by_map: step.has(Quirk::ByMap),
        // Those that UCC picks itself start at 1, and it does not know of these.
        id: (step.id > 0).then_some(step.id + 16384),
        has_work_buffer: out.program.access == Access::Mapped,
    })));
    out.push(Call::Place(team, answers));
    out.expect("the rank in a new team", answers, place);
    out.expect("the size of a new team", answers.plus(1), made.geometry.ranks);
}

fn initialise(out: &mut Lowering, operation: &Operation, plan: &Plan) -> Holding {
    let (step, params, access) = (&operation.step, &operation.step.params, out.program.access);
    let user_type = params.element.is_derived().then(|| out.fresh(Store::Types, 1));
    user_type.into_iter().for_each(|it| out.push(Call::CreateType(it)));
    let counter = params.callback.then(|| out.fresh(Store::Numbers, 1));
    let flags = [
        (plan.in_place, Flag::InPlace),
        (step.is_persistent(), Flag::Persistent),
        (params.width == 64, Flag::Count64bit),
        (params.width == 64, Flag::Displacements64bit),
        (step.has(Quirk::TimesOut), Flag::Timeout),
        (access != Access::TwoSided, Flag::MemMappedBuffers),
        (access == Access::Handles, Flag::SrcMemhGlobal),
        (access == Access::Handles, Flag::DstMemhGlobal),
    ];
    let datatype = user_type.map_or(Datatype::Predefined(params.element), Datatype::User);
    let directions = [Direction::Send, Direction::Recv].into_iter().filter(|_| params.collective.carries_data());
    let arguments = Box::new(Arguments {
        collective: params.collective,
        flags: flags.into_iter().filter_map(|(wanted, flag)| wanted.then_some(flag)).collect(),
        root: params.root_in_team() as u64,
        op: (params.collective.reduces() && !params.op.is_user()).then_some(params.op),
        sides: directions.map(|direction| side(out, operation, plan, direction, datatype)).collect(),
        tag: params.tagged.then_some(operation.load as u16 + 1),
        callback: counter,
        access,
        active_set: step.has(Quirk::ActiveSet).then_some((params.start, params.stride, params.ranks)),
    });
    let request = request_of(operation);
    let call = super::Call::Ucc(Call::Init { arguments, request, team: team(step.team) });
    out.push(match excuse_for_refusal(params) {
        _ if step.has(Quirk::Refused) => Act::Refused(call),
        Some(excuse) => {
            let (among, undo) = (operation.team.members.clone(), vec![Call::Finalize(request).into()]);
            Act::Offer(Box::new(Offer { call, excuse, among, undo }))
        }
        None => Act::Call(call),
    });
    Holding {
        start: vec![Act::Enter(Phase::Post), Call::Post(request).into()],
        cleanup: user_type.map(|it| Call::DestroyType(it).into()).into_iter().collect(),
        counter,
        arrays: Vec::new(),
    }
}

fn side(out: &mut Lowering, operation: &Operation, plan: &Plan, direction: Direction, datatype: Datatype) -> Side {
    let params = &operation.step.params;
    let (collective, sends) = (params.collective, direction == Direction::Send);
    // A bcast has its one buffer under `src` on every rank.
    let own = if collective == Collective::Bcast && sends && plan.src.is_none() { Direction::Recv } else { direction };
    let is_there = plan.region(own).is_some();
    let is_source = plan.src.is_some() && (own == Direction::Send || plan.dst.is_none());
    let extent = if Plan::has_arrays(collective, Api::Ucc, direction) {
        let item = if params.width == 64 { Item::Wide } else { Item::Narrow };
        let displacements = plan.ucc_displacements(direction, out.program.access == Access::Mapped);
        let mut array = |is_wanted, values| if is_wanted { out.array(item, numbers(values)) } else { Value::Null };
        let counts = array(is_there, plan.side(direction).counts());
        Extent::Arrays(counts, array(is_there && !collective.reduces(), displacements))
    } else {
        let (src, dst) = plan.ucc_counts(params);
        Extent::Count(if sends { src } else { dst })
    };
    Side {
        buffer: if is_there { Value::Buffer(operation.load, own) } else { Value::Null },
        extent,
        datatype,
        memory: if is_source { params.src } else { params.dst }.class(),
    }
}
