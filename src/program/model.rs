//! Proves that the ranks' steps fit together.
//!
//! In the model nothing is buffered: a send ends only once its receive is posted, and a collective only once all ranks
//! have entered it. Each receive can get just one message. So a program that ends here ends under any buffering.

use std::collections::HashMap;
use std::rc::Rc;

use super::Program;
use super::step::{Quirk, Set, Step, Verb};
use super::walk::{Deed, Operation, Run, Walk, digest};
use crate::case::{Api, Form, Params};

/// A step, by its place in [`Program::steps`], and what is wrong with it.
pub type Fault = (usize, String);

enum Event {
    /// The rank comes to the meeting `key`, which has this many parties, who must agree on `terms`.
    Enter {
        key: u64,
        parties: usize,
        terms: u64,
    },
    Await(u64),
}

/// A send or a receive. An epoch is the time between two `meet` steps.
struct Post {
    run: Run,
    step: usize,
    began: u32,
    ended: u32,
}

#[derive(Default)]
struct Course {
    events: Vec<(usize, Event)>,
    posts: Vec<Post>,
    epoch: u32,
    counters: HashMap<u64, u32>,
}

/// What all ranks of a call must give alike.
fn terms(step: &Step) -> u64 {
    let Params { element, count, offset, .. } = step.params;
    if step.verb.is_message() {
        return digest((element, count, offset));
    }
    let shared = step.quirks.iter().filter(|it| !(Quirk::Freed..=Quirk::HollowRecv).contains(it)).copied();
    digest(Step { on: Set::ALL, request: 0, quirks: shared.collect(), ..step.clone() })
}

fn parties(operation: &Operation) -> usize {
    match (operation.step.verb, &operation.made) {
        (verb, _) if verb.is_message() => 2,
        (Verb::Team | Verb::CreateGroup | Verb::FromGroup | Verb::InterFromGroups, Some(made)) => made.members.len(),
        _ => operation.team.members.len(),
    }
}

impl Course {
    /// The key of this rank's next turn at `what`.
    fn next(&mut self, what: u64) -> u64 {
        let counter = self.counters.entry(what).or_default();
        *counter += 1;
        digest(("turn", what, *counter))
    }

    fn note(&mut self, api: Api, index: usize, step: &Step, deed: Deed) {
        let mut events = Vec::new();
        let enter = |key, it: &Rc<Operation>| Event::Enter { key, parties: parties(it), terms: terms(&it.step) };
        match deed {
            Deed::Prepare(it) if it.step.verb == Verb::Collective && it.step.params.form == Form::Persistent => {
                let key = digest((it.team.identity, it.sequence));
                events.extend([enter(key, &it)].into_iter().chain((api == Api::Mpi).then_some(Event::Await(key))));
            }
            Deed::Start(runs) => {
                for run in runs {
                    let it = &run.operation;
                    events.push(enter(run.key, it));
                    // UCC wants the posts of a team in one order, where MPI starts persistent requests in any.
                    if api == Api::Ucc && it.step.verb == Verb::Collective {
                        let key = self.next(it.team.identity);
                        events.push(Event::Enter { key, parties: parties(it), terms: run.key });
                    }
                    if it.step.verb.is_message() {
                        self.posts.push(Post { run, step: index, began: self.epoch, ended: u32::MAX });
                    }
                }
            }
            Deed::Peek(run) if run.operation.step.verb != Verb::Bsend => events.push(Event::Await(run.key)),
            Deed::Complete(runs) => {
                for run in runs.into_iter().filter(|it| it.operation.step.verb != Verb::Bsend) {
                    let is_it = |post: &&mut Post| Rc::ptr_eq(&post.run.operation, &run.operation);
                    self.posts.iter_mut().rfind(is_it).into_iter().for_each(|post| post.ended = self.epoch);
                    events.push(Event::Await(run.key));
                }
            }
            Deed::Pause(team) if matches!(step.verb, Verb::Meet | Verb::Gauge | Verb::Arrive | Verb::Depart) => {
                let key = self.next(digest(&team.members));
                events.extend([Event::Enter { key, parties: team.members.len(), terms: 0 }, Event::Await(key)]);
                // A gauge has the ranks meet in some rounds only.
                self.epoch += u32::from(step.verb != Verb::Gauge);
            }
            _ => {}
        }
        self.events.extend(events.into_iter().map(|event| (index, event)));
    }
}

fn course(program: &Program, rank: u32) -> Result<Course, Fault> {
    let (mut walk, mut course) = (Walk::new(program, rank), Course::default());
    let steps = Vec::from_iter(program.steps().enumerate());
    let start = program.lasting.len() + program.opening.len();
    let (before, after) = steps.split_at(start + program.body.len());
    // A second round shows whether the first has left all as it found it.
    let again = if program.rounds > 1 { &before[start..] } else { &[] };
    for &(index, step) in [before, again, after].into_iter().flatten() {
        let deeds = walk.take(step).map_err(|reason| (index, format!("on rank {rank}, {reason}")))?;
        deeds.into_iter().for_each(|deed| course.note(program.api, index, step, deed));
    }
    Ok(course)
}

pub fn prove(program: &Program) -> Result<(), Fault> {
    let courses: Vec<_> = (0..program.world).map(|rank| course(program, rank)).collect::<Result<_, _>>()?;
    play(&courses)?;
    check_messages(&courses)
}

/// Lets each rank go as far as it can, until none can.
fn play(courses: &[Course]) -> Result<(), Fault> {
    // How many are still to come, the terms, and the first rank and step that came.
    let mut meetings: indexmap::IndexMap<u64, (usize, u64, usize, usize)> = <_>::default();
    let mut reached = vec![0; courses.len()];
    loop {
        let before: usize = reached.iter().sum();
        for (rank, course) in courses.iter().enumerate() {
            while let Some((step, event)) = course.events.get(reached[rank]) {
                match *event {
                    Event::Enter { key, parties, terms } => {
                        let (absent, agreed, first, _) = meetings.entry(key).or_insert((parties, terms, rank, *step));
                        if *agreed != terms {
                            return Err((*step, format!("on rank {rank} it meets a different call of rank {first}")));
                        }
                        *absent = absent.saturating_sub(1);
                    }
                    Event::Await(key) if meetings.get(&key).is_some_and(|it| it.0 == 0) => {}
                    Event::Await(_) => break,
                }
                reached[rank] += 1;
            }
        }
        if reached.iter().sum::<usize>() == before {
            break;
        }
    }
    let stuck = courses.iter().enumerate().filter_map(|(rank, course)| Some((rank, course.events.get(reached[rank])?)));
    if let Some((rank, (step, event))) = stuck.min_by_key(|(_, (step, _))| *step) {
        let origin = if let Event::Await(key) = event { meetings.get(key).filter(|it| it.2 == rank) } else { None };
        let reason = format!("it can deadlock: rank {rank} waits for a rank that may never get to the matching call");
        return Err((origin.map_or(*step, |it| it.3), reason));
    }
    match meetings.values().find(|it| it.0 > 0) {
        Some((_, _, rank, step)) => Err((*step, format!("the call of rank {rank} is never matched"))),
        None => Ok(()),
    }
}

fn check_messages(courses: &[Course]) -> Result<(), Fault> {
    let is_receive = |post: &&Post| post.run.operation.step.verb == Verb::Recv;
    let sends = || courses.iter().flat_map(|it| it.posts.iter().filter(|post| !is_receive(post)).enumerate());
    for course in courses {
        let receives = Vec::from_iter(course.posts.iter().filter(is_receive));
        for (earlier, receive) in receives.iter().enumerate() {
            let Operation { step: wanted, team, .. } = &*receive.run.operation;
            let Some((order, own)) = sends().find(|(_, send)| send.run.key == receive.run.key) else { continue };
            if own.run.operation.step.verb == Verb::Rsend && receive.began >= own.began {
                return Err((own.step, "a ready send needs a `meet` between its receive and itself".into()));
            }
            // The call that starts it may report the error too, if the message is there by then.
            if wanted.has(Quirk::Truncated) && !wanted.blocks() && receive.began >= own.began {
                return Err((receive.step, "a truncated `irecv` needs a `meet` between itself and its send".into()));
            }
            let could_come_first = |&(other_order, send): &(usize, &Post)| {
                let Operation { step: sent, team: on, .. } = &*send.run.operation;
                let fits = (on.identity, sent.to) == (team.identity, wanted.to)
                    && (sent.from == wanted.from || wanted.has(Quirk::AnySource))
                    && (sent.tag == wanted.tag || wanted.has(Quirk::AnyTag));
                // Messages of one sender do not overtake each other.
                let is_later = (sent.from == wanted.from && other_order >= order) || send.began > receive.ended;
                fits && !is_later && receives[..earlier].iter().all(|it| it.run.key != send.run.key)
            };
            if let Some((_, rival)) = sends().find(could_come_first) {
                let sent = &rival.run.operation.step;
                return Err((receive.step, format!("its wildcard could also take the message of `{sent}`")));
            }
        }
    }
    Ok(())
}
