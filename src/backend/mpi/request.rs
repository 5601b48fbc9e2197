//! One MPI collective, from its arguments to its end.

use std::marker::PhantomData;

use super::comm::Comm;
use super::datatype::Handles;
use super::for_output;
use super::sys::Word;
use crate::backend::{Address, Call, Integers, Request};
use crate::case::{Element, Form};
use crate::evidence::{Halt, Observation, Step};
use crate::oracle::{Argument, Direction, JUNK_COUNT, Role, displacement_width, mpi_function};

pub struct MpiRequest<'a> {
    comm: &'a Comm<'a>,
    form: Form,
    function: String,
    arguments: Vec<Word>,
    handle: Word,
    /// Whether the library may turn the call down, as a forced algorithm does for sizes that it does not serve.
    may_decline: bool,
    handles: Handles<'a>,
    arrays: Vec<Integers>,
    buffers: PhantomData<Address<'a>>,
}

impl<'a> MpiRequest<'a> {
    pub fn new(comm: &'a Comm, call: Call<'a>) -> Step<Self> {
        let (mpi, params) = (comm.world.mpi, call.params);
        let function = mpi_function(params) + if params.width == 64 { "_c" } else { "" };
        mpi.function(&function).ok_or_else(|| mpi.missing(&function))?;
        let mut request = MpiRequest {
            comm,
            form: params.form,
            function,
            arguments: vec![],
            handle: 0,
            may_decline: params.algorithm.is_set(),
            handles: Handles::new(mpi),
            arrays: vec![],
            buffers: PhantomData,
        };
        for argument in call.plan.mpi_arguments(params.collective) {
            let word = request.argument(&call, argument)?;
            request.arguments.push(word);
        }
        request.arguments.push(comm.handle);
        if params.form == Form::Persistent {
            request.arguments.push(mpi.constant("INFO_NULL"));
            comm.world.blocking(|| request.create_handle())?;
        }
        Ok(request)
    }

    fn argument(&mut self, call: &Call, argument: Argument) -> Step<Word> {
        let (mpi, &Call { params, plan, .. }) = (self.comm.world.mpi, call);
        let collective = params.collective;
        let buffer = |direction| {
            if direction == Direction::Send { call.src } else { call.dst }.map_or(0, |it| it.pointer as Word)
        };
        let ignored = |direction| !plan.is_significant(collective, direction);
        let array = match argument {
            Argument::Buffer(side) if plan.in_place_side(collective) == Some(side) => {
                return Ok(mpi.constant("IN_PLACE"));
            }
            // MPI_BOTTOM is null in all three ABIs.
            Argument::Buffer(side) => {
                return Ok(if plan.side(side).shape.element == Element::Absolute { 0 } else { buffer(side) });
            }
            Argument::Count(side) if ignored(side) => return Ok(JUNK_COUNT as Word),
            Argument::Type(side) if ignored(side) => return Ok(mpi.constant("DATATYPE_NULL")),
            Argument::Counts(side) | Argument::Displacements(side) | Argument::Types(side) if ignored(side) => {
                return Ok(0);
            }
            Argument::Count(side) => return Ok(plan.side(side).count as Word),
            Argument::Type(side) => return self.handles.datatype(&plan.side(side).shape, buffer(side)),
            Argument::Op => return self.handles.operation(params.op, &plan.recv.shape),
            Argument::Root => {
                let in_roots_group = mpi.constant(if plan.role == Role::Root { "ROOT" } else { "PROC_NULL" });
                return Ok(plan.root_argument(params).map_or(in_roots_group, |root| root as Word));
            }
            Argument::Counts(side) => Integers::new(plan.side(side).mpi_counts(collective), params.width),
            Argument::Displacements(side) => {
                Integers::new(plan.side(side).mpi_displacements(collective), displacement_width(params))
            }
            Argument::Types(side) => {
                let plain = self.handles.datatype(&plan.side(side).shape, buffer(side))?;
                let lengths = plan.side(side).mpi_type_lengths(collective).into_iter();
                let types = lengths
                    .map(|length| if length > 0 { self.handles.contiguous(length as Word, plain) } else { Ok(plain) });
                mpi.handles(types.collect::<Step<Vec<_>>>()?)
            }
        };
        let pointer = array.pointer();
        self.arrays.push(array);
        Ok(pointer as Word)
    }

    fn create_handle(&mut self) -> Step {
        // SAFETY: the arguments follow the standard's list for this function, and what they point to outlives `self`.
        self.handle = unsafe { self.comm.world.mpi.call_with_handle(&self.function, &self.arguments, 0)? };
        Ok(())
    }
}

impl Request for MpiRequest<'_> {
    fn start(&mut self) -> Step {
        let (world, mpi) = (self.comm.world, self.comm.world.mpi);
        let started = world.blocking(|| match self.form {
            // SAFETY: as in `create_handle`.
            Form::Blocking => unsafe { mpi.call(&self.function, &self.arguments) },
            Form::Nonblocking => self.create_handle(),
            Form::Persistent => {
                // SAFETY: the request is persistent and not active.
                unsafe { mpi.call_with_handle("MPI_Start", &[], self.handle) }.map(|handle| self.handle = handle)
            }
        });
        match started {
            Err(Halt::Fail(Observation::Status { code, .. }))
                if self.may_decline && mpi.is_unsupported_operation(code) =>
            {
                Err(Halt::not_offered("the forced algorithm declines this call"))
            }
            other => other,
        }
    }

    fn wait(&mut self) -> Step {
        let (mpi, mut done) = (self.comm.world.mpi, i32::from(self.form == Form::Blocking));
        let (handle, no_status) = (mpi.handles([self.handle]), mpi.constant("STATUS_IGNORE"));
        while done == 0 {
            // SAFETY: the request is active, and only a nonblocking one's handle is overwritten, when it completes.
            unsafe { mpi.call("MPI_Test", &[handle.pointer() as Word, for_output(&mut done), no_status])? };
            if done == 0 {
                std::thread::yield_now();
            }
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Step {
        if self.form == Form::Persistent {
            // SAFETY: the request is not active.
            unsafe { self.comm.world.mpi.call_with_handle("MPI_Request_free", &[], self.handle)? };
        }
        self.handles.free()
    }
}
