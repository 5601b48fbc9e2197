//! Times collcheck against bare C loops, and against the peers whose binaries are at hand.
//!
//! `cargo bench -- [WORKLOAD...]`, after `ci/stacks reference`. docs/performance.md says which variables name the peers.

mod failures;
mod measure;
mod timing;

use std::env;
use std::process::Command;

use anyhow::{Result, ensure};

use measure::{Side, compare};

const COLLCHECK: &str = env!("CARGO_BIN_EXE_collcheck");
const STACK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/.stacks/reference");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");
const M_FLAGS: &str =
    "-c allreduce -t world -M host -d int32,int64,float32,float64 -o sum,max -m 64:65536:32 -I 2 -O 0 -s 1 -i 100";
const G_FILTER: &str = "test_allreduce_host/10.single*:test_allreduce_host/13.single*:test_allreduce_host/14.single*:test_allreduce_host/17.single*";

type Workload = (&'static str, fn() -> Result<()>);
const WORKLOADS: [Workload; 10] = [
    ("m", m),
    ("g", g),
    ("b", b),
    ("start", start),
    ("quick", quick),
    ("release", release),
    ("crowded", crowded),
    ("timing", timing::against_peers),
    ("scaling", scaling),
    ("failures", failures),
];
const FIRST_RELEASE: &str = "210c231";

fn ours(arguments: &str) -> String {
    format!("'{COLLCHECK}' {arguments} --prefix '{STACK}'")
}

/// The shell's word for the path in `variable`, if that is set.
fn peer(variable: &str) -> Option<String> {
    env::var_os(variable).map(|_| format!("\"${variable}\""))
}

fn mpiexec(ranks: u32) -> String {
    let settings = "--mca mpi_yield_when_idle 1 --mca btl_tcp_if_include lo";
    format!("'{STACK}/bin/mpiexec' --allow-run-as-root --oversubscribe --bind-to none {settings} -n {ranks}")
}

/// Returns the shell's word for the program.
fn compile(name: &str, library: &str) -> Result<String> {
    let mut compiler = Command::new("cc");
    compiler.args(["-O2", &format!("benches/{name}.c"), "-o", &format!("{SCRATCH}/{name}")]);
    compiler.args([format!("-I{STACK}/include"), format!("-L{STACK}/lib"), format!("-Wl,-rpath,{STACK}/lib")]);
    ensure!(compiler.arg(library).status()?.success(), "{name}.c did not compile");
    Ok(format!("'{SCRATCH}/{name}'"))
}

/// A bare loop that also writes and reads its buffers, as benches/touch.h describes.
fn touching(bare: &str) -> String {
    format!("export TOUCH=1; {bare}")
}

fn m() -> Result<()> {
    let bare = compile("bare_m", "-lucc")?;
    [2, 4, 8].into_iter().try_for_each(|ranks| {
        // The shell starts the ranks, since a parent that is linked with UCC would pay for loading it a second time.
        let start_ranks = format!("seq 0 {} | xargs -P {ranks} -n 1 {bare} {ranks} {bare}.gathers", ranks - 1);
        let bare = format!("head -c 1M /dev/zero >{bare}.gathers && {start_ranks}");
        let sides = [
            ("collcheck", Some(ours(&format!("--suite benches/workloads/m.yaml --where ranks={ranks}")))),
            ("touching loop", Some(touching(&bare))),
            ("bare loop", Some(bare)),
            ("ucc_test_mpi", peer("PEER_UCC_TEST_MPI").map(|it| format!("{} {it} {M_FLAGS}", mpiexec(ranks)))),
        ];
        compare(&format!("M at {ranks} ranks"), 9, &sides)
    })
}

fn g() -> Result<()> {
    let gtest = peer("PEER_UCC_GTEST").map(|it| format!("{it} '--gtest_filter={G_FILTER}'"));
    compare("G", 9, &[("collcheck", Some(ours("--suite benches/workloads/g.yaml"))), ("gtest", gtest)])
}

fn b() -> Result<()> {
    let (bare, mpiexec) = (compile("bare_b", "-lmpi")?, mpiexec(2));
    ["bcast", "allreduce"].into_iter().try_for_each(|collective| {
        // With the huge pages that collcheck gives the library's scratch space.
        let bare = format!("GLIBC_TUNABLES=glibc.malloc.hugetlb=1 {mpiexec} {bare} {collective}");
        let sides = [
            ("collcheck", Some(ours(&format!("--suite benches/workloads/b.yaml --where collective={collective}")))),
            ("touching loop", Some(touching(&bare))),
            ("bare loop", Some(bare)),
            ("big-count", peer("PEER_BIG_COUNT").map(|folder| format!("{mpiexec} {folder}/test_{collective}"))),
        ];
        compare(&format!("B, {collective}"), 5, &sides)
    })
}

fn start() -> Result<()> {
    let library_alone: Side = ("ucc_info -c", Some(format!("'{STACK}/bin/ucc_info' -c")));
    compare("One case by name", 9, &[("collcheck", Some(ours("--case test_bcast.basic/ranks=1"))), library_alone])?;
    compare("Listing full", 3, &[("collcheck", Some(ours("list --profile full")))])?;
    ensure!(Command::new(COLLCHECK).arg("oracle-speed").status()?.success());
    Ok(())
}

fn quick() -> Result<()> {
    compare("The quick profile", 1, &[("collcheck", Some(ours("")))])
}

/// Both sides run the first release's suite files.
fn release() -> Result<()> {
    let tree = format!("{SCRATCH}/{FIRST_RELEASE}");
    let build = format!(
        "mkdir -p '{tree}' && git archive {FIRST_RELEASE} | tar -xC '{tree}' && cd '{tree}' && cargo build --release --locked --target-dir target"
    );
    ensure!(Command::new("sh").args(["-c", &build]).status()?.success(), "{FIRST_RELEASE} did not build");
    let suites = format!("$(ls '{tree}'/suites/*.yaml | grep -v known_defects | sed 's/^/--suite /')");
    let sides = [
        ("collcheck", Some(ours(&suites))),
        (FIRST_RELEASE, Some(format!("'{tree}/target/release/collcheck' --prefix '{STACK}'"))),
    ];
    compare("The first release's quick cases", 1, &sides)
}

/// A busy loop for each core leaves the run half of the machine at least.
fn crowded() -> Result<()> {
    let (alone, cores) = (ours("--api mpi"), std::thread::available_parallelism()?);
    let beside = format!(
        "for i in $(seq {cores}); do (while :; do :; done) & loops=\"$loops $!\"; done; trap 'kill $loops' EXIT; {alone}"
    );
    compare("Open MPI's quick cases", 1, &[("alone", Some(alone)), ("beside loops", Some(beside))])
}

fn scaling() -> Result<()> {
    let reports =
        format!("--results '{SCRATCH}/results.jsonl' --junit '{SCRATCH}/junit.xml' --html '{SCRATCH}/run.html'");
    let suite = format!("--suite benches/workloads/scaling.yaml {reports}");
    let sides =
        [("40,000 cases", Some(ours(&format!("{suite} --where op=sum")))), ("400,000 cases", Some(ours(&suite)))];
    compare("Ten times the cases", 1, &sides)
}

fn failures() -> Result<()> {
    let files =
        [("40,000", 40_000), ("400,000", 400_000)].map(|(label, cases)| (label, cases, format!("{SCRATCH}/{cases}")));
    files.iter().try_for_each(|(_, cases, path)| failures::write(path, *cases))?;
    let sides =
        |command: &dyn Fn(&str) -> String| files.each_ref().map(|(label, _, path)| (*label, Some(command(path))));
    let report = |it: &str| {
        format!(
            "'{COLLCHECK}' report '{it}' --junit '{it}.xml' --html '{it}.html' --write-known '{it}.yaml'; test $? = 1"
        )
    };
    compare("Every report of so many failures", 3, &sides(&report))?;
    compare("Their diff", 3, &sides(&|it| format!("'{COLLCHECK}' diff '{it}' '{it}'")))?;
    compare("One case with their list", 3, &sides(&|it| ours(&format!("--case test_bcast.basic --known '{it}.yaml'"))))
}

fn main() -> Result<()> {
    let wanted: Vec<String> = env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let is_wanted = |(name, _): &&Workload| wanted.is_empty() || wanted.iter().any(|it| it == name);
    WORKLOADS.iter().filter(is_wanted).try_for_each(|(_, run)| run())
}
