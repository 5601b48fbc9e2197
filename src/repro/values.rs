//! What the ranks' data is in C: plain numbers where any will do, and otherwise collcheck's own.

use super::text::{function, list};
use crate::case::{Data, Element, Float, Number, Op, Params};
use crate::oracle::{Pattern, Scalar, Source, combine};

enum Inputs {
    /// Item `i` of rank `r` is `first + step * r + i`, and `i` starts again at the period.
    Counting { first: u64, step: u64, period: Option<u64> },
    /// A row for each rank, which repeats.
    Table(Vec<Vec<Scalar>>),
}

/// The data of all calls that have one type and operation. An item is an element, or one word of a derived type.
pub struct Values {
    element: Element,
    op: Option<Op>,
    tolerance: f64,
    inputs: Inputs,
    /// Tells its functions from those of other data.
    pub suffix: String,
}

/// The items in one element.
pub fn words(element: Element) -> u64 {
    if element.is_derived() { element.size() as u64 / 4 } else { 1 }
}

/// Whether no defect can depend on the values. A sum of `int32` is where `shrink` ends if the type does not matter.
pub fn may_count(params: &Params) -> bool {
    let is_plain = match params.element.number() {
        Number::Integer { size, .. } => size < 16,
        Number::Real(float) => matches!(float, Float::Single | Float::Double | Float::Long),
        other => matches!(other, Number::Words(_)),
    };
    let is_sum = params.element == Element::Int32 && params.op == Op::Sum;
    params.data == Data::Seeded && if params.collective.reduces() { params.op.is_user() || is_sum } else { is_plain }
}

fn c_type(element: Element) -> String {
    let float = |float| match float {
        Float::Half => "_Float16",
        Float::Brain | Float::Single => "float",
        Float::Double => "double",
        Float::Long => "long double",
    };
    match element.number() {
        Number::Integer { size: 16, signed } => format!("__{}int128_t", if signed { "" } else { "u" }),
        Number::Integer { size, signed } => format!("{}int{}_t", if signed { "" } else { "u" }, 8 * size),
        Number::Bool => "uint8_t".into(),
        Number::Real(kind) => float(kind).into(),
        Number::Complex(kind) => format!("{} _Complex", float(kind)),
        Number::Located(_) => element.to_string(),
        Number::Words(_) => "uint32_t".into(),
    }
}

pub fn operation(op: Op) -> &'static str {
    match op {
        Op::Sum | Op::Avg | Op::UserSum => "a + b",
        Op::Prod => "a * b",
        Op::Max => "a > b ? a : b",
        Op::Min => "a < b ? a : b",
        Op::Land => "a && b",
        Op::Lor => "a || b",
        Op::Lxor => "!a != !b",
        Op::Band => "a & b",
        Op::Bor => "a | b",
        Op::Bxor => "a ^ b",
        Op::Maxloc => "a.value > b.value || (a.value == b.value && a.index < b.index) ? a : b",
        Op::Minloc => "a.value < b.value || (a.value == b.value && a.index < b.index) ? a : b",
        Op::UserCompose => "(a >> 16) * (b >> 16) << 16 | (((a >> 16) * b + a) & 0xffff)",
    }
}

impl Values {
    /// No index is above `reach`.
    pub fn counting(params: &Params, reach: u64) -> Self {
        let (op, is_byte) = (params.collective.reduces().then_some(params.op), params.element.size() == 1);
        let primes = if is_byte { [251, 241] } else { [9973, 9967] };
        let period = primes[usize::from(params.count.is_multiple_of(primes[0]))];
        let step = match [10, 100, 1000].into_iter().find(|&it| reach < it).unwrap_or(10000) {
            // An odd factor keeps a composition from collapsing.
            _ if op == Some(Op::UserCompose) => 0x20001,
            100.. if is_byte => 37,
            step => step,
        };
        let first = if op == Some(Op::UserCompose) { 0x30001 } else { step };
        let element = match params.element.size() {
            1 => Element::Uint8,
            2 => Element::Uint16,
            _ if params.element.is_derived() || op.is_some_and(Op::is_user) => Element::Uint32,
            _ => params.element,
        };
        let inputs = Inputs::Counting { first, step, period: (reach >= period).then_some(period) };
        Values { element, op, tolerance: 0.0, inputs, suffix: String::new() }
    }

    /// `indices` say which of collcheck's elements each column has.
    pub fn table(params: &Params, pattern: &Pattern, ranks: u32, indices: &[u64]) -> Self {
        let row = |rank| indices.iter().map(|&index| pattern.input(rank, index)).collect();
        Values {
            element: params.element,
            op: params.collective.reduces().then_some(params.op),
            tolerance: crate::oracle::Reduction::of(params).tolerance(),
            inputs: Inputs::Table((0..ranks).map(row).collect()),
            suffix: String::new(),
        }
    }

    fn is_brain(&self) -> bool {
        self.element == Element::Bfloat16
    }

    pub fn item_type(&self) -> String {
        if self.is_brain() { "uint16_t".into() } else { c_type(self.element) }
    }

    pub fn item_size(&self) -> u64 {
        self.element.size() as u64
    }

    fn input(&self, rank: u32, index: u64) -> Scalar {
        match &self.inputs {
            Inputs::Table(rows) => rows[rank as usize][index as usize % rows[0].len()],
            Inputs::Counting { first, step, period } => {
                let number = first + step * u64::from(rank) + period.map_or(index, |period| index % period);
                match self.element.number() {
                    _ if self.op.is_some_and(Op::is_user) => Scalar::Words([number as u32; 4]),
                    Number::Real(_) => Scalar::Float(number as f64, 0.0),
                    _ => Scalar::Integer(i128::from(number) % (1 << (8 * self.item_size()))),
                }
            }
        }
    }

    fn spell(&self, scalar: Scalar) -> String {
        let float = |value: f64| match self.element.number() {
            Number::Real(Float::Single) if value.is_finite() && value.fract() != 0.0 => format!("{:?}f", value as f32),
            _ => format!("{value:?}").replace("inf", "INFINITY"),
        };
        match (scalar, self.element.number()) {
            (Scalar::Integer(value), Number::Integer { size: 16, .. }) => {
                format!("((__uint128_t){:#x} << 64 | {:#x})", (value >> 64) as u64, value as u64)
            }
            (Scalar::Integer(value), _) if value == i64::MIN.into() => "INT64_MIN".into(),
            (Scalar::Integer(value), _) => {
                format!("{value}{}", if value > u32::MAX.into() && self.is_unsigned() { "u" } else { "" })
            }
            (Scalar::Float(real, imaginary), Number::Complex(_)) => {
                format!("CMPLX({}, {})", float(real), float(imaginary))
            }
            (Scalar::Float(value, _), _) => float(value),
            (Scalar::Located(value, index), _) => format!("{{{value}, {index}}}"),
            (Scalar::Words(words), _) => words[0].to_string(),
        }
    }

    fn is_unsigned(&self) -> bool {
        matches!(self.element.number(), Number::Integer { signed: false, .. })
    }

    /// Whether an item is one number, which a check can name.
    pub fn has_literals(&self) -> bool {
        self.parts().len() == 1 && self.tolerance == 0.0
    }

    pub fn literal(&self, source: Source, index: u64) -> String {
        let (from, to) = contributors(source);
        let inputs = (from..=to).map(|rank| self.input(rank, index));
        let result = inputs.reduce(|a, b| combine(self.op.unwrap_or(Op::Sum), a, b)).unwrap_or(Scalar::Integer(0));
        self.spell(match result {
            Scalar::Float(sum, _) if self.op == Some(Op::Avg) => Scalar::Float(sum / f64::from(to - from + 1), 0.0),
            other => other,
        })
    }

    /// With a hole for the one rank, or for the first and the last. `index` may have holes too.
    pub fn expression(&self, source: Source, index: &str) -> String {
        match source {
            Source::Rank(_) => format!("input{}($, {index})", self.suffix),
            Source::Reduced(from, to) if self.op == Some(Op::Avg) => {
                format!("result{}($, $, {index}) / {}", self.suffix, to - from)
            }
            Source::Reduced(..) => format!("result{}($, $, {index})", self.suffix),
        }
    }

    /// What a buffer holds for a value, and the value of what it holds.
    pub fn stored(&self, value: &str) -> String {
        if self.is_brain() { format!("to_bfloat16({value})") } else { value.into() }
    }

    pub fn loaded(&self, item: &str) -> String {
        if self.is_brain() { format!("from_bfloat16({item})") } else { item.into() }
    }

    /// The numbers in an item, for which `@` stands.
    fn parts(&self) -> &'static [&'static str] {
        match self.element.number() {
            Number::Integer { size: 16, .. } => &["(uint64_t)(@)", "(uint64_t)((@) >> 64)"],
            Number::Complex(_) => &["creall(@)", "cimagl(@)"],
            Number::Located(_) => &["@.value", "@.index"],
            _ => &["@"],
        }
    }

    /// Each has `actual` and `expected` once, in this order.
    pub fn comparisons(&self, actual: &str, expected: &str, is_lone: bool) -> Vec<String> {
        let comparison = |part: &&str| match [actual, expected].map(|it| part.replace('@', it)) {
            [actual, expected] if self.tolerance > 0.0 => {
                format!("EXPECT(is_near({actual}, {expected}, {:e}), 1);", self.tolerance)
            }
            // A lone contribution may be copied, or turned into 1.
            [actual, expected] if is_lone && self.op.is_some_and(Op::is_logical) => {
                format!("EXPECT(!{actual}, !{expected});")
            }
            [actual, expected] => format!("EXPECT({actual}, {expected});"),
        };
        self.parts().iter().map(comparison).collect()
    }

    /// Those that `code` needs.
    pub fn definitions(&self, code: &str) -> String {
        let (number, suffix, mut text) = (c_type(self.element), &self.suffix, String::new());
        let reduces = code.contains(&format!("result{suffix}("));
        if reduces || code.contains(&format!("input{suffix}(")) {
            let value = match &self.inputs {
                Inputs::Counting { first, step, period } => {
                    let index = period.map_or("i".into(), |period| format!("i % {period}"));
                    if first == step {
                        format!("{step} * (from + 1) + {index}")
                    } else {
                        format!("{first:#x} + {step:#x} * from + {index}")
                    }
                }
                Inputs::Table(rows) => {
                    let row = |row: &Vec<Scalar>| format!("{{{}}}", list(row.iter().map(|&it| self.spell(it))));
                    text += &format!(
                        "static const {number} inputs{suffix}[][{}] = {{{}}};\n",
                        rows[0].len(),
                        list(rows.iter().map(row))
                    );
                    format!("inputs{suffix}[from][i % {}]", rows[0].len())
                }
            };
            text += &function(&format!("{number} input{suffix}(int from, long i)"), &value);
        }
        if let Some(op) = self.op.filter(|_| reduces) {
            let (earlier, last) = (format!("result{suffix}(from, to - 1, i)"), format!("input{suffix}(to, i)"));
            let combined = match operation(op) {
                simple @ ("a + b" | "a * b" | "a & b" | "a | b" | "a ^ b") => {
                    format!("{earlier}{}{last}", &simple[1..4])
                }
                other => {
                    text += &function(&format!("{number} {op}{suffix}({number} a, {number} b)"), other);
                    format!("{op}{suffix}({earlier}, {last})")
                }
            };
            text += &function(
                &format!("{number} result{suffix}(int from, int to, long i)"),
                &format!("from < to ? {combined} : {last}"),
            );
        }
        text
    }

    pub fn type_definition(&self) -> Option<String> {
        let Number::Located(value) = self.element.number() else { return None };
        Some(format!("typedef struct {{ {} value; int index; }} {};\n", c_type(value), self.element))
    }
}

/// The first and the last.
pub fn contributors(source: Source) -> (u32, u32) {
    match source {
        Source::Rank(rank) => (rank, rank),
        Source::Reduced(from, to) => (from, to.saturating_sub(1)),
    }
}
