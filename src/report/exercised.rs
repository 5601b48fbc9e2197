//! Which parts of each library the jobs have used, and which are installed and were left idle.

use std::collections::BTreeMap;

use super::event::{JobEvent, LibraryInfo};
use crate::case::Api;
use crate::evidence::{Names, Parts};

#[derive(Default)]
pub struct Usage {
    /// By the role of the library whose jobs they were.
    by_role: BTreeMap<&'static str, Parts>,
    /// A job of one library loads those of the libraries beneath it too.
    plugins: Names,
}

pub struct Exercise<'a> {
    pub role: &'a str,
    pub library: &'a str,
    pub used: Parts,
    pub unused: Parts,
}

impl Usage {
    /// The layers that carried the messages of `api`, if any was seen.
    pub fn messaging(&self, api: Api) -> Option<&Names> {
        self.by_role.get(api.role()).map(|parts| &parts.messaging).filter(|names| !names.is_empty())
    }

    /// There are none for a run that tells of no job, such as one of an earlier release.
    pub fn exercises<'a>(&'a self, libraries: &'a BTreeMap<String, LibraryInfo>) -> impl Iterator<Item = Exercise<'a>> {
        libraries.iter().filter(|_| !self.by_role.is_empty()).map(|(role, library)| {
            let own = self.by_role.get(role.as_str()).cloned().unwrap_or_default();
            let used = Parts { plugins: &self.plugins & &library.installed.plugins, ..own };
            Exercise { role, library: &library.name, unused: library.installed.without(&used), used }
        })
    }

    pub fn add(&mut self, mut job: JobEvent) {
        self.plugins.append(&mut job.used.plugins);
        if let Ok(api) = job.api.parse::<Api>() {
            self.by_role.entry(api.role()).or_default().add(job.used);
        }
    }
}
