//! `collcheck inspect`.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::output::print;
use super::stack_args::{JobArgs, StackArgs};
use crate::case::{Api, Settings, human_size};
use crate::evidence::{Names, Parts};
use crate::report::printable;
use crate::runner::{Findings, Site, Wishes};
use crate::stack::compat::Verdict;
use crate::stack::{companions, elf, plugins, settings, ucc_links};
use crate::template::render;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    stack: StackArgs,
    #[command(flatten)]
    jobs: JobArgs,
}

fn text(path: &Path) -> String {
    path.display().to_string()
}

fn library(site: &Site, findings: &Findings, api: Api) -> Option<Value> {
    let (library, facts) = (site.stack.library(api)?, findings.facts.get(&api));
    let (role, product) = (api.role(), site.product(api));
    let host = facts.map_or(&library.path, |it| &it.implementation);
    let plugins = product.map(|it| plugins(it, host)).unwrap_or_default();
    let unlinked = if api == Api::Ucc { ucc_links::missing(&library.path) } else { Vec::new() };
    let unlinked =
        unlinked.into_iter().map(|(plugin, link)| (plugin, format!("UCC looks for {link}, and that link is missing")));
    let problems: Vec<_> = unlinked.chain(facts.iter().flat_map(|it| it.broken_plugins.clone())).collect();
    let problem = |plugin: &Path| problems.iter().find(|(broken, _)| broken == plugin).map(|(_, why)| why);
    let has_cuda = plugins.iter().any(|it| elf::family(it).is_some_and(|name| name.ends_with("_cuda")));
    let assertions = product.and_then(|it| it.assertion).map(|text| elf::contains_text(&library.path, text));
    let is_launched = api.interface().needs_launcher;
    let parts = site.stack.ucx.iter().filter(|_| api == Api::Ucp).flat_map(|ucx| [&ucx.uct, &ucx.ucs, &ucx.ucm]);
    Some(json!({
        "role": role,
        "name": facts.map_or(role.into(), |it| it.name.to_string()),
        "path": text(&library.path),
        "version": facts.map(|it| it.version.to_string()),
        "found": library.origin,
        "tested": !library.dependency,
        "parts": parts.map(|it| text(it)).collect::<Vec<_>>(),
        "abi": facts.and_then(|it| it.abi.as_ref()),
        "has": facts.map(|it| Parts { plugins: Names::new(), ..it.installed.clone() }),
        "launcher": site.mpiexec().filter(|_| is_launched).map(|it| text(&it)),
        "build": {"assertions": assertions, "multithreading": facts.and_then(|it| it.multithreaded), "cuda": (!is_launched).then_some(has_cuda)},
        "plugins": plugins.iter().map(|it| json!({"path": text(it), "problem": problem(it)})).collect::<Vec<_>>(),
    }))
}

pub async fn inspect(args: Args) -> Result<u8> {
    let site = args.jobs.site(args.stack.resolve()?)?;
    let apis = site.stack.apis();
    let mut findings = site.examine(&apis, &Wishes::default()).await;
    // A plugin may crash as it loads, which must not cost what is known already.
    findings.facts.extend(site.examine(&apis, &Wishes { plugins: true, ..Wishes::default() }).await.facts);
    let mut obstacles: Vec<_> = findings.obstacles.values().chain(&findings.doubts).collect();
    obstacles.dedup_by_key(|it| it.check);
    let mut problems: Vec<_> = obstacles.iter().map(|it| (it.check.0, it.failure.clone())).collect();
    for &api in apis.iter().filter(|api| !findings.obstacles.contains_key(api)) {
        problems.extend(site.trial_start(api).await.err().map(|failure| (api, failure)));
    }
    // A UCC that cannot find its plugins fails on any UCX.
    let ucc_lacks_links = site.stack.ucc.as_ref().is_some_and(|ucc| ucc_links::obstacle(&ucc.path).is_some());
    if let Some(compatibility) = findings.compatibility.as_mut().filter(|it| it.verdict != Verdict::Incompatible)
        && problems.iter().any(|(api, failure)| *api == Api::Ucc && failure.scene.trouble.is_none())
        && !ucc_lacks_links
    {
        (compatibility.verdict, compatibility.cause) =
            (Verdict::Incompatible, "the files fit, but UCC does not start".into());
    }

    let files = |api| Some(companions::configuration_files(site.product(api)?, &site.stack.library(api)?.path));
    let host = &site.host;
    let mut variables = settings::of_user();
    variables.extend(
        ["LD_PRELOAD", "LD_LIBRARY_PATH"].iter().filter_map(|name| Some((name.to_string(), std::env::var(name).ok()?))),
    );
    let report = json!({
        "format": 1,
        "libraries": Api::ALL.iter().filter_map(|&api| library(&site, &findings, api)).collect::<Vec<_>>(),
        "compatibility": findings.compatibility.as_ref().map(|it| json!({
            "verdict": it.verdict,
            "built_with_ucx": it.built_with.map(|it| format!("{}.{}", it.0, it.1)),
            "explanation": site.explain_versions(&findings),
        })),
        "configuration_files": Api::ALL.into_iter().filter_map(files).flatten().map(|it| text(&it)).collect::<Vec<_>>(),
        "variables": variables,
        "settings": apis.iter().flat_map(|&api| site.own_settings(api, site.options.cluster.is_none())).collect::<Settings>(),
        "environment": host,
        "findings": problems.iter().map(|(api, it)| json!({"api": api, "kind": it.kind(), "message": it.to_string()})).collect::<Vec<_>>(),
    });
    if args.json {
        return print(format!("{report:#}\n"), !problems.is_empty());
    }
    let size = |bytes: Option<u64>| bytes.filter(|&bytes| bytes < 1 << 60).map_or("no limit".into(), human_size);
    let sizes = [Some(host.shm_free), Some(host.sysv_free), Some(host.memory_free), host.cgroup_limit].map(size);
    let page = render(&[("inspect.txt", include_str!("inspect.txt"))], json!({"report": report, "sizes": sizes}))?;
    print(printable(&page), !problems.is_empty())
}
