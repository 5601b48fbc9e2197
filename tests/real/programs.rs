//! Programs: as users write them, as `shrink` cuts them down, and as `repro` prints them.

use std::path::Path;

use crate::harness::*;
use crate::reproducers::{Ending, execute};

/// The calls of probing and of waiting for other ranks, which are no part of a case.
const UNTRACED: [&str; 6] = ["Initialized", "Finalize", "Iprobe", "Get_library", "Get_version", "errhandler"];

/// C that stands in front of each function of mpi.h, and writes its name and its `int` arguments to a file in `folder`.
fn tracer(folder: &Path) -> String {
    let header = std::fs::read_to_string(stack("reference") + "/include/mpi.h").unwrap();
    let declarations = header.split("OMPI_DECLSPEC").filter_map(|text| {
        let (name, rest) =
            text.trim_start().strip_prefix("int ")?.trim_start().strip_prefix("PMPI_")?.split_once('(')?;
        Some((name.trim(), rest.split_once(')')?.0))
    });
    let wanted =
        declarations.filter(|(name, _)| !name.starts_with("T_") && UNTRACED.iter().all(|it| !name.contains(it)));
    let wrapper = |(name, parameters): (&str, &str)| {
        let is_int = |it: &(usize, &str)| it.1.trim().starts_with("int ") && !it.1.contains(['*', '[']);
        let ints = Vec::from_iter(
            parameters.split(',').enumerate().take(11).filter(is_int).map(|it| format!(", (int)a{}", it.0)),
        );
        format!(
            "int real_{name}(PARAMETERS) __asm__(\"PMPI_{name}\") __attribute__((weak));\n\
             int traced_{name}(PARAMETERS) __asm__(\"MPI_{name}\");\n\
             int traced_{name}(PARAMETERS) {{ dprintf(trace(), \"{name}{}\\n\"{}); return real_{name}(ARGUMENTS); }}\n",
            " %d".repeat(ints.len()),
            ints.concat()
        )
    };
    let words = |prefix: &str| Vec::from_iter((0..11).map(|it| format!("{prefix}a{it}"))).join(", ");
    format!(
        "#include <fcntl.h>\n#include <stdio.h>\n#include <stdlib.h>\n#define PARAMETERS {}\n#define ARGUMENTS {}\n\
         static int trace(void) {{\n\
             static int file; char path[4096]; const char *own = getenv(\"OMPI_COMM_WORLD_RANK\");\n\
             sprintf(path, \"{}/%s\", own ? own : \"probe\");\n\
             return file ? file : (file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600));\n\
         }}\n{}",
        words("long "),
        words(""),
        folder.display(),
        String::from_iter(std::collections::BTreeMap::from_iter(wanted).into_iter().map(wrapper))
    )
}

/// A loop of tests counts as one call.
fn take_trace(folder: &Path, rank: u64) -> Vec<String> {
    let path = folder.join(rank.to_string());
    let mut calls = Vec::from_iter(std::fs::read_to_string(&path).unwrap().lines().map(String::from));
    calls.dedup_by(|a, b| a == b && ["Test", "Waitsome", "Request_get_status"].iter().any(|it| a.starts_with(it)));
    std::fs::remove_file(path).unwrap();
    calls
}

#[test]
fn the_c_program_makes_the_same_calls_as_the_worker() {
    let folder = tempfile::tempdir().unwrap();
    let (source, library, tracer) =
        (folder.path().join("traced.c"), folder.path().join("libmpi.so"), tracer(folder.path()));
    std::fs::write(&source, &tracer).unwrap();
    compile(&source, &library, &stack("reference"), &["-shared", "-fPIC", "-O0", "-lmpi"]);
    // The worker asks whether the ranks share a host, in order to skip if they do not.
    let filter = "test_mpi_program.teams:test_mpi_program.messages:test_mpi_program.requests:test_mpi_*.mixed-*shared*";
    let listed = finish(&mut on("reference", &["list", "--profile=full", "--where=ranks=2", "--filter", filter])).text;
    let sample =
        fastrand::Rng::with_seed(1).choose_multiple(listed.lines(), if cfg!(feature = "slow") { 60 } else { 3 });
    let results = run(on("reference", &[]).args(sample.iter().map(|name| format!("--case={name}"))));
    results.finished.expect(0, &[]);
    assert!(results.with("pass").len() > sample.len() / 2);
    for case in results.with("pass") {
        let (name, world) = (case["name"].as_str().unwrap(), case["params"]["world"].as_u64().unwrap_or(2));
        finish(on("reference", &["--case", name]).arg("--mpi").arg(&library)).expect(0, &["1 passed"]);
        let traces = || Vec::from_iter((0..world).map(|rank| take_trace(folder.path(), rank)));
        // The worker alone asks for the size of its job.
        let mut of_worker = traces();
        of_worker.iter_mut().for_each(|calls| assert_eq!(calls.remove(2), "Comm_size"));
        // The ranks of a C program meet on communicators of their own, and collcheck's without the library.
        let untraced = |line: &str| if line.contains("aside") && !line.starts_with("static") { line.replace("MPI_Barrier(", "PMPI_Barrier(").replace("MPI_Comm_", "PMPI_Comm_") } else { line.into() } + "\n";
        let program = finish(&mut on("reference", &["repro", name])).text;
        std::fs::write(&source, String::from_iter(program.lines().map(untraced)) + &tracer).unwrap();
        assert_eq!(execute(&source, "reference", ""), Ending::Passed, "{name}");
        // The worker goes on to free the teams that it keeps for later cases.
        let without_kept =
            |calls: Vec<String>| calls[..calls.iter().rposition(|it| it != "Comm_free").unwrap() + 1].to_vec();
        assert!(of_worker.iter().any(|calls| calls.len() > 2), "{name}");
        assert_eq!(
            Vec::from_iter(traces().into_iter().map(without_kept)),
            Vec::from_iter(of_worker.into_iter().map(without_kept)),
            "{name}"
        );
    }
}

#[test]
fn a_users_program_runs_and_one_that_could_deadlock_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let with_first = |send: &str| {
        let steps = format!("{send} from0 to1 . {send} from1 to0 . recv from0 to1 . recv from1 to0 . {{call}}");
        let scenario = format!("{{kind: program, steps: '{steps}', with: {{call: [barrier, iallreduce]}}}}");
        std::fs::write(&file, format!("format: 1\nsuite: mine\napi: mpi\nscenarios:\n  swap: {scenario}\n")).unwrap();
        finish(on("reference", &[]).arg("--suite").arg(file.path()))
    };
    with_first("isend").expect(0, &["2 passed"]);
    with_first("send").expect(2, &["line 5", "step 1 (`send_from0_to1`): it can deadlock"]);
}

#[test]
fn shrink_drops_steps_teams_and_ranks() {
    let large = "test_mpi_program.mine/ranks=3/steps=dup_t1.ibcast_t1_count300.split_t2_t1_reversed.allreduce_t2_count9.waitall";
    let faulty = Faulty::build("mpi");
    let mut command = on("reference", &["shrink", large, "--mpi", faulty.library.to_str().unwrap()]);
    finish(command.env("FAULT", "rounding"))
        .expect(0, &["smallest failing case: test_mpi_program.mine/ranks=1/steps=allreduce.end\n"]);
}
