//! The files that a run reads and writes beside its cases.

use std::fs;
use std::process::Stdio;

use crate::harness::*;

#[test]
fn a_bad_path_keeps_the_files_of_an_earlier_run() {
    let folder = tempfile::tempdir().unwrap();
    let files = ["results", "junit"].map(|name| folder.path().join(name));
    files.iter().for_each(|path| fs::write(path, "earlier").unwrap());
    let flags = ["--case=test_bcast.basic", "--results=results", "--junit=junit", "--html=absent/page"];
    finish(on("reference", &flags).current_dir(&folder)).expect(2, &["cannot write absent/page"]);
    assert_eq!(files.map(|path| fs::read_to_string(path).unwrap()), ["earlier"; 2]);
}

#[test]
fn a_killed_run_leaves_a_whole_report_that_is_not_green() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap_or_default();
    fs::write(folder.path().join("junit"), "<testsuites/>").unwrap();
    let mut shell = bounded("sh");
    shell.args(["-c", "echo $$ >pid; exec \"$@\"", "sh", COLLCHECK, "--prefix", &stack("reference")]);
    shell.args(["--case=test_stack.ucc_load", "--gtest_repeat=-1", "--results=results", "--junit=junit"]);
    let mut running = shell.current_dir(&folder).stdout(Stdio::null()).spawn().unwrap();
    eventually(|| read("results").contains("\"case\""));
    let supervisor = nix::unistd::Pid::from_raw(read("pid").trim().parse().unwrap());
    nix::sys::signal::kill(supervisor, nix::sys::signal::SIGKILL).unwrap();
    running.wait().unwrap();
    assert!(read("junit").contains("<error ") && read("junit").ends_with("</testsuites>\n"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
}

#[test]
fn a_list_of_half_a_million_failures_is_read_and_covers_only_those() {
    const FAILURES: u32 = 510_000;
    let (folder, faulty) = (tempfile::tempdir().unwrap(), Faulty::build("ucc"));
    let name = |count| format!("allgatherv.basic/ranks=2/type=int32/count={count}");
    let failure = |count| {
        let name = name(count);
        format!(r#"{{"event":"case","name":"test_{name}","outcome":"fail","kind":"wrong_result","api":"ucc"}}"#)
    };
    let begin = r#"{"event":"run","format":1,"stack":{"ucc":{"name":"ucc","version":"1.8.0"}}}"#.to_owned();
    let lines: Vec<_> = [begin].into_iter().chain((9..9 + FAILURES).map(failure)).collect();
    fs::write(folder.path().join("results"), lines.join("\n")).unwrap();
    finish(collcheck(&["report", "results", "--write-known=known"]).current_dir(&folder)).expect(1, &[]);
    let cases = [8, 9, 8 + FAILURES].map(name);
    let mut command = faulty.command("flipped_bit", &cases.each_ref().map(String::as_str));
    let results = run(command.arg("--known=known").current_dir(&folder));
    assert_eq!(results.expect_one("wrong_result", &["2 known"])["name"], format!("test_{}", name(8)));
}

#[test]
fn a_matrix_that_stops_leaves_no_earlier_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    ["junit", "page"].iter().for_each(|name| fs::write(folder.path().join(name), "earlier").unwrap());
    let matrix = |page| {
        let flags = ["matrix", "--ucx", &stack("reference"), "--filter=nothing", "--junit=junit", "--html", page];
        finish(collcheck(&flags).current_dir(&folder))
    };
    matrix("junit").expect(2, &["given twice"]);
    assert_eq!(read("junit"), "earlier");
    matrix("page").expect(2, &["no case matches"]);
    assert!(read("junit").contains("<error message=\"the matrix was interrupted after 0 of 1 cells"));
    assert!(read("page").contains("banner fail"));
}
