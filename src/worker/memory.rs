//! Buffers in each kind of memory, filled and checked by the oracle.

use std::cell::RefCell;

use super::mapping::{Backing, Mapping};
use crate::backend::Address;
use crate::backend::cuda::{Gpu, GpuBuffer};
use crate::case::{Halt, Memory, Step};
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

pub struct Buffer<'a> {
    pool: &'a Pool,
    image: Image,
    memory: Memory,
    /// Always there, until the buffer is dropped. For GPU memory it holds the copy that is filled and checked.
    storage: Option<Storage>,
    start: *mut u8,
    device: Option<GpuBuffer>,
}

fn cannot(memory: Memory) -> impl Fn(nix::Error) -> Halt {
    move |error| Halt::Skip(format!("cannot get {memory} memory: {}", error.desc()))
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
        .map_err(cannot(memory))?;
        let start = match &mut storage {
            Storage::Heap(words) => words.as_mut_ptr().cast(),
            Storage::Own(mapping) if memory == Memory::PageEnd => mapping.start().wrapping_add(mapping.len() - len),
            Storage::Pooled(mapping) | Storage::Own(mapping) => mapping.start().wrapping_add(skew),
        };
        if let (Storage::Own(mapping), Memory::Host) = (&storage, memory) {
            let mirrored = image.periodic_ranges().map(|range| mapping.mirror(range, pattern.period_bytes()));
            image.echoes = mirrored.filter_map(Result::transpose).collect::<Result<_, _>>().map_err(cannot(memory))?;
        }
        let device = memory.needs_gpu().then(|| Gpu::current()?.allocate(memory, len)).transpose()?;
        Ok(Buffer { pool, image, memory, storage: Some(storage), start, device })
    }

    pub fn address(&self) -> Address<'_> {
        let start = self.device.as_ref().map_or(self.start.cast(), |device| device.pointer);
        // SAFETY: the bytes live as long as `self`, which borrows them only within `with_bytes`.
        unsafe { Address::new(start.wrapping_byte_add(GUARD), self.image.region().bytes() as usize, self.memory) }
    }

    fn with_bytes<T>(&self, work: impl FnOnce(&mut [u8]) -> T) -> T {
        // SAFETY: the storage holds the image's length from `start`. Scenarios fill and check only while no operation
        // on the buffer is running, and never from within `work`.
        work(unsafe { std::slice::from_raw_parts_mut(self.start, self.image.len()) })
    }

    fn set_writable(&self, writable: bool) -> Step {
        match &self.storage {
            Some(Storage::Own(mapping)) if self.memory == Memory::ReadOnly => {
                mapping.protect(writable).map_err(cannot(self.memory))
            }
            _ => Ok(()),
        }
    }

    pub fn fill(&self, pattern: &Pattern) -> Step {
        self.set_writable(true)?;
        self.with_bytes(|bytes| {
            self.image.fill(bytes, pattern);
            self.device.as_ref().map_or(Ok(()), |device| device.upload(bytes))
        })?;
        self.set_writable(false)
    }

    pub fn check(&self, pattern: &Pattern) -> Step {
        self.with_bytes(|bytes| {
            self.device.as_ref().map_or(Ok(()), |device| device.download(bytes))?;
            Ok(self.image.check(bytes, pattern)?)
        })
    }

    /// A copy of up to `limit` bytes, as of the last check.
    pub fn contents(&self, limit: usize) -> Vec<u8> {
        self.with_bytes(|bytes| bytes[GUARD..][..limit.min(self.image.region().bytes() as usize)].to_vec())
    }
}

impl Drop for Buffer<'_> {
    fn drop(&mut self) {
        if let Some(Storage::Pooled(mapping)) = self.storage.take() {
            self.pool.0.borrow_mut().push(mapping);
        }
    }
}
