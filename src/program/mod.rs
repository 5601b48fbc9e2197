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
mod team;
#[cfg(test)]
mod tests;
pub mod ucp;
mod walk;
mod written;

pub use generate::Generator;
pub use legal::normalise;
pub use notation::terms;
pub use objection::Objection;
pub use outline::{Outline, Spelling};
pub use situation::Situation;
pub use step::{Quirk, Set, Step, TeamName, Verb};
pub use team::Team;
pub use walk::{Deed, Operation, Run, Walk};

use crate::case::{Api, Kind, Params, Spread, Steps};

/// Whether each word is known and in its place.
pub fn check_notation(api: Api, Steps(text): Steps) -> Result<(), String> {
    if api == Api::Ucp { ucp::parse(text.as_str()).map(drop) } else { notation::parse(text.as_str()).map(drop) }
}

/// Those that are one change simpler, the largest changes first. Many are not legal, and a case that is no program has none.
pub fn simpler_programs(api: Api, params: &Params) -> Vec<Params> {
    if api == Api::Ucp { ucp::simpler_programs(params) } else { simplify::simpler_programs(api, params) }
}

/// How a rank reaches the buffers of others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    TwoSided,
    /// They and a work buffer are mapped when the context is made.
    Mapped,
    Handles,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub api: Api,
    pub world: u32,
    pub spread: Spread,
    pub access: Access,
    /// The steps that make `home`. A job keeps that team for later cases, since some defects need a history.
    pub lasting: Vec<Step>,
    pub home: TeamName,
    pub opening: Vec<Step>,
    /// It leaves the teams and requests as it found them.
    pub body: Vec<Step>,
    pub rounds: u32,
    pub closing: Vec<Step>,
    /// These are taken even after the library has declined a call.
    pub parting: Vec<Step>,
}

impl Program {
    /// `params` are normalised.
    pub fn of(api: Api, kind: Kind, params: &Params) -> Result<Self, Objection> {
        if kind == Kind::Program { written::program(api, params) } else { Ok(keyed::program(api, kind, params)) }
    }

    /// One with no steps of its own, on the team of the whole job.
    pub fn on_world(api: Api, spread: Spread) -> Self {
        let team = Step { new: TeamName::World, groups: vec![Set::ALL], ..Step::new(Verb::Team) };
        Program {
            api,
            world: spread.world,
            spread,
            access: Access::TwoSided,
            lasting: Vec::from_iter((api == Api::Ucc).then_some(team)),
            home: TeamName::World,
            opening: Vec::new(),
            body: Vec::new(),
            rounds: 1,
            closing: Vec::new(),
            parting: Vec::new(),
        }
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        [&self.lasting, &self.opening, &self.body, &self.closing, &self.parting].into_iter().flatten()
    }

    /// Whether the lasting steps make `rank` a member of the home team.
    pub fn is_at_home(&self, rank: u32) -> bool {
        let mut walk = Walk::new(self, rank);
        self.lasting.iter().for_each(|step| drop(walk.take(step)));
        !self.lasting.is_empty() && walk.teams().any(|(name, team)| name == self.home && team.is_some())
    }
}
