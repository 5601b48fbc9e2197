//! Runs a command until it ends, or a signal comes.

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};

pub(super) fn block_on(work: impl Future<Output = Result<u8>>) -> Result<u8> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    tokio::task::LocalSet::new().block_on(&runtime, work)
}

/// Runs `work`, or drops it, and with it its jobs, when a signal comes. `Err` is then the exit status.
pub(super) async fn interruptible<T>(work: impl Future<Output = T>) -> Result<Result<T, u8>> {
    let [mut hangup, mut interrupt, mut terminate] =
        [signal(SignalKind::hangup())?, signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
    let number = tokio::select! {
        biased;
        _ = hangup.recv() => libc::SIGHUP,
        _ = interrupt.recv() => libc::SIGINT,
        _ = terminate.recv() => libc::SIGTERM,
        result = work => return Ok(Ok(result)),
    };
    Ok(Err(128 + number as u8))
}

pub(super) fn until_signal(work: impl Future<Output = Result<u8>>) -> Result<u8> {
    block_on(async { interruptible(work).await?.unwrap_or_else(Ok) })
}
