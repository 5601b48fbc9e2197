//! The parser's errors in the words of one who writes YAML. Its own speak of Rust's types and of its options.

use std::borrow::Cow;

use serde_saphyr::Error;
use serde_saphyr::budget::BudgetBreach;

use crate::case::suggest;

const MAPPING: &str = "a mapping, as in `key: value`";
const LIST: &str = "a list, as in `[a, b]` or lines that begin with `- `";
const SCALAR: &str = "one plain value, and no list or mapping";

pub struct Wording {
    pub max_depth: usize,
    pub max_nodes: usize,
}

/// What the parser or serde says that it wanted. The descriptions in this crate's visitors are fit to show.
fn shape(expected: &str) -> &str {
    match expected {
        "mapping start" | "a map" => MAPPING,
        "sequence start" | "a sequence" => LIST,
        "string scalar" | "a string" => SCALAR,
        "a boolean" | "boolean" => "true or false",
        _ if expected.starts_with("struct ") => MAPPING,
        _ if expected.starts_with("a mapping") || expected.starts_with("a value") => expected,
        _ => "another kind of value",
    }
}

/// The slips that are common, by a phrase of the scanner's.
const SYNTAX: [(&str, &str); 9] = [
    ("tab", "YAML is indented with spaces, and here is a tab"),
    ("did not find expected key", "this does not line up with the keys above it, or follows a value that has ended"),
    ("expected '-' indicator", "this does not line up with the list above it"),
    ("simple key", "a key needs `: ` after it"),
    ("placement of ':'", "a `:` has no place here; a `[` or `{` before it may be left open"),
    ("mapping values are not allowed", "a `: ` has no place here; mend the indentation, or put the text in quotes"),
    ("sequence entries are not allowed", "a `- ` has no place here; begin a new line, or put the text in quotes"),
    ("unexpected character", "a value cannot begin with this character, or hold it; put the text in double quotes"),
    ("scanning an anchor or alias", "`*` and `&` begin an alias and an anchor; put a pattern in quotes"),
];

fn syntax(complaint: &str) -> String {
    let common = SYNTAX.iter().find(|(phrase, _)| complaint.contains(phrase));
    common.map_or_else(|| format!("this is not YAML: {complaint}"), |(_, words)| (*words).into())
}

impl Wording {
    /// Such as `suite.yaml, line 3, column 7: a value is missing`.
    pub fn explain(&self, origin: &str, error: &Error) -> String {
        let (error, places) = (error.original_error(), error.locations());
        let lines = places
            .map(|it| (it.defined_location, it.reference_location))
            .filter(|(own, used)| own.line().min(used.line()) > 0 && own != used);
        let alias = lines.map(|(_, used)| format!(" (through the alias on line {})", used.line()));
        let place = lines.map(|(own, _)| own).or(error.location()).or(places.map(|it| it.reference_location));
        let place = place.filter(|it| it.line() > 0).map(|it| format!(", line {}, column {}", it.line(), it.column()));
        format!("{origin}{}{}: {}", place.unwrap_or_default(), alias.unwrap_or_default(), self.problem(error))
    }

    fn limit(&self, breach: &BudgetBreach) -> String {
        match breach {
            BudgetBreach::Depth { .. } => format!("over the limit of {} levels of nesting", self.max_depth),
            BudgetBreach::Nodes { .. } | BudgetBreach::Events { .. } => {
                format!("over the limit of {} values, with aliases expanded", self.max_nodes)
            }
            BudgetBreach::Documents { .. } => "the file has too many documents; split it".into(),
            BudgetBreach::Aliases { .. } | BudgetBreach::Anchors { .. } | BudgetBreach::MergeKeys { .. } => {
                "the file has too many anchors or aliases; split it".into()
            }
            _ => "the file is too large, with aliases expanded; split it".into(),
        }
    }

    fn problem<'a>(&self, error: &'a Error) -> Cow<'a, str> {
        use Error::*;
        match error {
            // A complaint of this crate's own.
            Message { msg, .. } => msg.into(),
            ExternalMessage { msg, .. } => syntax(msg).into(),
            Eof { .. } => "the file ends too early".into(),
            FoldedBlockScalarMustIndentContent { .. } => "the text after `>` has to be indented".into(),
            DuplicateMappingKey { key: Some(key), .. } => format!("the key `{key}` is given a second time").into(),
            DuplicateMappingKey { .. } => "a key is given a second time".into(),
            SerdeUnknownField { field, expected, .. } => {
                format!("the field `{field}` is unknown; {}", suggest(field, expected.iter().copied())).into()
            }
            SerdeMissingField { field, .. } => format!("the field `{field}` is missing from the mapping").into(),
            NullIntoString { .. } => "a value is missing".into(),
            Unexpected { expected, .. } | InvalidScalar { ty: expected, .. } => {
                format!("expected {}", shape(expected)).into()
            }
            SerdeInvalidType { unexpected, expected, .. } | SerdeInvalidValue { unexpected, expected, .. } => {
                let missing =
                    if matches!(unexpected.as_str(), "unit value" | "null") { "a value is missing; " } else { "" };
                format!("{missing}expected {}", shape(expected)).into()
            }
            InvalidBooleanStrict { .. } => "expected true or false".into(),
            NonFiniteFloat { value, .. } | FloatUnderflow { value, .. } => {
                format!("`{value}` reads as a number that is out of range; put it in quotes").into()
            }
            UnknownAnchor { .. } => {
                "`*` begins an alias, and no anchor before it has this name; put a pattern in quotes".into()
            }
            RecursiveReferencesRequireWeakTypes { .. } => "an alias stands inside its own anchor".into(),
            MergeValueNotMapOrSeqOfMaps { .. } => "`<<` takes a mapping, or a list of them".into(),
            UnsupportedTag { .. }
            | RoboticsTagDisabled { .. }
            | TaggedStructFieldName { .. }
            | TaggedScalarCannotDeserializeIntoString { .. }
            | UnsupportedIncludeForm { .. }
            | InvalidBinaryBase64 { .. }
            | BinaryNotUtf8 { .. } => {
                "`!` begins a tag, which has no use here; leave it out, or put the value in quotes".into()
            }
            Budget { breach, .. } => self.limit(breach).into(),
            AliasReplayCounterOverflow { .. }
            | AliasReplayLimitExceeded { .. }
            | AliasExpansionLimitExceeded { .. }
            | AliasReplayStackDepthExceeded { .. } => "the aliases expand to too much; split the file".into(),
            _ => "this cannot be read as YAML".into(),
        }
    }
}
