//! One MPI collective, from its arguments to its end.

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::ptr::null_mut;

use super::collectives::{self, Arguments, Operands};
use super::comm::Comm;
use super::datatype::Handles;
use super::{int_from, sys};
use crate::backend::{Address, Call, Integers, Request};
use crate::case::{Collective, Element, Form};
use crate::evidence::{Halt, Observation, Step};
use crate::oracle::{Argument, Direction, JUNK_COUNT, Role, displacement_width};

pub struct MpiRequest<'a> {
    comm: &'a Comm<'a>,
    form: Form,
    name: String,
    function: *mut c_void,
    arguments: Box<dyn Arguments>,
    handle: sys::Request,
    /// Whether the library may turn the call down, as a forced algorithm does for sizes that it does not serve.
    may_decline: bool,
    handles: Handles<'a>,
    arrays: Vec<Integers>,
    buffers: PhantomData<Address<'a>>,
}

impl<'a> MpiRequest<'a> {
    pub fn new(comm: &'a Comm, call: Call<'a>) -> Step<Self> {
        let (mpi, params) = (comm.world.mpi, call.params);
        let name = collectives::function_name(params);
        let mut request = MpiRequest {
            comm,
            form: params.form,
            function: mpi.collective(&name).ok_or_else(|| mpi.missing(&name))?,
            name,
            arguments: Box::new(()),
            handle: sys::Request::default(),
            may_decline: params.algorithm.is_set(),
            handles: Handles::new(mpi),
            arrays: vec![],
            buffers: PhantomData,
        };
        let mut operands = Operands::default();
        for argument in call.plan.mpi_arguments(params.collective) {
            request.fill(&mut operands, &call, argument)?;
        }
        if params.collective == Collective::Bcast && call.plan.role == Role::Root {
            operands.recv = operands.send;
        }
        request.arguments = collectives::arguments(params, operands).ok_or_else(|| mpi.missing(&request.name))?;
        if params.form == Form::Persistent {
            comm.world.blocking(|| request.call())?;
        }
        Ok(request)
    }

    fn fill(&mut self, operands: &mut Operands, call: &Call, argument: Argument) -> Step {
        use Argument::*;
        let (mpi, &Call { params, plan, .. }) = (self.comm.world.mpi, call);
        let (collective, constants) = (params.collective, &mpi.constants);
        let direction = match argument {
            Op => return self.handles.operation(params.op, &plan.recv.shape).map(|it| operands.operation = it),
            Root => {
                let in_roots_group = if plan.role == Role::Root { constants.root } else { constants.proc_null };
                operands.root = plan.root_argument(params).map_or(in_roots_group, |root| root as c_int);
                return Ok(());
            }
            Buffer(it) | Count(it) | Counts(it) | Displacements(it) | Type(it) | Types(it) => it,
        };
        let (operand, address) = match direction {
            Direction::Send => (&mut operands.send, call.src),
            Direction::Recv => (&mut operands.recv, call.dst),
        };
        let (side, buffer) = (plan.side(direction), address.map_or(null_mut(), |it| it.pointer));
        let is_ignored = !plan.is_significant(collective, direction);
        match argument {
            Buffer(_) if plan.in_place_side(collective) == Some(direction) => operand.buffer = constants.in_place(),
            // MPI_BOTTOM is null in all three ABIs.
            Buffer(_) if side.shape.element == Element::Absolute => {}
            Buffer(_) => operand.buffer = buffer,
            Count(_) => operand.count = if is_ignored { JUNK_COUNT } else { side.count },
            Type(_) if is_ignored => operand.datatype = constants.datatype_null,
            Type(_) => operand.datatype = self.handles.datatype(&side.shape, buffer)?,
            Op | Root => {}
            // An array that must be ignored stays null.
            _ if is_ignored => {}
            Counts(_) => operand.counts = self.keep(Integers::new(side.mpi_counts(collective), params.width)),
            Displacements(_) => {
                let displacements = Integers::new(side.mpi_displacements(collective), displacement_width(params));
                operand.displacements = self.keep(displacements)
            }
            Types(_) => {
                let plain = self.handles.datatype(&side.shape, buffer)?;
                let of_peer =
                    |length| if length > 0 { self.handles.contiguous(length as c_int, plain) } else { Ok(plain) };
                let types: Step<Vec<_>> = side.mpi_type_lengths(collective).into_iter().map(of_peer).collect();
                operand.datatypes = self.keep(mpi.pack(types?)).cast()
            }
        }
        Ok(())
    }

    fn keep(&mut self, array: Integers) -> *const c_void {
        let pointer = array.pointer();
        self.arrays.push(array);
        pointer
    }

    fn call(&mut self) -> Step {
        let (mpi, comm) = (self.comm.world.mpi, self.comm.handle);
        // SAFETY: the function and the arguments are of the same collective, and what they point to outlives `self`.
        let call = |new| unsafe { self.arguments.call(self.function, self.form, comm, mpi.constants.info_null, new) };
        self.handle = mpi.make(|new| mpi.check(&self.name, call(new)))?;
        Ok(())
    }
}

impl Request for MpiRequest<'_> {
    fn start(&mut self) -> Step {
        let (world, mpi) = (self.comm.world, self.comm.world.mpi);
        let started = world.blocking(|| match self.form {
            // SAFETY: the request is persistent and not active.
            Form::Persistent => unsafe { mpi.MPI_Start(&mut self.handle) },
            _ => self.call(),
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
        let mpi = self.comm.world.mpi;
        // SAFETY: the request is active.
        let mut test = || int_from(|done| unsafe { mpi.MPI_Test(&mut self.handle, done, mpi.constants.no_status()) });
        while self.form != Form::Blocking && test()? == 0 {
            std::thread::yield_now();
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Step {
        if self.form == Form::Persistent {
            // SAFETY: the request is not active.
            unsafe { self.comm.world.mpi.MPI_Request_free(&mut self.handle)? };
        }
        self.handles.free()
    }
}
