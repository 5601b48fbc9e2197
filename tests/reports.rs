//! `report` and `diff`: merging results files, and replacing reports.

#[allow(dead_code)]
mod support;

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;

use serde_json::{Value, json};
use support::*;

/// A results file that is yet to be written.
#[derive(Clone)]
struct Run {
    begin: Value,
    outcomes: Vec<&'static str>,
}

fn run(outcomes: &[&'static str]) -> Run {
    let ucc = json!({"name": "ucc", "version": "1.8.0", "path": "/opt/libucc.so.1"});
    let begin = json!({"event": "run", "format": 1, "seed": 1, "stack": {"ucc": ucc}, "planned": outcomes.len()});
    Run { begin, outcomes: outcomes.into() }
}

fn shard(index: u64, total: u64, outcomes: &[&'static str]) -> Run {
    run(outcomes).with("selection/shard", json!({"index": index, "total": total}))
}

impl Run {
    fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        *field.split('/').fold(&mut self.begin, |within, key| &mut within[key]) = value.into();
        self
    }

    fn on(self, version: &str) -> Self {
        self.with("stack/ucc/version", version)
    }

    fn text(&self) -> String {
        let cases = self.outcomes.iter().enumerate().map(|(count, outcome)| {
            let name = format!("test_bcast.basic/count={count}");
            json!({"event": "case", "name": name, "outcome": outcome, "kind": "crash", "api": "ucc", "params": {"ranks": 2}})
        });
        let [passed, failed, skipped, flaky] =
            ["pass", "fail", "skip", "flaky"].map(|word| self.outcomes.iter().filter(|it| **it == word).count());
        let end = json!({"event": "end", "passed": passed, "failed": failed, "skipped": skipped, "flaky": flaky});
        [self.begin.clone()].into_iter().chain(cases).chain([end]).map(|event| format!("{event}\n")).collect()
    }
}

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Folder(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = self.0.path().read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn merge(&self, runs: &[Run], flags: &[&str]) -> Finished {
        let names: Vec<_> = (0..runs.len()).map(|index| format!("{index}.jsonl")).collect();
        names.iter().zip(runs).for_each(|(name, run)| self.write(name, &run.text()));
        finish(collcheck(&["report"]).args(names).args(flags).current_dir(&self.0))
    }

    /// `$0` is collcheck.
    fn shell(&self, script: &str) -> Finished {
        finish(bounded("sh").args(["-c", script, COLLCHECK]).current_dir(&self.0))
    }
}

const PASS: &[&str] = &["pass"];

#[test]
fn an_incomplete_set_of_shards_fails_with_an_error() {
    let (first, second) = (|| shard(0, 2, PASS), || shard(1, 2, PASS));
    let sets = [
        (vec![shard(0, 3, PASS), shard(2, 3, PASS)], "shard 1 of 3 is missing"),
        (vec![first(), first()], "shard 1 of 2 is missing"),
        (vec![first(), second(), first()], "shard 0 of 2 is given twice, again in 2.jsonl"),
        (vec![first(), shard(1, 3, PASS)], "shards 0, 2 of 3 are missing"),
        (vec![first(), second().with("selection/filter", "test_bcast.*")], "shard 0 of 2 is missing"),
        (vec![first(), second().on("1.4.4")], "shard 0 of 2 is missing for the selection and the stack of 1.jsonl"),
        (vec![first(), second(), first().with("seed", 2)], "shard 1 of 2 is missing"),
        (vec![shard(0, u64::MAX, &[])], "7, 8 and more of"),
    ];
    for (runs, cause) in sets {
        let folder = Folder::new();
        folder.merge(&runs, &["--junit=junit.xml", "--html=page.html"]).expect(1, &[cause]);
        let (junit, page) = (folder.read("junit.xml"), folder.read("page.html"));
        assert!(junit.contains("<error ") && junit.contains(cause), "{junit}");
        assert!(page.contains("banner fail") && page.contains(cause));
    }
}

#[test]
fn whole_sets_merge_whatever_their_order_folders_and_number() {
    let (first, second) = (|| shard(0, 2, PASS), || shard(1, 2, &[]));
    let elsewhere =
        second().with("stack/ucc/path", "/other/libucc.so.1").with("selection/suites", json!(["/b/s.yaml"]));
    let sets = [
        vec![second(), first()],
        vec![first().with("selection/suites", json!(["/a/s.yaml"])), elsewhere],
        vec![first(), second(), first().on("1.4.4"), second().on("1.4.4"), run(PASS)],
        vec![first(), second(), first().with("seed", 2), second().with("seed", 2)],
        vec![run(PASS), run(PASS), run(&["skip"])],
    ];
    for runs in sets {
        Folder::new().merge(&runs, &[]).expect(0, &[" 0 failed"]);
    }
}

#[test]
fn a_file_that_lost_cases_or_runs_fails() {
    let (folder, whole) = (Folder::new(), run(&["pass", "fail"]).text());
    let without_failure: String = whole.split_inclusive('\n').filter(|line| !line.contains("\"fail\"")).collect();
    let green = run(PASS).text();
    let files = [
        (without_failure, 1, "ends with 1 passed, 1 failed"),
        (green.clone() + green.split_once('\n').unwrap().1, 1, "but its cases are 2 passed"),
        (green.clone() + &green[..20], 1, "interrupted"),
        (shard(0, 2, PASS).text().repeat(2), 1, "given twice"),
        (shard(0, 2, PASS).text() + &shard(1, 2, PASS).text(), 0, "2 passed"),
    ];
    for (text, status, phrase) in files {
        folder.write("all.jsonl", &text);
        folder.shell("$0 report all.jsonl").expect(status, &[phrase]);
    }
}

#[test]
fn testing_nothing_needs_leave() {
    let folder = Folder::new();
    let idle = [
        vec![shard(0, 2, &[]), shard(1, 2, &[])],
        vec![shard(0, 2, &["skip"]), shard(1, 2, &[])],
        vec![shard(0, 1, &[]).with("selection/filter", "test_bcast.misspelt")],
        vec![run(&["skip"]).with("selection/filter", "test_bcast.*")],
        vec![run(PASS), run(&["skip"]).on("1.4.4")],
    ];
    for runs in idle {
        folder.merge(&runs, &[]).expect(2, &["nothing was tested"]);
        folder.merge(&runs, &["--allow-empty"]).expect(0, &[]);
        let allowed: Vec<_> = runs.into_iter().map(|run| run.with("selection/allow_empty", true)).collect();
        folder.merge(&allowed, &[]).expect(0, &[]);
    }
    folder.merge(&[run(&["skip"]).with("selection/filter", "test_bcast.gpu")], &[]).expect(0, &["SKIPPED"]);
    folder.merge(&[run(&["skip"]).with("selection/cases", json!(["test_bcast.gpu"]))], &[]).expect(0, &["SKIPPED"]);
}

#[test]
fn each_file_says_whether_its_own_flaky_cases_fail() {
    let folder = Folder::new();
    let lenient = |outcomes| run(outcomes).with("allow_flaky", true);
    let pairs = [([run(&["flaky"]), lenient(&["flaky"])], 1), ([lenient(&["flaky"]), run(PASS)], 0)];
    for (mut runs, failures) in pairs {
        for _ in 0..2 {
            folder.merge(&runs, &["--junit=junit.xml", "--html=page.html"]).expect(failures, &[]);
            assert_eq!(folder.read("junit.xml").matches("<failure").count(), failures as usize);
            let page = folder.read("page.html");
            assert_eq!([page.contains("banner fail"), page.contains("cell fail")], [failures > 0; 2]);
            runs.reverse();
        }
    }
}

#[test]
fn each_failure_is_shown_under_its_own_stack() {
    let folder = Folder::new();
    let runs = [run(&["fail", "pass"]).on("1.4.4"), run(&["pass", "pass"])];
    let merged = folder.merge(&runs, &["--junit=junit.xml", "--html=page.html", "--write-known=known.yaml"]);
    let reports = [
        (folder.read("junit.xml"), "<testsuite ", "<failure"),
        (merged.text.clone(), "\n== ", "FAIL crash in test_bcast"),
        (folder.read("page.html"), "<h1>", "crash in test_bcast"),
    ];
    for (report, heading, failure) in reports {
        let sections: Vec<_> = report.split(heading).filter(|section| section.contains(failure)).collect();
        assert!(sections.len() == 1 && sections[0].contains("1.4.4") && !sections[0].contains("1.8.0"), "{report}");
    }
    merged.expect(1, &["2 stacks: 3 passed, 1 failed"]);
    assert!(folder.read("junit.xml").contains("count=0 #2"));
    assert!(folder.read("known.yaml").contains("from: \"1.4.4\"\n    fixed_in: \"1.8.0\"\n"));
}

#[test]
fn a_bad_path_changes_no_file() {
    let folder = Folder::new();
    folder.write("junit.xml", "earlier");
    for bad in ["absent/page.html", "absent/", ".", "junit.xml", "./new.yaml", "0.jsonl"] {
        folder.merge(&[run(PASS)], &["--junit=junit.xml", "--write-known=new.yaml", "--html", bad]).expect(2, &[]);
        assert_eq!(folder.read("junit.xml"), "earlier");
        assert_eq!(folder.names(), ["0.jsonl", "junit.xml"]);
    }
}

#[test]
fn a_report_that_does_not_fit_leaves_the_earlier_one_and_says_so() {
    let folder = Folder::new();
    folder.write("in.jsonl", &run(&["fail"; 100]).text());
    ["junit.xml", "page.html"].iter().for_each(|name| folder.write(name, "earlier"));
    fs::hard_link(folder.path("page.html"), folder.path("twin.html")).unwrap();
    let limited = folder.shell("ulimit -f 1; $0 report in.jsonl --junit junit.xml --html page.html");
    assert_eq!([folder.read("junit.xml"), folder.read("page.html")], ["earlier"; 2]);
    limited.expect(2, &["junit.xml, so what it holds is out of date", "page.html, so what it holds is out of date"]);
    assert_eq!(folder.names(), ["in.jsonl", "junit.xml", "page.html", "twin.html"]);
}

#[test]
fn links_permissions_and_streams_are_kept() {
    let folder = Folder::new();
    let is_whole =
        |text: String| text.starts_with("<?xml") && text.contains("</testsuites>\n") && !text.contains("old");
    folder.write("in.jsonl", &run(PASS).text());
    ["private", "shared", "open"].iter().for_each(|name| folder.write(name, &"old".repeat(1000)));
    fs::set_permissions(folder.path("private"), Permissions::from_mode(0o640)).unwrap();
    symlink("private", folder.path("link")).unwrap();
    symlink("new", folder.path("dangling")).unwrap();
    fs::hard_link(folder.path("shared"), folder.path("twin")).unwrap();
    let script = "set -e; umask 022; report() { $0 report in.jsonl --junit $1; }
        report link; report dangling; report shared; report /dev/stdout >redirected; report /dev/stdout | cat >piped
        exec 5<>open; report /dev/fd/5; cat <&5 >through_descriptor
        mkfifo fifo; cat fifo >from_fifo & report fifo; wait";
    folder.shell(script).expect(0, &[]);
    for name in ["private", "new", "twin", "redirected", "piped", "through_descriptor", "from_fifo"] {
        assert!(is_whole(folder.read(name)), "{name}");
    }
    assert!(folder.path("link").is_symlink() && folder.path("dangling").is_symlink());
    assert_eq!(["private", "new"].map(|name| folder.path(name).metadata().unwrap().mode() & 0o777), [0o640, 0o644]);
}

#[test]
fn a_writable_file_in_a_read_only_folder_is_written() {
    const NOBODY: u32 = 65534;
    let folder = Folder::new();
    folder.write("in.jsonl", &run(PASS).text());
    folder
        .shell("cp $0 collcheck && echo old >junit.xml && chmod 666 junit.xml in.jsonl && chmod 555 . collcheck")
        .expect(0, &[]);
    let mut command = bounded("./collcheck");
    // No folder is read-only for root.
    if nix::unistd::geteuid().is_root() {
        command.uid(NOBODY);
    }
    let finished = finish(command.args(["report", "in.jsonl", "--junit=junit.xml"]).current_dir(&folder.0));
    fs::set_permissions(&folder.0, Permissions::from_mode(0o700)).unwrap();
    finished.expect(0, &[]);
    assert!(folder.read("junit.xml").ends_with("</testsuites>\n"));
}

#[test]
fn a_known_defect_takes_a_line_unless_more_is_asked_for() {
    let report = |flags: &[&str]| {
        finish(collcheck(&["report"]).arg(in_project("fixtures/samples/results-format-1.jsonl")).args(flags))
    };
    let line = "\nKNOWN A collective that times out ends with UCC_OK. (ucc_timeout_reports_success, 1 case)\n";
    assert!(!report(&[]).expect(1, &[line]).text.contains("test_timeout"));
    report(&["--show-known"]).expect(1, &[line, "test_timeout.absent_rank/", "ended with Success (0)"]);
}

#[cfg(feature = "slow")]
#[test]
fn a_million_long_failures_fit_gitlab_and_a_browser() {
    use std::io::Write;
    for suites in [40, 400_000] {
        let folder = Folder::new();
        let mut file = std::io::BufWriter::new(fs::File::create(folder.path("in.jsonl")).unwrap());
        writeln!(file, "{}", run(&[]).begin).unwrap();
        let message = json!(format!("{0}\n{0}", "<&\">'".repeat(60)));
        for count in 0..1_000_000 {
            let name = format!("test_{}.basic/ranks={}/count={count}", count % suites, count % 17);
            let case = format!(r#""name":"{name}","outcome":"fail","kind":"hang","params":{{"ranks":{}}}"#, count % 17);
            writeln!(file, r#"{{"event":"case",{case},"message":{message},"rerun":"collcheck --case '{name}'"}}"#)
                .unwrap();
        }
        writeln!(file, r#"{{"event":"end","failed":1000000}}"#).unwrap();
        drop(file);
        folder.shell("$0 report in.jsonl --junit junit.xml --html page.html").expect(1, &["1000000 failed"]);
        let junit = folder.read("junit.xml");
        assert!(junit.len() < 30_000_000 && junit.contains(r#"tests="1000000" failures="1000000""#));
        assert_eq!(junit.matches("<testcase ").count(), junit.matches("<failure ").count());
        assert!(folder.read("page.html").len() <= 4_000_000);
    }
}
