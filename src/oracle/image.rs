//! Fills a buffer before a collective, and checks every byte of it afterwards.

use std::ops::Range;

use super::pattern::{BEST_COPY_BYTES, Pattern, Stream};
use super::plan::{Block, Content, Region};
use super::scalar::show;
use crate::case::{Failure, FailureKind};

/// Bytes of filler before and after each buffer.
pub const GUARD: usize = 1024;
/// Of a longer gap only the ends are touched, so that it costs no memory.
const LONGEST_PAINTED_GAP: usize = 1 << 20;

/// The bytes of one buffer, guards included.
pub struct Image {
    region: Region,
    rank: u32,
    is_source: bool,
    rear_guard: usize,
    /// Stretches of data that are further views of earlier pages, and so need no filling or checking of their own.
    pub echoes: Vec<Range<usize>>,
}

enum Run<'a> {
    Filler,
    /// Bytes of a stream, from this offset.
    Data(&'a Stream, usize),
}

impl Region {
    pub fn bytes(&self) -> u64 {
        self.elements.saturating_mul(self.shape.extent as u64)
    }

    /// Bytes that are really touched, which leaves out the vast gaps of sparse cases.
    pub fn touched_bytes(&self) -> u64 {
        let per_element = self.shape.extent.min(8192) as u64;
        self.after.iter().map(|(block, _)| block.count * per_element).sum()
    }
}

impl Image {
    pub fn new(region: Region, rank: u32, is_source: bool) -> Self {
        Image { region, rank, is_source, rear_guard: GUARD, echoes: Vec::new() }
    }

    /// For a buffer that ends at an unmapped page.
    pub fn without_rear_guard(self) -> Self {
        let overhang = self.region.shape.pieces.first().map_or(0, |piece| piece.at.max(0) as usize);
        Image { rear_guard: overhang, ..self }
    }

    pub fn region(&self) -> &Region {
        &self.region
    }

    pub fn is_source(&self) -> bool {
        self.is_source
    }

    pub fn len(&self) -> usize {
        GUARD + self.region.bytes() as usize + self.rear_guard
    }

    /// Differs between ranks and between source and destination, so that filler copied from elsewhere shows.
    fn filler(&self) -> u8 {
        0xa5 ^ (self.rank << 1 | u32::from(self.is_source)) as u8
    }

    /// The parts of a source that are plain stretches of a stream.
    pub fn periodic_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let spans = self.region.before.iter().filter(|_| self.is_source && self.region.shape.is_dense());
        spans.map(|(block, _)| self.address(block.at, 0)..self.address(block.at + block.count, 0))
    }

    fn address(&self, element: u64, piece: usize) -> usize {
        let shape = &self.region.shape;
        (GUARD + element as usize * shape.extent).wrapping_add_signed(shape.pieces[piece].at)
    }

    /// Visits the buffer in address order, until `visit` finds something.
    fn walk<T>(
        &self,
        spans: &[(Block, Content)],
        pattern: &Pattern,
        mut visit: impl FnMut(Range<usize>, Run) -> Option<T>,
    ) -> Option<T> {
        let shape = &self.region.shape;
        let mut reached = 0;
        let mut step = |range: Range<usize>, run: Option<Run>| {
            let gap = std::mem::replace(&mut reached, range.end)..range.start;
            let found = match gap.len() {
                0 => None,
                1..=LONGEST_PAINTED_GAP => visit(gap, Run::Filler),
                _ => visit(gap.start..gap.start + GUARD, Run::Filler)
                    .or_else(|| visit(gap.end - GUARD..gap.end, Run::Filler)),
            };
            let echo = self.echoes.iter().find(|echo| range.contains(&echo.start));
            found.or_else(|| match (run?, echo) {
                (Run::Data(stream, offset), Some(echo)) => visit(range.start..echo.start, Run::Data(stream, offset))
                    .or_else(|| visit(echo.end..range.end, Run::Data(stream, offset + echo.end - range.start))),
                (run, _) => visit(range, run),
            })
        };
        for &(block, content) in spans {
            let stream = match content {
                Content::Stream { source, first } => Some(pattern.stream(source, first)),
                Content::Unspecified => None,
            };
            let (elements, repeats) = if shape.is_dense() { (1, block.count as usize) } else { (block.count, 1) };
            for element in 0..elements {
                for (index, piece) in shape.pieces.iter().enumerate() {
                    let start = self.address(block.at + element, index);
                    let offset = element as usize * shape.element.size() + piece.packed;
                    let run = stream.as_ref().map(|stream| Run::Data(stream, offset));
                    if let Some(found) = step(start..start + piece.len * repeats, run) {
                        return Some(found);
                    }
                }
            }
        }
        step(self.len()..self.len(), None)
    }

    /// Writes the input, and poisons everything else.
    pub fn fill(&self, memory: &mut [u8], pattern: &Pattern) {
        // The result's place is painted too: a long one would otherwise count as a gap.
        if !self.is_source {
            self.paint(memory, &self.region.after, pattern, false);
        }
        if self.is_source || !self.region.before.is_empty() {
            self.paint(memory, &self.region.before, pattern, true);
        }
    }

    /// Writes the right result, as a sound library would.
    #[cfg(test)]
    pub fn complete(&self, memory: &mut [u8], pattern: &Pattern) {
        self.paint(memory, &self.region.after, pattern, true);
    }

    fn paint(&self, memory: &mut [u8], spans: &[(Block, Content)], pattern: &Pattern, with_data: bool) {
        let overwritten =
            !with_data && self.region.before.iter().map(|(block, _)| block.count).sum::<u64>() == self.region.elements;
        if overwritten && self.region.elements > 0 {
            return;
        }
        self.walk(spans, pattern, |range, run| {
            match run {
                Run::Data(stream, offset) if with_data => {
                    let (out, mut done) = (&mut memory[range], 0);
                    while done < out.len() {
                        let chunk = stream.chunk(offset + done, BEST_COPY_BYTES.min(out.len() - done));
                        out[done..done + chunk.len()].copy_from_slice(chunk);
                        done += chunk.len();
                    }
                }
                _ => memory[range].fill(self.filler()),
            }
            None::<()>
        });
    }

    /// Checks the buffer after the collective. Wrong data is named before stray writes, as it tells more.
    pub fn check(&self, memory: &[u8], pattern: &Pattern) -> Result<(), Failure> {
        let mut stray = None;
        let wrong = self.walk(&self.region.after, pattern, |range, run| match run {
            Run::Filler => {
                stray = stray
                    .or_else(|| first_other_byte(&memory[range.clone()], self.filler()).map(|at| range.start + at));
                None
            }
            Run::Data(stream, offset) => self.first_wrong_element(memory, range, stream, offset, pattern),
        });
        match (wrong, stray) {
            (Some(failure), _) => Err(failure),
            (None, Some(at)) => Err(self.stray_write(memory, at)),
            (None, None) => Ok(()),
        }
    }

    fn first_wrong_element(
        &self,
        memory: &[u8],
        range: Range<usize>,
        stream: &Stream,
        offset: usize,
        pattern: &Pattern,
    ) -> Option<Failure> {
        let element = pattern.reduction.element;
        let size = if element.is_derived() { 4 } else { element.size() };
        let mut at = range.start;
        while at < range.end {
            let expected = stream.chunk(offset + at - range.start, range.end - at);
            let actual = &memory[at..at + expected.len()];
            if actual != expected {
                let right = |(actual, expected): (&[u8], &[u8])| {
                    actual == expected || (!self.is_source && pattern.reduction.accepts(actual, expected))
                };
                if let Some(index) = actual.chunks(size).zip(expected.chunks(size)).position(|pair| !right(pair)) {
                    return Some(self.wrong_element(
                        memory,
                        at + index * size,
                        &expected[index * size..],
                        size,
                        pattern,
                    ));
                }
            }
            at += expected.len();
        }
        None
    }

    fn wrong_element(&self, memory: &[u8], at: usize, expected: &[u8], size: usize, pattern: &Pattern) -> Failure {
        let element = pattern.reduction.element;
        let index = (at - self.address(0, 0)) / self.region.shape.extent;
        let actual = &memory[at..at + size];
        let values =
            format!("element {index} is {}, expected {}", show(element, actual), show(element, &expected[..size]));
        if self.is_source {
            return FailureKind::OutOfBounds.because(format!("the source was changed on rank {}: {values}", self.rank));
        }
        let mut message = format!("wrong result on rank {}: {values}", self.rank);
        if actual.iter().all(|&byte| byte == self.filler()) {
            message += "\nthe element was never written";
        }
        let needle = &expected[..expected.len().min(size.max(8))];
        // Short or plain values turn up by chance, and the stream itself repeats.
        let is_telling = needle.len() >= 4 && needle[1..] != needle[..needle.len() - 1];
        let searched = if is_telling && memory.len() <= 2 * GUARD + pattern.period_bytes() { memory } else { &[] };
        if let Some(found) = searched.windows(needle.len()).position(|window| window == needle) {
            message += &format!("\nthe expected bytes are at byte offset {}", found as isize - GUARD as isize);
        }
        FailureKind::WrongResult.because(message)
    }

    fn stray_write(&self, memory: &[u8], at: usize) -> Failure {
        let offset = at as isize - GUARD as isize;
        let place = match at {
            _ if at < self.address(0, 0) => "before the start of",
            _ if at >= self.address(self.region.elements, 0) => "past the end of",
            _ => "in a gap of",
        };
        let buffer = if self.is_source { "source" } else { "destination" };
        FailureKind::OutOfBounds.because(format!(
            "rank {} has a write {place} its {buffer}: the byte at offset {offset} is {:#04x}, expected {:#04x}",
            self.rank,
            memory[at],
            self.filler()
        ))
    }
}

fn first_other_byte(bytes: &[u8], filler: u8) -> Option<usize> {
    // Comparing the bytes with themselves, shifted by one, runs at the speed of `memcmp`.
    let uniform = bytes.first().is_none_or(|&first| first == filler && bytes[1..] == bytes[..bytes.len() - 1]);
    if uniform { None } else { bytes.iter().position(|&byte| byte != filler) }
}
