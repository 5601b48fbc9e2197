//! The handles and numbers of the three MPI ABIs.

use std::ffi::c_int;

use super::sys::*;
use crate::backend::{Library, Widths};
use crate::calls::mpi::Constant;
use crate::case::{Element, Op, ThreadMode};
use crate::evidence::Step;

/// The symbol that a handle points to in Open MPI, and its value in MPICH and in MPI 5.
#[derive(Clone, Copy)]
pub struct Predefined(pub &'static str, pub u32, pub u32);

impl Predefined {
    pub fn resolve(self, abi: Abi, library: Library) -> Step<isize> {
        Ok(match abi {
            Abi::OpenMpi => library.require(self.0)? as isize,
            Abi::Mpich => self.1 as i32 as isize,
            Abi::Standard => self.2 as isize,
        })
    }
}

pub enum Definition {
    Handle(Predefined),
    /// In Open MPI, MPICH and MPI 5.
    Number([c_int; 3]),
}

pub fn definition(constant: Constant) -> Definition {
    use Constant::*;
    let (handle, number) =
        (|symbol, mpich, standard| Definition::Handle(Predefined(symbol, mpich, standard)), Definition::Number);
    match constant {
        CommWorld => handle("ompi_mpi_comm_world", 0x4400_0000, 0x101),
        CommSelf => handle("ompi_mpi_comm_self", 0x4400_0001, 0x102),
        CommNull => handle("ompi_mpi_comm_null", 0x0400_0000, 0x100),
        DatatypeNull => handle("ompi_mpi_datatype_null", 0x0c00_0000, 0x200),
        GroupEmpty => handle("ompi_mpi_group_empty", 0x4800_0000, 0x109),
        InfoNull => handle("ompi_mpi_info_null", 0x1c00_0000, 0x130),
        RequestNull => handle("ompi_request_null", 0x2c00_0000, 0x180),
        ErrorsReturn => handle("ompi_mpi_errors_return", 0x5400_0001, 0x143),
        InPlace => number([1, -1, 1]),
        StatusIgnore => number([0, 1, 0]),
        Root => number([-4, -3, -4]),
        ProcNull => number([-2, -1, -3]),
        Undefined => number([-32766; 3]),
        AnySource => number([-1, -2, -1]),
        AnyTag => number([-1, -1, -2]),
        CommTypeShared => number([0, 1, 221]),
        OrderC => number([0, 56, 12]),
        ErrTruncate => number([15, 14, 15]),
        ErrInStatus => number([18, 17, 19]),
        ErrUnsupportedOperation => number([52, 44, 55]),
    }
}

impl Definition {
    pub fn resolve(self, abi: Abi, library: Library) -> Step<isize> {
        match self {
            Definition::Handle(predefined) => predefined.resolve(abi, library),
            Definition::Number(values) => Ok(values[abi as usize] as isize),
        }
    }
}

pub fn widths(abi: Abi) -> Widths {
    match abi {
        Abi::OpenMpi => Widths { handle: 8, status: 24, source: 0 },
        Abi::Mpich => Widths { handle: 4, status: 20, source: 8 },
        Abi::Standard => Widths { handle: 8, status: 32, source: 0 },
    }
}

pub fn thread_level(mode: ThreadMode, abi: Abi) -> c_int {
    let levels = match mode {
        ThreadMode::Single => [0; 3],
        ThreadMode::Funneled => [1, 1, 0x400],
        ThreadMode::Serialized => [2, 2, 0x800],
        ThreadMode::Multiple => [3, 3, 0x1000],
    };
    levels[abi as usize]
}

/// `MPI_FILE_NULL` in MPI 5.
pub const STANDARD_FILE_NULL: File = File(0x118);

pub const OPERATIONS: &[(Op, Predefined)] = &[
    (Op::Sum, Predefined("ompi_mpi_op_sum", 0x5800_0003, 0x21)),
    (Op::Prod, Predefined("ompi_mpi_op_prod", 0x5800_0004, 0x24)),
    (Op::Max, Predefined("ompi_mpi_op_max", 0x5800_0001, 0x23)),
    (Op::Min, Predefined("ompi_mpi_op_min", 0x5800_0002, 0x22)),
    (Op::Land, Predefined("ompi_mpi_op_land", 0x5800_0005, 0x30)),
    (Op::Lor, Predefined("ompi_mpi_op_lor", 0x5800_0007, 0x31)),
    (Op::Lxor, Predefined("ompi_mpi_op_lxor", 0x5800_0009, 0x32)),
    (Op::Band, Predefined("ompi_mpi_op_band", 0x5800_0006, 0x28)),
    (Op::Bor, Predefined("ompi_mpi_op_bor", 0x5800_0008, 0x29)),
    (Op::Bxor, Predefined("ompi_mpi_op_bxor", 0x5800_000a, 0x2a)),
    (Op::Maxloc, Predefined("ompi_mpi_op_maxloc", 0x5800_000c, 0x39)),
    (Op::Minloc, Predefined("ompi_mpi_op_minloc", 0x5800_000b, 0x38)),
];

pub const DATATYPES: &[(Element, Predefined)] = &[
    (Element::Int8, Predefined("ompi_mpi_int8_t", 0x4c00_0137, 0x240)),
    (Element::Int16, Predefined("ompi_mpi_int16_t", 0x4c00_0238, 0x248)),
    (Element::Int32, Predefined("ompi_mpi_int32_t", 0x4c00_0439, 0x250)),
    (Element::Int64, Predefined("ompi_mpi_int64_t", 0x4c00_083a, 0x258)),
    (Element::Uint8, Predefined("ompi_mpi_uint8_t", 0x4c00_013b, 0x241)),
    (Element::Uint16, Predefined("ompi_mpi_uint16_t", 0x4c00_023c, 0x249)),
    (Element::Uint32, Predefined("ompi_mpi_uint32_t", 0x4c00_043d, 0x251)),
    (Element::Uint64, Predefined("ompi_mpi_uint64_t", 0x4c00_083e, 0x259)),
    (Element::Float32, Predefined("ompi_mpi_float", 0x4c00_040a, 0x210)),
    (Element::Float64, Predefined("ompi_mpi_double", 0x4c00_080b, 0x214)),
    (Element::Float128, Predefined("ompi_mpi_long_double", 0x4c00_100c, 0x220)),
    (Element::Float32Complex, Predefined("ompi_mpi_c_float_complex", 0x4c00_0840, 0x212)),
    (Element::Float64Complex, Predefined("ompi_mpi_c_double_complex", 0x4c00_1041, 0x216)),
    (Element::Float128Complex, Predefined("ompi_mpi_c_long_double_complex", 0x4c00_2042, 0x224)),
    (Element::SignedChar, Predefined("ompi_mpi_signed_char", 0x4c00_0118, 0x244)),
    (Element::UnsignedChar, Predefined("ompi_mpi_unsigned_char", 0x4c00_0102, 0x245)),
    (Element::Short, Predefined("ompi_mpi_short", 0x4c00_0203, 0x208)),
    (Element::UnsignedShort, Predefined("ompi_mpi_unsigned_short", 0x4c00_0204, 0x20c)),
    (Element::Int, Predefined("ompi_mpi_int", 0x4c00_0405, 0x209)),
    (Element::Unsigned, Predefined("ompi_mpi_unsigned", 0x4c00_0406, 0x20d)),
    (Element::Long, Predefined("ompi_mpi_long", 0x4c00_0807, 0x20a)),
    (Element::UnsignedLong, Predefined("ompi_mpi_unsigned_long", 0x4c00_0808, 0x20e)),
    (Element::LongLong, Predefined("ompi_mpi_long_long_int", 0x4c00_0809, 0x20b)),
    (Element::UnsignedLongLong, Predefined("ompi_mpi_unsigned_long_long", 0x4c00_0819, 0x20f)),
    (Element::Byte, Predefined("ompi_mpi_byte", 0x4c00_010d, 0x247)),
    (Element::Bool, Predefined("ompi_mpi_c_bool", 0x4c00_013f, 0x238)),
    (Element::Aint, Predefined("ompi_mpi_aint", 0x4c00_0843, 0x201)),
    (Element::Offset, Predefined("ompi_mpi_offset", 0x4c00_0844, 0x203)),
    (Element::Count, Predefined("ompi_mpi_count", 0x4c00_0845, 0x202)),
    (Element::TwoInt, Predefined("ompi_mpi_2int", 0x4c00_0816, 0x22b)),
    (Element::FloatInt, Predefined("ompi_mpi_float_int", 0x8c00_0000, 0x228)),
    (Element::DoubleInt, Predefined("ompi_mpi_double_int", 0x8c00_0001, 0x229)),
    (Element::LongInt, Predefined("ompi_mpi_long_int", 0x8c00_0002, 0x22a)),
    (Element::ShortInt, Predefined("ompi_mpi_short_int", 0x8c00_0003, 0x22c)),
    (Element::FInteger, Predefined("ompi_mpi_integer", 0x4c00_041b, 0x219)),
    (Element::FInteger1, Predefined("ompi_mpi_integer1", 0x4c00_012d, 0x2c1)),
    (Element::FInteger2, Predefined("ompi_mpi_integer2", 0x4c00_022f, 0x2c9)),
    (Element::FInteger4, Predefined("ompi_mpi_integer4", 0x4c00_0430, 0x2d1)),
    (Element::FInteger8, Predefined("ompi_mpi_integer8", 0x4c00_0831, 0x2d9)),
    (Element::FReal, Predefined("ompi_mpi_real", 0x4c00_041c, 0x21a)),
    (Element::FReal4, Predefined("ompi_mpi_real4", 0x4c00_0427, 0x2d2)),
    (Element::FReal8, Predefined("ompi_mpi_real8", 0x4c00_0829, 0x2da)),
    (Element::FDoublePrecision, Predefined("ompi_mpi_dblprec", 0x4c00_081f, 0x21c)),
    (Element::FComplex, Predefined("ompi_mpi_cplex", 0x4c00_081e, 0x21b)),
    (Element::FDoubleComplex, Predefined("ompi_mpi_dblcplex", 0x4c00_1022, 0x21d)),
    (Element::FTwoInteger, Predefined("ompi_mpi_2integer", 0x4c00_0820, 0x232)),
];

/// The longest `MPI_MAX_LIBRARY_VERSION_STRING`, which is also room for any error string.
pub const MAX_STRING: usize = 8192;
