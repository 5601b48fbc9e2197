//! A UCC team.

use std::ptr::null_mut;
use std::thread::yield_now;

use super::oob::Oob;
use super::request::UccRequest;
use super::{Context, sys};
use crate::backend::{Call, Request, Session, Team, is_sync};
use crate::case::{Params, Via};
use crate::evidence::{Breach, Halt, Observation, Skip, Step, require};

pub struct UccTeam<'c> {
    pub(super) context: &'c Context<'c>,
    pub(super) handle: sys::Handle,
    _oob: Box<Oob<'c>>,
}

impl<'c> UccTeam<'c> {
    pub(super) fn create(context: &'c Context, params: &Params) -> Step<Option<Self>> {
        let Some((rank, channel)) = context.global else { return Ok(None) };
        let oob = Oob::new(channel, params.member_ranks());
        let Some(position) = oob.members.iter().position(|&member| member == rank) else { return Ok(None) };
        let mask = sys::TEAM_PARAM_FIELD_EP | sys::TEAM_PARAM_FIELD_EP_RANGE;
        let mut team_params = sys::TeamParams { mask, ep: position as u64, ..<_>::default() };
        if params.via == Via::EpMap {
            let map = oob.members.as_ptr().cast();
            team_params.mask |= sys::TEAM_PARAM_FIELD_EP_MAP;
            team_params.ep_map = sys::EpMap { kind: sys::EP_MAP_ARRAY, ep_num: params.ranks.into(), map, elem_size: 4 };
        } else {
            team_params.mask |= sys::TEAM_PARAM_FIELD_OOB;
            team_params.oob = oob.table(position as u32);
        }
        if context.work_buffer.is_some() {
            team_params.mask |= sys::TEAM_PARAM_FIELD_FLAGS;
            team_params.flags = sys::TEAM_FLAG_COLL_WORK_BUFFER;
        }
        let (ucc, mut contexts, mut handle) = (context.ucc(), context.handle, null_mut());
        // SAFETY: the context is alive, and the team keeps what the parameters point to.
        ucc.check("ucc_team_create_post", unsafe {
            (ucc.call.ucc_team_create_post)(&mut contexts, 1, &team_params, &mut handle)
        })?;
        let team = UccTeam { context, handle, _oob: oob };
        team.repeat_until_done("ucc_team_create_test", ucc.call.ucc_team_create_test)?;

        let mut attr = sys::TeamAttr { mask: sys::TEAM_ATTR_FIELD_EP | sys::TEAM_ATTR_FIELD_SIZE, ..<_>::default() };
        // SAFETY: the team is alive, and `attr` has the header's layout.
        ucc.check("ucc_team_get_attr", unsafe { (ucc.call.ucc_team_get_attr)(handle, &mut attr) })?;
        let (actual, expected) = ((attr.ep as i64, attr.size.into()), (position as i64, params.ranks.into()));
        require(actual == expected, || Breach::Place { actual, expected })?;
        Ok(Some(team))
    }

    fn repeat_until_done(&self, name: &str, function: unsafe extern "C" fn(sys::Handle) -> sys::Status) -> Step {
        loop {
            // SAFETY: the team is alive for as long as these calls say that they are in progress.
            match unsafe { function(self.handle) } {
                sys::INPROGRESS => self.context.progress(),
                status => return self.context.ucc().check(name, status),
            }
            yield_now();
        }
    }

    /// Posts a collective that no other rank joins, which must then time out.
    pub fn expect_timeout(&self, call: Call, seconds: f64) -> Step {
        let mut request = UccRequest::new(self, call, Some(seconds))?;
        request.start()?;
        let status = request.final_status(sys::ERR_TIMED_OUT)?;
        require(status == sys::ERR_TIMED_OUT, || Breach::NoTimeout {
            status: self.context.ucc().describe(status),
            seconds,
        })
    }

    /// Initialises a collective that UCC has to refuse.
    pub fn expect_refusal(&self, call: Call) -> Step {
        match UccRequest::new(self, call, None) {
            Ok(_) => Err(Breach::MixedMemoryAccepted.into()),
            Err(Halt::Fail(Observation::Status { .. }) | Halt::Skip(Skip::NotOffered(_))) => Ok(()),
            Err(other) => Err(other),
        }
    }
}

impl Team for UccTeam<'_> {
    fn prepare<'a>(&'a self, call: Call<'a>) -> Step<Box<dyn Request + 'a>> {
        Ok(Box::new(UccRequest::new(self, call, None)?))
    }

    fn progress(&self) {
        self.context.progress();
    }

    fn is_thread_safe(&self) -> bool {
        let UccTeam { context, handle: _, _oob } = self;
        is_sync(_oob);
        context.is_thread_safe()
    }

    fn may_refuse_alone(&self) -> bool {
        true
    }

    fn destroy(self: Box<Self>) -> Step {
        self.repeat_until_done("ucc_team_destroy", self.context.ucc().call.ucc_team_destroy)
    }
}
