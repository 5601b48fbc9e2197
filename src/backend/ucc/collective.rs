//! The arguments of a UCC collective, and the wait for its end.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, Ordering};

use super::{Context, sys};
use crate::backend::{Frame, Session, copy_word, read_word};
use crate::calls::Value;
use crate::calls::ucc::{Arguments, Datatype, Extent, Flag, Side, TIMEOUT_SECONDS};
use crate::case::{Element, Op};
use crate::evidence::{Breach, Step, require};
use crate::oracle::user_operation;
use crate::program::Access;

/// Whether a user reduction was called without its context, which is this flag's own address.
static LOST_CONTEXT: AtomicBool = AtomicBool::new(false);

fn bit(flag: Flag) -> u64 {
    match flag {
        Flag::InPlace => sys::COLL_ARGS_FLAG_IN_PLACE,
        Flag::Persistent => sys::COLL_ARGS_FLAG_PERSISTENT,
        Flag::Count64bit => sys::COLL_ARGS_FLAG_COUNT_64BIT,
        Flag::Displacements64bit => sys::COLL_ARGS_FLAG_DISPLACEMENTS_64BIT,
        Flag::Timeout => sys::COLL_ARGS_FLAG_TIMEOUT,
        Flag::MemMappedBuffers => sys::COLL_ARGS_FLAG_MEM_MAPPED_BUFFERS,
        Flag::SrcMemhGlobal => sys::COLL_ARGS_FLAG_SRC_MEMH_GLOBAL,
        Flag::DstMemhGlobal => sys::COLL_ARGS_FLAG_DST_MEMH_GLOBAL,
    }
}

fn buffer(side: Option<&Side>, frame: &Frame) -> Step<sys::Buffer> {
    let Some(side) = side else { return Ok(sys::Buffer::default()) };
    let datatype = match side.datatype {
        Datatype::Predefined(element) => (sys::number(&sys::DATATYPES, element) as u64) << sys::DATATYPE_SHIFT,
        Datatype::User(variable) => frame.get(variable) as u64,
    };
    let (buffer, mem_type) = (frame.pointer(&side.buffer)?, sys::number(&sys::MEMORY_TYPES, side.memory));
    Ok(match &side.extent {
        &Extent::Count(count) => sys::Buffer { info: sys::BufferInfo { buffer, count, datatype, mem_type } },
        Extent::Arrays(counts, displacements) => {
            let (counts, displacements) = (frame.pointer(counts)?, frame.pointer(displacements)?);
            sys::Buffer { info_v: sys::BufferInfoV { buffer, counts, displacements, datatype, mem_type } }
        }
    })
}

impl Context<'_> {
    pub(super) fn arguments(&self, given: &Arguments, frame: &Frame) -> Step<sys::CollArgs> {
        let fields = [
            (true, sys::COLL_ARGS_FIELD_FLAGS),
            (given.tag.is_some(), sys::COLL_ARGS_FIELD_TAG),
            (given.callback.is_some(), sys::COLL_ARGS_FIELD_CB),
            (given.access == Access::Mapped, sys::COLL_ARGS_FIELD_GLOBAL_WORK_BUFFER),
            (given.active_set.is_some(), sys::COLL_ARGS_FIELD_ACTIVE_SET),
            (
                given.access == Access::Handles,
                sys::COLL_ARGS_FIELD_MEM_MAP_SRC_MEMH | sys::COLL_ARGS_FIELD_MEM_MAP_DST_MEMH,
            ),
        ];
        let (start, stride, size) = given.active_set.unwrap_or_default();
        Ok(sys::CollArgs {
            mask: fields.iter().filter(|(wanted, _)| *wanted).map(|(_, bit)| bit).sum(),
            flags: given.flags.iter().copied().map(bit).sum(),
            coll_type: 1 << sys::number(&sys::COLLECTIVES, given.collective),
            src: buffer(given.sides.first(), frame)?,
            dst: buffer(given.sides.get(1), frame)?,
            op: given.op.map_or(0, |op| sys::number(&sys::OPS, op)),
            root: given.root,
            tag: given.tag.unwrap_or(0),
            global_work_buffer: self.work_buffer.map_or(null_mut(), |buffer| buffer.cast()),
            cb: given.callback.map(|_| count_callback as _),
            cb_data: frame.pointer(&given.callback.map_or(Value::Null, Value::PointerTo))?,
            timeout: if given.flags.contains(&Flag::Timeout) { TIMEOUT_SECONDS } else { 0.0 },
            active_set_start: start.into(),
            active_set_stride: stride.into(),
            active_set_size: size.into(),
            memory_handles: self.memory_handles.each_ref().map(|it| it.load(Ordering::Relaxed)),
            ..<_>::default()
        })
    }

    pub(super) fn create_user_type(&self) -> Step<u64> {
        let ops = sys::GenericDtOps {
            mask: sys::GENERIC_DT_OPS_FIELD_FLAGS,
            flags: sys::GENERIC_DT_OPS_FLAG_CONTIG | sys::GENERIC_DT_OPS_FLAG_REDUCE,
            contig_size: Element::Contiguous.size(),
            reduce: Some(add_words),
            reduce_ctx: LOST_CONTEXT.as_ptr().cast(),
            ..<_>::default()
        };
        let (ucc, mut datatype) = (self.ucc(), 0);
        // SAFETY: the library copies the operations.
        let status = unsafe { (ucc.call.ucc_dt_create_generic)(&ops, null_mut(), &mut datatype) };
        ucc.check("ucc_dt_create_generic", status).map(|()| datatype)
    }

    /// The context's progress returns the error of a request too, and may return `foreseen`.
    ///
    /// # Safety
    /// The request has been posted.
    unsafe fn final_status(&self, request: *mut sys::Status, foreseen: sys::Status) -> Step<sys::Status> {
        // SAFETY: `ucc_collective_test` is inline and reads this field, which another thread may write.
        let status = || unsafe { AtomicI32::from_ptr(request) }.load(Ordering::Acquire);
        while status() > sys::OK {
            self.progress();
            if self.progress_error.load(Ordering::Relaxed) != sys::OK {
                for told in [foreseen, status()] {
                    let _ = self.progress_error.compare_exchange(told, sys::OK, Ordering::Relaxed, Ordering::Relaxed);
                }
                self.check_progress()?;
            }
            if status() > sys::OK {
                std::thread::yield_now();
            }
        }
        Ok(status())
    }

    /// # Safety
    /// The request has been posted.
    pub(super) unsafe fn wait(&self, request: *mut sys::Status, needs_context: bool) -> Step {
        // SAFETY: the caller answers for the request.
        self.ucc().check("ucc_collective_test", unsafe { self.final_status(request, sys::OK) }?)?;
        require(!(LOST_CONTEXT.swap(false, Ordering::Relaxed) && needs_context), || Breach::LostCallbackContext)
    }

    /// # Safety
    /// The request has been posted.
    pub(super) unsafe fn await_timeout(&self, request: *mut sys::Status) -> Step {
        // SAFETY: the caller answers for the request.
        let status = unsafe { self.final_status(request, sys::ERR_TIMED_OUT) }?;
        require(status == sys::ERR_TIMED_OUT, || Breach::NoTimeout {
            status: self.ucc().describe(status),
            seconds: TIMEOUT_SECONDS,
        })
    }
}

unsafe extern "C" fn count_callback(counter: *mut c_void, status: sys::Status) {
    // SAFETY: the counter is a variable of the frame, which outlives the request.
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
