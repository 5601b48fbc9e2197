//! What UCX's callbacks leave for the rank, on whichever thread and at whatever time they come.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_uint};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::sys::{self, Handle};
use crate::evidence::{Breach, Observation};

/// Parts of the warnings that tell of a request, a descriptor or an endpoint that the library never freed.
const LEAKS: [&str; 3] = ["was not returned to mpool", "endpoints were not destroyed", "operations were not flushed"];

/// The ranks of a process all run the same case, so any of them may tell.
static COMPLAINTS: Mutex<Vec<Observation>> = Mutex::new(Vec::new());

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn note(what: Observation) {
    let mut all = lock(&COMPLAINTS);
    if !all.iter().any(|it| it.kind() == what.kind()) {
        all.push(what);
    }
}

/// For a broken promise after which the program can go on.
pub(super) fn complain(call: &str, account: impl Into<String>) {
    note(Observation::Breach(Breach::Promise { call: call.into(), account: account.into() }));
}

pub(super) fn expect<T: PartialEq + std::fmt::Display>(call: &str, what: &str, actual: T, expected: T) {
    if actual != expected {
        complain(call, format!("gave {actual} as {what}, expected {expected}"));
    }
}

/// The first of each kind since this was last called.
pub fn complaints() -> Vec<Observation> {
    std::mem::take(&mut lock(&COMPLAINTS))
}

/// A callback's argument is a number that is looked up here, so that a wrong or late one is a finding and harms nothing.
pub(super) struct Registry<T>(Mutex<BTreeMap<usize, Weak<T>>>);

impl<T> Registry<T> {
    pub const fn new() -> Self {
        Registry(Mutex::new(BTreeMap::new()))
    }

    /// `make` is given the number.
    pub fn enter(&self, make: impl FnOnce(usize) -> T) -> Arc<T> {
        static NEXT: AtomicUsize = AtomicUsize::new(1 << 20);
        let (number, mut all) = (NEXT.fetch_add(1, Relaxed), lock(&self.0));
        while all.first_key_value().is_some_and(|(_, oldest)| oldest.strong_count() == 0) {
            all.pop_first();
        }
        let made = Arc::new(make(number));
        all.insert(number, Arc::downgrade(&made));
        made
    }

    pub fn find(&self, what: &str, number: usize) -> Option<Arc<T>> {
        let found = lock(&self.0).get(&number).and_then(Weak::upgrade);
        if found.is_none() {
            complain(what, "was called when nothing was under way, or without its argument");
        }
        found
    }
}

unsafe extern "C" {
    fn vsnprintf(text: *mut c_char, size: usize, format: *const c_char, arguments: Handle) -> c_int;
}

pub(super) unsafe extern "C" fn on_log(
    _: Handle,
    _: c_uint,
    _: Handle,
    level: c_int,
    _: Handle,
    format: *const c_char,
    arguments: Handle,
) -> c_int {
    // SAFETY: UCX passes a format with its arguments, and starts those anew for the next handler.
    unsafe {
        if level == sys::LOG_LEVEL_WARN && LEAKS.iter().any(|it| CStr::from_ptr(format).to_string_lossy().contains(it))
        {
            let mut text = [0; 256];
            vsnprintf(text.as_mut_ptr(), text.len(), format, arguments);
            note(Observation::Unreleased { warning: CStr::from_ptr(text.as_ptr()).to_string_lossy().into() });
        }
    }
    sys::LOG_FUNC_RC_CONTINUE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_callback_after_its_operation_is_a_finding_and_reaches_nothing() {
        let registry = Registry::new();
        let entry = registry.enter(|number| number);
        let number = *entry;
        assert_eq!((registry.find("it", number), complaints()), (Some(Arc::new(number)), vec![]));
        drop(entry);
        assert_eq!(registry.find("it", number), None);
        assert!(matches!(complaints()[..], [Observation::Breach(Breach::Promise { .. })]));
    }
}
