//! Holds `collcheck bench` against ucx_perftest and Intel's MPI Benchmarks, and `diff` against its own noise.

use std::process::Command;

use anyhow::{Context, Result};

use super::{COLLCHECK, SCRATCH, STACK, ours};

const INTEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/.stacks/intelmpi-2021.17.0");
const BYTES: [u64; 3] = [8, 4096, 2 << 20];
const TURNS: usize = 9;

fn output(command: &str) -> Result<String> {
    let mut shell = Command::new("timeout");
    Ok(String::from_utf8(shell.args(["300", "sh", "-c", command]).env("UCX_NET_DEVICES", "lo").output()?.stdout)?)
}

/// The number in `column` of the last line that has one.
fn number(command: &str, column: usize) -> Result<f64> {
    let text = output(command)?;
    let found = text.lines().filter_map(|line| line.split_whitespace().nth(column)?.parse().ok()).next_back();
    found.with_context(|| format!("`{command}` printed no time:\n{text}"))
}

/// The median, and the range.
fn summary(values: impl Iterator<Item = f64>) -> String {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    format!("{:8.3} ({:.3} to {:.3})", values[values.len() / 2], values[0], values[values.len() - 1])
}

/// `peer` makes the command for a size, whose microseconds are in `column`.
fn compare(title: &str, bench: &str, peer: impl Fn(u64) -> String, column: usize) -> Result<()> {
    println!("{title}");
    for bytes in BYTES {
        let own = format!("{bench} --passes 3 --where bytes={bytes} | grep ' to '");
        let turns =
            (0..TURNS).map(|_| Ok((number(&own, 2)?, number(&peer(bytes), column)?))).collect::<Result<Vec<_>>>()?;
        let (own, theirs) = (summary(turns.iter().map(|it| it.0)), summary(turns.iter().map(|it| it.1)));
        // A virtual machine's processors are moved between cores that share a cache and cores that do not, which changes
        // a latency threefold. Neighbouring runs mostly see the same.
        let ratio = summary(turns.iter().map(|it| it.0 / it.1));
        println!("  {bytes:8} B {own} µs, the peer {theirs} µs, turn by turn {ratio} x");
    }
    Ok(())
}

pub fn against_peers() -> Result<()> {
    let rounds = |bytes| if bytes > 1 << 20 { 500 } else { 100_000 };
    let perftest = |bytes| {
        let both = format!("'{STACK}/bin/ucx_perftest' -t tag_lat -s {bytes} -n {} -w 200 -f", rounds(bytes));
        // Its server listens on every address, so it gets a network of its own.
        format!(
            "unshare -rn sh -c \"ip link set lo up; {both} -c 0 >/dev/null & sleep 1; {both} -c 1 127.0.0.1; wait\""
        )
    };
    compare("Tagged messages, against ucx_perftest", &ours("bench --filter 'test_ucp_tag.*'"), perftest, 3)?;
    let settings =
        format!("I_MPI_ROOT='{INTEL}' I_MPI_HYDRA_IFACE=lo I_MPI_HYDRA_BOOTSTRAP=fork FI_TCP_IFACE=lo PSM3_NIC=lo");
    let imb = |bytes| {
        let sizes = format!("echo {bytes} >'{SCRATCH}/sizes'");
        let flags = format!("-msglen '{SCRATCH}/sizes' -iter {} -iter_policy off -sync off", rounds(bytes));
        format!("{sizes}; {settings} '{INTEL}/bin/mpiexec' -n 2 '{INTEL}/bin/IMB-MPI1' allreduce {flags} | grep -v '#'")
    };
    compare(
        "Intel MPI's allreduce, against IMB",
        &format!("'{COLLCHECK}' bench --filter 'test_mpi_allreduce.*' --prefix '{INTEL}'"),
        imb,
        3,
    )?;

    let bench = |name: &str| {
        ours(&format!("bench --filter 'test_ucp_tag.*:*_allreduce.*:*_bcast.*' --results '{SCRATCH}/{name}.jsonl'"))
    };
    let slower = |settings: &str| -> Result<bool> {
        let diff = format!(
            "{settings} {} >/dev/null; '{COLLCHECK}' diff '{SCRATCH}/old.jsonl' '{SCRATCH}/new.jsonl'",
            bench("new")
        );
        Ok(output(&diff)?.contains(" slower\n"))
    };
    output(&bench("old"))?;
    let alarms = (0..10).map(|_| slower("")).collect::<Result<Vec<_>>>()?.into_iter().filter(|it| *it).count();
    println!("Alarms in ten diffs of an unchanged stack: {alarms}. With UCX_TLS=tcp: {}", slower("UCX_TLS=tcp")?);
    Ok(())
}
