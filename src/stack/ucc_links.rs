//! UCC looks for `libucc_FRAMEWORK_*.so` alone, and so overlooks a plugin that has only its numbered names.

use std::path::{Path, PathBuf};

use super::elf::family;
use super::{folder, plugins};
use crate::product::UCC;

/// Without any one of these, ranks on the host cannot run collectives.
const ESSENTIAL: [&str; 4] = ["libucc_cl_basic", "libucc_ec_cpu", "libucc_mc_cpu", "libucc_tl_ucp"];

/// The plugins beside `libucc` that lack their link, each with the link's name.
pub fn missing(libucc: &Path) -> Vec<(PathBuf, String)> {
    let home = folder(libucc).join("ucc");
    let named =
        plugins(&UCC, libucc).into_iter().filter_map(|plugin| Some((format!("{}.so", family(&plugin)?), plugin)));
    let unlinked = named.filter(|(link, _)| link.starts_with("libucc_") && !home.join(link).is_file());
    unlinked.map(|(link, plugin)| (plugin, link)).collect()
}

/// The cause and the remedy, if UCC cannot work for lack of links.
pub fn obstacle(libucc: &Path) -> Option<String> {
    let missing = missing(libucc);
    let (plugin, link) = missing.iter().find(|(plugin, _)| family(plugin).is_some_and(|it| ESSENTIAL.contains(&it)))?;
    let home = folder(libucc).join("ucc");
    Some(format!(
        "UCC loads only plugins whose names end in .so, and {} lacks these links: {}\n\
         install the package that has them (libucc-dev on Debian), or make each, as in `ln -s {} {}`",
        home.display(),
        Vec::from_iter(missing.iter().map(|(_, link)| link.as_str())).join(", "),
        plugin.display(),
        home.join(link).display(),
    ))
}
