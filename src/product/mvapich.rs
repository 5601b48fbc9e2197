//! MVAPICH. From 3.0 it is MPICH's `ch4` with a shared memory of its own, and keeps MPICH's variables and launcher.

use super::{MPICH, Product};

pub const MVAPICH: Product = Product {
    name: "mvapich",
    calls_itself: &["mvapich", "mvapich2"],
    mark: "MVAPICH Version",
    variable_prefixes: &["MVP_", "MV2_"],
    ..MPICH
};
