//! The job of a UCC library, and the scenarios on promises of `ucc.h` that need a context of their own.

use super::teams::{TeamScenarios, on_threads};
use super::ucc_rank::UccRank;
use super::{misplaced, nodes, ucc_lifecycle};
use crate::backend::cuda::Gpu;
use crate::backend::ucc::{Context, MappedBuffers, Ucc};
use crate::backend::{Session, SharedSession};
use crate::calls::Script;
use crate::case::{Api, Kind, Params, ThreadMode};
use crate::evidence::{Breach, Step};
use crate::program::{Access, Program};
use crate::protocol::{Purpose, Task};
use crate::worker::load;
use crate::worker::machine::Part;
use crate::worker::rank::Rank;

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

impl UccRank<'_> {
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
