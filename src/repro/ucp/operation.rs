//! The life of one operation in C: its buffer, its start, and the checks at its end.

use super::writer::{Writer, checks, hex};
use crate::case::ThreadMode;
use crate::program::ucp::{Act, Ending, Operation, Verb, Word};
use crate::repro::series::Group;
use crate::repro::text::{HOLE, Statement};

pub struct Subject<'w> {
    pub writer: &'w Writer<'w>,
    pub it: &'w Operation,
    /// Its place among those of its rank, which is its index in the program's arrays.
    pub place: String,
}

impl<'w> Subject<'w> {
    pub fn new(writer: &'w Writer<'w>, number: usize) -> Self {
        let (earlier, it) = (&writer.script.operations[..number], &writer.script.operations[number]);
        Subject { writer, it, place: earlier.iter().filter(|other| other.rank == it.rank).count().to_string() }
    }

    /// In `outline`, `@` stands for the operation's place, `^` for its peer, and each hole for one of `values`.
    pub fn say<const N: usize>(&self, outline: &str, values: [String; N]) -> Statement {
        self.say_all(outline, values.into())
    }

    pub fn say_all(&self, outline: &str, values: Vec<String>) -> Statement {
        let mut given = values.into_iter();
        let values = outline.chars().filter_map(|letter| match letter {
            '@' => Some(self.place.clone()),
            '^' => Some(self.it.peer.to_string()),
            HOLE => given.next(),
            _ => None,
        });
        Statement::new(outline.replace(['@', '^'], "$"), values)
    }

    fn is_mapped(&self) -> bool {
        self.it.step.has_any(&[Word::Registered, Word::Allocated])
    }

    pub fn prepare(&self) -> Group {
        let (it, room) = (self.it, || self.it.room.to_string());
        let memory = match () {
            _ if !it.step.verb.has_buffer() => return Vec::new(),
            _ if it.has(Word::Allocated) => "mapped($, UCP_MEM_MAP_ALLOCATE, &handle[@])",
            _ if self.is_mapped() => "mapped($, 0, &handle[@])",
            _ => "blank($)",
        };
        let mut all = vec![match it.data.as_deref().filter(|_| it.is_source()) {
            Some([data]) if data.len > 0 => {
                let values = [room(), room(), data.origin.to_string(), data.first.to_string()];
                self.say(&format!("buffer[@] = fill({memory}, $, $, $);"), values)
            }
            _ => self.say(&format!("buffer[@] = {memory};"), [room()]),
        }];
        all.extend(self.prepare_active());
        all
    }

    pub fn release(&self) -> Group {
        let is_freed = self.writer.has_rounds && self.it.step.verb.has_buffer() && !self.it.has(Word::Allocated);
        let texts =
            [(self.is_mapped(), "OK(ucp_mem_unmap(context, handle[@]));"), (is_freed, "free(buffer[@] - GUARD);")];
        texts.iter().filter(|it| it.0).map(|it| self.say(it.1, [])).collect()
    }

    fn is_piecemeal(&self) -> bool {
        self.it.step.verb == Verb::Read && !self.it.has(Word::Waitall)
    }

    pub fn start(&self) -> Group {
        let (it, mut all) = (self.it, Vec::new());
        if it.step.has_any(&[Word::Probed, Word::Matched]) {
            let outline = format!(
                "while (!(message = ucp_tag_probe_nb(worker, $, $, {}, &probed))) progress();",
                u8::from(it.has(Word::Matched))
            );
            all.push(self.say(&outline, [hex(it.asked_tag()), hex(it.mask)]));
            let check = self
                .say("EXPECT(probed.length == $ && probed.sender_tag == $, 1);", [it.length.to_string(), hex(it.tag)]);
            all.extend(self.writer.focus.checks_promises().then_some(check));
        }
        if it.has(Word::Polled) {
            all.push(self.say("for (ucp_stream_poll_ep_t it = {0}; it.ep != ep[^]; progress()) OK(ucp_stream_worker_poll(worker, &it, 1, 0));", []));
        }
        let parts = || self.say("for (size_t done = 0; done < $; done += info[@].length)", [it.room.to_string()]);
        all.extend(match it.step.verb {
            Verb::Amrecv => self.take_active(),
            Verb::Read if it.has(Word::Lent) => {
                let steps = [
                    "while (!(lent = ucp_stream_recv_data_nb(ep[^], &info[@].length))) progress();",
                    "memcpy(buffer[@] + done, lent, info[@].length), ucp_stream_data_release(ep[^], lent);",
                ];
                vec![parts().around(steps.map(|it| self.say(it, [])).into())]
            }
            _ if self.is_piecemeal() => {
                let rest = self.say("$ - done", [it.room.to_string()]);
                vec![parts().around([self.call("buffer[@] + done", rest), self.complete("buffer[@] + done")].concat())]
            }
            _ if it.has(Word::Contended) => vec![self.contend()],
            _ if it.has(Word::Direct) => {
                let copy = if it.is_source() { "memcpy(direct, buffer[@], $)" } else { "memcpy(buffer[@], direct, $)" };
                let asking = "is_direct = ucp_rkey_ptr(key[^], windows[^].address + $, &direct) == UCS_OK;";
                let copy = self.say(&format!("if (is_direct) {copy}, request[@] = NULL;"), [it.room.to_string()]);
                vec![
                    self.say(asking, [it.offset.to_string()]),
                    copy,
                    Statement::plain("if (!is_direct)").around(self.whole_call()),
                ]
            }
            _ => self.whole_call(),
        });
        if it.has(Word::Forgotten) {
            all.push(self.say("if (UCS_PTR_IS_PTR(request[@])) ucp_request_free(request[@]);", []));
        }
        if it.is_source() && it.room > 0 && self.writer.focus.saw_wrong_data() {
            // The buffer of a call that has completed at once is the caller's again.
            all.push(self.say("if (!request[@]) memset(buffer[@], 0, $);", [it.room.to_string()]));
        }
        all
    }

    pub fn whole_call(&self) -> Group {
        self.call("buffer[@]", self.say("$", [self.it.room.to_string()]))
    }

    /// The other side may have closed first, and an endpoint with an error handler hears of that.
    fn may_end_anyhow(&self) -> bool {
        let hears = |(_, rank, act): &(usize, u32, Act)| {
            *rank == self.it.rank
                && matches!(act, Act::Connect { peer, watched: true } | Act::Listen { peer, .. } | Act::Dial { peer, .. } if *peer == self.it.peer)
        };
        self.it.ending == Ending::Lost
            || (self.it.step.verb == Verb::Close && self.writer.script.acts.iter().any(hears))
    }

    /// Waits for the last call, whose data goes to `start`.
    fn complete(&self, start: &str) -> Group {
        let (it, verb, mut all) = (self.it, self.it.step.verb, Vec::new());
        let (has_callback, checks) = (it.has(Word::Callback), self.writer.focus.checks_promises());
        let test = match verb {
            _ if has_callback => None,
            Verb::Recv if checks && it.ending == Ending::Done => Some(("tag", "request[@], &info[@]")),
            Verb::Read => Some(("stream", "request[@], &info[@].length")),
            _ => None,
        };
        let wait = match test {
            _ if it.has(Word::Own) => {
                let testing = |(kind, given)| {
                    format!(
                        "while (UCS_PTR_IS_PTR(request[@]) && ucp_{kind}_recv_request_test({given}) == UCS_INPROGRESS)\n    progress();"
                    )
                };
                all.extend(test.map(|it| self.say(&testing(it), [])));
                "wait_for_own(request[@])".into()
            }
            Some((kind, given)) => format!("wait_for_{kind}({given})"),
            None => "wait_for(request[@])".into(),
        };
        let status = match it.ending {
            Ending::Truncated => "UCS_ERR_MESSAGE_TRUNCATED",
            Ending::Cancelled => "UCS_ERR_CANCELED",
            Ending::Refused if verb != Verb::Amrecv => "UCS_ERR_REJECTED",
            _ => "UCS_OK",
        };
        all.push(
            self.say(
                &if self.may_end_anyhow() { format!("{wait};") } else { format!("EXPECT({wait}, {status});") },
                [],
            ),
        );
        if has_callback && self.writer.script.thread_mode() == ThreadMode::Multiple {
            all.push(Statement::plain(
                "progress(); /* the other thread holds the lock until its callback has returned */",
            ));
        }
        if has_callback && checks {
            all.push(self.say("EXPECT(told[@].calls, UCS_PTR_IS_PTR(request[@]));", []));
            all.extend(
                (!self.may_end_anyhow())
                    .then(|| self.say(&format!("if (told[@].calls) EXPECT(told[@].status, {status});"), [])),
            );
        }
        if self.has_iov() && !it.is_source() {
            all.push(self.say(&format!("iov[@] = join({start}, iov[@], {});", it.piece_count()), []));
        }
        all
    }

    pub fn has_iov(&self) -> bool {
        self.it.step.has_any(&[Word::Iov, Word::Scattered])
    }

    /// What the library has told of the message.
    fn check_info(&self) -> Option<Statement> {
        let (it, length) = (self.it, self.it.length.to_string());
        let known = match (it.step.verb, it.has(Word::Info), it.has(Word::Callback)) {
            _ if it.ending != Ending::Done || !self.writer.focus.checks_promises() || self.is_piecemeal() => {
                return None;
            }
            (Verb::Read, ..) | (Verb::Recv, true, _) | (Verb::Amrecv, true, true) => "",
            (Verb::Recv, ..) | (Verb::Amrecv, _, true) => "if (request[@]) ",
            (Verb::Amrecv, true, _) => "if (!request[@]) ",
            _ => return None,
        };
        Some(match it.step.verb {
            Verb::Recv => self.say(
                &format!("{known}EXPECT(info[@].length == $ && info[@].sender_tag == $, 1);"),
                [length, hex(it.tag)],
            ),
            _ => self.say(&format!("{known}EXPECT(info[@].length, $);"), [length]),
        })
    }

    pub fn finish(&self, manner: Option<Word>) -> Group {
        let (it, focus) = (self.it, self.writer.focus);
        let mut all = Vec::from_iter(manner.map(|it| Statement::plain(format!("turn = {it};"))));
        if it.step.verb == Verb::Amrecv
            && !self.writer.script.acts.iter().any(
                |act| matches!(act.2, Act::Start(number) if std::ptr::eq(&self.writer.script.operations[number], it)),
            )
        {
            all.extend(self.take_active());
        }
        all.extend(if self.is_piecemeal() { Vec::new() } else { self.complete("buffer[@]") });
        all.extend(manner.map(|_| Statement::plain("turn = ucp_worker_progress;")));
        all.extend(self.check_info());
        all.extend(it.step.fetches().then(|| self.say("EXPECT(reply[@], $);", [hex(self.widened(it.old))])));
        let (room, data) = (it.room.to_string(), it.data.as_deref());
        if it.is_source() && it.room > 0 && focus.saw_wrong_data() {
            all.push(self.say("memset(buffer[@], 0, $);", [room]));
        } else if !it.is_source() && it.step.verb.has_buffer() {
            let used = data.map_or(it.room, |data| data.iter().map(|it| it.len).sum());
            all.extend(checks(
                "buffer[$]",
                std::slice::from_ref(&self.place),
                0,
                data.filter(|_| focus.checks_data()).unwrap_or_default(),
            ));
            all.extend(
                focus.saw_stray_write().then(|| self.say("untouched(buffer[@], $, $);", [used.to_string(), room])),
            );
        }
        all
    }
}
