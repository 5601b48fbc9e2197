//! The calls of MPI. Each argument has its C type, so a wrong one does not compile, and the header tests hold each
//! signature to `mpi.h`.

mod arguments;
mod call;
mod collectives;
mod datatypes;
mod requests;
mod symbol;
mod table;
mod teams;
pub mod types;

pub use call::Call;
pub use datatypes::type_name;
pub use symbol::{Constant, Symbol};
#[cfg(all(test, feature = "real-stacks"))]
pub use table::signatures;

use super::lower::{Dialect, Holding, Lowering};
use super::{Act, Need, Store};
use crate::oracle::Plan;
use crate::program::{Operation, Program, Run, Step, TeamName, Verb};
use arguments::{Arg, Place};
use table::*;

impl From<Call> for Act {
    fn from(call: Call) -> Self {
        Act::Call(super::Call::Mpi(call))
    }
}

pub(super) fn needs(program: &Program) -> Vec<Need> {
    let mut needs = Vec::new();
    for step in program.steps().filter(|_| program.api == crate::case::Api::Mpi) {
        let function =
            if step.verb == Verb::Collective { Some(collectives::name(&step.params)) } else { teams::novelty(step) };
        let element = Some(step.params.element).filter(|it| it.is_fortran());
        let sharing = if program.spread.nodes == 1 { Need::SharedMemory } else { Need::HostMates };
        let sharing = (step.verb == Verb::Shared).then_some(sharing);
        for need in [function.map(Need::Function), element.map(Need::Type), sharing].into_iter().flatten() {
            needs.extend((!needs.contains(&need)).then_some(need));
        }
    }
    needs
}

pub(super) fn freeing(home: TeamName) -> Option<Act> {
    (home != TeamName::World).then(|| MPI_Comm_free(Place::of_team(home).pointer()).into())
}

pub(super) struct Mpi;

impl Dialect for Mpi {
    fn begin(&self, out: &mut Lowering) {
        for request in 0..out.size(Store::Requests) {
            out.push(Act::Set(Place::of_request(request).get().into(), arguments::REQUEST_NULL.into()));
        }
        if let bytes @ 1.. = out.program.buffered_bytes() {
            out.push(MPI_Buffer_attach(Arg::scratch(bytes), Arg::int(bytes)));
        }
    }

    fn end(&self, out: &mut Lowering) {
        if out.program.buffered_bytes() > 0 {
            let (address, size) = (out.fresh(Store::Addresses, 1), Place::ANSWER);
            out.push(MPI_Buffer_detach(Arg::untyped(address), size.pointer()));
            out.expect("the size that MPI_Buffer_detach tells", size.get(), out.program.buffered_bytes() as u32);
        }
    }

    fn prepare(&self, out: &mut Lowering, operation: &Operation, plan: Option<&Plan>) -> Holding {
        match plan {
            Some(plan) => requests::prepare(out, operation, plan),
            None => Holding { start: out.aside(|out| teams::make_or_free(out, operation)), ..Holding::default() },
        }
    }

    fn start(&self, out: &mut Lowering, verb: Verb, runs: &[Run]) {
        requests::start(out, verb, runs);
    }

    fn test(&self, out: &mut Lowering, run: &Run) {
        let (request, done) = (Place::of_request(run.operation.step.request), Place::ANSWER);
        out.push(MPI_Test(request.pointer(), done.pointer(), arguments::STATUS_IGNORE));
    }

    fn peek(&self, out: &mut Lowering, run: &Run) {
        requests::peek(out, run);
    }

    fn idle(&self, out: &mut Lowering, verb: Verb, request: u32) {
        requests::idle(out, verb, request);
    }

    fn complete(&self, out: &mut Lowering, step: &Step, runs: &[Run]) {
        requests::complete(out, step.verb, runs);
        for run in runs.iter().filter(|it| it.operation.step.verb.makes_team()) {
            teams::check(out, &run.operation);
        }
    }

    fn release(&self, out: &mut Lowering, operation: &Operation) {
        let request = Place::of_request(operation.step.request);
        if operation.step.is_persistent() {
            out.push(MPI_Request_free(request.pointer()));
        }
        if operation.is_nonblocking() {
            out.expect("the handle of a request that is over", request.get(), arguments::REQUEST_NULL);
        }
    }
}
