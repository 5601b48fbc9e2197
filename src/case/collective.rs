//! The collectives, and what each one is like.

use super::values::{Api, words};

words! {
    Collective {
        Allgather, Allgatherv, Allreduce, Alltoall, Alltoallv, Alltoallw, Barrier, Bcast, Exscan, Fanin, Fanout,
        Gather, Gatherv, NeighborAllgather, NeighborAllgatherv, NeighborAlltoall, NeighborAlltoallv,
        NeighborAlltoallw, Reduce, ReduceScatter, ReduceScatterBlock, ReduceScatterv, Scan, Scatter, Scatterv,
    }
}

/// Who sends what to where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Synchronise,
    Bcast,
    Gather,
    Scatter,
    Allgather,
    Alltoall,
    Reduce,
    Allreduce,
    ReduceScatter,
    Scan,
}

use Collective::*;

impl Collective {
    pub fn flow(self) -> Flow {
        match self {
            Barrier | Fanin | Fanout => Flow::Synchronise,
            Bcast => Flow::Bcast,
            Gather | Gatherv => Flow::Gather,
            Scatter | Scatterv => Flow::Scatter,
            Allgather | Allgatherv | NeighborAllgather | NeighborAllgatherv => Flow::Allgather,
            Alltoall | Alltoallv | Alltoallw | NeighborAlltoall | NeighborAlltoallv | NeighborAlltoallw => {
                Flow::Alltoall
            }
            Reduce => Flow::Reduce,
            Allreduce => Flow::Allreduce,
            ReduceScatter | ReduceScatterBlock | ReduceScatterv => Flow::ReduceScatter,
            Scan | Exscan => Flow::Scan,
        }
    }

    pub fn exists_in(self, api: Api) -> bool {
        match api {
            Api::Ucp => false,
            Api::Ucc => !self.is_neighbor() && !matches!(self, Alltoallw | Scan | Exscan | ReduceScatterBlock),
            Api::Mpi => !matches!(self, Fanin | Fanout | ReduceScatterv),
        }
    }

    pub fn carries_data(self) -> bool {
        self.flow() != Flow::Synchronise
    }

    pub fn reduces(self) -> bool {
        matches!(self.flow(), Flow::Reduce | Flow::Allreduce | Flow::ReduceScatter | Flow::Scan)
    }

    pub fn is_rooted(self) -> bool {
        matches!(self, Bcast | Fanin | Fanout | Gather | Gatherv | Reduce | Scatter | Scatterv)
    }

    pub fn is_neighbor(self) -> bool {
        matches!(
            self,
            NeighborAllgather | NeighborAllgatherv | NeighborAlltoall | NeighborAlltoallv | NeighborAlltoallw
        )
    }

    /// Whether each peer has a type of its own, with displacements in bytes.
    pub fn is_typed_per_peer(self) -> bool {
        matches!(self, Alltoallw | NeighborAlltoallw)
    }

    /// Whether the call takes an array of counts. MPI's `reduce_scatter` is UCC's `reduce_scatterv`.
    pub fn has_counts(self, api: Api) -> bool {
        self.is_typed_per_peer()
            || (self == ReduceScatter && api == Api::Mpi)
            || matches!(
                self,
                Allgatherv | Alltoallv | Gatherv | Scatterv | ReduceScatterv | NeighborAllgatherv | NeighborAlltoallv
            )
    }

    pub fn can_be_in_place(self) -> bool {
        self.carries_data() && self != Bcast && !self.is_neighbor()
    }
}
