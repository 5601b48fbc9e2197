//! The job of a UCC library, and the scenarios on promises of `ucc.h` that need a context of their own.

use super::teams::{TeamScenarios, on_threads};
use super::{misplaced, nodes, ucc_lifecycle};
use crate::backend::cuda::Gpu;
use crate::backend::ucc::{Context, ContextConfig, Lib, MappedBuffers, Ucc};
use crate::backend::{Address, Session, SharedSession};
use crate::calls::Script;
use crate::case::{Api, JobKind, Kind, Params, ThreadMode};
use crate::evidence::{Breach, Halt, Step};
use crate::program::{Access, Program};
use crate::protocol::{Purpose, Task};
use crate::worker::load;
use crate::worker::machine::{Home, Part};
use crate::worker::phase::Phase;
use crate::worker::rank::Rank;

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
    if rank.setup.spread.nodes > 1 {
        nodes::prove_by_identity(rank, &|| context.progress())?;
    }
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
            self.rank.setup.spread.world,
            mapped,
        )
    }

    /// Runs `body` on a fresh library, context and home team of `program`.
    pub fn with_world(
        &self,
        program: &Program,
        mode: ThreadMode,
        mapped: &[Address],
        body: impl FnOnce(&Lib, &Context, Home) -> Step,
    ) -> Step {
        let lib = self.init(mode)?;
        let context = self.create_context(&lib, mapped)?;
        let home = Home::make(self.rank, &context, program)?;
        let verdict = body(&lib, &context, home);
        if let Err(Halt::Fail(_)) = verdict {
            return verdict;
        }
        self.rank.everyone().gather(&[], &|| context.progress());
        home.free(self.rank, &context)?;
        context.destroy()?;
        lib.finalize().and(verdict)
    }

    fn run(&self, task: &Task) -> Step {
        // These kinds repeat as a whole.
        let repeat = if task.kind.runs_collective() { task.params.repeat } else { 1 };
        let program = Program::of(Api::Ucc, task.kind, &Params { repeat, ..task.params })?;
        let script = Script::of(&program, self.rank.index)?;
        let part = Part::new(&self.rank.bench, &script, task.salt)?;
        let perform = |context: &Context, home| part.perform(self.rank, context, home);
        match (task.kind, program.access) {
            (_, Access::Mapped) => {
                self.with_world(&program, ThreadMode::Single, &part.buffers(), |_, context, home| {
                    perform(context, home)
                })
            }
            (_, Access::Handles) => self.with_world(&program, ThreadMode::Single, &[], |_, context, home| {
                let buffers = part.buffers().try_into().map_err(|_| misplaced(task.kind))?;
                let mapped = MappedBuffers::map(context, buffers, |own| {
                    self.rank.everyone().gather(own, &|| context.progress())
                })?;
                perform(context, home)?;
                mapped.unmap()
            }),
            (Kind::Timeout | Kind::Mismatch, _) => {
                self.with_world(&program, ThreadMode::Single, &[], |_, context, home| perform(context, home))
            }
            (Kind::Handoff, _) => self.with_world(&program, ThreadMode::Multiple, &[], |_, context, home| {
                perform(context, home)?;
                on_threads(self.rank, task, SharedSession::new(context), &[home])?;
                perform(context, home)
            }),
            (Kind::OwnerControl, _) => self.with_world(&program, ThreadMode::Single, &[], |_, context, home| {
                perform(context, home)?;
                // SAFETY: this is the misuse that the control is about. The job runs nothing else, and this thread waits.
                on_threads(self.rank, task, Some(unsafe { SharedSession::regardless(context) }), &[home])?;
                load::check_monitor()?;
                Err(Breach::MisuseUnseen.into())
            }),
            _ => ucc_lifecycle::run(self, task, &program, &perform),
        }
    }
}
