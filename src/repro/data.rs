//! The data of a reproducer: its C type, its inputs, its operation, and where each block lies.

use serde_json::{Value, json};

use super::list;
use crate::case::{Case, Element, Float, Layout, Number, Op};
use crate::oracle::{Pattern, Plan, Reduction, Region, Scalar, Shape, Tiles};

fn c_type(element: Element) -> String {
    let float = |float| match float {
        Float::Half | Float::Brain => "uint16_t",
        Float::Single => "float",
        Float::Double => "double",
        Float::Long => "long double",
    };
    match element.number() {
        Number::Integer { size: 16, .. } => "__uint128_t".into(),
        Number::Integer { size, signed } => format!("{}int{}_t", if signed { "" } else { "u" }, 8 * size),
        Number::Bool => "_Bool".into(),
        Number::Real(kind) => float(kind).into(),
        Number::Complex(kind) => format!("{} _Complex", float(kind)),
        Number::Located(value) => format!("struct {{ {} value; int index; }}", c_type(value)),
        Number::Words(_) => "uint32_t".into(),
    }
}

fn literals(element: Element, scalar: Scalar) -> Vec<String> {
    let float = |value: f64| format!("{value:?}").replace("inf", "INFINITY");
    match (scalar, element.number()) {
        (Scalar::Integer(value), Number::Integer { size: 16, .. }) => {
            vec![format!("(item){}u << 64 | {}u", (value >> 64) as u64, value as u64)]
        }
        (Scalar::Integer(value), _) if value == i64::MIN.into() => vec!["INT64_MIN".into()],
        (Scalar::Integer(value), _) => vec![format!("{value}{}", if value > i64::MAX.into() { "u" } else { "" })],
        (Scalar::Float(value, _), Number::Real(Float::Half)) => vec![half::f16::from_f64(value).to_bits().to_string()],
        (Scalar::Float(value, _), Number::Real(Float::Brain)) => {
            vec![half::bf16::from_f64(value).to_bits().to_string()]
        }
        (Scalar::Float(real, imaginary), Number::Complex(_)) => {
            vec![format!("CMPLX({}, {})", float(real), float(imaginary))]
        }
        (Scalar::Float(value, _), _) => vec![float(value)],
        (Scalar::Located(value, index), _) => vec![list([value, index])],
        (Scalar::Words(words), _) => {
            words[..element.size() / 4].iter().map(|word| format!("(item){word:#010x}")).collect()
        }
    }
}

fn operation(op: Op) -> &'static str {
    match op {
        Op::Sum | Op::Avg => "a + b",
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
        Op::UserSum => "(uint32_t)a + (uint32_t)b",
        Op::UserCompose => {
            "((uint32_t)a >> 16) * ((uint32_t)b >> 16) << 16 | ((((uint32_t)a >> 16) * (uint32_t)b + (uint32_t)a) & 0xffff)"
        }
    }
}

/// The C items in one element.
fn words(element: Element) -> u64 {
    if element.is_derived() { element.size() as u64 / 4 } else { 1 }
}

/// The rows of the table of blocks for one buffer.
fn blocks(rank: u32, buffer: &str, region: &Region, element: Element) -> Vec<String> {
    let words = words(element);
    let (shape, is_source) = (&region.shape, buffer == "SRC");
    let items = if shape.element.is_derived() { words } else { 1 };
    let timed = [(if is_source { "BEFORE | AFTER" } else { "BEFORE" }, &region.before), ("AFTER", &region.after)];
    let rows = timed.into_iter().take(if is_source { 1 } else { 2 }).flat_map(|(when, spans)| {
        spans.iter().map(move |(block, content)| {
            let (ranks, first) = content.contributors().unwrap_or((0..0, 0));
            let flat = if element.is_derived() {
                format!(", {}", u8::from(!shape.element.is_derived()))
            } else {
                String::new()
            };
            let (offset, count) = (block.at * shape.extent as u64, block.count * items);
            format!(
                "{{{rank}, {buffer}, {when}, {offset}, {count}, {}, {}, {}{flat}}}",
                ranks.start,
                ranks.end,
                first * words
            )
        })
    });
    rows.collect()
}

pub fn describe(case: &Case, plans: &[Plan], seed: u64) -> Value {
    let (params, element) = (&case.params, case.params.element);
    let (shape, words) = (Shape::of(element, params.offset), words(element));
    // The case's own first inputs, repeated with a period that is prime too.
    let period = if params.count.is_multiple_of(13) { 11 } else { 13 };
    let tiles = Tiles::new(seed);
    let pattern = Pattern::new(&tiles, params, case.salt());
    let inputs =
        (0..params.ranks).map(|rank| list((0..period).flat_map(|index| literals(element, pattern.input(rank, index)))));

    let mut rows = Vec::new();
    for plan in plans {
        rows.extend(
            [("SRC", &plan.src), ("DST", &plan.dst)]
                .iter()
                .flat_map(|(name, it)| it.iter().flat_map(|it| blocks(plan.rank, name, it, element))),
        );
    }
    let mut offsets: Vec<_> = shape
        .pieces
        .iter()
        .flat_map(|it| (0..it.len).step_by(4).map(|byte| (it.packed + byte, it.at + byte as isize)))
        .collect();
    offsets.sort_unstable();
    let regions = || plans.iter().flat_map(Plan::regions);
    let (tolerance, reduces) = (Reduction::of(params).tolerance(), params.collective.reduces());
    json!({
        "type": c_type(element),
        "inputs": inputs.collect::<Vec<_>>(),
        "period": period * words,
        "words": words,
        "derived": element.is_derived(),
        "offsets": list(offsets.iter().map(|(_, at)| at)),
        "extent": shape.extent,
        "operation": reduces.then(|| operation(params.op)),
        "logical": reduces && params.op.is_logical(),
        "short_float": match element {
            Element::Bfloat16 if reduces => Some("brain"),
            Element::Float16 if reduces => Some("half"),
            _ => None,
        },
        "located": matches!(element.number(), Number::Located(_)),
        "complex": matches!(element.number(), Number::Complex(_)),
        "real": matches!(element.number(), Number::Real(Float::Single | Float::Double | Float::Long)),
        "signed": matches!(element.number(), Number::Integer { signed: true, .. }),
        "tolerance": (tolerance > 0.0).then(|| format!("{tolerance:e}")),
        "blocks": rows,
        "bytes": list([|it: &Plan| it.src.clone(), |it: &Plan| it.dst.clone()].map(|of| list(plans.iter().map(|it| of(it).map_or(0, |it| it.bytes()))))),
        "sparse": (params.layout == Layout::Sparse || element == Element::Wide) && regions().any(|it| it.bytes() > 1 << 26),
    })
}
