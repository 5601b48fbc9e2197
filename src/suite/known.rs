//! Lists of known defects, which turn the failures that they describe into `known`.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_saphyr::Spanned;
use wildmatch::WildMatch;

use super::yaml::{self, Format, List, OneOrMany, Parsed, Word};
use crate::case::{Case, FailureKind, Field, Key, Params, Product, Value, Version, parse_size};

const BUILT_IN: &str = include_str!("../../suites/known_defects.yaml");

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
    library: Word<Product>,
    from: Option<Word<Version>>,
    fixed_in: Option<Word<Version>>,
    #[serde(default)]
    suite: List<String>,
    #[serde(default)]
    scenario: List<String>,
    /// Whole names, for a list that was written from a run.
    #[serde(default)]
    cases: List<String>,
    /// Alternatives, of which one must hold.
    #[serde(default, rename = "where")]
    patterns: List<Pattern>,
    #[serde(default)]
    kinds: List<Word<FailureKind>>,
    reason: String,
    pub reproducer: Option<String>,
    url: Option<String>,
}

/// A key, or `bytes`, the size of a block.
#[derive(Clone, Copy)]
enum Subject {
    Key(Key),
    Bytes,
}

enum Allowed {
    Value(Value),
    Range(RangeInclusive<i64>),
}

#[derive(Default)]
struct Pattern(Vec<(Subject, Vec<Allowed>)>);

impl Pattern {
    fn matches(&self, case: &Case) -> bool {
        self.0.iter().all(|(subject, allowed)| {
            let value = match *subject {
                Subject::Key(key) => case.params.get(key),
                Subject::Bytes => (case.params.count * case.params.element.size() as u64).value(),
            };
            allowed.iter().any(|allowed| match (allowed, value) {
                (Allowed::Range(range), Value::Number(number)) => range.contains(&number),
                (Allowed::Value(wanted), _) => *wanted == value,
                _ => false,
            })
        })
    }
}

fn read_allowed(subject: Subject, text: &str) -> Result<Allowed, String> {
    let read = |text: &str| match subject {
        Subject::Bytes => parse_size(text).map(Field::value),
        Subject::Key(key) => {
            let mut holder = Params::DEFAULT;
            holder.set(key, text).map(|()| holder.get(key))
        }
    };
    let Some((low, high)) = text.split_once("..") else { return read(text).map(Allowed::Value) };
    let bound = |text: &str, open| match text.trim() {
        "" => Ok(open),
        text => match read(text)? {
            Value::Number(number) => Ok(number),
            _ => Err(format!("`{text}` is no number, so it cannot end a range")),
        },
    };
    Ok(Allowed::Range(bound(low, i64::MIN)?..=bound(high.trim_start_matches('='), i64::MAX)?))
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Pattern::default())
    }
}

impl<'de> Visitor<'de> for Pattern {
    type Value = Pattern;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a mapping from keys to values, lists or ranges such as 2..8")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Pattern, A::Error> {
        let read_subject = |text: &str| match text {
            "bytes" => Ok(Subject::Bytes),
            key => Key::read(key).map(Subject::Key).map_err(|problem| format!("the key {problem}")),
        };
        while let Some(subject) = map.next_key_seed(Parsed(&read_subject))? {
            self.0.push((subject, map.next_value_seed(OneOrMany(Parsed(&|text| read_allowed(subject, text))))?));
        }
        Ok(self)
    }
}

impl Defect {
    pub fn library(&self) -> Product {
        self.library.0
    }

    /// The reason, and where to read more.
    pub fn explanation(&self) -> String {
        let pointers = [("reproducer: ", &self.reproducer), ("see ", &self.url)];
        pointers
            .iter()
            .filter_map(|(label, it)| Some(format!(" ({label}{})", it.as_ref()?)))
            .fold(self.reason.trim().into(), |all, it| all + &it)
    }

    pub fn affects(&self, version: Version) -> bool {
        self.from.as_ref().is_none_or(|from| from.0 <= version)
            && self.fixed_in.as_ref().is_none_or(|fix| version < fix.0)
    }

    pub fn covers(&self, case: &Case) -> bool {
        let named = |patterns: &List<String>, name: &str| {
            let matches = |it: &String| it == name || (it.contains('*') && WildMatch::new(it).matches(name));
            patterns.0.is_empty() || patterns.0.iter().any(matches)
        };
        (self.patterns.0.is_empty() || self.patterns.0.iter().any(|pattern| pattern.matches(case)))
            && named(&self.suite, &case.scenario.suite)
            && named(&self.scenario, &case.scenario.name)
            && (self.cases.0.is_empty() || self.cases.0.binary_search(&case.to_string()).is_ok())
    }

    pub fn shows_as(&self, kind: FailureKind) -> bool {
        self.kinds.0.is_empty() || self.kinds.0.iter().any(|listed| listed.0 == kind)
    }
}

#[derive(Default)]
pub struct KnownDefects(pub Vec<Defect>);

impl KnownDefects {
    /// The built-in list and those in `files`.
    pub fn load(files: &[PathBuf]) -> Result<Self> {
        let mut known = KnownDefects::default();
        known.add("known_defects.yaml", BUILT_IN.as_bytes())?;
        for path in files {
            known.add(&path.display().to_string(), &yaml::read(path)?)?;
        }
        Ok(known)
    }

    pub(super) fn add(&mut self, origin: &str, text: &[u8]) -> Result<()> {
        for entry in yaml::parse::<File>(origin, text)?.into_iter().flat_map(|file| file.defects) {
            let (line, mut defect) = (entry.referenced.line(), entry.value);
            let narrowed = [&defect.suite, &defect.scenario, &defect.cases].iter().any(|it| !it.0.is_empty())
                || !defect.patterns.0.is_empty();
            ensure!(
                narrowed,
                "{origin}, line {line}: `{}` would cover every case; give it `suite`, `scenario`, `where` or `cases`",
                defect.id
            );
            defect.cases.0.sort();
            self.0.push(defect);
        }
        Ok(())
    }
}
