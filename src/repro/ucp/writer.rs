//! What the writers of all statements share.

use indexmap::IndexSet;

use crate::program::ucp::{Script, Stretch, Word};
use crate::repro::focus::Focus;
use crate::repro::series::looped;
use crate::repro::text::Statement;

pub(super) struct Writer<'s> {
    pub(super) script: &'s Script,
    pub(super) focus: Focus<'s>,
    pub(super) has_rounds: bool,
    pub(super) is_on_one_host: bool,
    /// The bodies of the handlers of active messages.
    pub(super) handlers: IndexSet<String>,
}

/// The C names of those of `table`'s words that `has` holds, joined by `|`.
pub(super) fn flags(prefix: &str, table: &[(Word, &str)], has: impl Fn(Word) -> bool) -> Option<String> {
    Some(Vec::from_iter(table.iter().filter(|it| has(it.0)).map(|it| format!("{prefix}{}", it.1))).join(" | "))
        .filter(|it| !it.is_empty())
}

pub(super) fn hex(number: u64) -> String {
    if number > 0xffff { format!("{number:#x}") } else { number.to_string() }
}

/// `start` is an outline with the holes of `place`.
pub(super) fn checks(start: &str, place: &[String], mut offset: u64, data: &[Stretch]) -> Vec<Statement> {
    let check = |it: &Stretch| {
        let numbers = [offset, it.len, it.origin.into(), it.first].map(|it| it.to_string());
        offset += it.len;
        vec![Statement::new(format!("CHECK({start} + $, $, $, $);"), place.iter().chain(&numbers))]
    };
    let groups = data.iter().filter(|it| it.len > 0).map(check);
    if place.is_empty() { looped(groups) } else { groups.flatten().collect() }
}
