//! The few settings that collcheck makes for its jobs. Each yields to the user's own.

use std::env;
use std::ffi::OsString;

use super::audit::Mapped;
use super::{Library, prefix_of};
use crate::case::Settings;
use crate::product::{self, Installation, Product};

/// The user's variables that configure the libraries.
pub fn of_user() -> Settings {
    let prefixes = || product::ALL.iter().flat_map(|it| it.variable_prefixes);
    let variables =
        env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    variables.filter(|(name, _)| prefixes().any(|prefix| name.starts_with(prefix))).collect()
}

/// Without `library`, only those that do not depend on where it is.
pub fn of_collcheck(product: &Product, library: Option<&Library>, one_host: bool) -> Settings {
    let (prefix, staged) = (library.and_then(|it| prefix_of(&it.path)), library.is_some_and(|it| it.staged));
    let wanted = (product.settings)(&Installation { prefix, staged, one_host }).into_iter();
    wanted.filter(|(name, _)| env::var_os(name).is_none()).map(|(name, value)| (name.into(), value)).collect()
}

pub fn across_nodes(product: &Product) -> Settings {
    let wanted = product.across_nodes.iter().filter(|(name, _)| env::var_os(name).is_none());
    wanted.map(|&(name, value)| (name.into(), value.into())).collect()
}

/// glibc's heap checks, which live in a library of their own since 2.34. A user's own preload may be an allocator.
///
/// A launcher must never get them. `fork` does not release that library's lock, so the child of a launcher with threads
/// can wait for it for ever.
pub fn heap_checks() -> Vec<(&'static str, OsString)> {
    let library = Mapped::of_this_process().beside("libc", "libc_malloc_debug.so.0");
    let mut variables = vec![("MALLOC_CHECK_", "3".into())];
    variables.extend(library.map(|it| ("LD_PRELOAD", it.into())));
    variables.retain(|(name, _)| env::var_os(name).is_none());
    variables
}
