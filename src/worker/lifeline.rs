//! The thread that answers for a worker while its ranks are inside the library, and ends it with the supervisor.

use std::ops::Range;

use nix::sys::signal::SigSet;
use procfs::process::Process;

use super::link::Link;
use super::{last_words, load, phase};
use crate::evidence::Finding;
use crate::protocol::{Order, Reply, Status};
use crate::stack::Manifest;
use crate::stack::host::page_size;

fn private_bytes() -> procfs::ProcResult<u64> {
    let pages = Process::myself()?.statm()?;
    // procfs's own page size comes from the kernel's auxiliary vector, whose addresses crash a process under valgrind.
    Ok(pages.resident.saturating_sub(pages.shared) * page_size() as u64)
}

pub fn serve(link: Link, ranks: Range<u32>, manifest: Manifest) -> std::io::Result<()> {
    let (starting, started) = std::sync::mpsc::channel::<()>();
    let answer = move || {
        let _ = SigSet::all().thread_block();
        drop(starting);
        loop {
            match link.receive() {
                Order::Report { diagnose: false } => {}
                Order::Report { diagnose: true } => {
                    last_words::ask_for_backtraces();
                    let cause = load::audit_finding(&manifest);
                    cause.into_iter().for_each(|what| link.send(&Reply::Found(Finding { rank: None, what })));
                }
                Order::Break => {
                    last_words::break_where_stuck();
                    continue;
                }
                _ => break,
            }
            link.send(&Reply::Status(Status {
                phases: ranks.clone().map(|rank| (rank, phase::of(rank))).collect(),
                steps: ranks.clone().map(phase::steps).sum(),
                resident: private_bytes().unwrap_or(0),
            }));
        }
    };
    std::thread::Builder::new().name("lifeline".into()).spawn(answer)?;
    // A thread that starts calls mmap, in which it would spin for as long as libucm is patching that.
    let _ = started.recv();
    Ok(())
}
