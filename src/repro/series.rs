//! Writes statements whose numbers grow evenly as one loop.

use super::text::{Statement, linear};

/// The statements of one deed.
pub type Group = Vec<Statement>;

fn number(text: &str) -> Option<i128> {
    text.strip_prefix("0x").map_or(text.parse().ok(), |digits| i128::from_str_radix(digits, 16).ok())
}

/// What each value has grown by in `next`, if that is the same but for its numbers.
fn growth(group: &Group, next: &Group) -> Option<Vec<i128>> {
    group.iter().map(|it| &it.outline).eq(next.iter().map(|it| &it.outline)).then_some(())?;
    let pairs = group.iter().flat_map(|it| &it.values).zip(next.iter().flat_map(|it| &it.values));
    pairs
        .map(|(a, b)| if a == b { Some(0) } else { Some(number(b)? - number(a)?).filter(|it| it.abs() < 1 << 40) })
        .collect()
}

pub fn looped(groups: impl IntoIterator<Item = Group>) -> Vec<Statement> {
    let groups = Vec::from_iter(groups.into_iter().filter(|it| !it.is_empty()));
    let (mut rest, mut all) = (&groups[..], Vec::new());
    while let Some(first) = rest.first() {
        let steps = rest.get(1).and_then(|next| growth(first, next));
        let length = 1 + rest.windows(2).take_while(|it| steps.is_some() && growth(&it[0], &it[1]) == steps).count();
        let Some(steps) = steps.filter(|_| length > 2) else {
            all.extend(first.iter().cloned());
            rest = &rest[1..];
            continue;
        };
        let mut body = first.clone();
        for (value, step) in body.iter_mut().flat_map(|it| &mut it.values).zip(steps).filter(|it| it.1 != 0) {
            *value = if value == "0" { linear(0, step, "i") } else { linear(1, step, "i").replacen('1', value, 1) };
        }
        all.push(Statement::new("for (size_t i = 0; i < $; i++)", [length]).around(body));
        rest = &rest[length..];
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_statements_in_step_become_a_loop() {
        let groups = [[0, 9, 5], [1, 9, 9], [2, 9, 13], [3, 9, 1]].map(|it| vec![Statement::new("f($, $, $);", it)]);
        let texts = Vec::from_iter(looped(groups).iter().map(Statement::text));
        assert_eq!(texts, ["for (size_t i = 0; i < 3; i++)\n    f(i, 9, 5 + 4 * i);", "f(3, 9, 1);"]);
    }
}
