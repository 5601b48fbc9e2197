//! The call behind each verb.

use std::cell::Cell;

use super::call::{RUBBISH, status_of};
use super::callbacks::{complain, expect, lock};
use super::sys::{self, Handle, TagInfo};
use super::{Endpoint, Key, Request};
use crate::evidence::{Breach, Step, require};
use crate::program::ucp::{Verb, Word};

impl Request<'_> {
    /// # Safety
    /// It is the next act of a script, which has given it this endpoint and this key.
    pub unsafe fn start(&self, endpoint: Option<&Endpoint>, key: Option<&Key>) -> Step {
        let (shared, worker, call) = (&self.shared, self.worker.handle, self.worker.ucp.call);
        let (it, ep) = (&shared.operation, endpoint.map(|it| it.handle).unwrap_or_default());
        let (remote, rkey) = key.map(|key| (key.base + it.offset, key.handle)).unwrap_or_default();
        let direct = key.filter(|_| it.has(Word::Direct)).and_then(|key| key.pointer(it.offset));
        // SAFETY: the script is legal, so each handle is alive and each buffer stays until its operation is over.
        unsafe {
            if let Some(pointer) = direct {
                shared.view(0).copy(0, pointer, it.room as usize, it.step.verb == Verb::Get);
                return Ok(());
            }
            match it.step.verb {
                Verb::Send => shared.call("ucp_tag_send_nbx", 0, |data, count, param| {
                    (call.ucp_tag_send_nbx)(ep, data, count, it.tag, param)
                }),
                Verb::Ssend => shared.call("ucp_tag_send_sync_nbx", 0, |data, count, param| {
                    (call.ucp_tag_send_sync_nbx)(ep, data, count, it.tag, param)
                }),
                Verb::Recv => self.receive()?,
                Verb::Amsend => self.send_active(ep),
                Verb::Amrecv => self.collect()?,
                Verb::Write => shared.call("ucp_stream_send_nbx", 0, |data, count, param| {
                    (call.ucp_stream_send_nbx)(ep, data, count, param)
                }),
                Verb::Read => self.read(ep)?,
                Verb::Put => shared.call("ucp_put_nbx", 0, |data, count, param| {
                    (call.ucp_put_nbx)(ep, data, count, remote, rkey, param)
                }),
                Verb::Get => shared.call("ucp_get_nbx", 0, |data, count, param| {
                    (call.ucp_get_nbx)(ep, data, count, remote, rkey, param)
                }),
                Verb::Flush if it.has(Word::All) => {
                    shared.call("ucp_worker_flush_nbx", 0, |_, _, param| (call.ucp_worker_flush_nbx)(worker, param))
                }
                Verb::Flush => shared.call("ucp_ep_flush_nbx", 0, |_, _, param| (call.ucp_ep_flush_nbx)(ep, param)),
                Verb::Close => {
                    lock(&shared.state).may_fail = endpoint.is_some_and(|it| it.hears_of_close);
                    shared.call("ucp_ep_close_nbx", 0, |_, _, param| (call.ucp_ep_close_nbx)(ep, param))
                }
                verb => self.atomic(verb, it.operand, it.compare, ep, key),
            }
        }
        if it.has(Word::Forgotten) {
            self.forget();
        }
        Ok(())
    }

    /// # Safety
    /// As for `start`, here and below.
    unsafe fn receive(&self) -> Step {
        let (shared, worker, call) = (&self.shared, self.worker.handle, self.worker.ucp.call);
        let (it, mut info) = (&shared.operation, TagInfo { sender_tag: 0, length: 0 });
        let (tag, removes) = (it.asked_tag(), it.has(Word::Matched));
        // SAFETY: the worker is alive, and a message that the probe has removed is received once.
        unsafe {
            if removes || it.has(Word::Probed) {
                let mut probe = || (call.ucp_tag_probe_nb)(worker, tag, it.mask, removes.into(), &mut info);
                let message = self.worker.wait_for(None, || Some(probe()).filter(|it| !it.is_null()))?;
                self.check_info("ucp_tag_probe_nb", info);
                if removes {
                    shared.call("ucp_tag_msg_recv_nbx", 0, |data, count, param| {
                        (call.ucp_tag_msg_recv_nbx)(worker, data, count, message, param)
                    });
                    return Ok(());
                }
            }
            let (calls, is_dropped) = (Cell::new(0), Cell::new(false));
            shared.call("ucp_tag_recv_nbx", 0, |data, count, param| {
                let is_repeated = calls.replace(1) > 0 && it.has(Word::Probed);
                is_dropped
                    .set(is_repeated && (call.ucp_tag_probe_nb)(worker, tag, it.mask, 0, &mut { info }).is_null());
                (call.ucp_tag_recv_nbx)(worker, data, count, tag, it.mask, param)
            });
            require(!is_dropped.get(), || Breach::Promise {
                call: "ucp_tag_recv_nbx".into(),
                account: "failed as FORCE_IMM_CMPL allows, and dropped the message that had arrived".into(),
            })
        }
    }

    unsafe fn read(&self, ep: Handle) -> Step {
        let (shared, ucp, it) = (&self.shared, self.worker.ucp, &self.shared.operation);
        // SAFETY: the endpoint is alive, and the cell takes the length.
        let post = |done| unsafe {
            let length = &raw mut (*shared.cells.get()).info.length;
            shared.call("ucp_stream_recv_nbx", done, |data, count, param| {
                (ucp.call.ucp_stream_recv_nbx)(ep, data, count, length, param)
            });
        };
        if it.has(Word::Polled) {
            let mut ready = sys::PolledEp::default();
            self.worker.wait_for(None, || {
                // SAFETY: there is room for one.
                let found = unsafe { (ucp.call.ucp_stream_worker_poll)(self.worker.handle, &mut ready, 1, 0) };
                (found < 0 || ready.ep == ep as usize)
                    .then(|| ucp.check("ucp_stream_worker_poll", found.min(0) as sys::Status))
            })??;
        }
        if it.has(Word::Waitall) {
            post(0);
            return Ok(());
        }
        let mut done = 0;
        while done < it.room {
            let (name, length) = if it.has(Word::Lent) {
                // SAFETY: the endpoint is alive.
                ("ucp_stream_recv_data_nb", unsafe { self.borrow(ep, done) }?)
            } else {
                post(done);
                self.complete(None)?.map_or(("", 0), |(name, info)| (name, info.length as u64))
            };
            let fits = length <= it.room - done && (it.has(Word::Lent) || length.is_multiple_of(it.step.unit()));
            require(fits, || Breach::Promise {
                call: name.into(),
                account: format!(
                    "gave the length {length}, with {} bytes to come in elements of {}",
                    it.room - done,
                    it.step.unit()
                ),
            })?;
            done += length;
        }
        Ok(())
    }

    /// Copies what the library lends of a stream, and gives it back.
    unsafe fn borrow(&self, ep: Handle, done: u64) -> Step<u64> {
        let (ucp, mut length) = (self.worker.ucp, 0);
        // SAFETY: the data has `length` bytes until its release.
        unsafe {
            let data = self.worker.wait_for(None, || {
                Some((ucp.call.ucp_stream_recv_data_nb)(ep, &mut length)).filter(|it| !it.is_null())
            })?;
            ucp.check("ucp_stream_recv_data_nb", status_of(data).unwrap_or(sys::OK))?;
            self.shared.view(done).copy(0, data.cast(), length, true);
            (ucp.call.ucp_stream_data_release)(ep, data);
        }
        Ok(length as u64)
    }

    unsafe fn atomic(&self, verb: Verb, operand: u64, compare: u64, ep: Handle, key: Option<&Key>) {
        let (shared, (remote, rkey)) = (&self.shared, key.map(|key| (key.base, key.handle)).unwrap_or_default());
        let code = match verb {
            Verb::Add => sys::ATOMIC_OP_ADD,
            Verb::And => sys::ATOMIC_OP_AND,
            Verb::Or => sys::ATOMIC_OP_OR,
            Verb::Xor => sys::ATOMIC_OP_XOR,
            Verb::Swap => sys::ATOMIC_OP_SWAP,
            _ => sys::ATOMIC_OP_CSWAP,
        };
        // Above a value of 32 bits lies what must be neither used nor written.
        let above = self.above();
        let (given, reply) =
            if verb == Verb::Cswap { (compare, operand) } else { (operand, !above & !shared.operation.old) };
        // SAFETY: no earlier call of this request is running, and the cells stay.
        unsafe {
            let cells = shared.cells.get();
            ((*cells).operand, (*cells).reply) = (given | above & RUBBISH as u64, reply | above & RUBBISH as u64);
            let operand = &raw const (*cells).operand;
            shared.call("ucp_atomic_op_nbx", 0, |_, _, param| {
                (shared.ucp.call.ucp_atomic_op_nbx)(ep, code, operand, 1, remote, rkey, param)
            });
        }
    }

    fn above(&self) -> u64 {
        if self.shared.operation.has(Word::Wide) { 0 } else { u64::MAX << 32 }
    }

    /// The old value that a complete atomic operation has fetched.
    pub(super) fn reply(&self) -> u64 {
        // SAFETY: the operation is complete.
        let (reply, above) = (unsafe { (*self.shared.cells.get()).reply }, self.above());
        if reply & above != above & RUBBISH as u64 {
            complain("ucp_atomic_op_nbx", "wrote beyond a reply of 32 bits");
        }
        reply & !above
    }

    /// Each rank turns a bit of its own in the counter over and back, and must find it as it left it. With `swap` they
    /// pass tokens round, of which none may be lost. `gather` is an allgather of all ranks, and `moved_on` is told of each turn.
    ///
    /// # Safety
    /// As for `start`.
    pub unsafe fn contend(
        &self,
        endpoint: Option<&Endpoint>,
        key: Option<&Key>,
        gather: impl Fn(u64) -> Vec<u64>,
        moved_on: impl Fn(),
    ) -> Step {
        let (it, ep) = (&self.shared.operation, endpoint.map(|it| it.handle).unwrap_or_default());
        let bit_of = |rank: u32| 1 << (8 * it.step.unit() - 1 - u64::from(rank));
        let apply = |verb, operand: u64, compare| {
            // SAFETY: the caller answers for the handles, and each call is complete before the next.
            unsafe { self.atomic(verb, operand & !self.above(), compare, ep, key) };
            self.complete(None).map(|_| self.reply())
        };
        let (bit, verb) = (bit_of(it.rank), it.step.verb);
        let (mut seen, mut token) = (it.old, it.old ^ bit);
        gather(0);
        for turn in 0..2 * it.step.times {
            moved_on();
            let own = (it.old & bit) ^ if turn % 2 == 1 { bit } else { 0 };
            seen = match (verb, own) {
                (Verb::Swap, _) => {
                    token = apply(verb, token, 0)?;
                    continue;
                }
                (Verb::Cswap, _) => loop {
                    let guess = seen & !bit | own;
                    seen = apply(verb, guess ^ bit, guess)?;
                    if seen == guess || seen & bit != own {
                        break seen;
                    }
                },
                (Verb::Add, 1..) => apply(verb, bit.wrapping_neg(), 0)?,
                (Verb::And | Verb::Or, 1..) => apply(Verb::And, !bit, 0)?,
                (Verb::And, 0) => apply(Verb::Or, bit, 0)?,
                _ => apply(verb, bit, 0)?,
            };
            expect("ucp_atomic_op_nbx", "the bit that only this rank changes", seen & bit, own);
        }
        let tokens = gather(token);
        if verb == Verb::Swap && it.rank == 0 {
            let sum = |all: &mut dyn Iterator<Item = u64>, first| all.fold(first, u64::wrapping_add);
            let expected = sum(&mut (0..tokens.len() as u32).map(|rank| it.old ^ bit_of(rank)), it.old);
            let actual = sum(&mut tokens.into_iter(), apply(verb, it.old, 0)?);
            expect("ucp_atomic_op_nbx", "the sum of the values that were swapped", actual, expected);
        }
        gather(0);
        Ok(())
    }
}

impl Endpoint<'_> {
    pub fn flush(&self) -> Step {
        self.complete(Verb::Flush)
    }

    pub fn close(self) -> Step {
        self.complete(Verb::Close)
    }

    fn complete(&self, verb: Verb) -> Step {
        let request = Request::plain(self.worker, verb);
        // SAFETY: the endpoint is alive with nothing outstanding, and `close` takes it for good.
        unsafe { request.start(Some(self), None) }?;
        request.finish(None)
    }
}
