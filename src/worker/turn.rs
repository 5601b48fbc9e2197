//! A lock that a signal handler may take.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Duration;

pub struct Turn(AtomicBool);

pub struct Taken(&'static Turn);

impl Turn {
    pub const fn new() -> Self {
        Turn(AtomicBool::new(false))
    }

    /// It gives up after this many milliseconds in which the process ran, since the holder may be this very thread.
    pub fn take(&'static self, milliseconds: u32) -> Option<Taken> {
        for _ in 0..milliseconds {
            if !self.0.swap(true, Acquire) {
                return Some(Taken(self));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        None
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        self.0.0.store(false, Release);
    }
}
