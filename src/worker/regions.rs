//! The buffers and windows of a program of UCX, as regions that the oracle fills and checks.

use std::sync::atomic::Ordering::SeqCst;

use super::memory::Buffer;
use super::phase::Phase;
use super::trial::Bench;
use crate::backend::Address;
use crate::backend::ucp::{Context, Mapped};
use crate::case::{Element, Memory};
use crate::evidence::{Breach, Observation, Step};
use crate::oracle::{Block, Content, Image, Pattern, Region, Shape, Source};
use crate::program::ucp::{COUNTER_BYTES, FIRST_COUNT, GAP, Operation, Stretch, Window, Word};

pub struct Area<'w> {
    bench: &'w Bench,
    buffer: Buffer<'w>,
    mapped: Option<Mapped<'w>>,
    is_source: bool,
    /// What the counter of a window comes to.
    last_count: Option<u64>,
}

fn block((at, stretch): (u64, Stretch)) -> (Block, Content) {
    (Block { at, count: stretch.len }, Content::Stream { source: Source::Rank(stretch.origin), first: stretch.first })
}

fn region(elements: u64, before: Vec<(Block, Content)>, after: Vec<(Block, Content)>) -> Region {
    Region { shape: Shape::of(Element::Uint8, 0), elements, before, after }
}

impl<'w> Area<'w> {
    pub fn of_operation(bench: &'w Bench, context: &'w Context, it: &Operation, pattern: &Pattern) -> Step<Self> {
        let anything =
            || it.pieces().into_iter().rev().map(|(at, count)| (Block { at, count }, Content::Unspecified)).collect();
        let after: Vec<_> =
            it.data.as_ref().map_or_else(anything, |data| it.placed(data).into_iter().map(block).collect());
        let before = if it.is_source() { after.clone() } else { Vec::new() };
        let image = Image::new(region(it.room + GAP * (it.piece_count() - 1), before, after), it.rank, it.is_source());
        // A long series would use up the mappings that are kept between cases.
        let memory = if it.step.times > 1 { Memory::Heap } else { Memory::Host };
        Area::new(bench, context, image, memory, &it.step.words, it.has(Word::Registered), pattern)
    }

    pub fn of_window(
        bench: &'w Bench,
        context: &'w Context,
        rank: u32,
        window: &Window,
        words: &[Word],
        pattern: &Pattern,
    ) -> Step<Self> {
        let blocks = |data: &[Stretch]| {
            let placed = data.iter().scan(COUNTER_BYTES, |at, it| Some((std::mem::replace(at, *at + it.len), *it)));
            [(Block { at: 0, count: COUNTER_BYTES }, Content::Unspecified)]
                .into_iter()
                .chain(placed.map(block))
                .collect()
        };
        let first = [Stretch { len: window.len, origin: rank, first: 0 }];
        let image = Image::new(region(COUNTER_BYTES + window.len, blocks(&first), blocks(&window.data)), rank, false);
        let area = Area::new(bench, context, image, Memory::Host, words, true, pattern)?;
        area.buffer.counter().store(FIRST_COUNT, SeqCst);
        Ok(Area { last_count: Some(window.count), ..area })
    }

    fn new(
        bench: &'w Bench,
        context: &'w Context,
        image: Image,
        memory: Memory,
        words: &[Word],
        is_mapped: bool,
        pattern: &Pattern,
    ) -> Step<Self> {
        let is_source = image.is_source();
        let (buffer, mapped) = if words.contains(&Word::Allocated) {
            let (mapped, start) = context.allocate(image.len(), words)?;
            // SAFETY: the memory has the image's length, and `release` drops the buffer first.
            (unsafe { Buffer::in_place(&bench.pool, image, start) }, Some(mapped))
        } else {
            let buffer = Buffer::new(&bench.pool, image, memory, pattern)?;
            // SAFETY: `release` gives the mapping up first. Without that call the library does not run again.
            let mapped = is_mapped.then(|| unsafe { context.register(buffer.address(), words) }).transpose()?;
            (buffer, mapped)
        };
        buffer.fill(pattern)?;
        Ok(Area { bench, buffer, mapped, is_source, last_count: None })
    }

    pub fn address(&self) -> Address<'_> {
        self.buffer.address()
    }

    pub fn mapped(&self) -> Option<&Mapped<'w>> {
        self.mapped.as_ref()
    }

    /// What a peer needs to reach it.
    pub fn describe(&self) -> Step<Vec<u8>> {
        self.mapped.as_ref().map_or(Ok(Vec::new()), |it| it.describe(self.address()))
    }

    pub fn has_last_count(&self) -> bool {
        self.last_count.is_none_or(|last| self.buffer.counter().load(SeqCst) == last)
    }

    /// Tells the witness of whatever is wrong.
    pub fn check(&self, pattern: &Pattern, round: u32) -> Step {
        Phase::Check.enter();
        let wrong_count = self.last_count.filter(|_| !self.has_last_count()).map(|last| {
            let account = format!("left {:#x} in the counter, expected {last:#x}", self.buffer.counter().load(SeqCst));
            Observation::Breach(Breach::Promise { call: "ucp_atomic_op_nbx".into(), account })
        });
        self.buffer
            .check(pattern, round)?
            .into_iter()
            .chain(wrong_count)
            .for_each(|what| self.bench.witness.tell(what));
        Ok(())
    }

    /// A source is the caller's again once its send is complete, so a library that reads it later gets other data.
    pub fn spoil(&self, pattern: &Pattern) -> Step {
        if self.is_source { self.buffer.fill(&pattern.shifted(1)) } else { Ok(()) }
    }

    pub fn release(self) -> Step {
        self.mapped.map_or(Ok(()), Mapped::release)
    }
}
