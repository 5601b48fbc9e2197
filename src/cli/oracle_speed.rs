//! A hidden subcommand for the benchmark, which measures the oracle as it is compiled into this binary.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::output::print;
use crate::case::{Api, Collective, Params};
use crate::oracle::{Image, Pattern, Plan, Tiles};

const BYTES_PER_SAMPLE: usize = 4 << 30;

pub fn measure() -> Result<u8> {
    let mut text = String::new();
    for bytes in [1 << 20, 1 << 30] {
        let (params, tiles) =
            (Params { collective: Collective::Bcast, count: bytes as u64 / 4, ..Params::DEFAULT }, Tiles::new(1));
        let image = Image::new(Plan::new(&params, Api::Ucc, 0).src.context("the root has a source")?, 0, true);
        let (pattern, mut memory, mut is_right) = (Pattern::new(&tiles, &params, 0), vec![1; image.len()], true);
        let mut speed = |work: &mut dyn FnMut(&mut [u8])| {
            let began = Instant::now();
            (0..BYTES_PER_SAMPLE / bytes).for_each(|_| work(black_box(&mut memory)));
            (BYTES_PER_SAMPLE >> 30) as f64 / began.elapsed().as_secs_f64()
        };
        let memset = speed(&mut |memory| memory.fill(7));
        let fill = speed(&mut |memory| image.fill(memory, &pattern));
        let check = speed(&mut |memory| is_right &= image.check(memory, &pattern, 0).is_empty());
        ensure!(is_right, "the oracle refuses its own data");
        text += &format!("GiB/s on {} MiB: memset {memset:.1}, fill {fill:.1}, check {check:.1}\n", bytes >> 20);
    }
    print(text, false)
}
