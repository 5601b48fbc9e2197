//! What a library's path tells.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// The folder that holds `library`.
pub fn folder(library: &Path) -> &Path {
    library.parent().unwrap_or(Path::new("/"))
}

/// The prefix in which `library` is installed.
pub fn prefix_of(library: &Path) -> Option<&Path> {
    library.ancestors().find(|it| it.ends_with("lib") || it.ends_with("lib64"))?.parent()
}

pub fn same_file(a: &Path, b: &Path) -> bool {
    identity(a).is_some_and(|it| Some(it) == identity(b))
}

pub(super) fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}
