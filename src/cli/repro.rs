//! `collcheck repro`.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::print;
use super::shrink::Args;
use crate::repro::{self, Origin};
use crate::runner::host_name;
use crate::stack::{prefix_of, settings};

/// A C program fills and checks an element at a time, and its MPI may spin where collcheck's yields.
const SLOWER_IN_C: u64 = 3;

pub async fn repro(args: Args) -> Result<u8> {
    let case = args.case()?;
    repro::check(&case)?;
    let (site, findings) = args.examine(&case).await?;
    let (forced, spread, timeout) =
        site.conditions(&case, &findings).map_err(|reason| anyhow!("{case} is skipped: {reason}"))?;
    let prefix =
        findings.facts.get(&case.api()).and_then(|facts| prefix_of(&facts.implementation)).unwrap_or(Path::new("/usr"));
    let mpiexec = site.mpiexec().unwrap_or("mpiexec".into());
    // Debian's `mpiexec.mpich` goes with `mpicc.mpich`.
    let mpicc = mpiexec.with_file_name("mpicc").with_extension(mpiexec.extension().unwrap_or_default());
    let hosts = Vec::from_iter((0..spread.nodes).map(host_name));
    let origin = Origin {
        versions: site
            .libraries(&findings)
            .values()
            .map(|it| format!("{} {}", it.name, it.version))
            .collect::<Vec<_>>()
            .join(", "),
        prefix: prefix.display().to_string(),
        mpicc: mpicc.display().to_string(),
        mpiexec: mpiexec.display().to_string(),
        placing: site.launcher_family().map(|it| it.placing(spread, &hosts)).unwrap_or_default(),
        hosts,
        spread,
        forced,
        ambient: site.own_settings(case.api(), spread.nodes == 1).into_iter().chain(settings::of_user()).collect(),
        seed: site.options.seed,
        timeout_seconds: (SLOWER_IN_C * timeout.as_secs().max(1)).min(u32::MAX.into()),
    };
    print(repro::program(&case, &origin)?, false)
}
