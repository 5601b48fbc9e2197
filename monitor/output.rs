//! Where the monitor's observations go: to the worker that opened it, or to the folder of `collcheck audit`.

use std::ffi::{CString, c_char};
use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::backtraces;

type Listener = extern "C" fn(*const c_char);

static LISTENER: OnceLock<Listener> = OnceLock::new();
static VIOLATIONS: AtomicU32 = AtomicU32::new(0);

pub const FOLDER_VARIABLE: &str = "COLLCHECK_AUDIT_FOLDER";

pub fn audit_file(suffix: &str) -> Option<PathBuf> {
    Some(PathBuf::from(std::env::var_os(FOLDER_VARIABLE)?).join(format!("{}.{suffix}", std::process::id())))
}

pub fn append(suffix: &str, bytes: &[u8]) -> Option<()> {
    OpenOptions::new().create(true).append(true).open(audit_file(suffix)?).ok()?.write_all(bytes).ok()
}

fn leave_environment() {
    append("environ", &std::fs::read("/proc/self/environ").unwrap_or_default());
}

/// The auditor reads a line with the number of the backtrace, the program and the text, once the rest is in place.
pub fn violation(text: String) {
    if let Some(listener) = LISTENER.get() {
        listener(CString::new(&*text).unwrap_or_default().as_ptr());
    }
    let number = VIOLATIONS.fetch_add(1, Ordering::Relaxed);
    if backtraces::leave(number, "misuse").is_some() {
        leave_environment();
        let program = std::env::current_exe().unwrap_or_default();
        append("threads", format!("{number}\t{}\t{text}\n", program.display()).as_bytes());
    }
}

/// `listener` is called with the text of each violation, on the thread that commits it.
#[unsafe(no_mangle)]
extern "C" fn collcheck_monitor_on_violation(listener: Listener) {
    LISTENER.get_or_init(|| listener);
}

/// A process may end between two looks of the auditor, so it leaves what it had mapped.
extern "C" fn at_exit() {
    let maps = audit_file("maps").and_then(|_| std::fs::read("/proc/self/maps").ok()).unwrap_or_default();
    if maps.windows(6).any(|name| name == b"/libuc" || name == b"/libmp") {
        leave_environment();
        append("maps", &maps);
    }
}

#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = at_exit;
