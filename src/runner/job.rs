//! One running job: it relays the ranks' out-of-band traffic, collects their verdicts and watches over them.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use nix::unistd::Pid;
use tokio::time::{Interval, MissedTickBehavior, interval_at, sleep, timeout};

use super::channels::{Channels, Incoming, Writer};
use super::diagnosis::{Scene, summarise};
use super::launch::Launched;
use super::leftovers;
use super::plan::JobSpec;
use super::processes::{self, Family};
use super::site::Site;
use crate::case::{FailureKind, Halt, Step, human_size};
use crate::protocol::{Channel, Facts, Hello, Order, Purpose, Reply, Status, Task, frame};

/// Waiting is counted in ticks and not by the clock, so that a supervisor that was stopped sees no hang.
const TICK: Duration = Duration::from_millis(100);
/// Starting and stopping are mostly the launcher's and the loader's time, which shows no progress.
const START_PATIENCE: u32 = 3;
pub const OUT_OF_MEMORY: &str = "the job outgrew the memory budget";

#[derive(Default)]
pub(super) struct Process {
    lifeline: Option<Writer>,
    pub host: String,
    pids: Vec<Pid>,
    pub status: Option<Status>,
    /// Whether the last request for a status is still unanswered.
    pub asked: bool,
    pub closed: bool,
}

pub struct Job<'s> {
    site: &'s Site,
    setup: Vec<u8>,
    channels: Channels,
    launched: Launched,
    processes: Vec<Process>,
    ranks: Vec<Option<Writer>>,
    verdicts: Vec<Option<Step>>,
    /// The parts that have come so far, for each set of members.
    gathers: HashMap<Vec<u32>, BTreeMap<u32, Vec<u8>>>,
    tickets: u64,
    may_leave: bool,
    ticker: Interval,
    quiet_ticks: u32,
    resident: u64,
    /// Bytes that this job may use even when all jobs together are over the budget.
    pub granted: u64,
    pub facts: Vec<(String, Facts)>,
    /// Whether every rank has answered and waits for another case.
    pub fit: bool,
}

impl<'s> Job<'s> {
    pub async fn start(site: &'s Site, spec: &JobSpec) -> Step<Self> {
        let cannot_start = |error: anyhow::Error| FailureKind::Load.halt(format!("{error:#}"));
        let setup = site.setup(spec);
        let mut channels = Channels::open(site.cluster_for(spec).map(|it| it.interface)).await.map_err(cannot_start)?;
        let launched = site.launch(spec, &setup, &mut channels).map_err(cannot_start)?;
        let mut ticker = interval_at(tokio::time::Instant::now() + TICK, TICK);
        ticker.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut job = Job {
            site,
            setup: frame(&Order::Setup(Box::new(setup))),
            channels,
            launched,
            processes: (0..spec.processes()).map(|_| Process::default()).collect(),
            ranks: (0..spec.world).map(|_| None).collect(),
            verdicts: vec![None; spec.world as usize],
            gathers: HashMap::new(),
            tickets: 0,
            may_leave: matches!(spec.purpose, Purpose::Probe(_)),
            ticker,
            quiet_ticks: 0,
            resident: 0,
            granted: 0,
            facts: Vec::new(),
            fit: false,
        };
        job.settle(START_PATIENCE * site.options.timeout).await?;
        // A launcher ends every rank when one crashes, and their files could not be found after that.
        if let Some(scratch) = job.launched.scratch.first().filter(|_| job.launched.indirect) {
            let with_parents: Vec<_> = job.processes.iter().flat_map(|process| process.pids.clone()).collect();
            leftovers::shared_files(&with_parents).iter().for_each(|file| leftovers::adopt(scratch.path(), file));
        }
        Ok(job)
    }

    /// `patience` is how long the ranks may all stand still.
    pub async fn run(&mut self, task: Task, patience: Duration) -> Step {
        self.command(&Order::Run(task)).await;
        self.settle(patience).await
    }

    /// Shuts the library down, and waits for every process to exit cleanly.
    pub async fn stop(mut self) -> Step {
        let patience = START_PATIENCE * self.site.options.timeout;
        self.may_leave = true;
        self.command(&Order::Stop).await;
        self.settle(patience).await?;
        const POLL: Duration = Duration::from_millis(2);
        for _ in 0..patience.div_duration_f32(POLL) as u32 {
            let exits: Vec<_> =
                self.launched.children.iter_mut().filter_map(|child| child.try_wait().ok().flatten()).collect();
            match exits.iter().all(|exit| exit.success()) {
                false => return Err(self.diagnose(FailureKind::Crash, None).await),
                true if exits.len() == self.launched.children.len() => return Ok(()),
                true => sleep(POLL).await,
            }
        }
        Err(self.diagnose(FailureKind::Hang, Some(format!("a process did not exit within {patience:?}"))).await)
    }

    pub fn output_contains(&self, text: &str) -> bool {
        self.channels.outputs.texts().values().any(|output| output.contains(text))
    }

    async fn command(&mut self, order: &Order) {
        self.channels.outputs.clear();
        self.verdicts.fill(None);
        let frame = frame(order);
        for rank in self.ranks.iter_mut().flatten() {
            rank.send(&frame).await;
        }
    }

    /// Serves the job until every rank has given its verdict, or it is clear that one never will.
    async fn settle(&mut self, patience: Duration) -> Step {
        (self.fit, self.quiet_ticks) = (false, 0);
        loop {
            let failed = self.verdicts.iter().flatten().filter_map(|verdict| match verdict {
                Err(Halt::Fail(failure)) => Some(failure.kind),
                _ => None,
            });
            let worst = failed.max();
            let answered = self.verdicts.iter().flatten().count();
            let waiting: usize = self.gathers.values().map(BTreeMap::len).sum();
            let halted = self.verdicts.iter().flatten().any(Result::is_err);
            let stood_still = TICK * self.quiet_ticks;
            // Ranks that wait for one that has given up would wait for ever.
            let hopeless = halted && (answered + waiting == self.ranks.len() || stood_still > patience / 8);
            if answered == self.ranks.len() || hopeless || worst > Some(FailureKind::OutOfBounds) {
                self.fit = answered == self.ranks.len() && worst <= Some(FailureKind::WrongResult);
                return self.conclude().await;
            }
            if stood_still > patience {
                return Err(self
                    .diagnose(
                        FailureKind::Hang,
                        Some(format!("no rank made progress for {:.1} s", patience.as_secs_f32())),
                    )
                    .await);
            }
            let lost = tokio::select! {
                Some(incoming) = self.channels.incoming.recv() => self.handle(incoming).await,
                _ = self.ticker.tick() => self.tick().await?,
            };
            if lost {
                return Err(self.diagnose(FailureKind::Crash, None).await);
            }
        }
    }

    /// Returns whether a rank is lost.
    async fn handle(&mut self, incoming: Incoming) -> bool {
        match incoming {
            Incoming::Opened(Hello { process, channel: Channel::Lifeline { host, pid, parent }, .. }, mut lifeline) => {
                lifeline.send(&self.setup).await;
                if let Some(slot) = self.processes.get_mut(process as usize) {
                    let pids = [pid, parent].map(Pid::from_raw).into();
                    *slot = Process { lifeline: Some(lifeline), host, pids, ..Process::default() };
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
            Incoming::Opened(..) => {}
            Incoming::Reply(process, Reply::Status(status)) => {
                if let Some(process) = self.processes.get_mut(process as usize) {
                    if process.status.as_ref().is_none_or(|last| last.steps != status.steps) {
                        self.quiet_ticks = 0;
                    }
                    (process.status, process.asked) = (Some(status), false);
                }
            }
            Incoming::Reply(rank, reply) if (rank as usize) < self.ranks.len() => self.answer(rank, reply).await,
            Incoming::Reply(..) => {}
            Incoming::Closed { process, rank } => {
                self.processes.get_mut(process as usize).into_iter().for_each(|it| it.closed = true);
                // A rank that has stopped or finished its probe may go. Any other is missed now or at its next case.
                return !self.may_leave || rank.is_some_and(|rank| self.verdicts.get(rank as usize) == Some(&None));
            }
        }
        false
    }

    async fn answer(&mut self, rank: u32, reply: Reply) {
        self.quiet_ticks = 0;
        let (receivers, order) = match reply {
            Reply::Done(verdict) => return self.verdicts[rank as usize] = Some(verdict),
            Reply::Facts(facts) => {
                return self
                    .facts
                    .push((self.processes.get(rank as usize).map(|it| it.host.clone()).unwrap_or_default(), *facts));
            }
            Reply::Status(_) => return,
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

    async fn ask_for_status(&mut self, diagnose: bool) {
        let frame = frame(&Order::Report { diagnose });
        for process in self.processes.iter_mut().filter(|it| !it.asked && !it.closed) {
            if let Some(lifeline) = &mut process.lifeline {
                process.asked = true;
                lifeline.send(&frame).await;
            }
        }
    }

    /// Returns whether a rank is lost.
    async fn tick(&mut self) -> Step<bool> {
        self.quiet_ticks += 1;
        self.ask_for_status(false).await;
        let mut by_host: HashMap<&str, u64> = HashMap::new();
        for process in &self.processes {
            *by_host.entry(&process.host).or_default() += process.status.as_ref().map_or(0, |it| it.resident);
        }
        let resident = by_host.into_values().max().unwrap_or(0);
        let total = self.site.resident.get() - std::mem::replace(&mut self.resident, resident) + resident;
        self.site.resident.set(total);
        if total > self.site.memory_budget() && resident > self.granted.max(self.site.memory_budget() / 4) {
            return Err(Halt::Skip(format!(
                "{OUT_OF_MEMORY} of {}; raise it with --memory",
                human_size(self.site.memory_budget())
            )));
        }
        // A process that ends before it has connected, or a launcher that ends, closes no connection.
        let unconnected = self.launched.indirect || self.ranks.iter().any(Option::is_none);
        let exited = self.launched.children.iter_mut().any(|child| matches!(child.try_wait(), Ok(Some(_))));
        Ok(unconnected && exited && self.quiet_ticks > 2)
    }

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

    async fn conclude(&mut self) -> Step {
        if !self.fit {
            // The other ranks' verdicts and the library's own complaint are about to arrive.
            self.linger(Duration::from_millis(20), |_| false).await;
        }
        summarise(&self.verdicts, &self.channels.outputs.texts())
    }

    async fn diagnose(&mut self, kind: FailureKind, headline: Option<String>) -> Halt {
        let answered = |job: &Self| job.processes.iter().all(|it| it.closed || !it.asked);
        let first_lost = self.processes.iter().position(|it| it.closed);
        self.linger(Duration::from_millis(100), answered).await;
        self.ask_for_status(kind == FailureKind::Hang).await;
        self.linger(Duration::from_millis(500), answered).await;
        self.linger(Duration::from_millis(10), |_| false).await;
        let exits = self.launched.children.iter_mut().map(|child| child.try_wait().ok().flatten()).collect();
        let scene = Scene {
            processes: &self.processes,
            first_lost,
            exits,
            indirect: self.launched.indirect,
            names_hosts: self.site.options.cluster.is_some(),
            outputs: self.channels.outputs.texts(),
        };
        Halt::Fail(scene.explain(kind, headline))
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.site.resident.set(self.site.resident.get() - self.resident);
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
