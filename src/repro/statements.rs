//! Acts as C statements. The templates define the functions that are not the library's.

use indexmap::IndexSet;

use super::buffers::Buffers;
use super::focus::Focus;
use super::spans::Places;
use super::text::{Statement, list, sequence};
use super::text::{string_literal, upper};
use super::values::{operation, words};
use super::variables::Variables;
use crate::calls::mpi::{self, Symbol};
use crate::calls::{Act, Array, Call, SPANS, Store, Turns, Value, ucc};
use crate::case::{Api, Element, Op};
use crate::evidence::Observation;
use crate::oracle::{Direction, Shape};

/// The calls that only ask, for the sake of the check that follows.
const QUESTIONS: [&str; 6] = [
    "MPI_Comm_rank",
    "MPI_Comm_size",
    "MPI_Comm_remote_size",
    "MPI_Dist_graph_neighbors_count",
    "MPI_Get_count",
    "MPI_Error_class",
];

pub struct Printer<'s> {
    pub api: Api,
    pub focus: Focus<'s>,
    pub world: u32,
    pub rounds: u32,
    /// In seconds.
    pub timeout: u64,
    pub buffers: Buffers<'s>,
    pub variables: Variables,
    /// Whether MPI returns its errors. By default it ends the job with a message of its own.
    pub checks_codes: bool,
    /// The ranks of each communicator that MPI's ranks use to meet.
    pub meetings: IndexSet<Vec<u32>>,
    pub user_functions: IndexSet<String>,
    pub rank: usize,
    pub is_in_rounds: bool,
}

fn is_question(act: &Act) -> Option<&str> {
    match act {
        Act::Call(Call::Mpi(call)) => Some(&*call.name).filter(|name| QUESTIONS.contains(name)),
        Act::Call(Call::Ucc(ucc::Call::Place(..))) => Some("ucc_team_get_attr"),
        _ => None,
    }
}

fn user_function(name: &str, op: Op, element: Element, extent: u64) -> String {
    let (place, words) = (Places::of(&Shape::of(element, extent)).expression("i"), words(element));
    let [a, b] = ["in", "inout"].map(|it| format!("((uint32_t *){it})[{place}]"));
    let head = format!(
        "for (long i = 0; i < {}; i++)",
        if words > 1 { format!("{words}L * *count") } else { "*count".into() }
    );
    let body = match op {
        Op::UserSum => vec![format!("{b} += {a};")],
        _ => vec![format!("uint32_t a = {a}, b = {b};"), format!("{b} = {};", operation(op))],
    };
    let body = Statement::plain(head).around(body.into_iter().map(Statement::plain).collect());
    format!(
        "static void {name}(void *in, void *inout, int *count, MPI_Datatype *type)\n{{\n{}}}\n",
        super::text::indented(&body.outline)
    )
}

impl Printer<'_> {
    pub fn print(&mut self, acts: &[Act]) -> Vec<Statement> {
        let is_checked = |act: &Act| match act {
            Act::Expect { what, .. } => self.focus.saw_answer(what),
            _ => false,
        };
        let is_wanted = |&(at, act): &(usize, &Act)| match (act, is_question(act)) {
            (Act::Expect { what, .. }, _) if what.contains("new team") && self.api == Api::Ucc => is_checked(act),
            (Act::Expect { .. }, _) => !self.focus.is_narrow || is_checked(act),
            (_, Some(name)) if self.focus.is_narrow || self.api == Api::Ucc => {
                self.focus.saw_error_of(name)
                    || acts[at + 1..].iter().take_while(|it| matches!(it, Act::Expect { .. })).any(is_checked)
            }
            // The program spoils all statuses at once.
            (Act::Set(Value::Member(..), _), _) => false,
            (other, _) => !matches!(other, Act::Enter(_)),
        };
        let wanted = Vec::from_iter(acts.iter().enumerate().filter(is_wanted).map(|it| it.1));
        let runs = wanted.chunk_by(|a, b| matches!((a, b), (Act::Set(..), Act::Set(..))));
        runs.flat_map(|run| if let Act::Set(..) = run[0] { self.assignments(run) } else { self.act(run[0]) }).collect()
    }

    fn assignments(&mut self, acts: &[&Act]) -> Vec<Statement> {
        let pairs =
            acts.iter().filter_map(|act| if let Act::Set(place, value) = act { Some([place, value]) } else { None });
        let pairs = Vec::from_iter(pairs.map(|it| it.map(|it| self.value(it))));
        let chain =
            |run: &[[String; 2]]| String::from_iter(run.iter().map(|it| format!("{} = ", it[0]))) + &run[0][1] + ";";
        pairs.chunk_by(|a, b| a[1] == b[1]).map(|run| Statement::plain(chain(run))).collect()
    }

    pub fn value(&mut self, value: &Value) -> String {
        match value {
            Value::Number(number) => number.to_string(),
            Value::Null => "NULL".into(),
            Value::Rubbish => "(void *)0xbad0".into(),
            Value::Text(text) => string_literal(&text.to_string_lossy()),
            Value::Symbol(Symbol::Constant(constant)) => format!("MPI_{}", upper(constant)),
            Value::Symbol(Symbol::Type(element)) => format!("MPI_{}", mpi::type_name(*element)),
            Value::Symbol(Symbol::Op(op)) => format!("MPI_{}", upper(op)),
            Value::Symbol(Symbol::Function(op, element, extent)) => {
                let name = format!(
                    "{op}_of_{element}{}",
                    if *element == Element::Wide { extent.to_string() } else { String::new() }
                );
                self.user_functions.insert(user_function(&name, *op, *element, *extent));
                name
            }
            Value::Variable(it) => self.variables.name(*it),
            Value::PointerTo(it) => format!("&{}", self.variables.name(*it)),
            Value::Member(it, member) => format!("{}.MPI_{member}", self.variables.name(*it)),
            Value::Buffer(load, direction) => self.buffers.argument(*load, *direction),
            Value::Address(load, direction) => format!("(MPI_Aint){}", self.buffers.argument(*load, *direction)),
            Value::Scratch(bytes) => format!("malloc({bytes})"),
            Value::Array(array) => {
                let Array { number, item, values } = &**array;
                let values = if values.is_empty() { "0".into() } else { list(values.iter().map(|it| self.value(it))) };
                if self.watches_arrays() {
                    format!("WATCHED({number}, {item}, {values})")
                } else {
                    format!("({item}[]){{{values}}}")
                }
            }
        }
    }

    fn watches_arrays(&self) -> bool {
        self.focus.saw(|it| matches!(it, Observation::ArrayChanged { .. }))
    }

    fn act(&mut self, act: &Act) -> Vec<Statement> {
        let (rank, is_in_rounds) = (self.rank, self.is_in_rounds);
        let statement = match act {
            Act::Call(call) => return self.call(call, None),
            Act::Offer(offer) => return self.call(&offer.call, None),
            Act::Attempt(call, code) => {
                let outline = format!("{} = @;", self.variables.name(*code));
                return self.call(call, Some(&outline));
            }
            Act::Refused(call) => return self.call(call, Some("EXPECT(@ != 0, 1);")),
            Act::Expect { actual, expected, .. } => {
                let is_handle = matches!(actual, Value::Variable(it) if it.store != Store::Numbers);
                Statement::new(
                    if is_handle { "EXPECT($ == $, 1);" } else { "EXPECT($, $);" },
                    [self.value(actual), self.value(expected)],
                )
            }
            Act::Until(acts, left, right) => {
                let (inner, values) = (self.print(acts), [self.value(left), self.value(right)]);
                // Ranks that outnumber the cores must let each other run.
                let end = Statement::new(
                    if self.world > 2 { "while ($ != $ && !sched_yield());" } else { "while ($ != $);" },
                    values,
                );
                let mut whole = match &inner[..] {
                    [only] if !only.outline.contains('\n') => {
                        Statement { outline: format!("do {}", only.outline), ..only.clone() }
                    }
                    _ => Statement::plain("do").around(inner),
                };
                whole.outline += &format!(" {}", end.outline);
                whole.values.extend(end.values);
                whole
            }
            Act::Times(1, acts) => return self.print(acts),
            Act::Times(times, acts) => {
                Statement::plain(format!("for (int turn = 0; turn < {times}; turn++)")).around(self.print(acts))
            }
            Act::Tally { indices, length, counts, limit } => {
                let (first, counts, length) = (indices.index, counts.index, self.value(length));
                let tally = |index: &str| {
                    Statement::plain(format!("if ((unsigned){index} < {limit}) answer[{counts} + {index}]++;"))
                };
                if length == "1" {
                    tally(&format!("answer[{first}]"))
                } else {
                    let head = Statement::plain(format!("for (int i = 0; i < {length} && i < {limit}; i++)"));
                    head.around(vec![tally(&format!("answer[{first} + i]"))])
                }
            }
            Act::Fill { load, stamp } => {
                let statements = self.buffers.fill(rank, *load, *stamp, is_in_rounds);
                return self.at_leisure(*load, statements);
            }
            Act::Check { load, stamp } => {
                let statements = self.buffers.check(rank, *load, *stamp, is_in_rounds);
                return self.at_leisure(*load, statements);
            }
            Act::Compare { load, members, peer } => {
                let (own, bytes) = (
                    self.buffers.on_host(*load, Direction::Recv),
                    self.buffers.bytes_on(rank, *load, Direction::Recv).min(4096),
                );
                let same = Statement::new(
                    format!("EXPECT(memcmp(results + $, {own}, $), 0);"),
                    [u64::from(*peer) * bytes, bytes],
                );
                return self
                    .buffers
                    .download(*load, false)
                    .into_iter()
                    .chain([self.share(&own, "results", bytes, members), same])
                    .collect();
            }
            Act::Unchanged(array) if self.watches_arrays() => Statement::new("EXPECT(has_changed($), 0);", [array]),
            Act::Meet(members) => self.meet(members),
            Act::Delay => Statement::plain("usleep(50000);"),
            Act::Gauge(members) => {
                let span = self.rounds / SPANS;
                let gauge = Statement::plain(format!("EXPECT(is_leaking({span}), 0);"));
                Statement::plain(format!("if ((round + 1) % {span} == 0)")).around(vec![self.meet(members), gauge])
            }
            Act::Arrive(turns) => {
                let late = self.in_this_round(turns, |late, _| turns.members[late as usize]);
                Statement::plain(format!("usleep(rank == {late} ? 100000 : 0), entered = now();"))
            }
            Act::Depart(turns) => {
                let (late, waits) =
                    (self.in_this_round(turns, |late, _| late), self.in_this_round(turns, |_, waits| waits.into()));
                // Half of the lateness is left for clocks that differ.
                let check = Statement::plain(format!("EXPECT(left > entries[{late}] - 0.05, 1);"));
                let check = match &*waits {
                    "0" => None,
                    "1" => Some(check),
                    _ => Some(Statement::new("if ($)", [waits]).around(vec![check])),
                };
                return [Statement::plain("left = now();"), self.share("&entered", "entries", 8, &turns.members)]
                    .into_iter()
                    .chain(check)
                    .collect();
            }
            Act::Enter(_) | Act::Set(..) | Act::Unchanged(_) => return Vec::new(),
        };
        vec![statement]
    }

    /// The time that a large buffer takes to fill or check is not the library's.
    fn at_leisure(&self, load: u32, statements: Vec<Statement>) -> Vec<Statement> {
        if statements.is_empty() || !self.buffers.is_large(load) {
            return statements;
        }
        let alarm = |seconds| vec![Statement::plain(format!("alarm({seconds});"))];
        [alarm(0), statements, alarm(self.timeout)].concat()
    }

    fn in_this_round(&self, turns: &Turns, of: impl Fn(u32, bool) -> u32) -> String {
        let length = if self.is_in_rounds { turns.late.len() } else { 1 };
        let round = if self.rounds as usize > length { format!("(round % {length})") } else { "round".into() };
        sequence(turns.late[..length].iter().map(|&(late, waits)| of(late, waits)), &round)
    }

    /// What names these ranks to a function that is no part of the case.
    pub fn members(&mut self, members: &[u32]) -> String {
        match self.api {
            Api::Mpi => meeting_name(self.meetings.insert_full(members.into()).0),
            _ if members.iter().copied().eq(0..self.world) => "EVERYONE".into(),
            _ => format!("MEMBERS({})", list(members)),
        }
    }

    fn meet(&mut self, members: &[u32]) -> Statement {
        Statement::plain(format!(
            "{}({});",
            if self.api == Api::Mpi { "MPI_Barrier" } else { "meet" },
            self.members(members)
        ))
    }

    fn share(&mut self, own: &str, all: &str, bytes: u64, members: &[u32]) -> Statement {
        Statement::plain(match (self.api, self.members(members)) {
            (Api::Mpi, team) => format!("MPI_Allgather({own}, {bytes}, MPI_BYTE, {all}, {bytes}, MPI_BYTE, {team});"),
            (_, members) => format!("share({own}, {all}, {bytes}, {members});"),
        })
    }

    /// In `outline`, `@` stands for the call. Without one the call must succeed.
    fn call(&mut self, call: &Call, outline: Option<&str>) -> Vec<Statement> {
        let call = match call {
            Call::Mpi(call) => call,
            Call::Ucc(call) => return self.ucc_call(call, outline),
        };
        self.variables.has_rows |=
            ["all", "any", "some"].iter().any(|it| call.name.ends_with(it)) && !call.name.contains("toall");
        let outline = outline.unwrap_or(if self.checks_codes { "EXPECT(@, MPI_SUCCESS);" } else { "@;" });
        let outline = outline.replace('@', &format!("{}({})", call.name, list(vec!["$"; call.arguments.len()])));
        let lends_arrays = matches!(call.arguments.last(), Some(Value::PointerTo(it)) if it.store == Store::Requests);
        vec![Statement {
            lends_arrays,
            ..Statement::new(outline, Vec::from_iter(call.arguments.iter().map(|it| self.value(it))))
        }]
    }
}

pub fn meeting_name(number: usize) -> String {
    if number == 0 { "aside".into() } else { format!("aside{}", number + 1) }
}
