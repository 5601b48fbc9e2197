//! How one rank starts and stops UCC.

use crate::backend::ucc::{Context, ContextConfig, Lib, Ucc};
use crate::backend::{Address, Session};
use crate::case::{JobKind, ThreadMode};
use crate::evidence::{Halt, Step};
use crate::program::Program;
use crate::worker::load;
use crate::worker::machine::Home;
use crate::worker::phase::Phase;
use crate::worker::rank::Rank;

pub struct UccRank<'a> {
    pub rank: &'a Rank<'a>,
    pub ucc: &'a Ucc,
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
}
