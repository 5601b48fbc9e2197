//! The part of `ucp.h` that collcheck calls. UCX reads only the fields that a mask names.

use std::ffi::{c_char, c_int, c_uint, c_void};

use crate::backend::library::functions;
use crate::case::ThreadMode;

/// `ucs_status_t` is a packed enum.
pub type Status = i8;
pub type Handle = *mut c_void;
/// Null when done, a small negative number for an error, and otherwise a request.
pub type StatusPtr = *mut c_void;

pub const OK: Status = 0;
pub const INPROGRESS: Status = 1;
pub const ERR_LAST: Status = -100;

pub const PARAM_FIELD_FEATURES: u64 = 1;
pub const FEATURE_TAG: u64 = 1;
pub const FEATURE_RMA: u64 = 1 << 1;
pub const FEATURE_AM: u64 = 1 << 6;
pub const LIB_ATTR_FIELD_MAX_THREAD_LEVEL: u64 = 1;
pub const WORKER_PARAM_FIELD_THREAD_MODE: u64 = 1;
pub const WORKER_ATTR_FIELD_THREAD_MODE: u64 = 1;
pub const EP_PARAM_FIELD_REMOTE_ADDRESS: u64 = 1;
pub const MEM_MAP_PARAM_FIELD_ADDRESS: u64 = 1;
pub const MEM_MAP_PARAM_FIELD_LENGTH: u64 = 1 << 1;
pub const AM_HANDLER_PARAM_FIELD_ID: u64 = 1;
pub const AM_HANDLER_PARAM_FIELD_CB: u64 = 1 << 2;
pub const AM_HANDLER_PARAM_FIELD_ARG: u64 = 1 << 3;
pub const AM_RECV_ATTR_FLAG_RNDV: u64 = 1 << 17;
pub const THREAD_MODES: [ThreadMode; 3] = [ThreadMode::Single, ThreadMode::Serialized, ThreadMode::Multiple];

/// A mask and the first field of a parameter or attribute struct, with zeroed room for the rest.
#[repr(C)]
pub struct Leading<T> {
    pub field_mask: u64,
    pub first: T,
    rest: [u64; 31],
}

impl<T> Leading<T> {
    pub fn new(field_mask: u64, first: T) -> Self {
        Leading { field_mask, first, rest: [0; 31] }
    }
}

#[repr(C)]
pub struct Span {
    pub address: *mut c_void,
    pub length: usize,
}

#[repr(C)]
pub struct AmHandler {
    pub id: c_uint,
    pub flags: u32,
    pub cb: unsafe extern "C" fn(*mut c_void, *const c_void, usize, *mut c_void, usize, *const u64) -> Status,
    pub arg: *mut c_void,
}

/// A `ucp_request_param_t` that asks for nothing.
pub type NoOptions = [u64; 32];
pub static NO_OPTIONS: NoOptions = [0; 32];

functions!(Functions {
    ucp_get_version(*mut c_uint, *mut c_uint, *mut c_uint);
    ucp_lib_query(*mut Leading<c_int>) -> Status;
    ucs_status_string(Status) -> *const c_char;
    ucp_init_version(c_uint, c_uint, *const Leading<u64>, Handle, *mut Handle) -> Status;
    ucp_context_print_info(Handle, *mut libc::FILE);
    ucp_cleanup(Handle);
    ucp_worker_create(Handle, *const Leading<c_int>, *mut Handle) -> Status;
    ucp_worker_query(Handle, *mut Leading<c_int>) -> Status;
    ucp_worker_get_address(Handle, *mut Handle, *mut usize) -> Status;
    ucp_worker_release_address(Handle, Handle);
    ucp_worker_progress(Handle) -> c_uint;
    ucp_worker_set_am_recv_handler(Handle, *const Leading<AmHandler>) -> Status;
    ucp_worker_destroy(Handle);
    ucp_ep_create(Handle, *const Leading<*const u8>, *mut Handle) -> Status;
    ucp_ep_flush_nbx(Handle, *const NoOptions) -> StatusPtr;
    ucp_ep_close_nbx(Handle, *const NoOptions) -> StatusPtr;
    ucp_request_check_status(Handle) -> Status;
    ucp_request_free(Handle);
    ucp_tag_send_nbx(Handle, *const c_void, usize, u64, *const NoOptions) -> StatusPtr;
    ucp_tag_recv_nbx(Handle, *mut c_void, usize, u64, u64, *const NoOptions) -> StatusPtr;
    ucp_am_send_nbx(Handle, c_uint, *const c_void, usize, *const c_void, usize, *const NoOptions) -> StatusPtr;
    ucp_am_recv_data_nbx(Handle, *mut c_void, *mut c_void, usize, *const NoOptions) -> StatusPtr;
    ucp_mem_map(Handle, *const Leading<Span>, *mut Handle) -> Status;
    ucp_mem_unmap(Handle, Handle) -> Status;
    ucp_rkey_pack(Handle, Handle, *mut Handle, *mut usize) -> Status;
    ucp_rkey_buffer_release(Handle);
    ucp_ep_rkey_unpack(Handle, *const u8, *mut Handle) -> Status;
    ucp_rkey_destroy(Handle);
    ucp_put_nbx(Handle, *const c_void, usize, u64, Handle, *const NoOptions) -> StatusPtr;
    ucp_get_nbx(Handle, *mut c_void, usize, u64, Handle, *const NoOptions) -> StatusPtr;
});
