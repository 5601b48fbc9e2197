//! The versions and workarounds in the built-in list of known defects, against its reproducers on every release.

use std::path::PathBuf;

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::harness::*;
use crate::releases::*;
use crate::reproducers::{ATTEMPTS, Ending, execute, header, needs_certain_hardware, needs_much_memory, side_by_side};

#[derive(Deserialize)]
struct List {
    defects: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    id: String,
    library: String,
    #[serde(default)]
    with_assertions: bool,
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
    /// instead, and its releases 4.0 do not list theirs. A program of UCX may use what a release does not allow.
    fn is_not_offered(&self, release: &str) -> bool {
        let may_be_ignored =
            |case: &&str| self.library == "ucx" || (case.contains("/component=") && self.library != "mpich");
        header(&self.text(), "Case: ").filter(may_be_ignored).is_some_and(|case| {
            let written = finish(&mut on(release, &["repro", case]));
            let lacks = written.status != 0
                && ["the library has no", "ucp.h has", "protocols has no"].iter().any(|it| written.text.contains(it));
            if lacks {
                println!("{} on {release}: not offered", self.id);
            }
            lacks
        })
    }

    /// None for a release that is left to the other run: the one in sid's container, or the one outside.
    fn builds_at_hand(&self, library: &Library, version: &str) -> Vec<String> {
        let needs_sid = library.on_sid == Some(version)
            && (!library.versions.contains(&version) || self.text().contains("needs Debian's build"));
        // On several nodes Debian 12's MPICH hangs at the end of most programs, which would pass for their defect.
        let text = self.text();
        let suits_debian = !text.contains("collcheck nodes") || header(&text, "Fails on: ") == Some("debian-mpich");
        match (needs_sid, std::env::var_os("ON_SID").is_some(), library.name) {
            (true, true, "mpich") => vec!["debian-mpich".into()],
            (true, true, _) => vec!["/usr".into()],
            (false, false, "mpich") if version == "4.0.2" && suits_debian => {
                vec!["debian-mpich".into(), library.stack(version)]
            }
            (false, false, "ucx") if version == "1.13.1" => vec![library.stack(version), "/usr".into()],
            (false, false, "ucx") if self.with_assertions && version != "1.12.1" => vec![],
            (false, false, _) => vec![library.stack(version)],
            _ => vec![],
        }
    }

    /// Whether `version` has the defect, and the build that showed it. Without a build the list is believed.
    fn sighting(&self, library: &Library, version: &str) -> Option<Option<String>> {
        let (is_listed, builds) = (self.seen_in.iter().any(|it| it == version), self.builds_at_hand(library, version));
        if builds.is_empty() {
            return is_listed.then_some(None);
        }
        let shows = |build: &String| self.run(build, "", is_listed).shows_a_defect() && !self.is_not_offered(build);
        builds.into_iter().find(shows).map(Some)
    }

    fn errors(&self, library: &Library) -> Vec<String> {
        let failing = |version| Some((version, self.sighting(library, version)?));
        let (seen, builds): (Vec<&str>, Vec<_>) = library.every_version().filter_map(failing).unzip();
        println!("{}: seen_in: [{}]", self.id, seen.join(", "));
        let (Some(first), Some(last)) = (seen.first(), seen.last()) else {
            return vec!["its reproducer fails on no release".into()];
        };
        let fix = library.every_version().skip_while(|it| it != last).nth(1);
        // A program that does not build or start is no sign of a fix.
        let mut fixed_builds = fix.into_iter().flat_map(|version| self.builds_at_hand(library, version));
        let unproved =
            fixed_builds.find(|build| self.run(build, "", false) != Ending::Passed && !self.is_not_offered(build));
        let cure = self.workaround.as_ref().zip(builds.iter().flatten().last());
        let no_cure = cure.filter(|(settings, build)| self.run(build, settings, false) != Ending::Passed);
        let errors = [
            (self.seen_in != seen).then(|| format!("`seen_in` should be [{}]", seen.join(", "))),
            (self.from != *first).then(|| format!("`from` should be {first}")),
            (self.fixed_in.as_deref() != fix).then(|| format!("`fixed_in` should be {}", fix.unwrap_or("left out"))),
            unproved.map(|build| format!("its reproducer does not pass on {build}, which has the fix")),
            no_cure.map(|(settings, build)| format!("{settings} does not help on {build}")),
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
    let check = |entry: &Entry| {
        let library = LIBRARIES.into_iter().find(|it| it.name == entry.library).unwrap();
        Vec::from_iter(entry.errors(&library).iter().map(|error| format!("{}: {error}", entry.id)))
    };
    let (large, small): (Vec<_>, Vec<_>) = entries.into_iter().partition(|it| needs_much_memory(&it.text()));
    let mut errors = side_by_side(small.into_iter(), check).concat();
    errors.extend(large.into_iter().flat_map(check));
    assert!(errors.is_empty(), "{}", errors.join("\n"));
}
