//! Kinds of check, and the keys that each one takes.

use super::values::{Api, Data, Layout, words};
use super::{Collective, Element, Key, Params};

words! {
    Profile { Quick, Full }

    Kind {
        StackLoad, StackVersion, StackStart, StackTeardown, StackEnvironment,
        Collective, ActiveSet, OneSided, Timeout, Mismatch,
        TeamLifecycle, CrossedOrder, ConcurrentTeams,
        LibConfig, LibLifecycle, ContextConfig, ContextLocal, ContextGlobal, ContextConcurrent, WorkerFailure,
        ThreadLevel, Handoff, OwnerControl,
        UcpLifecycle, Transfer,
        Program,
    }
}

/// What the cases of one scenario have in common.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub suite: String,
    pub name: String,
    pub api: Api,
    pub kind: Kind,
    pub env: Settings,
    pub aliases: Vec<String>,
    /// The collective that the suite's name says.
    pub collective: Option<Collective>,
}

impl Kind {
    pub fn exists_in(self, api: Api) -> bool {
        use Kind::*;
        match self {
            StackLoad | StackStart | StackTeardown | StackEnvironment | Program => true,
            Collective | TeamLifecycle | CrossedOrder | ConcurrentTeams | ThreadLevel => api != Api::Ucp,
            WorkerFailure => api != Api::Mpi,
            UcpLifecycle | Transfer => api == Api::Ucp,
            _ => api == Api::Ucc,
        }
    }

    /// Whether the supervisor decides the case from what its probes found.
    pub fn needs_no_job(self) -> bool {
        matches!(self, Kind::StackLoad | Kind::StackVersion | Kind::StackEnvironment)
    }

    pub fn runs_collective(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Collective | ActiveSet | OneSided | Timeout | Mismatch | TeamLifecycle | CrossedOrder | ConcurrentTeams
        )
    }

    /// Whether `key` means anything to a case of this kind with these parameters.
    #[inline(always)]
    pub fn takes(self, key: Key, api: Api, params: &Params) -> bool {
        use Kind::*;
        let collective = params.collective;
        let plain = self == Collective;
        let runs = self.runs_collective();
        let data = runs && collective.carries_data();
        let on_teams = matches!(self, Collective | TeamLifecycle | CrossedOrder | ConcurrentTeams);
        let stack = matches!(self, StackLoad | StackVersion | StackStart | StackTeardown | StackEnvironment);
        match key {
            Key::Collective => runs,
            Key::Job => {
                api != Api::Mpi && (on_teams || matches!(self, ContextGlobal | LibLifecycle | Transfer | Program))
            }
            Key::World => on_teams || self == ActiveSet,
            Key::Ranks => !stack && !matches!(self, LibConfig | ContextConfig | WorkerFailure),
            Key::Members | Key::Via => on_teams,
            Key::Topology => runs && collective.is_neighbor(),
            Key::Start | Key::Stride => self == ActiveSet,
            Key::Root => runs && collective.is_rooted(),
            Key::Form => runs && !matches!(self, Timeout | Mismatch),
            Key::Transfer => self == Transfer,
            Key::Transport => self == Transfer || (api != Api::Ucc && (on_teams || self == Program)),
            Key::Type => data,
            Key::Op => runs && collective.reduces(),
            Key::Count => data || self == Transfer,
            Key::InPlace => plain && collective.can_be_in_place(),
            Key::Layout => data && collective.has_counts(api),
            Key::Offset => {
                data && ((params.layout == Layout::Sparse && collective.has_counts(api))
                    || params.element == Element::Wide)
            }
            Key::Width => data && (api == Api::Mpi || collective.has_counts(api)),
            Key::Flat => data && api == Api::Mpi && !collective.reduces(),
            Key::Data if params.data == Data::Subnormal => plain && collective.reduces(),
            Key::Data => plain && collective == super::Collective::Allreduce,
            Key::Src | Key::Dst => data && matches!(self, Collective | Mismatch),
            Key::InFlight => data && matches!(self, Collective | ActiveSet),
            Key::Repeat => !stack && !matches!(self, Timeout | Mismatch | WorkerFailure | OwnerControl | ThreadLevel),
            Key::Late => (plain && data) || self == Transfer,
            Key::Tagged => api == Api::Ucc && matches!(self, Collective | ActiveSet),
            Key::Callback => api == Api::Ucc && plain,
            Key::Teams => on_teams && !plain,
            Key::ThreadMode => matches!(self, ThreadLevel | UcpLifecycle),
            Key::Component | Key::Algorithm | Key::Tuning => plain,
            // An alltoallv would need its work buffer within the destination's mapping, which ucc.h does not say.
            Key::Handles => self == OneSided && collective == super::Collective::Alltoall,
            Key::Steps => self == Program,
            Key::Protocols | Key::Thresholds => api == Api::Ucp && matches!(self, Transfer | Program),
            Key::Nodes => on_teams || matches!(self, ActiveSet | Program),
            Key::Placement => params.nodes > 1 && (on_teams || matches!(self, ActiveSet | Program)),
        }
    }
}

/// Environment variables.
pub type Settings = std::collections::BTreeMap<String, String>;
