//! What the unit tests share, and the property tests of the parsers that belong to no larger module.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::case::{Field, Version, parse_size};
use crate::evidence::Phase;
use crate::protocol::Status;
use crate::stack::audit::Mapped;
use crate::stack::elf::{Elf, ucx_built_with};

/// The same inputs in every run. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` turn the tests into a fuzzing run.
pub fn seeded(cases: u32) -> Config {
    let usual = Config { failure_persistence: None, ..Config::default() };
    let is_fuzzing = std::env::var_os("PROPTEST_CASES").is_some();
    let config = if is_fuzzing { usual } else { Config { cases, rng_seed: RngSeed::Fixed(1), ..usual } };
    // Legal cases are rare among random keys, but a generator that finds none has to fail.
    let rejects = config.cases.saturating_mul(1000);
    Config { max_global_rejects: rejects, max_local_rejects: rejects, ..config }
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

/// `original` with a few bytes overwritten, and perhaps cut short.
pub fn damaged(original: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let length = original.len();
    let changes = prop::collection::vec((prop_oneof![0..length.min(1024), 0..length], any::<u8>()), 0..6);
    (changes, prop_oneof![3 => Just(length), 1 => 0..length]).prop_map(move |(changes, end)| {
        let mut bytes = original.clone();
        changes.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        bytes.truncate(end);
        bytes
    })
}

static LIBRARY: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("plugin.so");
    let mut compiler = std::process::Command::new("cc");
    assert!(
        compiler
            .args(["-shared", "-fPIC", "-O1", "-o"])
            .arg(&output)
            .arg(fixture("faulty/old_tl_ucp.c"))
            .status()
            .unwrap()
            .success()
    );
    std::fs::read(output).unwrap()
});

#[test]
fn sizes_read_as_people_write_them() {
    assert_eq!(
        ["1023", "16Ki", "16 KiB", "2Gi+1", "2gi - 1", "1.5Ki"].map(|it| parse_size(it).unwrap()),
        [1023, 16384, 16384, (1 << 31) + 1, (1 << 31) - 1, 1536]
    );
    assert!(["", "-1", "1.5", "0-1", "ten", "99999999999999999999", "15Ei"].iter().all(|it| parse_size(it).is_err()));
}

#[test]
fn memory_that_grows_is_progress_only_while_a_rank_fills_its_buffers() {
    let at = |phase, steps, resident| Status { phases: vec![(0, phase)], steps, resident };
    let later = [at(Phase::Fill, 1, 11), at(Phase::Fill, 1, 10), at(Phase::Wait, 1, 11), at(Phase::Wait, 2, 10)];
    assert_eq!(later.map(|it| it.has_moved_on_from(&at(Phase::Fill, 1, 10))), [true, false, false, true]);
}

#[test]
fn versions_are_found_in_banners() {
    assert_eq!(Version::within("Open MPI v5.0.11rc1, package: x"), Some(Version(5, 0, 11)));
    assert_eq!(Version::within("MPICH Version:\t4.2\nMPICH ABI: 16:0:4"), Some(Version(4, 2, 0)));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_ucx_that_a_plugin_was_built_with_is_decoded() {
    assert_eq!(ucx_built_with(&LIBRARY), Some(Version(1, 15, 0)));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn sizes_round_trip_and_never_panic(size in 0..i64::MAX as u64, text in "[0-9KMGiBe+. -]{0,24}|\\PC{0,8}") {
        prop_assert_eq!(parse_size(&size.to_string()), Ok(size));
        prop_assert!(parse_size(&text).map_or(true, |size| size <= i64::MAX as u64));
    }

    #[test]
    fn versions_round_trip(major: u32, minor: u32, patch: u32) {
        let version = Version(major, minor, patch);
        prop_assert_eq!(Version::read(&version.to_string()), Ok(version));
    }




    #[test]
    fn a_damaged_library_causes_no_panic_and_a_whole_one_is_read(bytes in damaged(LIBRARY.clone())) {
        let (read, _) = (Elf::parse(&bytes, Path::new("/")), ucx_built_with(&bytes));
        if bytes == *LIBRARY {
            prop_assert!(read.is_ok_and(|it| it.imports.contains("ucp_init_version") && it.exports.contains("create_context")));
        } else if !bytes.starts_with(b"\x7fELF") {
            prop_assert!(read.is_err());
        }
    }

    #[test]
    fn noise_in_a_memory_map_hides_no_library(before: Vec<u8>, after: Vec<u8>, environ: Vec<u8>) {
        let maps = [&before[..], b"\n1-2 r-xp 0 0:0 7 /a b/libucp.so.0\n", &after].concat();
        prop_assert!(Mapped::parse(&maps, &environ).copies("libucp") == [Path::new("/a b/libucp.so.0")]);
    }
}
