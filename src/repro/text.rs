//! Joins the C statements of several ranks into one text.

use indexmap::IndexMap;

/// Stands in a [`Text`] for each of its values.
pub const HOLE: char = '\0';

/// Statements with holes, and what one rank has in each hole.
#[derive(Default)]
pub struct Text {
    pub outline: String,
    pub values: Vec<String>,
}

fn condition(ranks: &[usize]) -> String {
    let runs = ranks.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [0, _, .., last] => format!("rank <= {last}"),
        [first, _, .., last] => format!("(rank >= {first} && rank <= {last})"),
        _ => Vec::from_iter(run.iter().map(|rank| format!("rank == {rank}"))).join(" || "),
    });
    Vec::from_iter(runs).join(" || ")
}

/// An expression that has the given value on each of these ranks.
fn by_rank<'v>(values: impl Iterator<Item = (usize, &'v str)>) -> String {
    let mut groups: IndexMap<&str, Vec<usize>> = IndexMap::new();
    values.for_each(|(rank, value)| groups.entry(value).or_default().push(rank));
    groups.sort_by_key(|_, ranks| ranks.len());
    let usual = groups.pop().unwrap_or_default().0;
    let branches = String::from_iter(groups.iter().map(|(value, ranks)| format!("{} ? {value} : ", condition(ranks))));
    if branches.is_empty() { usual.into() } else { format!("({branches}{usual})") }
}

pub fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}

/// Ranks whose texts have one outline share it. `texts` has one for each rank of the job.
pub fn merge(texts: &[Text]) -> String {
    let mut groups: IndexMap<&str, Vec<usize>> = IndexMap::new();
    texts.iter().enumerate().for_each(|(rank, text)| groups.entry(&text.outline).or_default().push(rank));
    let blocks = groups.iter().filter(|(outline, _)| !outline.is_empty()).map(|(outline, ranks)| {
        let value = |hole: usize| by_rank(ranks.iter().map(|&rank| (rank, &*texts[rank].values[hole])));
        let parts = outline.split(HOLE).enumerate();
        let filled =
            String::from_iter(parts.map(|(index, part)| index.checked_sub(1).map(value).unwrap_or_default() + part));
        if ranks.len() == texts.len() {
            filled
        } else {
            format!("if ({}) {{\n{}}}\n", condition(ranks), indented(&filled))
        }
    });
    blocks.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_share_a_statement_that_differs_only_in_its_values() {
        let text = |outline: &str, value: &str| Text { outline: outline.into(), values: vec![value.into()] };
        assert_eq!(merge(&[text("f(\0);\n", "7"), text("f(\0);\n", "7")]), "f(7);\n");
        let texts = [text("f(\0);\n", "7"), text("f(\0);\n", "8"), text("", ""), text("f(\0);\n", "7")];
        assert_eq!(merge(&texts), "if (rank == 0 || rank == 1 || rank == 3) {\n    f((rank == 1 ? 8 : 7));\n}\n");
    }
}
