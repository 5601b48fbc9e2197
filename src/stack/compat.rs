//! Whether a UCC can run on a UCX, judged from their files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::elf::{self, Elf};
use super::{Ucx, plugins};
use crate::case::Version;
use crate::product::UCC;

/// A release in which UCS changed something that UCC uses.
struct Break {
    since: Version,
    what: &'static str,
    fatal: bool,
}

const BREAKS: [Break; 4] = [
    Break { since: Version(1, 14, 0), what: "the parameters of memory pools", fatal: true },
    Break { since: Version(1, 15, 0), what: "the arguments of ucs_config_parser_fill_opts", fatal: true },
    Break { since: Version(1, 17, 0), what: "the size of a configuration field", fatal: true },
    Break { since: Version(1, 19, 0), what: "the functions that print a configuration", fatal: false },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    #[strum(to_string = "compatible")]
    Compatible,
    #[strum(to_string = "works but unsupported")]
    Unsupported,
    #[strum(to_string = "incompatible")]
    Incompatible,
}

#[derive(Clone, Debug)]
pub struct Compatibility {
    pub verdict: Verdict,
    pub built_with: Option<Version>,
    pub cause: String,
    pub can_print_configuration: bool,
}

/// The transport plugin without which UCC cannot talk between ranks.
pub fn tl_ucp(libucc: &Path) -> Option<PathBuf> {
    plugins(&UCC, libucc).into_iter().find(|it| elf::family(it) == Some("libucc_tl_ucp"))
}

pub fn assess(libucc: &Path, ucx: &Ucx, running: Option<Version>) -> Compatibility {
    let plugin = tl_ucp(libucc);
    let built_with = plugin.as_ref().and_then(|it| elf::ucx_built_with(&elf::contents(it).ok()?));
    let offered: BTreeSet<String> =
        ucx.files().iter().filter_map(|it| Elf::read(it).ok()).flat_map(|it| it.exports).collect();
    let wanted =
        std::iter::once(libucc).chain(plugin.as_deref()).filter_map(|it| Elf::read(it).ok()).flat_map(|it| it.imports);
    let from_ucx = |symbol: &String| ["ucs_", "ucp_", "uct_", "ucm_"].iter().any(|prefix| symbol.starts_with(prefix));
    judge(built_with, running, &wanted.filter(from_ucx).filter(|it| !offered.contains(it)).collect())
}

fn judge(built_with: Option<Version>, running: Option<Version>, missing: &BTreeSet<String>) -> Compatibility {
    let series = built_with.zip(running.map(Version::series));
    let crossed = |it: &&Break| series.is_some_and(|(built, running)| (built < it.since) != (running < it.since));
    let fatal = BREAKS.iter().filter(crossed).find(|it| it.fatal);
    let (verdict, cause) = match (series, fatal) {
        _ if !missing.is_empty() => {
            let names: Vec<_> = missing.iter().take(4).map(String::as_str).collect();
            (Verdict::Incompatible, format!("this UCX lacks {}", names.join(", ")))
        }
        (_, Some(Break { since, what, .. })) => {
            (Verdict::Incompatible, format!("UCX {}.{} changed {what}", since.0, since.1))
        }
        (Some((built, running)), _) if running < built => {
            (Verdict::Unsupported, "this UCX is older than the one that UCC was built with".into())
        }
        _ => (Verdict::Compatible, "no symbol is missing, and no known break lies between".into()),
    };
    Compatibility { verdict, built_with, cause, can_print_configuration: !BREAKS.iter().any(|it| crossed(&it)) }
}

impl Compatibility {
    /// The verdict with both versions, both paths and the remedy.
    pub fn explain(&self, libucc: &Path, ucx: &Ucx, running: Option<Version>) -> String {
        let built = self.built_with.map(|it| format!("{}.{}", it.0, it.1));
        let mut text = format!(
            "{}: {}\n{} was built with UCX {}\n{} is UCX {}",
            self.verdict,
            self.cause,
            libucc.display(),
            built.as_deref().unwrap_or("unknown"),
            ucx.ucs.display(),
            running.map_or("unknown".into(), |it| it.to_string()),
        );
        if self.verdict != Verdict::Compatible {
            let wanted = built.map_or("the UCX that UCC was built with".into(), |it| format!("UCX {it}"));
            text += &format!("\nrebuild UCC against this UCX, or point --ucx at {wanted}");
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verdicts_follow_the_breaks() {
        let verdict =
            |built, running| judge(Some(Version(1, built, 0)), Some(Version(1, running, 1)), &<_>::default()).verdict;
        assert_eq!([14, 17, 18, 22].map(|running| verdict(15, running)), [Verdict::Incompatible; 4]);
        assert_eq!([verdict(15, 15), verdict(15, 16), verdict(18, 22)], [Verdict::Compatible; 3]);
        assert_eq!([verdict(18, 17), verdict(22, 17), verdict(22, 20)], [Verdict::Unsupported; 3]);
    }

    #[test]
    fn an_unknown_build_version_is_no_failure_but_a_missing_symbol_is() {
        let running = Some(Version(1, 13, 0));
        assert_eq!(judge(None, running, &<_>::default()).verdict, Verdict::Compatible);
        assert_eq!(judge(None, running, &["ucs_config_doc_nop".into()].into()).verdict, Verdict::Incompatible);
    }
}
