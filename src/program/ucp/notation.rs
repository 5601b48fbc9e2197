//! Steps as case names spell them: `send_count100_iov.recv_probed_info`.
//!
//! Names are released, so a spelling never changes its meaning. docs/ucx.md has the words.

use std::fmt::{self, Display, Formatter};

use super::step::{EXCLUSIVE, Step, Verb, Word};
use crate::case::{Field, Label, Steps};
use crate::program::Spelling;

const MAX_COUNT: u64 = 1 << 36;
/// Every transport has room for a header of this size.
const MAX_HEADER: u64 = 4096;
const MAX_TIMES: u64 = 100_000;

pub fn parse(text: &str) -> Result<Vec<Step>, String> {
    if text.is_empty() || text == Label::DEFAULT.as_str() {
        return Err("a program needs `steps`".into());
    }
    let read = |(number, text)| parse_step(text).map_err(|problem| format!("step {number} (`{text}`): {problem}"));
    (1..).zip(text.split('.')).map(read).collect()
}

pub fn spell(steps: &[Step]) -> Steps {
    Steps(Label::new(&Vec::from_iter(steps.iter().map(Step::to_string)).join(".")))
}

fn parse_step(text: &str) -> Result<Step, String> {
    let mut parts = text.split('_');
    let mut step = Step::new(Verb::read(parts.next().unwrap_or_default())?);
    for part in parts {
        let applies = match part.find(|c: char| c.is_ascii_digit()) {
            Some(at) => read_number(&mut step, &part[..at], &part[at..])?,
            None => {
                let word = Word::read(part).map_err(|problem| without_long_list(&problem, step.verb))?;
                step = step.with(word);
                step.verb.takes(word)
            }
        };
        if !applies {
            return Err(format!("`{part}` has no place here"));
        }
    }
    if step.has_any(&[Word::Ring, Word::Contended]) {
        step.from = 0;
        step.to = if step.has(Word::Contended) { step.to } else { 1 };
    }
    Ok(step)
}

fn without_long_list(problem: &str, verb: Verb) -> String {
    let Some((unknown, _)) = problem.split_once("use one of") else { return problem.into() };
    let words = Vec::from_iter(verb.words().iter().map(Word::to_string));
    format!("{unknown}`{verb}` takes {}", if words.is_empty() { "no word".into() } else { words.join(", ") })
}

/// Whether the step has a use for it.
fn read_number(step: &mut Step, name: &str, digits: &str) -> Result<bool, String> {
    let within = |least: u64, most: u64| {
        let number = digits.parse().ok().filter(|number| (least..=most).contains(number));
        number.ok_or_else(|| format!("`{name}` takes a number from {least} to {most}"))
    };
    let (verb, rank) = (step.verb, || within(0, u64::from(super::MAX_RANKS) - 1).map(|it| it as u32));
    match name {
        "from" if verb.has_route() && !matches!(verb, Verb::Die | Verb::Await) => step.from = rank()?,
        "to" if verb.has_route() => step.to = rank()?,
        "on" if (Verb::Wait..=Verb::Signal).contains(&verb) => step.on = Some(rank()?),
        "count" if verb.has_buffer() && verb != Verb::Amrecv => step.count = Some(within(0, MAX_COUNT)?),
        "at" if matches!(verb, Verb::Put | Verb::Get) => step.at = within(0, MAX_COUNT)?,
        "tag" if matches!(verb, Verb::Send | Verb::Ssend | Verb::Recv) => step.tag = within(0, 0xffff)? as u32,
        "header" if verb == Verb::Amsend => step.header = within(0, MAX_HEADER)? as u32,
        "n" if verb <= Verb::Cswap => step.times = within(1, MAX_TIMES)? as u32,
        _ => return Ok(false),
    }
    Ok(true)
}

impl Step {
    /// Two words that ucp.h, or the meaning of a step, does not allow together.
    pub(super) fn clash(&self) -> Option<(Word, Word)> {
        EXCLUSIVE.iter().find_map(|group| {
            let mut present = group.iter().copied().filter(|&word| self.has(word));
            present.next().zip(present.next())
        })
    }

    pub fn spelling(&self) -> Spelling {
        Spelling::new(self.to_string(), self.verb.to_string().len())
    }
}

impl Display for Step {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let other_than = |number: u64, usual: u64| (number != usual).then_some(number);
        let numbers = [
            ("from", other_than(self.from.into(), 0)),
            ("to", other_than(self.to.into(), 1)),
            ("on", self.on.map(u64::from)),
            ("count", self.count),
            ("at", other_than(self.at, 0)),
            ("tag", other_than(self.tag.into(), 0)),
            ("header", other_than(self.header.into(), 0)),
            ("n", other_than(self.times.into(), 1)),
        ];
        self.verb.fmt(out)?;
        numbers.iter().try_for_each(|(name, number)| number.map_or(Ok(()), |it| write!(out, "_{name}{it}")))?;
        self.words.iter().try_for_each(|word| write!(out, "_{word}"))
    }
}
