//! The functions that programs call, but for the collectives and the sends, whose names depend on their form.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "they are the standard's")]

use std::ffi::{c_char, c_int, c_void};

use super::Call;
use super::arguments::Arg;
use super::types::*;

macro_rules! functions {
    ($($waits:literal { $($name:ident($($argument:ident: $type:ty),*);)+ })+) => {
        $($(pub(super) fn $name($($argument: Arg<$type>),*) -> Call {
            Call::new(stringify!($name), $waits)$(.with($argument))*
        })+)+

        #[cfg(all(test, feature = "real-stacks"))]
        pub fn signatures() -> Vec<(String, Vec<String>)> {
            vec![$($((stringify!($name).into(), vec![$(<$type>::spelt()),*])),+),+]
        }
    };
}

type Ints = *const c_int;

functions! {
    // Those that may wait for other ranks.
    true {
        MPI_Comm_dup(comm: Comm, new: *mut Comm);
        MPI_Comm_dup_with_info(comm: Comm, info: Info, new: *mut Comm);
        MPI_Comm_idup(comm: Comm, new: *mut Comm, request: *mut Request);
        MPI_Comm_idup_with_info(comm: Comm, info: Info, new: *mut Comm, request: *mut Request);
        MPI_Comm_split(comm: Comm, colour: c_int, key: c_int, new: *mut Comm);
        MPI_Comm_split_type(comm: Comm, kind: c_int, key: c_int, info: Info, new: *mut Comm);
        MPI_Comm_create(comm: Comm, group: Group, new: *mut Comm);
        MPI_Comm_create_group(comm: Comm, group: Group, tag: c_int, new: *mut Comm);
        MPI_Comm_create_from_group(group: Group, tag: *const c_char, info: Info, handler: Errhandler, new: *mut Comm);
        MPI_Comm_free(comm: *mut Comm);
        MPI_Intercomm_create(local: Comm, leader: c_int, bridge: Comm, remote_leader: c_int, tag: c_int, new: *mut Comm);
        MPI_Intercomm_create_from_groups(
            local: Group, leader: c_int, remote: Group, remote_leader: c_int, tag: *const c_char, info: Info,
            handler: Errhandler, new: *mut Comm
        );
        MPI_Intercomm_merge(comm: Comm, high: c_int, new: *mut Comm);
        MPI_Cart_create(comm: Comm, axes: c_int, sizes: Ints, periods: Ints, reorder: c_int, new: *mut Comm);
        MPI_Cart_sub(comm: Comm, kept: Ints, new: *mut Comm);
        MPI_Graph_create(comm: Comm, nodes: c_int, ends: Ints, edges: Ints, reorder: c_int, new: *mut Comm);
        MPI_Dist_graph_create(
            comm: Comm, nodes: c_int, sources: Ints, degrees: Ints, destinations: Ints, weights: Ints, info: Info,
            reorder: c_int, new: *mut Comm
        );
        MPI_Dist_graph_create_adjacent(
            comm: Comm, indegree: c_int, sources: Ints, source_weights: Ints, outdegree: c_int, destinations: Ints,
            destination_weights: Ints, info: Info, reorder: c_int, new: *mut Comm
        );

        MPI_Recv(buffer: *mut c_void, count: c_int, of: Datatype, from: c_int, tag: c_int, comm: Comm, status: *mut Status);
        MPI_Probe(from: c_int, tag: c_int, comm: Comm, status: *mut Status);
        MPI_Mprobe(from: c_int, tag: c_int, comm: Comm, message: *mut Message, status: *mut Status);
        MPI_Mrecv(buffer: *mut c_void, count: c_int, of: Datatype, message: *mut Message, status: *mut Status);
        MPI_Buffer_detach(address: *mut c_void, size: *mut c_int);
        MPI_Start(request: *mut Request);
        MPI_Startall(count: c_int, requests: *mut Request);
        MPI_Wait(request: *mut Request, status: *mut Status);
        MPI_Waitall(count: c_int, requests: *mut Request, statuses: *mut Status);
        MPI_Waitany(count: c_int, requests: *mut Request, index: *mut c_int, status: *mut Status);
        MPI_Waitsome(count: c_int, requests: *mut Request, done: *mut c_int, indices: *mut c_int, statuses: *mut Status);
    }
    false {
        MPI_Comm_rank(comm: Comm, rank: *mut c_int);
        MPI_Comm_size(comm: Comm, size: *mut c_int);
        MPI_Comm_remote_size(comm: Comm, size: *mut c_int);
        MPI_Comm_group(comm: Comm, group: *mut Group);
        MPI_Group_incl(group: Group, count: c_int, ranks: Ints, new: *mut Group);
        MPI_Group_free(group: *mut Group);
        MPI_Dist_graph_neighbors_count(comm: Comm, indegree: *mut c_int, outdegree: *mut c_int, weighted: *mut c_int);

        MPI_Type_contiguous(count: c_int, inner: Datatype, new: *mut Datatype);
        MPI_Type_vector(count: c_int, length: c_int, stride: c_int, inner: Datatype, new: *mut Datatype);
        MPI_Type_indexed(count: c_int, lengths: Ints, at: Ints, inner: Datatype, new: *mut Datatype);
        MPI_Type_create_hindexed(count: c_int, lengths: Ints, at: *const Aint, inner: Datatype, new: *mut Datatype);
        MPI_Type_create_struct(count: c_int, lengths: Ints, at: *const Aint, members: *const Datatype, new: *mut Datatype);
        MPI_Type_create_subarray(
            axes: c_int, sizes: Ints, lengths: Ints, starts: Ints, order: c_int, inner: Datatype, new: *mut Datatype
        );
        MPI_Type_create_resized(inner: Datatype, lower_bound: Aint, extent: Aint, new: *mut Datatype);
        MPI_Type_dup(old: Datatype, new: *mut Datatype);
        MPI_Type_commit(datatype: *mut Datatype);
        MPI_Type_free(datatype: *mut Datatype);
        MPI_Op_create(function: *mut UserFunction, commutes: c_int, new: *mut Operation);
        MPI_Op_free(operation: *mut Operation);

        MPI_Buffer_attach(buffer: *mut c_void, size: c_int);
        MPI_Test(request: *mut Request, done: *mut c_int, status: *mut Status);
        MPI_Testall(count: c_int, requests: *mut Request, done: *mut c_int, statuses: *mut Status);
        MPI_Testany(count: c_int, requests: *mut Request, index: *mut c_int, done: *mut c_int, status: *mut Status);
        MPI_Testsome(count: c_int, requests: *mut Request, done: *mut c_int, indices: *mut c_int, statuses: *mut Status);
        MPI_Request_get_status(request: Request, done: *mut c_int, status: *mut Status);
        MPI_Request_free(request: *mut Request);
        MPI_Get_count(status: *const Status, of: Datatype, count: *mut c_int);
        MPI_Error_class(code: c_int, class: *mut c_int);
    }
}
