//! The programs that run in a job's one session, the same for UCC and MPI.

use std::io;
use std::sync::Arc;
use std::thread::ScopedJoinHandle;

use crate::backend::{Session, SharedSession};
use crate::calls::Script;
use crate::case::Kind;
use crate::evidence::{Halt, Observation, Skip, Step};
use crate::program::{self, Program, TeamName};
use crate::protocol::Task;
use crate::worker::machine::{Home, Machine, Part};
use crate::worker::phase;
use crate::worker::rank::Rank;
use crate::worker::trial::Bench;

/// Libraries limit how many teams may be alive.
const KEPT_TEAMS: usize = 64;

pub struct TeamScenarios<'s> {
    rank: &'s Rank<'s>,
    session: &'s dyn Session,
    /// By the steps that made each.
    kept: Vec<(Vec<program::Step>, Home)>,
}

impl<'s> TeamScenarios<'s> {
    /// Makes the world's team, without which the library does not count as started.
    pub fn start(rank: &'s Rank, session: &'s dyn Session) -> Step<Self> {
        let mut scenarios = TeamScenarios { rank, session, kept: Vec::new() };
        scenarios.keep(&Program::on_world(rank.setup.api, rank.setup.spread)).map(|_| scenarios)
    }

    pub fn stop(mut self) -> Step {
        self.free_kept()
    }

    fn free_kept(&mut self) -> Step {
        self.rank.everyone().gather(&[], &|| self.session.progress());
        self.kept.drain(..).try_for_each(|(_, home)| home.free(self.rank, self.session))
    }

    /// The index of the program's home team. Every rank of the world calls this.
    fn keep(&mut self, program: &Program) -> Step<usize> {
        if let Some(index) = self.kept.iter().position(|(steps, _)| *steps == program.lasting) {
            return Ok(index);
        }
        if self.kept.len() == KEPT_TEAMS {
            self.free_kept()?;
        }
        self.kept.push((program.lasting.clone(), Home::make(self.rank, self.session, program)?));
        Ok(self.kept.len() - 1)
    }

    pub fn run(&mut self, task: &Task) -> Step {
        if matches!(task.kind, Kind::StackStart | Kind::StackTeardown | Kind::StackLoad) {
            return Ok(());
        }
        let program = Program::of(self.rank.setup.api, task.kind, &task.params)?;
        let (index, script) = (self.keep(&program)?, Script::of(&program, self.rank.index)?);
        self.rank.idle.set(script.loads.is_empty() && task.kind != Kind::ConcurrentTeams);
        let part = Part::new(&self.rank.bench, &script, task.salt)?;
        let mut machine = Machine::new(&part, self.session, Some(&self.rank.link), self.kept[index].1);
        machine.timed = self.rank.setup.timing.map(|_| (self.rank, &task.params));
        let verdict = machine.run(|machine| match task.kind {
            Kind::ConcurrentTeams if task.params.member_ranks().contains(&self.rank.index) => {
                let teams = Vec::from_iter((1..=task.params.teams).map(|it| machine.team(TeamName::Made(it))));
                on_threads(self.rank, task, SharedSession::new(self.session), &teams)
            }
            _ => Ok(()),
        });
        if machine.is_out_of_step && task.kind == Kind::Collective {
            self.kept[index].1.free(self.rank, self.session)?;
            self.kept[index].1 = Home::make(self.rank, self.session, &program)?;
        }
        verdict
    }
}

/// Runs the task's collective on each team, each from a new thread.
pub fn on_threads(rank: &Rank, task: &Task, session: Option<SharedSession>, teams: &[Home]) -> Step {
    let session = session.ok_or(Halt::not_offered("the library does not grant the thread mode MULTIPLE"))?;
    let (index, setup, witness) = (rank.index, rank.setup, &rank.witness);
    let work = |slot, team: Home, session: SharedSession| {
        phase::adopt(index);
        let (bench, program) =
            (Bench::new(setup, Arc::clone(witness)), Program::of_thread(setup.api, &task.params, slot));
        let script = Script::of(&program, index)?;
        let part = Part::new(&bench, &script, task.salt)?;
        let ended = Machine::new(&part, session.get(), None, team.named(program.home)).run(|_| Ok(()));
        // The other threads may now wait for ever.
        if let Err(Halt::Fail(what)) = &ended {
            witness.tell(what.clone());
        }
        ended
    };
    let verdict = std::thread::scope(|scope| {
        let spawn = |(slot, &team)| std::thread::Builder::new().spawn_scoped(scope, move || work(slot, team, session));
        let threads: Vec<_> = (0..).zip(teams).map(spawn).collect();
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
