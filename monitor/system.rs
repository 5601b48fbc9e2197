//! What the monitor needs of glibc.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;

const RTLD_NEXT: *mut c_void = usize::MAX as *mut c_void;
const RTLD_LAZY_NOLOAD: c_int = 0x1 | 0x4;
const WRITE_CREATE_APPEND: c_int = 0o1 | 0o100 | 0o2000;

#[repr(C)]
struct SymbolInfo {
    file: *const c_char,
    rest: [usize; 3],
}

// SAFETY: these match glibc's declarations, and the first two touch no memory.
unsafe extern "C" {
    pub safe fn gettid() -> c_int;
    pub safe fn pause() -> c_int;
    fn signal(number: c_int, handler: extern "C" fn(c_int)) -> usize;
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    fn dladdr(address: *const c_void, info: *mut SymbolInfo) -> c_int;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn write(descriptor: c_int, bytes: *const u8, length: usize) -> isize;
    fn close(descriptor: c_int) -> c_int;
    fn backtrace(frames: *mut *mut c_void, size: c_int) -> c_int;
    fn backtrace_symbols_fd(frames: *const *mut c_void, size: c_int, descriptor: c_int);
}

/// The library's own function. `RTLD_NEXT` misses one that was opened with `RTLD_LOCAL`.
pub fn real(soname: &CStr, name: &CStr) -> *mut c_void {
    // SAFETY: the names are C strings, and RTLD_NOLOAD runs no code.
    unsafe {
        let next = dlsym(RTLD_NEXT, name.as_ptr());
        if !next.is_null() {
            return next;
        }
        let library = dlopen(soname.as_ptr(), RTLD_LAZY_NOLOAD);
        if library.is_null() { library } else { dlsym(library, name.as_ptr()) }
    }
}

fn file_of(address: *const c_void) -> Option<String> {
    let mut info = SymbolInfo { file: null_mut(), rest: [0; 3] };
    // SAFETY: dladdr fills `info`, whose name is then a C string that the loader owns.
    unsafe {
        (dladdr(address, &mut info) != 0 && !info.file.is_null())
            .then(|| CStr::from_ptr(info.file).to_string_lossy().into())
    }
}

/// It allocates nothing.
pub fn append(file: &CStr, bytes: &[u8]) {
    // SAFETY: the path is a C string, the length is that of the bytes, and a descriptor of -1 gets an error.
    unsafe {
        let descriptor = open(file.as_ptr(), WRITE_CREATE_APPEND, 0o600);
        write(descriptor, bytes.as_ptr(), bytes.len());
        close(descriptor);
    }
}

/// Appends this thread's backtrace and a blank line. It allocates nothing.
pub fn write_backtrace(file: &CStr) {
    let mut frames = [null_mut(); 64];
    // SAFETY: as above. The size is that of the array, and no more frames are printed than were stored.
    unsafe {
        let depth = backtrace(frames.as_mut_ptr(), frames.len() as c_int);
        let descriptor = open(file.as_ptr(), WRITE_CREATE_APPEND, 0o600);
        backtrace_symbols_fd(frames.as_ptr(), depth, descriptor);
        write(descriptor, b"\n".as_ptr(), 1);
        close(descriptor);
    }
}

/// `handler` must not allocate.
pub fn on_signal(number: c_int, handler: extern "C" fn(c_int)) {
    // SAFETY: it has the type of a handler, and the monitor is never unloaded.
    unsafe { signal(number, handler) };
}

/// The path by which the monitor was loaded.
pub fn own_file() -> Option<String> {
    file_of(own_file as *const c_void)
}

/// The file whose code called into the monitor.
pub fn caller() -> String {
    let mut frames = [null_mut(); 12];
    // SAFETY: the size is that of the array.
    let depth = unsafe { backtrace(frames.as_mut_ptr(), frames.len() as c_int) };
    let own = own_file();
    let mut files = frames.iter().take(depth as usize).map(|&frame| file_of(frame));
    files.find(|file| *file != own).flatten().unwrap_or("unknown code".into())
}
