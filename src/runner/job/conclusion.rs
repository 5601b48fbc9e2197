//! Turns what a job has seen since its last order into an [`Attempt`].

use std::time::{Duration, Instant};

use tokio::time::timeout;

use super::scene::Snapshot;
use super::{Cut, Job};
use crate::evidence::{Attempt, Failure, Finding, Halt, Observation, Phase, Scene, Whereabouts};
use crate::runner::machine;

impl Job<'_> {
    /// Goes on listening for a moment, until `enough` holds.
    async fn linger(&mut self, longest: Duration, enough: fn(&Self) -> bool) {
        let listen = async {
            while !enough(self) {
                match self.channels.incoming.recv().await {
                    Some(incoming) => drop(self.handle(incoming).await),
                    None => break,
                }
            }
        };
        let _ = timeout(longest, listen).await;
    }

    /// A supervisor that was held up can see the launcher's exit before the answers that the ranks sent ahead of it.
    pub(super) async fn has_left_in_order(&mut self) -> bool {
        let all_answered = |job: &Self| job.answered.iter().all(|&it| it);
        if self.may_leave {
            self.linger(Duration::from_millis(200), all_answered).await;
        }
        self.may_leave && all_answered(self)
    }

    /// Collects the last words, the backtraces of a hang, and what the library still has to say.
    async fn hear_out(&mut self, cut: Cut) {
        let answered = |job: &Self| job.processes.iter().all(|it| it.closed || !it.asked);
        if matches!(cut, Cut::Loss | Cut::Stall(_)) {
            self.linger(Duration::from_millis(100), answered).await;
            self.ask_for_status(cut != Cut::Loss).await;
            self.linger(Duration::from_millis(500), answered).await;
        }
        self.linger(Duration::from_millis(20), |_| false).await;
    }

    /// All that the order given at `began` has led to. A finding on any rank beats a skip.
    pub(super) async fn conclude(&mut self, cut: Cut, began: Instant) -> Attempt {
        let first_lost = self.processes.iter().position(|it| it.closed);
        self.is_alive =
            cut == Cut::Answers && self.answered.iter().all(|&it| it) && !self.has_given_up && !self.has_crashed();
        if !self.is_alive && cut != Cut::Growth {
            self.hear_out(cut).await;
        }
        let skip = std::mem::take(&mut self.skips).into_values().next().map(Halt::Skip);
        let is_lost =
            cut == Cut::Loss || (!self.is_alive && !self.may_leave && self.processes.iter().any(|it| it.closed));
        if cut == Cut::Answers && !is_lost && self.findings.is_empty() {
            return skip.map_or(Ok(()), Err);
        }

        let exits = self.exits();
        let (outputs, indirect) = (self.channels.outputs.texts(), self.launched.indirect);
        let snapshot = Snapshot { processes: &self.processes, outputs, program: &self.launched.program };
        let (has_last_words, whereabouts) = (self.has_crashed(), snapshot.whereabouts());
        let mut findings = std::mem::take(&mut self.findings);
        findings.extend((is_lost && !has_last_words).then(|| snapshot.loss(first_lost, &exits, indirect)));
        match cut {
            Cut::Stall(patience) if !has_last_words => findings.extend(stalls(&whereabouts, patience.as_secs_f32())),
            Cut::Growth => {
                findings.push(Finding { rank: None, what: Observation::Growth { budget: self.site.memory_budget() } })
            }
            _ => {}
        }
        let is_spread = self.site.options.cluster.is_some();
        let at_start = || self.is_starting.then(|| machine::trouble_at_start(indirect)).flatten();
        let scene = Scene {
            world: self.ranks.len() as u32,
            hosts: self.processes.iter().filter(|_| self.launched.has_hosts).map(|it| it.host.clone()).collect(),
            whereabouts: if matches!(cut, Cut::Loss | Cut::Stall(_)) { whereabouts } else { Vec::new() },
            trouble: self.site.machine.trouble_since(began).or_else(at_start).filter(|_| !is_spread),
            ..Scene::default()
        };
        let Some(mut failure) = Failure::of(findings, scene) else { return skip.map_or(Ok(()), Err) };
        let mut sources = match failure.findings()[0].rank {
            _ if matches!(cut, Cut::Stall(_)) => snapshot.stuck_processes(),
            rank => Vec::from_iter(rank.map(|rank| Some(rank.min(self.processes.len() as u32 - 1)))),
        };
        sources.extend((cut != Cut::Answers && !has_last_words).then_some(None));
        failure.scene.excerpts = sources.into_iter().filter_map(|it| snapshot.excerpt(it)).collect();
        Err(Halt::Fail(failure))
    }
}

/// One for each rank that is not done. If all are, it is a process or the launcher that does not exit.
fn stalls(whereabouts: &[(u32, Whereabouts)], seconds: f32) -> Vec<Finding> {
    let stalled = whereabouts.iter().filter_map(|(rank, state)| {
        let what = match *state {
            Whereabouts::In(Phase::Idle) | Whereabouts::Gone => return None,
            Whereabouts::In(phase) => Observation::Stall { seconds, phase: Some(phase) },
            Whereabouts::NeverStarted => Observation::Stall { seconds, phase: None },
            Whereabouts::Silent => Observation::Unresponsive { seconds },
        };
        Some(Finding { rank: Some(*rank), what })
    });
    let mut stalled: Vec<_> = stalled.collect();
    stalled.extend(
        stalled.is_empty().then_some(Finding { rank: None, what: Observation::Stall { seconds, phase: None } }),
    );
    stalled
}
