use proptest::prelude::*;
use strum::VariantArray;

use super::*;
use crate::case::{Field, Spread, Version};

fn params(ranks: u32, steps: &str) -> Params {
    Params { ranks, world: ranks, steps: Steps::read(steps).unwrap(), ..Params::DEFAULT }
}

fn lowered(steps: &str) -> Rc<Script> {
    script(Kind::Program, &params(2, steps)).unwrap()
}

#[test]
fn an_illegal_program_is_refused_with_its_step_and_the_reason() {
    let programs = [
        "sned",
        "send probed . recv",
        "send calback . recv",
        "wait xyz",
        "amsend header5000 . amrecv",
        "send deferred forced . recv",
        "send",
        "recv",
        "send count6 words . recv",
        "send count8 . recv count4",
        "send . wait . recv",
        "recv probed . send",
        "send tag1 . send tag2 . recv tag2 anytag . recv tag1",
        "send . send from2 . recv anysource . recv from2",
        "recv cancelled . send . recv",
        "amsend . amrecv refused",
        "write count8 . read count4",
        "write count8 . read count4 lent . read",
        "put count8 . get count8",
        "put count8 . flush . wait . get from2 count8",
        "put count8 . fence . get count8 direct",
        "add . swap",
        "put . add . await",
        "wait asleep",
        "close",
        "send lost",
        "worker . send . recv",
        "worker . connect oneway . write . read",
        "worker . connect . close force",
        "worker . connect watched . ssend . recv",
        "worker . connect . send . close . recv",
        "worker . connect . put . close",
        "worker . connect . die",
        "worker . connect watched . send lost",
        "worker . connect watched . die . send . recv",
    ];
    let refusal = |steps: &&str| format!("{steps}\n    {}\n", prove(&params(3, steps)).unwrap_err());
    insta::assert_snapshot!(String::from_iter(programs.iter().map(refusal)));
}

#[test]
fn a_program_has_one_spelling() {
    let spelt = prove(&params(2, "send IOV from0 to1 n1 callback count008 . recv tag0 from0")).unwrap();
    assert_eq!(spelt.0.as_str(), "send_count8_iov_callback.recv");
}

#[test]
fn receives_take_messages_in_order_and_by_their_masks() {
    let script =
        lowered("send tag1 count1 . send tag2 count2 . send tag1 count3 . recv tag2 . recv tag1 anytag . recv tag1");
    let receives = Vec::from_iter(script.operations[3..].iter().map(|it| (it.partner, it.length)));
    assert_eq!(receives, [(Some(1), 2), (Some(0), 1), (Some(2), 3)]);
    let wild = &script.operations[4];
    assert!(wild.asked_tag() != wild.tag && (wild.asked_tag() ^ wild.tag) & wild.mask == 0);
}

#[test]
fn reads_and_gets_have_the_bytes_that_earlier_steps_put_there() {
    let shape = |data: &[Stretch]| Vec::from_iter(data.iter().map(|it| (it.len, it.origin % 256, it.first)));
    let stream = lowered("write count3 . write count9 . read count5 . read");
    let read = |number: usize| shape(stream.operations[number].data.as_ref().unwrap());
    assert_eq!((read(2), read(3)), (vec![(3, 0, 0), (2, 1, 0)], vec![(7, 1, 2)]));
    let window = lowered("put count2 at4 . fence . get count8 at1");
    assert_eq!(shape(window.operations[1].data.as_ref().unwrap()), [(3, 1, 1), (2, 0, 0), (3, 1, 6)]);
}

#[test]
fn an_atomic_operation_of_32_bits_leaves_the_upper_half() {
    let script = lowered("add fetching . fence . cswap missed . fence . swap wide");
    let [add, missed, swap] = [0, 1, 2].map(|it| &script.operations[it]);
    let sum = (FIRST_COUNT as u32).checked_add(add.operand as u32);
    assert_eq!((sum, add.old), (None, FIRST_COUNT & 0xffff_ffff), "the operand is to cause a carry");
    assert_eq!(missed.old, u64::from((FIRST_COUNT as u32).wrapping_add(add.operand as u32)));
    assert_eq!((missed.compare ^ missed.old, swap.old), (1 << 31, FIRST_COUNT >> 32 << 32 | missed.old));
    assert_eq!(script.windows[1].as_ref().unwrap().count, swap.operand);
}

#[test]
fn a_synchronous_send_is_looked_at_while_its_receive_is_still_to_come() {
    let looks = |steps| lowered(steps).acts.iter().filter(|it| it.2 == Act::Unfinished(0)).count();
    assert_eq!([looks("ssend . meet . recv"), looks("ssend . recv . meet"), looks("send . meet . recv")], [1, 0, 0]);
}

#[test]
fn a_word_is_gated_by_the_release_that_brought_it() {
    let newer = |step, minor| parse(step).unwrap()[0].newer_than(Version(1, minor, 0)).map(|it| it.0);
    assert_eq!([newer("put_iov", 20), newer("put_iov", 22), newer("send_iov", 12)], [Some(Word::Iov), None, None]);
}

#[test]
fn drawn_programs_are_legal_and_reach_every_word_but_those_of_failures() {
    let mut generator = Generator::new(1);
    let drawn = Vec::from_iter((0..600).flat_map(|round| generator.batch(Spread::on_one_node(1 + round % 4), 5)));
    assert!(drawn.iter().all(|it| prove(it) == Ok(it.steps)));
    let steps = Vec::from_iter(drawn.iter().flat_map(|it| parse(it.steps.0.as_str()).unwrap()));
    let unseen = Word::VARIANTS.iter().filter(|&&word| !steps.iter().any(|step| step.has(word)));
    assert_eq!(Vec::from_iter(unseen), [&Word::Ring, &Word::Growing, &Word::Lost, &Word::Force, &Word::Rejected]);
}

#[test]
fn simpler_programs_lead_to_the_least_one_that_keeps_a_property() {
    let mut best = params(2, "worker . connect . amsend . amrecv kept . send count900 n40 growing iov . recv n40 own");
    let keeps = |it: &Params| {
        script(Kind::Program, it).is_ok_and(|it| it.operations.iter().any(|it| it.length == 917 && it.has(Word::Iov)))
    };
    while let Some(simpler) = simpler_programs(&best).into_iter().find(keeps) {
        best = simpler;
    }
    assert_eq!(best.steps.0.as_str(), "send_count917_iov.recv");
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn the_pieces_of_a_buffer_hold_its_bytes_and_do_not_touch(room in 0u64..1 << 36, words in "|_iov|_scattered", verb in "send|recv") {
        let it = Operation { room, step: parse(&format!("{verb}{words}")).unwrap().remove(0), ..Operation::plain(Verb::Send) };
        let pieces = it.pieces();
        prop_assert_eq!(pieces.iter().map(|it| it.1).sum::<u64>(), room);
        prop_assert!(pieces.windows(2).all(|it| it[1].0 + it[1].1 + GAP == it[0].0));
    }

    #[test]
    fn no_list_of_steps_makes_the_proof_panic(picks in prop::collection::vec((any::<usize>(), any::<[usize; 2]>(), 0u32..3, 0u64..9), 1..9), ranks in 1u32..4) {
        let step = |&(verb, words, to, count): &(usize, [usize; 2], u32, u64)| {
            let verb = Verb::VARIANTS[verb % Verb::VARIANTS.len()];
            let (taken, count) = (verb.words(), Some(count).filter(|&it| verb.has_buffer() && it < 6));
            words.iter().filter_map(|it| taken.get(it % (2 * taken.len() + 1))).fold(Step { to, count, ..Step::new(verb) }, |step, &word| step.with(word))
        };
        let steps = Vec::from_iter(picks.iter().map(step));
        let own = [Step::new(Verb::Worker), Step::new(Verb::Connect).with(Word::Watched)];
        for steps in [steps.clone(), [&own[..], &steps].concat()] {
            prop_assert!(Script::of(&steps, ranks).map_or_else(|it| it.contains(':'), |it| it.steps == steps));
        }
    }
}
