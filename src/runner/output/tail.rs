//! The lines of one stream that a failure may show: the first, the last, and those between that tell of a fault.

use std::collections::{BTreeMap, VecDeque};

const KEPT_COLUMNS: usize = 1000;
const KEPT_LAST: usize = 256;
const SHOWN_COLUMNS: usize = 240;
const SHOWN_FIRST: usize = 30;
const SHOWN_LAST: usize = 24;
/// For each of the two degrees below.
const SHOWN_TELLING: usize = 4;
/// The words of a library that is about to abort, and of one that may go on. A flood of the second hides none of the first.
const TELLING: [&[&str]; 2] = [
    &["Assertion", "assertion", "Fatal", "FATAL", "fatal"],
    &["ERROR", "Error", "error:", "WARN", "Invalid ", "Abort"],
];

/// With its number among those that are not blank.
type Line = (u64, String);

#[derive(Default)]
pub struct Tail {
    count: u64,
    first: Vec<Line>,
    telling: [Vec<Line>; 2],
    last: VecDeque<Line>,
}

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes[..bytes.len().min(KEPT_COLUMNS)].trim_ascii_end());
        if text.is_empty() {
            return;
        }
        let line = (self.count, text.into_owned());
        self.count += 1;
        let degree = TELLING.iter().position(|words| words.iter().any(|word| line.1.contains(word)));
        if let Some(kept) = degree.map(|it| &mut self.telling[it]) {
            // The first are the likely cause, and the latest is the nearest to the failure.
            kept.truncate(SHOWN_TELLING - 1);
            kept.push(line.clone());
        }
        self.first.extend((self.first.len() < SHOWN_FIRST).then(|| line.clone()));
        self.last.drain(..self.last.len().saturating_sub(KEPT_LAST - 1));
        self.last.push_back(line);
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn contains(&self, text: &str) -> bool {
        self.first.iter().chain(&self.last).any(|(_, line)| line.contains(text))
    }

    /// The same for streams that differ only in ids, times and addresses.
    pub fn likeness(&self) -> String {
        let text = self.both_ends().join("\n");
        let words = text.split(|c: char| !c.is_alphanumeric());
        words.filter(|word| !word.contains(|c: char| c.is_ascii_digit())).collect()
    }

    fn with_telling(&self, first: usize, last: usize) -> Vec<String> {
        let ends = self.first.iter().take(first).chain(self.last.iter().rev().take(last));
        let chosen: BTreeMap<_, _> = ends.chain(self.telling.iter().flatten()).map(|it| (it.0, &it.1)).collect();
        let gap =
            |lines: u64| (lines > 0).then(|| format!("({lines} line{} left out)", if lines > 1 { "s" } else { "" }));
        let (mut shown, mut next) = (Vec::new(), 0);
        for (number, line) in chosen {
            shown.extend(gap(number - next).into_iter().chain([format!("{line:.SHOWN_COLUMNS$}")]));
            next = number + 1;
        }
        shown.extend(gap(self.count - next));
        shown
    }

    /// A library says most at the end.
    pub fn ending(&self) -> Vec<String> {
        self.with_telling(0, SHOWN_LAST)
    }

    /// valgrind's first report is the one that counts, and gdb's last.
    pub fn both_ends(&self) -> Vec<String> {
        self.with_telling(SHOWN_FIRST, SHOWN_LAST)
    }

    pub fn telling_or_last(&self) -> Vec<String> {
        self.with_telling(0, self.telling.iter().all(Vec::is_empty).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assertion_outlasts_any_flood() {
        let mut tail = Tail::default();
        (0..1000).for_each(|_| tail.push(b"UCX  WARN  again\n"));
        tail.push(b"ep.c:9 Assertion `ep != NULL' failed\r\n");
        (0..1000).for_each(|frame| tail.push(format!("{frame} 0x1 on_error()\n").as_bytes()));
        let shown = tail.ending();
        assert_eq!(
            shown[3..7],
            [
                "(996 lines left out)",
                "UCX  WARN  again",
                "ep.c:9 Assertion `ep != NULL' failed",
                "(976 lines left out)"
            ]
        );
        assert_eq!((shown.len(), &*shown[30]), (31, "999 0x1 on_error()"));
    }
}
