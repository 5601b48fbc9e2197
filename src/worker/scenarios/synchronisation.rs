//! Barrier, fanin and fanout: no rank may leave before the ranks that it waits for have entered.
//!
//! One rank comes late, and takes a ticket just before it enters. The others take one as they leave. Tickets come
//! from one counter, so the verdict rests on no clock, and a slow machine can hide a fault but never invent one.

use std::time::Instant;

use crate::backend::Team;
use crate::case::{Collective, Form, Params};
use crate::evidence::{Breach, Observation, Step};
use crate::worker::phase::Phase;
use crate::worker::rank::{Peers, Rank};
use crate::worker::trial::{LATENESS, Trial};

/// Of a larger team, only this many ranks take a turn at being late.
const TURNS: u32 = 8;

pub fn run(rank: &Rank, peers: &Peers, params: &Params, trial: &Trial, team: &dyn Team) -> Step {
    let Params { collective, ranks, root, .. } = *params;
    let progress = || team.progress();
    let turns = if collective == Collective::Fanout { 1 } else { ranks.min(TURNS) };
    let mut kept = None;
    for round in 0..params.rounds().max(turns) {
        let late = if collective == Collective::Fanout { root } else { (ranks - 1) - round % turns * ranks / turns };
        Phase::Prepare.enter();
        let mut request = kept.take().map_or_else(|| team.prepare(trial.call()), Ok)?;
        peers.gather(&[], &progress);
        let mut ticket = 0;
        if peers.position == late && ranks > 1 {
            let began = Instant::now();
            while began.elapsed() < LATENESS {
                progress();
                std::thread::yield_now();
            }
            ticket = rank.link.ticket(&progress);
        }
        Phase::Post.enter();
        request.start()?;
        Phase::Wait.enter();
        request.wait()?;
        if peers.position != late {
            ticket = rank.link.ticket(&progress);
        }
        let entered = peers.gather(&ticket.to_be_bytes(), &progress).swap_remove(late as usize);
        // A rank of an intercommunicator waits only for the other group.
        let same_group =
            crate::oracle::Plan::group(params, late).contains(&peers.position) && params.via == crate::case::Via::Inter;
        let must_wait = (collective != Collective::Fanin || peers.position == root) && !same_group;
        if must_wait && ticket.to_be_bytes()[..] < entered[..] {
            rank.witness.tell(Observation::Breach(Breach::LeftEarly { team_rank: peers.position, collective, late }));
        }
        if params.form == Form::Persistent { kept = Some(request) } else { request.finish()? }
    }
    kept.map_or(Ok(()), |request| request.finish())
}
