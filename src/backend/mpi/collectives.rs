//! The signatures of the collectives. Each has three forms and two widths, so they are put together from its arguments.

use std::ffi::{c_int, c_void};
use std::mem::transmute;

use super::sys::*;
use crate::case::{Collective, Form, Params};
use crate::oracle::mpi_function;

/// One side of a call. Each collective takes only some of it.
#[derive(Clone, Copy, Default)]
pub struct Operand {
    pub buffer: *mut c_void,
    pub count: u64,
    /// Arrays of the widths that the call has.
    pub counts: *const c_void,
    pub displacements: *const c_void,
    pub datatype: Datatype,
    pub datatypes: *const PackedDatatype,
}

#[derive(Clone, Copy, Default)]
pub struct Operands {
    pub send: Operand,
    pub recv: Operand,
    pub operation: Operation,
    pub root: c_int,
}

/// All that comes before the communicator.
pub trait Arguments {
    /// # Safety
    /// `function` is the collective that these are for, in this form, and what they point to is as it asks.
    unsafe fn call(&self, function: *mut c_void, form: Form, comm: Comm, info: Info, request: *mut Request) -> c_int;

    #[cfg(all(test, feature = "real-stacks"))]
    fn signature(&self, form: Form) -> Vec<String>;
}

macro_rules! arguments {
    ($(($($value:ident: $type:ident),*))+) => {$(
        impl<$($type: Copy + Spelt),*> Arguments for ($($type,)*) {
            unsafe fn call(&self, function: *mut c_void, form: Form, comm: Comm, info: Info, request: *mut Request) -> c_int {
                let ($($value,)*) = *self;
                // SAFETY: the header tests hold each of these signatures to mpi.h, and the caller answers for the rest.
                unsafe {
                    match form {
                        Form::Blocking => {
                            transmute::<*mut c_void, unsafe extern "C" fn($($type,)* Comm) -> c_int>(function)($($value,)* comm)
                        }
                        Form::Nonblocking => {
                            transmute::<*mut c_void, unsafe extern "C" fn($($type,)* Comm, *mut Request) -> c_int>(function)(
                                $($value,)* comm, request,
                            )
                        }
                        Form::Persistent => {
                            transmute::<*mut c_void, unsafe extern "C" fn($($type,)* Comm, Info, *mut Request) -> c_int>(function)(
                                $($value,)* comm, info, request,
                            )
                        }
                    }
                }
            }

            #[cfg(all(test, feature = "real-stacks"))]
            fn signature(&self, form: Form) -> Vec<String> {
                let mut types = vec![$($type::spelt(),)* Comm::spelt()];
                types.extend((form == Form::Persistent).then(Info::spelt));
                types.extend((form != Form::Blocking).then(<*mut Request>::spelt));
                types
            }
        }
    )+};
}

arguments! {
    ()
    (a: A, b: B, c: C, d: D)
    (a: A, b: B, c: C, d: D, e: E)
    (a: A, b: B, c: C, d: D, e: E, f: F)
    (a: A, b: B, c: C, d: D, e: E, f: F, g: G)
    (a: A, b: B, c: C, d: D, e: E, f: F, g: G, h: H)
}

pub fn function_name(params: &Params) -> String {
    mpi_function(params) + if params.width == 64 { "_c" } else { "" }
}

/// `None` for a collective that MPI does not have.
pub fn arguments(params: &Params, operands: Operands) -> Option<Box<dyn Arguments>> {
    if params.width == 64 {
        with_widths::<Count, Aint>(params.collective, operands, |count| count as Count)
    } else {
        with_widths::<c_int, c_int>(params.collective, operands, |count| count as c_int)
    }
}

fn with_widths<C: Copy + Spelt + 'static, D: Spelt + 'static>(
    collective: Collective,
    Operands { send, recv, operation, root }: Operands,
    count: fn(u64) -> C,
) -> Option<Box<dyn Arguments>> {
    use Collective::*;
    let (from, into) = (send.buffer.cast_const(), recv.buffer);
    let (sent, received) = (count(send.count), count(recv.count));
    let (all_sent, all_received) = (send.counts.cast::<C>(), recv.counts.cast::<C>());
    let (from_at, into_at) = (send.displacements.cast::<D>(), recv.displacements.cast::<D>());
    Some(match collective {
        Barrier => Box::new(()),
        Bcast => Box::new((into, received, recv.datatype, root)),
        Gather | Scatter => Box::new((from, sent, send.datatype, into, received, recv.datatype, root)),
        Gatherv => Box::new((from, sent, send.datatype, into, all_received, into_at, recv.datatype, root)),
        Scatterv => Box::new((from, all_sent, from_at, send.datatype, into, received, recv.datatype, root)),
        Allgather | Alltoall | NeighborAllgather | NeighborAlltoall => {
            Box::new((from, sent, send.datatype, into, received, recv.datatype))
        }
        Allgatherv | NeighborAllgatherv => {
            Box::new((from, sent, send.datatype, into, all_received, into_at, recv.datatype))
        }
        Alltoallv | NeighborAlltoallv => {
            Box::new((from, all_sent, from_at, send.datatype, into, all_received, into_at, recv.datatype))
        }
        Alltoallw => Box::new((from, all_sent, from_at, send.datatypes, into, all_received, into_at, recv.datatypes)),
        NeighborAlltoallw => {
            let (from_at, into_at) = (from_at.cast::<Aint>(), into_at.cast::<Aint>());
            Box::new((from, all_sent, from_at, send.datatypes, into, all_received, into_at, recv.datatypes))
        }
        Reduce => Box::new((from, into, received, recv.datatype, operation, root)),
        Allreduce | Scan | Exscan | ReduceScatterBlock => Box::new((from, into, received, recv.datatype, operation)),
        ReduceScatter => Box::new((from, into, all_received, recv.datatype, operation)),
        Fanin | Fanout | ReduceScatterv => return None,
    })
}
