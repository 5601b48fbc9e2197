//! Tells the supervisor of a finding at once, after which the rank goes on with the case, as the other ranks do.

use std::mem::{Discriminant, discriminant};
use std::sync::{Arc, Mutex, PoisonError};

use super::breakpoint;
use super::link::Link;
use crate::evidence::{Finding, Halt, Observation, Step};
use crate::protocol::Reply;

pub struct Witness {
    rank: u32,
    link: Arc<Link>,
    /// A case that repeats would tell of the same thing in every round.
    told: Mutex<Vec<Discriminant<Observation>>>,
}

impl Witness {
    pub fn new(rank: u32, link: Arc<Link>) -> Self {
        Witness { rank, link, told: Mutex::default() }
    }

    pub fn next_case(&self) {
        self.told.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }

    pub fn tell(&self, what: Observation) {
        let mut told = self.told.lock().unwrap_or_else(PoisonError::into_inner);
        if !told.contains(&discriminant(&what)) {
            told.push(discriminant(&what));
            drop(told);
            let kind = what.kind();
            self.link.send(&Reply::Found(Finding { rank: Some(self.rank), what }));
            breakpoint::at(kind);
        }
    }

    /// Tells how a start, a case or the shutdown has ended.
    pub fn conclude(&self, ended: Step) {
        if let Err(Halt::Fail(what)) = &ended
            && breakpoint::is_due(what.kind())
        {
            self.tell(what.clone());
        }
        self.link.send(&Reply::Done(ended));
    }

    /// One ending for two steps, which loses the failure of neither.
    pub fn both(&self, first: Step, second: Step) -> Step {
        match (first, second) {
            (first @ Err(Halt::Fail(_)), Err(Halt::Fail(also))) => {
                self.tell(also);
                first
            }
            (_, second @ Err(Halt::Fail(_))) => second,
            (first, second) => first.and(second),
        }
    }
}
