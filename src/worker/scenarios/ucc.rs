//! The job of a UCC library, and the scenarios on promises of `ucc.h` that need a context of their own.

use super::teams::{TeamScenarios, on_threads, whole_world};
use super::{misplaced, ucc_lifecycle};
use crate::backend::cuda::Gpu;
use crate::backend::ucc::{Context, ContextConfig, Lib, MappedBuffers, Ucc, UccTeam};
use crate::backend::{Address, Session, SharedTeam, Team};
use crate::case::{JobKind, Kind, ThreadMode};
use crate::evidence::{Breach, Halt, Step};
use crate::protocol::{Purpose, Task};
use crate::worker::load;
use crate::worker::phase::Phase;
use crate::worker::rank::Rank;
use crate::worker::trial::{Exchange, Trial};

const TIMEOUT_SECONDS: f64 = 0.2;

pub struct UccRank<'a> {
    pub rank: &'a Rank<'a>,
    pub ucc: &'a Ucc,
}

pub fn serve(rank: &Rank, ucc: &Ucc) -> Step {
    if rank.setup.gpu {
        Gpu::current()?;
    }
    let own = UccRank { rank, ucc };
    let Purpose::Session(mode) = rank.setup.purpose else { return rank.serve(&|| (), |task| own.run(task)) };
    let lib = own.init(mode)?;
    let context = own.create_context(&lib, &[])?;
    let mut teams = TeamScenarios::start(rank, &context)?;
    rank.serve(&|| context.progress(), |task| rank.witness.both(teams.run(task), context.check_progress()))?;
    teams.stop()?;
    context.destroy()?;
    lib.finalize()
}

impl<'a> UccRank<'a> {
    /// Ranks that are threads share the library's global state, which only `MULTIPLE` protects.
    pub fn init(&self, mode: ThreadMode) -> Step<Lib<'a>> {
        Phase::Start.enter();
        let lib = self.ucc.init(if self.rank.setup.job == JobKind::Threads { ThreadMode::Multiple } else { mode })?;
        load::audit(&self.rank.setup.manifest)?;
        load::require_tl_ucp(&self.rank.setup.manifest).map(|()| lib)
    }

    pub fn create_context<'l>(&'l self, lib: &'l Lib, mapped: &[Address<'l>]) -> Step<Context<'l>> {
        Phase::CreateContext.enter();
        Context::create_global(
            &ContextConfig::read(lib)?,
            &*self.rank.link,
            self.rank.index,
            self.rank.setup.world,
            mapped,
        )
    }

    /// Runs `body` on a fresh library, context and team of the whole job.
    pub fn with_world(
        &self,
        mode: ThreadMode,
        mapped: &[Address],
        body: impl FnOnce(&Lib, &Context, &UccTeam) -> Step,
    ) -> Step {
        let lib = self.init(mode)?;
        let context = self.create_context(&lib, mapped)?;
        Phase::CreateTeam.enter();
        let team = context.create_team(&whole_world(self.rank))?.ok_or(misplaced(Kind::ContextGlobal))?;
        let verdict = body(&lib, &context, &team);
        if let Err(Halt::Fail(_)) = verdict {
            return verdict;
        }
        self.rank.everyone().gather(&[], &|| context.progress());
        Phase::Destroy.enter();
        Box::new(team).destroy()?;
        context.destroy()?;
        lib.finalize().and(verdict)
    }

    fn one_sided(&self, Task { params, .. }: &Task, trial: &Trial) -> Step {
        let (peers, call) = (self.rank.everyone(), trial.call());
        let buffers = call.src.zip(call.dst).map(<[_; 2]>::from).ok_or(misplaced(Kind::OneSided))?;
        let exchange = |team: &UccTeam| {
            Exchange { fenced: true, ..Exchange::new(params, vec![(trial, team)], Some(&peers)) }.run()
        };
        if !params.handles {
            return self.with_world(ThreadMode::Single, &buffers, |_, _, team| exchange(team));
        }
        self.with_world(ThreadMode::Single, &[], |_, context, team| {
            let mapped = MappedBuffers::map(context, buffers, |own| peers.gather(own, &|| context.progress()))?;
            exchange(team)?;
            mapped.unmap()
        })
    }

    fn run(&self, task: &Task) -> Step {
        let (params, peers) = (&task.params, self.rank.everyone());
        let trial = self.rank.bench.trial(params, task.salt, peers.position, 0)?;
        let single =
            |body: &dyn Fn(&UccTeam) -> Step| self.with_world(ThreadMode::Single, &[], |_, _, team| body(team));
        match task.kind {
            Kind::OneSided => self.one_sided(task, &trial),
            Kind::Timeout if peers.position == 0 => {
                trial.fill(0)?;
                let _loans = trial.lend()?;
                single(&|team| team.expect_timeout(trial.call(), TIMEOUT_SECONDS))
            }
            Kind::Timeout => single(&|_| Ok(())),
            Kind::Mismatch => single(&|team| team.expect_refusal(trial.call())),
            Kind::Handoff => self.with_world(ThreadMode::Multiple, &[], |_, _, team| {
                let shared = SharedTeam::new(team)
                    .ok_or(Halt::not_offered("the library does not grant the thread mode MULTIPLE"))?;
                Exchange::new(params, vec![(&trial, team)], Some(&peers)).run()?;
                on_threads(self.rank, task, peers.position, vec![shared])?;
                Exchange::new(params, vec![(&trial, team)], Some(&peers)).run()
            }),
            Kind::OwnerControl => single(&|team| {
                Exchange::new(params, vec![(&trial, team)], Some(&peers)).run()?;
                // SAFETY: this is the misuse that the control is about. The job runs nothing else, and this thread waits.
                let smuggled = unsafe { SharedTeam::regardless(team) };
                on_threads(self.rank, task, peers.position, vec![smuggled])?;
                load::check_monitor()?;
                Err(Breach::MisuseUnseen.into())
            }),
            _ => ucc_lifecycle::run(self, task, &trial),
        }
    }
}
