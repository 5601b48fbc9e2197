//! Steps as case names spell them: `idup_t1_q1.test_q1_n1000_on_m0.ibcast.waitall`.
//!
//! Names are released, so a spelling never changes its meaning. docs/programs.md has the words.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};
use std::sync::LazyLock;

use strum::VariantArray;
use wildmatch::WildMatch;

use super::step::{Choice, Quirk, Set, Step, TeamName, Verb};
use crate::case::*;

/// The most parts that `_` makes of one word.
const LONGEST_WORD: usize = 4;
const MAX_NAME: u64 = 1024;
const MAX_COUNT: u64 = 1 << 24;
const MAX_TIMES: u64 = 1_000_000;
/// Any MPI has the tags up to 32767. The last few are for the steps that make teams.
pub const MAX_TAG: u64 = 32000;

#[derive(Clone, Copy)]
enum Word {
    Quirk(Quirk),
    Element(Element),
    Op(Op),
    Layout(Layout),
    Flat(Flat),
    Choice(Choice),
    InPlace,
    Large,
    Alone,
    On,
    And,
}

pub(super) fn spell_verb(verb: Verb, params: &Params) -> String {
    let name = if verb == Verb::Collective { params.collective.to_string() } else { verb.to_string() };
    match params.form {
        Form::Blocking => name,
        Form::Nonblocking => format!("i{name}"),
        Form::Persistent => name + "_init",
    }
}

static VERBS: LazyLock<HashMap<String, Step>> = LazyLock::new(|| {
    let mut steps =
        Vec::from_iter(Verb::VARIANTS[1..].iter().filter(|&&it| it < Verb::Arrive).map(|&it| Step::new(it)));
    let call = |&collective| Step { params: Params { collective, ..Params::DEFAULT }, ..Step::new(Verb::Collective) };
    steps.extend(Collective::VARIANTS.iter().map(call));
    let forms = |step: &Step| if step.verb.moves_data() { 3 } else { 1 + usize::from(step.verb == Verb::Dup) };
    let formed = steps.iter().flat_map(|step| Form::VARIANTS[..forms(step)].iter().map(|&it| step.clone().in_form(it)));
    formed.map(|step| (spell_verb(step.verb, &step.params), step)).collect()
});

static WORDS: LazyLock<HashMap<String, Word>> = LazyLock::new(|| {
    fn all<T: VariantArray + Display + Copy>(prefix: &str, word: fn(T) -> Word) -> Vec<(String, Word)> {
        T::VARIANTS.iter().map(|&it| (format!("{prefix}{it}"), word(it))).collect()
    }
    let single = [
        ("in_place", Word::InPlace),
        ("large", Word::Large),
        ("self", Word::Alone),
        ("on", Word::On),
        ("and", Word::And),
    ];
    let lists = [all("", Word::Quirk), all("", Word::Element), all("", Word::Op), all("flat_", Word::Flat)];
    let mut words: HashMap<_, _> = lists.into_iter().flatten().chain(all("", Word::Choice)).collect();
    // `reversed` is a layout wherever a layout can stand.
    words.extend(all("", Word::Layout).into_iter().chain(single.map(|(name, word)| (name.into(), word))));
    words.retain(|_, word| !matches!(word, Word::Quirk(quirk) if *quirk >= Quirk::Held));
    words
});

/// Takes the longest entry of `table` off the front of `parts`.
fn take<'t, T>(table: &'t HashMap<String, T>, parts: &mut &[&str]) -> Option<&'t T> {
    let found = |length| Some((length, table.get(&parts[..length].join("_"))?));
    let (length, entry) = (1..=parts.len().min(LONGEST_WORD)).rev().find_map(found)?;
    *parts = &parts[length..];
    Some(entry)
}

fn unknown<T>(part: &str, table: &HashMap<String, T>) -> String {
    let nearest = suggest(part, table.keys().map(String::as_str));
    format!("`{part}` is unknown{}", if nearest.ends_with('?') { format!("; {nearest}") } else { String::new() })
}

/// The verb of one step and its words, without its names and numbers. A step of UCX has one word in each part.
pub fn terms(step: &str) -> impl Iterator<Item = String> {
    let parts = Vec::from_iter(step.split('_'));
    let (mut rest, mut terms) = (&parts[..], Vec::new());
    while let before @ [first, after @ ..] = rest {
        let is_known =
            if terms.is_empty() { take(&VERBS, &mut rest).is_some() } else { take(&WORDS, &mut rest).is_some() };
        rest = if is_known { rest } else { after };
        let is_term = is_known || !first.contains(|c: char| c.is_ascii_digit());
        terms.extend(is_term.then(|| before[..before.len() - rest.len()].join("_")));
    }
    terms.into_iter().filter(|term| !["on", "and", ""].contains(&term.as_str()))
}

/// `pattern`, if some verb fits it.
pub(super) fn verbs_like(pattern: &str) -> Result<WildMatch, String> {
    let matcher = WildMatch::new(pattern);
    let mut verbs = VERBS.keys().map(String::as_str).chain(super::ucp::Verb::VARIANTS.iter().map(<&str>::from));
    verbs.any(|verb| matcher.matches(verb)).then_some(matcher).ok_or_else(|| unknown(pattern, &VERBS))
}

pub fn parse(text: &str) -> Result<Vec<Step>, String> {
    let read = |(number, text)| parse_step(text).map_err(|problem| format!("step {number} (`{text}`): {problem}"));
    (1..).zip(text.split('.')).map(read).collect()
}

pub fn spell(steps: &[Step]) -> Steps {
    Steps(Label::new(&Vec::from_iter(steps.iter().map(Step::to_string)).join(".")))
}

/// As in a matrix, the keys that mean nothing to a collective are dropped.
pub fn relevant(given: Params) -> Params {
    let api = if given.collective.exists_in(Api::Mpi) { Api::Mpi } else { Api::Ucc };
    given.retain(|key| Kind::Collective.takes(key, api, &given))
}

struct Reader {
    step: Step,
    /// Whether places go to `on`, and not to the last group.
    is_on: bool,
    has_new: bool,
}

fn parse_step(text: &str) -> Result<Step, String> {
    let parts = Vec::from_iter(text.split('_'));
    let mut rest = &parts[..];
    let head = parts[..parts.len().min(1 + usize::from(matches!(parts[0], "mpi" | "ucc")))].join("_");
    let step = take(&VERBS, &mut rest).ok_or_else(|| unknown(&head, &VERBS))?.clone();
    let mut reader = Reader { step, is_on: false, has_new: false };
    while let Some((part, after)) = rest.split_first() {
        let before = rest;
        let applies = match take(&WORDS, &mut rest) {
            Some(&word) => reader.word(word),
            None => {
                rest = after;
                reader.number(part)?
            }
        };
        if !applies {
            return Err(format!("`{}` has no place here", before[..before.len() - rest.len()].join("_")));
        }
    }
    reader.finish()
}

impl Reader {
    fn takes_groups(&self) -> bool {
        use Verb::*;
        matches!(self.step.verb, Split | Create | CreateGroup | FromGroup | Inter | InterFromGroups | Team)
    }

    /// The set that is being read, if it is still empty or a list.
    fn set(&mut self) -> Option<&mut Set> {
        if !self.is_on && self.takes_groups() && self.step.groups.is_empty() {
            self.step.groups.push(Set::Listed(Vec::new()));
        }
        let set = if self.is_on { Some(&mut self.step.on) } else { self.step.groups.last_mut() };
        set.filter(|it| matches!(it, Set::Listed(_)))
    }

    fn choose(&mut self, choice: Choice) -> bool {
        let chosen = self.set().filter(|it| **it == Set::Listed(Vec::new())).map(|it| *it = Set::Chosen(choice));
        self.is_on = false;
        chosen.is_some()
    }

    fn word(&mut self, word: Word) -> bool {
        let (verb, takes_groups) = (self.step.verb, self.takes_groups());
        let is_collective = verb == Verb::Collective;
        match word {
            Word::Quirk(quirk) if quirk.fits(&self.step) => self.step = self.step.clone().with(quirk),
            Word::Element(element) if verb.moves_data() => self.step.params.element = element,
            Word::Flat(flat) if verb.moves_data() => self.step.params.flat = flat,
            Word::Op(op) if is_collective => self.step.params.op = op,
            Word::Layout(layout) if is_collective && !self.is_on => self.step.params.layout = layout,
            Word::InPlace if is_collective => self.step.params.in_place = true,
            Word::Large if is_collective => self.step.params.width = 64,
            Word::Layout(Layout::Reversed) => return self.choose(Choice::Reversed),
            Word::Choice(choice) => return self.choose(choice),
            Word::Alone if verb.is_operation() => self.step.team = TeamName::Alone,
            Word::On if !verb.is_message() && verb < Verb::Meet || verb == Verb::Delay => {
                (self.is_on, self.step.on) = (true, Set::Listed(Vec::new()))
            }
            Word::And if takes_groups && !self.step.groups.is_empty() => {
                self.is_on = false;
                self.step.groups.push(Set::Listed(Vec::new()))
            }
            _ => return false,
        }
        true
    }

    fn number(&mut self, part: &str) -> Result<bool, String> {
        let (name, digits) = part.split_at(part.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        let within = |digits: &str, least: u64, most: u64| {
            let value = digits.parse().ok().filter(|it| (least..=most).contains(it));
            value.map(|it| it as u32).ok_or_else(|| format!("`{part}` needs a number from {least} to {most}"))
        };
        let rank = |digits| within(digits, 0, u64::from(MAX_RANKS) - 1);
        let (verb, leaves_request) = (self.step.verb, !self.step.blocks());
        let step = &mut self.step;
        match name {
            "t" if verb.makes_team() && !self.has_new => {
                (step.new, self.has_new) = (TeamName::Made(within(digits, 1, MAX_NAME)?), true)
            }
            "t" if verb.is_operation() && verb != Verb::Team => {
                step.team = TeamName::Made(within(digits, 1, MAX_NAME)?)
            }
            "q" if leaves_request || verb.names_request() => step.request = within(digits, 1, MAX_NAME)?,
            "count" if verb.moves_data() => step.params.count = within(digits, 0, MAX_COUNT)?.into(),
            "offset" if verb.moves_data() => step.params.offset = within(digits, 0, MAX_COUNT)?.into(),
            "root" if verb == Verb::Collective => step.params.root = rank(digits)?,
            "from" if verb.is_message() => step.from = rank(digits)?,
            "to" if verb.is_message() => step.to = rank(digits)?,
            "tag" if verb.is_message() => step.tag = within(digits, 0, MAX_TAG)?,
            "n" if verb == Verb::Test => step.times = within(digits, 1, MAX_TIMES)?,
            "id" if verb == Verb::Team => step.id = within(digits, 1, MAX_NAME)?,
            "d" if verb == Verb::Cart => step.sizes.push(within(digits, 1, MAX_RANKS.into())?),
            "d" if verb == Verb::Sub => step.sizes.push(within(digits, 0, 1)?),
            "e" if matches!(verb, Verb::Graph | Verb::DistGraph | Verb::Adjacent) => {
                let (from, to) = digits.split_once('x').ok_or("an edge is written as `e0x1`")?;
                step.edges.push((rank(from)?, rank(to)?))
            }
            "m" => match self.set() {
                Some(Set::Listed(places)) => places.push(rank(digits)?),
                _ => return Ok(false),
            },
            "t" | "q" | "count" | "offset" | "root" | "from" | "to" | "tag" | "n" | "id" | "d" | "e" => {
                return Ok(false);
            }
            _ => return Err(unknown(part, &WORDS)),
        }
        Ok(true)
    }

    fn finish(mut self) -> Result<Step, String> {
        if self.takes_groups() && self.step.groups.is_empty() {
            self.step.groups.push(Set::ALL);
        }
        let step = &mut self.step;
        if step.verb == Verb::Collective {
            step.params = relevant(step.params);
        }
        if step.verb.makes_team() && !self.has_new {
            return Err("it does not name the new team, such as `t1`".into());
        }
        if step.groups.iter().chain([&step.on]).any(|it| *it == Set::Listed(Vec::new())) {
            return Err("`on` or `and` is not followed by ranks, such as `m0` or `evens`".into());
        }
        Ok(self.step)
    }
}

impl Quirk {
    pub(super) fn fits(self, step: &Step) -> bool {
        use Quirk::*;
        match self {
            Freed | Nulls | HollowSend | HollowRecv => step.verb.moves_data(),
            Rubbish => step.verb == Verb::Collective,
            AnySource | AnyTag | Truncated => step.verb == Verb::Recv,
            Probed | Matched => step.verb == Verb::Recv && step.blocks(),
            WithInfo => step.verb == Verb::Dup,
            Periodic => step.verb == Verb::Cart,
            Flipped => step.verb == Verb::Merge,
            ByMap => step.verb == Verb::Team,
            Held | Fenced | ActiveSet | TimesOut | Refused => false,
        }
    }
}

impl Display for Set {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Set::Chosen(choice) => write!(out, "_{choice}"),
            Set::Listed(places) => places.iter().try_for_each(|place| write!(out, "_m{place}")),
        }
    }
}

impl Display for TeamName {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            TeamName::World => out.write_str("world"),
            TeamName::Alone => out.write_str("self"),
            TeamName::Made(number) => write!(out, "t{number}"),
        }
    }
}

impl Display for Step {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (params, usual) = (&self.params, Params::DEFAULT);
        out.write_str(&spell_verb(self.verb, params))?;
        macro_rules! words {
            ($($condition:expr => ($($word:tt)+),)+) => {$(
                if $condition {
                    write!(out, $($word)+)?;
                }
            )+};
        }
        words! {
            self.verb.makes_team() => ("_{}", self.new),
            self.team != TeamName::World => ("_{}", self.team),
            self.request > 0 => ("_q{}", self.request),
            self.verb.is_message() => ("_from{}_to{}", self.from, self.to),
            self.tag > 0 => ("_tag{}", self.tag),
            params.root > 0 => ("_root{}", params.root),
            params.element != usual.element => ("_{}", params.element),
            params.op != usual.op => ("_{}", params.op),
            params.count != usual.count => ("_count{}", params.count),
            params.in_place => ("_in_place"),
            params.layout != usual.layout => ("_{}", params.layout),
            params.offset > 0 => ("_offset{}", params.offset),
            params.width == 64 => ("_large"),
            params.flat != usual.flat => ("_flat_{}", params.flat),
            self.times != 1 => ("_n{}", self.times),
            self.id > 0 => ("_id{}", self.id),
            self.groups != [Set::ALL] => ("{}", Vec::from_iter(self.groups.iter().map(Set::to_string)).join("_and")),
        }
        self.sizes.iter().try_for_each(|size| write!(out, "_d{size}"))?;
        self.edges.iter().try_for_each(|(from, to)| write!(out, "_e{from}x{to}"))?;
        self.quirks.iter().try_for_each(|quirk| write!(out, "_{quirk}"))?;
        words! { self.on != Set::ALL => ("_on{}", self.on), }
        Ok(())
    }
}
