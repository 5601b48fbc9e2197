//! Carries out a script's UCC calls.

use super::{Context, sys};
use crate::backend::Definitions;
use crate::backend::{Frame, Session, Widths, is_sync};
use crate::calls::ucc::Call;
use crate::calls::{self, Value, Variable};
use crate::case::ThreadMode;
use crate::evidence::{Observation, Step};

use std::sync::atomic::Ordering::Relaxed;

impl Session for Context<'_> {
    unsafe fn call(&self, call: &calls::Call, frame: &Frame) -> Step {
        let calls::Call::Ucc(call) = call else {
            return Err(Observation::Panic { text: "no call of UCC".into() }.into());
        };
        let ucc = self.ucc();
        let team = |it: &Variable| frame.pointer::<std::ffi::c_void>(&Value::Variable(*it));
        let request = |it: &Variable| frame.pointer::<sys::Status>(&Value::Variable(*it));
        // SAFETY: the caller answers for the handles and for what the arguments point to.
        unsafe {
            match call {
                Call::CreateTeam(new) => {
                    frame.set(&new.team.into(), self.create_team(new)?.expose_provenance() as isize)
                }
                Call::Place(it, answers) => (0..)
                    .zip(self.place_in(team(it)?)?)
                    .for_each(|(at, answer)| frame.set(&answers.plus(at).into(), answer)),
                Call::DestroyTeam(it) => self.destroy_team(team(it)?)?,
                Call::CreateType(it) => frame.set(&(*it).into(), self.create_user_type()? as isize),
                Call::DestroyType(it) => (ucc.call.ucc_dt_destroy)(frame.get(*it) as u64),
                Call::Init { arguments, request, team: on } => {
                    let (mut arguments, place) =
                        (self.arguments(arguments, frame)?, frame.pointer(&Value::PointerTo(*request))?);
                    ucc.check("ucc_collective_init", (ucc.call.ucc_collective_init)(&mut arguments, place, team(on)?))?
                }
                Call::Post(it) => {
                    ucc.check("ucc_collective_post", (ucc.call.ucc_collective_post)(request(it)?).min(sys::OK))?
                }
                Call::Progress => self.progress(),
                Call::Wait { request: it, needs_context } => self.wait(request(it)?, *needs_context)?,
                Call::AwaitTimeout(it) => self.await_timeout(request(it)?)?,
                Call::Finalize(it) => {
                    ucc.check("ucc_collective_finalize", (ucc.call.ucc_collective_finalize)(request(it)?))?
                }
            }
        }
        Ok(())
    }

    fn is_refusal(&self, code: i64) -> bool {
        [sys::ERR_NOT_SUPPORTED, sys::ERR_NOT_IMPLEMENTED].map(i64::from).contains(&code)
    }

    fn progress(&self) {
        // SAFETY: the context is alive.
        let status = unsafe { (self.ucc().call.ucc_context_progress)(self.handle) };
        if status < sys::OK {
            self.progress_error.store(status, Relaxed);
        }
    }

    fn check_progress(&self) -> Step {
        self.ucc().check("ucc_context_progress", self.progress_error.swap(sys::OK, Relaxed))
    }

    fn is_thread_safe(&self) -> bool {
        let Context { lib, handle: _, channel, work_buffer: _, memory_handles, progress_error, teams, oob } = self;
        let super::Lib { ucc, handle: _, mode } = lib;
        is_sync((ucc, channel, memory_handles, progress_error, teams, oob));
        *mode == ThreadMode::Multiple
    }
}

impl Definitions for Context<'_> {
    fn widths(&self) -> Widths {
        Widths { handle: 8, status: 0, source: 0 }
    }
}
