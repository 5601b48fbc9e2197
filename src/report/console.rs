//! What a person sees: a progress bar on a terminal, sparse plain lines in a log, and the summary.

use std::collections::{HashMap, hash_map};
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use console::{Color, style};
use indicatif::{ProgressBar, ProgressStyle};

use super::digest::{Digest, StackDigest};
use super::event::{CaseEvent, Event, Outcome};
use super::exercised::Exercise;
use super::findings::Finding;
use super::printable;
use crate::case::FailureKind;

const LOG_INTERVAL: Duration = Duration::from_secs(15);
const SHOWN_SKIP_REASONS: usize = 12;
const SHOWN_PARTS: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Style {
    /// `None` follows the terminal.
    pub colour: Option<bool>,
    /// Only failures and the counts.
    pub brief: bool,
}

pub struct Console<W> {
    out: W,
    style: Style,
    bar: Option<ProgressBar>,
    began: Instant,
    last_line: Instant,
    /// The first failure of each suite and kind is shown as it comes. These are their places among the digest's entries.
    shown: HashMap<(String, Option<FailureKind>), usize>,
    /// Whether a line of progress has followed one of those.
    has_moved_on: bool,
    explains_known: bool,
}

fn indented(text: &str, indent: &str) -> String {
    text.lines().map(|line| format!("{indent}{line}\n")).collect()
}

impl<W: Write> Console<W> {
    pub fn new(out: W, style: Style) -> Self {
        let (now, shown) = (Instant::now(), HashMap::new());
        Console { out, style, bar: None, began: now, last_line: now, shown, has_moved_on: false, explains_known: false }
    }

    /// Gives a known defect as much room as a failure, in place of one line.
    pub fn explaining_known(self, explains_known: bool) -> Self {
        Console { explains_known, ..self }
    }

    fn label(&self, outcome: Outcome) -> String {
        let colour = if outcome == Outcome::Fail { Color::Red } else { Color::Yellow };
        let label = style(outcome.to_string().to_uppercase()).fg(colour).bold();
        label.force_styling(self.style.colour.unwrap_or_else(console::colors_enabled)).to_string()
    }

    fn print(&mut self, text: &str) -> io::Result<()> {
        let mut write = || self.out.write_all(text.as_bytes()).and_then(|()| self.out.flush());
        match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    /// `digest` holds the events before this one.
    pub fn show(&mut self, event: &Event, digest: &Digest) -> io::Result<()> {
        match event {
            Event::Run(run) if !self.style.brief => {
                let libraries = run
                    .stack
                    .values()
                    .map(|it| format!("{} {}: {} (from {})\n", it.name, it.version, it.path, it.found));
                self.print(&printable(&format!(
                    "{}running {}with seed {}\n",
                    libraries.collect::<String>(),
                    if run.planned > 0 { format!("{} cases ", run.planned) } else { String::new() },
                    run.seed
                )))?;
                let template =
                    if run.planned > 0 { "{wide_bar} {pos}/{len}, {eta} left {msg}" } else { "{pos} cases {msg}" };
                let look = ProgressStyle::with_template(template).map_err(io::Error::other)?;
                self.bar = io::stderr().is_terminal().then(|| ProgressBar::new(run.planned).with_style(look));
                self.bar.iter().for_each(|bar| bar.enable_steady_tick(Duration::from_millis(500)));
                Ok(())
            }
            Event::Case(case) => self.show_case(case, digest),
            _ => Ok(()),
        }
    }

    fn show_case(&mut self, case: &CaseEvent, digest: &Digest) -> io::Result<()> {
        if matches!(case.outcome, Outcome::Fail | Outcome::Flaky) {
            if let hash_map::Entry::Vacant(first) = self.shown.entry((case.suite().into(), case.kind)) {
                first.insert(digest.entries.len());
                self.print(&self.case(case))?;
            }
            self.bar.iter().for_each(|bar| {
                bar.set_message(format!("({} failed)", digest.totals.failed + digest.totals.flaky + 1))
            });
        }
        match &self.bar {
            Some(bar) => bar.inc(1),
            None if self.style.brief || self.last_line.elapsed() < LOG_INTERVAL => {}
            None => {
                (self.last_line, self.has_moved_on) = (Instant::now(), !self.shown.is_empty());
                self.print(&format!(
                    "{} after {} s, {} failed\n",
                    digest.progress(),
                    self.began.elapsed().as_secs(),
                    digest.totals.failed
                ))?;
            }
        }
        Ok(())
    }

    fn case(&self, case: &CaseEvent) -> String {
        format!("{} {}\n{}", self.label(case.outcome), printable(&case.name), indented(&case.account(), "  "))
    }

    fn was_shown(&self, finding: &Finding, example: &CaseEvent) -> bool {
        self.shown.get(&(example.suite().into(), example.kind)) == Some(&finding.example)
    }

    /// No message is printed twice. A lone failure that is `in_sight` needs no further word.
    fn finding(&self, digest: &Digest, finding: &Finding, in_sight: bool) -> Option<String> {
        let example = &digest.entries[finding.example].failure()?.event;
        let (label, was_shown) = (self.label(finding.outcome), self.was_shown(finding, example));
        let mut lines = Vec::new();
        match (finding.outcome, finding.cases.len()) {
            (Outcome::Known, _) => lines.push(finding.headline.clone()),
            (_, 1) if was_shown => {
                return (!in_sight).then(|| format!("\n{label} {} (1 case, shown above)\n", finding.headline));
            }
            _ => {}
        }
        lines.extend(finding.many_suites(digest).map(|suites| format!("suites: {suites}")));
        let (name, extent) = (printable(&example.name), &finding.extent);
        let rerun = example.rerun.as_ref().map(|command| printable(&format!("rerun: {command}")));
        lines.extend(match finding.cases.len() {
            1 => vec![name, example.account()],
            _ if was_shown => vec![format!("{extent}. The smallest is shown above."), rerun.unwrap_or(name)],
            _ => vec![format!("{extent}. The smallest:"), name, example.account()],
        });
        let is_lone = finding.cases.len() == 1 && finding.outcome != Outcome::Known;
        let title = if is_lone { finding.headline.clone() } else { finding.title(digest) };
        Some(format!("\n{label} {title}\n{}", indented(&lines.join("\n"), "  ")))
    }

    fn findings(&self, digest: &Digest, stack: &StackDigest) -> String {
        let is_long = |finding: &&Finding| finding.outcome != Outcome::Known || self.explains_known;
        let (long, short): (Vec<_>, Vec<_>) = digest.findings(stack).iter().partition(is_long);
        let in_sight = !self.has_moved_on && long.iter().filter(|it| it.outcome != Outcome::Known).count() == 1;
        let mut text: String = long.iter().filter_map(|it| self.finding(digest, it, in_sight)).collect();
        if !self.style.brief && !short.is_empty() {
            text += "\n";
            text.extend(short.iter().map(|it| format!("{} {}\n", self.label(it.outcome), it.title(digest))));
            text += "--show-known gives each one's workaround, reproducer and smallest case\n";
        }
        text
    }

    pub fn summarise(&mut self, digest: &Digest, took: Option<Duration>) -> io::Result<()> {
        self.bar.take().inspect(ProgressBar::finish_and_clear);
        let mut text = String::new();
        for stack in digest.stacks() {
            text.extend(digest.has_several_stacks().then(|| format!("\n== {}: {}\n", stack.label, stack.totals)));
            text += &self.findings(digest, stack);
        }
        text += "\n";
        for exercise in digest.stacks().filter(|_| !self.style.brief).flat_map(StackDigest::exercises) {
            let Exercise { library, used, unused, .. } = exercise;
            text.extend((!used.is_empty()).then(|| printable(&format!("{library} used: {used:#.SHOWN_PARTS$}\n"))));
            text.extend(
                (!unused.is_empty()).then(|| printable(&format!("{library} left idle: {unused:.SHOWN_PARTS$}\n"))),
            );
        }
        let mut skips: Vec<_> = digest.skips.iter().filter(|_| !self.style.brief).collect();
        skips.sort_by_key(|(_, count)| u64::MAX - **count);
        let (shown, rest) = skips.split_at(skips.len().min(SHOWN_SKIP_REASONS));
        text.extend(shown.iter().map(|(reason, count)| format!("{count} skipped: {}\n", printable(reason))));
        if !rest.is_empty() {
            text += &format!(
                "{} skipped for {} other reasons, which the reports give\n",
                rest.iter().map(|it| it.1).sum::<u64>(),
                rest.len()
            );
        }
        text.extend(digest.remarks.iter().map(|remark| format!("note: {}\n", printable(remark).replace('\n', "\n  "))));
        let outdated = digest.totals.outdated.iter();
        text.extend(outdated.map(|(id, cases)| {
            format!(
                "note: all {cases} cases of the known defect {} passed; its entry may be out of date\n",
                printable(id)
            )
        }));
        text.extend(digest.errors().into_iter().map(|(_, error)| error + "\n"));
        // CMake takes this for a skipped test, wherever it appears.
        if digest.totals.skipped + digest.totals.known == digest.totals.total() && digest.totals.total() > 0 {
            text += "[  SKIPPED ] no case passed or failed\n";
        }
        let took = took.map_or(String::new(), |it| format!(" in {:.1} s", it.as_secs_f64()));
        let subject =
            if digest.has_several_stacks() { format!("{} stacks", digest.stacks().count()) } else { digest.versions() };
        self.print(&format!("{text}{subject}: {}{took}\n", digest.totals))
    }
}
