//! Open MPI's ABI, MPICH's and the standard one of MPI 5 behind one [`Mpi`], with no `mpi.h` at build time.

pub(super) mod collectives;
mod comm;
pub(super) mod constants;
mod datatype;
mod identity;
mod request;
pub(super) mod sys;
mod tools;
mod yielding;

use std::collections::HashMap;
use std::ffi::{CStr, c_int, c_void};
use std::sync::{Mutex, PoisonError};

use strum::VariantArray;

pub use comm::World;
use constants::{Constants, DATATYPES, MAX_STRING, OPERATIONS, Predefined};
use identity::Identity;
use sys::{Abi, Calls, Datatype, Handle, Operation};

use super::{Integers, Library};
use crate::case::{Element, Op, ThreadMode};
use crate::evidence::{Halt, Observation, Step, require};

pub struct Mpi {
    library: Library,
    pub identity: Identity,
    calls: Calls,
    constants: Constants,
    datatypes: Vec<(Element, Datatype)>,
    operations: Vec<(Op, Operation)>,
    /// The addresses of those that have been asked for.
    collectives: Mutex<HashMap<String, Option<usize>>>,
}

fn text(buffer: &[u8]) -> String {
    CStr::from_bytes_until_nul(buffer).unwrap_or_default().to_string_lossy().trim().into()
}

/// What `call` writes to the place that it is given.
fn int_from(call: impl FnOnce(*mut c_int) -> Step) -> Step<c_int> {
    let mut result = -1;
    call(&mut result).map(|()| result)
}

fn resolve<K: Copy, H: Handle>(table: &[(K, Predefined)], abi: Abi, library: Library) -> Step<Vec<(K, H)>> {
    table.iter().map(|&(key, predefined)| Ok((key, predefined.resolve(abi, library)?))).collect()
}

fn look_up<K: PartialEq + std::fmt::Display, H: Handle>(table: &[(K, H)], key: K) -> Step<H> {
    let found = table.iter().find(|(listed, _)| *listed == key);
    Ok(found.ok_or_else(|| Observation::Panic { text: format!("MPI has no predefined {key}") })?.1)
}

impl Mpi {
    pub fn new(library: Library) -> Step<Self> {
        let calls = Calls::load(library);
        let identity = Identity::of(library, &calls)?;
        Ok(Mpi {
            library,
            calls,
            constants: Constants::load(identity.abi, library)?,
            datatypes: resolve(DATATYPES, identity.abi, library)?,
            operations: resolve(OPERATIONS, identity.abi, library)?,
            collectives: Mutex::default(),
            identity,
        })
    }

    fn collective(&self, name: &str) -> Option<*mut c_void> {
        let mut known = self.collectives.lock().unwrap_or_else(PoisonError::into_inner);
        // Open MPI 4 has the persistent collectives as an extension.
        let find = || self.library.address(name).or_else(|| self.library.address(&name.replacen("MPI_", "MPIX_", 1)));
        let address = *known.entry(name.into()).or_insert_with(|| find().map(|it| it.expose_provenance()));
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
        self.update(H::default(), call)
    }

    /// The same for a call that reads the handle first.
    fn update<H: Handle>(&self, mut handle: H, call: impl FnOnce(*mut H) -> Step) -> Step<H> {
        call(&mut handle)?;
        Ok(if self.identity.abi == Abi::Mpich { H::from_word(handle.word() as i32 as isize) } else { handle })
    }

    fn pack(&self, datatypes: impl IntoIterator<Item = Datatype>) -> Integers {
        let width = if self.identity.abi == Abi::Mpich { 32 } else { 64 };
        Integers::new(datatypes.into_iter().map(|it| it.0 as u64), width)
    }

    fn level(&self, mode: ThreadMode) -> c_int {
        constants::thread_level(mode, self.identity.abi)
    }

    fn mode(&self, level: c_int) -> Option<ThreadMode> {
        ThreadMode::VARIANTS.iter().copied().find(|&mode| self.level(mode) == level)
    }

    fn is_unsupported_operation(&self, code: i64) -> bool {
        // SAFETY: it takes any code, and a place for one int.
        let class = int_from(|class| unsafe { self.MPI_Error_class(code as c_int, class) });
        class == Ok(self.constants.err_unsupported_operation)
    }

    /// Whether the library does without the family of calls with this suffix, as one from before MPI 4 may.
    pub fn does_without(&self, suffix: &str) -> bool {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: it is allowed before MPI_Init, and writes two ints.
        self.calls.MPI_Get_version.map(|get| unsafe { get(&mut major, &mut minor) });
        major < 4 && self.collective(&format!("MPI_Bcast{suffix}")).is_none()
    }

    fn missing(&self, function: &str) -> Halt {
        let families = [("_init", "persistent collectives"), ("_c", "large-count (_c) calls")];
        match families.iter().find(|(suffix, _)| function.ends_with(suffix) && self.does_without(suffix)) {
            Some((_, family)) => Halt::not_offered(format!("the library has no {family}")),
            None => Observation::MissingSymbol { name: function.into() }.into(),
        }
    }
}
