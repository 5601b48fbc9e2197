//! Scenarios on teams, the same for UCC and MPI.

use std::io;
use std::sync::Arc;
use std::thread::ScopedJoinHandle;

use super::{misplaced, synchronisation};
use crate::backend::{Session, SharedTeam, Team};
use crate::case::{Kind, Members, Params, Topology, Via};
use crate::evidence::{Halt, Observation, Skip, Step};
use crate::protocol::Task;
use crate::worker::phase::{self, Phase};
use crate::worker::rank::{Peers, Rank};
use crate::worker::trial::{Bench, Exchange, Trial};

/// Teams outlive their case, since some defects need a team with a history. Libraries limit how many may be alive.
const KEPT_TEAMS: usize = 64;

type TeamKey = (u32, Members, Via, Option<Topology>);
type Teams<'s> = Vec<Box<dyn Team + 's>>;

pub struct TeamScenarios<'s> {
    rank: &'s Rank<'s>,
    session: &'s dyn Session,
    kept: Vec<(TeamKey, Option<Box<dyn Team + 's>>)>,
}

fn destroy<'s>(teams: impl IntoIterator<Item = Box<dyn Team + 's>>) -> Step {
    Phase::Destroy.enter();
    teams.into_iter().try_for_each(|team| team.destroy())
}

impl<'s> TeamScenarios<'s> {
    /// Makes the world's team, without which the library does not count as started.
    pub fn start(rank: &'s Rank, session: &'s dyn Session) -> Step<Self> {
        let mut scenarios = TeamScenarios { rank, session, kept: Vec::new() };
        scenarios.keep(&whole_world(rank)).map(|_| scenarios)
    }

    pub fn stop(mut self) -> Step {
        self.destroy_kept()
    }

    fn destroy_kept(&mut self) -> Step {
        self.rank.everyone().gather(&[], &|| self.session.progress());
        destroy(self.kept.drain(..).filter_map(|(_, team)| team))
    }

    /// The index of the kept team for `params`. Every rank of the world calls this.
    fn keep(&mut self, params: &Params) -> Step<usize> {
        let key =
            (params.ranks, params.members, params.via, params.collective.is_neighbor().then_some(params.topology));
        if let Some(index) = self.kept.iter().position(|(kept, _)| *kept == key) {
            return Ok(index);
        }
        if self.kept.len() == KEPT_TEAMS {
            self.destroy_kept()?;
        }
        Phase::CreateTeam.enter();
        self.kept.push((key, self.session.team(params, false)?));
        Ok(self.kept.len() - 1)
    }

    /// Empty on a rank that is no member.
    fn create(&self, params: &Params, count: usize) -> Step<Teams<'s>> {
        let create = |_| {
            Phase::CreateTeam.enter();
            self.session.team(params, true).transpose()
        };
        (0..count).filter_map(create).collect()
    }

    fn trials<'t>(&'t self, task: &'t Task, peers: &Peers, count: usize) -> Step<Vec<Trial<'t>>> {
        let trial = |slot| {
            let mut trial = self.rank.bench.trial(&task.params, task.salt, peers.position, slot)?;
            trial.active_set = task.kind == Kind::ActiveSet;
            Ok(trial)
        };
        let trials = (0..count).map(trial).collect();
        self.rank.bench.pool.trim();
        trials
    }

    pub fn run(&mut self, task: &Task) -> Step {
        let params = &task.params;
        match task.kind {
            Kind::StackStart | Kind::StackTeardown | Kind::StackLoad => Ok(()),
            Kind::Collective => self.collective(task, params, params.member_ranks()),
            Kind::ActiveSet => {
                self.collective(task, &whole_world(self.rank), params.active_set().map(|rank| rank as u32).collect())
            }
            Kind::TeamLifecycle | Kind::CrossedOrder | Kind::ConcurrentTeams => self.on_fresh_teams(task),
            other => Err(misplaced(other)),
        }
    }

    fn collective(&mut self, task: &Task, team_params: &Params, members: Vec<u32>) -> Step {
        let (params, index) = (&task.params, self.keep(team_params)?);
        let (Some(peers), Some(team)) = (self.rank.among(members), self.kept[index].1.as_deref()) else {
            return Ok(());
        };
        let verdict = self.trials(task, &peers, params.in_flight as usize).and_then(|trials| match &trials[..] {
            [trial] if !params.collective.carries_data() => {
                synchronisation::run(self.rank, &peers, params, trial, team)
            }
            _ => Exchange::new(params, trials.iter().map(|trial| (trial, team)).collect(), Some(&peers)).run(),
        });
        if peers.out_of_step.get() && task.kind == Kind::Collective {
            Phase::Destroy.enter();
            destroy(self.kept[index].1.take())?;
            self.kept[index].1 = self.session.team(team_params, false)?;
        }
        verdict
    }

    fn on_fresh_teams(&self, task: &Task) -> Step {
        let params = &task.params;
        let mut teams = self.create(params, params.teams as usize)?;
        let peers = self.rank.among(params.member_ranks());
        let trials = peers.as_ref().map_or(Ok(Vec::new()), |peers| self.trials(task, peers, teams.len()))?;
        let verdict = match (task.kind, &peers) {
            (Kind::TeamLifecycle, _) => self.replace_under_traffic(params, &mut teams, &trials, peers.as_ref()),
            (_, None) => Ok(()),
            (Kind::CrossedOrder, Some(peers)) => {
                let pairs = trials.iter().zip(teams.iter().map(Box::as_ref)).collect();
                Exchange { backwards: peers.position % 2 == 1, ..Exchange::new(params, pairs, Some(peers)) }.run()
            }
            (_, Some(peers)) => self.on_threads(task, &teams, peers.position),
        };
        if let Err(Halt::Fail(_)) = verdict {
            return verdict;
        }
        self.rank.everyone().gather(&[], &|| self.session.progress());
        destroy(teams).and(verdict)
    }

    /// Uses every team. Then, `repeat` times, replaces half of them while the first is busy, and uses them all again.
    fn replace_under_traffic(
        &self,
        params: &Params,
        teams: &mut Teams<'s>,
        trials: &[Trial],
        peers: Option<&Peers>,
    ) -> Step {
        let once = Params { repeat: 1, ..*params };
        let use_all = |teams: &Teams| {
            trials
                .iter()
                .zip(teams)
                .try_for_each(|(trial, team)| Exchange::new(&once, vec![(trial, &**team)], peers).run())
        };
        use_all(teams)?;
        for _ in 0..params.repeat {
            let mut replaced = teams.split_off(teams.len().div_ceil(2));
            let (busy, mut first_round) = (trials.iter().zip(teams.iter().map(Box::as_ref)).take(1).collect(), true);
            Exchange::new(&once, busy, peers).run_with(&mut || {
                if std::mem::take(&mut first_round) {
                    destroy(replaced.drain(..))?;
                    replaced = self.create(params, params.teams as usize / 2)?;
                }
                Ok(())
            })?;
            teams.append(&mut replaced);
            use_all(teams)?;
        }
        Ok(())
    }

    /// A thread for each team, all at once.
    fn on_threads(&self, task: &Task, teams: &Teams, position: u32) -> Step {
        let shared: Option<Vec<_>> = teams.iter().map(|team| SharedTeam::new(&**team)).collect();
        on_threads(
            self.rank,
            task,
            position,
            shared.ok_or(Halt::not_offered("the library does not grant the thread mode MULTIPLE"))?,
        )
    }
}

pub fn whole_world(rank: &Rank) -> Params {
    Params { ranks: rank.setup.world, world: rank.setup.world, ..Params::DEFAULT }
}

/// Runs the task's collective on each team, each from a new thread.
pub fn on_threads(rank: &Rank, task: &Task, position: u32, teams: Vec<SharedTeam>) -> Step {
    let (index, setup, witness) = (rank.index, rank.setup, &rank.witness);
    let work = |slot, team: SharedTeam| {
        phase::adopt(index);
        let bench = Bench::new(setup, Arc::clone(witness));
        let trial = bench.trial(&task.params, task.salt, position, slot)?;
        let ended = Exchange::new(&task.params, vec![(&trial, team.get())], None).run();
        // The other threads may now wait for ever.
        if let Err(Halt::Fail(what)) = &ended {
            witness.tell(what.clone());
        }
        ended
    };
    let verdict = std::thread::scope(|scope| {
        let spawn = |(slot, team)| std::thread::Builder::new().spawn_scoped(scope, move || work(slot, team));
        let threads: Vec<_> = teams.into_iter().enumerate().map(spawn).collect();
        threads.into_iter().map(join).reduce(|all, ended| witness.both(all, ended)).unwrap_or(Ok(()))
    });
    phase::adopt(index);
    verdict
}

fn join(thread: io::Result<ScopedJoinHandle<Step>>) -> Step {
    let thread = thread.map_err(|error| Halt::Skip(Skip::Limit(format!("cannot start a thread: {error}"))))?;
    thread.join().unwrap_or_else(|_| Err(Observation::Panic { text: "a thread of a case panicked".into() }.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_that_panics_fails_and_only_one_that_cannot_start_skips() {
        let panicked = std::thread::scope(|scope| join(Ok(scope.spawn(|| panic!("on purpose")))));
        assert!(matches!(panicked, Err(Halt::Fail(Observation::Panic { .. }))));
        assert!(matches!(join(Err(io::ErrorKind::WouldBlock.into())), Err(Halt::Skip(Skip::Limit(_)))));
    }
}
