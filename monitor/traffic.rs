//! What carries the messages: whether libucp sends any and over which transports, and which fabrics libfabric opens.

use std::ffi::{CStr, CString, c_char};
use std::ptr::null;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, PoisonError};

const FIELD_TRANSPORTS: u64 = 1 << 3;
const MOST_LANES: usize = 64;
const REMEMBERED_ENDPOINTS: usize = 4093;

static HAS_SENT: AtomicBool = AtomicBool::new(false);
/// An endpoint that has lost its place here is only asked again.
static ASKED: [AtomicUsize; REMEMBERED_ENDPOINTS] = [const { AtomicUsize::new(0) }; REMEMBERED_ENDPOINTS];
static TRANSPORTS: Names = Names(Mutex::new(Vec::new()));
static FABRICS: Names = Names(Mutex::new(Vec::new()));

struct Names(Mutex<Vec<CString>>);

impl Names {
    /// # Safety
    /// `name` is null or a C string.
    unsafe fn add(&self, name: *const c_char) {
        // SAFETY: the caller answers for it.
        let Some(name) = (unsafe { name.as_ref().map(|_| CStr::from_ptr(name)) }) else { return };
        let mut names = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !name.to_bytes().starts_with(b"<") && !names.iter().any(|it| **it == *name) {
            names.push(name.into());
        }
    }

    /// Null past the last. No name is ever freed.
    fn get(&self, index: usize) -> *const c_char {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(index).map_or(null(), |it| it.as_ptr())
    }
}

/// `ucp_ep_attr_t`, with room for later fields. A UCX that has no `transports` leaves the entries alone.
#[repr(C)]
struct EndpointAttributes {
    field_mask: u64,
    name_and_addresses: [u8; 288],
    /// The names of a transport and of its device.
    entries: *mut [*const c_char; 2],
    num_entries: u32,
    entry_size: usize,
    rest: [u64; 16],
}

/// `query` is `ucp_ep_query`.
pub fn sending(endpoint: usize, query: fn(usize, usize) -> usize) {
    if !HAS_SENT.load(Relaxed) {
        HAS_SENT.store(true, Relaxed);
    }
    let place = &ASKED[endpoint % REMEMBERED_ENDPOINTS];
    if place.load(Relaxed) == endpoint {
        return;
    }
    place.store(endpoint, Relaxed);
    let mut entries = [[null(); 2]; MOST_LANES];
    let mut attributes = EndpointAttributes {
        field_mask: FIELD_TRANSPORTS,
        name_and_addresses: [0; 288],
        entries: entries.as_mut_ptr(),
        num_entries: MOST_LANES as u32,
        entry_size: size_of_val(&entries[0]),
        rest: [0; 16],
    };
    query(endpoint, &raw mut attributes as usize);
    // SAFETY: each is still null, or one of libucp's names.
    entries.iter().for_each(|[transport, _]| unsafe { TRANSPORTS.add(*transport) });
}

/// # Safety
/// `attributes` is the `fi_fabric_attr` of a fabric that libfabric has opened.
pub unsafe fn opened_fabric(attributes: usize) {
    // SAFETY: its third word is the provider's name.
    unsafe { FABRICS.add(*(attributes as *const *const c_char).add(2)) }
}

/// Whether libucp has sent anything since the last call.
#[unsafe(no_mangle)]
extern "C" fn collcheck_monitor_take_sent() -> bool {
    HAS_SENT.swap(false, Relaxed)
}

#[unsafe(no_mangle)]
extern "C" fn collcheck_monitor_transport(index: usize) -> *const c_char {
    TRANSPORTS.get(index)
}

#[unsafe(no_mangle)]
extern "C" fn collcheck_monitor_fabric(index: usize) -> *const c_char {
    FABRICS.get(index)
}
