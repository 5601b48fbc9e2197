//! What `--rerun-failed` takes from a results file.

use std::path::Path;

use anyhow::{Result, ensure};
use indexmap::IndexSet;

use crate::report::{CaseEvent, Event, Invocation, Outcome, RunEvent, results};

pub struct Earlier {
    /// The failed and flaky cases, each behind those that it needs in order to fail.
    pub names: IndexSet<String>,
    pub seed: u64,
    pub invocation: Invocation,
}

/// Older files have no `invocation`, and nor has it the stack of a run that was given none.
fn invocation_of(run: &RunEvent, failure: Option<&CaseEvent>) -> Invocation {
    let mut invocation = run.invocation.clone().unwrap_or_else(|| {
        let flags = failure.and_then(|case| shlex::split(case.rerun.as_deref()?)).unwrap_or_default();
        let values = |flag| flags.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].clone());
        Invocation {
            suites: values("--suite").collect(),
            mpiexec: values("--mpiexec").next(),
            strict: flags.iter().any(|flag| flag == "--strict"),
            require_gpu: values("--require").next().is_some(),
            ..Invocation::default()
        }
    });
    if invocation.prefixes.is_empty() && invocation.libraries.is_empty() {
        invocation.libraries = run.stack.iter().map(|(role, it)| (role.clone(), it.path.clone())).collect();
    }
    invocation
}

impl Earlier {
    pub fn read(path: &Path) -> Result<Self> {
        let (mut run, mut names, mut failed_runs) = (RunEvent::default(), IndexSet::new(), Vec::new());
        let mut has_failed = false;
        results::for_each_event(path, |event| match event {
            Event::Run(next) => (run, has_failed) = (next, false),
            Event::Case(case) if matches!(case.outcome, Outcome::Fail | Outcome::Flaky) => {
                if !std::mem::replace(&mut has_failed, true) {
                    failed_runs.push((run.seed, invocation_of(&run, Some(&case))));
                }
                names.extend(case.after.into_iter().chain([case.name]));
            }
            _ => {}
        })?;
        failed_runs.dedup();
        ensure!(
            failed_runs.len() <= 1,
            "{} holds failures of runs with different stacks, seeds or flags; rerun each run's own file",
            path.display()
        );
        let (seed, invocation) = failed_runs.pop().unwrap_or_else(|| (run.seed, invocation_of(&run, None)));
        Ok(Earlier { names, seed, invocation })
    }
}
