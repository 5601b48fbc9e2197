//! The part of `ucp.h` that collcheck calls. UCX reads only the fields that a mask names.

use std::ffi::{c_char, c_int, c_uint, c_void};

use crate::backend::library::functions;
use crate::case::ThreadMode;

/// `ucs_status_t` is a packed enum.
pub type Status = i8;
pub type Handle = *mut c_void;
/// Null when done, a small negative number for an error, and otherwise a request.
pub type StatusPtr = *mut c_void;

/// Declares constants, and a list of them by their C names for the header test.
macro_rules! constants {
    ($list:ident $prefix:literal: $($type:ty { $($name:ident = $value:expr),+ $(,)? })+) => {
        $($(pub const $name: $type = $value;)+)+
        #[cfg(all(test, feature = "real-stacks"))]
        pub const $list: &[(&str, i64)] = &[$($((concat!($prefix, stringify!($name)), $name as i64)),+),+];
    };
}

constants!(OF_UCS "UCS_":
    Status {
        OK = 0, INPROGRESS = 1, ERR_NO_RESOURCE = -2, ERR_MESSAGE_TRUNCATED = -9, ERR_BUSY = -15,
        ERR_CANCELED = -16, ERR_REJECTED = -23, ERR_LAST = -100,
    }
    c_int { MEMORY_TYPE_HOST = 0, LOG_LEVEL_WARN = 2, LOG_FUNC_RC_CONTINUE = 1 }
);

constants!(OF_THE_OLDEST "UCP_":
    u64 {
        PARAM_FIELD_FEATURES = 1, LIB_ATTR_FIELD_MAX_THREAD_LEVEL = 1, ATTR_FIELD_REQUEST_SIZE = 1,
        WORKER_PARAM_FIELD_THREAD_MODE = 1, WORKER_ATTR_FIELD_THREAD_MODE = 1,
        EP_PARAM_FIELD_REMOTE_ADDRESS = 1, EP_PARAM_FIELD_ERR_HANDLING_MODE = 1 << 1, EP_PARAM_FIELD_ERR_HANDLER = 1 << 2,
        EP_PARAM_FIELD_SOCK_ADDR = 1 << 4, EP_PARAM_FIELD_FLAGS = 1 << 5, EP_PARAM_FIELD_CONN_REQUEST = 1 << 6,
        LISTENER_PARAM_FIELD_SOCK_ADDR = 1, LISTENER_PARAM_FIELD_ACCEPT_HANDLER = 1 << 1,
        LISTENER_PARAM_FIELD_CONN_HANDLER = 1 << 2, LISTENER_ATTR_FIELD_SOCKADDR = 1,
        MEM_MAP_PARAM_FIELD_ADDRESS = 1, MEM_MAP_PARAM_FIELD_LENGTH = 1 << 1, MEM_MAP_PARAM_FIELD_FLAGS = 1 << 2,
        MEM_ATTR_FIELD_ADDRESS = 1, MEM_ATTR_FIELD_LENGTH = 1 << 1,
        AM_HANDLER_PARAM_FIELD_ID = 1, AM_HANDLER_PARAM_FIELD_FLAGS = 1 << 1, AM_HANDLER_PARAM_FIELD_CB = 1 << 2,
        AM_HANDLER_PARAM_FIELD_ARG = 1 << 3,
        AM_RECV_ATTR_FIELD_REPLY_EP = 1, AM_RECV_ATTR_FLAG_DATA = 1 << 16, AM_RECV_ATTR_FLAG_RNDV = 1 << 17,
        DATATYPE_IOV = 2, DATATYPE_SHIFT = 3,
    }
    u32 {
        OP_ATTR_FIELD_REQUEST = 1, OP_ATTR_FIELD_CALLBACK = 1 << 1, OP_ATTR_FIELD_USER_DATA = 1 << 2,
        OP_ATTR_FIELD_DATATYPE = 1 << 3, OP_ATTR_FIELD_FLAGS = 1 << 4, OP_ATTR_FIELD_REPLY_BUFFER = 1 << 5,
        OP_ATTR_FIELD_MEMORY_TYPE = 1 << 6, OP_ATTR_FIELD_RECV_INFO = 1 << 7,
        OP_ATTR_FLAG_NO_IMM_CMPL = 1 << 16, OP_ATTR_FLAG_FAST_CMPL = 1 << 17, OP_ATTR_FLAG_FORCE_IMM_CMPL = 1 << 18,
        OP_ATTR_FLAG_MULTI_SEND = 1 << 19,
        AM_SEND_FLAG_REPLY = 1, AM_SEND_FLAG_EAGER = 1 << 1, AM_SEND_FLAG_RNDV = 1 << 2,
        AM_FLAG_WHOLE_MSG = 1, AM_FLAG_PERSISTENT_DATA = 1 << 1,
        STREAM_RECV_FLAG_WAITALL = 1, EP_CLOSE_FLAG_FORCE = 1, EP_PARAMS_FLAGS_CLIENT_SERVER = 1,
        MEM_MAP_NONBLOCK = 1, MEM_MAP_ALLOCATE = 1 << 1,
    }
    c_int {
        ERR_HANDLING_MODE_PEER = 1,
        ATOMIC_OP_ADD = 0, ATOMIC_OP_SWAP = 1, ATOMIC_OP_CSWAP = 2, ATOMIC_OP_AND = 3, ATOMIC_OP_OR = 4, ATOMIC_OP_XOR = 5,
    }
);

constants!(OF_LATER_RELEASES "UCP_":
    u32 { OP_ATTR_FIELD_MEMH = 1 << 8, AM_SEND_FLAG_COPY_HEADER = 1 << 3, MEM_MAP_SYMMETRIC_RKEY = 1 << 3, MEM_MAP_LOCK = 1 << 4 }
);

/// By their bit.
pub const FEATURES: [&str; 7] = ["TAG", "RMA", "AMO32", "AMO64", "WAKEUP", "STREAM", "AM"];
pub const THREAD_MODES: [ThreadMode; 3] = [ThreadMode::Single, ThreadMode::Serialized, ThreadMode::Multiple];

/// A mask and the first fields of a parameter or attribute struct, with zeroed room for the rest.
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
pub struct MemMap {
    pub span: Span,
    pub flags: c_uint,
}

/// A function of the shape that its place asks for, and its argument.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Callback {
    pub cb: usize,
    pub arg: usize,
}

#[repr(C)]
pub struct AmHandler {
    pub id: c_uint,
    pub flags: u32,
    pub callback: Callback,
}

#[repr(C)]
pub struct AmRecvParam {
    pub recv_attr: u64,
    pub reply_ep: usize,
}

#[repr(C)]
#[derive(Default)]
pub struct SockAddr {
    pub addr: usize,
    pub addrlen: libc::socklen_t,
}

#[repr(C)]
#[derive(Default)]
pub struct EpParams {
    pub address: usize,
    pub err_mode: c_int,
    pub err_handler: Callback,
    pub user_data: usize,
    pub flags: c_uint,
    pub sockaddr: SockAddr,
    pub conn_request: usize,
}

#[repr(C)]
pub struct ListenerParams {
    pub sockaddr: SockAddr,
    pub accept_handler: Callback,
    pub conn_handler: Callback,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct RequestParam {
    pub op_attr_mask: u32,
    pub flags: u32,
    pub request: usize,
    pub cb: usize,
    pub datatype: u64,
    pub user_data: usize,
    pub reply_buffer: usize,
    pub memory_type: c_int,
    pub recv_info: usize,
    pub memh: usize,
    pub later_fields: [usize; 8],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct TagInfo {
    pub sender_tag: u64,
    pub length: usize,
}

#[repr(C)]
#[derive(Default)]
pub struct PolledEp {
    pub ep: usize,
    pub user_data: usize,
    pub flags: c_uint,
    pub reserved: [u8; 16],
}

#[repr(C)]
pub struct GenericOps {
    pub start_pack: unsafe extern "C" fn(Handle, Handle, usize) -> Handle,
    pub start_unpack: unsafe extern "C" fn(Handle, Handle, usize) -> Handle,
    pub packed_size: unsafe extern "C" fn(Handle) -> usize,
    pub pack: unsafe extern "C" fn(Handle, usize, *mut u8, usize) -> usize,
    pub unpack: unsafe extern "C" fn(Handle, usize, *mut u8, usize) -> Status,
    pub finish: unsafe extern "C" fn(Handle),
}

/// Its last argument is a `va_list`, which both supported processors pass as a pointer.
pub type LogHandler = unsafe extern "C" fn(Handle, c_uint, Handle, c_int, Handle, *const c_char, Handle) -> c_int;

type Param = *const RequestParam;

functions!(Functions {
    ucp_get_version(*mut c_uint, *mut c_uint, *mut c_uint);
    ucp_lib_query(*mut Leading<c_int>) -> Status;
    ucs_status_string(Status) -> *const c_char;
    ucs_log_push_handler(LogHandler);
    ucp_init_version(c_uint, c_uint, *const Leading<u64>, Handle, *mut Handle) -> Status;
    ucp_context_query(Handle, *mut Leading<usize>) -> Status;
    ucp_context_print_info(Handle, *mut libc::FILE);
    ucp_cleanup(Handle);
    ucp_worker_create(Handle, *const Leading<c_int>, *mut Handle) -> Status;
    ucp_worker_query(Handle, *mut Leading<c_int>) -> Status;
    ucp_worker_get_address(Handle, *mut Handle, *mut usize) -> Status;
    ucp_worker_release_address(Handle, Handle);
    ucp_worker_progress(Handle) -> c_uint;
    ucp_worker_get_efd(Handle, *mut c_int) -> Status;
    ucp_worker_arm(Handle) -> Status;
    ucp_worker_wait(Handle) -> Status;
    ucp_worker_signal(Handle) -> Status;
    ucp_worker_fence(Handle) -> Status;
    ucp_worker_flush_nbx(Handle, Param) -> StatusPtr;
    ucp_worker_set_am_recv_handler(Handle, *const Leading<AmHandler>) -> Status;
    ucp_worker_destroy(Handle);
    ucp_listener_create(Handle, *const Leading<ListenerParams>, *mut Handle) -> Status;
    ucp_listener_query(Handle, *mut Leading<libc::sockaddr_in>) -> Status;
    ucp_listener_reject(Handle, usize) -> Status;
    ucp_listener_destroy(Handle);
    ucp_ep_create(Handle, *const Leading<EpParams>, *mut Handle) -> Status;
    ucp_ep_flush_nbx(Handle, Param) -> StatusPtr;
    ucp_ep_close_nbx(Handle, Param) -> StatusPtr;
    ucp_request_check_status(Handle) -> Status;
    ucp_request_cancel(Handle, Handle);
    ucp_request_free(Handle);
    ucp_dt_create_generic(*const GenericOps, Handle, *mut u64) -> Status;
    ucp_dt_destroy(u64);
    ucp_tag_send_nbx(Handle, Handle, usize, u64, Param) -> StatusPtr;
    ucp_tag_send_sync_nbx(Handle, Handle, usize, u64, Param) -> StatusPtr;
    ucp_tag_recv_nbx(Handle, Handle, usize, u64, u64, Param) -> StatusPtr;
    ucp_tag_probe_nb(Handle, u64, u64, c_int, *mut TagInfo) -> Handle;
    ucp_tag_msg_recv_nbx(Handle, Handle, usize, Handle, Param) -> StatusPtr;
    ucp_tag_recv_request_test(Handle, *mut TagInfo) -> Status;
    ucp_am_send_nbx(Handle, c_uint, *const u8, usize, Handle, usize, Param) -> StatusPtr;
    ucp_am_recv_data_nbx(Handle, Handle, Handle, usize, Param) -> StatusPtr;
    ucp_am_data_release(Handle, Handle);
    ucp_stream_send_nbx(Handle, Handle, usize, Param) -> StatusPtr;
    ucp_stream_recv_nbx(Handle, Handle, usize, *mut usize, Param) -> StatusPtr;
    ucp_stream_recv_request_test(Handle, *mut usize) -> Status;
    ucp_stream_recv_data_nb(Handle, *mut usize) -> StatusPtr;
    ucp_stream_data_release(Handle, Handle);
    ucp_stream_worker_poll(Handle, *mut PolledEp, usize, c_uint) -> isize;
    ucp_mem_map(Handle, *const Leading<MemMap>, *mut Handle) -> Status;
    ucp_mem_query(Handle, *mut Leading<Span>) -> Status;
    ucp_mem_unmap(Handle, Handle) -> Status;
    ucp_rkey_pack(Handle, Handle, *mut Handle, *mut usize) -> Status;
    ucp_rkey_buffer_release(Handle);
    ucp_ep_rkey_unpack(Handle, *const u8, *mut Handle) -> Status;
    ucp_rkey_ptr(Handle, u64, *mut Handle) -> Status;
    ucp_rkey_destroy(Handle);
    ucp_put_nbx(Handle, Handle, usize, u64, Handle, Param) -> StatusPtr;
    ucp_get_nbx(Handle, Handle, usize, u64, Handle, Param) -> StatusPtr;
    ucp_atomic_op_nbx(Handle, c_int, *const u64, usize, u64, Handle, Param) -> StatusPtr;
});
