//! The parts of a program.

use super::step::{Set, Step, TeamName, Verb};
use crate::case::{Api, Spread};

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
}
