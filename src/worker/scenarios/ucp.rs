//! The job of UCX alone. Each rank sends to the next one round a ring.

use super::misplaced;
use crate::backend::ucp::{Context, Endpoint, Ucp, Worker};
use crate::case::*;
use crate::evidence::{Breach, Halt, Observation, Step, require};
use crate::oracle::Plan;
use crate::protocol::{Purpose, Task};
use crate::worker::phase::Phase;
use crate::worker::rank::Rank;
use crate::worker::trial::LATENESS;

/// These are part of libuct itself. Any other needs a plugin and perhaps hardware.
const BUILT_IN_TRANSPORTS: [&str; 4] = ["self", "posix", "sysv", "tcp"];

pub fn serve(rank: &Rank, ucp: &Ucp) -> Step {
    let Purpose::Session(mode) = rank.setup.purpose else {
        return rank.serve(&|| (), |task| lifecycle(rank, ucp, task));
    };
    let context = context_with(ucp, rank.setup.transport)?;
    let worker = context.create_worker(mode)?;
    with_ring(rank, &worker, |next, previous| {
        rank.serve(&|| worker.progress(), |task| match task.kind {
            Kind::Transfer => rank.witness.both(transfer(rank, task, next, previous), worker.check_inbox()),
            _ => Ok(()),
        })
    })?;
    worker.destroy()?;
    context.destroy();
    Ok(())
}

fn context_with(ucp: &Ucp, transport: Label) -> Step<Context<'_>> {
    let context = ucp.init();
    let has = |context: &Context| context.transports().iter().any(|it| it.starts_with(transport.as_str()));
    match context {
        _ if !transport.is_set() || context.as_ref().is_ok_and(has) => context,
        _ if BUILT_IN_TRANSPORTS.contains(&transport.as_str()) => {
            Err(Observation::Installation { account: format!("UCX lacks its built-in transport {transport}") }.into())
        }
        _ => Err(Halt::not_offered(format!("the transport {transport} is not present"))),
    }
}

/// Runs `body` with endpoints to the next rank and to the previous one.
fn with_ring(rank: &Rank, worker: &Worker, body: impl FnOnce(&Endpoint, &Endpoint) -> Step) -> Step {
    let (peers, progress) = (rank.everyone(), || worker.progress());
    let addresses = peers.gather(&worker.address()?, &progress);
    let neighbour = |step: usize| worker.connect(&addresses[(rank.index as usize + step) % addresses.len()]);
    let (next, previous) = (neighbour(1)?, neighbour(addresses.len() - 1)?);
    body(&next, &previous)?;
    peers.gather(&[], &progress);
    Phase::Destroy.enter();
    next.close()?;
    previous.close()?;
    peers.gather(&[], &progress);
    Ok(())
}

fn lifecycle(rank: &Rank, ucp: &Ucp, task: &Task) -> Step {
    let mode = task.params.thread_mode;
    if mode == ThreadMode::Multiple && !ucp.is_multithreaded() {
        return Err(Halt::not_offered("UCX is built without multithreading"));
    }
    let small = Task { params: Params { element: Element::Uint8, count: 100, repeat: 1, ..task.params }, ..*task };
    for _ in 0..task.params.repeat {
        Phase::CreateContext.enter();
        let context = ucp.init()?;
        match (task.kind, context.create_worker(mode)) {
            // Any status will do, so long as the library lives to return it.
            (Kind::WorkerFailure, worker) => worker.map_or(Ok(()), Worker::destroy)?,
            (Kind::UcpLifecycle, worker) => {
                let worker = worker?;
                let granted = worker.granted_mode()?;
                require(granted >= Some(mode), || Breach::ThreadModeDenied { asked: mode, granted })?;
                with_ring(rank, &worker, |next, previous| transfer(rank, &small, next, previous))?;
                worker.destroy()?;
            }
            (other, _) => return Err(misplaced(other)),
        }
        context.destroy();
    }
    Ok(())
}

fn transfer(rank: &Rank, task: &Task, next: &Endpoint, previous: &Endpoint) -> Step {
    // To the oracle, a ring is an allgather among neighbours on a directed cycle.
    let params = Params { collective: Collective::NeighborAllgather, topology: Topology::Cycle, ..task.params };
    let (worker, peers) = (next.worker, rank.everyone());
    let trial = rank.bench.trial(&params, &Plan::new(&params, Api::Ucp, rank.index), task.salt)?;
    rank.bench.pool.trim();
    let [Some(src), Some(dst)] = trial.addresses() else { return Err(misplaced(task.kind)) };
    let meet = |data: &[u8]| peers.gather(data, &|| worker.progress());
    for round in 0..params.repeat {
        trial.fill(0, round)?;
        let loans = trial.lend()?;
        Phase::Wait.enter();
        match params.transfer {
            Transfer::Tag => next.exchange_tagged(src, dst, || {
                let began = std::time::Instant::now();
                while params.late && began.elapsed() < LATENESS {
                    worker.progress();
                }
            })?,
            Transfer::Am => next.exchange_active(src, dst, || drop(meet(&[])))?,
            Transfer::Put | Transfer::Get => {
                let put = params.transfer == Transfer::Put;
                let window = worker.expose(if put { dst } else { src })?;
                let windows = meet(&window.description);
                let (endpoint, step, local) = if put { (next, 1, src) } else { (previous, windows.len() - 1, dst) };
                Phase::Wait.enter();
                endpoint.access(&windows[(rank.index as usize + step) % windows.len()], local, put)?;
                meet(&[]);
                window.close()?;
            }
        }
        drop(loans);
        trial.check(0, round)?;
    }
    Ok(())
}
