//! A worker's connection to the supervisor. A worker whose supervisor is gone ends at once.

use std::env;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{MsgFlags, SockaddrStorage, getsockname, recv};

use crate::backend::OutOfBand;
use crate::protocol::{
    ADDRESS_VARIABLE, Channel, Hello, Inbox, MAX_FRAME, Order, Reply, SECRET_VARIABLE, frame, socket_in,
};

/// A rank that waits yields this often before it sleeps, since waking up costs more than a short wait.
const YIELDS_BEFORE_SLEEP: u32 = 100;

const PROGRESS_BETWEEN_LOOKS: u32 = 1000;

pub struct Link {
    socket: File,
    /// Held while a frame is written.
    sending: Mutex<()>,
    received: Mutex<Inbox>,
    idle: AtomicU32,
}

// SAFETY: this matches glibc's declaration.
unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

fn end_process() -> ! {
    // SAFETY: it runs none of the library's exit handlers, which may hang.
    unsafe { libc::_exit(1) }
}

impl Link {
    pub fn connect(process: u32, channel: Channel) -> Result<Self> {
        let address = env::var(ADDRESS_VARIABLE).context("only collcheck itself starts workers")?;
        let socket = match address.strip_prefix('@') {
            Some(name) => {
                SocketAddr::from_abstract_name(name).and_then(|it| UnixStream::connect_addr(&it)).map(OwnedFd::from)
            }
            None if address.starts_with('/') => {
                File::open(&address).and_then(|folder| UnixStream::connect(socket_in(&folder))).map(OwnedFd::from)
            }
            None => TcpStream::connect(&address).and_then(|it| it.set_nodelay(true).map(|()| it.into())),
        };
        let socket = File::from(socket.with_context(|| format!("cannot reach the supervisor at {address}"))?);
        (&socket).write_all(&frame(&Hello {
            secret: env::var(SECRET_VARIABLE).unwrap_or_default(),
            process,
            channel,
        }))?;
        Ok(Link {
            socket,
            sending: Mutex::default(),
            received: Mutex::new(Inbox::new(MAX_FRAME)),
            idle: AtomicU32::new(0),
        })
    }

    /// Sends all that this process prints straight to the supervisor, whatever launcher stands between.
    pub fn become_output(self) -> Result<()> {
        nix::unistd::dup2_stdout(&self.socket)?;
        nix::unistd::dup2_stderr(&self.socket)?;
        // UCX logs through C's stdout, which would keep lines from their case and lose them in a crash.
        // SAFETY: the stream is glibc's own and has not been used, and glibc supplies the buffer.
        unsafe { libc::setvbuf(stdout, std::ptr::null_mut(), libc::_IOLBF, 0) };
        Ok(())
    }

    /// This end's, where the supervisor is reached over the network.
    pub fn own_address(&self) -> Option<Ipv4Addr> {
        getsockname::<SockaddrStorage>(self.socket.as_raw_fd()).ok()?.as_sockaddr_in().map(|it| it.ip())
    }

    pub fn try_send(&self, reply: &Reply) -> std::io::Result<()> {
        self.idle.store(0, Relaxed);
        let _turn = self.sending.lock();
        (&self.socket).write_all(&frame(reply))
    }

    pub fn send(&self, reply: &Reply) {
        if self.try_send(reply).is_err() {
            end_process();
        }
    }

    fn try_receive(&self) -> Option<Order> {
        let (mut received, mut chunk) = (self.received.lock().unwrap_or_else(PoisonError::into_inner), [0; 2048]);
        loop {
            if let Some(order) = received.take().unwrap_or_else(|_| end_process()) {
                return Some(order);
            }
            match recv(self.socket.as_raw_fd(), &mut chunk, MsgFlags::MSG_DONTWAIT).map_err(std::io::Error::from) {
                Ok(length @ 1..) => received.bytes.extend_from_slice(&chunk[..length]),
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => return None,
                _ => end_process(),
            }
        }
    }

    fn sleep(&self, timeout: PollTimeout) {
        let _ = poll(&mut [PollFd::new(self.socket.as_fd(), PollFlags::POLLIN)], timeout);
    }

    /// The next order, or else a short pause.
    fn receive_or_pause(&self) -> Option<Order> {
        let order = self.try_receive();
        match self.idle.swap(self.idle.load(Relaxed).saturating_add(1), Relaxed) {
            _ if order.is_some() => {}
            0..YIELDS_BEFORE_SLEEP => std::thread::yield_now(),
            _ => self.sleep(1u8.into()),
        }
        order
    }

    /// Waits for the next order without running the library.
    pub fn receive(&self) -> Order {
        loop {
            match self.try_receive() {
                Some(order) => return order,
                None => self.sleep(PollTimeout::NONE),
            }
        }
    }

    /// Waits for the next order. Other ranks may still need this one's library to run, so it calls `progress`.
    pub fn receive_while(&self, progress: &dyn Fn()) -> Order {
        loop {
            match self.receive_or_pause() {
                Some(order) => return order,
                None => progress(),
            }
        }
    }

    /// Makes the next wait a sleeping one, for a rank that has no part in the case.
    pub fn expect_long_wait(&self) {
        self.idle.store(YIELDS_BEFORE_SLEEP, Relaxed);
    }

    pub fn gather(&self, members: &[u32], data: &[u8], progress: &dyn Fn()) -> Vec<Vec<u8>> {
        if members.len() == 1 {
            return vec![data.to_vec()];
        }
        self.post(members, data);
        match self.receive_while(progress) {
            Order::Gathered(parts) => parts,
            _ => end_process(),
        }
    }

    /// For a rank whose library serves a peer that is being timed.
    pub fn meet_without_sleep(&self, members: &[u32], progress: &dyn Fn()) {
        self.post(members, &[]);
        while self.try_receive().is_none() {
            (0..PROGRESS_BETWEEN_LOOKS).for_each(|_| progress());
        }
    }

    pub fn ticket(&self, progress: &dyn Fn()) -> u64 {
        self.send(&Reply::Ticket);
        match self.receive_while(progress) {
            Order::Ticket(number) => number,
            _ => end_process(),
        }
    }
}

impl AsFd for Link {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl OutOfBand for Link {
    fn post(&self, members: &[u32], data: &[u8]) {
        self.send(&Reply::Gather { members: members.to_vec(), data: data.to_vec() });
    }

    fn poll(&self) -> Option<Vec<Vec<u8>>> {
        match self.receive_or_pause()? {
            Order::Gathered(parts) => Some(parts),
            _ => end_process(),
        }
    }
}
