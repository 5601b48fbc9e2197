//! Programs of UCX alone: messages, remote memory and connections between workers. The main type is [`Script`].
//!
//! Each step is taken by the ranks that it names, and a step that waits depends only on earlier ones. The order of the
//! steps is therefore a schedule that ends, and whatever the ranks' timing there is one right result.

mod generate;
mod keyed;
mod lower;
mod matching;
mod memory;
mod notation;
mod script;
mod simplify;
mod step;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

pub use generate::Generator;
pub use notation::parse;
pub use script::{Act, COUNTER_BYTES, Ending, FIRST_COUNT, GAP, LINGER_TURNS, Operation, Script, Stretch, Window};
pub use simplify::simpler_programs;
pub use step::{MAX_RANKS, Step, Verb, Word};

use super::Objection;
use crate::case::{JobKind, Key, Kind, Params, Steps};

pub const WITHIN_A_HOST: [&str; 6] = ["self", "posix", "sysv", "cma", "knem", "xpmem"];
const KEPT_SCRIPTS: usize = 2000;

/// That of a case, which has no steps unless it is a program, a transfer or a lifecycle.
pub fn script(kind: Kind, params: &Params) -> Result<Rc<Script>, Objection> {
    type Made = Result<Rc<Script>, Objection>;
    // A matrix has each program on many transports, and planning asks for each several times.
    thread_local!(static RECENT: RefCell<HashMap<(Kind, Params), Made>> = RefCell::default());
    let shapes_steps =
        |key| matches!(key, Key::World | Key::Steps | Key::Transfer | Key::Count | Key::Late | Key::ThreadMode);
    let make = || {
        let steps = if kind == Kind::Program { parse(params.steps.0.as_str())? } else { keyed::steps(kind, params) };
        Script::of(&steps, params.world).map(Rc::new)
    };
    RECENT.with_borrow_mut(|recent| {
        if recent.len() > KEPT_SCRIPTS {
            recent.clear();
        }
        recent.entry((kind, params.retain(shapes_steps))).or_insert_with(make).clone()
    })
}

/// The one spelling of a written program, once it is proved legal.
pub(super) fn prove(params: &Params) -> Result<Steps, Objection> {
    if params.ranks > MAX_RANKS {
        return Err(format!("a program of UCX has at most {MAX_RANKS} ranks").into());
    }
    let script = script(Kind::Program, params)?;
    let (steps, transport) = (&script.steps, params.transport.as_str());
    let is_alone = params.job == JobKind::Process && params.nodes == 1 && params.repeat == 1;
    let objections = [
        (transport == "self" && params.ranks > 1, "the transport self reaches no other rank"),
        (transport == "self" && script.says(Verb::Connect, Word::Watched), "the transport self has no error handling"),
        (transport == "self" && script.says(Verb::Worker, Word::Wakeup), "the transport self has no events"),
        (WITHIN_A_HOST.contains(&transport) && params.nodes > 1, "this transport reaches no other node"),
        (
            WITHIN_A_HOST.contains(&transport) && script.says(Verb::Connect, Word::Listener),
            "a listener needs a network",
        ),
        (
            !is_alone && steps.iter().any(|it| it.verb == Verb::Die),
            "a rank can die once, as a process on the only node",
        ),
    ];
    if let Some((_, objection)) = objections.into_iter().find(|it| it.0) {
        return Err(objection.into());
    }
    Ok(notation::spell(steps))
}
