//! What collcheck knows of each library, as one [`Product`] in one file. Nothing here loads or starts anything.
//!
//! To add one, write its file and put it in [`ALL`].

pub mod by_name;
mod description;
mod intel_mpi;
mod interface;
mod mpich;
mod mpiexec;
mod mvapich;
mod naming;
mod network;
mod open_mpi;
mod signs;
mod tuning;
mod ucc;
pub mod ucx;

pub use description::{Installation, Product, Transport, Variables};
pub use interface::Interface;
pub use mpich::MPICH;
pub use mpiexec::Mpiexec;
pub use naming::{name_in_banner, read_name};
pub use network::DEVICE_OF_A_MADE_NODE;
pub use open_mpi::OPEN_MPI;
pub use signs::{Inside, Signs, Survey};
pub use tuning::Variable;
pub use ucc::{UCC, excuse_for_refusal};
pub use ucx::UCX;

use crate::case::Api;
use network::LIBFABRIC_ON_MADE_NODES;

/// A product that is made from another comes first, since its file has the other's mark too.
pub const ALL: &[&Product] = &[&UCX, &UCC, &OPEN_MPI, &intel_mpi::INTEL_MPI, &mvapich::MVAPICH, &MPICH];

pub fn named(name: &str) -> Option<&'static Product> {
    ALL.iter().copied().find(|it| it.name == name)
}

pub fn of_api(api: Api) -> impl Iterator<Item = &'static Product> {
    ALL.iter().copied().filter(move |it| it.api == api)
}

/// Those of every product, since one may stand on another. A variable with no value is to be unset.
pub fn on_made_nodes() -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
    ALL.iter().flat_map(|it| it.on_made_nodes).chain(LIBFABRIC_ON_MADE_NODES).copied()
}
