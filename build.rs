//! Compiles the monitor into a shared object for the binary to embed. Stable Cargo cannot depend on a cdylib, and
//! `cargo package` drops nested crates.

use std::env;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=monitor");
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.args(["monitor/lib.rs", "--edition=2024", "--crate-type=cdylib", "--crate-name=collcheck_monitor"]);
    rustc.args(["-Copt-level=3", "-Cpanic=abort", "-Clto", "-Cstrip=symbols", "--target", &env::var("TARGET")?]);
    // valgrind reads no unwind tables from a memfd, and its stacks would end at the monitor.
    rustc.arg("-Cforce-frame-pointers");
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(["--out-dir", &env::var("OUT_DIR")?]);
    if rustc.status()?.success() { Ok(()) } else { Err("the monitor did not compile".into()) }
}
