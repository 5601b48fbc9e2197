//! Tells `collcheck audit` of each program that starts with the monitor, and of each that is started without it.

use std::ffi::{CStr, CString, c_char, c_int};
use std::mem::transmute;
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Word, backtraces, output, system};

type Strings = *const *const c_char;

/// It is made ready beforehand, since a child between `fork` and `exec` must not allocate.
struct Audit {
    unwatched_file: CString,
    monitor: String,
}

static AUDIT: OnceLock<Audit> = OnceLock::new();

// SAFETY: this matches glibc's declaration.
unsafe extern "C" {
    static mut environ: Strings;
}

/// # Safety
/// `program` is null or a C string, and `variables` null or a list of them that ends with null.
unsafe fn note_if_unwatched(program: *const c_char, variables: Strings) {
    let Some(audit) = AUDIT.get().filter(|_| !program.is_null()) else { return };
    // SAFETY: the caller answers for them.
    let (program, all) = unsafe {
        let entries =
            (0..).map_while(|index| variables.as_ref().map(|_| *variables.add(index)).filter(|it| !it.is_null()));
        (CStr::from_ptr(program), entries.map(|it| CStr::from_ptr(it).to_bytes()))
    };
    let mut preloads = all.clone().filter_map(|it| it.strip_prefix(b"LD_PRELOAD="));
    let has_monitor = preloads.any(|list| list.split(|it| b": ".contains(it)).any(|it| it == audit.monitor.as_bytes()));
    if !has_monitor || !all.clone().any(|it| it.starts_with(output::FOLDER_VARIABLE.as_bytes())) {
        system::append(&audit.unwatched_file, program.to_bytes_with_nul());
    }
}

macro_rules! starters {
    ($($name:ident($($argument:ident),+) runs $program:ident with $variables:expr;)+) => {
        $(mod $name {
            use super::*;

            static REAL: AtomicUsize = AtomicUsize::new(0);

            pub fn real() -> usize {
                if REAL.load(Relaxed) == 0 {
                    let name = CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()).unwrap_or_default();
                    REAL.store(system::real(c"libc.so.6", name) as usize, Relaxed);
                }
                REAL.load(Relaxed)
            }

            #[unsafe(no_mangle)]
            extern "C" fn $name($($argument: Word),+) -> c_int {
                // SAFETY: glibc's function of this name is about to get the same arguments.
                unsafe {
                    note_if_unwatched($program as *const c_char, $variables as Strings);
                    let real = transmute::<usize, Option<extern "C" fn($(word!($argument)),+) -> c_int>>(real());
                    real.map_or(-1, |real| real($($argument),+))
                }
            }
        })+

        fn find_starters() {
            $($name::real();)+
        }
    };
}

starters! {
    execv(program, arguments) runs program with environ;
    execvp(program, arguments) runs program with environ;
    execve(program, arguments, variables) runs program with variables;
    execvpe(program, arguments, variables) runs program with variables;
    posix_spawn(pid, program, actions, attributes, arguments, variables) runs program with variables;
    posix_spawnp(pid, program, actions, attributes, arguments, variables) runs program with variables;
}

extern "C" fn at_start() {
    let Some(file) = output::audit_file("unwatched") else { return };
    find_starters();
    backtraces::prepare();
    let unwatched_file = CString::new(file.as_os_str().as_bytes()).unwrap_or_default();
    AUDIT.get_or_init(|| Audit { unwatched_file, monitor: system::own_file().unwrap_or_default() });
    let program = std::env::current_exe().unwrap_or_default();
    let parent = std::os::unix::process::parent_id().to_string();
    output::append("programs", &[parent.as_bytes(), b" ", program.as_os_str().as_bytes(), b"\0"].concat());
}

#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = at_start;
