//! The data of a reproducer: for each kind of it the C type, the inputs and the operation, and where each block lies.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::list;
use super::statements::user_function;
use crate::calls::{Load, Script};
use crate::case::{Element, Float, Number, Op, Params};
use crate::oracle::{Pattern, Reduction, Region, Scalar, Shape, Tiles};

/// Of a larger buffer that is mostly gaps, only the data is touched.
const LARGEST_PAINTED: u64 = 1 << 26;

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
            vec![format!("(__uint128_t){}u << 64 | {}u", (value >> 64) as u64, value as u64)]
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
        (Scalar::Words(words), Number::Integer { .. }) => vec![(words[0] as i32).to_string()],
        (Scalar::Words(words), _) => words[..element.size() / 4].iter().map(|word| format!("{word:#010x}")).collect(),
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
fn blocks(buffer: &str, region: &Region, element: Element) -> Vec<String> {
    let words = words(element);
    let (shape, is_source) = (&region.shape, buffer == "SRC");
    let items = if shape.element.is_derived() { words } else { 1 };
    let timed = [(if is_source { "BEFORE | AFTER" } else { "BEFORE" }, &region.before), ("AFTER", &region.after)];
    let rows = timed.into_iter().take(if is_source { 1 } else { 2 }).flat_map(|(when, spans)| {
        spans.iter().map(move |(block, content)| {
            let (ranks, first) = content.contributors().unwrap_or((0..0, 0));
            let flat = u8::from(!shape.element.is_derived());
            let (offset, count) = (block.at * shape.extent as u64, block.count * items);
            format!(
                "{{{buffer}, {when}, {offset}, {count}, {}, {}, {}, {flat}}}",
                ranks.start,
                ranks.end,
                first * words
            )
        })
    });
    rows.collect()
}

/// All that decides what the data of a load is like.
fn kind_of(params: &Params) -> Params {
    let Params { collective, element, op, data, ranks, .. } = *params;
    // The inputs repeat with a period that is prime, and does not divide the count.
    let count = if params.count.is_multiple_of(13) { 11 } else { 13 };
    let offset = if element == Element::Wide { params.offset } else { 0 };
    let collective = if collective.reduces() { Params::DEFAULT.collective } else { crate::case::Collective::Bcast };
    Params { collective, element, op, data, ranks, count, offset, ..Params::DEFAULT }
}

fn describe_kind(params: &Params, tiles: &Tiles, salt: u64) -> Value {
    let (element, period) = (params.element, params.count);
    let (shape, words) = (Shape::of(element, params.offset), words(element));
    let pattern = Pattern::new(tiles, params, salt);
    let inputs =
        (0..params.ranks).map(|rank| list((0..period).flat_map(|index| literals(element, pattern.input(rank, index)))));
    let mut offsets: Vec<_> = shape
        .pieces
        .iter()
        .flat_map(|it| (0..it.len).step_by(4).map(|byte| (it.packed + byte, it.at + byte as isize)))
        .collect();
    offsets.sort_unstable();
    let (tolerance, reduces) = (Reduction::of(params).tolerance(), params.collective.reduces());
    json!({
        "name": element,
        "type": c_type(element),
        "inputs": inputs.collect::<Vec<_>>(),
        "period": period * words,
        "words": words,
        "derived": element.is_derived(),
        "offsets": list(offsets.iter().map(|(_, at)| at)),
        "extent": shape.extent,
        "operation": reduces.then(|| operation(params.op)),
        "user_function": (reduces && params.op.is_user()).then(|| user_function(params.op, element, params.offset)),
        "average": reduces && params.op == Op::Avg,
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
    })
}

/// `scripts` has one for each rank of the job.
pub fn describe(scripts: &[Script], seed: u64, salt: u64) -> Value {
    let (mut kinds, mut tables, mut loads) = (IndexSet::new(), IndexSet::new(), Vec::new());
    let mut is_sparse = false;
    for (rank, script) in scripts.iter().enumerate() {
        for Load { number, params, plan } in script.loads.iter().filter(|it| it.params.collective.carries_data()) {
            let sides = [("SRC", &plan.src), ("DST", &plan.dst)];
            let rows = sides.iter().flat_map(|(name, it)| it.iter().flat_map(|it| blocks(name, it, params.element)));
            let (kind, table) = (kinds.insert_full(kind_of(params)).0, tables.insert_full(Vec::from_iter(rows)).0);
            let bytes = list(sides.map(|(_, it)| it.as_ref().map_or(0, Region::bytes)));
            loads.push(format!("[{rank}][{number}] = {{visit{kind}, blocks{table}, {bytes}}}"));
            is_sparse |= plan.regions().any(|it| it.bytes() > LARGEST_PAINTED && it.bytes() > 4 * it.touched_bytes());
        }
    }
    let tiles = Tiles::new(seed);
    let mut kinds = Vec::from_iter(kinds.iter().map(|it| describe_kind(it, &tiles, salt)));
    // Teams of different sizes have different inputs, and one function.
    let mut functions = IndexSet::new();
    for kind in &mut kinds {
        if !functions.insert(kind["user_function"].to_string()) {
            kind["user_function"] = Value::Null;
        }
    }
    let numbers = scripts.iter().flat_map(|it| &it.loads).map(|it| it.number + 1);
    json!({
        "kinds": kinds,
        "tables": Vec::from_iter(tables),
        "loads": loads,
        "load_count": numbers.max(),
        "sparse": is_sparse,
    })
}
