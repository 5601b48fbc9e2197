//! A plan's counts and displacements, as each API wants them.

use super::plan::{Plan, Region, Side};
use crate::case::{Api, Collective, Flow, Params};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Send,
    Recv,
}

impl Side {
    pub fn counts(&self) -> Vec<u64> {
        self.blocks.iter().map(|block| block.count).collect()
    }

    /// Every other peer of a `w` collective gets its block as one element of a type this long. The rest have 0 here.
    pub fn mpi_type_lengths(&self, collective: Collective) -> Vec<u64> {
        let as_one = |peer: usize, count: u64| collective.is_typed_per_peer() && peer % 2 == 1 && count < 1 << 20;
        self.blocks
            .iter()
            .enumerate()
            .map(|(peer, block)| if as_one(peer, block.count) { block.count } else { 0 })
            .collect()
    }

    pub fn mpi_counts(&self, collective: Collective) -> Vec<u64> {
        self.blocks
            .iter()
            .zip(self.mpi_type_lengths(collective))
            .map(|(block, length)| block.count / length.max(1))
            .collect()
    }

    pub fn mpi_displacements(&self, collective: Collective) -> Vec<u64> {
        let unit = if collective.is_typed_per_peer() { self.shape.extent as u64 } else { 1 };
        self.blocks.iter().map(|block| block.at.saturating_mul(unit)).collect()
    }
}

impl Plan {
    pub fn region(&self, direction: Direction) -> Option<&Region> {
        if direction == Direction::Send { self.src.as_ref() } else { self.dst.as_ref() }
    }

    /// Whether this side is described by an array of counts.
    pub fn has_arrays(collective: Collective, api: Api, direction: Direction) -> bool {
        collective.has_counts(api)
            && match collective.flow() {
                Flow::Alltoall => true,
                flow => (flow == Flow::Scatter) == (direction == Direction::Send),
            }
    }

    pub fn side(&self, direction: Direction) -> &Side {
        if direction == Direction::Send { &self.send } else { &self.recv }
    }

    /// Whether the standard has the library look at this side's count and type.
    pub fn is_significant(&self, collective: Collective, direction: Direction) -> bool {
        self.region(direction).is_some() || collective.reduces() || collective == Collective::Bcast
    }

    /// The side whose buffer is given as `MPI_IN_PLACE`.
    pub fn in_place_side(&self, collective: Collective) -> Option<Direction> {
        self.in_place.then_some(if collective.flow() == Flow::Scatter { Direction::Recv } else { Direction::Send })
    }

    /// A one-sided alltoallv is told where this rank's block lies in each peer's buffer, which is laid out as its own.
    pub fn ucc_displacements(&self, direction: Direction, one_sided: bool) -> Vec<u64> {
        let (blocks, at_target) = (&self.side(direction).blocks, one_sided && direction == Direction::Recv);
        (0..blocks.len()).map(|peer| blocks[if at_target { self.rank as usize } else { peer }].at).collect()
    }

    /// The `count` of UCC's source and destination, where a side has no array.
    pub fn ucc_counts(&self, params: &Params) -> (u64, u64) {
        let whole = params.count * u64::from(params.ranks);
        match params.collective.flow() {
            Flow::Gather | Flow::Allgather => (self.send.count, whole),
            Flow::Scatter => (whole, self.recv.count),
            Flow::Alltoall => (whole, whole),
            Flow::ReduceScatter if self.in_place => (self.send.count, self.send.count),
            _ => (self.send.count, self.recv.count),
        }
    }
}
