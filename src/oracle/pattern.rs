//! Endless streams of data, one for each rank and one for each reduction.
//!
//! A stream repeats with a prime period, so filling is `memcpy` and checking is `memcmp` against one tile. No power of
//! two is a multiple of the period, so an offset that wrapped at 31 or 32 bits always shows. Each case and each round
//! enters the streams at another phase.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::inputs::Reduction;
use super::plan::Source;
use super::scalar::{Scalar, encode};
use crate::case::Params;

const PERIODS: [u64; 3] = [509, 521, 523];
const CACHE_BYTES: usize = 8 << 20;
/// A tile stays in the first-level cache. glibc copies more than this with `rep movsb`, which is slow on some AMD cores.
pub(super) const BEST_COPY_BYTES: usize = 2 << 10;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TileKey {
    reduction: Reduction,
    period: u64,
    source: Source,
}

/// The tiles of one seed, kept between cases.
pub struct Tiles {
    seed: u64,
    cache: RefCell<HashMap<TileKey, Rc<[u8]>>>,
    bytes: Cell<usize>,
}

impl Tiles {
    pub fn new(seed: u64) -> Self {
        Tiles { seed, cache: RefCell::default(), bytes: Cell::new(0) }
    }

    fn get(&self, key: TileKey) -> Rc<[u8]> {
        let mut cache = self.cache.borrow_mut();
        if self.bytes.get() > CACHE_BYTES {
            cache.clear();
            self.bytes.set(0);
        }
        let tile = cache.entry(key).or_insert_with(|| {
            let tile = self.compute(key);
            self.bytes.set(self.bytes.get() + tile.len());
            tile.into()
        });
        Rc::clone(tile)
    }

    fn compute(&self, TileKey { reduction, period, source }: TileKey) -> Vec<u8> {
        let size = reduction.element.size();
        let mut tile = vec![0; period as usize * size];
        for (index, out) in (0..).zip(tile.chunks_mut(size)) {
            let scalar = match source {
                Source::Rank(rank) => reduction.input(self.seed, rank, index),
                Source::Reduced(first, end) => reduction.result(self.seed, first..end, index),
            };
            encode(reduction.element, scalar, out);
        }
        tile.repeat((BEST_COPY_BYTES / tile.len()).max(1))
    }
}

/// The data of one case.
#[derive(Clone, Copy)]
pub struct Pattern<'a> {
    tiles: &'a Tiles,
    pub(super) reduction: Reduction,
    period: u64,
    phase: u64,
}

impl<'a> Pattern<'a> {
    pub fn new(tiles: &'a Tiles, params: &Params, salt: u64) -> Self {
        // Blocks whose length is a multiple of the period would all look alike.
        let period = PERIODS.into_iter().find(|&period| !params.count.is_multiple_of(period)).unwrap_or(PERIODS[0]);
        Pattern { tiles, reduction: Reduction::of(params), period, phase: salt % period }
    }

    /// The same streams with fresh data at every position.
    pub fn round(self, round: u32) -> Self {
        self.shifted(97 * round)
    }

    pub fn shifted(self, elements: u32) -> Self {
        Pattern { phase: (self.phase + u64::from(elements)) % self.period, ..self }
    }

    /// Bytes after which every stream repeats.
    pub fn period_bytes(&self) -> usize {
        self.period as usize * self.reduction.element.size()
    }

    /// Element `index` of what `rank` contributes.
    pub fn input(&self, rank: u32, index: u64) -> Scalar {
        self.reduction.input(self.tiles.seed, rank, (index + self.phase) % self.period)
    }

    /// A reader at element `first` of a stream.
    pub(super) fn stream(&self, source: Source, first: u64) -> Stream {
        let tile = self.tiles.get(TileKey { reduction: self.reduction, period: self.period, source });
        Stream { tile, start: ((first + self.phase) % self.period) as usize * self.reduction.element.size() }
    }
}

pub(super) struct Stream {
    tile: Rc<[u8]>,
    start: usize,
}

impl Stream {
    /// The stream's bytes from `offset` to the end of the tile, and at most `limit`.
    pub fn chunk(&self, offset: usize, limit: usize) -> &[u8] {
        let rest = &self.tile[(self.start + offset) % self.tile.len()..];
        &rest[..rest.len().min(limit)]
    }
}
