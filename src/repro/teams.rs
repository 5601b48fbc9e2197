//! The parts of a C program for UCC or MPI.

use anyhow::{Result, anyhow};
use indexmap::IndexSet;
use serde_json::{Value, json};

use super::Origin;
use super::buffers::Buffers;
use super::focus::Focus;
use super::statements::{Printer, meeting_name};
use super::text::in_rounds;
use super::text::{Merged, Statement, lay_out, merge};
use super::variables::Variables;
use crate::calls::mpi::{Constant, Symbol};
use crate::calls::{self, Act, LEAST_LEAK, Passage, SPANS, Script, Store, WARM_SPANS};
use crate::case::{Api, Case, JobKind, Kind};
use crate::evidence::{Breach, Observation};
use crate::oracle::Direction;
use crate::program::{Access, Program, Quirk, Step, Verb};

struct Writer<'s> {
    printer: Printer<'s>,
    case: &'s Case,
    program: &'s Program,
    homes: &'s [Script],
    scripts: &'s [Script],
}

/// Such a request may never have been made, and has an empty status.
fn tests_idle_request(script: &Script) -> bool {
    let empty = Symbol::Constant(Constant::AnySource);
    script.acts().any(|act| matches!(act, Act::Expect { expected: calls::Value::Symbol(it), .. } if *it == empty))
}

impl Writer<'_> {
    /// One part of all ranks' scripts. In a long program the steps head their passages.
    fn part(&mut self, scripts: &[Script], of: fn(&Script) -> &[Passage], steps: &[Step]) -> String {
        let has_headings = self.case.kind() == Kind::Program && !self.printer.focus.is_narrow;
        let mut passages = vec![Vec::new(); scripts.len()];
        let mut all = Merged::default();
        for index in 0..of(&scripts[0]).len() {
            for (rank, script) in scripts.iter().enumerate() {
                self.printer.rank = rank;
                passages[rank] = self.printer.print(&of(script)[index]);
            }
            let merged = merge(&passages);
            if let Some(step) = steps.get(index).filter(|_| has_headings && !merged.is_empty()) {
                all.add(format!("/* {step} */"));
            }
            all.append(merged);
        }
        all.text()
    }

    fn steps(&mut self) -> String {
        let (program, scripts) = (self.program, self.scripts);
        let (home, alarm) = (
            self.part(self.homes, |it| &it.opening, &[]),
            format!("alarm({}); /* ends a hang */\n", self.printer.timeout),
        );
        // What comes before the alarm is the start of the job, and no part of the case.
        let mut text = if self.printer.focus.saw_trouble_with_team() { alarm + &home } else { home + &alarm };
        let sets_requests =
            program.steps().any(|it| it.verb.takes_all_requests()) || scripts.iter().any(tests_idle_request);
        let beginning = Vec::from_iter(scripts.iter().map(|script| {
            let acts = script.beginning.iter().filter(|it| sets_requests || !matches!(it, Act::Set(..)));
            self.printer.print(&Vec::from_iter(acts.cloned()))
        }));
        text += &(merge(&beginning).text() + &self.part(scripts, |it| &it.opening, &program.opening));
        self.printer.is_in_rounds = program.rounds > 1;
        text += &in_rounds(&self.part(scripts, |it| &it.body, &program.body), program.rounds, self.printer.timeout);
        self.printer.is_in_rounds = false;
        text + &self.part(scripts, |it| &it.closing, &program.closing) + &self.part(scripts, |it| &it.parting, &[])
    }

    fn meetings(&self) -> String {
        let making = self.printer.meetings.iter().enumerate().map(|(number, members)| {
            let name = meeting_name(number);
            if members.iter().copied().eq(0..self.program.world) {
                return format!("MPI_Comm_dup(MPI_COMM_WORLD, &{name});\n");
            }
            let split = |rank| {
                let key = members.iter().position(|&it| it == rank);
                let values = [key.map_or("MPI_UNDEFINED", |_| "0").into(), key.unwrap_or(0).to_string()];
                vec![Statement::new(format!("MPI_Comm_split(MPI_COMM_WORLD, $, $, &{name});"), values)]
            };
            merge(&Vec::from_iter((0..self.program.world).map(split))).text()
        });
        making.collect()
    }

    fn context(&mut self) -> String {
        let (buffers, access) = (&mut self.printer.buffers, self.program.access);
        let mut side = |it| format!("{}, {}", buffers.argument(0, it), buffers.bytes(0, it));
        let sides = (access != Access::TwoSided).then(|| [Direction::Send, Direction::Recv].map(&mut side));
        let segments = match &sides {
            Some([src, dst]) if access == Access::Mapped => {
                format!("(ucc_mem_map_t[]){{{{{src}}}, {{{dst}}}, {{work_buffer, sizeof work_buffer}}}}, 3")
            }
            _ => "NULL, 0".into(),
        };
        let mode = if self.case.params.job == JobKind::Threads { "MULTIPLE" } else { "SINGLE" };
        let maps =
            sides.filter(|_| access == Access::Handles).map(|[src, dst]| format!("map(0, {src}), map(1, {dst});\n"));
        format!("open_context(UCC_THREAD_{mode}, {segments});\n{}", maps.unwrap_or_default())
    }

    fn main(&mut self) -> String {
        let (mut steps, focus) = (self.steps(), self.printer.focus);
        if focus.saw(|it| matches!(it, Observation::Breach(Breach::FloatingPointChanged))) {
            steps = format!("check_arithmetic();\n{steps}check_arithmetic();\n");
        }
        if steps.contains(".MPI_") {
            steps = format!("memset(&status, 0xee, sizeof status);\n{steps}");
        }
        if self.program.api == Api::Mpi {
            return self.printer.buffers.declarations() + &self.meetings() + &steps;
        }
        let context = self.context();
        let mut ending = String::from("meet(EVERYONE);\n");
        if self.program.access == Access::Handles {
            ending += "unmap(0), unmap(1);\n";
        }
        if self.case.kind() == Kind::Timeout {
            // What a collective that timed out leaves behind shows only here.
            ending += "OK(destroy_team(team));\nOK(ucc_context_destroy(context));\n";
        }
        self.printer.buffers.declarations() + &context + &steps + &ending
    }
}

pub fn describe(case: &Case, origin: &Origin, focus: Focus) -> Result<Value> {
    let api = case.api();
    let program = Program::of(api, case.kind(), &case.params).map_err(|it| anyhow!(it))?;
    let of_each_rank = |lower: fn(&Program, u32) -> _| {
        (0..program.world)
            .map(|rank| lower(&program, rank))
            .collect::<Result<Vec<Script>, _>>()
            .map_err(|it| anyhow!("{it}"))
    };
    let (homes, scripts) = (of_each_rank(Script::making_home)?, of_each_rank(Script::of)?);
    let sizes = std::array::from_fn::<_, { Store::COUNT }, _>(|store| {
        homes.iter().chain(&scripts).map(|it| it.sizes[store]).max().unwrap_or(0)
    });
    let gets_codes = |it: &Step| it.has(Quirk::Truncated) || matches!(it.verb, Verb::FromGroup | Verb::InterFromGroups);
    let checks_codes = program.steps().any(gets_codes) || focus.saw(|it| matches!(it, Observation::Status { .. }));
    let printer = Printer {
        api,
        focus,
        world: program.world,
        rounds: program.rounds,
        timeout: origin.timeout_seconds,
        buffers: Buffers::new(&scripts, focus, origin.seed, case.salt()),
        variables: Variables::new(api, sizes),
        checks_codes,
        meetings: IndexSet::new(),
        user_functions: IndexSet::new(),
        rank: 0,
        is_in_rounds: false,
    };
    let mut writer = Writer { printer, case, program: &program, homes: &homes, scripts: &scripts };
    // The first pass learns which variables there are, and so what to call them.
    writer.main();
    let (main, printer) = (writer.main(), writer.printer);
    let functions = Vec::from_iter(printer.user_functions.iter().map(String::as_str)).join("\n");
    let meetings = (0..printer.meetings.len()).map(|it| (Store::Teams, meeting_name(it)));
    let own = Vec::from_iter(meetings.chain((api == Api::Mpi).then(|| (Store::Numbers, "rank".into()))));
    // Open MPI 4 has the persistent collectives under other names.
    let is_extension = |it: &&str| {
        it.starts_with("MPI_") && it.ends_with("_init") && !it.ends_with("end_init") && *it != "MPI_Recv_init"
    };
    let extensions = IndexSet::<_>::from_iter(
        main.split(['(', ' ', '\n'])
            .filter(is_extension)
            .filter(|_| origin.product.name == "openmpi" && origin.version.0 < 5),
    );
    let loses_descriptors = focus.saw(|it| matches!(it, Observation::Leak { descriptors: 1.., .. }));
    Ok(json!({
        "variables": lay_out(&printer.variables.declarations(&own)),
        "data": lay_out(&printer.buffers.definitions(&(main.clone() + &functions))),
        "functions": lay_out(&functions),
        "checks_codes": checks_codes,
        "extensions": extensions,
        "gauge": {"spans": SPANS, "warm": WARM_SPANS, "bytes": LEAST_LEAK, "descriptors": loses_descriptors},
        "main": main,
    }))
}
