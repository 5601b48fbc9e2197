//! Compares every byte of a buffer with what the collective must have left there.

use std::ops::Range;

use super::image::{GUARD, Image, Run};
use super::pattern::{Pattern, Stream};
use super::scalar::show;
use crate::evidence::{GuardHit, Mismatch, Observation, Place};

/// Elements that are compared at once, where a stretch is not the same bit for bit.
const GROUP: usize = 16;

impl Image {
    /// The first wrong element and the first stray write. Neither hides the other, since a list may excuse only one.
    pub fn check(&self, memory: &[u8], pattern: &Pattern, round: u32) -> Vec<Observation> {
        let (mut wrong, mut stray) = (None, None);
        self.walk(&self.region().after, pattern, |range, run| {
            match run {
                Run::Filler if stray.is_none() => {
                    stray = first_other_byte(&memory[range.clone()], self.filler()).map(|at| range.start + at)
                }
                Run::Data(stream, offset) if wrong.is_none() => {
                    wrong = self.first_wrong_element(memory, range, stream, offset, pattern)
                }
                _ => {}
            }
            None::<()>
        });
        let changed = if self.is_source() { Observation::SourceChanged } else { Observation::Mismatch };
        let wrong = wrong.map(|mismatch| changed(Box::new(Mismatch { round, ..mismatch })));
        wrong.into_iter().chain(stray.map(|at| self.guard_hit(memory, at, round))).collect()
    }

    fn first_wrong_element(
        &self,
        memory: &[u8],
        range: Range<usize>,
        stream: &Stream,
        offset: usize,
        pattern: &Pattern,
    ) -> Option<Mismatch> {
        let mut at = range.start;
        while at < range.end {
            let expected = stream.chunk(offset + at - range.start, range.end - at);
            let actual = &memory[at..at + expected.len()];
            if actual != expected {
                let element = pattern.reduction.element;
                let size = if element.is_derived() { 4 } else { element.size() };
                let accepts =
                    |actual: &[u8], expected: &[u8]| !self.is_source() && pattern.reduction.accepts(actual, expected);
                if let Some(index) = first_refused(actual, expected, size, accepts) {
                    return Some(self.mismatch(memory, at + index * size, &expected[index * size..], size, pattern));
                }
            }
            at += expected.len();
        }
        None
    }

    fn mismatch(&self, memory: &[u8], at: usize, expected: &[u8], size: usize, pattern: &Pattern) -> Mismatch {
        let (element, actual) = (pattern.reduction.element, &memory[at..at + size]);
        let needle = &expected[..expected.len().min(size.max(8))];
        // Short or plain values turn up by chance, and the stream itself repeats.
        let is_telling = needle.len() >= 4 && needle[1..] != needle[..needle.len() - 1];
        let searched = if is_telling && memory.len() <= 2 * GUARD + pattern.period_bytes() { memory } else { &[] };
        Mismatch {
            team_rank: self.rank,
            round: 0,
            element: ((at - self.address(0, 0)) / self.region().shape.extent) as u64,
            offset: from_start(at),
            actual: show(element, actual),
            expected: show(element, &expected[..size]),
            unwritten: actual.iter().all(|&byte| byte == self.filler()),
            expected_at: searched.windows(needle.len()).position(|window| window == needle).map(from_start),
        }
    }

    fn guard_hit(&self, memory: &[u8], at: usize, round: u32) -> Observation {
        let place = match at {
            _ if at < self.address(0, 0) => Place::Before,
            _ if at >= self.address(self.region().elements, 0) => Place::After,
            _ => Place::Gap,
        };
        Observation::GuardHit(GuardHit {
            team_rank: self.rank,
            round,
            in_source: self.is_source(),
            place,
            offset: from_start(at),
            actual: memory[at],
            expected: self.filler(),
        })
    }
}

fn from_start(at: usize) -> i64 {
    at as i64 - GUARD as i64
}

/// The index of the first element that differs and that `accepts` refuses. Equal groups are passed over at once, so
/// that a few harmless differences, such as a zero's sign, do not send every element the slow way.
fn first_refused(actual: &[u8], expected: &[u8], size: usize, accepts: impl Fn(&[u8], &[u8]) -> bool) -> Option<usize> {
    let is_wrong = |(actual, expected): (&[u8], &[u8])| actual != expected && !accepts(actual, expected);
    let groups = actual.chunks(GROUP * size).zip(expected.chunks(GROUP * size)).enumerate();
    groups.filter(|(_, (actual, expected))| actual != expected).find_map(|(group, (actual, expected))| {
        let within = actual.chunks(size).zip(expected.chunks(size)).position(is_wrong)?;
        Some(GROUP * group + within)
    })
}

fn first_other_byte(bytes: &[u8], filler: u8) -> Option<usize> {
    // Comparing the bytes with themselves, shifted by one, runs at the speed of `memcmp`. A type's holes are too short for that.
    let is_uniform = bytes.len() > 16 && bytes[0] == filler && bytes[1..] == bytes[..bytes.len() - 1];
    if is_uniform { None } else { bytes.iter().position(|&byte| byte != filler) }
}

#[cfg(test)]
#[path = "check_tests.rs"]
mod tests;
