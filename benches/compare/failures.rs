//! The results file of a run in which every case failed.

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::Result;
use serde_json::json;

const COLLECTIVES: [&str; 4] = ["allreduce", "reduce", "reduce_scatter", "reduce_scatterv"];
const OPERATIONS: [&str; 5] = ["sum", "prod", "max", "min", "bxor"];

pub fn write(path: &str, cases: usize) -> Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    let stack = json!({"ucc": {"name": "ucc", "version": "1.8.0", "path": "/opt/ucc/lib/libucc.so.1"}});
    writeln!(out, "{}", json!({"event": "run", "format": 1, "seed": 1, "stack": stack, "planned": cases}))?;
    for index in 0..cases {
        let (collective, op) = (COLLECTIVES[index % 4], OPERATIONS[index / 4 % 5]);
        let (ranks, count) = (2 + index / 20 % 8, 1 + index / 160);
        let name =
            format!("test_{collective}.basic/ranks={ranks}/type=int32/op={op}/count={count}/form=persistent/repeat=3");
        let params = json!({
            "collective": collective, "ranks": ranks, "world": ranks, "type": "int32", "op": op, "count": count,
            "in_place": false, "form": "persistent", "repeat": 3, "in_flight": 1, "offset": 0, "src": "host", "dst": "host",
            "job": "process", "component": "default", "algorithm": "default", "tuning": "default", "transport": "default",
        });
        let case = json!({
            "event": "case", "name": name, "outcome": "fail", "kind": "wrong_result", "api": "ucc", "params": params,
            "message": format!("wrong result on rank 0: element {} is 0x00000000, expected 0x11223344\nfailed on every rank", count - 1),
            "rerun": format!("collcheck --prefix /opt/ucc --case '{name}'"), "seconds": 0.001,
        });
        writeln!(out, "{case}")?;
    }
    writeln!(out, "{}", json!({"event": "end", "failed": cases}))?;
    Ok(out.flush()?)
}
