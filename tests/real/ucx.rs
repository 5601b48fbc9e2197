//! Programs of UCX alone: what they catch, and the tools that work on them.

use crate::harness::*;
use crate::reproducers::{Ending, execute, execute_with};

fn program(steps: &str) -> String {
    format!("test_ucp_program.mine/ranks=2/transport=posix/steps={steps}")
}

fn c_program(release: &str, case: &str) -> tempfile::NamedTempFile {
    let source = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&source, &finish(&mut on(release, &["repro", "--timeout=3", case])).expect(0, &[]).text).unwrap();
    source
}

/// A folder with a faulty libucp in front of the oldest real one, which loads fastest.
fn faulty_ucx() -> tempfile::TempDir {
    let (folder, prefix) = (tempfile::tempdir().unwrap(), stack("ucx-1.12.1"));
    let (behind, source) = (folder.path().join("behind.so"), in_project("fixtures/faulty/ucp.c"));
    // The monitor calls whatever is named libucp.so.0, so the wrapper has that name, and needs the real one by its path.
    compile(&source, &behind, &prefix, &["-shared", "-fPIC"]);
    let flags = ["-shared", "-fPIC", "-Wl,-soname,libucp.so.0", behind.to_str().unwrap()];
    compile(&source, &folder.path().join("libucp.so.0"), &prefix, &flags);
    std::fs::remove_file(&behind).unwrap();
    for (real, link) in [("ucp", "behind.so"), ("ucm", "libucm.so.0"), ("ucs", "libucs.so.0"), ("uct", "libuct.so.0")] {
        std::os::unix::fs::symlink(format!("{prefix}/lib/lib{real}.so.0"), folder.path().join(link)).unwrap();
    }
    folder
}

#[test]
fn a_broken_promise_of_ucx_is_caught() {
    let faulty = faulty_ucx();
    let faults = [
        ("sent_twice", "send.recv", "contract", "found a message of 1 bytes when all had been received"),
        ("other_tag", "recv_anytag.meet.send", "contract", "as the tag"),
        ("early_completion", "send_count300000.meet.recv", "wrong_result", "wrong result on rank 1"),
        ("callback_without_request", "send_callback.recv", "contract", "though it had returned no request"),
        ("not_synchronous", "ssend.meet.recv", "contract", "before its other end had been started"),
        ("no_callback", "recv_callback.meet.send", "contract", "did not call the callback"),
        ("overrun", "send_count9.recv_truncated", "contract", "past the end of its destination"),
        ("wrong_header", "amsend_count8_header8.amrecv", "contract", "was given a wrong header"),
        ("short_put", "put_count9", "wrong_result", "wrong result on rank 1"),
        ("always_wide", "add", "contract", "in the counter"),
        ("lost_update", "xor_n9_contended", "contract", "the bit that only this rank changes"),
        ("lost_request", "worker.recv_cancelled", "leak", "was not returned to mpool ucp_requests"),
    ];
    let command = |fault: &str, steps: &[&str]| {
        let mut command = collcheck(&["--timeout=3", "--ucx"]);
        command.arg(faulty.path()).env("FAULT", fault);
        command.args(steps.iter().map(|it| format!("--case={}", program(it))));
        command
    };
    run(&mut command("none", &faults.map(|it| it.1))).finished.expect(0, &["12 passed"]);
    for (fault, steps, kind, phrase) in faults {
        run(&mut command(fault, &[steps])).expect_one(kind, &[phrase]);
        if cfg!(feature = "slow") {
            let source = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
            let mut writing = collcheck(&["repro", "--timeout=3", &program(steps), "--ucx"]);
            std::fs::write(&source, finish(writing.arg(faulty.path()).env("FAULT", fault)).text).unwrap();
            let with = |fault| {
                execute_with(source.path(), &["fixtures/faulty/ucp.c"], "ucx-1.12.1", &format!("FAULT={fault}"))
            };
            assert!(with(fault).shows_a_defect() && with("none") == Ending::Passed, "{fault}");
        }
    }
    let leaking = "recv_cancelled";
    run(&mut command("lost_request", &["put", "send.recv_probed", "get", leaking, "add"]))
        .expect_one("leak", &["test_stack.ucp_teardown", &format!("ranks, after {}", program(leaking))]);
}

#[test]
fn a_defect_is_shrunk_to_a_program_that_fails_in_c_only_where_it_is_there() {
    // A message to oneself has arrived when its send returns, so no step depends on timing.
    let large = program("worker.connect.put_count9000.send_count50_iov_n3.amsend.recv_n3_own_info_probed.amrecv_kept")
        .replace("2/transport=posix", "1/transport=self");
    let smallest = "test_ucp_program.mine/ranks=1/steps=send.recv_info";
    finish(&mut on("ucx-1.12.1", &["shrink", &large])).expect(0, &[&format!("smallest failing case: {smallest}\n")]);
    let source = c_program("ucx-1.12.1", smallest);
    assert_eq!(["ucx-1.12.1", "reference"].map(|it| execute(source.path(), it, "")), [Ending::Failed, Ending::Passed]);
}

#[test]
fn messages_arrive_unexpected_even_when_jobs_share_one_processor() {
    // This defect shows only if both writes have arrived before the read.
    let results = run(&mut on_one_processor("reference", &["--filter=test_ucp_stream.used_requests/ranks=2*"]));
    results.finished.expect(0, &["ucx_stream_receive_stale_status, 12 cases", " 0 passed"]);
}

#[test]
fn sampled_programs_pass_in_c_as_they_do_in_collcheck() {
    // Whether UCX honours FORCE_IMM_CMPL depends on what the job has sent before.
    let listed = finish(&mut collcheck(&["list", "--filter=test_ucp_*-*nodes*:*worker_failure*:*=v1*:*_forced*"])).text;
    let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
    // The usual tests have time for a case of each suite, and the slow ones for some of each scenario.
    let (end, each) = if cfg!(feature = "slow") { ('/', 3) } else { ('.', 1) };
    listed.lines().for_each(|name| groups.entry(name.split(end).next()).or_default().push(name));
    let mut dice = fastrand::Rng::with_seed(1);
    let sample = Vec::from_iter(groups.values().flat_map(|names| dice.choose_multiple(names.iter(), each)));
    let results = run(on("reference", &[]).args(sample.iter().map(|name| format!("--case={name}"))));
    results.finished.expect(0, &[]);
    assert!(results.with("pass").len() >= 6, "{}", results.finished.text);
    for name in results.with("pass").iter().map(|case| case["name"].as_str().unwrap()) {
        assert_eq!(execute(c_program("reference", name).path(), "reference", ""), Ending::Passed, "{name}");
    }
}

#[test]
fn exploring_needs_nothing_but_ucx() {
    let results =
        run(&mut on("ucx-1.12.1", &["--explore=9s", "--seed=3", "--filter=-*_deferred*:*_forced*:*_own*:*worker*"]));
    let passed = results.with("pass");
    assert!(results.events.iter().any(|it| it["event"] == "end"), "{}", results.finished.text);
    assert!(passed.iter().any(|case| case["name"].as_str().unwrap().starts_with("test_ucp_program.explore/")));
}

#[cfg(feature = "slow")]
mod slow {
    use super::*;

    #[test]
    fn quick_finds_reported_defects_whose_cases_pass_once_fixed() {
        let fixes = [
            ("ucx-1.16.0", "ucx-1.17.0", "test_ucp_rma.options/*put_count64_deferred*"),
            ("ucx-1.15.0", "ucx-1.16.0", "test_ucp_tag.options/*recv_info_probed*"),
            ("ucx-1.20.1", "reference", "test_ucp_am.handlers/*=self/*count100000_header8_eager.*amrecv_fetched.*"),
        ];
        for (broken, fixed, filter) in fixes {
            run(&mut on(broken, &["--strict", "--filter", filter])).expect_a_failure_of_a_case();
            finish(&mut on(fixed, &["--strict", "--filter", filter])).expect(0, &[]);
        }
    }

    #[test]
    fn quick_passes_on_debians_build_with_assertions() {
        let results = run(&mut collcheck(&["--ucx=/usr", "--api=ucp"]));
        results.finished.expect(0, &[]);
        assert!(results.cases.iter().any(|case| case["defect"] == "ucx_empty_stream_send_assertion"));
    }
}
