//! The functions of MPI that collcheck calls for its own sake. Those of a case are in `calls`.

use std::ffi::{c_char, c_int, c_void};

use crate::backend::Library;
pub use crate::calls::mpi::types::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Abi {
    OpenMpi,
    Mpich,
    Standard,
}

macro_rules! table {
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
    };
}

/// Hands the declarations to the macro `$declare`.
macro_rules! with_calls {
    ($declare:ident) => { $declare! {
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
        MPI_Comm_split_type(comm: Comm, kind: c_int, key: c_int, info: Info, new: *mut Comm);
        MPI_Comm_free(comm: *mut Comm);
        MPI_Comm_group(comm: Comm, group: *mut Group);
        MPI_Group_translate_ranks(from: Group, count: c_int, ranks: *const c_int, to: Group, translated: *mut c_int);
        MPI_Group_free(group: *mut Group);
        MPI_Type_size(datatype: Datatype, size: *mut c_int);
        MPI_Type_get_name(datatype: Datatype, name: *mut c_char, length: *mut c_int);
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
    }};
}
pub(super) use with_calls;

with_calls!(table);
