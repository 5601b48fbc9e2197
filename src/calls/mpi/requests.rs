//! Messages, the life of a request, and what each status must say.

use std::ffi::c_int;

use super::Call;
use super::arguments::*;
use super::collectives::{Builder, name_in_form};
use super::datatypes::Handles;
use super::table::*;
use super::types::Status;
use crate::calls::lower::{Holding, Lowering};
use crate::calls::{self, Act, Member, Offer, Store};
use crate::case::{Element, Form};
use crate::evidence::Phase;
use crate::oracle::{Direction, Plan};
use crate::program::{Operation, Quirk, Run, Verb};

/// No rank and no tag, in any ABI.
const UNWRITTEN: i32 = -77;

pub(super) fn prepare(out: &mut Lowering, operation: &Operation, plan: &Plan) -> Holding {
    let step = &operation.step;
    let mut builder = Builder { out, operation, plan, handles: Handles::default() };
    let mut call = if step.verb.is_message() { message(&mut builder) } else { vec![builder.call().into()] };
    let (out, mut cleanup) = (builder.out, builder.handles.0);
    if step.has(Quirk::Freed) {
        call.append(&mut cleanup);
    }
    if step.is_persistent() {
        let start = MPI_Start(Place::of_request(step.request).pointer()).into();
        std::mem::replace(&mut call, vec![start]).into_iter().for_each(|act| out.push(act));
    }
    // A forced algorithm turns down the sizes that it does not serve.
    let offer = |act| match act {
        Act::Call(call) if step.params.algorithm.is_set() => Act::Offer(Box::new(Offer {
            call,
            excuse: "the forced algorithm declines this call",
            among: vec![],
            undo: vec![],
        })),
        other => other,
    };
    let start = [Act::Enter(Phase::Post)].into_iter().chain(call.into_iter().map(offer)).collect();
    Holding { start, cleanup, ..Holding::default() }
}

/// It makes the types at once, and gives the acts that use them.
fn message(builder: &mut Builder) -> Vec<Act> {
    let Operation { step, team, .. } = builder.operation;
    let direction = if step.verb == Verb::Recv { Direction::Recv } else { Direction::Send };
    let (buffer, count, datatype) =
        (builder.buffer(direction), builder.count::<c_int>(direction), builder.datatype(direction));
    let peer = Arg::int(team.rank_of(if step.verb == Verb::Recv { step.from } else { step.to }));
    let peer = if step.has(Quirk::AnySource) { ANY_SOURCE } else { peer };
    let (tag, comm) = (if step.has(Quirk::AnyTag) { ANY_TAG } else { Arg::int(step.tag) }, comm(step.team));
    if step.verb != Verb::Recv || step.params.form != Form::Blocking {
        let call = Call::new(name_in_form(step.verb.into(), step.params.form), true);
        let call = if step.verb == Verb::Recv { call.with(buffer) } else { call.with(buffer.constant()) };
        let (call, request) =
            (call.with(count).with(datatype).with(peer).with(tag).with(comm), Place::of_request(step.request));
        return vec![if step.params.form == Form::Blocking { call } else { call.with(request.pointer()) }.into()];
    }
    let operation = builder.operation;
    builder.out.aside(|out| {
        let (probed, status) = (unwritten(out, 1), unwritten(out, 1));
        let receive = if step.has(Quirk::Matched) {
            let message = Place::fresh(out);
            out.push(MPI_Mprobe(peer, tag, comm, message.pointer(), probed.pointer()));
            MPI_Mrecv(buffer, count, datatype, message.pointer(), status.pointer())
        } else {
            if step.has(Quirk::Probed) {
                out.push(MPI_Probe(peer.clone(), tag.clone(), comm.clone(), probed.pointer()));
            }
            MPI_Recv(buffer, count, datatype, peer, tag, comm, status.pointer())
        };
        if step.has(Quirk::Matched) || step.has(Quirk::Probed) {
            tells_of_message(out, operation, &probed);
        }
        if step.has(Quirk::Truncated) {
            return fails(out, receive, ERR_TRUNCATE);
        }
        out.push(receive);
        tells_of_message(out, operation, &status);
    })
}

fn unwritten(out: &mut Lowering, count: u32) -> Place<Status> {
    let statuses = Place::several(out, count);
    for member in (0..count).flat_map(|it| [Member::Source, Member::Tag].map(|member| statuses.plus(it).member(member)))
    {
        out.push(Act::Set(member.into(), Arg::<c_int>::int(UNWRITTEN).into()));
    }
    statuses
}

fn has_class(out: &mut Lowering, what: &'static str, code: Arg<c_int>, expected: Arg<c_int>) {
    let class = Place::ANSWER.plus(1);
    out.push(MPI_Error_class(code, class.pointer()));
    out.expect(what, class.get(), expected);
}

fn fails(out: &mut Lowering, call: Call, class: Arg<c_int>) {
    let code = Place::ANSWER;
    out.push(Act::Attempt(calls::Call::Mpi(call), code.0));
    has_class(out, "the error class of a receive whose message is too long", code.get(), class);
}

fn tells(out: &mut Lowering, status: &Place<Status>, [source, tag]: [Arg<c_int>; 2], size: Option<(Element, u64)>) {
    out.expect("the source in a status", status.member(Member::Source), source);
    out.expect("the tag in a status", status.member(Member::Tag), tag);
    if let Some((element, count)) = size {
        let counted = Place::ANSWER;
        out.push(MPI_Get_count(status.pointer().constant(), predefined(element), counted.pointer()));
        out.expect("the count in a status", counted.get(), Arg::<c_int>::int(count));
    }
}

/// Counting takes the type of the receive, and a derived one may have been freed.
fn tells_of_message(out: &mut Lowering, Operation { step, team, .. }: &Operation, status: &Place<Status>) {
    let is_predefined = !step.params.element.is_derived() && !step.has(Quirk::HollowRecv);
    let size = is_predefined.then_some((step.params.element, step.params.count));
    tells(out, status, [team.rank_of(step.from), step.tag].map(Arg::int), size);
}

fn is_empty(out: &mut Lowering, status: &Place<Status>) {
    tells(out, status, [ANY_SOURCE, ANY_TAG], Some((Element::Int32, 0)));
}

/// Only a receive's status is defined, and a test that ended the receive has taken it.
fn tells_of(out: &mut Lowering, run: &Run, status: &Place<Status>) {
    if run.operation.step.verb == Verb::Recv && !run.tested {
        tells_of_message(out, &run.operation, status);
    }
}

fn until_done(out: &mut Lowering, test: impl FnOnce(Arg<*mut c_int>) -> Call) {
    let done = Place::ANSWER;
    out.push(Act::Until(vec![test(done.pointer()).into()], done.get().into(), 1.into()));
}

pub(super) fn start(out: &mut Lowering, verb: Verb, runs: &[Run]) {
    match runs {
        [first, ..] if verb == Verb::Startall => {
            out.push(Act::Enter(Phase::Post));
            out.push(MPI_Startall(Arg::int(runs.len()), Place::of_request(first.operation.step.request).pointer()));
        }
        _ => {
            let acts =
                Vec::from_iter(runs.iter().flat_map(|it| out.holdings[&it.operation.step.request].start.clone()));
            acts.into_iter().for_each(|act| out.push(act));
        }
    }
}

pub(super) fn peek(out: &mut Lowering, run: &Run) {
    out.push(Act::Enter(Phase::Wait));
    let (request, status) = (Place::of_request(run.operation.step.request), unwritten(out, 1));
    until_done(out, |done| MPI_Request_get_status(request.get(), done, status.pointer()));
    tells_of(out, run, &status);
}

/// A request that is null or not active is done at once, with an empty status.
pub(super) fn idle(out: &mut Lowering, verb: Verb, request: u32) {
    out.push(Act::Enter(Phase::Wait));
    let (request, status, done) = (Place::of_request(request), unwritten(out, 1), Place::ANSWER);
    out.push(match verb {
        Verb::Wait => MPI_Wait(request.pointer(), status.pointer()),
        Verb::Peek => MPI_Request_get_status(request.get(), done.pointer(), status.pointer()),
        _ => MPI_Test(request.pointer(), done.pointer(), status.pointer()),
    });
    if verb != Verb::Wait {
        out.expect("the flag of a test on a request that is not active", done.get(), 1);
    }
    is_empty(out, &status);
}

pub(super) fn complete(out: &mut Lowering, verb: Verb, runs: &[Run]) {
    if verb.takes_all_requests() {
        out.push(Act::Enter(Phase::Wait));
        return if matches!(verb, Verb::Waitall | Verb::Testall) {
            at_once(out, verb, runs)
        } else {
            by_and_by(out, verb, runs)
        };
    }
    for run in runs.iter().filter(|it| it.operation.is_nonblocking()) {
        let (step, request) = (&run.operation.step, Place::of_request(run.operation.step.request).pointer());
        out.push(Act::Enter(Phase::Wait));
        let status = (step.verb == Verb::Recv).then(|| unwritten(out, 1));
        let pointer = status.as_ref().map_or(STATUS_IGNORE, Place::pointer);
        match verb {
            _ if step.has(Quirk::Truncated) => return fails(out, MPI_Wait(request, pointer), ERR_TRUNCATE),
            Verb::Poll => until_done(out, |done| MPI_Test(request, done, pointer)),
            _ => out.push(MPI_Wait(request, pointer)),
        }
        status.iter().for_each(|status| tells_of(out, run, status));
    }
}

fn run_of(runs: &[Run], request: u32) -> Option<&Run> {
    runs.iter().find(|run| run.operation.step.request == request)
}

/// The array has all of the program's requests, so some are null or not active.
fn at_once(out: &mut Lowering, verb: Verb, runs: &[Run]) {
    let count = out.size(Store::Requests);
    let (requests, statuses) = (Place::of_request(0).pointer(), unwritten(out, count));
    if verb == Verb::Testall {
        until_done(out, |done| MPI_Testall(Arg::int(count), requests, done, statuses.pointer()));
    } else if let Some(run) = runs.iter().find(|it| it.operation.step.has(Quirk::Truncated)) {
        fails(out, MPI_Waitall(Arg::int(count), requests, statuses.pointer()), ERR_IN_STATUS);
        let code = statuses.plus(run.operation.step.request).member(Member::Error);
        return has_class(out, "the error class in the status of a truncated receive", code, ERR_TRUNCATE);
    } else {
        out.push(MPI_Waitall(Arg::int(count), requests, statuses.pointer()));
    }
    for request in 0..count {
        match run_of(runs, request) {
            Some(run) => tells_of(out, run, &statuses.plus(request)),
            None if request == 0 || out.holdings.contains_key(&request) => is_empty(out, &statuses.plus(request)),
            None => {}
        }
    }
}

/// Calls until the library says that no request is active. It must have named each active one once.
fn by_and_by(out: &mut Lowering, verb: Verb, runs: &[Run]) {
    let limit = out.size(Store::Requests);
    let (count, requests, statuses) =
        (Arg::int(limit), Place::of_request(0).pointer(), Place::several(out, limit).pointer());
    let [indices, counts] = [(); 2].map(|()| Place::<c_int>::several(out, limit));
    let (answer, done) = (Place::ANSWER, Place::ANSWER.plus(1));
    (0..limit).for_each(|request| out.push(Act::Set(counts.plus(request).get().into(), 0.into())));
    let call = match verb {
        Verb::Waitany => MPI_Waitany(count, requests, answer.pointer(), statuses).into(),
        Verb::Testany => {
            let test = MPI_Testany(count, requests, answer.pointer(), done.pointer(), statuses);
            Act::Until(vec![test.into()], done.get().into(), 1.into())
        }
        Verb::Waitsome => MPI_Waitsome(count, requests, answer.pointer(), indices.pointer(), statuses).into(),
        _ => MPI_Testsome(count, requests, answer.pointer(), indices.pointer(), statuses).into(),
    };
    let names_one = matches!(verb, Verb::Waitany | Verb::Testany);
    let (indices, length) = if names_one { (answer.0, 1.into()) } else { (indices.0, answer.get().into()) };
    let tally = Act::Tally { indices, length, counts: counts.0, limit };
    out.push(Act::Until(vec![call, tally], answer.get().into(), UNDEFINED.into()));
    for request in (0..limit).filter(|&it| run_of(runs, it).is_none_or(|run| !run.tested)) {
        let expected = u32::from(run_of(runs, request).is_some());
        out.expect("the number of times that a request was said to be done", counts.plus(request).get(), expected);
    }
}
