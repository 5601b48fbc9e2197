//! What a job is to be like.

use crate::case::{Api, JobKind, Label, Settings, Spread};
use crate::evidence::Parts;
use crate::protocol::Purpose;

/// All that sets one job apart from another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct JobSpec {
    pub api: Api,
    pub purpose: Purpose,
    pub job: JobKind,
    /// As the case names it.
    pub spread: Spread,
    pub transport: Label,
    /// The parts that it must be seen to use.
    pub required: Parts,
    pub gpu: bool,
    /// Big cases get a job apart, so that the small ones can run beside other jobs.
    pub big: bool,
    /// What the scenario and the case's name ask for.
    pub settings: Settings,
}

impl JobSpec {
    pub fn plain(api: Api, purpose: Purpose, world: u32) -> Self {
        JobSpec {
            api,
            purpose,
            job: JobKind::Process,
            spread: Spread::on_one_node(world),
            transport: Label::DEFAULT,
            required: Parts::default(),
            gpu: false,
            big: false,
            settings: Settings::new(),
        }
    }

    pub fn usual_session(api: Api) -> Purpose {
        Purpose::Session(api.interface().usual_mode)
    }

    pub fn processes(&self) -> u32 {
        if self.job == JobKind::Threads { 1 } else { self.spread.world }
    }
}
