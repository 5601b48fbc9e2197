//! The layout of one buffer, and how it is filled before a collective.

use std::ops::Range;

use super::pattern::{BEST_COPY_BYTES, Pattern, Stream};
use super::plan::{Block, Content, Region};

/// Bytes of filler before and after each buffer.
pub const GUARD: usize = 1024;
/// Of a longer gap only the ends are touched, so that it costs no memory.
const LONGEST_PAINTED_GAP: usize = 1 << 20;

/// The bytes of one buffer, guards included.
pub struct Image {
    region: Region,
    pub(super) rank: u32,
    is_source: bool,
    rear_guard: usize,
    /// Stretches of data that are further views of earlier pages, and so need no filling or checking of their own.
    pub echoes: Vec<Range<usize>>,
}

pub(super) enum Run<'a> {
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
    pub(super) fn filler(&self) -> u8 {
        0xa5 ^ (self.rank << 1 | u32::from(self.is_source)) as u8
    }

    /// The parts of a source that are plain stretches of a stream.
    pub fn periodic_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let spans = self.region.before.iter().filter(|_| self.is_source && self.region.shape.is_dense());
        spans.map(|(block, _)| self.address(block.at, 0)..self.address(block.at + block.count, 0))
    }

    pub(super) fn address(&self, element: u64, piece: usize) -> usize {
        let shape = &self.region.shape;
        (GUARD + element as usize * shape.extent).wrapping_add_signed(shape.pieces[piece].at)
    }

    /// Visits the buffer in address order, until `visit` finds something.
    pub(super) fn walk<T>(
        &self,
        spans: &[(Block, Content)],
        pattern: &Pattern,
        mut visit: impl FnMut(Range<usize>, Run) -> Option<T>,
    ) -> Option<T> {
        let shape = &self.region.shape;
        let (size, mut reached) = (shape.element.size(), 0);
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
                    let offset = element as usize * size + piece.packed;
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
        // A type with holes would otherwise be poisoned a few bytes at a time.
        let is_wiped = self.len() <= LONGEST_PAINTED_GAP && !(with_data && self.region.shape.is_dense());
        if is_wiped {
            memory[..self.len()].fill(self.filler());
            if !with_data {
                return;
            }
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
                _ if is_wiped => {}
                _ => memory[range].fill(self.filler()),
            }
            None::<()>
        });
    }
}
