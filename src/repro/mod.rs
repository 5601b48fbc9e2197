//! Writes a case as a standalone C program, which computes its expected values itself.

mod data;
mod mpi;
mod ucc;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::case::{Api, Case, Kind, Settings};
use crate::oracle::Plan;
use crate::template::render;

const COMMON: (&str, &str) = ("common.c", include_str!("templates/common.c"));

/// What the program's header tells of the stack.
pub struct Origin {
    pub versions: String,
    /// Where the library is installed, with `include` and `lib` below.
    pub prefix: String,
    pub mpicc: String,
    pub mpiexec: String,
    /// Those that the case asks for, which the program sets itself.
    pub forced: Settings,
    /// Those of the user and of collcheck, which go on the command line.
    pub ambient: Settings,
    pub seed: u64,
    pub timeout_seconds: u64,
}

pub fn check(case: &Case) -> Result<()> {
    let supported = matches!(case.kind(), Kind::Collective | Kind::ActiveSet | Kind::OneSided | Kind::Timeout);
    ensure!(supported, "repro writes cases of one collective on one team, and this one is of the kind {}", case.kind());
    Ok(())
}

pub fn program(case: &Case, origin: &Origin) -> Result<String> {
    let (params, api) = (&case.params, case.api());
    let plans: Vec<_> = (0..params.ranks).map(|rank| Plan::new(params, api, rank)).collect();
    let members = if case.kind() == Kind::ActiveSet {
        params.active_set().map(|it| it as u32).collect()
    } else {
        params.member_ranks()
    };
    let (template, call) = match api {
        Api::Mpi => (("mpi.c", include_str!("templates/mpi.c")), mpi::describe(params, &plans)),
        _ => (("ucc.c", include_str!("templates/ucc.c")), ucc::describe(case, &plans)),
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
        "ambient": ambient,
        "forced": origin.forced.iter().map(|(name, value)| [name, value].map(|it| string_literal(it))).collect::<Vec<_>>(),
        "timeout": origin.timeout_seconds,
        "p": params,
        "rounds": params.rounds(),
        "members": list(members),
        "carries_data": params.collective.carries_data(),
        "gpu": params.needs_gpu(),
        "times_out": case.kind() == Kind::Timeout,
        "one_sided": case.kind() == Kind::OneSided,
        "data": data::describe(case, &plans, origin.seed),
        "call": call,
    });
    render(&[template, COMMON], context)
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

/// A C expression that has the given value on each rank.
fn by_rank(values: impl IntoIterator<Item: ToString>) -> String {
    let mut groups: indexmap::IndexMap<String, Vec<usize>> = <_>::default();
    values.into_iter().enumerate().for_each(|(rank, value)| groups.entry(value.to_string()).or_default().push(rank));
    groups.sort_by_key(|_, ranks| ranks.len());
    let usual = groups.pop().unwrap_or_default().0;
    let branches = groups.iter().map(|(value, ranks)| {
        format!("{} ? {value} : ", ranks.iter().map(|rank| format!("rank == {rank}")).collect::<Vec<_>>().join(" || "))
    });
    branches.collect::<String>() + &usual
}

/// The definition of a table with a row for each rank.
fn table(element: &str, name: &str, rows: Vec<Vec<u64>>) -> String {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0).max(1);
    format!("static {element} {name}[RANKS][{columns}] = {};", list(rows.into_iter().map(list)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(comment("a*/b/*c\nd"), "a*''/b/''*c d");
        assert_eq!(string_literal("a\"b\\\n"), r#""a\042b\134\012""#);
    }

    #[test]
    fn the_usual_value_needs_no_condition() {
        assert_eq!(by_rank([7, 7]), "7");
        assert_eq!(by_rank([7, 8, 7]), "rank == 1 ? 8 : 7");
    }
}
