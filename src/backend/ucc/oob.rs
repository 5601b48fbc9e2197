//! Serves UCC's out-of-band callbacks.

use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

use super::sys;
use crate::backend::OutOfBand;

/// It must outlive the context or team that it is given to, since destroying one gathers too.
pub struct Oob<'a> {
    channel: &'a dyn OutOfBand,
    pub members: Vec<u32>,
    /// Whether an allgather is outstanding, where it delivers, and the size of each part.
    pending: AtomicBool,
    destination: AtomicPtr<u8>,
    size: AtomicUsize,
}

impl<'a> Oob<'a> {
    pub fn new(channel: &'a dyn OutOfBand, members: Vec<u32>) -> Box<Self> {
        let (pending, destination, size) = <_>::default();
        Box::new(Oob { channel, members, pending, destination, size })
    }

    pub fn table(&self, position: u32) -> sys::OobColl {
        sys::OobColl {
            allgather: Some(allgather),
            req_test: Some(test),
            req_free: Some(free),
            coll_info: std::ptr::from_ref(self).cast_mut().cast(),
            n_oob_eps: self.members.len() as u32,
            oob_ep: position,
        }
    }
}

unsafe extern "C" fn allgather(
    src: *mut c_void,
    dst: *mut c_void,
    size: usize,
    info: *mut c_void,
    request: *mut sys::Handle,
) -> sys::Status {
    // SAFETY: `info` is the Oob of `table`, and UCC gives `size` readable bytes and a place for the request.
    unsafe {
        let oob = &*info.cast::<Oob>();
        oob.channel.post(&oob.members, if size == 0 { &[] } else { std::slice::from_raw_parts(src.cast(), size) });
        oob.destination.store(dst.cast(), Relaxed);
        oob.size.store(size, Relaxed);
        oob.pending.store(true, Relaxed);
        *request = info;
    }
    sys::OK
}

unsafe extern "C" fn test(request: sys::Handle) -> sys::Status {
    // SAFETY: `allgather` made the Oob itself the request.
    let oob = unsafe { &*request.cast::<Oob>() };
    if !oob.pending.load(Relaxed) {
        return sys::OK;
    }
    let (dst, size) = (oob.destination.load(Relaxed), oob.size.load(Relaxed));
    let Some(parts) = oob.channel.poll() else { return sys::INPROGRESS };
    for (index, part) in parts.iter().enumerate().take(oob.members.len()) {
        // SAFETY: UCC gave room for `size` bytes from each member.
        unsafe { dst.add(index * size).copy_from(part.as_ptr(), part.len().min(size)) };
    }
    oob.pending.store(false, Relaxed);
    sys::OK
}

unsafe extern "C" fn free(_: sys::Handle) -> sys::Status {
    sys::OK
}
