//! The parts of a C program for UCX alone.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

use super::series::{Line, looped};
use super::text;
use crate::case::Case;
use crate::program::ucp::{self, Act, Ending, Operation, Script, Stretch, Verb, Word};

fn add_data(line: &mut Line, data: &[Stretch]) {
    line.add("DATA(", &[]);
    for (place, it) in data.iter().enumerate() {
        line.add(if place == 0 { "{#, #, #}" } else { ", {#, #, #}" }, &[it.len, it.origin.into(), it.first]);
    }
    line.add(if data.is_empty() { "{0, 0, 0})" } else { ")" }, &[]);
}

/// The C names for those of `table`'s words that `has` holds, joined by `|`.
fn names(prefix: &str, table: &[(Word, &str)], has: impl Fn(Word) -> bool) -> String {
    Vec::from_iter(table.iter().filter(|it| has(it.0)).map(|it| format!("{prefix}{}", it.1))).join(" | ")
}

fn preparation(number: usize, it: &Operation) -> Line {
    use Word::*;
    let flags = [
        (Reply, "AM_SEND_FLAG_REPLY"),
        (Eager, "AM_SEND_FLAG_EAGER"),
        (Rndv, "AM_SEND_FLAG_RNDV"),
        (Copied, "AM_SEND_FLAG_COPY_HEADER"),
        (Waitall, "STREAM_RECV_FLAG_WAITALL"),
        (Force, "EP_CLOSE_FLAG_FORCE"),
    ];
    let attributes = [
        (Own, "FIELD_REQUEST"),
        (Callback, "FIELD_CALLBACK"),
        (Callback, "FIELD_USER_DATA"),
        (Bytes, "FIELD_DATATYPE"),
        (Fetching, "FIELD_REPLY_BUFFER"),
        (Host, "FIELD_MEMORY_TYPE"),
        (Info, "FIELD_RECV_INFO"),
        (Registered, "FIELD_MEMH"),
        (Deferred, "FLAG_NO_IMM_CMPL"),
        (Fast, "FLAG_FAST_CMPL"),
        (Forced, "FLAG_FORCE_IMM_CMPL"),
        (Multi, "FLAG_MULTI_SEND"),
    ];
    let has = |word| match word {
        Bytes => it.has(Bytes) || it.step.unit() > 1 || it.piece_count() > 1,
        Fetching => it.step.fetches(),
        _ => it.has(word),
    };
    let traits =
        [Generic, Allocated, Rubbish, Inside, Kept, Fetched, Dropped, Released, Refused, Persistent, Whole, Lent];
    let traits = traits.iter().filter(|&&word| it.has(word)).map(|word| word.to_string().to_uppercase());
    let sent = |word| it.sent.as_ref().is_some_and(|step| step.has(word));
    let texts = [
        ("traits", Vec::from_iter(traits).join(" | ")),
        ("mask", names("UCP_OP_ATTR_", &attributes, has)),
        ("flags", names("UCP_", &flags, has)),
        ("sent_flags", names("UCP_", &flags[..3], sent)),
        (
            "status",
            match it.ending {
                Ending::Done => "",
                Ending::Truncated => "UCS_ERR_MESSAGE_TRUNCATED",
                Ending::Cancelled => "UCS_ERR_CANCELED",
                Ending::Refused => "UCS_ERR_REJECTED",
                Ending::Lost => "ANY_STATUS",
            }
            .into(),
        ),
    ];
    let (verb, header) = (it.step.verb, it.sent.as_ref().unwrap_or(&it.step).header.into());
    let kind = match verb {
        _ if it.is_source() => "SOURCE",
        _ if verb.is_atomic() => "ATOMIC",
        Verb::Recv => "TAGGED",
        Verb::Amrecv => "ACTIVE",
        Verb::Read => "STREAM",
        _ => "OTHER",
    };
    let mut line = Line::new(&format!("prepare(#, (struct op){{.kind = {kind}"), &[number as u64]);
    let numbers = [
        ("room", it.room, verb.has_buffer()),
        ("length", it.length, verb.receives()),
        ("unit", it.step.unit(), it.step.unit() > 1),
        ("pieces", it.piece_count(), it.piece_count() > 1),
        ("tag", it.tag, matches!(verb, Verb::Recv | Verb::Amsend | Verb::Amrecv)),
        ("header_length", header, header > 0),
        ("old", it.old, it.step.fetches()),
    ];
    numbers.iter().filter(|it| it.2).for_each(|(name, value, _)| line.add(&format!(", .{name} = #"), &[*value]));
    texts.iter().filter(|it| !it.1.is_empty()).for_each(|(name, text)| line.add(&format!(", .{name} = {text}"), &[]));
    if let Some(data) = &it.data {
        line.add(", ", &[]);
        add_data(&mut line, data);
    }
    line.add("})", &[]);
    line
}

fn start(number: usize, it: &Operation) -> Vec<Line> {
    let (number, peer, verb) = (number as u64, it.peer, it.step.verb);
    let (data, remote) = ("op->buffer, op->count", format!("window_of[{peer}] + #, key[{peer}]"));
    let call = |function: &str, arguments: &str, numbers: &[u64]| {
        Line::new(&format!("START(#, ucp_{function}_nbx({arguments}, &op->param))"), &[&[number], numbers].concat())
    };
    let (to, asked) = (format!("ep[{peer}]"), [it.asked_tag(), it.mask]);
    let code = format!("UCP_ATOMIC_OP_{}", verb.to_string().to_uppercase());
    let mut lines = Vec::new();
    if it.step.has_any(&[Word::Probed, Word::Matched]) {
        lines.push(Line::new("probe(#, #, #, #)", &[number, asked[0], asked[1], it.has(Word::Matched).into()]));
    }
    lines.extend(it.has(Word::Polled).then(|| Line::new(&format!("poll_stream({to})"), &[])));
    let mut line = match verb {
        Verb::Send => call("tag_send", &format!("{to}, {data}, #"), &[it.tag]),
        Verb::Ssend => call("tag_send_sync", &format!("{to}, {data}, #"), &[it.tag]),
        Verb::Recv if it.has(Word::Matched) => call("tag_msg_recv", &format!("worker, {data}, op->message"), &[]),
        Verb::Recv => call("tag_recv", &format!("worker, {data}, #, #"), &asked),
        Verb::Amsend => match it.answers {
            Some(question) => {
                call("am_send", &format!("ops[#].reply_ep, op->tag, NULL, 0, {data}"), &[question as u64])
            }
            None => call("am_send", &format!("{to}, op->tag, op->header, op->header_length, {data}"), &[]),
        },
        Verb::Amrecv => Line::new("take_message(#)", &[number]),
        Verb::Write => call("stream_send", &format!("{to}, {data}"), &[]),
        Verb::Read if it.has(Word::Waitall) => call("stream_recv", &format!("{to}, {data}, &op->info.length"), &[]),
        Verb::Read => Line::new(&format!("read_in_parts(#, {to})"), &[number]),
        Verb::Put | Verb::Get => call(verb.into(), &format!("{to}, {data}, {remote}"), &[it.offset]),
        Verb::Flush if it.has(Word::All) => call("worker_flush", "worker", &[]),
        Verb::Flush => call("ep_flush", &to, &[]),
        Verb::Close => call("ep_close", &format!("closing(op, {peer})"), &[]),
        _ if it.has(Word::Contended) => {
            Line::new(&format!("contend(#, {code}, {peer}, #)"), &[number, it.step.times.into()])
        }
        _ => call(
            "atomic_op",
            &format!("{to}, {code}, operands(op, {code}, #, #), 1, {remote}"),
            &[it.operand, it.compare, 0],
        ),
    };
    if it.has(Word::Direct) {
        let mut direct = Line::new(&format!("if (!copy_directly(#, {remote})) "), &[number, it.offset]);
        direct.add(&line.0, &line.1);
        line = direct;
    }
    if it.has(Word::Copied) {
        line.add(", memset(op->header, 0, op->header_length)", &[]);
    }
    if it.has(Word::Forgotten) {
        line.add(", forget(op)", &[]);
    }
    lines.push(line);
    lines
}

fn statements(script: &Script, act: &Act) -> Vec<Line> {
    let listening = [(Word::Watched, "WATCHED"), (Word::Accepting, "ACCEPTING"), (Word::Rejected, "REJECTED")];
    let ways = |step: &ucp::Step| {
        Some(names("", &listening, |word| step.has(word))).filter(|it| !it.is_empty()).unwrap_or("0".into())
    };
    let (text, number) = match *act {
        Act::Start(number) => return start(number, &script.operations[number]),
        Act::Connect { peer, watched } => {
            (format!("connect_to({peer}, {})", if watched { "WATCHED" } else { "0" }), None)
        }
        Act::Listen { peer, ref step } => (format!("listen_for({peer}, {})", ways(step)), None),
        Act::Dial { peer, ref step } => (format!("dial({peer}, {})", ways(step)), None),
        Act::Unpack(peer) => (format!("OK(ucp_ep_rkey_unpack(ep[{peer}], packed_keys[{peer}], &key[{peer}]))"), None),
        Act::DropKey(peer) => (format!("ucp_rkey_destroy(key[{peer}])"), None),
        Act::Cancel(number) => ("ucp_request_cancel(worker, ops[#].request)".into(), Some(number)),
        Act::Finish(number, manner) => {
            (format!("finish(#, {})", manner.map_or("progress".into(), |it| format!("wait_{it}"))), Some(number))
        }
        Act::Unfinished(number) => ("REQUIRE(is_unfinished(&ops[#]))".into(), Some(number)),
        Act::Fence => ("OK(ucp_worker_fence(worker))".into(), None),
        Act::Await => {
            ("while (*(volatile uint64_t *)window.start != last_count) progress();\ncheck_window()".into(), None)
        }
        Act::Notice(peer) => (format!("while (!errors[{peer}].count) progress()"), None),
        Act::Die { victim, .. } => (format!("kill_rank({victim})"), None),
        Act::Linger => ("for (int i = 0; i < 20; i++) progress(), usleep(100)".into(), None),
        Act::Settle => ("while (ucp_worker_progress(worker)) sched_yield()".into(), None),
        Act::Delay => ("usleep(2000)".into(), None),
        Act::Signal => ("check_signal()".into(), None),
        Act::Meet(ref members) => (format!("meet(RANKS({}))", super::list(members).trim_matches(['{', '}'])), None),
        Act::CheckWindow => ("check_window()".into(), None),
        Act::Drained => ("REQUIRE(!ucp_tag_probe_nb(worker, 0, 0, 0, &(ucp_tag_recv_info_t){0}))".into(), None),
    };
    vec![Line::new(&text, &Vec::from_iter(number.map(|it| it as u64)))]
}

fn opening(script: &Script, rank: u32) -> Vec<Line> {
    let own = script.operations.iter().enumerate().filter(|it| it.1.rank == rank);
    let mut lines = Vec::from_iter(own.map(|(number, it)| preparation(number, it)));
    if let Some(window) = &script.windows[rank as usize] {
        let flags = [
            (Word::Allocated, "ALLOCATE"),
            (Word::Nonblock, "NONBLOCK"),
            (Word::Symmetric, "SYMMETRIC_RKEY"),
            (Word::Locked, "LOCK"),
        ];
        let flags = names("UCP_MEM_MAP_", &flags, |word| script.says(Verb::Window, word));
        let text = format!("open_window({}, #, (struct op){{.room = #, ", if flags.is_empty() { "0" } else { &flags });
        let mut line = Line::new(&text, &[window.count, ucp::COUNTER_BYTES + window.len]);
        add_data(&mut line, &window.data);
        line.add("})", &[]);
        lines.push(line);
    }
    lines
}

pub fn describe(case: &Case) -> Result<Value> {
    let script = ucp::script(case.kind(), &case.params).map_err(|it| anyhow!(it))?;
    let merged =
        |of: &dyn Fn(u32) -> Vec<Line>| text::merge(&Vec::from_iter((0..script.ranks).map(|rank| looped(&of(rank)))));
    let mut body = merged(&|rank| opening(&script, rank)) + "begin();\n";
    // The ranks meet in the ending, so its parts keep their order.
    let same_passage = |a: &(usize, u32, Act), b: &(usize, u32, Act)| {
        a.0 == b.0 && matches!(a.2, Act::Meet(_)) == matches!(b.2, Act::Meet(_))
    };
    let mut headed = None;
    for acts in script.acts.chunk_by(same_passage) {
        if headed.replace(acts[0].0) != Some(acts[0].0) {
            body +=
                &format!("/* {} */\n", script.steps.get(acts[0].0).map_or("the ending".into(), |it| it.to_string()));
        }
        body +=
            &merged(&|rank| acts.iter().filter(|it| it.1 == rank).flat_map(|it| statements(&script, &it.2)).collect());
    }
    body += "end();\n";
    let has_own_workers = script.worker().is_some();
    let (lasting, body, closing) = match has_own_workers {
        true => ("", format!("open_worker();\n{body}close_worker();\n"), ""),
        false => ("open_worker();\n", body, "close_worker();\n"),
    };
    let steps = script.steps.iter().chain(script.operations.iter().map(|it| &it.step));
    let mut used: BTreeSet<_> =
        steps.flat_map(|it| it.words.iter().map(Word::to_string).chain([it.verb.to_string()])).collect();
    used.insert("meet".into());
    Ok(json!({
        "rounds": case.params.repeat,
        "data": {"kinds": [], "loads": []},
        "meets": true,
        "used": used,
        "calls": body,
        "own_workers": has_own_workers,
        "loses_messages": script.loses_messages(),
        "operations": script.operations.len().max(1),
        "features": Vec::from_iter(script.features().iter().map(|it| format!("UCP_FEATURE_{it}"))).join(" | "),
        "first_count": format!("{:#x}", ucp::FIRST_COUNT),
        "parts": {"lasting": text::indented(lasting), "opening": "", "body": text::indented(&body), "closing": text::indented(closing)},
    }))
}
