//! Runs shell commands in turn, and prints their time and memory.

use std::fs;
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// A label, and a shell command where its program is at hand.
pub type Side = (&'static str, Option<String>);

const SAMPLING: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
struct Sample {
    seconds: f64,
    /// The most that the machine used beyond what it did before.
    mib: u64,
}

fn used_mib() -> u64 {
    let text = fs::read_to_string("/proc/meminfo").unwrap_or_default();
    let lines = text.lines().filter(|line| line.starts_with("AnonPages:") || line.starts_with("Shmem:"));
    lines.filter_map(|line| line.split_whitespace().nth(1)?.parse::<u64>().ok()).sum::<u64>() >> 10
}

fn measure(command: &str) -> Result<Sample> {
    let (before, (running, ended)) = (used_mib(), channel::<()>());
    let watcher = std::thread::spawn(move || {
        let samples =
            std::iter::from_fn(|| (ended.recv_timeout(SAMPLING) == Err(RecvTimeoutError::Timeout)).then(used_mib));
        samples.max().unwrap_or(0)
    });
    let (mut shell, began) = (Command::new("timeout"), Instant::now());
    let status =
        shell.args(["900", "sh", "-c", command]).env("UCX_NET_DEVICES", "lo").stdout(Stdio::null()).status()?;
    let seconds = began.elapsed().as_secs_f64();
    drop(running);
    ensure!(status.success(), "`{command}` ended with {status}");
    Ok(Sample { seconds, mib: watcher.join().unwrap_or(0).saturating_sub(before) })
}

/// Prints each side's median against that of the first.
pub fn compare(title: &str, turns: usize, sides: &[Side]) -> Result<()> {
    let mut sides: Vec<_> = sides.iter().filter_map(|(label, it)| Some((label, it.as_ref()?, Vec::new()))).collect();
    for _ in 0..turns {
        for (_, command, samples) in &mut sides {
            samples.push(measure(command)?);
        }
    }
    println!("{title}");
    let mut first = None;
    for (label, _, mut samples) in sides {
        samples.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        let (Sample { seconds, mib }, least, most) = (samples[turns / 2], samples[0], samples[turns - 1]);
        let ratio = seconds / *first.get_or_insert(seconds);
        println!(
            "  {label:14} {seconds:7.2} s ({:.2} to {:.2}) {mib:6} MiB {ratio:6.2} x",
            least.seconds, most.seconds
        );
    }
    Ok(())
}
