//! GoogleTest's rules for values, which differ between a flag and its variable, and for files of flags.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::output::tell;
use anyhow::{Context, Result, ensure};
use clap::builder::TypedValueParser;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, Command};

const FLAGFILE: &str = "--gtest_flagfile";
const LONGEST_FLAGFILE: u64 = 16 << 20;

/// A parser that is told whether its text comes from a variable.
#[derive(Clone)]
struct BySource<F>(F);

impl<T, F> TypedValueParser for BySource<F>
where
    T: Clone + Send + Sync + 'static,
    F: Fn(&str, Option<&OsStr>) -> Result<T, &'static str> + Clone + Send + Sync + 'static,
{
    type Value = T;

    fn parse_ref(&self, command: &Command, arg: Option<&Arg>, text: &OsStr) -> Result<T, clap::Error> {
        self.parse_ref_(command, arg, text, ValueSource::CommandLine)
    }

    fn parse_ref_(
        &self,
        command: &Command,
        arg: Option<&Arg>,
        text: &OsStr,
        source: ValueSource,
    ) -> Result<T, clap::Error> {
        let variable = arg.and_then(Arg::get_env).filter(|_| source == ValueSource::EnvVariable);
        let (parse, variable) = (self.0.clone(), variable.map(OsStr::to_owned));
        (move |text: &str| parse(text, variable.as_deref())).parse_ref(command, arg, text)
    }
}

/// An empty variable counts as unset, like every other that collcheck reads.
fn is_on(text: &str, is_variable: bool, default: bool) -> bool {
    match text {
        "" if is_variable => default,
        _ if is_variable => text != "0",
        _ => !text.starts_with(['0', 'f', 'F']),
    }
}

/// Makes `arg` a switch, which may have a value.
pub fn switch(arg: Arg, default: bool) -> Arg {
    let parser = BySource(move |text: &str, variable: Option<&OsStr>| Ok(is_on(text, variable.is_some(), default)));
    let arg = arg.value_name("0|1").value_parser(parser).action(ArgAction::Set).num_args(0..=1).require_equals(true);
    arg.default_missing_value("1").default_value(if default { "1" } else { "0" }).hide_default_value(!default)
}

/// A variable that holds no number is passed over with a warning.
pub fn number(default: i64) -> impl TypedValueParser<Value = i64> {
    BySource(move |text: &str, variable: Option<&OsStr>| {
        let parsed = text.trim().parse().ok().or_else(|| text.trim().parse().ok().map(u64::cast_signed));
        if let Some(name) = variable.filter(|_| parsed.is_none() && !text.is_empty()) {
            tell(&format!("{}={text} is no whole number, so {default} is used", name.display()));
        }
        parsed.or(variable.map(|_| default)).ok_or("give a whole number")
    })
}

fn flags_in(path: &Path) -> Result<Vec<OsString>> {
    let mut text = String::new();
    std::fs::File::open(path)?.take(LONGEST_FLAGFILE + 1).read_to_string(&mut text)?;
    ensure!(text.len() as u64 <= LONGEST_FLAGFILE, "it is over the limit of 16 MiB");
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
    let flags = lines.filter(|(_, line)| !line.is_empty()).map(|(number, line)| {
        let is_flag = line.starts_with("--gtest_") && !line.starts_with(FLAGFILE);
        ensure!(is_flag, "line {number} is `{line:.80}`; each line holds one --gtest_ flag, other than {FLAGFILE}");
        Ok(line.into())
    });
    flags.collect()
}

/// Puts the flags of each `--gtest_flagfile` in its place, so that a later flag beats them.
pub fn with_flagfiles(words: Vec<OsString>) -> Result<Vec<OsString>> {
    let (mut words, mut expanded) = (words.into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let path = match word.as_bytes().strip_prefix(FLAGFILE.as_bytes()) {
            Some([b'=', path @ ..]) => OsStr::from_bytes(path).into(),
            Some([]) => words.next().with_context(|| format!("{FLAGFILE} needs a file"))?,
            _ => {
                expanded.push(word);
                continue;
            }
        };
        expanded.extend(flags_in(Path::new(&path)).with_context(|| format!("{FLAGFILE}={}", path.display()))?);
    }
    Ok(expanded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_is_off_by_its_first_letter_and_a_variable_only_as_0() {
        let texts = ["0", "00", "false", "Foo", "no", "1", ""];
        assert_eq!(texts.map(|it| is_on(it, false, false)), [false, false, false, false, true, true, true]);
        assert_eq!(texts.map(|it| is_on(it, true, false)), [false, true, true, true, true, true, false]);
    }
}
