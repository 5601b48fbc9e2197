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
mod prose;
mod record;
pub mod results;
#[cfg(test)]
mod tests;
mod whole_file;

pub use console::{Console, Style};
pub use diff::{Difference, Side};
pub use digest::Digest;
pub use event::{CaseEvent, EndEvent, Event, Invocation, JobEvent, LibraryInfo, Outcome, RunEvent};
pub use files::{Destinations, ReportFiles};
pub use html::{MatrixCell, matrix_page};
pub use prose::listed_frames;
pub use whole_file::WholeFile;

/// Text from a library, without the colour codes and control characters that a terminal obeys and XML forbids.
pub fn printable(text: &str) -> String {
    let is_unsafe = |c: char| (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{fffe}' | '\u{ffff}');
    ::console::strip_ansi_codes(text).replace(is_unsafe, "\u{fffd}")
}
