//! Evidence from ELF files.

use std::collections::BTreeSet;
use std::fs::File;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use goblin::elf::{self, dynamic, header, program_header, sym};

use crate::case::{Architecture, Version};

#[cfg(target_arch = "x86_64")]
const NATIVE: (u16, Architecture) = (header::EM_X86_64, Architecture::X86_64);
#[cfg(target_arch = "aarch64")]
const NATIVE: (u16, Architecture) = (header::EM_AARCH64, Architecture::Aarch64);
#[cfg(target_arch = "powerpc64")]
const NATIVE: (u16, Architecture) = (header::EM_PPC64, Architecture::Powerpc64le);
#[cfg(target_arch = "riscv64")]
const NATIVE: (u16, Architecture) = (header::EM_RISCV, Architecture::Riscv64);

pub const ARCHITECTURE: Architecture = NATIVE.1;

/// The dynamic linking facts of one file.
pub struct Elf {
    needed: Vec<String>,
    pub rpath: Vec<PathBuf>,
    pub runpath: Vec<PathBuf>,
    pub exports: BTreeSet<String>,
    /// Undefined symbols that are not weak.
    pub imports: BTreeSet<String>,
    /// The imports that the loader resolves at once, even when asked to be lazy.
    pub bound_at_load: BTreeSet<String>,
}

/// A file's bytes, of which only those that are looked at get read.
pub fn contents(path: &Path) -> Result<impl Deref<Target = [u8]> + use<>> {
    ensure!(path.is_file(), "{} is not a file", path.display());
    // SAFETY: libraries are replaced by renaming, never changed in place. The loader relies on the same.
    let mapped = File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
    mapped.with_context(|| format!("cannot read {}", path.display()))
}

impl Elf {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&contents(path)?, super::folder(path)).map_err(|problem| anyhow!("{} {problem}", path.display()))
    }

    pub fn parse(bytes: &[u8], origin: &Path) -> Result<Self> {
        let header =
            elf::Elf::parse_header(bytes).map_err(|_| anyhow!("is not a shared library: it is no ELF file"))?;
        let machine = header::machine_to_str(header.e_machine);
        ensure!(header.e_machine == NATIVE.0, "is for another processor ({machine}); this one is {ARCHITECTURE}");
        let file = elf::Elf::parse(bytes).map_err(|error| anyhow!("is damaged or cut short ({error})"))?;
        let name = |symbol: &sym::Sym| file.dynstrtab.get_at(symbol.st_name).map(str::to_owned);
        let is_import = |symbol: &sym::Sym| symbol.st_shndx == 0 && symbol.st_bind() == sym::STB_GLOBAL;
        let binds_now = file
            .dynamic
            .as_ref()
            .is_some_and(|it| it.info.flags & dynamic::DF_BIND_NOW != 0 || it.info.flags_1 & dynamic::DF_1_NOW != 0);
        let eager = file.dynrelas.iter().chain(file.pltrelocs.iter().filter(|_| binds_now));
        let folders = |lists: &[&str]| {
            let origin = origin.to_string_lossy();
            let entries = lists.iter().flat_map(|list| list.split(':'));
            entries.map(|it| it.replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin).into()).collect()
        };
        Ok(Elf {
            needed: file.libraries.iter().map(|&it| it.to_owned()).collect(),
            rpath: folders(&file.rpaths),
            runpath: folders(&file.runpaths),
            exports: file.dynsyms.iter().filter(|it| it.st_shndx != 0).filter_map(|it| name(&it)).collect(),
            imports: file.dynsyms.iter().filter(is_import).filter_map(|it| name(&it)).collect(),
            bound_at_load: eager.filter_map(|it| name(&file.dynsyms.get(it.r_sym).filter(is_import)?)).collect(),
        })
    }

    /// The name by which this file needs the library `stem`.
    pub fn needs(&self, stem: &str) -> Option<&str> {
        self.needed.iter().map(String::as_str).find(|name| family(Path::new(name)) == Some(stem))
    }
}

/// `libucs` for `libucs.so.0.0.0`.
pub fn family(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.split_once(".so").map(|(stem, _)| stem)
}

/// Whether it is an ELF file for another processor.
pub fn is_foreign(path: &Path) -> bool {
    contents(path).is_ok_and(|bytes| elf::Elf::parse_header(&bytes).is_ok_and(|it| it.e_machine != NATIVE.0))
}

pub fn contains_text(path: &Path, text: &str) -> bool {
    contents(path).is_ok_and(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
}

/// The UCX version that a caller of `ucp_init_version` was compiled against: the first two arguments of that call.
///
/// It decodes x86-64 only. On other processors, and in code of any other form, the version is unknown.
pub fn ucx_built_with(bytes: &[u8]) -> Option<Version> {
    const CALL_INDIRECT: [u8; 2] = [0xff, 0x15];
    const JUMP_INDIRECT: [u8; 2] = [0xff, 0x25];
    const CALL: u8 = 0xe8;
    const MOVE_TO_EDI: u8 = 0xbf;
    const MOVE_TO_ESI: u8 = 0xbe;

    let file = elf::Elf::parse(bytes).ok().filter(|file| file.header.e_machine == header::EM_X86_64)?;
    let names_init =
        |index| file.dynsyms.get(index).and_then(|it| file.dynstrtab.get_at(it.st_name)) == Some("ucp_init_version");
    let slot = file.dynrelas.iter().chain(file.pltrelocs.iter()).find(|it| names_init(it.r_sym))?.r_offset;
    let segment = file.program_headers.iter().find(|it| it.p_type == program_header::PT_LOAD && it.is_executable())?;
    let code = bytes.get(segment.file_range())?;
    // The address that the 32-bit relative operand at `at` refers to.
    let target = |at: usize| {
        let operand = i32::from_le_bytes(*code.get(at..)?.first_chunk()?);
        Some(segment.p_vaddr.wrapping_add(at as u64 + 4).wrapping_add_signed(operand.into()))
    };
    let goes_through_slot = |at: usize, opcode: [u8; 2]| {
        code.get(at..).is_some_and(|it| it.starts_with(&opcode)) && target(at + 2) == Some(slot)
    };
    let calls_stub = |at: usize| {
        let stub = target(at + 1).and_then(|it| usize::try_from(it.checked_sub(segment.p_vaddr)?).ok());
        // A stub may open with `endbr64` and a `bnd` prefix.
        stub.is_some_and(|stub| {
            stub < code.len() && [0, 4, 5].iter().any(|skip| goes_through_slot(stub + skip, JUMP_INDIRECT))
        })
    };
    let mut calls =
        (0..code.len()).filter(|&at| goes_through_slot(at, CALL_INDIRECT) || (code[at] == CALL && calls_stub(at)));
    calls.find_map(|call| {
        let constant = |opcode| {
            let mut earlier = code[call.saturating_sub(96)..call].windows(5).rev();
            earlier.find(|it| it[0] == opcode && it[2..] == [0, 0, 0]).map(|it| u32::from(it[1]))
        };
        Some(Version(constant(MOVE_TO_EDI).filter(|major| (1..4).contains(major))?, constant(MOVE_TO_ESI)?, 0))
    })
}
