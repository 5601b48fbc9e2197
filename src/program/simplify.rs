//! The programs that are one change simpler than a given one, for `shrink`. Many of them are not legal.

use super::step::{Set, Step, TeamName, Verb};
use super::{notation, written};
use crate::case::{Api, Form, Key, Params};

/// The largest changes come first. A case that is no program has none.
pub fn simpler_programs(api: Api, params: &Params) -> Vec<Params> {
    let steps = notation::parse(params.steps.0.as_str()).unwrap_or_default();
    let has_end = |steps: &[Step]| steps.last().is_some_and(|it| it.verb == Verb::End);
    let without = |dropped: &dyn Fn(usize, &Step) -> bool| {
        Vec::from_iter(steps.iter().enumerate().filter(|(index, step)| !dropped(*index, step)).map(|it| it.1.clone()))
    };
    let mut all = Vec::new();
    if !steps.is_empty() && !has_end(&steps) {
        // The closing exchange goes, or else all of it but one part.
        let rests = [Vec::new()].into_iter().chain(written::parts_of_closing_exchange(api, params, &steps));
        all.extend(rests.map(|rest| [&steps[..], &rest, &[Step::new(Verb::End)]].concat()));
    }
    for length in [8, 4, 2, 1].into_iter().filter(|&length| length < steps.len()) {
        all.extend(
            (0..steps.len()).step_by(length).rev().map(|at| without(&|index, _| (at..at + length).contains(&index))),
        );
    }
    for made in steps.iter().filter(|step| step.verb.makes_team()) {
        all.push(without(&|_, step| step.new == made.new || step.team == made.new));
        let on_parent = |step: Step| if step.team == made.new { Step { team: made.team, ..step } } else { step };
        all.push(without(&|_, step| step.new == made.new).into_iter().map(on_parent).collect());
    }
    for step in steps.iter().filter(|step| step.verb.is_operation()) {
        all.push(without(&|_, other| is_twin(step, other)));
        for simplify in SIMPLIFICATIONS {
            let changed = |other: &Step| if is_twin(step, other) { simplify(other.clone()) } else { other.clone() };
            all.push(steps.iter().map(changed).collect());
        }
    }
    for (index, step) in steps.iter().enumerate() {
        let less =
            |quirk| Step { quirks: step.quirks.iter().copied().filter(|it| it != quirk).collect(), ..step.clone() };
        let fewer_edges = (0..step.edges.len())
            .map(|at| Step { edges: [&step.edges[..at], &step.edges[at + 1..]].concat(), ..step.clone() });
        let own = [Step { on: Set::ALL, ..step.clone() }, Step { times: 1, id: 0, ..step.clone() }];
        for simpler in step.quirks.iter().map(less).chain(fewer_edges).chain(own) {
            all.push([&steps[..index], &[simpler], &steps[index + 1..]].concat());
        }
    }
    let spelt = all
        .iter()
        .filter(|it| !it.is_empty() && **it != steps && (has_end(it) || !has_end(&steps)))
        .map(|it| Params { steps: notation::spell(it), ..*params });
    let mut simpler = indexmap::IndexSet::<_>::from_iter(spelt);
    let fewer_ranks = (0..params.ranks).rev().filter(|_| params.ranks > 1 && !steps.is_empty());
    simpler.extend(fewer_ranks.map(|rank| Params {
        steps: notation::spell(&without_rank(&steps, rank)),
        ranks: params.ranks - 1,
        world: 0,
        ..*params
    }));
    simpler.into_iter().collect()
}

/// Whether the two are the ends of one message, or one collective on different ranks.
fn is_twin(one: &Step, other: &Step) -> bool {
    let envelope = |it: &Step| (it.team, it.from, it.to, it.tag, it.params.element, it.params.count);
    let call = |it: &Step| (it.verb, it.team, it.new, it.params);
    if one.verb.is_message() {
        other.verb.is_message() && envelope(one) == envelope(other)
    } else {
        call(one) == call(other)
    }
}

fn reset(mut step: Step, keys: &[Key]) -> Step {
    keys.iter().for_each(|&key| step.params.copy(key, &Params::DEFAULT));
    step
}

const SIMPLIFICATIONS: [fn(Step) -> Step; 10] = [
    |step| Step { request: 0, ..step.in_form(Form::Blocking) },
    |step| reset(step, &[Key::Type, Key::Op, Key::Flat, Key::Offset]),
    |step| reset(step, &[Key::Op]),
    |step| reset(step, &[Key::Count]),
    |step| reset(step, &[Key::Layout, Key::Flat, Key::Width]),
    |step| reset(step, &[Key::InPlace]),
    |step| reset(step, &[Key::Root]),
    |step| Step { tag: 0, request: 0, ..step },
    |step| Step { team: TeamName::World, ..step },
    |step| Step { groups: step.groups.iter().take(1).map(|_| Set::ALL).collect(), ..step },
];

/// The higher ranks move down, and what only `rank` does is dropped.
fn without_rank(steps: &[Step], rank: u32) -> Vec<Step> {
    let moved = |it: u32| (it != rank).then(|| it - u32::from(it > rank));
    let set = |set: &Set| match set {
        Set::Listed(places) => {
            Some(Vec::from_iter(places.iter().copied().filter_map(moved))).filter(|it| !it.is_empty()).map(Set::Listed)
        }
        chosen => Some(chosen.clone()),
    };
    let step = |step: &Step| {
        let (from, to) = if step.verb.is_message() { moved(step.from).zip(moved(step.to))? } else { (0, 0) };
        let edges = step.edges.iter().filter_map(|&(from, to)| moved(from).zip(moved(to))).collect();
        Some(Step {
            from,
            to,
            edges,
            on: set(&step.on)?,
            groups: step.groups.iter().filter_map(set).collect(),
            ..step.clone()
        })
    };
    steps.iter().filter_map(step).collect()
}
