//! Stands in for `shm_open`, and notes each file before it exists, so that a rank killed at any moment leaves none.

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use libc::mode_t;

use crate::protocol::{SCRATCH_VARIABLE, SHM, adopt};

type ShmOpen = unsafe extern "C" fn(*const c_char, c_int, mode_t) -> c_int;

/// The loader prefers this to the C library's function, for every library of the process.
#[unsafe(no_mangle)]
unsafe extern "C" fn shm_open(name: *const c_char, flags: c_int, mode: mode_t) -> c_int {
    if let Some(folder) = std::env::var_os(SCRATCH_VARIABLE).filter(|_| flags & libc::O_CREAT != 0) {
        // SAFETY: the caller passes a C string.
        let name = Path::new(OsStr::from_bytes(unsafe { CStr::from_ptr(name) }.to_bytes()));
        adopt(Path::new(&folder), &Path::new(SHM).join(name.file_name().unwrap_or_default()));
    }
    // SAFETY: the next `shm_open` has this signature, and gets the caller's own arguments.
    unsafe {
        let real: Option<ShmOpen> = std::mem::transmute(libc::dlsym(libc::RTLD_NEXT, c"shm_open".as_ptr()));
        real.map_or(-1, |real| real(name, flags, mode))
    }
}
