//! A started MPI.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use super::constants::STANDARD_FILE_NULL;
use super::sys::{Abi, Datatype, Errhandler};
use super::yielding::while_yielding;
use super::{Mpi, int_from, look_up};
use crate::calls::mpi::Constant;
use crate::case::{Element, ThreadMode};
use crate::evidence::{Halt, Names, Step};

pub struct World<'m> {
    pub(super) mpi: &'m Mpi,
    pub rank: u32,
    pub size: u32,
    pub granted: Option<ThreadMode>,
    pub(super) returning: Errhandler,
    /// The collective components that have served a team, as rank 0 sees them.
    pub(super) serving: Mutex<Names>,
    pub(super) progress_error: Mutex<Option<Halt>>,
    pub(super) owner_thread: PhantomData<*const ()>,
}

impl Mpi {
    /// Intel MPI's libmpi_abi swaps `MPI_ERRORS_RETURN` and `MPI_ERRORS_ABORT`. Files have the first by default, so in
    /// that ABI the library is asked which it is.
    fn returning_handler(&self) -> Step<Errhandler> {
        if self.identity.abi != Abi::Standard || self.calls.MPI_File_get_errhandler.is_none() {
            return Ok(self.handle(Constant::ErrorsReturn));
        }
        // SAFETY: the null file stands for the default.
        self.make(|handler| unsafe { self.MPI_File_get_errhandler(STANDARD_FILE_NULL, handler) })
    }
}

impl<'m> World<'m> {
    pub fn init(mpi: &'m Mpi, mode: ThreadMode) -> Step<Self> {
        // SAFETY: null is allowed for argc and argv.
        let granted = int_from(|it| unsafe { mpi.MPI_Init_thread(null_mut(), null_mut(), mpi.level(mode), it) })?;
        let (handler, world) = (mpi.returning_handler()?, mpi.handle(Constant::CommWorld));
        for comm in [world, mpi.handle(Constant::CommSelf)] {
            // SAFETY: the handles are predefined.
            unsafe { mpi.MPI_Comm_set_errhandler(comm, handler)? };
        }
        // SAFETY: each takes a place for one int.
        let (rank, size) =
            unsafe { (int_from(|it| mpi.MPI_Comm_rank(world, it))?, int_from(|it| mpi.MPI_Comm_size(world, it))?) };
        Ok(World {
            mpi,
            rank: rank as u32,
            size: size as u32,
            granted: mpi.mode(granted),
            returning: handler,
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

    /// The ranks with which this one can share memory, as the library sees it. Every rank has to ask.
    pub fn host_mates(&self) -> Step<Vec<u32>> {
        let mpi = self.mpi;
        let (world, kind) = (mpi.handle(Constant::CommWorld), mpi.number(Constant::CommTypeShared));
        // SAFETY: both arrays have `size` entries, and each new handle is freed after its use.
        self.blocking(|| unsafe {
            let mut host =
                mpi.make(|new| mpi.MPI_Comm_split_type(world, kind, 0, mpi.handle(Constant::InfoNull), new))?;
            let size = int_from(|size| mpi.MPI_Comm_size(host, size))?.clamp(0, self.size as c_int);
            let group = |comm| mpi.make(|new| mpi.MPI_Comm_group(comm, new));
            let (mut own, mut all, places) = (group(host)?, group(world)?, Vec::from_iter(0..size));
            let mut ranks = places.clone();
            mpi.MPI_Group_translate_ranks(own, size, places.as_ptr(), all, ranks.as_mut_ptr())?;
            mpi.MPI_Group_free(&mut own)?;
            mpi.MPI_Group_free(&mut all)?;
            mpi.MPI_Comm_free(&mut host).map(|()| ranks.into_iter().map(|it| it as u32).collect())
        })
    }

    /// Each rank sends this many bytes to the one that is `step` further on.
    pub fn pass_round(&self, bytes: usize, step: u32) -> Step {
        let (mpi, sent, mut received) = (self.mpi, vec![0u8; bytes], vec![0u8; bytes]);
        let (byte, count) = (Datatype(look_up(&mpi.datatypes, Element::Byte)?), bytes as c_int);
        let [next, previous] = [step, self.size - step].map(|step| ((self.rank + step) % self.size) as c_int);
        let (from, into) = (sent.as_ptr().cast(), received.as_mut_ptr().cast());
        let (world, status) = (mpi.handle(Constant::CommWorld), mpi.no_status());
        // SAFETY: both buffers have `count` bytes.
        self.blocking(|| unsafe {
            mpi.MPI_Sendrecv(from, count, byte, next, 1, into, count, byte, previous, 1, world, status)
        })
    }

    pub fn take_serving_components(&self) -> Names {
        std::mem::take(&mut self.serving.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn finalize(self) -> Step {
        // SAFETY: a frame borrows `self`, so no script is running.
        self.blocking(|| unsafe { self.mpi.MPI_Finalize() })
    }

    /// Runs a call that waits for other ranks.
    pub(super) fn blocking<T>(&self, call: impl FnOnce() -> T) -> T {
        if self.mpi.identity.product.spins && self.size > 1 { while_yielding(call) } else { call() }
    }
}
