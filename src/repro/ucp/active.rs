//! Active messages in C: each has a handler of its own, which does what the receive's words say.

use super::operation::Subject;
use super::writer::flags;
use crate::case::ThreadMode;
use crate::program::ucp::{Verb, Word};
use crate::repro::series::Group;
use crate::repro::text::{Statement, indented};

/// The stream of every header's bytes.
const HEADER_STREAM: u32 = 999;
const IS_RENDEZVOUS: &str = "attributes & UCP_AM_RECV_ATTR_FLAG_RNDV";
const LASTS: &str = "attributes & (UCP_AM_RECV_ATTR_FLAG_RNDV | UCP_AM_RECV_ATTR_FLAG_DATA)";

fn name(number: usize) -> String {
    format!("on_message{}", number + 1)
}

pub fn definition(number: usize, body: &str) -> String {
    let parameters = "void *place, const void *head, size_t head_length, void *payload, size_t length, const ucp_am_recv_param_t *told_of";
    format!("\nstatic ucs_status_t {}({parameters})\n{{\n{}}}\n", name(number), indented(body))
}

impl Subject<'_> {
    pub fn header_length(&self) -> u32 {
        if self.it.answers.is_some() { 0 } else { self.it.sent.as_ref().unwrap_or(&self.it.step).header }
    }

    fn keeps(&self) -> bool {
        self.it.step.has_any(&[Word::Kept, Word::Fetched, Word::Released])
    }

    pub fn prepare_active(&self) -> Group {
        let (it, header) = (self.it, self.header_length());
        if it.step.verb != Verb::Amrecv {
            let outline = format!("header[@] = fill(blank({header}), {header}, {HEADER_STREAM}, 0);");
            return Vec::from_iter((it.step.verb == Verb::Amsend && header > 0).then(|| self.say(&outline, [])));
        }
        let table = [(Word::Whole, "WHOLE_MSG"), (Word::Persistent, "PERSISTENT_DATA")];
        let flags = flags("UCP_AM_FLAG_", &table, |word| it.has(word)).unwrap_or("0".into());
        let handler = name(self.writer.handlers.get_index_of(&self.handler()).unwrap_or(0));
        let mut all = vec![
            self.say("arrived[@] = (struct arrival){.room = $}, request[@] = NULL;", [it.room.to_string()]),
            self.say(&format!("set_handler($, {handler}, @, {flags});"), [it.tag.to_string()]),
        ];
        all.extend(it.has(Word::Callback).then(|| self.say("told[@].calls = 0;", [])));
        all.extend(it.has(Word::Info).then(|| self.say("info[@].length = $;", [it.length.to_string()])));
        all
    }

    pub fn handler(&self) -> String {
        let (it, own) = (self.it, Subject { place: "n".into(), ..*self });
        let sent = |word| it.sent.as_ref().is_some_and(|step| step.has(word));
        let mut lines = vec![
            "long n = (long)place, attributes = told_of->recv_attr;".into(),
            "arrived[n] = (struct arrival){arrived[n].room, arrived[n].times + 1, length, attributes, payload, told_of->reply_ep};".into(),
        ];
        let promises = [
            (self.header_length() > 0, format!("EXPECT(head_length, {});", self.header_length())),
            (self.header_length() > 0, format!("CHECK(head, head_length, {HEADER_STREAM}, 0);")),
            (
                sent(Word::Eager) || sent(Word::Rndv),
                format!("EXPECT(!({IS_RENDEZVOUS}), {});", u8::from(sent(Word::Eager))),
            ),
            (it.has(Word::Persistent), format!("EXPECT(!({LASTS}), 0);")),
            (sent(Word::Reply), "EXPECT(!(attributes & UCP_AM_RECV_ATTR_FIELD_REPLY_EP), 0);".into()),
        ];
        lines.extend(promises.into_iter().filter(|it| it.0 && self.writer.focus.checks_promises()).map(|it| it.1));
        let takes = !it.step.has_any(&[Word::Dropped, Word::Released, Word::Refused]);
        if self.keeps() {
            lines.push(format!("if ({LASTS}) return UCS_INPROGRESS;"));
        } else if takes {
            let mut fetch = own.call("buffer[@]", Statement::plain("arrived[n].room"));
            fetch.push(Statement::plain("return UCS_INPROGRESS;"));
            lines.push(
                Statement::plain(format!("if ({})", if it.has(Word::Inside) { LASTS } else { IS_RENDEZVOUS }))
                    .around(fetch)
                    .text(),
            );
        }
        lines.push(match () {
            _ if it.has(Word::Refused) => "return UCS_ERR_REJECTED;".into(),
            _ if takes => "return memcpy(buffer[n], payload, length), UCS_OK;".into(),
            _ => "return UCS_OK;".into(),
        });
        lines.join("\n")
    }

    /// Waits for the handler, and takes what it has kept.
    pub fn take_active(&self) -> Group {
        let it = self.it;
        let mut all = vec![self.say("while (!arrived[@].times) progress();", [])];
        if self.keeps() || self.writer.script.thread_mode() == ThreadMode::Multiple {
            all.push(Statement::plain("progress();"));
        }
        if self.writer.focus.checks_promises() {
            all.push(self.say("EXPECT(arrived[@].length, $);", [it.length.to_string()]));
        }
        let when = |condition: &str, body| self.say(&format!("if (arrived[@].{condition})"), []).around(body);
        let release = |copy: &str| vec![self.say(&format!("{copy}ucp_am_data_release(worker, arrived[@].data);"), [])];
        if it.has(Word::Kept) {
            all.push(when(
                "attributes & UCP_AM_RECV_ATTR_FLAG_DATA",
                release("memcpy(buffer[@], arrived[@].data, arrived[@].length), "),
            ));
            all.push(when(IS_RENDEZVOUS, self.whole_call()));
        } else if self.keeps() {
            all.push(when(LASTS, if it.has(Word::Fetched) { self.whole_call() } else { release("") }));
        }
        all
    }
}
