//! The releases that `every_release` in ci/parts/common.sh installs.

pub struct Library {
    pub name: &'static str,
    pub api: &'static str,
    /// Oldest first.
    pub versions: &'static [&'static str],
    /// What Debian sid has. ci/parts/sid runs tests in its container.
    pub on_sid: Option<&'static str>,
}

pub const UCX: Library = Library {
    name: "ucx",
    api: "ucp",
    versions: &["1.12.1", "1.13.1", "1.14.1", "1.15.0", "1.16.0", "1.17.0", "1.18.1", "1.19.1", "1.20.1", "1.22.0"],
    on_sid: Some("1.23.0"),
};

pub const UCC: Library = Library {
    name: "ucc",
    api: "ucc",
    versions: &["1.3.0", "1.4.4", "1.5.0", "1.5.1", "1.6.0", "1.7.0", "1.8.0"],
    on_sid: Some("1.9.0"),
};

pub const OPEN_MPI: Library = Library {
    name: "openmpi",
    api: "mpi",
    versions: &[
        "4.1.1", "4.1.2", "4.1.3", "4.1.4", "4.1.5", "4.1.6", "5.0.0", "5.0.2", "5.0.3", "5.0.5", "5.0.6", "5.0.7",
        "5.0.8", "5.0.10", "5.0.11",
    ],
    on_sid: Some("6.0.0"),
};

pub const MPICH: Library = Library {
    name: "mpich",
    api: "mpi",
    versions: &[
        "4.0.2", "4.0.3", "4.1.1", "4.1.2", "4.2.1", "4.2.2", "4.2.3", "4.3.0", "4.3.1", "4.3.2", "5.0.0", "5.0.1",
        "5.0.2",
    ],
    on_sid: Some("5.0.2"),
};

pub const INTEL_MPI: Library =
    Library { name: "intelmpi", api: "mpi", versions: &["2021.17.0", "2021.19.0"], on_sid: None };

pub const MVAPICH: Library = Library { name: "mvapich", api: "mpi", versions: &["4.1.0"], on_sid: None };

pub const LIBRARIES: [Library; 6] = [UCX, UCC, OPEN_MPI, MPICH, INTEL_MPI, MVAPICH];

impl Library {
    pub fn every_version(&self) -> impl Iterator<Item = &'static str> {
        self.versions.iter().copied().chain(self.on_sid.filter(|it| !self.versions.contains(it)))
    }

    pub fn stack(&self, version: &str) -> String {
        match (self.name, version) {
            ("ucx", "1.22.0") | ("ucc", "1.8.0") | ("openmpi", "5.0.11") => "reference".into(),
            ("mvapich", "4.1.0") => "mvapich-4.1".into(),
            (name, _) => format!("{name}-{version}"),
        }
    }
}
