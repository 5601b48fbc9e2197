//! For each function of the table, a method that turns its error into evidence. One that the library lacks fails only
//! when it is called.

use std::ffi::{c_char, c_int, c_void};

use super::Mpi;
use super::sys::*;

macro_rules! methods {
    ($($name:ident($($argument:ident: $type:ty),*);)+) => {
        #[allow(non_snake_case, clippy::too_many_arguments, reason = "they are the standard's")]
        #[expect(dead_code, reason = "a few are called from the table, where their own error is no evidence")]
        impl Mpi {$(
            /// # Safety
            /// The arguments must be what the MPI standard asks for.
            pub(super) unsafe fn $name(&self, $($argument: $type),*) -> crate::evidence::Step {
                let function = self.calls.$name.ok_or_else(|| self.missing(stringify!($name)))?;
                // SAFETY: the caller answers for the arguments.
                self.check(stringify!($name), unsafe { function($($argument),*) })
            }
        )+}
    };
}

with_calls!(methods);
