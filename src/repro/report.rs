//! A bug report in Markdown.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::{Origin, header, program};
use crate::case::{Case, Settings};
use crate::evidence::Failure;
use crate::report::printable;
use crate::template::render;

/// One library of the stack.
#[derive(Serialize)]
pub struct Build {
    pub name: String,
    pub version: String,
    pub path: String,
    /// What its own tool says of how it was built.
    pub flags: Vec<String>,
    pub has_assertions: Option<bool>,
}

pub struct Report<'a> {
    /// The case that the user named, and the smallest that fails like it.
    pub asked: &'a Case,
    pub case: &'a Case,
    pub failure: &'a Failure,
    pub nearest_pass: Option<&'a Case>,
    pub builds: Vec<Build>,
    pub system: String,
    pub origin: &'a Origin,
    pub rerun: String,
}

/// A block that its text cannot end, whatever a library has printed.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}{language}\n{}\n{fence}", printable(text.trim_end()))
}

impl Report<'_> {
    pub fn markdown(&self) -> Result<String> {
        let Report { case, failure, origin, .. } = *self;
        let code = program(case, origin, Some(failure))?;
        let commands =
            Vec::from_iter(header::commands(case, origin, &code).iter().map(|it| it.trim_start().to_owned()));
        let assignments =
            |settings: &Settings| String::from_iter(settings.iter().map(|(name, value)| format!("{name}={value}\n")));
        let settings =
            [&origin.forced, &origin.ambient].map(|it| (!it.is_empty()).then(|| fenced("", &assignments(it))));
        let build = |it: &Build| {
            let assertions =
                it.has_assertions.map(|has| format!("assertions are compiled {}", if has { "in" } else { "out" }));
            let flags =
                if it.flags.is_empty() { vec!["it does not tell its build flags".into()] } else { it.flags.clone() };
            format!(
                "{} {} ({})\n{}",
                it.name,
                it.version,
                it.path,
                String::from_iter(flags.into_iter().chain(assertions).map(|it| format!("  {it}\n")))
            )
        };
        let context = json!({
            "product": origin.product.name,
            "version": self.builds.iter().find(|it| it.name == origin.product.name).map(|it| &it.version),
            "kind": failure.kind().to_string().replace('_', " "),
            "case": case.to_string(),
            "suite": case.to_string().split('.').next(),
            "asked": (self.asked.params != case.params).then(|| self.asked.to_string()),
            "seen": fenced("", &failure.to_string()),
            "expected": header::expectation(Some(failure)),
            "nearest_pass": self.nearest_pass.map(Case::to_string),
            "builds": fenced("", &(String::from_iter(self.builds.iter().map(build)) + &self.system)),
            "forced": settings[0],
            "ambient": settings[1],
            "commands": fenced("sh", &commands.join("\n")),
            "rerun": fenced("sh", &self.rerun),
            "program": fenced("c", &code),
        });
        render(&[("report.md", include_str!("templates/report.md"))], context)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_block() {
        assert_eq!(fenced("c", "a\n````\n# b\n"), "`````c\na\n````\n# b\n`````");
    }
}
