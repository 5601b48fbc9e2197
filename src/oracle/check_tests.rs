use super::*;
use crate::case::{Api, Element, Float, Params};
use crate::oracle::scalar::{encode, read_float};
use crate::oracle::{Plan, Scalar, Tiles};

/// One rank's buffer as a sound library leaves it.
struct Sound {
    params: Params,
    tiles: Tiles,
    image: Image,
    memory: Vec<u8>,
}

impl Sound {
    fn new(keys: &str, is_source: bool) -> Self {
        let mut params = Params::DEFAULT;
        let pairs = keys.split(' ').filter_map(|it| it.split_once('='));
        pairs.for_each(|(key, value)| params.set(key.parse().unwrap(), value).unwrap());
        let (plan, tiles) = (Plan::new(&params, Api::Mpi, 1), Tiles::new(1));
        let image = Image::new(if is_source { plan.src } else { plan.dst }.unwrap(), 1, is_source);
        let (mut memory, pattern) = (vec![0; image.len()], Pattern::new(&tiles, &params, 77));
        image.fill(&mut memory, &pattern);
        image.complete(&mut memory, &pattern);
        assert_eq!(image.check(&memory, &pattern, 0), [], "{keys}");
        Sound { params, tiles, image, memory }
    }

    /// What is seen after `change`, whose bytes begin with the front guard.
    fn after(&self, change: impl FnOnce(&mut [u8])) -> Vec<Observation> {
        let mut memory = self.memory.clone();
        change(&mut memory);
        self.image.check(&memory, &Pattern::new(&self.tiles, &self.params, 77), 3)
    }

    fn flipped(&self, offsets: &[i64]) -> Vec<Observation> {
        self.after(|memory| offsets.iter().for_each(|offset| memory[(GUARD as i64 + offset) as usize] ^= 1))
    }

    fn mismatch(&self, change: impl FnOnce(&mut [u8])) -> Mismatch {
        match &self.after(|memory| change(&mut memory[GUARD..]))[..] {
            [Observation::Mismatch(mismatch)] => (**mismatch).clone(),
            other => panic!("{other:?}"),
        }
    }

    /// Whether the first element whose value is `chosen` may become what `change` makes of it.
    fn accepts(&self, float: Float, chosen: fn(f64) -> bool, change: impl Fn(f64) -> f64) -> bool {
        let size = self.params.element.size();
        let values = self.memory[GUARD..].chunks(size).map(|bytes| read_float(float, &bytes[..float.size()]));
        let (index, value) = values.take(self.params.count as usize).enumerate().find(|(_, it)| chosen(*it)).unwrap();
        let place = GUARD + index * size..GUARD + (index + 1) * size;
        self.after(|memory| encode(self.params.element, Scalar::Float(change(value), 0.0), &mut memory[place]))
            .is_empty()
    }
}

#[test]
fn every_byte_of_a_buffer_that_spans_several_tiles_is_checked_and_named() {
    let sound = Sound::new("collective=allgatherv count=1100 layout=gaps", false);
    let data: Vec<_> =
        sound.image.region().after.iter().map(|(it, _)| 4 * it.at as i64..4 * (it.at + it.count) as i64).collect();
    let end = sound.image.region().bytes() as i64;
    for offset in -(GUARD as i64)..end + GUARD as i64 {
        match (&sound.flipped(&[offset])[..], data.iter().any(|block| block.contains(&offset))) {
            ([Observation::Mismatch(it)], true) => {
                assert_eq!((it.element as i64, it.offset, it.round, it.team_rank), (offset / 4, offset / 4 * 4, 3, 1))
            }
            ([Observation::GuardHit(it)], false) => {
                let place = [(offset < 0, Place::Before), (offset >= end, Place::After)].into_iter().find(|it| it.0);
                assert_eq!(
                    (it.offset, it.place, it.actual ^ 1),
                    (offset, place.map_or(Place::Gap, |it| it.1), it.expected)
                )
            }
            (seen, _) => panic!("at {offset}: {seen:?}"),
        }
    }
}

#[test]
fn a_wrong_element_hides_no_stray_write_and_each_is_the_first_of_its_kind() {
    let sound = Sound::new("collective=allgather count=4", false);
    let seen = sound.flipped(&[-1, 4, 20, 32]);
    assert!(
        matches!(&seen[..], [Observation::Mismatch(wrong), Observation::GuardHit(hit)] if (wrong.offset, hit.offset) == (4, -1))
    );
    assert!(matches!(&sound.flipped(&[0, 40])[..], [Observation::Mismatch(_), Observation::GuardHit(_)]));
    let whole_guard = sound.after(|memory| memory[..GUARD].fill(0));
    assert!(matches!(&whole_guard[..], [Observation::GuardHit(hit)] if hit.offset == -(GUARD as i64)));
}

#[test]
fn both_ends_of_a_vast_gap_are_checked() {
    let sound = Sound::new("collective=allgatherv layout=sparse offset=1Mi", false);
    let (first, last) = (&sound.image.region().after[0].0, &sound.image.region().after[1].0);
    let (start, end, guard) = (4 * (first.at + first.count) as i64, 4 * last.at as i64, GUARD as i64);
    let seen = [start, start + guard - 1, start + guard, end - guard - 1, end - guard, end - 1]
        .map(|at| sound.flipped(&[at]).len());
    assert_eq!(seen, [1, 1, 0, 0, 1, 1]);
}

#[test]
fn all_of_a_source_is_checked_but_its_echo() {
    let mut sound = Sound::new("count=1000", true);
    sound.image.echoes.push(GUARD + 400..GUARD + 1200);
    assert_eq!(sound.flipped(&[]), []);
    assert_eq!([0, 399, 400, 1199, 1200, 3999].map(|at| sound.flipped(&[at]).len()), [1, 1, 0, 0, 1, 1]);
    assert!(matches!(&sound.flipped(&[1200])[..], [Observation::SourceChanged(it)] if it.element == 300));
}

#[test]
fn a_mismatch_tells_what_was_never_written_and_where_the_bytes_went() {
    let sound = Sound::new("collective=allgather count=4", false);
    let unwritten = sound.mismatch(|data| data[4..8].fill(sound.image.filler()));
    assert_eq!((unwritten.unwritten, unwritten.expected_at, &*unwritten.actual), (true, None, "0xa7a7a7a7"));
    let moved = sound.mismatch(|data| data[..32].rotate_right(16));
    assert_eq!((moved.unwritten, moved.expected_at, moved.element), (false, Some(16), 0));
    assert_eq!(moved.expected, show(Element::Int32, &sound.memory[GUARD..][..4]));
    assert_eq!(unwritten.expected, show(Element::Int32, &sound.memory[GUARD..][4..8]));
}

#[test]
fn no_two_buffers_of_128_ranks_have_the_same_filler() {
    let region = Sound::new("collective=allgather", false).image.region().clone();
    let buffers = (0..128).flat_map(|rank| [(rank, false), (rank, true)]);
    let fillers = buffers.map(|(rank, is_source)| Image::new(region.clone(), rank, is_source).filler());
    assert_eq!(fillers.collect::<std::collections::BTreeSet<_>>().len(), 256);
}

#[test]
fn a_buffer_without_its_rear_guard_ends_with_its_data() {
    assert_eq!(Sound::new("collective=bcast count=5", false).image.without_rear_guard().len(), GUARD + 20);
}

#[test]
fn only_padding_may_differ() {
    let long = if cfg!(target_arch = "x86_64") { 10 } else { 16 };
    let rows = [
        ("collective=allgather type=short_int", vec![0..2, 4..8]),
        ("type=double_int op=maxloc", vec![0..8, 8..12]),
        ("type=float_int op=minloc", vec![0..4, 4..8]),
        ("collective=allgather type=float128_complex", vec![0..long, 16..16 + long]),
        ("type=float128_complex", vec![0..long, 16..16 + long]),
        ("type=float64_complex", vec![0..8, 8..16]),
    ];
    for (keys, meaningful) in rows {
        let sound = Sound::new(&format!("{keys} count=8"), false);
        let size = sound.params.element.size() as i64;
        for offset in size..2 * size {
            let counts = meaningful.iter().any(|bytes| bytes.contains(&(offset - size)));
            assert_eq!(sound.flipped(&[offset]).len(), usize::from(counts), "{keys}, byte {offset}");
        }
    }
    assert_eq!(Sound::new("type=double_int op=maxloc", true).flipped(&[7]).len(), 1);
}

#[test]
fn a_float_is_exact_but_for_the_sign_of_a_zero_result() {
    let (is_zero, is_other) = (|it| it == 0.0, |it: f64| it.is_normal());
    let result = Sound::new("type=float64 op=sum count=509", false);
    assert!(result.accepts(Float::Double, is_zero, |it| -it));
    assert!(
        !result.accepts(Float::Double, is_zero, |_| 5e-324) && !result.accepts(Float::Double, is_zero, |_| f64::NAN)
    );
    assert!(!result.accepts(Float::Double, is_other, f64::next_up));
    assert!(!Sound::new("type=float64 op=sum count=509", true).accepts(Float::Double, is_zero, |it| -it));
}

#[test]
fn only_the_sign_of_a_zero_long_double_may_differ() {
    let sound = Sound::new("type=float128 op=sum count=509", false);
    let zero = GUARD + 16 * sound.memory[GUARD..].chunks(16).take(509).position(|it| it == [0; 16]).unwrap();
    let bits = if cfg!(target_arch = "x86_64") { 80 } else { 128 };
    let may_differ = |bit: &usize| sound.after(|memory| memory[zero + bit / 8] ^= 1 << (bit % 8)).is_empty();
    assert_eq!(Vec::from_iter((0..bits).filter(may_differ)), [bits - 1]);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_rounded_long_double_still_needs_its_leading_one() {
    let sound = Sound::new("type=float128 op=avg ranks=3 count=99", false);
    let number = GUARD + 16 * sound.memory[GUARD..].chunks(16).take(99).position(|it| it[7] >= 0x80).unwrap();
    assert_eq!(sound.after(|memory| memory[number] ^= 1), []);
    assert_eq!(sound.after(|memory| memory[number + 7] ^= 0x80).len(), 1);
}

#[test]
fn rounding_is_allowed_only_where_it_cannot_be_avoided_and_only_so_far() {
    let is_usual = |it: f64| it.is_normal() && it.abs() < 1000.0;
    assert!(
        !Sound::new("type=float32 op=avg ranks=4 count=99", false)
            .accepts(Float::Single, is_usual, |it| (it as f32).next_up().into())
    );
    // Five roundings of a result up to 1000, and of one up to 3 times 2^25.
    let rows = [("op=avg", 5.0 * 1000.0 / 2f64.powi(23)), ("data=cancel", 5.0 * 3.0 * 4.0)];
    for (keys, tolerance) in rows {
        let sound = Sound::new(&format!("type=float32 ranks=3 count=99 {keys}"), false);
        let accepted =
            [-1.1, -0.9, 0.9, 1.1].map(|share| sound.accepts(Float::Single, is_usual, |it| it + share * tolerance));
        assert_eq!(accepted, [false, true, true, false], "{keys}");
    }
}

#[test]
fn a_lone_logical_contribution_may_become_one_and_no_other_value_may() {
    let with = |keys: &str, value: u8| {
        let sound = Sound::new(&format!("collective=exscan type=uint8 count=99 {keys}"), false);
        let at = GUARD + sound.memory[GUARD..].iter().position(|&it| it > 3).unwrap();
        sound.after(|memory| memory[at] = value).is_empty()
    };
    assert_eq!([0, 1, 2].map(|value| with("op=lor", value)), [false, true, false]);
    assert!(!with("op=bor", 1));
}

#[test]
fn a_derived_type_holds_the_words_of_its_flat_form_in_order() {
    let [derived, flat] =
        ["none", "recv"].map(|it| Sound::new(&format!("collective=bcast type=vector count=5 flat={it}"), false));
    let words = (0..5).flat_map(|element| [0, 1, 3, 4].map(|word| GUARD + 20 * element + 4 * word));
    let packed: Vec<u8> = words.flat_map(|at| derived.memory[at..at + 4].to_vec()).collect();
    assert_eq!(packed, flat.memory[GUARD..][..80]);
}

#[test]
fn the_result_of_one_round_is_wrong_in_the_next() {
    let sound = Sound::new("collective=bcast count=8", false);
    let pattern = Pattern::new(&sound.tiles, &sound.params, 77);
    assert_eq!([0, 1, 2].map(|round| sound.image.check(&sound.memory, &pattern.round(round), round).len()), [0, 1, 1]);
}

#[test]
fn the_two_parts_of_a_complex_input_differ() {
    let sound = Sound::new("collective=allreduce type=float32_complex count=64", true);
    let equal = sound.memory[GUARD..].chunks(8).take(64).filter(|it| it[..4] == it[4..]);
    assert!(equal.count() < 32);
}
