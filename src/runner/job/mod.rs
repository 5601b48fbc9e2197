//! One running job: it relays the ranks' out-of-band traffic, collects their findings and watches over them.

mod conclusion;
mod debugger;
mod scene;
mod wrappers;

use std::collections::{BTreeMap, HashMap};
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use nix::unistd::Pid;
use tokio::time::{Interval, MissedTickBehavior, interval_at, sleep};

use self::scene::{Process, local_pids};
use super::channels::{Channels, Incoming, Writer};
use super::launch::Launched;
use super::output::Outputs;
use super::processes::{self, Family};
use super::site::Site;
use super::spec::JobSpec;
use super::{leftovers, machine};
use crate::case::{Case, FailureKind};
use crate::evidence::{Attempt, Exit, Failure, Finding, Halt, Observation, Period, Phase, Skip};
use crate::protocol::{Breaks, Channel, Facts, Hello, Order, Purpose, Reply, Task, adopt, frame};
use crate::report::JobEvent;

/// Waiting is counted in ticks and not by the clock, so that a supervisor that was stopped sees no hang.
const TICK: Duration = Duration::from_millis(100);
/// Starting and stopping are mostly the launcher's and the loader's time, which shows no progress.
const START_PATIENCE: u32 = 3;
/// How long the other ranks may stand still once one has given up with an error.
const GRACE_TICKS: u32 = 2;

/// What ended the wait for the ranks.
#[derive(Clone, Copy, PartialEq)]
enum Cut {
    /// Each has answered, or waits for one that has given up.
    Answers,
    Loss,
    Stall(Duration),
    Growth,
}

pub struct Job<'s> {
    site: &'s Site,
    setup: Vec<u8>,
    channels: Channels,
    launched: Launched,
    processes: Vec<Process>,
    ranks: Vec<Option<Writer>>,
    answered: Vec<bool>,
    /// What has been found, and why ranks have stopped short, since the last order.
    findings: Vec<Finding>,
    skips: BTreeMap<u32, Skip>,
    has_given_up: bool,
    /// The parts that have come so far, for each set of members.
    gathers: HashMap<Vec<u32>, BTreeMap<u32, Vec<u8>>>,
    tickets: u64,
    may_leave: bool,
    is_stopping: bool,
    /// Those of the last order.
    breaks: Breaks,
    /// Whether a debugger had a process stopped at the last tick.
    is_in_a_debugger: bool,
    /// Whether the ranks are starting the library, as those of a bare job do in every case.
    is_starting: bool,
    ticker: Interval,
    quiet_ticks: u32,
    resident: u64,
    /// Bytes that this job may use even when all jobs together are over the budget.
    granted: u64,
    pub facts: Vec<(String, Facts)>,
    /// Those of the last case that was timed.
    pub samples: Option<Vec<f64>>,
    /// What it is, and what it has used.
    account: JobEvent,
    is_alive: bool,
}

impl<'s> Job<'s> {
    pub async fn start(site: &'s Site, spec: &JobSpec) -> Attempt<Self> {
        let cannot_start = |error: anyhow::Error| {
            let mut failure = Failure::only(Observation::Installation { account: format!("{error:#}") });
            failure.scene.trouble =
                machine::refusal(&error).or_else(|| machine::trouble_at_start(site.has_launcher(spec)));
            Halt::Fail(failure)
        };
        let setup = site.setup(spec);
        let outputs = Outputs::new(site.transcript.as_ref().map(|it| it.of_job(spec)));
        let mut channels = Channels::open(site.venue(spec), outputs).await.map_err(cannot_start)?;
        let launched = site.launch(spec, &setup, &mut channels).map_err(cannot_start)?;
        let mut ticker = interval_at(tokio::time::Instant::now() + TICK, TICK);
        ticker.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let is_probe = matches!(spec.purpose, Purpose::Probe(_));
        let mut job = Job {
            site,
            breaks: setup.breaks,
            setup: frame(&Order::Setup(Box::new(setup))),
            channels,
            launched,
            processes: (0..spec.processes()).map(|_| Process::default()).collect(),
            ranks: (0..spec.spread.world).map(|_| None).collect(),
            answered: vec![false; spec.spread.world as usize],
            findings: Vec::new(),
            skips: BTreeMap::new(),
            has_given_up: false,
            gathers: HashMap::new(),
            tickets: 0,
            may_leave: is_probe,
            is_stopping: false,
            is_in_a_debugger: false,
            is_starting: !is_probe,
            ticker,
            quiet_ticks: 0,
            resident: 0,
            granted: 0,
            facts: Vec::new(),
            samples: None,
            account: JobEvent::new(spec.api, spec.spread.world, spec.transport),
            is_alive: false,
        };
        job.settle(START_PATIENCE * site.options.timeout).await?;
        job.is_starting = spec.purpose == Purpose::Bare;
        // A launcher ends every rank when one crashes, and their files could not be found after that.
        if let Some(scratch) = job.launched.scratch.first().filter(|_| job.launched.indirect) {
            let with_parents: Vec<_> = job.processes.iter().flat_map(|process| process.pids.clone()).collect();
            leftovers::shared_files(&with_parents).iter().for_each(|file| adopt(scratch.path(), file));
        }
        Ok(job)
    }

    /// `patience` is how long the ranks may all stand still.
    pub async fn run(&mut self, case: &Case, task: Task, granted: u64, patience: Duration) -> Attempt {
        (self.granted, self.breaks) = (granted, task.breaks);
        let name = if self.is_observed() { case.to_string() } else { String::new() };
        self.command(&Order::Run(task), Period::Case(name.into())).await;
        self.settle(patience).await
    }

    /// Shuts the library down, and waits for every process to exit cleanly.
    pub async fn stop(mut self, timeout: Duration) -> Attempt {
        let (patience, began) = (START_PATIENCE * timeout, Instant::now());
        (self.may_leave, self.is_stopping, self.is_starting) = (true, true, false);
        self.command(&Order::Stop, Period::Shutdown).await;
        self.settle(patience).await?;
        self.dismiss_wrappers().await;
        const POLL: Duration = Duration::from_millis(2);
        for _ in 0..patience.div_duration_f32(POLL) as u32 {
            let exits = Vec::from_iter(self.exits().into_iter().flatten());
            match exits.iter().all(|exit| exit.success()) {
                false => return self.conclude(Cut::Loss, began).await,
                true if exits.len() == self.launched.children.len() => {
                    self.catch_up().await;
                    return Ok(());
                }
                true => sleep(POLL).await,
            }
        }
        self.conclude(Cut::Stall(patience), began).await
    }

    /// Whether every rank has answered and waits for another order.
    pub fn is_alive(&self) -> bool {
        self.is_alive
    }

    pub fn output_contains(&self, text: &str) -> bool {
        self.channels.outputs.contains(text)
    }

    /// Whether it matters of which case each line is, which costs some time in every case.
    fn is_observed(&self) -> bool {
        let debugging = &self.site.options.debugging;
        self.site.transcript.is_some() || debugging.is_wrapped() || debugging.breaks
    }

    async fn catch_up(&self) {
        if self.is_observed() {
            self.channels.outputs.catch_up().await;
        }
    }

    async fn command(&mut self, order: &Order, period: Period) {
        self.channels.outputs.begin(period);
        self.answered.fill(false);
        self.answered.iter_mut().zip(&self.processes).for_each(|(answered, process)| *answered = process.has_left);
        let frame = frame(order);
        for rank in self.ranks.iter_mut().flatten() {
            rank.send(&frame).await;
        }
    }

    /// Takes the next message or tick.
    async fn serve(&mut self) -> Option<Cut> {
        tokio::select! {
            Some(incoming) = self.channels.incoming.recv() => self.handle(incoming).await.then_some(Cut::Loss),
            _ = self.ticker.tick() => self.tick().await,
            () = self.site.machine.watch_closely(), if self.is_starting => None,
        }
    }

    fn reason_to_stop_waiting(&self, patience: Duration) -> Option<Cut> {
        let answered = self.answered.iter().filter(|&&it| it).count();
        let is_done = answered == self.ranks.len() && !(self.is_stopping && self.awaits_a_wrapper(true));
        if is_done || self.is_hopeless(answered, patience) {
            return Some(Cut::Answers);
        }
        (TICK * self.quiet_ticks > patience).then_some(Cut::Stall(patience))
    }

    /// Serves the job until every rank has answered, or it is clear that one never will.
    async fn settle(&mut self, patience: Duration) -> Attempt {
        let (began, patience) = (Instant::now(), patience * self.site.options.debugging.slowness());
        let mut seen = None;
        self.quiet_ticks = 0;
        let cut = loop {
            match seen.or_else(|| self.reason_to_stop_waiting(patience)) {
                Some(cut) if cut == Cut::Growth || !self.is_held() => break cut,
                _ => seen = self.serve().await.or(seen),
            }
        };
        let cut = if cut == Cut::Loss && self.has_left_in_order().await { Cut::Answers } else { cut };
        self.conclude(cut, began).await
    }

    /// Ranks that wait for one that has stopped short would wait for ever. One that is checking has yet to speak.
    fn is_hopeless(&self, answered: usize, patience: Duration) -> bool {
        if !self.has_given_up && self.skips.is_empty() {
            return false;
        }
        let waiting: usize = self.gathers.values().map(BTreeMap::len).sum();
        let mut phases = self.processes.iter().flat_map(|it| &it.status).flat_map(|it| &it.phases);
        let grace = match self.has_given_up {
            _ if phases.any(|(_, phase)| *phase == Phase::Check) => patience,
            true => TICK * GRACE_TICKS * self.site.options.debugging.slowness(),
            false => patience / 8,
        };
        answered + waiting == self.ranks.len() || TICK * self.quiet_ticks > grace.min(patience)
    }

    fn has_crashed(&self) -> bool {
        self.findings.iter().any(|it| it.what.kind() == FailureKind::Crash)
    }

    fn note(&mut self, finding: Finding) {
        self.site.machine.watch();
        // The error that a rank gets from a peer that is gone is part of that peer's crash.
        let is_gone = self.has_crashed() || (!self.may_leave && self.processes.iter().any(|it| it.closed));
        let is_aftermath = is_gone && finding.what.kind() == FailureKind::ErrorStatus;
        if !is_aftermath && !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }

    /// Returns whether a rank is lost.
    async fn handle(&mut self, incoming: Incoming) -> bool {
        match incoming {
            Incoming::Opened(
                Hello { process, channel: Channel::Lifeline { host, pid_space, pid, parent }, .. },
                mut lifeline,
            ) => {
                lifeline.send(&self.setup).await;
                if let Some(slot) = self.processes.get_mut(process as usize) {
                    let (pids, wrapper) = (local_pids(pid_space, [pid, parent]), slot.wrapper.take());
                    *slot = Process { lifeline: Some(lifeline), wrapper, host, pid, pids, ..Process::default() };
                }
                self.quiet_ticks = 0;
            }
            Incoming::Opened(Hello { channel: Channel::Rank(rank), .. }, writer) => {
                self.ranks
                    .get_mut(rank as usize)
                    .into_iter()
                    .zip([writer])
                    .for_each(|(slot, writer)| *slot = Some(writer));
            }
            Incoming::Opened(Hello { process, channel: Channel::Wrapper, .. }, mut wrapper) => {
                wrapper.send(&frame(&Order::Wrap(self.site.options.debugging.wrapper.clone()))).await;
                if let Some(slot) = self.processes.get_mut(process as usize) {
                    slot.wrapper = Some(wrapper);
                }
            }
            Incoming::Opened(..) => {}
            Incoming::Reply(process, Reply::WrapperEnded(exit)) => return self.note_wrapper_exit(process, exit),
            Incoming::WrapperClosed(process) => return self.note_wrapper_exit(process, Exit::Signal(libc::SIGKILL)),
            Incoming::Reply(process, Reply::Held(hold)) => {
                self.processes.get_mut(process as usize).into_iter().for_each(|it| it.note_hold(hold));
                self.quiet_ticks = 0;
            }
            Incoming::Reply(process, Reply::Status(status)) => {
                if let Some(process) = self.processes.get_mut(process as usize) {
                    if process.status.as_ref().is_none_or(|last| status.has_moved_on_from(last)) {
                        self.quiet_ticks = 0;
                    }
                    (process.status, process.asked) = (Some(status), false);
                }
            }
            Incoming::Reply(rank, reply) if (rank as usize) < self.ranks.len() => self.answer(rank, reply).await,
            Incoming::Reply(..) => {}
            Incoming::Closed { process, .. } if self.processes.get(process as usize).is_some_and(|it| it.has_left) => {}
            Incoming::Closed { process, rank } => {
                self.site.machine.watch();
                self.processes.get_mut(process as usize).into_iter().for_each(|it| it.closed = true);
                // A rank that has stopped or finished its probe may go. Any other is missed now or at its next case.
                return !self.may_leave || rank.is_some_and(|rank| self.answered.get(rank as usize) == Some(&false));
            }
        }
        false
    }

    async fn answer(&mut self, rank: u32, reply: Reply) {
        self.quiet_ticks = 0;
        let (receivers, order) = match reply {
            Reply::Found(finding) => return self.note(Finding { rank: finding.rank.or(Some(rank)), ..finding }),
            Reply::Done(ended) => {
                match ended {
                    Ok(()) => {}
                    Err(Halt::Skip(skip)) => drop(self.skips.insert(rank, skip)),
                    Err(Halt::Fail(what)) => {
                        self.has_given_up = true;
                        self.note(Finding { rank: Some(rank), what });
                    }
                }
                return self.answered[rank as usize] = true;
            }
            Reply::Facts(facts) => {
                return self
                    .facts
                    .push((self.processes.get(rank as usize).map(|it| it.host.clone()).unwrap_or_default(), *facts));
            }
            Reply::Timed(samples) => return self.samples = Some(samples),
            Reply::Used(parts) => return self.account.used.add(parts),
            Reply::Status(_) | Reply::Held(_) | Reply::WrapperEnded(_) => return,
            Reply::Leaving { members } => {
                self.let_die(rank as usize);
                return Box::pin(self.answer(rank, Reply::Gather { members, data: Vec::new() })).await;
            }
            Reply::Ticket => {
                self.tickets += 1;
                (vec![rank], Order::Ticket(self.tickets))
            }
            Reply::Gather { members, data } => {
                let parts = self.gathers.entry(members.clone()).or_default();
                parts.insert(rank, data);
                if parts.len() < members.len() {
                    return;
                }
                let mut parts = self.gathers.remove(&members).unwrap_or_default();
                let ordered = members.iter().map(|member| parts.remove(member).unwrap_or_default()).collect();
                (members, Order::Gathered(ordered))
            }
        };
        let frame = frame(&order);
        for receiver in receivers {
            if let Some(Some(writer)) = self.ranks.get_mut(receiver as usize) {
                writer.send(&frame).await;
            }
        }
    }

    /// Kills a rank whose case wants that. It is reaped at once, since UCX takes a zombie for a living peer.
    fn let_die(&mut self, rank: usize) {
        let (Some(child), Some(process)) = (self.launched.children.get_mut(rank), self.processes.get_mut(rank)) else {
            return;
        };
        let own = Vec::from_iter(process.pids.first().copied());
        let files = leftovers::shared_files(&own);
        let wrapped = process.wrapper.as_ref().map(|_| Family::read().under(&[Pid::from_raw(child.id() as i32)]));
        let _ = child.kill().and_then(|()| child.wait());
        processes::end(wrapped.into_iter().flatten().filter(|it| it.as_raw() as u32 != child.id()).collect());
        files.iter().for_each(|file| drop(std::fs::remove_file(file)));
        leftovers::remove_segments(&own);
        *process = Process { has_left: true, ..Process::default() };
        self.answered[rank] = true;
    }

    /// Of each process that was started, if it has ended. One that its case has killed counts as a clean exit.
    fn exits(&mut self) -> Vec<Option<ExitStatus>> {
        let has_left = |index: usize| self.processes.get(index).is_some_and(|it| it.has_left);
        let exit = |(index, child): (usize, &mut Child)| {
            if has_left(index) { Some(ExitStatus::default()) } else { child.try_wait().ok().flatten() }
        };
        self.launched.children.iter_mut().enumerate().map(exit).collect()
    }

    async fn ask_for_status(&mut self, diagnose: bool) {
        let frame = frame(&Order::Report { diagnose });
        for process in self.processes.iter_mut().filter(|it| (diagnose || !it.asked) && !it.closed) {
            if let Some(lifeline) = &mut process.lifeline {
                process.asked = true;
                lifeline.send(&frame).await;
            }
        }
    }

    async fn tick(&mut self) -> Option<Cut> {
        self.look_for_debuggers();
        self.quiet_ticks += u32::from(!self.is_held());
        self.site.machine.watch();
        self.ask_for_status(false).await;
        let mut by_host: HashMap<&str, u64> = HashMap::new();
        for process in &self.processes {
            // Made nodes all take this machine's memory.
            let machine = if self.site.options.cluster.is_some() { &*process.host } else { "" };
            *by_host.entry(machine).or_default() += process.status.as_ref().map_or(0, |it| it.resident);
        }
        let resident = by_host.into_values().max().unwrap_or(0);
        let total = self.site.resident.get() - std::mem::replace(&mut self.resident, resident) + resident;
        self.site.resident.set(total);
        if total > self.site.memory_budget() && resident > self.granted.max(self.site.memory_budget() / 4) {
            return Some(Cut::Growth);
        }
        // A process that ends before it has connected, or a launcher that ends, closes no connection.
        let unconnected = self.launched.indirect || self.ranks.iter().any(Option::is_none);
        let exited = self.launched.children.iter_mut().any(|child| matches!(child.try_wait(), Ok(Some(_))));
        (unconnected && exited && self.quiet_ticks > 2).then_some(Cut::Loss)
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.site.resident.set(self.site.resident.get() - self.resident);
        if !self.account.used.is_empty() {
            self.site.ended_jobs.borrow_mut().push(std::mem::take(&mut self.account));
        }
        let running = self
            .launched
            .children
            .iter_mut()
            .filter_map(|child| matches!(child.try_wait(), Ok(None)).then(|| child.id()));
        let mut roots: Vec<_> = running.map(|pid| Pid::from_raw(pid as i32)).collect();
        roots.extend(self.processes.iter().flat_map(|process| &process.pids));
        let victims = Family::read().under(&roots);
        let files = leftovers::shared_files(&victims);
        processes::end(victims);
        files.iter().for_each(|file| drop(std::fs::remove_file(file)));
        leftovers::remove_segments(&roots);
    }
}
