//! What a library must leave as it found it: memory, descriptors and the floating-point environment.

use std::hint::black_box;

use crate::calls::{LEAST_LEAK, SPANS, WARM_SPANS};
use crate::evidence::Observation;

#[derive(Clone, Copy, Debug)]
struct Reading {
    bytes: u64,
    descriptors: u64,
}

#[derive(Default)]
pub struct Gauge(Vec<Reading>);

/// The address space, less what `malloc` holds for later use.
fn read() -> Option<Reading> {
    let own = procfs::process::Process::myself().ok()?;
    let (pages, descriptors) = (own.statm().ok()?.size, own.fd_count().ok()? as u64);
    // SAFETY: neither takes a pointer.
    let (page, unused) = unsafe { (libc::sysconf(libc::_SC_PAGESIZE), libc::mallinfo().fordblks) };
    Some(Reading { bytes: (pages * page as u64).saturating_sub((unused as u32).into()), descriptors })
}

/// Whether this round ends a span, from the last of the warm-up on.
pub fn is_due(round: u32, rounds: u32) -> bool {
    let span = (rounds / SPANS).max(1);
    (round + 1).is_multiple_of(span) && (round + 1) / span >= WARM_SPANS
}

impl Gauge {
    pub fn note(&mut self, rounds: u32) -> Option<Observation> {
        self.0.extend(read());
        (self.0.len() as u32 == SPANS - WARM_SPANS + 1).then(|| self.leak((rounds / SPANS).into()))?
    }

    /// A leak shows in every span.
    fn leak(&self, span: u64) -> Option<Observation> {
        let least =
            |of: fn(&Reading) -> u64| self.0.windows(2).map(|it| of(&it[1]).saturating_sub(of(&it[0])) / span).min();
        let (bytes, descriptors) = (least(|it| it.bytes)?, least(|it| it.descriptors)?);
        (bytes >= LEAST_LEAK || descriptors > 0).then_some(Observation::Leak { bytes, descriptors })
    }
}

/// Results that differ with the rounding mode, and where subnormal inputs or results become zero.
pub fn arithmetic() -> [u64; 5] {
    let (one, little) = (black_box(1.0f64), black_box(0.75 * f64::EPSILON));
    let tiny = [black_box(f64::MIN_POSITIVE) / black_box(4.0), black_box(f64::from_bits(8)) * black_box(1e300)];
    [one + little, -one - little, one + little / 2.0, tiny[0], tiny[1]].map(f64::to_bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(bytes: [u64; 7], descriptors: [u64; 7]) -> Option<Observation> {
        Gauge(bytes.into_iter().zip(descriptors).map(|(bytes, descriptors)| Reading { bytes, descriptors }).collect())
            .leak(10)
    }

    #[test]
    fn only_growth_that_goes_on_is_a_leak() {
        let steady = [0, 1, 2, 3, 4, 5, 6];
        assert_eq!(judge(steady.map(|it| it * 20480), [3; 7]), Some(Observation::Leak { bytes: 2048, descriptors: 0 }));
        assert_eq!(judge([9; 7], steady.map(|it| it * 10)), Some(Observation::Leak { bytes: 0, descriptors: 1 }));
        assert_eq!(judge([0, 1, 2, 3, 4, 4, 5].map(|it| it << 20), [3, 3, 9, 20, 20, 20, 40]), None);
    }
}
