//! The configuration of a library and of a context.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use super::{Lib, Ucc, exclusively, sys};
use crate::backend::printed;
use crate::case::{ThreadMode, Version};
use crate::evidence::Step;

pub struct LibConfig<'u> {
    ucc: &'u Ucc,
    pub(super) handle: sys::Handle,
}

impl<'u> LibConfig<'u> {
    /// Reads the variables `UCC_*`, and over them `<prefix>_UCC_*`.
    pub fn read(ucc: &'u Ucc, prefix: Option<&CStr>) -> Step<Self> {
        let (mut handle, _lock) = (null_mut(), exclusively());
        // SAFETY: the prefix is null or a C string, and no file is named.
        let status =
            unsafe { (ucc.call.ucc_lib_config_read)(prefix.map_or(null(), CStr::as_ptr), null(), &mut handle) };
        ucc.check("ucc_lib_config_read", status).map(|()| LibConfig { ucc, handle })
    }

    pub fn modify(&mut self, name: &CStr, value: &CStr) -> Step {
        // SAFETY: the configuration is alive, and both are C strings.
        let status = unsafe { (self.ucc.call.ucc_lib_config_modify)(self.handle, name.as_ptr(), value.as_ptr()) };
        self.ucc.check("ucc_lib_config_modify", status)
    }

    pub fn print(&self) -> String {
        // SAFETY: the configuration and the stream are alive.
        printed(|stream| unsafe {
            (self.ucc.call.ucc_lib_config_print)(self.handle, stream, c"".as_ptr(), sys::CONFIG_PRINT_CONFIG)
        })
    }
}

impl Drop for LibConfig<'_> {
    fn drop(&mut self) {
        // SAFETY: this is its only owner, and a library keeps no reference to it.
        unsafe { (self.ucc.call.ucc_lib_config_release)(self.handle) }
    }
}

pub struct ContextConfig<'l> {
    pub(super) lib: &'l Lib<'l>,
    pub(super) handle: sys::Handle,
}

impl<'l> ContextConfig<'l> {
    pub fn read(lib: &'l Lib) -> Step<Self> {
        let (mut handle, _lock) = (null_mut(), exclusively());
        // SAFETY: the library is alive, and no file is named.
        let status = unsafe { (lib.ucc.call.ucc_context_config_read)(lib.handle, null(), &mut handle) };
        lib.ucc.check("ucc_context_config_read", status).map(|()| ContextConfig { lib, handle })
    }

    /// `component` is such as `tl/ucp`, or `None` for the core.
    pub fn modify(&mut self, component: Option<&CStr>, name: &CStr, value: &CStr) -> Step {
        let (ucc, component) = (self.lib.ucc, component.map_or(null(), CStr::as_ptr));
        // SAFETY: the configuration is alive, and the rest are C strings or an allowed null.
        let status =
            unsafe { (ucc.call.ucc_context_config_modify)(self.handle, component, name.as_ptr(), value.as_ptr()) };
        ucc.check("ucc_context_config_modify", status)
    }

    pub fn print(&self) -> String {
        let print = self.lib.ucc.call.ucc_context_config_print;
        // SAFETY: the configuration and the stream are alive.
        printed(|stream| unsafe { print(self.handle, stream, c"".as_ptr(), sys::CONFIG_PRINT_CONFIG) })
    }
}

impl Drop for ContextConfig<'_> {
    fn drop(&mut self) {
        // SAFETY: this is its only owner, and a context keeps no reference to it.
        unsafe { (self.lib.ucc.call.ucc_context_config_release)(self.handle) }
    }
}

impl Ucc {
    pub fn init(&self, mode: ThreadMode) -> Step<Lib<'_>> {
        self.init_with(&LibConfig::read(self, None)?, mode)
    }

    pub fn init_with(&self, config: &LibConfig, mode: ThreadMode) -> Step<Lib<'_>> {
        let thread_mode = sys::number(&sys::THREAD_MODES, mode);
        let params = sys::LibParams { mask: sys::LIB_PARAM_FIELD_THREAD_MODE, thread_mode, ..<_>::default() };
        let (Version(major, minor, _), mut handle, _lock) = (self.version(), null_mut(), exclusively());
        // SAFETY: the configuration is alive, and the parameters are read during the call only.
        self.check("ucc_init", unsafe {
            (self.call.ucc_init_version)(major, minor, &params, config.handle, &mut handle)
        })?;
        Ok(Lib { ucc: self, handle, mode })
    }
}
