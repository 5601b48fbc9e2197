//! The places that the user has named, and the stack that they lead to.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::locate::{assemble, find_explicit, find_under};
use super::{Stack, discover};
use crate::case::Api;
use crate::product::Interface;

#[derive(Clone, Debug, Default)]
pub struct Locations {
    pub prefixes: Vec<PathBuf>,
    pub ucx: Option<PathBuf>,
    pub ucc: Option<PathBuf>,
    pub mpi: Option<PathBuf>,
}

impl Locations {
    pub fn resolve(&self) -> Result<Stack> {
        if self.prefixes.is_empty() && [&self.ucx, &self.ucc, &self.mpi].iter().all(|it| it.is_none()) {
            return discover::discover();
        }
        let origins: Vec<_> = self.prefixes.iter().map(|it| format!("--prefix {}", it.display())).collect();
        let roots = self.prefixes.iter().zip(&origins);
        for (prefix, origin) in roots.clone() {
            ensure!(prefix.is_dir(), "{origin}: no such folder; give the one that holds lib/");
        }
        let find = |explicit: &Option<PathBuf>, wanted: &Interface| match explicit {
            Some(path) => find_explicit(path, wanted).map(Some),
            None => roots.clone().find_map(|(root, origin)| find_under(root, wanted, origin)).transpose(),
        };
        let (ucc, mpi) = (find(&self.ucc, Api::Ucc.interface())?, find(&self.mpi, Api::Mpi.interface())?);
        let stack = assemble(find(&self.ucx, Api::Ucp.interface())?, ucc, mpi)?;
        ensure!(
            !stack.apis().is_empty(),
            "{}: no libucp, libucc or libmpi is there; give the folder that holds lib/",
            origins.join(", ")
        );
        Ok(stack)
    }
}
