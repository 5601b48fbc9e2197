//! Asks the MPI tool interface for the library's control variables.

use std::ffi::c_int;

use super::sys::{MAX_STRING, Word};
use super::{Mpi, for_output, text};
use crate::case::ThreadMode;
use crate::evidence::Step;
use crate::stack::catalogue::Variable;

impl Mpi {
    /// Every control variable, with the choices of those that select an algorithm. It needs no `MPI_Init`.
    pub fn variables(&self) -> Step<Vec<Variable>> {
        // SAFETY: each takes a place for one int.
        let count = unsafe {
            self.call_for_int("MPI_T_init_thread", &[self.level(ThreadMode::Single)])?;
            self.call_for_int("MPI_T_cvar_get_num", &[])?
        };
        Ok((0..count).filter_map(|index| self.variable(index)).collect())
    }

    fn variable(&self, index: c_int) -> Option<Variable> {
        let (mut name, mut description) = (vec![0u8; MAX_STRING], vec![0u8; MAX_STRING]);
        let (mut name_length, mut description_length) = (MAX_STRING as c_int, MAX_STRING as c_int);
        let (mut enumeration, mut unused): (Word, Word) = (0, 0);
        let ignored = for_output(&mut unused);
        let arguments = [
            index as Word,
            for_output(&mut name[..]),
            for_output(&mut name_length),
            ignored,
            ignored,
            for_output(&mut enumeration),
            for_output(&mut description[..]),
            for_output(&mut description_length),
            ignored,
            ignored,
        ];
        // SAFETY: the lengths are those of the buffers, and a word holds each of the other results.
        unsafe { self.call_if_present("MPI_T_cvar_get_info", &arguments) }.filter(|&code| code == 0)?;
        let name = text(&name);
        let choices = match enumeration {
            _ if !name.to_lowercase().ends_with("_algorithm") => Vec::new(),
            // MPICH lists them in the description, a line each: `name - what it does`.
            0 => text(&description)
                .lines()
                .filter_map(|line| Some(line.split_once("- ")?.0.trim().to_owned()))
                .filter(|it| !it.is_empty() && !it.contains(' '))
                .collect(),
            _ => (0..).map_while(|item| self.enumeration_item(enumeration, item)).collect(),
        };
        Some(Variable { name, choices })
    }

    fn enumeration_item(&self, enumeration: Word, index: Word) -> Option<String> {
        let (mut name, mut length, mut value) = (vec![0u8; MAX_STRING], MAX_STRING as c_int, 0);
        let arguments =
            [enumeration, index, for_output(&mut value), for_output(&mut name[..]), for_output(&mut length)];
        // SAFETY: the length is that of the buffer. An index past the end gets an error code.
        (unsafe { self.call_if_present("MPI_T_enum_get_item", &arguments) } == Some(0)).then(|| text(&name))
    }
}
