//! Times collcheck against a bare C loop, and against the peers whose binaries are at hand.
//!
//! `cargo bench -- [WORKLOAD...]`, after `ci/stacks reference`. docs/performance.md says which variables name the peers.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Result, ensure};

const COLLCHECK: &str = env!("CARGO_BIN_EXE_collcheck");
const STACK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/.stacks/reference");
const BARE_LOOP: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/bare_loop");
const M_FLAGS: &str =
    "-c allreduce -t world -M host -d int32,int64,float32,float64 -o sum,max -m 64:65536:32 -I 2 -O 0 -s 1 -i 100";
const G_FILTER: &str = "test_allreduce_host/10.single*:test_allreduce_host/13.single*:test_allreduce_host/14.single*:test_allreduce_host/17.single*";

/// A label and a shell command.
type Side = (&'static str, Option<String>);

/// The shell starts the ranks, since a parent that is linked with UCC would pay for loading it a second time.
fn bare_loop(ranks: u32) -> String {
    let (file, last) = (format!("'{BARE_LOOP}.gathers'"), ranks - 1);
    format!("head -c 1M /dev/zero >{file} && seq 0 {last} | xargs -P {ranks} -n 1 '{BARE_LOOP}' {ranks} {file}")
}

fn used_memory() -> u64 {
    let text = fs::read_to_string("/proc/meminfo").unwrap_or_default();
    let kib = |line: &str| line.split_whitespace().nth(1)?.parse::<u64>().ok();
    text.lines()
        .filter(|line| line.starts_with("AnonPages:") || line.starts_with("Shmem:"))
        .filter_map(kib)
        .sum::<u64>()
        << 10
}

/// Seconds, and the most memory that the machine used beyond what it did before.
fn measure(command: &str) -> Result<(f64, u64)> {
    let (before, began, mut peak) = (used_memory(), Instant::now(), 0);
    let mut shell = Command::new("timeout");
    shell.args(["900", "sh", "-c", command]).env("UCX_NET_DEVICES", "lo").stdout(Stdio::null());
    let mut child = shell.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "`{command}` ended with {status}");
            return Ok((began.elapsed().as_secs_f64(), peak));
        }
        peak = peak.max(used_memory().saturating_sub(before));
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Runs the sides in turn, and prints each one's median against that of the first.
fn compare(title: &str, turns: usize, sides: &[Side]) -> Result<()> {
    let mut samples: BTreeMap<usize, Vec<(f64, u64)>> = BTreeMap::new();
    for (index, (_, command)) in sides.iter().enumerate().cycle().take(turns * sides.len()) {
        if let Some(command) = command {
            samples.entry(index).or_default().push(measure(command)?);
        }
    }
    samples.values_mut().for_each(|times| times.sort_by(|a, b| a.0.total_cmp(&b.0)));
    println!("{title}");
    for (&index, times) in &samples {
        let (seconds, bytes) = times[turns / 2];
        println!(
            "  {:14} {seconds:7.2} s {:6} MiB   {:5.2} x collcheck's time",
            sides[index].0,
            bytes >> 20,
            seconds / samples[&0][turns / 2].0
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let wanted: Vec<String> = env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let runs = |workload: &str| wanted.is_empty() || wanted.iter().any(|it| it == workload);
    let ours = |arguments: &str| ("collcheck", Some(format!("'{COLLCHECK}' --prefix '{STACK}' {arguments}")));
    let peer = |variable: &str| env::var(variable).ok().map(|_| format!("\"${variable}\""));
    let mpiexec = format!(
        "'{STACK}/bin/mpiexec' --allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 --mca btl_tcp_if_include lo"
    );
    measure(&format!(
        "cc -O2 benches/bare_loop.c -o '{BARE_LOOP}' -I'{STACK}/include' -L'{STACK}/lib' -Wl,-rpath,'{STACK}/lib' -lucc"
    ))?;

    for ranks in [2, 4, 8].into_iter().filter(|_| runs("m")) {
        let sides = [
            ours(&format!("--suite benches/workloads/m.yaml --where ranks={ranks}")),
            ("bare loop", Some(bare_loop(ranks))),
            ("ucc_test_mpi", peer("PEER_UCC_TEST_MPI").map(|it| format!("{mpiexec} -n {ranks} {it} {M_FLAGS}"))),
        ];
        compare(&format!("M at {ranks} ranks"), 5, &sides)?;
    }
    if runs("g") {
        compare(
            "G",
            5,
            &[
                ours("--suite benches/workloads/g.yaml"),
                ("gtest", peer("PEER_UCC_GTEST").map(|it| format!("{it} '--gtest_filter={G_FILTER}'"))),
            ],
        )?;
    }
    for collective in ["bcast", "allreduce"].into_iter().filter(|_| runs("b")) {
        let big_count = peer("PEER_BIG_COUNT").map(|folder| format!("{mpiexec} -n 2 {folder}/test_{collective}"));
        compare(
            &format!("B, {collective}"),
            1,
            &[
                ours(&format!("--suite benches/workloads/b.yaml --where collective={collective}")),
                ("big-count", big_count),
            ],
        )?;
    }
    if runs("start") {
        compare(
            "One case by name",
            5,
            &[ours("--case test_bcast.basic/ranks=1"), ("ucc_info -c", Some(format!("'{STACK}/bin/ucc_info' -c")))],
        )?;
        compare(
            "Listing full",
            3,
            &[("collcheck", Some(format!("'{COLLCHECK}' list --prefix '{STACK}' --profile full")))],
        )?;
        ensure!(Command::new(COLLCHECK).arg("oracle-speed").status()?.success());
    }
    if runs("quick") {
        compare("The quick profile", 1, &[ours(""), ("its UCC part", ours("--api ucc").1)])?;
    }
    Ok(())
}
