//! Mapped memory with an unmapped page at each end, so that a wild write crashes in the case that makes it.

use std::ffi::c_void;
use std::fs::File;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::ptr::NonNull;

use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::mman::{MapFlags, MmapAdvise, ProtFlags, madvise, mmap, mmap_anonymous, mprotect, munmap};

use crate::stack::host::page_size;

const READ_WRITE: ProtFlags = ProtFlags::PROT_READ.union(ProtFlags::PROT_WRITE);
/// The start is aligned to this, so that huge pages can back all of it.
const HUGE_PAGE: usize = 2 << 20;
/// Times the data's period, this is the size of the file behind a mirror. It is a multiple of every page size.
const MIRROR_UNIT: usize = 64 << 10;
const GROWTH: usize = 16;

pub enum Backing {
    Private,
    Huge,
    Shared,
    File(File),
}

pub struct Mapping {
    reserved: NonNull<c_void>,
    reserved_len: usize,
    start: NonNull<c_void>,
    len: usize,
}

impl Mapping {
    fn reserve(len: usize) -> nix::Result<Self> {
        let len = len.max(1).next_multiple_of(page_size());
        let reserved_len = len + HUGE_PAGE + 2 * page_size();
        let lazy = MapFlags::MAP_PRIVATE | MapFlags::MAP_NORESERVE;
        // SAFETY: a fresh mapping, in which the aligned start leaves a page on each side.
        unsafe {
            let reserved =
                mmap_anonymous(None, NonZeroUsize::MIN.saturating_add(reserved_len - 1), ProtFlags::PROT_NONE, lazy)?;
            let skipped = (reserved.addr().get() + page_size()).next_multiple_of(HUGE_PAGE) - reserved.addr().get();
            Ok(Mapping { reserved, reserved_len, start: reserved.byte_add(skipped), len })
        }
    }

    /// Untouched pages cost no memory.
    pub fn new(len: usize, backing: Backing) -> nix::Result<Self> {
        let mapping = Mapping::reserve(len)?;
        let len = mapping.len;
        match backing {
            Backing::Private => mapping.protect(true)?,
            Backing::Huge => {
                mapping.protect(true)?;
                mapping.advise(0..len, MmapAdvise::MADV_HUGEPAGE);
            }
            Backing::Shared => mapping.overlay(0..len, &sized(memory_file()?, len)?, MapFlags::empty())?,
            Backing::File(file) => mapping.overlay(0..len, &sized(file, len)?, MapFlags::empty())?,
        }
        Ok(mapping)
    }

    /// Huge pages, with address space behind them to grow into.
    pub fn growable(len: usize) -> nix::Result<Self> {
        let mut mapping = Mapping::reserve(len.saturating_mul(GROWTH))?;
        mapping.advise(0..mapping.len, MmapAdvise::MADV_HUGEPAGE);
        mapping.len = 0;
        mapping.resize(len).map(|()| mapping)
    }

    /// Keeps the pages that stay, which spares touching them afresh, and frees the others.
    pub fn resize(&mut self, len: usize) -> nix::Result<()> {
        let len = len.next_multiple_of(HUGE_PAGE);
        if len + HUGE_PAGE + 2 * page_size() > self.reserved_len {
            return Err(nix::Error::ENOMEM);
        }
        if len < self.len {
            self.advise(len..self.len, MmapAdvise::MADV_DONTNEED);
            // SAFETY: the range is this mapping's own, and nothing refers to a mapping that is borrowed mutably.
            unsafe { mprotect(self.start.byte_add(len), self.len - len, ProtFlags::PROT_NONE)? };
        }
        self.len = len;
        self.protect(true)
    }

    fn advise(&self, range: Range<usize>, advice: MmapAdvise) {
        // SAFETY: the range is this mapping's own. A kernel without huge pages refuses that advice, which is fine.
        let _ = unsafe { madvise(self.start.byte_add(range.start), range.len(), advice) };
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr().cast()
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn protect(&self, writable: bool) -> nix::Result<()> {
        // SAFETY: the range is this mapping's own.
        unsafe { mprotect(self.start, self.len, if writable { READ_WRITE } else { ProtFlags::PROT_READ }) }
    }

    fn overlay(&self, range: Range<usize>, file: &File, flags: MapFlags) -> nix::Result<()> {
        let Some(len) = NonZeroUsize::new(range.len()) else { return Ok(()) };
        let flags = flags | MapFlags::MAP_SHARED | MapFlags::MAP_FIXED;
        // SAFETY: the callers' ranges lie within this mapping, to which nothing refers yet.
        unsafe { mmap(self.start.addr().checked_add(range.start), len, READ_WRITE, flags, file, 0) }.map(drop)
    }

    /// Maps one small file over and over across the whole pages of `range`, whose data repeats every `period` bytes.
    ///
    /// That is exact for a source. It would be unsound for a destination, which libraries use as scratch space.
    /// Returns the part that shows the file again.
    pub fn mirror(&self, range: Range<usize>, period: usize) -> nix::Result<Option<Range<usize>>> {
        let size = MIRROR_UNIT * (period >> period.trailing_zeros());
        let (start, end) = (range.start.next_multiple_of(HUGE_PAGE), range.end.min(self.len) / HUGE_PAGE * HUGE_PAGE);
        if end < start + 2 * size {
            return Ok(None);
        }
        let file = sized(memory_file()?, size)?;
        (start..end)
            .step_by(size)
            .try_for_each(|at| self.overlay(at..end.min(at + size), &file, MapFlags::MAP_POPULATE))?;
        Ok(Some(start + size..end))
    }
}

fn memory_file() -> nix::Result<File> {
    memfd_create(c"collcheck-buffer", MFdFlags::MFD_CLOEXEC).map(File::from)
}

/// Reserves the blocks, so that a full disk is an error here and no SIGBUS later.
fn sized(file: File, len: usize) -> nix::Result<File> {
    nix::fcntl::posix_fallocate(&file, 0, len as i64).map(|()| file)
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is this mapping's own, and buffers that point into it own it.
        let _ = unsafe { munmap(self.reserved, self.reserved_len) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(mapping: &mut Mapping) -> &mut [u8] {
        // SAFETY: the mapping is readable and writable over its length.
        unsafe { std::slice::from_raw_parts_mut(mapping.start(), mapping.len()) }
    }

    #[test]
    fn resizing_keeps_the_pages_that_stay_and_frees_the_others() {
        let mut mapping = Mapping::growable(2 * HUGE_PAGE).unwrap();
        bytes(&mut mapping).fill(7);
        mapping.resize(HUGE_PAGE).unwrap();
        mapping.resize(3 * HUGE_PAGE).unwrap();
        assert_eq!([0, 1, 2].map(|page| bytes(&mut mapping)[page * HUGE_PAGE]), [7, 0, 0]);
        assert!(mapping.resize(2 * HUGE_PAGE * GROWTH + 1).is_err());
    }

    #[test]
    fn the_echo_of_a_mirror_follows_from_what_is_written_outside_it() {
        let (mut mapping, period) = (Mapping::new(5 * HUGE_PAGE + 99, Backing::Private).unwrap(), 3);
        let echo = mapping.mirror(1..mapping.len(), period).unwrap().unwrap();
        let memory = bytes(&mut mapping);
        (0..echo.start).chain(echo.end..memory.len()).for_each(|at| memory[at] = (at % period) as u8);
        assert!(
            echo.len() > 3 * HUGE_PAGE && memory.iter().enumerate().all(|(at, &it)| usize::from(it) == at % period)
        );
    }
}
