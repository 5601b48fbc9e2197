//! Opens libraries, and fills tables of their functions.

use std::error::Error;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::LazyLock;

use libloading::os::unix;

use crate::evidence::{Observation, Step};
use crate::product::Inside;

/// A library that stays loaded for good, since `dlclose` cannot be trusted with these.
#[derive(Clone, Copy)]
pub struct Library {
    own: &'static unix::Library,
    /// Where symbols are looked for first.
    front: Option<&'static unix::Library>,
}

impl Library {
    pub fn open(path: &Path, flags: c_int) -> Result<Self, String> {
        // SAFETY: running the library's constructors is what a worker is for, and the supervisor contains the damage.
        match unsafe { unix::Library::open(Some(path), flags) } {
            Ok(library) => Ok(Library { own: Box::leak(Box::new(library)), front: None }),
            Err(error) => Err(error.source().unwrap_or(&error).to_string()),
        }
    }

    pub fn behind(self, front: Library) -> Self {
        Library { front: Some(front.own), ..self }
    }

    pub fn address(self, name: &str) -> Option<*mut c_void> {
        // SAFETY: the address is not used as anything here.
        let find =
            |library: &unix::Library| unsafe { library.get::<*mut c_void>(name) }.ok().map(unix::Symbol::into_raw);
        self.front.and_then(find).or_else(|| find(self.own)).filter(|it| !it.is_null())
    }

    pub fn require(self, name: &str) -> Step<*mut c_void> {
        self.address(name).ok_or_else(|| Observation::MissingSymbol { name: name.into() }.into())
    }

    /// The file that defines `name`, which may be one that this library needs.
    pub fn file_defining(self, name: &str) -> Option<PathBuf> {
        let mut info = libc::Dl_info {
            dli_fname: null_mut(),
            dli_fbase: null_mut(),
            dli_sname: null_mut(),
            dli_saddr: null_mut(),
        };
        // SAFETY: on success dladdr leaves a C string of the loader's in `dli_fname`.
        unsafe {
            (libc::dladdr(self.address(name)?, &mut info) != 0)
                .then(|| OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
        }
    }
}

/// This process, with the symbols of one library.
pub struct OwnMemory(pub Library);

impl Inside for OwnMemory {
    fn symbol(&self, name: &str) -> Option<usize> {
        self.0.address(name).map(|it| it.addr())
    }

    fn read(&self, address: usize, bytes: &mut [u8]) -> Option<()> {
        static MEMORY: LazyLock<Option<File>> = LazyLock::new(|| File::open("/proc/self/mem").ok());
        MEMORY.as_ref()?.read_exact_at(bytes, address as u64).ok()
    }
}

/// Declares a struct of function pointers, named as in C, and its `load`.
macro_rules! functions {
    ($table:ident { $($name:ident($($argument:ty),*) $(-> $result:ty)?;)+ }) => {
        #[allow(non_snake_case)]
        pub struct $table { $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?),+ }

        impl $table {
            pub fn load(library: $crate::backend::Library) -> $crate::evidence::Step<Self> {
                Ok(Self { $($name: {
                    let address = library.require(stringify!($name))?;
                    // SAFETY: the declaration matches the library's header.
                    unsafe { std::mem::transmute::<*mut std::ffi::c_void, unsafe extern "C" fn($($argument),*) $(-> $result)?>(address) }
                }),+ })
            }
        }
    };
}
pub(crate) use functions;

/// What `print` writes to a C stream.
pub fn printed(print: impl FnOnce(*mut libc::FILE)) -> String {
    let (mut text, mut len) = (null_mut(), 0);
    // SAFETY: closing the stream leaves `len` bytes from malloc at `text`, which are copied and then freed.
    unsafe {
        let stream = libc::open_memstream(&mut text, &mut len);
        if stream.is_null() {
            return String::new();
        }
        print(stream);
        libc::fclose(stream);
        let copy = String::from_utf8_lossy(std::slice::from_raw_parts(text.cast(), len)).into_owned();
        libc::free(text.cast());
        copy
    }
}
