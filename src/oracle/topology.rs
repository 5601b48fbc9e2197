//! How a team is built, as far as a collective can tell: its groups, and the neighbours of each rank.

use std::ops::Range;

use crate::case::{Params, Topology, Via};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Geometry {
    pub ranks: u32,
    /// Where the second group of an intercommunicator begins.
    pub cut: Option<u32>,
    pub neighbourhood: Option<Neighbourhood>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Neighbourhood {
    Cartesian {
        sizes: Vec<u32>,
        periodic: bool,
    },
    /// Each rank has one list of neighbours, to send to and to receive from.
    Graph(Vec<(u32, u32)>),
    /// Each rank lists its edges in this order, unless the library is left to choose one.
    Directed {
        edges: Vec<(u32, u32)>,
        ordered: bool,
    },
}

impl Geometry {
    /// The team that a case's keys describe. An intercommunicator joins its first half to the rest.
    pub fn of(params: &Params) -> Self {
        Geometry {
            ranks: params.ranks,
            cut: (params.via == Via::Inter).then_some(params.ranks / 2),
            neighbourhood: params.collective.is_neighbor().then(|| Neighbourhood::of(params.topology, params.ranks)),
        }
    }

    /// The ranks of `rank`'s own group.
    pub fn group(&self, rank: u32) -> Range<u32> {
        match self.cut {
            Some(cut) if rank < cut => 0..cut,
            Some(cut) => cut..self.ranks,
            None => 0..self.ranks,
        }
    }

    /// The ranks that `rank` exchanges data with.
    pub fn peers(&self, rank: u32) -> Range<u32> {
        self.group(if self.cut.is_some_and(|cut| rank < cut) { self.ranks - 1 } else { 0 })
    }
}

/// Rows and columns of the most nearly square grid.
fn grid_dimensions(ranks: u32) -> Vec<u32> {
    let rows = (1..=ranks.isqrt()).rev().find(|&rows| ranks.is_multiple_of(rows)).unwrap_or(1);
    vec![rows, ranks / rows]
}

impl Neighbourhood {
    pub fn of(topology: Topology, ranks: u32) -> Self {
        let periodic = matches!(topology, Topology::Ring | Topology::Torus);
        let linked = |&(from, to): &(u32, u32)| match topology {
            Topology::Graph => from != to && (from.abs_diff(to) == 1 || from + to == ranks - 1),
            Topology::DistGraph if from.is_multiple_of(2) && to == (from + 3) % ranks => true,
            _ => to == (from + 1) % ranks,
        };
        let pairs = (0..ranks).rev().flat_map(|from| (0..ranks).rev().map(move |to| (from, to)));
        match topology {
            Topology::Line | Topology::Ring => Neighbourhood::Cartesian { sizes: vec![ranks], periodic },
            Topology::Grid | Topology::Torus => Neighbourhood::Cartesian { sizes: grid_dimensions(ranks), periodic },
            Topology::Graph => Neighbourhood::Graph(pairs.filter(linked).collect()),
            _ => Neighbourhood::Directed { edges: pairs.filter(linked).collect(), ordered: true },
        }
    }

    /// The receiver of each block that `rank` sends. `None` is beyond the border of a grid.
    pub fn destinations(&self, rank: u32) -> Vec<Option<u32>> {
        let (sizes, periodic) = match self {
            Neighbourhood::Cartesian { sizes, periodic } => (sizes, *periodic),
            Neighbourhood::Graph(edges) | Neighbourhood::Directed { edges, .. } => {
                return edges.iter().filter(|(from, _)| *from == rank).map(|&(_, to)| Some(to)).collect();
            }
        };
        let mut stride: u32 = sizes.iter().product();
        let mut neighbours = Vec::new();
        for size in sizes {
            stride /= size;
            let position = rank / stride % size;
            for (step, at_border) in [(size - 1, position == 0), (1, position == size - 1)] {
                let neighbour = rank - position * stride + (position + step) % size * stride;
                neighbours.push((periodic || !at_border).then_some(neighbour));
            }
        }
        neighbours
    }

    /// For each block that `rank` receives: the sender, and which of the sender's blocks it is.
    pub fn sources(&self, rank: u32) -> Vec<Option<(u32, u32)>> {
        let senders: Vec<u32> = match self {
            // What is sent one way arrives from the other, also where both neighbours are one rank (MPI 4.0, 8.6).
            Neighbourhood::Cartesian { .. } => {
                return (0..).zip(self.destinations(rank)).map(|(block, peer)| Some((peer?, block ^ 1))).collect();
            }
            Neighbourhood::Graph(_) => self.destinations(rank).into_iter().flatten().collect(),
            Neighbourhood::Directed { edges, .. } => edges.iter().filter(|it| it.1 == rank).map(|it| it.0).collect(),
        };
        // Repeated edges match in order, as messages do.
        let block_for_me = |(index, &sender): (usize, &u32)| {
            let earlier = senders[..index].iter().filter(|&&it| it == sender).count();
            let mut blocks = (0..).zip(self.destinations(sender)).filter(|(_, peer)| *peer == Some(rank));
            Some((sender, blocks.nth(earlier)?.0))
        };
        senders.iter().enumerate().map(block_for_me).collect()
    }

    /// Why no neighbour collective has one right result here.
    pub fn objection(&self) -> Option<&'static str> {
        let times = |edges: &[(u32, u32)], edge| edges.iter().filter(|&&it| it == edge).count();
        let fork = |a: &(u32, u32), b: &(u32, u32)| a != b && (a.0 == b.0 || a.1 == b.1);
        match self {
            Neighbourhood::Graph(edges) if edges.iter().any(|&(a, b)| times(edges, (a, b)) != times(edges, (b, a))) => {
                Some("a neighbour collective on a `graph` needs each edge in both directions")
            }
            Neighbourhood::Directed { edges, ordered: false }
                if edges.iter().any(|a| edges.iter().any(|b| fork(a, b))) =>
            {
                Some("the order of several neighbours in a `dist_graph` is up to the library; use `adjacent`")
            }
            _ => None,
        }
    }
}
