//! Finds out which MPI a library is and which ABI it has, without starting it.

use std::ffi::c_int;

use super::constants::MAX_STRING;
use super::sys::{Abi, Calls};
use super::{Mpi, text};
use crate::backend::Library;
use crate::case::{Api, Label, Version};
use crate::evidence::{Halt, Observation, Step, require};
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

fn refusal(banner: &str, found: &str) -> Halt {
    let account = format!(
        "unknown MPI ABI: this library calls itself `{:.200}`, and {found}\n\
         collcheck tests any MPI with Open MPI's ABI, MPICH's, or version 1 of the standard ABI of MPI 5",
        banner.lines().next().unwrap_or("nothing")
    );
    Observation::Installation { account }.into()
}

const DRAFT: &str = "it has a draft of the standard ABI, as MPICH 4.3's libmpi_abi does; give the libmpi beside it";

impl Identity {
    /// A library that shows no other ABI is taken to have MPICH's, which [`Mpi::confirm_abi`] checks.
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

impl Mpi {
    /// Only the tool interface hands out a handle before `MPI_Init`: the type of a variable. A job's own workers do not
    /// ask, since applications do not start that interface.
    pub fn confirm_abi(&self) -> Step {
        if self.identity.abi != Abi::Mpich {
            return Ok(());
        }
        let refuse = |found: &str| refusal(&self.identity.banner, found);
        let types = self.types_of_variables().unwrap_or_default();
        let first = types.first().ok_or_else(|| refuse("its tool interface shows no handle to tell the ABI by"))?;
        require(types.iter().any(|it| self.datatypes.iter().any(|(_, known)| *known == it.0)), || match first.0 {
            0x200..0x300 => refuse(DRAFT),
            other => refuse(&format!("its handle of a basic type is {other:#x}")),
        })
    }
}
