//! The exit statuses of `--bisect`, as `git bisect run` reads them.

use std::fmt;

use anyhow::Result;

use super::output::{FINDING, SUCCESS, complain, tell};
use crate::case::Kind;
use crate::report::Outcome;

/// git tries another commit.
const UNTESTABLE: u8 = 125;
/// git stops. It would take the usual 2 for a bad commit.
pub const ABORT: u8 = 128;

/// An error that lies with this build of the stack, and that another build may not have.
#[derive(Debug)]
pub struct Lack(anyhow::Error);

impl fmt::Display for Lack {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:#}", self.0)
    }
}

pub fn lack(error: anyhow::Error) -> anyhow::Error {
    anyhow::Error::msg(Lack(error))
}

/// What the cases of a run say of a commit.
#[derive(Default)]
pub struct Tally {
    has_failed: bool,
    does_not_start: bool,
    has_passed_check: bool,
    has_passed_case: bool,
    has_skipped: bool,
}

impl Tally {
    /// `fails` is whether that outcome fails the run.
    pub fn count(&mut self, kind: Kind, outcome: Outcome, fails: bool) {
        let is_of_the_start = matches!(kind, Kind::StackLoad | Kind::StackVersion | Kind::StackStart);
        let is_check = is_of_the_start || matches!(kind, Kind::StackEnvironment | Kind::StackTeardown);
        *match outcome {
            _ if fails && is_of_the_start => &mut self.does_not_start,
            _ if fails => &mut self.has_failed,
            Outcome::Skip => &mut self.has_skipped,
            _ if is_check => &mut self.has_passed_check,
            _ => &mut self.has_passed_case,
        } = true;
    }

    /// The status of a run that has reached its end.
    pub fn status(&self) -> u8 {
        let is_tested = self.has_passed_case || (self.has_passed_check && !self.has_skipped);
        let cause = match () {
            () if self.has_failed => return FINDING,
            () if self.does_not_start => "the stack does not start",
            () if !is_tested => "the selection was skipped",
            () => return SUCCESS,
        };
        tell(&format!("{cause}, so this commit cannot be tested"));
        UNTESTABLE
    }
}

/// No error may look like a bad commit.
pub fn status(ended: Result<u8>) -> u8 {
    ended.unwrap_or_else(|error| {
        complain(&error);
        if error.is::<Lack>() { UNTESTABLE } else { ABORT }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_case_that_ran_speaks_for_a_commit() {
        let of = |cases: &[(Kind, Outcome)]| {
            let mut tally = Tally::default();
            cases.iter().for_each(|&(kind, outcome)| tally.count(kind, outcome, outcome == Outcome::Fail));
            tally.status()
        };
        let [pass, fail, skip] = [Outcome::Pass, Outcome::Fail, Outcome::Skip].map(|it| (Kind::Collective, it));
        let [loads, does_not_start] = [(Kind::StackLoad, Outcome::Pass), (Kind::StackStart, Outcome::Fail)];
        assert_eq!([of(&[pass, skip]), of(&[loads])], [0; 2]);
        assert_eq!(
            [of(&[pass, fail]), of(&[does_not_start, fail]), of(&[(Kind::StackTeardown, Outcome::Fail)])],
            [1; 3]
        );
        assert_eq!([of(&[]), of(&[loads, skip]), of(&[pass, does_not_start])], [125; 3]);
    }
}
