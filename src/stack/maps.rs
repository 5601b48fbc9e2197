//! Reads `/proc/PID/maps`, as bytes, since a path need not be UTF-8.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub struct Mapping<'m> {
    pub file: &'m Path,
    pub is_executable: bool,
    pub is_shared: bool,
}

/// The mappings that have a file behind them.
pub fn mappings(maps: &[u8]) -> impl Iterator<Item = Mapping<'_>> {
    maps.split(|&byte| byte == b'\n').filter_map(|line| {
        let permissions = line.split(|&byte| byte == b' ').nth(1)?;
        Some(Mapping {
            file: Path::new(OsStr::from_bytes(&line[line.iter().position(|&byte| byte == b'/')?..])),
            is_executable: permissions.contains(&b'x'),
            is_shared: permissions.contains(&b's'),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_keeps_its_bytes_and_spaces() {
        let maps =
            b"1-2 r-xp 0 0:0 7   /caf\xe9 2/libucp.so.0\n2-3 rw-p 0 0:0 0   [heap]\n3-4 rw-s 0 0:0 8   /dev/shm/x\n";
        let read =
            Vec::from_iter(mappings(maps).map(|it| (it.file.as_os_str().as_bytes(), it.is_executable, it.is_shared)));
        assert_eq!(read, [(&b"/caf\xe9 2/libucp.so.0"[..], true, false), (b"/dev/shm/x", false, true)]);
    }
}
