//! Where the monitor's observations go: to the worker that opened it, or to the folder of `collcheck audit`.

use std::ffi::{CString, c_char};
use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

static UNREAD: AtomicPtr<c_char> = AtomicPtr::new(null_mut());

pub const FOLDER_VARIABLE: &str = "COLLCHECK_AUDIT_FOLDER";

pub fn audit_file(suffix: &str) -> Option<PathBuf> {
    Some(PathBuf::from(std::env::var_os(FOLDER_VARIABLE)?).join(format!("{}.{suffix}", std::process::id())))
}

pub fn append(suffix: &str, bytes: &[u8]) -> Option<()> {
    OpenOptions::new().create(true).append(true).open(audit_file(suffix)?).ok()?.write_all(bytes).ok()
}

pub fn violation(text: String) {
    if append("threads", format!("{text}\n").as_bytes()).is_none() {
        UNREAD.store(CString::new(text).unwrap_or_default().into_raw(), Ordering::Release);
    }
}

/// The latest violation since the last call, or null. The text is never freed.
#[unsafe(no_mangle)]
extern "C" fn collcheck_monitor_take_violation() -> *const c_char {
    UNREAD.swap(null_mut(), Ordering::Acquire)
}

/// A process may end between two looks of the auditor, so it leaves what it had mapped.
extern "C" fn at_exit() {
    let maps = audit_file("maps").and_then(|_| std::fs::read("/proc/self/maps").ok()).unwrap_or_default();
    if maps.windows(6).any(|name| name == b"/libuc" || name == b"/libmp") {
        append("environ", &std::fs::read("/proc/self/environ").unwrap_or_default());
        append("maps", &maps);
    }
}

#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = at_exit;
