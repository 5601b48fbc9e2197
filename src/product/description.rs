//! What there is to say of a library.

use std::path::{Path, PathBuf};

use super::{Inside, Mpiexec, Signs, Survey, Variable};
use crate::case::{Algorithm, Api, Kind, Params, Settings, Spread, Version};
use crate::evidence::{Names, Parts};

pub type Variables = Vec<(&'static str, String)>;

pub struct Product {
    /// In reports and in lists of known defects.
    pub name: &'static str,
    pub api: Api,
    /// What [`name_in_banner`] makes of its banners.
    pub calls_itself: &'static [&'static str],
    /// Text in its file, which tells how to launch it before it has been asked.
    pub mark: &'static str,
    /// Text that is in its file only if its assertions were compiled in.
    pub assertion: Option<&'static str>,
    /// The program beside it that tells how it was built, its argument, and how the telling lines start.
    pub build_teller: Option<(&'static str, &'static str, &'static [&'static str])>,
    /// The variable that overrides the compiler behind its `mpicc`, which may be one of the packager's own.
    pub compiler_variable: Option<&'static str>,
    /// Its own shared libraries, of which a process must map no two copies.
    pub libraries: &'static [&'static str],
    /// Relative to the library's folder.
    pub plugin_folders: &'static [&'static str],
    pub plugin_prefixes: &'static [&'static str],
    /// How the names of its variables start.
    pub variable_prefixes: &'static [&'static str],
    /// The places where it looks for a configuration, given its prefix and the user's home.
    pub configuration_files: fn(&Path, &Path) -> Vec<PathBuf>,
    /// What collcheck sets for it, unless the user has.
    pub settings: fn(&Installation) -> Variables,
    /// The same for a case that asks for several nodes.
    pub across_nodes: &'static [(&'static str, &'static str)],
    /// Variables that name devices or a way to other hosts. Made nodes have their own, so the user's cannot hold there.
    pub on_made_nodes: &'static [(&'static str, Option<&'static str>)],
    /// The variable that lists the transports that it may use.
    pub transport_list: Option<&'static str>,
    /// What makes it take the ranks of one host for those of several, with TCP between them.
    pub pretend_nodes: fn(Spread) -> Option<Settings>,
    /// Whether the build with this banner takes each rank for a host of its own.
    pub isolates_ranks: fn(Version, &str) -> bool,
    /// Variables that name the folder for its shared memory.
    pub segment_folder_variables: &'static [&'static str],
    /// How the paths start of the files that it removes only on a clean exit.
    pub leftovers: &'static [&'static str],
    pub launcher: Option<&'static Mpiexec>,
    /// Whether it keeps the processor while it waits.
    pub spins: bool,
    /// Bytes that an idle rank takes.
    pub memory_per_rank: u64,
    /// Whether it can take seconds over some ten thousand elements of a derived type or a padded pair.
    pub packs_slowly: bool,
    /// Why this release must not even be asked for a case.
    pub lacks: fn(Version, Kind, &Params) -> Option<String>,
    pub algorithms: fn(&[Variable]) -> Vec<Algorithm>,
    /// What it prints when it passes over a forced algorithm. No call tells that.
    pub fallback_notice: Option<&'static str>,
    /// How to force a value of the `transport` key, if this product knows it.
    pub transport: fn(&str, Spread) -> Option<Transport>,
    /// Its parts other than plugins.
    pub installed: fn(&Survey) -> Parts,
    pub used: fn(&Signs) -> Parts,
    /// The number by which it knows this host, if no call tells who shares one.
    pub host_identity: fn(&dyn Inside) -> Option<usize>,
    /// Whether that comes from the kernel's boot id, which the containers of one machine share.
    pub goes_by_boot_id: bool,
    /// The components that serve the communicator with this handle.
    pub serving: fn(&dyn Inside, usize) -> Names,
}

/// What a description leaves unsaid.
pub(super) const PLAIN: Product = Product {
    name: "",
    api: Api::Mpi,
    calls_itself: &[],
    mark: "",
    assertion: None,
    build_teller: None,
    compiler_variable: None,
    libraries: &[],
    plugin_folders: &[],
    plugin_prefixes: &[],
    variable_prefixes: &[],
    configuration_files: |_, _| Vec::new(),
    settings: |_| Vec::new(),
    across_nodes: &[],
    on_made_nodes: &[],
    transport_list: None,
    pretend_nodes: |_| None,
    isolates_ranks: |_, _| false,
    segment_folder_variables: &[],
    leftovers: &[],
    launcher: None,
    spins: false,
    memory_per_rank: 20 << 20,
    packs_slowly: false,
    lacks: |_, _, _| None,
    algorithms: |_| Vec::new(),
    fallback_notice: None,
    transport: |_, _| None,
    installed: |_| Parts::default(),
    used: |_| Parts::default(),
    host_identity: |_| None,
    goes_by_boot_id: false,
    serving: |_, _| Names::new(),
};

/// Where a library is, and where its jobs run.
#[derive(Clone, Copy)]
pub struct Installation<'a> {
    pub prefix: Option<&'a Path>,
    /// Whether it lies away from the prefix that it was built for.
    pub staged: bool,
    pub one_host: bool,
}

pub struct Transport {
    pub settings: Settings,
    /// The parts that the build must have, and that the job must be seen to use.
    pub parts: Parts,
    pub reaches_other_hosts: bool,
}

impl Product {
    /// `family` is a file's name up to `.so`.
    pub fn has_plugin(&self, family: &str) -> bool {
        // It lies beside libucs and is meant for LD_PRELOAD.
        family != "libucs_signal" && self.plugin_prefixes.iter().any(|prefix| family.starts_with(prefix))
    }
}

impl std::fmt::Debug for Product {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.name)
    }
}

pub(super) fn pairs<Name: From<&'static str>, All: FromIterator<(Name, String)>>(
    listed: &[(&'static str, &str)],
) -> All {
    listed.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}
