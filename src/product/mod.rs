//! What collcheck knows of each library, as one [`Product`] in one file. Nothing here loads or starts anything.
//!
//! To add one, write its file and put it in [`ALL`].

mod intel_mpi;
mod interface;
mod mpich;
mod mvapich;
mod naming;
mod open_mpi;
mod signs;
mod tuning;
mod ucc;
pub mod ucx;

use std::path::{Path, PathBuf};

pub use interface::Interface;
pub use mpich::MPICH;
pub use naming::{name_in_banner, read_name};
pub use open_mpi::OPEN_MPI;
pub use signs::{Inside, Signs, Survey};
pub use tuning::Variable;
pub use ucc::{UCC, excuse_for_refusal};
pub use ucx::UCX;

use crate::case::{Algorithm, Api, Kind, Params, Placement, Settings, Spread, Version};
use crate::evidence::{Names, Parts};

/// A product that is made from another comes first, since its file has the other's mark too.
pub const ALL: &[&Product] = &[&UCX, &UCC, &OPEN_MPI, &intel_mpi::INTEL_MPI, &mvapich::MVAPICH, &MPICH];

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
    /// Variables that name the folder for its shared memory.
    pub segment_folder_variables: &'static [&'static str],
    /// How the paths start of the files that it removes only on a clean exit.
    pub leftovers: &'static [&'static str],
    pub launcher: Option<&'static Mpiexec>,
    /// Whether it keeps the processor while it waits.
    pub spins: bool,
    /// Bytes that an idle rank takes.
    pub memory_per_rank: u64,
    /// Whether it can take seconds over some ten thousand elements of a derived type.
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
const PLAIN: Product = Product {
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

/// A family of launchers.
pub struct Mpiexec {
    /// Its name on Debian, which keeps two MPIs in one prefix.
    pub suffixed: &'static str,
    /// The files that its names are links to.
    pub programs: &'static [&'static str],
    /// The flags that deal the ranks out to the hosts in turn.
    pub in_turn: &'static [&'static str],
    /// Those that fill one host after another, if a host's name can have its number of ranks behind it.
    pub in_order: Option<&'static [&'static str]>,
    pub hosts_flag: &'static str,
    /// The flag that carries a variable to the other hosts, if they do not all go along.
    pub export_flag: Option<&'static str>,
    /// What its library needs of `srun --mpi`.
    pub slurm_plugin: &'static str,
}

impl Mpiexec {
    /// The flags that put the ranks on the first of `hosts`.
    pub fn placing(&self, spread: Spread, hosts: &[String]) -> Vec<String> {
        let sized = || hosts.iter().zip(spread.sizes());
        let (flags, hosts): (_, Vec<String>) = match self.in_order {
            _ if spread.placement == Placement::Cyclic => (self.in_turn, sized().map(|(it, _)| it.clone()).collect()),
            Some(flags) => (flags, sized().map(|(host, size)| format!("{host}:{size}")).collect()),
            None => (self.in_turn, sized().flat_map(|(host, size)| vec![host.clone(); size as usize]).collect()),
        };
        let hosts = hosts.join(",");
        flags.iter().chain(&[self.hosts_flag, &hosts]).map(|&it| it.into()).collect()
    }
}

pub struct Transport {
    pub settings: Settings,
    /// The parts that the build must have, and that the job must be seen to use.
    pub parts: Parts,
    pub reaches_other_hosts: bool,
}

pub fn named(name: &str) -> Option<&'static Product> {
    ALL.iter().copied().find(|it| it.name == name)
}

pub fn of_api(api: Api) -> impl Iterator<Item = &'static Product> {
    ALL.iter().copied().filter(move |it| it.api == api)
}

/// Those of every product, since one may stand on another. A variable with no value is to be unset.
pub fn on_made_nodes() -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
    ALL.iter().flat_map(|it| it.on_made_nodes).chain(LIBFABRIC_ON_MADE_NODES).copied()
}

impl Product {
    /// `family` is a file's name up to `.so`.
    pub fn has_plugin(&self, family: &str) -> bool {
        // It lies beside libucs and is meant for LD_PRELOAD.
        family != "libucs_signal" && self.plugin_prefixes.iter().any(|prefix| family.starts_with(prefix))
    }
}

/// The products are `'static`, so their names stand for them in messages.
pub mod by_name {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use super::Product;

    pub fn serialize<S: Serializer>(product: &&Product, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(product.name)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<&'static Product, D::Error> {
        super::named(&String::deserialize(input)?).ok_or_else(|| D::Error::custom("no such product"))
    }
}

impl std::fmt::Debug for Product {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.name)
    }
}

fn pairs<Name: From<&'static str>, All: FromIterator<(Name, String)>>(listed: &[(&'static str, &str)]) -> All {
    listed.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

/// Keeps libfabric, which any MPI may stand on, on this machine.
const LIBFABRIC_ON_ONE_HOST: &[(&str, &str)] =
    &[("FI_TCP_IFACE", "lo"), ("FI_SOCKETS_IFACE", "lo"), ("FI_UDP_IFACE", "lo"), ("PSM3_NIC", "lo")];

pub const DEVICE_OF_A_MADE_NODE: &str = "eth0";
const LIBFABRIC_ON_MADE_NODES: &[(&str, Option<&str>)] = &[("FI_PROVIDER", Some("tcp")), ("FI_TCP_IFACE", None)];
