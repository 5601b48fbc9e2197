//! The constants of the three MPI ABIs.

/// An argument or a handle. Every MPI argument is an integer or a pointer, and travels as one machine word.
pub type Word = isize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Abi {
    OpenMpi,
    Mpich,
    Standard,
}

/// The constant's name after `MPI_`, the symbol that it points to in Open MPI, and its value in MPICH and MPI 5.
pub const HANDLES: &[(&str, &str, u32, u32)] = &[
    ("COMM_WORLD", "ompi_mpi_comm_world", 0x4400_0000, 0x101),
    ("COMM_SELF", "ompi_mpi_comm_self", 0x4400_0001, 0x102),
    ("COMM_NULL", "ompi_mpi_comm_null", 0x0400_0000, 0x100),
    ("DATATYPE_NULL", "ompi_mpi_datatype_null", 0x0c00_0000, 0x200),
    ("INFO_NULL", "ompi_mpi_info_null", 0x1c00_0000, 0x130),
    ("ERRORS_RETURN", "ompi_mpi_errors_return", 0x5400_0001, 0x143),
    ("SUM", "ompi_mpi_op_sum", 0x5800_0003, 0x21),
    ("PROD", "ompi_mpi_op_prod", 0x5800_0004, 0x24),
    ("MAX", "ompi_mpi_op_max", 0x5800_0001, 0x23),
    ("MIN", "ompi_mpi_op_min", 0x5800_0002, 0x22),
    ("LAND", "ompi_mpi_op_land", 0x5800_0005, 0x30),
    ("LOR", "ompi_mpi_op_lor", 0x5800_0007, 0x31),
    ("LXOR", "ompi_mpi_op_lxor", 0x5800_0009, 0x32),
    ("BAND", "ompi_mpi_op_band", 0x5800_0006, 0x28),
    ("BOR", "ompi_mpi_op_bor", 0x5800_0008, 0x29),
    ("BXOR", "ompi_mpi_op_bxor", 0x5800_000a, 0x2a),
    ("MAXLOC", "ompi_mpi_op_maxloc", 0x5800_000c, 0x39),
    ("MINLOC", "ompi_mpi_op_minloc", 0x5800_000b, 0x38),
    ("INT8_T", "ompi_mpi_int8_t", 0x4c00_0137, 0x240),
    ("INT16_T", "ompi_mpi_int16_t", 0x4c00_0238, 0x248),
    ("INT32_T", "ompi_mpi_int32_t", 0x4c00_0439, 0x250),
    ("INT64_T", "ompi_mpi_int64_t", 0x4c00_083a, 0x258),
    ("UINT8_T", "ompi_mpi_uint8_t", 0x4c00_013b, 0x241),
    ("UINT16_T", "ompi_mpi_uint16_t", 0x4c00_023c, 0x249),
    ("UINT32_T", "ompi_mpi_uint32_t", 0x4c00_043d, 0x251),
    ("UINT64_T", "ompi_mpi_uint64_t", 0x4c00_083e, 0x259),
    ("FLOAT", "ompi_mpi_float", 0x4c00_040a, 0x210),
    ("DOUBLE", "ompi_mpi_double", 0x4c00_080b, 0x214),
    ("LONG_DOUBLE", "ompi_mpi_long_double", 0x4c00_100c, 0x220),
    ("C_FLOAT_COMPLEX", "ompi_mpi_c_float_complex", 0x4c00_0840, 0x212),
    ("C_DOUBLE_COMPLEX", "ompi_mpi_c_double_complex", 0x4c00_1041, 0x216),
    ("C_LONG_DOUBLE_COMPLEX", "ompi_mpi_c_long_double_complex", 0x4c00_2042, 0x224),
    ("SIGNED_CHAR", "ompi_mpi_signed_char", 0x4c00_0118, 0x244),
    ("UNSIGNED_CHAR", "ompi_mpi_unsigned_char", 0x4c00_0102, 0x245),
    ("SHORT", "ompi_mpi_short", 0x4c00_0203, 0x208),
    ("UNSIGNED_SHORT", "ompi_mpi_unsigned_short", 0x4c00_0204, 0x20c),
    ("INT", "ompi_mpi_int", 0x4c00_0405, 0x209),
    ("UNSIGNED", "ompi_mpi_unsigned", 0x4c00_0406, 0x20d),
    ("LONG", "ompi_mpi_long", 0x4c00_0807, 0x20a),
    ("UNSIGNED_LONG", "ompi_mpi_unsigned_long", 0x4c00_0808, 0x20e),
    ("LONG_LONG", "ompi_mpi_long_long_int", 0x4c00_0809, 0x20b),
    ("UNSIGNED_LONG_LONG", "ompi_mpi_unsigned_long_long", 0x4c00_0819, 0x20f),
    ("BYTE", "ompi_mpi_byte", 0x4c00_010d, 0x247),
    ("C_BOOL", "ompi_mpi_c_bool", 0x4c00_013f, 0x238),
    ("AINT", "ompi_mpi_aint", 0x4c00_0843, 0x201),
    ("OFFSET", "ompi_mpi_offset", 0x4c00_0844, 0x203),
    ("COUNT", "ompi_mpi_count", 0x4c00_0845, 0x202),
    ("2INT", "ompi_mpi_2int", 0x4c00_0816, 0x22b),
    ("FLOAT_INT", "ompi_mpi_float_int", 0x8c00_0000, 0x228),
    ("DOUBLE_INT", "ompi_mpi_double_int", 0x8c00_0001, 0x229),
    ("LONG_INT", "ompi_mpi_long_int", 0x8c00_0002, 0x22a),
    ("SHORT_INT", "ompi_mpi_short_int", 0x8c00_0003, 0x22c),
];

/// The name after `MPI_`, and the value in Open MPI, MPICH and MPI 5.
pub const NUMBERS: &[(&str, [Word; 3])] = &[
    ("IN_PLACE", [1, -1, 1]),
    ("STATUS_IGNORE", [0, 1, 0]),
    ("ROOT", [-4, -3, -4]),
    ("PROC_NULL", [-2, -1, -3]),
    ("UNDEFINED", [-32766; 3]),
    ("ANY_SOURCE", [-1, -2, -1]),
    ("ERR_UNSUPPORTED_OPERATION", [52, 44, 55]),
    ("THREAD_SINGLE", [0; 3]),
    ("THREAD_FUNNELED", [1, 1, 0x400]),
    ("THREAD_SERIALIZED", [2, 2, 0x800]),
    ("THREAD_MULTIPLE", [3, 3, 0x1000]),
];

/// The longest `MPI_MAX_LIBRARY_VERSION_STRING`, which is also room for any error string.
pub const MAX_STRING: usize = 8192;
