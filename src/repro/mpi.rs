//! The MPI side of a reproducer: its types, its communicator and its call.

use serde_json::{Value, json};

use super::{by_rank, list, table};
use crate::case::{Element, Params, Topology};
use crate::oracle::*;

fn constructor(params: &Params) -> Option<String> {
    let ints = |values: &[i32]| format!("(int[]){}", list(values));
    Some(match Recipe::of(params.element)? {
        Recipe::Contiguous(count) => format!("contiguous({count}, MPI_INT32_T"),
        Recipe::Vector { count, length, stride } => format!("vector({count}, {length}, {stride}, MPI_INT32_T"),
        Recipe::Indexed(lengths, at) => {
            format!("indexed({}, {}, {}, MPI_INT32_T", lengths.len(), ints(lengths), ints(at))
        }
        Recipe::Struct(lengths, at, members) => {
            let types = list(members.iter().map(|&member| format!("MPI_{}", mpi_type_name(member))));
            format!(
                "create_struct({}, {}, (MPI_Aint[]){}, (MPI_Datatype[]){types}",
                lengths.len(),
                ints(lengths),
                list(at)
            )
        }
        Recipe::Resized => "create_resized(MPI_INT32_T, 0, EXTENT".into(),
        Recipe::Absolute => "create_hindexed(1, (int[]){1}, (MPI_Aint[]){(MPI_Aint)buffer}, MPI_INT32_T".into(),
    })
}

fn topology(params: &Params) -> Value {
    let neighbourhood = Neighbourhood { topology: params.topology, ranks: params.ranks };
    let rows = |of: &dyn Fn(u32) -> Vec<u32>| {
        (0..params.ranks).map(|rank| of(rank).into_iter().map(u64::from).collect()).collect::<Vec<Vec<_>>>()
    };
    let destinations = rows(&|rank| neighbourhood.destinations(rank).into_iter().flatten().collect());
    let sources = rows(&|rank| neighbourhood.sources(rank).into_iter().flatten().map(|(sender, _)| sender).collect());
    let ends = destinations.iter().scan(0, |end, edges| {
        *end += edges.len();
        Some(*end)
    });
    match neighbourhood.cartesian() {
        Some((sizes, periodic)) => {
            json!({"dimensions": sizes.len(), "sizes": list(sizes), "periodic": u8::from(periodic)})
        }
        None if params.topology == Topology::Graph => json!({"ends": list(ends), "edges": list(destinations.concat())}),
        None => json!({
            "degrees": [by_rank(sources.iter().map(Vec::len)), by_rank(destinations.iter().map(Vec::len))],
            "tables": [table("int", "sources", sources), table("int", "destinations", destinations)],
        }),
    }
}

fn name(direction: Direction) -> (&'static str, &'static str) {
    if direction == Direction::Send { ("send", "src") } else { ("recv", "dst") }
}

fn argument(params: &Params, plan: &Plan, argument: Argument) -> String {
    let ignored = |side| !plan.is_significant(params.collective, side);
    let datatype = |side| match plan.side(side).shape.element {
        element if element.is_derived() => format!("derived({})", name(side).1),
        element => format!("MPI_{}", mpi_type_name(element)),
    };
    match argument {
        Argument::Buffer(side) if plan.in_place_side(params.collective) == Some(side) => "MPI_IN_PLACE".into(),
        Argument::Buffer(side) if plan.region(side).is_none() => "NULL".into(),
        Argument::Buffer(side) => {
            if plan.side(side).shape.element == Element::Absolute { "MPI_BOTTOM" } else { name(side).1 }.into()
        }
        Argument::Count(side) => if ignored(side) { JUNK_COUNT } else { plan.side(side).count }.to_string(),
        Argument::Type(side) if ignored(side) => "MPI_DATATYPE_NULL".into(),
        Argument::Counts(side) | Argument::Displacements(side) | Argument::Types(side) if ignored(side) => {
            "NULL".into()
        }
        Argument::Type(side) => datatype(side),
        Argument::Counts(side) => format!("{}_counts[rank]", name(side).0),
        Argument::Displacements(side) => format!("{}_displacements[rank]", name(side).0),
        Argument::Types(side) => {
            format!("per_peer({}, {}_lengths[rank], {})", datatype(side), name(side).0, plan.side(side).blocks.len())
        }
        Argument::Op if params.op.is_user() => "op".into(),
        Argument::Op => format!("MPI_{}", params.op.to_string().to_uppercase()),
        Argument::Root => {
            let in_roots_group = if plan.role == Role::Root { "MPI_ROOT" } else { "MPI_PROC_NULL" };
            plan.root_argument(params).map_or(in_roots_group.into(), |root| root.to_string())
        }
    }
}

pub fn describe(params: &Params, plans: &[Plan]) -> Value {
    let (collective, wide) = (params.collective, params.width == 64);
    let lists: Vec<_> = plans.iter().map(|plan| plan.mpi_arguments(collective)).collect();
    let on_each_rank =
        |position: usize| by_rank(plans.iter().zip(&lists).map(|(plan, list)| argument(params, plan, list[position])));
    let arguments: Vec<_> = (0..lists[0].len()).map(on_each_rank).collect();
    let tables = lists[0].iter().filter_map(|argument| {
        let (side, suffix, element, values): (_, _, _, fn(&Side, _) -> Vec<u64>) = match *argument {
            Argument::Counts(side) => (side, "counts", if wide { "MPI_Count" } else { "int" }, Side::mpi_counts),
            Argument::Displacements(side) => (
                side,
                "displacements",
                if displacement_width(params) == 64 { "MPI_Aint" } else { "int" },
                Side::mpi_displacements,
            ),
            Argument::Types(side) => (side, "lengths", "int", Side::mpi_type_lengths),
            _ => return None,
        };
        let name = format!("{}_{suffix}", name(side).0);
        let rows = plans.iter().map(|plan| values(plan.side(side), collective)).collect();
        arguments.iter().any(|it| it.contains(&name)).then(|| table(element, &name, rows))
    });
    json!({
        "function": mpi_function(params) + if wide { "_c" } else { "" },
        "tables": tables.collect::<Vec<_>>(),
        "constructor": constructor(params).filter(|_| arguments.iter().any(|it| it.contains("derived("))),
        "per_peer": arguments.iter().any(|it| it.contains("per_peer(")),
        "user_op": collective.reduces() && params.op.is_user(),
        "topology": collective.is_neighbor().then(|| topology(params)),
        "arguments": arguments,
    })
}
