use proptest::prelude::*;
use proptest::sample::select;
use strum::VariantArray;

use super::scalar::{encode, read_float};
use super::*;
use crate::case::*;
use crate::program::normalise;
use crate::testing::seeded;

prop_compose! {
    fn any_params()(
        collective in select(Collective::VARIANTS), ranks in 1..7u32, root in 0..6u32, count in 0..40u64,
        element in select(Element::VARIANTS), op in select(Op::VARIANTS), in_place in any::<bool>(),
        layout in select(Layout::VARIANTS), topology in select(Topology::VARIANTS),
        via in select(&[Via::Default, Via::Default, Via::Inter][..]), flat in select(&[Flat::None, Flat::None, Flat::OddRanks][..]),
    ) -> Params {
        Params { collective, ranks, root: root % ranks, count, element, op, in_place, layout, topology, via, flat, offset: 400, ..Params::DEFAULT }
    }
}

fn legal_call() -> impl Strategy<Value = (Api, Params)> {
    let legal = |(api, params)| Some((api, normalise(api, Kind::Collective, params).ok()?));
    (select(&[Api::Ucc, Api::Mpi][..]), any_params()).prop_filter_map("illegal", legal)
}

fn plan(api: Api, keys: &str, rank: u32) -> Plan {
    let mut params = Params::DEFAULT;
    keys.split(' ')
        .filter_map(|it| it.split_once('='))
        .for_each(|(key, value)| params.set(key.parse().unwrap(), value).unwrap());
    Plan::new(&params, api, rank)
}

/// Where each block lies after the call, whose data it holds, and from which element.
fn result(plan: &Plan) -> Vec<(u64, u64, std::ops::Range<u32>, u64)> {
    let spans = plan.dst.iter().flat_map(|dst| &dst.after);
    spans
        .filter_map(|(block, content)| {
            content.contributors().map(|(ranks, first)| (block.at, block.count, ranks, first))
        })
        .collect()
}

#[test]
fn plans_match_the_specifications() {
    assert_eq!(
        result(&plan(Api::Mpi, "collective=alltoall ranks=3 count=2", 1)),
        [(0, 2, 0..1, 2), (2, 2, 1..2, 2), (4, 2, 2..3, 2)]
    );
    assert_eq!(result(&plan(Api::Ucc, "collective=allgatherv ranks=1 layout=gaps", 0)), [(2, 1, 0..1, 0)]);
    assert_eq!(result(&plan(Api::Mpi, "collective=exscan ranks=3", 2)), [(0, 1, 0..2, 0)]);
    assert_eq!(result(&plan(Api::Mpi, "collective=exscan ranks=3", 0)), []);
    assert_eq!(result(&plan(Api::Mpi, "collective=allreduce ranks=5 via=inter", 0)), [(0, 1, 2..5, 0)]);
    assert_eq!(
        result(&plan(Api::Ucc, "collective=reduce_scatter ranks=3 count=4 in_place=true", 2)),
        [(8, 4, 0..3, 8)]
    );
    assert_eq!(
        result(&plan(Api::Mpi, "collective=reduce_scatter ranks=3 count=4 in_place=true", 2)),
        [(0, 4, 0..3, 8)]
    );
    // On a ring of two, what the other rank sends upwards arrives from below.
    assert_eq!(
        result(&plan(Api::Mpi, "collective=neighbor_alltoall ranks=2 topology=ring", 0)),
        [(0, 1, 1..2, 1), (1, 1, 1..2, 0)]
    );
}

#[test]
fn a_lone_rank_has_inputs_for_every_type_and_operation() {
    for (&element, &op) in Element::VARIANTS.iter().flat_map(|it| Op::VARIANTS.iter().map(move |op| (it, op))) {
        let reduction = Reduction { element, op: Some(op), data: Data::Seeded, ranks: 1 };
        let inputs = Vec::from_iter((0..99).map(|index| reduction.input(1, 0, index)));
        assert!(inputs.iter().any(|it| *it != inputs[0]), "{element:?} {op:?}");
    }
}

#[test]
fn long_doubles_survive_encoding() {
    for value in [0.0, 1.0, -1.5, f64::MAX, f64::MIN_POSITIVE, f64::NEG_INFINITY] {
        let mut bytes = [0; 16];
        encode(Element::Float128, Scalar::Float(value, 0.0), &mut bytes);
        assert_eq!(read_float(Float::Long, &bytes), value);
    }
}

#[test]
fn no_power_of_two_is_a_multiple_of_a_period() {
    let tiles = Tiles::new(1);
    for count in [1, 509, 509 * 521] {
        let period = Pattern::new(&tiles, &Params { element: Element::Uint8, count, ..Params::DEFAULT }, 0)
            .period_bytes() as u64;
        assert!(period % 2 == 1 && !count.is_multiple_of(period));
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn what_is_sent_is_what_is_received((api, params) in legal_call()) {
        prop_assume!(params.collective.carries_data() && !params.collective.reduces());
        let plans: Vec<_> = (0..params.ranks).map(|rank| Plan::new(&params, api, rank)).collect();
        let bytes = |region: &Region, count: u64| count * region.shape.element.size() as u64;
        for dst in plans.iter().filter_map(|plan| plan.dst.as_ref()) {
            for (block, content) in &dst.after {
                let sender = &plans[content.contributors().unwrap().0.start as usize];
                let offers = |region: &Region| region.before.iter().any(|(sent, same)| same == content && bytes(region, sent.count) == bytes(dst, block.count));
                prop_assert!(sender.regions().any(offers));
            }
        }
        // A border's block, and a root's own block in place, go nowhere.
        if params.ranks > 1 && !params.in_place && !params.collective.is_neighbor() {
            let received = || plans.iter().flat_map(|plan| &plan.dst).flat_map(|dst| &dst.after);
            for (_, sent) in plans.iter().flat_map(|plan| &plan.src).flat_map(|src| &src.before) {
                prop_assert!(received().any(|(_, content)| content == sent));
            }
        }
    }

    #[test]
    fn the_right_result_passes_and_any_changed_byte_fails((api, params) in legal_call(), rank in 0..7u32, place in any::<prop::sample::Index>()) {
        let (tiles, plan) = (Tiles::new(1), Plan::new(&params, api, rank % params.ranks));
        let pattern = Pattern::new(&tiles, &params, 77);
        // Padding and the unspecified part of an in-place result may hold anything, and an average may be rounded.
        let is_lenient = |region: &Region, is_source: bool, at: usize| {
            let (shape, at, extent) = (&region.shape, at as i64 - GUARD as i64, region.shape.extent as i64);
            let lower_bound = match shape.element { Element::LowerBound => 8, Element::NegativeBound => -8, _ => 0 };
            let element = (at - lower_bound).div_euclid(extent);
            let touches = |block: &Block| (block.at as i64..(block.at + block.count) as i64).contains(&element);
            let may_round = !is_source && Reduction::of(&params).tolerance() > 0.0;
            let is_open = |content: &Content| content.contributors().is_none() || may_round || super::scalar::is_padding(shape.element, at.rem_euclid(extent) as usize);
            region.after.iter().any(|(block, content)| touches(block) && is_open(content))
        };
        for (region, is_source) in [(&plan.src, true), (&plan.dst, false)].into_iter().filter_map(|(it, is_source)| Some((it.clone()?, is_source))) {
            let image = Image::new(region.clone(), plan.rank, is_source);
            let mut memory = vec![0; image.len()];
            image.fill(&mut memory, &pattern);
            image.complete(&mut memory, &pattern);
            prop_assert_eq!(image.check(&memory, &pattern, 0), []);
            let at = GUARD - 16 + place.index(memory.len() - 2 * GUARD + 32);
            memory[at] ^= 0x12;
            prop_assert!(image.check(&memory, &pattern, 0).len() == 1 || is_lenient(&region, is_source, at));
        }
    }

    #[test]
    fn reductions_are_exact_in_any_order(element in select(Element::VARIANTS), op in select(&[Op::Sum, Op::Prod][..]), ranks in 1..65u32, index in 0..509u64) {
        prop_assume!(op.is_defined_on(element, Api::Ucc) && element.size() <= 8);
        let reduction = Reduction { element, op: Some(op), data: Data::Seeded, ranks };
        let mut inputs: Vec<_> = (0..ranks).map(|rank| reduction.input(1, rank, index)).collect();
        inputs.sort_by_key(|input| stable_hash(&format!("{input:?}")));
        let mut partial = inputs[0];
        for &input in &inputs[1..] {
            partial = super::inputs::combine(op, partial, input);
            let mut bytes = vec![0; element.size()];
            encode(element, partial, &mut bytes);
            match (partial, element.number()) {
                (Scalar::Integer(value), Number::Integer { size, signed }) => {
                    let magnitude = 1i128 << (8 * size - usize::from(signed));
                    prop_assert!((-magnitude * i128::from(signed)..magnitude).contains(&value));
                }
                (Scalar::Float(real, imaginary), Number::Real(float) | Number::Complex(float)) => {
                    for (part, value) in bytes.chunks(float.size()).zip([real, imaginary]) {
                        prop_assert_eq!(read_float(float, part), value);
                    }
                }
                _ => prop_assert!(false),
            }
        }
        prop_assert_eq!(partial, reduction.result(1, 0..ranks, index));
    }

    #[test]
    fn composition_is_associative(a: u32, b: u32, c: u32) {
        let compose = |left, right| user_operation(Op::UserCompose, left, right);
        prop_assert_eq!(compose(compose(a, b), c), compose(a, compose(b, c)));
    }
}

impl Content {
    /// The ranks whose data is reduced into this content, and the index at which it starts.
    fn contributors(self) -> Option<(std::ops::Range<u32>, u64)> {
        match self {
            Content::Stream { source: Source::Rank(rank), first } => Some((rank..rank + 1, first)),
            Content::Stream { source: Source::Reduced(from, to), first } => Some((from..to, first)),
            Content::Unspecified => None,
        }
    }
}
