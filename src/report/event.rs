//! The events of a run, as the results file holds them.

use std::collections::BTreeMap;
use std::time::Duration;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::case::{Api, Case, FailureKind, Label, words};
use crate::evidence::{Finding, Parts};

pub const FORMAT: u32 = 1;

words! {
    Outcome { Pass, Fail, Skip, Known, Flaky }
}

/// Why a case was skipped.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    NotOffered,
    Limit,
    NoGpu,
    Blocked,
    /// A cause of a later release.
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Run(RunEvent),
    Case(CaseEvent),
    Job(JobEvent),
    End(EndEvent),
    /// An event of a later release.
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunEvent {
    pub format: u32,
    pub collcheck: String,
    pub seed: u64,
    /// By `ucx`, `ucc` and `mpi`.
    pub stack: BTreeMap<String, LibraryInfo>,
    pub selection: Value,
    /// The variables that collcheck set or the user had set.
    pub settings: BTreeMap<String, String>,
    pub allow_flaky: bool,
    pub planned: u64,
    pub invocation: Option<Invocation>,
}

/// The flags that a rerun needs too. Its paths are absolute.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Invocation {
    pub prefixes: Vec<String>,
    /// By `ucx`, `ucc` and `mpi`.
    pub libraries: BTreeMap<String, String>,
    pub mpiexec: Option<String>,
    pub hosts: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wrap: Option<String>,
    pub suites: Vec<String>,
    pub strict: bool,
    pub require_gpu: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LibraryInfo {
    /// The product's, such as `openmpi`, or an unknown MPI's own.
    pub name: String,
    pub path: String,
    /// `unknown` for a library that does not load.
    pub version: String,
    pub found: String,
    #[serde(skip_serializing_if = "Parts::is_empty")]
    pub installed: Parts,
}

/// A job that has ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct JobEvent {
    pub api: String,
    pub world: u32,
    /// The one that its cases asked for.
    pub transport: String,
    pub used: Parts,
}

impl JobEvent {
    pub fn new(api: Api, world: u32, transport: Label) -> Self {
        JobEvent { api: api.to_string(), world, transport: transport.to_string(), used: Parts::default() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseEvent {
    pub name: String,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<FailureKind>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_kinds: Vec<FailureKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// Whether the message of a pass belongs in the summary.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub caution: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The id of the known defect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub defect: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The same without its workaround and pointers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
    /// The cases that have to run first, in the same job.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    #[serde(default, deserialize_with = "readable_findings", skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Finding>,
    #[serde(default)]
    pub api: String,
    #[serde(default)]
    pub params: IndexMap<std::borrow::Cow<'static, str>, Value>,
    #[serde(default)]
    pub seconds: f64,
    /// From `bench`: the median time of one call, and the least and the greatest median of one job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub microseconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spread: Option<[f64; 2]>,
}

/// Evidence only sharpens the reports, so that of another release is left out where it cannot be read.
fn readable_findings<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Finding>, D::Error> {
    let evidence = Value::deserialize(input)?;
    Ok(evidence.as_array().into_iter().flatten().filter_map(|it| Finding::deserialize(it).ok()).collect())
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EndEvent {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    pub known: u64,
    pub flaky: u64,
    /// The known defects of which every case passed, with the number of those.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outdated: BTreeMap<String, u64>,
}

impl RunEvent {
    pub fn new(seed: u64) -> Self {
        RunEvent { format: FORMAT, collcheck: env!("CARGO_PKG_VERSION").into(), seed, ..RunEvent::default() }
    }
}

impl CaseEvent {
    /// A pass.
    pub fn new(case: &Case, took: Duration) -> Self {
        let params = case.keys().map(|key| (<&str>::from(key).into(), case.params.get(key).into())).collect();
        CaseEvent {
            api: case.api().to_string(),
            params,
            seconds: took.as_micros() as f64 / 1e6,
            ..Self::named(case.to_string())
        }
    }

    pub fn named(name: String) -> Self {
        let (api, params) = <_>::default();
        CaseEvent {
            name,
            outcome: Outcome::Pass,
            kind: None,
            other_kinds: Vec::new(),
            cause: None,
            caution: false,
            after: Vec::new(),
            evidence: Vec::new(),
            message: None,
            defect: None,
            reason: None,
            summary: None,
            rerun: None,
            api,
            params,
            seconds: 0.0,
            microseconds: None,
            spread: None,
        }
    }

    pub fn suite(&self) -> &str {
        split_name(&self.name).0
    }

    pub fn scenario(&self) -> &str {
        scenario_of(&self.name)
    }

    /// All that is known of a case that did not pass.
    pub fn account(&self) -> String {
        self.account_within(usize::MAX)
    }

    /// The same with at most so many characters of its message. The rerun line stays whole.
    pub fn account_within(&self, most: usize) -> String {
        let message = self.message.as_deref().map(|text| super::clipped(text, most).into());
        let known =
            self.defect.as_ref().map(|id| format!("known defect {id}: {}", self.reason.as_deref().unwrap_or_default()));
        let flaky =
            (self.outcome == Outcome::Flaky).then(|| "flaky: it failed once, and no retry showed that again".into());
        let lines = [known, flaky, message, self.rerun.as_ref().map(|command| format!("rerun: {command}"))];
        super::printable(&lines.into_iter().flatten().collect::<Vec<_>>().join("\n"))
    }
}

/// The suite, and the rest.
pub fn split_name(name: &str) -> (&str, &str) {
    name.split_once('.').unwrap_or(("collcheck", name))
}

pub fn scenario_of(name: &str) -> &str {
    split_name(name).1.split('/').next().unwrap_or_default()
}

impl EndEvent {
    pub fn count(&mut self, outcome: Outcome) {
        *match outcome {
            Outcome::Pass => &mut self.passed,
            Outcome::Fail => &mut self.failed,
            Outcome::Skip => &mut self.skipped,
            Outcome::Known => &mut self.known,
            Outcome::Flaky => &mut self.flaky,
        } += 1;
    }

    pub fn total(&self) -> u64 {
        self.passed + self.failed + self.skipped + self.known + self.flaky
    }
}

impl std::fmt::Display for EndEvent {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let EndEvent { passed, failed, skipped, known, flaky, .. } = self;
        write!(out, "{passed} passed, {failed} failed, {skipped} skipped, {known} known, {flaky} flaky")
    }
}
