//! Finds out which MPI a library is and which ABI it has, without starting it.

use std::ffi::{CStr, c_int};

use super::constants::MAX_STRING;
use super::sys::{Abi, Calls};
use crate::backend::Library;
use crate::case::{Api, Label, Version};
use crate::evidence::{Halt, Observation, Step};
use crate::product::{self, MPICH, OPEN_MPI, Product, name_in_banner};
use crate::stack::elf::family;

pub struct Identity {
    pub abi: Abi,
    /// For an unknown MPI, the one that it is made from.
    pub product: &'static Product,
    /// The product's name, or the unknown MPI's own.
    pub name: Label,
    pub version: Version,
    pub banner: String,
}

impl Identity {
    pub fn isolates_ranks(&self) -> bool {
        (self.product.isolates_ranks)(self.version, &self.banner)
    }
}

pub(super) fn refusal(banner: &str, found: &str) -> Halt {
    let account = format!(
        "unknown MPI ABI: this library calls itself `{:.200}`, and {found}\n\
         collcheck tests any MPI with Open MPI's ABI, MPICH's, or version 1 of the standard ABI of MPI 5",
        banner.lines().next().unwrap_or("nothing")
    );
    Observation::Installation { account }.into()
}

pub(super) const DRAFT: &str =
    "it has a draft of the standard ABI, as MPICH 4.3's libmpi_abi does; give the libmpi beside it";

impl Identity {
    /// A library that shows no other ABI is taken to have MPICH's, which `Mpi::confirm_abi` checks.
    pub fn of(library: Library, calls: &Calls) -> Step<Self> {
        let (mut banner, mut length) = (vec![0u8; MAX_STRING], 0);
        let (mut standard, mut minor): (c_int, c_int) = (-1, -1);
        // SAFETY: both are allowed before MPI_Init, and write no more than they are given.
        unsafe {
            calls.MPI_Get_library_version.map(|get| get(banner.as_mut_ptr().cast(), &mut length));
            calls.MPI_Abi_get_version.map(|get| get(&mut standard, &mut minor));
        }
        let banner = text(&banner);
        let is_of_open_mpi = library.address(OPEN_MPI.mark).is_some();
        let file = library.file_defining(Api::Mpi.interface().core_symbol).unwrap_or_default();
        let abi = match standard {
            1 => Abi::Standard,
            2.. => return Err(refusal(&banner, &format!("it has version {standard}.{minor} of the standard ABI"))),
            _ if family(&file) == Some("libmpi_abi") => return Err(refusal(&banner, DRAFT)),
            _ if is_of_open_mpi => Abi::OpenMpi,
            _ => Abi::Mpich,
        };
        let own_name = name_in_banner(&banner);
        let known = product::of_api(Api::Mpi).find(|it| it.calls_itself.contains(&own_name.as_str()));
        Ok(Identity {
            abi,
            product: known.unwrap_or(if is_of_open_mpi { &OPEN_MPI } else { &MPICH }),
            name: known.map_or(own_name, |it| Label::new(it.name)),
            version: banner.lines().next().and_then(Version::within).unwrap_or(Version(0, 0, 0)),
            banner,
        })
    }
}

pub(super) fn text(buffer: &[u8]) -> String {
    CStr::from_bytes_until_nul(buffer).unwrap_or_default().to_string_lossy().trim().into()
}
