//! Reads the YAML files that users write, within limits.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::marker::PhantomData;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::value::{MapAccessDeserializer, StringDeserializer};
use serde::de::{self, Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};

use super::yaml_errors::Wording;
use crate::case::Field;

/// A list that was written from a run names each failed case, and this holds those of the largest run.
pub const MAX_FILE_MIB: u64 = 512;
const MAX_SUITE_MIB: u64 = 16;
const MAX_DEPTH: usize = 16;
/// Counts what aliases expand to as well. A long file may have one for every [`BYTES_PER_NODE`].
const MAX_NODES: usize = 500_000;
const BYTES_PER_NODE: usize = 8;
/// What aliases may expand to, unless the file itself is longer.
const MAX_TEXT_BYTES: usize = 64 << 20;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_within(path, MAX_FILE_MIB)
}

pub fn read_suite(path: &Path) -> Result<Vec<u8>> {
    read_within(path, MAX_SUITE_MIB)
}

fn read_within(path: &Path, mib: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take((mib << 20) + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() as u64 <= mib << 20, "{} is over the limit of {mib} MiB", path.display());
    Ok(bytes)
}

/// Every document of a file.
pub fn parse<T: DeserializeOwned>(origin: &str, bytes: &[u8]) -> Result<Vec<T>> {
    let max_nodes = MAX_NODES.max(bytes.len() / BYTES_PER_NODE);
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: max_nodes,
            max_events: 2 * max_nodes,
            max_total_scalar_bytes: bytes.len().max(MAX_TEXT_BYTES),
            enforce_alias_anchor_ratio: false,
        },
    };
    let text = str::from_utf8(bytes).map_err(|_| anyhow!("{origin} is not UTF-8 text; save it as UTF-8"))?;
    let documents = serde_saphyr::from_str_multiple_with_options(text, options);
    let documents: Vec<T> = documents.map_err(|error| {
        let pasted = text.lines().position(|line| line.contains(":\u{a0}") || line.starts_with('\u{a0}'));
        let hint = pasted.map(|index| format!("; line {} has a no-break space, which is no space in YAML", index + 1));
        let problem = Wording { max_depth: MAX_DEPTH, max_nodes }.explain(origin, &error);
        anyhow!("{problem}{}", hint.unwrap_or_default())
    })?;
    ensure!(!documents.is_empty(), "{origin} is empty");
    Ok(documents)
}

/// The `format` field, which refuses the files of later releases.
pub struct Format;

impl<'de> Deserialize<'de> for Format {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let check = |text: &str| match text {
            "1" => Ok(Format),
            other => Err(format!("format {other} is unknown; this collcheck reads format 1")),
        };
        Parsed(&check).deserialize(input)
    }
}

/// A scalar that is read like a value in a case name.
pub struct Word<T>(pub T);

impl<'de, T: Field> Deserialize<'de> for Word<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Parsed(&T::read).deserialize(input).map(Word)
    }
}

/// Reads one scalar with a function, so that the function's complaint gets the scalar's line.
pub struct Parsed<'a, T>(pub &'a dyn Fn(&str) -> Result<T, String>);

impl<T> Clone for Parsed<'_, T> {
    fn clone(&self) -> Self {
        Parsed(self.0)
    }
}

impl<'de, T> DeserializeSeed<'de> for Parsed<'_, T> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<T, D::Error> {
        self.0(String::deserialize(input)?.trim()).map_err(de::Error::custom)
    }
}

/// A list, or a lone value that stands for a list of one.
pub struct List<T>(pub Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        List(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        OneOrMany(PhantomData).deserialize(input).map(List)
    }
}

/// Reads a lone value or a list of them, each with the same seed.
pub struct OneOrMany<S>(pub S);

impl<'de, S: DeserializeSeed<'de> + Clone> DeserializeSeed<'de> for OneOrMany<S> {
    type Value = Vec<S::Value>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        input.deserialize_any(self)
    }
}

macro_rules! visit_as_text {
    ($($method:ident $type:ty),+) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Self::Value, E> {
            self.0.deserialize(StringDeserializer::new(value.to_string())).map(|value| vec![value])
        }
    )+};
}

impl<'de, S: DeserializeSeed<'de> + Clone> Visitor<'de> for OneOrMany<S> {
    type Value = Vec<S::Value>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a value or a list of values")
    }

    visit_as_text!(visit_str &str, visit_bool bool, visit_i64 i64, visit_u64 u64, visit_f64 f64);

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        self.0.deserialize(MapAccessDeserializer::new(map)).map(|value| vec![value])
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(self.0.clone()).transpose()).collect()
    }
}
