//! One `where` of a known defect: keys, with the values and ranges that each may have.

use std::fmt;
use std::ops::RangeInclusive;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::matrix::refuse_digit_group;
use super::yaml::{OneOrMany, Parsed};
use crate::case::{Case, Field, Footprint, Key, Params, Span, Succession, Value, parse_size};
use crate::program::{Outline, Situation, Spelling};

#[derive(Clone, Copy)]
enum Subject {
    Key(Key),
    /// The size of a block.
    Bytes,
    /// The two sides of the team's [`Footprint`].
    Span,
    Order,
    /// A field of a call's [`Situation`].
    Steps(fn(&Situation) -> &[Spelling]),
}

enum Allowed {
    Value(Value),
    Range(RangeInclusive<i64>),
    /// Steps in this order, with any others between them.
    Steps(Vec<Outline>),
}

impl Allowed {
    fn has_one_of(&self, sizes: RangeInclusive<i64>) -> bool {
        match self {
            Allowed::Range(range) => range.start() <= sizes.end() && sizes.start() <= range.end(),
            Allowed::Value(Value::Number(number)) => sizes.contains(number),
            _ => false,
        }
    }
}

#[derive(Default)]
pub struct Pattern(Vec<(Subject, Vec<Allowed>)>);

impl Pattern {
    /// A key that means nothing for the case matches nothing, not even its default.
    pub fn matches(&self, case: &Case, call: Option<&Situation>) -> bool {
        let footprint = || -> Option<Footprint> {
            let of_keys =
                || case.value(Key::Nodes).map(|_| case.params.spread().footprint(&case.params.member_ranks()));
            call.map(|it| it.footprint).or_else(of_keys)
        };
        self.0.iter().all(|(subject, allowed)| {
            if let (Subject::Bytes, Some((least, most))) = (subject, call.and_then(|it| it.bytes)) {
                return allowed.iter().any(|it| it.has_one_of(least as i64..=most as i64));
            }
            let (value, steps) = match *subject {
                Subject::Key(key) => (case.value(key), None),
                Subject::Bytes => {
                    let bytes = case.params.count * case.params.element.size() as u64;
                    (case.value(Key::Count).map(|_| bytes.value()), None)
                }
                Subject::Span => (footprint().map(|it| it.span.value()), None),
                Subject::Order => (footprint().map(|it| it.order.value()), None),
                Subject::Steps(of) => (None, call.map(of)),
            };
            allowed.iter().any(|allowed| match (allowed, value) {
                (Allowed::Range(range), Some(Value::Number(number))) => range.contains(&number),
                (Allowed::Steps(outlines), _) => {
                    let mut rest = steps.unwrap_or_default().iter();
                    outlines.iter().all(|outline| rest.any(|step| outline.fits(step)))
                }
                (Allowed::Value(wanted), _) => Some(*wanted) == value,
                _ => false,
            })
        })
    }
}

fn read_allowed(subject: Subject, text: &str) -> Result<Allowed, String> {
    let key = match subject {
        Subject::Steps(_) => return text.split('.').map(str::parse).collect::<Result<_, _>>().map(Allowed::Steps),
        Subject::Span => return Span::read(text).map(|it| Allowed::Value(it.value())),
        Subject::Order => return Succession::read(text).map(|it| Allowed::Value(it.value())),
        Subject::Bytes => None,
        Subject::Key(key) => Some(key),
    };
    let read = |text: &str| {
        refuse_digit_group(text)?;
        match key {
            None => parse_size(text).map(Field::value),
            Some(key) => {
                let mut holder = Params::DEFAULT;
                holder.set(key, text).map(|()| holder.get(key))
            }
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
    let range = bound(low, i64::MIN)?..=bound(high.trim_start_matches('='), i64::MAX)?;
    if range.is_empty() {
        return Err(format!("the range `{text}` holds nothing; put the smaller number first"));
    }
    Ok(Allowed::Range(range))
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
            "span" => Ok(Subject::Span),
            "order" => Ok(Subject::Order),
            "call" => Ok(Subject::Steps(|it| std::slice::from_ref(&it.call))),
            "team" => Ok(Subject::Steps(|it| &it.lineage)),
            "running" => Ok(Subject::Steps(|it| &it.running)),
            "inactive" => Ok(Subject::Steps(|it| &it.inactive)),
            "elsewhere" => Ok(Subject::Steps(|it| &it.elsewhere)),
            "partner" => Ok(Subject::Steps(|it| &it.partner)),
            "earlier" => Ok(Subject::Steps(|it| &it.earlier)),
            key => Key::read(key).map(Subject::Key).map_err(|problem| format!("the key {problem}")),
        };
        while let Some(subject) = map.next_key_seed(Parsed(&read_subject))? {
            let allowed = map.next_value_seed(OneOrMany(Parsed(&|text| read_allowed(subject, text))))?;
            if allowed.is_empty() {
                return Err(de::Error::custom("a key under `where` has no value, and so would match nothing"));
            }
            self.0.push((subject, allowed));
        }
        if self.0.is_empty() {
            return Err(de::Error::custom("an empty `where` would match every case; give it a key, or leave it out"));
        }
        Ok(self)
    }
}
