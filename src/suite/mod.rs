//! Suite files, the cases that they expand to, and the ways to choose among those. The main type is [`Suites`].

mod cover;
mod expand;
mod explore;
mod file;
mod filter;
#[cfg(test)]
mod gap_tests;
mod known;
mod matrix;
mod pattern;
mod programs;
mod select;
#[cfg(test)]
mod tests;
mod timed;
mod yaml;
mod yaml_errors;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};

pub use explore::Explorer;
pub use filter::Filter;
pub use known::{Defect, KnownDefects};
pub use select::{Condition, Selection, Shard};
pub use yaml::MAX_FILE_MIB;

use crate::case::{Api, Case, Field, Key, Kind, Params, Scenario, suggest};
use crate::program::{Program, Situation, normalise, ucp};
use file::Definition;

/// The scenario of the cases that `--explore` makes up.
const EXPLORED: &str = "explore";

macro_rules! embed {
    ($($name:literal),+) => { &[$(($name, include_str!(concat!("../../suites/", $name)))),+] };
}

const BUILT_IN: &[(&str, &str)] = embed!(
    "stack.yaml",
    "ucp_lifecycle.yaml",
    "ucp_tag.yaml",
    "ucp_am.yaml",
    "ucp_stream.yaml",
    "ucp_rma.yaml",
    "ucp_connect.yaml",
    "ucc_lifecycle.yaml",
    "ucc_collectives.yaml",
    "ucc_features.yaml",
    "ucc_memory.yaml",
    "ucc_big_count.yaml",
    "ucc_programs.yaml",
    "ucc_nodes.yaml",
    "mpi_collectives.yaml",
    "mpi_comm.yaml",
    "mpi_big_count.yaml",
    "mpi_programs.yaml",
    "mpi_nodes.yaml"
);

pub struct Suites {
    definitions: Vec<Definition>,
}

impl Suites {
    /// The suites in `files`, or the built-in ones when there are none.
    pub fn load(files: &[PathBuf]) -> Result<Self> {
        let mut suites = Suites { definitions: Vec::new() };
        for (name, text) in BUILT_IN.iter().filter(|_| files.is_empty()) {
            suites.add(name, text.as_bytes())?;
        }
        for path in files {
            suites.add(&path.display().to_string(), &yaml::read_suite(path)?)?;
        }
        Ok(suites)
    }

    /// `test_stack` alone, whose checks are recorded under any suites when they fail.
    pub fn of_stack_checks() -> Result<Self> {
        let (mut suites, (name, text)) = (Suites { definitions: Vec::new() }, BUILT_IN[0]);
        suites.add(name, text.as_bytes()).map(|()| suites)
    }

    fn add(&mut self, origin: &str, text: &[u8]) -> Result<()> {
        for definition in file::parse(origin, text)? {
            let Scenario { suite, name, .. } = &*definition.scenario;
            ensure!(self.find(suite, name).is_none(), "{}: {suite}.{name} is defined twice", definition.origin);
            self.definitions.push(definition);
        }
        Ok(())
    }

    fn find(&self, suite: &str, name: &str) -> Option<&Arc<Scenario>> {
        self.scenarios().find(|scenario| scenario.suite == suite && scenario.name == name)
    }

    pub fn scenarios(&self) -> impl Iterator<Item = &Arc<Scenario>> {
        self.definitions.iter().map(|definition| &definition.scenario)
    }

    /// The case with exactly this name, in a scenario that exists.
    pub fn listed_case(&self, name: &str) -> Option<Case> {
        let is_listed = |case: &Case| {
            self.find(&case.scenario.suite, &case.scenario.name).is_some() || case.scenario.name == EXPLORED
        };
        self.parse_name(name).ok().filter(|case| is_listed(case) && case.to_string() == name)
    }

    /// The case that a well-formed name stands for, listed or not.
    pub fn case(&self, name: &str) -> Result<Case> {
        self.parse_name(name.trim()).with_context(|| format!("bad case name `{name}`"))
    }

    fn parse_name(&self, name: &str) -> Result<Case> {
        let mut parts = name.split('/');
        let head = parts.next().and_then(|head| head.split_once('.'));
        let (suite, scenario) = head.context("a name is `suite.scenario/key=value/...`")?;
        let scenario = self.find(suite, scenario).cloned().or_else(|| unlisted(suite, scenario)).ok_or_else(|| {
            let known: Vec<_> = self.scenarios().map(|it| format!("{}.{}", it.suite, it.name)).collect();
            let wanted = format!("{suite}.{scenario}");
            let nearest = known.iter().max_by(|a, b| strsim::jaro(a, &wanted).total_cmp(&strsim::jaro(b, &wanted)));
            anyhow!(
                "no such scenario (the nearest is {}); one of your own needs --suite",
                nearest.map_or("none", |it| it)
            )
        })?;

        let mut params = Params::DEFAULT;
        params.collective = scenario.collective.unwrap_or(params.collective);
        let mut given = Vec::new();
        for part in parts {
            let (key, value) = part.split_once('=').with_context(|| format!("`{part}` is not key=value"))?;
            let key = Key::read(key).map_err(|problem| anyhow!("the key {problem}"))?;
            ensure!(!given.contains(&key), "{key} is given twice");
            params.set(key, value).map_err(|problem| anyhow!("{key}: {problem}"))?;
            given.push(key);
        }
        let (api, kind) = (scenario.api, scenario.kind);
        if let Some(key) =
            given.iter().find(|&&key| !kind.takes(key, api, &params) && params.get(key) != Params::DEFAULT.get(key))
        {
            let keys = Key::ALL.iter().filter(|&&key| kind.takes(key, api, &params)).map(|&key| key.into());
            bail!("{key} does not apply here; {}", suggest("", keys));
        }
        let params = normalise(api, kind, params).map_err(|reason| anyhow!(reason))?;
        Ok(Case { scenario, params })
    }
}

/// The suite of a collective or of programs says all that running one of its cases needs, whatever the scenario is called.
fn unlisted(suite: &str, name: &str) -> Option<Arc<Scenario>> {
    let api = [Api::Mpi, Api::Ucp].into_iter().find(|&api| suite.starts_with(prefix(api))).unwrap_or(Api::Ucc);
    let collective = file::collective_in_name(suite).filter(|_| api != Api::Ucp);
    let kind = if is_of_programs(suite) { Kind::Program } else { collective.map(|_| Kind::Collective)? };
    file::is_identifier(name).then(|| {
        let (suite, name) = (suite.into(), name.into());
        Arc::new(Scenario { suite, name, api, kind, env: <_>::default(), aliases: vec![], collective })
    })
}

fn is_of_programs(suite: &str) -> bool {
    matches!(suite, "test_program" | "test_mpi_program" | "test_ucp_program")
}

/// What the built-in suites of `api` begin with.
fn prefix(api: Api) -> &'static str {
    match api {
        Api::Ucp => "test_ucp_",
        Api::Ucc => "test_",
        Api::Mpi => "test_mpi_",
    }
}

/// Each call of a program, with a case that has its keys: for a collective, one that makes this call alone.
pub fn calls_of(case: &Case) -> Vec<(Case, Situation)> {
    if case.api() == Api::Ucp {
        let (params, ranks) = (&case.params, Vec::from_iter(0..case.params.world));
        let script = ucp::script(case.kind(), params).unwrap_or_default();
        return script.situations(params.spread().footprint(&ranks)).into_iter().map(|it| (case.clone(), it)).collect();
    }
    let Params { job, transport, repeat, nodes, placement, .. } = case.params;
    let program =
        (case.kind() == Kind::Program).then(|| Program::of(case.api(), case.kind(), &case.params).ok()).flatten();
    let alone = |params: Params| {
        let scenario = unlisted(&format!("{}{}", prefix(case.api()), params.collective), &case.scenario.name)?;
        Some(Case { scenario, params: Params { job, transport, repeat, nodes, placement, ..params } })
    };
    let with_case = |it: Situation| {
        let own = it.collective.and_then(alone);
        (own.unwrap_or_else(|| case.clone()), it)
    };
    program.iter().flat_map(Program::situations).map(with_case).collect()
}
