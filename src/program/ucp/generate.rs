//! Seeded random programs. Each grows by a few steps at a time, and keeps those with which it stays legal.

use fastrand::Rng;
use strum::VariantArray;

use super::notation::spell;
use super::step::{Step, Verb, Word};
use crate::case::{Kind, Label, Params, Protocols, Spread, Thresholds};

const TRIES: usize = 12;
/// These need steps round them that chance would hardly bring, or a job of their own.
const NEVER: [Word; 4] = [Word::Ring, Word::Lost, Word::Growing, Word::Rejected];

pub struct Generator {
    dice: Rng,
    /// The words of this batch. With a few at a time, rare mixes come often and one defect cannot spoil every program.
    words: Vec<Word>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Generator { dice: Rng::with_seed(seed), words: Vec::new() }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.dice.usize(..choices.len())]
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.dice.u32(..odds) == 0
    }

    /// Programs that share one job.
    pub fn batch(&mut self, spread: Spread, size: usize) -> Vec<Params> {
        let transports = ["default", "tcp", "posix", "sysv", "cma", "self"];
        let reaching = match spread {
            Spread { nodes: 2.., .. } => 2,
            Spread { world: 1, .. } => 6,
            _ => 5,
        };
        let base = Params {
            world: spread.world,
            ranks: spread.world,
            nodes: spread.nodes,
            placement: spread.placement,
            transport: Label::new(self.pick(&transports[..reaching])),
            protocols: self.pick(&[Protocols::Default, Protocols::Default, Protocols::V1]),
            thresholds: if self.one_in(3) { Thresholds::Default } else { self.pick(Thresholds::VARIANTS) },
            ..Params::DEFAULT
        };
        self.words =
            Word::VARIANTS.iter().copied().filter(|word| !NEVER.contains(word) && self.dice.u32(..5) < 2).collect();
        let has_own_workers = self.one_in(5);
        (0..size).map(|_| Params { steps: spell(&self.program(&base, has_own_workers)), ..base }).collect()
    }

    fn program(&mut self, base: &Params, has_own_workers: bool) -> Vec<Step> {
        let (ranks, is_legal) =
            (base.ranks, |steps: &[Step]| super::prove(&Params { steps: spell(steps), ..*base }).is_ok());
        loop {
            let mut steps = Vec::from_iter(has_own_workers.then(|| self.worded(Step::new(Verb::Worker))));
            steps.extend(self.one_in(3).then(|| self.worded(Step::new(Verb::Window))));
            let connections = (0..ranks).flat_map(|from| (from..ranks).map(move |to| (from, to)));
            for (from, to) in connections.filter(|_| has_own_workers) {
                steps.push(self.worded(Step { from, to, ..Step::new(Verb::Connect) }));
                if !is_legal(&steps) {
                    steps.last_mut().into_iter().for_each(|it| it.words.clear());
                }
            }
            let start = steps.len();
            for _ in 0..self.dice.usize(2..TRIES) {
                let (mut longer, mut place) = (steps.clone(), start);
                for step in self.motif(ranks) {
                    place = self.dice.usize(place..=longer.len());
                    longer.insert(place, step);
                    place += 1;
                }
                if is_legal(&longer) {
                    steps = longer;
                }
            }
            if steps.iter().any(|step| step.verb <= Verb::Cswap) {
                // Reading it back drops what a word overrides, such as the `from` of a contended step.
                return super::script(Kind::Program, &Params { steps: spell(&steps), ..*base })
                    .map_or(steps, |it| it.steps.clone());
            }
        }
    }

    /// With about two of the words that its verb takes.
    fn worded(&mut self, mut step: Step) -> Step {
        let words = Vec::from_iter(step.verb.words().into_iter().filter(|word| self.words.contains(word)));
        for _ in 0..self.dice.usize(..=words.len().min(4)) {
            let longer = step.clone().with(self.pick(&words));
            if longer.clash().is_none() {
                step = longer;
            }
        }
        step
    }

    fn count(&mut self) -> u64 {
        let power = 1u64 << self.dice.u32(..20);
        // Protocols change a header's length below a power of two, or a little above it.
        let count =
            if self.one_in(3) { (power + 100).saturating_sub(self.dice.u64(..200)) } else { self.dice.u64(..=power) };
        if self.dice.bool() { count & !3 } else { count }
    }

    /// Steps that belong together, in their order.
    fn motif(&mut self, ranks: u32) -> Vec<Step> {
        use Verb::*;
        let (from, to, tag) = (self.dice.u32(..ranks), self.dice.u32(..ranks), self.dice.u32(..3));
        let times = if self.one_in(10) { self.dice.u32(2..100) } else { 1 };
        let (count, at) =
            (Some(self.count() % if times > 1 { 20_000 } else { u64::MAX }), self.pick(&[0, 0, 1, 4096, 1 << 19]));
        let on_route = |verb| Step { from, to, ..Step::new(verb) };
        let series = |verb| Step { times, ..on_route(verb) };
        let steps = match self.dice.u32(..12) {
            0..3 => {
                let mut both =
                    vec![Step { count, tag, ..series(self.pick(&[Send, Send, Ssend])) }, Step { tag, ..series(Recv) }];
                self.dice.shuffle(&mut both);
                both
            }
            3..5 => vec![Step { count, header: self.pick(&[0, 1, 8, 100, 1000]), ..series(Amsend) }, series(Amrecv)],
            5 => vec![
                Step { count, ..series(Write) },
                Step { count: count.map(|it| it * u64::from(times)), ..on_route(Read) },
            ],
            6 | 7 => vec![on_route(self.pick(&[Fence, Flush])), Step { count, at, ..series(self.pick(&[Put, Get])) }],
            8 => vec![on_route(Fence), series(self.pick(&[Add, And, Or, Xor, Swap, Cswap]))],
            9 => vec![Step { tag, ..on_route(Recv) }.with(Word::Cancelled)],
            _ => vec![Step::new(self.pick(&[Wait, Wait, Meet, Meet, Linger]))],
        };
        steps.into_iter().map(|step| self.worded(step)).collect()
    }
}
