//! What the groups of a run share: the known defects, the checks of `test_stack`, and the records.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{Ending, Listing, Record, Remark, Rules};
use crate::case::{Api, Case, Kind, Spread};
use crate::evidence::{Attempt, Culprit, Failure, Halt, Observation, Skip};
use crate::suite::{Defect, Suites};

/// A case of `test_stack`. Any job can fail one, and it is then recorded whether it is selected or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Check(pub Api, pub Kind);

pub struct Ledger<'a> {
    pub(super) rules: Rules,
    /// The known defects of the versions under test, by the API whose cases they can affect.
    defects: BTreeMap<Api, Vec<&'a Defect>>,
    checks: BTreeMap<Check, Case>,
    /// Each check's gravest ending in this round. It is `None` once a failure has been recorded.
    standing: BTreeMap<Check, Option<Ending<'a>>>,
    /// The failed check that keeps each API from running, and whether it is on the list.
    blockers: BTreeMap<Api, (Check, bool)>,
    /// The known defects that have kept a job of each API from shutting down in this round.
    spoilers: BTreeMap<Api, BTreeSet<String>>,
    /// For each known defect, how many of its cases passed, or `None` once one has not.
    passes: BTreeMap<&'a str, Option<u64>>,
    records: Vec<Record<'a>>,
    trouble: Option<Box<Failure>>,
    closed: bool,
}

impl std::fmt::Display for Check {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "test_stack.{}_{}", self.0, self.1.to_string().trim_start_matches("stack_"))
    }
}

impl<'a> Ledger<'a> {
    pub fn new(rules: Rules, defects: BTreeMap<Api, Vec<&'a Defect>>) -> Result<Self> {
        let suites = Suites::of_stack_checks()?;
        let checks = suites.scenarios().map(|it| Check(it.api, it.kind));
        let checks = checks.map(|check| Ok((check, suites.case(&check.to_string())?))).collect::<Result<_>>()?;
        let (standing, blockers, spoilers, passes, records, trouble, closed) = <_>::default();
        Ok(Ledger { rules, defects, checks, standing, blockers, spoilers, passes, records, trouble, closed })
    }

    pub fn listing(&self, case: &Case) -> Listing<'a> {
        self.listing_on(case, case.params.spread())
    }

    /// On a cluster a case may get nodes that its name does not ask for.
    pub fn listing_on(&self, case: &Case, spread: Spread) -> Listing<'a> {
        Listing(Defect::covering(self.defects.get(&case.api()).into_iter().flatten().copied(), case, spread))
    }

    pub(super) fn listing_of(&self, check: Check) -> Listing<'a> {
        self.checks.get(&check).map(|case| self.listing(case)).unwrap_or_default()
    }

    /// Fails `check`, which keeps every case of `api` from running.
    pub fn obstruct(&mut self, api: Api, check: Check, failure: Box<Failure>) {
        let ending = self.listing_of(check).judge(failure);
        self.blockers.entry(api).or_insert((check, matches!(ending, Ending::Known(..))));
        self.raise(check, ending);
    }

    /// A failure of `check` that did not come again.
    pub fn doubt(&mut self, check: Check, failure: Box<Failure>) {
        match self.listing_of(check).judge(failure) {
            Ending::Fail(failure) => self.raise(check, Ending::Flaky(failure)),
            known => self.raise(check, known),
        }
    }

    /// Why no case of `api` can run.
    pub fn blocker(&self, api: Api) -> Option<Skip> {
        self.blockers.get(&api).map(|(check, _)| Skip::Blocked(Culprit::Check(check.to_string())))
    }

    /// Whether the check that blocks `api` can stand for `failure` too: it fails the run, or lists this as well.
    pub(super) fn blocker_stands_for(&self, api: Api, failure: &Failure) -> bool {
        self.blockers
            .get(&api)
            .is_some_and(|&(check, is_known)| !is_known || self.listing_of(check).explains(failure).is_some())
    }

    /// Records a case that needs no job, or can have none.
    pub fn settle(&mut self, case: &Case, attempt: Attempt<Option<Remark>>) {
        let listing = self.listing(case);
        let ending = match self.blocker(case.api()).map_or(attempt, |skip| Err(Halt::Skip(skip))) {
            Ok(remark) => Ending::Pass(remark),
            Err(Halt::Skip(skip)) => Ending::Skip(skip),
            Err(Halt::Fail(failure)) => listing.judge(failure),
        };
        self.record(case, &listing, ending);
    }

    pub(super) fn record(&mut self, case: &Case, listing: &Listing<'a>, ending: Ending<'a>) {
        let ending = match ending {
            Ending::Skip(Skip::NoGpu(reason)) if self.rules.require_gpu => {
                Ending::Fail(Failure::only(Observation::Installation { account: format!("--require cuda: {reason}") }))
            }
            other => other,
        };
        let check = Check(case.api(), case.kind());
        if self.checks.get(&check).is_some_and(|own| own.to_string() == case.to_string()) {
            self.raise(check, ending);
        } else if !self.stops_for_the_machine(&ending) {
            self.push(case.clone(), listing, ending);
        }
    }

    fn push(&mut self, case: Case, listing: &Listing<'a>, ending: Ending<'a>) {
        for defect in listing.0.iter().filter(|_| !matches!(ending, Ending::Skip(_))) {
            let passes = self.passes.entry(&defect.id).or_insert(Some(0));
            *passes = passes.filter(|_| matches!(ending, Ending::Pass(_))).map(|count| count + 1);
        }
        self.records.push(Record { case, ending });
    }

    fn push_check(&mut self, check: Check, ending: Ending<'a>) {
        if let Some(case) = self.checks.get(&check).cloned() {
            self.push(case, &self.listing_of(check), ending);
        }
    }

    /// A later job may still prove a check wrong, so only a failure is recorded before the end of the round.
    pub(super) fn raise(&mut self, check: Check, ending: Ending<'a>) {
        let is_graver = match self.standing.get(&check) {
            Some(earlier) => earlier.as_ref().is_some_and(|it| it.gravity() < ending.gravity()),
            None => true,
        };
        match ending {
            _ if !is_graver || self.stops_for_the_machine(&ending) => {}
            Ending::Fail(_) => {
                self.standing.insert(check, None);
                self.push_check(check, ending);
            }
            _ => drop(self.standing.insert(check, Some(ending))),
        }
    }

    pub(super) fn has_failed(&self, check: Check) -> bool {
        matches!(self.standing.get(&check), Some(None))
    }

    /// An unlisted failure under a fault of the machine says nothing of the stack, and nor would the rest of the run.
    fn stops_for_the_machine(&mut self, ending: &Ending) -> bool {
        let (Ending::Fail(failure) | Ending::Flaky(failure)) = ending else { return false };
        self.trouble = self.trouble.take().or_else(|| failure.scene.trouble.is_some().then(|| failure.clone()));
        failure.scene.trouble.is_some()
    }

    /// The failure for which the run has to stop with no verdict.
    pub fn trouble(&self) -> Option<&Failure> {
        self.trouble.as_deref()
    }

    /// A job that had run cases of `defect` did not shut down, in a way that the defect lists.
    pub(super) fn spoilt_shutdown(&mut self, api: Api, defect: &'a Defect) {
        self.passes.insert(&defect.id, None);
        self.spoilers.entry(api).or_default().insert(defect.id.clone());
    }

    /// Lets no further case begin. One that has begun is still decided, and its job shut down.
    pub fn close(&mut self) {
        self.closed = true;
    }

    pub(super) fn is_closed(&self) -> bool {
        self.closed
    }

    /// Records the checks. A run that repeats its cases has a round for each time.
    pub fn end_round(&mut self) {
        let mut spoilers = std::mem::take(&mut self.spoilers);
        for (check, ending) in std::mem::take(&mut self.standing) {
            match ending {
                Some(Ending::Pass(None)) if check.1 == Kind::StackTeardown => {
                    let remark = spoilers.remove(&check.0).map(|ids| Remark::ExceptAfter(Vec::from_iter(ids)));
                    self.push_check(check, Ending::Pass(remark));
                }
                Some(ending) => self.push_check(check, ending),
                None => {}
            }
        }
    }

    pub fn take_records(&mut self) -> Vec<Record<'a>> {
        std::mem::take(&mut self.records)
    }

    /// The known defects of which every case that ran has passed, with the number of those.
    pub fn outdated_defects(&self) -> BTreeMap<String, u64> {
        self.passes.iter().filter_map(|(id, passes)| Some((id.to_string(), (*passes)?))).collect()
    }
}
