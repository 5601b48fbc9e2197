//! The cases that `bench` times. They are no part of a profile, and a `--where` gives a key its values.

use anyhow::{Result, anyhow};
use serde_json::{Map, Value, json};

use super::{Condition, Suites};
use crate::case::{Api, Key};

const SCENARIO: &str = "bench";
const BYTES: [u64; 7] = [8, 64, 512, 4 << 10, 32 << 10, 256 << 10, 2 << 20];
const COLLECTIVES: [&str; 6] = ["barrier", "bcast", "reduce", "allreduce", "allgather", "alltoall"];
const TRANSFERS: [(&str, &[&str]); 3] =
    [("test_ucp_tag", &["tag"]), ("test_ucp_am", &["am"]), ("test_ucp_rma", &["put", "get"])];

impl Suites {
    /// Each of `wishes` is `KEY=VALUE[,VALUE]`. With the suites come the conditions that their cases have yet to meet.
    pub fn for_timing(wishes: &[String]) -> Result<(Self, Vec<Condition>)> {
        let (mut axes, mut conditions) =
            (Map::from_iter([("ranks".into(), json!(2)), ("bytes".into(), json!(BYTES))]), Vec::new());
        for wish in wishes {
            let (key, values) = wish.split_once('=').map_or((&**wish, ""), |(key, values)| (key.trim(), values.trim()));
            let is_open = key == "bytes" || values == "all";
            let condition = (!is_open)
                .then(|| wish.parse::<Condition>())
                .transpose()
                .map_err(|problem| anyhow!("--where {wish}: {problem}"))?;
            // Only the library knows which algorithms go with which component.
            match condition.as_ref().map(Condition::key) {
                Some(Key::Algorithm) => drop(axes.insert("algorithm".into(), json!("all"))),
                Some(Key::Count) => drop(axes.remove("bytes")),
                _ => {}
            }
            if condition.as_ref().is_none_or(|it| !matches!(it.key(), Key::Algorithm | Key::Component)) {
                axes.insert(key.into(), values.split(',').map(str::trim).collect());
            }
            conditions.extend(condition);
        }
        if conditions.iter().any(|it| it.key() == Key::Component) && !axes.contains_key("algorithm") {
            axes.insert("component".into(), json!("all"));
        }
        let mut suites = Suites { definitions: Vec::new() };
        let mut add = |suite: &str, api: Api, kind: &str, mut matrix: Map<String, Value>| {
            matrix.extend(axes.clone().into_iter().filter(|it| it.0 != "transfer"));
            if kind == "transfer" && matrix.contains_key("collective") {
                return Ok(());
            }
            // A transfer counts in bytes.
            let bytes = (kind == "transfer").then(|| matrix.remove("bytes")).flatten();
            matrix.extend(bytes.map(|it| ("count".into(), it)));
            let file = json!({"format": 1, "suite": suite, "api": api, "scenarios": {SCENARIO: {"kind": kind, "matrix": matrix}}});
            suites.add("--where", file.to_string().as_bytes())
        };
        for (suite, transfers) in TRANSFERS {
            add(suite, Api::Ucp, "transfer", Map::from_iter([("transfer".into(), json!(transfers))]))?;
        }
        for (suite, api) in [("test_{collective}", Api::Ucc), ("test_mpi_{collective}", Api::Mpi)] {
            let usual = [("collective", json!(COLLECTIVES)), ("type", json!("float32")), ("op", json!("sum"))];
            add(suite, api, "collective", usual.into_iter().map(|(key, values)| (key.into(), values)).collect())?;
        }
        Ok((suites, conditions))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::{Algorithms, Profile};
    use crate::suite::{Filter, Selection};

    fn names(wishes: &[&str]) -> Result<Vec<String>> {
        let (suites, conditions) = Suites::for_timing(&Vec::from_iter(wishes.iter().map(|it| it.to_string())))?;
        let selection = Selection {
            filter: Filter::new("*"),
            conditions,
            apis: Api::ALL.into(),
            profile: Profile::Quick,
            shard: None,
        };
        Ok(suites.select(&selection, &Algorithms::default())?.iter().map(|it| it.to_string()).collect())
    }

    #[test]
    fn a_condition_gives_its_key_the_values() {
        assert_eq!(names(&[]).unwrap().len(), 4 * 7 + 2 * (1 + 5 * 7));
        assert_eq!(
            names(&["collective=scan", "ranks=3", "bytes=1Ki", "transport=tcp"]).unwrap(),
            ["test_mpi_scan.bench/ranks=3/type=float32/op=sum/count=256/transport=tcp"]
        );
        assert_eq!(names(&["transfer=get", "count=5"]).unwrap(), ["test_ucp_rma.bench/ranks=2/transfer=get/count=5"]);
        assert_eq!(names(&["transfer=tag", "bytes=8"]).unwrap(), ["test_ucp_tag.bench/ranks=2/transfer=tag/count=8"]);
        assert!(names(&["type=float"]).unwrap_err().to_string().contains("float32"));
    }
}
