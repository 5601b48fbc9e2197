//! Filters, read as GoogleTest reads them.

use wildmatch::WildMatch;

use crate::case::Scenario;

#[derive(Clone, Debug)]
pub struct Filter {
    text: String,
    positive: Vec<WildMatch>,
    negative: Vec<WildMatch>,
}

impl Filter {
    pub fn new(text: &str) -> Self {
        let (positive, negative) = match text.split_once('-') {
            Some(("", negative)) => ("*", negative),
            Some(parts) => parts,
            None => (text, ""),
        };
        let patterns = |part: &str| part.split(':').filter(|it| !it.is_empty()).map(WildMatch::new).collect();
        Filter { text: text.into(), positive: patterns(positive), negative: patterns(negative) }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The text, if it has no wildcard and no second pattern.
    pub fn exact(&self) -> Option<&str> {
        (!self.text.contains(['*', '?', ':', '-'])).then_some(&self.text)
    }

    /// Prepares to match the cases of one scenario, or says that none can match.
    pub fn within(&self, scenario: &Scenario) -> Option<impl Fn(&str) -> bool> {
        let suites = std::iter::once(&scenario.suite).chain(&scenario.aliases);
        let bare: Vec<String> = suites.map(|suite| format!("{suite}.{}", scenario.name)).collect();
        let names_scenario =
            |patterns: &[WildMatch]| patterns.iter().any(|it| bare.iter().any(|name| it.matches(name)));
        let wholly = names_scenario(&self.positive);
        let could_match = |pattern: &WildMatch| {
            let literal: String = pattern.pattern_chars().iter().take_while(|c| !matches!(c, '*' | '?')).collect();
            bare[0].starts_with(&literal) || literal.starts_with(&bare[0])
        };
        let possible = !names_scenario(&self.negative) && (wholly || self.positive.iter().any(could_match));
        possible.then_some(move |name: &str| {
            (wholly || self.positive.iter().any(|it| it.matches(name)))
                && !self.negative.iter().any(|it| it.matches(name))
        })
    }
}
