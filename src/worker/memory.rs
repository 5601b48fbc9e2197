//! Buffers in each kind of memory, filled and checked by the oracle.

use std::cell::{RefCell, RefMut};
use std::sync::atomic::AtomicU64;

use super::mapping::{Backing, Mapping};
use crate::backend::Address;
use crate::backend::cuda::{Gpu, GpuBuffer};
use crate::case::Memory;
use crate::evidence::{Halt, Observation, Skip, Step};
use crate::oracle::{GUARD, Image, Pattern, Region};

/// Buffers above this size get huge pages, or a mirror if they are sources, and few of them are kept.
pub const BIG: usize = 64 << 20;
const KEPT_BYTES: usize = 32 << 20;

/// Host mappings from earlier cases. Touching fresh memory costs ten times as much as filling it.
#[derive(Default)]
pub struct Pool(RefCell<Vec<Mapping>>);

impl Pool {
    fn take(&self, len: usize) -> nix::Result<Mapping> {
        let mut free = self.0.borrow_mut();
        if len > BIG {
            let kept = free.iter().position(|it| it.len() > BIG).map(|index| free.swap_remove(index));
            let resized = kept.and_then(|mut mapping| mapping.resize(len).ok().map(|()| mapping));
            return resized.map_or_else(|| Mapping::growable(len), Ok);
        }
        let size = len.next_power_of_two().max(1 << 16);
        match free.iter().position(|it| it.len() == size) {
            Some(index) => Ok(free.swap_remove(index)),
            None => Mapping::new(size, Backing::Private),
        }
    }

    /// Frees what the running case has not taken, so that it does not count against that case's memory.
    pub fn trim(&self) {
        let mut kept = 0;
        self.0.borrow_mut().retain(|mapping| {
            kept += if mapping.len() > KEPT_BYTES { 0 } else { mapping.len() };
            mapping.len().max(kept) <= KEPT_BYTES
        });
    }
}

enum Storage {
    Pooled(Mapping),
    Own(Mapping),
    Heap(Vec<u128>),
}

/// The right to touch a buffer's bytes from Rust. There is one for each buffer.
pub struct Contents {
    start: *mut u8,
    len: usize,
}

impl Contents {
    fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the buffer's storage holds `len` bytes from `start`, and `Buffer::lend` keeps this borrowed for as
        // long as a library works on them.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }
}

pub struct Buffer<'a> {
    pool: &'a Pool,
    image: Image,
    memory: Memory,
    /// `None` for memory that a library has allocated. For GPU memory it holds the copy that is filled and checked.
    storage: Option<Storage>,
    start: *mut u8,
    contents: RefCell<Contents>,
    device: Option<GpuBuffer>,
}

fn cannot(memory: Memory, error: nix::Error) -> Halt {
    let place = if memory == Memory::File { format!(" in {}", std::env::temp_dir().display()) } else { String::new() };
    Halt::Skip(Skip::Limit(format!("cannot get {memory} memory{place}: {}", error.desc())))
}

impl<'a> Buffer<'a> {
    pub fn new(pool: &'a Pool, image: Image, memory: Memory, pattern: &Pattern) -> Step<Self> {
        let mut image = if memory == Memory::PageEnd { image.without_rear_guard() } else { image };
        let region: &Region = image.region();
        let (len, sparse) = (image.len(), region.bytes() > 4 * region.touched_bytes() + BIG as u64);
        // The least alignment that the type allows.
        let skew =
            if memory == Memory::Misaligned { region.shape.element.size().next_power_of_two().min(16) } else { 0 };
        let own = |backing| Mapping::new(len + skew, backing).map(Storage::Own);
        let mut storage = match memory {
            Memory::Heap if len <= BIG => Ok(Storage::Heap(vec![0; len.div_ceil(16)])),
            Memory::Shared => own(Backing::Shared),
            Memory::File => {
                tempfile::tempfile().map_err(|_| nix::Error::last()).and_then(|file| own(Backing::File(file)))
            }
            Memory::Huge => own(Backing::Huge),
            Memory::ReadOnly | Memory::PageEnd => own(Backing::Private),
            _ if sparse || (len > BIG && image.is_source()) => own(Backing::Private),
            _ => pool.take(len + skew).map(Storage::Pooled),
        }
        .map_err(|error| cannot(memory, error))?;
        let start = match &mut storage {
            Storage::Heap(words) => words.as_mut_ptr().cast(),
            Storage::Own(mapping) if memory == Memory::PageEnd => mapping.start().wrapping_add(mapping.len() - len),
            Storage::Pooled(mapping) | Storage::Own(mapping) => mapping.start().wrapping_add(skew),
        };
        if let (Storage::Own(mapping), Memory::Host) = (&storage, memory) {
            let mirrored = image.periodic_ranges().map(|range| mapping.mirror(range, pattern.period_bytes()));
            image.echoes = mirrored
                .filter_map(Result::transpose)
                .collect::<Result<_, _>>()
                .map_err(|error| cannot(memory, error))?;
        }
        let device = memory.needs_gpu().then(|| Gpu::current()?.allocate(memory, len)).transpose()?;
        Ok(Buffer {
            pool,
            image,
            memory,
            storage: Some(storage),
            start,
            contents: RefCell::new(Contents { start, len }),
            device,
        })
    }

    /// # Safety
    /// The image's bytes at `start` are host memory that stays for as long as the buffer is used.
    pub unsafe fn in_place(pool: &'a Pool, image: Image, start: *mut u8) -> Self {
        let contents = RefCell::new(Contents { start, len: image.len() });
        Buffer { pool, image, memory: Memory::Host, storage: None, start, contents, device: None }
    }

    /// The first eight bytes, which other processes may change at any time.
    pub fn counter(&self) -> &AtomicU64 {
        // SAFETY: the place is aligned, and the guard behind a shorter buffer makes up the length.
        unsafe { AtomicU64::from_ptr(self.start.wrapping_add(GUARD).cast()) }
    }

    pub fn address(&self) -> Address<'_> {
        let start = self.device.as_ref().map_or(self.start.cast(), |device| device.pointer);
        // SAFETY: the bytes live as long as `self`, and Rust borrows them only through `contents`.
        unsafe { Address::new(start.wrapping_byte_add(GUARD), self.image.region().bytes() as usize) }
    }

    /// Keeps Rust away from the bytes until the loan is dropped. It is taken before a library starts on them.
    pub fn lend(&self) -> Step<RefMut<'_, Contents>> {
        let in_use = |_| Observation::Panic { text: "a buffer was touched while the library had it".into() }.into();
        self.contents.try_borrow_mut().map_err(in_use)
    }

    fn set_writable(&self, writable: bool) -> Step {
        match &self.storage {
            Some(Storage::Own(mapping)) if self.memory == Memory::ReadOnly => {
                mapping.protect(writable).map_err(|error| cannot(self.memory, error))
            }
            _ => Ok(()),
        }
    }

    pub fn fill(&self, pattern: &Pattern) -> Step {
        let mut contents = self.lend()?;
        self.set_writable(true)?;
        self.image.fill(contents.bytes(), pattern);
        self.device.as_ref().map_or(Ok(()), |device| device.upload(contents.bytes()))?;
        self.set_writable(false)
    }

    pub fn check(&self, pattern: &Pattern, round: u32) -> Step<Vec<Observation>> {
        let mut contents = self.lend()?;
        self.device.as_ref().map_or(Ok(()), |device| device.download(contents.bytes()))?;
        Ok(self.image.check(contents.bytes(), pattern, round))
    }

    /// A copy of up to `limit` bytes, as of the last check.
    pub fn copy(&self, limit: usize) -> Step<Vec<u8>> {
        Ok(self.lend()?.bytes()[GUARD..][..limit.min(self.image.region().bytes() as usize)].to_vec())
    }
}

impl Drop for Buffer<'_> {
    fn drop(&mut self) {
        if let Some(Storage::Pooled(mapping)) = self.storage.take() {
            self.pool.0.borrow_mut().push(mapping);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::{Api, Params};
    use crate::oracle::{Plan, Tiles};

    #[test]
    fn a_buffer_that_is_lent_cannot_be_touched() {
        let (pool, tiles, params) = (Pool::default(), Tiles::new(1), Params::DEFAULT);
        let (pattern, source) = (Pattern::new(&tiles, &params, 0), Plan::new(&params, Api::Ucc, 0).src.unwrap());
        let buffer = Buffer::new(&pool, Image::new(source, 0, true), Memory::Host, &pattern).unwrap();
        let loan = buffer.lend();
        assert!(buffer.fill(&pattern).is_err() && buffer.check(&pattern, 0).is_err() && buffer.copy(1).is_err());
        drop(loan);
        assert_eq!(buffer.fill(&pattern).and_then(|()| buffer.check(&pattern, 0)), Ok(vec![]));
    }
}
