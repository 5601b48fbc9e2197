//! Seeded random cases beyond the suites.

use std::sync::Arc;

use strum::VariantArray;

use super::{EXPLORED, Selection, prefix, unlisted};
use crate::case::*;
use crate::program::{Generator, normalise, ucp};

/// Cases that share one job, so that starting it is a small part of the time.
const BATCH: usize = 400;
const DRAWS_PER_BATCH: usize = 40_000;

pub struct Explorer<'a> {
    selection: &'a Selection,
    algorithms: &'a Algorithms,
    state: u64,
    generator: Generator,
    ucp_generator: ucp::Generator,
}

impl<'a> Explorer<'a> {
    pub fn new(seed: u64, selection: &'a Selection, algorithms: &'a Algorithms) -> Self {
        Explorer {
            selection,
            algorithms,
            state: seed,
            generator: Generator::new(seed),
            ucp_generator: ucp::Generator::new(seed),
        }
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.state = mix(self.state);
        (self.state >> 8) % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    fn nodes_for(&mut self, world: u32) -> (u32, Placement) {
        (self.pick(&[1, 1, 1, 1, 1, 2, 2, 3, 4]).min(world), self.pick(Placement::VARIANTS))
    }

    /// Cases for one job. It is empty when the selection admits none of those that were drawn.
    pub fn batch(&mut self) -> Vec<Case> {
        let api = self.pick(&self.selection.apis);
        if api == Api::Ucp
            || (self.selection.conditions.iter().all(|it| it.applies_to_programs(api)) && self.below(2) == 0)
        {
            return self.programs(api);
        }
        let mut base = Params { world: 1 + self.below(12) as u32, ..Params::DEFAULT };
        (base.nodes, base.placement) = self.nodes_for(base.world);
        let is_offered = |it: &&Algorithm| it.api == api && (base.nodes > 1 || it.shape != Shape::AcrossNodes);
        let offered: Vec<_> = self.algorithms.0.iter().filter(is_offered).collect();
        let forced = (!offered.is_empty() && self.below(3) > 0).then(|| self.pick(&offered));
        if let Some(algorithm) = forced {
            base.world = algorithm.only_size.unwrap_or(base.world);
            let tunings: Vec<_> = algorithm.settings.keys().copied().collect();
            (base.component, base.algorithm, base.tuning) = (algorithm.component, algorithm.name, self.pick(&tunings));
        }
        let collectives = Collective::VARIANTS.iter().copied();
        let collectives = collectives
            .filter(|&it| it.exists_in(api) && forced.and_then(|it| it.collective).is_none_or(|own| own == it));
        let prefix = prefix(api);
        let scenarios: Vec<_> = collectives.filter_map(|it| unlisted(&format!("{prefix}{it}"), EXPLORED)).collect();
        let mut cases = Vec::new();
        for _ in (0..DRAWS_PER_BATCH).filter(|_| !scenarios.is_empty()) {
            let scenario = Arc::clone(&scenarios[self.below(scenarios.len() as u64) as usize]);
            let drawn = self.draw(Params { collective: scenario.collective.unwrap_or(base.collective), ..base });
            let case = normalise(api, Kind::Collective, drawn).map(|params| Case { scenario, params });
            cases.extend(
                case.ok().filter(|it| forced.is_none_or(|by| by.serves(&it.params)) && self.selection.admits(it)),
            );
            if cases.len() == BATCH {
                break;
            }
        }
        cases
    }

    fn programs(&mut self, api: Api) -> Vec<Case> {
        let scenario = unlisted(&format!("{}program", prefix(api)), EXPLORED);
        let Some(scenario) = scenario.filter(|it| self.selection.filter.within(it).is_some()) else {
            return Vec::new();
        };
        let ranks = self.pick(&[1, 2, 2, 3, 3, 4, 4, 5, 6]);
        let (nodes, placement) = self.nodes_for(ranks);
        let spread = Spread { world: ranks, nodes, placement }.plainest();
        let drawn = match api {
            Api::Ucp => self.ucp_generator.batch(spread, BATCH),
            _ => (0..BATCH).map(|_| self.generator.draw(api, spread)).collect(),
        };
        let cases = drawn.into_iter().map(|params| Case { scenario: Arc::clone(&scenario), params });
        cases.filter(|case| self.selection.admits(case)).collect()
    }

    fn draw(&mut self, base: Params) -> Params {
        let ranks = 1 + self.below(base.world.into());
        let magnitude = 1 << self.below(17);
        Params {
            ranks: ranks as u32,
            members: self.pick(Members::VARIANTS),
            via: self.pick(Via::VARIANTS),
            topology: self.pick(Topology::VARIANTS),
            root: self.below(ranks) as u32,
            form: self.pick(Form::VARIANTS),
            element: self.pick(Element::VARIANTS),
            op: self.pick(Op::VARIANTS),
            count: self.below(magnitude + 1),
            in_place: self.below(2) == 0,
            layout: self.pick(&[
                Layout::Packed,
                Layout::Gaps,
                Layout::Reversed,
                Layout::Uneven,
                Layout::Empty,
                Layout::Single,
            ]),
            width: self.pick(&[32, 32, 64]),
            flat: self.pick(&[Flat::None, Flat::None, Flat::None, Flat::Send, Flat::Recv, Flat::OddRanks]),
            in_flight: self.pick(&[1, 1, 1, 3]),
            repeat: self.pick(&[1, 1, 1, 7]),
            late: self.below(16) == 0,
            ..base
        }
    }
}
