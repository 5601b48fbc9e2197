//! Seeded random programs. One grows by a few steps at a time, and keeps only those that leave it legal.

use std::collections::HashMap;

use strum::VariantArray;

use super::step::{Choice, Quirk, Set, Step, TeamName, Verb};
use super::{notation, written};
use crate::case::*;

/// Of this many legal ways to go on, the least used one is taken.
const RIVALS: usize = 2;
const TRIES: usize = 40;
const MAX_TEXT: usize = 1500;

/// A step without its data and its names.
type Call = (Verb, Collective, Form);

pub struct Generator {
    state: u64,
    /// How often each call has followed each other.
    made: HashMap<(Api, Call, Call), u32>,
}

fn call(step: &Step) -> Call {
    (step.verb, step.params.collective, step.params.form)
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Generator { state: mix(seed), made: HashMap::new() }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.state = mix(self.state);
        (self.state >> 8) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    /// Normalised parameters.
    pub fn draw(&mut self, api: Api, Spread { world: ranks, nodes, placement }: Spread) -> Params {
        let params =
            Params { ranks, world: ranks, nodes, placement, repeat: self.pick(&[1, 1, 1, 3]), ..Params::DEFAULT };
        let mut steps = Vec::new();
        for _ in 0..2 + self.below(10) {
            let mut rivals = Vec::new();
            for _ in 0..TRIES {
                let longer = self.extend(api, ranks, &steps);
                rivals.extend(written::prove_steps(api, &params, &longer).is_ok().then_some(longer));
                if rivals.len() == RIVALS {
                    break;
                }
            }
            let pairs = |steps: &[Step]| Vec::from_iter(steps.windows(2).map(|it| (api, call(&it[0]), call(&it[1]))));
            let is_short = |it: &Vec<Step>| it.iter().map(|step| step.to_string().len()).sum::<usize>() < MAX_TEXT;
            let old = pairs(&steps);
            let new = |longer: &[Step]| Vec::from_iter(pairs(longer).into_iter().filter(|it| !old.contains(it)));
            let wear = |longer: &Vec<Step>| {
                new(longer).iter().map(|it| self.made.get(it).copied().unwrap_or(0)).min().unwrap_or(u32::MAX)
            };
            if let Some(longer) = rivals.into_iter().filter(is_short).min_by_key(wear) {
                new(&longer).into_iter().for_each(|pair| *self.made.entry(pair).or_default() += 1);
                steps = longer;
            }
        }
        steps.extend(steps.is_empty().then(|| Step::new(Verb::Collective)));
        Params { steps: notation::spell(&steps), ..params }
    }

    /// The two halves of a message, or of a call that ranks make at different times, may lie far apart.
    fn extend(&mut self, api: Api, ranks: u32, steps: &[Step]) -> Vec<Step> {
        let made = steps.iter().filter(|it| it.verb.makes_team()).map(|it| it.new);
        let mut teams = Vec::from_iter(made.flat_map(|it| [it; 3]).chain([TeamName::World; 2]));
        teams.extend((api == Api::Mpi && self.one_in(8)).then_some(TeamName::Alone));
        let (team, requests) = (self.pick(&teams), steps.iter().map(|it| it.request).max().unwrap_or(0));
        let mut added = match self.below(12) {
            0..=3 => vec![self.collective(api, ranks)],
            4 | 5 if api == Api::Mpi => self.message(ranks),
            4..=7 => vec![self.constructor(api, ranks)],
            8 => vec![Step::new(self.pick(&[Verb::Free, Verb::Free, Verb::Meet, Verb::Delay]))],
            _ => vec![self.on_requests(api, requests)],
        };
        // Few teams would do for these, so they take the latest that does.
        let suits = |parent: &&Step| match added[0].verb {
            Verb::Merge => matches!(parent.verb, Verb::Inter | Verb::InterFromGroups),
            Verb::Sub => parent.verb == Verb::Cart,
            _ => added[0].params.collective.is_neighbor() && (Verb::Cart..=Verb::Adjacent).contains(&parent.verb),
        };
        let team = steps.iter().rfind(suits).map_or(team, |parent| parent.new);
        for (request, step) in (requests + 1..).zip(&mut added) {
            step.team = if step.verb.is_operation() && step.verb != Verb::Team { team } else { TeamName::World };
            step.request = if step.blocks() { step.request } else { request };
            if step.verb == Verb::Delay || (!step.verb.is_operation() && step.verb < Verb::Meet && self.one_in(3)) {
                step.on = Set::Chosen(self.pick(&[Choice::Evens, Choice::Odds, Choice::Rest, Choice::Last]));
            }
        }
        if let [only] = &added[..]
            && !only.blocks()
            && self.one_in(3)
        {
            added = [Choice::Evens, Choice::Odds].map(|half| Step { on: Set::Chosen(half), ..only.clone() }).into();
            added.rotate_left(self.below(2));
        }
        let mut longer = steps.to_vec();
        for (index, step) in added.iter().enumerate() {
            let is_early = index == 0 && added.len() > 1;
            longer.insert(if is_early { self.below(longer.len() + 1) } else { longer.len() }, step.clone());
        }
        let persistent =
            indexmap::IndexSet::<_>::from_iter(added.iter().filter(|it| it.is_persistent()).map(|it| it.request));
        if !self.one_in(6) {
            let start = |&request: &u32| {
                let owner = added.iter().find(|it| it.request == request && it.verb.is_message());
                let on =
                    owner.map_or(Set::ALL, |it| Set::Listed(vec![if it.verb == Verb::Recv { it.to } else { it.from }]));
                Step { request, on, ..Step::new(Verb::Start) }
            };
            longer.extend(persistent.iter().map(start));
        }
        longer
    }

    fn quirks(&mut self, step: Step, quirks: &[Quirk]) -> Step {
        let fitting = Vec::from_iter(quirks.iter().filter(|it| it.fits(&step) && self.one_in(5)));
        fitting.into_iter().fold(step, |step, &quirk| step.with(quirk))
    }

    fn data(&mut self, api: Api) -> Params {
        use Element::*;
        let elements: &[_] = if api == Api::Mpi {
            &[Int32, Int32, Uint8, Float64, Contiguous, Vector, Struct, Padded, Nested, Subarray, WithEmpty]
        } else {
            &[Int32, Uint8, Float64]
        };
        let (element, form) = (self.pick(elements), self.pick(Form::VARIANTS));
        Params { element, form, count: self.pick(&[0, 1, 1, 2, 7, 300, 5000, 20000]), ..Params::DEFAULT }
    }

    fn collective(&mut self, api: Api, ranks: u32) -> Step {
        let data = self.data(api);
        let params = Params {
            collective: self.pick(&Vec::from_iter(Collective::VARIANTS.iter().copied().filter(|it| it.exists_in(api)))),
            root: self.below(ranks as usize) as u32,
            op: self.pick(if data.element.is_derived() {
                &[Op::UserSum, Op::UserCompose]
            } else {
                &[Op::Sum, Op::Max]
            }),
            in_place: self.one_in(4),
            layout: self.pick(&[Layout::Packed, Layout::Packed, Layout::Gaps, Layout::Uneven, Layout::Empty]),
            flat: if data.element.is_derived() && self.one_in(3) { self.pick(Flat::VARIANTS) } else { Flat::None },
            ..data
        };
        let step = Step { params: notation::relevant(params), ..Step::new(Verb::Collective) };
        let quirks = &[Quirk::Freed, Quirk::Nulls, Quirk::Rubbish, Quirk::HollowSend, Quirk::HollowRecv];
        self.quirks(
            step,
            if api == Api::Ucc {
                &[]
            } else if params.count == 0 {
                quirks
            } else {
                &quirks[..3]
            },
        )
    }

    fn message(&mut self, ranks: u32) -> Vec<Step> {
        let [from, to] = [(); 2].map(|()| self.below(ranks as usize) as u32);
        let verb = self.pick(&[Verb::Send, Verb::Send, Verb::Ssend, Verb::Bsend, Verb::Rsend]);
        let send = Step { from, to, tag: self.pick(&[0, 0, 1, 7]), params: self.data(Api::Mpi), ..Step::new(verb) };
        let receive = Step { verb: Verb::Recv, ..send.clone() }.in_form(self.pick(Form::VARIANTS));
        let quirks = [Quirk::Freed, Quirk::Nulls, Quirk::AnySource, Quirk::AnyTag, Quirk::Probed, Quirk::Matched];
        let mut both = vec![self.quirks(receive, &quirks), self.quirks(send, &quirks)];
        both.rotate_left(self.below(2));
        both
    }

    fn constructor(&mut self, api: Api, ranks: u32) -> Step {
        let verbs = Vec::from_iter(
            Verb::VARIANTS.iter().copied().filter(|it| it.makes_team() && (*it == Verb::Team) == (api == Api::Ucc)),
        );
        let verb = if api == Api::Mpi && self.one_in(5) { Verb::Dup } else { self.pick(&verbs) };
        let mut step = Step { new: TeamName::Made(1 + self.below(5) as u32), ..Step::new(verb) };
        let size = 1 + self.below(ranks as usize);
        match verb {
            Verb::Dup => step = step.in_form(self.pick(&Form::VARIANTS[..2])),
            Verb::Cart | Verb::Sub => {
                let least = u32::from(verb == Verb::Cart);
                step.sizes = (0..self.below(3)).map(|_| least + self.below(2) as u32).collect()
            }
            Verb::Graph | Verb::DistGraph | Verb::Adjacent => {
                for _ in 0..self.below(5) {
                    let [from, to] = [(); 2].map(|()| self.below(size) as u32);
                    step.edges.extend([(from, to), (to, from)].into_iter().take(if verb == Verb::Graph {
                        2
                    } else {
                        1
                    }));
                }
            }
            Verb::Shared | Verb::Merge => {}
            Verb::Inter if self.one_in(2) => step.groups = [Choice::Odds, Choice::Evens].map(Set::Chosen).into(),
            _ => {
                let mut places = Vec::from_iter(0..size as u32);
                places.sort_by_cached_key(|_| self.below(1000));
                let (first, second) = places.split_at(1 + self.below(size));
                let listed = [first, second].into_iter().filter(|it| !it.is_empty()).map(|it| Set::Listed(it.into()));
                let chosen = [self.pick(Choice::VARIANTS), Choice::Odds].map(Set::Chosen);
                step.groups = if self.one_in(2) { listed.collect() } else { chosen[..1 + self.below(2)].into() };
                step.id = if verb == Verb::Team { self.pick(&[0, 0, 1, 2]) } else { 0 };
            }
        }
        self.quirks(step, &[Quirk::WithInfo, Quirk::Periodic, Quirk::Flipped, Quirk::ByMap])
    }

    fn on_requests(&mut self, api: Api, requests: u32) -> Step {
        let verbs =
            Vec::from_iter(Verb::VARIANTS.iter().copied().filter(|it| it.names_request() || it.takes_all_requests()));
        let verb =
            self.pick(if api == Api::Mpi { &verbs } else { &[Verb::Start, Verb::Test, Verb::Wait, Verb::Release] });
        let request = if verb.names_request() { self.below(requests as usize + 1) as u32 } else { 0 };
        Step { request, times: if verb == Verb::Test { self.pick(&[1, 30, 1000]) } else { 1 }, ..Step::new(verb) }
    }
}
