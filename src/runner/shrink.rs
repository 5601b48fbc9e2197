//! Looks for the smallest case that fails as a given one does.

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::findings::Findings;
use super::run::{Policy, Run};
use super::site::Site;
use crate::case::*;
use crate::evidence::{Attempt, Failure, Halt};
use crate::program::{normalise, simpler_programs};
use crate::suite::KnownDefects;
use crate::verdict::{Ending, Record};

pub struct Shrunk {
    pub smallest: Case,
    pub failure: Box<Failure>,
    /// A case one step simpler, which passes.
    pub nearest_pass: Option<Case>,
}

struct Search<'a> {
    site: &'a Site,
    findings: &'a Findings,
    best: Shrunk,
    tried: HashMap<Params, Attempt>,
}

/// Each try is a run of its own, so that none inherits anything from another. Damage may show only at the shutdown.
pub async fn run_alone(site: &Site, findings: &Findings, case: &Case) -> Result<Attempt> {
    let policy = Policy {
        known: KnownDefects::default(),
        jobs: 1,
        require_gpu: false,
        as_named: true,
        spare_jobs: true,
        confirm: false,
    };
    let mut attempt = Ok(());
    let mut sink = |record: Record, _| {
        match record.ending {
            Ending::Skip(skip) if attempt.is_ok() => attempt = Err(Halt::Skip(skip)),
            Ending::Fail(failure) if attempt.is_ok() => attempt = Err(Halt::Fail(failure)),
            _ => {}
        }
        Ok(())
    };
    Run::new(site, findings, &policy, &mut sink)?.execute(vec![case.clone()]).await?;
    Ok(attempt)
}

pub async fn shrink(site: &Site, findings: &Findings, case: Case) -> Result<Shrunk> {
    let failure = match run_alone(site, findings, &case).await? {
        Ok(()) => bail!("{case} passes, so there is nothing to shrink"),
        Err(Halt::Skip(skip)) => bail!("{case} is skipped: {skip}"),
        Err(Halt::Fail(failure)) => failure,
    };
    let mut search =
        Search { site, findings, best: Shrunk { smallest: case, failure, nearest_pass: None }, tried: HashMap::new() };
    loop {
        let before = search.params();
        search.best.nearest_pass = None;
        search.simplify_steps().await?;
        search.simplify_options().await?;
        search.minimise(1, |it| it.nodes.into(), |it, nodes| Params { nodes: nodes as u32, ..it }).await?;
        search.minimise(1, |it| it.world.into(), with_world).await?;
        search.minimise(1, |it| it.ranks.into(), with_ranks).await?;
        search.minimise(0, |it| it.root.into(), |it, root| Params { root: root as u32, ..it }).await?;
        search.minimise(1, |it| it.repeat.into(), |it, repeat| Params { repeat: repeat as u32, ..it }).await?;
        search.minimise(4, |it| it.offset, |it, offset| Params { offset, ..it }).await?;
        search.minimise(1, |it| it.count, |it, count| Params { count, ..it }).await?;
        if search.params() == before {
            return Ok(search.best);
        }
    }
}

fn with_ranks(params: Params, ranks: u64) -> Params {
    let ranks = ranks as u32;
    let world = if params.world == params.ranks { ranks } else { params.world };
    Params { ranks, world, root: params.root.min(ranks - 1), nodes: params.nodes.min(world), ..params }
}

/// Only on several nodes do the ranks outside the team decide where those in it are.
fn with_world(params: Params, world: u64) -> Params {
    if params.nodes > 1 { Params { world: world as u32, ..params } } else { params }
}

impl Search<'_> {
    fn params(&self) -> Params {
        self.best.smallest.params
    }

    /// Takes `candidate` as the best so far if it fails in the same way.
    async fn accept(&mut self, candidate: Params) -> Result<bool> {
        let current = &self.best.smallest;
        let Some(params) = normalise(current.api(), current.kind(), candidate).ok().filter(|it| *it != current.params)
        else {
            return Ok(false);
        };
        let case = Case { params, ..current.clone() };
        let verdict = match self.tried.get(&params) {
            Some(verdict) => verdict.clone(),
            None => run_alone(self.site, self.findings, &case).await?,
        };
        self.tried.insert(params, verdict.clone());
        match verdict {
            Err(Halt::Fail(failure)) if failure.kind() == self.best.failure.kind() => {
                (self.best.smallest, self.best.failure) = (case, failure)
            }
            Ok(()) => self.best.nearest_pass = Some(case),
            Err(_) => {}
        }
        Ok(self.params() == params)
    }

    /// After a success it goes on from the same place in the new list, since the earlier changes have just failed.
    async fn simplify_steps(&mut self) -> Result<()> {
        let mut index = 0;
        while let Some(&candidate) = simpler_programs(self.best.smallest.api(), &self.params()).get(index) {
            index += usize::from(!self.accept(candidate).await?);
        }
        Ok(())
    }

    async fn simplify_options(&mut self) -> Result<()> {
        let sized = [Key::Collective, Key::Ranks, Key::Count, Key::Offset, Key::Steps];
        for &key in Key::ALL.iter().rev().filter(|key| !sized.contains(key)) {
            let mut candidate = self.params();
            candidate.copy(key, &Params::DEFAULT);
            if key == Key::Algorithm {
                candidate.component = Label::DEFAULT;
            }
            if key != Key::Component || !candidate.algorithm.is_set() {
                self.accept(candidate).await?;
            }
        }
        // A type and an operation often make sense only together.
        self.accept(Params { element: Element::Int32, op: Op::Sum, flat: Flat::None, ..self.params() }).await.map(drop)
    }

    /// Tries the few least values, since small sizes fail erratically, and then halves the rest.
    async fn minimise(&mut self, least: u64, get: fn(&Params) -> u64, set: fn(Params, u64) -> Params) -> Result<()> {
        let mut passing = least + 3;
        for value in least..get(&self.params()).min(passing + 1) {
            if self.accept(set(self.params(), value)).await? {
                return Ok(());
            }
        }
        while get(&self.params()) > passing + 1 {
            let middle = passing.midpoint(get(&self.params()));
            if !self.accept(set(self.params(), middle)).await? {
                passing = middle;
            }
        }
        Ok(())
    }
}
