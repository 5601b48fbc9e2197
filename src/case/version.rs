//! Versions of libraries, as they print them and as users write them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Field, Label, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// The first version in a text such as `Open MPI v5.0.11rc1, package: ...`.
    pub fn within(text: &str) -> Option<Self> {
        let mut words = text.split(|c: char| !c.is_ascii_digit() && c != '.');
        words.find(|word| word.contains('.')).and_then(|word| Self::read(word).ok())
    }

    pub fn series(self) -> Self {
        Version(self.0, self.1, 0)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}.{}", self.0, self.1, self.2)
    }
}

impl Field for Version {
    fn read(text: &str) -> Result<Self, String> {
        let parts: Result<Vec<u32>, _> = text.trim_start_matches('v').split('.').map(str::parse).collect();
        match parts.as_deref() {
            Ok(&[major]) => Ok(Version(major, 0, 0)),
            Ok(&[major, minor]) => Ok(Version(major, minor, 0)),
            Ok(&[major, minor, patch, ..]) => Ok(Version(major, minor, patch)),
            _ => Err(format!("`{text}` is not a version such as 1.4.4")),
        }
    }

    fn value(self) -> Value {
        Label::new(&self.to_string()).value()
    }
}
