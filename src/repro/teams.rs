//! The parts of a C program for UCC or MPI.

use anyhow::{Result, anyhow};
use serde_json::{Value, json};
use strum::VariantArray;

use super::statements::Printer;
use super::{data, text};
use crate::calls::{LEAST_LEAK, Passage, SPANS, Script, Store, WARM_SPANS};
use crate::case::{Case, Kind};
use crate::program::{Program, Step};

/// One part of all ranks' scripts. The steps that it comes from head their passages, where they are given.
fn statements(printer: &mut Printer, parts: Vec<&[Passage]>, steps: &[Step]) -> String {
    let passages = (0..parts[0].len()).map(|index| {
        let merged = text::merge(&Vec::from_iter(parts.iter().map(|part| printer.print(&part[index]))));
        steps.get(index).filter(|_| !merged.is_empty()).map_or(String::new(), |step| format!("/* {step} */\n"))
            + &merged
    });
    text::indented(&String::from_iter(passages))
}

pub fn describe(case: &Case, seed: u64) -> Result<Value> {
    let (params, api) = (&case.params, case.api());
    let program = Program::of(api, case.kind(), params).map_err(|it| anyhow!(it))?;
    let of_each_rank = |lower: fn(&Program, u32) -> _| {
        (0..program.world)
            .map(|rank| lower(&program, rank))
            .collect::<Result<Vec<Script>, _>>()
            .map_err(|it| anyhow!("{it}"))
    };
    let (homes, scripts) = (of_each_rank(Script::making_home)?, of_each_rank(Script::of)?);
    let mut printer = Printer::default();
    let mut part = |scripts: &[Script], of: fn(&Script) -> &[Passage], steps: &[Step]| {
        statements(
            &mut printer,
            scripts.iter().map(of).collect(),
            if case.kind() == Kind::Program { steps } else { &[] },
        )
    };
    let parts = json!({
        "lasting": part(&homes, |it| &it.opening, &[]),
        "opening": part(&scripts, |it| std::slice::from_ref(&it.beginning), &[]) + &part(&scripts, |it| &it.opening, &program.opening),
        "body": part(&scripts, |it| &it.body, &program.body),
        "closing": part(&scripts, |it| &it.closing, &program.closing) + &part(&scripts, |it| &it.parting, &[]),
    });
    let named =
        Store::VARIANTS.iter().map(Store::to_string).filter(|store| parts.to_string().contains(&format!("{store}[")));
    printer.used.extend(named);
    // Open MPI 4 has the persistent collectives under other names.
    let is_extension = |it: &&String| {
        it.starts_with("MPI_") && it.ends_with("_init") && !it.ends_with("end_init") && *it != "MPI_Recv_init"
    };
    let meets = ["meet", "gauge", "arrive", "compare", "create_team"].iter().any(|it| printer.used.contains(*it));
    let size = |store: Store| homes.iter().chain(&scripts).map(|it| it.sizes[store as usize]).max().unwrap_or(0);
    Ok(json!({
        "rounds": program.rounds,
        "gpu": params.needs_gpu(),
        "access": program.access,
        "times_out": case.kind() == Kind::Timeout,
        "data": data::describe(&scripts, seed, case.salt()),
        "sizes": std::collections::BTreeMap::from_iter(Store::VARIANTS.iter().map(|&it| (it.to_string(), size(it)))),
        "meets": meets,
        "extensions": Vec::from_iter(printer.used.iter().filter(is_extension)),
        "used": printer.used,
        "parts": parts,
        "gauge": {"spans": SPANS, "warm": WARM_SPANS, "bytes": LEAST_LEAK},
    }))
}
