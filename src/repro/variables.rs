//! The names and declarations of a C program's handles.

use std::collections::BTreeSet;

use strum::VariantArray;

use super::text::list;
use crate::calls::{Store, Variable};
use crate::case::Api;

/// A name is final once every variable has been asked for.
pub struct Variables {
    api: Api,
    sizes: [u32; Store::COUNT],
    used: [BTreeSet<u32>; Store::COUNT],
    /// Whether a call takes several of a store at once.
    pub has_rows: bool,
}

impl Variables {
    pub fn new(api: Api, sizes: [u32; Store::COUNT]) -> Self {
        Variables { api, sizes, used: <_>::default(), has_rows: false }
    }

    /// The C type, and the name of one.
    fn words(&self, store: Store) -> (&'static str, &'static str) {
        match (store, self.api) {
            (Store::Teams, Api::Mpi) => ("MPI_Comm ", "comm"),
            (Store::Teams, _) => ("ucc_team_h ", "team"),
            (Store::Requests, Api::Mpi) => ("MPI_Request ", "request"),
            (Store::Requests, _) => ("ucc_coll_req_h ", "request"),
            (Store::Types, Api::Mpi) => ("MPI_Datatype ", "type"),
            (Store::Types, _) => ("ucc_datatype_t ", "type"),
            (Store::Groups, _) => ("MPI_Group ", "group"),
            (Store::Ops, _) => ("MPI_Op ", "op"),
            (Store::Messages, _) => ("MPI_Message ", "message"),
            (Store::Statuses, _) => ("MPI_Status ", "status"),
            (Store::Numbers, _) => ("int ", "answer"),
            (Store::Addresses, _) => ("void *", "address"),
        }
    }

    pub fn is_array(&self, store: Store) -> bool {
        matches!(store, Store::Requests | Store::Statuses | Store::Numbers)
            && (self.has_rows || self.used[store as usize].len() > 1)
    }

    fn spell(&self, Variable { store, index }: Variable) -> String {
        match self.words(store).1 {
            word if self.is_array(store) => format!("{word}[{index}]"),
            word if self.used[store as usize].len() > 1 => format!("{word}{index}"),
            word => word.into(),
        }
    }

    pub fn name(&mut self, variable: Variable) -> String {
        self.used[variable.store as usize].insert(variable.index);
        self.spell(variable)
    }

    /// `more` are the program's own.
    pub fn declarations(&self, more: &[(Store, String)]) -> String {
        let declaration = |&store: &Store| {
            let mut names =
                Vec::from_iter(self.used[store as usize].iter().map(|&index| self.spell(Variable { store, index })));
            if self.is_array(store) && !names.is_empty() {
                names = vec![self.spell(Variable { store, index: self.sizes[store as usize] })];
            }
            names.extend(more.iter().filter(|it| it.0 == store).map(|it| it.1.clone()));
            (!names.is_empty()).then(|| format!("static {}{};\n", self.words(store).0, list(names)))
        };
        Store::VARIANTS.iter().filter_map(declaration).collect()
    }
}
