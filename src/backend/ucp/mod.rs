//! UCX alone. A [`Worker`] borrows its [`Context`] and cannot leave its thread, and an [`Endpoint`] borrows its worker.

mod active;
mod call;
mod callbacks;
mod datatypes;
mod endpoint;
mod memory;
mod operations;
mod request;
pub(super) mod sys;
mod timing;
mod worker;

use std::ffi::CStr;
use std::ptr::null_mut;

pub use callbacks::complaints;
pub use endpoint::Endpoint;
pub use memory::{Key, Mapped};
pub use request::Request;
pub use timing::Repeater;
pub use worker::Worker;

use super::{Library, printed};
use crate::case::{ThreadMode, Version};
use crate::evidence::{Observation, Step, require};

#[derive(Clone, Copy)]
pub struct Ucp {
    call: &'static sys::Functions,
}

/// The mode that UCX and the monitor mean by `number`.
pub fn thread_mode(number: i32) -> Option<ThreadMode> {
    sys::THREAD_MODES.get(number as usize).copied()
}

impl Ucp {
    /// The worker's calls go through `monitor` where it has them, as those of any other library do.
    pub fn new(library: Library, monitor: Library) -> Step<Self> {
        let call = Box::leak(Box::new(sys::Functions::load(library.behind(monitor))?));
        // SAFETY: the handler has the type that UCX calls, and no other thread is in the library yet.
        unsafe { (call.ucs_log_push_handler)(callbacks::on_log) };
        Ok(Ucp { call })
    }

    pub fn version(&self) -> Version {
        let Version(mut major, mut minor, mut patch) = Version(0, 0, 0);
        // SAFETY: it writes three integers.
        unsafe { (self.call.ucp_get_version)(&mut major, &mut minor, &mut patch) };
        Version(major, minor, patch)
    }

    pub fn is_multithreaded(&self) -> bool {
        let mut attr = sys::Leading::new(sys::LIB_ATTR_FIELD_MAX_THREAD_LEVEL, -1);
        // SAFETY: it writes the one field that is asked for.
        unsafe { (self.call.ucp_lib_query)(&mut attr) };
        thread_mode(attr.first) == Some(ThreadMode::Multiple)
    }

    fn name_of(&self, status: sys::Status) -> String {
        // SAFETY: it returns a static string for any number.
        let text = unsafe { CStr::from_ptr((self.call.ucs_status_string)(status)) };
        format!("{} ({status})", text.to_string_lossy())
    }

    fn check(&self, function: &str, status: sys::Status) -> Step {
        require(status == sys::OK, || Observation::Status {
            call: function.into(),
            code: status.into(),
            text: self.name_of(status),
        })
    }

    /// `features` are named as after `UCP_FEATURE_`.
    pub fn init(&self, features: &[&str]) -> Step<Context<'_>> {
        let bits = (0..).zip(sys::FEATURES).filter(|(_, name)| features.contains(name)).map(|(bit, _)| 1 << bit);
        let params = sys::Leading::new(sys::PARAM_FIELD_FEATURES, bits.sum());
        let (Version(major, minor, _), mut handle) = (self.version(), null_mut());
        let mut attr = sys::Leading::new(sys::ATTR_FIELD_REQUEST_SIZE, 0);
        // SAFETY: a null configuration means the environment's, and the query writes the one field that is asked for.
        unsafe {
            self.check("ucp_init", (self.call.ucp_init_version)(major, minor, &params, null_mut(), &mut handle))?;
            self.check("ucp_context_query", (self.call.ucp_context_query)(handle, &mut attr))?;
        }
        Ok(Context { ucp: self, handle, request_size: attr.first })
    }
}

pub struct Context<'u> {
    ucp: &'u Ucp,
    handle: sys::Handle,
    /// The bytes that UCX needs in front of a request of the caller's.
    request_size: usize,
}

impl Context<'_> {
    /// Such as `posix` and `rc_mlx5`.
    pub fn transports(&self) -> Vec<String> {
        // SAFETY: the context and the stream are alive.
        let text = printed(|stream| unsafe { (self.ucp.call.ucp_context_print_info)(self.handle, stream) });
        let resources = text.lines().filter(|line| line.contains("resource"));
        resources.filter_map(|line| Some(line.split_whitespace().last()?.split_once('/')?.0.into())).collect()
    }

    pub fn destroy(self) {
        // SAFETY: workers and mappings borrow `self`, so none is in use.
        unsafe { (self.ucp.call.ucp_cleanup)(self.handle) }
    }
}
