//! Endpoints, made from a worker's address or through a listener.

use std::net::SocketAddrV4;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use nix::sys::socket::{SockaddrIn, SockaddrLike};

use super::Worker;
use super::callbacks::{Registry, complain, expect, lock};
use super::sys::{self, Callback, EpParams, Leading, Status};
use crate::evidence::Step;
use crate::program::ucp::{self, Word};

/// What a listener's handler or an error handler has been called with.
struct Calls {
    number: usize,
    arguments: Mutex<Vec<(usize, Status)>>,
}

static HANDLERS: Registry<Calls> = Registry::new();

impl Calls {
    fn new() -> Arc<Self> {
        HANDLERS.enter(|number| Calls { number, arguments: Mutex::default() })
    }

    fn first(&self) -> Option<(usize, Status)> {
        lock(&self.arguments).first().copied()
    }
}

extern "C" fn on_error(number: usize, endpoint: usize, status: Status) {
    HANDLERS.find("an error handler", number).inspect(|it| lock(&it.arguments).push((endpoint, status)));
}

extern "C" fn on_connection(request_or_endpoint: usize, number: usize) {
    HANDLERS
        .find("a listener's handler", number)
        .inspect(|it| lock(&it.arguments).push((request_or_endpoint, sys::OK)));
}

pub struct Endpoint<'w> {
    pub(super) worker: &'w Worker<'w>,
    pub(super) handle: sys::Handle,
    errors: Arc<Calls>,
    /// Whether it hears of the other side's close, which may then be the status of its own.
    pub(super) hears_of_close: bool,
}

fn sock_addr(address: &SockaddrIn) -> sys::SockAddr {
    sys::SockAddr { addr: address.as_ptr() as usize, addrlen: address.len() }
}

impl Worker<'_> {
    /// The pointers in `params` are read during the call only.
    fn create_endpoint(&self, mut mask: u64, mut params: EpParams, watched: bool) -> Step<Endpoint<'_>> {
        let (errors, mut handle) = (Calls::new(), null_mut());
        let hears_of_close = watched || mask != sys::EP_PARAM_FIELD_REMOTE_ADDRESS;
        if hears_of_close {
            mask |= sys::EP_PARAM_FIELD_ERR_HANDLER;
            params.err_handler = Callback { cb: on_error as *const () as usize, arg: errors.number };
        }
        if watched {
            (mask, params.err_mode) = (mask | sys::EP_PARAM_FIELD_ERR_HANDLING_MODE, sys::ERR_HANDLING_MODE_PEER);
        }
        // SAFETY: the worker is alive, and the mask names only fields that are set.
        let status = unsafe { (self.ucp.call.ucp_ep_create)(self.handle, &Leading::new(mask, params), &mut handle) };
        self.ucp.check("ucp_ep_create", status)?;
        Ok(Endpoint { worker: self, handle, errors, hears_of_close })
    }

    /// `address` is what [`Worker::address`] gave on some rank.
    pub fn connect(&self, address: &[u8], watched: bool) -> Step<Endpoint<'_>> {
        let params = EpParams { address: address.as_ptr() as usize, ..EpParams::default() };
        self.create_endpoint(sys::EP_PARAM_FIELD_REMOTE_ADDRESS, params, watched)
    }

    /// Takes one connection as `step` says. `meet` is given the port once the listener is up, and again before a listener
    /// that has rejected its client is destroyed.
    pub fn listen(&self, at: SocketAddrV4, step: &ucp::Step, meet: impl Fn(u16)) -> Step<Option<Endpoint<'_>>> {
        let (ucp, address, calls, mut listener) = (self.ucp, SockaddrIn::from(at), Calls::new(), null_mut());
        let handler = Callback { cb: on_connection as *const () as usize, arg: calls.number };
        let accepts = step.has(Word::Accepting);
        let field =
            if accepts { sys::LISTENER_PARAM_FIELD_ACCEPT_HANDLER } else { sys::LISTENER_PARAM_FIELD_CONN_HANDLER };
        let params =
            sys::ListenerParams { sockaddr: sock_addr(&address), accept_handler: handler, conn_handler: handler };
        let mut attr = Leading::new(sys::LISTENER_ATTR_FIELD_SOCKADDR, *address.as_ref());
        // SAFETY: the worker is alive, and the attributes have room for any address.
        unsafe {
            let params = Leading::new(sys::LISTENER_PARAM_FIELD_SOCK_ADDR | field, params);
            ucp.check("ucp_listener_create", (ucp.call.ucp_listener_create)(self.handle, &params, &mut listener))?;
            ucp.check("ucp_listener_query", (ucp.call.ucp_listener_query)(listener, &mut attr))?;
        }
        let port = u16::from_be(attr.first.sin_port);
        meet(port);
        let (given, _) = self.wait_for(None, || calls.first())?;
        let endpoint = if step.has(Word::Rejected) {
            // SAFETY: the request is the listener's, and is answered once.
            ucp.check("ucp_listener_reject", unsafe { (ucp.call.ucp_listener_reject)(listener, given) })?;
            meet(port);
            None
        } else if accepts {
            Some(Endpoint { worker: self, handle: given as sys::Handle, errors: Calls::new(), hears_of_close: true })
        } else {
            let params = EpParams { conn_request: given, ..EpParams::default() };
            Some(self.create_endpoint(sys::EP_PARAM_FIELD_CONN_REQUEST, params, step.has(Word::Watched))?)
        };
        // SAFETY: it is destroyed once.
        unsafe { (ucp.call.ucp_listener_destroy)(listener) };
        expect("a listener", "the number of connections", lock(&calls.arguments).len(), 1);
        Ok(endpoint)
    }

    /// The other end of [`Worker::listen`]. It waits only where it is to be rejected.
    pub fn dial(&self, to: SocketAddrV4, step: &ucp::Step) -> Step<Option<Endpoint<'_>>> {
        let address = SockaddrIn::from(to);
        let params = EpParams {
            flags: sys::EP_PARAMS_FLAGS_CLIENT_SERVER,
            sockaddr: sock_addr(&address),
            ..EpParams::default()
        };
        let mask = sys::EP_PARAM_FIELD_FLAGS | sys::EP_PARAM_FIELD_SOCK_ADDR;
        let endpoint = self.create_endpoint(mask, params, step.has(Word::Watched))?;
        if !step.has(Word::Rejected) {
            return Ok(Some(endpoint));
        }
        let status = endpoint.notice()?;
        expect(
            "the error handler of a rejected client",
            "the status",
            self.ucp.name_of(status),
            self.ucp.name_of(sys::ERR_REJECTED),
        );
        endpoint.close().map(|()| None)
    }
}

impl Endpoint<'_> {
    /// Waits for its error handler.
    pub fn notice(&self) -> Step<Status> {
        let (endpoint, status) = self.worker.wait_for(None, || self.errors.first())?;
        if endpoint != self.handle as usize || status >= sys::OK {
            complain("an error handler", "was given another endpoint, or no error");
        }
        Ok(status)
    }

    /// Its error handler may have been called once if the other side is gone, and else not at all.
    pub fn check_errors(&self, may_have_failed: bool) {
        match lock(&self.errors.arguments)[..] {
            [] => {}
            [_] if may_have_failed => {}
            [(_, status)] => complain(
                "an error handler",
                format!("was told of {} on a sound connection", self.worker.ucp.name_of(status)),
            ),
            _ => complain("an error handler", "was called twice for one endpoint"),
        }
    }
}
