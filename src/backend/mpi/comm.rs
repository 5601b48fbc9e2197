//! A started MPI, and its communicators.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use super::request::MpiRequest;
use super::sys::Word;
use super::yielding::while_yielding;
use super::{Mpi, by_address, for_output};
use crate::backend::{Call, Request, Session, Team, is_sync};
use crate::case::{Members, Params, Product, ThreadMode, Topology, Via};
use crate::evidence::{Breach, Halt, Step, require};
use crate::oracle::{Neighbourhood, Plan};

pub struct World<'m> {
    pub(super) mpi: &'m Mpi,
    pub rank: u32,
    pub size: u32,
    pub granted: Option<ThreadMode>,
    /// Whether blocking calls need a timer to yield.
    spins: bool,
    progress_error: Mutex<Option<Halt>>,
    owner_thread: PhantomData<*const ()>,
}

pub struct Comm<'w> {
    pub(super) world: &'w World<'w>,
    pub(super) handle: Word,
}

impl<'m> World<'m> {
    pub fn init(mpi: &'m Mpi, mode: ThreadMode) -> Step<Self> {
        let world = mpi.constant("COMM_WORLD");
        // SAFETY: null is allowed for argc and argv, and the rest are predefined handles.
        let (granted, rank, size) = unsafe {
            let granted = mpi.call_for_int("MPI_Init_thread", &[0, 0, mpi.level(mode)])?;
            for comm in [world, mpi.constant("COMM_SELF")] {
                mpi.call("MPI_Comm_set_errhandler", &[comm, mpi.constant("ERRORS_RETURN")])?;
            }
            (granted, mpi.call_for_int("MPI_Comm_rank", &[world])?, mpi.call_for_int("MPI_Comm_size", &[world])?)
        };
        let spins = mpi.product == Product::Mpich;
        Ok(World {
            mpi,
            rank: rank as u32,
            size: size as u32,
            granted: mpi.mode(granted),
            spins,
            progress_error: Mutex::default(),
            owner_thread: PhantomData,
        })
    }

    /// What `MPI_Query_thread` and `MPI_Is_thread_main` say.
    pub fn thread_state(&self) -> Step<(Option<ThreadMode>, bool)> {
        // SAFETY: each takes a place for one int.
        unsafe {
            Ok((
                self.mpi.mode(self.mpi.call_for_int("MPI_Query_thread", &[])?),
                self.mpi.call_for_int("MPI_Is_thread_main", &[])? != 0,
            ))
        }
    }

    pub fn finalize(self) -> Step {
        // SAFETY: communicators borrow `self`, so none is in use.
        self.blocking(|| unsafe { self.mpi.call("MPI_Finalize", &[]) })
    }

    /// Runs a call that waits for other ranks.
    pub(super) fn blocking<T>(&self, call: impl FnOnce() -> T) -> T {
        if self.spins && self.size > 1 { while_yielding(call) } else { call() }
    }

    /// The members' communicator, by a split or from a group. Others get `MPI_COMM_NULL`.
    fn subset(&self, params: &Params, members: &[u32]) -> Step<Word> {
        let (mpi, world) = (self.mpi, self.mpi.constant("COMM_WORLD"));
        let position = members.iter().position(|&member| member == self.rank);
        // SAFETY: the handles are alive, and `members` holds as many distinct ranks as is said.
        unsafe {
            if params.via != Via::Create {
                let colour = position.map_or(mpi.constant("UNDEFINED"), |_| 7);
                return mpi.call_with_handle("MPI_Comm_split", &[world, colour, position.unwrap_or(0) as Word], 0);
            }
            let all = mpi.call_with_handle("MPI_Comm_group", &[world], 0)?;
            let group =
                mpi.call_with_handle("MPI_Group_incl", &[all, members.len() as Word, by_address(members)], 0)?;
            let comm = mpi.call_with_handle("MPI_Comm_create", &[world, group], 0)?;
            mpi.call_with_handle("MPI_Group_free", &[], group)?;
            mpi.call_with_handle("MPI_Group_free", &[], all)?;
            Ok(comm)
        }
    }

    fn create(&self, params: &Params, distinct: bool) -> Step<Option<Comm<'_>>> {
        let members = params.member_ranks();
        let whole = params.ranks == self.size && params.members == Members::First;
        let uses_world = whole && (params.via == Via::Dup || (params.via == Via::Default && !distinct));
        let handle = if uses_world { self.mpi.constant("COMM_WORLD") } else { self.subset(params, &members)? };
        let Some(rank) = members.iter().position(|&member| member == self.rank).map(|it| it as u32) else {
            let null = handle == self.mpi.constant("COMM_NULL");
            return require(null, || Breach::TeamForOutsider).map(|()| None);
        };
        let mut comm = Comm { world: self, handle };
        match params.via {
            Via::Dup => comm = comm.derive("MPI_Comm_dup", &[])?,
            Via::Inter => comm = comm.join_halves(params, rank)?,
            _ => {}
        }
        if params.collective.is_neighbor() {
            comm = comm.with_topology(Neighbourhood { topology: params.topology, ranks: params.ranks }, rank)?;
        }
        comm.check_place(params, rank).map(|()| Some(comm))
    }
}

impl Session for World<'_> {
    fn team(&self, params: &Params, distinct: bool) -> Step<Option<Box<dyn Team + '_>>> {
        Ok(self.blocking(|| self.create(params, distinct))?.map(|comm| Box::new(comm) as Box<dyn Team>))
    }

    fn progress(&self) {
        let (mpi, mut flag) = (self.mpi, 0);
        let arguments = [
            mpi.constant("ANY_SOURCE"),
            0,
            mpi.constant("COMM_WORLD"),
            for_output(&mut flag),
            mpi.constant("STATUS_IGNORE"),
        ];
        // SAFETY: a probe changes nothing, and takes a place for one int.
        if let Err(halt) = unsafe { mpi.call("MPI_Iprobe", &arguments) } {
            self.progress_error.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(halt);
        }
    }

    fn check_progress(&self) -> Step {
        self.progress_error.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }
}

impl Comm<'_> {
    /// Replaces this communicator by one that `function` makes from it. Each caller passes that function's arguments.
    fn derive(self, function: &str, arguments: &[Word]) -> Step<Self> {
        // SAFETY: the communicator is alive, and the callers below keep their arrays alive.
        let handle = unsafe { self.world.mpi.call_with_handle(function, &[&[self.handle], arguments].concat(), 0)? };
        self.free().map(|()| Comm { handle, ..self })
    }

    fn free(&self) -> Step {
        if self.handle == self.world.mpi.constant("COMM_WORLD") {
            return Ok(());
        }
        // SAFETY: both callers give up the handle.
        unsafe { self.world.mpi.call_with_handle("MPI_Comm_free", &[], self.handle) }.map(drop)
    }

    fn join_halves(self, params: &Params, rank: u32) -> Step<Self> {
        let own = Plan::group(params, rank);
        let other_leader = if own.start == 0 { own.end } else { 0 };
        // SAFETY: the communicator is alive.
        let half =
            unsafe { self.world.mpi.call_with_handle("MPI_Comm_split", &[self.handle, own.start as Word, 0], 0)? };
        let inter =
            Comm { handle: half, ..self }.derive("MPI_Intercomm_create", &[0, self.handle, other_leader as Word, 1])?;
        self.free().map(|()| inter)
    }

    fn with_topology(self, neighbourhood: Neighbourhood, rank: u32) -> Step<Self> {
        let destinations = |rank| -> Vec<u32> { neighbourhood.destinations(rank).into_iter().flatten().collect() };
        if let Some((sizes, periodic)) = neighbourhood.cartesian() {
            let periods = [c_int::from(periodic); 2];
            return self
                .derive("MPI_Cart_create", &[sizes.len() as Word, by_address(&sizes[..]), by_address(&periods), 0]);
        }
        if neighbourhood.topology == Topology::Graph {
            let (mut ends, mut edges) = (Vec::new(), Vec::new());
            for rank in 0..neighbourhood.ranks {
                edges.extend(destinations(rank));
                ends.push(edges.len() as c_int);
            }
            return self
                .derive("MPI_Graph_create", &[ends.len() as Word, by_address(&ends[..]), by_address(&edges[..]), 0]);
        }
        let sources: Vec<u32> = neighbourhood.sources(rank).into_iter().flatten().map(|(sender, _)| sender).collect();
        let (destinations, weights): (_, Vec<c_int>) = (destinations(rank), vec![1; neighbourhood.ranks as usize]);
        let edges = |peers: &[u32]| [peers.len() as Word, by_address(peers), by_address(&weights[..])];
        let arguments =
            [&edges(&sources)[..], &edges(&destinations), &[self.world.mpi.constant("INFO_NULL"), 0]].concat();
        self.derive("MPI_Dist_graph_create_adjacent", &arguments)
    }

    fn check_place(&self, params: &Params, rank: u32) -> Step {
        let (mpi, group) = (self.world.mpi, Plan::group(params, rank));
        // SAFETY: the communicator is alive.
        let place = unsafe {
            (mpi.call_for_int("MPI_Comm_rank", &[self.handle])?, mpi.call_for_int("MPI_Comm_size", &[self.handle])?)
        };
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
        let Comm { world: World { mpi, rank, size, granted, spins, progress_error, owner_thread: _ }, handle } = self;
        is_sync((mpi, rank, size, granted, spins, progress_error, handle));
        *granted == Some(ThreadMode::Multiple)
    }

    fn may_refuse_alone(&self) -> bool {
        false
    }

    fn destroy(self: Box<Self>) -> Step {
        self.world.blocking(|| self.free())
    }
}
