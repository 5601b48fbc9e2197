//! A step as a known defect describes it: `*bcast* hollow*`.

use std::str::FromStr;

use wildmatch::WildMatch;

use super::notation::{spell_verb, verbs_like};
use super::step::Step;

/// A verb, and some words in any order. `*` stands for any text, and a word after `-` must be absent.
pub struct Outline {
    verb: WildMatch,
    /// Each with whether it must be there.
    words: Vec<(WildMatch, bool)>,
}

impl FromStr for Outline {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_ascii_lowercase();
        let mut words = text.split_whitespace();
        let verb = words.next().ok_or("an empty step would match nothing")?;
        let read =
            |word: &str| (WildMatch::new(&format!("*_{}_*", word.trim_start_matches('-'))), !word.starts_with('-'));
        Ok(Outline { verb: verbs_like(verb)?, words: words.map(read).collect() })
    }
}

impl Outline {
    pub fn fits(&self, step: &Spelling) -> bool {
        let (verb, words) = step.text.split_at(step.verb_len);
        self.verb.matches(verb) && self.words.iter().all(|(word, wanted)| word.matches(words) == *wanted)
    }
}

/// A step of any API, as a name has it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Spelling {
    /// With `_` after each word.
    text: String,
    verb_len: usize,
}

impl Spelling {
    pub fn new(text: String, verb_len: usize) -> Self {
        Spelling { text: text + "_", verb_len }
    }
}

impl Step {
    pub fn spelling(&self) -> Spelling {
        Spelling::new(self.to_string(), spell_verb(self.verb, &self.params).len())
    }
}
