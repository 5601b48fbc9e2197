//! What a loaded library can tell without being started.

use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;

use super::load::{Backend, Loaded};
use crate::backend::cuda::Gpu;
use crate::backend::{Library, ucc};
use crate::case::Product;
use crate::evidence::{Halt, Observation, Skip, Step};
use crate::protocol::{Facts, Inquiry, Setup};
use crate::stack::audit::{Mapped, family};
use crate::stack::host::Host;
use crate::stack::{elf, folder, plugins, ucc_links};

pub fn facts(loaded: &Loaded, setup: &Setup, inquiry: Inquiry) -> Step<Facts> {
    let (product, version, core_symbol, plugin_folder) = match &loaded.backend {
        Backend::Ucp(ucp) => (Product::Ucx, ucp.version(), "ucs_status_string", "ucx"),
        Backend::Ucc(ucc) => (Product::Ucc, ucc.version(), "ucc_global_config", "ucc"),
        Backend::Mpi(mpi) => (mpi.product, mpi.version, "PMPI_Init", "openmpi"),
    };
    let implementation = loaded
        .library
        .file_defining(core_symbol)
        .or_else(|| Mapped::of_this_process().copies("libucc").last().cloned());
    let implementation = implementation.unwrap_or_default();
    if let Some(cause) = ucc_links::obstacle(&implementation).filter(|_| product == Product::Ucc) {
        return Err(Observation::Installation { account: cause }.into());
    }
    let plugins = plugins(&folder(&implementation).join(plugin_folder));
    let digest = |path: &PathBuf| {
        let mut hasher = DefaultHasher::new();
        hasher.write(elf::contents(path).as_deref().unwrap_or_default());
        hasher.finish()
    };
    let files = setup.manifest.libraries.iter().chain(&plugins).filter(|_| inquiry.digest);
    let mut facts = Facts {
        product,
        version,
        implementation,
        abi: None,
        multithreaded: None,
        lacks_large_counts: matches!(&loaded.backend, Backend::Mpi(mpi) if mpi.does_without("_c")),
        variables: Vec::new(),
        no_gpu: match inquiry.gpu.then(Gpu::current) {
            Some(Err(Halt::Skip(Skip::NoGpu(reason)))) => Some(reason),
            _ => None,
        },
        broken_plugins: Vec::new(),
        digests: files.map(|path| (path.clone(), digest(path))).collect(),
        host: Host::measure(),
    };
    if let Backend::Ucc(ucc) = &loaded.backend
        && (inquiry.algorithms || inquiry.plugins)
    {
        // A plugin's constructor needs the set-up that reading a configuration does.
        ucc::LibConfig::read(ucc, None)?;
    }
    match &loaded.backend {
        Backend::Ucp(ucp) => facts.multithreaded = Some(ucp.is_multithreaded()),
        Backend::Ucc(_) if inquiry.algorithms => {
            let on_hosts = plugins.iter().filter(|it| matches!(family(it), Some("libucc_tl_ucp" | "libucc_cl_hier")));
            facts.variables = on_hosts.flat_map(|plugin| ucc::algorithm_tables(plugin)).collect();
        }
        Backend::Ucc(_) => {}
        Backend::Mpi(mpi) => {
            facts.abi = Some(mpi.abi_name());
            facts.variables = if inquiry.algorithms { mpi.variables()? } else { Vec::new() };
        }
    }
    // UCX's plugins may refer to each other, so they are opened as lazily as UCX itself opens them.
    let flags = if product == Product::Ucc { libc::RTLD_NOW } else { libc::RTLD_LAZY };
    // These need symbols of the program ucx_perftest, which alone loads them.
    let is_of_perftest = |plugin: &PathBuf| family(plugin).is_some_and(|it| it.starts_with("libucx_perftest"));
    let tried = plugins.into_iter().filter(|plugin| inquiry.plugins && !is_of_perftest(plugin));
    facts.broken_plugins =
        tried.filter_map(|plugin| Library::open(&plugin, flags).err().map(|why| (plugin, why))).collect();
    Ok(facts)
}
