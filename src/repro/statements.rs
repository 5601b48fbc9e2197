//! Acts as C statements. The templates define the functions that are not the library's.

use std::collections::BTreeSet;

use super::text::{HOLE, Text};
use super::{list, string_literal};
use crate::calls::mpi::{self, Symbol};
use crate::calls::ucc::{self, Datatype, Extent};
use crate::calls::{Act, Array, Call, Turns, Value, Variable};
use crate::case::{Element, Memory, Op};
use crate::oracle::Direction;
use crate::program::Access;

#[derive(Default)]
pub struct Printer {
    text: Text,
    depth: usize,
    /// The helpers and the library's functions that the statements call.
    pub used: BTreeSet<String>,
}

fn variable(Variable { store, index }: Variable) -> String {
    format!("{store}[{index}]")
}

fn upper(word: impl ToString) -> String {
    word.to_string().to_uppercase()
}

fn side(direction: Direction) -> &'static str {
    if direction == Direction::Send { "SRC" } else { "DST" }
}

fn ranks(members: &[u32]) -> String {
    format!("RANKS({})", Vec::from_iter(members.iter().map(u32::to_string)).join(", "))
}

pub fn user_function(op: Op, element: Element, wide_extent: u64) -> String {
    format!("{op}_of_{element}{}", if element == Element::Wide { wide_extent.to_string() } else { String::new() })
}

impl Printer {
    pub fn print(&mut self, acts: &[Act]) -> Text {
        acts.iter().for_each(|act| self.act(act));
        std::mem::take(&mut self.text)
    }

    /// Each `$` of `outline` stands for one of `values`.
    fn line(&mut self, outline: &str, values: impl IntoIterator<Item = String>) {
        self.used.extend(outline.split_once('(').map(|(function, _)| function.into()));
        self.text.outline += &format!("{}{}\n", "    ".repeat(self.depth), outline.replace('$', &HOLE.to_string()));
        self.text.values.extend(values);
    }

    fn block(&mut self, acts: &[Act]) {
        self.depth += 1;
        acts.iter().for_each(|act| self.act(act));
        self.depth -= 1;
    }

    fn value(&mut self, value: &Value) -> String {
        match value {
            Value::Number(number) => number.to_string(),
            Value::Null => "NULL".into(),
            Value::Rubbish => "(void *)0xbad0".into(),
            Value::Text(text) => string_literal(&text.to_string_lossy()),
            Value::Symbol(Symbol::Constant(constant)) => format!("MPI_{}", upper(constant)),
            Value::Symbol(Symbol::Type(element)) => format!("MPI_{}", mpi::type_name(*element)),
            Value::Symbol(Symbol::Op(op)) => format!("MPI_{}", upper(op)),
            Value::Symbol(Symbol::Function(op, element, extent)) => user_function(*op, *element, *extent),
            Value::Variable(it) => variable(*it),
            Value::PointerTo(it) => format!("&{}", variable(*it)),
            Value::Member(it, member) => format!("{}.MPI_{member}", variable(*it)),
            Value::Buffer(load, direction) => format!("buffer({load}, {})", side(*direction)),
            Value::Address(load, direction) => format!("(MPI_Aint)buffer({load}, {})", side(*direction)),
            Value::Scratch(bytes) => format!("malloc({bytes})"),
            Value::Array(array) => {
                let Array { number, item, values } = &**array;
                self.used.insert("ARRAY".into());
                format!(
                    "ARRAY({number}, {item}, {})",
                    list(values.iter().map(|it| self.value(it))).trim_matches(['{', '}'])
                )
            }
        }
    }

    fn act(&mut self, act: &Act) {
        match act {
            Act::Enter(_) => {}
            Act::Call(call) => self.call("OK(", call, ");"),
            Act::Offer(offer) => self.call("OK(", &offer.call, ");"),
            Act::Attempt(call, code) => self.call(&format!("{} = ", variable(*code)), call, ";"),
            Act::Refused(call) => self.call("REQUIRE(", call, " != 0);"),
            Act::Set(place, value) => {
                let (place, value) = (self.value(place), self.value(value));
                self.line(&format!("{place} = $;"), [value])
            }
            Act::Expect { what, actual, expected } => {
                let values = [self.value(actual), self.value(expected)];
                self.line(&format!("EXPECT($, $, \"{what}\");"), values)
            }
            Act::Until(acts, left, right) => {
                self.line("do {", []);
                self.block(acts);
                let values = [self.value(left), self.value(right)];
                self.line("} while (again($ != $));", values);
                self.used.insert("again".into());
            }
            Act::Times(1, acts) => acts.iter().for_each(|act| self.act(act)),
            Act::Times(times, acts) => {
                self.line(&format!("for (int turn = 0; turn < {times}; turn++) {{"), []);
                self.block(acts);
                self.line("}", []);
            }
            Act::Tally { indices, length, counts, limit } => {
                let values = [variable(*indices), self.value(length), variable(*counts)];
                self.line(
                    &format!("tally($, $, $, {limit});"),
                    [format!("&{}", values[0]), values[1].clone(), format!("&{}", values[2])],
                )
            }
            Act::Fill { load, stamp } => self.line("fill($, $);", [load, stamp].map(u32::to_string)),
            Act::Check { load, stamp } => self.line("check($, $);", [load, stamp].map(u32::to_string)),
            Act::Compare { load, members, peer } => {
                self.line(&format!("compare($, $, {});", ranks(members)), [load, peer].map(u32::to_string))
            }
            Act::Unchanged(array) => self.line("unchanged($);", [array.to_string()]),
            Act::Meet(members) => self.line(&format!("meet({});", ranks(members)), []),
            Act::Delay => self.line("usleep(50000);", []),
            Act::Gauge(members) => self.line(&format!("gauge({});", ranks(members)), []),
            Act::Arrive(turns) => self.turn("arrive", turns),
            Act::Depart(turns) => self.turn("depart", turns),
        }
    }

    fn turn(&mut self, function: &str, turns: &Turns) {
        let this_round = |values: Vec<u32>| format!("((int[]){})[round_number % {}]", list(&values), values.len());
        let late = this_round(turns.late.iter().map(|it| it.0).collect());
        let must_wait = (function == "depart").then(|| this_round(turns.late.iter().map(|it| it.1.into()).collect()));
        let outline =
            format!("{function}({late}, {}{});", if must_wait.is_some() { "$, " } else { "" }, ranks(&turns.members));
        self.line(&outline, must_wait);
    }

    fn call(&mut self, before: &str, call: &Call, after: &str) {
        let (function, arguments) = match call {
            Call::Mpi(call) => (call.name.to_string(), call.arguments.iter().map(|it| self.value(it)).collect()),
            Call::Ucc(call) => self.ucc_call(call),
        };
        self.line(&format!("{before}{function}({}){after}", vec!["$"; arguments.len()].join(", ")), arguments);
        self.used.insert(function);
    }

    fn ucc_call(&mut self, call: &ucc::Call) -> (String, Vec<String>) {
        use ucc::Call::*;
        let pointer = |it: Variable| format!("&{}", variable(it));
        let (function, arguments) = match call {
            CreateTeam(new) => {
                let options =
                    [u32::from(new.by_map), new.id.unwrap_or(0), new.has_work_buffer.into()].map(|it| it.to_string());
                let members =
                    [format!("(int[]){}", list(&new.members)), new.members.len().to_string(), new.place.to_string()];
                ("create_team", [&[pointer(new.team)][..], &members, &options].concat())
            }
            Place(team, answers) => ("place_in", vec![variable(*team), pointer(*answers)]),
            DestroyTeam(team) => ("destroy_team", vec![variable(*team)]),
            CreateType(it) => ("create_type", vec![pointer(*it)]),
            DestroyType(it) => ("destroy_type", vec![variable(*it)]),
            Init { arguments, request, team } => {
                self.arguments(arguments);
                ("ucc_collective_init", vec!["&args".into(), pointer(*request), variable(*team)])
            }
            Post(request) => ("post", vec![variable(*request)]),
            Progress => ("ucc_context_progress", vec!["context".into()]),
            Wait { request, .. } => ("wait_for", vec![variable(*request), "UCC_OK".into()]),
            AwaitTimeout(request) => ("wait_for", vec![variable(*request), "UCC_ERR_TIMED_OUT".into()]),
            Finalize(request) => ("ucc_collective_finalize", vec![variable(*request)]),
        };
        (function.into(), arguments)
    }

    fn arguments(&mut self, given: &ucc::Arguments) {
        let flags =
            given.flags.iter().map(|flag| format!("UCC_COLL_ARGS_FLAG_{}", upper(flag).replace("64BIT", "_64BIT")));
        let flags = Some(Vec::from_iter(flags).join(" | ")).filter(|it| !it.is_empty()).unwrap_or("0".into());
        let kind = upper(given.collective);
        self.line(
            &format!(
                "args = (ucc_coll_args_t){{.mask = UCC_COLL_ARGS_FIELD_FLAGS, .coll_type = UCC_COLL_TYPE_{kind}}};"
            ),
            [],
        );
        self.line("args.flags = $;", [flags]);
        for (name, it) in ["src", "dst"].into_iter().zip(&given.sides) {
            let datatype = match it.datatype {
                Datatype::Predefined(element) => format!("UCC_DT_{}", upper(element)),
                Datatype::User(it) => variable(it),
            };
            let memory = format!(
                "UCC_MEMORY_TYPE_{}",
                if it.memory == Memory::Managed { "CUDA_MANAGED".into() } else { upper(it.memory) }
            );
            let (outline, extent) = match &it.extent {
                Extent::Count(count) => ("info = (ucc_coll_buffer_info_t){$, $, $, $};", vec![count.to_string()]),
                Extent::Arrays(counts, displacements) => (
                    "info_v = (ucc_coll_buffer_info_v_t){$, (void *)$, (void *)$, $, $};",
                    vec![self.value(counts), self.value(displacements)],
                ),
            };
            let values = [vec![self.value(&it.buffer)], extent, vec![datatype, memory]].concat();
            self.line(&format!("args.{name}.{outline}"), values);
        }
        let field =
            |name: &str, assignments: String| format!("args.mask |= UCC_COLL_ARGS_FIELD_{name}, {assignments};");
        let handles = |side: &str| {
            field(
                &format!("MEM_MAP_{}_MEMH", upper(side)),
                format!("args.{side}_memh.global_memh = handles[{}]", upper(side)),
            )
        };
        let lines = [
            given.collective.is_rooted().then(|| format!("args.root = {};", given.root)),
            given.op.map(|op| format!("args.op = UCC_OP_{};", upper(op))),
            given.flags.contains(&ucc::Flag::Timeout).then(|| format!("args.timeout = {};", ucc::TIMEOUT_SECONDS)),
            given.tag.map(|tag| field("TAG", format!("args.tag = {tag}"))),
            given.callback.map(|it| field("CB", format!("args.cb.cb = on_completion, args.cb.data = &{}", variable(it)))),
            given.active_set.map(|(start, stride, size)| {
                field("ACTIVE_SET", format!("args.active_set.start = {start}, args.active_set.stride = {stride}, args.active_set.size = {size}"))
            }),
            (given.access == Access::Mapped).then(|| field("GLOBAL_WORK_BUFFER", "args.global_work_buffer = work_buffer".into())),
            (given.access == Access::Handles).then(|| handles("src")),
            (given.access == Access::Handles).then(|| handles("dst")),
        ];
        lines.into_iter().flatten().for_each(|line| self.line(&line, []));
    }
}
