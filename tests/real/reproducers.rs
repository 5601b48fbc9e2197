//! C programs as a second opinion: those of the known defects fail, and those of sound cases pass.

use std::path::Path;
use std::sync::Mutex;

use crate::harness::*;

/// A race does not show in every run, and a busy machine can make a sound run look hung.
pub const ATTEMPTS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Passed,
    /// A wrong byte, an error or a crash, in or after the call.
    Failed,
    /// Every rank reached the call, and one then ran out of time.
    Hung,
    NotReached,
    NotBuilt,
}

impl Ending {
    pub fn shows_a_defect(self) -> bool {
        matches!(self, Ending::Failed | Ending::Hung)
    }

    /// `fixtures/programs/reached.c` tells how far each rank came.
    fn read(log: &str, processes: usize, ranks: usize) -> Self {
        let arrivals = log.matches("has reached the call").count();
        match log.contains("hang in or after the call") {
            _ if log.matches("process passed").count() == processes => Ending::Passed,
            false if arrivals > 0 => Ending::Failed,
            true if arrivals == ranks => Ending::Hung,
            _ => Ending::NotReached,
        }
    }
}

/// The rest of the line of a program's header that starts with `label`.
pub fn header<'t>(text: &'t str, label: &str) -> Option<&'t str> {
    text.lines().find_map(|line| line.strip_prefix(" * ")?.strip_prefix(label))
}

/// A GPU, or a processor for which the library picks the faulty code.
pub fn needs_certain_hardware(text: &str) -> bool {
    text.contains("libcuda") || text.contains("some processors only")
}

pub fn needs_much_memory(text: &str) -> bool {
    text.contains("Needs several GiB")
}

/// Three at a time, since much of a program's time goes to waiting for an alarm, or for a launcher that outlives its ranks.
pub fn side_by_side<T, R: Send>(items: impl Iterator<Item = T> + Send, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let items = Mutex::new(items);
    let share = || Vec::from_iter(std::iter::from_fn(|| items.lock().unwrap().next()).map(&work));
    std::thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(share)).into_iter().flat_map(|it| it.join().unwrap()).collect()
    })
}

/// Builds and runs a program as its header says, and with `settings` of the form `A=b C=d`.
pub fn execute(source: &Path, release: &str, settings: &str) -> Ending {
    execute_with(source, &[], release, settings)
}

/// `more` are further sources of the program.
pub fn execute_with(source: &Path, more: &[&str], release: &str, settings: &str) -> Ending {
    let (text, prefix, folder) =
        (std::fs::read_to_string(source).unwrap(), stack(release), tempfile::tempdir().unwrap());
    let (program, log, is_mpi) = (folder.path().join("repro"), folder.path().join("log"), text.contains("<mpi.h>"));
    let mut compiler = bounded("cc");
    compiler
        .args([
            "-O1",
            "-Wall",
            "-Wextra",
            "-Wno-unused-parameter",
            "-Wno-sign-compare",
            "-Werror",
            "-pthread",
            "-Wl,--wrap=alarm",
            "-o",
        ])
        .arg(&program)
        .arg(source);
    compiler.args(["fixtures/programs/reached.c"].iter().chain(more).map(|it| in_project(it)));
    if release.starts_with("openmpi-4") {
        // A program that was written for a later release has MPI 4's names for the persistent collectives.
        let calls = text.split(|it: char| !it.is_alphanumeric() && it != '_').filter_map(|it| it.strip_prefix("MPI_"));
        let renamed = calls.filter(|it| it.ends_with("_init") && !it.ends_with("end_init") && *it != "Recv_init");
        compiler
            .args(["-include", "mpi.h", "-include", "mpi-ext.h"])
            .args(renamed.map(|it| format!("-DMPI_{it}=MPIX_{it}")));
    }
    compiler.args([format!("-isystem{prefix}/include"), format!("-L{prefix}/lib"), format!("-Wl,-rpath,{prefix}/lib")]);
    // Open MPI 6 keeps its handles in a library that libmpi needs.
    compiler.arg("-Wl,--copy-dt-needed-entries");
    let libraries: &[_] = match () {
        _ if is_mpi => &["-lmpi"],
        _ if text.contains("open_worker(") => &["-lucp", "-lucs"],
        _ => &["-lucc"],
    };
    let built = finish(compiler.args(libraries).arg("-lm"));
    if built.status != 0 {
        eprintln!("{}", built.text);
        return Ending::NotBuilt;
    }

    let (start, hosts) = text.lines().find_map(|line| line.strip_prefix(" *   ")?.split_once("./repro")).unwrap();
    let words: Vec<_> = start.split_whitespace().skip_while(|word| !["-n", "env"].contains(word)).collect();
    let (launcher_flags, wrapper) = words.split_at(words.iter().position(|word| *word == "env").unwrap_or(words.len()));
    let mut command = match start.strip_prefix("collcheck nodes ") {
        Some(rest) => as_ordinary_user(&["nodes", rest.split(' ').next().unwrap(), "env"]),
        None => bounded("env"),
    };
    // A job that never starts has no alarm, and Open MPI's launcher now and then outlives ranks that failed.
    command.args(["timeout", "--kill-after=5", if cfg!(feature = "slow") { "400" } else { "60" }]);
    command.args(is_mpi.then(|| format!("{prefix}/bin/mpiexec")));
    // MPICH's can lose its ranks' output, and even exit 0 after they failed, so each process reports to a file.
    command.args(launcher_flags).args(["sh", "-c", r#"env "$@" 2>>log && echo process passed >>log"#, "sh"]);
    command.args(wrapper).arg(program).args(hosts.split_whitespace()).current_dir(&folder).env("TMPDIR", folder.path());
    // A program may be written for another product, and its header names no folder.
    if release.starts_with("intelmpi") {
        command.envs([("I_MPI_ROOT", &*prefix), ("I_MPI_HYDRA_IFACE", "lo"), ("I_MPI_HYDRA_BOOTSTRAP", "fork")]);
        command.envs([("I_MPI_PIN", "off"), ("PSM3_NIC", "lo")]);
    }
    let exported = text.lines().filter_map(|line| line.strip_prefix(" *   export ")).chain([settings]);
    let exported = exported.flat_map(str::split_whitespace).filter_map(|it| it.split_once('='));
    finish(command.envs(exported.map(|(name, value)| (name, value.replace("$STACK", &prefix)))));
    let processes = launcher_flags.get(1).map_or(1, |count| count.parse().unwrap());
    let own_ranks =
        text.split_once("    start_ranks(").map(|(_, rest)| rest.split(',').next().unwrap().parse().unwrap());
    Ending::read(
        &String::from_utf8_lossy(&std::fs::read(log).unwrap_or_default()),
        processes,
        own_ranks.unwrap_or(processes),
    )
}

#[test]
fn the_reproducer_of_each_known_defect_fails() {
    // What Intel MPI does depends on the processor, so its programs are left to `ci/test --all defects`.
    let usual = ["reference", "ucc-1.3.0", "ucc-1.4.4", "openmpi-4.1.6", "mpich-4.3.2", "mpich-5.0.2", "mvapich-4.1"];
    let sources = std::fs::read_dir(in_project("fixtures/reproducers")).unwrap().flatten().map(|entry| entry.path());
    let tried = side_by_side(sources, |source| {
        let text = std::fs::read_to_string(&source).unwrap();
        let release = header(&text, "Fails on: ").unwrap();
        let is_usual = usual.contains(&release) && !needs_much_memory(&text) && !needs_certain_hardware(&text);
        is_usual.then(|| ((0..ATTEMPTS).any(|_| execute(&source, release, "").shows_a_defect()), source))
    });
    let (shown, others): (Vec<_>, Vec<_>) = tried.into_iter().flatten().partition(|it| it.0);
    assert!(others.is_empty() && shown.len() >= 100, "{} showed their defect, but not {others:?}", shown.len());
}

#[test]
fn only_a_failure_that_comes_after_start_up_counts() {
    let name = "test_mpi_bcast.basic/ranks=2";
    let sound = finish(&mut on("mpich-5.0.2", &["repro", "--timeout=1", name])).expect(0, &[]).text.clone();
    let sound = format!("#include <signal.h>\n{sound}");
    let (start_up, call) = ("    alarm(", "    MPI_Bcast(");
    let faults = [
        (start_up, "", Ending::Passed),
        (start_up, "raise(SIGALRM);", Ending::NotReached),
        (start_up, "abort();", Ending::NotReached),
        (start_up, "while (rank == 0) pause();", Ending::NotReached),
        (call, "while (rank == 0) pause();", Ending::Hung),
        (call, "abort();", Ending::Failed),
        (call, "no C;", Ending::NotBuilt),
    ];
    for (place, fault, ending) in faults {
        assert!(sound.contains(place));
        let source = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
        std::fs::write(&source, sound.replace(place, &format!("    {{ {fault} }}\n{place}"))).unwrap();
        assert_eq!(execute(source.path(), "mpich-5.0.2", ""), ending, "{fault} before {place}");
    }
}

fn agrees_with_collcheck(release: &str, filter: &str) {
    let listed = finish(&mut on(release, &["list", "--filter", filter, "--where=ranks=3,4"])).text;
    let mut by_suite = std::collections::BTreeMap::<_, Vec<_>>::new();
    listed.lines().for_each(|name| by_suite.entry(name.split('.').next()).or_default().push(name));
    let (mut dice, per_suite) = (fastrand::Rng::with_seed(1), if cfg!(feature = "slow") { 5 } else { 1 });
    let mut sample: Vec<_> =
        by_suite.values().flat_map(|names| dice.choose_multiple(names.iter().copied(), per_suite)).collect();
    if !cfg!(feature = "slow") {
        // Each takes seconds to build and run.
        dice.shuffle(&mut sample);
        sample.truncate(8);
    }
    let results =
        run(on(release, &["--strict", "--timeout=3"]).args(sample.iter().map(|name| format!("--case={name}"))));
    assert!(2 * results.with("pass").len() > sample.len(), "{}", results.finished.text);
    for case in results.cases.iter().filter(|case| case["outcome"] != "skip") {
        let (source, name) =
            (tempfile::Builder::new().suffix(".c").tempfile().unwrap(), case["name"].as_str().unwrap());
        std::fs::write(&source, &finish(&mut on(release, &["repro", "--timeout=3", name])).expect(0, &[]).text)
            .unwrap();
        let ending = execute(source.path(), release, "");
        assert!(
            if case["outcome"] == "pass" { ending == Ending::Passed } else { ending.shows_a_defect() },
            "{name}: {ending:?}"
        );
    }
}

#[test]
fn programs_for_ucc_agree_with_collcheck() {
    agrees_with_collcheck(
        "reference",
        "*.mixed:test_active_set.*:test_callback.*:test_program.*:test_team.several-test_mpi*",
    );
}

#[test]
fn a_program_goes_on_to_destroy_its_context_after_a_time_out() {
    let name = "test_timeout.absent_rank/collective=barrier/ranks=2";
    let sound = finish(&mut on("reference", &["repro", name])).expect(0, &[]).text.clone();
    let source = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    let aborting = sound.replace("ucc_context_destroy(context)", "(abort(), UCC_OK)");
    for (text, ending) in [(&sound, Ending::Passed), (&aborting, Ending::Failed)] {
        std::fs::write(&source, text).unwrap();
        assert_eq!(execute(source.path(), "reference", ""), ending);
    }
}

#[test]
fn programs_for_mpi_agree_with_collcheck() {
    agrees_with_collcheck("reference", "test_mpi_*.mixed:test_mpi_*.basic:test_mpi_comm.inter:test_mpi_program.*");
}

#[test]
fn shrink_finds_the_smallest_case_and_its_passing_neighbour() {
    let large = "test_allgatherv.basic/job=threads/world=3/ranks=1/form=persistent/type=float64/count=1000/layout=gaps/repeat=5";
    let smallest = "smallest failing case: test_allgatherv.basic/ranks=1/type=int32/count=1/layout=gaps\n";
    finish(&mut on("reference", &["shrink", large]))
        .expect(0, &[smallest, "nearest passing case: test_allgatherv.basic/ranks=1/"]);
}

/// The lines of a program without its set-up.
fn own_lines(program: &str) -> usize {
    let set_up = program.find("/* ---- The set-up").zip(program.find("/* ---- The case"));
    program.lines().count() - set_up.map_or(0, |(start, end)| program[start..end].lines().count())
}

#[test]
fn the_commands_of_a_header_work_as_printed() {
    let all = [
        ("reference", "test_mpi_gather.basic/ranks=2/count=1"),
        ("mpich-5.0.2", "test_mpi_allreduce.basic/ranks=2/type=float64_complex/op=prod/count=3"),
        ("reference", "test_gather.basic/ranks=2/count=1"),
        ("reference", "test_ucp_program.mine/ranks=2/steps=send.recv"),
        ("intelmpi-2021.17.0", "test_mpi_gather.basic/ranks=2/count=1"),
        ("mvapich-4.1", "test_mpi_gather.basic/ranks=2/count=1"),
        ("openmpi-4.1.6", "test_mpi_bcast.basic/ranks=2/form=persistent/count=1"),
    ];
    for (release, case) in &all[..if cfg!(feature = "slow") { all.len() } else { 4 }] {
        let (program, folder) = (finish(&mut on(release, &["repro", case])).text, tempfile::tempdir().unwrap());
        assert!(own_lines(&program) <= 60 && program.contains("saw no failure"), "{program}");
        std::fs::write(folder.path().join("repro.c"), &program).unwrap();
        let head = program.lines().take_while(|it| *it != " */");
        let script = String::from_iter(head.filter_map(|it| Some(format!("{}\n", it.strip_prefix(" *   ")?))));
        finish(bounded("sh").args(["-exc", &script]).current_dir(&folder)).expect(0, &["./repro"]);
    }
}

#[test]
fn a_report_has_all_that_a_maintainer_asks_for() {
    let large = "test_allgatherv.basic/ranks=1/type=float64/count=100/layout=gaps";
    let phrases = [
        "# ucc 1.8.0: wrong result in `test_allgatherv.basic/ranks=1/type=int32/count=1/layout=gaps`",
        "wrong result on rank 0: element 2",
        "The nearest case that passes is `test_allgatherv.basic/ranks=1/",
        "ucx 1.22.0",
        "Configured with: --disable-logging",
        "assertions are compiled out",
        "UCX_NET_DEVICES=lo",
    ];
    let report = finish(&mut on("reference", &["repro", "--report", large])).expect(0, &phrases).text.clone();
    let (program, source) =
        (report.split("```c\n").nth(1).unwrap(), tempfile::Builder::new().suffix(".c").tempfile().unwrap());
    std::fs::write(&source, program.split("```").next().unwrap()).unwrap();
    assert_eq!(execute(source.path(), "reference", ""), Ending::Failed);
    finish(&mut on("reference", &["repro", "--report", "test_bcast.basic"]))
        .expect(2, &["nothing to report", "passes"]);
}

/// A program keeps only some checks, and those must include the one that failed.
fn programs_show_injected_faults(api: &'static str) {
    let (faulty, exchange) = (Faulty::build(api), "allgatherv.basic/ranks=2/count=7/layout=gaps");
    let faults = [
        ("write_past_end", exchange),
        ("changed_source", exchange),
        ("changed_array", exchange),
        ("flipped_bit", exchange),
        ("swapped_blocks", exchange),
        ("clobbered_gap", exchange),
        ("crash", exchange),
        ("hang", exchange),
        ("stale_persistent", "allreduce.basic/form=persistent"),
        ("wrong_root", "bcast.basic/root=1/count=9"),
        ("early_barrier", "barrier.basic/ranks=3"),
        ("32_bits", "allgatherv.basic/count=5/layout=sparse/offset=1Gi+9"),
        ("read_past_source", "allreduce.basic/count=3/src=page_end"),
        ("restored_source", "allreduce.basic/count=3/src=read_only"),
        ("lost_descriptor", "program.leaks/repeat=64/steps=rounds.allreduce.gauge.end"),
        ("lost_memory", "program.leaks/repeat=64/steps=rounds.allreduce.gauge.end"),
        ("rounding", "allreduce.basic/count=1"),
        ("flush_to_zero", "allreduce.basic/type=float64/count=9/data=subnormal"),
    ];
    for (fault, case) in &faults[..if cfg!(feature = "slow") { faults.len() } else { 2 }] {
        let case = format!("{}{case}", if api == "mpi" { "test_mpi_" } else { "test_" });
        let mut command =
            on("reference", &["repro", "--timeout=2", &format!("--{api}"), faulty.library.to_str().unwrap(), &case]);
        let source = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
        std::fs::write(&source, &finish(command.env("FAULT", fault)).expect(0, &["Seen by collcheck"]).text).unwrap();
        let with = |fault| {
            execute_with(source.path(), &[&format!("fixtures/faulty/{api}.c")], "reference", &format!("FAULT={fault}"))
        };
        assert!(with(fault).shows_a_defect(), "{fault} in {case}");
        assert_eq!(with(&"none"), Ending::Passed, "{fault} in {case}");
    }
}

#[test]
fn a_program_for_ucc_shows_the_fault_that_it_was_written_for() {
    programs_show_injected_faults("ucc");
}

#[cfg(feature = "slow")]
#[test]
fn a_program_for_mpi_shows_the_fault_that_it_was_written_for() {
    programs_show_injected_faults("mpi");
}
