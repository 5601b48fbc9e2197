//! The thread that answers for a worker while its ranks are inside the library, and ends it with the supervisor.

use std::ops::Range;

use nix::sys::signal::SigSet;

use super::link::Link;
use super::{last_words, load, phase};
use crate::evidence::{Finding, Phase};
use crate::protocol::{Order, Reply, Status};
use crate::stack::{Manifest, host};

pub fn serve(link: Link, ranks: Range<u32>, manifest: Manifest) -> std::io::Result<()> {
    let (starting, started) = std::sync::mpsc::channel::<()>();
    let answer = move || {
        let _ = SigSet::all().thread_block();
        drop(starting);
        while let Order::Report { diagnose } = link.receive() {
            let is_busy = |&rank: &u32| phase::of(rank) != Phase::Idle;
            if let Some(rank) = ranks.clone().find(is_busy).filter(|_| diagnose) {
                last_words::ask_for_backtrace(rank);
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
            if diagnose {
                let causes = load::audit_finding(&manifest).into_iter().chain(load::take_misuse());
                causes.for_each(|what| link.send(&Reply::Found(Finding { rank: None, what })));
            }
            link.send(&Reply::Status(Status {
                phases: ranks.clone().map(|rank| (rank, phase::of(rank))).collect(),
                steps: ranks.clone().map(phase::steps).sum(),
                resident: host::labelled("/proc/self/status", "RssAnon:").unwrap_or(0) << 10,
            }));
        }
    };
    std::thread::Builder::new().name("lifeline".into()).spawn(answer)?;
    // A thread that starts calls mmap, in which it would spin for as long as libucm is patching that.
    let _ = started.recv();
    Ok(())
}
