//! The job of UCX alone. A session has one worker on each rank, and a bare job makes them anew for each program.

use std::rc::Rc;

use super::misplaced;
use crate::backend::ucp::{Context, Endpoint, Ucp, Worker};
use crate::case::*;
use crate::evidence::{Breach, Halt, Observation, Step, require};
use crate::program::ucp::{self, Script};
use crate::protocol::{Purpose, Task};
use crate::worker::exchange::{Endpoints, perform, tell_complaints};
use crate::worker::phase::Phase;
use crate::worker::rank::Rank;

/// These are part of libuct itself. Any other needs a plugin and perhaps hardware.
const BUILT_IN_TRANSPORTS: [&str; 4] = ["self", "posix", "sysv", "tcp"];

pub fn serve(rank: &Rank, ucp: &Ucp) -> Step {
    let Purpose::Session(mode) = rank.setup.purpose else {
        return rank.serve(&|| (), |task| on_own_workers(rank, ucp, task));
    };
    let context = context_with(ucp, &Script::default().features(), rank.setup.transport)?;
    let worker = context.create_worker(mode)?;
    with_endpoints(rank, &worker, |endpoints| {
        rank.serve(&|| worker.progress(), |task| {
            let script = script_of(task)?;
            let round = |round, is_timed| perform(rank, &worker, endpoints, &script, task.salt, round, is_timed);
            (0..task.params.repeat).try_for_each(|it| round(it, false))?;
            rank.setup.timing.map_or(Ok(()), |_| round(task.params.repeat, true))
        })
    })?;
    worker.destroy();
    context.destroy();
    tell_complaints(rank, &Script::default());
    Ok(())
}

fn script_of(task: &Task) -> Step<Rc<Script>> {
    ucp::script(task.kind, &task.params).map_err(|objection| Observation::Panic { text: objection.into() }.into())
}

fn context_with<'u>(ucp: &'u Ucp, features: &[&str], transport: Label) -> Step<Context<'u>> {
    let context = ucp.init(features);
    let has = |context: &Context| context.transports().iter().any(|it| it.starts_with(transport.as_str()));
    match context {
        _ if !transport.is_set() || context.as_ref().is_ok_and(has) => context,
        _ if BUILT_IN_TRANSPORTS.contains(&transport.as_str()) => {
            Err(Observation::Installation { account: format!("UCX lacks its built-in transport {transport}") }.into())
        }
        _ => Err(Halt::not_offered(format!("the transport {transport} is not present"))),
    }
}

/// Runs `body` with endpoints to every rank that a program can name, and to the neighbours round a larger ring.
fn with_endpoints<'w>(rank: &Rank, worker: &'w Worker, body: impl FnOnce(&Endpoints<'w>) -> Step) -> Step {
    let (peers, progress, world) = (rank.everyone(), || worker.progress(), rank.setup.spread.world);
    let addresses = peers.gather(&worker.address()?, &progress);
    let is_needed = |peer: &u32| world <= ucp::MAX_RANKS || [1, world - 1].contains(&peer.abs_diff(rank.index));
    let connect = |peer| Ok((peer, worker.connect(&addresses[peer as usize], false)?));
    let endpoints = (0..world).filter(is_needed).map(connect).collect::<Step<Endpoints>>()?;
    // A case then finds the connections up whether or not it is the job's first.
    endpoints.values().try_for_each(Endpoint::flush)?;
    peers.gather(&[], &progress);
    body(&endpoints)?;
    peers.gather(&[], &progress);
    Phase::Destroy.enter();
    endpoints.into_values().try_for_each(Endpoint::close)?;
    peers.gather(&[], &progress);
    Ok(())
}

fn on_own_workers(rank: &Rank, ucp: &Ucp, task: &Task) -> Step {
    let script = script_of(task)?;
    let mode = script.thread_mode();
    if mode == ThreadMode::Multiple && !ucp.is_multithreaded() {
        return Err(Halt::not_offered("UCX is built without multithreading"));
    }
    for round in 0..task.params.repeat {
        Phase::CreateContext.enter();
        let context = context_with(ucp, &script.features(), rank.setup.transport)?;
        match (task.kind, context.create_worker(mode)) {
            // Any status will do, so long as the library lives to return it.
            (Kind::WorkerFailure, worker) => worker.into_iter().for_each(Worker::destroy),
            (Kind::UcpLifecycle | Kind::Program, worker) => {
                let worker = worker?;
                let granted = worker.granted_mode()?;
                require(granted >= Some(mode), || Breach::ThreadModeDenied { asked: mode, granted })?;
                perform(rank, &worker, &Endpoints::new(), &script, task.salt, round, false)?;
                worker.destroy();
            }
            (other, _) => return Err(misplaced(other)),
        }
        context.destroy();
        tell_complaints(rank, &script);
    }
    Ok(())
}
