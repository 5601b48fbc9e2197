//! Compile-fail tests. The crate has no library for a test to link, so the misuse is compiled as a part of it.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

#[test]
fn misuse_of_the_backends_does_not_compile() {
    let marked = (1..).zip(include_str!("../fixtures/misuse.rs").lines());
    let expected: BTreeSet<(u64, String)> =
        marked.filter_map(|(number, line)| Some((number, format!("E{}", line.split_once(" // E")?.1)))).collect();
    let output = Command::new(env!("CARGO"))
        .args(["rustc", "--offline", "--profile=test", "--bin=collcheck", "--message-format=json"])
        .args(["--", "--cfg=misuse"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map(Result::unwrap);
    let errors: Vec<_> = messages.map(|it| it["message"].clone()).filter(|it| it["level"] == "error").collect();
    let place = |error: &Value| {
        let span = error["spans"].as_array()?.iter().find(|span| span["is_primary"] == true)?;
        Some((span["line_start"].as_u64()?, error["code"]["code"].as_str().unwrap_or_default().to_owned()))
    };
    let told: String = errors.iter().filter_map(|error| error["rendered"].as_str()).collect();
    assert!(expected.len() > 10);
    assert_eq!(
        BTreeSet::from_iter(errors.iter().filter_map(place)),
        expected,
        "{told}{}",
        String::from_utf8_lossy(&output.stderr)
    );
}
