//! One rank: it takes cases from the supervisor, and answers each with a verdict.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use super::link::Link;
use super::load::{self, Backend, Loaded};
use super::phase::{self, Phase};
use super::trial::Bench;
use super::usage::Usage;
use super::witness::Witness;
use super::{breakpoint, last_words, probe, scenarios};
use crate::evidence::{Halt, Parts, Step};
use crate::protocol::{Order, Purpose, Reply, Setup, Task};

pub struct Rank<'s> {
    /// In the job.
    pub index: u32,
    pub link: Arc<Link>,
    pub witness: Arc<Witness>,
    pub setup: &'s Setup,
    pub bench: Bench,
    /// Whether this rank has no part in the running case.
    pub idle: Cell<bool>,
    usage: OnceCell<Usage>,
}

/// All ranks of the job.
pub struct Peers<'r> {
    link: &'r Link,
    members: Vec<u32>,
}

impl Peers<'_> {
    pub fn gather(&self, data: &[u8], progress: &dyn Fn()) -> Vec<Vec<u8>> {
        Phase::Meet.enter();
        self.link.gather(&self.members, data, progress)
    }
}

impl<'s> Rank<'s> {
    pub fn new(index: u32, link: Link, setup: &'s Setup) -> Self {
        phase::adopt(index);
        let link = Arc::new(link);
        let witness = Arc::new(Witness::new(index, Arc::clone(&link)));
        Rank {
            index,
            link,
            setup,
            bench: Bench::new(setup, Arc::clone(&witness)),
            witness,
            idle: Cell::new(false),
            usage: OnceCell::new(),
        }
    }

    pub fn run(&self, loaded: &Step<Loaded>) {
        let ended = loaded.as_ref().map_err(Halt::clone).and_then(|loaded| {
            Phase::Start.enter();
            self.usage.get_or_init(|| Usage::new(loaded, self.setup.spread.world));
            match (self.setup.purpose, &loaded.backend) {
                (Purpose::Probe(inquiry), _) => {
                    probe::facts(loaded, self.setup, inquiry).map(|it| self.link.send(&Reply::Facts(Box::new(it))))
                }
                (_, Backend::Ucp(ucp)) => scenarios::ucp::serve(self, ucp),
                (_, Backend::Ucc(ucc)) => scenarios::ucc::serve(self, ucc),
                (_, Backend::Mpi(mpi)) => scenarios::mpi::serve(self, mpi),
            }
        });
        let ended = self.witness.both(load::check_monitor(), ended);
        let failed = ended.is_err();
        self.witness.conclude(ended);
        if failed {
            self.await_the_end();
        }
    }

    /// After an error the library may hold requests whose buffers are gone, so it must not run again.
    fn await_the_end(&self) -> ! {
        loop {
            self.link.receive();
        }
    }

    /// Has the supervisor kill this process, as the case wants.
    pub fn leave(&self, members: &[u32]) -> ! {
        self.link.send(&Reply::Leaving { members: members.to_vec() });
        self.await_the_end()
    }

    /// Reports a good start, and then runs cases with `body` until the supervisor says stop.
    pub fn serve(&self, progress: &dyn Fn(), mut body: impl FnMut(&Task) -> Step) -> Step {
        last_words::install();
        if self.index == 0 {
            self.watch_usage();
        }
        let mut verdict = load::audit(&self.setup.manifest);
        for served in 0u64.. {
            // Looking takes as long as many cases, and a job may not live to its end.
            if served.is_power_of_two() && served.trailing_zeros() % 5 == 0 {
                self.tell_usage();
            }
            verdict = self.witness.both(load::check_monitor(), verdict);
            let fatal = matches!(verdict, Err(Halt::Fail(_)));
            Phase::Idle.enter();
            self.witness.conclude(verdict);
            if fatal {
                self.await_the_end();
            }
            if self.idle.take() {
                self.bench.pool.trim();
                self.link.expect_long_wait();
            }
            let Order::Run(task) = self.link.receive_while(progress) else { break };
            self.witness.next_case();
            breakpoint::arm(task.breaks);
            verdict = body(&task);
        }
        self.witness.next_case();
        Phase::Stop.enter();
        self.tell_usage();
        Ok(())
    }

    pub fn watch_usage(&self) {
        self.usage.get().inspect(|it| it.begin());
    }

    /// The parts that this rank has seen at work since it began to watch.
    pub fn used(&self) -> Parts {
        self.usage.get().map(Usage::so_far).unwrap_or_default()
    }

    pub fn has_received_over_tcp(&self) -> bool {
        self.usage.get().is_some_and(Usage::has_received_over_tcp)
    }

    pub fn host_identity(&self) -> Option<usize> {
        self.usage.get()?.host_identity()
    }

    /// Rank 0 speaks for the job.
    fn tell_usage(&self) {
        if self.index == 0 {
            self.link.send(&Reply::Used(self.used()));
        }
    }

    pub fn everyone(&self) -> Peers<'_> {
        Peers { link: &self.link, members: (0..self.setup.spread.world).collect() }
    }
}
