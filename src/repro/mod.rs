//! Writes a case as a standalone C program, which computes its expected values itself.

mod data;
mod statements;
mod text;

use anyhow::{Result, anyhow, ensure};
use serde_json::json;
use strum::VariantArray;

use crate::calls::{LEAST_LEAK, Passage, SPANS, Script, Store, WARM_SPANS};
use crate::case::{Api, Case, Kind, Settings, Spread};
use crate::program::{Program, Step};
use crate::template::render;
use statements::Printer;

const SHARED: [(&str, &str); 3] = [
    ("common.c", include_str!("templates/common.c")),
    ("data.c", include_str!("templates/data.c")),
    ("checks.c", include_str!("templates/checks.c")),
];

/// What the program's header tells of the stack.
pub struct Origin {
    pub versions: String,
    /// Where the library is installed, with `include` and `lib` below.
    pub prefix: String,
    pub mpicc: String,
    pub mpiexec: String,
    pub spread: Spread,
    /// The names of made nodes, and the flags by which `mpiexec` puts the ranks on them.
    pub hosts: Vec<String>,
    pub placing: Vec<String>,
    /// Those that the case asks for, which the program sets itself.
    pub forced: Settings,
    /// Those of the user and of collcheck, which go on the command line.
    pub ambient: Settings,
    pub seed: u64,
    pub timeout_seconds: u64,
}

pub fn check(case: &Case) -> Result<()> {
    let is_program =
        case.kind() == Kind::Program || (case.kind().runs_collective() && case.kind() != Kind::ConcurrentTeams);
    ensure!(
        is_program,
        "repro writes collectives and programs on one thread, and this case is of the kind {}",
        case.kind()
    );
    Ok(())
}

/// One part of all ranks' scripts. The steps that it comes from head their passages, where they are given.
fn statements(printer: &mut Printer, parts: Vec<&[Passage]>, steps: &[Step]) -> String {
    let passages = (0..parts[0].len()).map(|index| {
        let merged = text::merge(&Vec::from_iter(parts.iter().map(|part| printer.print(&part[index]))));
        steps.get(index).filter(|_| !merged.is_empty()).map_or(String::new(), |step| format!("/* {step} */\n"))
            + &merged
    });
    text::indented(&String::from_iter(passages))
}

pub fn program(case: &Case, origin: &Origin) -> Result<String> {
    let (params, api) = (&case.params, case.api());
    let program = Program::of(api, case.kind(), params).map_err(|it| anyhow!(it))?;
    let of_each_rank = |lower: fn(&Program, u32) -> _| {
        (0..program.world)
            .map(|rank| lower(&program, rank))
            .collect::<Result<Vec<Script>, _>>()
            .map_err(|it| anyhow!("{it}"))
    };
    let (homes, scripts) = (of_each_rank(Script::making_home)?, of_each_rank(Script::of)?);
    let mut printer = Printer::default();
    let mut part = |scripts: &[Script], of: fn(&Script) -> &[Passage], steps: &[Step]| {
        statements(
            &mut printer,
            scripts.iter().map(of).collect(),
            if case.kind() == Kind::Program { steps } else { &[] },
        )
    };
    let parts = json!({
        "lasting": part(&homes, |it| &it.opening, &[]),
        "opening": part(&scripts, |it| std::slice::from_ref(&it.beginning), &[]) + &part(&scripts, |it| &it.opening, &program.opening),
        "body": part(&scripts, |it| &it.body, &program.body),
        "closing": part(&scripts, |it| &it.closing, &program.closing) + &part(&scripts, |it| &it.parting, &[]),
    });
    let named =
        Store::VARIANTS.iter().map(Store::to_string).filter(|store| parts.to_string().contains(&format!("{store}[")));
    printer.used.extend(named);
    // Open MPI 4 has the persistent collectives under other names.
    let is_extension = |it: &&String| {
        it.starts_with("MPI_") && it.ends_with("_init") && !it.ends_with("end_init") && *it != "MPI_Recv_init"
    };
    let meets = ["meet", "gauge", "arrive", "compare", "create_team"].iter().any(|it| printer.used.contains(*it));
    let size = |store: Store| homes.iter().chain(&scripts).map(|it| it.sizes[store as usize]).max().unwrap_or(0);
    let template = if api == Api::Mpi {
        ("mpi.c", include_str!("templates/mpi.c"))
    } else {
        ("ucc.c", include_str!("templates/ucc.c"))
    };
    let word = |text: &str| comment(&shlex::try_quote(text).unwrap_or_default());
    let ambient: Vec<_> =
        origin.ambient.iter().map(|(name, value)| format!("{}={}", comment(name), word(value))).collect();
    let context = json!({
        "name": case.to_string(),
        "versions": comment(&origin.versions),
        "prefix": word(&origin.prefix),
        "mpicc": word(&origin.mpicc),
        "mpiexec": word(&origin.mpiexec),
        "nodes": origin.spread.nodes,
        "hosts": origin.hosts,
        "node_of_each_rank": list(origin.spread.node_of_each_rank()),
        "placing": origin.placing.join(" "),
        "ambient": ambient,
        "forced": origin.forced.iter().map(|(name, value)| [name, value].map(|it| string_literal(it))).collect::<Vec<_>>(),
        "timeout": origin.timeout_seconds,
        "p": params,
        "rounds": program.rounds,
        "gpu": params.needs_gpu(),
        "access": program.access,
        "times_out": case.kind() == Kind::Timeout,
        "data": data::describe(&scripts, origin.seed, case.salt()),
        "sizes": std::collections::BTreeMap::from_iter(Store::VARIANTS.iter().map(|&it| (it.to_string(), size(it)))),
        "meets": meets,
        "extensions": Vec::from_iter(printer.used.iter().filter(is_extension)),
        "used": printer.used,
        "parts": parts,
        "gauge": {"spans": SPANS, "warm": WARM_SPANS, "bytes": LEAST_LEAK},
    });
    render(&[&[template][..], &SHARED].concat(), context)
}

/// Text that cannot end a comment, open another or continue on the next line.
fn comment(text: &str) -> String {
    text.replace(char::is_control, " ").replace("*/", "*''/").replace("/*", "/''*").replace("??", "?''?")
}

fn string_literal(text: &str) -> String {
    let spell = |byte: u8| {
        if byte.is_ascii_graphic() && !b"\"\\?".contains(&byte) {
            char::from(byte).into()
        } else {
            format!("\\{byte:03o}")
        }
    };
    format!("\"{}\"", text.bytes().map(spell).collect::<String>())
}

fn list(items: impl IntoIterator<Item: ToString>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    format!("{{{}}}", if items.is_empty() { "0".into() } else { items.join(", ") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(comment("a*/b/*c\nd"), "a*''/b/''*c d");
        assert_eq!(string_literal("a\"b\\\n"), r#""a\042b\134\012""#);
    }
}
