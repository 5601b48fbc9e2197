//! Open MPI's ABI, MPICH's and the standard one of MPI 5 behind one [`Mpi`], with no `mpi.h` at build time.

mod checked;
pub(super) mod constants;
mod identity;
mod operations;
mod session;
pub(super) mod sys;
mod tools;
mod world;
mod yielding;

use std::collections::HashMap;
use std::ffi::{c_int, c_void};
use std::sync::{Mutex, PoisonError};

use strum::VariantArray;

use constants::{DATATYPES, MAX_STRING, OPERATIONS, Predefined, definition};
use identity::{Identity, text};
use sys::{Abi, Calls, Handle, Status};
pub use world::World;

use super::Library;
use crate::calls::mpi::Constant;
use crate::case::{Element, Op, ThreadMode};
use crate::evidence::{Halt, Observation, Step, require};

pub struct Mpi {
    library: Library,
    pub identity: Identity,
    calls: Calls,
    constants: Vec<isize>,
    datatypes: Vec<(Element, isize)>,
    operations: Vec<(Op, isize)>,
    /// The addresses of those that have been asked for.
    functions: Mutex<HashMap<String, Option<usize>>>,
}

/// What `call` writes to the place that it is given.
fn int_from(call: impl FnOnce(*mut c_int) -> Step) -> Step<c_int> {
    let mut result = -1;
    call(&mut result).map(|()| result)
}

/// What a library lacks fails only the cases that use it.
fn resolve<K: Copy>(table: &[(K, Predefined)], abi: Abi, library: Library) -> Vec<(K, isize)> {
    table.iter().filter_map(|&(key, predefined)| Some((key, predefined.resolve(abi, library).ok()?))).collect()
}

fn look_up<K: PartialEq + std::fmt::Display>(table: &[(K, isize)], key: K) -> Step<isize> {
    let found = table.iter().find(|(listed, _)| *listed == key);
    Ok(found.ok_or_else(|| Observation::MissingSymbol { name: format!("its predefined {key}") })?.1)
}

impl Mpi {
    pub fn new(library: Library) -> Step<Self> {
        let calls = Calls::load(library);
        let identity = Identity::of(library, &calls)?;
        let constants = Constant::VARIANTS.iter().map(|&it| definition(it).resolve(identity.abi, library));
        Ok(Mpi {
            library,
            calls,
            constants: constants.collect::<Step<_>>()?,
            datatypes: resolve(DATATYPES, identity.abi, library),
            operations: resolve(OPERATIONS, identity.abi, library),
            functions: Mutex::default(),
            identity,
        })
    }

    fn handle<H: Handle>(&self, constant: Constant) -> H {
        H::from_word(self.constants[constant as usize])
    }

    fn number(&self, constant: Constant) -> c_int {
        self.constants[constant as usize] as c_int
    }

    fn no_status(&self) -> *mut Status {
        std::ptr::without_provenance_mut(self.number(Constant::StatusIgnore) as usize)
    }

    fn function(&self, name: &str) -> Option<*mut c_void> {
        let mut known = self.functions.lock().unwrap_or_else(PoisonError::into_inner);
        let address = known.get(name).copied().unwrap_or_else(|| {
            // Open MPI 4 has the persistent collectives as an extension.
            let found = self.library.address(name).or_else(|| self.library.address(&name.replacen("MPI_", "MPIX_", 1)));
            *known.entry(name.into()).or_insert(found.map(|it| it.expose_provenance()))
        });
        address.map(std::ptr::with_exposed_provenance_mut)
    }

    fn check(&self, call: &str, code: c_int) -> Step {
        require(code == 0, || {
            let (mut message, mut length) = (vec![0u8; MAX_STRING], 0);
            // SAFETY: the buffer is longer than any error string.
            self.calls.MPI_Error_string.map(|spell| unsafe { spell(code, message.as_mut_ptr().cast(), &mut length) });
            Observation::Status { call: call.into(), code: code.into(), text: text(&message) }
        })
    }

    /// The handle that `call` writes to the place that it is given.
    fn make<H: Handle>(&self, call: impl FnOnce(*mut H) -> Step) -> Step<H> {
        let mut handle = H::default();
        call(&mut handle)?;
        Ok(if self.identity.abi == Abi::Mpich { H::from_word(handle.word() as i32 as isize) } else { handle })
    }

    fn level(&self, mode: ThreadMode) -> c_int {
        constants::thread_level(mode, self.identity.abi)
    }

    fn mode(&self, level: c_int) -> Option<ThreadMode> {
        ThreadMode::VARIANTS.iter().copied().find(|&mode| self.level(mode) == level)
    }

    /// The major version of the standard that the library follows.
    fn standard(&self) -> c_int {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: it is allowed before MPI_Init, and writes two ints.
        self.calls.MPI_Get_version.map(|get| unsafe { get(&mut major, &mut minor) });
        major
    }

    /// Whether the library does without the family of calls with this suffix, as one from before MPI 4 may.
    pub fn does_without(&self, suffix: &str) -> bool {
        self.standard() < 4 && self.function(&format!("MPI_Bcast{suffix}")).is_none()
    }

    fn missing(&self, function: &str) -> Halt {
        let families = [("_init", "persistent collectives"), ("_c", "large-count (_c) calls")];
        let constructors =
            ["MPI_Comm_idup_with_info", "MPI_Comm_create_from_group", "MPI_Intercomm_create_from_groups"];
        match families.iter().find(|(suffix, _)| function.ends_with(suffix) && self.does_without(suffix)) {
            Some((_, family)) => Halt::not_offered(format!("the library has no {family}")),
            None if constructors.contains(&function) && self.standard() < 4 => {
                Halt::not_offered(format!("the library has no {function}, which came with MPI 4"))
            }
            None => Observation::MissingSymbol { name: function.into() }.into(),
        }
    }
}
