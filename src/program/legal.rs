//! Which points of a matrix are legal calls, and the one spelling of each.

use super::objection::Objection;
use crate::case::*;
use crate::oracle::Plan;

const MAX_REPEAT: u32 = 10_000_000;
const MAX_IN_FLIGHT: u32 = 1024;
const MAX_TEAMS: u32 = 1024;
/// Keeps every byte count within 64 bits.
const MAX_COUNT: u64 = 1 << 40;
const MAX_SPAN: u128 = 1 << 44;
const MPI_TRANSPORTS: [&str; 5] = ["default", "ucx", "ofi", "ob1", "tcp"];

macro_rules! require {
    ($($condition:expr => $objection:literal,)+) => {$(
        if !$condition {
            return Err($objection.into());
        }
    )+};
}

/// Resets the keys that do not apply, and refuses what no specification allows.
pub fn normalise_keys(api: Api, kind: Kind, given: Params) -> Result<Params, Objection> {
    let mut params = given.retain(
        #[inline(always)]
        |key| kind.takes(key, api, &given),
    );
    if matches!(kind, Kind::StackLoad | Kind::LibConfig | Kind::ContextConfig | Kind::WorkerFailure) {
        params.ranks = 1;
    }
    if params.world == 0 {
        params.world = params.ranks;
    }
    if kind == Kind::Transfer {
        params.element = Element::Uint8;
    }
    let Params { ranks, world, count, offset, thread_mode, .. } = params;
    require! {
        (1..=MAX_RANKS).contains(&ranks) && world <= MAX_RANKS => "a job has 1 to 256 ranks",
        ranks <= world => "the team is larger than the world",
        (1..=MAX_REPEAT).contains(&params.repeat) => "repeat is 1 to 10,000,000",
        (1..=MAX_IN_FLIGHT).contains(&params.in_flight) && (1..=MAX_TEAMS).contains(&params.teams)
            => "in_flight and teams are 1 to 1024",
        count.max(offset) <= MAX_COUNT => "count and offset are at most 2^40",
        !(api == Api::Ucc && thread_mode == ThreadMode::Serialized) => "UCC has no serialized mode",
        !(api == Api::Ucp && thread_mode == ThreadMode::Funneled) => "UCX has no funneled mode",
        !(count == 0 && matches!(params.transfer, Transfer::Put | Transfer::Get)) => "a window cannot be empty",
        !params.late || kind != Kind::Transfer || params.transfer == Transfer::Tag => "only a tagged receive can be late",
        api != Api::Mpi || MPI_TRANSPORTS.contains(&params.transport.as_str()) => "MPI's transports are ucx, ofi, ob1 and tcp",
        !(api == Api::Mpi && params.transport.is_set() && ranks < 2) => "a transport needs two ranks",
        !(kind == Kind::OwnerControl && ranks < 2) => "the control needs two ranks",
        (1..=world).contains(&params.nodes) => "a job has 1 node or more, and a rank on each",
        params.nodes == 1 || params.job == JobKind::Process => "threads are on one node",
    }
    params.placement = params.spread().plainest().placement;
    if kind.runs_collective() {
        check_team(api, kind, &params)?;
        check_call(api, kind, &params)?;
        if params.collective.carries_data() {
            check_data(api, kind, &params)?;
            params.width = width(api, &params)?;
        }
    }
    Ok(params)
}

fn check_team(api: Api, kind: Kind, params: &Params) -> Result<(), Objection> {
    let Params { collective, ranks, world, via, .. } = *params;
    let inter = via == Via::Inter;
    require! {
        collective.exists_in(api) => "the api has no such collective",
        params.root < ranks => "the root is not in the team",
        via == Via::Default || (via == Via::EpMap) == (api == Api::Ucc) => "the api cannot make a team that way",
        !inter || ranks >= 2 => "an intercommunicator needs two ranks",
        !inter || !(collective.is_neighbor() || collective.flow() == Flow::Scan || params.in_place)
            => "an intercommunicator has no scan, no neighbours and nothing in place",
        !(inter && collective.reduces() && params.layout != Layout::Packed)
            => "both groups of an intercommunicator must reduce vectors of one length",
    }
    if kind == Kind::ActiveSet {
        require! {
            collective == Collective::Bcast => "active sets are for bcast only",
            ranks >= 2 && params.stride != 0 && params.active_set().all(|rank| (0..world.into()).contains(&rank))
                => "an active set is two or more ranks of the world",
        }
    }
    Ok(())
}

fn check_call(api: Api, kind: Kind, params: &Params) -> Result<(), Objection> {
    let Params { collective, ranks, .. } = *params;
    let overlaps = params.in_flight > 1 || kind == Kind::CrossedOrder;
    require! {
        !(overlaps && api == Api::Mpi && params.form == Form::Blocking) => "blocking calls cannot overlap",
        kind == Kind::Collective || kind == Kind::Timeout || collective.carries_data()
            => "this kind needs a collective that carries data",
        kind != Kind::OneSided || matches!(collective, Collective::Alltoall | Collective::Alltoallv)
            => "only alltoall and alltoallv are one-sided",
        kind != Kind::OneSided || (ranks >= 2 && params.count > 0 && params.layout == Layout::Packed)
            => "a one-sided collective needs a peer, and like buffers on all ranks",
        kind != Kind::Timeout || (ranks >= 2 && !collective.is_rooted() && params.count > 0)
            => "a time-out needs a rank that has to wait for another",
        kind != Kind::Mismatch || (collective == Collective::Allreduce && params.src.class() != params.dst.class())
            => "a mismatch is an allreduce between two memory types",
    }
    Ok(())
}

fn check_data(api: Api, kind: Kind, params: &Params) -> Result<(), Objection> {
    let Params { collective, element, op, layout, src, dst, in_place, offset, .. } = *params;
    let asymmetric = src.class() != dst.class() && kind != Kind::Mismatch;
    let is_float = matches!(element, Element::Float32 | Element::Float64);
    let span = u128::from(params.count) * u128::from(params.ranks) * u128::from(offset.max(32));
    require! {
        element.exists_in(api) || api != Api::Ucc || !matches!(element.number(), Number::Integer { .. })
            => "the api has no such type; UCC's integers go by their bits, as in int32 or uint64",
        element.exists_in(api) => "the api has no such type",
        !collective.reduces() || op.is_defined_on(element, api) => "the operation is not defined on the type",
        !collective.reduces() || matches!(layout, Layout::Packed | Layout::Uneven | Layout::Empty | Layout::Single)
            => "a reduction takes no displacements",
        params.flat == Flat::None || (element.is_derived() && element != Element::Struct)
            => "only a derived type made of integers has a flat twin",
        params.data != Data::Cancel || (op == Op::Sum && is_float) => "cancelling data is for sums of float32 and float64",
        params.data != Data::Subnormal || (matches!(op, Op::Sum | Op::Max | Op::Min) && is_float)
            => "subnormal data is for sum, max and min of float32 and float64",
        element != Element::Wide || (offset >= 4 && offset.is_multiple_of(4) && layout != Layout::Sparse && span < MAX_SPAN)
            => "the wide type takes its extent, a multiple of 4, from offset",
        !(in_place && src != Memory::Host && src != dst) => "in place there is only one buffer",
        dst != Memory::ReadOnly => "a destination cannot be read-only",
        !(src == Memory::ReadOnly && collective == Collective::Bcast) => "the root's buffer of a bcast is not const",
        !asymmetric || api == Api::Mpi || (!in_place && matches!(collective.flow(), Flow::Reduce | Flow::Gather | Flow::Scatter))
            => "UCC mixes memory types only in reduce, gather and scatter",
        !(params.needs_gpu() && (api == Api::Mpi || element.is_derived())) => "GPU memory is for UCC's predefined types",
        matches!(params.width, 32 | 64) => "width is 32 or 64",
    }
    Ok(())
}

/// 64 where a count or displacement needs it.
fn width(api: Api, params: &Params) -> Result<u32, Objection> {
    let Params { collective, count, offset, ranks, root, .. } = *params;
    let has_arrays = collective.has_counts(api);
    // Displacements that count bytes grow with the type.
    let in_bytes = collective.is_typed_per_peer() && params.element == Element::Wide;
    let small = !in_bytes && count.max(offset) * u64::from(ranks) < 1 << 24;
    if small || (api == Api::Ucc && !has_arrays) {
        return Ok(params.width);
    }
    let plans = [0, root, 1 % ranks, ranks - 1].map(|rank| Plan::new(params, api, rank));
    let arguments = plans.iter().flat_map(|plan| [&plan.send, &plan.recv]).flat_map(|side| {
        let unit = if collective.is_typed_per_peer() { side.shape.extent as u64 } else { 1 };
        let displaced = u64::from(has_arrays && !collective.reduces());
        side.blocks.iter().map(move |block| block.count.max(displaced * block.at.saturating_mul(unit)))
    });
    // A reduce-scatter's input is the sum of its arguments, and no argument itself.
    let largest =
        if collective.reduces() { plans[0].recv.blocks.iter().map(|it| it.count).max() } else { arguments.max() };
    let limit = if api == Api::Mpi { i32::MAX as u64 } else { u32::MAX.into() };
    require! { largest < Some(MAX_SPAN as u64) => "a buffer spans at most 16 TiB", }
    Ok(if largest > Some(limit) { 64 } else { params.width })
}
