//! Open MPI, MPICH and the MPI 5 standard ABI behind one [`Mpi`], with no `mpi.h` at build time.

mod comm;
mod datatype;
mod request;
pub(super) mod sys;
mod tools;
mod yielding;

use std::collections::HashMap;
use std::ffi::{CStr, c_int};
use std::sync::{Mutex, PoisonError};

use strum::VariantArray;

pub use comm::World;
use sys::{Abi, Word};

use super::{Integers, Library};
use crate::case::{Product, ThreadMode, Version};
use crate::evidence::{Halt, Observation, Step, require};

/// More than any MPI function takes. The caller cleans up on every supported processor, so extra ones do no harm.
const MAX_ARGUMENTS: usize = 12;
type Function = unsafe extern "C" fn(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word) -> c_int;

pub struct Mpi {
    library: Library,
    abi: Abi,
    pub product: Product,
    pub version: Version,
    constants: HashMap<&'static str, Word>,
    functions: Mutex<HashMap<String, Option<Function>>>,
}

fn by_address<T: ?Sized>(value: &T) -> Word {
    std::ptr::from_ref(value).expose_provenance() as Word
}

fn for_output<T: ?Sized>(value: &mut T) -> Word {
    std::ptr::from_mut(value).expose_provenance() as Word
}

fn text(buffer: &[u8]) -> String {
    CStr::from_bytes_until_nul(buffer).unwrap_or_default().to_string_lossy().trim().into()
}

impl Mpi {
    pub fn new(library: Library) -> Step<Self> {
        let (product, version) = (Product::Mpich, Version(0, 0, 0));
        let mut mpi =
            Mpi { library, abi: Abi::Mpich, product, version, constants: <_>::default(), functions: <_>::default() };
        let (mut banner, mut length, mut major, mut minor) = (vec![0u8; sys::MAX_STRING], 0, -1, -1);
        // SAFETY: both are allowed before MPI_Init, and write no more than they are given.
        unsafe {
            mpi.call_if_present("MPI_Get_library_version", &[for_output(&mut banner[..]), for_output(&mut length)]);
            mpi.call_if_present("MPI_Abi_get_version", &[for_output(&mut major), for_output(&mut minor)]);
        }
        let banner = text(&banner);
        let refusal = || {
            let said = banner.lines().next().unwrap_or("nothing");
            let account =
                format!("unknown MPI ABI: collcheck knows Open MPI and MPICH, and this library calls itself `{said}`");
            Halt::from(Observation::Installation { account })
        };
        mpi.product = [("Open MPI", Product::Openmpi), ("MPICH", Product::Mpich)]
            .iter()
            .find(|(name, _)| banner.starts_with(name))
            .ok_or_else(refusal)?
            .1;
        mpi.version = Version::within(&banner).ok_or_else(refusal)?;
        let named_standard = library
            .file_defining("PMPI_Init")
            .is_some_and(|file| crate::stack::audit::family(&file) == Some("libmpi_abi"));
        mpi.abi = match mpi.product {
            _ if named_standard && major <= 1 => Abi::Standard,
            _ if named_standard => return Err(refusal()),
            Product::Openmpi => Abi::OpenMpi,
            _ => Abi::Mpich,
        };
        for &(name, symbol, mpich, standard) in sys::HANDLES {
            let handle = match mpi.abi {
                Abi::OpenMpi => library.require(symbol)? as Word,
                Abi::Mpich => mpich as i32 as Word,
                Abi::Standard => standard as Word,
            };
            mpi.constants.insert(name, handle);
        }
        mpi.constants.extend(sys::NUMBERS.iter().map(|(name, values)| (*name, values[mpi.abi as usize])));
        Ok(mpi)
    }

    pub fn abi_name(&self) -> String {
        self.abi.to_string()
    }

    /// The constant `MPI_<name>`.
    fn constant(&self, name: &str) -> Word {
        self.constants.get(name).copied().unwrap_or_default()
    }

    fn function(&self, name: &str) -> Option<Function> {
        let mut functions = self.functions.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = functions.get(name) {
            return *known;
        }
        // Open MPI 4 has the persistent collectives as an extension.
        let address = self.library.address(name).or_else(|| self.library.address(&name.replacen("MPI_", "MPIX_", 1)));
        // SAFETY: see `Function`.
        let function =
            address.map(|address| unsafe { std::mem::transmute::<*mut std::ffi::c_void, Function>(address) });
        functions.insert(name.into(), function);
        function
    }

    /// # Safety
    /// `arguments` must be what the MPI standard asks for this function.
    unsafe fn call_if_present(&self, name: &str, arguments: &[Word]) -> Option<c_int> {
        let mut w = [0; MAX_ARGUMENTS];
        w[..arguments.len()].copy_from_slice(arguments);
        // SAFETY: the caller answers for the arguments.
        Some(unsafe { self.function(name)?(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11]) })
    }

    /// # Safety
    /// As for `call_if_present`.
    unsafe fn call(&self, name: &str, arguments: &[Word]) -> Step {
        // SAFETY: the caller answers for the arguments.
        let code = unsafe { self.call_if_present(name, arguments) }.ok_or_else(|| self.missing(name))?;
        require(code == 0, || {
            let (mut message, mut length) = (vec![0u8; sys::MAX_STRING], 0);
            // SAFETY: the buffer is longer than any error string.
            unsafe {
                self.call_if_present(
                    "MPI_Error_string",
                    &[code as Word, for_output(&mut message[..]), for_output(&mut length)],
                )
            };
            Observation::Status { call: name.into(), code: code.into(), text: text(&message) }
        })
    }

    /// Calls a function whose last argument receives a handle, or with `initial`, holds one.
    ///
    /// # Safety
    /// As for `call_if_present`.
    unsafe fn call_with_handle(&self, name: &str, arguments: &[Word], initial: Word) -> Step<Word> {
        let (mut narrow, mut wide) = (initial as i32, initial);
        let place = if self.abi == Abi::Mpich { for_output(&mut narrow) } else { for_output(&mut wide) };
        // SAFETY: the caller answers for the other arguments, and the place has this ABI's width.
        unsafe { self.call(name, &[arguments, &[place]].concat())? };
        Ok(if self.abi == Abi::Mpich { narrow as Word } else { wide })
    }

    /// Calls a function whose last argument receives an `int`.
    ///
    /// # Safety
    /// As for `call_if_present`.
    unsafe fn call_for_int(&self, name: &str, arguments: &[Word]) -> Step<c_int> {
        let mut result: c_int = -1;
        // SAFETY: the caller answers for the other arguments.
        unsafe { self.call(name, &[arguments, &[for_output(&mut result)]].concat())? };
        Ok(result)
    }

    fn handles(&self, handles: impl IntoIterator<Item = Word>) -> Integers {
        Integers::new(handles.into_iter().map(|it| it as u64), if self.abi == Abi::Mpich { 32 } else { 64 })
    }

    fn level(&self, mode: ThreadMode) -> Word {
        self.constant(&format!("THREAD_{}", mode.to_string().to_uppercase()))
    }

    fn mode(&self, level: c_int) -> Option<ThreadMode> {
        ThreadMode::VARIANTS.iter().copied().find(|&mode| self.level(mode) == level as Word)
    }

    fn is_unsupported_operation(&self, code: i64) -> bool {
        // SAFETY: it takes any code, and a place for one int.
        let class = unsafe { self.call_for_int("MPI_Error_class", &[code as Word]) };
        class == Ok(self.constant("ERR_UNSUPPORTED_OPERATION") as c_int)
    }

    /// Whether the library does without the family of calls with this suffix, as one from before MPI 4 may.
    pub fn does_without(&self, suffix: &str) -> bool {
        let (mut major, mut minor): (c_int, c_int) = (0, 0);
        // SAFETY: it is allowed before MPI_Init, and writes two ints.
        unsafe { self.call_if_present("MPI_Get_version", &[for_output(&mut major), for_output(&mut minor)]) };
        major < 4 && self.function(&format!("MPI_Bcast{suffix}")).is_none()
    }

    fn missing(&self, function: &str) -> Halt {
        let families = [("_init", "persistent collectives"), ("_c", "large-count (_c) calls")];
        match families.iter().find(|(suffix, _)| function.ends_with(suffix) && self.does_without(suffix)) {
            Some((_, family)) => Halt::not_offered(format!("the library has no {family}")),
            None => Observation::MissingSymbol { name: function.into() }.into(),
        }
    }
}
