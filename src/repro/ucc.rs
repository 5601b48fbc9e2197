//! The UCC side of a reproducer: the arguments of its call.

use serde_json::{Value, json};

use super::{by_rank, table};
use crate::case::{Api, Case, Collective, Form, Kind, Memory};
use crate::oracle::{Direction, Plan};

fn memory_type(memory: Memory) -> &'static str {
    match memory.class() {
        Memory::Cuda => "UCC_MEMORY_TYPE_CUDA",
        Memory::Managed => "UCC_MEMORY_TYPE_CUDA_MANAGED",
        _ => "UCC_MEMORY_TYPE_HOST",
    }
}

/// The assignments that describe one side, and the tables that they refer to.
fn side(case: &Case, plans: &[Plan], direction: Direction) -> (Vec<String>, Vec<String>) {
    let params = &case.params;
    let (collective, sending) = (params.collective, direction == Direction::Send);
    let name = if sending { "src" } else { "dst" };
    let has_arrays = Plan::has_arrays(collective, Api::Ucc, direction);
    let field = |field: &str, value: String| {
        format!("args.{name}.{}.{field} = {value};", if has_arrays { "info_v" } else { "info" })
    };
    let buffer = |plan: &Plan| match plan.region(direction) {
        Some(_) => name,
        None if collective == Collective::Bcast && sending => "dst",
        None => "NULL",
    };
    let memory = |plan: &Plan| {
        memory_type(if plan.src.is_some() && (sending || plan.dst.is_none()) { params.src } else { params.dst })
    };
    let datatype = if params.element.is_derived() {
        "user_type".into()
    } else {
        format!("UCC_DT_{}", params.element.to_string().to_uppercase())
    };
    let mut lines = vec![
        field("buffer", by_rank(plans.iter().map(buffer))),
        field("datatype", datatype),
        field("mem_type", by_rank(plans.iter().map(memory))),
    ];
    let mut tables = Vec::new();
    if !has_arrays {
        lines.push(field(
            "count",
            by_rank(plans.iter().map(|plan| plan.ucc_counts(params)).map(|(src, dst)| if sending { src } else { dst })),
        ));
    }
    for array in
        ["counts", "displacements"].into_iter().take(if collective.reduces() { 1 } else { 2 }).filter(|_| has_arrays)
    {
        let row = |plan: &Plan| {
            if array == "counts" {
                plan.side(direction).counts()
            } else {
                plan.ucc_displacements(direction, case.kind() == Kind::OneSided)
            }
        };
        let pointer = by_rank(
            plans
                .iter()
                .map(|plan| plan.region(direction).map_or("NULL".into(), |_| format!("(void *){name}_{array}[rank]"))),
        );
        tables.extend(pointer.contains(array).then(|| {
            table(&format!("uint{}_t", params.width), &format!("{name}_{array}"), plans.iter().map(row).collect())
        }));
        lines.push(field(array, pointer));
    }
    (lines, tables)
}

pub fn describe(case: &Case, plans: &[Plan]) -> Value {
    let (params, collective) = (&case.params, case.params.collective);
    let flags = plans.iter().map(|plan| {
        let wide = params.width == 64;
        let flags = [
            (plan.in_place, "IN_PLACE"),
            (params.form == Form::Persistent, "PERSISTENT"),
            (case.kind() == Kind::OneSided, "MEM_MAPPED_BUFFERS"),
            (wide, "COUNT_64BIT"),
            (wide, "DISPLACEMENTS_64BIT"),
        ];
        let set: Vec<_> =
            flags.iter().filter(|(wanted, _)| *wanted).map(|(_, flag)| format!("UCC_COLL_ARGS_FLAG_{flag}")).collect();
        if set.is_empty() { "0".into() } else { set.join(" | ") }
    });
    let mut lines = vec![format!("args.flags = {};", by_rank(flags))];
    lines.extend(collective.is_rooted().then(|| format!("args.root = {};", params.root_in_team())));
    lines.extend(
        (collective.reduces() && !params.op.is_user())
            .then(|| format!("args.op = UCC_OP_{};", params.op.to_string().to_uppercase())),
    );
    let mut tables = Vec::new();
    for direction in [Direction::Send, Direction::Recv].into_iter().filter(|_| collective.carries_data()) {
        let (assignments, referred) = side(case, plans, direction);
        lines.extend(assignments);
        tables.extend(referred);
    }
    json!({"lines": lines, "tables": tables, "active_set": case.kind() == Kind::ActiveSet})
}
