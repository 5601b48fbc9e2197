//! A buffer as a library is given it.

use std::ffi::c_void;
use std::marker::PhantomData;

/// The start of a buffer that stays allocated for `'a`.
#[derive(Clone, Copy)]
pub struct Address<'a> {
    pub(super) pointer: *mut c_void,
    pub(super) len: usize,
    pub(super) buffer: PhantomData<&'a ()>,
}

impl Address<'_> {
    /// # Safety
    /// `len` bytes at `pointer` stay allocated for the lifetime, and Rust holds no reference to them while a library works.
    pub unsafe fn new(pointer: *mut c_void, len: usize) -> Self {
        Address { pointer, len, buffer: PhantomData }
    }
}
