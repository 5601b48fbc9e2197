//! Inputs whose reduction is exact in any order, and that reduction.

use super::scalar::{Scalar, bits, is_padding, read_float};
use crate::case::{Data, Element, Float, Number, Op, Params, mix};

/// All that decides what values the ranks hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reduction {
    pub element: Element,
    /// `None` where data is only moved.
    pub op: Option<Op>,
    pub data: Data,
    pub ranks: u32,
}

/// The randomness of one rank at one index.
struct Dice {
    /// The same on every rank.
    shared: u64,
    own: u64,
    /// Exactly one rank is chosen at each index.
    chosen: bool,
    /// Every fourth index holds edge values.
    edge: bool,
}

impl Dice {
    fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[(self.own >> 8) as usize % choices.len()]
    }

    fn sign(&self) -> f64 {
        if self.own & 1 == 0 { 1.0 } else { -1.0 }
    }
}

/// Mantissa digits and the largest exponent that inputs use.
fn precision(float: Float) -> (i32, i32) {
    match float {
        Float::Half => (11, 15),
        Float::Brain => (8, 127),
        Float::Single => (24, 127),
        Float::Double | Float::Long => (53, 1023),
    }
}

/// `left op right` on one word of a user operation.
pub fn user_operation(op: Op, left: u32, right: u32) -> u32 {
    if op == Op::UserSum {
        return left.wrapping_add(right);
    }
    let factor = left >> 16;
    factor.wrapping_mul(right >> 16) << 16 | factor.wrapping_mul(right).wrapping_add(left) & 0xffff
}

impl Reduction {
    pub fn of(params: &Params) -> Self {
        let op = params.collective.reduces().then_some(params.op);
        Reduction { element: params.element, op, data: params.data, ranks: op.map_or(1, |_| params.ranks) }
    }

    pub(super) fn input(&self, seed: u64, rank: u32, index: u64) -> Scalar {
        let shared = mix(seed ^ mix(index));
        let chosen = (shared >> 32) as u32 % self.ranks == rank;
        let dice = Dice { shared, own: mix(shared.wrapping_add(rank.into())), chosen, edge: shared.is_multiple_of(4) };
        // An odd factor keeps a composition from collapsing to a constant.
        let words = || Scalar::Words([0, 1, 2, 3].map(|word| mix(dice.own ^ word) as u32 | 1 << 16));
        match self.element.number() {
            _ if self.op.is_some_and(Op::is_user) => words(),
            Number::Words(_) => words(),
            Number::Bool => Scalar::Integer(self.truth(&dice).into()),
            Number::Integer { size, signed } => Scalar::Integer(self.integer(8 * size as u32, signed, rank, &dice)),
            // Few values make ties common, and the index is not the rank, so that the tie-break is seen.
            Number::Located(_) => Scalar::Located(dice.pick(&[-300, -1, 0, 2, 77]), (dice.own >> 40) as i32),
            Number::Real(float) => Scalar::Float(self.real(float, &dice), 0.0),
            Number::Complex(_) if self.op == Some(Op::Prod) => {
                let (real, imaginary) = if dice.chosen {
                    (dice.pick(&[1.0, 3.0, 5.0]), 2.0 * dice.sign())
                } else {
                    dice.pick(&[(1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)])
                };
                Scalar::Float(real, imaginary)
            }
            Number::Complex(float) => {
                Scalar::Float(self.real(float, &dice), self.real(float, &Dice { own: mix(dice.own), ..dice }))
            }
        }
    }

    /// Mostly agrees with the other ranks, so that one rank decides the result of `land` and `lor`.
    fn truth(&self, dice: &Dice) -> bool {
        let dissents = dice.chosen && dice.shared & 4 == 0;
        match self.op {
            Some(Op::Land) => !dissents,
            Some(Op::Lor) => dissents,
            _ => dice.own & 1 == 1,
        }
    }

    fn integer(&self, width: u32, signed: bool, rank: u32, dice: &Dice) -> i128 {
        let unused = 128 - width;
        let fit =
            |bits: i128| if signed { bits << unused >> unused } else { ((bits << unused) as u128 >> unused) as i128 };
        let random = i128::from(dice.own) | i128::from(mix(dice.own)) << 64;
        let top = i128::MAX >> (unused + u32::from(signed)).saturating_sub(1);
        let bottom = if signed { !top } else { 0 };
        let edge = dice.pick(&[top, bottom, 0, 1, fit(-1), fit(1 << (width - 1)), top - 1]);
        // Each bit is decided by one rank, apart from a few that all ranks share.
        let deciding = || {
            let own_bits = ((rank + (dice.shared >> 48) as u32) % self.ranks..width).step_by(self.ranks as usize);
            own_bits.fold(i128::from(dice.shared & mix(dice.shared)), |mask, bit| mask | 1 << bit)
        };
        let sign = if signed { dice.sign() as i128 } else { 1 };
        match self.op {
            // No partial result may overflow, since the specifications leave that open.
            Some(Op::Sum) if dice.edge => edge * i128::from(dice.chosen),
            Some(Op::Sum) => sign * (i128::from(dice.own >> 1) % (top / i128::from(self.ranks)).saturating_add(1)),
            Some(Op::Prod) if dice.edge && dice.chosen => edge,
            Some(Op::Prod) if dice.edge => 1,
            Some(Op::Prod) if dice.chosen => sign * (i128::from(dice.own >> 1) % (top / 9) + 1),
            Some(Op::Prod) => sign * if (rank + (dice.shared >> 48) as u32) % self.ranks < 2 { 3 } else { 1 },
            Some(Op::Band) => fit(random | !deciding()),
            Some(Op::Bor) => fit(random & deciding()),
            Some(op) if op.is_logical() => i128::from(self.truth(dice)) * fit(1 << ((dice.own >> 8) as u32 % width)),
            Some(_) if dice.edge => edge,
            None if dice.shared.is_multiple_of(32) => edge,
            _ => fit(random),
        }
    }

    /// The largest whole number that every rank may add without any rounding.
    fn largest_addend(&self, float: Float) -> u64 {
        ((1 << precision(float).0) / u64::from(self.ranks)).max(1)
    }

    fn real(&self, float: Float, dice: &Dice) -> f64 {
        let (digits, max_exponent) = precision(float);
        let whole = |limit: u64| ((dice.own >> 1) % limit + 1) as f64;
        let largest = (2.0 - 2f64.powi(1 - digits)) * 2f64.powi(max_exponent);
        let edge = dice.sign() * dice.pick(&[0.0, 1.0, largest, 2f64.powi(1 - max_exponent), f64::INFINITY]);
        match self.op {
            _ if self.data == Data::Cancel => dice.pick(&[1.0, 3.0, 2f64.powi(digits + 1), -2f64.powi(digits + 1)]),
            _ if self.data == Data::Subnormal => {
                dice.sign() * whole(1000) * 2f64.powi(1 - max_exponent) * 2f64.powi(1 - digits)
            }
            Some(Op::Avg) => whole(self.largest_addend(float).min(1000)),
            Some(Op::Sum) if dice.edge && dice.chosen => edge,
            Some(Op::Sum) if dice.edge => 0.0,
            Some(Op::Sum) => {
                dice.sign() * whole(self.largest_addend(float)) * 2f64.powi((dice.shared >> 8 & 7) as i32 - 4)
            }
            Some(Op::Prod) if dice.chosen => dice.sign() * whole(15),
            Some(Op::Prod) if max_exponent > self.ranks as i32 + 4 => dice.sign() * dice.pick(&[0.5, 1.0, 2.0]),
            Some(Op::Prod) => dice.sign(),
            Some(_) if dice.edge => edge,
            None if dice.shared.is_multiple_of(32) => edge,
            _ => dice.sign() * whole(1 << digits) * 2f64.powi((dice.own >> 60) as i32 - 12),
        }
    }

    /// The reduction of the inputs of `ranks`, in rank order.
    pub(super) fn result(&self, seed: u64, ranks: std::ops::Range<u32>, index: u64) -> Scalar {
        let contributors = f64::from(ranks.end - ranks.start);
        let inputs = ranks.map(|rank| self.input(seed, rank, index));
        match (inputs.reduce(|left, right| combine(self.op.unwrap_or(Op::Sum), left, right)), self.op) {
            (Some(Scalar::Float(re, im)), Some(Op::Avg)) => Scalar::Float(re / contributors, im / contributors),
            (result, _) => result.unwrap_or(Scalar::Integer(0)),
        }
    }

    /// How far a float result may be from the expected one. It is zero wherever rounding can be avoided.
    pub fn tolerance(&self) -> f64 {
        let (Number::Real(float) | Number::Complex(float)) = self.element.number() else { return 0.0 };
        let (digits, ranks) = (precision(float).0, f64::from(self.ranks));
        let largest_result = match self.op {
            _ if self.data == Data::Cancel => ranks * 2f64.powi(digits + 1),
            Some(Op::Avg) if !self.ranks.is_power_of_two() => self.largest_addend(float).min(1000) as f64,
            _ => 0.0,
        };
        (ranks + 2.0) * 2f64.powi(1 - digits) * largest_result
    }

    /// Whether an element whose bytes differ from the expected ones is right all the same.
    pub(super) fn accepts(&self, actual: &[u8], expected: &[u8]) -> bool {
        let same_bytes = |offset: usize, actual: &[u8], expected: &[u8]| {
            (0..actual.len()).all(|index| actual[index] == expected[index] || is_padding(self.element, offset + index))
        };
        match (self.element.number(), self.op) {
            (Number::Real(float) | Number::Complex(float), Some(_)) => {
                let tolerance = self.tolerance();
                actual.chunks(float.size()).zip(expected.chunks(float.size())).all(|(actual, expected)| {
                    let (got, wanted) = (read_float(float, actual), read_float(float, expected));
                    let near = (got - wanted).abs() <= tolerance && (tolerance > 0.0 || wanted == 0.0);
                    near || same_bytes(0, actual, expected)
                })
            }
            // A lone contribution may be copied or turned into 1.
            (_, Some(op)) if op.is_logical() => bits(actual) == u128::from(bits(expected) != 0),
            _ => same_bytes(0, actual, expected),
        }
    }
}

pub fn combine(op: Op, left: Scalar, right: Scalar) -> Scalar {
    match (left, right) {
        (Scalar::Integer(a), Scalar::Integer(b)) => Scalar::Integer(match op {
            Op::Prod => a.wrapping_mul(b),
            Op::Max => a.max(b),
            Op::Min => a.min(b),
            Op::Land => (a != 0 && b != 0).into(),
            Op::Lor => (a != 0 || b != 0).into(),
            Op::Lxor => ((a != 0) != (b != 0)).into(),
            Op::Band => a & b,
            Op::Bor => a | b,
            Op::Bxor => a ^ b,
            _ => a.wrapping_add(b),
        }),
        (Scalar::Float(a, ai), Scalar::Float(b, bi)) => match op {
            Op::Prod => Scalar::Float(a * b - ai * bi, a * bi + ai * b),
            Op::Max => Scalar::Float(a.max(b), 0.0),
            Op::Min => Scalar::Float(a.min(b), 0.0),
            _ => Scalar::Float(a + b, ai + bi),
        },
        (Scalar::Located(a, i), Scalar::Located(b, j)) if a == b => Scalar::Located(a, i.min(j)),
        (Scalar::Located(a, _), Scalar::Located(b, _)) if (a < b) == (op == Op::Maxloc) => right,
        (Scalar::Words(a), Scalar::Words(b)) => Scalar::Words([0, 1, 2, 3].map(|i| user_operation(op, a[i], b[i]))),
        _ => left,
    }
}
