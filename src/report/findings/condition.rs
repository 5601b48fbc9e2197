//! One thing that some failures have in common, such as `layout is gaps or reversed`.

use serde_json::Value;

use crate::case::{self, Key, Params};
use crate::report::table::{ABSENT, BYTES, KeyId, SCENARIO, STEP, ValueId, Vocabulary};

#[derive(Clone, PartialEq)]
pub enum Test {
    OneOf(Vec<ValueId>),
    NoneOf(Vec<ValueId>),
    AtLeast(i64),
    AtMost(i64),
}

#[derive(Clone, PartialEq)]
pub struct Condition {
    pub key: KeyId,
    pub test: Test,
}

/// As in a case's name.
fn spell(value: &Value) -> String {
    match (value.as_str(), value.as_i64()) {
        (Some(word), _) => format!("{word:.80}"),
        (_, Some(number)) => case::Value::Number(number).to_string(),
        _ => format!("{:.80}", value.to_string()),
    }
}

impl Condition {
    /// A case to which the key means nothing meets no condition on it.
    pub fn holds(&self, id: ValueId, vocabulary: &Vocabulary) -> bool {
        match &self.test {
            Test::OneOf(ids) => ids.contains(&id),
            Test::NoneOf(ids) => id != ABSENT && !ids.contains(&id),
            Test::AtLeast(least) => vocabulary.number(self.key, id).is_some_and(|it| it >= *least),
            Test::AtMost(most) => vocabulary.number(self.key, id).is_some_and(|it| it <= *most),
        }
    }

    /// The bits that it must save to be worth saying. Among equals the cheapest is the one that a reader expects.
    pub fn cost(&self, vocabulary: &Vocabulary) -> f64 {
        let name = vocabulary.name(self.key);
        let default = name.parse::<Key>().ok().map(|key| Value::from(Params::DEFAULT.get(key)));
        let of_test = match &self.test {
            Test::OneOf(ids) if ids.len() == 1 && vocabulary.value(self.key, ids[0]) == default.as_ref() => 6.0,
            Test::OneOf(ids) => 2.0 + 3.0 * ids.len() as f64,
            Test::AtLeast(_) | Test::AtMost(_) => 6.0,
            Test::NoneOf(ids) => 3.5 + 5.0 * ids.len() as f64,
        };
        // These mostly stand in for another key, and steps have so many words that some fit by chance.
        of_test
            + match name {
                SCENARIO => 6.0,
                _ if name.starts_with(STEP) => 1.5,
                BYTES | "world" => 1.0,
                _ => 0.0,
            }
    }

    /// `most` is an upper bound on the same key, which is said in the same breath as a lower one.
    fn words(&self, most: Option<i64>, vocabulary: &Vocabulary) -> String {
        let values = |ids: &[ValueId]| {
            let mut values: Vec<_> = ids.iter().filter_map(|&id| vocabulary.value(self.key, id)).collect();
            values.sort_by_key(|value| (value.as_i64(), value.as_str()));
            listed(&Vec::from_iter(values.into_iter().map(spell)), "or")
        };
        let name = match vocabulary.name(self.key) {
            SCENARIO => "the scenario",
            BYTES => "a block's size in bytes",
            name => name,
        };
        match &self.test {
            Test::OneOf(ids) if ids.len() == 1 && !name.contains(' ') => format!("{name:.80}={}", values(ids)),
            Test::OneOf(ids) => format!("{name:.80} is {}", values(ids)),
            Test::NoneOf(ids) => format!("{name:.80} is not {}", values(ids)),
            Test::AtLeast(least) => match most {
                Some(most) if most == *least => format!("{name:.80} is {least}"),
                Some(most) => format!("{name:.80} is {least} to {most}"),
                None => format!("{name:.80} is at least {least}"),
            },
            Test::AtMost(most) => format!("{name:.80} is at most {most}"),
        }
    }
}

/// Such as `ranks=1, count is 1 to 257 and the steps have dup and free`.
pub fn in_words(conditions: &[Condition], vocabulary: &Vocabulary) -> String {
    let term = |it: &Condition| Some(format!("{:.80}", vocabulary.name(it.key).strip_prefix(STEP)?));
    let tests = |key| conditions.iter().filter(move |it| it.key == key).map(|it| &it.test);
    let is_said = |it: &&Condition| {
        let ends_range = matches!(it.test, Test::AtMost(_)) && tests(it.key).any(|it| matches!(it, Test::AtLeast(_)));
        !ends_range && term(it).is_none()
    };
    let most = |key| tests(key).find_map(|it| if let Test::AtMost(most) = it { Some(*most) } else { None });
    let mut parts: Vec<_> = conditions.iter().filter(is_said).map(|it| it.words(most(it.key), vocabulary)).collect();
    let terms: Vec<_> = conditions.iter().filter_map(term).collect();
    parts.extend((!terms.is_empty()).then(|| format!("the steps have {}", listed(&terms, "and"))));
    listed(&parts, "and")
}

/// `a, b and c`.
pub(super) fn listed(items: &[String], conjunction: &str) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} {conjunction} {last}", most.join(", ")),
        _ => items.concat(),
    }
}
