//! The parts of a C program for UCX alone.

mod active;
mod call;
mod operation;
mod writer;

use anyhow::{Result, anyhow};
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::Origin;
use super::focus::Focus;
use super::series::{Group, looped};
use super::text::{Merged, Statement, lay_out, list, merge};
use super::text::{in_rounds, upper};
use crate::case::{Case, ThreadMode};
use crate::program::ucp::{self, Act, LINGER_TURNS, Step, Verb, Word};
use operation::Subject;
use writer::{Writer, checks, flags, hex};

const HANDLER: &str = "UCP_EP_PARAM_FIELD_ERR_HANDLER";

impl Writer<'_> {
    fn members(&self, members: &[u32]) -> String {
        if members.len() as u32 == self.script.ranks {
            "EVERYONE".into()
        } else {
            format!("MEMBERS({})", list(members))
        }
    }

    fn listen(&self, rank: u32, peer: u32, step: &Step) -> Group {
        let host = if self.is_on_one_host { "\"127.0.0.1\"" } else { "NULL" };
        let handler = if step.has(Word::Accepting) { "ACCEPT" } else { "CONN" };
        let handling = if step.has(Word::Watched) { "WATCHED" } else { HANDLER };
        let answer = match () {
            _ if step.has(Word::Rejected) => {
                format!("OK(ucp_listener_reject(listener, given));\nmeet(MEMBERS({rank}, {peer}));")
            }
            _ if step.has(Word::Accepting) => format!("ep[{peer}] = given;"),
            _ => format!(
                "create_ep({peer}, UCP_EP_PARAM_FIELD_CONN_REQUEST | {handling}, (ucp_ep_params_t){{.conn_request = given}});"
            ),
        };
        let listen = format!("listener = listen_for({peer}, {host}, UCP_LISTENER_PARAM_FIELD_{handler}_HANDLER);");
        vec![Statement::plain(format!("{listen}\n{answer}\nucp_listener_destroy(listener);"))]
    }

    fn dial(&self, rank: u32, peer: u32, step: &Step) -> Group {
        let mut text = format!("dial({peer}, {});", if step.has(Word::Watched) { "WATCHED" } else { HANDLER });
        if step.has(Word::Rejected) {
            text += &format!(
                "\nwhile (!errors[{peer}]) progress();\nEXPECT(errors[{peer}], UCS_ERR_REJECTED);\n\
                 wait_for(ucp_ep_close_nbx(ep[{peer}], PARAM(0)));\nmeet(MEMBERS({peer}, {rank}));"
            );
        }
        vec![Statement::plain(text)]
    }

    fn check_window(&self, rank: u32) -> Group {
        let Some(window) = self.script.windows[rank as usize].as_ref() else { return Vec::new() };
        let counts = self.script.steps.iter().any(|it| it.verb.is_atomic());
        let size = ucp::COUNTER_BYTES + window.len;
        let mut all =
            Vec::from_iter(counts.then(|| Statement::new("EXPECT(*(uint64_t *)window, $);", [hex(window.count)])));
        if self.focus.checks_data() {
            all.extend(checks("window", &[], ucp::COUNTER_BYTES, &window.data));
        }
        all.extend(self.focus.saw_stray_write().then(|| Statement::new("untouched(window, $, $);", [size, size])));
        all
    }

    fn statements(&self, rank: u32, act: &Act) -> Group {
        let (subject, plain) = (|number| Subject::new(self, number), |text: &str| vec![Statement::plain(text)]);
        let with = |outline: &str, peer: u32| vec![Statement::new(outline, [peer])];
        match *act {
            Act::Start(number) => subject(number).start(),
            Act::Finish(number, manner) => subject(number).finish(manner),
            Act::Cancel(number) => vec![subject(number).say("ucp_request_cancel(worker, request[@]);", [])],
            Act::Unfinished(number) if self.focus.checks_promises() => {
                vec![
                    subject(number)
                        .say("EXPECT(request[@] && ucp_request_check_status(request[@]) == UCS_INPROGRESS, 1);", []),
                ]
            }
            Act::Connect { peer, watched } => {
                let fields = if watched { " | WATCHED" } else { "" };
                with(&format!("create_ep($, UCP_EP_PARAM_FIELD_REMOTE_ADDRESS{fields}, (ucp_ep_params_t){{0}});"), peer)
            }
            Act::Listen { peer, ref step } => self.listen(rank, peer, step),
            Act::Dial { peer, ref step } => self.dial(rank, peer, step),
            Act::Unpack(peer) => with("unpack_key($);", peer),
            Act::DropKey(peer) => with("ucp_rkey_destroy(key[$]);", peer),
            Act::Fence => plain("OK(ucp_worker_fence(worker));"),
            Act::Await => {
                let count = self.script.windows[rank as usize].as_ref().map_or(0, |it| it.count);
                [
                    vec![Statement::new("while (*(volatile uint64_t *)window != $) progress();", [hex(count)])],
                    self.check_window(rank),
                ]
                .concat()
            }
            Act::Notice(peer) => with("while (!errors[$]) progress();", peer),
            Act::Die { victim, .. } if victim == rank => plain("_exit(0);"),
            Act::Die { victim, .. } => {
                with("while (!collect(&(char){0}, 0, MEMBERS($))) {} /* until it is gone */", victim)
            }
            Act::Linger => {
                plain(&format!("for (int turn = 0; turn < {LINGER_TURNS}; turn++) progress(), usleep(100);"))
            }
            Act::Settle => plain("settle();"),
            Act::Delay => plain("usleep(2000);"),
            Act::Signal => plain("check_signal();"),
            Act::Meet(ref members) if members.len() == 1 => Vec::new(),
            Act::Meet(ref members) => plain(&format!("meet({});", self.members(members))),
            Act::CheckWindow => self.check_window(rank),
            Act::Drained if self.focus.checks_promises() => {
                plain("EXPECT(!ucp_tag_probe_nb(worker, 0, 0, 0, &(ucp_tag_recv_info_t){0}), 1);")
            }
            Act::Drained | Act::Unfinished(_) => Vec::new(),
        }
    }

    fn merged(&self, of: impl Fn(u32) -> Vec<Group>) -> Merged {
        merge(&Vec::from_iter((0..self.script.ranks).map(|rank| looped(of(rank)))))
    }

    fn own(&self, rank: u32) -> impl Iterator<Item = Subject<'_>> {
        (0..self.script.operations.len())
            .filter(move |&it| self.script.operations[it].rank == rank)
            .map(|it| Subject::new(self, it))
    }

    fn open_window(&self, rank: u32) -> Option<Group> {
        let table = [
            (Word::Allocated, "ALLOCATE"),
            (Word::Nonblock, "NONBLOCK"),
            (Word::Symmetric, "SYMMETRIC_RKEY"),
            (Word::Locked, "LOCK"),
        ];
        let flags = flags("UCP_MEM_MAP_", &table, |word| self.script.says(Verb::Window, word)).unwrap_or("0".into());
        let window = self.script.windows[rank as usize].as_ref()?;
        Some(vec![Statement::new(format!("open_window($, {flags}, {:#x});", ucp::FIRST_COUNT), [window.len])])
    }

    fn round(&self) -> String {
        let (script, helps) = (self.script, self.script.thread_mode() == ThreadMode::Multiple);
        let mut all = self.merged(|rank| self.own(rank).map(|it| it.prepare()).chain(self.open_window(rank)).collect());
        if script.windows.iter().any(Option::is_some) {
            all.add("share_windows();".into());
        } else if script.ranks > 1 {
            all.add("meet(EVERYONE);".into());
        }
        if helps {
            all.add("is_helping = 1, pthread_create(&helper, NULL, help, NULL);".into());
        }
        // The ranks meet in the ending, so its parts keep their order.
        let is_meeting = |it: &(usize, u32, Act)| matches!(it.2, Act::Meet(_));
        let mut headed = None;
        for acts in script.acts.chunk_by(|a, b| a.0 == b.0 && is_meeting(a) == is_meeting(b)) {
            if headed.replace(acts[0].0) != Some(acts[0].0) && !self.focus.is_narrow {
                all.add(format!(
                    "/* {} */",
                    script.steps.get(acts[0].0).map_or("the ending".into(), |it| it.to_string())
                ));
            }
            all.append(
                self.merged(|rank| {
                    acts.iter().filter(|it| it.1 == rank).map(|it| self.statements(rank, &it.2)).collect()
                }),
            );
        }
        if helps {
            all.add("is_helping = 0, pthread_join(helper, NULL);".into());
        }
        if script.steps.iter().any(|it| it.has(Word::Generic)) {
            all.add("EXPECT(open_states, 0);".into());
        }
        let unmap = |rank: u32| {
            script.windows[rank as usize]
                .is_some()
                .then(|| vec![Statement::plain("OK(ucp_mem_unmap(context, window_handle));")])
        };
        all.append(self.merged(|rank| self.own(rank).map(|it| it.release()).chain(unmap(rank)).collect()));
        all.text()
    }
}

pub fn describe(case: &Case, origin: &Origin, focus: Focus) -> Result<Value> {
    let script = &ucp::script(case.kind(), &case.params).map_err(|it| anyhow!(it))?;
    let rounds = case.params.repeat;
    let mut writer = Writer {
        script,
        focus,
        has_rounds: rounds > 1,
        is_on_one_host: origin.spread.nodes == 1,
        handlers: IndexSet::new(),
    };
    let receives = (0..script.operations.len()).filter(|&it| script.operations[it].step.verb == Verb::Amrecv);
    writer.handlers = receives.map(|number| Subject::new(&writer, number).handler()).collect();

    let features = Vec::from_iter(script.features().iter().map(|it| format!("UCP_FEATURE_{it}"))).join(" | ");
    let is_usual = !script.says(Verb::Worker, Word::Lean) && !script.says(Verb::Worker, Word::Wakeup);
    let features = if is_usual { "USUAL_FEATURES".into() } else { features };
    let mode = if script.thread_mode() == ThreadMode::Multiple { "MULTI".into() } else { upper(script.thread_mode()) };
    let (open, alarm) = (
        format!("open_worker({features}, UCS_THREAD_MODE_{mode});\n"),
        format!("alarm({}); /* ends a hang */\n", origin.timeout_seconds),
    );
    let mut main = String::new();
    main.extend(script.loses_messages().then_some("leak = \"was not returned to mpool ucp_requests\";\n"));
    main.extend((script.thread_mode() == ThreadMode::Serialized).then_some("turn = in_new_thread;\n"));
    let repeated = |text: &str| in_rounds(text, rounds, origin.timeout_seconds);
    main += &match script.worker() {
        Some(_) => repeated(&format!("{open}{alarm}{}close_worker();\n", writer.round())),
        None => {
            format!("{open}connect_all();\n{alarm}{}disconnect_all();\nclose_worker();\n", repeated(&writer.round()))
        }
    };
    let of_rank = |rank| script.operations.iter().filter(|it| it.rank == rank).count();
    Ok(json!({
        "main": main,
        "functions": lay_out(&String::from_iter(writer.handlers.iter().enumerate().map(|(number, body)| active::definition(number, body)))),
        "operations": (0..script.ranks).map(of_rank).max(),
    }))
}
