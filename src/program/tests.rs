use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use strum::VariantArray;

use super::*;
use crate::calls::Script;
use crate::case::Spread;
use crate::case::{Collective, Field, Form, Members, Placement, Steps, Topology, Via};
use crate::testing::seeded;

fn proved(api: Api, ranks: u32, steps: &str) -> Result<String, String> {
    let params = Params { ranks, steps: Steps::read(steps)?, ..Params::DEFAULT };
    Ok(normalise(api, Kind::Program, params)?.steps.0.to_string())
}

#[test]
fn a_program_with_an_end_has_no_closing_exchange() {
    let verbs = |api, steps: &str| {
        let params = Params { ranks: 2, steps: notation::spell(&notation::parse(steps).unwrap()), ..Params::DEFAULT };
        let program = Program::of(api, Kind::Program, &normalise(api, Kind::Program, params)?)?;
        Ok::<_, Objection>(Vec::from_iter(program.body.iter().chain(&program.closing).map(|it| it.verb)))
    };
    use Verb::*;
    assert_eq!(verbs(Api::Mpi, "dup_t1.ibcast_t1.end").unwrap(), [Dup, Collective, Wait, Free]);
    assert_eq!(verbs(Api::Ucc, "team_t1.end").unwrap(), [Team, Meet, Free]);
    assert!(verbs(Api::Mpi, "dup_t1.ibcast_t1").unwrap().contains(&Recv));
    assert!(verbs(Api::Mpi, "end.bcast").unwrap_err().contains("nothing comes after `end`"));
}

#[test]
fn a_program_has_one_spelling() {
    let typed = "IDUP q1  t1 .\n test n1000 q1 on m0. iBarrier count9 root1 . split t2 reversed . gatherv reversed user_sum t2.";
    let spelt = "idup_t1_q1.test_q1_n1000_on_m0.ibarrier.split_t2_reversed.gatherv_t2_reversed";
    assert_eq!(proved(Api::Mpi, 2, typed).as_deref(), Ok(spelt));
}

#[test]
fn an_illegal_program_is_refused_with_its_step_and_the_reason() {
    let mpi = [
        "allreduce . alreduce",
        "bcast tag3",
        "dup",
        "barrier t1",
        "send from0 to1 . send from1 to0 . recv from0 to1 . recv from1 to0",
        "bsend from0 to1",
        "isend from0 to2",
        "isend from0 to1 count2 . recv from0 to1 count3",
        "bcast on m0 . bcast root1 on m1",
        "allreduce on m0",
        "ibarrier on m0 . barrier on m1",
        "dup t1 . barrier on m0 . barrier t1 . barrier on m1",
        "idup t1 . barrier t1",
        "dup t1 . dup t1",
        "dup t1 . free t1 . barrier t1",
        "dup t1 . barrier_init t1 . free t1 . start",
        "ibarrier q1 . ibarrier q1",
        "barrier_init q1 . start q1 . start q1",
        "barrier_init q1 . start q1 . release q1",
        "irecv from0 to1 . rsend from0 to1",
        "isend from0 to1 count2 . irecv from0 to1 count2 truncated",
        "irecv from0 to1 any_source . irecv from1 to1 . isend from0 to1 . isend from1 to1",
        "isend from0 to1 tag1 . isend from0 to1 tag2 . recv from0 to1 tag2 any_tag . recv from0 to1 tag1",
        "inter t1 m0 and m1 . scan t1",
        "inter t1 m0 and m1 . isend t1 from0 to0",
        "split t1 m0 and m0",
        "neighbor_alltoall",
        "graph t1 e0x1 . neighbor_alltoall t1",
        "dist_graph t1 e0x1 e0x0 . neighbor_alltoall t1",
        "cart t1 d3",
        "allreduce float32 bxor",
        "barrier . gauge",
    ];
    let ucc =
        ["dup t1", "scatter", "team t1 . ibarrier t1 . free t1", "team t1 id1 . team t2 id1", "barrier_init . wait q1"];
    let crossed = "barrier_init q1 . bcast_init q2 . start q1 on m0 . start q2 . start q1 on m1";
    assert!(proved(Api::Mpi, 2, crossed).is_ok());
    let all = mpi.map(|it| (Api::Mpi, it)).into_iter().chain(ucc.into_iter().chain([crossed]).map(|it| (Api::Ucc, it)));
    let refusals = all.map(|(api, steps)| format!("{api}: {steps}\n  {}\n", proved(api, 2, steps).expect_err(steps)));
    insta::assert_snapshot!(String::from_iter(refusals));
}

#[test]
fn a_round_must_leave_all_as_it_found_it() {
    let steps = Steps::read("dup t1 . rounds . free t1").unwrap();
    let legal = |repeat| normalise(Api::Mpi, Kind::Program, Params { steps, repeat, ..Params::DEFAULT }).is_ok();
    assert!(legal(1) && !legal(2));
}

#[test]
fn the_generator_reaches_every_verb_and_favours_new_sequences() {
    let (mut generator, mut verbs, mut pairs, mut made) = (Generator::new(1), BTreeSet::new(), BTreeSet::new(), 0);
    for index in 0..600 {
        let params = generator.draw(if index % 6 == 0 { Api::Ucc } else { Api::Mpi }, Spread::on_one_node(4));
        let steps = notation::parse(params.steps.0.as_str()).unwrap();
        verbs.extend(steps.iter().map(|step| step.verb));
        pairs.extend(
            steps.windows(2).map(|it| [&it[0], &it[1]].map(|it| (it.verb, it.params.collective, it.params.form))),
        );
        made += steps.len() - 1;
    }
    assert_eq!(
        Vec::from_iter(Verb::VARIANTS.iter().filter(|it| **it < Verb::Gauge && !verbs.contains(it))),
        Vec::<&Verb>::new()
    );
    assert!(2 * pairs.len() > made, "{} of {made}", pairs.len());
}

prop_compose! {
    fn keyed_case()(
        api in select(&[Api::Ucc, Api::Mpi][..]),
        kind in select(&[Kind::Collective, Kind::ActiveSet, Kind::OneSided, Kind::TeamLifecycle, Kind::CrossedOrder][..]),
        collective in select(Collective::VARIANTS), form in select(Form::VARIANTS), ranks in 1..5u32, spare in 0..3u32,
        members in select(Members::VARIANTS), via in select(Via::VARIANTS), topology in select(Topology::VARIANTS),
        several in 1..4u32, late: bool,
    ) -> (Api, Kind, Params) {
        let (world, in_flight, teams, repeat) = (ranks + spare, several, several, several);
        (api, kind, Params { collective, form, ranks, world, members, via, topology, in_flight, teams, repeat, late, ..Params::DEFAULT })
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_program_of_any_keys_is_legal((api, kind, params) in keyed_case().prop_filter_map("illegal", |(api, kind, params)| {
        Some((api, kind, normalise(api, kind, params).ok().filter(|_| kind.exists_in(api))?))
    })) {
        prop_assert_eq!(model::prove(&Program::of(api, kind, &params).unwrap()), Ok(()));
    }

    #[test]
    fn a_generated_program_is_legal_and_its_name_gives_it_back(seed: u64, api in select(&[Api::Ucc, Api::Mpi][..]), ranks in 1..7u32, nodes in 1..4u32) {
        let spread = Spread { world: ranks, nodes: nodes.min(ranks), placement: Placement::Cyclic };
        let params = Generator::new(seed).draw(api, spread.plainest());
        prop_assert_eq!(normalise(api, Kind::Program, params), Ok(params), "{}", params.steps.0);
        let steps = notation::parse(params.steps.0.as_str()).unwrap();
        prop_assert_eq!(notation::spell(&steps), params.steps);
        let program = Program::of(api, Kind::Program, &params).unwrap();
        prop_assert!((0..ranks).all(|rank| Script::of(&program, rank).is_ok()));
    }

    #[test]
    fn a_simpler_program_is_proved_or_refused_and_reads_back(seed: u64, index: prop::sample::Index) {
        let simpler = simpler_programs(Api::Mpi, &Generator::new(seed).draw(Api::Mpi, Spread::on_one_node(3)));
        if let Ok(params) = normalise(Api::Mpi, Kind::Program, *index.get(&simpler)) {
            prop_assert_eq!(normalise(Api::Mpi, Kind::Program, params), Ok(params));
        }
    }

    #[test]
    fn any_text_is_refused_or_reads_back(
        steps in "((i?(bcast|recv|send|dup|neighbor_alltoall)|split|cart|sub|graph|inter|merge|free|start|wait|waitany|rounds)(_(t1|t2|q1|on|and|m0|m1|m9|evens|d0|d2|e0x1|e1|to1|count0|self|wide|\\PC{0,2})){0,4}\\.){1,5}",
    ) {
        if let Ok(spelt) = proved(Api::Mpi, 2, &steps) {
            prop_assert_eq!(proved(Api::Mpi, 2, &spelt), Ok(spelt));
        }
    }
}
