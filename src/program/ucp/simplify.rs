//! The programs that are one change simpler than a given one, for `shrink`. Many of them are not legal.

use indexmap::IndexSet;

use super::notation::{parse, spell};
use super::step::{Step, Verb, Word};
use crate::case::Params;

/// The largest changes come first.
pub fn simpler_programs(params: &Params) -> Vec<Params> {
    let steps = parse(params.steps.0.as_str()).unwrap_or_default();
    let places = || (0..steps.len()).rev();
    let without = |dropped: &dyn Fn(usize) -> bool| {
        Vec::from_iter((0..steps.len()).filter(|&it| !dropped(it)).map(|it| steps[it].clone()))
    };
    let each = |change: &dyn Fn(&Step) -> Step| Vec::from_iter(steps.iter().map(change));
    let one = |at: usize, step: Step| [&steps[..at], &[step], &steps[at + 1..]].concat();
    let mut all = vec![without(&|it| matches!(steps[it].verb, Verb::Worker | Verb::Connect | Verb::Close))];
    for length in [8, 4, 2, 1] {
        all.extend(places().step_by(length).map(|last| without(&|it| it <= last && last < it + length)));
    }
    // The two ends of a message go together.
    for send in places().filter(|&it| steps[it].verb.sends()) {
        all.extend(
            places().filter(|&it| steps[it].verb.receives()).map(|other| without(&|it| it == send || it == other)),
        );
    }
    for series in steps.iter().filter(|step| step.times > 1) {
        for times in smaller(series.times.into()).map(|it| it as u32).filter(|&it| it > 0) {
            let dropped = |it: &Step| if it.has(Word::Growing) { u64::from(it.times - times) * it.unit() } else { 0 };
            let first = |it: &Step| if it.times == series.times { Step { times, ..it.clone() } } else { it.clone() };
            let last = |it: &Step| Step {
                count: it.count.map(|count| count + if it.times == series.times { dropped(it) } else { 0 }),
                ..first(it)
            };
            all.extend([each(&first), each(&last)]);
        }
    }
    all.push(each(&|it| Step { from: 0, to: 1, ..it.clone() }));
    all.push(each(&|it| Step { tag: 0, ..it.clone() }));
    all.push(each(&|it| it.without(Word::Ring)));
    for at in places() {
        let step = &steps[at];
        all.extend(step.words.iter().map(|&word| one(at, step.without(word))));
        all.extend(
            [Step { count: None, ..step.clone() }, Step { on: None, at: 0, ..step.clone() }].map(|it| one(at, it)),
        );
        all.extend(smaller(step.header.into()).map(|it| one(at, Step { header: it as u32, ..step.clone() })));
        all.extend(
            smaller(step.count.unwrap_or(0))
                .filter(|&it| it > 1)
                .map(|it| one(at, Step { count: Some(it), ..step.clone() })),
        );
    }
    let changed = all.iter().filter(|it| !it.is_empty() && **it != steps);
    IndexSet::<_>::from_iter(changed.map(|it| Params { steps: spell(it), ..*params })).into_iter().collect()
}

/// From far below `number` up to just below it.
fn smaller(number: u64) -> impl Iterator<Item = u64> {
    let near = (1..u64::BITS).map(move |shift| number - (number >> shift));
    [0, 1, 8, number / 16, number / 2].into_iter().chain(near).filter(move |&it| it < number)
}
