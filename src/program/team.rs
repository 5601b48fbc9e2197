//! The teams of a program, and the one that each constructor gives a rank.

use super::objection::Objection;
use super::step::{Quirk, Step, TeamName, Verb};
use crate::case::Spread;
use crate::oracle::{Geometry, Neighbourhood};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Team {
    pub name: TeamName,
    /// The same on all its ranks, and on no other team of the program.
    pub identity: u64,
    /// Ranks of the job, in team order. Those of an intercommunicator are one group and then the other.
    pub members: Vec<u32>,
    pub geometry: Geometry,
}

pub(super) fn require(holds: bool, objection: &'static str) -> Result<(), Objection> {
    if holds { Ok(()) } else { Err(objection.into()) }
}

impl Team {
    pub(super) fn of(name: TeamName, members: Vec<u32>) -> Self {
        Team { name, identity: 0, geometry: Geometry { ranks: members.len() as u32, ..Geometry::default() }, members }
    }

    pub fn place_of(&self, rank: u32) -> Option<u32> {
        self.members.iter().position(|&member| member == rank).map(|it| it as u32)
    }

    /// The rank by which a job rank is known within its own group.
    pub fn rank_of(&self, rank: u32) -> u32 {
        self.place_of(rank).map_or(0, |place| place - self.geometry.group(place).start)
    }

    /// The places that each group of a constructor names.
    pub fn groups(&self, step: &Step) -> Result<Vec<Vec<u32>>, Objection> {
        let places = step.groups.iter().map(|set| set.places(self.geometry.ranks));
        let groups: Vec<_> = places.collect::<Option<_>>().ok_or("it names a rank that the team does not have")?;
        let mut all = groups.concat();
        all.sort_unstable();
        require(all.windows(2).all(|pair| pair[0] != pair[1]), "it names a rank twice").map(|()| groups)
    }

    /// The places of the members that are on one node with the member at `place`.
    fn node_of(&self, place: u32, spread: Spread) -> Vec<u32> {
        let neighbours = spread.neighbours(self.members[place as usize]);
        (0..).zip(&self.members).filter(|(_, rank)| neighbours.contains(rank)).map(|(place, _)| place).collect()
    }

    fn part(&self, name: TeamName, places: impl IntoIterator<Item = u32>) -> Team {
        Team::of(name, places.into_iter().map(|place| self.members[place as usize]).collect())
    }

    /// No intercommunicator has an empty group.
    fn joined(&self, name: TeamName, first: &[u32], second: &[u32]) -> Option<Team> {
        let mut team = self.part(name, [first, second].concat());
        team.geometry.cut = Some(first.len() as u32);
        (!first.is_empty() && !second.is_empty()).then_some(team)
    }

    fn with(&self, name: TeamName, places: impl IntoIterator<Item = u32>, neighbourhood: Neighbourhood) -> Team {
        let mut team = self.part(name, places);
        team.geometry.neighbourhood = Some(neighbourhood);
        team
    }

    /// What `step` makes of this team for the rank at `place`.
    pub(super) fn child(&self, step: &Step, place: u32, spread: Spread) -> Result<Option<Team>, Objection> {
        use Verb::*;
        let (name, Geometry { ranks, cut, .. }) = (step.new, self.geometry.clone());
        let groups = if step.verb == Shared { vec![self.node_of(place, spread)] } else { self.groups(step)? };
        let own = groups.iter().find(|group| group.contains(&place));
        require(
            cut.is_none() || matches!(step.verb, Dup | Split | Shared | Create | Merge),
            "it needs an intracommunicator",
        )?;
        require(step.edges.iter().all(|&(from, to)| from.max(to) < ranks), "an edge leads outside the team")?;
        let directed = |ordered| Neighbourhood::Directed { edges: step.edges.clone(), ordered };
        Ok(match (step.verb, cut) {
            (Dup, _) => Some(self::Team { name, ..self.clone() }),
            (Split | Shared | Create, Some(cut)) => {
                require(step.verb == Split || groups.len() == 1, "on an intercommunicator it takes one group")?;
                let halves = own.map(|own| own.iter().partition::<Vec<u32>, _>(|&&it| it < cut));
                halves.and_then(|(first, second)| self.joined(name, &first, &second))
            }
            (Inter | InterFromGroups, _) => match &groups[..] {
                [first, second] if !first.is_empty() && !second.is_empty() => {
                    own.and_then(|_| self.joined(name, first, second))
                }
                _ => return Err("it joins two groups, and neither may be empty".into()),
            },
            (Merge, Some(cut)) if step.has(Quirk::Flipped) => Some(self.part(name, (cut..ranks).chain(0..cut))),
            (Merge, Some(_)) => Some(self.part(name, 0..ranks)),
            (Merge, None) => return Err("it needs an intercommunicator".into()),
            (Cart, _) => {
                let sizes = if step.sizes.is_empty() { vec![ranks] } else { step.sizes.clone() };
                let cells = sizes.iter().fold(1u32, |cells, &size| cells.saturating_mul(size));
                require(cells <= ranks && sizes.len() <= 8, "the grid is larger than the team, or has over 8 axes")?;
                let grid = Neighbourhood::Cartesian { sizes, periodic: step.has(Quirk::Periodic) };
                (place < cells).then(|| self.with(name, 0..cells, grid))
            }
            (Sub, _) => Some(self.slice(step, place)?),
            (Graph, _) => Some(self.with(name, 0..ranks, Neighbourhood::Graph(step.edges.clone()))),
            (DistGraph | Adjacent, _) => Some(self.with(name, 0..ranks, directed(step.verb == Adjacent))),
            _ => own.map(|own| self.part(name, own.iter().copied())),
        })
    }

    /// The ranks of a grid that agree with `place` on each axis that is dropped.
    fn slice(&self, step: &Step, place: u32) -> Result<Team, Objection> {
        let Some(Neighbourhood::Cartesian { sizes, periodic }) = &self.geometry.neighbourhood else {
            return Err("it needs a team that `cart` made".into());
        };
        require(step.sizes.len() == sizes.len(), "it needs `d1` or `d0` for each axis, to keep or drop it")?;
        let axes = || sizes.iter().zip(&step.sizes);
        let dropped = |place: u32| {
            let coordinates = axes()
                .rev()
                .scan(place, |rest, (size, keep)| Some(std::mem::replace(rest, *rest / size) % size * (1 - keep)));
            Vec::from_iter(coordinates)
        };
        let kept = axes().filter(|(_, keep)| **keep == 1).map(|(size, _)| *size).collect();
        let places = (0..self.geometry.ranks).filter(|&other| dropped(other) == dropped(place));
        Ok(self.with(step.new, places, Neighbourhood::Cartesian { sizes: kept, periodic: *periodic }))
    }
}
