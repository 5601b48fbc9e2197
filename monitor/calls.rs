//! The functions of libucp and libfabric that the monitor stands in for.

use std::ffi::{CStr, c_int};
use std::mem::transmute;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Word, system, traffic, workers};

/// `UCS_ERR_UNSUPPORTED`, for a program that looks up a function which its libucp lacks.
const UNSUPPORTED: Word = -22isize as Word;

/// Calls the library's own function.
macro_rules! forward {
    ($name:ident($($argument:ident),+)) => {
        forward!(c"libucp.so.0", $name($($argument),+))
    };
    ($library:literal, $name:ident($($argument:ident),+)) => {{
        static REAL: AtomicUsize = AtomicUsize::new(0);
        if REAL.load(Relaxed) == 0 {
            let name = CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()).unwrap_or_default();
            REAL.store(system::real($library, name) as usize, Relaxed);
        }
        // SAFETY: it is null or the library's function of this name, and the arguments are what the caller meant for that.
        let real = unsafe { transmute::<usize, Option<extern "C" fn($(word!($argument)),+) -> Word>>(REAL.load(Relaxed)) };
        real.map_or(UNSUPPORTED, |real| real($($argument),+))
    }};
}

macro_rules! checked {
    ($worker_of:ident: $($name:ident($first:ident $(, $argument:ident)*))+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($first: Word $(, $argument: Word)*) -> Word {
            let _inside = workers::enter($worker_of($first), stringify!($name));
            forward!($name($first $(, $argument)*))
        }
    )+};
}

fn itself(worker: Word) -> Word {
    worker
}

/// The worker is the first field of an endpoint in every release. Were it not, no watched worker would match.
fn of_endpoint(endpoint: Word) -> Word {
    // SAFETY: libucp is about to read the same endpoint.
    unsafe { (endpoint as *const Word).as_ref() }.map_or(Word::MAX, |worker| *worker)
}

fn of_sender(endpoint: Word) -> Word {
    traffic::sending(endpoint, |endpoint, attributes| forward!(ucp_ep_query(endpoint, attributes)));
    of_endpoint(endpoint)
}

checked! { itself:
    ucp_worker_progress(worker)
    ucp_worker_get_address(worker, address, length)
    ucp_worker_flush(worker)
    ucp_worker_flush_nb(worker, flags, callback)
    ucp_worker_flush_nbx(worker, param)
    ucp_worker_fence(worker)
    ucp_worker_arm(worker)
    ucp_request_cancel(worker, request)
    ucp_tag_probe_nb(worker, tag, mask, remove, info)
    ucp_tag_recv_nb(worker, buffer, count, datatype, tag, mask, callback)
    ucp_tag_recv_nbr(worker, buffer, count, datatype, tag, mask, request)
    ucp_tag_recv_nbx(worker, buffer, count, tag, mask, param)
    ucp_tag_msg_recv_nb(worker, buffer, count, datatype, message, callback)
    ucp_tag_msg_recv_nbx(worker, buffer, count, message, param)
    ucp_am_recv_data_nbx(worker, descriptor, buffer, count, param)
}

checked! { of_endpoint:
    ucp_ep_flush_nb(endpoint, flags, callback)
    ucp_ep_flush_nbx(endpoint, param)
    ucp_ep_destroy(endpoint)
    ucp_ep_rkey_unpack(endpoint, packed, key)
    ucp_stream_recv_nb(endpoint, buffer, count, datatype, callback, length, flags)
    ucp_stream_recv_nbx(endpoint, buffer, count, length, param)
}

checked! { of_sender:
    ucp_tag_send_nb(endpoint, buffer, count, datatype, tag, callback)
    ucp_tag_send_nbr(endpoint, buffer, count, datatype, tag, request)
    ucp_tag_send_nbx(endpoint, buffer, count, tag, param)
    ucp_tag_send_sync_nb(endpoint, buffer, count, datatype, tag, callback)
    ucp_tag_send_sync_nbx(endpoint, buffer, count, tag, param)
    ucp_am_send_nb(endpoint, id, buffer, count, datatype, callback, flags)
    ucp_am_send_nbx(endpoint, id, header, header_length, buffer, count, param)
    ucp_stream_send_nb(endpoint, buffer, count, datatype, callback, flags)
    ucp_stream_send_nbx(endpoint, buffer, count, param)
    ucp_put_nb(endpoint, buffer, length, address, key, callback)
    ucp_put_nbi(endpoint, buffer, length, address, key)
    ucp_put_nbx(endpoint, buffer, count, address, key, param)
    ucp_get_nb(endpoint, buffer, length, address, key, callback)
    ucp_get_nbi(endpoint, buffer, length, address, key)
    ucp_get_nbx(endpoint, buffer, count, address, key, param)
    ucp_atomic_op_nbx(endpoint, opcode, buffer, count, address, key, param)
}

/// The start of `ucp_worker_attr_t`, with room for the rest.
#[repr(C)]
struct WorkerAttributes {
    field_mask: u64,
    thread_mode: c_int,
    rest: [u64; 30],
}

#[unsafe(no_mangle)]
extern "C" fn ucp_worker_create(context: Word, params: Word, out: Word) -> Word {
    let status = forward!(ucp_worker_create(context, params, out));
    if status as i8 == 0 {
        // SAFETY: libucp has just stored the worker there.
        let worker = unsafe { *(out as *const Word) };
        let mut granted = WorkerAttributes { field_mask: 1, thread_mode: -1, rest: [0; 30] };
        let attributes = &raw mut granted as Word;
        let _ = forward!(ucp_worker_query(worker, attributes));
        workers::created(worker, granted.thread_mode);
    }
    status
}

#[unsafe(no_mangle)]
extern "C" fn ucp_worker_destroy(worker: Word) -> Word {
    workers::destroyed(worker);
    forward!(ucp_worker_destroy(worker))
}

#[unsafe(no_mangle)]
extern "C" fn fi_fabric(attributes: Word, fabric: Word, context: Word) -> Word {
    let status = forward!(c"libfabric.so.1", fi_fabric(attributes, fabric, context));
    if status as c_int == 0 {
        // SAFETY: libfabric has just accepted them.
        unsafe { traffic::opened_fabric(attributes) };
    }
    status
}
