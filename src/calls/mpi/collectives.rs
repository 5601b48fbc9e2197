//! The arguments of the calls that move data.

use std::ffi::{c_int, c_void};

use super::Call;
use super::arguments::*;
use super::datatypes::Handles;
use super::types::{Aint, Count, Datatype};
use crate::calls::lower::Lowering;
use crate::case::{Api, Collective, Element, Flow, Form, Params};
use crate::oracle::{Direction, Plan, Role};
use crate::program::{Operation, Quirk};

/// What is passed for a count that the library must ignore.
const JUNK_COUNT: i64 = 12345;

/// `MPI_Iallreduce` for `allreduce`, and so on.
pub(super) fn name_in_form(name: &str, form: Form) -> String {
    let capitalised = name[..1].to_uppercase() + &name[1..];
    match form {
        Form::Blocking => format!("MPI_{capitalised}"),
        Form::Nonblocking => format!("MPI_I{name}"),
        Form::Persistent => format!("MPI_{capitalised}_init"),
    }
}

pub(super) fn name(params: &Params) -> String {
    name_in_form(params.collective.into(), params.form) + if params.width == 64 { "_c" } else { "" }
}

pub(super) struct Builder<'a, 'p> {
    pub out: &'a mut Lowering<'p>,
    pub operation: &'a Operation,
    pub plan: &'a Plan,
    pub handles: Handles,
}

impl Builder<'_, '_> {
    fn collective(&self) -> Collective {
        self.operation.step.params.collective
    }

    fn has(&self, quirk: Quirk) -> bool {
        self.operation.step.has(quirk)
    }

    fn is_ignored(&self, direction: Direction) -> bool {
        !self.plan.is_significant(self.collective(), direction)
    }

    /// Whether this side is empty, and is to say so with elements of size zero.
    fn is_hollow(&self, direction: Direction) -> bool {
        self.has(if direction == Direction::Send { Quirk::HollowSend } else { Quirk::HollowRecv })
            && self.operation.step.params.count == 0
            && self.plan.side(direction).total() == 0
    }

    pub fn buffer(&self, direction: Direction) -> Arg<*mut c_void> {
        match self.plan.region(direction) {
            _ if self.plan.in_place_side(self.collective()) == Some(direction) => IN_PLACE,
            None => Arg::nowhere(self.has(Quirk::Rubbish)),
            Some(region) if region.elements == 0 && self.has(Quirk::Nulls) => Arg::nowhere(false),
            // MPI_BOTTOM is null in all three ABIs.
            Some(region) if region.shape.element == Element::Absolute => Arg::nowhere(false),
            Some(_) => Arg::buffer(self.operation.load, direction),
        }
    }

    pub fn count<C: Integer>(&self, direction: Direction) -> Arg<C> {
        let side = self.plan.side(direction);
        match self.is_ignored(direction) {
            true if self.has(Quirk::Rubbish) => Arg::int(-7 - i64::from(self.plan.rank)),
            true => Arg::int(JUNK_COUNT),
            false if self.is_hollow(direction) => Arg::int(1),
            // A rank has no count for a direction in which it has no neighbour.
            false if side.blocks.is_empty() && self.collective().is_neighbor() && self.has(Quirk::Nulls) => Arg::int(0),
            false => Arg::int(side.count),
        }
    }

    pub fn datatype(&mut self, direction: Direction) -> Arg<Datatype> {
        match self.is_ignored(direction) {
            true if self.has(Quirk::Rubbish) && self.plan.rank.is_multiple_of(2) => predefined(Element::Float128),
            true => DATATYPE_NULL,
            false if self.is_hollow(direction) => self.handles.contiguous(self.out, 0, predefined(Element::Int32)),
            false => self.handles.datatype(self.out, &self.plan.side(direction).shape, self.operation.load, direction),
        }
    }

    fn array<T: Entry>(
        &mut self,
        direction: Direction,
        values: impl FnOnce(&mut Self) -> Vec<Arg<T>>,
    ) -> Arg<*const T> {
        if self.is_ignored(direction) {
            return Arg::nowhere(self.has(Quirk::Rubbish)).constant();
        }
        let values = values(self);
        if values.is_empty() && self.has(Quirk::Nulls) {
            Arg::nowhere(false).constant()
        } else {
            Arg::array(self.out, values)
        }
    }

    fn counts<C: Integer>(&mut self, direction: Direction) -> Arg<*const C> {
        let (counts, least) =
            (self.plan.side(direction).mpi_counts(self.collective()), self.is_hollow(direction).into());
        self.array(direction, |_| counts.into_iter().map(|count| Arg::int(count.max(least))).collect())
    }

    fn displacements<D: Integer>(&mut self, direction: Direction) -> Arg<*const D> {
        let displacements = self.plan.side(direction).mpi_displacements(self.collective());
        self.array(direction, |_| displacements.into_iter().map(Arg::int).collect())
    }

    fn datatypes(&mut self, direction: Direction) -> Arg<*const Datatype> {
        self.array(direction, |this| {
            let (lengths, plain) =
                (this.plan.side(direction).mpi_type_lengths(this.collective()), this.datatype(direction));
            let of_peer = |length| {
                if length > 0 { this.handles.contiguous(this.out, length, plain.clone()) } else { plain.clone() }
            };
            lengths.into_iter().map(of_peer).collect()
        })
    }

    /// What follows the buffer of one side.
    fn extent<C: Integer, D: Integer>(&mut self, call: Call, direction: Direction) -> Call {
        let collective = self.collective();
        if !Plan::has_arrays(collective, Api::Mpi, direction) {
            return call.with(self.count::<C>(direction)).with(self.datatype(direction));
        }
        let call = call.with(self.counts::<C>(direction));
        match collective {
            Collective::NeighborAlltoallw => {
                call.with(self.displacements::<Aint>(direction)).with(self.datatypes(direction))
            }
            Collective::Alltoallw => call.with(self.displacements::<D>(direction)).with(self.datatypes(direction)),
            _ => call.with(self.displacements::<D>(direction)).with(self.datatype(direction)),
        }
    }

    fn data<C: Integer, D: Integer>(&mut self, call: Call) -> Call {
        use Direction::*;
        let collective = self.collective();
        match collective.flow() {
            Flow::Synchronise => call,
            Flow::Bcast => {
                let direction = if self.plan.role == Role::Root { Send } else { Recv };
                self.extent::<C, D>(call.with(self.buffer(direction)), direction)
            }
            _ if !collective.reduces() => {
                let call = self.extent::<C, D>(call.with(self.buffer(Send).constant()), Send);
                self.extent::<C, D>(call.with(self.buffer(Recv)), Recv)
            }
            _ => {
                let call = call.with(self.buffer(Send).constant()).with(self.buffer(Recv));
                let call = if collective.has_counts(Api::Mpi) {
                    call.with(self.counts::<C>(Recv))
                } else {
                    call.with(self.count::<C>(Recv))
                };
                call.with(self.datatype(Recv)).with(self.handles.operation(self.out, &self.operation.step.params))
            }
        }
    }

    pub fn call(&mut self) -> Call {
        let step = &self.operation.step;
        let call = Call::new(name(&step.params), true);
        let mut call =
            if step.params.width == 64 { self.data::<Count, Aint>(call) } else { self.data::<c_int, c_int>(call) };
        if self.collective().is_rooted() {
            let in_roots_group = if self.plan.role == Role::Root { ROOT } else { PROC_NULL };
            call = call.with(self.plan.root.map_or(in_roots_group, Arg::int));
        }
        let (call, request) = (call.with(comm(step.team)), Place::of_request(step.request).pointer());
        match step.params.form {
            Form::Blocking => call,
            Form::Nonblocking => call.with(request),
            Form::Persistent => call.with(INFO_NULL).with(request),
        }
    }
}
