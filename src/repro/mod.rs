//! Writes a case as a standalone C program, which computes its expected values itself.

mod data;
mod series;
mod statements;
mod teams;
mod text;
mod ucp;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::case::{Api, Case, Kind, Settings, Spread};
use crate::template::render;

const SHARED: [(&str, &str); 7] = [
    ("common.c", include_str!("templates/common.c")),
    ("data.c", include_str!("templates/data.c")),
    ("checks.c", include_str!("templates/checks.c")),
    ("launch.c", include_str!("templates/launch.c")),
    ("ucp_requests.c", include_str!("templates/ucp_requests.c")),
    ("ucp_messages.c", include_str!("templates/ucp_messages.c")),
    ("ucp_memory.c", include_str!("templates/ucp_memory.c")),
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
    let is_program = matches!(case.kind(), Kind::Program | Kind::Transfer | Kind::UcpLifecycle)
        || (case.kind().runs_collective() && case.kind() != Kind::ConcurrentTeams);
    ensure!(
        is_program,
        "repro writes programs, transfers and collectives on one thread, and this case is of the kind {}",
        case.kind()
    );
    Ok(())
}

pub fn program(case: &Case, origin: &Origin) -> Result<String> {
    let (template, mut context) = match case.api() {
        Api::Mpi => (("mpi.c", include_str!("templates/mpi.c")), teams::describe(case, origin.seed)?),
        Api::Ucc => (("ucc.c", include_str!("templates/ucc.c")), teams::describe(case, origin.seed)?),
        Api::Ucp => (("ucp.c", include_str!("templates/ucp.c")), ucp::describe(case)?),
    };
    let word = |text: &str| comment(&shlex::try_quote(text).unwrap_or_default());
    let ambient: Vec<_> =
        origin.ambient.iter().map(|(name, value)| format!("{}={}", comment(name), word(value))).collect();
    let common = json!({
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
        "p": case.params,
    });
    common.as_object().into_iter().flatten().for_each(|(name, value)| context[name] = value.clone());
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
