//! The format of a suite file.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_saphyr::Spanned;
use strum::VariantArray;

use super::matrix::{Choice, Matrix};
use super::yaml::{self, Format, List, Word};
use crate::case::{Api, Collective, Key, Kind, Profile, Scenario, Steps};

const PLACEHOLDER: &str = "{collective}";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SuiteFile {
    #[serde(rename = "format")]
    _format: Format,
    /// A place to define YAML anchors.
    #[serde(rename = "anchors")]
    _anchors: Option<IgnoredAny>,
    suite: String,
    api: Option<Word<Api>>,
    #[serde(default)]
    aliases: List<String>,
    scenarios: IndexMap<String, Spanned<ScenarioEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ScenarioEntry {
    kind: Word<Kind>,
    api: Option<Word<Api>>,
    profile: Option<Word<Profile>>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    matrix: List<Matrix>,
    #[serde(default)]
    pairs: List<Matrix>,
    #[serde(default)]
    steps: List<String>,
    #[serde(default)]
    with: IndexMap<String, List<String>>,
}

/// A scenario with what it takes to list its cases.
pub struct Definition {
    pub scenario: Arc<Scenario>,
    pub profile: Profile,
    /// The cases are the union of the products of these.
    pub matrices: Vec<Matrix>,
    /// Keys that are covered pairwise at each point of a matrix. Later entries add values to the first.
    pub pairs: Vec<Matrix>,
    /// Each as it is written, and with its placeholders filled in every way.
    pub programs: Vec<(String, Vec<Steps>)>,
    /// File and line.
    pub origin: String,
    /// Whether this is one of the suites that a name with a placeholder stands for.
    pub templated: bool,
}

impl Definition {
    /// Every value that the scenario lists for `key`.
    pub fn choices(&self, key: Key) -> impl Iterator<Item = &Choice> {
        self.matrices.iter().chain(&self.pairs).filter_map(move |matrix| matrix.choices(key)).flatten()
    }

    pub fn sweeps_algorithms(&self) -> bool {
        self.choices(Key::Component)
            .chain(self.choices(Key::Algorithm))
            .any(|choice| matches!(choice, Choice::All | Choice::Hierarchical))
    }
}

pub fn is_identifier(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub fn collective_in_name(suite: &str) -> Option<Collective> {
    suite.strip_prefix("test_mpi_").or(suite.strip_prefix("test_"))?.parse().ok()
}

/// The collectives that `matrix` names, or else `implied`.
pub fn collectives(matrix: &Matrix, api: Api, implied: Collective) -> Vec<Collective> {
    let Some(choices) = matrix.choices(Key::Collective) else { return vec![implied] };
    let listed = choices.iter().flat_map(|choice| match choice {
        Choice::Fixed(holder) => vec![holder.collective],
        _ => Collective::VARIANTS.to_vec(),
    });
    listed.filter(|collective| collective.exists_in(api)).collect()
}

pub fn parse(origin: &str, text: &[u8]) -> Result<Vec<Definition>> {
    let mut definitions = Vec::new();
    for file in yaml::parse::<SuiteFile>(origin, text)? {
        ensure!(!file.scenarios.is_empty(), "{origin}: the suite {} has no scenario", file.suite);
        for (name, entry) in &file.scenarios {
            let origin = format!("{origin}, line {}", entry.referenced.line());
            let defined = define(&file, name, &entry.value, &origin);
            definitions.extend(defined.with_context(|| format!("{origin}: scenario `{name}`"))?);
        }
    }
    Ok(definitions)
}

fn define(file: &SuiteFile, name: &str, entry: &ScenarioEntry, origin: &str) -> Result<Vec<Definition>> {
    let api = entry.api.as_ref().or(file.api.as_ref()).context("it has no `api`; say ucc, mpi or ucp")?.0;
    let kind = entry.kind.0;
    ensure!(kind.exists_in(api), "the kind {kind} does not exist for the api {api}");
    for word in [name, &file.suite.replace(PLACEHOLDER, "_")] {
        ensure!(is_identifier(word), "`{word}` is no name; use letters, digits and `_`");
    }
    for (variable, value) in &entry.env {
        ensure!(is_identifier(variable) && !value.contains('\0'), "`{variable}` cannot be set in the environment");
    }
    let matrices = if entry.matrix.0.is_empty() { vec![Matrix::default()] } else { entry.matrix.0.clone() };
    for (key, _) in entry.pairs.0.iter().flat_map(|stage| &stage.0) {
        let shapes_jobs = matches!(key, Key::Collective | Key::Component | Key::Algorithm | Key::Tuning);
        ensure!(!shapes_jobs, "{key} belongs under `matrix`, not `pairs`");
        ensure!(matrices.iter().all(|it| it.choices(*key).is_none()), "{key} is under both `matrix` and `pairs`");
    }
    let mut all = matrices.iter().chain(&entry.pairs.0);
    ensure!(
        all.all(|it| it.choices(Key::Steps).is_none()),
        "`steps` belongs beside `kind`, not under `matrix` or `pairs`"
    );
    ensure!((kind == Kind::Program) != entry.steps.0.is_empty(), "`steps` and `kind: program` go together");
    let programs = entry.steps.0.iter().map(|it| Ok((it.clone(), super::programs::variants(api, it, &entry.with)?)));
    let programs = programs.collect::<Result<Vec<_>>>()?;
    let templated = file.suite.contains(PLACEHOLDER);
    let names_collective = templated || collective_in_name(&file.suite).is_none();
    let unsaid =
        kind.runs_collective() && names_collective && matrices.iter().any(|it| it.choices(Key::Collective).is_none());
    ensure!(!unsaid, "its matrix does not say which `collective`");

    let mut spellings: Vec<String> = vec![String::new()];
    if templated {
        let listed = |it: &&Collective| matrices.iter().any(|matrix| collectives(matrix, api, **it).contains(it));
        spellings = Collective::VARIANTS.iter().filter(listed).map(Collective::to_string).collect();
    }
    let definitions = spellings.iter().map(|spelling| {
        let suite = file.suite.replace(PLACEHOLDER, spelling);
        let aliases = file.aliases.0.iter().map(|alias| alias.replace(PLACEHOLDER, spelling)).collect();
        let collective = spelling.parse().ok().or(collective_in_name(&suite));
        Definition {
            scenario: Arc::new(Scenario {
                suite,
                name: name.into(),
                api,
                kind,
                env: entry.env.clone(),
                aliases,
                collective,
            }),
            profile: entry.profile.as_ref().map_or(Profile::Quick, |profile| profile.0),
            matrices: matrices.clone(),
            pairs: entry.pairs.0.clone(),
            programs: programs.clone(),
            origin: origin.into(),
            templated,
        }
    });
    Ok(definitions.collect())
}
