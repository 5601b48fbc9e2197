//! The neighbours of each rank in a neighbour collective.

use crate::case::Topology;

/// Rows and columns of the most nearly square grid.
fn grid_dimensions(ranks: u32) -> [u32; 2] {
    let rows = (1..=ranks.isqrt()).rev().find(|&rows| ranks.is_multiple_of(rows)).unwrap_or(1);
    [rows, ranks / rows]
}

#[derive(Clone, Copy)]
pub struct Neighbourhood {
    pub topology: Topology,
    pub ranks: u32,
}

impl Neighbourhood {
    /// The sizes of a Cartesian topology's dimensions, and whether they are periodic.
    pub fn cartesian(self) -> Option<(Vec<u32>, bool)> {
        let periodic = matches!(self.topology, Topology::Ring | Topology::Torus);
        match self.topology {
            Topology::Line | Topology::Ring => Some((vec![self.ranks], periodic)),
            Topology::Grid | Topology::Torus => Some((grid_dimensions(self.ranks).to_vec(), periodic)),
            _ => None,
        }
    }

    /// The receiver of each block that `rank` sends. `None` is beyond the border of a grid.
    pub fn destinations(self, rank: u32) -> Vec<Option<u32>> {
        let ranks = self.ranks;
        let Some((sizes, periodic)) = self.cartesian() else {
            let linked = |other: u32| match self.topology {
                Topology::Graph => other != rank && (rank.abs_diff(other) == 1 || rank + other == ranks - 1),
                Topology::DistGraph if rank.is_multiple_of(2) && other == (rank + 3) % ranks => true,
                _ => other == (rank + 1) % ranks,
            };
            return (0..ranks).rev().filter(|&other| linked(other)).map(Some).collect();
        };
        let mut stride = ranks;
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
    pub fn sources(self, rank: u32) -> Vec<Option<(u32, u32)>> {
        if self.cartesian().is_some() {
            // What is sent one way arrives from the other, also where both neighbours are one rank (MPI 4.0, 8.6).
            return (0..).zip(self.destinations(rank)).map(|(block, peer)| Some((peer?, block ^ 1))).collect();
        }
        let block_for_me = |sender| self.destinations(sender).iter().position(|&peer| peer == Some(rank));
        (0..self.ranks).rev().filter_map(|sender| Some(Some((sender, block_for_me(sender)? as u32)))).collect()
    }
}
