//! Turns what a job has seen since its last order into an [`Attempt`].

use std::time::{Duration, Instant};

use tokio::time::timeout;

use super::scene::Snapshot;
use super::{Cut, Job};
use crate::case::FailureKind;
use crate::evidence::{Attempt, Failure, Finding, Halt, Observation, Period, Phase, Scene, Speaker, Whereabouts};
use crate::runner::machine;

/// Backtraces arrive with no message to wake the listener.
const GLANCE: Duration = Duration::from_millis(10);

impl Job<'_> {
    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot { processes: &self.processes, outputs: &self.channels.outputs, world: self.ranks.len() }
    }

    /// Goes on listening for a moment, until `enough` holds.
    async fn linger(&mut self, longest: Duration, enough: fn(&Self) -> bool) {
        let longest = longest * self.site.options.debugging.slowness();
        let listen = async {
            while !enough(self) {
                match timeout(GLANCE, self.channels.incoming.recv()).await {
                    Ok(Some(incoming)) => drop(self.handle(incoming).await),
                    Ok(None) => break,
                    Err(_) => {}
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
        if matches!(cut, Cut::Stall(_)) {
            self.linger(Duration::from_secs(2), |job| job.snapshot().has_every_backtrace()).await;
        } else {
            self.linger(Duration::from_secs(2), |job| !job.awaits_a_wrapper(false)).await;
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
        self.catch_up().await;
        let skip = std::mem::take(&mut self.skips).into_values().next().map(Halt::Skip);
        let is_lost =
            cut == Cut::Loss || (!self.is_alive && !self.may_leave && self.processes.iter().any(|it| it.closed));
        if cut == Cut::Answers && !is_lost && self.findings.is_empty() {
            return skip.map_or(Ok(()), Err);
        }

        let (exits, indirect) = (self.exits(), self.launched.indirect);
        // Quitting a debugger kills the rank that it holds, which says nothing new.
        let was_let_go = !self.findings.is_empty() && self.processes.iter().any(|it| it.closed && it.has_been_held);
        let (has_last_words, whereabouts) = (self.has_crashed() || was_let_go, self.snapshot().whereabouts());
        let mut findings = std::mem::take(&mut self.findings);
        findings.extend((is_lost && !has_last_words).then(|| self.snapshot().loss(first_lost, &exits, indirect)));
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
            backtraces: self.snapshot().backtraces(self.site.options.debugging.frames.unwrap_or(usize::MAX)),
            logs: self.channels.outputs.folder(),
            ..Scene::default()
        };
        let Some(mut failure) = Failure::of(findings, scene) else { return skip.map_or(Ok(()), Err) };
        if matches!(cut, Cut::Stall(_)) && self.breaks.covers(FailureKind::Hang) {
            self.findings = failure.findings().into();
            self.break_at_hang().await;
            self.hear_out(Cut::Answers).await;
        }
        self.add_excerpts(&mut failure, cut != Cut::Answers && !has_last_words);
        Err(Halt::Fail(failure))
    }

    fn add_excerpts(&self, failure: &mut Failure, with_launcher: bool) {
        let lead = failure.findings()[0].rank.map(|rank| rank.min(self.processes.len() as u32 - 1));
        let outputs = &self.channels.outputs;
        if failure.observations().any(|what| matches!(what, Observation::WrapperFailed { .. })) {
            failure.scene.excerpts = outputs.earlier_excerpts_of_wrappers(lead);
        }
        let present = outputs.excerpts(lead).into_iter();
        failure.scene.excerpts.extend(present.filter(|it| with_launcher || it.speaker != Speaker::Launcher));
        // What a tool finds in a library's start is the same for every case.
        failure.scene.excerpts.sort_by_key(|it| it.speaker == Speaker::Wrapper(Period::Start));
    }
}

/// One for each rank that is not done. If all are, it is a process or the launcher that does not exit.
fn stalls(whereabouts: &[(u32, Whereabouts)], seconds: f32) -> Vec<Finding> {
    let stalled = whereabouts.iter().filter_map(|(rank, state)| {
        let what = match *state {
            Whereabouts::In(Phase::Idle) | Whereabouts::Gone | Whereabouts::OutlivedByWrapper => return None,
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
