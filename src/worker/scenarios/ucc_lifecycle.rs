//! Configuration, attributes, creation and destruction of UCC's libraries and contexts.

use super::misplaced;
use super::ucc_rank::UccRank;
use crate::backend::Session;
use crate::backend::ucc::{Context, ContextConfig, Lib, LibConfig};
use crate::case::{Collective, Kind, ThreadMode};
use crate::evidence::{Breach, Observation, Step, require};
use crate::program::Program;
use crate::protocol::Task;
use crate::worker::load;
use crate::worker::machine::Home;
use crate::worker::phase::Phase;

pub fn run(own: &UccRank, task: &Task, program: &Program, perform: &dyn Fn(&Context, Home) -> Step) -> Step {
    let mode = task.params.thread_mode;
    let with_lib = |body: &dyn Fn(&Lib) -> Step| {
        own.init(ThreadMode::Single).and_then(|lib| body(&lib).and_then(|()| lib.finalize()))
    };
    (0..task.params.repeat).try_for_each(|_| match task.kind {
        Kind::LibConfig => lib_config(own),
        Kind::LibLifecycle => {
            with_lib(&|first| with_lib(&|second| offers_collectives(first).and(offers_collectives(second))))
        }
        Kind::ContextConfig => with_lib(&context_config),
        Kind::ContextLocal => with_lib(&|lib| local_context(lib)?.destroy()),
        Kind::ContextConcurrent => with_lib(&|lib| {
            let (first, second) = (own.create_context(lib, &[])?, own.create_context(lib, &[])?);
            Phase::Destroy.enter();
            first.destroy().and_then(|()| second.destroy())
        }),
        Kind::ContextGlobal => own.with_world(program, ThreadMode::Single, &[], |_, context, home| {
            has_address(context)?;
            perform(context, home)
        }),
        // Any status will do, so long as the library lives to return it.
        Kind::WorkerFailure => {
            with_lib(&|lib| Context::create_local(&ContextConfig::read(lib)?).map_or(Ok(()), Context::destroy))
        }
        Kind::ThreadLevel => own.with_world(program, mode, &[], |lib, _, _| thread_level(lib, mode)),
        other => Err(misplaced(other)),
    })
}

fn prints(text: &str, setting: &str) -> Step {
    require(text.lines().any(|line| line.ends_with(setting)), || Breach::SettingNotPrinted {
        setting: setting.into(),
        printed: format!("{text:.400}"),
    })
}

fn lib_config(own: &UccRank) -> Step {
    let mut config = LibConfig::read(own.ucc, Some(c"COLLCHECK"))?;
    config.modify(c"CLS", c"basic,hier")?;
    prints(&config.print(), "UCC_CLS=basic,hier")?;
    let accepted = config.modify(c"NO_SUCH_SETTING", c"1").is_ok();
    require(!accepted, || Breach::UnknownSettingAccepted { call: "ucc_lib_config_modify".into() })?;
    config.modify(c"CLS", c"basic")?;
    prints(&config.print(), "UCC_CLS=basic")?;
    own.ucc.init_with(&config, ThreadMode::Single)?.finalize()
}

fn offers_collectives(lib: &Lib) -> Step {
    let (_, offered) = lib.attributes()?;
    require(offered.contains(&Collective::Barrier), || Breach::NoBarrier { offered })
}

fn context_config(lib: &Lib) -> Step {
    let mut config = ContextConfig::read(lib)?;
    config.modify(None, c"ESTIMATED_NUM_EPS", c"17")?;
    config.modify(Some(c"cl/basic"), c"TUNE", c"barrier:@0")?;
    prints(&config.print(), "CL_BASIC_TUNE=barrier:@0")?;
    let accepted = config.modify(Some(c"tl/ucp"), c"NO_SUCH_SETTING", c"1").is_ok();
    require(!accepted, || Breach::UnknownSettingAccepted { call: "ucc_context_config_modify".into() })?;
    config.modify(Some(c"cl/basic"), c"TUNE", c"")?;
    Context::create_local(&config)?.destroy()
}

fn has_address(context: &Context) -> Step {
    let attributes = context.attributes()?;
    require(attributes.has_address && attributes.address_len > 0, || Breach::NoAddress)
}

fn local_context<'l>(lib: &'l Lib) -> Step<Context<'l>> {
    Phase::CreateContext.enter();
    let context = Context::create_local(&ContextConfig::read(lib)?)?;
    context.progress();
    has_address(&context).map(|()| context)
}

fn thread_level(lib: &Lib, asked: ThreadMode) -> Step {
    let (granted, _) = lib.attributes()?;
    require(granted >= Some(asked), || Breach::ThreadModeDenied { asked, granted })?;
    let worker = load::take_worker_mode().ok_or(Breach::NoWorker)?;
    require(asked != ThreadMode::Multiple || worker == asked, || Observation::WorkerMode { granted: asked, worker })
}
