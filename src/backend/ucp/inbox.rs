//! Where a worker's active messages arrive, expected or not.

use std::cell::Cell;
use std::ffi::c_void;

use super::sys;
use crate::backend::Address;
use crate::evidence::{Breach, Step};

pub static HEADER: [u8; 8] = *b"header!\n";

#[derive(Clone, Copy)]
pub enum Arrival {
    Eager,
    /// The descriptor with which to fetch the data.
    Rendezvous(*mut c_void),
}

#[derive(Default)]
pub struct Inbox {
    /// The place and length for the one message that is expected. It is set only within `receive`.
    buffer: Cell<Option<(*mut c_void, usize)>>,
    arrival: Cell<Option<Arrival>>,
    stray: Cell<Option<Breach>>,
}

/// Takes the buffer away again, even if the wait unwinds.
struct Expectation<'i>(&'i Inbox);

impl Drop for Expectation<'_> {
    fn drop(&mut self) {
        self.0.buffer.set(None);
    }
}

impl Inbox {
    /// Expects one message for `buffer`, calls `start`, and then calls `progress` until a message has come.
    pub fn receive(&self, buffer: Address, start: impl FnOnce(), progress: impl Fn()) -> Step<Arrival> {
        let _expectation = Expectation(self);
        self.buffer.set(Some((buffer.pointer, buffer.len)));
        start();
        loop {
            self.check()?;
            match self.arrival.take() {
                Some(arrival) => return Ok(arrival),
                None => progress(),
            }
        }
    }

    pub fn check(&self) -> Step {
        self.stray.take().map_or(Ok(()), |breach| Err(breach.into()))
    }
}

/// The handler. Its argument is an [`Inbox`].
pub unsafe extern "C" fn deliver(
    inbox: *mut c_void,
    header: *const c_void,
    header_len: usize,
    data: *mut c_void,
    len: usize,
    attributes: *const u64,
) -> sys::Status {
    // SAFETY: the inbox outlives the worker, a buffer in it is alive, and UCX passes what the lengths say.
    unsafe {
        let inbox = &*inbox.cast::<Inbox>();
        let has_header = header_len == HEADER.len() && header.cast::<[u8; 8]>().read() == HEADER;
        match inbox.buffer.take() {
            Some((_, expected)) if has_header && len == expected && *attributes & sys::AM_RECV_ATTR_FLAG_RNDV != 0 => {
                inbox.arrival.set(Some(Arrival::Rendezvous(data)));
                return sys::INPROGRESS;
            }
            Some((buffer, expected)) if has_header && len == expected => {
                buffer.copy_from(data, len);
                inbox.arrival.set(Some(Arrival::Eager));
            }
            other => {
                let expected = other.map(|(_, expected)| expected);
                inbox.stray.set(Some(Breach::ActiveMessage { header: header_len, data: len, expected }));
            }
        }
    }
    sys::OK
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_after_its_exchange_is_a_finding_and_touches_no_buffer() {
        let (inbox, mut buffer) = (Inbox::default(), [0u8; 2]);
        let send = |mut data: [u8; 2]| {
            let argument = std::ptr::from_ref(&inbox).cast_mut().cast();
            // SAFETY: the arguments are as UCX would pass them.
            unsafe { deliver(argument, HEADER.as_ptr().cast(), 8, data.as_mut_ptr().cast(), 2, &0) };
        };
        // SAFETY: the buffer is not read until the exchange is over.
        let address = unsafe { Address::new(buffer.as_mut_ptr().cast(), 2) };
        assert!(matches!(inbox.receive(address, || (), || send([1, 2])), Ok(Arrival::Eager)));
        send([3, 4]);
        assert_eq!(buffer, [1, 2]);
        assert_eq!(inbox.check(), Err(Breach::ActiveMessage { header: 8, data: 2, expected: None }.into()));
    }
}
