//! What a loaded library can tell without being started.

use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;

use super::load::{Backend, Loaded};
use crate::backend::cuda::Gpu;
use crate::backend::{Library, ucc};
use crate::case::Label;
use crate::evidence::{Halt, Observation, Parts, Skip, Step, names};
use crate::product::{Product, Survey};
use crate::protocol::{Facts, Inquiry, Setup};
use crate::stack::audit::Mapped;
use crate::stack::elf::family;
use crate::stack::elf::{self, Elf};
use crate::stack::host::Host;
use crate::stack::{plugins, ucc_links};

pub fn facts(loaded: &Loaded, setup: &Setup, inquiry: Inquiry) -> Step<Facts> {
    let (product, mapped) = (loaded.product(), Mapped::of_this_process());
    let (name, version, banner) = match &loaded.backend {
        Backend::Ucp(ucp) => (Label::new(product.name), ucp.version(), ""),
        Backend::Ucc(ucc) => (Label::new(product.name), ucc.version(), ""),
        Backend::Mpi(mpi) => (mpi.identity.name, mpi.identity.version, &*mpi.identity.banner),
    };
    let implementation = loaded.library.file_defining(setup.api.interface().plugin_host_symbol);
    let implementation = implementation.or_else(|| mapped.copies("libucc").last().cloned()).unwrap_or_default();
    let plugins = plugins(product, &implementation);
    let digest = |path: &PathBuf| {
        let mut hasher = DefaultHasher::new();
        hasher.write(elf::contents(path).as_deref().unwrap_or_default());
        hasher.finish()
    };
    let files = setup.manifest.libraries.iter().chain(&plugins).filter(|_| inquiry.digest);
    let mut facts = Facts {
        product,
        name,
        version,
        implementation,
        installed: installed(product, banner, &plugins, &mapped),
        abi: None,
        multithreaded: None,
        lacks_large_counts: false,
        variables: Vec::new(),
        no_gpu: match inquiry.gpu.then(Gpu::current) {
            Some(Err(Halt::Skip(Skip::NoGpu(reason)))) => Some(reason),
            _ => None,
        },
        broken_plugins: Vec::new(),
        digests: files.map(|path| (path.clone(), digest(path))).collect(),
        host: Host::measure(),
    };
    // UCX's plugins may refer to each other, so they are opened as lazily as UCX itself opens them.
    let mut flags = libc::RTLD_LAZY;
    match &loaded.backend {
        Backend::Ucp(ucp) => facts.multithreaded = Some(ucp.is_multithreaded()),
        Backend::Ucc(ucc) => {
            if let Some(account) = ucc_links::obstacle(&facts.implementation) {
                return Err(Observation::Installation { account }.into());
            }
            if inquiry.algorithms || inquiry.plugins {
                // A plugin's constructor needs the set-up that reading a configuration does.
                ucc::LibConfig::read(ucc, None)?;
            }
            let on_hosts = plugins.iter().filter(|it| matches!(family(it), Some("libucc_tl_ucp" | "libucc_cl_hier")));
            facts.variables =
                on_hosts.filter(|_| inquiry.algorithms).flat_map(|it| ucc::algorithm_tables(it)).collect();
            flags = libc::RTLD_NOW;
        }
        Backend::Mpi(mpi) => {
            mpi.confirm_abi()?;
            facts.abi = Some(mpi.identity.abi.to_string());
            facts.lacks_large_counts = mpi.does_without("_c");
            facts.variables = if inquiry.algorithms { mpi.variables()? } else { Vec::new() };
        }
    }
    // These need symbols of the program ucx_perftest, which alone loads them.
    let is_of_perftest = |plugin: &PathBuf| family(plugin).is_some_and(|it| it.starts_with("libucx_perftest"));
    let tried = plugins.into_iter().filter(|plugin| inquiry.plugins && !is_of_perftest(plugin));
    facts.broken_plugins =
        tried.filter_map(|plugin| Library::open(&plugin, flags).err().map(|why| (plugin, why))).collect();
    Ok(facts)
}

fn installed(product: &Product, banner: &str, plugins: &[PathBuf], mapped: &Mapped) -> Parts {
    let plugins = names(plugins.iter().filter_map(|it| family(it)).filter(|it| product.has_plugin(it)));
    let own_files = product.libraries.iter().flat_map(|it| mapped.copies(it));
    let exports = own_files.filter_map(|it| Elf::read(it).ok()).flat_map(|it| it.exports).collect();
    let parts = (product.installed)(&Survey { banner, plugins: &plugins, exports: &exports });
    Parts { plugins, ..parts }
}
