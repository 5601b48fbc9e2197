//! The parts of a library: those that are installed, or those that a job was seen to use.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub type Names = BTreeSet<String>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Parts {
    /// The layers that match messages, such as `ob1` or `ucx`.
    pub messaging: Names,
    pub collectives: Names,
    /// What moves the bytes beneath those, such as `tcp` or `ucx/posix`.
    pub transports: Names,
    pub plugins: Names,
}

pub fn names(items: impl IntoIterator<Item: Into<String>>) -> Names {
    items.into_iter().map(Into::into).collect()
}

impl Parts {
    /// Each kind of part that there is any of.
    pub fn by_kind(&self) -> impl Iterator<Item = (&'static str, &Names)> {
        let Parts { messaging, collectives, transports, plugins } = self;
        [("messaging", messaging), ("collectives", collectives), ("transports", transports), ("plugins", plugins)]
            .into_iter()
            .filter(|(_, names)| !names.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.by_kind().next().is_none()
    }

    pub fn add(&mut self, more: Parts) {
        self.messaging.extend(more.messaging);
        self.collectives.extend(more.collectives);
        self.transports.extend(more.transports);
        self.plugins.extend(more.plugins);
    }

    pub fn without(&self, other: &Parts) -> Parts {
        Parts {
            messaging: &self.messaging - &other.messaging,
            collectives: &self.collectives - &other.collectives,
            transports: &self.transports - &other.transports,
            plugins: &self.plugins - &other.plugins,
        }
    }
}
