//! The keys of a scenario with the values that each takes, as a suite file writes them.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};

use super::yaml::{OneOrMany, Parsed};
use crate::case::{Field, Key, MAX_RANKS, Params, parse_size, suggest};

#[derive(Clone, Debug)]
pub enum Choice {
    /// The value that these parameters have for the key.
    Fixed(Box<Params>),
    /// Every collective of the API, or every component or algorithm of the library.
    All,
    /// Those of the components or algorithms that treat nodes apart.
    Hierarchical,
    LastRank,
    Size(Size),
}

/// A count that depends on the type and the ranks.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    amount: u64,
    in_bytes: bool,
    /// Of all the ranks' blocks together.
    total: bool,
    /// `2Gi+1` is meant to lie above a boundary, so it is rounded up to whole elements. Other sizes are rounded down.
    round_up: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Matrix(pub Vec<(Key, Vec<Choice>)>);

/// A point of a matrix whose dependent values are not worked out yet.
#[derive(Clone, Copy)]
pub struct Draft {
    pub params: Params,
    pub every: Option<Key>,
    pub only_hierarchical: bool,
    last_root: bool,
    size: Option<Size>,
}

impl Draft {
    pub fn new(params: Params) -> Self {
        Draft { params, every: None, only_hierarchical: false, last_root: false, size: None }
    }

    pub fn choose(&mut self, key: Key, choice: &Choice) {
        match choice {
            Choice::Fixed(holder) => self.params.copy(key, holder),
            Choice::All if key == Key::Collective => {}
            Choice::All => self.every = Some(key),
            Choice::Hierarchical => (self.every, self.only_hierarchical) = (Some(key), true),
            Choice::LastRank => self.last_root = true,
            Choice::Size(size) => self.size = Some(*size),
        }
    }

    pub fn resolve(&self) -> Params {
        let mut params = self.params;
        if self.last_root {
            params.root = params.ranks.saturating_sub(1);
        }
        if let Some(Size { amount, in_bytes, total, round_up }) = self.size {
            let bytes = if in_bytes { params.element.size() as u64 } else { 1 };
            let unit = bytes * if total { u64::from(params.ranks.max(1)) } else { 1 };
            params.count = if round_up { amount.div_ceil(unit) } else { (amount / unit).max(amount.min(1)) };
        }
        params
    }
}

impl Matrix {
    pub fn choices(&self, key: Key) -> Option<&[Choice]> {
        self.0.iter().find(|(axis, _)| *axis == key).map(|(_, choices)| &choices[..])
    }

    pub fn points(&self) -> u64 {
        self.0.iter().fold(1, |points, (_, choices)| points.saturating_mul(choices.len() as u64))
    }
}

const SIZES: [&str; 3] = ["bytes", "total", "total_bytes"];

fn read_key(text: &str) -> Result<(Key, String), String> {
    let name = text.to_ascii_lowercase();
    let key = if SIZES.contains(&name.as_str()) { Ok(Key::Count) } else { Key::read(&name) };
    let keys = Key::ALL.iter().map(|&key| key.into()).chain(SIZES);
    Ok((key.map_err(|_| format!("the key `{text}` is unknown; {}", suggest(&name, keys)))?, name))
}

/// In a YAML list `1,024` is two values, of which the second gives it away.
pub fn refuse_digit_group(text: &str) -> Result<(), String> {
    match text.as_bytes() {
        [b'0', b'0'..=b'9', b'0'..=b'9'] => {
            Err(format!("`{text}` looks like the end of a longer number; write that without a comma, as in 1024"))
        }
        _ => Ok(()),
    }
}

fn read_choice(key: Key, name: &str, text: &str) -> Result<Choice, String> {
    refuse_digit_group(text)?;
    let mut holder = Params::DEFAULT;
    match (key, text.to_ascii_lowercase().as_str()) {
        (Key::Collective | Key::Component | Key::Algorithm, "all") => return Ok(Choice::All),
        (Key::Component | Key::Algorithm, "hierarchical") => return Ok(Choice::Hierarchical),
        (Key::Root, "last") => return Ok(Choice::LastRank),
        _ if SIZES.contains(&name) => {
            let (in_bytes, total) = (name.ends_with("bytes"), name.starts_with("total"));
            return Ok(Choice::Size(Size { amount: parse_size(text)?, in_bytes, total, round_up: text.contains('+') }));
        }
        _ => holder.set(key, text)?,
    }
    if holder.ranks == 0 || holder.ranks.max(holder.world) > MAX_RANKS {
        return Err(format!("{text} is outside the limit of 1 to {MAX_RANKS} ranks"));
    }
    Ok(Choice::Fixed(Box::new(holder)))
}

impl<'de> Deserialize<'de> for Matrix {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Matrix::default())
    }
}

impl<'de> Visitor<'de> for Matrix {
    type Value = Matrix;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a mapping from keys to values")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Matrix, A::Error> {
        while let Some((key, name)) = map.next_key_seed(Parsed(&read_key))? {
            let read = |text: &str| read_choice(key, &name, text).map_err(|problem| format!("{name}: {problem}"));
            let choices = map.next_value_seed(OneOrMany(Parsed(&read)))?;
            if choices.is_empty() {
                return Err(de::Error::custom(format!("{name} has no value")));
            }
            if self.choices(key).is_some() {
                return Err(de::Error::custom(format!("{name} sets {key} a second time")));
            }
            self.0.push((key, choices));
        }
        // The order of keys in a file then changes nothing.
        self.0.sort_by_key(|(key, _)| *key);
        Ok(self)
    }
}
