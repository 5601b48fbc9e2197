//! Loads the monitor and then the stack, by absolute path, and audits what is mapped.

use std::ffi::{CStr, c_char, c_int};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::{backtrace, breakpoint, last_words, phase};
use crate::backend::mpi::Mpi;
use crate::backend::ucc::Ucc;
use crate::backend::ucp::{self, Ucp};
use crate::backend::{Library, functions};
use crate::case::{Api, FailureKind, ThreadMode};
use crate::evidence::{Names, Observation, Step, names, require};
use crate::monitor::MonitorFile;
use crate::product::{Product, UCC, UCX};
use crate::protocol::Setup;
use crate::stack::Manifest;
use crate::stack::audit::Mapped;
use crate::stack::elf::family;

pub enum Backend {
    Ucp(Ucp),
    Ucc(Box<Ucc>),
    Mpi(Box<Mpi>),
}

pub struct Loaded {
    pub library: Library,
    pub backend: Backend,
}

impl Loaded {
    pub fn product(&self) -> &'static Product {
        match &self.backend {
            Backend::Ucp(_) => &UCX,
            Backend::Ucc(_) => &UCC,
            Backend::Mpi(mpi) => mpi.identity.product,
        }
    }
}

functions!(Monitor {
    collcheck_monitor_take_sent() -> bool;
    collcheck_monitor_transport(usize) -> *const c_char;
    collcheck_monitor_fabric(usize) -> *const c_char;
    collcheck_monitor_take_mode() -> c_int;
    collcheck_monitor_on_violation(unsafe extern "C" fn(*const c_char)) -> ();
});

static MONITOR: OnceLock<Monitor> = OnceLock::new();
/// Those that have yet to end the case of their rank, or of any if a thread of the library committed them.
static MISUSES: Mutex<Vec<(Option<u32>, Observation)>> = Mutex::new(Vec::new());

/// The mode of the UCX worker that this thread created since it last asked.
pub fn take_worker_mode() -> Option<ThreadMode> {
    // SAFETY: it takes no argument.
    ucp::thread_mode(unsafe { (MONITOR.get()?.collcheck_monitor_take_mode)() })
}

/// It runs on the thread at fault, and tells at once, since a UCX with assertions is about to abort.
///
/// # Safety
/// `account` is a C string.
unsafe extern "C" fn on_misuse(account: *const c_char) {
    // SAFETY: the caller answers for it.
    let account = unsafe { CStr::from_ptr(account) };
    let what = Observation::Misuse { account: account.to_string_lossy().into_owned().into() };
    last_words::tell(what.clone());
    backtrace::send(false);
    MISUSES.lock().unwrap_or_else(PoisonError::into_inner).push((phase::current_rank(), what));
    breakpoint::at(FailureKind::OwnerThread);
}

pub fn take_sent_through_ucx() -> bool {
    // SAFETY: it takes no argument.
    MONITOR.get().is_some_and(|monitor| unsafe { (monitor.collcheck_monitor_take_sent)() })
}

/// Those of UCX on which this process has sent, and those that it has opened in libfabric.
pub fn transports_and_fabrics() -> (Names, Names) {
    let all = |name: unsafe extern "C" fn(usize) -> *const c_char| {
        // SAFETY: it returns a C string that is never freed, or null past the last.
        names((0..).map_while(|index| unsafe {
            let text = name(index);
            (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
        }))
    };
    MONITOR.get().map(|it| (all(it.collcheck_monitor_transport), all(it.collcheck_monitor_fabric))).unwrap_or_default()
}

pub fn check_monitor() -> Step {
    let mut misuses = MISUSES.lock().unwrap_or_else(PoisonError::into_inner);
    let own = misuses.extract_if(.., |(rank, _)| rank.is_none() || *rank == phase::current_rank()).last();
    own.map_or(Ok(()), |(_, what)| Err(what.into()))
}

pub fn audit_finding(manifest: &Manifest) -> Option<Observation> {
    let findings = Mapped::of_this_process().findings(manifest);
    (!findings.is_empty()).then(|| Observation::Installation { account: findings.join("\n") })
}

pub fn audit(manifest: &Manifest) -> Step {
    audit_finding(manifest).map_or(Ok(()), |what| Err(what.into()))
}

pub fn load(setup: &Setup) -> Step<Loaded> {
    // The loader knows a library by its path, so the descriptor's number must never be used again.
    let file = MonitorFile::create().map(|file| Box::leak(Box::new(file)).path()).map_err(|error| error.to_string());
    let monitor = file.and_then(|path| Library::open(&path, libc::RTLD_NOW | libc::RTLD_GLOBAL));
    let monitor = monitor.map_err(|cause| Observation::Unloadable { library: "collcheck's monitor".into(), cause })?;
    let functions = Monitor::load(monitor)?;
    // SAFETY: the monitor calls it with a C string.
    unsafe { (functions.collcheck_monitor_on_violation)(on_misuse) };
    let _ = MONITOR.set(functions);

    let mut library = monitor;
    for path in &setup.manifest.libraries {
        let flags = match family(path) {
            Some("libucm") => libc::RTLD_LAZY,
            // Some of Open MPI's plugins expect its symbols in the global scope.
            _ if setup.api == Api::Mpi && Some(path) == setup.manifest.libraries.last() => {
                libc::RTLD_NOW | libc::RTLD_GLOBAL
            }
            _ => libc::RTLD_NOW,
        };
        library = Library::open(path, flags).map_err(|cause| {
            // A library that came by another route explains a missing symbol better than the loader does.
            audit_finding(&setup.manifest).unwrap_or(Observation::Unloadable { library: path.clone(), cause })
        })?;
    }
    audit(&setup.manifest)?;
    let backend = match setup.api {
        Api::Ucp => Backend::Ucp(Ucp::new(library, monitor)?),
        Api::Ucc => Backend::Ucc(Box::new(Ucc::new(library)?)),
        Api::Mpi => Backend::Mpi(Box::new(Mpi::new(library)?)),
    };
    Ok(Loaded { library, backend })
}

/// Fails when UCC has started without its main transport, which it does not report.
pub fn require_tl_ucp(manifest: &Manifest) -> Step {
    let mapped = Mapped::of_this_process();
    require(!mapped.copies("libucc_tl_ucp").is_empty(), || {
        let cores = mapped.copies("libucc").iter().chain(manifest.libraries.last());
        let cause = match cores.filter_map(|core| crate::stack::compat::tl_ucp(core)).next() {
            Some(plugin) => Library::open(&plugin, libc::RTLD_NOW).err().unwrap_or("UCC did not take it".into()),
            None => "there is no libucc_tl_ucp.so in ucc/ beside libucc; install it, or build UCC --with-ucx".into(),
        };
        let account = format!("UCC started without tl/ucp, so its ranks cannot talk to each other: {cause}");
        Observation::Installation { account }
    })
}
