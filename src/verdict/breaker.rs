//! Keeps one broken algorithm from costing an hour of time-outs.

use std::collections::HashMap;

use crate::case::{Case, Collective, FailureKind, Key, Params};
use crate::evidence::Culprit;

/// Crashes, hangs or errors of one kind, in one collective of one job, after which their close relatives are skipped.
const STRIKES: usize = 3;
/// The same for the cases of one known defect, whose reach is already written down.
const KNOWN_STRIKES: usize = 2;

/// The cases that agree with `model` on all `keys`.
struct Circle {
    model: Params,
    keys: Vec<Key>,
    culprit: Culprit,
}

impl Circle {
    fn holds(&self, params: &Params) -> bool {
        self.keys.iter().all(|&key| params.get(key) == self.model.get(key))
    }
}

#[derive(Default)]
pub struct Breaker {
    passed: HashMap<Collective, Vec<Params>>,
    failed: HashMap<(Collective, FailureKind), Vec<Params>>,
    circles: Vec<Circle>,
    known: HashMap<String, usize>,
}

impl Breaker {
    pub fn passed(&mut self, case: &Case) {
        self.passed.entry(case.params.collective).or_default().push(case.params);
    }

    /// The circle is all that the latest failures share. If a case in it has passed, it is too wide and stays open.
    pub fn failed(&mut self, case: &Case, kind: FailureKind) {
        if !matches!(kind, FailureKind::Crash | FailureKind::Hang | FailureKind::ErrorStatus)
            || !case.kind().runs_collective()
        {
            return;
        }
        let model = case.params;
        let alike = self.failed.entry((model.collective, kind)).or_default();
        alike.push(model);
        let Some(latest) = alike.last_chunk::<STRIKES>() else { return };
        let keys =
            Key::ALL.iter().copied().filter(|&key| latest.iter().all(|it| it.get(key) == model.get(key))).collect();
        let circle = Circle { model, keys, culprit: Culprit::Relative(case.to_string(), kind) };
        if !self.passed.get(&model.collective).is_some_and(|passed| passed.iter().any(|it| circle.holds(it))) {
            self.circles.push(circle);
        }
    }

    /// Counts a failure of a known defect that cost its job.
    pub fn known_failure(&mut self, id: &str) {
        *self.known.entry(id.into()).or_default() += 1;
    }

    /// What keeps `case`, which the known defects `ids` cover, from being run.
    pub fn blocks<'a>(&self, case: &Case, mut ids: impl Iterator<Item = &'a str>) -> Option<Culprit> {
        let known = ids.find(|id| self.known.get(*id) >= Some(&KNOWN_STRIKES)).map(|id| Culprit::Defect(id.into()));
        let related = || self.circles.iter().find(|circle| case.kind().runs_collective() && circle.holds(&case.params));
        known.or_else(|| related().map(|circle| circle.culprit.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suite::Suites;

    #[test]
    fn only_what_the_failures_share_is_blocked_and_never_where_a_case_passed() {
        let suites = Suites::load(&[]).unwrap();
        let case = |keys: &str| suites.case(&format!("test_allreduce.basic/{keys}")).unwrap();
        let after_three_hangs = |passed: &str| {
            let mut breaker = Breaker::default();
            breaker.passed(&case(passed));
            (1..=3).for_each(|count| breaker.failed(&case(&format!("in_place=true/count={count}")), FailureKind::Hang));
            move |case: Case| breaker.blocks(&case, std::iter::empty())
        };
        let blocks = after_three_hangs("count=9");
        let third = case("in_place=true/count=3").to_string();
        assert_eq!(blocks(case("in_place=true/count=4")), Some(Culprit::Relative(third, FailureKind::Hang)));
        assert_eq!(blocks(case("count=4")), None);
        assert_eq!(blocks(case("in_place=true/count=4/op=max")), None);
        assert_eq!(after_three_hangs("in_place=true/count=9")(case("in_place=true/count=4")), None);
    }
}
