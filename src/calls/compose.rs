//! Puts a whole script together, in the dialect of its API.

use super::lower::{Dialect, Lowering};
use super::{Act, Script, Store, Variable, mpi, ucc};
use crate::case::Api;
use crate::evidence::Phase;
use crate::program::{Objection, Program, TeamName, Walk};

fn dialect(api: Api) -> &'static dyn Dialect {
    if api == Api::Mpi { &mpi::Mpi } else { &ucc::Ucc }
}

impl Script {
    /// It finds the program's home team in its variable.
    pub fn of(program: &Program, rank: u32) -> Result<Self, Objection> {
        let (mut out, mut walk) = (Lowering::new(program, rank, dialect(program.api)), Walk::new(program, rank));
        program.lasting.iter().try_for_each(|step| walk.take(step).map(drop))?;
        out.dialect.begin(&mut out);
        out.script.beginning = std::mem::take(&mut out.acts);
        out.script.opening = out.passages(&mut walk, &program.opening)?;
        out.script.body = out.passages(&mut walk, &program.body)?;
        out.script.closing = out.passages(&mut walk, &program.closing)?;
        out.dialect.end(&mut out);
        out.script.closing.push(std::mem::take(&mut out.acts));
        out.script.parting = out.passages(&mut walk, &program.parting)?;
        Ok(Script { needs: mpi::needs(program), rounds: program.rounds, ..out.script })
    }

    /// The one that makes the program's home team.
    pub fn making_home(program: &Program, rank: u32) -> Result<Self, Objection> {
        let mut out = Lowering::new(program, rank, dialect(program.api));
        out.script.opening = out.passages(&mut Walk::new(program, rank), &program.lasting)?;
        Ok(out.script)
    }

    /// The one that frees a home team which has this name.
    pub fn freeing(api: Api, home: TeamName) -> Self {
        let (mut script, team) = (Script::default(), Variable { store: Store::Teams, index: home.index() });
        script.sizes[Store::Teams as usize] = team.index + 1;
        let free = if api == Api::Mpi { mpi::freeing(home) } else { Some(ucc::Call::DestroyTeam(team).into()) };
        script.opening = vec![[Act::Enter(Phase::Destroy)].into_iter().chain(free).collect()];
        script
    }
}
