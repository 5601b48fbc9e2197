//! Joins the C statements of several ranks into one text, and lays that out.

use indexmap::IndexMap;

/// Stands in an outline for each of its values.
pub const HOLE: char = '$';
const WIDTH: usize = 120;
const INDENT: &str = "    ";

/// An outline with holes, and what one rank has in each.
#[derive(Clone, Debug, Default)]
pub struct Statement {
    pub outline: String,
    pub values: Vec<String>,
    /// Whether the library may keep its arrays. A literal one would end with the `if` around it.
    pub lends_arrays: bool,
}

impl Statement {
    pub fn new(outline: impl Into<String>, values: impl IntoIterator<Item: ToString>) -> Self {
        let values = values.into_iter().map(|it| it.to_string()).collect();
        Statement { outline: outline.into(), values, lends_arrays: false }
    }

    pub fn plain(text: impl Into<String>) -> Self {
        Statement { outline: text.into(), ..Statement::default() }
    }

    pub fn text(&self) -> String {
        filled(&self.outline, |hole| self.values[hole].clone())
    }

    /// `inner` as the body of this statement, which is the head of a loop or of an `if`.
    pub fn around(mut self, inner: Vec<Statement>) -> Self {
        self.outline = block(&self.outline, &Vec::from_iter(inner.iter().map(|it| &*it.outline)).join("\n"));
        self.values.extend(inner.into_iter().flat_map(|it| it.values));
        self
    }
}

pub fn list(items: impl IntoIterator<Item: ToString>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

pub fn indented(text: &str) -> String {
    text.lines().map(|line| format!("{INDENT}{line}\n")).collect()
}

/// Each line of `body` that is not indented begins a statement, or closes one.
pub fn block(head: &str, body: &str) -> String {
    let is_one = body.lines().filter(|line| !line.starts_with(' ')).count() == 1;
    if is_one { format!("{head}\n{}", indented(body).trim_end()) } else { format!("{head} {{\n{}}}", indented(body)) }
}

/// `first + step * variable`, without what is 0 or 1.
pub fn linear(first: i128, step: i128, variable: &str) -> String {
    let term = if step.abs() == 1 { variable.into() } else { format!("{} * {variable}", long(step.abs())) };
    match (first, step) {
        (_, 0) => first.to_string(),
        (0, 1..) => term,
        (_, 1..) => format!("{first} + {term}"),
        _ => format!("{first} - {term}"),
    }
}

/// A factor whose product with an `int` cannot overflow.
fn long(number: i128) -> String {
    format!("{number}{}", if number >= 1 << 22 { "L" } else { "" })
}

/// The step from each number to the next, if it is always the same.
fn even_step(points: &[(i128, i128)]) -> Option<i128> {
    let [(x0, y0), (x1, y1), ..] = *points else { return Some(0) };
    let step = (y1 - y0) / (x1 - x0);
    points.iter().all(|(x, y)| *y == y0 + step * (x - x0)).then_some(step)
}

/// An expression that has each of `numbers` in turn as `variable` counts from 0.
pub fn sequence(numbers: impl IntoIterator<Item: Into<i128>>, variable: &str) -> String {
    let points = Vec::from_iter((0..).zip(numbers.into_iter().map(Into::into)));
    match even_step(&points) {
        Some(step) => linear(points.first().map_or(0, |it| it.1), step, variable),
        None => format!("(long[]){{{}}}[{variable}]", list(points.iter().map(|it| it.1))),
    }
}

/// True on `ranks`, and false on the others of `among`.
fn condition(ranks: &[usize], among: &[usize]) -> String {
    let others = Vec::from_iter(among.iter().copied().filter(|it| !ranks.contains(it)));
    let parity = ranks[0] % 2;
    match (ranks, &others[..]) {
        ([only], _) => format!("rank == {only}"),
        (_, [only]) => format!("rank != {only}"),
        ([.., last], [first, ..]) if last < first => format!("rank <= {last}"),
        ([first, ..], [.., last]) if last < first => format!("rank >= {first}"),
        _ if among.iter().all(|it| ranks.contains(it) == (it % 2 == parity)) => format!("rank % 2 == {parity}"),
        _ => Vec::from_iter(ranks.iter().map(|rank| format!("rank == {rank}"))).join(" || "),
    }
}

/// One table with a row for each rank, where each has a literal array of numbers.
fn rows(values: &[(usize, &str)]) -> Option<String> {
    let parts = values.iter().map(|(_, it)| {
        let (item, rest) = it.strip_prefix('(')?.split_once("[]){")?;
        rest.split_once('}').map(|(row, index)| (item, row, index))
    });
    let parts: Vec<_> = parts.collect::<Option<_>>()?;
    let ((item, _, index), width) = (parts[0], parts.iter().map(|it| it.1.split(',').count()).max()?);
    let is_table = values.iter().enumerate().all(|(place, it)| place == it.0) && parts.iter().all(|it| it.2 == index);
    is_table.then(|| {
        format!("({item}[][{width}]){{{}}}[rank]{index}", list(parts.iter().map(|it| format!("{{{}}}", it.1))))
    })
}

/// An expression that has the given value on each of these ranks.
pub fn by_rank(values: &[(usize, &str)]) -> String {
    let mut groups: IndexMap<&str, Vec<usize>> = IndexMap::new();
    values.iter().for_each(|&(rank, value)| groups.entry(value).or_default().push(rank));
    let points: Option<Vec<_>> = values.iter().map(|(rank, it)| Some((*rank as i128, it.parse().ok()?))).collect();
    if let Some(points) = points.filter(|_| groups.len() > 1) {
        let first = |step| points[0].1 - step * points[0].0;
        match even_step(&points) {
            Some(step) if points.len() > 2 || step.abs() == 1 => return linear(first(step), step, "rank"),
            _ if groups.len() > 2 => {
                let value = |rank| points.iter().find(|it| it.0 == rank).map_or(0, |it| it.1);
                return format!("(long[]){{{}}}[rank]", list((0..=points[points.len() - 1].0).map(value)));
            }
            _ => {}
        }
    }
    if let Some(table) = rows(values).filter(|_| groups.len() > 2) {
        return table;
    }
    groups.sort_by_key(|_, ranks| ranks.len());
    let (usual, among) = (groups.pop().unwrap_or_default().0, Vec::from_iter(values.iter().map(|it| it.0)));
    String::from_iter(groups.iter().map(|(value, ranks)| format!("{} ? {value} : ", condition(ranks, &among)))) + usual
}

/// The brackets that are open at the end of `text`.
fn depth(text: &str) -> isize {
    text.matches(['(', '[', '{']).count() as isize - text.matches([')', ']', '}']).count() as isize
}

/// Whether `value` has an operator outside all brackets.
fn is_compound(value: &str) -> bool {
    value.match_indices(' ').any(|(at, _)| depth(&value[..at]) == 0)
}

/// A value gets brackets where it needs them, and a 0 is left out of a sum.
pub fn filled(outline: &str, value: impl Fn(usize) -> String) -> String {
    let mut parts = outline.split(HOLE);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.enumerate().fold(first, |before, (hole, after)| {
        let opens = ["(", "[", "{", ", ", " = "].iter().any(|it| before.ends_with(it));
        let (closes, value) = (after.starts_with([')', ']', '}', ',', ';']), value(hole));
        let is_in_sum = (opens || before.ends_with(" + ")) && (closes || after.starts_with(" + "));
        match (before.strip_suffix(" + "), after.strip_prefix(" + ")) {
            (Some(before), _) if value == "0" && is_in_sum => format!("{before}{after}"),
            (_, Some(after)) if value == "0" && is_in_sum => format!("{before}{after}"),
            _ if (opens && closes) || (is_in_sum && !value.contains('?')) || !is_compound(&value) => {
                format!("{before}{value}{after}")
            }
            _ => format!("{before}({value}){after}"),
        }
    })
}

/// Lines, each with the condition on the rank that it has.
#[derive(Default)]
pub struct Merged(Vec<(Option<String>, String)>);

impl Merged {
    pub fn add(&mut self, line: String) {
        self.0.push((None, line));
    }

    pub fn append(&mut self, other: Merged) {
        self.0.extend(other.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn text(&self) -> String {
        let runs = self.0.chunk_by(|a, b| a.0 == b.0).map(|run| {
            let text = String::from_iter(run.iter().map(|it| format!("{}\n", it.1)));
            run[0].0.as_ref().map_or(text.clone(), |it| block(&format!("if ({it})"), &text) + "\n")
        });
        runs.collect()
    }
}

/// Ranks share each statement whose outline they have in common. `passages` has one for each rank of the job.
pub fn merge(passages: &[Vec<Statement>]) -> Merged {
    let mut shared: Vec<Vec<(usize, &Statement)>> = Vec::new();
    for (rank, passage) in passages.iter().enumerate() {
        let mut next = 0;
        for (index, statement) in passage.iter().enumerate() {
            let place = |of: &Statement| shared[next..].iter().position(|it| it[0].1.outline == of.outline);
            // A match must not pass over one that a later statement of this rank could have.
            let is_fair = |at: &usize| {
                passage[index + 1..]
                    .iter()
                    .take(8)
                    .all(|later| later.outline == statement.outline || place(later).is_none_or(|it| it > *at))
            };
            match place(statement).filter(is_fair) {
                Some(at) => next += at,
                None => {
                    // What only other ranks do comes first.
                    let is_foreign = |it: &&Vec<(usize, &Statement)>| {
                        passage[index..].iter().all(|own| own.outline != it[0].1.outline)
                    };
                    next += shared[next..].iter().take_while(is_foreign).count();
                    shared.insert(next, Vec::new());
                }
            }
            shared[next].push((rank, statement));
            next += 1;
        }
    }
    let world = Vec::from_iter(0..passages.len());
    let lines = shared.iter().map(|statements| {
        let ranks = Vec::from_iter(statements.iter().map(|it| it.0));
        ((ranks != world).then(|| condition(&ranks, &world)), join(statements, ranks != world))
    });
    Merged(lines.collect())
}

fn join(statements: &[(usize, &Statement)], is_conditional: bool) -> String {
    filled(&statements[0].1.outline, |hole| {
        let kept = statements.iter().map(|(_, it)| match &it.values[hole] {
            array if is_conditional && it.lends_arrays && array.contains("[]){") => format!("KEPT({array})"),
            other => other.clone(),
        });
        let kept = Vec::from_iter(kept);
        by_rank(&Vec::from_iter(statements.iter().zip(&kept).map(|(it, value)| (it.0, &**value))))
    })
}

/// A function that returns `value`.
pub fn function(head: &str, value: &str) -> String {
    let line = format!("static {head} {{ return {value}; }}\n");
    if line.len() > WIDTH + 1 { line.replacen(" { ", "\n{ ", 1) } else { line }
}

/// Puts a short body on the line of its `if` or `for`, and breaks long lines after a comma or an operator.
pub fn lay_out(code: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for line in code.lines() {
        lines.push(line.into());
        while let [.., head, body] = &lines[..] {
            let is_head =
                head.ends_with(')') && ["if (", "for (", "while ("].iter().any(|it| head.trim_start().starts_with(it));
            let joined = format!("{head} {}", body.trim());
            if !is_head || !body.ends_with(';') || joined.len() > WIDTH || joined.matches("for (").count() > 1 {
                break;
            }
            lines.truncate(lines.len() - 2);
            lines.push(joined);
        }
    }
    lines.iter().flat_map(|line| broken(line)).map(|line| line + "\n").collect()
}

fn broken(line: &str) -> Vec<String> {
    let margin = " ".repeat(line.len() - line.trim_start().len()) + INDENT + INDENT;
    let (mut lines, mut rest) = (Vec::new(), line.to_owned());
    while rest.len() > WIDTH && !line.contains('"') {
        // It looks at no more than a line, since a table may be long.
        let start = &rest[..=WIDTH];
        let ends = [", ", " | ", " : ", " + "].iter().flat_map(|it| start.match_indices(it));
        let ends = ends.map(|(at, it)| (at + it.len(), it == ", ")).filter(|it| it.0 > margin.len());
        let merit = |&(end, is_comma): &(usize, bool)| (end > WIDTH * 2 / 3, is_comma, -depth(&start[..end]), end);
        let Some((end, _)) = ends.max_by_key(merit) else { break };
        lines.push(rest[..end - 1].to_owned());
        rest.replace_range(..end, &margin);
    }
    lines.push(rest);
    lines
}

pub(super) fn in_rounds(body: &str, rounds: u32, timeout: u64) -> String {
    if rounds > 1 && !body.is_empty() {
        block(&format!("for (int round = 0; round < {rounds}; round++, alarm({timeout}))"), body) + "\n"
    } else {
        body.into()
    }
}

pub(super) fn upper(word: impl ToString) -> String {
    word.to_string().to_uppercase()
}

pub(super) fn string_literal(text: &str) -> String {
    let spell = |byte: u8| {
        if byte.is_ascii_graphic() && !b"\"\\?".contains(&byte) {
            char::from(byte).into()
        } else {
            format!("\\{byte:03o}")
        }
    };
    format!("\"{}\"", text.bytes().map(spell).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(values: &[&str]) -> String {
        by_rank(&Vec::from_iter(values.iter().copied().enumerate()))
    }

    #[test]
    fn a_value_is_written_as_a_person_would() {
        assert_eq!(value(&["7", "7"]), "7");
        assert_eq!(value(&["1", "0"]), "1 - rank");
        assert_eq!(value(&["10", "20", "30"]), "10 + 10 * rank");
        assert_eq!(value(&["4", "0", "9"]), "(long[]){4, 0, 9}[rank]");
        assert_eq!(value(&["a", "b", "a", "b"]), "rank % 2 == 0 ? a : b");
        assert_eq!(value(&["(int[]){1}", "(int[]){2, 3}", "(int[]){4}"]), "(int[][2]){{1}, {2, 3}, {4}}[rank]");
    }

    #[test]
    fn ranks_share_the_statements_that_differ_only_in_their_values() {
        let (call, own) = (|it: &str| Statement::new("f(2 * $);", [it]), Statement::plain);
        let passages = [vec![own("before();"), call("a")], vec![call("b"), own("after();")]];
        let merged = "if (rank == 0) before();\nf(2 * (rank == 0 ? a : b));\nif (rank == 1) after();\n";
        assert_eq!(lay_out(&merge(&passages).text()), merged);
    }

    #[test]
    fn an_array_that_the_library_keeps_outlives_its_condition() {
        let lending = Statement { lends_arrays: true, ..Statement::new("f($);", ["(int[]){1}"]) };
        assert_eq!(merge(&[vec![lending.clone()]]).text(), "f((int[]){1});\n");
        assert_eq!(lay_out(&merge(&[vec![lending], vec![]]).text()), "if (rank == 0) f(KEPT((int[]){1}));\n");
    }
}
