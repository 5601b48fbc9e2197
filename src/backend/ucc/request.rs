//! One UCC collective, from its arguments to its end.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use super::sys;
use super::team::UccTeam;
use crate::backend::{Address, Call, Integers, Request, Session, copy_word, read_word};
use crate::case::{Api, Collective, Element, Form, Op};
use crate::evidence::{Breach, Halt, Step, require};
use crate::oracle::{Direction, Plan, user_operation};
use crate::product::excuse_for_refusal;

/// Whether a user reduction was called without its context, which is this flag's own address.
static LOST_CONTEXT: AtomicBool = AtomicBool::new(false);

pub struct UccRequest<'a> {
    team: &'a UccTeam<'a>,
    handle: *mut sys::Status,
    starts: u32,
    /// Callbacks that came with `UCC_OK`, where one was asked for.
    callbacks: Option<Box<AtomicU32>>,
    user_type: Option<u64>,
    arrays: Vec<Integers>,
    buffers: PhantomData<Address<'a>>,
}

impl<'a> UccRequest<'a> {
    pub fn new(team: &'a UccTeam, call: Call<'a>, timeout: Option<f64>) -> Step<Self> {
        let ucc = team.context.ucc();
        let callbacks = call.params.callback.then(Box::default);
        let mut request = UccRequest {
            team,
            handle: null_mut(),
            starts: 0,
            callbacks,
            user_type: None,
            arrays: vec![],
            buffers: PhantomData,
        };
        let mut args = request.options(&call, timeout);
        (args.src, args.dst) = request.buffers(&call)?;
        // SAFETY: the buffers hold what the plan says, and they and the arrays outlive the request.
        let status = unsafe { (ucc.call.ucc_collective_init)(&mut args, &mut request.handle, team.handle) };
        match excuse_for_refusal(call.params) {
            Some(excuse) if matches!(status, sys::ERR_NOT_SUPPORTED | sys::ERR_NOT_IMPLEMENTED) => {
                Err(Halt::not_offered(excuse))
            }
            _ => ucc.check("ucc_collective_init", status).map(|()| request),
        }
    }

    fn options(&self, &Call { params, plan, slot, active_set, .. }: &Call, timeout: Option<f64>) -> sys::CollArgs {
        let bits =
            |choices: &[(bool, u64)]| choices.iter().filter(|(wanted, _)| *wanted).fold(0, |all, (_, bit)| all | bit);
        let handles = self.team.context.memory_handles.each_ref().map(|it| it.load(Ordering::Relaxed));
        let (work_buffer, handles) = (self.team.context.work_buffer, (handles != [0; 2]).then_some(handles));
        sys::CollArgs {
            mask: bits(&[
                (true, sys::COLL_ARGS_FIELD_FLAGS),
                (params.tagged, sys::COLL_ARGS_FIELD_TAG),
                (params.callback, sys::COLL_ARGS_FIELD_CB),
                (work_buffer.is_some(), sys::COLL_ARGS_FIELD_GLOBAL_WORK_BUFFER),
                (active_set, sys::COLL_ARGS_FIELD_ACTIVE_SET),
                (handles.is_some(), sys::COLL_ARGS_FIELD_MEM_MAP_SRC_MEMH | sys::COLL_ARGS_FIELD_MEM_MAP_DST_MEMH),
            ]),
            flags: bits(&[
                (plan.in_place, sys::COLL_ARGS_FLAG_IN_PLACE),
                (params.form == Form::Persistent, sys::COLL_ARGS_FLAG_PERSISTENT),
                (params.width == 64, sys::COLL_ARGS_FLAG_COUNT_64BIT | sys::COLL_ARGS_FLAG_DISPLACEMENTS_64BIT),
                (timeout.is_some(), sys::COLL_ARGS_FLAG_TIMEOUT),
                (work_buffer.is_some() || handles.is_some(), sys::COLL_ARGS_FLAG_MEM_MAPPED_BUFFERS),
                (handles.is_some(), sys::COLL_ARGS_FLAG_SRC_MEMH_GLOBAL | sys::COLL_ARGS_FLAG_DST_MEMH_GLOBAL),
            ]),
            coll_type: 1 << sys::number(&sys::COLLECTIVES, params.collective),
            op: sys::number(&sys::OPS, params.op),
            root: params.root_in_team() as u64,
            tag: slot + 1,
            global_work_buffer: work_buffer.map_or(null_mut(), |buffer| buffer.cast()),
            cb: Some(count_callback),
            cb_data: self.callbacks.as_ref().map_or(null_mut(), |counter| counter.as_ptr().cast()),
            timeout: timeout.unwrap_or(0.0),
            active_set_start: params.start.into(),
            active_set_stride: params.stride.into(),
            active_set_size: params.ranks.into(),
            memory_handles: handles.unwrap_or_default(),
            ..<_>::default()
        }
    }

    fn buffers(&mut self, &Call { params, plan, src, dst, .. }: &Call) -> Step<(sys::Buffer, sys::Buffer)> {
        let datatype = if params.element.is_derived() {
            self.create_user_type()?
        } else {
            (sys::number(&sys::DATATYPES, params.element) as u64) << sys::DATATYPE_SHIFT
        };
        let collective = params.collective;
        let one_sided = self.team.context.work_buffer.is_some();
        let mut describe = |address: Option<Address>, count, direction| {
            let memory = address.or(src).or(dst).map(|it| it.memory.class());
            let mem_type = memory.map_or(0, |memory| sys::number(&sys::MEMORY_TYPES, memory));
            let buffer = address.map_or(null_mut(), |it| it.pointer);
            if !Plan::has_arrays(collective, Api::Ucc, direction) {
                return sys::Buffer { info: sys::BufferInfo { buffer, count, datatype, mem_type } };
            }
            let mut info_v = sys::BufferInfoV { buffer, datatype, mem_type, ..<_>::default() };
            let mut keep = |values: Vec<u64>| {
                self.arrays.push(Integers::new(values, params.width));
                self.arrays.last().map_or(null_mut(), Integers::pointer)
            };
            if address.is_some() {
                info_v.counts = keep(plan.side(direction).counts());
            }
            if address.is_some() && !collective.reduces() {
                info_v.displacements = keep(plan.ucc_displacements(direction, one_sided));
            }
            sys::Buffer { info_v }
        };
        let (src_count, dst_count) = plan.ucc_counts(params);
        let source = if collective == Collective::Bcast { src.or(dst) } else { src };
        Ok((describe(source, src_count, Direction::Send), describe(dst, dst_count, Direction::Recv)))
    }

    fn create_user_type(&mut self) -> Step<u64> {
        let ops = sys::GenericDtOps {
            mask: sys::GENERIC_DT_OPS_FIELD_FLAGS,
            flags: sys::GENERIC_DT_OPS_FLAG_CONTIG | sys::GENERIC_DT_OPS_FLAG_REDUCE,
            contig_size: Element::Contiguous.size(),
            reduce: Some(add_words),
            reduce_ctx: LOST_CONTEXT.as_ptr().cast(),
            ..<_>::default()
        };
        let (ucc, mut datatype) = (self.team.context.ucc(), 0);
        // SAFETY: the library copies the operations.
        ucc.check("ucc_dt_create_generic", unsafe {
            (ucc.call.ucc_dt_create_generic)(&ops, null_mut(), &mut datatype)
        })?;
        Ok(*self.user_type.insert(datatype))
    }

    /// Waits for the request. The context's progress returns the error of a request too, and may return `foreseen`.
    pub fn final_status(&self, foreseen: sys::Status) -> Step<sys::Status> {
        // SAFETY: `ucc_collective_test` is inline and reads this field, which another thread may write.
        let status = || unsafe { std::sync::atomic::AtomicI32::from_ptr(self.handle) }.load(Ordering::Acquire);
        let context = self.team.context;
        while status() > sys::OK {
            context.progress();
            if context.progress_error.load(Ordering::Relaxed) != sys::OK {
                for told in [foreseen, status()] {
                    let _ =
                        context.progress_error.compare_exchange(told, sys::OK, Ordering::Relaxed, Ordering::Relaxed);
                }
                context.check_progress()?;
            }
            if status() > sys::OK {
                std::thread::yield_now();
            }
        }
        Ok(status())
    }
}

impl Request for UccRequest<'_> {
    fn start(&mut self) -> Step {
        let ucc = self.team.context.ucc();
        self.starts += 1;
        // SAFETY: the request is initialised, and complete if it was started before.
        let status = unsafe { (ucc.call.ucc_collective_post)(self.handle) };
        ucc.check("ucc_collective_post", status.min(sys::OK))
    }

    fn wait(&mut self) -> Step {
        self.team.context.ucc().check("ucc_collective_test", self.final_status(sys::OK)?)?;
        let lost_context = LOST_CONTEXT.swap(false, Ordering::Relaxed);
        let Some(calls) = self.callbacks.as_ref().map(|it| it.load(Ordering::Acquire)) else { return Ok(()) };
        require(!lost_context, || Breach::LostCallbackContext)?;
        require(calls == self.starts, || Breach::Callbacks { actual: calls, expected: self.starts })
    }

    fn finish(self: Box<Self>) -> Step {
        let ucc = self.team.context.ucc();
        // SAFETY: the request is not running, and the type is used by no other.
        unsafe {
            ucc.check("ucc_collective_finalize", (ucc.call.ucc_collective_finalize)(self.handle))?;
            self.user_type.inspect(|&datatype| (ucc.call.ucc_dt_destroy)(datatype));
        }
        Ok(())
    }
}

unsafe extern "C" fn count_callback(counter: *mut c_void, status: sys::Status) {
    // SAFETY: the request owns the counter until it is finalised.
    unsafe { AtomicU32::from_ptr(counter.cast()) }.fetch_add((status == sys::OK).into(), Ordering::Release);
}

unsafe extern "C" fn add_words(params: *const sys::ReduceCbParams) -> sys::Status {
    // SAFETY: UCC passes vectors of `count` elements of the one user type.
    unsafe {
        let params = &*params;
        LOST_CONTEXT.fetch_or(params.cb_ctx != LOST_CONTEXT.as_ptr().cast(), Ordering::Relaxed);
        for word in 0..params.count * Element::Contiguous.size() / 4 {
            let addends = (0..params.n_vectors)
                .map(|vector| read_word(params.src2.wrapping_byte_add(vector * params.stride).wrapping_add(word)));
            let sum =
                addends.fold(read_word(params.src1.wrapping_add(word)), |sum, it| user_operation(Op::UserSum, sum, it));
            copy_word(params.dst.wrapping_add(word), &sum);
        }
    }
    sys::OK
}
