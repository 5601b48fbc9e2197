//! The flags that choose cases.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use serde_json::json;

use super::rerun::Earlier;
use super::stack_args::{quoted, variable};
use crate::case::{Algorithms, Api, Case, Field, Profile};
use crate::report::Digest;
use crate::runner::Wishes;
use crate::suite::{Condition, Filter, Selection, Shard, Suites};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct SelectArgs {
    /// Patterns as in GoogleTest: `test_allreduce.*:test_bcast.*-*threads*`
    #[arg(
        long,
        visible_alias = "gtest_filter",
        env = "GTEST_FILTER",
        value_name = "PATTERN",
        allow_hyphen_values = true
    )]
    filter: Option<String>,
    /// Only cases in which KEY has this value, or one of a list. Repeatable
    #[arg(long = "where", value_name = "KEY=VALUE")]
    conditions: Vec<String>,
    /// Only these of ucp, ucc and mpi
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = Api::read)]
    pub api: Vec<Api>,
    /// quick, or full, which adds forced algorithms and big counts
    #[arg(long, value_name = "NAME", default_value = "quick", value_parser = Profile::read)]
    profile: Profile,
    /// Run this case, listed or not. Repeatable
    #[arg(long = "case", value_name = "NAME")]
    cases: Vec<String>,
    /// Run the cases that failed in this results file, with its stack, seed, suites and --strict unless others are given
    #[arg(long, value_name = "RESULTS")]
    rerun_failed: Option<PathBuf>,
    /// Use this suite file in place of the built-in suites. Repeatable
    #[arg(long = "suite", value_name = "FILE")]
    suites: Vec<PathBuf>,
    /// Run one of this many shards [env: GTEST_TOTAL_SHARDS]
    #[arg(long = "gtest_total_shards", value_name = "N", allow_negative_numbers = true)]
    total_shards: Option<i64>,
    /// Which of them, from 0 [env: GTEST_SHARD_INDEX]
    #[arg(long = "gtest_shard_index", value_name = "N", allow_negative_numbers = true)]
    shard_index: Option<i64>,
}

/// A selection that has been read and checked, but not yet expanded.
pub struct Choice {
    pub suites: Suites,
    /// The files that those came from.
    pub suite_files: Vec<PathBuf>,
    pub selection: Selection,
    /// The cases, where they are named one by one.
    named: Option<Vec<Case>>,
    /// The run whose failures are run again.
    pub earlier: Option<Earlier>,
}

fn shard(index: Option<i64>, total: Option<i64>) -> Result<Option<Shard>> {
    if let Some(path) = variable::<PathBuf>("GTEST_SHARD_STATUS_FILE")? {
        std::fs::write(&path, "")
            .map_err(|error| anyhow::anyhow!("cannot write GTEST_SHARD_STATUS_FILE, {}: {error}", path.display()))?;
    }
    // GoogleTest writes -1 for one that is not set.
    let given =
        |flag: Option<i64>, name| anyhow::Ok(flag.or(variable(name)?).filter(|&it| it != -1).map(TryInto::try_into));
    match (given(index, "GTEST_SHARD_INDEX")?, given(total, "GTEST_TOTAL_SHARDS")?) {
        (None, None) => Ok(None),
        (Some(Ok(index)), Some(Ok(total))) if index < total => Ok(Some(Shard { index, total })),
        _ => bail!("a shard needs both GTEST_TOTAL_SHARDS and a GTEST_SHARD_INDEX from 0 to one less"),
    }
}

impl SelectArgs {
    /// Bazel's `--test_filter` arrives in a variable of its own.
    fn filter(&self) -> Option<String> {
        self.filter.clone().or_else(|| std::env::var("TESTBRIDGE_TEST_ONLY").ok().filter(|it| !it.is_empty()))
    }

    /// Without suite files of the user's, it chooses among the cases of `bench`.
    pub fn read_for_timing(&self) -> Result<Choice> {
        if !self.suites.is_empty() {
            return self.read();
        }
        let (suites, conditions) = Suites::for_timing(&self.conditions)?;
        self.choose(suites, Vec::new(), conditions, self.rerun_failed.as_deref().map(Earlier::read).transpose()?)
    }

    pub fn read(&self) -> Result<Choice> {
        let earlier = self.rerun_failed.as_deref().map(Earlier::read).transpose()?;
        let suite_files = match earlier.as_ref().filter(|_| self.suites.is_empty()) {
            Some(earlier) => earlier.invocation.suites.iter().map(PathBuf::from).collect(),
            None => self.suites.clone(),
        };
        let suites = Suites::load(&suite_files)?;
        if !suite_files.is_empty() {
            suites.validate()?;
        }
        let conditions = self
            .conditions
            .iter()
            .map(|text| text.parse::<Condition>().map_err(|problem| anyhow::anyhow!("--where {text}: {problem}")));
        self.choose(suites, suite_files, conditions.collect::<Result<_>>()?, earlier)
    }

    fn choose(
        &self,
        suites: Suites,
        suite_files: Vec<PathBuf>,
        conditions: Vec<Condition>,
        earlier: Option<Earlier>,
    ) -> Result<Choice> {
        let mut selection = Selection {
            filter: Filter::new(self.filter().as_deref().unwrap_or("*")),
            conditions,
            apis: Api::ALL.into(),
            profile: self.profile,
            shard: shard(self.shard_index, self.total_shards)?,
        };
        let names = self.cases.iter().chain(earlier.iter().flat_map(|it| &it.names));
        let named = if self.cases.is_empty() && self.rerun_failed.is_none() {
            let exact =
                selection.filter.exact().filter(|name| name.contains('/')).and_then(|name| suites.listed_case(name));
            exact.map(|case| vec![case])
        } else {
            // A check of the stack can fail under any suites.
            let checks = Suites::of_stack_checks()?;
            let case = |name: &String| suites.case(name).or_else(|error| checks.listed_case(name).ok_or(error));
            Some(names.map(case).collect::<Result<_>>()?)
        };
        // A rerun line has to work in a shell that still has GTEST_FILTER or a shard's variables set.
        if named.is_some() && self.rerun_failed.is_none() {
            selection.filter = Filter::new("*");
            selection.shard = selection.shard.filter(|_| self.cases.is_empty());
        }
        Ok(Choice { suites, suite_files, selection, named, earlier })
    }

    pub fn to_json(&self, choice: &Choice, allow_empty: bool) -> serde_json::Value {
        let shard = choice.selection.shard.map(|it| json!({"index": it.index, "total": it.total}));
        let suites: Vec<_> = choice.suite_files.iter().map(|path| path.to_string_lossy()).collect();
        json!({
            "profile": self.profile, "filter": self.filter(), "where": self.conditions, "api": choice.selection.apis,
            "cases": self.cases, "suites": suites, "shard": shard, "allow_empty": allow_empty,
            "rerun_failed": self.rerun_failed.is_some(),
        })
    }
}

impl Choice {
    /// Narrows the selection to the `present` APIs, and says what probing them has to find out.
    pub fn restrict(&mut self, present: Vec<Api>) -> Result<Wishes> {
        self.selection.apis = present;
        let Some(named) = &self.named else {
            self.selection.apis = self.suites.apis(&self.selection);
            let algorithms = self
                .selection
                .apis
                .iter()
                .copied()
                .filter(|&api| self.suites.asks_for_algorithms(api, &self.selection));
            return Ok(Wishes {
                algorithms: algorithms.collect(),
                gpu: self.suites.asks_for_gpu(&self.selection),
                plugins: false,
            });
        };
        for case in named {
            ensure!(
                self.selection.apis.contains(&case.api()),
                "{case} needs the api {}, which this stack or --api lacks",
                case.api()
            );
        }
        self.selection.apis.retain(|&api| named.iter().any(|case| case.api() == api));
        Ok(Wishes::of(named))
    }

    pub fn cases(&self, algorithms: &Algorithms) -> Result<Vec<Case>> {
        match &self.named {
            Some(named) => Ok(named.iter().filter(|case| self.selection.admits(case)).cloned().collect()),
            None => self.suites.select(&self.selection, algorithms),
        }
    }

    pub fn spelt_suites(&self) -> String {
        self.suite_files.iter().map(|path| format!(" --suite {}", quoted(path))).collect()
    }

    pub fn is_named(&self) -> bool {
        self.named.is_some()
    }

    /// Whether it is fine for no case to match.
    pub fn may_be_empty(&self) -> bool {
        self.selection.shard.is_some() || self.earlier.is_some()
    }

    /// Whether it is fine for every case to skip.
    fn may_all_skip(&self) -> bool {
        self.may_be_empty()
            || self.named.as_ref().is_some_and(|named| named.len() == 1)
            || self.selection.filter.exact().is_some()
    }

    /// Says so if a run with no failure has tested too little to count as a success.
    pub fn shortfall(&self, digest: &Digest) -> Option<String> {
        let all_skipped = digest.totals.skipped == digest.totals.total() && !self.may_all_skip();
        let nothing =
            all_skipped.then(|| "every case was skipped, so nothing was tested; --allow-empty accepts that".into());
        nothing.or_else(|| digest.starvation()).filter(|_| !digest.has_failed())
    }

    /// Whether a selection that matches nothing could match on another stack.
    pub fn depends_on_the_stack(&self, wishes: &Wishes) -> bool {
        let in_any_api = Selection { apis: Api::ALL.into(), ..self.selection.clone() };
        !wishes.algorithms.is_empty()
            || self.suites.select(&in_any_api, &Algorithms::default()).is_ok_and(|cases| !cases.is_empty())
    }

    /// Why nothing matches, and what might.
    pub fn explain_nothing(&self, present: &[Api]) -> Result<String> {
        let matching = |selection: Selection| self.suites.select(&selection, &Algorithms::default());
        let in_full = Selection { profile: Profile::Full, apis: present.to_vec(), ..self.selection.clone() };
        let in_any_api = matching(Selection { apis: Api::ALL.into(), ..self.selection.clone() })?;
        let mentions_sweep = self.selection.conditions.iter().any(Condition::is_about_algorithms)
            || self.selection.filter.text().contains("algorithm");
        let advice = if self.selection.profile == Profile::Quick && (!matching(in_full)?.is_empty() || mentions_sweep) {
            "there are matches in the full profile; add --profile full".into()
        } else if let Some(case) = in_any_api.first().filter(|_| self.named.is_none()) {
            format!("the matches are for the api {}, which this stack or --api lacks", case.api())
        } else {
            match &self.suites.names_near(&self.selection.filter)[..] {
                [] => "`collcheck list` shows the names".into(),
                near => format!("did you mean {}?", near.join(", ")),
            }
        };
        Ok(format!("no case matches the selection; {advice}"))
    }
}
