//! UCX alone. A [`Worker`] borrows its [`Context`] and cannot leave its thread, and an [`Endpoint`] borrows its worker.

mod inbox;
pub(super) mod sys;
mod transfer;

use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::ptr::null_mut;
use std::rc::Rc;

use inbox::Inbox;
pub use transfer::Endpoint;

use super::{Library, printed};
use crate::case::{ThreadMode, Version};
use crate::evidence::{Observation, Step, require};

pub struct Ucp {
    call: sys::Functions,
}

/// The mode that UCX and the monitor mean by `number`.
pub fn thread_mode(number: i32) -> Option<ThreadMode> {
    sys::THREAD_MODES.get(number as usize).copied()
}

impl Ucp {
    /// The worker's calls go through `monitor` where it has them, as those of any other library do.
    pub fn new(library: Library, monitor: Library) -> Step<Self> {
        Ok(Ucp { call: sys::Functions::load(library.behind(monitor))? })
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

    fn check(&self, function: &str, status: sys::Status) -> Step {
        require(status == sys::OK, || {
            // SAFETY: it returns a static string for any number.
            let text = unsafe { CStr::from_ptr((self.call.ucs_status_string)(status)) };
            let text = format!("{} ({status})", text.to_string_lossy());
            Observation::Status { call: function.into(), code: status.into(), text }
        })
    }

    pub fn init(&self) -> Step<Context<'_>> {
        let params =
            sys::Leading::new(sys::PARAM_FIELD_FEATURES, sys::FEATURE_TAG | sys::FEATURE_RMA | sys::FEATURE_AM);
        let (Version(major, minor, _), mut handle) = (self.version(), null_mut());
        // SAFETY: a null configuration means the environment's.
        self.check("ucp_init", unsafe {
            (self.call.ucp_init_version)(major, minor, &params, null_mut(), &mut handle)
        })?;
        Ok(Context { ucp: self, handle })
    }
}

pub struct Context<'u> {
    ucp: &'u Ucp,
    handle: sys::Handle,
}

impl Context<'_> {
    /// Such as `posix` and `rc_mlx5`.
    pub fn transports(&self) -> Vec<String> {
        // SAFETY: the context and the stream are alive.
        let text = printed(|stream| unsafe { (self.ucp.call.ucp_context_print_info)(self.handle, stream) });
        let resources = text.lines().filter(|line| line.contains("resource"));
        resources.filter_map(|line| Some(line.split_whitespace().last()?.split_once('/')?.0.into())).collect()
    }

    pub fn create_worker(&self, mode: ThreadMode) -> Step<Worker<'_>> {
        let number = sys::THREAD_MODES.iter().position(|&it| it == mode).unwrap_or(0);
        let (params, mut handle) = (sys::Leading::new(sys::WORKER_PARAM_FIELD_THREAD_MODE, number as i32), null_mut());
        // SAFETY: the context is alive.
        self.ucp.check("ucp_worker_create", unsafe {
            (self.ucp.call.ucp_worker_create)(self.handle, &params, &mut handle)
        })?;
        Ok(Worker { ucp: self.ucp, context: self, handle, inbox: ManuallyDrop::new(Rc::default()) })
    }

    pub fn destroy(self) {
        // SAFETY: workers borrow `self`, so none is in use.
        unsafe { (self.ucp.call.ucp_cleanup)(self.handle) }
    }
}

pub struct Worker<'c> {
    ucp: &'c Ucp,
    context: &'c Context<'c>,
    handle: sys::Handle,
    /// The handler stays registered, so this is freed only with the library's worker.
    inbox: ManuallyDrop<Rc<Inbox>>,
}

impl Worker<'_> {
    pub fn granted_mode(&self) -> Step<Option<ThreadMode>> {
        let mut attr = sys::Leading::new(sys::WORKER_ATTR_FIELD_THREAD_MODE, -1);
        // SAFETY: the worker is alive, and the one field that is asked for is written.
        self.ucp.check("ucp_worker_query", unsafe { (self.ucp.call.ucp_worker_query)(self.handle, &mut attr) })?;
        Ok(thread_mode(attr.first))
    }

    pub fn address(&self) -> Step<Vec<u8>> {
        let (call, mut address, mut len) = (&self.ucp.call, null_mut(), 0);
        // SAFETY: the address is `len` bytes long, and is copied before its release.
        unsafe {
            self.ucp
                .check("ucp_worker_get_address", (call.ucp_worker_get_address)(self.handle, &mut address, &mut len))?;
            let copy = std::slice::from_raw_parts(address.cast(), len).to_vec();
            (call.ucp_worker_release_address)(self.handle, address);
            Ok(copy)
        }
    }

    /// Gives up the processor when there was nothing to do.
    pub fn progress(&self) {
        // SAFETY: the worker is alive.
        if unsafe { (self.ucp.call.ucp_worker_progress)(self.handle) } == 0 {
            std::thread::yield_now();
        }
    }

    fn wait(&self, function: &str, request: sys::StatusPtr) -> Step {
        if (sys::ERR_LAST as isize..=0).contains(&(request as isize)) {
            return self.ucp.check(function, request as isize as sys::Status);
        }
        // SAFETY: any other value is a request, which is freed once and last.
        unsafe {
            while (self.ucp.call.ucp_request_check_status)(request) == sys::INPROGRESS {
                self.progress();
            }
            let status = (self.ucp.call.ucp_request_check_status)(request);
            (self.ucp.call.ucp_request_free)(request);
            self.ucp.check(function, status)
        }
    }

    /// Fails if an active message has come that no exchange was waiting for.
    pub fn check_inbox(&self) -> Step {
        self.inbox.check()
    }

    pub fn destroy(self) -> Step {
        // SAFETY: endpoints borrow `self`, so none is in use.
        unsafe { (self.ucp.call.ucp_worker_destroy)(self.handle) };
        ManuallyDrop::into_inner(self.inbox).check()
    }
}
