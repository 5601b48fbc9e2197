//! The job of an MPI library.

use super::nodes::require_placement;
use super::teams::TeamScenarios;
use crate::backend::Session;
use crate::backend::mpi::{Mpi, World};
use crate::case::{Kind, ThreadMode};
use crate::evidence::{Breach, Halt, Names, Observation, Parts, Step, require};
use crate::protocol::{Purpose, Reply};
use crate::worker::load;
use crate::worker::phase::Phase;
use crate::worker::rank::Rank;
use crate::worker::usage::TELLING_BYTES;

pub fn serve(rank: &Rank, mpi: &Mpi) -> Step {
    let Purpose::Session(mode) = rank.setup.purpose else { return Err(super::misplaced(Kind::StackStart)) };
    let world = World::init(mpi, mode)?;
    let worker_mode = load::take_worker_mode();
    require((world.rank, world.size) == (rank.index, rank.setup.spread.world), || Observation::Installation {
        account: format!(
            "the launcher started {} processes, but MPI_COMM_WORLD has {}: the launcher belongs to another MPI; \
             give this library's own with --mpiexec",
            rank.setup.spread.world, world.size
        ),
    })?;
    if rank.setup.spread.nodes > 1 {
        let seen = world.host_mates()?;
        if !(mpi.identity.isolates_ranks() && seen == [rank.index]) {
            require_placement(rank, seen)?;
        }
    }
    if !rank.setup.required.is_empty() || rank.setup.spread.nodes > 1 {
        prove_transport(rank, &world)?;
    }
    let mut teams = TeamScenarios::start(rank, &world)?;
    rank.serve(&|| world.progress(), |task| {
        let ended = match task.kind {
            Kind::ThreadLevel => thread_level(&world, mode, worker_mode),
            _ => teams.run(task),
        };
        let collectives = world.take_serving_components();
        if !collectives.is_empty() {
            rank.link.send(&Reply::Used(Parts { collectives, ..Parts::default() }));
        }
        rank.witness.both(ended, world.check_progress())
    })?;
    teams.stop()?;
    world.check_progress()?;
    Phase::Stop.enter();
    world.finalize()
}

/// A library may pass over a setting in silence, so each rank sends a message and looks how it went.
fn prove_transport(rank: &Rank, world: &World) -> Step {
    rank.watch_usage();
    rank.everyone().gather(&[], &|| world.progress());
    Phase::Start.enter();
    let (spread, back) = (rank.setup.spread, world.size - 1);
    world.pass_round(2 * TELLING_BYTES, 1)?;
    if spread.nodes > 1 {
        // A rank at the edge of its node has then both sent and received across it. The others have nothing to show.
        world.pass_round(2 * TELLING_BYTES, back)?;
        if [1, back].iter().all(|step| spread.neighbours(rank.index).contains(&((rank.index + step) % world.size))) {
            return Ok(());
        }
        require(!rank.setup.over_tcp || rank.has_received_over_tcp(), || Breach::NodeBypassed)?;
    }
    let used = Parts { plugins: Names::new(), ..rank.used() };
    rank.link.send(&Reply::Used(used.clone()));
    let asked = rank.setup.transport.to_string();
    require(rank.setup.required.without(&used).is_empty(), || Breach::TransportUnused { asked, used: Box::new(used) })
}

fn thread_level(world: &World, asked: ThreadMode, worker_mode: Option<ThreadMode>) -> Step {
    let (queried, is_main) = world.thread_state()?;
    let granted = world.granted.ok_or(Breach::ThreadModeDenied { asked, granted: None })?;
    require(queried == Some(granted), || Breach::ThreadModeChanged { granted, queried })?;
    require(is_main, || Breach::MainThreadDenied)?;
    let worker = ThreadMode::Single;
    require(granted < ThreadMode::Serialized || worker_mode != Some(worker), || Observation::WorkerMode {
        granted,
        worker,
    })?;
    // The standard lets a library grant less than it is asked for.
    require(granted >= asked, || Halt::not_offered(format!("the library grants {granted} at most")))
}
