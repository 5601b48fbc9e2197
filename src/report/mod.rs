//! Consumers of the event stream. They know nothing but [`Event`]s, so a results file can stand in for a run.

mod console;
mod coverage;
mod diff;
mod digest;
mod event;
mod exercised;
mod failure;
mod files;
mod findings;
mod gtest_json;
mod html;
mod junit;
mod known_list;
mod matrix;
mod prose;
mod record;
pub mod results;
mod symptom;
mod table;
#[cfg(test)]
mod tests;
mod timing;
mod whole_file;

use std::borrow::Cow;

pub use console::{Console, Style};
pub use diff::{Difference, Side};
pub use digest::Digest;
pub use event::{CaseEvent, EndEvent, Event, Invocation, JobEvent, LibraryInfo, Outcome, RunEvent};
pub use files::{Destinations, ReportFiles};
pub use matrix::{Matrix, MatrixCell, MatrixFiles};
pub use prose::listed_frames;
pub use timing::{Curves, CurvesPage, Time};
use whole_file::WholeFile;

/// Text from a library, without the colour codes and control characters that a terminal obeys and XML forbids.
pub fn printable(text: &str) -> String {
    let is_unsafe = |c: char| (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{fffe}' | '\u{ffff}');
    ::console::strip_ansi_codes(text).replace(is_unsafe, "\u{fffd}")
}

fn without_trailing_blanks(table: tabwriter::TabWriter<Vec<u8>>) -> anyhow::Result<String> {
    Ok(String::from_utf8(table.into_inner()?)?.lines().map(|line| format!("{}\n", line.trim_end())).collect())
}

/// At most so many characters, and a mark where more are left out.
fn clipped(text: &str, most: usize) -> Cow<'_, str> {
    text.char_indices().nth(most).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// Such as `1 case` or `2 cases`.
fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
