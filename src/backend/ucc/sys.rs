//! The part of `ucc.h` that collcheck calls. Zero is the right value for every field that is not set.

use std::ffi::{c_char, c_int, c_uint, c_void};

use crate::backend::library::functions;
use crate::case::{Collective, Element, Memory, Op, ThreadMode};

pub type Status = c_int;
pub type Handle = *mut c_void;

pub const OK: Status = 0;
pub const INPROGRESS: Status = 1;
pub const ERR_NOT_SUPPORTED: Status = -1;
pub const ERR_NOT_IMPLEMENTED: Status = -2;
pub const ERR_TIMED_OUT: Status = -8;

pub const LIB_PARAM_FIELD_THREAD_MODE: u64 = 1;
pub const LIB_ATTR_FIELD_THREAD_MODE: u64 = 1;
pub const LIB_ATTR_FIELD_COLL_TYPES: u64 = 1 << 1;
pub const CONFIG_PRINT_CONFIG: c_int = 1;
pub const CONTEXT_PARAM_FIELD_OOB: u64 = 1 << 2;
pub const CONTEXT_PARAM_FIELD_MEM_PARAMS: u64 = 1 << 4;
pub const CONTEXT_ATTR_FIELD_CTX_ADDR: u64 = 1 << 2;
pub const CONTEXT_ATTR_FIELD_CTX_ADDR_LEN: u64 = 1 << 3;
pub const CONTEXT_ATTR_FIELD_WORK_BUFFER_SIZE: u64 = 1 << 4;
pub const TEAM_PARAM_FIELD_EP: u64 = 1 << 2;
pub const TEAM_PARAM_FIELD_EP_RANGE: u64 = 1 << 4;
pub const TEAM_PARAM_FIELD_OOB: u64 = 1 << 7;
pub const TEAM_PARAM_FIELD_EP_MAP: u64 = 1 << 10;
pub const TEAM_PARAM_FIELD_ID: u64 = 1 << 11;
pub const TEAM_PARAM_FIELD_FLAGS: u64 = 1 << 12;
pub const TEAM_FLAG_COLL_WORK_BUFFER: u64 = 1;
pub const TEAM_ATTR_FIELD_EP: u64 = 1 << 2;
pub const TEAM_ATTR_FIELD_SIZE: u64 = 1 << 6;
pub const EP_MAP_ARRAY: c_int = 3;
pub const COLL_ARGS_FIELD_FLAGS: u64 = 1;
pub const COLL_ARGS_FIELD_TAG: u64 = 1 << 1;
pub const COLL_ARGS_FIELD_CB: u64 = 1 << 2;
pub const COLL_ARGS_FIELD_GLOBAL_WORK_BUFFER: u64 = 1 << 3;
pub const COLL_ARGS_FIELD_ACTIVE_SET: u64 = 1 << 4;
pub const COLL_ARGS_FIELD_MEM_MAP_SRC_MEMH: u64 = 1 << 5;
pub const COLL_ARGS_FIELD_MEM_MAP_DST_MEMH: u64 = 1 << 6;
pub const COLL_ARGS_FLAG_IN_PLACE: u64 = 1;
pub const COLL_ARGS_FLAG_PERSISTENT: u64 = 1 << 1;
pub const COLL_ARGS_FLAG_COUNT_64BIT: u64 = 1 << 2;
pub const COLL_ARGS_FLAG_DISPLACEMENTS_64BIT: u64 = 1 << 3;
pub const COLL_ARGS_FLAG_TIMEOUT: u64 = 1 << 6;
pub const COLL_ARGS_FLAG_MEM_MAPPED_BUFFERS: u64 = 1 << 7;
pub const COLL_ARGS_FLAG_SRC_MEMH_GLOBAL: u64 = 1 << 8;
pub const COLL_ARGS_FLAG_DST_MEMH_GLOBAL: u64 = 1 << 9;
pub const MEM_MAP_MODE_EXPORT: c_int = 0;
pub const MEM_MAP_MODE_IMPORT: c_int = 1;
pub const GENERIC_DT_OPS_FIELD_FLAGS: u64 = 1;
pub const GENERIC_DT_OPS_FLAG_CONTIG: u64 = 1;
pub const GENERIC_DT_OPS_FLAG_REDUCE: u64 = 1 << 1;

/// In the order of their bits.
pub const COLLECTIVES: [Collective; 16] = {
    use Collective::*;
    [
        Allgather,
        Allgatherv,
        Allreduce,
        Alltoall,
        Alltoallv,
        Barrier,
        Bcast,
        Fanin,
        Fanout,
        Gather,
        Gatherv,
        Reduce,
        ReduceScatter,
        ReduceScatterv,
        Scatter,
        Scatterv,
    ]
};
/// In the order of their numbers, as are the next three.
pub const DATATYPES: [Element; 18] = {
    use Element::*;
    [
        Int8,
        Int16,
        Int32,
        Int64,
        Int128,
        Uint8,
        Uint16,
        Uint32,
        Uint64,
        Uint128,
        Float16,
        Float32,
        Float64,
        Bfloat16,
        Float128,
        Float32Complex,
        Float64Complex,
        Float128Complex,
    ]
};
pub const DATATYPE_SHIFT: u64 = 3;
pub const OPS: [Op; 13] = {
    use Op::*;
    [Sum, Prod, Max, Min, Land, Lor, Lxor, Band, Bor, Bxor, Maxloc, Minloc, Avg]
};
pub const MEMORY_TYPES: [Memory; 3] = [Memory::Host, Memory::Cuda, Memory::Managed];
pub const THREAD_MODES: [ThreadMode; 3] = [ThreadMode::Single, ThreadMode::Funneled, ThreadMode::Multiple];

/// The number of `value` in one of the tables above.
pub fn number<T: PartialEq>(table: &[T], value: T) -> c_int {
    table.iter().position(|entry| *entry == value).unwrap_or(0) as c_int
}

/// Also `ucc_lib_attr_t`.
#[repr(C)]
#[derive(Default)]
pub struct LibParams {
    pub mask: u64,
    pub thread_mode: c_int,
    pub coll_types: u64,
    pub reduction_types: u64,
    pub sync_type: c_int,
}

#[repr(C)]
#[derive(Default)]
pub struct OobColl {
    pub allgather: Option<unsafe extern "C" fn(*mut c_void, *mut c_void, usize, *mut c_void, *mut Handle) -> Status>,
    pub req_test: Option<unsafe extern "C" fn(Handle) -> Status>,
    pub req_free: Option<unsafe extern "C" fn(Handle) -> Status>,
    pub coll_info: *mut c_void,
    pub n_oob_eps: u32,
    pub oob_ep: u32,
}

#[repr(C)]
pub struct MemMap {
    pub address: *mut c_void,
    pub len: usize,
}

#[repr(C)]
#[derive(Default)]
pub struct MemMapParams {
    pub segments: *const MemMap,
    pub n_segments: u64,
}

#[repr(C)]
#[derive(Default)]
pub struct ContextParams {
    pub mask: u64,
    pub kind: c_int,
    pub sync_type: c_int,
    pub oob: OobColl,
    pub ctx_id: u64,
    pub mem_params: MemMapParams,
}

#[repr(C)]
#[derive(Default)]
pub struct ContextAttr {
    pub mask: u64,
    pub kind: c_int,
    pub sync_type: c_int,
    pub ctx_addr: *mut c_void,
    pub ctx_addr_len: usize,
    pub global_work_buffer_size: u64,
}

#[repr(C)]
#[derive(Default)]
pub struct EpMap {
    pub kind: c_int,
    pub ep_num: u64,
    pub map: *const c_void,
    pub elem_size: usize,
}

#[repr(C)]
#[derive(Default)]
pub struct TeamParams {
    pub mask: u64,
    pub flags: u64,
    pub ordering: c_int,
    pub outstanding_colls: u64,
    pub ep: u64,
    pub ep_list: *mut u64,
    pub ep_range: c_int,
    pub team_size: u64,
    pub sync_type: c_int,
    pub oob: OobColl,
    pub p2p_conn: [usize; 5],
    pub mem_params: MemMapParams,
    pub ep_map: EpMap,
    pub id: u64,
}

#[repr(C)]
#[derive(Default)]
pub struct TeamAttr {
    pub mask: u64,
    pub ordering: c_int,
    pub outstanding_colls: u64,
    pub ep: u64,
    pub ep_range: c_int,
    pub sync_type: c_int,
    pub mem_params: MemMapParams,
    pub size: u32,
    pub eps: *mut u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct BufferInfo {
    pub buffer: *mut c_void,
    pub count: u64,
    pub datatype: u64,
    pub mem_type: c_int,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct BufferInfoV {
    pub buffer: *mut c_void,
    pub counts: *const c_void,
    pub displacements: *const c_void,
    pub datatype: u64,
    pub mem_type: c_int,
}

#[repr(C)]
pub union Buffer {
    pub info: BufferInfo,
    pub info_v: BufferInfoV,
}

impl Default for Buffer {
    fn default() -> Self {
        Buffer { info_v: BufferInfoV::default() }
    }
}

/// The layout of 1.5 and later. The library copies it whole, and older releases read only its start.
#[repr(C)]
#[derive(Default)]
pub struct CollArgs {
    pub mask: u64,
    pub coll_type: c_int,
    pub src: Buffer,
    pub dst: Buffer,
    pub op: c_int,
    pub flags: u64,
    pub root: u64,
    pub error_type: c_int,
    pub tag: u16,
    pub global_work_buffer: *mut c_void,
    pub cb: Option<unsafe extern "C" fn(*mut c_void, Status)>,
    pub cb_data: *mut c_void,
    pub timeout: f64,
    pub active_set_start: u64,
    pub active_set_stride: i64,
    pub active_set_size: u64,
    pub memory_handles: [usize; 2],
}

#[repr(C)]
pub struct ReduceCbParams {
    pub mask: u64,
    pub src1: *const u32,
    pub src2: *const u32,
    pub dst: *mut u32,
    pub n_vectors: usize,
    pub count: usize,
    pub stride: usize,
    pub dt: *mut c_void,
    pub cb_ctx: *mut c_void,
}

#[repr(C)]
#[derive(Default)]
pub struct GenericDtOps {
    pub mask: u64,
    pub flags: u64,
    pub contig_size: usize,
    pub packing: [usize; 6],
    pub reduce: Option<unsafe extern "C" fn(*const ReduceCbParams) -> Status>,
    pub reduce_ctx: *mut c_void,
}

/// An entry of the tables that `ucc_info -A` prints. It is in no public header, and has not changed since 1.0.
#[repr(C)]
pub struct AlgorithmInfo {
    pub id: c_uint,
    pub name: *const c_char,
    pub description: *const c_char,
}

functions!(Functions {
    ucc_get_version(*mut c_uint, *mut c_uint, *mut c_uint);
    ucc_status_string(Status) -> *const c_char;
    ucc_lib_config_read(*const c_char, *const c_char, *mut Handle) -> Status;
    ucc_lib_config_modify(Handle, *const c_char, *const c_char) -> Status;
    ucc_lib_config_print(Handle, *mut libc::FILE, *const c_char, c_int);
    ucc_lib_config_release(Handle);
    ucc_init_version(c_uint, c_uint, *const LibParams, Handle, *mut Handle) -> Status;
    ucc_lib_get_attr(Handle, *mut LibParams) -> Status;
    ucc_finalize(Handle) -> Status;
    ucc_context_config_read(Handle, *const c_char, *mut Handle) -> Status;
    ucc_context_config_modify(Handle, *const c_char, *const c_char, *const c_char) -> Status;
    ucc_context_config_print(Handle, *mut libc::FILE, *const c_char, c_int);
    ucc_context_config_release(Handle);
    ucc_context_create(Handle, *const ContextParams, Handle, *mut Handle) -> Status;
    ucc_context_get_attr(Handle, *mut ContextAttr) -> Status;
    ucc_context_progress(Handle) -> Status;
    ucc_context_destroy(Handle) -> Status;
    ucc_team_create_post(*mut Handle, u32, *const TeamParams, *mut Handle) -> Status;
    ucc_team_create_test(Handle) -> Status;
    ucc_team_get_attr(Handle, *mut TeamAttr) -> Status;
    ucc_team_destroy(Handle) -> Status;
    ucc_collective_init(*mut CollArgs, *mut *mut Status, Handle) -> Status;
    ucc_collective_post(*mut Status) -> Status;
    ucc_collective_finalize(*mut Status) -> Status;
    ucc_dt_create_generic(*const GenericDtOps, *mut c_void, *mut u64) -> Status;
    ucc_dt_destroy(u64);
});

functions!(MappingFunctions {
    ucc_mem_map(Handle, c_int, *const MemMapParams, *mut usize, *mut Handle) -> Status;
    ucc_mem_unmap(*mut Handle) -> Status;
});
