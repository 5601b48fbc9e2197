//! A buffer's pieces as one of UCX's three kinds of datatype.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::callbacks::{complain, expect};
use super::sys::{self, Handle, Span, Status};

/// The count that goes with a generic datatype, whose callbacks must be given it.
pub const GENERIC_COUNT: usize = 7;

pub static GENERIC: sys::GenericOps =
    sys::GenericOps { start_pack: start, start_unpack: start, packed_size, pack, unpack, finish };

/// Its pieces are an array of `ucp_dt_iov_t`. To a generic datatype the view itself is the buffer, and the state.
pub struct View {
    pub pieces: Vec<Span>,
    /// How often packing or unpacking has been started and not finished.
    pub open: AtomicUsize,
}

impl View {
    /// The pieces at these places after `start`, less their first `skipped` bytes.
    pub fn new(start: Handle, pieces: &[(u64, u64)], mut skipped: u64) -> Box<Self> {
        let span = |&(at, len): &(u64, u64)| {
            let cut = skipped.min(len);
            skipped -= cut;
            Span { address: start.wrapping_byte_add((at + cut) as usize), length: (len - cut) as usize }
        };
        Box::new(View { pieces: pieces.iter().map(span).collect(), open: AtomicUsize::new(0) })
    }

    pub fn len(&self) -> usize {
        self.pieces.iter().map(|it| it.length).sum()
    }

    /// Copies up to `len` bytes from `offset` on, into the pieces or out of them. Returns how many.
    ///
    /// # Safety
    /// The pieces are alive, and `other` has `len` bytes or else is a place whose use ends the process.
    pub unsafe fn copy(&self, mut offset: usize, other: *mut u8, len: usize, inwards: bool) -> usize {
        let mut done = 0;
        for piece in &self.pieces {
            let skipped = offset.min(piece.length);
            let part = (piece.length - skipped).min(len - done);
            let (own, other) = (piece.address.wrapping_byte_add(skipped), other.wrapping_add(done).cast());
            // SAFETY: `part` bytes lie within both.
            unsafe { if inwards { libc::memcpy(own, other, part) } else { libc::memcpy(other, own, part) } };
            (offset, done) = (offset - skipped, done + part);
        }
        done
    }
}

/// # Safety
/// UCX hands back the buffer that it was given, which lives until the program's end.
unsafe fn view<'a>(state: Handle) -> &'a View {
    // SAFETY: the caller answers for it.
    unsafe { &*state.cast::<View>() }
}

unsafe extern "C" fn start(_: Handle, buffer: Handle, count: usize) -> Handle {
    expect("a generic datatype", "the count", count, GENERIC_COUNT);
    // SAFETY: see `view`.
    unsafe { view(buffer) }.open.fetch_add(1, Relaxed);
    buffer
}

unsafe extern "C" fn packed_size(state: Handle) -> usize {
    // SAFETY: see `view`.
    unsafe { view(state) }.len()
}

unsafe extern "C" fn pack(state: Handle, offset: usize, to: *mut u8, most: usize) -> usize {
    // SAFETY: see `view`. UCX has room for `most` bytes.
    unsafe { view(state).copy(offset, to, most, false) }
}

unsafe extern "C" fn unpack(state: Handle, offset: usize, from: *mut u8, len: usize) -> Status {
    // SAFETY: see `view`. UCX has `len` bytes.
    if unsafe { view(state).copy(offset, from, len, true) } < len {
        complain(
            "a generic datatype",
            format!("was to unpack {len} bytes at {offset}, which is beyond its packed size"),
        );
    }
    sys::OK
}

unsafe extern "C" fn finish(state: Handle) {
    // SAFETY: see `view`.
    unsafe { view(state) }.open.fetch_sub(1, Relaxed);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_copies_in_the_order_of_its_pieces_and_never_beyond_them() {
        let (mut memory, mut out) = (*b"ef__cd__ab", [0; 8]);
        let view = View::new(memory.as_mut_ptr().cast(), &[(8, 2), (6, 0), (4, 2), (0, 2)], 1);
        // SAFETY: both arrays are alive.
        let copied = unsafe { view.copy(2, out.as_mut_ptr(), out.len(), false) };
        assert_eq!((view.len(), &out[..copied]), (5, &b"def"[..]));
    }
}
