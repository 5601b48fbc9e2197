//! Groups failures by cause, so that hundreds of failures of one defect read as one [`Finding`].

mod clusters;
mod condition;
mod finding;
mod profile;
mod separation;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};

use super::digest::{Digest, StackDigest};
use super::event::{CaseEvent, Outcome};
use super::failure::FailedCase;
use super::table::{ABSENT, ValueId};
use super::{clipped, counted, printable};
use clusters::{Cluster, Member};
use condition::listed;
pub use finding::Finding;
use separation::Search;

const NAMED_SUITES: usize = 4;
const LONGEST_QUOTE: usize = 160;

fn value_of(stack: &StackDigest, member: &Member, key: &str) -> ValueId {
    stack.vocabulary.find(key).map_or(ABSENT, |key| member.table.column(key).get(member.row))
}

impl Digest {
    /// Failures first, then flaky cases, then known defects, and the largest of each first.
    pub fn findings<'a>(&self, stack: &'a StackDigest) -> &'a [Finding] {
        stack.findings.get_or_init(|| {
            let mut findings: Vec<_> =
                self.clusters(stack).into_iter().filter_map(|it| self.finding(stack, it)).collect();
            findings.sort_by_key(|it| (!it.fails, it.outcome == Outcome::Known, it.outcome, Reverse(it.cases.len())));
            findings
        })
    }

    fn clusters<'a>(&self, stack: &'a StackDigest) -> Vec<Cluster<'a>> {
        let mut families: IndexMap<_, IndexMap<_, Vec<Member>>> = IndexMap::new();
        for (name, suite) in &stack.suites {
            for (entry, case) in suite.entries.iter().filter_map(|&it| Some((it, self.entries[it].failure()?))) {
                let (event, member) = (&case.event, Member { entry, table: &suite.table, row: case.row });
                // A check that has no team, such as one of `test_stack`, is about a thing of its own.
                let check = (value_of(stack, &member, "ranks") == ABSENT).then(|| (name, event.scenario()));
                // Another algorithm is other code, until the failures show that it makes no difference.
                let code = (name, ["component", "algorithm"].map(|key| value_of(stack, &member, key)));
                let (symptom, code) =
                    event.defect.is_none().then_some(((&event.api, &case.symptom, check), code)).unzip();
                let family = (event.outcome, self.entries[entry].fails, &event.defect, symptom);
                families.entry(family).or_default().entry(code).or_default().push(member);
            }
        }
        let search = Search::new(&stack.vocabulary);
        let guesses = families.into_iter().map(|((_, _, defect, _), parts)| {
            (defect.is_some(), Vec::from_iter(parts.into_values().map(|members| Cluster::new(members, &search))))
        });
        let settle = |(is_known, guess)| if is_known { guess } else { clusters::by_cause(guess, &search) };
        Vec::from_iter(guesses).into_iter().flat_map(settle).collect()
    }

    fn finding(&self, stack: &StackDigest, Cluster { members, separation, .. }: Cluster) -> Option<Finding> {
        let cases = || members.iter().filter_map(|it| Some((it, self.entries[it.entry].failure()?)));
        let number = |member, key| stack.vocabulary.number(stack.vocabulary.find(key)?, value_of(stack, member, key));
        let (smallest, example) = cases().min_by_key(|&(it, FailedCase { event, is_cut, .. })| {
            (is_cut, number(it, "ranks"), event.name.matches('/').count(), number(it, "count"), &event.name)
        })?;
        let (mut symptoms, mut suites) = (IndexSet::from([&example.symptom]), BTreeSet::new());
        for (_, case) in cases() {
            symptoms.insert(&case.symptom);
            suites.insert(case.event.suite());
        }
        let symptoms = IndexSet::<_>::from_iter(symptoms.iter().take(NAMED_SUITES).map(|it| it.to_string()));
        let mut headline = format!("{} in {}", listed(&Vec::from_iter(symptoms), "or"), places(&suites));
        let conditions = condition::in_words(&separation.conditions, &stack.vocabulary);
        if !conditions.is_empty() {
            headline += &format!(" when {conditions}");
        }
        let line = example.event.message.iter().flat_map(|it| it.lines()).next().filter(|_| example.symptom.is_vague());
        let (outcome, fails) = (example.event.outcome, self.entries[smallest.entry].fails);
        if outcome == Outcome::Flaky && !fails {
            headline += ", allowed by --allow-flaky";
        }
        let like = if conditions.is_empty() { "" } else { " like them" };
        let passing = match separation.passing {
            0 => format!("none{like} passed"),
            _ if conditions.is_empty() => format!("{} passed", counted(separation.passing, "other")),
            passing => format!("{passing}{like} passed"),
        };
        Some(Finding {
            outcome,
            fails,
            headline: printable(&headline).replace('\n', " "),
            quote: line.map(|it| printable(&clipped(it, LONGEST_QUOTE))),
            extent: format!("{} failed, and {passing}", counted(members.len(), "case")),
            example: smallest.entry,
            cases: members.iter().map(|it| it.entry).collect(),
        })
    }
}

fn places(suites: &BTreeSet<&str>) -> String {
    let shown = if suites.len() > NAMED_SUITES { NAMED_SUITES - 2 } else { NAMED_SUITES };
    let mut names: Vec<_> = suites.iter().take(shown).map(|it| clipped(it, 80).into()).collect();
    names.extend((suites.len() > shown).then(|| format!("{} more suites", suites.len() - shown)));
    listed(&names, "and")
}

impl Finding {
    pub fn events<'a>(&self, digest: &'a Digest) -> impl Iterator<Item = &'a CaseEvent> + Clone {
        self.cases.iter().filter_map(|&index| Some(&digest.entries[index].failure()?.event))
    }

    /// One line: a known defect goes by what its entry says, and any other finding by its headline.
    pub fn title(&self, digest: &Digest) -> String {
        let known = digest.entries[self.example].failure().and_then(|it| Some((it.event.defect.as_ref()?, &it.event)));
        let Some((id, event)) = known else {
            return self.quote.as_ref().map_or(self.headline.clone(), |quote| format!("{}: {quote}", self.headline));
        };
        let words = event.summary.iter().chain(&event.reason).take(1).flat_map(|text| text.split_whitespace());
        printable(&format!("{} ({id}, {})", Vec::from_iter(words).join(" "), counted(self.cases.len(), "case")))
    }

    /// Every suite, where the headline has no room for them.
    pub fn many_suites(&self, digest: &Digest) -> Option<String> {
        let mut suites = BTreeSet::new();
        suites.extend(self.events(digest).map(CaseEvent::suite));
        (suites.len() > NAMED_SUITES).then(|| printable(&Vec::from_iter(suites).join(", ")))
    }
}
