//! What a case does, as teams and a list of steps. The main type is [`Program`].
//!
//! A program comes from a case's keys or from its notation. A [`Walk`] tells what one rank does at each step, and the
//! model lays the walks of all ranks side by side, to prove that the program is legal and cannot deadlock.
//!
//! UCX has no teams and no collectives, so its programs have steps of their own, in [`ucp`].

mod generate;
mod keyed;
mod legal;
mod model;
mod notation;
mod objection;
mod outline;
mod simplify;
mod situation;
mod step;
mod structure;
mod team;
#[cfg(test)]
mod tests;
pub mod ucp;
mod walk;
mod written;

pub use generate::Generator;
pub use notation::terms;
pub use objection::Objection;
pub use outline::{Outline, Spelling};
pub use situation::Situation;
pub use step::{Quirk, Step, TeamName, Verb};
pub use structure::{Access, Program};
pub use team::Team;
pub use walk::{Deed, Operation, Run, Walk};

use crate::case::{Api, Kind, Params, Steps};

/// The one spelling of a case whose keys are legal, and whose steps are proved.
pub fn normalise(api: Api, kind: Kind, given: Params) -> Result<Params, Objection> {
    let mut params = legal::normalise_keys(api, kind, given)?;
    if kind == Kind::Program {
        params.steps = if api == Api::Ucp { ucp::prove(&params)? } else { written::prove(api, &params)? };
    }
    Ok(params)
}

/// Whether each word is known and in its place.
pub fn check_notation(api: Api, Steps(text): Steps) -> Result<(), String> {
    if api == Api::Ucp { ucp::parse(text.as_str()).map(drop) } else { notation::parse(text.as_str()).map(drop) }
}

/// Those that are one change simpler, the largest changes first. Many are not legal, and a case that is no program has none.
pub fn simpler_programs(api: Api, params: &Params) -> Vec<Params> {
    if api == Api::Ucp { ucp::simpler_programs(params) } else { simplify::simpler_programs(api, params) }
}

impl Program {
    /// `params` are normalised.
    pub fn of(api: Api, kind: Kind, params: &Params) -> Result<Self, Objection> {
        if kind == Kind::Program { written::program(api, params) } else { Ok(keyed::program(api, kind, params)) }
    }

    /// Whether the lasting steps make `rank` a member of the home team.
    pub fn is_at_home(&self, rank: u32) -> bool {
        let mut walk = Walk::new(self, rank);
        self.lasting.iter().for_each(|step| drop(walk.take(step)));
        !self.lasting.is_empty() && walk.teams().any(|(name, team)| name == self.home && team.is_some())
    }
}
