//! The call that starts an operation, with its `ucp_request_param_t`.

use super::operation::Subject;
use super::{flags, hex};
use crate::program::ucp::{Verb, Word};
use crate::repro::series::Group;
use crate::repro::text::upper;
use crate::repro::text::{Statement, list};

const FLAGS: [(Word, &str); 6] = [
    (Word::Reply, "AM_SEND_FLAG_REPLY"),
    (Word::Eager, "AM_SEND_FLAG_EAGER"),
    (Word::Rndv, "AM_SEND_FLAG_RNDV"),
    (Word::Copied, "AM_SEND_FLAG_COPY_HEADER"),
    (Word::Waitall, "STREAM_RECV_FLAG_WAITALL"),
    (Word::Force, "EP_CLOSE_FLAG_FORCE"),
];

const ATTRIBUTES: [(Word, &str); 4] = [
    (Word::Deferred, "NO_IMM_CMPL"),
    (Word::Fast, "FAST_CMPL"),
    (Word::Forced, "FORCE_IMM_CMPL"),
    (Word::Multi, "MULTI_SEND"),
];

impl Subject<'_> {
    /// Above a value of 32 bits lies what must be neither used nor written.
    pub fn widened(&self, value: u64) -> u64 {
        if self.it.step.unit() == 4 { 0xedededed << 32 | u64::from(value as u32) } else { value }
    }

    /// Each with its name in the mask.
    fn fields(&self) -> Vec<(&'static str, String)> {
        let (it, verb) = (self.it, self.it.step.verb);
        let callback = match verb {
            Verb::Recv => "cb.recv = on_tagged",
            Verb::Amrecv => "cb.recv_am = on_received",
            Verb::Read => "cb.recv_stream = on_received",
            _ => "cb.send = on_done",
        };
        let datatype = match () {
            _ if it.has(Word::Generic) => Some("generic()".into()),
            _ if self.has_iov() => Some("ucp_dt_make_iov()".into()),
            _ => (it.has(Word::Bytes) || it.step.unit() > 1).then(|| format!("ucp_dt_make_contig({})", it.step.unit())),
        };
        let info =
            if verb == Verb::Recv { "recv_info.tag_info = &info[@]" } else { "recv_info.length = &info[@].length" };
        let given = |word, text: &str| it.has(word).then(|| text.to_owned());
        let fields = [
            ("FLAGS", flags("UCP_", &FLAGS, |word| it.has(word)).map(|it| format!("flags = {it}"))),
            ("REQUEST", given(Word::Own, "request = own_request()")),
            ("CALLBACK", given(Word::Callback, callback)),
            ("USER_DATA", given(Word::Callback, "user_data = &told[@]")),
            ("DATATYPE", datatype.map(|it: String| format!("datatype = {it}"))),
            ("REPLY_BUFFER", it.step.fetches().then(|| "reply_buffer = &reply[@]".into())),
            ("MEMORY_TYPE", given(Word::Host, "memory_type = UCS_MEMORY_TYPE_HOST")),
            ("RECV_INFO", given(Word::Info, info)),
            ("MEMH", given(Word::Registered, "memh = handle[@]")),
        ];
        fields.into_iter().filter_map(|(name, text)| Some((name, text?))).collect()
    }

    /// The fields that the mask does not name are zero, or rubbish.
    fn param(&self, is_forced: bool) -> String {
        let (fields, has) = (self.fields(), |word| self.it.has(word) && (is_forced || word != Word::Forced));
        let mask = fields.iter().map(|it| format!("UCP_OP_ATTR_FIELD_{}", it.0)).chain(flags(
            "UCP_OP_ATTR_FLAG_",
            &ATTRIBUTES,
            has,
        ));
        let mask = Some(Vec::from_iter(mask).join(" | ")).filter(|it| !it.is_empty());
        let texts = [format!("op_attr_mask = {}", mask.as_deref().unwrap_or("0"))]
            .into_iter()
            .chain(fields.into_iter().map(|it| it.1));
        match mask {
            _ if self.it.has(Word::Rubbish) => {
                format!("(memset(&param, 0xed, sizeof param), {}, &param)", list(texts.map(|it| format!("param.{it}"))))
            }
            Some(_) => format!("PARAM({})", list(texts.map(|it| format!(".{it}")))),
            None => "PARAM(0)".into(),
        }
    }

    /// The function, its arguments up to the last, and their values. `data` has the holes of `sizes`.
    fn arguments(&self, data: &str, sizes: Vec<String>) -> (&'static str, String, Vec<String>) {
        let (it, verb) = (self.it, self.it.step.verb);
        let with = |function, outline: String, after: &[u64]| {
            (function, outline, [sizes.clone(), after.iter().map(|&it| hex(it)).collect()].concat())
        };
        match verb {
            Verb::Send => with("tag_send", format!("ep[^], {data}, $"), &[it.tag]),
            Verb::Ssend => with("tag_send_sync", format!("ep[^], {data}, $"), &[it.tag]),
            Verb::Recv if it.has(Word::Matched) => with("tag_msg_recv", format!("worker, {data}, message"), &[]),
            Verb::Recv => with("tag_recv", format!("worker, {data}, $, $"), &[it.asked_tag(), it.mask]),
            Verb::Amsend => {
                let question = it.answers.map(|number| Subject::new(self.writer, number).place);
                let to = if question.is_some() { "arrived[$].reply_ep" } else { "ep[^]" };
                let header = if self.header_length() > 0 {
                    format!("header[@], {}", self.header_length())
                } else {
                    "NULL, 0".into()
                };
                (
                    "am_send",
                    format!("{to}, $, {header}, {data}"),
                    question.into_iter().chain([hex(it.tag)]).chain(sizes).collect(),
                )
            }
            Verb::Amrecv => with("am_recv_data", format!("worker, arrived[@].data, {data}"), &[]),
            Verb::Write => with("stream_send", format!("ep[^], {data}"), &[]),
            Verb::Read => with("stream_recv", format!("ep[^], {data}, &info[@].length"), &[]),
            Verb::Put | Verb::Get => {
                with(verb.into(), format!("ep[^], {data}, windows[^].address + $, key[^]"), &[it.offset])
            }
            Verb::Flush if it.has(Word::All) => ("worker_flush", "worker".into(), Vec::new()),
            Verb::Flush => ("ep_flush", "ep[^]".into(), Vec::new()),
            Verb::Close => ("ep_close", "ep[^]".into(), Vec::new()),
            _ => (
                "atomic_op",
                format!("ep[^], UCP_ATOMIC_OP_{}, &operand[@], 1, windows[^].address, key[^]", upper(verb)),
                Vec::new(),
            ),
        }
    }

    /// The data begins at `start`, and has `size` bytes.
    pub fn call(&self, start: &str, size: Statement) -> Group {
        let (it, mut all) = (self.it, Vec::new());
        let described = |outline: String| self.say_all(&outline, size.values.clone());
        let (data, sizes) = match it.step.unit() {
            _ if it.has(Word::Generic) => {
                all.push(described(format!("whole[@] = (ucp_dt_iov_t){{{start}, {}}};", size.outline)));
                ("&whole[@], 7".into(), Vec::new())
            }
            _ if self.has_iov() => {
                all.push(described(format!(
                    "iov[@] = cut({start}, {}, {}, {});",
                    size.outline,
                    it.piece_count(),
                    u8::from(it.is_source())
                )));
                (format!("iov[@], {}", it.piece_count()), Vec::new())
            }
            1 => (format!("{start}, {}", size.outline), size.values.clone()),
            unit if size.outline == "$" => (format!("{start}, $ / {unit}"), size.values.clone()),
            unit => (format!("{start}, ({}) / {unit}", size.outline), size.values.clone()),
        };
        if it.step.verb.is_atomic() {
            let (operand, reply) =
                if it.step.verb == Verb::Cswap { (it.compare, it.operand) } else { (it.operand, !it.old) };
            let outline = if it.step.fetches() { "operand[@] = $, reply[@] = $;" } else { "operand[@] = $;" };
            all.push(self.say(outline, [operand, reply].map(|it| hex(self.widened(it)))));
        }
        all.extend(it.has(Word::Callback).then(|| self.say("told[@].calls = 0;", [])));
        all.extend(it.has(Word::Info).then(|| self.say("info[@].length = -1;", [])));
        let (function, arguments, values) = self.arguments(&data, sizes);
        let call = |is_forced| {
            self.say_all(
                &format!("request[@] = ucp_{function}_nbx({arguments}, {});", self.param(is_forced)),
                values.clone(),
            )
        };
        all.push(call(true));
        if it.has(Word::Forced) {
            // A call that cannot complete at once is made again without the flag.
            all.push(self.say("EXPECT(UCS_PTR_IS_PTR(request[@]), 0);", []));
            all.push(self.say("if (UCS_PTR_STATUS(request[@]) == UCS_ERR_NO_RESOURCE)", []).around(vec![call(false)]));
        }
        all.extend(it.has(Word::Deferred).then(|| self.say("EXPECT(request[@] != NULL, 1);", [])));
        if it.has(Word::Copied) && self.header_length() > 0 {
            all.push(self.say(&format!("memset(header[@], 0, {});", self.header_length()), []));
        }
        all
    }

    pub fn contend(&self) -> Statement {
        let (it, code) = (self.it, upper(self.it.step.verb));
        let values = [it.step.unit().to_string(), hex(it.old), it.step.times.to_string()];
        self.say(&format!("contend(UCP_ATOMIC_OP_{code}, ^, $, $, $);"), values)
    }
}
