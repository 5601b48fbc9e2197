//! The `steps` of a scenario, whose placeholders take the values under `with`.

use anyhow::{Context, Result, anyhow, ensure};
use indexmap::IndexMap;

use super::yaml::List;
use crate::case::{Api, Field, Steps, suggest};
use crate::program::check_notation;

/// In one scenario. Each has to be proved legal.
pub const MAX_PROGRAMS: usize = 100_000;
const MAX_PLACEHOLDERS: usize = 16;

/// A placeholder has one value throughout a program, and a value may hold further placeholders.
pub fn variants(api: Api, written: &str, with: &IndexMap<String, List<String>>) -> Result<Vec<Steps>> {
    let mut all = Vec::new();
    fill(api, written, with, 0, &mut all).with_context(|| format!("the program `{written}`")).map(|()| all)
}

fn fill(api: Api, text: &str, with: &IndexMap<String, List<String>>, depth: usize, all: &mut Vec<Steps>) -> Result<()> {
    let Some((name, _)) = text.split_once('{').and_then(|(_, rest)| rest.split_once('}')) else {
        let steps = Steps::read(text).map_err(|problem| anyhow!(problem))?;
        // A point that is not legal is dropped, and a misspelt one must not go the same way.
        check_notation(api, steps).map_err(|problem| anyhow!(problem))?;
        all.push(steps);
        return Ok(());
    };
    ensure!(depth < MAX_PLACEHOLDERS, "it has over {MAX_PLACEHOLDERS} placeholders, or one that holds itself");
    let names = || suggest(name, with.keys().map(String::as_str));
    let List(values) = with.get(name).with_context(|| format!("`with` has no `{name}`; {}", names()))?;
    ensure!(!values.is_empty(), "`{name}` under `with` has no value");
    let placeholder = format!("{{{name}}}");
    for value in values {
        ensure!(all.len() < MAX_PROGRAMS, "it is over the limit of {MAX_PROGRAMS} programs");
        let growth = value.len().saturating_mul(text.matches(&placeholder).count());
        ensure!(text.len().saturating_add(growth) < 1 << 16, "it is too long with its placeholders filled");
        fill(api, &text.replace(&placeholder, value), with, depth + 1, all)?;
    }
    Ok(())
}
