//! A started MPI, and its communicators.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use super::constants::STANDARD_FILE_NULL;
use super::request::MpiRequest;
use super::sys::{self, Abi, Errhandler};
use super::yielding::while_yielding;
use super::{Mpi, int_from, look_up};
use crate::backend::{Call, OwnMemory, Request, Session, Team, is_sync};
use crate::case::{Element, Members, Params, ThreadMode, Topology, Via};
use crate::evidence::{Breach, Halt, Names, Step, require};
use crate::oracle::{Neighbourhood, Plan};

pub struct World<'m> {
    pub(super) mpi: &'m Mpi,
    pub rank: u32,
    pub size: u32,
    pub granted: Option<ThreadMode>,
    /// The collective components that have served a team, as rank 0 sees them.
    serving: Mutex<Names>,
    progress_error: Mutex<Option<Halt>>,
    owner_thread: PhantomData<*const ()>,
}

pub struct Comm<'w> {
    pub(super) world: &'w World<'w>,
    pub(super) handle: sys::Comm,
}

/// Ranks and sizes are small, and so have the same bits as `int`.
fn as_ints(values: &[u32]) -> (c_int, *const c_int) {
    (values.len() as c_int, values.as_ptr().cast())
}

impl Mpi {
    /// Intel MPI's libmpi_abi swaps `MPI_ERRORS_RETURN` and `MPI_ERRORS_ABORT`. Files have the first by default, so in
    /// that ABI the library is asked which it is.
    fn returning_handler(&self) -> Step<Errhandler> {
        if self.identity.abi != Abi::Standard || self.calls.MPI_File_get_errhandler.is_none() {
            return Ok(self.constants.errors_return);
        }
        // SAFETY: the null file stands for the default.
        self.make(|handler| unsafe { self.MPI_File_get_errhandler(STANDARD_FILE_NULL, handler) })
    }

    fn place_in(&self, comm: sys::Comm) -> Step<(c_int, c_int)> {
        // SAFETY: both callers pass a communicator that is alive.
        unsafe { Ok((int_from(|it| self.MPI_Comm_rank(comm, it))?, int_from(|it| self.MPI_Comm_size(comm, it))?)) }
    }
}

impl<'m> World<'m> {
    pub fn init(mpi: &'m Mpi, mode: ThreadMode) -> Step<Self> {
        // SAFETY: null is allowed for argc and argv.
        let granted = int_from(|it| unsafe { mpi.MPI_Init_thread(null_mut(), null_mut(), mpi.level(mode), it) })?;
        let handler = mpi.returning_handler()?;
        for comm in [mpi.constants.comm_world, mpi.constants.comm_self] {
            // SAFETY: the handles are predefined.
            unsafe { mpi.MPI_Comm_set_errhandler(comm, handler)? };
        }
        let (rank, size) = mpi.place_in(mpi.constants.comm_world)?;
        Ok(World {
            mpi,
            rank: rank as u32,
            size: size as u32,
            granted: mpi.mode(granted),
            serving: Mutex::default(),
            progress_error: Mutex::default(),
            owner_thread: PhantomData,
        })
    }

    /// What `MPI_Query_thread` and `MPI_Is_thread_main` say.
    pub fn thread_state(&self) -> Step<(Option<ThreadMode>, bool)> {
        let mpi = self.mpi;
        // SAFETY: each takes a place for one int.
        unsafe {
            Ok((mpi.mode(int_from(|it| mpi.MPI_Query_thread(it))?), int_from(|it| mpi.MPI_Is_thread_main(it))? != 0))
        }
    }

    /// Each rank sends this many bytes to the next.
    pub fn pass_round(&self, bytes: usize) -> Step {
        let (mpi, sent, mut received) = (self.mpi, vec![0u8; bytes], vec![0u8; bytes]);
        let (byte, count) = (look_up(&mpi.datatypes, Element::Byte)?, bytes as c_int);
        let [next, previous] = [1, self.size - 1].map(|step| ((self.rank + step) % self.size) as c_int);
        let (from, into) = (sent.as_ptr().cast(), received.as_mut_ptr().cast());
        let (world, status) = (mpi.constants.comm_world, mpi.constants.no_status());
        // SAFETY: both buffers have `count` bytes.
        self.blocking(|| unsafe {
            mpi.MPI_Sendrecv(from, count, byte, next, 1, into, count, byte, previous, 1, world, status)
        })
    }

    pub fn take_serving_components(&self) -> Names {
        std::mem::take(&mut self.serving.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn finalize(self) -> Step {
        // SAFETY: communicators borrow `self`, so none is in use.
        self.blocking(|| unsafe { self.mpi.MPI_Finalize() })
    }

    /// Runs a call that waits for other ranks.
    pub(super) fn blocking<T>(&self, call: impl FnOnce() -> T) -> T {
        if self.mpi.identity.product.spins && self.size > 1 { while_yielding(call) } else { call() }
    }

    /// The members' communicator, by a split or from a group. Others get `MPI_COMM_NULL`.
    fn subset(&self, params: &Params, members: &[u32]) -> Step<sys::Comm> {
        let (mpi, world) = (self.mpi, self.mpi.constants.comm_world);
        let position = members.iter().position(|&member| member == self.rank);
        // SAFETY: the handles are alive, and `members` holds as many distinct ranks as is said.
        unsafe {
            if params.via != Via::Create {
                let colour = position.map_or(mpi.constants.undefined, |_| 7);
                return mpi.make(|new| mpi.MPI_Comm_split(world, colour, position.unwrap_or(0) as c_int, new));
            }
            let (count, ranks) = as_ints(members);
            let mut all = mpi.make(|new| mpi.MPI_Comm_group(world, new))?;
            let mut group = mpi.make(|new| mpi.MPI_Group_incl(all, count, ranks, new))?;
            let comm = mpi.make(|new| mpi.MPI_Comm_create(world, group, new))?;
            mpi.MPI_Group_free(&mut group)?;
            mpi.MPI_Group_free(&mut all)?;
            Ok(comm)
        }
    }

    fn create(&self, params: &Params, distinct: bool) -> Step<Option<Comm<'_>>> {
        let (mpi, members) = (self.mpi, params.member_ranks());
        let whole = params.ranks == self.size && params.members == Members::First;
        let uses_world = whole && (params.via == Via::Dup || (params.via == Via::Default && !distinct));
        let handle = if uses_world { mpi.constants.comm_world } else { self.subset(params, &members)? };
        let Some(rank) = members.iter().position(|&member| member == self.rank).map(|it| it as u32) else {
            return require(handle == mpi.constants.comm_null, || Breach::TeamForOutsider).map(|()| None);
        };
        let mut comm = Comm { world: self, handle };
        match params.via {
            // SAFETY: the communicator is alive.
            Via::Dup => comm = comm.derive(|old, new| unsafe { mpi.MPI_Comm_dup(old, new) })?,
            Via::Inter => comm = comm.join_halves(params, rank)?,
            _ => {}
        }
        if params.collective.is_neighbor() {
            comm = comm.with_topology(Neighbourhood { topology: params.topology, ranks: params.ranks }, rank)?;
        }
        comm.check_place(params, rank)?;
        if self.rank == 0 {
            let serving = (mpi.identity.product.serving)(&OwnMemory(mpi.library), comm.handle.0 as usize);
            self.serving.lock().unwrap_or_else(PoisonError::into_inner).extend(serving);
        }
        Ok(Some(comm))
    }
}

impl Session for World<'_> {
    fn team(&self, params: &Params, distinct: bool) -> Step<Option<Box<dyn Team + '_>>> {
        Ok(self.blocking(|| self.create(params, distinct))?.map(|comm| Box::new(comm) as Box<dyn Team>))
    }

    fn progress(&self) {
        let (constants, mut found) = (&self.mpi.constants, 0);
        // SAFETY: a probe changes nothing, and takes a place for one int.
        let probed = unsafe {
            self.mpi.MPI_Iprobe(constants.any_source, 0, constants.comm_world, &mut found, constants.no_status())
        };
        if let Err(halt) = probed {
            self.progress_error.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(halt);
        }
    }

    fn check_progress(&self) -> Step {
        self.progress_error.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }
}

impl Comm<'_> {
    /// Replaces this communicator by the one that `construct` makes from it.
    fn derive(self, construct: impl FnOnce(sys::Comm, *mut sys::Comm) -> Step) -> Step<Self> {
        let handle = self.world.mpi.make(|new| construct(self.handle, new))?;
        self.free().map(|()| Comm { handle, ..self })
    }

    fn free(&self) -> Step {
        let (mpi, mut handle) = (self.world.mpi, self.handle);
        // SAFETY: the callers give up the handle.
        if handle == mpi.constants.comm_world { Ok(()) } else { unsafe { mpi.MPI_Comm_free(&mut handle) } }
    }

    fn join_halves(self, params: &Params, rank: u32) -> Step<Self> {
        let (mpi, whole, own) = (self.world.mpi, self.handle, Plan::group(params, rank));
        let other_leader = if own.start == 0 { own.end as c_int } else { 0 };
        // SAFETY: the communicators are alive.
        let inter = unsafe {
            let handle = mpi.make(|new| mpi.MPI_Comm_split(whole, own.start as c_int, 0, new))?;
            Comm { handle, ..self }
                .derive(|half, new| mpi.MPI_Intercomm_create(half, 0, whole, other_leader, 1, new))?
        };
        self.free().map(|()| inter)
    }

    fn with_topology(self, neighbourhood: Neighbourhood, rank: u32) -> Step<Self> {
        let mpi = self.world.mpi;
        let destinations = |rank| -> Vec<u32> { neighbourhood.destinations(rank).into_iter().flatten().collect() };
        if let Some((sizes, periodic)) = neighbourhood.cartesian() {
            let ((axes, sizes), periods) = (as_ints(&sizes), [c_int::from(periodic); 2]);
            // SAFETY: there are at most two axes.
            return self.derive(|old, new| unsafe { mpi.MPI_Cart_create(old, axes, sizes, periods.as_ptr(), 0, new) });
        }
        if neighbourhood.topology == Topology::Graph {
            let (mut ends, mut edges) = (Vec::new(), Vec::new());
            for rank in 0..neighbourhood.ranks {
                edges.extend(destinations(rank));
                ends.push(edges.len() as u32);
            }
            let ((nodes, ends), (_, edges)) = (as_ints(&ends), as_ints(&edges));
            // SAFETY: the last of the ends is the number of edges.
            return self.derive(|old, new| unsafe { mpi.MPI_Graph_create(old, nodes, ends, edges, 0, new) });
        }
        let sources: Vec<u32> = neighbourhood.sources(rank).into_iter().flatten().map(|(sender, _)| sender).collect();
        let (destinations, ones) = (destinations(rank), vec![1; neighbourhood.ranks as usize]);
        let ((ins, from), (outs, to), weights) = (as_ints(&sources), as_ints(&destinations), ones.as_ptr());
        // SAFETY: no rank has more edges than there are ranks.
        self.derive(|old, new| unsafe {
            mpi.MPI_Dist_graph_create_adjacent(
                old,
                ins,
                from,
                weights,
                outs,
                to,
                weights,
                mpi.constants.info_null,
                0,
                new,
            )
        })
    }

    fn check_place(&self, params: &Params, rank: u32) -> Step {
        let (place, group) = (self.world.mpi.place_in(self.handle)?, Plan::group(params, rank));
        let (actual, expected) = ((place.0.into(), place.1.into()), ((rank - group.start).into(), group.len() as i64));
        require(actual == expected, || Breach::Place { actual, expected })
    }
}

impl Team for Comm<'_> {
    fn prepare<'a>(&'a self, call: Call<'a>) -> Step<Box<dyn Request + 'a>> {
        Ok(Box::new(MpiRequest::new(self, call)?))
    }

    fn progress(&self) {
        self.world.progress();
    }

    fn is_thread_safe(&self) -> bool {
        let Comm { world: World { mpi, rank, size, granted, serving, progress_error, owner_thread: _ }, handle } = self;
        is_sync((mpi, rank, size, granted, serving, progress_error, handle));
        *granted == Some(ThreadMode::Multiple)
    }

    fn may_refuse_alone(&self) -> bool {
        false
    }

    fn destroy(self: Box<Self>) -> Step {
        self.world.blocking(|| self.free())
    }
}
