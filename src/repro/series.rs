//! Writes statements whose numbers grow evenly as one loop.

use super::text::{HOLE, Text};

/// A statement with a hole for each of its numbers. `#` stands for one in its text.
pub struct Line(pub String, pub Vec<u64>);

impl Line {
    pub fn new(text: &str, numbers: &[u64]) -> Self {
        Line(text.replace('#', &HOLE.to_string()), numbers.into())
    }

    pub fn add(&mut self, text: &str, numbers: &[u64]) {
        self.0 += &Line::new(text, &[]).0;
        self.1.extend(numbers);
    }

    /// What its numbers have grown by in `next`, if that is the same statement.
    fn growth(&self, next: &Line) -> Option<Vec<u64>> {
        (self.0 == next.0).then(|| self.1.iter().zip(&next.1).map(|(a, b)| b.checked_sub(*a)).collect())?
    }

    fn filled(&self, growth: &[u64]) -> String {
        let number = |hole: usize| {
            let first =
                if self.1[hole] > u32::MAX.into() { format!("{:#x}", self.1[hole]) } else { self.1[hole].to_string() };
            match growth.get(hole).copied().unwrap_or(0) {
                0 => first,
                1 => format!("{first} + i"),
                step => format!("{first} + {step} * i"),
            }
        };
        self.0
            .split(HOLE)
            .enumerate()
            .map(|(at, part)| at.checked_sub(1).map(number).unwrap_or_default() + part)
            .collect()
    }
}

pub fn looped(mut lines: &[Line]) -> Text {
    let mut outline = String::new();
    while let Some(first) = lines.first() {
        let growth = lines.get(1).and_then(|next| first.growth(next));
        let length = 1 + lines.windows(2).take_while(|it| growth.is_some() && it[0].growth(&it[1]) == growth).count();
        let length = if length > 2 { length } else { 1 };
        outline += &match growth.filter(|_| length > 1) {
            Some(growth) => format!("for (size_t i = 0; i < {length}; i++)\n    {};\n", first.filled(&growth)),
            None => first.filled(&[]) + ";\n",
        };
        lines = &lines[length..];
    }
    Text { outline, values: Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_statements_in_step_become_a_loop() {
        let lines = [[0, 9, 5], [1, 9, 9], [2, 9, 13], [3, 9, 1]].map(|it| Line::new("f(#, #, #)", &it));
        assert_eq!(
            looped(&lines).outline,
            "for (size_t i = 0; i < 3; i++)\n    f(0 + i, 9, 5 + 4 * i);\nf(3, 9, 1);\n"
        );
    }
}
