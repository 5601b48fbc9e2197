//! A deterministic covering design, in which every pair of values of two dimensions meets in some row.

use crate::case::mix;

/// Tries at completing one pair into a legal row, after which the pair counts as illegal.
const ATTEMPTS: u32 = 48;

/// Rows of one index per dimension.
///
/// `stages` holds the growing sizes of the dimensions. Each stage's rows depend on no later stage, so values that are
/// added in a new stage add rows and change none.
pub fn rows(stages: &[Vec<usize>], seed: u64, mut is_legal: impl FnMut(&[usize]) -> bool) -> Vec<Vec<usize>> {
    let Some(largest) = stages.last() else { return Vec::new() };
    let mut design = Design::new(largest, seed);
    let mut rows = Vec::new();
    for sizes in stages {
        // The largest dimensions go first, since they set the least number of rows.
        let mut order: Vec<usize> = (0..sizes.len()).collect();
        order.sort_by_key(|&dimension| usize::MAX - sizes[dimension]);
        let pairs = (0..order.len()).flat_map(|a| (a..order.len()).map(move |b| (a, b)));
        for (a, b) in pairs.filter(|(a, b)| a != b || order.len() == 1).map(|(a, b)| (order[a], order[b])) {
            for (i, j) in (0..sizes[a]).flat_map(|i| (0..sizes[b]).map(move |j| (i, j))) {
                if (a == b && i != j) || design.has_met((a, i), (b, j)) {
                    continue;
                }
                if let Some(row) = design.complete(sizes, [(a, i), (b, j)], &rows, &mut is_legal) {
                    design.record(&row);
                    rows.push(row);
                }
            }
        }
    }
    rows
}

/// A dimension and an index into it.
type Level = (usize, usize);

struct Design {
    starts: Vec<usize>,
    levels: usize,
    met: Vec<bool>,
    state: u64,
}

impl Design {
    fn new(sizes: &[usize], state: u64) -> Self {
        let starts = sizes.iter().scan(0, |next, size| Some(std::mem::replace(next, *next + size))).collect();
        let levels = sizes.iter().sum();
        Design { starts, levels, met: vec![false; levels * levels], state }
    }

    fn slot(&self, (a, i): Level, (b, j): Level) -> usize {
        (self.starts[a] + i) * self.levels + self.starts[b] + j
    }

    fn has_met(&self, a: Level, b: Level) -> bool {
        self.met[self.slot(a, b)]
    }

    fn record(&mut self, row: &[usize]) {
        for a in row.iter().copied().enumerate() {
            for b in row.iter().copied().enumerate() {
                let slot = self.slot(a, b);
                self.met[slot] = true;
            }
        }
    }

    fn random(&mut self, bound: usize) -> usize {
        self.state = mix(self.state);
        (self.state >> 16) as usize % bound
    }

    /// Finds any legal row with the `fixed` levels, then changes each other level to the one that meets most new pairs.
    fn complete(
        &mut self,
        sizes: &[usize],
        fixed: [Level; 2],
        earlier: &[Vec<usize>],
        is_legal: &mut impl FnMut(&[usize]) -> bool,
    ) -> Option<Vec<usize>> {
        let mut row = vec![0; sizes.len()];
        (0..ATTEMPTS).find(|attempt| {
            // Earlier rows and first values are the likeliest to be legal.
            let model = (attempt % 3 == 1 && !earlier.is_empty()).then(|| &earlier[self.random(earlier.len())]);
            for (dimension, &size) in sizes.iter().enumerate() {
                let plain = attempt % 3 == 2 && self.random(2) == 0;
                row[dimension] = model.map_or_else(|| if plain { 0 } else { self.random(size) }, |it| it[dimension]);
            }
            fixed.iter().for_each(|&(dimension, index)| row[dimension] = index);
            is_legal(&row)
        })?;
        for dimension in (0..sizes.len()).filter(|dimension| fixed.iter().all(|(it, _)| it != dimension)) {
            let gain = |design: &Self, row: &[usize], index| {
                let others = row.iter().copied().enumerate().filter(|&(other, _)| other != dimension);
                others.filter(|&other| !design.has_met((dimension, index), other)).count()
            };
            let (mut best, mut best_gain) = (row[dimension], gain(self, &row, row[dimension]));
            let first = self.random(sizes[dimension]);
            for index in (first..sizes[dimension]).chain(0..first) {
                let new_pairs = gain(self, &row, index);
                row[dimension] = index;
                if new_pairs > best_gain && is_legal(&row) {
                    (best, best_gain) = (index, new_pairs);
                }
            }
            row[dimension] = best;
        }
        Some(row)
    }
}
