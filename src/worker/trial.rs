//! The buffers of one call, which the oracle fills and checks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::memory::{Buffer, Pool};
use super::phase::Phase;
use super::witness::Witness;
use crate::backend::Address;
use crate::case::{Collective, Element, Params};
use crate::evidence::{Observation, Step};
use crate::oracle::{Image, Pattern, Plan, Region, Tiles, show};
use crate::protocol::Setup;

/// Long enough for the other ranks' messages to arrive before they are expected.
pub const LATENESS: Duration = Duration::from_millis(2);

/// Comes late while the library goes on running.
pub fn linger(progress: impl Fn()) {
    let began = Instant::now();
    while began.elapsed() < LATENESS {
        progress();
    }
}

/// What one thread keeps between cases.
pub struct Bench {
    tiles: Tiles,
    pub pool: Pool,
    pub witness: Arc<Witness>,
}

pub struct Trial<'b> {
    params: &'b Params,
    place: u32,
    pattern: Pattern<'b>,
    witness: &'b Witness,
    src: Option<Buffer<'b>>,
    dst: Option<Buffer<'b>>,
}

impl Bench {
    pub fn new(setup: &Setup, witness: Arc<Witness>) -> Self {
        Bench { tiles: Tiles::new(setup.seed), pool: Pool::default(), witness }
    }

    /// Streams of plain bytes.
    pub fn bytes(&self, salt: u64) -> Pattern<'_> {
        let moved = Params { collective: Collective::Bcast, element: Element::Uint8, ..Params::DEFAULT };
        Pattern::new(&self.tiles, &moved, salt)
    }

    pub fn trial<'b>(&'b self, params: &'b Params, plan: &Plan, salt: u64) -> Step<Trial<'b>> {
        Phase::Fill.enter();
        let pattern = Pattern::new(&self.tiles, params, salt);
        let buffer = |region: &Option<Region>, is_source, memory| {
            region
                .clone()
                .map(|region| Buffer::new(&self.pool, Image::new(region, plan.rank, is_source), memory, &pattern))
                .transpose()
        };
        let (src, dst) = (buffer(&plan.src, true, params.src)?, buffer(&plan.dst, false, params.dst)?);
        Ok(Trial { params, place: plan.rank, pattern, witness: &self.witness, src, dst })
    }
}

impl Trial<'_> {
    /// Of the source and the destination.
    pub fn addresses(&self) -> [Option<Address<'_>>; 2] {
        [&self.src, &self.dst].map(|it| it.as_ref().map(Buffer::address))
    }

    pub fn fill(&self, stamp: u32, round: u32) -> Step {
        Phase::Fill.enter();
        self.dst.iter().chain(&self.src).try_for_each(|buffer| buffer.fill(&self.pattern.shifted(stamp).round(round)))
    }

    /// Tells the witness of whatever is wrong.
    pub fn check(&self, stamp: u32, round: u32) -> Step {
        Phase::Check.enter();
        for buffer in self.dst.iter().chain(&self.src) {
            let found = buffer.check(&self.pattern.shifted(stamp).round(round), round)?;
            found.into_iter().for_each(|what| self.witness.tell(what));
        }
        Ok(())
    }

    /// Sums that cancel may come out in many ways, but in only one way across the ranks.
    pub fn compare(&self, peer: u32, gather: impl FnOnce(&[u8]) -> Vec<Vec<u8>>) -> Step {
        let limit = (4 << 20) / self.params.ranks as usize / 16 * 16;
        let own = self.dst.as_ref().map_or(Ok(Vec::new()), |dst| dst.copy(limit))?;
        let (all, element) = (gather(&own), self.params.element);
        let pairs = own.chunks(element.size()).zip(all[peer as usize].chunks(element.size()));
        if let Some((index, (own, other))) = (0..).zip(pairs).find(|(_, (own, other))| own != other) {
            let (actual, at_peer) = (show(element, own), show(element, other));
            self.witness.tell(Observation::Disagreement {
                team_rank: self.place,
                element: index,
                actual,
                peer,
                at_peer,
            });
        }
        Ok(())
    }
}
