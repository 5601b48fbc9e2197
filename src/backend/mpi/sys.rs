//! MPI's types and functions. They are the same in all three ABIs, but for the width of a handle.

use std::ffi::{c_char, c_int, c_void};

use crate::backend::Library;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Abi {
    OpenMpi,
    Mpich,
    Standard,
}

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
    Info = "MPI_Info", Operation = "MPI_Op", Request = "MPI_Request", Enumeration = "MPI_T_enum"
}

pub type Aint = isize;
pub type Count = i64;
pub enum Status {}
/// An entry of an array of types, which [`Integers`](crate::backend::Integers) packs to the ABI's width.
pub enum PackedDatatype {}
pub type UserFunction = unsafe extern "C" fn(*mut c_void, *mut c_void, *mut c_int, *mut Datatype);

spelt! {
    c_int = "int", c_char = "char", c_void = "void", Aint = "MPI_Aint", Count = "MPI_Count", Status = "MPI_Status",
    PackedDatatype = "MPI_Datatype", UserFunction = "MPI_User_function *"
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

/// Declares the table, and for each function a method of [`Mpi`](super::Mpi) that turns its error into evidence.
/// One that the library lacks fails only when it is called.
macro_rules! calls {
    ($($name:ident($($argument:ident: $type:ty),*);)+) => {
        #[allow(non_snake_case)]
        pub struct Calls { $(pub $name: Option<unsafe extern "C" fn($($type),*) -> c_int>),+ }

        impl Calls {
            pub fn load(library: Library) -> Self {
                Calls { $($name: library.address(stringify!($name)).map(|address| {
                    // SAFETY: the header tests hold the declaration to mpi.h.
                    unsafe { std::mem::transmute::<*mut c_void, unsafe extern "C" fn($($type),*) -> c_int>(address) }
                })),+ }
            }

            #[cfg(all(test, feature = "real-stacks"))]
            pub fn signatures() -> Vec<(String, Vec<String>)> {
                vec![$((stringify!($name).into(), vec![$(<$type>::spelt()),*])),+]
            }
        }

        #[allow(non_snake_case, clippy::too_many_arguments, reason = "they are the standard's")]
        #[expect(dead_code, reason = "a few are called from the table, where their own error is no evidence")]
        impl super::Mpi {$(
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

calls! {
    MPI_Abi_get_version(major: *mut c_int, minor: *mut c_int);
    MPI_Get_library_version(text: *mut c_char, length: *mut c_int);
    MPI_Get_version(major: *mut c_int, minor: *mut c_int);
    MPI_Init_thread(argc: *mut c_int, argv: *mut *mut *mut c_char, required: c_int, provided: *mut c_int);
    MPI_Query_thread(provided: *mut c_int);
    MPI_Is_thread_main(flag: *mut c_int);
    MPI_Finalize();
    MPI_Error_string(code: c_int, text: *mut c_char, length: *mut c_int);
    MPI_Error_class(code: c_int, class: *mut c_int);
    MPI_File_get_errhandler(file: File, handler: *mut Errhandler);

    MPI_Comm_set_errhandler(comm: Comm, handler: Errhandler);
    MPI_Comm_rank(comm: Comm, rank: *mut c_int);
    MPI_Comm_size(comm: Comm, size: *mut c_int);
    MPI_Comm_dup(comm: Comm, new: *mut Comm);
    MPI_Comm_split(comm: Comm, colour: c_int, key: c_int, new: *mut Comm);
    MPI_Comm_create(comm: Comm, group: Group, new: *mut Comm);
    MPI_Comm_free(comm: *mut Comm);
    MPI_Comm_group(comm: Comm, group: *mut Group);
    MPI_Group_incl(group: Group, count: c_int, ranks: *const c_int, new: *mut Group);
    MPI_Group_free(group: *mut Group);
    MPI_Intercomm_create(local: Comm, leader: c_int, bridge: Comm, remote_leader: c_int, tag: c_int, new: *mut Comm);
    MPI_Cart_create(comm: Comm, axes: c_int, sizes: *const c_int, periods: *const c_int, reorder: c_int, new: *mut Comm);
    MPI_Graph_create(comm: Comm, nodes: c_int, ends: *const c_int, edges: *const c_int, reorder: c_int, new: *mut Comm);
    MPI_Dist_graph_create_adjacent(
        comm: Comm, indegree: c_int, sources: *const c_int, source_weights: *const c_int,
        outdegree: c_int, destinations: *const c_int, destination_weights: *const c_int,
        info: Info, reorder: c_int, new: *mut Comm
    );

    MPI_Type_contiguous(count: c_int, inner: Datatype, new: *mut Datatype);
    MPI_Type_vector(count: c_int, length: c_int, stride: c_int, inner: Datatype, new: *mut Datatype);
    MPI_Type_indexed(count: c_int, lengths: *const c_int, at: *const c_int, inner: Datatype, new: *mut Datatype);
    MPI_Type_create_hindexed(count: c_int, lengths: *const c_int, at: *const Aint, inner: Datatype, new: *mut Datatype);
    MPI_Type_create_struct(
        count: c_int, lengths: *const c_int, at: *const Aint, members: *const PackedDatatype, new: *mut Datatype
    );
    MPI_Type_create_resized(inner: Datatype, lower_bound: Aint, extent: Aint, new: *mut Datatype);
    MPI_Type_commit(datatype: *mut Datatype);
    MPI_Type_free(datatype: *mut Datatype);
    MPI_Op_create(function: UserFunction, commutes: c_int, new: *mut Operation);
    MPI_Op_free(operation: *mut Operation);

    MPI_Start(request: *mut Request);
    MPI_Test(request: *mut Request, done: *mut c_int, status: *mut Status);
    MPI_Request_free(request: *mut Request);
    MPI_Iprobe(source: c_int, tag: c_int, comm: Comm, found: *mut c_int, status: *mut Status);
    MPI_Sendrecv(
        sent: *const c_void, send_count: c_int, send_type: Datatype, destination: c_int, send_tag: c_int,
        received: *mut c_void, receive_count: c_int, receive_type: Datatype, source: c_int, receive_tag: c_int,
        comm: Comm, status: *mut Status
    );

    MPI_T_init_thread(required: c_int, provided: *mut c_int);
    MPI_T_cvar_get_num(count: *mut c_int);
    MPI_T_cvar_get_info(
        index: c_int, name: *mut c_char, name_length: *mut c_int, verbosity: *mut c_int, datatype: *mut Datatype,
        enumeration: *mut Enumeration, description: *mut c_char, description_length: *mut c_int,
        binding: *mut c_int, scope: *mut c_int
    );
    MPI_T_enum_get_item(
        enumeration: Enumeration, index: c_int, value: *mut c_int, name: *mut c_char, name_length: *mut c_int
    );
}
