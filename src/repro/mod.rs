//! Writes a case as a short standalone C program, and as a bug report.

mod buffers;
mod focus;
mod header;
mod origin;
mod report;
mod series;
mod spans;
mod statements;
mod teams;
#[cfg(test)]
mod tests;
mod text;
mod ucc_calls;
mod ucp;
mod values;
mod variables;

use anyhow::{Result, ensure};
use serde_json::json;

pub use origin::Origin;
pub use report::{Build, Report};

use crate::case::{Api, Case, Kind};
use crate::evidence::Failure;
use crate::template::render;
use focus::Focus;
use text::string_literal;
use text::{indented, lay_out};

/// A longer program keeps only the checks that failed. With a few words of the reporter's it then has 60 lines.
const ROOM: usize = 57;

/// Each with what shows that a program needs it.
const INCLUDES: [(&str, &[&str]); 13] = [
    ("complex.h", &["creall(", "CMPLX("]),
    ("fcntl.h", &["fcntl("]),
    ("malloc.h", &["mallinfo2("]),
    ("math.h", &["INFINITY"]),
    ("mpi.h", &["MPI_Init"]),
    ("pthread.h", &["pthread_"]),
    ("sched.h", &["sched_yield("]),
    ("stdint.h", &["8_t", "16_t", "32_t", "64_t"]),
    ("stdio.h", &["fprintf(", "fopen("]),
    ("stdlib.h", &["malloc(", "setenv("]),
    ("string.h", &["memset(", "memcpy(", "memcmp("]),
    ("sys/mman.h", &["mmap("]),
    ("time.h", &["clock_gettime("]),
];

pub fn check(case: &Case) -> Result<()> {
    let is_program = matches!(case.kind(), Kind::Program | Kind::Transfer | Kind::UcpLifecycle)
        || (case.kind().runs_collective() && case.kind() != Kind::ConcurrentTeams);
    ensure!(
        is_program,
        "repro writes programs, transfers and collectives on one thread, and this case is of the kind {}",
        case.kind()
    );
    Ok(())
}

/// `failure` is what collcheck saw when it ran the case.
pub fn program(case: &Case, origin: &Origin, failure: Option<&Failure>) -> Result<String> {
    let written = |is_narrow| {
        let code = code(case, origin, Focus { failure, is_narrow })?;
        anyhow::Ok((header::header(case, origin, failure, &code), code))
    };
    let (mut header, mut code) = written(false)?;
    if failure.is_some() && header.lines().count() + code.lines().count() > ROOM {
        (header, code) = written(true)?;
    }
    Ok(header + &set_up(case.api()) + &code)
}

/// The same in every program of an API, and only what starts its ranks and its library.
fn set_up(api: Api) -> String {
    let own = match api {
        Api::Mpi => return String::new(),
        Api::Ucc => include_str!("setup/ucc.h"),
        Api::Ucp => include_str!("setup/ucx.h"),
    };
    let whole = own.replace("#include \"ranks.h\"\n", include_str!("setup/ranks.h"));
    format!("/* ---- The set-up, which is the same for every case. ---- */\n{whole}/* ---- The case. ---- */\n")
}

fn code(case: &Case, origin: &Origin, focus: Focus) -> Result<String> {
    let (template, mut context) = match case.api() {
        Api::Mpi => (include_str!("templates/mpi.c"), teams::describe(case, origin, focus)?),
        Api::Ucc => (include_str!("templates/ucc.c"), teams::describe(case, origin, focus)?),
        Api::Ucp => (include_str!("templates/ucp.c"), ucp::describe(case, origin, focus)?),
    };
    let part = |name: &str| context[name].as_str().unwrap_or_default().to_owned();
    let (main, code) = (lay_out(&indented(&part("main"))), ["main", "functions", "data"].map(part).concat());
    let settings = origin
        .forced
        .iter()
        .map(|(name, value)| format!("setenv({}, {}, 1);\n", string_literal(name), string_literal(value)));
    (context["main"], context["code"], context["p"]) = (main.into(), code.into(), json!(case.params));
    context["settings"] = indented(&String::from_iter(settings)).into();
    let text = render(&[("program.c", template), ("helpers.c", include_str!("templates/helpers.c"))], context)?;
    let text = text.trim_start().replace("\n\n\n", "\n\n");
    let is_needed = |it: &&(&str, &[&str])| it.1.iter().any(|sign| text.contains(sign));
    let names = INCLUDES.iter().filter(is_needed).map(|it| it.0).chain(["unistd.h"]);
    let given = set_up(case.api());
    let includes = String::from_iter(names.map(|it| format!("#include <{it}>\n")).filter(|it| !given.contains(it)));
    Ok(if includes.is_empty() { text } else { format!("{includes}\n{text}") })
}
