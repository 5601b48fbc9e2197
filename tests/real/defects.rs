//! The versions and workarounds in the built-in list of known defects, against its reproducers on every release.

use std::path::PathBuf;

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::harness::*;
use crate::releases::*;
use crate::reproducers::{ATTEMPTS, Ending, execute, header, needs_certain_hardware};

#[derive(Deserialize)]
struct List {
    defects: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    id: String,
    library: String,
    from: String,
    fixed_in: Option<String>,
    seen_in: Vec<String>,
    reproducer: String,
    workaround: Option<String>,
}

impl Entry {
    fn source(&self) -> PathBuf {
        in_project("fixtures/reproducers").join(&self.reproducer)
    }

    fn text(&self) -> String {
        std::fs::read_to_string(self.source()).unwrap()
    }

    fn run(&self, release: &str, settings: &str, should_fail: bool) -> Ending {
        let mut ending = Ending::NotReached;
        for _ in 0..ATTEMPTS {
            ending = execute(&self.source(), release, settings);
            println!("{} on {release}: {ending:?} {settings}", self.id);
            let is_settled = if should_fail { ending.shows_a_defect() } else { ending != Ending::Hung };
            if is_settled {
                break;
            }
        }
        ending
    }

    /// A library may ignore an algorithm that it lacks, and what fails then is something else. MPICH refuses to start
    /// instead, and its releases 4.0 do not list theirs.
    fn lacks_the_algorithm(&self, release: &str) -> bool {
        let may_be_ignored = |case: &&str| case.contains("/component=") && self.library != "mpich";
        header(&self.text(), "Case: ").filter(may_be_ignored).is_some_and(|case| {
            let written = finish(&mut on(release, &["repro", case]));
            let lacks = written.status != 0 && written.text.contains("the library has no");
            if lacks {
                println!("{} on {release}: no such algorithm", self.id);
            }
            lacks
        })
    }

    /// The build of `version` on which the reproducer fails.
    fn failing_build(&self, library: &Library, version: &str) -> Option<String> {
        let should_fail = self.seen_in.iter().any(|it| it == version);
        let debian = ((library.name, version) == ("mpich", "4.0.2")).then(|| "debian-mpich".into());
        let mut builds = debian.into_iter().chain([library.stack(version)]);
        builds.find(|it| self.run(it, "", should_fail).shows_a_defect() && !self.lacks_the_algorithm(it))
    }

    fn errors(&self, library: &Library) -> Vec<String> {
        let failing = |&version| Some((version, self.failing_build(library, version)?));
        let (seen, builds): (Vec<&str>, Vec<_>) = library.versions.iter().filter_map(failing).unzip();
        println!("{}: seen_in: [{}]", self.id, seen.join(", "));
        let (Some(first), Some(last), Some(newest_build)) = (seen.first(), seen.last(), builds.last()) else {
            return vec!["its reproducer fails on no release".into()];
        };
        let fix = library.versions.iter().copied().skip_while(|it| it != last).nth(1);
        let is_no_cure = |settings: &&String| self.run(newest_build, settings, false) != Ending::Passed;
        let errors = [
            (self.seen_in != seen).then(|| format!("`seen_in` should be [{}]", seen.join(", "))),
            (self.from != *first).then(|| format!("`from` should be {first}")),
            (self.fixed_in.as_deref() != fix).then(|| format!("`fixed_in` should be {}", fix.unwrap_or("left out"))),
            self.workaround.as_ref().filter(is_no_cure).map(|it| format!("{it} does not help on {newest_build}")),
        ];
        errors.into_iter().flatten().collect()
    }
}

#[test]
fn the_list_says_what_the_reproducers_show() {
    let list: List =
        serde_saphyr::from_str(&std::fs::read_to_string(in_project("suites/known_defects.yaml")).unwrap()).unwrap();
    let filter = std::env::var("DEFECTS").unwrap_or("*".into());
    let is_wanted = |entry: &&Entry| filter.split(':').any(|pattern| WildMatch::new(pattern).matches(&entry.id));
    let entries: Vec<_> =
        list.defects.iter().filter(is_wanted).filter(|it| !needs_certain_hardware(&it.text())).collect();
    assert!(!entries.is_empty(), "DEFECTS={filter} matches no entry that runs on any machine");
    let mut errors = Vec::new();
    for entry in entries {
        let library = LIBRARIES.into_iter().find(|it| it.name == entry.library).unwrap();
        errors.extend(entry.errors(&library).iter().map(|error| format!("{}: {error}", entry.id)));
    }
    assert!(errors.is_empty(), "{}", errors.join("\n"));
}
