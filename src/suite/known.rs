//! Lists of known defects, which turn the failures that they describe into `known`.

use std::cell::LazyCell;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Deserializer, de};
use serde_saphyr::Spanned;
use wildmatch::WildMatch;

use super::pattern::Pattern;
use super::yaml::{self, Format, List, Parsed, Word};
use super::{Suites, calls_of, file, is_of_programs};
use crate::case::{Api, Architecture, Case, FailureKind, Label, Params, Spread, Version, suggest};
use crate::product;

const BUILT_IN_TEXT: &str = include_str!("../../suites/known_defects.yaml");

static BUILT_IN: LazyLock<Result<Vec<Defect>>> = LazyLock::new(|| {
    let mut known = KnownDefects::default();
    known.add("known_defects.yaml", BUILT_IN_TEXT.as_bytes(), &[]).map(|()| known.added)
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: Format,
    #[serde(rename = "anchors")]
    _anchors: Option<de::IgnoredAny>,
    #[serde(default)]
    defects: Vec<Spanned<Defect>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Defect {
    pub id: String,
    #[serde(deserialize_with = "library")]
    pub library: Label,
    /// Without it, a defect of UCX may also show in the libraries above it.
    api: Option<Word<Api>>,
    /// Whether only a build with assertions has it.
    #[serde(default)]
    pub with_assertions: bool,
    #[serde(default, deserialize_with = "some")]
    architecture: Vec<Word<Architecture>>,
    from: Option<Word<Version>>,
    fixed_in: Option<Word<Version>>,
    /// The releases on which the reproducer was seen to fail.
    #[serde(default)]
    seen_in: List<Word<Version>>,
    #[serde(default, deserialize_with = "names")]
    suite: Vec<String>,
    #[serde(default, deserialize_with = "names")]
    scenario: Vec<String>,
    /// Whole names in order, for a list that was written from a run.
    #[serde(default, deserialize_with = "names")]
    cases: Vec<String>,
    /// Alternatives, of which one must hold.
    #[serde(default, rename = "where", deserialize_with = "some")]
    patterns: Vec<Pattern>,
    #[serde(default, deserialize_with = "some")]
    kinds: Vec<Word<FailureKind>>,
    pub reason: String,
    pub reproducer: Option<String>,
    url: Option<String>,
    workaround: Option<String>,
}

fn library<'de, D: Deserializer<'de>>(input: D) -> Result<Label, D::Error> {
    de::DeserializeSeed::deserialize(Parsed(&product::read_name), input)
}

/// A field that is left out narrows nothing, so one that is given must not read as if it were left out.
fn some<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<Vec<T>, D::Error> {
    let List(items) = List::deserialize(input)?;
    if items.is_empty() {
        return Err(de::Error::custom("an empty list would narrow nothing; give it a value, or leave it out"));
    }
    Ok(items)
}

/// No name holds a comma, so `a, b` is a list without its brackets.
fn names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let written: Vec<String> = some(input)?;
    Ok(written.iter().flat_map(|text| text.split(',')).map(|name| name.trim().into()).collect())
}

fn is_named(pattern: &str, name: &str) -> bool {
    pattern == name || (pattern.contains('*') && WildMatch::new(pattern).matches(name))
}

impl Defect {
    /// The reason, how to avoid it, and where to read more.
    pub fn explanation(&self) -> String {
        let pointers = [("workaround: ", &self.workaround), ("reproducer: ", &self.reproducer), ("see ", &self.url)];
        pointers
            .iter()
            .filter_map(|(label, it)| Some(format!(" ({label}{})", it.as_ref()?.trim())))
            .fold(self.reason.trim().into(), |all, it| all + &it)
    }

    pub fn affects(&self, version: Version) -> bool {
        self.from.as_ref().is_none_or(|from| from.0 <= version)
            && self.fixed_in.as_ref().is_none_or(|fix| version < fix.0)
    }

    pub fn holds_on(&self, architecture: Architecture) -> bool {
        self.architecture.is_empty() || self.architecture.iter().any(|listed| listed.0 == architecture)
    }

    /// Those of `defects` that cover `case`, or one of the calls of its program, when its ranks lie as in `spread`.
    pub fn covering<'d>(defects: impl IntoIterator<Item = &'d Defect>, case: &Case, spread: Spread) -> Vec<&'d Defect> {
        let name = LazyCell::new(|| case.to_string());
        let params = Params { nodes: spread.nodes, placement: spread.placement, ..case.params };
        let case = &Case { params, ..case.clone() };
        let named =
            |patterns: &[String], name: &str| patterns.is_empty() || patterns.iter().any(|it| is_named(it, name));
        let calls = calls_of(case);
        let describes = |it: &Defect, case: &Case, call| {
            (it.patterns.is_empty() || it.patterns.iter().any(|pattern| pattern.matches(case, call)))
                && named(&it.suite, &case.scenario.suite)
                && named(&it.scenario, &case.scenario.name)
        };
        let covers = |it: &&Defect| {
            it.api.as_ref().is_none_or(|api| api.0 == case.api())
                && (describes(it, case, None) || calls.iter().any(|(case, call)| describes(it, case, Some(call))))
                && (it.cases.is_empty() || it.cases.binary_search(&name).is_ok())
        };
        defects.into_iter().filter(covers).collect()
    }

    pub fn shows_as(&self, kind: FailureKind) -> bool {
        self.kinds.is_empty() || self.kinds.iter().any(|listed| listed.0 == kind)
    }

    fn check(&self) -> Result<()> {
        let narrowed = [&self.suite, &self.scenario, &self.cases].iter().any(|it| !it.is_empty());
        ensure!(
            narrowed || !self.patterns.is_empty(),
            "it would cover every case; give it `suite`, `scenario`, `where` or `cases`"
        );
        ensure!(
            self.from.as_ref().is_none_or(|from| self.affects(from.0)),
            "`fixed_in` is not after `from`, so it affects no release; quote a version such as \"1.10\""
        );
        let outside = self.seen_in.0.iter().map(|it| it.0).find(|&version| !self.affects(version));
        outside.map_or(Ok(()), |it| anyhow::bail!("it was seen in {it}, which `from` and `fixed_in` leave out"))
    }

    /// Gives each of `cases` its one spelling, and tells of the names that stand for nothing in `suites`.
    fn resolve_names(&mut self, suites: &[&Suites]) -> Vec<String> {
        let scenarios = || suites.iter().flat_map(|it| it.scenarios());
        let in_suite = |name: &str| self.suite.is_empty() || self.suite.iter().any(|it| is_named(it, name));
        let mut suite_names: Vec<_> = scenarios().map(|it| it.suite.as_str()).collect();
        let mut scenario_names: Vec<_> = scenarios().filter(|it| in_suite(&it.suite)).map(|it| &*it.name).collect();
        scenario_names.extend(self.suite.iter().all(|it| may_be_explored(it)).then_some(super::EXPLORED));
        let mut doubts = Vec::from_iter(product::named(self.library.as_str()).is_none().then(|| {
            let known = suggest(self.library.as_str(), product::ALL.iter().map(|it| it.name));
            format!("it applies only to an MPI that calls itself `{}`; for another library, {known}", self.library)
        }));
        for (what, given, names) in
            [("suite", &self.suite, &mut suite_names), ("scenario", &self.scenario, &mut scenario_names)]
        {
            names.sort();
            names.dedup();
            let unknown = given.iter().filter(|it| !names.iter().any(|name| is_named(it, name)));
            doubts.extend(unknown.map(|it| format!("there is no {what} `{it}`; {}", suggest(it, names.clone()))));
        }
        let mut first_bad = None;
        for name in &mut self.cases {
            match suites.iter().map(|it| it.case(name)).reduce(Result::or) {
                Some(Ok(case)) => *name = case.to_string(),
                other => first_bad = first_bad.or(other.and_then(Result::err)),
            }
        }
        self.cases.sort();
        doubts.extend(first_bad.map(|error| format!("{error:#}")));
        doubts
    }
}

fn may_be_explored(suite: &str) -> bool {
    suite.contains('*') || is_of_programs(suite) || file::collective_in_name(suite).is_some()
}

#[derive(Default)]
pub struct KnownDefects {
    has_built_in: bool,
    added: Vec<Defect>,
    /// The parts of entries that cover nothing. They are no error, since a list may serve runs with other suites too.
    pub doubts: Vec<String>,
}

impl KnownDefects {
    /// The built-in list and those in `files`. Their names are looked up in `suites` and in the built-in ones.
    pub fn load(files: &[PathBuf], suites: &Suites) -> Result<Self> {
        // The built-in list is long, so it is read while the first job loads its library.
        let _ = std::thread::Builder::new().spawn(|| LazyLock::force(&BUILT_IN));
        let mut known = KnownDefects { has_built_in: true, ..KnownDefects::default() };
        if !files.is_empty() {
            let built_in = Suites::load(&[])?;
            for path in files {
                known.add(&path.display().to_string(), &yaml::read(path)?, &[suites, &built_in])?;
            }
        }
        Ok(known)
    }

    pub fn defects(&self) -> Result<Vec<&Defect>> {
        let built_in =
            self.has_built_in.then(|| BUILT_IN.as_ref().map_err(|error| anyhow!("{error:#}"))).transpose()?;
        Ok(built_in.into_iter().flatten().chain(&self.added).collect())
    }

    /// With no `suites` the names are taken as they are.
    pub fn add(&mut self, origin: &str, text: &[u8], suites: &[&Suites]) -> Result<()> {
        for entry in yaml::parse::<File>(origin, text)?.into_iter().flat_map(|file| file.defects) {
            let mut defect = entry.value;
            let place = format!("{origin}, line {}: `{}`", entry.referenced.line(), defect.id);
            defect.check().context(place.clone())?;
            if suites.is_empty() {
                defect.cases.sort();
            } else {
                self.doubts.extend(defect.resolve_names(suites).iter().map(|it| format!("{place}: {it}")));
            }
            self.added.push(defect);
        }
        Ok(())
    }
}

#[cfg(test)]
#[path = "known_tests.rs"]
mod tests;
