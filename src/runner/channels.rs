//! The supervisor's end of the connections to one job.

use std::fs::File;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, UnixListener};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::cluster::Venue;
use super::leftovers::Scratch;
use super::output::{Outputs, Source};
use crate::protocol::{Channel, Hello, Inbox, MAX_FRAME, Reply, socket_in};

/// A stranger gets this long, and this many bytes, to show the secret.
const HELLO_TIME: Duration = Duration::from_secs(30);
const HELLO_BYTES: usize = 4096;
/// A worker that takes nothing for this long is found out as hanging.
const WRITE_TIME: Duration = Duration::from_secs(5);

pub struct Writer(Box<dyn AsyncWrite + Unpin>);

impl Writer {
    /// A failure shows on the reading side.
    pub async fn send(&mut self, frame: &[u8]) {
        let _ = timeout(WRITE_TIME, self.0.write_all(frame)).await;
    }
}

pub enum Incoming {
    Opened(Hello, Writer),
    /// From a rank, or from the lifeline of the process with this number.
    Reply(u32, Reply),
    /// The connection of a rank, or else the process's lifeline, has ended.
    Closed {
        process: u32,
        rank: Option<u32>,
    },
    /// The parent of this process's wrapper has ended.
    WrapperClosed(u32),
}

/// Dropping it closes every connection, which ends the workers wherever they are.
pub struct Channels {
    pub address: String,
    pub secret: String,
    pub incoming: UnboundedReceiver<Incoming>,
    pub outputs: Outputs,
    pub tasks: JoinSet<()>,
    _folder: Option<Scratch>,
}

#[derive(Clone)]
struct Desk {
    secret: String,
    events: UnboundedSender<Incoming>,
    outputs: Outputs,
}

fn random_text() -> Result<String> {
    Ok(format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?))
}

impl Channels {
    /// Only for a cluster does it listen where another machine could reach it.
    pub async fn open(venue: Venue<'_>, outputs: Outputs) -> Result<Self> {
        let (events, incoming) = unbounded_channel();
        let desk = Desk { secret: random_text()?, events, outputs };
        let (secret, outputs, mut tasks) = (desk.secret.clone(), desk.outputs.clone(), JoinSet::new());
        // An abstract socket belongs to one network namespace.
        let folder = matches!(venue, Venue::MadeNodes).then(|| Scratch::within(&std::env::temp_dir())).transpose()?;
        let address = if let Some(interface) = venue.cluster().map(|it| it.interface) {
            let listener =
                TcpListener::bind((interface, 0)).await.with_context(|| format!("cannot listen on {interface}"))?;
            let address = listener.local_addr()?.to_string();
            tasks.spawn_local(desk.serve(async move || {
                listener.accept().await.and_then(|(it, _)| it.set_nodelay(true).map(|()| it.into_split()))
            }));
            address
        } else {
            let name = format!("collcheck-{}", random_text()?);
            let (listener, address) = match folder.as_ref().map(Scratch::path) {
                Some(path) => (UnixListener::bind(socket_in(&File::open(path)?)), path.display().to_string()),
                None => (UnixListener::bind(format!("\0{name}")), format!("@{name}")),
            };
            let listener = listener.context("cannot open a socket for the workers")?;
            tasks.spawn_local(desk.serve(async move || listener.accept().await.map(|(it, _)| it.into_split())));
            address
        };
        Ok(Channels { address, secret, incoming, outputs, tasks, _folder: folder })
    }
}

impl Desk {
    async fn serve<R, W>(self, accept: impl AsyncFn() -> std::io::Result<(R, W)>)
    where
        R: AsyncRead + Unpin + 'static,
        W: AsyncWrite + Unpin + 'static,
    {
        let mut connections = JoinSet::new();
        loop {
            match accept().await {
                Ok((reader, writer)) => {
                    drop(connections.spawn_local(self.clone().attend(reader, Writer(Box::new(writer)))))
                }
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    }

    async fn attend(self, mut reader: impl AsyncRead + Unpin, writer: Writer) {
        let mut inbox = Inbox::new(HELLO_BYTES);
        let hello = timeout(HELLO_TIME, next::<Hello>(&mut reader, &mut inbox)).await.ok().flatten();
        let Some(hello) = hello.filter(|hello| hello.secret == self.secret) else { return };
        let process = hello.process;
        let (sender, closed) = match hello.channel {
            Channel::Output => return self.outputs.collect(Source::Worker(process), reader, inbox.bytes.into()).await,
            Channel::Backtraces => {
                return self.outputs.collect(Source::Backtraces(process), reader, inbox.bytes.into()).await;
            }
            Channel::WrapperOutput => {
                return self.outputs.collect(Source::Wrapper(process), reader, inbox.bytes.into()).await;
            }
            Channel::Wrapper => (process, Incoming::WrapperClosed(process)),
            Channel::Lifeline { .. } => (process, Incoming::Closed { process, rank: None }),
            Channel::Rank(rank) => (rank, Incoming::Closed { process, rank: Some(rank) }),
        };
        let _ = self.events.send(Incoming::Opened(hello, writer));
        inbox.codec.set_max_frame_length(MAX_FRAME);
        while let Some(reply) = next(&mut reader, &mut inbox).await {
            let _ = self.events.send(Incoming::Reply(sender, reply));
        }
        let _ = self.events.send(closed);
    }
}

async fn next<T: serde::de::DeserializeOwned>(reader: &mut (impl AsyncRead + Unpin), inbox: &mut Inbox) -> Option<T> {
    loop {
        if let Some(message) = inbox.take().ok()? {
            return Some(message);
        }
        inbox.bytes.reserve(1024);
        reader.read_buf(&mut inbox.bytes).await.ok().filter(|&length| length > 0)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::frame;
    use crate::runner::{Cluster, Launcher};

    #[tokio::test]
    async fn only_a_worker_with_the_secret_is_admitted() {
        let test = async {
            let (launcher, interface) = (Launcher::Mpiexec, [127, 0, 0, 1].into());
            let cluster = Cluster { hosts: vec![], named: vec![], size: 1, launcher, interface };
            let mut channels = Channels::open(Venue::Cluster(&cluster), Outputs::default()).await.unwrap();
            let mut kept = Vec::new();
            for (process, secret) in [(1, "guess".to_owned()), (2, channels.secret.clone())] {
                let mut stream = tokio::net::TcpStream::connect(&channels.address).await.unwrap();
                stream.write_all(&frame(&Hello { secret, process, channel: Channel::Rank(0) })).await.unwrap();
                kept.push(stream);
            }
            assert_eq!(kept[0].read(&mut [0]).await.unwrap(), 0, "the stranger is shown out");
            assert!(matches!(channels.incoming.recv().await, Some(Incoming::Opened(Hello { process: 2, .. }, _))));
        };
        tokio::task::LocalSet::new().run_until(test).await;
    }
}
