//! Makes and destroys UCC teams.

use std::ptr::null_mut;
use std::sync::PoisonError;
use std::thread::yield_now;

use super::oob::Oob;
use super::{Context, sys};
use crate::backend::Session;
use crate::calls::ucc::NewTeam;
use crate::evidence::{Observation, Step};

impl Context<'_> {
    pub(super) fn create_team(&self, new: &NewTeam) -> Step<sys::Handle> {
        let channel = self.channel.ok_or(Observation::Panic { text: "a local context has no team".into() })?;
        let oob = Oob::new(channel, new.members.clone());
        let mask = sys::TEAM_PARAM_FIELD_EP | sys::TEAM_PARAM_FIELD_EP_RANGE;
        let mut params = sys::TeamParams { mask, ep: new.place.into(), ..<_>::default() };
        if new.by_map {
            let (map, ep_num) = (oob.members.as_ptr().cast(), oob.members.len() as u64);
            params.mask |= sys::TEAM_PARAM_FIELD_EP_MAP;
            params.ep_map = sys::EpMap { kind: sys::EP_MAP_ARRAY, ep_num, map, elem_size: 4 };
        } else {
            params.mask |= sys::TEAM_PARAM_FIELD_OOB;
            params.oob = oob.table(new.place);
        }
        if let Some(id) = new.id {
            params.mask |= sys::TEAM_PARAM_FIELD_ID;
            params.id = id.into();
        }
        if new.has_work_buffer {
            params.mask |= sys::TEAM_PARAM_FIELD_FLAGS;
            params.flags = sys::TEAM_FLAG_COLL_WORK_BUFFER;
        }
        let (ucc, mut contexts, mut team) = (self.ucc(), self.handle, null_mut());
        // SAFETY: the context is alive, and keeps what the parameters point to until the team is destroyed.
        ucc.check("ucc_team_create_post", unsafe {
            (ucc.call.ucc_team_create_post)(&mut contexts, 1, &params, &mut team)
        })?;
        self.teams.lock().unwrap_or_else(PoisonError::into_inner).insert(team.addr(), oob);
        // SAFETY: the team has just been posted.
        unsafe { self.repeat_until_done("ucc_team_create_test", ucc.call.ucc_team_create_test, team) }.map(|()| team)
    }

    /// The team's `ep` and size.
    ///
    /// # Safety
    /// The team is alive.
    pub(super) unsafe fn place_in(&self, team: sys::Handle) -> Step<[isize; 2]> {
        let mut attr = sys::TeamAttr { mask: sys::TEAM_ATTR_FIELD_EP | sys::TEAM_ATTR_FIELD_SIZE, ..<_>::default() };
        // SAFETY: `attr` has the header's layout.
        self.ucc().check("ucc_team_get_attr", unsafe { (self.ucc().call.ucc_team_get_attr)(team, &mut attr) })?;
        Ok([attr.ep as isize, attr.size as isize])
    }

    /// # Safety
    /// The team is alive, and has no request.
    pub(super) unsafe fn destroy_team(&self, team: sys::Handle) -> Step {
        // SAFETY: the caller answers for the team.
        unsafe { self.repeat_until_done("ucc_team_destroy", self.ucc().call.ucc_team_destroy, team)? };
        self.teams.lock().unwrap_or_else(PoisonError::into_inner).remove(&team.addr());
        Ok(())
    }

    /// # Safety
    /// `function` may be called on the team.
    unsafe fn repeat_until_done(
        &self,
        name: &str,
        function: unsafe extern "C" fn(sys::Handle) -> sys::Status,
        team: sys::Handle,
    ) -> Step {
        loop {
            // SAFETY: the team is alive for as long as these calls say that they are in progress.
            match unsafe { function(team) } {
                sys::INPROGRESS => self.progress(),
                status => return self.ucc().check(name, status),
            }
            yield_now();
        }
    }
}
