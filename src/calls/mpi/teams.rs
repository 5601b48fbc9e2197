//! The constructors of communicators.

use std::ffi::c_int;

use super::Call;
use super::arguments::*;
use super::table::*;
use super::types::{Comm, Group};
use crate::calls::Act;
use crate::calls::lower::Lowering;
use crate::case::Form;
use crate::evidence::Phase;
use crate::oracle::Neighbourhood;
use crate::program::{Operation, Quirk, Step, Team, Verb};

/// Above those of a program's messages.
const TAG: i32 = 32700;

/// The function of a constructor that came with MPI 4.
pub(super) fn novelty(step: &Step) -> Option<String> {
    let name = match step.verb {
        Verb::Dup if step.has(Quirk::WithInfo) && step.params.form == Form::Nonblocking => "MPI_Comm_idup_with_info",
        Verb::FromGroup => "MPI_Comm_create_from_group",
        Verb::InterFromGroups => "MPI_Intercomm_create_from_groups",
        _ => return None,
    };
    Some(name.into())
}

pub(super) fn make_or_free(out: &mut Lowering, operation: &Operation) {
    let Operation { step, team, .. } = operation;
    let (parent, new) = (comm(step.team), Place::of_team(step.new).pointer());
    out.push(Act::Enter(if step.verb == Verb::Free { Phase::Destroy } else { Phase::CreateTeam }));
    let request = Place::of_request(step.request).pointer();
    let call = match (step.verb, step.params.form, step.has(Quirk::WithInfo)) {
        (Verb::Free, ..) => MPI_Comm_free(Place::of_team(step.team).pointer()),
        (Verb::Dup, Form::Blocking, false) => MPI_Comm_dup(parent, new),
        (Verb::Dup, Form::Blocking, true) => MPI_Comm_dup_with_info(parent, INFO_NULL, new),
        (Verb::Dup, _, false) => MPI_Comm_idup(parent, new, request),
        (Verb::Dup, _, true) => MPI_Comm_idup_with_info(parent, INFO_NULL, new, request),
        (Verb::Shared, ..) => MPI_Comm_split_type(parent, COMM_TYPE_SHARED, Arg::int(0), INFO_NULL, new),
        (Verb::Merge, ..) => {
            let is_high = (team.geometry.group(operation.place).start > 0) != step.has(Quirk::Flipped);
            MPI_Intercomm_merge(parent, Arg::int(u8::from(is_high)), new)
        }
        (Verb::Cart | Verb::Sub | Verb::Graph | Verb::DistGraph | Verb::Adjacent, ..) => topology(out, operation),
        _ => return from_groups(out, operation),
    };
    out.push(call);
}

fn from_groups(out: &mut Lowering, Operation { step, team, place, .. }: &Operation) {
    let (parent, new, groups) =
        (|| comm(step.team), Place::of_team(step.new).pointer(), team.groups(step).unwrap_or_default());
    let colour = groups.iter().position(|group| group.contains(place));
    let split = |new| {
        let key = groups.iter().find_map(|group| group.iter().position(|it| it == place)).unwrap_or(0);
        MPI_Comm_split(parent(), colour.map_or(UNDEFINED, |it| Arg::int(7 + it)), Arg::int(key), new)
    };
    // Where there is one group, the ranks outside it give it too. An intercommunicator demands that.
    let own = colour.or((groups.len() == 1).then_some(0)).map_or(&[][..], |it| &groups[it]);
    let other = groups.iter().find(|group| !group.contains(place)).map_or(&[][..], |it| it);
    let mut made = Vec::new();
    let mut group = |out: &mut Lowering, places| include(out, step, team, *place, places, &mut made);
    let call = match step.verb {
        Verb::Split => split(new),
        Verb::Create => MPI_Comm_create(parent(), group(out, own), new),
        Verb::CreateGroup => MPI_Comm_create_group(parent(), group(out, own), Arg::int(TAG), new),
        Verb::FromGroup => {
            MPI_Comm_create_from_group(group(out, own), text(c"collcheck"), INFO_NULL, ERRORS_RETURN, new)
        }
        Verb::InterFromGroups => {
            let (own, other, leader) = (group(out, own), group(out, other), || Arg::int(0));
            MPI_Intercomm_create_from_groups(
                own,
                leader(),
                other,
                leader(),
                text(c"collcheck"),
                INFO_NULL,
                ERRORS_RETURN,
                new,
            )
        }
        _ => {
            let half = Place::<Comm>::fresh(out);
            out.push(split(if colour.is_some() { half.pointer() } else { new.clone() }));
            if let Some(&leader) = other.first().filter(|_| colour.is_some()) {
                out.push(MPI_Intercomm_create(half.get(), Arg::int(0), parent(), Arg::int(leader), Arg::int(TAG), new));
                out.push(MPI_Comm_free(half.pointer()));
            }
            return;
        }
    };
    out.push(call);
    made.iter().rev().for_each(|group| out.push(MPI_Group_free(group.pointer())));
}

/// The group of those `places` that lie in this rank's own group of `team`.
fn include(
    out: &mut Lowering,
    step: &Step,
    team: &Team,
    place: u32,
    places: &[u32],
    made: &mut Vec<Place<Group>>,
) -> Arg<Group> {
    let local = team.geometry.group(place);
    let ranks = Vec::from_iter(places.iter().filter(|it| local.contains(it)).map(|it| it - local.start));
    if ranks.is_empty() {
        return GROUP_EMPTY;
    }
    let (all, part, count, ranks) =
        (Place::fresh(out), Place::fresh(out), Arg::int(ranks.len()), Arg::ints(out, ranks));
    out.push(MPI_Comm_group(comm(step.team), all.pointer()));
    out.push(MPI_Group_incl(all.get(), count, ranks, part.pointer()));
    let group = part.get();
    made.extend([all, part]);
    group
}

fn topology(out: &mut Lowering, Operation { step, team, place, .. }: &Operation) -> Call {
    let (parent, new, ranks) = (comm(step.team), Place::of_team(step.new).pointer(), team.geometry.ranks);
    let leaving = |rank: u32| step.edges.iter().filter(move |edge| edge.0 == rank).map(|edge| edge.1);
    let mut list = |values: Vec<u32>| (Arg::<c_int>::int(values.len()), Arg::ints(out, values));
    let in_order = Arg::int(0);
    match step.verb {
        Verb::Cart => {
            let sizes = if step.sizes.is_empty() { vec![ranks] } else { step.sizes.clone() };
            let ((_, periods), (axes, sizes)) =
                (list(vec![step.has(Quirk::Periodic).into(); sizes.len()]), list(sizes));
            MPI_Cart_create(parent, axes, sizes, periods, in_order, new)
        }
        Verb::Sub => MPI_Cart_sub(parent, list(step.sizes.clone()).1, new),
        Verb::Graph => {
            let end = |rank| step.edges.iter().filter(|edge| edge.0 <= rank).count() as u32;
            let ((nodes, ends), (_, edges)) =
                (list((0..ranks).map(end).collect()), list((0..ranks).flat_map(leaving).collect()));
            MPI_Graph_create(parent, nodes, ends, edges, in_order, new)
        }
        // Any rank may tell of any edge, so they are dealt out.
        Verb::DistGraph => {
            let (from, to): (Vec<_>, Vec<_>) =
                step.edges.iter().skip(*place as usize).step_by(ranks as usize).copied().unzip();
            let ((_, degrees), (_, weights)) = (list(vec![1; from.len()]), list(vec![1; from.len()]));
            let ((nodes, from), (_, to)) = (list(from), list(to));
            MPI_Dist_graph_create(parent, nodes, from, degrees, to, weights, INFO_NULL, in_order, new)
        }
        _ => {
            let from = Vec::from_iter(step.edges.iter().filter(|edge| edge.1 == *place).map(|edge| edge.0));
            let to = Vec::from_iter(leaving(*place));
            let ((_, in_weights), (_, out_weights)) = (list(vec![1; from.len()]), list(vec![1; to.len()]));
            let ((ins, from), (outs, to)) = (list(from), list(to));
            MPI_Dist_graph_create_adjacent(
                parent,
                ins,
                from,
                in_weights,
                outs,
                to,
                out_weights,
                INFO_NULL,
                in_order,
                new,
            )
        }
    }
}

/// What a new communicator must say of itself.
pub(super) fn check(out: &mut Lowering, Operation { step, made, .. }: &Operation) {
    let new = || comm(step.new);
    let Some((team, place)) = made.as_ref().and_then(|team| Some((team, team.place_of(out.rank)?))) else {
        return out.expect("the communicator of a rank that was left out", new(), COMM_NULL);
    };
    let answers = Place::ANSWER;
    let mut ask = |what, function: fn(Arg<Comm>, Arg<*mut c_int>) -> Call, expected: usize| {
        out.push(function(new(), answers.pointer()));
        out.expect(what, answers.get(), expected as u32);
    };
    let group = team.geometry.group(place);
    ask("the rank in a new team", MPI_Comm_rank, (place - group.start) as usize);
    ask("the size of a new team", MPI_Comm_size, group.len());
    if team.geometry.cut.is_some() {
        ask("the remote size of a new team", MPI_Comm_remote_size, team.geometry.peers(place).len());
    }
    if let Some(graph @ Neighbourhood::Directed { .. }) = &team.geometry.neighbourhood {
        let [ins, outs, weighted] = [0, 1, 2].map(|it| answers.plus(it));
        out.push(MPI_Dist_graph_neighbors_count(new(), ins.pointer(), outs.pointer(), weighted.pointer()));
        out.expect("the number of a rank's sources", ins.get(), graph.sources(place).len() as u32);
        out.expect("the number of a rank's destinations", outs.get(), graph.destinations(place).len() as u32);
    }
}
