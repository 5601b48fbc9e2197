//! The statements that write data into a buffer, or compare it with what is there.

use super::text::{Statement, function, linear, list, sequence};
use super::values::{Values, contributors, words};
use crate::case::Element;
use crate::oracle::{Block, Content, Shape, Source};

/// Items that lie in a row, but for the holes of their type.
#[derive(Clone, Copy)]
pub struct Span {
    at: u64,
    pub count: u64,
    /// The stream and the index in it. Without them anything is allowed.
    pub data: Option<(Source, u64)>,
}

/// `element` is the type of the call, which a flat side does not have.
pub fn spans(blocks: &[(Block, Content)], shape: &Shape, element: Element) -> Vec<Span> {
    let mut all: Vec<Span> = Vec::new();
    for (block, content) in blocks.iter().filter(|it| it.0.count > 0) {
        let data = match *content {
            Content::Stream { source, first } => Some((source, first * words(element))),
            Content::Unspecified => None,
        };
        let span = Span { at: block.at * words(shape.element), count: block.count * words(shape.element), data };
        let goes_on = |last: &&mut Span| {
            last.at + last.count == span.at && last.data.map(|(source, first)| (source, first + last.count)) == data
        };
        match all.last_mut().filter(goes_on) {
            Some(last) => last.count += span.count,
            None => all.push(span),
        }
    }
    all
}

/// Where each word of a derived type lies, in words.
pub struct Places {
    name: String,
    extent: i128,
    offsets: Vec<i128>,
}

impl Places {
    pub fn of(shape: &Shape) -> Self {
        let mut words =
            Vec::from_iter(shape.pieces.iter().flat_map(|it| {
                (0..it.len / 4).map(move |word| (it.packed / 4 + word, it.at as i128 / 4 + word as i128))
            }));
        words.sort_unstable();
        let (extent, offsets) = if shape.element.is_derived() {
            (shape.extent / 4, words.iter().map(|it| it.1).collect())
        } else {
            (1, vec![0])
        };
        Places { name: format!("in_{}", shape.element), extent: extent as i128, offsets }
    }

    fn is_in_a_row(&self) -> bool {
        self.extent == self.offsets.len() as i128 && self.offsets.windows(2).all(|it| it[1] == it[0] + 1)
    }

    fn number(&self, item: u64) -> i128 {
        let words = self.offsets.len() as u64;
        i128::from(item / words) * self.extent + self.offsets[(item % words) as usize]
    }

    pub fn expression(&self, item: &str) -> String {
        match self.offsets[..] {
            [0, ..] if self.is_in_a_row() => item.into(),
            [first, ..] if self.is_in_a_row() => format!("{first} + {item}"),
            [_] if !item.contains(' ') => linear(0, self.extent, item),
            [_] => format!("{}L * ({item})", self.extent),
            _ => format!("{}({item})", self.name),
        }
    }

    pub fn definition(&self) -> (String, String) {
        let words = self.offsets.len();
        let value = format!("i / {words} * {} + (int[]){{{}}}[i % {words}]", self.extent, list(&self.offsets));
        (format!("{}(", self.name), function(&format!("long {}(long i)", self.name), &value))
    }
}

#[derive(Clone, Copy)]
pub enum Deed<'n> {
    Write,
    Compare,
    /// Writes, and takes what is not specified from the buffer of this name.
    Foresee(&'n str),
}

/// One buffer in one call.
pub struct Target<'a> {
    pub name: &'a str,
    pub values: &'a Values,
    pub places: Places,
    /// Whether other ranks lay it out differently.
    pub varies: bool,
    /// What is added to each index of the data, once and for each round.
    pub shift: (u64, u64),
}

impl Target<'_> {
    pub fn literally(&self, deed: Deed, spans: &[Span]) -> Vec<Statement> {
        let items =
            spans.iter().flat_map(|span| (0..span.count).map(move |it| (span, it))).filter_map(|(span, item)| {
                let place = self.places.number(span.at + item).to_string();
                let (value, source) = match (span.data, deed) {
                    (Some((source, first)), _) => {
                        (self.values.literal(source, first + item + self.shift.0), Some(source))
                    }
                    (None, Deed::Foresee(actual)) => (self.values.loaded(&format!("{actual}[{place}]")), None),
                    (None, _) => return None,
                };
                Some(([place, value], source))
            });
        let item = format!("{}[$]", self.name);
        if let Deed::Compare = deed {
            let outlines = |source| self.values.comparisons(&self.values.loaded(&item), "$", is_lone(source)).concat();
            return items.map(|(values, source)| Statement::new(outlines(source), values)).collect();
        }
        let values = Vec::from_iter(items.flat_map(|it| it.0));
        let outline = list(vec![format!("{item} = {}", self.values.stored("$")); values.len() / 2]) + ";";
        Vec::from_iter((!values.is_empty()).then(|| Statement::new(outline, values)))
    }

    pub fn in_loops(&self, deed: Deed, spans: &[Span]) -> Vec<Statement> {
        let (given, open): (Vec<Span>, Vec<Span>) = spans.iter().partition(|it| it.data.is_some());
        let open = if let Deed::Foresee(_) = deed { open } else { Vec::new() };
        [given, open].iter().filter(|it| !it.is_empty()).flat_map(|spans| self.over(deed, spans)).collect()
    }

    fn over(&self, deed: Deed, spans: &[Span]) -> Vec<Statement> {
        let each = |of: &dyn Fn(&Span) -> u64| sequence(spans.iter().map(of), "block");
        let has_loop = spans.iter().any(|it| it.count > 1);
        let inner = if has_loop { "$ + i" } else { "$" };
        let place = Statement::new(self.places.expression(inner), [each(&|it| it.at)]);
        let whole = || Statement { outline: format!("[{}]", place.outline), ..place.clone() }.text();
        let place = if self.varies { Statement::new("$", [&whole()[1..whole().len() - 1]]) } else { place };
        let item = format!("{}[{}]", self.name, place.outline);
        let source = spans[0].data.map(|it| it.0);
        let (value, holes) = match (source, deed) {
            (Some(source), _) => {
                let data = |it: &Span| it.data.unwrap_or((source, 0));
                let from = each(&|it| contributors(data(it).0).0.into());
                let to = matches!(source, Source::Reduced(..)).then(|| contributors(source).1.to_string());
                let round = if self.shift.1 > 0 {
                    format!(" + {}", linear(0, self.shift.1.into(), "round"))
                } else {
                    String::new()
                };
                let holes = [Some(from), to, Some(each(&|it| data(it).1 + self.shift.0))];
                (self.values.expression(source, &format!("{inner}{round}")), holes.into_iter().flatten().collect())
            }
            (None, Deed::Foresee(actual)) => {
                (self.values.loaded(&format!("{actual}[{}]", place.outline)), place.values.clone())
            }
            (None, _) => return Vec::new(),
        };
        let outlines = match deed {
            Deed::Compare => self.values.comparisons(&self.values.loaded(&item), &value, is_lone(source)),
            _ => vec![format!("{item} = {};", self.values.stored(&value))],
        };
        let mut body =
            Vec::from_iter(outlines.into_iter().map(|it| Statement::new(it, place.values.iter().chain(&holes))));
        if has_loop {
            body = vec![Statement::new("for (long i = 0; i < $; i++)", [each(&|it| it.count)]).around(body)];
        }
        if spans.len() > 1 {
            body = vec![Statement::new("for (long block = 0; block < $; block++)", [spans.len()]).around(body)];
        }
        body
    }
}

fn is_lone(source: Option<Source>) -> bool {
    source.map(contributors).is_some_and(|(from, to)| from == to)
}
