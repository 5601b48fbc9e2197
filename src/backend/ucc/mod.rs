//! UCC. A [`Context`] borrows its [`Lib`] and cannot leave its thread.

mod collective;
mod config;
mod context;
mod mapped;
mod oob;
mod session;
pub(super) mod sys;
mod team;

use std::ffi::CStr;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use config::{ContextConfig, LibConfig};
pub use context::Context;
pub use mapped::MappedBuffers;

use super::Library;
use crate::case::{Collective, ThreadMode, Version};
use crate::evidence::{Observation, Step, require};
use crate::product::Variable;

pub struct Ucc {
    call: sys::Functions,
    /// From 1.5 on.
    mapping: Step<sys::MappingFunctions>,
}

/// `ucc_init` and `ucc_finalize` change global state without a lock.
fn exclusively() -> MutexGuard<'static, ()> {
    static GLOBAL_STATE: Mutex<()> = Mutex::new(());
    GLOBAL_STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Ucc {
    pub fn new(library: Library) -> Step<Self> {
        Ok(Ucc { call: sys::Functions::load(library)?, mapping: sys::MappingFunctions::load(library) })
    }

    pub fn version(&self) -> Version {
        let Version(mut major, mut minor, mut patch) = Version(0, 0, 0);
        // SAFETY: it writes three integers.
        unsafe { (self.call.ucc_get_version)(&mut major, &mut minor, &mut patch) };
        Version(major, minor, patch)
    }

    fn describe(&self, status: sys::Status) -> String {
        // SAFETY: it returns a static string for any number.
        format!("{} ({status})", unsafe { CStr::from_ptr((self.call.ucc_status_string)(status)) }.to_string_lossy())
    }

    fn check(&self, function: &str, status: sys::Status) -> Step {
        require(status == sys::OK, || Observation::Status {
            call: function.into(),
            code: status.into(),
            text: self.describe(status),
        })
    }
}

/// The tables of algorithms that a plugin such as `libucc_tl_ucp.so` exports.
pub fn algorithm_tables(plugin: &Path) -> Vec<Variable> {
    let component = crate::stack::elf::family(plugin).and_then(|family| family.strip_prefix("libucc_"));
    let (Some(component), Ok(library)) = (component, Library::open(plugin, libc::RTLD_LAZY)) else { return Vec::new() };
    let tables = sys::COLLECTIVES.iter().filter_map(|collective| {
        let name = format!("{component}_{collective}");
        let table = library.address(&format!("ucc_{name}_algs"))?.cast::<sys::AlgorithmInfo>();
        // SAFETY: the table ends with an entry that has no name, and the other names are C strings.
        let names = (0..).map_while(|index| unsafe {
            let name = (*table.add(index)).name;
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        });
        Some(Variable { name, description: String::new(), choices: names.collect() })
    });
    tables.collect()
}

pub struct Lib<'u> {
    ucc: &'u Ucc,
    handle: sys::Handle,
    mode: ThreadMode,
}

impl Lib<'_> {
    /// The granted thread mode, and the collectives on offer.
    pub fn attributes(&self) -> Step<(Option<ThreadMode>, Vec<Collective>)> {
        let mask = sys::LIB_ATTR_FIELD_THREAD_MODE | sys::LIB_ATTR_FIELD_COLL_TYPES;
        let mut attr = sys::LibParams { mask, thread_mode: -1, ..<_>::default() };
        // SAFETY: the library is alive, and `attr` has the layout of ucc_lib_attr_t.
        self.ucc.check("ucc_lib_get_attr", unsafe { (self.ucc.call.ucc_lib_get_attr)(self.handle, &mut attr) })?;
        let offered = (0..).zip(sys::COLLECTIVES).filter(|(bit, _)| attr.coll_types >> bit & 1 == 1);
        Ok((sys::THREAD_MODES.get(attr.thread_mode as usize).copied(), offered.map(|(_, it)| it).collect()))
    }

    pub fn finalize(self) -> Step {
        let _lock = exclusively();
        // SAFETY: contexts borrow `self`, so none is in use.
        self.ucc.check("ucc_finalize", unsafe { (self.ucc.call.ucc_finalize)(self.handle) })
    }
}
