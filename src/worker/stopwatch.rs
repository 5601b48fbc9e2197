//! Times a call that all members make over and over.

use std::time::{Duration, Instant};

use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;

use super::pacing;
use super::phase::Phase;
use super::rank::Rank;
use crate::evidence::Step;
use crate::protocol::{Reply, Timing};

/// Long enough for the clock and the ranks' skew not to matter, and short enough for most to see no interrupt.
const SAMPLE: Duration = Duration::from_millis(1);
const SAMPLES: usize = 9;
const THIS_THREAD: Pid = Pid::from_raw(0);

/// Gives the thread the processor that is its rank's in turn, and returns those that it had.
fn pin(rank: u32) -> Option<CpuSet> {
    let (allowed, mut own) = (sched_getaffinity(THIS_THREAD).ok()?, CpuSet::new());
    let processors = Vec::from_iter((0..CpuSet::count()).filter(|&it| allowed.is_set(it) == Ok(true)));
    own.set(*processors.get(rank as usize)?).and_then(|()| sched_setaffinity(THIS_THREAD, &own)).ok().map(|()| allowed)
}

/// Where each rank has a processor, this one keeps its own for as long as `work` runs.
pub fn undisturbed<T>(rank: &Rank, work: impl FnOnce() -> T) -> T {
    let allowed = (rank.setup.timing == Some(Timing::Pinned)).then(|| pin(rank.index)).flatten();
    let result = if rank.setup.timing == Some(Timing::SharedCores) { work() } else { pacing::while_spinning(work) };
    let _ = allowed.map(|it| sched_setaffinity(THIS_THREAD, &it));
    result
}

/// The first member tells the supervisor the microseconds of one call in each sample, on the slowest rank. A `call`
/// stands for `parts` of what is timed.
pub fn time(rank: &Rank, members: &[u32], parts: u32, progress: &dyn Fn(), mut call: impl FnMut() -> Step) -> Step {
    let slowest = |own: &[f64]| {
        Phase::Meet.enter();
        let all = rank.link.gather(members, &Vec::from_iter(own.iter().flat_map(|it| it.to_ne_bytes())), progress);
        let at = |index: usize| {
            all.iter().filter_map(move |it| it.as_chunks().0.get(index).copied().map(f64::from_ne_bytes))
        };
        Vec::from_iter((0..own.len()).map(|index| at(index).fold(0.0, f64::max)))
    };
    let mut batches = |calls: u64, count: usize| {
        let mut batch = || {
            Phase::Wait.enter();
            let began = Instant::now();
            (0..calls).try_for_each(|_| call()).map(|()| began.elapsed().as_secs_f64())
        };
        // The ranks leave a meeting at different times, which the first batch takes up.
        batch().and_then(|_| (0..count).map(|_| batch()).collect::<Step<Vec<_>>>()).map(|it| slowest(&it))
    };
    let (calls, samples) = undisturbed(rank, || {
        let mut calls = 1;
        // This is the warm-up too.
        loop {
            let share = batches(calls, 2)?.into_iter().fold(f64::MAX, f64::min) / SAMPLE.as_secs_f64();
            if share >= 1.0 {
                return batches(calls, SAMPLES).map(|samples| (calls, samples));
            }
            calls = (calls as f64 * (1.2 / share).clamp(1.5, 100.0)).ceil() as u64;
        }
    })?;
    if members.first() == Some(&rank.index) {
        rank.link.send(&Reply::Timed(samples.iter().map(|it| 1e6 * it / calls as f64 / f64::from(parts)).collect()));
    }
    Ok(())
}
