//! Asks the MPI tool interface for the library's control variables. It needs no `MPI_Init`.

use std::ffi::c_int;

use super::constants::MAX_STRING;
use super::identity::{DRAFT, refusal};
use super::sys::Abi;
use super::sys::{Datatype, Enumeration};
use super::{Mpi, int_from, text};
use crate::case::ThreadMode;
use crate::evidence::Step;
use crate::evidence::require;
use crate::product::Variable;

impl Mpi {
    pub fn variables(&self) -> Step<Vec<Variable>> {
        Ok(self.typed_variables()?.map(|(variable, _)| variable).collect())
    }

    /// Those of the first few.
    pub(super) fn types_of_variables(&self) -> Step<Vec<Datatype>> {
        Ok(self.typed_variables()?.take(64).map(|(_, datatype)| datatype).collect())
    }

    fn typed_variables(&self) -> Step<impl Iterator<Item = (Variable, Datatype)>> {
        // SAFETY: each takes a place for one int.
        let count = unsafe {
            int_from(|provided| self.MPI_T_init_thread(self.level(ThreadMode::Single), provided))?;
            int_from(|count| self.MPI_T_cvar_get_num(count))?
        };
        Ok((0..count).filter_map(|index| self.variable(index)))
    }

    fn variable(&self, index: c_int) -> Option<(Variable, Datatype)> {
        let (mut name, mut description) = (vec![0u8; MAX_STRING], vec![0u8; MAX_STRING]);
        let (mut name_length, mut description_length) = (MAX_STRING as c_int, MAX_STRING as c_int);
        let (mut datatype, mut enumeration) = (Datatype::default(), Enumeration::default());
        let (mut verbosity, mut binding, mut scope) = (0, 0, 0);
        // SAFETY: the lengths are those of the buffers. A variable that is no longer valid gets an error code.
        let code = unsafe {
            self.calls.MPI_T_cvar_get_info?(
                index,
                name.as_mut_ptr().cast(),
                &mut name_length,
                &mut verbosity,
                &mut datatype,
                &mut enumeration,
                description.as_mut_ptr().cast(),
                &mut description_length,
                &mut binding,
                &mut scope,
            )
        };
        let name = text(&name);
        let has_choices = enumeration.0 != 0 && name.ends_with("_algorithm");
        let items = (0..).take_while(|_| has_choices).map_while(|item| self.enumeration_item(enumeration, item));
        (code == 0).then(|| (Variable { name, description: text(&description), choices: items.collect() }, datatype))
    }

    fn enumeration_item(&self, enumeration: Enumeration, index: c_int) -> Option<String> {
        let (mut name, mut length, mut value) = (vec![0u8; MAX_STRING], MAX_STRING as c_int, 0);
        // SAFETY: the length is that of the buffer. An index past the end gets an error code.
        let code = unsafe {
            self.calls.MPI_T_enum_get_item?(enumeration, index, &mut value, name.as_mut_ptr().cast(), &mut length)
        };
        (code == 0).then(|| text(&name))
    }
}

impl Mpi {
    /// Only the tool interface hands out a handle before `MPI_Init`: the type of a variable. A job's own workers do not
    /// ask, since applications do not start that interface.
    pub fn confirm_abi(&self) -> Step {
        if self.identity.abi != Abi::Mpich {
            return Ok(());
        }
        let refuse = |found: &str| refusal(&self.identity.banner, found);
        let types = self.types_of_variables().unwrap_or_default();
        let first = types.first().ok_or_else(|| refuse("its tool interface shows no handle to tell the ABI by"))?;
        require(types.iter().any(|it| self.datatypes.iter().any(|(_, known)| *known == it.0)), || match first.0 {
            0x200..0x300 => refuse(DRAFT),
            other => refuse(&format!("its handle of a basic type is {other:#x}")),
        })
    }
}
