//! MPI's types. They are the same in all three ABIs, but for the width of a handle.

use std::ffi::{c_char, c_int, c_void};

/// A type of mpi.h. The header tests compare each signature by these names.
pub trait Spelt {
    #[cfg_attr(not(all(test, feature = "real-stacks")), allow(dead_code))]
    fn spelt() -> String;
}

/// MPICH's handles are `int`. An argument travels in a whole word anyway, and on the little-endian processors that
/// collcheck is built for, an `int` is the front of a word in memory too.
pub trait Handle: Copy + Default {
    fn from_word(word: isize) -> Self;
    fn word(self) -> isize;
}

macro_rules! spelt {
    ($($type:ty = $c:literal),+) => {$(
        impl Spelt for $type {
            fn spelt() -> String {
                $c.into()
            }
        }
    )+};
}

macro_rules! handles {
    ($($name:ident = $c:literal),+) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(pub isize);

        impl Handle for $name {
            fn from_word(word: isize) -> Self {
                $name(word)
            }

            fn word(self) -> isize {
                self.0
            }
        }

        spelt!($name = $c);
    )+};
}

handles! {
    Comm = "MPI_Comm", Datatype = "MPI_Datatype", Errhandler = "MPI_Errhandler", File = "MPI_File", Group = "MPI_Group",
    Info = "MPI_Info", Message = "MPI_Message", Operation = "MPI_Op", Request = "MPI_Request",
    Enumeration = "MPI_T_enum"
}

pub type Aint = isize;
pub type Count = i64;
pub enum Status {}
pub enum UserFunction {}

spelt! {
    c_int = "int", c_char = "char", c_void = "void", Aint = "MPI_Aint", Count = "MPI_Count", Status = "MPI_Status",
    UserFunction = "MPI_User_function"
}

impl<T: Spelt> Spelt for *const T {
    fn spelt() -> String {
        format!("const {} *", T::spelt())
    }
}

impl<T: Spelt> Spelt for *mut T {
    fn spelt() -> String {
        format!("{} *", T::spelt())
    }
}
