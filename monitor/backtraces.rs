//! Leaves backtraces in the folder of `collcheck audit`, each in a file of its own.

use std::ffi::{CStr, c_int};
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::sync::OnceLock;

use crate::output::FOLDER_VARIABLE;
use crate::system;

/// The number of the signal with which the auditor asks a thread where it is. Only one with a time-out sets it.
const SIGNAL_VARIABLE: &str = "COLLCHECK_AUDIT_SIGNAL";
const LONGEST_PATH: usize = 4096;

static FOLDER: OnceLock<Vec<u8>> = OnceLock::new();

/// Writes this thread's to `<process>-<number>.<suffix>`. It allocates nothing.
pub fn leave(number: u32, suffix: &str) -> Option<()> {
    let mut path = [0; LONGEST_PATH];
    let mut rest = &mut path[..];
    rest.write_all(FOLDER.get()?).and_then(|()| write!(rest, "/{}-{number}.{suffix}", std::process::id())).ok()?;
    system::write_backtrace(CStr::from_bytes_until_nul(&path).ok()?);
    Some(())
}

/// The program is about to be killed. A thread that went on could end it before the others have answered.
extern "C" fn on_question(_: c_int) {
    leave(system::gettid() as u32, "stack");
    loop {
        system::pause();
    }
}

pub fn prepare() {
    FOLDER.get_or_init(|| std::env::var_os(FOLDER_VARIABLE).unwrap_or_default().into_vec());
    if let Some(signal) = std::env::var(SIGNAL_VARIABLE).ok().and_then(|it| it.parse().ok()) {
        // The first backtrace loads the unwinder, which a handler must not have to do.
        system::caller();
        system::on_signal(signal, on_question);
    }
}
