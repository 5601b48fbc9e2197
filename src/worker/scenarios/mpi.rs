//! The job of an MPI library.

use super::teams::TeamScenarios;
use crate::backend::Session;
use crate::backend::mpi::{Mpi, World};
use crate::case::{FailureKind, Kind, Step, ThreadMode};
use crate::protocol::Purpose;
use crate::worker::load::Loaded;
use crate::worker::phase::Phase;
use crate::worker::rank::Rank;

pub fn serve(rank: &Rank, loaded: &Loaded, mpi: &Mpi) -> Step {
    let Purpose::Session(mode) = rank.setup.purpose else { return Err(super::misplaced(Kind::StackStart)) };
    let world = World::init(mpi, mode)?;
    let worker_mode = loaded.monitor.take_mode();
    FailureKind::Load.unless((world.rank, world.size) == (rank.index, rank.setup.world), || {
        format!(
            "the launcher started {} processes, but MPI_COMM_WORLD has {}: the launcher belongs to another MPI; \
             give this library's own with --mpiexec",
            rank.setup.world, world.size
        )
    })?;
    let mut teams = TeamScenarios::start(rank, &world)?;
    rank.serve(loaded, &|| world.progress(), |task| match task.kind {
        Kind::ThreadLevel => thread_level(&world, mode, worker_mode),
        _ => teams.run(task),
    })?;
    teams.stop()?;
    Phase::Stop.enter();
    world.finalize()
}

fn thread_level(world: &World, requested: ThreadMode, worker_mode: Option<ThreadMode>) -> Step {
    let (queried, is_main) = world.thread_state()?;
    let granted = world
        .granted
        .ok_or_else(|| FailureKind::Contract.halt("MPI_Init_thread granted a level that does not exist"))?;
    FailureKind::Contract.unless(queried == Some(granted), || {
        format!("MPI_Init_thread granted {granted}, but MPI_Query_thread says {queried:?}")
    })?;
    FailureKind::Contract
        .unless(is_main, || "MPI_Is_thread_main denies the thread that called MPI_Init_thread".into())?;
    FailureKind::OwnerThread
        .unless(granted < ThreadMode::Serialized || worker_mode != Some(ThreadMode::Single), || {
            format!("MPI granted {granted}, but the UCX worker beneath it is single")
        })?;
    // The standard lets a library grant less than it is asked for.
    if granted < requested {
        Err(crate::case::Halt::Skip(format!("the library grants {granted} at most")))
    } else {
        Ok(())
    }
}
